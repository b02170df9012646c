"""Work that a release left half done is finished here, and gives what that release would have."""

import csv
import io
import json
from decimal import Decimal
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from evaluation.models import Study
from evaluation.models.experiments import Experiment
from evaluation.models.ksat import KsatRun
from evaluation.training.experiments.services import experiment_summary
from evaluation.training.ksat.runs import try_text
from tests.releases.sittings import CLOCKS, finish_and_report, reopened
from tests.releases.store_under_way import TASKS, task_study
from tests.support.samples import soup

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/work.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
# Agreement between pairs depended on the conditions' names, and has been corrected.
CORRECTED = ("models", "preference", "krippendorff_alpha")


def stored(release, name):
    return json.loads((release / f"{name}.json").read_text())


def assert_holds(found, expected, path=()):
    """Everything that was there is there still. A later release may add keys."""
    if path == CORRECTED:
        return
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, (*path, key))
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, (*path, place))
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-5), path
    else:
        assert found == expected, path


def rows_of(record, columns):
    own = [name for name in record["columns"] if name not in CLOCKS]
    rows = [dict(zip(own, line.split(","), strict=True)) for line in record["answers"]]
    return [[row[name] for name in columns if name not in CLOCKS] for row in rows]


def test_its_work_is_finished_with_the_same_results(release, old_home, restore, tmp_path):
    """With DATABASE_URL set, the home also moves from SQLite to PostgreSQL."""
    assert old_home.run("backup", "moved.zip").returncode == 0
    restore(old_home.folder / "moved.zip")
    client, researcher = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    researcher.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")

    for task in TASKS:
        then = stored(release, task)
        study = Study.objects.get(pk=then["study"])
        now = finish_and_report(client, researcher, study, then["addresses"], tmp_path / task)
        assert study.frozen_hash == then["hash"]
        assert now["pages"] == then["pages"]
        assert now["columns"][: len(then["columns"])] == then["columns"]
        assert rows_of(now, then["columns"]) == rows_of(then, then["columns"])
        assert_holds(now["report"], then["report"])

    work = stored(release, "work")
    paid = Study.objects.get(pk=work["paid"]["study"])
    finished = reopened(client, paid, work["paid"]["finished"])
    working = reopened(client, paid, work["paid"]["working"]).finish()
    for person in (finished, working):
        assert soup(person.page).select_one("#exit")["href"] == work["paid"]["exit"]
    ledger = researcher.get(reverse("study-ledger-file", args=[paid.pk])).getvalue()
    assert work["paid"]["charged"] == sorted(
        Decimal(row["amount"]) * 100
        for row in csv.DictReader(io.StringIO(ledger.decode("utf-8-sig")))
        if row["state"] == "confirmed" and row["submission"]
    )

    run, experiment = KsatRun.objects.get(), Experiment.objects.get()
    reading, _ = try_text(run, work["ksat"]["text"])
    assert reading.probabilities == pytest.approx(work["ksat"]["probabilities"], abs=1e-3)
    assert_holds(experiment_summary(experiment), work["experiment"])
    pages = [record.get_absolute_url() for record in (paid, run, experiment, run.corpus)]
    pages += [reverse("study-payments", args=[paid.pk]), reverse("ksatrun-post", args=[run.pk, 1])]
    for address in pages:
        assert researcher.get(address).status_code == 200, address


@pytest.mark.parametrize("task", TASKS)
def test_the_same_study_launched_today_has_the_same_hash(release, task, db, tmp_path):
    assert task_study(tmp_path, task).frozen_hash == stored(release, task)["hash"]
