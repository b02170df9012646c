"""A table of ready-made strings, laid out for a terminal or for LaTeX."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from analysis.export import has_other_script

_NOTE_WIDTH = 96
# One of two columns, in ems of the tables' type.
COLUMN_EMS = 24
# Computer Modern's widths, rounded up. Times is narrower.
_EMS = {
    char: ems
    for ems, chars in {
        0.3: ".,:;'!|il",
        0.41: " -()fjrst",
        0.52: "0123456789–*/acegoz",
        0.58: "bdhknpquvxy",
        0.86: "m%",
        1.06: "MW—",
    }.items()
    for char in chars
}
OTHER_SCRIPTS = "% Needs LuaLaTeX or XeLaTeX, and a font with these scripts (fontspec)"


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


def latex_float(
    caption: str,
    label: str,
    columns: str,
    *,
    head: Iterable[str],
    body: Iterable[str],
    notes: Iterable[str],
    wide: bool,
) -> str:
    """A booktabs table, from parts that are LaTeX already. A `wide` one spans both columns."""
    kind = "table*" if wide else "table"
    lines = [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{{kind}}}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        # On a page that is narrower than ACL's, it spreads into both margins alike.
        r"\makebox[\linewidth]{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip{\raggedright",
        *notes,
        r"\par}",
        rf"\caption{{{caption}}}\label{{tab:{label}}}",
        rf"\end{{{kind}}}",
    ]
    if any(map(has_other_script, lines)):
        lines.insert(1, OTHER_SCRIPTS)
    return "\n".join(lines) + "\n"


def text_ems(text: str) -> float:
    """Its width in Times or Computer Modern, erring wide."""
    return sum(map(_ems, text))


def _ems(char: str) -> float:
    return _EMS.get(char) or (1.06 if _width(char) > 1 else 0.8)


def _one_line(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
