"""jsPsych's data, as JSON or CSV: a row for each trial, with a survey's answers nested in it."""

from analysis.tables import Table
from analysis.tools._export import Export, flattened, parsed, with_columns

_PEOPLE = ("subject", "subject_id", "subjectId", "participant", "participant_id", "PROLIFIC_PID")


def recognises(table: Table) -> bool:
    return table.has("trial_type") and any(map(table.has, ("trial_index", "time_elapsed")))


def unpack(table: Table) -> Export:
    table = Table(table.name, table.frame.replace(["null", "undefined"], ""))
    answers: list[dict[str, str]] = [{} for _ in table.frame.index]
    # Before version 6.3, surveys wrote `responses`.
    for header in map(table.column, filter(table.has, ("responses", "response"))):
        nested = [parsed(cell) for cell in table.frame[header]]
        for cells, value in zip(answers, nested, strict=True):
            cells.update(flattened("response", value) if isinstance(value, dict) else ())
        table.frame.loc[[isinstance(value, dict) for value in nested], header] = ""
    questions = sorted(set().union(*answers))
    notes = ["This is jsPsych's data."]
    if (table.frame[table.column("trial_type")] == "survey-likert").any():
        notes[0] += " Its Likert scales count from 0, and are read as they stand."
    return Export(
        with_columns(table, answers),
        "jsPsych",
        notes,
        usual={"worker": ["worker", *_PEOPLE, "workerId", "run_id"], "item": ["item", "stimulus"]},
        outcomes=(questions or ["response"]) if len(questions) < 2 else (),
        prefixes=["response."],
        has_other_rows=True,
    )
