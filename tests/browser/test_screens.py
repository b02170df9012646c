"""Every format and kind of question, in a real browser."""

import pytest

from evaluation.models import Answer
from tests.support.browser import PHONE, go_on, inspect
from tests.support.screens import study_of_everything

pytestmark = pytest.mark.browser


def test_every_format_and_kind_by_keyboard_and_without_javascript(phone, browser, tmp_path):
    study = study_of_everything(tmp_path, ties=True, raters=2)
    faults = []
    phone.on("dialog", lambda dialog: faults.append(dialog.message))
    phone.on("request", lambda request: "localhost" in request.url or faults.append(request.url))
    phone.goto(study.entry_path)
    go_on(phone, "Tab", "Enter")
    inspect(phone, "everything-instructions")
    go_on(phone, "Enter")
    phone.wait_for_selector("#step:not(.loading)")
    inspect(phone, "everything-trial")

    keys = ["3", "2", "1", "Tab", "Space", "Tab", "Tab", "Tab", "End", "ArrowLeft"]
    keys += ["Tab", "Tab", "7", "Tab", "O", "k", "Tab", "2"]
    for key in keys:
        phone.keyboard.press(key)
    inspect(phone, "everything-answered")
    go_on(phone, "Enter")
    inspect(phone, "everything-feedback")
    wanted = {"side": "tie", "q_rating": 2, "q_choice": "Keep", "q_multiple": ["Grammar"]}
    wanted |= {"q_slider": 99, "q_number": 7, "q_text": "Ok", "q_side": "second"}
    assert wanted.items() <= Answer.objects.get().values.items()
    assert faults == []

    plain = browser.new_page(viewport=PHONE, java_script_enabled=False)
    plain.goto(phone.url.split("/p/")[0] + study.entry_path)
    for button in ("I agree", "Next"):
        plain.get_by_role("button", name=button).click()
    assert not plain.locator("[type=range]").is_visible()
    for field, value in wanted.items():
        value = value[0] if isinstance(value, list) else str(value)
        if (control := plain.locator(f"[name={field}]")).count() == 1:
            control.fill(value)
        else:
            control.and_(plain.locator(f"[value={value!r}]")).check()
    plain.get_by_role("button", name="Next").click()
    plain.wait_for_selector("#feedback")
    assert wanted.items() <= Answer.objects.latest("pk").values.items()
    assert Answer.objects.count() == 2
