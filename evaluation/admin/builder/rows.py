"""A form for any class of settings, with rows for the lists that it holds.

A form is drawn from a dict of settings, valid or not, and reads a post into another such dict.
Each row carries the dict that it was drawn from, so it keeps what has no control when it moves.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_origin

from django import forms
from django.core.signing import BadSignature, Signer
from django.http import QueryDict
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from evaluation.admin.builder.controls import (
    Choices,
    Control,
    as_text,
    bare,
    control_of,
    default_of,
    label_of,
    limit,
    row_model,
)
from evaluation.design.formats import FORMATS
from evaluation.design.questions import KINDS
from evaluation.design.questions.base import Question
from evaluation.design.screens import Part

Values = dict[str, Any]
# Rows whose settings depend on one of them, with the table that it chooses from.
_VARIANTS: dict[type, tuple[str, Mapping[str, Any]]] = {
    Question: ("kind", KINDS),
    Part: ("format", FORMATS),
}
_MOST_ROWS = 100
_SALT = "study form row"


def variant_choices() -> dict[str, Choices]:
    def title(entry: Any) -> str:
        return _spaced(entry if isinstance(entry, type) else type(entry))

    return {
        setting: {name: title(entry) for name, entry in table.items()}
        for setting, table in _VARIANTS.values()
    }


def _spaced(kind: type) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind.__name__).capitalize()


def _settings_of(model: type[BaseModel], values: Values) -> dict[str, FieldInfo]:
    """Of a question or a part, only those that its kind or format uses."""
    if model not in _VARIANTS:
        return model.model_fields
    setting, table = _VARIANTS[model]
    entry = table.get(values.get(setting, ""), table[model.model_fields[setting].default])
    unused = {name for each in table.values() for name in each.uses} - set(entry.uses)
    fields = getattr(entry, "model_fields", model.model_fields)
    return {name: fields[name] for name in sorted(fields, key="name".__eq__) if name not in unused}


class SettingsForm(forms.Form):
    """`choices` holds, by a setting's name, what it can be in this study."""

    def __init__(
        self, model: type[BaseModel], values: Values, choices: dict[str, Choices], prefix: str = ""
    ) -> None:
        super().__init__(prefix=prefix or None)
        self.values, self.own_settings = values, _settings_of(model, values)
        self.controls: dict[str, Control] = {}
        self.lists: dict[str, Rows] = {}
        self.problems: list[str] = []
        for name, setting in self.own_settings.items():
            value, label = values.get(name), label_of(name, setting)
            if inner := row_model(setting):
                self.lists[name] = Rows(
                    label, setting, inner, value, choices, self.add_prefix(name)
                )
            else:
                control = control_of(setting, value, choices.get(name))
                self.offer(name, control, label, setting.description or "")

    def offer(self, name: str, control: Control, label: str, help_text: str = "") -> None:
        self.controls[name] = control
        self.initial[name] = control.holding(self.values.get(name))
        self.fields[name] = forms.Field(
            widget=control.widget, label=label, help_text=help_text, required=False
        )

    def read(self, data: QueryDict) -> Values:
        values = self.values | {name: rows.read(data) for name, rows in self.lists.items()}
        for name, control in self.controls.items():
            values[name] = control.read(data, self.add_prefix(name), self.values.get(name))
        return {name: value for name, value in values.items() if value is not None}

    def settings(self) -> Values:
        """Without the rows that were added and left blank."""
        values = self.values | {name: rows.settings() for name, rows in self.lists.items()}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def is_blank(self) -> bool:
        values, chosen = self.settings(), {setting for setting, _ in _VARIANTS.values()}
        return any(each.is_required() for each in self.own_settings.values()) and all(
            name not in values or as_text(values[name]) in ("", as_text(default_of(setting)))
            for name, setting in self.own_settings.items()
            if name not in chosen
        )

    @property
    def by_size(self) -> list[forms.BoundField]:
        """Small boxes first, since they share a line, and ticks last."""
        sizes = {"textarea": 1, "checkboxselectmultiple": 2, "checkbox": 3}
        return sorted(self, key=lambda each: sizes.get(each.widget_type, 0) * (each.name != "text"))

    @property
    def kept(self) -> str:
        return Signer(salt=_SALT).sign_object(self.values, compress=True)

    def faults(self) -> Iterator[tuple[str, str, list[str], str]]:
        """Each one's setting, the id of its place, that place in words, and its text."""
        for text in self.problems:
            yield "", self.prefix or "", [], text
        for name, errors in self.errors.items():
            for text in map(str, errors):
                yield name, f"{self.add_prefix(name)}-setting", [str(self[name].label)], text
        for name, rows in self.lists.items():
            for text in rows.problems:
                yield name, rows.prefix, [rows.label], text
            for number, row in enumerate(rows.rows, start=1):
                for _, anchor, place, text in row.faults():
                    yield name, anchor, [f"{rows.noun} {number}", *place], text


