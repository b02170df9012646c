"""Creating and changing studies that are not launched yet."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from evaluation.errors import Refused
from evaluation.models import Condition, ExplanationSet, Study
from evaluation.studies.wording import DEFAULT_WORDING

MAX_ANSWERS = 1_000_000
# The study's own fields that a researcher chooses. Their defaults are the paper's preset.
SETTINGS = ("raters", "block_size", "lease_minutes", "seed")


@transaction.atomic
def create_study(*, explanations: ExplanationSet, name: str, **design: Any) -> Study:
    """`design` is as for `change_study`; whatever it leaves out follows the paper."""
    study = Study(project=explanations.project, explanations=explanations, wording=DEFAULT_WORDING)
    design.setdefault("conditions", list(explanations.conditions.all()))
    return _apply(study, name=name, **design)


@transaction.atomic
def change_study(*, study: Study, **design: Any) -> Study:
    study = locked_draft(study)
    design.setdefault("conditions", list(study.conditions.all()))
    return _apply(study, **design)


def copy_study(*, study: Study, name: str) -> Study:
    return create_study(
        explanations=study.explanations,
        name=name[:200],
        conditions=list(study.conditions.all()),
        baseline=study.baseline,
        wording=study.wording,
        **{setting: getattr(study, setting) for setting in SETTINGS},
    )


@transaction.atomic
def delete_draft(*, study: Study) -> None:
    locked_draft(study).delete()


def locked_draft(study: Study) -> Study:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if not study.is_draft:
        raise Refused("This study is launched, so it can no longer change. Make a copy of it.")
    return study


def _apply(
    study: Study,
    *,
    conditions: Sequence[Condition],
    name: str | None = None,
    baseline: Condition | None = None,
    wording: Mapping[str, str] | None = None,
    **settings: Any,
) -> Study:
    if unknown := (settings.keys() - SETTINGS) | ((wording or {}).keys() - DEFAULT_WORDING.keys()):
        raise Refused(f"A study has no setting or wording called {', '.join(sorted(unknown))}.")
    if len(set(conditions)) < 2:
        raise Refused("Choose at least two conditions to compare.")
    if any(condition.explanations_id != study.explanations_id for condition in conditions):
        raise Refused("Every condition must come from the study's own explanations.")
    study.baseline = baseline or (study.baseline if study.pk else conditions[0])
    if study.baseline not in conditions:
        raise Refused(f"The baseline, {study.baseline}, must be one of the chosen conditions.")
    study.name = study.name if name is None else name.strip()
    study.wording = {**study.wording, **(wording or {})}
    for setting, value in settings.items():
        setattr(study, setting, value)
    _check_fields(study)
    answers = study.explanations.items.count() * len(conditions) * study.raters
    if answers > MAX_ANSWERS:
        raise Refused(
            f"That is {answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use fewer items or raters."
        )
    study.save()
    study.conditions.set(conditions)
    return study


def _check_fields(study: Study) -> None:
    chosen = ("name", *SETTINGS)
    try:
        study.clean_fields(exclude=[f.name for f in Study._meta.fields if f.name not in chosen])
    except ValidationError as error:
        raise Refused(
            " ".join(f"{name}: {' '.join(why)}" for name, why in error.message_dict.items())
        ) from error
