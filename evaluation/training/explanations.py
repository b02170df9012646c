"""Drawing a study's items from trained models, and explaining each in every way."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import product
from statistics import fmean
from typing import Any

import pandas as pd
from django.db.models import Count, F, Min, Q

from evaluation.core.audit import COMMAND, Actor
from evaluation.core.bulk import insert_in_turns
from evaluation.core.names import unused_name
from evaluation.errors import Refused
from evaluation.models import (
    Condition,
    Corpus,
    ExplanationSet,
    Item,
    Prediction,
    Stimulus,
    Training,
)
from evaluation.models.explanations import stimulus_text
from evaluation.stimuli.sets import StagedSet, staged_set
from evaluation.training.crossfit import check_seed
from modeling.diagnostics import balance_summary
from modeling.explanations import CONTROLS, KINDS, WORDINGS, all_differ, explain, kinds_of
from modeling.readings import Reading
from modeling.sampling import PAPER_ITEMS, draw_sample, fitting_size

MAX_ITEMS = 10_000

Shown = dict[tuple[int | None, str], tuple[str, dict[str, Any]]]
"""A stimulus's label and content, by document id and condition name."""


def build_explanations(
    *,
    training: Training,
    items: int | None = None,
    wording: str = "paper",
    fallback: str = "none",
    seed: int = 0,
    mistakes: float = 0,
    controls: bool = False,
    any_items: bool = False,
    actor: Actor = COMMAND,
) -> ExplanationSet:
    """The same recipe on the same models gives the set that already exists.

    `mistakes` is the share of items that the models got wrong. `controls` adds two conditions.
    `any_items` also draws documents that look the same under two conditions, as the paper does.
    Without `items`, there are the paper's 200, or as many as the corpus can fill.
    """
    if not training.job.done:
        raise Refused("These models have not finished training.")
    check_draw(items, seed)
    if wording not in WORDINGS:
        raise Refused(f"There is no wording {wording!r}. Choose from {', '.join(WORDINGS)}.")
    candidates = candidates_of(training)
    items, notes = size_to_draw(candidates, items, fallback, mistakes)
    recipe = {"items": items, "wording": wording, "fallback": fallback, "seed": seed}
    recipe |= {"mistakes": float(mistakes), "controls": controls}
    recipe |= {} if any_items else {"differing_first": True}

    def differ(document_ids: list[int]) -> list[bool]:
        found: dict[int, list] = defaultdict(list)
        for prediction, own in _explained(training, document_ids, wording, controls):
            found[prediction.document_id] += own.values()
        return [all_differ(found[document_id]) for document_id in document_ids]

    sample = draw_sample(
        candidates,
        size=items,
        seed=seed,
        fallback=fallback,
        mistakes=mistakes,
        differ=None if any_items else differ,
    )
    kinds = kinds_of(training.model_names)
    wanted = {name: (kind.title, kind.description) for name, kind in kinds.items()}
    wanted |= CONTROLS if controls else {}
    shown: Shown = {}
    measures = defaultdict(list)
    for prediction, own in _explained(training, list(sample.items.index), wording, controls):
        for name, terms in own.items():
            shown[prediction.document_id, name] = prediction.label, {"keywords": terms}
        for name, measured in prediction.faithfulness.items():
            measures[name].append(measured)
    with staged_explanation_set(
        corpus=training.corpus,
        training=training,
        name=f"{training.corpus.name[:160]}, {items} items" + ", with controls" * controls,
        recipe=recipe,
        items=sample.items,
        notes=notes + sample.notes,
        conditions=[
            Condition(
                name=name, title=title, description=text, faithfulness=mean_measures(measures[name])
            )
            for name, (title, text) in wanted.items()
        ],
        shown=shown,
        actor=actor,
    ) as staged:
        return staged.publish()


def _explained(
    training: Training, document_ids: list[int], wording: str, controls: bool
) -> Iterator[tuple[Prediction, dict[str, list[str]]]]:
    """Each model's prediction of each document, with the terms of its conditions."""
    predictions = Prediction.objects.filter(model__training=training, document_id__in=document_ids)
    for prediction in predictions.annotate(model_name=F("model__name")):
        reading = Reading.from_json(prediction.reading)
        own = {name: explain(name, reading, wording) for name in kinds_of([prediction.model_name])}
        yield prediction, own | (prediction.controls if controls else {})


def size_to_draw(
    candidates: pd.DataFrame, asked: int | None, fallback: str, mistakes: float
) -> tuple[int, list[str]]:
    """The number of items asked for, or else the one that fits, with a note if that is small."""
    if asked is not None:
        return asked, []
    # Where nothing fits, the refusal of the paper's number says which cells are short.
    size = fitting_size(candidates, fallback=fallback, mistakes=mistakes) or PAPER_ITEMS
    note = f"The corpus fills {size} items, and the paper had {PAPER_ITEMS}."
    return size, [note] if size < PAPER_ITEMS else []


