"""A report in a notebook, and the analysis of any table of ratings."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studyplatform.interface.drawing import card
from studyplatform.interface.errors import Error, in_python_terms
from studyplatform.interface.frames import Table, file_or_path, frame_or_path
from studyplatform.interface.startup import require_own_packages

if TYPE_CHECKING:
    import pandas as pd

    from analysis.plan import Family
    from analysis.report import Document


class Report:
    """The results. It draws itself in a notebook, and prints as text anywhere else."""

    def __init__(self, document: Document, data: dict[str, Any]) -> None:
        self._document, self._json = document, json.dumps(data)

    def to_json(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return json.loads(self._json)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables by name, with their numbers unrounded."""
        import pandas as pd

        frames, label = {}, {"Source": "simulated"} if self._document.simulated else {}
        for table in self._document.tables:
            rows = [[getattr(cell, "value", cell) for cell in row] for row in table.rows]
            frames[table.key] = pd.DataFrame(rows, columns=table.header).assign(**label)
        return frames

    def __repr__(self) -> str:
        from analysis.report.formats import to_text

        return to_text(self._document)

    def _repr_html_(self) -> str:
        from analysis.report.pages import to_html_fragment

        sections = to_html_fragment(self._document)
        return card(self._document.title, sections, simulated=self._document.simulated)


def analyze(
    ratings: Table,
    *,
    baseline: str | int | None = None,
    worker: str = "",
    item: str = "",
    condition: str = "",
    outcome: str | Sequence[str] = (),
    score: Mapping[str, float] | None = None,
    scale: tuple[float, float] | None = None,
    missing: str | float | Sequence[str | float] = (),
    wide: str = "",
    columns: Table | None = None,
    pairwise: bool = False,
    first: str = "",
    second: str = "",
    lower_is_better: bool = False,
    family: Family | None = None,
    judge: Table | None = None,
    epsilon: float | None = None,
    outputs: Table | None = None,
    all_pairs: bool = False,
    margin: float | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Report:
    """Analyse ratings or pairwise choices from any tool. It uses no database.

    The keywords are the flags of `studyplatform analyze`. By default `ratings` has the columns
    worker, item, condition and value. With `out`, the report's files are written to that folder.
    """
    require_own_packages()
    from analysis.any_file import Options, analyse_file
    from analysis.errors import InputError
    from analysis.report import build_report, write_formats

    if scale is not None and not (isinstance(scale, tuple | list) and len(scale) == 2):
        raise Error("scale is the lowest and the highest value, as in scale=(1, 5).")
    options = Options(
        baseline="" if baseline is None else str(baseline),
        worker=worker,
        item=item,
        condition=condition,
        outcomes=[outcome] if isinstance(outcome, str) else list(outcome),
        scores=score or {},
        scale=scale,
        missing=[missing] if isinstance(missing, str | int | float) else list(missing),
        wide=wide,
        column_map=None if columns is None else file_or_path(columns, "columns"),
        pairwise=pairwise,
        first=first,
        second=second,
        lower_is_better=lower_is_better,
        family=family,
        judges=None if judge is None else file_or_path(judge, "judge"),
        epsilon=epsilon,
        outputs=None if outputs is None else file_or_path(outputs, "outputs"),
        all_pairs=all_pairs,
        equivalence_margin=margin,
    )
    source = frame_or_path(ratings, "ratings")
    try:
        result = analyse_file(source, options, name=None if isinstance(source, Path) else "ratings")
    except InputError as refusal:
        raise in_python_terms(refusal) from None
    data, document = result.to_json(), build_report(result.findings, result.record)
    if out is not None:
        try:
            data["report"] = str(write_formats(document, Path(out).expanduser()))
        except OSError as error:
            raise Error(f"{out} cannot take the report's files: {error.strerror}.") from None
    return Report(document, data)
