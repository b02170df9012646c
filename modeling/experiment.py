"""The loop that cross-fitting and comparison share: tag once, then train and test on each split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from modeling.catalog import MODELS, PRESETS, look_up
from modeling.classifier import Classifier
from modeling.devices import choose_device
from modeling.errors import ModelingError
from modeling.progress import Progress, portion
from modeling.readings import Reading
from modeling.splits import Split
from modeling.training import TaggedCorpus, train

# Rough costs for the progress bar, in units of training one GRU on one split.
_TAGGING_COST = 12


@dataclass(frozen=True)
class FoldResult:
    fold: int
    classifier: Classifier
    readings: list[Reading]  # of the split's test rows
    macro_f1: float


def run_folds(
    corpus: pd.DataFrame,
    splits: Sequence[Split],
    *,
    models: Sequence[str],
    preset: str,
    seed: int,
    device: str,
    progress: Progress,
) -> Iterator[FoldResult]:
    """Results as they finish. Within a fold, every model has the same split and seed."""
    if not models or isinstance(models, str):
        raise ModelingError(f"Give a list of at least one model, from: {', '.join(MODELS)}.")
    costs = {name: 1 + look_up(MODELS, name, "model").uses_concepts for name in models}
    recipe, target = look_up(PRESETS, preset, "preset"), choose_device(device)
    spent, total = _TAGGING_COST, _TAGGING_COST + len(splits) * sum(costs.values())

    tagged = TaggedCorpus.of(corpus, portion(progress, 0, spent / total))
    for fold, split in enumerate(splits):
        for model, cost in costs.items():
            title = f"Training {MODELS[model].title}, fold {fold + 1} of {len(splits)}"
            report = _titled(portion(progress, spent / total, (spent + cost) / total), title)
            report(0, "starting")
            classifier = train(
                tagged,
                split,
                model=model,
                preset=recipe,
                seed=seed + fold,
                device=target,
                progress=report,
            )
            report(1, "testing")
            readings = classifier.read(tagged.documents_at(split.test))
            yield FoldResult(fold, classifier, readings, tagged.macro_f1(split.test, readings))
            spent += cost


def _titled(progress: Progress, title: str) -> Progress:
    return lambda fraction, message: progress(fraction, f"{title}: {message}")
