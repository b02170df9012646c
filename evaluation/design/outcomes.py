"""What a design measures, as the analysis reads it from the table of answers."""

from typing import TYPE_CHECKING

from analysis.plan import Outcome
from analysis.presets import CONFIDENCE, TIME
from evaluation.design.questions.base import Question
from evaluation.design.screens import Screen

if TYPE_CHECKING:
    from evaluation.design.study import Design

CONFIDENCE_FIELD = "confidence"
PHASE_COLUMN = "phase_number"


def is_analysed(design: "Design", field: str, question: Question) -> bool:
    """A study of explanations only exports its further choices, unless one is the main outcome."""
    is_main = design.main_outcome == field or design.main_outcome.startswith(
        (f"{field}.", f"{field}_")
    )
    return question.always_analysed or is_main or (bool(design.show) and bool(question.options))


def design_outcomes(design: "Design", *, every: bool = False) -> list[Outcome]:
    """With `every`, also those that are analysed only as the main outcome.

    An outcome has its plain name in the last phase that measures it. In an earlier one the
    phase's name follows, and NAME_change is the last minus the first, on the same items.
    """
    by_name: dict[str, list[tuple[int, Outcome]]] = {}
    for number in design.analysed_phases:
        for outcome in _of_screen(design, design.screens[number], every):
            by_name.setdefault(outcome.name, []).append((number, outcome))
    if not design.phases:
        return [found[0][1] for found in by_name.values()]
    return [outcome for found in by_name.values() for outcome in _over_phases(design, found)]


def _of_screen(design: "Design", screen: Screen, every: bool) -> list[Outcome]:
    own = [
        outcome.model_copy(
            update={"meaning": f"Raters were asked: “{question.text}” {outcome.meaning}".strip()}
        )
        for field, question in screen.questions.items()
        if field.startswith("q_") and (every or is_analysed(design, field, question))
        for outcome in question.outcomes(field)
    ]
    if design.ranks:  # Whatever is about the whole screen belongs to no condition.
        return [outcome for outcome in own if outcome.together]
    # A page's time does not say how long any one of its trials took.
    usual = [] if design.shares_pages else [TIME]
    if confidence := screen.questions.get(CONFIDENCE_FIELD):
        [scale] = confidence.outcomes(CONFIDENCE_FIELD)
        usual.insert(0, CONFIDENCE.model_copy(update={"labels": scale.labels}))
    return [*design.preset.outcomes, *(own + usual if design.show else usual + own)]


def _over_phases(design: "Design", found: list[tuple[int, Outcome]]) -> list[Outcome]:
    def changed(outcome: Outcome, number: int, **update: object) -> Outcome:
        where = outcome.where | {PHASE_COLUMN: number + 1}
        return outcome.model_copy(update={"column": outcome.source, "where": where, **update})

    *earlier, (last, outcome) = found
    if not earlier:
        return [changed(outcome, last)]
    names = [phase.name for phase in design.phases]
    outcomes = [changed(outcome, last, title=f"{outcome.title}, {names[last]}")]
    if outcome.kind in ("rating", "number", "rate"):
        first = earlier[0][0]
        outcomes.append(
            changed(
                outcome,
                last,
                name=f"{outcome.name}_change",
                title=f"{outcome.title}, change from {names[first]} to {names[last]}",
                kind="number",
                minus={PHASE_COLUMN: first + 1},
                low=None,
                high=None,
                labels={},
            )
        )
    return outcomes + [
        changed(each, n, name=f"{each.name}_{names[n]}", title=f"{each.title}, {names[n]}")
        for n, each in earlier
    ]
