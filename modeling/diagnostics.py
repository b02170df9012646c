"""Whether a model uses the concepts that its explanations display."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from modeling.explanations import REPLACE_ABOVE, SHOWN_WORDS, ranked_tokens
from modeling.readings import Reading

_HEALTHY_REPLACED_SHARE = (0.1, 0.9)


def balance_summary(readings: Iterable[Reading]) -> dict[str, Any]:
    """The distribution of the balancing weight p over the tagged words that explanations show.

    p has collapsed when it is over .5 for less than 10% or more than 90% of them, or when no
    shown word has a concept at all.
    """
    shown = [token for reading in readings for token in ranked_tokens(reading)[:SHOWN_WORDS]]
    balances = np.array([token.balance for token in shown if token.concept is not None])
    replaced_share = float((balances > REPLACE_ABOVE).mean()) if balances.size else 0.0
    lowest, highest = _HEALTHY_REPLACED_SHARE
    return {
        "histogram": np.histogram(balances, bins=np.arange(11) / 10)[0].tolist(),
        "median": float(np.median(balances)) if balances.size else 0.0,
        "tagged_share": balances.size / len(shown) if shown else 0.0,
        "replaced_share": replaced_share,
        "collapsed": not lowest <= replaced_share <= highest,
    }


def concept_attention(readings: Iterable[Reading]) -> dict[str, list[float]]:
    """Each concept's attention α p over its occurrences: count, sum, sum of squares, maximum."""
    found = defaultdict(list)
    for reading in readings:
        for token in reading.tokens:
            if token.concept:
                found[token.concept].append(token.attention * token.balance)
    return {c: [len(v), sum(v), sum(x * x for x in v), max(v)] for c, v in found.items()}
