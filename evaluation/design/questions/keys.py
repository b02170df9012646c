"""Which number key chooses which option."""

import re
from functools import lru_cache
from itertools import count

# With any sign or decimals, so that neither -1 nor 1.5 is taken for 1.
_NUMBER = re.compile(r"(?:(?<!\w)[-−–])?(?:\d*[.,])?\d+")
_MOST_DIGITS = 3


@lru_cache(maxsize=256)
def number_keys(options: tuple[str, ...]) -> tuple[str, ...]:
    """An option that shows a whole number has that key. Those without one get the lowest left.

    Beside such options, one whose number cannot be typed or is not its own has no key.
    """
    shown = [_whole_number(text) for text in options]
    spare = (key for key in map(str, count(1)) if key not in shown)
    if not any(shown):
        return tuple(next(spare) for _ in options)
    return tuple(
        (number if shown.count(number) == 1 else "") if _NUMBER.search(text) else next(spare)
        for text, number in zip(options, shown, strict=True)
    )


def _whole_number(text: str) -> str:
    match _NUMBER.findall(text):
        case [number] if number.isdecimal() and len(number) <= _MOST_DIGITS:
            return str(int(number))
    return ""
