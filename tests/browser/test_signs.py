import pytest

from evaluation.models import Participation
from tests.support.browser import PHONE
from tests.support.samples import make_study

pytestmark = pytest.mark.browser

SENTENCE = "The keywords name things that I would expect in a text about this topic. "
QUESTIONS = [{"name": "why", "text": "Why?", "kind": "text"}]
# Screen readers and voice control press a control without a key or a pointer.
ONLY_CLICKS = """
for (const type of ["keydown", "keyup", "pointerdown", "pointermove"])
  addEventListener(type, (event) => event.stopImmediatePropagation(), true);
"""


@pytest.fixture
def sit(live_server, browser, monkeypatch):
    """Takes a sitting of one trial, in a browser that does not say that it is automated."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    study = make_study(items=4, block_size=1, min_seconds=0, questions=QUESTIONS)

    def sit(press, answer, script="", **options):
        page = browser.new_page(viewport=PHONE, user_agent="Mozilla/5.0", **options)
        page.add_init_script("Object.defineProperty(navigator, 'webdriver', {value: false});")
        page.add_init_script(script or ";")
        page.goto(live_server.url + study.entry_path)
        press(page.get_by_role("button", name="I agree"))
        page.wait_for_url("**/p/**")
        press(page.get_by_role("button", name="Next"))
        for name in ("fits", "confidence"):
            press(page.locator(f"[name={name}]").first)
        answer(page, page.locator("textarea"))
        press(page.get_by_role("button", name="Next"))
        page.wait_for_selector("#completion-code")
        page.close()
        return Participation.objects.latest("pk")

    return sit


def by_key(control):
    control.press("Space")


def by_click(control):
    control.click(force=True)


def typing(_page, box):
    box.press_sequentially(SENTENCE[:40])


def test_people_are_not_flagged_for_how_they_use_a_browser(sit):
    def dictating(page, box):
        box.focus()
        page.wait_for_timeout(1600)
        page.keyboard.insert_text(SENTENCE)

    def composing(page, box):
        box.focus()
        devtools, text = page.context.new_cdp_session(page), "関係のある言葉です。" * 6
        ends = {"selectionStart": len(text), "selectionEnd": len(text)}
        devtools.send("Input.imeSetComposition", {"text": text} | ends)
        devtools.send("Input.insertText", {"text": text})

    def suggestions(page, box):
        box.tap()
        for word in SENTENCE.split():
            page.keyboard.insert_text(f"{word} ")

    raters = {
        "keyboard": sit(by_key, typing),
        "screen reader and dictation": sit(by_click, dictating, ONLY_CLICKS),
        "input method": sit(by_click, composing),
        "touch": sit(lambda control: control.tap(force=True), suggestions, has_touch=True),
        "no JavaScript": sit(by_key, typing, java_script_enabled=False),
    }
    assert {name: each.flags for name, each in raters.items()} == {name: [] for name in raters}


def test_a_scripted_browser_and_a_rater_who_asks_elsewhere_leave_signs(sit):
    scripted = sit(
        lambda control: control.evaluate("control => control.click()"),
        lambda _page, box: box.evaluate("(box, text) => (box.value = text)", SENTENCE),
    )
    assert scripted.flags == ["no_events", "untyped"]
    assert sit(by_click, lambda _page, box: box.fill(SENTENCE)).flags == ["untyped"]

    def asking_elsewhere(page, box):
        page.locator(".explanation").select_text()
        page.keyboard.press("Control+C")
        # A test's window never loses the focus, except to a frame.
        page.evaluate("document.body.appendChild(document.createElement('iframe')).focus()")
        page.wait_for_timeout(3100)
        box.click()
        page.keyboard.press("Control+V")

    [answer] = sit(by_click, asking_elsewhere).answers.all()
    assert answer.signals == ["pasted", "acted", "copied", "away"]
