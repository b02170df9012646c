"""Creating and changing studies that are not launched yet."""

from typing import Any

from django.db import transaction

from evaluation.design.study import Design, parse_design
from evaluation.errors import Refused
from evaluation.models import Condition, ExplanationSet, Study
from evaluation.studies.materials import load_materials
from evaluation.studies.recruiting_settings import apply_plan, export_plan

MAX_ANSWERS = 1_000_000


@transaction.atomic
def create_study(*, explanations: ExplanationSet, name: str, **settings: Any) -> Study:
    """`settings` are those of a `Design`; whatever they leave out follows the paper."""
    return _apply(Study(project=explanations.project, explanations=explanations), name, settings)


@transaction.atomic
def change_study(*, study: Study, name: str | None = None, **settings: Any) -> Study:
    study = locked_draft(study)
    return _apply(study, study.name if name is None else name, study.settings | settings)


@transaction.atomic
def copy_study(*, study: Study, name: str) -> Study:
    still_there = Study.objects.filter(pk__in=study.design.keep_out).values_list("pk", flat=True)
    settings = study.settings | {"wording": study.design.own_words, "keep_out": sorted(still_there)}
    copy = create_study(explanations=study.explanations, name=name[:200], **settings)
    apply_plan(copy, export_plan(study))
    return copy


@transaction.atomic
def delete_draft(*, study: Study) -> None:
    locked_draft(study).delete()


def locked_draft(study: Study) -> Study:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if not study.is_draft:
        raise Refused("This study is launched, so it can no longer change. Make a copy of it.")
    return study


def _apply(study: Study, name: str, settings: dict[str, Any]) -> Study:
    study.name = name.strip()
    if not (0 < len(study.name) <= 200 and "\0" not in name):
        raise Refused("A study's name needs 1 to 200 characters.")
    design = parse_design(settings)
    known = list(study.explanations.conditions.all())
    conditions = list(dict.fromkeys(_named(known, each) for each in design.conditions)) or known
    if len(conditions) < 2:
        raise Refused("Choose at least two conditions to compare.")
    study.baseline = _named(known, design.baseline) if design.baseline else conditions[0]
    if study.baseline not in conditions:
        raise Refused(f"The baseline, {study.baseline}, must be one of the chosen conditions.")
    _check_kept_out(study, design)
    names = [condition.name for condition in known if condition in conditions]
    study.design = design.model_copy(update={"conditions": names, "baseline": study.baseline.name})

    materials = load_materials(study.explanations, names)
    study.item_count, study.labels = len(materials.complete), materials.labels
    if study.planned_answers > MAX_ANSWERS:
        raise Refused(
            f"That is {study.planned_answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use fewer items or raters."
        )
    study.save()
    study.conditions.set(conditions)
    return study


def _named(conditions: list[Condition], name: str) -> Condition:
    for condition in conditions:
        if condition.name.casefold() == name.casefold():
            return condition
    known = ", ".join(condition.name for condition in conditions)
    raise Refused(f"There is no condition {name!r}. Choose from {known}.")


def _check_kept_out(study: Study, design: Design) -> None:
    earlier = set(Study.objects.filter(project=study.project).values_list("pk", flat=True))
    if unknown := set(design.keep_out) - earlier:
        raise Refused(f"keep_out: this project has no study {min(unknown)}.")
