"""A block as its holder meets it. Launch froze all of this, so it is read once and kept."""

from dataclasses import dataclass
from functools import lru_cache

from evaluation.models import Study, TrialStimulus


@dataclass(frozen=True)
class ShownTrial:
    id: int
    label: str
    content: dict


@dataclass(frozen=True)
class Sitting:
    study: Study
    trials: list[ShownTrial]


@lru_cache(maxsize=2000)
def frozen_sitting(block_id: int, token: str) -> Sitting:
    """The participation's token is part of the key, because a restored database reuses ids."""
    slots = TrialStimulus.objects.filter(trial__block=block_id).order_by("trial__position")
    rows = slots.values_list("trial", "trial__shown_label", "stimulus__content")
    return Sitting(Study.objects.get(blocks=block_id), [ShownTrial(*row) for row in rows])
