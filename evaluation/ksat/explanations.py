"""A study's items, each explained by ATTN's keywords and by KSAT's concepts."""

import pandas as pd
from django.db import transaction
from django.db.models import QuerySet

from evaluation.errors import Refused
from evaluation.explanations import MAX_ITEMS, PAPER_ITEMS
from evaluation.models import ExplanationSet, Item, Prediction, Stimulus, Training
from evaluation.models.ksat import KsatRun
from evaluation.training import check_seed
from modeling import explanations as keywords
from modeling.ksat import readings
from modeling.readings import Reading
from modeling.sampling import draw_sample

_ATTN, _ATTN_KIND = "attn", "no-concept"
_DESCRIPTION = (
    "The concepts found, the sentences that show them, the path through the scheme's tree, "
    "and the share of knowledge against data."
)
_UNEQUAL_FOLDS = (
    "KSAT kept to the corpus's split or groups, and ATTN's random folds did not. ATTN may have "
    "been trained on close relatives of these items."
)


def attn_trainings(run: KsatRun) -> QuerySet[Training]:
    return run.corpus.trainings.filter(trained__name=_ATTN)


def sets_of(run: KsatRun) -> QuerySet[ExplanationSet]:
    return ExplanationSet.objects.filter(project=run.project_id, recipe__ksat=run.pk)


def build_with_attn(
    *,
    run: KsatRun,
    training: Training | None = None,
    items: int = PAPER_ITEMS,
    fallback: str = "none",
    mistakes: float = 0,
    seed: int = 0,
) -> ExplanationSet:
    """Both models held each item out, and gave it the same label: only the explanation differs."""
    if not run.job.done:
        raise Refused("This KSAT run has not finished.")
    trainings = attn_trainings(run)
    training = (trainings.filter(pk=training.pk) if training else trainings).first()
    if not training:
        raise Refused(
            "KSAT is compared with ATTN, trained on the same corpus. Train it on the corpus's "
            f"page, or with: studyplatform train {run.corpus_id} --models attn"
        )
    if not 1 <= items <= MAX_ITEMS:
        raise Refused(f"Choose 1 to {MAX_ITEMS:,} items.")
    check_seed(seed)
    attn = Prediction.objects.filter(model__training=training, model__name=_ATTN)
    sample = draw_sample(
        _candidates(run, attn), size=items, seed=seed, fallback=fallback, mistakes=mistakes
    )
    chosen = list(sample.items.index)
    attended = {
        document: Reading.from_json(reading)
        for document, reading in attn.filter(document__in=chosen).values_list("document", "reading")
    }
    reasoned = dict(run.predictions.filter(document__in=chosen).values_list("document", "reading"))
    recipe = {"ksat": run.pk, "items": items, "fallback": fallback, "seed": seed}
    recipe |= {"mistakes": float(mistakes)}
    unequal = _UNEQUAL_FOLDS if run.split_column or run.group_column else ""

    with transaction.atomic():
        KsatRun.objects.select_for_update().get(pk=run.pk)
        if known := training.explanation_sets.filter(recipe=recipe).first():
            return known
        explanations = ExplanationSet.objects.create(
            project=run.project,
            name=f"{run.corpus.name[:160]}, ATTN and KSAT, {items} items",
            training=training,
            recipe=recipe,
            notes=[note for note in [run.corpus.note, unequal, *sample.notes] if note],
        )
        first = explanations.conditions.create(
            name=_ATTN, title="ATTN", description=keywords.KINDS[_ATTN_KIND].description
        )
        second = explanations.conditions.create(name="ksat", title="KSAT", description=_DESCRIPTION)
        drawn = Item.objects.bulk_create(
            Item(
                explanations=explanations,
                document_id=row["document"],
                key=str(row["number"]),
                text=row["text"],
                true_label=row["label"],
                probability=row["probability"],
                band=row["band"],
            )
            for row in sample.items.reset_index().to_dict("records")
        )
        stimuli = []
        for item in drawn:
            assert item.document_id
            reading = attended[item.document_id]
            words = keywords.explain(_ATTN_KIND, reading, "plain")
            text = readings.explain(readings.Reading(**reasoned[item.document_id]), run.scheme)
            stimuli += [
                Stimulus(item=item, condition=condition, label=reading.label, content=content)
                for condition, content in ((first, {"keywords": words}), (second, {"text": text}))
            ]
        Stimulus.objects.bulk_create(stimuli, batch_size=1000)
    return explanations


def _candidates(run: KsatRun, attn: QuerySet[Prediction]) -> pd.DataFrame:
    """Where several labels make one outcome, the models agree if ATTN's lies in KSAT's."""
    documents, ours, theirs = (
        pd.DataFrame.from_records(rows, index=index)
        for rows, index in (
            (run.corpus.documents.values("pk", "number", "text", "label"), "pk"),
            (run.predictions.values("document", "outcome", "probability"), "document"),
            (attn.values("document", "label", "probability", "explainable"), "document"),
        )
    )
    rows = documents.join(ours, how="inner").join(theirs.add_suffix("_attn"), how="inner")
    agreed = rows["outcome"] == run.scheme.outcomes_of(rows["label_attn"].tolist())
    shown, right = agreed & rows["explainable_attn"], rows["label_attn"] == rows["label"]
    lowest = rows[["probability", "probability_attn"]].min(axis=1)
    rows = rows.assign(usable=shown & right, mistaken=shown & ~right, probability=lowest)
    return rows.sort_values("number").rename_axis("document")
