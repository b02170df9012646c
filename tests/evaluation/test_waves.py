import json
from collections import Counter
from io import StringIO
from unittest.mock import patch

import pytest
from django.core.management import call_command
from django.urls import reverse

from analysis.archive import read_archive
from analysis.findings import analyse
from evaluation.collection.quality import exclude
from evaluation.design.waves import split_items
from evaluation.errors import Refused
from evaluation.jobs.runner import run_job
from evaluation.models import Job, Study, Trial
from evaluation.recruiting.launching import go_past_pilot
from evaluation.reports.downloads import StudyReport
from evaluation.reports.looks import look_now
from evaluation.reports.plans import preregistration
from evaluation.studies.launch import close_study
from evaluation.workflows import waves
from evaluation.workflows.rehearsal import start_rehearsal
from tests.recruiting import conftest as recruiting_fixtures
from tests.recruiting.market import only_prolific
from tests.support.samples import Person, soup, stimulus_rows, table_study

market = recruiting_fixtures.market
pytestmark = pytest.mark.django_db(transaction=True)
QUESTIONS = [{"name": "good", "text": "Good?", "points": 5}]


@pytest.fixture(autouse=True)
def no_broker():
    with patch("evaluation.jobs.queue._send"):
        yield


def waved(tmp_path, **design):
    """Three waves, each of two people who rate six items."""
    design = {"waves": 3, "block_size": 6, "questions": QUESTIONS} | design
    return table_study(tmp_path, stimulus_rows(18), **design)


def rate(client, study, lead):
    person = Person(client, study).start()
    while soup(person.page).select_one("#step"):
        item, side = map(int, person.text.split("Reply ")[1].split()[0].split("."))
        person.answer(q_good=1 + lead * side + (item + side * (item % 3 == 0)) % 2)


def sweep(study):
    waves.sweep_waves()
    for job in Job.objects.filter(kind="wave"):
        run_job(job.pk)
    study.refresh_from_db()


def fill_wave(client, study, lead=0):
    rate(client, study, lead)
    rate(client, study, lead)
    sweep(study)


@pytest.mark.parametrize(("items", "sizes"), [(120, [40, 20, 20, 20, 20]), (12, [3, 2, 3, 2, 2])])
def test_waves_take_whole_blocks_where_there_are_enough(items, sizes):
    split = split_items(range(items), waves=5, block_size=20, seed=0)
    assert list(map(len, split)) == sizes
    assert sorted(item for wave in split for item in wave) == list(range(items))


def test_a_clear_difference_stops_the_study_and_the_archive_repeats_its_report(client, tmp_path):
    study = waved(tmp_path)
    fill_wave(client, study, lead=3)
    assert (study.state, study.wave, study.blocks.count()) == ("closed", 1, 2)

    report = StudyReport(study)
    found = report.findings.to_json()
    assert found["waves"]["decisions"][0]["settled"] == {"secret-new": "success"}
    assert found["outcomes"]["q_good"]["secret-new"]["p"] < 0.05 / 9
    assert report.record.deviations == []
    assert b"stopped after wave 1 of 3" in report.file("report.html")
    answers, plan, _ = read_archive(report.file("archive.zip"), "archive.zip")
    assert analyse(answers, plan).to_json()["outcomes"] == found["outcomes"]


def test_outcomes_stay_hidden_between_waves_and_each_wave_is_as_frozen(
    client, admin_client, tmp_path
):
    study = waved(tmp_path, futility=False)
    frozen = study.frozen_hash
    fill_wave(client, study)
    assert (study.state, study.wave, study.blocks.count()) == ("open", 2, 4)
    for name in ("report.html", "answers.csv", "archive.zip", "reviewer-pack.zip"):
        with pytest.raises(Refused, match="wave 2 of up to 3"):
            StudyReport(study).file(name)
    with pytest.raises(Refused, match="nobody sees"):
        look_now(study=study)
    results = admin_client.get(reverse("study-results", args=[study.pk]))
    assert not soup(results).select("#look form, .verdict")
    assert "Done, and the study went on" in admin_client.get(study.get_absolute_url()).text
    assert "|z| reaches 2.77, 2.35 and 2.06" in preregistration(study).replace("\\", "")

    fill_wave(client, study)
    fill_wave(client, study)
    assert (study.state, study.frozen_hash) == ("closed", frozen)
    trials = Trial.objects.filter(block__study=study).order_by("block__number", "position")
    stored = list(trials.values_list("item__key", "stimuli__condition__name"))
    planned = json.loads(study.frozen.document)["blocks"]
    assert stored == [(t["item"], *t["conditions"]) for block in planned for t in block]
    for first in (0, 12, 24):
        assert set(Counter(item for item, _ in set(stored[first : first + 12])).values()) == {2}
    assert set(StudyReport(study).answers.groupby("wave").size()) == {12}


