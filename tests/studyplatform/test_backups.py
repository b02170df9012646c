import json
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from evaluation.models import Answer, Project
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting import bonuses
from studyplatform.accounts import first_administrator
from studyplatform.backups import writing
from studyplatform.backups.layout import opened
from studyplatform.backups.tables import kept_models
from tests.recruiting.conftest import market as market
from tests.recruiting.market import only_prolific
from tests.support.samples import FULL_SITTING, Person, make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"
    return tmp_path


@pytest.fixture
def backup(home, client):
    awkward = "Tabs\t, \\N, lines\r\n\u2028 and “quotes” 🙂"
    Person(client, make_study(name=awkward, **FULL_SITTING)).start().answer().answer()
    Person(client, make_study()).start().finish()
    User.objects.create(username="researcher", last_login=timezone.now())
    default_storage.save("models/1/weights", ContentFile(b"\0\xff" * 100))
    call_command("backup", home / "backup.zip")
    return home / "backup.zip"


def everything():
    return {name: list(m.objects.order_by("pk").values()) for name, m in kept_models(apps).items()}


def empty():
    call_command("flush", interactive=False)
    default_storage.delete("models/1/weights")


def altered(backup, member, change):
    with (
        zipfile.ZipFile(backup) as source,
        zipfile.ZipFile(backup.with_name("altered.zip"), "w") as target,
    ):
        for name in source.namelist():
            target.writestr(
                name, change(source.read(name)) if name == member else source.read(name)
            )
    return target.filename


def described(backup, **changes):
    return altered(backup, "manifest.json", lambda text: json.dumps(json.loads(text) | changes))


def test_every_row_file_and_the_key_come_back_exactly(backup, home, settings):
    before = everything()
    empty()
    first_administrator()
    (home / "secret-key").write_text("another")
    call_command("restore", backup)

    assert everything() == before
    assert (home / "files/models/1/weights").read_bytes() == b"\0\xff" * 100
    assert (home / "secret-key").read_text().strip() == settings.SECRET_KEY
    assert [path.read_text() for path in home.glob("secret-key.before-*")] == ["another"]
    assert not (home / "admin-password").exists()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (backup, home / "secret-key")} == {0o600}
    assert Project.objects.create(name="Next").pk > before["evaluation_project"][-1]["id"]


def test_a_backup_is_of_one_moment_and_keeps_nobody_waiting(client, home, monkeypatch):
    study, dump = make_study(items=6, raters=2), writing.dump_table
    Person(client, study).start().finish()

    def take_part():
        try:
            return Person(client, study).start().finish().code
        finally:
            connection.close()

    def dump_while_someone_answers(model, file):
        if model._meta.model_name in ("participation", "answer"):
            with ThreadPoolExecutor() as elsewhere:
                assert elsewhere.submit(take_part).result()
        return dump(model, file)

    monkeypatch.setattr(writing, "dump_table", dump_while_someone_answers)
    tables = writing.write_backup(home / "backup.zip").tables
    assert (tables["evaluation_participation"].rows, tables["evaluation_answer"].rows) == (1, 3)
    assert Answer.objects.count() == 9


@pytest.mark.parametrize(("deletions", "left_out"), [(1, []), (3, ["report-2"])])
def test_a_backup_outlives_files_that_are_deleted_meanwhile(home, monkeypatch, deletions, left_out):
    names, dump = [f"report-{number}" for number in range(4)], writing.dump_table
    for name in names:
        Project.objects.create(name=default_storage.save(name, ContentFile(b"text")))
    doomed = names[:deletions]

    def delete(name):
        Project.objects.filter(name=name).delete()
        default_storage.delete(name)
        connection.close()

    def dump_while_someone_deletes(model, file):
        if model._meta.model_name == "project" and doomed:
            with ThreadPoolExecutor() as elsewhere:
                elsewhere.submit(delete, doomed.pop(0)).result()
        return dump(model, file)

    monkeypatch.setattr(writing, "dump_table", dump_while_someone_deletes)
    writing.write_backup(home / "backup.zip")
    with opened(home / "backup.zip") as (_, manifest):
        assert (manifest.files, manifest.deleted_files) == (names[deletions:], left_out)
        assert manifest.tables["evaluation_project"].rows == 4 - deletions + len(left_out)


def test_a_missing_folder_is_not_taken_for_a_files_name(home):
    with pytest.raises(CommandError, match="no folder"):
        call_command("backup", f"{home}/backups/")
    assert not (home / "backups").exists()


def test_nothing_in_use_is_replaced(backup, home, monkeypatch):
    before = everything()
    for command, cause in [("restore", "not empty"), ("backup", "exists")]:
        with pytest.raises(CommandError, match=cause):
            call_command(command, backup)
    assert everything() == before

    empty()
    default_storage.save("models/1/weights", ContentFile(b"newer"))
    with pytest.raises(CommandError, match="models/1/weights differs"):
        call_command("restore", backup)
    assert (home / "files/models/1/weights").read_bytes() == b"newer"

    monkeypatch.setenv("STUDYPLATFORM_SECRET_KEY", "set")
    with pytest.raises(CommandError, match="links would break"):
        call_command("restore", described(backup, secret_key="another"))


def test_a_damaged_or_later_backup_is_refused_and_changes_nothing(backup, home):
    empty()
    first_administrator()
    before, whole = everything(), backup.read_bytes()

    def refused(path, cause):
        with pytest.raises(CommandError, match=cause):
            call_command("restore", path)
        assert everything() == before and not default_storage.exists("models/1/weights")

    flipped = bytearray(whole)
    flipped[whole.index(b"evaluation_answer.jsonl") + 60] ^= 1
    for content in (b"", b"item,label\n", whole[:-100], flipped):
        (home / "bad.zip").write_bytes(content)
        refused(home / "bad.zip", "damaged")
    refused(home / "absent.zip", "No such file")
    refused(described(backup, format=2, release="9.0"), r"later release \(9.0\)")
    refused(described(backup, migrations=[["evaluation", "9999_later"]]), "later release")
    refused(described(backup, files=["absent"]), "damaged")
    # This one fails late, with the files stored and the tables half filled.
    shorter = altered(backup, "tables/evaluation_answer.jsonl", lambda text: b"")
    refused(shorter, "evaluation_answer.*rows are missing")


@only_prolific
def test_a_bonus_that_was_paid_after_the_backup_is_not_paid_again(market, home):
    person = market.launch().complete()
    bonuses.give_bonus(
        recruitment=market.sync().recruitment,
        people=[person.row.pk],
        amount=30,
        reason="!",
        actor="me",
    )
    call_command("backup", home / "backup.zip")
    assert [amount for _, amount in market.sync().paid()] == [150, 30]

    empty()
    call_command("restore", home / "backup.zip")
    # Prolific's record does not show the bonus yet, and the restored ledger has it as planned.
    assert len(market.sync(times=2).paid()) == 2
    assert Recruitment.objects.get().lease_until > timezone.now() + timedelta(minutes=10)
    assert len(market.wait(minutes=16).sync(times=2).paid()) == 2
    assert ["may be paid already" in alert.title for alert in market.alerts()] == [True]
