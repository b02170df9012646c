import csv
import io
from decimal import Decimal
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest

from analysis.export import csv_lines, latex_escape, without_guard


def parsed(header, rows):
    content = "".join(csv_lines(header, rows)).encode()
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_csv_has_one_byte_order_mark_and_crlf():
    assert list(csv_lines(["é"], [["東京"]])) == ["\ufeffé\r\n", "東京\r\n"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\rx", "＝1"])
def test_formulas_stay_text_in_headers_and_cells(text):
    assert parsed([text], [[text]]) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["x;=8+8;y", "x\t@A1", "x\n+1", 'x; "=1"', "=1;=2", "\r=1"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_formula_appears_under_another_separator(text, separator):
    file = io.StringIO("".join(csv_lines(["a", "b"], [["first", text]])), newline="")
    cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))]
    assert without_guard(parsed(["a"], [[text]])[1][0]) == text


def test_text_with_any_separator_is_quoted_and_an_empty_row_is_kept():
    assert list(csv_lines(["a"], [["x;y"], ["x\ty"], [""]]))[1:] == [
        '"x;y"\r\n',
        '"x\ty"\r\n',
        '""\r\n',
    ]


def test_numbers_stay_numbers_and_missing_values_are_empty():
    row = [-1, -0.5, np.float64(-2.5), np.int64(-3), Decimal("-0.10"), None, np.nan, pd.NA]
    assert parsed(list("abcdefgh"), [row])[1] == ["-1", "-0.5", "-2.5", "-3", "-0.10", "", "", ""]


def test_ordinary_text_is_unchanged():
    row = ['a, "b"\nc', "1+1=2", "🚀"]
    assert parsed(list("abc"), [row])[1] == row


def test_rows_are_streamed():
    numbers = count()
    lines = csv_lines(["n"], ([number] for number in islice(numbers, 100)))
    assert list(islice(lines, 2))[1] == "0\r\n"
    assert next(numbers) == 1


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("50%_a&b", r"50\%\_a\&b"),
        ("<b>", r"\textless{}b\textgreater{}"),
        ("[x]*", "{[}x{]}{*}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("$#^~", r"\$\#\textasciicircum{}\textasciitilde{}"),
        ("a\n\nb\x07", "a b"),
        ("a--b", "a-{}-b"),
        ("α≥Δ", r"$\alpha$$\geq$$\Delta$"),
        ("λόγος", "λόγος"),
    ],
)
def test_latex_prints_text_literally(text, latex):
    assert latex_escape(text) == latex
