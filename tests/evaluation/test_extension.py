import io
import json
from collections import Counter
from unittest.mock import patch
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from evaluation.errors import Refused
from evaluation.models import Study, Trial
from evaluation.reports.deviations import deviations
from evaluation.reports.downloads import StudyReport
from evaluation.stimuli.sets import delete_explanations
from evaluation.studies.extension import plan_extension
from evaluation.studies.launch import close_study
from evaluation.studies.monitor import study_monitor
from tests.recruiting import conftest as recruiting_fixtures
from tests.support.samples import Person, soup, stimulus_rows, table_study, write_table

market = recruiting_fixtures.market
pytestmark = pytest.mark.django_db


def extend(study, *flags):
    with patch("evaluation.management.base.call_command"):
        call_command("study", "extend", *map(str, (study.pk, *flags)), stdout=io.StringIO())
    return Study.objects.get(pk=study.pk)


def fill(client, study, people):
    for _ in range(people):
        Person(client, study).start().finish()


def test_items_and_raters_are_added_beside_the_frozen_design(client, tmp_path):
    study = table_study(tmp_path, stimulus_rows(3))
    frozen = study.frozen.document
    longer = write_table(tmp_path / "longer.csv", stimulus_rows(5))
    study = extend(study, "--stimuli", longer, "--reason", "More outputs came")
    study = extend(study, "--raters", 1, "--reason", "For agreement")
    trials = Trial.objects.filter(block__study=study)
    cells = Counter(trials.values_list("item__key", "stimuli__condition__name"))
    assert (len(cells), set(cells.values())) == (10, {2})
    assert study.frozen.document == frozen

    fill(client, study, study.open_blocks)
    assert [row[1:] for row in study_monitor(study).conditions] == [(10, 10)] * 2
    assert deviations(study)[-1].endswith("the error rate is still 5%.")
    archive = ZipFile(io.BytesIO(StudyReport(study).file("archive.zip")))
    assert archive.read("stimuli.csv").count(b"case-") == 10
    assert json.loads(archive.read("amendment-1.json"))["amends"] == study.frozen_hash
    with pytest.raises(Refused, match="A study uses"):
        delete_explanations(explanations=study.amendments.first().stimuli)


def test_added_blocks_are_no_longer_than_those_that_consent_and_pay_were_set_for(tmp_path):
    study = table_study(tmp_path, stimulus_rows(3), block_size=20)
    longer = write_table(tmp_path / "longer.csv", stimulus_rows(12))
    study = extend(study, "--stimuli", longer, "--reason", "More outputs came")
    study = extend(study, "--raters", 1, "--reason", "For agreement")
    lengths = Counter(Trial.objects.filter(block__study=study).values_list("block", flat=True))
    assert (set(lengths.values()), len(lengths)) == ({3}, study.open_blocks)


def test_an_extension_after_reading_states_the_error_rate(client, admin_client, tmp_path):
    study = table_study(tmp_path, stimulus_rows(3))
    fill(client, study, 2)
    StudyReport(study).file("answers.csv")
    address, form = reverse("study-extend", args=[study.pk]), {"raters": 1, "reason": "Nearly"}
    page = soup(admin_client.post(address, form))
    assert "6 answers in 2 places" in page.text and not study.amendments.exists()
    confirmed = form | {"confirmed": page.select_one("[name=confirmed]")["value"]}
    admin_client.post(address, confirmed | {"raters": 9})
    assert not study.amendments.exists()
    admin_client.post(address, confirmed)
    study = Study.objects.get(pk=study.pk)
    # Two equally spaced tests at 5% err 8.3% of the time, and Pocock's level for them is .0294.
    assert "about 8.3%" in deviations(study)[-1] and "p < 0.029" in deviations(study)[-1]
    with pytest.raises(Refused, match="still collecting"):
        StudyReport(study).file("answers.csv")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (stimulus_rows(2), "no item that the study lacks"),
        (stimulus_rows(5, ["secret-old", "other"]), "no condition secret-new"),
        (({k: v for k, v in row.items() if k != "input"} for row in stimulus_rows(5)), "'input'"),
    ],
)
def test_items_that_do_not_fit_are_refused(tmp_path, rows, message):
    study = table_study(tmp_path, stimulus_rows(3))
    with pytest.raises(CommandError, match=message):
        extend(study, "--stimuli", write_table(tmp_path / "more.csv", rows), "--reason", "More")
    assert study.blocks.count() == 2


def test_only_a_running_study_without_waves_can_be_extended(tmp_path):
    for study, message in [
        (table_study(tmp_path, launch=False), "still a draft"),
        (table_study(tmp_path, waves=2), "in waves"),
        (close_study(study=table_study(tmp_path)), "closed for good"),
    ]:
        with pytest.raises(Refused, match=message):
            plan_extension(study, raters=1)


def test_a_paid_extension_buys_its_places_once_its_cost_is_confirmed(market):
    market.launch()
    market.complete(), market.complete()
    budget, flags = market.sync(2).recruitment.budget, ["--raters", 1, "--reason", "More"]
    cost = f"{2 * market.cost / 100:.2f}"
    with pytest.raises(CommandError, match=f"--confirm {cost}"):
        extend(market.study, *flags)
    extend(market.study, *flags, "--confirm", cost)
    recruitment = market.sync(2).recruitment
    assert (recruitment.places, recruitment.budget) == (4, budget + 2 * market.cost)
    assert market.complete().accepted
