"""What a researcher chooses about a study. The admin's form and study.toml both describe this.

The defaults are the KW-ATTN paper's study. A stored design names every setting, so a default
that changes later cannot change a study.
"""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from evaluation.design.presets import TASKS, TaskType
from evaluation.design.presets.base import UNEXPLAINED_KEYS
from evaluation.design.wording import DEFAULT_WORDING, LATER_WORDING
from evaluation.errors import Refused

FLAGS = {
    "speeding": "Answered too fast",
    "identical": "Gave the same answers throughout",
    "failed_checks": "Failed attention checks",
    "hidden_tab": "Often left the page",
    "pasted": "Pasted text",
    "automated": "Used an automated browser",
}
_MISPLACED = "this is a setting of the whole study, so move it above the first [table]"
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}

# PostgreSQL cannot store NUL.
Text = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
Line = Annotated[Text, Field(min_length=1, max_length=1000)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: Any, info: ValidationInfo) -> Any:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(info.field_name)].annotation is not bool
        ):
            raise ValueError("this is not a setting that can be true or false")
        return value


class Question(_Strict):
    text: Line
    name: str = Field("", description="Its column in the exports. From the text, if left empty.")
    kind: Literal["rating", "text", "choice"] = "rating"
    options: list[Line] = Field([], max_length=50, description="For a choice; one on each line.")
    points: int = Field(5, ge=2, le=11, description="For a rating.")
    low: Text = Field("", title="Low end")
    high: Text = Field("", title="High end")
    required: bool = True

    @model_validator(mode="before")
    @classmethod
    def _name_as_a_column(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        words = re.findall(r"\w+", str(given.get("name") or str(given.get("text")).lower()))
        return given | {"name": "_".join(words)[:40] or "question"}

    @model_validator(mode="after")
    def _choices_have_options(self) -> Self:
        if self.kind == "choice" and len(self.options) < 2:
            raise ValueError("a choice needs at least two options")
        if self.kind != "choice" and self.options:
            raise ValueError('options need kind = "choice"')
        return self


class QuizQuestion(_Strict):
    text: Line
    options: list[Line] = Field(min_length=2, max_length=10, description="One on each line.")
    answer: Line = Field(description="The right option, spelled the same.")

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        if self.answer not in self.options:
            raise ValueError(f"the answer {self.answer!r} is not one of the options")
        return self


class Design(_Strict):
    task: str = "verification"
    conditions: list[Line] = []
    baseline: Text = Field("", description="The others are tested against this one.")
    show_document: bool = False
    between: bool = Field(
        False,
        title="Each person sees only one condition",
        description="This needs several times as many answers for the same power.",
    )
    foil_share: float = Field(
        0,
        ge=0,
        le=0.5,
        title="Share of trials with a false topic",
        description="For verification. We recommend 0.5: without foils, a rater who always says "
        "Yes scores perfectly. The paper had none.",
    )
    raters: int = Field(5, ge=1, le=1000, title="Raters per explanation")
    block_size: int = Field(
        20, ge=1, le=1000, title="Trials per person", description="Nobody sees an item twice."
    )
    practice: int = Field(0, ge=0, le=20, title="Practice trials, with feedback")
    checks: int = Field(
        0, ge=0, le=20, title="Attention checks", description="Obvious trials, among the others."
    )
    skip_incomplete: bool = Field(False, title="Leave out items that lack an explanation")
    lease_minutes: int = Field(
        30,
        ge=1,
        le=10_080,
        title="Minutes before a place is given away",
        description="Counted from a person's latest answer.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Fixes who sees what, and the order.")

    main_outcome: str = ""
    equivalence_margin: float | None = Field(
        None, gt=0, description="The smallest difference in the main outcome that would matter."
    )
    exclude_when: list[str] = Field(
        [], title="Exclude anyone who", description="They are still paid, and then replaced."
    )
    min_seconds: float = Field(
        1, ge=0, le=600, title="Too fast means a median below this many seconds"
    )
    keep_out: list[int] = Field([], title="Keep out people from these studies")

    sensitive: bool = Field(
        False,
        title="The texts are sensitive",
        description="Always so on a sensitive corpus. It then needs the three fields below, lets "
        "people leave at any time with pay, and keeps its texts out of the replication archive.",
    )
    ethics_approval: Text = Field("", description="The board, and its reference.")
    content_warning: Text = Field("", description="Markdown. Shown before consent.")
    support_contacts: Text = Field("", description="Markdown. Shown on every page.")

    language: str = Field(
        "en",
        pattern=r"^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*$",
        description="A code such as en, de or ar. It also sets the writing direction.",
    )
    wording: dict[str, Text] = {}
    questions: list[Question] = Field([], max_length=10, title="Extra questions on every trial")
    comprehension: list[QuizQuestion] = Field([], max_length=10, title="Comprehension check")
    questionnaire: list[Question] = Field([], max_length=50, title="Questionnaire at the end")

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_task(cls, given: dict[str, Any]) -> dict[str, Any]:
        name = str(given.get("task", "verification")).strip().lower()
        _must_be_one_of(TASKS, name, "task")
        task = TASKS[name]
        defaults = {"show_document": task.shows_document, "main_outcome": task.outcomes[0]}
        return defaults | {k: v for k, v in given.items() if v is not None} | {"task": name}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        _must_be_one_of(self.task_type.outcomes, self.main_outcome, f"{self.task} outcome")
        for flag in self.exclude_when:
            _must_be_one_of(FLAGS, flag, "flag")
        for key, text in self.wording.items():
            _must_be_one_of(self.default_words, _not_a_setting(key), "wording")
            _check_wording(key, text, self.default_words[key])
        if self.foil_share and not self.task_type.takes_foils:
            raise ValueError("Only verification can show false topics, so set foil_share to 0")
        if "failed_checks" in self.exclude_when and not self.checks:
            raise ValueError("Nobody can fail attention checks while there are none. Add some")
        for questions in (self.questions, self.questionnaire):
            if len({question.name for question in questions}) < len(questions):
                raise ValueError("Two questions have the same name")
        return self

    @property
    def task_type(self) -> TaskType:
        return TASKS[self.task]

    @property
    def default_words(self) -> dict[str, str]:
        task = self.task_type
        return {**DEFAULT_WORDING, **task.wording, **LATER_WORDING, **task.later_wording}

    @cached_property
    def words(self) -> dict[str, str]:
        return self.default_words | self.wording

    @cached_property
    def unexplained_words(self) -> dict[str, str]:
        """For a trial without an explanation. A researcher's text never gives way to a default."""
        own = self.own_words
        return self.words | {
            key: self.words[second]
            for key, second in UNEXPLAINED_KEYS.items()
            if second in self.wording or key not in own
        }

    @property
    def frozen_words(self) -> dict[str, str]:
        return {**DEFAULT_WORDING, **self.task_type.wording, **self.wording}

    @property
    def own_words(self) -> dict[str, str]:
        return {key: text for key, text in self.wording.items() if text != self.default_words[key]}

    @property
    def direction(self) -> str:
        return "rtl" if self.language.lower().split("-")[0] in _RIGHT_TO_LEFT else "ltr"


def parse_design(settings: Mapping[str, Any]) -> Design:
    try:
        return Design.model_validate(dict(settings))
    except ValidationError as error:
        raise Refused(" ".join(map(_plain_message, error.errors()))) from None


def _plain_message(problem: Any) -> str:
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        name = problem["loc"][-1]
        if name in Design.model_fields:
            return f"{place}: {_MISPLACED}."
        return f"There is no setting called {place}.{_hint(Design.model_fields, place)}"
    if problem["type"] == "string_pattern_mismatch":
        cause = "give a code such as en or pt-BR" if place == "language" else "it holds a NUL"
        return f"{place}: {cause}."
    message = problem["msg"].removeprefix("Value error, ")
    ending = "" if message.endswith((".", "?")) else "."
    return f"{place}: {message}{ending}" if place else f"{message}{ending}"


def _not_a_setting(key: str) -> str:
    if key in Design.model_fields and key not in DEFAULT_WORDING:
        raise ValueError(f"wording {key}: {_MISPLACED}")
    return key


def _check_wording(key: str, text: str, default: str) -> None:
    if default and not text:
        raise ValueError(f"The wording {key} is empty. Leave it out to keep the default")
    known = re.findall(r"\{\w+\}", default)
    if known and (unknown := set(re.findall(r"\{\w+\}", text)) - set(known)):
        raise ValueError(f"The wording {key} can use {' and '.join(known)}, not {min(unknown)}")
    if key == "check" and "{label}" not in text:
        raise ValueError("The wording check needs {label}, or nobody can pass an attention check")


def _hint(choices: Any, value: str) -> str:
    close = get_close_matches(value.lower(), list(choices), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _must_be_one_of(choices: Any, value: str, what: str) -> None:
    if value not in choices:
        advice = _hint(choices, value) or f" Choose from {', '.join(choices)}."
        raise ValueError(f"There is no {what} {value!r}.{advice}")