@pytest.mark.parametrize("job_is_waiting", [False, True])
def test_an_excluded_rater_is_replaced_before_the_wave_is_decided(client, tmp_path, job_is_waiting):
    study = waved(tmp_path)
    rate(client, study, 3)
    rate(client, study, 3)
    if job_is_waiting:
        waves.sweep_waves()
    exclude(participation=study.participations.first(), reason="Asleep")
    sweep(study)
    assert not study.wave_ends.exists()
    rate(client, study, 3)
    sweep(study)
    assert study.state == "closed"


def test_a_decision_stands_when_its_job_is_run_again(client, tmp_path):
    study = waved(tmp_path)
    with patch.object(waves, "store_blocks", side_effect=Refused("The disk is full.")):
        fill_wave(client, study)
    assert (study.wave, Job.objects.get().state) == (1, "failed")
    Job.objects.update(state="queued")
    with patch.object(waves, "decide_wave", side_effect=AssertionError):
        sweep(study)
    assert (study.wave, study.blocks.count()) == (2, 4)


def test_a_close_by_hand_is_the_last_look_and_a_deviation(client, tmp_path):
    study = waved(tmp_path)
    fill_wave(client, study)
    rate(client, study, 0)
    report = StudyReport(close_study(study=study))
    assert report.findings.outcomes[0].comparisons[0].headline.rule.fractions == (1 / 3, 1 / 2)
    assert "closed with 18 of 36" in report.record.deviations[0]


def test_a_recruiter_is_asked_only_for_the_waves_that_open(market):
    market.launch({"items": 6, "waves": 3, "futility": False})
    for places in (2, 4):
        assert market.recruitment.places == places
        market.complete(), market.complete()
        assert market.sync().arrive() is None
        sweep(market.study)
        market.sync(2)
    closed = close_study(study=market.study)
    assert market.sync(2).recruitment.places == 6
    assert len(market.paid()) == 4
    assert "no allowance" in StudyReport(closed).file("table8.tex").decode()


@only_prolific
def test_a_wave_that_fills_during_its_pilot_buys_no_more(market):
    market.launch({"items": 12, "waves": 2, "futility": False}, pilot=True)
    late = market.arrive().start().leave(timed_out=True)
    for _ in range(5):
        market.sync().complete()
    late.finish()
    sweep(market.study)
    assert (market.study.wave, market.sync(2).recruitment.places) == (2, 5)
    go_past_pilot(recruitment=market.recruitment)
    assert market.sync(2).arrive()


@pytest.mark.parametrize("recruiter", ["link", "prolific"])
def test_a_rehearsal_goes_through_the_waves(tmp_path, recruiter):
    rehearsal = start_rehearsal(study=waved(tmp_path, launch=False), recruiter=recruiter)
    with patch("evaluation.workflows.simulated_crowd.PLANTED_EFFECT", 0):
        run_job(rehearsal.rehearsal_job_id)
    rehearsal = Study.objects.get(pk=rehearsal.pk)
    assert rehearsal.rehearsal_job.done, rehearsal.rehearsal_job.message
    stops = [end.stops for end in rehearsal.wave_ends.all()]
    assert stops == [False] * (rehearsal.wave - 1) + [True] and rehearsal.wave > 1


def test_the_status_lists_the_waves_and_too_many_cannot_launch(tmp_path):
    study, out = waved(tmp_path, launch=False, waves=10), StringIO()
    with patch("evaluation.management.base.call_command"):
        call_command("study", "status", study.pk, "--json", stdout=out)
    status = json.loads(out.getvalue())
    assert status["blockers"] == ["18 items cannot fill 10 waves. Use at most 9."]
    assert sum(wave["answers"] for wave in status["waves"]) == status["planned_answers"] == 36
