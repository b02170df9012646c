"""Numbers as people read them. One that is not zero never prints as zero."""

import math

# What is left when floats that should cancel are subtracted.
_ROUNDING_ERROR = 1e-15


def is_tiny(value: float, digits: int = 3) -> bool:
    """Whether `digits` decimals would keep too little of it."""
    return _ROUNDING_ERROR < abs(value) < 10 ** -min(digits, 2)


def number_text(value: float, digits: int = 3) -> str:
    """With `digits` decimals, or with two significant digits if it is tiny."""
    if abs(value) >= 1e9:
        return f"{value:.2e}"
    if not is_tiny(value, digits):
        return f"{value:z,.{digits}f}"
    decimals = 1 - math.floor(math.log10(abs(value)))
    return f"{value:.{decimals}f}" if decimals <= 5 else f"{value:.1e}"


def share_text(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    text = f"{share:.0%}"
    if text == "0%" and share > _ROUNDING_ERROR:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - _ROUNDING_ERROR else text
