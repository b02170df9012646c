"""The reviewer pack, and what else a study's command writes for a paper."""

import io
import re
import subprocess
import zipfile
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.db.models import F

from analysis.any_file import analyse_file
from analysis.report.formats import to_text
from evaluation.collection.quality import exclude
from evaluation.reports.downloads import StudyReport
from evaluation.reports.pack.people import People
from evaluation.studies.launch import close_study
from evaluation.studies.progress import study_progress
from evaluation.workflows.privacy import erase_participant
from tests.evaluation.test_phases import decision_study
from tests.recruiting.conftest import market  # noqa: F401
from tests.reports.test_study_reports import command, download
from tests.support.latex import compiled_in_two_columns
from tests.support.samples import (
    FULL_SITTING,
    Person,
    imported_study,
    make_study,
    table_study,
)
from tests.support.screens import ANSWERS, error_span_study, study_of_everything

pytestmark = pytest.mark.django_db


def answer_to(number, text):
    return re.search(rf"\*\*{re.escape(number)} .*\n\n(.*)", text)[1]


def test_the_pack_says_what_was_planned_and_what_happened(client, admin_client, tmp_path):
    study = imported_study(tmp_path, items=8, task="simulation", **FULL_SITTING)
    for role in ("Student", "Student", "Other", "Other"):
        Person(client, study).start().finish(q_role=role, q_notes="I am Ann")
    exclude(participation=study.participations.latest("pk"), reason="50% of #1 & a_friend")
    with pytest.raises(CommandError, match="--look-now"):
        command("study", "pack", study.pk)
    close_study(study=study)
    folder = Path(command("study", "pack", study.pk, "--out", tmp_path / "pack")["pack"]).parent
    text = (folder / "pack.md").read_text(encoding="utf-8")

    assert answer_to("3.2.1", text).startswith("3, who gave 12 answers")
    assert "2 practice trials, with feedback; 1 comprehension question" in answer_to("3.2.4", text)
    assert study.frozen_hash in answer_to("3.3.1", text)
    assert "Excluded by a researcher: 1" in answer_to("3.3.3.2", text)
    assert answer_to("4.2.1", text).startswith("Objective")
    assert answer_to("4.3.4", text) == "Animals, Cooking, Music."
    assert all("To complete" in answer_to(each, text) for each in ("1.1.1", "3.2.2.2", "D4"))
    assert "| Your role? | Student | 2 | 67% |" in text
    assert "I am Ann" not in text
    screens = text.partition("## Instructions and screens")[2]
    for title in ("Consent", "A practice trial", "An attention check", "A trial with secret-apt"):
        assert f"### {title}\n" in screens
    assert "It simply seemed so." in screens
    assert "Murky … Clear" in screens

    latex = "".join((folder / f"{name}.tex").read_text("utf-8") for name in ("methods", "appendix"))
    assert "50% of #1 & a" in " ".join(compiled_in_two_columns(latex, tmp_path).split())
    from_site = zipfile.ZipFile(
        io.BytesIO(download(admin_client, study, "reviewer-pack.zip").getvalue())
    )
    assert from_site.read("pack.md").decode() == text
    assert b"<script" not in from_site.read("screens/02-instructions.html")


def test_every_format_and_question_goes_into_the_pack_as_text(client, tmp_path):
    study = study_of_everything(tmp_path, wording={"title": "東京 🚀 " * 30})
    while not study_progress(study).full:
        Person(client, study).start().finish(**ANSWERS)
    pack = StudyReport(study).pack
    sizes = re.findall(r"\*\*4\.3\.3 .*\n\n(.*)", pack["pack.md"])
    assert {"2.", "3.", "101."} <= set(sizes)
    stand_ins = pack["main.tex"].split("{booktabs}")[1].split(r"\begin")[0]
    assert "alert(1)" in compiled_in_two_columns(pack["appendix.tex"], tmp_path, stand_ins)
    assert not any("<script" in html for name, html in pack.items() if name.endswith(".html"))


def test_a_sensitive_studys_pack_holds_no_stimulus(client):
    care = {"ethics_approval": "Board 7", "content_warning": "Grim", "support_contacts": "Call us"}
    study = make_study(show_document=True, sensitive=True, **care)
    Person(client, study).start().finish()
    pack = StudyReport(close_study(study=study)).pack
    assert answer_to("D4", pack["pack.md"]) == "Board 7"
    assert "Grim" in pack["pack.md"]
    assert not any("Hidden document" in each for each in pack.values() if isinstance(each, str))


