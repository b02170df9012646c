"""Which row is the header, when a title or notes may stand above it."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import median_low

# A row's number in the file, and its trimmed cells up to the last one that is filled.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 200
_SEARCH_ROWS = 30
_LONGEST_HEADER = 60
_USUAL_HEADERS = (
    ("text", "label"),
    ("worker", "item", "condition"),
    ("worker", "item", "choice"),
    ("WorkerId", "HITId"),  # MTurk
    ("StartDate", "ResponseId"),  # Qualtrics
    ("trial_type", "trial_index"),  # jsPsych
    ("user", "instance_id"),  # Potato
)
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def header_key(header: str) -> str:
    """Equal for two headers that a person would call the same."""
    return " ".join(unicodedata.normalize("NFKC", header).replace("\ufeff", "").casefold().split())


def count_expected(cells: Sequence[str], expect: Sequence[str]) -> int:
    longest = _LONGEST_HEADER + max(map(len, expect), default=0)
    keys = {header_key(cell) for cell in cells if len(cell) <= longest}
    return len(keys & {header_key(header) for header in expect})


def find_named_header(rows: Sequence[Sequence[str]], expect: Sequence[str]) -> int | None:
    """The position of the first row with all the expected headers, or else a usual set."""
    for names in (expect, *_USUAL_HEADERS):
        for position, cells in enumerate(rows[:_SEARCH_ROWS]):
            # A row of one cell is a title, even if it says "Text".
            if names and len(cells) > 1 and count_expected(cells, names) == len(names):
                return position
    return None


def find_header(rows: Sequence[Row], expect: Sequence[str]) -> int:
    """The header's position among `rows`, none of which is empty."""
    sample = rows[:SAMPLE_ROWS]
    by_name = find_named_header([cells for _, cells in sample], expect)
    return _find_by_shape(sample) if by_name is None else by_name


def _find_by_shape(rows: Sequence[Row]) -> int:
    first = 0
    last = min(_SEARCH_ROWS, len(rows)) - 1
    while first < last and _is_title(rows[first][1], rows[first + 1 :]):
        first += 1
    for position in range(first + 1, last):
        if _ends_notes(rows, position) and _reads_as_header(rows[position:], rows[first:position]):
            return position
    return first


def _is_title(cells: list[str], below: Sequence[Row]) -> bool:
    """A lone cell above rows that have several."""
    if sum(map(bool, cells)) > 1:
        return False
    # ",text" above "0,A cat" is a header: pandas leaves its index unnamed.
    if len(cells) == 2 and below[0][1][0] == "0":
        return False
    is_wide = [sum(map(bool, row)) > 1 for _, row in below]
    if not any(is_wide):
        return False
    # More title lines may follow. After them, a one-column table has few wide rows.
    table = is_wide[is_wide.index(True) :]
    return 2 * sum(table) > len(table)


def _ends_notes(rows: Sequence[Row], position: int) -> bool:
    """Whether an empty row or a # comment sets this row apart from those above."""
    (previous_number, previous), (number, cells) = rows[position - 1], rows[position]
    is_after_comment = previous[0].startswith("#") and not cells[0].startswith("#")
    return number > previous_number + 1 or is_after_comment


def _reads_as_header(rows: Sequence[Row], above: Sequence[Row]) -> bool:
    """Whether the first of `rows` names the others, so that `above` is only notes."""
    cells, body = rows[0][1], [row for _, row in rows[1:]]
    if len(cells) < max(2, median_low(map(len, body))):
        return False
    if any(len(cell) > _LONGEST_HEADER or _NUMBER.fullmatch(cell) for cell in cells):
        return False
    columns = [[row[i] for row in body if i < len(row) and row[i]] for i in range(len(cells))]
    if any(cell in column for cell, column in zip(cells, columns, strict=True)):
        return False
    if all(len(row) < median_low(map(len, body)) for _, row in above):
        return True
    # Notes as wide as the table could be its first rows. They are not if some column has
    # few values, and neither they nor this row has one of them.
    return any(
        column
        and 3 * len(set(column)) <= len(column)
        and not any(row[i] in column for _, row in above if i < len(row))
        for i, column in enumerate(columns)
    )
