"""The attention paid by the token that the classifier reads, averaged over layers and heads."""

import numpy as np
import torch

from modeling.attribution.classifier import HubClassifier
from modeling.attribution.words import SplitText


@torch.no_grad()
def attribute(classifier: HubClassifier, text: SplitText, label: int) -> np.ndarray:
    """Attention is the same for every label."""
    pieces = torch.as_tensor(text.pieces, device=classifier.model.device)[None]
    layers = classifier.model(input_ids=pieces, output_attentions=True).attentions
    attention = torch.cat(layers).mean(dim=(0, 1)).cpu().numpy()  # (from, to)
    # An encoder is classified from its [CLS] token, and a decoder, which has none, from its last.
    marks = np.flatnonzero(text.pieces == classifier.tokenizer.cls_token_id)
    return text.per_word(attention[marks[0] if len(marks) else -1])
