"""LIME (Ribeiro et al. 2016), which here treats each occurrence of a word on its own."""

from typing import Any

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import Lime
from torch import Tensor

from modeling.attribution.classifier import HubClassifier
from modeling.attribution.words import SplitText

_FEWEST_COPIES = 200
_COPIES_PER_WORD = 5
_KERNEL_WIDTH = 0.25


def attribute(classifier: HubClassifier, text: SplitText, label: int) -> np.ndarray:
    words = len(text.spans)
    copies = max(_FEWEST_COPIES, _COPIES_PER_WORD * words)
    method = Lime(
        lambda kept: classifier.read_keeping(text, kept),
        interpretable_model=SkLearnRidge(alpha=1.0),
        similarity_func=_closeness,
        perturb_func=_cut_some,
    )
    weights = method.attribute(
        torch.ones(1, words), target=label, n_samples=copies, perturbations_per_eval=copies
    )
    return weights[0].numpy()


def _cut_some(whole: Tensor, **_: Any) -> Tensor:
    """Every number of words, from none to all, is equally likely to be cut out."""
    return (torch.rand(whole.shape) < torch.rand(1)).long()


def _closeness(whole: Tensor, copy: Tensor, *_: Any, **__: Any) -> float:
    distance = 1 - copy.mean().sqrt()  # the cosine distance from the whole text
    return float(torch.exp(-((distance / _KERNEL_WIDTH) ** 2) / 2))
