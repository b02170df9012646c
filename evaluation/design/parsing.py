"""Reading a design from a researcher's settings, with one plain message for what is wrong."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from evaluation.design.settings import MISPLACED, Settings, hint
from evaluation.design.study import Design
from evaluation.errors import Refused


class BadSettings(Refused):
    """`problems` are pydantic's, so that a form can put each beside its field."""

    def __init__(self, problems: list[Any]) -> None:
        super().__init__(" ".join(dict.fromkeys(map(_plain_message, problems))))
        self.problems = problems


def parse_design(settings: Mapping[str, Any]) -> Design:
    try:
        return Design.model_validate(dict(settings))
    except ValidationError as error:
        raise BadSettings(error.errors()) from None


def _plain_message(problem: Any) -> str:
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        if problem["loc"][-1] in {*Design.model_fields, "stimuli", "explanations", "pairs"}:
            return f"{place}: {MISPLACED}."
        *table, name = problem["loc"]
        if table:
            advice = hint(_settings_of_tables(Settings), str(name))
            return f"{place.removesuffix(f' {name}')}: there is no setting called {name}.{advice}"
        if name in ("title", "consent", "instructions", "debrief"):
            return f"{name} is wording, so put it under a line that says [wording]."
        return f"There is no setting called {name}.{hint(Design.model_fields, str(name))}"
    if problem["type"] == "string_pattern_mismatch":
        cause = "give a code such as en or pt-BR" if place == "language" else "it holds a NUL"
        return f"{place}: {cause}."
    if problem["type"] == "list_type" and isinstance(problem["input"], dict):
        return f"{place}: start each one with a line that has two brackets, as in [[{place}]]."
    if problem["type"] == "model_type":
        name = ".".join(part for part in problem["loc"] if isinstance(part, str))
        header = f"[[{name}]]" if isinstance(problem["loc"][-1], int) else f"[{name}]"
        return f"{name}: write it as settings under a line that says {header}."
    message = problem["msg"].removeprefix("Value error, ")
    ending = "" if message.endswith((".", "?")) else "."
    return f"{place}: {message}{ending}" if place else f"{message}{ending}"


def _settings_of_tables(base: type[Settings]) -> set[str]:
    kinds = [kind for kind in base.__subclasses__() if kind is not Design]
    return {name for kind in kinds for name in (*kind.model_fields, *_settings_of_tables(kind))}
