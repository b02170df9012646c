"""Several trials on one page, by keyboard, through a reload, and with marks to start with."""

import pytest
from playwright.sync_api import expect

from evaluation.core.projects import project_named
from evaluation.models import Answer
from evaluation.studies.gallery import examples
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings
from tests.support.browser import go_on, inspect

pytestmark = pytest.mark.browser


def test_a_page_of_trials_keeps_its_answers_until_they_are_stored(phone):
    settings = examples()["error-spans"].settings() | {"raters": 1}
    study = launch_study(study=create_from_settings(project=project_named(), settings=settings))
    phone.goto(study.entry_path)
    phone.get_by_role("button", name="I agree").click()
    phone.get_by_role("button", name="Next").click()
    trials = phone.locator(".trial")

    def score_all(score):
        for box in phone.locator("[type=number]").all():
            box.fill(score)

    for number, word, category in ((1, "unlocks", "1"), (2, "sells", "2")):
        trials.nth(number).locator(".markable").get_by_text(word).click()
        phone.keyboard.press(category)
    score_all("85")
    phone.wait_for_function("() => localStorage.draft.split('85').length > 3")
    phone.reload()
    expect(phone.locator(".marks q")).to_have_text(["unlocks", "sells"])
    inspect(phone, "shared-page")
    track = trials.first.locator("[type=range]").bounding_box()
    label = trials.first.get_by_text("66 Good").bounding_box()
    middle = (label["x"] + label["width"] / 2 - track["x"]) / track["width"]
    assert middle == pytest.approx(0.66, abs=0.03)
    go_on(phone, "Enter")

    expect(phone.locator(".marks q")).to_have_text(["opens"])
    trials.nth(1).get_by_role("radio", name="Major").check()
    score_all("70")
    go_on(phone, "Enter")
    expect(trials.nth(2).locator("h2")).to_be_focused()
    inspect(phone, "shared-page-refused")
    phone.get_by_role("button", name="Remove").click()
    go_on(phone, "Enter")
    stored = [answer.values for answer in Answer.objects.order_by("pk")]
    marked = [[span["text"] for span in each["q_errors"]] for each in stored]
    assert marked == [[], ["unlocks"], ["sells"], [], [""], []]
    assert [each["q_score"] for each in stored] == [85] * 3 + [70] * 3
    assert phone.evaluate("localStorage.draft") is None
