"""A table of ready-made strings, laid out for a terminal or for LaTeX."""

import textwrap
import unicodedata
from collections.abc import Sequence

from analysis.export import has_other_script, latex_escape

_NOTE_WIDTH = 96


def text_table(caption: str, grid: Sequence[Sequence[str]], notes: Sequence[str]) -> str:
    """The first row of `grid` is the header."""
    cells = [[_one_line(cell) for cell in row] for row in grid]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    header, *body = (
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )
    rule = "-" * (sum(widths) + 2 * (len(widths) - 1))
    wrapped = [text_paragraph(note) for note in notes]
    return "\n".join([_one_line(caption), "", header, rule, *body, "", *wrapped]) + "\n"


def text_paragraph(text: str) -> str:
    return textwrap.fill(_one_line(text), _NOTE_WIDTH)


def latex_table(
    caption: str,
    head: Sequence[str],
    body: Sequence[Sequence[str]],
    notes: Sequence[str],
    columns: str = "",
) -> str:
    """A booktabs float. `head` is lines of LaTeX; everything else is plain text."""
    columns = columns or "l" * (head[-1].count("&") + 1)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{latex_escape(caption)}}}\smallskip",
        # A table that is wider than the text stays centred.
        r"\makebox[\linewidth]{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *head,
        r"\midrule",
        *(" & ".join(map(latex_escape, row)) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright",
        *map(latex_escape, notes),
        r"\end{table}",
    ]
    if any(map(has_other_script, lines)):
        lines.insert(1, "% Needs LuaLaTeX or XeLaTeX, and a font with these scripts (fontspec)")
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
