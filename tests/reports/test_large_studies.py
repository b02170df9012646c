from io import BytesIO
from zipfile import ZipFile, is_zipfile

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from evaluation.jobs.runner import run_job
from evaluation.models import Job, Participant
from evaluation.models.reports import PreparedReport
from evaluation.reports.downloads import StudyReport
from evaluation.reports.looks import look_now
from evaluation.workflows.privacy import erase_participant
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr("evaluation.reports.prepared.LARGE", 2)
    monkeypatch.setattr("evaluation.reports.answer_frame.ROWS_PER_PART", 5)


def filled(client, people):
    study = make_study()
    for number in range(people):
        Person(client, study).start().finish(confidence=number + 1)
    return study


def results(client, study):
    return soup(client.get(reverse("study-results", args=[study.pk]))).get_text(" ")


def parts(client, study, name):
    return list(client.get(reverse("study-download", args=[study.pk, name])).streaming_content)


def test_raw_answers_stream_in_parts_that_make_one_file(admin_client, monkeypatch):
    study = filled(admin_client, 4)
    streamed = parts(admin_client, study, "answers.csv")
    assert [part.count(b"\r\n") for part in streamed] == [6, 5, 2]

    monkeypatch.setattr("evaluation.reports.answer_frame.ROWS_PER_PART", 100)
    assert [b"".join(streamed)] == parts(admin_client, study, "answers.csv")


def test_a_job_makes_the_report_and_an_erasure_replaces_it(admin_client, monkeypatch):
    study = filled(admin_client, 4)
    assert "Making the report" in results(admin_client, study)
    assert "Making the report" in results(admin_client, study)
    run_job(Job.objects.get().pk)
    expected, kept = StudyReport(study).file("tables.md"), PreparedReport.objects.get().files.name

    with monkeypatch.context() as no_fitting:
        no_fitting.delattr("evaluation.reports.downloads.findings_of")
        assert "Table 8" in (page := results(admin_client, study))
        assert "Making the report" not in page
        assert parts(admin_client, study, "tables.md") == [expected]

    erase_participant(participant=Participant.objects.first())
    assert not default_storage.exists(kept)
    look_now(study=study, actor="admin")
    assert b"were erased" in parts(admin_client, study, "tables.md")[0]
    assert "Making the report" in results(admin_client, study)


def test_while_collecting_only_another_look_makes_it_again(admin_client):
    study = filled(admin_client, 2)
    look_now(study=study, actor="admin")
    results(admin_client, study)
    Person(admin_client, study).start().finish()
    results(admin_client, study)
    assert Job.objects.count() == 1

    look_now(study=study, actor="admin")
    results(admin_client, study)
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == [
        "cancelled",
        "queued",
    ]


def test_a_report_that_is_out_of_date_leaves_no_file(admin_client):
    study = filled(admin_client, 2)
    look_now(study=study, actor="admin")
    results(admin_client, study)
    run_job(Job.objects.get().pk)
    kept = PreparedReport.objects.get().files.name
    look_now(study=study, actor="admin")
    results(admin_client, study)
    assert not default_storage.exists(kept)


def test_a_kept_pack_loses_its_trials_once_the_texts_are_sensitive(admin_client, monkeypatch):
    study = filled(admin_client, 4)
    results(admin_client, study)
    run_job(Job.objects.get().pk)
    assert b"a-trial-with" in parts(admin_client, study, "reviewer-pack.zip")[0]
    monkeypatch.setattr("evaluation.models.ExplanationSet.sensitive", True)
    assert b"a-trial-with" not in parts(admin_client, study, "reviewer-pack.zip")[0]


def test_a_browser_waits_for_table8_and_the_archive_which_need_no_models(admin_client, monkeypatch):
    study, names = filled(admin_client, 4), ["table8.csv", "archive.zip"]
    expected = [members(parts(admin_client, study, name)[0]) for name in names]
    assert not Job.objects.exists()  # A script gets the file at once.

    def in_browser(route):
        address = reverse(route, args=[study.pk, "archive.zip"])
        return admin_client.get(address, headers={"Accept": "text/html"}, follow=True)

    assert "Making the file" in in_browser("study-download").text
    assert "Waiting for a worker" in in_browser("study-download-progress").text
    monkeypatch.delattr("evaluation.reports.downloads.findings_of")
    run_job(Job.objects.get().pk)
    assert Job.objects.get().state == "failed"
    assert in_browser("study-download-progress").status_code == 205
    assert "The file is ready" in in_browser("study-download-wait").text
    assert in_browser("study-download")["Content-Type"] == "application/zip"
    with monkeypatch.context() as no_reading:
        no_reading.delattr("evaluation.reports.downloads.visible_answers")
        assert [members(parts(admin_client, study, name)[0]) for name in names] == expected

    kept_name = PreparedReport.objects.get().files.name
    erase_participant(participant=Participant.objects.first())
    assert not default_storage.exists(kept_name)


def members(content):
    if not is_zipfile(BytesIO(content)):
        return content
    with ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
