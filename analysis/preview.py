"""A first look at a ratings file, from which a page can offer its columns and conditions."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._columns import default_outcomes, looks_pairwise
from analysis.archive import is_archive, read_archive
from analysis.export import without_guard
from analysis.options import Options
from analysis.ratings import MOST_CONDITIONS
from analysis.tables import _source, read_table
from analysis.tools import unpack

ARCHIVE = "a replication archive"


@dataclass(frozen=True, eq=False)
class Preview:
    """`tool` is empty for a plain table. `suggested` leaves empty what cannot be told."""

    tool: str
    table: pd.DataFrame
    suggested: Options
    conditions: list[str]


def preview_file(source: str | Path | BinaryIO, *, name: str | None = None) -> Preview:
    """Raises InputError, in words that name no flag."""
    name = name or _source.name_of(source)
    content = _source.read_bytes(source, name)
    if is_archive(content):
        answers, plan, _ = read_archive(content, name)
        return Preview(ARCHIVE, answers, Options(baseline=plan.baseline), list(plan.conditions))
    export = unpack(read_table(io.BytesIO(content), name=name))
    frame, pairwise = export.table.frame, looks_pairwise(export)
    condition = "" if pairwise else export.default("condition") or ""
    suggested = Options(
        worker=export.default("worker") or "",
        item=export.default("item") or "",
        condition=condition,
        outcomes=list(filter(None, map(export.find, default_outcomes(export, pairwise)))),
        pairwise=pairwise,
        first=export.find("first") or "",
        second=export.find("second") or "",
    )
    sides = [suggested.first, suggested.second] if pairwise else [condition]
    names = {without_guard(cell) for side in sides if side for cell in frame[side].unique()} - {""}
    return Preview(export.tool, frame, suggested, sorted(names)[:MOST_CONDITIONS])
