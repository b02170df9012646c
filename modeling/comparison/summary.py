"""From the results of runs to means, spreads and t-tests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from scipy.special import stdtr

from modeling.comparison.plan import BASELINE, Plan
from modeling.tagging.documents import Document


def corpus_statistics(
    documents: Sequence[Document], labels: Sequence[str], source: str
) -> dict[str, Any]:
    """The counts behind the paper's Table 3. A tagged phrase is one word."""
    concepts = [concept for document in documents for concept in document.concepts if concept]
    return {
        "source": source,
        "documents": len(documents),
        "classes": len(set(labels)),
        "sentences": sum(1 + max(document.sentence_numbers, default=0) for document in documents),
        "words": sum(len(document.spans) for document in documents),
        "concepts": len(concepts),
        "distinct_words": len({word for document in documents for word in document.words}),
        "distinct_concepts": len(set(concepts)),
    }


def paired_tests(
    first: Sequence[float], second: Sequence[float], test_to_train: float
) -> dict[str, float | None]:
    """Two-sided p: the paired t-test's, and with Nadeau and Bengio's allowance for shared training.

    Both are None where the differences have no spread to test against.
    """
    differences = [a - b for a, b in zip(first, second, strict=True)]
    count, mean = len(differences), fmean(differences)
    spread = stdev(differences) if count > 1 else 0

    def p(overlap: float) -> float | None:
        if spread < 1e-12:
            return None
        return 2 * float(stdtr(count - 1, -abs(mean) / (spread * sqrt(1 / count + overlap))))

    return {"difference": mean, "p": p(0), "p_corrected": p(test_to_train)}


def summarize(
    plan: Plan, statistics: dict[str, Any], results: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    """Of the folds whose runs have all finished, so that every model has the same ones."""
    documents, runs = statistics["documents"], plan.runs(statistics["documents"])
    unfinished = {run[:2] for run in runs if run.key not in results}
    by_size: dict[int, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if run[:2] not in unfinished:
            by_size[run.size][run.model].append(results[run.key])
    whole = by_size.pop(0, {})
    return {
        "format_version": 1,
        "documents": documents,
        "classes": statistics["classes"],
        **_compared(whole),
        "curve": {str(size): _compared(models) for size, models in by_size.items()},
        "sizes_not_run": sorted({size for size in plan.sizes if size > documents}),
        "concept_attention": {
            name: _attention(found)
            for name, found in whole.items()
            if "concept_attention" in found[0]
        },
        "statistics": statistics,
        "plan": asdict(plan) | {"transformer": plan.recipe.transformer},
    }


def _compared(results: Mapping[str, list[dict[str, Any]]]) -> dict[str, Any]:
    models = {name: _scores(found) for name, found in results.items()}
    tests = [
        {"first": first, "second": second}
        | paired_tests(
            models[first]["folds"],
            models[second]["folds"],
            fmean(result["test_to_train"] for result in results[first]),
        )
        for first, second in combinations(models, 2)
    ]
    baseline = models.pop(BASELINE, None)
    return {"models": models, "baseline": baseline, "tests": tests}


def _scores(results: list[dict[str, Any]]) -> dict[str, Any]:
    folds = [result["macro_f1"] for result in results]
    averaged = ("macro_f1", "development", "without_concepts", "replaced_share")
    return {name: fmean(r[name] for r in results) for name in averaged if name in results[0]} | {
        "sd": stdev(folds) if len(folds) > 1 else None,
        "folds": folds,
        "chosen": [result["chosen"] for result in results],
    }


def _attention(results: list[dict[str, Any]]) -> dict[str, list[float]]:
    """For Figure 2: each concept's mean, maximum and variance over its tested occurrences."""
    parts = defaultdict(list)
    for result in results:
        for concept, moments in result["concept_attention"].items():
            parts[concept].append(moments)
    columns: dict[str, list[float]] = {"mean": [], "maximum": [], "variance": []}
    for found in parts.values():
        counts, sums, squares, peaks = zip(*found, strict=True)
        mean = sum(sums) / sum(counts)
        values = {"mean": mean, "maximum": max(peaks)}
        if sum(counts) > 1:  # One occurrence has no variance.
            values["variance"] = max(0, sum(squares) / sum(counts) - mean**2)
        for name, value in values.items():
            columns[name].append(float(f"{value:.4g}"))
    return columns
