import csv
import io
import json
import shutil
import subprocess
import zipfile
from base64 import b64decode
from dataclasses import replace
from datetime import date
from functools import cache, partial

import openpyxl
import pandas as pd
import pytest
import typst
from bs4 import BeautifulSoup
from lxml import etree

from analysis.any_file import analyse_file
from analysis.archive import write_archive
from analysis.errors import InputError
from analysis.findings import analyse
from analysis.report import FILES, Record, build_report, zipped
from analysis.report.charts import Panel, interval_plot
from analysis.report.document import Chart, Document, Section, Table, figure
from tests.analysis.studies import AWKWARD_NAMES, task_answers, task_plan
from tests.support.latex import compiled_in_two_columns

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
RECORD = Record(title="<i>#T</i>", deviations=["\\input{x} *a*"], plan=[("Seed", "0")])


@cache
def document(names=tuple(AWKWARD_NAMES)):
    plan = task_plan("verification", names, simulated=True, equivalence_margin=0.1)
    return build_report(analyse(task_answers("verification", names), plan), RECORD)


def written(name):
    return FILES[name].write(document())


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


def test_html_keeps_names_as_text_and_loads_nothing():
    page = BeautifulSoup(written("report.html"), "html.parser")
    assert [cell.text for cell in page.select("#table8 td:first-child")] == AWKWARD_NAMES
    assert not page.select("b, i, script, link, [href], img:not([src^='data:'])")
    assert "simulated" in page.select_one(".simulated").text
    chart = etree.fromstring(b64decode(page.select_one("img")["src"].partition(",")[2]))
    assert set(AWKWARD_NAMES[1:]) <= set(chart.itertext())


def test_every_page_of_the_pdf_says_simulated_and_names_are_text():
    needs("pdftotext")
    done = subprocess.run(["pdftotext", "-", "-"], input=written("report.pdf"), capture_output=True)
    text = done.stdout.decode()
    assert all("are simulated" in page for page in text.split("\f")[:-1])
    assert all(name in text for name in [*AWKWARD_NAMES[:3], "$x^2$", "<i>#T</i>", "*a*"])


def test_spreadsheets_hold_no_formula_and_keep_numbers():
    book = openpyxl.load_workbook(io.BytesIO(written("tables.xlsx")))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert [book["table8"][place].value for place in ("A3", "B3")] == ["=1+1", 72]
    text = zipfile.ZipFile(io.BytesIO(written("tables-csv.zip"))).read("table8.csv").decode()
    first = list(csv.reader(io.StringIO(text)))[1]
    assert (first[0], first[1], first[-1]) == ("'=1+1", "72", "simulated")


def test_markdown_escapes_names():
    assert all(name in written("tables.md").decode() for name in (r"| \<b\> |", r"50%\_a\&b"))


def test_the_latex_tables_have_labels_and_fit_two_columns(tmp_path):
    needs("pdflatex")
    symbols = "".join(chr(c) for c in [*range(0x391, 0x3AA), *range(0x3B1, 0x3CA)]) + "≥≤≠≈∞→"
    report = document((*AWKWARD_NAMES[:2], "org/WIDE_MODEL-" * 6, symbols))
    rows = [[f"Row {n} " + "and so on " * (n % 20), *map(figure, range(20))] for n in range(90)]
    long = Table("long", "Long", ["Name", *["Figure"] * 20], rows)
    tables = FILES["tables.tex"].write(
        replace(report, sections=[*report.sections, Section("", [long])])
    )

    assert b"LuaLaTeX" not in tables
    assert tables.count(rb"\label{tab:") == tables.count(rb"\begin{table")
    assert "Row 89" in compiled_in_two_columns(tables.decode(), tmp_path)


def test_the_pdf_is_dated_and_prints_cjk_without_the_machines_fonts(monkeypatch):
    needs("pdftotext")
    monkeypatch.setattr(typst, "compile", partial(typst.compile, ignore_system_fonts=True))
    chart = Chart("c", "A plot", interval_plot(["한국어"], [Panel("かな", 0, [(1, 0, 2)])]))
    pdf = FILES["report.pdf"].write(
        Document("简体", [Section("繁體", [chart])], made_on=date(2031, 3, 4))
    )
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert all(words in text for words in ("4 March 2031", "简体", "繁體", "한국어", "かな"))
    assert (
        b"NotoSansCJK" in subprocess.run(["pdffonts", "-"], input=pdf, capture_output=True).stdout
    )


def archive_of(task, between=False):
    answers = task_answers(task, AWKWARD_NAMES, between=between).assign(q_story="I am Ann")
    answers.loc[answers["worker"] == "w0", "status"] = "excluded"
    answers.loc[::17, "time"] = None
    plan = task_plan(task, AWKWARD_NAMES)
    stimuli = pd.DataFrame({"item": ["i0"]})
    content = write_archive(answers, stimuli=stimuli, design="{}", plan=plan, record=RECORD)
    return content, analyse(answers, plan)


@pytest.mark.parametrize("task", ["verification", "preference"])
def test_an_archive_gives_the_same_numbers_without_free_text(task):
    content, findings = archive_of(task)
    again = analyse_file(io.BytesIO(content)).findings
    assert again.to_json() == findings.to_json()
    assert again.breakdowns == findings.breakdowns
    assert b"Ann" not in zipfile.ZipFile(io.BytesIO(content)).read("answers.csv")


