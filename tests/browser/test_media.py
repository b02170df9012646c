"""Images and audio, in a real browser."""

import pytest
from playwright.sync_api import expect

from evaluation.models import Answer
from tests.support.browser import go_on, inspect
from tests.support.media import media_study, picture, recording, shown, write_files
from tests.support.samples import stimulus_rows, table_study

pytestmark = pytest.mark.browser
PLAY = "player => (player.play(), new Promise((done) => (player.onended = done)).then(() => true))"
HELD_MS = 2500


def start(page, study):
    page.goto(study.entry_path)
    go_on(page, "Tab", "Enter")
    go_on(page, "Enter")
    page.wait_for_selector("#step:not(.loading) dd")


def test_a_trial_waits_for_its_images_and_its_time_does_too(phone, tmp_path):
    study = media_study(tmp_path, task="preference", show=shown("photo", "image"))
    phone.route("**/media/2", lambda route: route.abort())
    phone.goto(study.entry_path)
    go_on(phone, "Tab", "Enter")
    go_on(phone, "Enter")
    expect(phone.locator("#media-failed")).to_be_visible()
    assert not phone.locator("img").first.is_visible()
    phone.keyboard.press("1")
    phone.keyboard.press("Enter")
    inspect(phone, "media-failed")
    phone.wait_for_timeout(HELD_MS)
    assert not Answer.objects.exists()

    with phone.expect_request_finished(lambda request: request.url.endswith("media/6")):
        phone.unroute("**/media/2")
    go_on(phone, "Enter")
    assert Answer.objects.get().page_ms < Answer.objects.get().server_ms - HELD_MS
    phone.wait_for_selector("#step:not(.loading)")
    transferred = "image => performance.getEntriesByName(image.src).at(-1).transferSize"
    assert phone.locator("img").last.evaluate(transferred) == 0
    inspect(phone, "media-pair")


def test_every_kind_of_recording_plays_is_counted_and_must_be_heard(phone, tmp_path):
    kinds = {"a.wav": ("WAV",), "b.flac": ("FLAC",), "c.ogg": ("OGG",), "d.opus": ("OGG", "OPUS")}
    files = {name: recording(0, *kind, seconds=1) for name, kind in kinds.items()}
    write_files(tmp_path, files | {"r.mp3": recording(0, "MP3", seconds=1)})
    rows = [{"item": 1, "condition": name, "reference": "r.mp3", "audio": name} for name in kinds]
    question = {"name": "best", "kind": "best_worst", "text": "Which sounds best, and which worst?"}
    show = shown("reference") + shown("audio", full_listen=True)
    start(phone, table_study(tmp_path, rows, task="ranking", show=show, questions=[question]))
    reference, first, *others = phone.locator("audio").all()

    first.evaluate("player => (player.currentTime = 0.8)")
    for player in (first, reference, *others):
        player.evaluate(PLAY)
    phone.reload()
    phone.wait_for_selector("#step:not(.loading)")
    phone.check("[name='q_best.best'][value=A]")
    phone.check("[name='q_best.worst'][value=B]")
    phone.get_by_role("button", name="Next").click()
    expect(first).to_be_focused()
    assert phone.locator(".heard").count() == 3 and not Answer.objects.exists()
    inspect(phone, "media-audio")

    first.evaluate(PLAY)
    phone.get_by_role("button", name="Next").click()
    phone.wait_for_selector("#completion-code")
    plays = {"reference": 1, "audio": {"0": 2, "1": 1, "2": 1, "3": 1}}
    assert Answer.objects.get().values["plays"] == plays


def test_several_images_share_rows(phone, tmp_path):
    columns = ["the_photo_to_be_classified", "class_1", "class_2", "class_3", "class_4"]
    write_files(
        tmp_path, {f"{c}.jpg": picture(n, "JPEG", (224, 224)) for n, c in enumerate(columns)}
    )
    rows = [row | {c: f"{c}.jpg" for c in columns} for row in stimulus_rows(1)]
    show = [{"column": column, "format": "image"} for column in columns]
    start(phone, table_study(tmp_path, rows, show=[show[0], {"column": "input"}, *show[1:]]))
    inspect(phone, "media-grid")
    assert len({image.bounding_box()["y"] for image in phone.locator(".tile img").all()}) == 2

    start(phone, media_study(tmp_path, 1, "abc", task="ranking", show=shown("photo", "image")))
    inspect(phone, "media-ranking")
    assert len({image.bounding_box()["width"] for image in phone.locator(".side img").all()}) == 1