def count_differing(explanations: ExplanationSet) -> int:
    """The number of items whose conditions all differ, in more than the order of keywords."""
    looks = defaultdict(list)
    stimuli = Stimulus.objects.filter(item__explanations=explanations)
    for item, content in stimuli.values_list("item", "content"):
        looks[item].append(content.get("keywords") or [stimulus_text(content)])
    return sum(map(all_differ, looks.values()))


def concept_share(explanations: ExplanationSet) -> float | None:
    """The share of KW-same-number's shown words that have a concept, in a set that has it."""
    name = "kw-same-number"
    if not (explanations.training and explanations.conditions.filter(name=name).exists()):
        return None
    readings = Prediction.objects.filter(
        model__training=explanations.training,
        model__name=KINDS[name].model,
        document__item__explanations=explanations,
    ).values_list("reading", flat=True)
    return balance_summary(map(Reading.from_json, readings))["tagged_share"]


def check_draw(items: int | None, seed: int) -> None:
    if items is not None and not 1 <= items <= MAX_ITEMS:
        raise Refused(f"Choose 1 to {MAX_ITEMS:,} items.")
    check_seed(seed)


def staged_explanation_set(
    *,
    corpus: Corpus,
    training: Training | None = None,
    name: str,
    recipe: dict[str, Any],
    items: pd.DataFrame,
    notes: list[str],
    conditions: list[Condition],
    shown: Shown,
    actor: Actor = COMMAND,
) -> AbstractContextManager[StagedSet]:
    """A generated set, or the one that this recipe gave before.

    `items` is indexed by document id, with `number`, `text`, the true `label`, `probability` and
    `band`. The conditions are unsaved.
    """

    def fill(explanations: ExplanationSet) -> None:
        for condition in conditions:
            condition.explanations = explanations
            condition.save()
        insert_in_turns(
            Item(
                explanations=explanations,
                document_id=row["document_id"],
                key=str(row["number"]),
                text=row["text"],
                true_label=row["label"],
                probability=row["probability"],
                band=row["band"],
            )
            for row in items.sort_index().reset_index(names="document_id").to_dict("records")
        )
        drawn = explanations.items.values_list("pk", "document")
        insert_in_turns(
            Stimulus(item_id=item, condition=condition, label=label, content=content)
            for (item, document), condition in product(drawn, conditions)
            for label, content in [shown[document, condition.name]]
        )

    same = {"training": training, "recipe": recipe}
    return staged_set(
        project=corpus.project,
        fill=fill,
        same=same,
        fields=lambda: {
            "name": unused_name(ExplanationSet, corpus.project, name),
            "notes": [note for note in [corpus.note, *notes] if note],
            **same,
        },
        sentence="Built the explanations.",
        actor=actor,
    )


def mean_measures(rows: list[dict[str, float]]) -> dict[str, float] | None:
    return {name: fmean(row[name] for row in rows) for name in rows[0]} if rows else None


def held_out_readings(
    training: Training, document_ids: list[int]
) -> dict[tuple[int | None, str], Reading]:
    """Keyed by document id and model name."""
    rows = Prediction.objects.filter(model__training=training, document_id__in=document_ids)
    return {
        (document_id, model): Reading.from_json(reading)
        for document_id, model, reading in rows.values_list("document_id", "model__name", "reading")
    }


def candidates_of(training: Training) -> pd.DataFrame:
    """The held-out documents, as `draw_sample` takes them."""
    models = list(training.trained.all())
    right = Q(explainable=True, label=F("document__label"))
    verdicts = pd.DataFrame.from_records(
        Prediction.objects.filter(model__in=models)
        .values("document_id")
        .annotate(
            lowest=Min("probability"),
            right=Count("pk", filter=right),
            long_enough=Count("pk", filter=Q(explainable=True)),
            labels=Count("label", distinct=True),
        )
    ).set_index("document_id")
    documents = pd.DataFrame.from_records(
        training.corpus.documents.order_by("number").values("pk", "number", "text", "label")
    ).set_index("pk")
    # A mistake must be the same one under every condition, or conditions would differ in advice.
    agreed = (verdicts["long_enough"] == len(models)) & (verdicts["labels"] == 1)
    # Under a corpus's own split, only its test documents have predictions.
    return documents[documents.index.isin(verdicts.index)].assign(
        usable=verdicts["right"] == len(models),
        mistaken=agreed & (verdicts["right"] == 0),
        probability=verdicts["lowest"],
    )
