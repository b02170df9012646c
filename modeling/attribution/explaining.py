"""From a classifier and a corpus to items, each explained by every method asked for."""

from importlib import import_module
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import torch

from modeling.attribution.catalog import METHODS, AttributionSettings
from modeling.attribution.classifier import HubClassifier, load_classifier
from modeling.attribution.items import Prediction, draw_items, match_labels
from modeling.attribution.words import SplitText
from modeling.devices import explaining_memory
from modeling.progress import Progress, portion, silent

_RATIONALE_SHARE = 0.2
_DRAWING_SHARE = 0.05  # of the progress bar


def explain_corpus(
    corpus: pd.DataFrame, settings: AttributionSettings, progress: Progress = silent
) -> dict[str, Any]:
    """The frame has `text` and `label`, and perhaps `split` or `group`. The result is JSON."""
    progress(0, f"Loading {settings.model}")
    with explaining_memory():
        classifier = load_classifier(settings.model, settings.device)
        labels = match_labels(
            classifier.labels, settings.label_names, corpus["label"].unique().tolist()
        )
        drawn, notes = draw_items(
            classifier, corpus, labels, settings, portion(progress, 0, _DRAWING_SHARE)
        )
        progress, items = portion(progress, _DRAWING_SHARE, 1), []
        for done, each in enumerate(drawn):
            progress(done / len(drawn), f"Explaining item {done + 1} of {len(drawn)}")
            items.append(
                {
                    "row": each.row,
                    "text": each.text.text,
                    "label": labels.names[each.label],
                    "true_label": "" if each.true_label is None else labels.names[each.true_label],
                    "probability": each.probability,
                    "methods": {
                        method: _explained(classifier, each, method, settings.seed)
                        for method in settings.methods
                    },
                }
            )
    notes.append(
        f"Faithfulness was measured on the {_RATIONALE_SHARE:.0%} of each item's words that a "
        "method weighs highest."
    )
    return {"items": items, "note": " ".join(notes), "revision": classifier.revision}


def word_weights(classifier: HubClassifier, text: SplitText, label: int, method: str) -> np.ndarray:
    module = import_module(f"modeling.attribution.methods.{METHODS[method].module}")
    return module.attribute(classifier, text, label)


def faithfulness(
    classifier: HubClassifier, text: SplitText, label: int, weights: np.ndarray
) -> dict[str, float]:
    """The fall in the label's probability without the heaviest words, and with only those."""
    ranks = np.argsort(-weights, kind="stable").argsort()
    heaviest = torch.as_tensor(ranks < ceil(_RATIONALE_SHARE * len(weights)))
    kept = torch.stack([torch.ones_like(heaviest), ~heaviest, heaviest])
    whole, without, alone = classifier.read_keeping(text, kept)[:, label].sigmoid().tolist()
    return {"comprehensiveness": whole - without, "sufficiency": whole - alone}


def _explained(
    classifier: HubClassifier, prediction: Prediction, method: str, seed: int
) -> dict[str, Any]:
    # An item's weights then do not depend on which other items and methods were asked for.
    torch.manual_seed(int(np.random.SeedSequence([seed, prediction.row]).generate_state(1)[0]))
    text, label = prediction.text, prediction.label
    weights = word_weights(classifier, text, label, method)
    return {
        "highlights": text.highlights(weights),
        "faithfulness": faithfulness(classifier, text, label, weights),
    }
