from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from analysis.plan import Outcome
from evaluation.design.markup import verbatim
from evaluation.design.questions.base import Prompt, Question
from evaluation.design.questions.choice import Choice

# What one trial shows of an item: a condition, or several side by side.
Arm = tuple[str, ...]
# The wording that may speak of an explanation. Each has a second key for trials without one.
UNEXPLAINED_KEYS = {"introduction": "introduction_unexplained", "question": "question_unexplained"}


@dataclass(frozen=True)
class Check:
    """An attention check: the label to show, each explanation's plain subject, and the answer."""

    label: str
    subjects: list[str]
    expected: str


class LabelChoice(Choice):
    """One of the study's labels."""

    uses = ()

    def choices(self, prompt: Prompt) -> list[tuple[str, str]]:
        return [(label, verbatim(label)) for label in prompt.labels]


class Preset:
    title: str
    description: str
    # What raters did, for a methods section: with explanations, and on the researcher's own screen.
    asked: str
    asked_on_own_screen = ""
    # The form field of the task's own question, and its kind. Empty if it has none.
    field = ""
    kind: ClassVar[type[Question]] = LabelChoice
    # Its own outcomes. The usual main one is the first, unless another is named.
    outcomes: Sequence[Outcome] = ()
    main_outcome = ""
    # Defaults for the wording that depends on the task.
    wording: Mapping[str, str]
    # What replaces some of that wording on a trial without an explanation, or on an own screen.
    unexplained_wording: Mapping[str, str] = {}
    own_screen_wording: Mapping[str, str] = {}
    # What it asks where it has no question of its own, and the study names none.
    usual_question: Mapping[str, str] = {}
    # How many stimuli a trial shows, or None if the study says. And what raters are counted for.
    sides: int | None = 1
    unit = "condition"
    shows_document = True
    shows_label = True
    needs_labels = True
    needs_true_labels = False
    needs_own_screen = False
    takes_foils = False

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        """To its own question, for feedback. Empty when no answer is right."""
        return ""

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        """Half of all checks are `turned`, so that no fixed answer passes them all."""
        return Check(label, [label], expected=label)

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        """Its columns in the export, from choice, topic, true_topic, predicted and other."""
        return {}
