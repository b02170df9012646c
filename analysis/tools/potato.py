"""Potato's annotated_instances, and its later exports: an answer is spread over its labels."""

import re

import pandas as pd

from analysis.errors import InputError
from analysis.tables import Table
from analysis.tools._export import Export, as_cell, parsed, table_of, with_columns

_NESTED = ("label_annotations", "labels")
# Under these labels the cell is the answer. Under any other, it only says that it was chosen.
_TYPED = ("slider", "number", "text_box", "select-one")


def recognises(table: Table) -> bool:
    has_people = table.has("instance_id") and any(map(table.has, ("user", "user_id")))
    has_labels = table.has("labels") or any(re.search(r":::|\.", h) for h in table.frame.columns)
    return table.has("label_annotations") or (has_people and has_labels)


def unpack(table: Table) -> Export:
    if not any(map(table.has, ("user", "user_id", "worker"))):
        raise InputError(
            f"{table.name} is one annotator's file from Potato, and does not name them. Use the "
            "annotated_instances file in the folder above, which holds everyone's answers."
        )
    note = "This is Potato's output."
    if ids := next(filter(table.has, ("instance_id", "id")), None):
        is_page = table.frame[table.column(ids)].str.endswith(".html")
        table = Table(table.name, table.frame[~is_page])
        note += f" Consent and survey pages left out: {is_page.sum():,}." * bool(is_page.any())
    if nested := next(filter(table.has, _NESTED), None):
        rows = [_label_cells(cell) for cell in table.frame[table.column(nested)]]
        labels = table_of(rows, list(table.frame.index), table.name).frame
    else:
        spread = table.frame.filter(like=":::")
        labels = spread if len(spread.columns) else table.frame.filter(like=".")
        labels = labels.rename(columns=lambda h: h if ":::" in h else h.replace(".", ":::", 1))
    answers: list[dict[str, str]] = [{} for _ in table.frame.index]
    questions: dict[str, None] = {}
    for header, cells in labels.items():
        question, _, label = str(header).partition(":::")
        for row, cell, answer in zip(answers, cells, _answers(label, cells), strict=True):
            if cell:
                row[f"{question}.{label}"] = cell
                row[question] = "|".join(filter(None, [row.get(question), answer]))
                questions[question] = None
    plain = table.frame.drop(columns=table.frame.filter(like=":::").columns)
    return Export(
        with_columns(Table(table.name, plain), answers),
        "Potato",
        [note],
        usual={"worker": ["user", "user_id"], "item": ["item", "instance_id", "id"]},
        outcomes=list(questions) if len(questions) == 1 else (),
    )


def _label_cells(cell: str) -> dict[str, str]:
    questions = parsed(cell)
    return {
        as_cell(f"{question}:::{label}"): as_cell(value)
        for question, labels in (questions.items() if isinstance(questions, dict) else ())
        for label, value in (labels.items() if isinstance(labels, dict) else [("number", labels)])
    }


def _answers(label: str, cells: pd.Series) -> list[str]:
    if label in _TYPED or cells[cells != ""].nunique() > 1:
        return list(cells)
    return [re.sub("(?i)^scale_", "", label)] * len(cells)
