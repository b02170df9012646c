"""The paper's sample of items: equal numbers per topic, half in each band of probability."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from modeling.catalog import look_up
from modeling.errors import ModelingError
from modeling.text import duplicate_key

_HIGH, _MIDDLE, _LOW = "over .90", ".80 to .90", "under .80"
_LIMITS = {_HIGH: (0.9, 1.0), _MIDDLE: (0.8, 0.9)}

FALLBACKS: dict[str, str] = {
    "none": "Stop, and say which topics and probability bands are short.",
    "nearest": "Fill from the same topic's nearest probabilities, and then from other topics.",
}

_Cell = tuple[str, str]  # topic and band


class ShortSample(ModelingError):
    """Some topic and band has fewer usable documents than the sample needs."""


@dataclass(frozen=True)
class Sample:
    items: pd.DataFrame  # the chosen rows, in the candidates' order, with their true `band`
    notes: list[str]  # every departure from the paper's design


def draw_sample(
    candidates: pd.DataFrame,
    *,
    size: int = 200,
    seed: int = 0,
    fallback: str = "none",
    mistakes: float = 0,
) -> Sample:
    """Draw from a frame with `text`, `label`, `usable` and `probability`, a row per document.

    The share `mistakes` of the items comes from the rows marked in a further column, `mistaken`.
    """
    look_up(FALLBACKS, fallback, "fallback")
    if size < 1:
        raise ModelingError(f"A sample needs at least 1 item, not {size}.")
    if candidates.empty:
        raise ShortSample("There are no documents to draw from. Train on a corpus first.")
    if not 0 <= mistakes <= 1:
        raise ModelingError(f"The share of mistakes must be from 0 to 1, not {mistakes}.")
    random = np.random.default_rng(seed)
    wrong = _draw_mistakes(candidates, round(size * mistakes), random)
    size -= len(wrong)
    quotas = _quotas(sorted(candidates["label"].unique()), size, random)
    pool = _shuffled_pool(candidates, "usable", random)
    if len(wrong):  # one text can have two labels, and so be both right and wrong
        pool = pool[~pool["text"].map(duplicate_key).isin(wrong["text"].map(duplicate_key))]

    cells = pool.groupby(["label", "band"]).indices
    taken = np.zeros(len(pool), dtype=bool)
    missing: dict[_Cell, int] = {}
    for cell, quota in quotas.items():
        rows = np.asarray(cells.get(cell, []), dtype=int)[:quota]
        taken[rows] = True
        if len(rows) < quota:
            missing[cell] = quota - len(rows)

    notes = []
    if missing:
        shortage = "; ".join(
            f"{topic}, probability {band}: {count} short of {quotas[topic, band]}"
            for (topic, band), count in missing.items()
        )
        if fallback == "none" or len(pool) < size:
            raise ShortSample(
                f"The sample of {size} items cannot be filled. {shortage}. "
                + _ways_out(len(pool), size)
            )
        notes = [f"The corpus could not fill every cell. {shortage}."]
        notes += _fill_with_nearest(pool, taken, missing)

    chosen = pool[taken]
    if len(wrong):
        chosen = pd.concat([chosen, wrong])
        notes.append(
            f"{len(wrong)} of the {len(chosen)} items are mistakes: every model gave them the same "
            "wrong label. They were drawn evenly over topics, whatever their probability."
        )
    chosen = chosen.sort_index()
    return Sample(candidates.iloc[chosen.index].assign(band=chosen["band"].to_numpy()), notes)


def _draw_mistakes(
    candidates: pd.DataFrame, count: int, random: np.random.Generator
) -> pd.DataFrame:
    """The topics take turns, for as long as each has any."""
    if not count:
        return pd.DataFrame()
    pool = _shuffled_pool(candidates, "mistaken", random)
    if len(pool) < count:
        raise ShortSample(
            f"{count} mistakes are wanted, but only {len(pool)} usable documents got the same "
            "wrong label from every model. Ask for a smaller share, or fewer items."
        )
    return pool.iloc[np.argsort(pool.groupby("label").cumcount().to_numpy(), kind="stable")[:count]]


def _quotas(topics: list[str], size: int, random: np.random.Generator) -> dict[_Cell, int]:
    """Cells, topics and bands each differ by at most one; the seed places the remainder."""
    quotas = {(topic, band): 0 for topic in topics for band in _LIMITS}
    bands = list(_LIMITS)
    turn = int(random.integers(2))
    for rank, index in enumerate(random.permutation(len(topics))):
        half, odd = divmod(size // len(topics) + (rank < size % len(topics)), 2)
        quotas[topics[index], bands[turn]] = half + odd
        quotas[topics[index], bands[1 - turn]] = half
        turn ^= odd
    return quotas


def _shuffled_pool(
    candidates: pd.DataFrame, marked: str, random: np.random.Generator
) -> pd.DataFrame:
    """The marked, distinct documents in random order, indexed by position in `candidates`."""
    pool = candidates[["text", "label", "probability"]].reset_index(drop=True)
    pool = pool[candidates[marked].to_numpy(dtype=bool)]
    pool = pool[~pool["text"].map(duplicate_key).duplicated().to_numpy()]
    pool = pool.iloc[random.permutation(len(pool))]
    probability = pool["probability"].to_numpy(dtype=float)
    in_band = [probability > _LIMITS[_HIGH][0], probability >= _LIMITS[_MIDDLE][0]]
    return pool.assign(band=np.select(in_band, [_HIGH, _MIDDLE], _LOW))


def _ways_out(usable: int, size: int) -> str:
    if usable < size:
        return (
            f"Only {usable} distinct documents are usable (predicted correctly by every model, "
            "with six words to show). Ask for fewer items, or train on more or longer documents."
        )
    return (
        "Ask for fewer items, train on more documents, or take the fallback 'nearest', "
        "which fills these cells with the nearest probabilities."
    )


def _fill_with_nearest(
    pool: pd.DataFrame, taken: np.ndarray, missing: dict[_Cell, int]
) -> list[str]:
    """Mark the substitutes in `taken`, and describe them."""
    probability, labels = pool["probability"].to_numpy(dtype=float), pool["label"].to_numpy()
    missing, notes = dict(missing), []
    # Every topic serves itself before any lends to another.
    for same_topic, source in ((True, "the same topic"), (False, "other topics")):
        added: list[int] = []
        for (topic, band), count in missing.items():
            if not count:
                continue
            free = np.flatnonzero(~taken & (labels == topic) if same_topic else ~taken)
            low, high = _LIMITS[band]
            distance = np.abs(probability[free] - probability[free].clip(low, high))
            rows = free[np.argsort(distance, kind="stable")[:count]]
            taken[rows] = True
            missing[topic, band] -= len(rows)
            added.extend(rows)
        if added:
            notes.append(
                f"Fallback 'nearest' took {len(added)} of the items from the nearest probabilities "
                f"of {source} ({probability[added].min():.2f} to {probability[added].max():.2f})."
                + ("" if same_topic else " Topics are no longer equally frequent.")
            )
    return notes
