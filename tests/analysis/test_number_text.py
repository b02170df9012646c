import io

import openpyxl
import pytest

from analysis.findings import analyse
from analysis.plan import AnalysisPlan, Outcome
from analysis.report import FILES, Record, build_report
from analysis.report.document import figure, share
from analysis.table8 import Cell
from tests.analysis.generated import ratings


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234.5678, "1,234.568"),
        (0.0123, "0.012"),
        (0.00123, "0.0012"),
        (-0.000456, "−0.00046"),
        (3.21e-8, "3.2e−08"),
        (0.0, "0.000"),
        (-0.1 - 0.2 + 0.3, "0.000"),
        (2.5e12, "2.50e+12"),
    ],
)
def test_a_figure_keeps_two_digits_however_small(value, text):
    assert str(figure(value)) == text


def test_shares_and_the_papers_table_do_not_round_to_nothing():
    assert [str(share(each)) for each in (0, 0.004, 0.5, 0.997, 1)] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]
    assert Cell(0.004).text == "0.0040"


def test_no_format_prints_a_tiny_outcome_as_zero():
    answers = ratings()
    answers["value"] *= 1e-6
    outcomes = [Outcome(name="value", title="Loss")]
    plan = AnalysisPlan(conditions={c: c for c in "abc"}, baseline="a", outcomes=outcomes)
    document = build_report(analyse(answers, plan), Record(title="T"), with_charts=False)
    for name in ("tables.md", "tables.tex", "report.html"):
        assert "0.000 " not in FILES[name].write(document).decode().replace("<", " ")
    sheet = openpyxl.load_workbook(io.BytesIO(FILES["tables.xlsx"].write(document)))
    assert sheet["1-value-means"]["D3"].number_format == "0.00E+00"
