"""The paper's sample of items: equal numbers per topic, half in each band of probability."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from modeling.catalog import look_up
from modeling.errors import ModelingError
from modeling.text import duplicate_key

PAPER_ITEMS = 200
_ASKED_AT_ONCE = 50
_HIGH, _MIDDLE, _LOW = "over .90", ".80 to .90", "under .80"
_LIMITS = {_HIGH: (0.9, 1.0), _MIDDLE: (0.8, 0.9)}

FALLBACKS: dict[str, str] = {
    "none": "Stop, and say which topics and probability bands are short.",
    "nearest": "Fill from the same topic's nearest probabilities, and then from other topics.",
}

_Cell = tuple[str, str]  # topic and band
Differ = Callable[[list[Any]], Sequence[bool]]
"""For these entries of the candidates' index, whether each one's explanations all differ."""


class ShortSample(ModelingError):
    """Some topic and band has fewer usable documents than the sample needs."""


@dataclass(frozen=True)
class Sample:
    items: pd.DataFrame  # the chosen rows, in the candidates' order, with their true `band`
    notes: list[str]  # every departure from the paper's design


class _Picker:
    """Takes documents whose explanations differ. It asks only about those that it gets to."""

    def __init__(self, ids: pd.Index, differ: Differ | None) -> None:
        self._ids, self._differ = ids, differ
        self._answers: dict[int, bool] = {}
        self.taken = np.zeros(len(ids), dtype=bool)
        self.alike = np.zeros(len(ids), dtype=bool)  # reached, and found not to differ

    def take(self, rows: np.ndarray, count: int, *, differing: bool) -> list[int]:
        """Up to `count` of these positions that are still free, from the front."""
        free, found = rows[~self.taken[rows]].tolist(), list[int]()
        for number, row in enumerate(free):
            if len(found) == count:
                break
            if self._differ and row not in self._answers:
                ahead = free[number : number + _ASKED_AT_ONCE]
                answers = self._differ(self._ids[ahead].tolist())
                self._answers.update(zip(ahead, answers, strict=True))
            self.alike[row] = not self._answers.get(row, True)
            if not (differing and self.alike[row]):
                found.append(row)
        self.taken[found] = True
        return found

    def notes(self) -> list[str]:
        passed, kept = ((self.alike & which).sum() for which in (~self.taken, self.taken))
        if not passed and not kept:
            return []
        notes = [
            "Documents whose explanations differ under every condition, in more than their order, "
            f"were drawn first; {passed:,} others were passed over. The paper draws any document."
        ]
        if kept:
            notes.append(
                f"Too few documents differ, so {kept:,} of the {self.taken.sum():,} items look the "
                "same under at least two conditions."
            )
        return notes


def draw_sample(
    candidates: pd.DataFrame,
    *,
    size: int = PAPER_ITEMS,
    seed: int = 0,
    fallback: str = "none",
    mistakes: float = 0,
    differ: Differ | None = None,
) -> Sample:
    """Draw from a frame with `text`, `label`, `usable` and `probability`, a row per document.

    The share `mistakes` of the items comes from the rows marked in a further column, `mistaken`.
    With `differ`, documents that it approves come first, and others only fill up.
    """
    look_up(FALLBACKS, fallback, "fallback")
    if size < 1:
        raise ModelingError(f"A sample needs at least 1 item, not {size}.")
    if candidates.empty:
        raise ShortSample("There are no documents to draw from. Train on a corpus first.")
    _check_share(mistakes)
    random, picker = np.random.default_rng(seed), _Picker(candidates.index, differ)
    wrong = _draw_mistakes(candidates, round(size * mistakes), picker, random)
    size -= len(wrong)
    quotas = _quotas(sorted(candidates["label"].unique()), size, random)
    pool = _shuffled_pool(candidates, "usable", random)
    if len(wrong):  # one text can have two labels, and so be both right and wrong
        pool = pool[~pool["text"].map(duplicate_key).isin(wrong["text"].map(duplicate_key))]

    cells, notes = pool.groupby(["label", "band"]).indices, []
    in_cell = {cell: pool.index.to_numpy()[cells.get(cell, [])] for cell in quotas}
    if shortage := "; ".join(
        f"{topic}, probability {band}: {quota - len(in_cell[topic, band])} short of {quota}"
        for (topic, band), quota in quotas.items()
        if len(in_cell[topic, band]) < quota
    ):
        if fallback == "none" or len(pool) < size:
            raise ShortSample(
                f"The sample of {size} items cannot be filled. {shortage}. "
                + _ways_out(len(pool), size, fitting_size(candidates, mistakes=mistakes))
            )
        notes.append(f"The corpus could not fill every cell. {shortage}.")

    missing = dict(quotas)
    for cell, rows in in_cell.items():
        missing[cell] -= len(picker.take(rows, missing[cell], differing=True))
    if fallback == "none":
        notes += _fill_within_topics(in_cell, picker, missing)
    else:
        notes += _fill_with_nearest(pool, picker, missing)

    chosen = pool[picker.taken[pool.index]]
    if len(wrong):
        chosen = pd.concat([chosen, wrong])
        notes.append(
            f"{len(wrong)} of the {len(chosen)} items are mistakes: every model gave them the same "
            "wrong label. They were drawn evenly over topics, whatever their probability."
        )
    chosen = chosen.sort_index()
    items = candidates.iloc[chosen.index].assign(band=chosen["band"].to_numpy())
    return Sample(items, picker.notes() + notes)


def fitting_size(candidates: pd.DataFrame, *, fallback: str = "none", mistakes: float = 0) -> int:
    """The paper's number of items, or as many as fill every cell. It can be 0."""
    _check_share(mistakes)
    random = np.random.default_rng(0)  # the order changes no count
    pool = _shuffled_pool(candidates, "usable", random)
    wrong = len(_shuffled_pool(candidates, "mistaken", random)) if mistakes else 0
    right = len(pool)
    if fallback == "none":
        counts = pool.value_counts(["label", "band"])
        cells = list(product(candidates["label"].unique(), _LIMITS))
        right = len(cells) * min((counts.get(cell, 0) for cell in cells), default=0)
    return max(
        size for size in range(PAPER_ITEMS + 1) if size - right <= round(size * mistakes) <= wrong
    )


