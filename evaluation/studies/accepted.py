"""The answers that a researcher accepts on their own practice trials and checks."""

from collections.abc import Sequence

from analysis.stimuli import column_key
from evaluation.design.outcomes import CONFIDENCE_FIELD
from evaluation.design.screens import Screen
from evaluation.models import Item


def accepted_cells(item: Item) -> dict[str, str]:
    return {
        column: cell
        for column, cell in item.columns.items()
        if cell and column.partition("_")[0] == "accepted"
    }


def accepted_columns(screen: Screen) -> dict[str, str]:
    """The field that each column is about. Plain `accepted` is about the first question."""
    fields = [field for field in screen.questions if field != CONFIDENCE_FIELD]
    named = {column_key(f"accepted_{screen.questions[field].name}"): field for field in fields}
    return named | {"accepted": fields[0]} if fields else {}


def accepted_answers(
    item: Item, screen: Screen, listed: Sequence[str], shown: Sequence[str]
) -> dict[str, str]:
    """By field. The item's rows are of the conditions `listed`, and appear in the order `shown`."""
    fields, rows = accepted_columns(screen), [name for name in listed if name in shown]
    return {
        fields[column]: screen.questions[fields[column]].accepted_as_shown(cell, rows, shown)
        for column, cell in accepted_cells(item).items()
        if column in fields
    }
