"""Blocks for one wave of a preference study that has a budget of answers."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.doubt import answers_for_pairs
from evaluation.design.presets.base import Arm
from evaluation.design.uneven_allocation import into_blocks

ItemT = TypeVar("ItemT", bound=Hashable)
Pair = tuple[str, str]


def wave_block_count(*, answers: int, items: int, block_size: int) -> int:
    return math.ceil(answers / min(block_size, items or 1))


def wave_layouts(*, items: int, budget: int, waves: int, block_size: int) -> list[dict]:
    """For `Study.wave_sizes`. How often each condition is shown is known only once it is dealt."""
    return [
        {
            "cells": answers,
            "blocks": wave_block_count(answers=answers, items=items, block_size=block_size),
            "raters": 1,
            "conditions": {},
        }
        for answers in [(budget + wave) // waves for wave in reversed(range(waves))]
    ]


def deal_wave(
    items: Sequence[ItemT],
    conditions: Sequence[str],
    *,
    answers: int,
    block_size: int,
    seed: int,
    earlier: Iterable[tuple[ItemT, Arm]] = (),
    choices: pd.DataFrame | None = None,
) -> list[list[tuple[ItemT, Arm]]]:
    """Even blocks, none with an item twice, that spend `answers` where `choices` leave doubt.

    `earlier` holds the trials of the waves before. With them, a pair goes through all the items
    in turn, and has each of its conditions first equally often.
    """
    shown = Counter(earlier)
    chance = random.Random(f"{seed} after {shown.total()} trials")
    quotas = answers_for_pairs(conditions, choices, answers=answers)
    # By pair, how often each item was shown in the pair's own order, and how often reversed.
    before = {
        pair: np.array(
            [[shown.get((item, arm), 0) for item in items] for arm in (pair, pair[::-1])]
        )
        for pair in quotas
    }
    blocks = wave_block_count(answers=answers, items=len(items), block_size=block_size)
    draws = np.random.default_rng(chance.getrandbits(64))
    counts = _item_counts(quotas, before, draws, level=False)
    if np.sum(list(counts.values()), axis=0).max() > blocks:
        counts = _item_counts(quotas, before, draws, level=True)

    arms_of: dict[ItemT, list[Arm]] = {item: [] for item in items}
    for pair, own in counts.items():
        forward = _in_own_order(own, before[pair], draws)
        for place in np.flatnonzero(own).tolist():
            arms_of[items[place]] += [pair] * forward[place]
            arms_of[items[place]] += [pair[::-1]] * (own[place] - forward[place])
    return into_blocks(arms_of, min(block_size, len(items)), chance)


def _item_counts(
    quotas: Mapping[Pair, int],
    before: Mapping[Pair, np.ndarray],
    draws: np.random.Generator,
    *,
    level: bool,
) -> dict[Pair, np.ndarray]:
    """How often each pair is shown on each item. Those that it has met least come first.

    `level` puts the wave's least used items first instead. Blocks that hold nearly every item need
    that, since they may hold none twice.
    """
    items = next(iter(before.values())).shape[1]
    counts, load = {}, np.zeros(items, int)
    with_condition = {name: np.zeros(items, int) for pair in quotas for name in pair}
    for pair, met in before.items():
        for name in pair:
            with_condition[name] += met.sum(axis=0)
    for pair, quota in quotas.items():
        rounds, rest = divmod(quota, items)
        with_either = with_condition[pair[0]] + with_condition[pair[1]]
        keys = (
            draws.random(size=int(items)),
            load,
            with_either,
            before[pair].sum(axis=0),
            load * level,
        )
        counts[pair] = np.full(items, rounds)
        counts[pair][np.lexsort(keys)[:rest]] += 1
        for tally in (load, with_condition[pair[0]], with_condition[pair[1]]):
            tally += counts[pair]
    return counts


def _in_own_order(counts: np.ndarray, before: np.ndarray, draws: np.random.Generator) -> np.ndarray:
    """Half of each item's trials. An odd one goes against the side that the item had more often."""
    forward, lean = counts // 2, before[0] - before[1]
    odd = draws.permutation(np.flatnonzero(counts % 2))
    due = (len(odd) - lean.sum() + draws.integers(2)) // 2
    forward[odd[np.argsort(lean[odd], kind="stable")[: max(0, due)]]] += 1
    return forward
