"""Amounts are whole cents or pence. These are the only conversions to and from text."""

import re
from dataclasses import dataclass

_SIGNS = {"USD": "$", "GBP": "£"}
_AMOUNT = re.compile(r"([0-9]{1,9})(?:\.([0-9]{1,2}))?")


@dataclass(frozen=True)
class Money:
    cents: int
    currency: str

    def __str__(self) -> str:
        return format_money(self.cents, self.currency)

    @property
    def decimal(self) -> str:
        return to_decimal(self.cents)


def to_cents(amount: str) -> int:
    """Nothing is rounded or guessed: "1,50" and "1.505" are refused."""
    if not (parts := _AMOUNT.fullmatch(amount.strip())):
        raise ValueError(f"{amount!r} is not an amount. Write it like 1.50, with no sign or comma.")
    return int(parts[1]) * 100 + int((parts[2] or "").ljust(2, "0"))


def to_decimal(cents: int) -> str:
    return f"{'-' if cents < 0 else ''}{abs(cents) // 100}.{abs(cents) % 100:02}"


def format_money(cents: int, currency: str) -> str:
    sign = _SIGNS.get(currency, f"{currency} ")
    return f"{'-' if cents < 0 else ''}{sign}{abs(cents) // 100:,}.{abs(cents) % 100:02}"


def divide_up(amount: int, parts: int) -> int:
    return -(-amount // parts)
