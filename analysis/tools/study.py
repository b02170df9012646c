"""The answers.csv of one of our own studies."""

import pandas as pd

from analysis.plan import TIE
from analysis.tables import Table
from analysis.tools._export import Export

_USUAL_OUTCOMES = ("conf", "pred", "correct", "over_reliance", "under_reliance", "time")


def recognises(table: Table) -> bool:
    return all(map(table.has, ("worker", "status", "source", "server_time")))


def unpack(table: Table) -> Export:
    def cells(header: str) -> pd.Series:
        return table.frame[table.column(header)]

    if pairwise := table.has("other"):
        chosen = pd.to_numeric(cells("first_chosen").str.replace(",", "."), errors="coerce")
        choice = chosen.map({1: "first", 0: "second", TIE: "tie"}).fillna("")
        frame = table.frame.assign(first=cells("condition"), second=cells("other"), choice=choice)
        table = Table(table.name, frame)
    return Export(
        table,
        "a study",
        ["This is a study's own export, so only completed work is counted."],
        outcomes=() if pairwise else _outcomes(table),
        pairwise=pairwise,
        simulated=bool((cells("source") == "simulated").any()),
        status=cells("status"),
        together=all(map(table.has, ("block", "position", "place"))),
    )


def _outcomes(table: Table) -> list[str]:
    """The main one first. Early exports do not name it, and have accuracy as theirs if any."""
    frame = table.frame
    main = frame[table.column("main_outcome")].iloc[0] if table.has("main_outcome") else "correct"
    questions = [header for header in frame.columns if header.startswith("q_")]
    scales = [each for each in questions if frame[each].str.fullmatch(r"[-\d.,]*").all()]
    return [
        name
        for name in dict.fromkeys([main, *_USUAL_OUTCOMES, *scales])
        if table.has(name) and (frame[table.column(name)] != "").any()
    ]
