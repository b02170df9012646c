"""What a report says about how a study was run. The answers alone cannot tell it."""

from pydantic import BaseModel


class Record(BaseModel):
    """`flow` counts people by what became of them. `pay` and `plan` are labelled facts.

    `deviations` is None for answers that had no plan. `faithfulness` is by condition and measure.
    """

    title: str
    notes: list[str] = []
    methods: str = ""
    plan: list[tuple[str, str]] = []
    deviations: list[str] | None = None
    flow: list[tuple[str, int]] = []
    pay: list[tuple[str, str]] = []
    faithfulness: dict[str, dict[str, float]] = {}
