"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from evaluation.models import Participation, Study

State = Participation.State


@dataclass(frozen=True)
class StudyProgress:
    items: int
    blocks: int
    planned_answers: int
    counted_answers: int
    stored_answers: int
    people: dict[str, int]

    @property
    def full(self) -> bool:
        return self.people[State.COMPLETED] == self.blocks


def study_progress(study: Study) -> StudyProgress:
    groups = study.participations.values("state").annotate(n=Count("pk"), given=Sum("answered"))
    answers = {group["state"]: group["given"] for group in groups}
    return StudyProgress(
        items=study.item_count,
        blocks=study.planned_blocks,
        planned_answers=study.planned_answers,
        counted_answers=answers.get(State.COMPLETED, 0),
        stored_answers=sum(answers.values()),
        people=dict.fromkeys(State.values, 0) | {group["state"]: group["n"] for group in groups},
    )
