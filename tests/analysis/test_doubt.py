from collections import Counter
from itertools import combinations

import pandas as pd
import pytest

from analysis.doubt import answers_for_pairs
from evaluation.design.budgeted_allocation import deal_wave, wave_block_count

NAMES = list("abcde")


def choices_of(wins):
    """`wins` has, for a pair, how many of its 100 choices the first won."""
    rows = [(*pair, float(n < won)) for pair, won in wins.items() for n in range(100)]
    return pd.DataFrame(rows, columns=["condition", "other", "value"])


ONE_CLOSE_PAIR = choices_of(dict.fromkeys(combinations(NAMES, 2), 90) | {("b", "c"): 50})


def test_without_choices_every_pair_gets_as_many():
    assert set(answers_for_pairs(NAMES, None, answers=104).values()) == {10, 11}


def test_the_close_pair_gets_most_and_no_pair_is_dropped():
    quotas = answers_for_pairs(NAMES, ONE_CLOSE_PAIR, answers=500)

    assert sum(quotas.values()) == 500
    assert quotas["b", "c"] > 400
    assert min(quotas.values()) >= 4


@pytest.mark.parametrize("wins", [{("a", "b"): 100}, dict.fromkeys(combinations(NAMES, 2), 100)])
def test_unanimous_or_missing_choices_still_spend_the_wave(wins):
    quotas = answers_for_pairs(NAMES, pd.concat([choices_of(wins)] * 50), answers=77)
    assert sum(quotas.values()) == 77
    assert min(quotas.values()) >= 0


@pytest.mark.parametrize(("items", "block_size"), [(30, 7), (12, 12), (12, 11), (3, 20), (200, 9)])
def test_waves_are_balanced(items, block_size):
    earlier, sizes = [], {"answers": 143, "block_size": block_size}
    for choices in (None, ONE_CLOSE_PAIR, ONE_CLOSE_PAIR):
        blocks = deal_wave(range(items), NAMES, seed=1, earlier=earlier, choices=choices, **sizes)
        lengths = [len(block) for block in blocks]
        earlier += [trial for block in blocks for trial in block]

        assert (sum(lengths), len(blocks)) == (143, wave_block_count(items=items, **sizes))
        assert max(lengths) <= min(block_size, min(lengths) + 1)
        assert [len(dict(block)) for block in blocks] == lengths
        sides = Counter(arm for _, arm in earlier)
        assert all(abs(sides[arm] - sides[arm[::-1]]) <= 1 for arm in sides)
    met = Counter((item, frozenset(arm)) for item, arm in earlier)
    for pair in combinations(NAMES, 2):
        times = [met[item, frozenset(pair)] for item in range(items)]
        assert max(times) - min(times) <= (1 if block_size < items / 2 else 3)
