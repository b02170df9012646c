"""Names of records: a new one differs from its project's others, and any can be changed."""

from itertools import count

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Project
from evaluation.models.projects import ProjectRecord

LONGEST_NAME = 200
_ROOM_FOR_NUMBER = 10


def unused_name(model: type[ProjectRecord], project: Project, name: str) -> str:
    """The name itself, or else with the first free number: “Reviews (2)”."""
    stem = name[: LONGEST_NAME - _ROOM_FOR_NUMBER]
    alike = model._default_manager.filter(project=project, name__startswith=stem)
    taken = set(alike.values_list("name", flat=True))
    numbered = (f"{stem} ({number})" if number > 1 else name[:LONGEST_NAME] for number in count(1))
    return next(each for each in numbered if each not in taken)


@transaction.atomic
def rename(*, record: ProjectRecord, name: str, actor: Actor = COMMAND) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or "\0" in name:
        raise Refused(f"A name needs 1 to {LONGEST_NAME} characters.")
    if name == record.name:
        return
    if type(record)._default_manager.filter(project=record.project, name=name).exists():
        raise Refused(f"The name “{name}” is already used in this project. Choose another.")
    earlier, record.name = record.name, name
    record.save(update_fields=["name"])
    audit(actor, f"Renamed the {record._meta.verbose_name}.", record, f"formerly {earlier}")
