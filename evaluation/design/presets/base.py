from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Check:
    """An attention check: the label to show, each explanation's plain subject, and the answer."""

    label: str
    subjects: list[str]
    expected: str


# The wording that may speak of an explanation. Each has a second key for trials without one.
UNEXPLAINED_KEYS = {"introduction": "introduction_unexplained", "question": "question_unexplained"}


class TaskType(ABC):
    title: str
    description: str
    # The name of its main question, in the form and in an answer's values.
    field: str
    # What a plan may name as its main outcome. The first is the default.
    outcomes: tuple[str, ...]
    # Defaults for the wording that depends on the task.
    wording: Mapping[str, str]
    # What replaces some of that wording on a trial that shows no explanation.
    unexplained_wording: Mapping[str, str] = {}
    shows_document = True
    shows_label = True
    needs_true_labels = False
    takes_foils = False

    @property
    def later_wording(self) -> dict[str, str]:
        texts = {**self.wording, **self.unexplained_wording}
        return {second: texts[key] for key, second in UNEXPLAINED_KEYS.items()}

    def arms(self, conditions: Sequence[str]) -> list[tuple[str, ...]]:
        """What one trial shows of an item."""
        return [(condition,) for condition in conditions]

    def options(self, words: Mapping[str, str], labels: Sequence[str]) -> list[tuple[str, str]]:
        """The main question's values and their texts, in the same order on every trial."""
        return [(label, label) for label in labels]

    @abstractmethod
    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        """For practice feedback. Empty when no answer is right."""

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        """Half of all checks are `turned`, so that no fixed answer passes them all."""
        return Check(label, [label], expected=label)

    @abstractmethod
    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        """Its outcomes, from the columns choice, topic, true_topic, predicted and other."""
