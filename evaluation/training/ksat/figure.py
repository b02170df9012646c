"""The paper's Figure 3, for a held-out post or a new text."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import QuerySet

from evaluation.models.ksat import KsatPrediction, KsatRun
from modeling.ksat.readings import Reading, explain, follows_tree, signed_points, tree_is_reason

NEIGHBOURS = 5
_SPACES = ("CLS", "KCLS")


@dataclass(frozen=True)
class Neighbour:
    prediction: KsatPrediction
    outcome: str
    distances: list[float]  # under CLS, then KCLS


def figure_of(prediction: KsatPrediction) -> dict[str, Any]:
    run, fold = prediction.run, prediction.fold
    others = run.predictions.filter(fold=fold).exclude(pk=prediction.pk)
    figure = _figure(run, fold, Reading(**prediction.reading), prediction.vectors, others)
    return figure | {"truth": run.scheme.outcomes[prediction.true_outcome].name}


def figure_of_new(run: KsatRun, reading: Reading, vectors: bytes) -> dict[str, Any]:
    """For a text that the first fold's model read."""
    return _figure(run, 0, reading, vectors, run.predictions.filter(fold=0))


def _figure(
    run: KsatRun,
    fold: int,
    reading: Reading,
    vectors: bytes | memoryview,
    others: QuerySet[KsatPrediction],
) -> dict[str, Any]:
    scheme, names = run.scheme, [outcome.name for outcome in run.scheme.outcomes]
    assert run.result
    annotation = run.result["annotation"][fold]
    leaf = scheme.leaves[scheme.leaf_of(reading.present)]
    contexts = [[scheme.concepts[c].name for c in scheme.context(n)] for n in range(len(names))]
    layers = map(layer_cells, reading.layers)
    peaks = np.max(reading.cosines, axis=0).tolist()
    by_sentence = _points(reading.sentence_contributions, len(reading.sentences))
    by_concept = _points(reading.concept_contributions, len(scheme.concepts))
    # Each column's nodes share the graph's height equally, and a line joins their middles.
    height, step = 100 / len(reading.sentences), 100 / len(scheme.concepts)
    return {
        "reading": reading,
        "outcomes": names,
        "predicted": names[reading.outcome],
        "probability": max(reading.probabilities),
        "layers": list(
            zip(names, contexts, annotation["alphas"], reading.biases, layers, strict=True)
        ),
        "sentences": [
            (text, [concept.name for concept in compress(scheme.concepts, row)], contribution)
            for text, row, contribution in zip(
                reading.sentences, reading.links, by_sentence, strict=True
            )
        ],
        "concepts": list(
            zip(
                scheme.concepts,
                reading.present,
                peaks,
                annotation["thresholds"],
                by_concept,
                strict=True,
            )
        ),
        "by_verdict": annotation.get("annotator") == "verdict",
        "edges": [
            (f"{(sentence + 0.5) * height:.2f}", f"{(concept + 0.5) * step:.2f}")
            for sentence, concept in np.argwhere(reading.links)
        ],
        "fragment_size": annotation["fragment_size"],
        "path": [(scheme.concepts[concept].name, present) for concept, present in leaf.path],
        "leaf": names[leaf.outcome],
        "follows_tree": follows_tree(reading, scheme),
        "tree_is_reason": tree_is_reason(reading, scheme),
        "explanation": explain(reading, scheme),
        **_distances(vectors, others, names),
    }


def _points(contributions: list[float] | None, count: int) -> list[str]:
    return [signed_points(each) for each in contributions] if contributions else [""] * count


def layer_cells(probabilities: list[float]) -> list[tuple[str, float]]:
    """Each as text, with its share of the row. The KG bias can push a whole row close to 0."""
    form, total = ".2f" if max(probabilities) >= 0.05 else ".1e", sum(probabilities) or 1
    return [(format(each, form), each / total) for each in probabilities]


def _distances(
    own: bytes | memoryview, others: QuerySet[KsatPrediction], names: list[str]
) -> dict[str, Any]:
    """Cosine distances within the fold, since each fold's model has a space of its own."""
    rows = list(others.order_by("pk").values_list("pk", "true_outcome", "vectors"))
    if not rows:
        return {}
    ids, outcomes, packed = zip(*rows, strict=True)
    vectors = np.stack([_unit(each) for each in packed])
    distances = (1 - np.einsum("nkd,kd->nk", vectors, _unit(own))).clip(min=0)
    nearest = distances.argsort(axis=0, kind="stable")[:NEIGHBOURS].T.tolist()
    records = others.select_related("document").in_bulk([ids[r] for each in nearest for r in each])

    def neighbour(row: int) -> Neighbour:
        return Neighbour(records[ids[row]], names[outcomes[row]], distances[row].tolist())

    return {
        "neighbours": [
            (space, [neighbour(row) for row in each])
            for space, each in zip(_SPACES, nearest, strict=True)
        ],
        "mean_distances": [
            (names[outcome], distances[np.equal(outcomes, outcome)].mean(axis=0).tolist())
            for outcome in sorted(set(outcomes))
        ],
    }


def _unit(packed: bytes | memoryview) -> np.ndarray:
    pair = np.frombuffer(packed, dtype="<f2").astype(np.float32).reshape(len(_SPACES), -1)
    return pair / np.linalg.norm(pair, axis=1, keepdims=True).clip(min=1e-12)
