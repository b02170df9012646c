import csv
import io
import json
import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from analysis.any_file import analyse_file
from analysis.report import build_report
from analysis.report.document import Chart, Table
from evaluation.collection.quality import exclude, include
from evaluation.models import AuditEntry, Stimulus, Study
from evaluation.reports.downloads import StudyReport, write_downloads
from evaluation.reports.results import study_table8
from evaluation.studies.launch import close_study, pause_study
from evaluation.studies.progress import study_progress
from tests.support.samples import Person, hidden_fields, make_study, soup

pytestmark = pytest.mark.django_db


def read_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def download(client, study, name):
    return client.get(reverse("study-download", args=[study.pk, name]))


def results(client, study):
    return soup(client.get(reverse("study-results", args=[study.pk])))


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def test_table8_puts_each_answer_under_its_own_condition(client):
    study = make_study(raters=2)
    rich = {str(stimulus) for stimulus in Stimulus.objects.filter(condition__name="secret-rich")}
    for _ in range(8):
        person = Person(client, study).start()
        while not person.code:
            if soup(person.page).select_one(".explanation").text in rich:
                person.answer(fits="yes", confidence=5, page_ms=3000)
            else:
                person.answer(fits="no", confidence=2, page_ms=8000)

    assert [(r.pred.value, r.conf.value, r.time.value) for r in study_table8(study).rows] == [
        (0, 2, 8),
        (2, 5, 3),
    ]


def test_the_raw_export_has_everyone_and_the_table_only_finishers(client, tmp_path):
    study = make_study()
    Person(client, study, "student-17").start().finish()
    Person(client, study).start().answer()
    write_downloads(close_study(study=study), tmp_path)

    answers = read_rows((tmp_path / "answers.csv").read_bytes())
    assert [(row["status"], row["counted"]) for row in answers] == [
        *[("completed", "1")] * 3,
        ("working", "0"),
    ]
    assert "student-17" not in str(answers)
    assert sum(int(r["answers"]) for r in read_rows((tmp_path / "table8.csv").read_bytes())) == 3
    assert analyse_file(tmp_path / "answers.csv", baseline="secret-plain").findings.answers == 3


def test_the_report_says_when_raters_are_only_visits(client):
    study = make_study(block_size=1)
    Person(client, study).start().finish()
    assert "a visit, not a person" not in str(StudyReport(study).record.notes)

    form = hidden_fields(client.get(study.entry_path)) | {"consent": "yes"}
    visitor = Person(client, study)
    visitor.address = client.post(study.entry_path, form).url
    visitor.page = client.get(visitor.address)
    visitor.finish()
    assert "a visit, not a person" in str(StudyReport(study).record.notes)


