"""A study's items, each explained by ATTN's keywords and by KSAT's concepts."""

import pandas as pd
from django.db import transaction
from django.db.models import QuerySet

from evaluation.core.audit import COMMAND, Actor
from evaluation.errors import Refused
from evaluation.models import Condition, ExplanationSet, Prediction, Training
from evaluation.models.ksat import KsatRun
from evaluation.training.crossfit import start_training
from evaluation.training.explanations import Shown, check_draw, size_to_draw, staged_explanation_set
from modeling import explanations as keywords
from modeling.ksat import readings
from modeling.ksat.scheme import Scheme
from modeling.readings import Reading
from modeling.sampling import draw_sample

_ATTN, _ATTN_KIND = "attn", "no-concept"


def attn_trainings(run: KsatRun) -> QuerySet[Training]:
    """Those that can be its rival: ATTN split otherwise has seen relatives of the run's items."""
    return _split_alike(run).filter(trained__name=_ATTN)


def unfinished_attn(run: KsatRun) -> Training | None:
    """The newest attempt at a rival, if it is still training or has failed."""
    newest = next((each for each in _split_alike(run) if _ATTN in each.model_names), None)
    return newest if newest and not newest.job.done else None


def start_attn(*, run: KsatRun, actor: Actor = COMMAND) -> Training:
    """Train the run's rival, on the same split or groups."""
    return start_training(
        corpus=run.corpus,
        models=[_ATTN],
        split=run.split_column,
        group=run.group_column,
        actor=actor,
        **{name: run.settings[name] for name in ("folds", "seed", "device")},
    )


def sets_of(run: KsatRun) -> QuerySet[ExplanationSet]:
    return ExplanationSet.objects.filter(project=run.project_id, recipe__ksat=run.pk)


def check_finished(run: KsatRun) -> None:
    if not run.job.done:
        raise Refused("This KSAT run has not finished.")


def build_with_attn(
    *,
    run: KsatRun,
    training: Training | None = None,
    items: int | None = None,
    fallback: str = "none",
    mistakes: float = 0,
    seed: int = 0,
    actor: Actor = COMMAND,
) -> ExplanationSet:
    """Both models held each item out, and chose one outcome: only the explanation differs."""
    check_finished(run)
    trainings = attn_trainings(run)
    training = (trainings.filter(pk=training.pk) if training else trainings).first()
    if not training:
        raise Refused(
            "KSAT is compared with ATTN, trained on the same corpus with the same split or group "
            f"column. Train it on the run's page, or with: studyplatform explain --ksat {run.pk}"
        )
    check_draw(items, seed)
    candidates = candidates_with_attn(run, training)
    items, notes = size_to_draw(candidates, items, fallback, mistakes)
    sample = draw_sample(candidates, size=items, seed=seed, fallback=fallback, mistakes=mistakes)
    chosen = list(sample.items.index)
    reasoned = {
        each.document_id: readings.Reading(**each.reading)
        for each in run.predictions.filter(document__in=chosen)
    }
    shown: Shown = {}
    for each in _attn_predictions(training).filter(document__in=chosen):
        words = keywords.explain(_ATTN_KIND, Reading.from_json(each.reading), "plain")
        text = readings.explain(reasoned[each.document_id], run.scheme)
        outcome = run.scheme.outcomes[reasoned[each.document_id].outcome].name
        shown[each.document_id, _ATTN] = outcome, {"keywords": words}
        shown[each.document_id, "ksat"] = outcome, {"text": text}
    description, note = _described(list(reasoned.values()), run.scheme)
    recipe = {"ksat": run.pk, "items": items, "fallback": fallback, "seed": seed}
    attn_description = keywords.KINDS[_ATTN_KIND].description
    staging = staged_explanation_set(
        corpus=run.corpus,
        training=training,
        name=f"{run.corpus.name[:160]}, ATTN and KSAT, {items} items",
        recipe=recipe | {"mistakes": float(mistakes)},
        items=sample.items,
        notes=[*notes, *sample.notes, note],
        conditions=[
            Condition(name=_ATTN, title="ATTN", description=attn_description),
            Condition(name="ksat", title="KSAT", description=description),
        ],
        shown=shown,
        actor=actor,
    )
    with staging as staged, transaction.atomic():
        check_finished(KsatRun.objects.select_for_update().get(pk=run.pk))
        return staged.publish()


def _described(shown: list[readings.Reading], scheme: Scheme) -> tuple[str, str]:
    """The description of KSAT's condition, and a note on its tree."""
    if shown[0].decisive is None:
        return (
            "The concepts found, and the sentences that show them.",
            "This run is from before contributions were measured, so no explanation gives them or "
            "the tree's steps. Train KSAT again to get both.",
        )
    followed = sum(readings.tree_is_reason(each, scheme) for each in shown)
    return (
        "The weightiest sentences and the concepts found, each with its measured contribution, and "
        "the steps through the scheme's tree where they are the reason.",
        f"For {followed} of the {len(shown)} items, the scheme's tree is the reason for KSAT's "
        "answer. Only those explanations show its steps.",
    )


def _attn_predictions(training: Training) -> QuerySet[Prediction]:
    return Prediction.objects.filter(model__training=training, model__name=_ATTN)


def _split_alike(run: KsatRun) -> QuerySet[Training]:
    return run.corpus.trainings.filter(
        split_column=run.split_column, group_column=run.group_column
    ).defer("knowledge")


def candidates_with_attn(run: KsatRun, training: Training) -> pd.DataFrame:
    """Labels become the scheme's outcomes, since KSAT predicts nothing finer."""
    attn = _attn_predictions(training)
    documents, ours, theirs = (
        pd.DataFrame.from_records(rows, index=index)
        for rows, index in (
            (run.corpus.documents.values("pk", "number", "text"), "pk"),
            (
                run.predictions.values("document", "outcome", "true_outcome", "probability"),
                "document",
            ),
            (attn.values("document", "label", "probability", "explainable"), "document"),
        )
    )
    rows = documents.join(ours, how="inner").join(theirs.add_suffix("_attn"), how="inner")
    agreed = rows["outcome"] == run.scheme.outcomes_of(rows["label_attn"].tolist())
    shown, right = agreed & rows["explainable_attn"], rows["outcome"] == rows["true_outcome"]
    rows["label"] = [run.scheme.outcomes[each].name for each in rows["true_outcome"]]
    lowest = rows[["probability", "probability_attn"]].min(axis=1)
    rows = rows.assign(usable=shown & right, mistaken=shown & ~right, probability=lowest)
    return rows.sort_values("number")
