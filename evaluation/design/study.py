"""What a researcher chooses about a study. The admin's form and study.toml both describe this.

The defaults are the KW-ATTN paper's study.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from analysis.export import markdown_escape
from analysis.plan import Family, Outcome
from evaluation.design.bonus import AccuracyBonus
from evaluation.design.budget import USUAL_WAVES, check_budget
from evaluation.design.consistency import check_settings, chosen_outcome
from evaluation.design.factors import Factor
from evaluation.design.formats import FORMATS
from evaluation.design.outcomes import CONFIDENCE_FIELD, design_outcomes
from evaluation.design.presets import DEFAULT_TASK, TASKS
from evaluation.design.presets.base import UNEXPLAINED_KEYS, Arm, Preset
from evaluation.design.questionnaire import QuestionnairePage
from evaluation.design.questions import AnyQuestion
from evaluation.design.questions.base import Question
from evaluation.design.questions.names import named_apart
from evaluation.design.questions.rating import Rating
from evaluation.design.screens import Part, Phase, Screen, by_field
from evaluation.design.settings import (
    MISPLACED,
    Column,
    Line,
    Settings,
    Text,
    must_be_one_of,
    sparse,
)
from evaluation.design.sides import MOST_AT_ONCE
from evaluation.design.waves import MOST_WAVES
from evaluation.design.wording import (
    DEFAULT_WORDING,
    LATER_WORDING,
    OWN_SCREEN_WORDING,
    fill,
)

MOST_EXTRAS = 20
# Prolific's rule: one slip is forgiven, where there is more than one check.
FAILED_CHECKS = 2
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_ONLY_PHASE = Phase(name="trials")


class QuizQuestion(Settings):
    text: Line
    options: list[Line] = Field(min_length=2, max_length=10, description="One on each line.")
    answer: Line = Field(description="The right option, spelled the same.")

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        if self.answer not in self.options:
            raise ValueError(f"the answer {self.answer!r} is not one of the options")
        return self


class Design(Settings):
    task: str = DEFAULT_TASK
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
        description="Where raters say whether a topic fits, we recommend 0.5: without foils, a "
        "rater who always says Yes scores perfectly. The paper had none.",
    )
    raters: int = Field(5, ge=1, le=1000, title="Raters for each stimulus or pair")
    block_size: int = Field(
        20, ge=1, le=1000, title="Trials per person", description="Nobody sees an item twice."
    )
    practice: int = Field(0, ge=0, le=MOST_EXTRAS, title="Practice trials, with feedback")
    checks: int = Field(
        0,
        ge=0,
        le=MOST_EXTRAS,
        title="Attention checks",
        description="Obvious trials, among the others.",
    )
    skip_incomplete: bool = Field(False, title="Leave out items that lack a condition")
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
    questions: list[AnyQuestion] = Field([], max_length=10, title="Questions on every trial")
    comprehension: list[QuizQuestion] = Field([], max_length=10, title="Comprehension check")
    questionnaire: list[AnyQuestion] = Field([], max_length=50, title="Questionnaire at the end")

    # With `show`, the screen is the researcher's own. Without, it is the task's, of explanations.
    show: list[Part] = sparse([], max_length=20, title="What each trial shows")
    hide: dict[Line, list[Column]] = sparse({}, title="Columns that a condition leaves out")
    condition_instructions: dict[Line, Text] = sparse({})
    phases: list[Phase] = sparse([], max_length=12, title="Phases")
    at_once: int | None = sparse(
        None,
        ge=2,
        le=MOST_AT_ONCE,
        title="Outputs on one screen",
        description="For a ranking. All of an item's outputs, if left empty.",
    )
    factors: list[Factor] = sparse([], max_length=4, title="Factors that the conditions cross")
    bonus: AccuracyBonus | None = sparse(None, title="A bonus for right answers")
    questionnaire_pages: list[QuestionnairePage] = sparse(
        [], max_length=12, title="Pages of the questionnaire"
    )
    in_order: bool = sparse(False, title="Keep the items in the table's order")
    checks_to_fail: int = sparse(
        FAILED_CHECKS, ge=1, le=MOST_EXTRAS, title="Failed checks that raise the flag"
    )
    signs: bool = sparse(
        True,
        title="Look for signs of programs and of not reading",
        description="The consent page then says what is recorded. Signs exclude nobody.",
    )
    ties: bool = sparse(False, title="Offer a tie between two sides")
    confidence: bool | None = sparse(None, title="Ask for a confidence from 1 to 5")
    family: Family = sparse("linear", title="Model for ratings and yes/no answers")
    waves: int = sparse(
        1,
        ge=1,
        le=MOST_WAVES,
        title="Waves",
        description="With more than one, the items are rated in turns, and the study stops as "
        "soon as the main outcome is clear. Nobody sees results before then.",
    )
    futility: bool = sparse(True, title="Also stop when a difference has become unlikely")
    sample_items: int | None = sparse(
        None,
        ge=2,
        le=1_000_000,
        title="Items to use",
        description="Drawn at random. All of them, if left empty.",
    )
    answer_budget: int | None = sparse(
        None,
        ge=1,
        le=1_000_000,
        title="Budget of answers",
        description="To rank many conditions. It takes the place of the raters for each pair: "
        "each wave spends its share on the pairs whose order is still in doubt, and every wave "
        f"runs. There are {USUAL_WAVES}, unless you choose another number.",
    )

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_task(cls, given: dict[str, Any]) -> dict[str, Any]:
        name = str(given.get("task") or DEFAULT_TASK).strip().lower()
        must_be_one_of(TASKS, name, "task")
        defaults: dict[str, Any] = {"show_document": TASKS[name].shows_document}
        given = named_apart({k: v for k, v in given.items() if v is not None})
        defaults |= {"waves": USUAL_WAVES} if given.get("answer_budget") else {}
        return defaults | given | {"task": name}

    @field_validator("wording")
    @classmethod
    def _holds_no_settings(cls, wording: dict[str, str]) -> dict[str, str]:
        for key in wording.keys() & cls.model_fields.keys() - DEFAULT_WORDING.keys():
            raise ValueError(f"{key}: {MISPLACED}")
        return wording

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        # The model is frozen, and these two defaults can be known only now.
        all_between = self.factors and all(factor.between for factor in self.factors)
        vars(self)["between"] = self.between or bool(all_between)
        check_settings(self)
        vars(self)["main_outcome"] = chosen_outcome(self)
        check_budget(self)
        return self

    def changed(self, **settings: Any) -> "Design":
        return Design.model_validate(self.model_dump() | settings)

    @property
    def preset(self) -> Preset:
        return TASKS[self.task]

    @property
    def stops_early(self) -> bool:
        """Whether the main outcome is tested after each wave."""
        return self.waves > 1 and not self.answer_budget

    @property
    def ranks(self) -> bool:
        """Whether a trial shows as many outputs as the study says, each with its own answers."""
        return self.preset.sides is None

    @property
    def sides(self) -> int:
        """How many stimuli a trial shows. Ranked items that lack conditions may show fewer."""
        return self.preset.sides or self.at_once or len(self.conditions)

    def arms(self, conditions: Sequence[str]) -> list[Arm]:
        """The different trials of an item that has these conditions."""
        count = max(2, min(self.sides, len(conditions))) if self.ranks else self.sides
        return list(combinations(conditions, count))

    @cached_property
    def assets(self) -> list[str]:
        """For every page of a sitting, because pages follow each other without a reload."""
        asked = [question for screen in self.screens for question in screen.questions.values()]
        shown = [FORMATS[part.format] for screen in self.screens for part in screen.parts]
        paths = [question.assets for question in asked] + [format.assets for format in shown]
        return list(dict.fromkeys(path for each in paths for path in each))

    @property
    def all_phases(self) -> list[Phase]:
        """A study that names no phases has one."""
        return self.phases or [_ONLY_PHASE]

    @property
    def analysed_phases(self) -> list[int]:
        return [number for number, phase in enumerate(self.all_phases) if phase.analysed]

    @property
    def page_column(self) -> str:
        """Items with the same value in it go to one person together, under one condition."""
        return max(phase.page_column for phase in self.all_phases if not phase.items)

    @property
    def shares_pages(self) -> bool:
        """Whether some analysed answers have no time of their own."""
        return any(self.all_phases[number].shares_pages for number in self.analysed_phases)

    @cached_property
    def runs(self) -> list[list[int]]:
        """The phases' numbers, grouped where one follows another trial by trial."""
        runs: list[list[int]] = []
        for number, phase in enumerate(self.all_phases):
            if not phase.follows:
                runs.append([])
            runs[-1].append(number)
        return runs

    @property
    def main_run(self) -> list[int]:
        """The one that holds the attention checks, and whose screens practice uses."""
        return next(run for run in self.runs if self.analysed_phases[-1] in run)

    @cached_property
    def screens(self) -> list[Screen]:
        """One for each phase."""
        return [
            Screen(
                [part for part in phase.show or self.parts if part.column not in phase.hide],
                self._asked(phase) if phase.asks else {},
            )
            for phase in self.all_phases
        ]

    @property
    def parts(self) -> list[Part]:
        if self.show:
            return self.show
        shown = {"document": self.show_document, "explanation": True}
        shown["label"] = self.preset.shows_label
        return [Part(column=name, label=self.words[name]) for name in shown if shown[name]]

    def _asked(self, phase: Phase) -> dict[str, Question]:
        words, preset, asked = self.words, self.preset, {}
        if preset.field and phase.task_question:
            asked[preset.field] = preset.kind(text="?", name=preset.field).model_copy(
                update={"text": words["question"]}
            )
        if not self.show if self.confidence is None else self.confidence:
            asked[CONFIDENCE_FIELD] = Rating.model_construct(
                text=words["confidence"],
                name=CONFIDENCE_FIELD,
                low=words["least_confident"],
                high=words["most_confident"],
            )
        return {
            field: question.model_copy(update={"ties": self.ties})
            if getattr(question, "ties", False) is None
            else question
            for field, question in (asked | by_field(phase.questions or self.questions)).items()
        }

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """The main one first."""
        return sorted(design_outcomes(self), key=lambda each: each.name != self.main_outcome)

    @property
    def gives_paper_table(self) -> bool:
        """Whether its answers make the KW-ATTN paper's Table 8."""
        screens = [self.screens[number] for number in self.analysed_phases]
        is_plain = len(screens) == 1 and CONFIDENCE_FIELD in screens[0].questions
        return is_plain and self.task == DEFAULT_TASK and not self.shares_pages

    def shows(self, column: str, *, phase: int, condition: str) -> bool:
        is_a_part = any(part.column == column for part in self.screens[phase].parts)
        return is_a_part and column not in self.hide.get(condition, ())

    def is_scored(self, phase: int) -> bool:
        """Whether right answers in it are counted, for a pass mark or to tell the person."""
        is_told = any(page.tells_score for page in self.questionnaire_pages)
        return self.all_phases[phase].pass_mark > 0 or (
            is_told and phase == self.analysed_phases[-1]
        )

    @property
    def bonus_terms(self) -> str:
        """As raters are told them."""
        return self.bonus.terms(self.words) if self.bonus else ""

    def instructions(self, condition: str) -> str:
        """Markdown. Where the wording says {questions}, those that come first are listed."""
        asked = self.screens[self.analysed_phases[-1 if self.practice else 0]].questions.values()
        listed = "\n".join(f"- {markdown_escape(question.text)}" for question in asked)
        own = self.condition_instructions.get(condition, "")
        return "\n\n".join(
            [fill(self.words["instructions"], questions=listed), own, self.bonus_terms]
        ).strip()

    def trials_in_a_sitting(self, block_size: int) -> int:
        """With practice, checks and every phase, for a block of so many items."""
        extra = (self.practice + self.checks) * len(self.main_run)
        return extra + sum(phase.trials if phase.items else block_size for phase in self.all_phases)

    @cached_property
    def _first_format_words(self) -> dict[str, str]:
        words = {**DEFAULT_WORDING, **self.preset.wording}
        if self.show or self.preset.needs_own_screen:
            words |= {**OWN_SCREEN_WORDING, **self.preset.own_screen_wording}
        return words

    @cached_property
    def default_words(self) -> dict[str, str]:
        words = self._first_format_words
        unexplained = words | ({} if self.show else dict(self.preset.unexplained_wording))
        return (
            words | LATER_WORDING | {to: unexplained[key] for key, to in UNEXPLAINED_KEYS.items()}
        )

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
        return self._first_format_words | self.wording

    @property
    def own_words(self) -> dict[str, str]:
        return {key: text for key, text in self.wording.items() if text != self.default_words[key]}

    @property
    def direction(self) -> str:
        return "rtl" if self.language.lower().split("-")[0] in _RIGHT_TO_LEFT else "ltr"
