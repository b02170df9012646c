"""The flags that one finished sitting raises, each with a sentence of evidence."""

from collections import namedtuple
from collections.abc import Iterator
from statistics import median
from typing import Any

from evaluation.collection.forms import verdicts
from evaluation.collection.media import PLAYS
from evaluation.collection.sittings import Sitting
from evaluation.core.compiled import CompiledRows
from evaluation.models import Answer, Participation, Trial

# Fewer answers than this are often all the same by chance.
IDENTICAL_FROM = 10
OFTEN, NEARLY_ALWAYS = 0.25, 0.8
# Something that happened on fewer trials than this is no habit.
HABIT_FROM = 3
# Browsers round their clocks, and two servers' clocks differ a little.
CLOCK_SLACK_MS = 1000
_Given = namedtuple("_Given", "trial__role trial values page_ms server_ms signals")
_answers = CompiledRows(
    lambda sitting: Answer.objects.filter(participation=sitting).values_list(*_Given._fields)
)

Evidence = Iterator[tuple[str, str]]


def raised_flags(
    participation: Participation, sitting: Sitting, signals: list[str]
) -> dict[str, str]:
    """Each flag's evidence. `signals` are those of the last page, which may not be a trial."""
    answers = [_Given(*row) for row in _answers(participation.pk)]
    real = [each for each in answers if each.trial__role == Trial.Role.REAL]
    seen = {*signals, *participation.signals}.union(*(each.signals for each in answers))
    real = _signals_once_a_page(sitting, real)
    raised = dict(_careless_answers(sitting, answers, real))
    if (hidden := _trials_with("hidden", real)) > OFTEN * len(real):
        raised["hidden_tab"] = f"The page was out of view during {hidden} of {len(real)} trials."
    if "pasted" in seen:
        raised["pasted"] = f"They pasted into a text box {_where('pasted', answers)}."
    if "automated" in seen:
        raised["automated"] = "Their browser said that it is automated or headless."
    # A rehearsal's raters are known to be programs, and its flags should be those of people.
    if sitting.study.records_signs and not sitting.study.simulated:
        raised.update(_impossible_times(participation, answers))
        raised.update(_signs_on_pages(answers, real, seen))
    return raised


def _signals_once_a_page(sitting: Sitting, real: list[Any]) -> list[Any]:
    """What happened on a page of several trials is known to have happened during only one."""
    pages = ([t.id for t in step.trials if t.role == Trial.Role.REAL] for step in sitting.steps)
    later = {trial for page in pages for trial in page[1:]}
    return [each._replace(signals=[]) if each.trial in later else each for each in real]


def _careless_answers(sitting: Sitting, answers: list[Any], real: list[Any]) -> Evidence:
    design = sitting.study.design
    by_page = [each.page_ms for each in real if each.page_ms is not None]
    # The server's clock stands in only for someone whose pages measured nothing.
    times = by_page or [each.server_ms for each in real if each.server_ms is not None]
    if times and (seconds := median(times) / 1000) < design.min_seconds:
        taken = f"{seconds:.2f} s by the {'page' if by_page else 'server'}'s clock"
        yield "speeding", f"Their median trial took {taken}. The limit is {design.min_seconds:g} s."

    given = [each.values | {PLAYS: None} for each in real]
    if len(real) >= IDENTICAL_FROM and all(each == given[0] for each in given):
        yield "identical", f"All {len(real)} trials have the same answers."

    shown = {trial.id: trial for step in sitting.steps for trial in step.trials}
    passed = [
        all(is_right for _, is_right in judged)
        for each in answers
        if each.trial__role == Trial.Role.CHECK
        and (judged := verdicts(sitting.study, shown[each.trial], each.values))
    ]
    if passed and (failed := passed.count(False)) >= min(design.checks_to_fail, len(passed)):
        yield "failed_checks", f"They failed {failed} of {len(passed)}."


def _impossible_times(participation: Participation, answers: list[Any]) -> Evidence:
    """A page's time lies within the server's. A shorter one means only a slow line or a break."""
    stamped = [each for each in answers if each.server_ms is not None]
    timed = [each for each in stamped if each.page_ms is not None]
    too_long = [each for each in timed if each.page_ms > each.server_ms + CLOCK_SLACK_MS]
    # An old page's stamp could be sent again, but the length of the sitting cannot be forged.
    claimed_ms = sum(each.page_ms for each in timed)
    lasted = participation.finished_at and participation.finished_at - participation.started_at
    if (unstamped := len(answers) - len(stamped)) > OFTEN * len(answers):
        yield (
            "wrong_clock",
            f"{unstamped} of {len(answers)} answers came without the server's time stamp, which "
            "every browser sends back.",
        )
    elif len(too_long) > OFTEN * len(answers):
        page = median(each.page_ms for each in too_long) / 1000
        server = median(each.server_ms for each in too_long) / 1000
        yield (
            "wrong_clock",
            f"On {len(too_long)} of {len(answers)} trials the page claimed more time than had "
            f"passed: a median of {page:.1f} s, where the server measured {server:.1f} s.",
        )
    elif lasted and claimed_ms > lasted.total_seconds() * 1000 + CLOCK_SLACK_MS * len(timed):
        yield (
            "wrong_clock",
            f"Their pages claimed {claimed_ms / 1000:.0f} s in all, in a sitting that lasted "
            f"{lasted.total_seconds():.0f} s.",
        )


def _signs_on_pages(answers: list[Any], real: list[Any], seen: set[str]) -> Evidence:
    # Without JavaScript there are no events, but no page times either.
    timed = sum(each.page_ms is not None for each in answers)
    if timed and "acted" not in seen:
        yield (
            "no_events",
            f"{timed} of {len(answers)} trials reported a page time, which takes JavaScript, yet "
            "none reported a key, a click, a touch or dictation.",
        )
    copied, away = _trials_with("copied", real), _trials_with("away", real)
    if copied >= HABIT_FROM and copied > OFTEN * len(real):
        yield "copied", f"They copied from the case on {copied} of {len(real)} trials."
    if away >= max(HABIT_FROM, NEARLY_ALWAYS * len(real)):
        yield "away", f"They came back from another window on {away} of {len(real)} trials."
    if "untyped" in seen:
        yield (
            "untyped",
            f"Text filled a box {_where('untyped', answers)}, without keys, pasting or an input "
            "method, and faster than speech.",
        )


def _trials_with(signal: str, answers: list[Any]) -> int:
    return sum(signal in each.signals for each in answers)


def _where(signal: str, answers: list[Any]) -> str:
    count = _trials_with(signal, answers)
    return f"on {count} of {len(answers)} trials" if count else "in the questionnaire"
