"""A data frame as a file, so that it goes through the same reader and checks as an upload."""

from __future__ import annotations

import io
import json
import os
from datetime import date, time, timedelta
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from studyplatform.interface.errors import Error

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | str | os.PathLike[str]"


def frame_or_path(table: Table, name: str) -> pd.DataFrame | Path:
    """`name` is the argument's. A named index, as groupby leaves it, becomes columns."""
    import pandas as pd

    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    if not isinstance(table, pd.DataFrame):
        raise Error(
            f"{name} must be a pandas data frame or a file's path, not {type(table).__name__}."
        )
    if table.empty:
        raise Error(f"{name} is an empty data frame.")
    if table.columns.nlevels > 1:
        raise Error(f"{name} has several levels of column names. Give each column one name.")
    if (twice := table.columns[table.columns.map(str).duplicated()]).size:
        raise Error(f"{name} has two columns named {twice[0]}. Rename one.")
    levels = [each for each in table.index.names if each is not None and each not in table]
    return table.reset_index(levels) if levels else table


def file_or_path(table: Table, name: str) -> io.BytesIO | Path:
    """As JSON Lines, in which a cell can be a list of keywords or of weights."""
    if isinstance(frame := frame_or_path(table, name), Path):
        return frame

    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):  # An array, a tensor, or one of their numbers.
            return value.tolist()
        if isinstance(value, os.PathLike | Number | date | time | timedelta):
            return str(value)
        raise Error(
            f"{name} has a cell of the type {type(value).__name__}. Drop that column, or make it "
            "text. For a picture or a recording, save it and give its path."
        )

    rows = frame.astype(object).where(frame.notna(), None).rename(columns=str).to_dict("records")
    file = io.BytesIO("".join(json.dumps(row, default=plain) + "\n" for row in rows).encode())
    file.name = name
    return file
