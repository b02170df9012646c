"""How a study departed from its plan, from the looks and events that were recorded."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from evaluation.models import Participation, Study
from evaluation.models.reports import StudyEvent
from evaluation.reports.amendments import extension_deviations

Kind, State = StudyEvent.Kind, Participation.State
_AFTER_READING = " after the results had been read"
_SINCE_UNDONE: dict[str, str] = {
    State.COMPLETED: " Their answers count.",
    State.SURPLUS: " Someone else had their block by then, so their answers count only under "
    "“Excluded too”.",
}


def deviations(study: Study) -> list[str]:
    extended = f", or {study.open_answers:,} as extended" if study.added_sizes else ""
    planned = f"{study.planned_answers:,} planned answers{extended}"
    found = [
        f"The outcomes were looked at on {moment(look.created_at)}, with {look.answers:,} of "
        f"{planned}."
        for look in study.looks.all()
    ]
    if found:
        found.append("If a look influenced when the study stopped, its p values are too small.")
    found += extension_deviations(study)
    events = list(study.events.select_related("participation__participant"))
    for at, event in enumerate(events):
        if event.kind == Kind.EXCLUDED:
            found.append("".join(_exclusion(event, later=events[at + 1 :])))
        elif event.kind == Kind.CLOSED_EARLY:
            found.append(
                f"The study was closed with {event.answers:,} of {planned}, on "
                f"{moment(event.created_at)}."
            )
    if erased := study.participations.filter(state=State.ERASED).count():
        informed = sum(each.kind == Kind.ERASED and bool(each.after_reading) for each in events)
        of_which = f", of which {informed:,}{_AFTER_READING}" if informed else ""
        found.append(
            f"Sittings whose answers were erased, and are in no result: {erased:,}{of_which}."
        )
    return found


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d at %H:%M %Z}"


def _exclusion(event: StudyEvent, later: Sequence[StudyEvent]) -> Iterator[str]:
    participation = event.participation
    assert participation is not None
    yield f"{participation.participant.pseudonym} was excluded by a researcher{_when(event)}"
    yield ", outside the rules"
    yield f": “{event.reason}”" if event.reason else ". The reason is no longer stored."
    own = [each for each in later if each.participation_id == participation.pk]
    if own and own[0].kind == Kind.INCLUDED:
        yield f" That was undone{_when(own[0])}."
        yield _SINCE_UNDONE.get(participation.state, "") if len(own) == 1 else ""
    if event.after_reading is None:
        yield " Whether the results had been read by then was not recorded."


def _when(event: StudyEvent) -> str:
    return _AFTER_READING if event.after_reading else ""