@pytest.mark.parametrize("paused", [False, True])
def test_a_running_study_shows_only_its_plan(client, admin_client, tmp_path, paused):
    study = make_study(questionnaire=[{"name": "age", "text": "Age?"}])
    Person(client, study).start().finish()
    study = pause_study(study=study) if paused else study

    assert not results(admin_client, study).select(".report")
    given = [n for n in StudyReport(study).downloads if download(admin_client, study, n).streaming]
    assert given == ["preregistration.md", "design.json"]
    with pytest.raises(CommandError, match="--look-now"):
        command("study", "report", study.pk, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert not study.looks.exists()


def test_a_look_is_logged_and_shows_nothing_that_came_later(client, admin_client, tmp_path):
    study = make_study()
    Person(client, study).start().finish()
    slower = Person(client, study).start().answer()
    assert admin_client.get(reverse("study-look", args=[study.pk])).status_code == 405
    admin_client.post(reverse("study-look", args=[study.pk]))
    slower.finish()

    assert AuditEntry.objects.filter(action="Looked at the results.", actor="admin").count() == 1
    assert "with 3 of 12 planned" in results(admin_client, study).select_one("#deviations").text
    assert len(read_rows(download(admin_client, study, "answers.csv").getvalue())) == 3
    report = command("study", "report", study.pk, "--look-now", "--out", tmp_path)
    assert report["answers"] == 6
    assert sum("were looked at" in each for each in report["deviations"]) == 2


def test_a_study_without_answers_says_so_in_every_file(admin_client, tmp_path):
    study = make_study()
    assert "no answers to count yet" in results(admin_client, study).text
    write_downloads(study, tmp_path)
    assert analyse_file(tmp_path / "archive.zip").findings.answers == 0


@pytest.mark.parametrize("task", ["verification", "simulation", "decision", "preference"])
def test_each_task_reports_its_deviations_and_its_archive_agrees(client, task):
    questions = [{"name": "clear", "text": "Clear?"}, {"name": "why", "text": "?", "kind": "text"}]
    study = make_study(task=task, raters=3, questions=questions)
    for number in range(4):
        Person(client, study).start().finish(confidence=number + 1, q_why="I am Ann")
    exclude(participation=study.participations.earliest("pk"), reason="<b>A friend</b>")
    report = StudyReport(close_study(study=study))

    found = report.findings.to_json()
    assert next(iter(found["outcomes"])) == study.design.main_outcome
    assert (found["table8"] is not None) == (task == "verification")
    totals = [
        sum(each["n"] for each in found[key]["q_clear"].values())
        for key in ("outcomes", "outcomes_with_excluded")
    ]
    assert totals == [9, 12]
    excluded, closed = report.record.deviations
    assert "outside the rules: “<b>A friend</b>”" in excluded
    assert f"closed with 9 of {study.planned_answers} planned" in closed
    assert analyse_file(io.BytesIO(report.file("archive.zip"))).findings.to_json() == found


@pytest.mark.parametrize("sensitive", [False, True])
def test_a_sensitive_studys_archive_holds_no_text(client, monkeypatch, sensitive):
    study = make_study(show_document=True)
    Person(client, study).start().finish()
    monkeypatch.setattr(Study, "sensitive", property(lambda _: sensitive, lambda *_: None))
    archive = zipfile.ZipFile(io.BytesIO(StudyReport(close_study(study=study)).file("archive.zip")))
    text = " ".join(archive.read(name).decode() for name in archive.namelist())

    first, second, *_ = Stimulus.objects.first().content["keywords"]
    traces = ["Hidden document", f"{first}, {second}", f'"{first}"']
    assert [trace in text for trace in traces] == [not sensitive] * 3
    assert ("texts are sensitive" in text) == sensitive


def test_erased_sittings_are_a_deviation(client):
    study = make_study()
    Person(client, study).start().finish()
    assert StudyReport(study).record.deviations == []
    study.participations.update(state="erased")
    assert "erased, and are in no result: 1" in StudyReport(study).record.deviations[0]


def test_the_preregistration_gains_its_hash_at_launch():
    plan = {"main_outcome": "pred", "exclude_when": ["speeding"], "equivalence_margin": 0.05}
    draft = command("study", "preregister", make_study(launch=False, **plan).pk)["preregistration"]
    assert all(words in draft for words in ("a draft", "Yes rate", "below 1 s", "±0.05"))
    study = make_study(**plan)
    assert study.frozen.sha256 in command("study", "preregister", study.pk)["preregistration"]


def test_faithfulness_stands_beside_the_ratings(client):
    study = make_study()
    study.conditions.filter(name="secret-rich").update(faithfulness={"sufficiency": 0.125})
    Person(client, study).start().finish()
    tables = {table.key: table for table in StudyReport(close_study(study=study)).document.tables}
    assert [str(row[-1]) for row in tables["faithfulness"].rows] == ["–", "0.125"]


@pytest.mark.parametrize("replaced", [False, True])
def test_an_undone_exclusion_leaves_its_trace(client, replaced):
    study = make_study()
    for _ in range(4):
        Person(client, study).start().finish()
    first = study.participations.earliest("pk")
    exclude(participation=first, reason="Too harsh")
    if replaced:
        Person(client, study).start().finish()
    include(participation=first)
    report = StudyReport(study)

    [deviation] = report.record.deviations
    assert "“Too harsh” That was undone" in deviation
    assert ("“Excluded too”" in deviation) == replaced
    for findings in (
        report.findings,
        analyse_file(io.BytesIO(report.file("archive.zip"))).findings,
    ):
        assert findings.answers == 12
        widened = [sum(s.n for s in each.summaries.values()) for each in findings.with_excluded]
        assert widened == [15] * 3 * replaced


def test_all_pairs_is_a_deviation_that_the_archive_remembers(client):
    study = make_study(conditions=3, raters=1)
    while not study_progress(study).full:
        Person(client, study).start().finish()
    planned, every = StudyReport(study), StudyReport(study, all_pairs=True)
    assert planned.record.deviations == []
    assert ["all pairs" in each for each in every.record.deviations] == [True]
    for report, asked in ((every, False), (every, True), (planned, True)):
        again = analyse_file(io.BytesIO(report.file("archive.zip")), all_pairs=asked)
        assert len(again.findings.outcomes[0].comparisons) == 3
        assert again.record.deviations == every.record.deviations


def test_a_worded_scale_keeps_its_ends(client):
    question = {"name": "clear", "text": "How clear was it?", "low": "Murky", "high": "Limpid"}
    study = make_study(questions=[question])
    Person(client, study).start().finish(q_clear=3)
    report = StudyReport(close_study(study=study))
    again = analyse_file(io.BytesIO(report.file("archive.zip")))
    for document in (report.document, build_report(again.findings, again.record)):
        [section] = [each for each in document.sections if "clear" in each.title]
        means, chart = (
            next(block for block in section.blocks if isinstance(block, kind))
            for kind in (Table, Chart)
        )
        assert "from 1 (Murky) to 5 (Limpid)" in means.notes[0]
        assert "from 1 (Murky) to 5 (Limpid)" in chart.caption
    assert "from 1 (Murky) to 5 (Limpid)" in report.file("preregistration.md").decode()
    assert (
        "from 1 (Not confident at all) to 5 (Very confident)" in report.file("tables.md").decode()
    )


@pytest.mark.parametrize(
    ("task", "main"),
    [("simulation", "correct"), ("decision", "under_reliance"), ("verification", "time")],
)
def test_the_raw_answers_analysed_again_headline_the_main_outcome(client, task, main):
    study = make_study(task=task, main_outcome=main)
    for number in range(4):
        Person(client, study).start().finish(page_ms=2000 + 500 * number)
    report = StudyReport(study)
    again = analyse_file(io.BytesIO(report.file("answers.csv")), baseline="secret-plain")
    first, expected = again.findings.outcomes[0], report.findings.outcomes[0]
    assert first.outcome.name == main
    assert first.summaries == expected.summaries
