"""The names of questions, which are their columns in the exports."""

import re
from itertools import count
from typing import Any

LONGEST = 40


def name_of(question: dict[str, Any]) -> str:
    words = re.findall(r"\w+", str(question.get("name") or str(question.get("text")).lower()))
    return "_".join(words)[:LONGEST] or "question"


def named_apart(settings: dict[str, Any]) -> dict[str, Any]:
    """Numbers each unnamed question whose text gives the name of a different question."""
    texts: dict[str, Any] = {}
    phases = _tables(settings, "phases")
    for holder in (settings, *phases):
        texts |= _named(holder, "questions")
    settings = _numbered(settings, "questions", texts)
    if phases:
        settings["phases"] = [_numbered(phase, "questions", texts) for phase in phases]
    return _numbered(settings, "questionnaire", _named(settings, "questionnaire"))


def _tables(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Anything but a list of tables is left for validation to refuse."""
    rows = holder.get(key)
    return rows if isinstance(rows, list) and all(isinstance(row, dict) for row in rows) else []


def _named(holder: dict[str, Any], key: str) -> dict[str, Any]:
    return {name_of(each): each.get("text") for each in _tables(holder, key) if each.get("name")}


def _numbered(holder: dict[str, Any], key: str, texts: dict[str, Any]) -> dict[str, Any]:
    """`texts` holds the text of each name that is taken, and gains the new ones."""

    def named(question: dict[str, Any]) -> dict[str, Any]:
        name = first = name_of(question)
        numbers, text = count(2), question.get("text")
        while not question.get("name") and texts.setdefault(name, text) != text:
            ending = f"_{next(numbers)}"
            name = first[: LONGEST - len(ending)] + ending
        return question | {"name": name}

    questions = [named(each) for each in _tables(holder, key)]
    return holder | ({key: questions} if questions else {})