@pytest.mark.parametrize(("task", "between"), [("decision", True), ("preference", False)])
def test_the_archives_r_script_gives_the_same_numbers(task, between, tmp_path):
    needs("Rscript")
    content, findings = archive_of(task, between)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    done = subprocess.run(["Rscript", "replicate.R"], cwd=tmp_path, capture_output=True, text=True)
    if "there is no package" in done.stderr:
        pytest.skip("needs R's lmerTest and sandwich")
    assert done.returncode == 0, done.stderr
    ours = findings.to_json()["outcomes"]
    rows = pd.read_csv(tmp_path / "replicated.csv").to_dict("records")
    assert len(rows) == 3 * len(ours)
    for row in rows:
        assert row.pop("against") == "'=1+1"
        found = ours[row.pop("outcome")][row.pop("condition")]
        assert {key: found[key] for key in row} == pytest.approx(row, rel=1e-3, abs=1e-6)


def test_r_fits_the_plans_family(tmp_path):
    needs("Rscript")
    plan = task_plan("simulation", family="ordinal")
    plan = plan.model_copy(update={"outcomes": plan.outcomes[:2]})
    answers, stimuli = task_answers("simulation"), pd.DataFrame({"item": ["i0"]})
    content = write_archive(answers, stimuli=stimuli, design="{}", plan=plan, record=RECORD)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    subprocess.run(["Rscript", "replicate.R"], cwd=tmp_path, capture_output=True, check=True)
    theirs = pd.read_csv(tmp_path / "replicated.csv")
    findings = analyse(answers, plan)
    ours = [each.headline.estimate for result in findings.outcomes for each in result.comparisons]
    assert list(theirs["estimate"]) == pytest.approx(ours, abs=0.02)

    tables = {t.key: t for t in build_report(findings, RECORD, with_charts=False).tables}
    effects = dict(
        zip(tables["2-conf-effects"].header, tables["2-conf-effects"].rows[1], strict=True)
    )
    means = answers.groupby("condition")["conf"].mean()
    assert effects["Log odds"].value == pytest.approx(theirs["estimate"][3], abs=0.02)
    assert effects["Difference"].value == pytest.approx(means["c"] - means["a"], abs=0.06)
    models = [row[1] for row in tables["2-conf-check"].rows[:2]]
    assert models == ["Ordinal mixed model", "Full mixed model"]


def test_choices_are_ranked_under_the_verdict():
    answers = task_answers("preference")
    result = build_report(analyse(answers, task_plan("preference")), RECORD, with_charts=False)
    ranking = result.tables[0]
    winners = answers["condition"].where(answers["first_chosen"], answers["other"]).value_counts()
    assert [(row[0], row[5].value) for row in ranking.rows] == list(winners.items())
    assert f"first won {answers['first_chosen'].mean():.0%}" in ranking.notes[1]


def test_a_damaged_or_newer_archive_is_refused():
    archive = zipfile.ZipFile(io.BytesIO(archive_of("preference")[0]))
    files = {name: archive.read(name).decode() for name in archive.namelist()}
    newer = json.dumps(json.loads(files["analysis.json"]) | {"format": 2})
    changes = {
        "Upgrade studyplatform": files | {"analysis.json": newer},
        "no readable answers.csv": {"analysis.json": files["analysis.json"]},
        "“x” under condition": files | {"answers.csv": files["answers.csv"].replace("<b>", "x")},
    }
    for message, changed in changes.items():
        with pytest.raises(InputError, match=message):
            analyse_file(io.BytesIO(zipped(changed)))


def test_latex_says_what_other_scripts_need():
    assert "% Needs LuaLaTeX" in written("tables.tex").decode()


def test_a_hash_can_be_copied_from_the_pdf():
    needs("pdftotext")
    digest = "0123456789abcdef" * 4
    table = Table("plan", "Plan", ["What", "Plan"], [["SHA-256 of design.json", digest]])
    pdf = FILES["report.pdf"].write(Document("T", [Section("S", [table])]))
    done = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True)
    assert digest in done.stdout.decode()


@pytest.mark.parametrize("task", ["simulation", "preference"])
def test_r_adjusts_over_all_pairs_when_the_archive_does(task, tmp_path):
    needs("Rscript")
    plan = task_plan(task, all_pairs=True)
    plan = plan.model_copy(update={"outcomes": plan.outcomes[:1]})
    answers, stimuli = task_answers(task), pd.DataFrame({"item": ["i0"]})
    content = write_archive(answers, stimuli=stimuli, design="{}", plan=plan, record=RECORD)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    done = subprocess.run(["Rscript", "replicate.R"], cwd=tmp_path, capture_output=True, text=True)
    if "there is no package" in done.stderr:
        pytest.skip("needs lmerTest and sandwich")
    theirs = pd.read_csv(tmp_path / "replicated.csv")
    ours = analyse(answers, plan).outcomes[0].comparisons
    assert list(theirs["condition"] + theirs["against"]) == ["ba", "ca", "cb"]
    assert list(theirs["p_holm"]) == pytest.approx([c.headline_holm for c in ours], rel=1e-2)
