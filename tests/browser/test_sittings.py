import pytest
from playwright.sync_api import expect

from evaluation.design.flags import SIGNS
from evaluation.models import Answer, Participation
from tests.support.browser import go_on, inspect, screenshot
from tests.support.samples import EXPLANATION_TASKS, FULL_SITTING, imported_study

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("task", EXPLANATION_TASKS)
def test_each_task_by_keyboard_on_a_phone_without_an_accessibility_fault(phone, tmp_path, task):
    language = "ar" if task == "decision" else "en"
    sitting = FULL_SITTING | {"practice": 1, "checks": 1, "block_size": 2}
    sitting["questions"] = [each | {"points": 9} for each in sitting["questions"]]
    study = imported_study(tmp_path, task=task, language=language, **sitting)
    requested = []
    phone.on("request", lambda request: requested.append(request.url))
    phone.goto(study.entry_path)
    assert phone.locator("html").get_attribute("dir") == ("rtl" if language == "ar" else "ltr")

    # The pages around the trials are the same in every task.
    for name, keys, own in [
        ("consent", ["Tab", "Enter"], False),
        ("instructions", ["Enter"], False),
        ("practice", ["2", "4", "3", "Enter"], False),
        ("feedback", ["Enter"], True),
        ("comprehension", ["2", "Enter"], False),
        ("second-try", ["Tab", "Space", "Tab", "Enter"], False),
        ("trial-1", ["2", "4", "3", "Enter"], True),
        ("trial-2", ["2", "4", "3", "Enter"], True),
        ("trial-3", ["2", "4", "3", "Enter"], True),
        ("questionnaire", ["1", "Tab", "5", "Tab", "Enter"], False),
    ]:
        if own or task == "verification":
            inspect(phone, f"{task}-{name}")
        go_on(phone, *keys)
    inspect(phone, f"{task}-finished")

    participation = Participation.objects.get()
    expect(phone.locator("#completion-code")).to_have_text(participation.completion_code)
    assert participation.responses["questionnaire"] == {"q_role": "Student", "q_notes": "5"}
    assert {(a.values["confidence"], a.values["q_clear"]) for a in Answer.objects.all()} == {(4, 3)}
    assert "automated" in participation.flags and not SIGNS.keys() & participation.flags
    assert {url.split("/")[2] for url in requested} == {phone.url.split("/")[2]}


def test_highlights_differ_without_their_colour(phone, tmp_path):
    phone.goto(imported_study(tmp_path, task="preference").entry_path)
    go_on(phone, "Tab", "Enter")
    go_on(phone, "Enter")
    underlines = phone.locator("mark").evaluate_all(
        "marks => marks.map(getComputedStyle)"
        ".map(style => [style.textDecorationStyle, style.textDecorationThickness])"
    )
    assert underlines == [["solid", "4px"], ["dashed", "1px"]]


def test_a_dropped_connection_retries_and_loses_nothing(phone, tmp_path):
    phone.goto(imported_study(tmp_path).entry_path)
    go_on(phone, "Tab", "Enter")
    go_on(phone, "Enter")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    phone.route("**/p/**", lose_the_reply, times=1)
    go_on(phone, "1", "2", "Enter")
    phone.context.set_offline(True)
    for key in ("1", "5", "Enter"):
        phone.keyboard.press(key)
    expect(phone.get_by_text("we are trying again")).to_be_visible()
    screenshot(phone, "offline")
    phone.context.set_offline(False)

    expect(phone.get_by_role("heading")).to_have_text("3 of 4")
    assert [answer.values["confidence"] for answer in Answer.objects.order_by("pk")] == [2, 5]
