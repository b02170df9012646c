"""Qualtrics's exports: up to three header rows, then a row for each response."""

import pandas as pd

from analysis.tables import Table
from analysis.tools._export import Export

# Status is a word or a code, as the export's settings choose.
_TRIED_OUT = r"(?i).*(preview|test).*|1|2|9|17"
_SPAM = r"(?i).*spam.*|8|12"


def recognises(table: Table) -> bool:
    is_recent = table.has("ResponseId") and any(map(table.has, ("StartDate", "Finished")))
    return is_recent or _is_legacy(table) or bool(_holds_ids(table.frame.head(2)).any())


def unpack(table: Table) -> Export:
    frame = table.frame
    if _is_legacy(table):  # Its first ten columns are named in the second row.
        names = {f"V{n}": frame[f"V{n}"].iloc[0] for n in range(1, 11) if f"V{n}" in frame}
        table = Table(table.name, frame.rename(columns={v: n for v, n in names.items() if n}))
        frame = table.frame.loc[:, ~table.frame.columns.duplicated()]

    def holds(header: str, pattern: str) -> pd.Series:
        if not table.has(header):
            return pd.Series(False, index=frame.index)
        return frame[table.column(header)].str.fullmatch(pattern)

    # The questions' wording is above the row of ids, which a workbook does not have.
    is_header = _holds_ids(frame)
    is_header |= is_header.shift(-1, fill_value=False) | holds("ResponseId", "(?i)Response ?ID")
    is_header.iloc[0] |= holds("StartDate", r"\D+").iloc[0]
    left_out = {
        "previews and tests": holds("Status", _TRIED_OUT)
        | holds("DistributionChannel", "(?i)preview|test"),
        "spam": holds("Status", _SPAM),
        # "False" is translated, but the progress of finished work is 100.
        "unfinished responses": holds("Finished", "(?i)false|0")
        | (holds("Progress", r"\d\d?") & ~holds("Finished", "(?i)true|1")),
    }
    kept, counts = ~is_header, []
    for what, rows in left_out.items():
        if count := (rows & kept).sum():
            counts.append(f" Left out as {what}: {count:,}.")
        kept &= ~rows
    return Export(
        Table(table.name, frame[kept]),
        "Qualtrics",
        [f"This is a Qualtrics export.{''.join(counts)}"],
        usual={"worker": ["ResponseId"]},
    )


def _is_legacy(table: Table) -> bool:
    return "V1" in table.frame and table.frame["V1"].iloc[0] == "ResponseID"


def _holds_ids(frame: pd.DataFrame) -> pd.Series:
    return frame.iloc[:, 0].str.match(r"""\{["']ImportId""")
