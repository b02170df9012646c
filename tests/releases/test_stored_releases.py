"""What each release stored must open in every later one. Fix the code, never these files."""

import json
from pathlib import Path

import pytest
from django.core.management import call_command

from evaluation.core.projects import project_named
from evaluation.studies.study_file import create_from_settings, read_study_file
from tests.releases.whole import assert_whole

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def expected(release):
    return json.loads((release / "expected.json").read_text())


def test_its_home_opens_and_moves_to_another_database_with_the_same_table_8(
    release, old_home, restore
):
    """With DATABASE_URL set, that is from SQLite to PostgreSQL."""
    old_home.python(
        "from django.core.management import call_command\n"
        "from tests.releases.whole import assert_whole\n"
        "call_command('migrate'), call_command('backup', 'moved.zip')\n"
        f"assert_whole({expected(release)!r})"
    )
    restore(old_home.folder / "moved.zip")
    assert_whole(expected(release))


def test_its_backup_restores(release, restore):
    restore(release / "backup.zip")
    assert_whole(expected(release))


def test_its_model_reads_a_text_as_it_did(release, old_home):
    from modeling.classifier import Classifier

    stored = expected(release)
    model = Classifier.load(old_home.folder / "home" / "files" / stored["model"])
    (reading,) = model.predict([stored["reading"]["text"]])
    assert reading.label == stored["reading"]["label"]
    assert reading.probability == pytest.approx(stored["reading"]["probability"], abs=1e-3)


def test_its_study_file_makes_the_same_study(release, db):
    settings = read_study_file(release / "study.toml")
    study = create_from_settings(project=project_named(), settings=settings)
    assert study.planned_answers == sum(row["answers"] for row in expected(release)["table8"])


def test_its_archive_gives_the_same_means(release, capsys):
    call_command("analyze", release / "archive.zip", "--json")
    outcomes = json.loads(capsys.readouterr().out)["outcomes"]
    for row in expected(release)["table8"]:
        assert outcomes["conf"][row["condition"]]["mean"] == pytest.approx(row["conf"])
