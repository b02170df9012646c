"""Writers under which users' text stays text, in a spreadsheet, in LaTeX and in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Number

import pandas as pd

__all__ = ["csv_lines", "latex_escape", "markdown_escape"]

# Excel also takes the full-width forms of these signs as the start of a formula.
_SIGN = r"[=+\-@＝＋－＠]"
_FORMULA = re.compile(rf"[\t\r]|\s*{_SIGN}")
# A spreadsheet that splits at semicolons or tabs ignores our quotes, which then stand in
# mid-cell. So a new cell can start after any of these characters.
_INNER_START = r'([;\t\r\n](?:"|[^\S\t\r\n])*)'
_INNER_FORMULA = re.compile(rf"{_INNER_START}(?={_SIGN})")
_INNER_GUARD = re.compile(rf"{_INNER_START}'(?={_SIGN})")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        # After a row's \\ these would be read as its arguments.
        **{sign: "{" + sign + "}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "′": "$'$",
        "−": "$-$",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_COMMANDS = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK.split(), strict=True)),
    **{"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "∞": "infty", "→": "rightarrow"},
    **{"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi"},
    **{"Σ": "Sigma", "Υ": "Upsilon", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega"},
}
_MATH = str.maketrans(
    {sign: f"$\\{command}$" for sign, command in _COMMANDS.items()}
    # LaTeX has no commands for the letters that look like Latin ones.
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
)
_OTHER_SCRIPT = re.compile("[^\0-\u017f–—‘’“”…†•€]")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A CSV, one row at a time, to be written as UTF-8 without newline translation.

    It starts with a byte-order mark, without which Excel garbles accents. Text that a spreadsheet
    would run as a formula, under any separator, gets an apostrophe. None and NaN are empty.
    """
    yield "\ufeff" + _csv_line(header)
    yield from map(_csv_line, rows)


def frame_lines(parts: Iterable[pd.DataFrame]) -> Iterator[str]:
    """`csv_lines` of frames with the same columns, a frame at a time. Booleans are 1 and 0."""
    for number, frame in enumerate(parts):
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool).columns, int))
        rows = zip(*(column.tolist() for _, column in frame.items()), strict=True)
        header, *lines = csv_lines(list(frame.columns), rows)
        yield "".join([header, *lines] if number == 0 else lines)


def without_guard(cell: str) -> str:
    """A cell of `csv_lines` as it was, without the apostrophes that guard formulas."""
    cell = _INNER_GUARD.sub(r"\1", cell)
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def latex_escape(text: str) -> str:
    """`text` on one line, as LaTeX that prints it literally, in a paragraph or a table's cell."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    escaped = re.sub("-(?=-)", "-{}", " ".join(printable.split()).translate(_LATEX))
    as_math = escaped.translate(_MATH)
    # Greek prose, with its accents, needs a font anyway, and reads better from it.
    return escaped if has_other_script(as_math) else as_math


def has_other_script(latex: str) -> bool:
    """Whether it holds characters at which pdfLaTeX would stop."""
    return bool(_OTHER_SCRIPT.search(latex))


def _csv_line(row: Sequence[object]) -> str:
    """Not by `csv.writer`, which quotes for its own separator only."""
    return (",".join(map(_csv_cell, row)) or '""') + "\r\n"


def _csv_cell(value: object) -> str:
    if isinstance(value, str):
        text = f"'{value}" if _FORMULA.match(value) else value
        if not _NEEDS_QUOTES.search(text):
            return text
        return '"' + _INNER_FORMULA.sub(r"\1'", text).replace('"', '""') + '"'
    if isinstance(value, int | float):
        return str(value) if value == value else ""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(value) if isinstance(value, Number) else _csv_cell(str(value))


def markdown_escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!@])", r"\\\1", " ".join(text.split()))
