import gzip

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from environ import Env

from evaluation.core.files import delete_folder
from evaluation.core.projects import project_named
from evaluation.corpora.frames import uploaded_table
from evaluation.corpora.uploads import delete_corpus, import_corpus, upload_corpus
from evaluation.errors import Refused
from evaluation.training.model_files import fetch_folder, store_folder
from studyplatform.environment import file_storage
from tests.support.media import media_study, shown
from tests.support.samples import Person, write_corpus


@pytest.fixture
def stored(bucket, settings, monkeypatch):
    mturks = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    for name, value in (bucket.env | dict.fromkeys(mturks, "dummy-mturk")).items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": file_storage(Env())}
    return lambda: sorted(each.key for each in bucket.objects.all())


def test_corpora_and_model_folders_live_in_the_bucket(
    stored, db, tmp_path, django_capture_on_commit_callbacks
):
    content = gzip.compress(write_corpus(tmp_path / "corpus.csv").read_bytes())
    first, second = (
        keep(project=project_named(), file=ContentFile(content, name="corpus.csv.gz"))
        for keep in (import_corpus, upload_corpus)
    )
    with django_capture_on_commit_callbacks(execute=True):
        delete_corpus(corpus=second)
    assert len(uploaded_table(first).frame) == first.size == 120

    (tmp_path / "model/fold-0").mkdir(parents=True)
    (tmp_path / "model/fold-0/weights").write_bytes(content)
    store_folder(tmp_path / "model", "models/1")
    assert stored() == [f"ours/{first.file.name}", "ours/models/1/fold-0/weights"]
    fetch_folder("models/1/fold-0", tmp_path)
    assert (tmp_path / "weights").read_bytes() == content
    delete_folder("models/1")
    assert stored() == [f"ours/{first.file.name}"]


def test_a_backup_takes_the_buckets_files_and_a_restore_puts_them_back(
    stored, transactional_db, settings, tmp_path
):
    settings.HOME = tmp_path
    default_storage.save("models/1/weights.gz", ContentFile(content := gzip.compress(b"\0\xff")))
    call_command("backup", tmp_path / "backup.zip")
    delete_folder("models")
    assert stored() == []
    call_command("restore", tmp_path / "backup.zip")
    with default_storage.open("models/1/weights.gz") as file:
        assert file.read() == content


def test_requests_carry_the_stores_own_key_and_never_mturks(stored):
    sent = []
    events = default_storage.connection.meta.client.meta.events
    events.register("before-send", lambda request, **_: sent.append(str(dict(request.headers))))
    default_storage.save("a", ContentFile(b"a"))
    assert sent and all("dummy-access" in each and "dummy-mturk" not in each for each in sent)


def test_a_missing_bucket_is_explained(stored, bucket):
    bucket.delete()
    with pytest.raises(Refused, match=r"NoSuchBucket.*STUDYPLATFORM_S3_URL"):
        default_storage.save("a", ContentFile(b"a"))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://127.0.0.1:9/bucket", "also needs STUDYPLATFORM_S3_ACCESS_KEY"),
        ("http://127.0.0.1:9", "must look like"),
        ("s3://bucket/folder", "must look like"),
        ("http://key:hidden@127.0.0.1:9/bucket", "must look like"),
        ("http://127.0.0.1:port/bucket", "must look like"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, url, cause):
    monkeypatch.setenv("STUDYPLATFORM_S3_URL", url)
    with pytest.raises(ImproperlyConfigured, match=cause) as refusal:
        file_storage(Env())
    assert "hidden" not in str(refusal.value)


def test_media_are_served_from_the_bucket_and_come_back_from_a_backup(
    stored, transactional_db, client, settings, tmp_path
):
    settings.HOME = tmp_path
    study = media_study(tmp_path, items=1, show=shown("audio"))
    assert stored() == sorted(f"ours/{asset.file}" for asset in study.explanations.assets.all())
    call_command("backup", tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    delete_folder("media")
    call_command("restore", tmp_path / "backup.zip")

    person = Person(client, study).start()
    assert client.get(f"{person.address}media/1", HTTP_RANGE="bytes=8-11").getvalue() == b"WAVE"