class Rows:
    """A list of tables, such as the questions. A single table is a list of at most one."""

    def __init__(
        self,
        label: str,
        setting: FieldInfo,
        model: type[BaseModel],
        value: Any,
        choices: dict[str, Choices],
        prefix: str,
    ) -> None:
        self.label, self.help_text, self.noun = label, setting.description or "", _spaced(model)
        self.prefix, self._model, self._choices, self._value = prefix, model, choices, value
        self.is_single = get_origin(bare(setting.annotation)) is not list
        tables = ([value] if self.is_single else value) if value is not None else []
        self.rows = [self._row(place, each) for place, each in enumerate(tables)]
        most = 1 if self.is_single else limit(setting, "max_length") or _MOST_ROWS
        self.has_room = len(self.rows) < most
        self.problems: list[str] = []

    @property
    def filled(self) -> list[SettingsForm]:
        return [row for row in self.rows if not row.is_blank]

    def settings(self) -> Any:
        return self._packed([row.settings() for row in self.filled])

    def read(self, data: QueryDict) -> Any:
        """With the change that the pressed button asks for, if it is one of this list's."""
        if not (total := data.get(f"{self.prefix}-TOTAL_FORMS", "")[:4]).isdecimal():
            return self._value
        tables = [self._read_row(place, data) for place in range(min(int(total), _MOST_ROWS))]
        places = {f"{self.prefix}-{place}": place for place in range(len(tables))}
        verb, _, target = data.get("do", "").partition(" ")
        if verb == "add" and target == self.prefix:
            tables.append({})
        elif (place := places.get(target)) is not None:
            table = tables.pop(place)
            if verb != "remove":
                tables.insert(max(0, place + (-1 if verb == "up" else 1)), table)
        return self._packed(tables)

    def _read_row(self, place: int, data: QueryDict) -> Values:
        drawn: Values = {}
        if self._model in _VARIANTS:  # For a script, which sends a row that was never drawn.
            setting, _ = _VARIANTS[self._model]
            drawn = {setting: data.get(f"{self.prefix}-{place}-{setting}") or None}
        with suppress(BadSignature):
            drawn = Signer(salt=_SALT).unsign_object(data.get(f"{self.prefix}-{place}-kept", ""))
        row = self._row(place, drawn)
        values = row.read(data)
        # After a change of kind, what the new kind lacks or has another default for is dropped.
        now = _settings_of(self._model, values)
        for name, before in row.own_settings.items():
            was_default = values.get(name) == before.default
            if name not in now or (was_default and before.default != now[name].default):
                values.pop(name, None)
        return values

    def _row(self, place: int, values: Values) -> SettingsForm:
        return SettingsForm(self._model, values, self._choices, f"{self.prefix}-{place}")

    def _packed(self, tables: list[Values]) -> Any:
        return next(iter(tables), None) if self.is_single else tables
