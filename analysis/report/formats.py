"""A report's tables as text, Markdown, CSV and xlsx."""

import io
from collections.abc import Sequence

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from analysis._layout import text_paragraph, text_table
from analysis.export import csv_lines, markdown_escape
from analysis.number_text import is_tiny
from analysis.report.document import (
    SIMULATED,
    Block,
    Cell,
    Document,
    Entry,
    Heading,
    Number,
    Screen,
    Table,
)


def to_text(document: Document, *, details: bool = False) -> str:
    parts = [text_paragraph(document.title), *[SIMULATED] * document.simulated]
    for section in document.sections:
        blocks = []
        for block in section.blocks:
            if isinstance(block, str):
                blocks.append(text_paragraph(block))
            elif isinstance(block, Table) and (details or not block.detail):
                grid = [block.header, *([str(c) for c in row] for row in block.display_rows)]
                blocks.append(text_table(block.title, grid, block.notes).rstrip())
        parts += [f"\n== {text_paragraph(section.title)}", *blocks] if blocks else []
    return "\n\n".join(parts)


def to_markdown(document: Document) -> str:
    """The tables alone."""
    parts = [f"# {markdown_escape(document.title)}"]
    for table in document.tables:
        parts += [f"## {markdown_escape(table.title)}", *_markdown_table(table, document)]
    return "\n\n".join(parts) + "\n"


def sections_markdown(document: Document) -> str:
    """Everything but the charts."""
    parts = [f"# {markdown_escape(document.title)}", *[SIMULATED] * document.simulated]
    for section in document.sections:
        parts.append(f"## {markdown_escape(section.title)}")
        parts += [part for block in section.blocks for part in _markdown_block(block, document)]
    return "\n\n".join(parts) + "\n"


def to_csv(table: Table, *, simulated: bool) -> str:
    label = ["simulated"] * simulated
    rows = ([*map(_value, row), *label] for row in table.rows)
    return "".join(csv_lines([*table.header, *["Source"] * simulated], rows))


def to_xlsx(document: Document) -> bytes:
    book = Workbook()
    for table in document.tables:
        sheet = book.create_sheet(table.key)
        notes = [[note] for note in _notes(table, document)]
        lines: list[Sequence[Cell]] = [[table.title], table.header, *table.rows, [], *notes]
        for row, line in enumerate(lines, start=1):
            for column, content in enumerate(line, start=1):
                cell = sheet.cell(row, column)
                if isinstance(content, Number):
                    cell.value = content.value
                    cell.number_format = _number_format(content.value)
                else:
                    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", content)
                    cell.data_type = "s"  # Or "=1+1" would be a formula.
                cell.font = Font(bold=row <= 2)
        for column, cells in enumerate(zip(table.header, *table.rows, strict=True), start=1):
            width = min(60, 3 + max(len(str(cell)) for cell in cells))
            sheet.column_dimensions[get_column_letter(column)].width = width
    if document.tables:
        book.remove(book.worksheets[0])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _markdown_block(block: Block, document: Document) -> list[str]:
    if isinstance(block, Table):
        return [f"**{markdown_escape(block.title)}**", *_markdown_table(block, document)]
    if isinstance(block, Entry):
        gap = f"**[To complete]** {markdown_escape(block.gap)}" * block.is_open
        question = f"**{block.number} {markdown_escape(block.question)}**"
        return [question, f"{markdown_escape(block.answer)} {gap}".strip()]
    if isinstance(block, Screen):
        lines = (
            " ".join("◯ " * (line.kind == "options") + markdown_escape(part) for part in line.parts)
            for line in block.lines
        )
        return [f"### {markdown_escape(block.title)}", "\n>\n".join(f"> {each}" for each in lines)]
    if isinstance(block, str):
        return ["### " * isinstance(block, Heading) + markdown_escape(block)]
    return []


def _markdown_table(table: Table, document: Document) -> list[str]:
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    header = list(map(markdown_escape, table.header))
    body = [[markdown_escape(str(cell)) for cell in row] for row in table.rows]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return [grid, *map(markdown_escape, _notes(table, document))]


def _number_format(value: float | None) -> str:
    if isinstance(value, int):
        return "#,##0"
    return "0.00E+00" if value and is_tiny(value) else "0.000"


def _notes(table: Table, document: Document) -> list[str]:
    return [*[SIMULATED] * document.simulated, *table.notes]


def _value(cell: Cell) -> str | float | None:
    return cell.value if isinstance(cell, Number) else cell
