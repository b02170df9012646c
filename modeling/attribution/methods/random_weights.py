"""A control: weights of both signs, few of them large, which say nothing about the model."""

import numpy as np
from torch.distributions import Laplace

from modeling.attribution.classifier import HubClassifier
from modeling.attribution.words import SplitText


def attribute(classifier: HubClassifier, text: SplitText, label: int) -> np.ndarray:
    return Laplace(0.0, 1.0).sample((len(text.spans),)).numpy()
