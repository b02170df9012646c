"""Label Studio's exports: JSON with a task in each row, or JSON-MIN and CSV with an annotation."""

from typing import Any

from analysis.errors import InputError
from analysis.tables import Table
from analysis.tools._export import Export, as_cell, flattened, parsed, table_of


def recognises(table: Table) -> bool:
    return all(map(table.has, ("annotations", "data"))) or all(
        map(table.has, ("annotation_id", "annotator"))
    )


def unpack(table: Table) -> Export:
    note, questions = "This is a Label Studio export.", list[str]()
    if table.has("annotations"):
        table, questions, cancelled = _annotations(table)
        note += f" Cancelled annotations left out: {cancelled:,}."
    else:
        table = Table(table.name, table.frame.map(_without_wrapping))
        # A task that nobody annotated still has a row.
        table = Table(table.name, table.frame[table.frame[table.column("annotation_id")] != ""])
    return Export(
        table,
        "Label Studio",
        [note],
        usual={"worker": ["annotator"], "item": ["item", "id"]},
        outcomes=questions if len(questions) == 1 else (),
        prefixes=["data."],
    )


def _annotations(table: Table) -> tuple[Table, list[str], int]:
    """A row for each annotation; the questions' names; and how many were cancelled."""
    rows, numbers, cancelled = [], [], 0
    questions: dict[str, None] = {}
    for number, task in table.frame.iterrows():
        shared = {"id": task.get("id", str(number))}
        shared.update(flattened("data", parsed(task[table.column("data")])))
        try:
            for annotation in parsed(task[table.column("annotations")] or "[]"):
                if annotation.get("was_cancelled") or annotation.get("skipped"):
                    cancelled += 1
                    continue
                answers = _answers(annotation.get("result") or [])
                questions |= dict.fromkeys(answers)
                rows.append(shared | answers | _about(annotation))
                numbers.append(number)
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"{table.name}, row {number}: the annotations are not as Label Studio writes "
                "them. Export the project again, as JSON."
            ) from None
    unpacked = table_of(rows, numbers, table.name)
    return unpacked, [each for each in questions if each in unpacked.frame], cancelled


def _about(annotation: dict[str, Any]) -> dict[str, str]:
    person = annotation.get("completed_by")
    return {
        "annotator": as_cell(person.get("id") if isinstance(person, dict) else person),
        "annotation_id": as_cell(annotation.get("id")),
        "lead_time": as_cell(annotation.get("lead_time")),
    }


def _answers(results: list[dict[str, Any]]) -> dict[str, str]:
    """Several answers to one question are joined, and so are named as not being a number."""
    answers: dict[str, list[str]] = {}
    for result in results:
        if "from_name" in result:  # A relation between two regions has none.
            value = result["value"]
            given = value.get(result["type"], value.get("selected", value.get("text")))
            parts = given if isinstance(given, list) else [given]
            answers.setdefault(as_cell(result["from_name"]), []).extend(map(as_cell, parts))
    return {question: "|".join(parts) for question, parts in answers.items()}


def _without_wrapping(cell: str) -> str:
    match parsed(cell):
        case [{"rating": value}] | [{"number": value}] | [{"selected": value}]:
            return as_cell(value)
    return cell
