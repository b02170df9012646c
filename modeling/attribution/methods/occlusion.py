"""Occlusion: each word is cut out in turn."""

import numpy as np
import torch
from captum.attr import FeatureAblation

from modeling.attribution.classifier import HubClassifier
from modeling.attribution.words import SplitText


def attribute(classifier: HubClassifier, text: SplitText, label: int) -> np.ndarray:
    words = len(text.spans)
    method = FeatureAblation(lambda kept: classifier.read_keeping(text, kept))
    weights = method.attribute(torch.ones(1, words), target=label, perturbations_per_eval=words)
    return weights[0].numpy()
