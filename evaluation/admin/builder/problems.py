"""Putting a refusal beside the field that it is about, in the form's words and not the file's."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.admin.builder.controls import label_of
from evaluation.admin.builder.rows import SettingsForm
from evaluation.design.parsing import BadSettings
from evaluation.design.study import Design

# By pydantic's type of error.
_ADVICE = {
    "missing": "Fill this in.",
    "string_too_short": "Fill this in.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "string_pattern_mismatch": "This has characters that cannot be used here.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give at most {max_length}.",
    "int_parsing": "Enter a whole number.",
    "float_parsing": "Enter a number.",
    "greater_than": "Enter more than {gt:,.12g}.",
    "greater_than_equal": "Enter {ge:,.12g} or more.",
    "less_than": "Enter less than {lt:,.12g}.",
    "less_than_equal": "Enter {le:,.12g} or less.",
    "dict_type": 'Write lines like name = ["one", "another"].',
}
# How a message names a setting of the study file.
_SETTING = re.compile(r"(?<=\()\w+(?=\))|\b\w+ = true\b|\b[a-z]+_\w+|\b(?:min|max)\b")
_FILE_SYNTAX = re.compile(r" \(\[\[\w+\]\]\)|, as in:? (\[\[\w+\]\] )?\w+ = [^.]*")
_PLACE = re.compile(r"^\w+: ")
# The setting that a refusal of the whole study is about, where it names none. The first match wins.
_SUBJECTS = {
    "study's name": "name",
    "bonus": "bonus",
    "[Ff]actor|levels?\\b": "factors",
    "The baseline": "baseline",
    "at least two conditions": "conditions",
    r"no \w+ outcome": "main_outcome",
    "ttention checks|role check": "checks",
    "role practice": "practice",
    "no ties": "ties",
    "list of them": "pairs",
    "answers, and the limit": "raters",
    r"^(?!Item ).*\bphases?\b": "phases",
    "^(?!Item |The column).*question": "questions",
    "column": "show",
}


def in_form_words(message: str, labels: Mapping[str, Any] | None = None) -> str:
    known = {name: label_of(name, each) for name, each in Design.model_fields.items()}
    known |= labels or {}

    def labelled(found: re.Match[str]) -> str:
        label = known.get(found[0].partition(" ")[0])
        return f"“{label}”" if label else found[0]

    return _SETTING.sub(labelled, _FILE_SYNTAX.sub("", message))


def show_refusal(form: SettingsForm, refusal: Exception) -> None:
    if not isinstance(refusal, BadSettings):
        return place_problem(form, [], str(refusal))
    for problem in refusal.problems:
        advice = _ADVICE.get(problem["type"], "").format(**problem.get("ctx", {}))
        place_problem(form, problem["loc"], advice or problem["msg"].removeprefix("Value error, "))


def place_problem(form: SettingsForm, path: Sequence[str | int], message: str) -> None:
    """`path` leads through the form's lists to a field, as far as that is known."""
    name, *rest = path or [_subject(form, message)]
    labels = {key: field.label for key, field in form.fields.items()}
    text = in_form_words(_PLACE.sub("", message), labels)
    text = text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
    if rows := form.lists.get(str(name)):
        number, *rest = [0, *rest] if rows.is_single else rest or [""]
        if isinstance(number, int) and number < len(rows.filled):
            place_problem(rows.filled[number], rest, message)
        else:
            rows.problems.append(text)
    elif name in form.fields:
        form.errors.setdefault(str(name), form.error_class()).append(text)
    else:
        form.problems.append(text)


def _subject(form: SettingsForm, message: str) -> str:
    if form.prefix:  # A row has few settings, so any word may be one.
        named = re.findall(r"\w+", message)
    else:
        named = [f"word_{key}" for key in re.findall(r"^The wording (\w+)", message)]
        named += [each.partition(" ")[0] for each in _SETTING.findall(message)]
        named += [name for words, name in _SUBJECTS.items() if re.search(words, message)]
    return next((name for name in named if name in form.fields or name in form.lists), "")
