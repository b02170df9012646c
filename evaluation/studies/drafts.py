"""Creating and changing studies that are not launched yet."""

from typing import Any

from django.core.files import File
from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import turn
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, PairList, Study
from evaluation.stimuli.tables import import_pairs
from evaluation.studies.blocks import discard_some_of_launch
from evaluation.studies.fitting import check_fit, fitted_design
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.recruiting_settings import export_recruiting, set_recruiting

MAX_ANSWERS = 1_000_000


@transaction.atomic
def create_study(
    *, explanations: ExplanationSet, name: str, actor: Actor = COMMAND, **settings: Any
) -> Study:
    """`settings` are those of a `Design`, and `pairs`: a table, a stored list of them, or None."""
    study = new_draft(explanations, name, settings)
    audit(actor, "Created the study.", study)
    return study


@transaction.atomic
def change_study(
    *, study: Study, name: str | None = None, actor: Actor = COMMAND, **settings: Any
) -> Study:
    study = locked_draft(study)
    before = (study.name, study.settings, study.pair_list)
    _apply(study, study.name if name is None else name, study.settings | settings)
    if before != (study.name, study.settings, study.pair_list):
        audit(actor, "Edited the study.", study)
    return study


@transaction.atomic
def copy_study(*, study: Study, name: str, actor: Actor = COMMAND) -> Study:
    still_there = Study.objects.filter(pk__in=study.design.keep_out).values_list("pk", flat=True)
    settings = study.settings | {"wording": study.design.own_words, "keep_out": sorted(still_there)}
    copy = new_draft(study.explanations, name[:200], settings | {"pairs": study.pair_list})
    set_recruiting(copy, export_recruiting(study), actor=None)
    audit(actor, "Copied the study.", study, f"as study {copy.pk}")
    return copy


def delete_draft(*, study: Study, actor: Actor = COMMAND) -> None:
    while True:
        with turn():
            study = locked_draft(study)
            if not discard_some_of_launch(study):
                audit(actor, "Deleted the study.", study)
                study.delete()
                return


def new_draft(stimuli: ExplanationSet, name: str, settings: dict[str, Any]) -> Study:
    return _apply(Study(project=stimuli.project, explanations=stimuli), name, settings)


def locked_draft(study: Study) -> Study:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if not study.is_draft:
        raise Refused("This study is launched, so it can no longer change. Make a copy of it.")
    return study


def _apply(study: Study, name: str, settings: dict[str, Any]) -> Study:
    fit_draft(study, name, settings)
    study.save()
    study.conditions.set(study.explanations.conditions.filter(name__in=study.design.conditions))
    return study


def fit_draft(study: Study, name: str, settings: dict[str, Any]) -> Materials:
    """Gives `study` these settings and all that follows from them, without saving it."""
    study.name, stimuli = name.strip(), study.explanations
    if not (0 < len(study.name) <= 200 and "\0" not in name):
        raise Refused("A study's name needs 1 to 200 characters.")
    pairs: File | PairList | None = settings.pop("pairs", study.pair_list)
    study.design = design = fitted_design(settings, stimuli)
    if pairs is not None and design.preset.sides != 2:
        raise Refused(f"A {design.task} study shows no pairs, so it takes no list of them.")
    study.pair_list = (
        import_pairs(stimuli=stimuli, file=pairs) if isinstance(pairs, File) else pairs
    )
    study.baseline = stimuli.conditions.get(name=design.baseline)
    earlier = Study.objects.filter(project=study.project).values_list("pk", flat=True)
    if unknown := set(design.keep_out) - set(earlier):
        raise Refused(f"keep_out: this project has no study {min(unknown)}.")

    materials = load_materials(study)
    check_fit(design, stimuli, materials)
    study.item_count, study.labels = len(materials.real), materials.labels
    study.layout = materials.layout(block_size=design.block_size, between=design.between)
    if study.planned_answers > MAX_ANSWERS:
        raise Refused(
            f"That is {study.planned_answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use fewer items or raters."
        )
    return materials
