"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from evaluation.models import Participation, Study

State = Participation.State


@dataclass(frozen=True)
class StudyProgress:
    """After launch, `blocks` and `planned_answers` count extensions, and no wave yet to open."""

    items: int
    blocks: int
    planned_answers: int
    counted_answers: int
    stored_answers: int
    people: dict[str, int]
    # In a study of waves, until one of them has stopped it.
    may_go_on: bool

    @property
    def filled(self) -> bool:
        return self.people[State.COMPLETED] >= self.blocks

    @property
    def full(self) -> bool:
        return self.filled and not self.may_go_on


def study_progress(study: Study) -> StudyProgress:
    portions = study.planned_portions if study.is_draft else study.open_portions
    groups = study.participations.values("state").annotate(n=Count("pk"), given=Sum("answered"))
    answers = {group["state"]: group["given"] for group in groups}
    return StudyProgress(
        items=study.item_count + sum(each["new_items"] for each in study.added_sizes or []),
        blocks=sum(portion.blocks for portion in portions),
        planned_answers=sum(portion.answers for portion in portions),
        counted_answers=answers.get(State.COMPLETED, 0),
        stored_answers=sum(answers.values()),
        people=dict.fromkeys(State.values, 0) | {group["state"]: group["n"] for group in groups},
        may_go_on=bool(study.wave_sizes) and not any(end.stops for end in study.wave_ends.all()),
    )
