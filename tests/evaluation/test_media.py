"""Studies of images and audio: bringing the files in, and who may fetch which."""

import io
import json
import re
import zipfile
from urllib.parse import urljoin

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from PIL import Image

from evaluation.core.projects import create_project, project_named
from evaluation.errors import Refused
from evaluation.models import Asset, ExplanationSet, Participation, Study
from evaluation.reports.downloads import StudyReport
from evaluation.stimuli.media import sources, store
from evaluation.stimuli.sets import delete_explanations
from evaluation.stimuli.tables import import_stimuli
from evaluation.studies.checks import launch_warnings
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings, read_study_file
from tests.evaluation.test_screens import exported
from tests.support.media import media_study, picture, shown, write_files, zipped
from tests.support.samples import Person, hidden_fields, soup, table_study

pytestmark = pytest.mark.django_db
TWO = [{"item": "1", "condition": name, "output": f"maps/{name}.png"} for name in ("a", "é")]
MAPS = {"a.png": picture(1), "é.png": picture(2)}
IN_MAPS = {f"maps/{name}": content for name, content in MAPS.items()}


@pytest.fixture(autouse=True)
def stored(settings, tmp_path_factory):
    settings.MEDIA_ROOT = root = tmp_path_factory.mktemp("store")
    return lambda: [path for path in root.rglob("*") if path.is_file()]


def fetch(person, address, **headers):
    return person.client.get(urljoin(person.address, address), headers=headers)


def on_page(person):
    return [each["src"] for each in soup(person.page).select("main img, main audio")]


def ahead(person):
    return soup(person.page).form.get("data-ahead", "").split()


def within_reach(person):
    addresses = (f"media/{number}" for number in range(15))
    return [each for each in addresses if fetch(person, each).status_code == 200]


def pixels(content):
    return Image.open(io.BytesIO(content)).tobytes()


@pytest.mark.parametrize(
    "files",
    [
        IN_MAPS,
        {"Maps/A.PNG": MAPS["a.png"], "Maps/e\u0301.png": MAPS["é.png"]},
        {"outputs.zip": zipped(IN_MAPS)},
        {"media.zip": zipped({f"all/{name}": each for name, each in IN_MAPS.items()})},
        {"maps.zip": zipped(MAPS)},
        {"media.zip": zipped({".DS_Store": b""} | {f"all/{k}": v for k, v in IN_MAPS.items()})},
    ],
)
def test_files_come_from_the_folder_or_a_zip_and_need_no_setting(client, tmp_path, files):
    write_files(tmp_path, files)
    rows = [TWO[0] | {"output": " .\\maps\\a.png"}, TWO[1]]
    person = Person(client, table_study(tmp_path, rows, task="preference")).start()
    served = {pixels(fetch(person, address).getvalue()) for address in on_page(person)}
    assert served == set(map(pixels, MAPS.values()))


def test_bad_and_missing_files_are_named_and_nothing_is_kept(tmp_path, stored, monkeypatch):
    monkeypatch.setitem(store.KINDS, "image", (store.KINDS["image"][0], 0.2))
    folder = tmp_path / "study"
    files = {"good.png": picture(), "page.png": b"<html>", "drawn.svg": b"<svg/>"}
    write_files(folder, files | {"big.png": picture() + bytes(200_000), "../out.png": picture()})
    (folder / "link.png").symlink_to(tmp_path / "out.png")
    faults = {
        "page.png": "is not a PNG",
        "drawn.svg": "is not a PNG",
        "big.png": "is larger than",
        "lost.png": "is missing",
        "../out.png": "lies outside",
        str(tmp_path / "out.png"): "lies outside",
        "link.png": "is a link",
    }
    paths = ["good.png", *faults]
    rows = [{"item": n, "condition": c, "output": p} for n, p in enumerate(paths) for c in "ab"]
    with pytest.raises(Refused) as refusal:
        table_study(folder, rows)
    assert all(f"{path} {fault}" in str(refusal.value) for path, fault in faults.items())
    assert (ExplanationSet.objects.count(), stored()) == (0, [])


def test_a_design_that_would_misuse_a_file_is_refused_or_warned_of(tmp_path, stored):
    refused = {
        "is not the path of a WAV": {"column": "image", "format": "audio"},
        "no column 'a_bird'": {"column": "image", "format": "image", "alt": "A bird"},
        "must not see the column": {"column": "image", "format": "image", "alt": "condition"},
        "the file's name": {"column": "image", "format": "image", "alt": "image"},
        "full_listen needs": {"column": "image", "format": "image", "full_listen": True},
    }
    for cause, part in refused.items():
        with pytest.raises(Refused, match=cause):
            media_study(tmp_path, items=1, show=[part])
    as_text = media_study(tmp_path, show=[{"column": "image"}], launch=False)
    assert "Give it the format image" in " ".join(launch_warnings(as_text))

    study = media_study(tmp_path, launch=False)
    default_storage.delete(Asset.objects.get(path="secret-old/case-0.png").file.name)
    with pytest.raises(Refused, match=r"case-0\.png is gone from the file store"):
        launch_study(study=study)


