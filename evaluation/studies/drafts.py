"""Creating and changing studies that are not launched yet."""

from typing import Any

from django.core.files import File
from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import turn
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, PairList, Study
from evaluation.stimuli.tables import read_pair_list
from evaluation.studies.blocks import discard_some_of_launch
from evaluation.studies.fitting import check_fit, fitted_design
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.recruiting_settings import export_recruiting, set_recruiting

MAX_ANSWERS = 1_000_000


def create_study(
    *, explanations: ExplanationSet, name: str, actor: Actor = COMMAND, **settings: Any
) -> Study:
    """`settings` are those of a `Design`, and `pairs`: a table, a stored list of them, or None."""
    study = fitted_draft(explanations, name, settings)
    with transaction.atomic():
        save_draft(study)
        audit(actor, "Created the study.", study)
    return study


def change_study(
    *, study: Study, name: str | None = None, actor: Actor = COMMAND, **settings: Any
) -> Study:
    with transaction.atomic():
        study = locked_draft(study)
    before = _choices(study)
    fit_draft(study, study.name if name is None else name, study.settings | settings)
    with transaction.atomic():
        current = _choices(locked_draft(study))
        if current not in (before, _choices(study)):
            raise Refused("Someone else has just changed this study. Check it, and save again.")
        save_draft(study)
        if current != _choices(study):
            audit(actor, "Edited the study.", study)
    return study


def _choices(study: Study) -> tuple[object, ...]:
    return study.name, study.settings, study.pair_list


def copy_study(*, study: Study, name: str, actor: Actor = COMMAND) -> Study:
    copy = fitted_copy(study, name)
    with transaction.atomic():
        save_draft(copy)
        set_recruiting(copy, export_recruiting(study), actor=None)
        audit(actor, "Copied the study.", study, f"as study {copy.pk}")
    return copy


def fitted_copy(study: Study, name: str) -> Study:
    still_there = Study.objects.filter(pk__in=study.design.keep_out).values_list("pk", flat=True)
    settings = study.settings | {"wording": study.design.own_words, "keep_out": sorted(still_there)}
    return fitted_draft(study.explanations, name[:200], settings | {"pairs": study.pair_list})


def delete_draft(*, study: Study, actor: Actor = COMMAND) -> None:
    while True:
        with turn():
            study = locked_draft(study)
            if not discard_some_of_launch(study):
                audit(actor, "Deleted the study.", study)
                study.delete()
                return


def fitted_draft(stimuli: ExplanationSet, name: str, settings: dict[str, Any]) -> Study:
    """Not saved yet. It reads every stimulus, so call it outside of a transaction."""
    study = Study(project=stimuli.project, explanations=stimuli)
    fit_draft(study, name, dict(settings))
    return study


def locked_draft(study: Study) -> Study:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if not study.is_draft:
        raise Refused("This study is launched, so it can no longer change. Make a copy of it.")
    return study


def save_draft(study: Study) -> None:
    """Call it in a transaction."""
    stimuli = ExplanationSet.objects.select_for_update(no_key=True).filter(pk=study.explanations_id)
    if not stimuli.first():
        raise Refused("The study's stimuli have just been deleted.")
    if study.pair_list and not study.pair_list.pk:
        study.pair_list.save()
    study.save()
    study.conditions.set(study.explanations.conditions.filter(name__in=study.design.conditions))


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
        read_pair_list(stimuli=stimuli, file=pairs) if isinstance(pairs, File) else pairs
    )
    study.baseline = stimuli.conditions.get(name=design.baseline)
    earlier = Study.objects.filter(project=study.project).values_list("pk", flat=True)
    if unknown := set(design.keep_out) - set(earlier):
        raise Refused(f"keep_out: this project has no study {min(unknown)}.")

    materials = load_materials(study)
    check_fit(design, stimuli, materials)
    study.item_count, study.labels = len(materials.real), materials.labels
    study.layout = materials.layout(block_size=design.block_size, between=design.between)
    study.wave_sizes = materials.wave_sizes(design)
    if study.planned_answers > MAX_ANSWERS:
        raise Refused(
            f"That is {study.planned_answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use fewer items or raters."
        )
    return materials