def _check_share(mistakes: float) -> None:
    if not 0 <= mistakes <= 1:
        raise ModelingError(f"The share of mistakes must be from 0 to 1, not {mistakes}.")


def _draw_mistakes(
    candidates: pd.DataFrame, count: int, picker: _Picker, random: np.random.Generator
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
    # A topic's turn goes to its next document that differs, so that topics stay even.
    rows = pool.index.to_numpy()
    topics = [rows[pool["label"].to_numpy() == topic] for topic in pool["label"].unique()]
    drawn: list[int] = []
    for differing in (True, False):
        waiting = deque(topics)
        while waiting and len(drawn) < count:
            topic = waiting.popleft()
            if found := picker.take(topic, 1, differing=differing):
                drawn += found
                waiting.append(topic)
    return pool.loc[drawn]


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


def _ways_out(usable: int, size: int, fitting: int) -> str:
    if usable < size:
        return (
            f"Only {usable} distinct documents are usable (predicted correctly by every model, "
            "with six words to show). Ask for fewer items, or train on more or longer documents."
        )
    fewer = f"Ask for fewer items ({fitting} fit), train" if fitting else "Train"
    return (
        f"{fewer} on more documents, or take the fallback 'nearest', "
        "which fills these cells with the nearest probabilities."
    )


def _fill_within_topics(
    in_cell: dict[_Cell, np.ndarray], picker: _Picker, missing: dict[_Cell, int]
) -> list[str]:
    """For cells with enough documents, but too few that differ: the topic's other band lends."""
    lent = 0
    for (topic, band), count in missing.items():
        other = in_cell[topic, _HIGH if band == _MIDDLE else _MIDDLE]
        lent += (borrowed := len(picker.take(other, count, differing=True)))
        picker.take(in_cell[topic, band], count - borrowed, differing=False)
    note = (
        f"So that they differ, {lent} of the items come from their topic's other probability band."
    )
    return [note] if lent else []


def _fill_with_nearest(pool: pd.DataFrame, picker: _Picker, missing: dict[_Cell, int]) -> list[str]:
    """Take substitutes, and describe those that come from outside their cell."""
    probability, labels = pool["probability"].to_numpy(dtype=float), pool["label"].to_numpy()
    missing, notes = dict(missing), []
    # Every topic serves itself before any lends to another.
    for same_topic, source in ((True, "the same topic"), (False, "other topics")):
        added: list[float] = []
        for differing, (topic, band) in product((True, False), missing):
            if not missing[topic, band]:
                continue
            near = np.flatnonzero((labels == topic) == same_topic)
            distance = np.abs(probability[near] - probability[near].clip(*_LIMITS[band]))
            rows = pool.index.to_numpy()[near[np.argsort(distance, kind="stable")]]
            taken = pool.loc[picker.take(rows, missing[topic, band], differing=differing)]
            missing[topic, band] -= len(taken)
            added.extend(taken["probability"][(taken["band"] != band) | (taken["label"] != topic)])
        if added:
            notes.append(
                f"Fallback 'nearest' took {len(added)} of the items from the nearest probabilities "
                f"of {source} ({min(added):.2f} to {max(added):.2f})."
                + ("" if same_topic else " Topics are no longer equally frequent.")
            )
    return notes
