"""How far raters of one text mark the same parts of it."""

import json
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from analysis.estimates import Untestable

# An omission has no offsets, and counts as one character outside the text.
_OMITTED = range(-1, 0)


@dataclass(frozen=True)
class SpanAgreement:
    """F1 over characters, pooled over all `pairs` of raters of the same item and condition."""

    f1: float
    f1_same_category: float
    pairs: int

    @property
    def sentence(self) -> str:
        return (
            f"Of the characters that one rater marked, another rater of the same text marked "
            f"{self.f1:.0%}, and {self.f1_same_category:.0%} with the same category (F1 over "
            f"{self.pairs:,} pairs of raters, not corrected for chance)."
        )


def span_agreement(answers: pd.DataFrame, column: str) -> SpanAgreement:
    """Each cell of `column` is a JSON list of a start, an end and a category for each span."""
    first = answers.drop_duplicates(["worker", "item", "condition"])
    texts = [list(cells) for _, cells in first.groupby(["item", "condition"])[column]]
    if not (pairs := sum(len(cells) * (len(cells) - 1) // 2 for cells in texts)):
        raise Untestable("no text has two raters")
    totals = pd.DataFrame(_overlaps([_characters(cell) for cell in cells]) for cells in texts).sum()
    if not totals[0]:
        raise Untestable("nothing is marked in the texts that have two raters")
    return SpanAgreement(float(totals[1] / totals[0]), float(totals[3] / totals[2]), pairs)


def _characters(cell: str) -> set[tuple[int, str]]:
    try:
        return {
            (at, category)
            for start, end, category in json.loads(cell)
            for at in (_OMITTED if start is None else range(start, end))
        }
    except (ValueError, TypeError):
        raise Untestable("some spans cannot be read") from None


def _overlaps(raters: list[set[tuple[int, str]]]) -> list[int]:
    """How often a marked character could be, and was, another rater's too. Then by category."""
    anyhow = Counter(at for marked in raters for at in {at for at, _ in marked})
    alike = Counter(each for marked in raters for each in marked)
    return [
        total
        for counts in (anyhow.values(), alike.values())
        for total in (sum(counts) * (len(raters) - 1), sum(n * (n - 1) for n in counts))
    ]
