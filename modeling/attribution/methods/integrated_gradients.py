"""Integrated gradients (Sundararajan et al. 2017), from the text with every word masked."""

import numpy as np
import torch
from captum.attr import IntegratedGradients

from modeling.attribution.classifier import PIECES_PER_PASS, HubClassifier
from modeling.attribution.words import NO_WORD, SplitText

# More steps are tried until the weights add up to the change in the log-odds.
_STEPS = (24, 72, 216, 648, 1944)
_TOLERANCE = 0.05


def attribute(classifier: HubClassifier, text: SplitText, label: int) -> np.ndarray:
    embed, device = classifier.model.get_input_embeddings(), classifier.model.device
    vectors = embed(torch.as_tensor(text.pieces, device=device))[None]  # (1, pieces, width)
    mask = classifier.tokenizer.mask_token_id
    masked = vectors.clone()
    masked[0, text.word_of_piece != NO_WORD] = (
        0 if mask is None else embed(torch.tensor(mask, device=device))
    )
    method = IntegratedGradients(lambda batch: classifier.log_odds(inputs_embeds=batch))
    for steps in _STEPS:
        weights, gap = method.attribute(
            vectors,
            masked,
            target=label,
            n_steps=steps,
            internal_batch_size=PIECES_PER_PASS // len(text.pieces),
            return_convergence_delta=True,
        )
        if gap.abs() <= _TOLERANCE * (weights.sum() - gap).abs():
            break
    return text.per_word(weights[0].sum(dim=1).detach().cpu().numpy())
