"""LaTeX that fits a two-column page, with no package but booktabs.

longtable cannot run in two columns, so sizes are estimated here. Long text wraps, and a table
that is too long or too wide goes on in another float.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis._layout import COLUMN_EMS, OTHER_SCRIPTS, latex_float, text_ems
from analysis.export import has_other_script, latex_escape
from analysis.report.document import SIMULATED, Block, Document, Entry, Heading, Screen, Table

# In ems of the tables' type, for A4 with the margins of ACL's style.
_PAGE_EMS, _GAP_EMS, _NARROWEST_TEXT = 50, 0.67, 9
_PAGE_LINES = 50
_PIECE = 8
# LaTeX holds only so many floats before it must place them.
_MOST_FLOATS = 12


def tables_latex(document: Document) -> str:
    floats = [each for table in document.tables for each in _floats(table, document)]
    groups = (
        "\n".join(floats[at : at + _MOST_FLOATS]) for at in range(0, len(floats), _MOST_FLOATS)
    )
    return "\n\\clearpage\n\n".join(groups)


def sections_latex(document: Document) -> str:
    """Everything but the charts, to be put into a paper with \\input."""
    parts = []
    for section in document.sections:
        parts.append(rf"\section{{{_prose(section.title)}}}")
        parts += [rf"\emph{{{SIMULATED}}}"] * document.simulated
        parts += filter(None, (_block(block, document) for block in section.blocks))
    text = "\n\n".join(parts) + "\n"
    return f"{OTHER_SCRIPTS}\n" * has_other_script(text) + text


def stand_ins(latex: str) -> str:
    """Lines for a preamble, so that pdfLaTeX prints a box where it lacks a font, and goes on."""
    lacking = sorted(filter(has_other_script, set(latex)))
    lines = [rf"\DeclareUnicodeCharacter{{{ord(char):04X}}}{{\lacking}}" for char in lacking]
    head = [
        "% pdfLaTeX has no font for these characters. To print them, use LuaLaTeX or XeLaTeX with",
        "% fontspec, and delete these lines.",
        r"\DeclareRobustCommand{\lacking}{\framebox[0.7em]{\tiny ?}\allowbreak}",
    ]
    return "".join(f"{line}\n" for line in head + lines) if lines else ""


def _block(block: Block, document: Document) -> str:
    if isinstance(block, Table):
        see = rf"See Table~\ref{{tab:{block.key}}}: {_prose(block.title)}."
        return "\n".join([see, *_floats(block, document)])
    if isinstance(block, Entry):
        answer = [_prose(block.answer)] if block.answer else []
        gap = [rf"\textsc{{[To complete]}} \emph{{{_prose(block.gap)}}}"] if block.is_open else []
        head = rf"\textbf{{{_prose(f'{block.number} {block.question}')}}}"
        return rf"\smallskip\noindent{{\raggedright {head}\\*{{}}{' '.join(answer + gap)}\par}}"
    if isinstance(block, Screen):
        return _screen(block)
    if isinstance(block, Heading):
        return rf"\subsection*{{{_prose(block)}}}"
    return _prose(block) if isinstance(block, str) else ""


def _screen(screen: Screen) -> str:
    """Between rules and not in a box, so that a long one can run on to the next column."""
    styles = {"heading": r"\textbf{%s}", "label": r"\textsc{%s}", "aside": r"\emph{%s}"}
    lines = [
        " ".join(rf"\fbox{{\strut {latex_escape(each)}}}" for each in line.parts)
        if line.kind == "options" and all(text_ems(each) < 15 for each in line.parts)
        else "\n\n".join(
            r"$\circ$~" * (line.kind == "options") + styles.get(line.kind, "%s") % _prose(each)
            for each in line.parts
        )
        for line in screen.lines
    ]
    rule = r"\noindent\rule{\linewidth}{0.4pt}"
    body = "\n\n".join(lines)
    return (
        rf"\subsection*{{{_prose(screen.title)}}}"
        f"\n{{\\small\\sffamily\\raggedright\\parskip=3pt\n{rule}\\par\\nopagebreak\n{body}\n"
        rf"\par\nopagebreak{rule}\par}}"
    )


def _floats(table: Table, document: Document) -> Iterator[str]:
    notes = [*[SIMULATED] * document.simulated, *table.notes]
    parts = [part for narrow in _by_columns(table) for part in _by_rows(narrow, notes)]
    for number, part in enumerate(parts, start=1):
        widths = _widths(part)
        wraps = [width < natural for width, natural in zip(widths, _natural(part), strict=True)]
        columns = "".join(
            "r" if numeric else f"p{{{width:.1f}em}}" if wrap else "l"
            for numeric, width, wrap in zip(part.numeric, widths, wraps, strict=True)
        )
        header = [
            _stacked(title) if numeric else _cell(title, wrap)
            for title, numeric, wrap in zip(part.header, part.numeric, wraps, strict=True)
        ]
        body = [list(map(_cell, map(str, row), wraps)) for row in part.display_rows]
        # After \raggedright, \\ would end a line of the cell and not the row.
        end = r" \tabularnewline" if wraps[-1] else r" \\"
        yield latex_float(
            _prose(table.title) + " (continued)" * (number > 1),
            table.key + f"-{number}" * (number > 1),
            columns,
            head=[" & ".join(header) + end],
            body=[" & ".join(row) + end for row in body],
            notes=map(_prose, notes if number == len(parts) else notes[: document.simulated]),
            wide=sum(widths) + _GAP_EMS * len(widths) > COLUMN_EMS,
        )


def _by_columns(table: Table) -> Iterator[Table]:
    """Each part repeats the leading text columns, which name the rows."""
    widths = [
        width + _GAP_EMS if numeric else min(width, _NARROWEST_TEXT) + _GAP_EMS
        for width, numeric in zip(_natural(table), table.numeric, strict=True)
    ]
    names = list(range(table.numeric.index(True) if any(table.numeric) else len(widths)))
    groups = [list(names)]
    for at in range(len(names), len(widths)):
        if groups[-1] != names and sum(widths[each] for each in [*groups[-1], at]) > _PAGE_EMS:
            groups.append(list(names))
        groups[-1].append(at)
    for group in groups:
        rows = [[row[at] for at in group] for row in table.rows]
        yield replace(table, header=[table.header[at] for at in group], rows=rows)


def _by_rows(table: Table, notes: Sequence[str]) -> Iterator[Table]:
    widths = _widths(table)
    line = max(COLUMN_EMS, sum(widths))
    room = _PAGE_LINES - sum(_lines(text, line) for text in [table.title, *notes])
    start, used = 0, 0
    for at, row in enumerate(table.display_rows):
        height = max(map(_lines, map(str, row), widths))
        if at > start and used + height > max(room, 10):
            yield replace(table, rows=table.rows[start:at])
            start, used = at, _lines(str(table.rows[at][0]), widths[0])
        used += height
    yield replace(table, rows=table.rows[start:])


def _natural(table: Table) -> list[float]:
    """Each column's width if nothing wraps."""
    return [
        max(map(text_ems, [*(_words(title) if numeric else [title]), *map(str, cells)]))
        for (title, *cells), numeric in zip(
            zip(table.header, *table.rows, strict=True), table.numeric, strict=True
        )
    ]


