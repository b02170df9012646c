"""Spans and rankings by mouse, touch and keyboard, and without JavaScript."""

import pytest
from playwright.sync_api import expect

from evaluation.models import Answer
from tests.support.browser import PHONE, go_on, inspect
from tests.support.samples import stimulus_rows, table_study
from tests.support.screens import error_span_study

pytestmark = pytest.mark.browser


def start(page, address):
    page.goto(address)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Next").click()
    page.wait_for_selector("#progress")
    return page


def word(page, text):
    return page.locator(".markable").get_by_text(text, exact=True).first


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def marks():
    spans = Answer.objects.latest("pk").values["q_errors"]
    return [(span["start"], span["end"], span["category"]) for span in spans]


def test_spans_by_keyboard_mouse_touch_and_typing(phone, browser, live_server, tmp_path):
    address = (
        live_server.url + error_span_study(tmp_path, items=4, block_size=4, raters=2).entry_path
    )
    faults = []
    phone.on("pageerror", faults.append)
    start(phone, address)
    press(phone, "Tab ArrowRight ArrowRight 2 ArrowRight Shift+ArrowRight 1 End 1 End Delete")
    press(phone, "Home")
    phone.locator("[name=q_score]").fill("70")
    press(phone, "Enter")
    expect(phone.locator(".selection")).to_contain_text("Choose how to mark")
    phone.get_by_role("button", name="Clear selection").press("Enter")
    phone.get_by_role("radio", name="Major").press("Space")
    inspect(phone, "spans-marked")
    go_on(phone, "Enter")
    assert marks() == [(4, 9, "Major"), (10, 15, "Minor"), (None, None, "Major")]

    # From inside one word to the end of another, on the next line.
    dog, other = word(phone, "dog").bounding_box(), word(phone, "other").bounding_box()
    phone.mouse.move(dog["x"] + dog["width"] / 3, dog["y"] + 8)
    phone.mouse.down()
    phone.mouse.move(other["x"] + other["width"] + 3, other["y"] + 8, steps=3)
    phone.mouse.up()
    phone.get_by_role("button", name="Major").click()
    # A refusal by the server keeps the marks.
    phone.evaluate("document.forms.step.noValidate = true")
    phone.get_by_role("button", name="Next").click()
    expect(phone.locator(".alert").first).to_be_visible()
    phone.locator("[name=q_score]").fill("10")
    go_on(phone, "Enter")
    assert marks() == [(13, 40, "Major")]

    phone.locator("[name=q_score]").fill("100")
    go_on(phone, "Enter")
    assert (marks(), faults) == ([], [])

    touch = start(browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True), address)
    for text in ("שלום", "dog"):
        word(touch, text).tap()
    touch.get_by_role("button", name="Minor").tap()
    word(touch, "The").tap()
    touch.get_by_role("button", name="Minor").first.tap()
    touch.get_by_role("button", name="Remove: Minor, The").tap()
    touch.get_by_label("Select single letters").tap()
    word(touch, "𠮷").tap()
    inspect(touch, "spans-touch")
    touch.get_by_role("button", name="Major").tap()
    touch.locator("[name=q_score]").fill("50")
    go_on(touch, "Enter")
    assert marks() == [(12, 20, "Minor"), (21, 22, "Major")]

    plain = start(browser.new_page(viewport=PHONE, java_script_enabled=False), address)
    plain.get_by_role("textbox", name="Minor").fill("dog\nthe #2")
    plain.locator("[name=q_score]").fill("50")
    plain.get_by_role("button", name="Next").click()
    plain.get_by_text("2 of 4").wait_for()
    assert marks() == [(12, 15, "Minor"), (41, 44, "Minor")]


def test_arrow_keys_follow_a_text_from_right_to_left(phone, tmp_path):
    start(phone, error_span_study(tmp_path, text="ذهبَ الولدُ إلى المدرسة 🙂 صباحاً").entry_path)
    press(phone, "Tab ArrowLeft ArrowLeft Shift+ArrowLeft 2")
    inspect(phone, "spans-arabic")
    phone.locator("[name=q_score]").fill("50")
    go_on(phone, "Enter")
    assert marks() == [(5, 15, "Major")]


def test_a_page_that_requires_nothing_is_not_sent_by_accident(phone, tmp_path):
    marks = [{"name": "errors", "kind": "spans", "text": "Mark the errors."}]
    study = error_span_study(tmp_path, questions=marks, wording={"reminder": "Look closely."})
    start(phone, study.entry_path)
    phone.evaluate("window.sent = 0; addEventListener('submit', () => sent++, true)")
    phone.locator("summary").press("Enter")
    # The second half of a double click on the page before.
    phone.get_by_role("button", name="Next").hover()
    phone.mouse.down(click_count=2)
    phone.mouse.up(click_count=2)
    assert phone.evaluate("sent") == 0
    expect(phone.get_by_text("Look closely.")).to_be_visible()


def test_several_outputs_by_keyboard(phone, tmp_path):
    scale = {"kind": "scores", "low": "Poor", "high": "Good"}
    questions = [
        {"name": "rank", "text": "Rank these from best to worst.", "kind": "ranking"},
        {"name": "ends", "text": "Which is best, and which worst?", "kind": "best_worst"},
        {"name": "points", "text": "How clear is each?", "scale": "rating", **scale},
        {"name": "size", "text": "How natural is each?", "kind": "scores", "reference": 100},
        {"name": "slid", "text": "How useful is each?", "scale": "slider", **scale},
    ]
    study = table_study(tmp_path, stimulus_rows(2, "abc"), task="ranking", questions=questions)
    start(phone, study.entry_path)
    press(phone, "2 3 1  3 2  4 1 5  Tab 9 0 Tab 8 Tab 1 5 0  Tab End Tab Tab Home Tab Tab Tab 7")
    inspect(phone, "several-outputs")
    go_on(phone, "Enter")
    assert Answer.objects.get().values == {
        "q_rank": [2, 3, 1],
        "q_ends": [0, -1, 1],
        "q_points": [4, 1, 5],
        "q_size": [90, 8, 150],
        "q_slid": [100, 0, 7],
    }
