"""What a person can tell `analyze` about their file. Whatever is left empty takes its default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Columns:
    """How to read the file."""

    worker: str = ""
    item: str = ""
    condition: str = ""
    outcomes: Sequence[str] = ()
    scores: Mapping[str, float] = field(default_factory=dict)
    scale: tuple[float, float] | None = None
    missing: Sequence[str | float] = ()


@dataclass(frozen=True, kw_only=True)
class Options(Columns):
    """How to read the file, and how to analyse it."""

    baseline: str = ""
    all_pairs: bool = False
    equivalence_margin: float | None = None


# Messages name a flag only in brackets, so that a page without flags can leave it out.
OPTION_OF_FLAG = {
    **{name: name for name in ("worker", "item", "condition", "scale", "missing", "baseline")},
    "outcome": "outcomes",
    "score": "scores",
    "margin": "equivalence_margin",
}
