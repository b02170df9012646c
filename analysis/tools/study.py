"""The answers.csv of one of our own studies."""

import pandas as pd

from analysis.plan import TIE
from analysis.tables import Table
from analysis.tools._export import Export

_USUAL_OUTCOMES = ("conf", "pred", "correct", "over_reliance", "under_reliance", "time")
_CHOSEN = "first_chosen"


def recognises(table: Table) -> bool:
    return all(map(table.has, ("worker", "status", "source", "server_time")))


def unpack(table: Table) -> Export:
    def cells(header: str) -> pd.Series:
        return table.frame[table.column(header)]

    notes = ["This is a study's own export, so only completed work is counted."]
    if pairwise := table.has("other"):
        chosen = pd.to_numeric(cells(_CHOSEN).str.replace(",", "."), errors="coerce")
        choice = chosen.map({1: "first", 0: "second", TIE: "tie"}).fillna("")
        sides = {"first": cells("condition"), "second": cells("other")}
        table = Table(table.name, table.frame.assign(**sides, preference=choice))
    outcomes = _outcomes(table, _criteria(table) if pairwise else _scales(table))
    if table.has("phase_number") and cells("phase_number").nunique() > 1:
        phases = pd.to_numeric(cells("phase_number"), errors="coerce")
        last = {table.column(name): _in_last_phase(cells(name), phases) for name in outcomes}
        table = Table(table.name, table.frame.assign(**last))
        notes.append("Each outcome is read from the last phase that measures it.")
    return Export(
        table,
        "a study",
        notes,
        outcomes=outcomes,
        pairwise=pairwise,
        simulated=bool((cells("source") == "simulated").any()),
        status=cells("status"),
        together=all(map(table.has, ("block", "position", "place"))),
    )


def _criteria(table: Table) -> list[str]:
    further = [header for header in table.frame.columns if table.has(f"{header}.{_CHOSEN}")]
    return ["preference", *further]


def _scales(table: Table) -> list[str]:
    frame = table.frame
    questions = [header for header in frame.columns if header.startswith("q_")]
    scales = [each for each in questions if frame[each].str.fullmatch(r"[-\d.,]*").all()]
    return [*_USUAL_OUTCOMES, *scales]


def _outcomes(table: Table, usual: list[str]) -> list[str]:
    """The main one first. Early exports do not name it, and have accuracy as theirs if any."""
    frame = table.frame
    main = frame[table.column("main_outcome")].iloc[0] if table.has("main_outcome") else "correct"
    # A file of pairs is read as choices alone.
    first = [main] if main in usual or not table.has("other") else []
    return [
        name
        for name in dict.fromkeys([*first, *usual])
        if table.has(name) and (frame[table.column(name)] != "").any()
    ]


def _in_last_phase(cells: pd.Series, phases: pd.Series) -> pd.Series:
    return cells.where(phases == phases[cells != ""].max(), "")
