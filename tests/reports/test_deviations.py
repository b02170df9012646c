"""What a report says happened was recorded when it happened."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from evaluation.collection.quality import exclude, include
from evaluation.models import AuditEntry, Study
from evaluation.reports.downloads import StudyReport
from evaluation.reports.looks import look_now
from evaluation.studies.launch import close_study
from evaluation.workflows.privacy import erase_participant
from tests.reports.test_study_reports import command, download, results
from tests.support.samples import Person, make_study

pytestmark = pytest.mark.django_db
AFTER_READING = "after the results had been read"


def deviations(study):
    return " ".join(StudyReport(Study.objects.get(pk=study.pk)).record.deviations)


def finish(client, study, people):
    for _ in range(people):
        Person(client, study).start().finish()
    return list(study.participations.order_by("pk"))


def closed_with_one_working(client):
    study = make_study()
    finish(client, study, 3)
    late = Person(client, study).start()
    close_study(study=study)
    late.finish()
    return study


def test_an_early_close_stays_when_late_finishers_fill_the_study(client):
    study = closed_with_one_working(client)
    close_study(study=study)
    assert deviations(study).count("closed with 9 of 12 planned") == 1


def test_an_exclusion_does_not_turn_a_full_close_into_an_early_one(client):
    study = make_study()
    first, *_ = finish(client, study, 4)
    close_study(study=study)
    exclude(participation=first, reason="A friend")
    assert "A friend" in deviations(study)
    assert "closed" not in deviations(study)


@pytest.mark.parametrize("way", ["page", "download", "command"])
def test_an_exclusion_after_reading_is_disclosed(client, admin_client, tmp_path, way):
    study = make_study()
    results(admin_client, study)  # There is nothing to read yet.
    first, second, *_ = finish(client, study, 4)
    close_study(study=study)
    download(admin_client, study, "preregistration.md")
    exclude(participation=first, reason="Blind")
    assert AFTER_READING not in deviations(study)

    {
        "page": lambda: results(admin_client, study),
        "download": lambda: download(admin_client, study, "answers.csv").getvalue(),
        "command": lambda: command("study", "report", study.pk, "--out", tmp_path),
    }[way]()
    exclude(participation=second, reason="Spoils it")
    blind, informed = StudyReport(study).record.deviations[:2]
    assert AFTER_READING not in blind
    assert AFTER_READING in informed


def test_erasure_removes_the_reason_and_keeps_the_fact(client):
    study = make_study()
    first, second, *_ = finish(client, study, 3)
    look_now(study=study, actor="ann")
    exclude(participation=first, reason="Lives next door")
    erase_participant(participant=first.participant)
    erase_participant(participant=second.participant)
    erase_participant(participant=second.participant)

    assert f"excluded by a researcher {AFTER_READING}" in deviations(study)
    assert "no result: 2, of which 2 after the results" in deviations(study)
    assert "next door" not in deviations(study) + str(list(study.events.values()))


def test_each_exclusion_of_one_person_is_listed(client):
    study = make_study()
    first, *_ = finish(client, study, 4)
    exclude(participation=first, reason="One")
    results_read = StudyReport(close_study(study=study)).answers
    include(participation=first)
    exclude(participation=first, reason="Two")
    one, _, two, *_ = StudyReport(study).record.deviations
    assert len(results_read) == 12
    assert f"“One” That was undone {AFTER_READING}." in one
    assert two.endswith("“Two”")


def test_a_look_counts_the_people_whom_it_shows(client, admin_client):
    study = make_study(raters=2)
    first, *_ = finish(client, study, 3)
    admin_client.post(reverse("study-look", args=[study.pk]))
    finish(client, study, 2)
    exclude(participation=first, reason="A friend")

    page = results(admin_client, study)
    assert "6 answers from 2 raters" in page.text
    assert "Below are the 6 " in page.select_one("#look").text
    assert "Finished, and counted2" in page.select_one("#flow").text
    assert "Finished after the look2" in page.select_one("#flow").text


def recover_events():
    apps.get_model("evaluation", "StudyEvent").objects.all().delete()
    migration = import_module("evaluation.migrations.0005_events_of_earlier_studies")
    migration.recover_events(apps, None)


def test_a_study_from_before_events_gets_them_from_its_dates_and_audit_log(client):
    early, full = closed_with_one_working(client), make_study()
    first, second, *_ = finish(client, full, 4)
    close_study(study=full)

    def logged(action, *detail):
        subject = ", ".join([f"Study {full.pk}", full.name, *detail])
        AuditEntry.objects.create(project=full.project, actor="a", action=action, subject=subject)

    exclude(participation=first, reason="A friend")
    logged("person exclude", first.participant.pseudonym)
    logged("study download report.pdf")
    logged("person exclude", second.participant.pseudonym)
    erase_participant(participant=second.participant)
    logged("person erase", second.participant.pseudonym)
    recover_events()

    assert "closed with 9 of 12 planned" in deviations(early)
    friend, erased, *rest = StudyReport(full).record.deviations
    assert "“A friend”" in friend
    assert "was not recorded" in friend
    assert AFTER_READING in erased
    assert "closed" not in str(rest)


@pytest.mark.parametrize(
    ("people", "logged", "told"),
    [
        (4, "study report", AFTER_READING),
        (4, "study pause", "was not recorded"),
        (1, "", "friend"),
    ],
)
def test_an_exclusion_after_the_upgrade_allows_for_readings_before_it(client, people, logged, told):
    study = make_study()
    first, *_ = finish(client, study, people)
    subject = f"Study {study.pk}, {study.name}"
    study.project.audit.create(actor="command", action=logged, subject=subject)
    recover_events()
    exclude(participation=first, reason="A friend")
    exclusion = deviations(study)
    assert told in exclusion and ("read" in exclusion) == (people == 4)
