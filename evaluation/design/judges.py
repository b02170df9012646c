"""What a researcher chooses when a language model takes a study."""

import math
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# One request can cost far less than a cent, so a judge's money is counted in millionths.
MILLION = 1_000_000
Amount = Annotated[Decimal, Field(ge=0, le=MILLION, decimal_places=6)]


class JudgeSettings(BaseModel):
    """Prices are for a million tokens, in the same currency as the cap."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    model: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
    input_price: Amount
    output_price: Amount
    cap: Amount = Decimal(0)
    max_tokens: int = Field(default=500, ge=16, le=200_000)
    # Only the first so many, for a trial run. 0 means all.
    screens: int = Field(default=0, ge=0, le=10 * MILLION)

    @property
    def cap_millionths(self) -> int:
        return int(self.cap * MILLION)

    def cost(self, input_tokens: int, output_tokens: int) -> int:
        return math.ceil(input_tokens * self.input_price + output_tokens * self.output_price)


def from_millionths(amount: int) -> str:
    """With at least two decimals, and no more than it needs."""
    fraction = f"{amount % MILLION:06}".rstrip("0").ljust(2, "0")
    return f"{amount // MILLION}.{fraction}"
