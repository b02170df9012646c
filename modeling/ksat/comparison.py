"""Table 1: KSAT, its ablations and its rivals, on the same splits."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from modeling.devices import choose_device, explaining_memory
from modeling.encoder import SentenceEncoder, load_transformer
from modeling.ksat.annotators import choose_annotator
from modeling.ksat.fold import AnnotatedCorpus, Fold, encoder_of
from modeling.ksat.scheme import Scheme, parse_scheme
from modeling.ksat.sentences import sentences_of
from modeling.ksat.settings import Settings, title_of
from modeling.ksat.splits import plan_splits
from modeling.progress import Progress, portion, silent, titled

_EMBEDDING_SHARE = 0.3


def compare(
    corpus: pd.DataFrame,
    scheme: Scheme,
    settings: Settings,
    *,
    with_readings: bool = False,
    folder: Path | str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score the models on a frame with `text`, `label`, and perhaps `split` or `group`.

    Each fold's `ksat` is saved in `folder/fold-<k>/`, if there is a folder.
    """
    outcomes, splits = plan_splits(corpus, scheme, settings)
    device = choose_device(settings.device)
    for name in filter(None, map(encoder_of, settings.models)):
        progress(0, f"Loading {name}")
        load_transformer(name)  # refuses before the long work
    texts, encoder = corpus["text"].tolist(), SentenceEncoder(settings.encoder)
    posts = [sentences_of(text) for text in texts]
    scores: dict[str, list[dict[str, Any]]] = {model: [] for model in settings.models}
    annotations, readings = [], []
    with explaining_memory():
        annotator = choose_annotator(settings.annotator, scheme, encoder)
        # This fills the cache, from which every fold then reads.
        fragments = {text: None for post in posts for text in (*post, *annotator.fragments(post))}
        encoder.encode(list(fragments), portion(progress, 0, _EMBEDDING_SHARE))
        annotated = AnnotatedCorpus(scheme, texts, posts, outcomes, annotator, encoder)
        progress, done, total = portion(progress, _EMBEDDING_SHARE, 1), 0, len(splits) * len(scores)
        for number, split in enumerate(splits):
            fold = Fold(annotated, split, settings, device)
            for model, found in scores.items():
                report = portion(progress, done / total, (done := done + 1) / total)
                report = titled(report, f"{title_of(model)}, fold {number + 1} of {len(splits)}")
                found.append(score(outcomes[split.test], fold.probabilities(model, report)))
            annotations.append(fold.annotation())
            if folder and fold.ksat:
                fold.ksat.save(Path(folder, f"fold-{number}"))
            if with_readings:
                readings += [{"fold": number, **each} for each in fold.readings()]
    return {
        "format_version": 1,
        "documents": len(corpus),
        "classes": len(set(outcomes)),
        "tested": sum(len(split.test) for split in splits),
        "scheme": scheme.name,
        "splits": next((name for name in ("split", "group") if name in corpus), "folds"),
        "settings": asdict(settings) | {"encoder": encoder.name, "annotator": annotator.name},
        "models": {model: _averaged(found) for model, found in scores.items()},
        "annotation": annotations,
    } | ({"readings": readings} if with_readings else {})


def compare_plain(
    *, corpus: dict[str, list[str]], scheme: str, settings: dict[str, Any], **options: Any
) -> dict[str, Any]:
    """`compare`, for a caller in another process."""
    return compare(pd.DataFrame(corpus), parse_scheme(scheme), Settings(**settings), **options)


def score(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    """AUC is the mean over the tested outcomes, each against the rest."""
    predicted, tested = probabilities.argmax(axis=1), np.unique(truth)
    aucs = [roc_auc_score(truth == y, probabilities[:, y]) for y in tested if len(tested) > 1]
    return {
        "accuracy": float((predicted == truth).mean()),
        "auc": fmean(aucs) if aucs else None,
        "macro_f1": float(f1_score(truth, predicted, average="macro")),
    }


def _averaged(folds: list[dict[str, Any]]) -> dict[str, Any]:
    accuracies = [fold["accuracy"] for fold in folds]
    aucs = [fold["auc"] for fold in folds if fold["auc"] is not None]
    return {
        "accuracy": fmean(accuracies),
        "accuracy_sd": stdev(accuracies) if len(folds) > 1 else None,
        "auc": fmean(aucs) if aucs else None,
        "macro_f1": fmean(fold["macro_f1"] for fold in folds),
        "folds": [fold["macro_f1"] for fold in folds],
    }