@pytest.mark.parametrize("market", ["prolific"], indirect=True)
def test_hourly_pay_is_from_the_time_that_people_took(market):  # noqa: F811
    market.launch(countries=["GB"])
    market.complete(), market.complete()
    market.study.participations.update(started_at=F("finished_at") - timedelta(minutes=6))
    pay = answer_to("D2", StudyReport(market.study).pack["pack.md"])
    assert all(words in pay for words in ("Prolific", "1.50", "6.0 minutes", "15.00 an hour"))


def test_a_rating_study_is_reported_with_progress_and_in_its_own_terms(client, tmp_path):
    study = table_study(tmp_path, task="rating", questions=[{"name": "good", "text": "Good?"}])
    for number in range(4):
        Person(client, study).start().finish(q_good=number + 1)
    steps = []
    report = StudyReport(study, progress=lambda *step: steps.append(step))
    report.write(tmp_path / "out")

    assert [done for done, _ in steps] == sorted(done for done, _ in steps)
    assert "Fitting Rating: good to 12 answers" in dict(steps).values()
    archive = zipfile.ZipFile(tmp_path / "out" / "archive.zip")
    words = [to_text(report.document), report.pack["pack.md"], archive.read("codebook.md").decode()]
    assert not re.findall(r"(?i)explanation|topic|model's (?:label|prob)", " ".join(words))


def test_the_command_shows_its_progress(client, tmp_path, capsys):
    study = make_study()
    call_command("study", "report", study.pk, "--out", tmp_path, "--json")
    assert "% |" in capsys.readouterr().err


@pytest.mark.parametrize("main", ["correct_change", "correct"])
def test_an_outcome_of_phases_is_the_same_from_every_file(client, tmp_path, main):
    phases = [{"name": "before", "hide": ["label", "why"]}, {"name": "after"}]
    study = decision_study(tmp_path, phases=phases, main_outcome=main, raters=4)
    for number in range(8):
        person = Person(client, study).start()
        for trial in range(8):
            person.answer(label="AB"[(number * number + trial * number // 3 + trial) % 3 == 0])
    report = StudyReport(study)
    expected = report.findings.outcomes[0]
    for name in ("answers.csv", "archive.zip"):
        again = analyse_file(io.BytesIO(report.file(name)), baseline="alone").findings.outcomes[0]
        assert [(s.n, s.mean) for s in again.summaries.values()] == [
            (s.n, s.mean) for s in expected.summaries.values()
        ]
    if expected.outcome.minus:
        zipfile.ZipFile(io.BytesIO(report.file("archive.zip"))).extractall(tmp_path)
        subprocess.run(["Rscript", "replicate.R"], cwd=tmp_path, capture_output=True, check=True)
        theirs = pd.read_csv(tmp_path / "replicated.csv").iloc[0]
        ours = expected.comparisons[0].headline
        assert (theirs["estimate"], theirs["se"]) == pytest.approx(
            (ours.estimate, ours.se), abs=1e-3
        )


def test_marking_words_is_annotation_and_no_scale(tmp_path):
    text = StudyReport(error_span_study(tmp_path)).pack["pack.md"]
    assert answer_to("4.3.3", text) == "Not a fixed set of values."
    assert answer_to("4.3.8", text) == "Annotation of the output."


@pytest.mark.parametrize("market", ["prolific"], indirect=True)
def test_the_listings_filters_are_those_that_were_sent(market):  # noqa: F811
    earlier = market.launch().study
    market.launch({"keep_out": [earlier.pk]}, explicit=True)
    audience = People(market.study, set()).audience
    assert "earlier studies" in audience and "explicit content" in audience


def test_someone_who_withdrew_is_in_no_median_and_an_erased_exclusion_is_still_told(client):
    care = {"ethics_approval": "Board 7", "content_warning": "Grim", "support_contacts": "Call us"}
    study = make_study(sensitive=True, **care)
    Person(client, study).start().finish()
    study.participations.update(started_at=F("finished_at") - timedelta(minutes=6))
    finisher = study.participations.get()
    Person(client, study).start().answer(leave="yes")
    exclude(participation=finisher, reason="A friend")
    erase_participant(participant=finisher.participant)
    report = StudyReport(close_study(study=study))
    assert dict(report.record.pay)["Median sitting"] == "6.0 minutes"
    assert "checks by hand" in answer_to("3.3.3.1", report.pack["pack.md"])
    assert "erased sittings: 1" in answer_to("3.3.3.2", report.pack["pack.md"])
