"""Making and deleting sets of stimuli, which can be too large for one short transaction.

A set is hidden while its rows are written or deleted, so people see all of it or nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import delete_in_turns
from evaluation.errors import Refused
from evaluation.models import Asset, ExplanationSet, Item, Project, Stimulus
from evaluation.models.explanations import HIDDEN_UNTIL
from evaluation.stimuli.media.store import free_media

# A set that is still hidden after this many seconds was left by a process that was killed.
LONGEST_IMPORT = 6 * 3600


@dataclass(frozen=True)
class StagedSet:
    # It has all its rows, and can be read through this object though it may still be hidden.
    stimuli: ExplanationSet
    # Shows it, in one short transaction. If an equal set has come meanwhile, returns that one.
    publish: Callable[[], ExplanationSet]


@contextmanager
def staged_set(
    *,
    project: Project,
    fill: Callable[[ExplanationSet], None],
    same: dict[str, Any],
    fields: Callable[[], dict[str, Any]],
    sentence: str,
    actor: Actor,
) -> Iterator[StagedSet]:
    """Fills a hidden set, unless the project has one that matches `same`.

    `fields` gives its name, recipe and so on. It is deleted if it is not published by the end.
    """
    known = ExplanationSet.objects.filter(project=project, **same)
    if found := known.first():
        yield StagedSet(found, lambda: found)
        return
    hidden = ExplanationSet.objects.create(
        project=project, recipe={HIDDEN_UNTIL: int(time.time()) + LONGEST_IMPORT}
    )

    @transaction.atomic
    def publish() -> ExplanationSet:
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if equal := known.first():  # A double click.
            return equal
        ExplanationSet.hidden.filter(pk=hidden.pk).update(**fields())
        shown = ExplanationSet.objects.get(pk=hidden.pk)
        audit(actor, sentence, shown)
        return shown

    try:
        fill(hidden)
        yield StagedSet(ExplanationSet(pk=hidden.pk, project=project, **fields()), publish)
    finally:
        with suppress(DatabaseError):  # It must not hide the first error. A sweep comes later.
            _purge(hidden.pk)


def delete_explanations(*, explanations: ExplanationSet, actor: Actor = COMMAND) -> None:
    with transaction.atomic():
        row = ExplanationSet.objects.filter(pk=explanations.pk)
        if not row.select_for_update().first():
            return
        if explanations.studies.exists() or explanations.amendments.exists():
            raise Refused("A study uses these explanations, so they stay.")
        audit(actor, "Deleted the set.", explanations)
        free_media(explanations)
        row.update(recipe={HIDDEN_UNTIL: 0}, training=None)
    _purge(explanations.pk)


def purge_abandoned_sets() -> None:
    for pk, recipe in ExplanationSet.hidden.values_list("pk", "recipe"):
        if recipe[HIDDEN_UNTIL] < time.time():
            _purge(pk)


def _purge(pk: int) -> None:
    if not (row := ExplanationSet.hidden.filter(pk=pk)).exists():
        return
    delete_in_turns(Stimulus.objects.filter(condition__explanations=pk))
    delete_in_turns(Item.objects.filter(explanations=pk))
    delete_in_turns(Asset.objects.filter(explanations=pk))
    row.delete()
