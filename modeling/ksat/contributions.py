"""What each sentence and concept did for KSAT's answer, measured by asking again without it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from modeling.ksat.annotators.base import Annotation
from modeling.ksat.network import Ksat, Posts

_COPIES_PER_PASS = 32


@dataclass(frozen=True)
class Contributions:
    """Falls in the probability of the answer, named as in a `Reading`."""

    sentence_contributions: list[float]
    concept_contributions: list[float]
    decisive: list[bool]


@torch.no_grad()
def measure_contributions(network: Ksat, states: Tensor, annotation: Annotation) -> Contributions:
    """`states` is one post's (sentences, depths, width).

    A sentence is left out with its links. A concept is reversed, while the text stays: one that
    was found loses its links, and one that was not is linked to the closest sentence.
    """
    own = torch.as_tensor(annotation.links, dtype=torch.float)
    count, concepts = own.shape
    # The copies are the post itself, one for each concept, and one for each sentence.
    links = own.repeat(1 + concepts + count, 1, 1)
    for concept, found in enumerate(annotation.present):
        links[1 + concept, :, concept] = 0
        links[1 + concept, annotation.evidence[concept], concept] = float(not found)
    mask = torch.ones(len(links), count, dtype=torch.bool)
    if count > 1:
        mask[-count:] = ~torch.eye(count, dtype=torch.bool)
    links, mask = (links * mask[..., None]).to(states.device), mask.to(states.device)
    passes = zip(links.split(_COPIES_PER_PASS), mask.split(_COPIES_PER_PASS), strict=True)
    probabilities = torch.cat(
        [network(Posts(states.expand(len(kept), -1, -1, -1), each, kept)) for each, kept in passes]
    ).exp()
    if count == 1:  # With nothing left to read, every outcome is as likely.
        probabilities[-1] = 1 / probabilities.shape[1]
    answers = probabilities.argmax(dim=1)
    falls = (probabilities[0, answers[0]] - probabilities[1:, answers[0]]).tolist()
    falls = [round(fall, 4) for fall in falls]
    decisive = (answers[1 : 1 + concepts] != answers[0]).tolist()
    return Contributions(falls[concepts:], falls[:concepts], decisive)
