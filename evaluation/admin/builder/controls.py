"""The control for each type of setting, and how a value goes into it and comes back."""

import json
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import tomli_w
from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel
from pydantic.fields import FieldInfo

# Each option's value and its text.
Choices = Mapping[Any, str]
_TABLE_EXAMPLE = 'name = ["one", "another"]'
YES_OR_NO = {"": "As usual", "True": "Yes", "False": "No"}


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, dict):
        return tomli_w.dumps(value)
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Control:
    widget: forms.Widget
    shown: Callable[[Any], Any] = as_text
    # None stands for the setting's default.
    parsed: Callable[[Any], Any] = lambda text: text or None
    # What it holds while the setting is not given.
    default: Any = None

    def read(self, data: QueryDict, key: str, current: Any) -> Any:
        """A control that was left alone gives back the very value that it was made from."""
        if self.widget.value_omitted_from_data(data, MultiValueDict(), key):
            return current
        sent = _tidy(self.widget.value_from_datadict(data, MultiValueDict(), key))
        return current if sent == _tidy(self.holding(current)) else self.parsed(sent)

    def holding(self, value: Any) -> Any:
        return self.shown(self.default if value is None else value)


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    return sorted(value) if isinstance(value, list) else value


def text_box(value: Any, *, rows: int = 1, example: str = "", default: Any = None) -> Control:
    attributes = {"dir": "auto", "placeholder": example or False}
    # A one-line box would drop a stored line break.
    if rows > 1 or len(as_text(value).splitlines()) > 1:
        return Control(forms.Textarea({"rows": max(rows, 2), **attributes}), default=default)
    return Control(forms.TextInput(attributes), default=default)


def menu(choices: Choices, value: Any, default: Any = None) -> Control:
    """A value that is not among the choices is offered too, so that it is never lost unseen."""
    held = as_text(default if value is None else value)
    offered = {each: text for each, text in choices.items() if each or not default}
    offered |= {} if held in offered else {held: held or "Choose"}
    return Control(forms.Select(choices=list(offered.items())), default=default)


def ticks(choices: Choices, values: Iterable[Any] | None) -> Control:
    offered = dict(choices) | {each: each for each in values or () if each not in choices}
    widget = forms.CheckboxSelectMultiple(choices=list(offered.items()))
    by_text = {str(each): each for each in offered}
    return Control(
        widget,
        lambda ticked: list(map(str, ticked or ())),
        lambda ticked: [by_text.get(each, each) for each in ticked],
    )


def yes_or_no(choices: Choices = YES_OR_NO) -> Control:
    widget = forms.Select(choices=list(choices.items()))
    return Control(widget, parsed={"True": True, "False": False}.get)


def control_of(setting: FieldInfo, value: Any, choices: Choices | None) -> Control:
    kind, default = bare(setting.annotation), default_of(setting)
    example = as_text(default)
    if get_origin(kind) is list and get_origin(bare(get_args(kind)[0])) is None:
        if choices is not None:
            return ticks(choices, value)
        return Control(text_box(value, rows=3, example=example).widget, parsed=_lines)
    if get_origin(kind) is Literal:
        choices = {"": "None"} | {str(each): in_words(str(each)) for each in get_args(kind)}
    if get_origin(kind) is dict:
        return Control(text_box(value, rows=4, example=_TABLE_EXAMPLE).widget, parsed=_table)
    if choices is not None:
        return menu(choices, value, default)
    if kind is bool:
        box = Control(forms.CheckboxInput(), bool, bool, default)
        return yes_or_no() if default is None else box
    if kind in (int, float):
        ends = {"min": limit(setting, "ge"), "max": limit(setting, "le")}
        attributes = {end: as_text(at) for end, at in ends.items() if at is not None}
        step = "1" if kind is int else "any"
        return Control(forms.NumberInput(attributes | {"step": step, "placeholder": example}))
    is_prose = "Markdown" in (setting.description or "")
    return text_box(value, rows=3 if is_prose else 1, example=example)


def _lines(text: str) -> list[str] | None:
    return [line.strip() for line in text.split("\n") if line.strip()] or None


def _table(text: str) -> Any:
    try:
        # By way of JSON, in which a row is kept, and which has no dates.
        return json.loads(json.dumps(tomllib.loads(text), default=str)) or None
    except (ValueError, RecursionError):
        return text  # It stays in its box, and validation refuses it.


def bare(annotation: Any) -> Any:
    """A type without its constraints, and without None."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return bare(next(each for each in get_args(annotation) if each is not NoneType))
    return annotation


def row_model(setting: FieldInfo) -> type[BaseModel] | None:
    """The class of a setting that is a table of settings, or a list of such tables."""
    kind = bare(setting.annotation)
    kind = bare(get_args(kind)[0]) if get_origin(kind) is list else kind
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def default_of(setting: FieldInfo) -> Any:
    return None if setting.is_required() else setting.get_default(call_default_factory=True)


def limit(setting: FieldInfo, name: str) -> Any:
    return next((getattr(each, name) for each in setting.metadata if hasattr(each, name)), None)


def label_of(name: str, setting: FieldInfo) -> str:
    return setting.title or in_words(name)


def in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()
