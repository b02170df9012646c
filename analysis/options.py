"""What a person can tell `analyze` about their file. Whatever is left empty takes its default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from analysis.plan import Family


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
    # A pattern of headers like {item}_{condition}, or a table of column, item and condition.
    wide: str = ""
    column_map: str | Path | BinaryIO | None = None
    pairwise: bool = False
    # In a file of choices, the columns that name the two systems.
    first: str = ""
    second: str = ""


@dataclass(frozen=True, kw_only=True)
class Options(Columns):
    """How to read the file, and how to analyse it."""

    baseline: str = ""
    all_pairs: bool = False
    equivalence_margin: float | None = None
    family: Family | None = None
    # Of the main outcome, such as a count of errors.
    lower_is_better: bool = False
    # Models' answers to the same questions, and the allowance that they get for being cheaper.
    judges: str | Path | BinaryIO | None = None
    epsilon: float | None = None
    # A table of item, condition and output, for the judges' bias for length.
    outputs: str | Path | BinaryIO | None = None


# Messages name a flag only in brackets, so that a page without flags can leave it out.
OPTION_OF_FLAG = {
    **{name: name for name in ("worker", "item", "condition", "scale", "missing", "baseline")},
    **{name: name for name in ("wide", "pairwise", "first", "second")},
    **{name: name for name in ("family", "epsilon", "outputs")},
    "columns": "column_map",
    "judge": "judges",
    "outcome": "outcomes",
    "score": "scores",
    "lower-is-better": "lower_is_better",
    "margin": "equivalence_margin",
}