def _widths(table: Table) -> list[float]:
    """Figures keep their width. Text columns share what is left, the narrow ones first."""
    widths = _natural(table)
    texts = sorted(
        (at for at, numeric in enumerate(table.numeric) if not numeric), key=widths.__getitem__
    )
    room = _PAGE_EMS - _GAP_EMS * len(widths) - sum(widths) + sum(widths[at] for at in texts)
    for done, at in enumerate(texts):
        widths[at] = min(widths[at], max(_NARROWEST_TEXT, room / (len(texts) - done)))
        room -= widths[at]
    return widths


def _lines(text: str, width: float) -> int:
    """With some room for the ragged ends of lines."""
    return 1 if (ems := text_ems(text)) <= width else math.ceil(1.2 * ems / width)


def _words(title: str) -> list[str]:
    """A figure's heading is stacked, about a word to a line."""
    words = re.split(r" (?=\S{4})", title)
    return [word[at : at + 18] for word in words for at in range(0, len(word), 18)] or [""]


def _stacked(title: str) -> str:
    words = r"\\".join(map(latex_escape, _words(title)))
    return rf"\shortstack[r]{{{words}}}"


def _cell(text: str, wraps: bool) -> str:
    return rf"\raggedright {_prose(text)}" if wraps and text else latex_escape(text)


def _prose(text: str) -> str:
    """Escaped, with places to break inside words that could overrun a line."""
    words = unicodedata.normalize("NFC", text).split()
    return " ".join(
        r"\penalty500{}".join(map(latex_escape, re.findall(f".{{1,{_PIECE}}}", word)))
        if text_ems(word) > _NARROWEST_TEXT
        else latex_escape(word)
        for word in words
    )