def test_a_zip_that_is_a_bomb_or_no_zip_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "SMALL_BYTES", 100_000)
    cases = {
        "100 times its size": zipped({"a.png": bytes(1_000_000)}),
        "unusual compression": zipped(MAPS, zipfile.ZIP_BZIP2),
        "cannot be unpacked": b"PK, but no more",
    }
    for cause, content in cases.items():
        table = ContentFile(b"item,condition,output\n1,a,a.png\n", "t.csv")
        with pytest.raises(Refused, match=cause):
            import_stimuli(project=project_named(), file=table, media=ContentFile(content, "m.zip"))


def test_an_upload_shows_its_files_to_the_project_and_reaches_no_others(
    admin_client, client, tmp_path, monkeypatch
):
    write_files(tmp_path, {"server.png": picture(3)})
    monkeypatch.chdir(tmp_path)
    paths = ["a.png", "é.png", "server.png", tmp_path / "server.png"]
    table = "item,condition,output\n" + "".join(f"1,c{n},{p}\n" for n, p in enumerate(paths))
    form = {"file": ContentFile(table.encode(), "t.csv")}
    form["media"] = ContentFile(zipped(IN_MAPS), "m.zip")
    page = soup(admin_client.post(reverse("stimuli-import"), form, follow=True))

    understood = page.select_one("#understood").text
    assert all(each in understood for each in ("2 images", "server.png is missing", "lies outside"))
    first, _ = (image["src"] for image in page.select(".cells img"))
    assert pixels(admin_client.get(first).getvalue()) == pixels(MAPS["a.png"])
    client.force_login(User.objects.create_user("outsider", is_staff=True))
    assert client.get(first).status_code == 404

    settings = {"stimuli": ExplanationSet.objects.get().pk, "conditions": ["c0", "c1"]}
    preview = reverse(
        "study-preview", args=[create_from_settings(project=None, settings=settings).pk]
    )
    trial = soup(admin_client.post(preview, {"step": 0}))
    assert admin_client.get(trial.img["src"])["Content-Type"] == "image/png"


def test_nothing_that_is_served_names_a_file_or_a_condition(client, tmp_path):
    show = [*shown("photo", alt="input"), *shown("reference", "image", "audio")]
    person = Person(client, media_study(tmp_path, task="preference", show=show)).start()
    hashes = [sha256[:12] for sha256 in Asset.objects.values_list("sha256", flat=True)]
    telling = "|".join(["secret", r"case-\d", r"\.(png|jpg|wav|mp3)", *hashes])

    assert len(set(on_page(person))) == 6 and not re.search(telling, person.page.text)
    photo, *others = (image["alt"] for image in soup(person.page).select("img"))
    assert re.fullmatch(r"Question \d", photo) and others == ["A: Image", "B: Image"]
    for reply in (fetch(person, address) for address in on_page(person)):
        assert not re.search(telling, str(reply.headers) + reply.getvalue().decode("latin-1"))
        assert reply["X-Content-Type-Options"] == "nosniff" and "Last-Modified" not in reply


def test_a_rater_can_fetch_only_this_page_and_the_next(client, tmp_path):
    person = Person(client, media_study(tmp_path)).consent()
    reach = []
    while not person.code:
        assert within_reach(person) == on_page(person) + ahead(person)
        reach.append([address[-1] for address in within_reach(person)])
        person.answer()
    assert reach == [["1"], ["1", "2"], ["2", "3"], ["3"]] and within_reach(person) == []
    assert client.get("/p/forged.address/media/1").status_code == 404


def test_advice_cannot_be_fetched_before_the_first_answer(client, tmp_path):
    phases = [{"name": "before", "hide": ["image"]}, {"name": "after", "follows": True}]
    study = media_study(
        tmp_path, show=shown("photo", "image"), phases=phases, questions=[{"text": "Good?"}]
    )
    person = Person(client, study).start()
    [photo] = on_page(person)
    assert (within_reach(person), ahead(person)) == ([photo], [])

    again, advice = on_page(person.answer())
    assert again == photo and within_reach(person) == [photo, advice, *ahead(person)]
    assert len(ahead(person)) == 1


def test_what_a_condition_hides_has_no_address(client, tmp_path):
    hide = {"secret-old": ["image"]}
    study = media_study(tmp_path, show=shown("photo", "image"), hide=hide, between=True)
    people = [Person(client, study).start() for _ in range(2)]
    kinds = [{fetch(p, each)["Content-Type"] for each in within_reach(p)} for p in people]
    assert sorted(kinds, key=len) == [{"image/jpeg"}, {"image/jpeg", "image/png"}]


