"""Cross-fitting: every document is read by models that were not trained on it."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from modeling.catalog import MODELS
from modeling.comparison.plan import Plan
from modeling.devices import choose_device
from modeling.faithfulness import control_words, measure_faithfulness
from modeling.progress import Progress, portion, silent, titled
from modeling.readings import Reading
from modeling.splits import splits_of
from modeling.tagging.documents import Knowledge
from modeling.training import TaggedCorpus, train

# For the progress bar, in units of training one GRU on one split.
_TAGGING_COST = 12


@dataclass(frozen=True)
class CrossFit:
    """Each list but `scores` has an entry per held-out row."""

    rows: list[int]  # all of them, unless the corpus has a split of its own
    readings: list[Reading]  # from the fold that held it out
    folds: list[int]  # that fold, counted from 0
    scores: list[float]  # macro-F1 per fold
    faithfulness: list[dict[str, dict[str, float]]]  # by kind and measure
    controls: list[dict[str, list[str]]]  # only the first model's are filled, and measured


def cross_fit(
    corpus: pd.DataFrame,
    *,
    folder: Path,
    folds: int = 5,
    knowledge: Knowledge | None = None,
    progress: Progress = silent,
    **options: Any,
) -> dict[str, CrossFit]:
    """Tag, train and read `corpus`. Each fold's model is saved in `folder/<model>/fold-<k>/`.

    A `split` or `group` column is honoured.
    The options are a `Plan`'s: models, preset, seed, device, transformer and the vector files.
    """
    plan = Plan(folds=folds, **options)
    splits, device = splits_of(corpus, folds=folds, seed=plan.seed), choose_device(plan.device)
    costs = {name: 1 + MODELS[name].balances for name in plan.models}
    spent, total = _TAGGING_COST, _TAGGING_COST + len(splits) * sum(costs.values())
    tagged = TaggedCorpus.of(corpus, knowledge, portion(progress, 0, spent / total))
    controls = control_words(tagged.documents, plan.seed)

    by_row: dict[str, dict[int, tuple[Any, ...]]] = {model: {} for model in costs}
    scores: dict[str, list[float]] = {model: [] for model in costs}
    for (fold, split), (model, cost) in product(enumerate(splits), costs.items()):
        title = f"Training {MODELS[model].title}, fold {fold + 1} of {len(splits)}"
        report = titled(portion(progress, spent / total, (spent + cost) / total), title)
        report(0, "starting")
        classifier = train(
            tagged,
            split,
            model=model,
            preset=plan.recipe,
            seed=plan.seed + fold,
            device=device,
            progress=report,
        )
        report(1, "testing")
        classifier.save(Path(folder) / model / f"fold-{fold}")
        documents = tagged.documents_at(split.test)
        readings = classifier.read(documents)
        shown = [controls[row] if model == plan.models[0] else {} for row in split.test]
        measured = measure_faithfulness(classifier, documents, readings, shown)
        for row, reading, *rest in zip(split.test, readings, measured, shown, strict=True):
            by_row[model][int(row)] = (reading, fold, *rest)
        scores[model].append(tagged.macro_f1(split.test, [each.label for each in readings]))
        spent += cost

    fits = {}
    for model, found in by_row.items():
        rows = sorted(found)
        readings, held_out_by, measured, shown = map(
            list, zip(*map(found.__getitem__, rows), strict=True)
        )
        fits[model] = CrossFit(rows, readings, held_out_by, scores[model], measured, shown)
    return fits
