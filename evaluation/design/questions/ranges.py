"""Accepted answers to a question that is answered with a number."""

import re
from collections.abc import Callable
from typing import Any

from evaluation.design.questions.base import alternatives

_NUMBER = r"-?\d+(?:\.\d+)?"
_RANGE = re.compile(rf"({_NUMBER})(?:\s*(?:-|–|\.\.|to)\s*({_NUMBER}))?")


def accepted_numbers(accepted: str, lowest: float, highest: float) -> Callable[[Any], bool]:
    """From "5", "1, 2" or "70 to 100". Some of it must lie between `lowest` and `highest`."""
    ranges = []
    for text in alternatives(accepted, "|;,"):
        if not (found := _RANGE.fullmatch(text)):
            raise ValueError(f"{text!r} is neither a number nor a range such as 4 to 5")
        low, high = sorted((float(found[1]), float(found[2] or found[1])))
        if high < lowest or low > highest:
            raise ValueError(f"{text} is not on the question's scale")
        ranges.append((low, high))
    return lambda value: value is not None and any(low <= value <= high for low, high in ranges)