def test_a_player_gets_the_range_that_it_asks_for(client, tmp_path):
    person = Person(client, media_study(tmp_path, show=shown("audio"))).start()
    whole = fetch(person, "media/1").getvalue()
    size = len(whole)
    for asked, first, last in [
        ("0-1", 0, 1),
        ("100-", 100, size - 1),
        ("-10", size - 10, size - 1),
        ("5-99999999", 5, size - 1),
    ]:
        reply = fetch(person, "media/1", Range=f"bytes={asked}")
        assert (reply.status_code, reply["Content-Range"]) == (206, f"bytes {first}-{last}/{size}")
        assert reply.getvalue() == whole[first : last + 1]
        assert reply["Content-Length"] == str(last + 1 - first)
    assert fetch(person, "media/1", Range=f"bytes={size}-").status_code == 416
    for ignored in ("bytes=9-2", "bytes=0-1,5-6", "lines=1-2", "bytes=-"):
        assert fetch(person, "media/1", Range=ignored).getvalue() == whole


def test_plays_reach_the_export_at_no_further_statement(
    client, tmp_path, django_assert_max_num_queries
):
    study = media_study(tmp_path, task="preference", show=shown("reference", "audio"))
    person = Person(client, study).start()
    with django_assert_max_num_queries(5):  # Three, and the test's savepoint and its release.
        person.answer(**{"plays.1": "1", "plays.2": "2", "plays.3": "0"})
    person.answer(**{"plays.1": "many", "plays.2": "9" * 30, "plays.3": "4"}).finish()

    columns = ("plays_reference", "plays_audio", "plays_audio_other")
    rows = [[row[column] for column in columns] for row in exported(study)]
    assert rows == [["1", "2", "0"], ["", "", "4"], ["", "", ""]]


def test_each_ranked_output_has_its_own_plays(client, tmp_path):
    study = media_study(tmp_path, 1, "abc", task="ranking", show=shown("audio"))
    person = Person(client, study).start()
    ranks = zip(
        dict.fromkeys(e["name"] for e in soup(person.page).select("[type=radio]")),
        "123",
        strict=True,
    )
    person.answer(**dict(ranks), **{"plays.1": 5, "plays.2": 6, "plays.3": 7})
    rows = [(row["place"], row["plays_audio"]) for row in exported(study)]
    assert rows == [("1", "5"), ("2", "6"), ("3", "7")]


def test_other_plays_do_not_make_the_same_answers_differ(client, tmp_path):
    person = Person(client, media_study(tmp_path, 10, show=shown("audio"), block_size=10)).start()
    while not person.code:
        person.answer(**{"plays.1": hidden_fields(person.page)["step"]})
    assert "identical" in Participation.objects.get().flags


def test_the_hash_follows_the_content_and_survives_an_export(tmp_path):
    write_files(tmp_path, IN_MAPS)
    study = table_study(tmp_path, TWO)
    assert table_study(tmp_path, TWO).explanations == study.explanations
    write_files(tmp_path, {"maps/a.png": picture(3)})
    assert table_study(tmp_path, TWO).frozen.sha256 != study.frozen.sha256

    call_command("study", "export", study.pk, "--out", tmp_path / "out", stdout=io.StringIO())
    settings = read_study_file(tmp_path / "out/study.toml")
    elsewhere = create_project(name="Elsewhere", owner=User.objects.create_user("other"))
    again = launch_study(study=create_from_settings(project=elsewhere, settings=settings))
    assert again.frozen.sha256 == study.frozen.sha256


def test_deleting_a_set_frees_its_own_files(tmp_path, stored, django_capture_on_commit_callbacks):
    write_files(tmp_path, IN_MAPS | {"maps/twin.png": MAPS["a.png"]})
    kept = table_study(tmp_path, TWO, launch=False)
    twin = {"item": "2", "condition": "a", "output": "maps/twin.png"}
    study = table_study(tmp_path, [*TWO, twin], launch=False)
    assert (Asset.objects.count(), len(stored())) == (5, 4)

    Study.objects.filter(pk=study.pk).delete()
    with django_capture_on_commit_callbacks(execute=True):
        delete_explanations(explanations=study.explanations)
    assert (Asset.objects.count(), len(stored())) == (2, 2) and launch_study(study=kept)


def test_a_sensitive_archive_holds_no_file_nor_its_name(client, tmp_path):
    care = dict.fromkeys(("ethics_approval", "content_warning", "support_contacts"), "Yes")
    study = media_study(tmp_path, items=1, sensitive=True, **care)
    for _ in range(2):
        Person(client, study).start().finish()
    assert json.loads(study.frozen.document)["media"]
    with zipfile.ZipFile(io.BytesIO(StudyReport(study).file("archive.zip"))) as archive:
        assert not any(b"png" in archive.read(name).lower() for name in archive.namelist())


@pytest.mark.parametrize(
    "design",
    [
        {"phases": [{"name": "own", "show": [{"column": "audio"}]}]},
        {"show": shown("image", alt="audio")},
    ],
)
def test_file_names_on_a_phases_screen_or_in_alt_text_get_a_warning(tmp_path, design):
    study = media_study(tmp_path, items=1, launch=False, task="preference", **design)
    assert "The column audio holds the names of files" in " ".join(launch_warnings(study))
