"""A trial stores what its rater meant, and shows what its researcher wrote."""

import csv
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from evaluation.core.projects import project_named
from evaluation.models import Answer, Participation
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings
from tests.support.browser import go_on, inspect
from tests.support.samples import make_study

pytestmark = pytest.mark.browser

CASES = Path(__file__).parents[1] / "cases"


def study_of(file, **design):
    settings = {"explanations": file, "task": "simulation", "raters": 1} | design
    return launch_study(study=create_from_settings(project=project_named(), settings=settings))


def code_study(folder, **design):
    """Its labels are 0 and 1."""
    with (folder / "code.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["item", "condition", "label", "explanation", "document"])
        for item, condition in product(range(3), "ab"):
            table.writerow(
                [item, condition, item % 2, "Because:\n  - one", "if a:\n    b()\n\tc()"]
            )
    return study_of(folder / "code.csv", **design)


def start(page, study):
    page.goto(f"{study.entry_path}?id=ada")
    go_on(page, "Tab", "Enter")
    go_on(page, "Enter")


def test_a_key_chooses_the_option_that_shows_its_number(phone, tmp_path):
    scale = {"name": "n", "text": "How many?", "kind": "choice", "options": list(range(11))}
    sure = {"name": "sure", "text": "Sure?", "kind": "choice", "options": ["Quite", "Not at all"]}
    start(phone, code_study(tmp_path, questions=[scale, sure]))
    inspect(phone, "keys")
    shown = phone.locator("kbd:visible").all_inner_texts()
    for keys in ("1471", "0502", "13102"):
        go_on(phone, *keys, "Enter")

    assert [answer.values for answer in Answer.objects.order_by("pk")] == [
        {"label": "1", "confidence": 4, "q_n": "7", "q_sure": "Quite"},
        {"label": "0", "confidence": 5, "q_n": "0", "q_sure": "Not at all"},
        {"label": "1", "confidence": 3, "q_n": "10", "q_sure": "Not at all"},
    ]
    assert shown == ["1", "2"]


def test_leaving_takes_a_second_step_well_clear_of_next(phone):
    care = {"ethics_approval": "Board", "content_warning": "Spiders", "support_contacts": "Ask us."}
    start(phone, make_study(sensitive=True, **care))
    leave = phone.get_by_text("Leave the study").first
    following = phone.get_by_role("button", name="Next").bounding_box()
    gap = leave.bounding_box()["y"] - following["y"] - following["height"]
    leave.click()
    expect(phone.get_by_text("You cannot come back")).to_be_visible()
    inspect(phone, "leaving")
    assert Participation.objects.get().state == "working"
    assert gap > following["height"]

    go_on(phone, "Tab", "Enter")
    assert Participation.objects.get().state == "withdrawn"


def test_a_save_that_hangs_says_so(phone):
    start(phone, make_study())
    held = []
    phone.route("**/p/**", lambda route: held.append(route))
    for key in ("1", "4", "Enter"):
        phone.keyboard.press(key)
    expect(phone.get_by_text("taking longer than usual")).to_be_in_viewport(timeout=10_000)
    inspect(phone, "saving")

    held[0].continue_()
    expect(phone.get_by_role("heading")).to_have_text("2 of 3")
    expect(phone.get_by_text("taking longer than usual")).to_be_hidden()


def test_a_reload_keeps_both_clocks_running(phone):
    start(phone, make_study())
    phone.wait_for_timeout(1500)
    # A minute that only the page's clock sees.
    phone.evaluate("() => { const now = performance.now(); performance.now = () => now + 60000 }")
    for _ in range(2):
        phone.reload()
    go_on(phone, "1", "4", "Enter")
    go_on(phone, "1", "4", "Enter")
    phone.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 0 }})")
    phone.reload()
    go_on(phone, "1", "4", "Enter")

    reloaded, plain, without_storage = Answer.objects.order_by("pk")
    assert 61_500 <= reloaded.page_ms < 120_000
    assert 1500 <= reloaded.server_ms < 60_000
    assert "hidden" not in reloaded.signals
    assert plain.page_ms < 60_000
    assert without_storage.page_ms is None


def test_stimuli_run_as_most_of_their_letters_do_and_are_not_translated(phone):
    start(phone, study_of(CASES / "arabic_after_latin.csv"))
    looks = []
    for _ in range(2):
        if "WiFi" in phone.locator("#document").inner_text():
            inspect(phone, "arabic")
        looks += phone.locator("dd").evaluate_all(
            "all => all.map(each => [getComputedStyle(each).direction, each.translate])"
        )
        labels = phone.locator("label [translate=no]").all_inner_texts()
        go_on(phone, "1", "4", "Enter")

    # Two documents, and the explanation of the one that is no control.
    assert looks == [["rtl", False]] * 3
    assert labels == ["Food", "Tech"]


def test_lines_keep_their_indentation(phone, tmp_path):
    start(phone, code_study(tmp_path))
    shown = phone.locator("dd").all_inner_texts()
    assert shown == ["if a:\n    b()\n\tc()", "Because:\n  - one"]
