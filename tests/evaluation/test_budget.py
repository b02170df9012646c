"""A ranking on a budget, a sample of the items, and the form's offer of the cheapest design."""

import json
import re
from collections import Counter
from unittest.mock import patch

import pytest
from django.urls import reverse

from evaluation.errors import Refused
from evaluation.jobs.runner import run_job
from evaluation.models import Job, Study, Trial
from evaluation.reports.downloads import StudyReport
from evaluation.reports.plans import preregistration
from evaluation.studies.extension import plan_extension
from evaluation.studies.launch import launch_study
from evaluation.workflows import waves
from evaluation.workflows.rehearsal import start_rehearsal
from tests.support.builder import Builder
from tests.support.samples import Person, soup, stimulus_rows, table_study

pytestmark = pytest.mark.django_db
ROWS = list(stimulus_rows(12, conditions=("weak", "middle", "twin", "strong")))


@pytest.fixture(autouse=True)
def no_broker():
    with patch("evaluation.jobs.queue._send"):
        yield


def budgeted(tmp_path, rows=ROWS, **design):
    design = {"task": "preference", "answer_budget": 72, "waves": 2, "block_size": 12} | design
    return table_study(tmp_path, rows, **design)


def fill_wave(client, study):
    """The later condition always wins, but between the two in the middle the item decides."""
    for _ in range(3):
        person = Person(client, study).start()
        while soup(person.page).select_one("#step"):
            (item, first), (_, second) = re.findall(r"Reply (\d+)\.(\d)", person.text)
            is_upset = {first, second} == {"1", "2"} and int(item) % 2
            person.answer(side="first" if (first > second) != is_upset else "second")
    waves.sweep_waves()
    for job in Job.objects.filter(kind="wave"):
        run_job(job.pk)
    study.refresh_from_db()


@pytest.mark.django_db(transaction=True)
def test_the_second_wave_goes_to_the_close_pair_and_the_report_ranks_all(admin_client, tmp_path):
    study, client = budgeted(tmp_path, raters=7), type(admin_client)()
    assert study.blocks.count() == len(json.loads(study.frozen.document)["blocks"]) == 3
    fill_wave(client, study)

    second = Trial.objects.filter(block__study=study, block__number__gt=3)
    met = Counter(frozenset(each.condition.name for each in t.stimuli.all()) for t in second)
    assert met.total() == 36
    assert met[frozenset({"middle", "twin"})] > 18
    assert "A budget of 72" in admin_client.get(study.get_absolute_url()).text
    fill_wave(client, study)

    found = StudyReport(study).findings.to_json()
    order = [row["condition"] for row in found["ranking"]]
    assert (study.state, found["answers"], order[0], order[-1]) == ("closed", 72, "strong", "weak")
    assert "waves" not in found
    assert "72 answers planned in 2 waves" in preregistration(study)
    assert "read the scores" in admin_client.get(reverse("study-results", args=[study.pk])).text


@pytest.mark.django_db(transaction=True)
def test_a_rehearsal_spends_the_whole_budget(tmp_path):
    draft = budgeted(tmp_path, launch=False, answer_budget=31, waves=None, block_size=7, practice=1)
    rehearsal = start_rehearsal(study=draft)
    run_job(rehearsal.rehearsal_job_id)

    rehearsal = Study.objects.get(pk=rehearsal.pk)
    assert rehearsal.rehearsal_job.done, rehearsal.rehearsal_job.message
    assert list(rehearsal.blocks.order_by("number").values_list("size", flat=True)) == [
        7,
        6,
        6,
        6,
        6,
    ]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"task": "rating"}, "shows no pairs"),
        ({"waves": 1}, "at least two waves"),
        ({"between": True}, "several pairs"),
        ({"conditions": ["weak", "strong"]}, "three conditions or more"),
        ({"answer_budget": 11}, "at least 12"),
        ({"main_outcome": "time"}, "a choice between the sides"),
        ({"rows": ROWS[1:]}, "skip_incomplete"),
        ({"block_size": 11, "practice": 4}, "9 trials and 4 for practice"),
        ({"sample_items": 13}, "only 12 can be used"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, design, message):
    with pytest.raises(Refused, match=message):
        budgeted(tmp_path, **design)


def test_an_extension_adds_the_items_that_the_sample_left_out(tmp_path):
    study = table_study(tmp_path, stimulus_rows(6), sample_items=4)
    added = plan_extension(study, stimuli=study.explanations).document["items"]
    keys = [each["item"] for each in [*json.loads(study.frozen.document)["items"], *added]]
    assert (len(added), sorted(keys)) == (2, [f"case-{number}" for number in range(6)])


def test_one_click_gives_the_cheapest_design_on_a_sample_of_the_items(admin_client, tmp_path):
    study = table_study(tmp_path, stimulus_rows(120), launch=False, raters=5, block_size=20)
    form = Builder(admin_client, reverse("study-edit", args=[study.pk]))
    form.press("power", {"difference": "0.4"})
    offer = form.find("#power-offers .table-row")[0]
    assert "agreement between raters cannot be measured" in offer.text
    most = re.findall(r"\d+\.\d\d", offer.text)[-1]

    form.press(offer.button["value"])
    _, _, cost, power = (each.text for each in form.find("#estimates dd"))
    assert (cost, 80 <= int(power[:-1]) <= 82) == (most, True)
    assert "now has this design" in form.find("#power-offers .table-row")[0].text
    assert form.save().status_code == 302

    study = launch_study(study=Study.objects.get())
    frozen = json.loads(study.frozen.document)["blocks"]
    rated = Counter(trial["item"] for block in frozen for trial in block)
    assert f"{len(rated)} items with 1 rater" in offer.text
    assert len(rated) < 120
    assert set(rated.values()) == {2}
    assert set(rated) != {f"case-{number}" for number in range(len(rated))}
