"""Coming back by a link that names nobody."""

import pytest
from playwright.sync_api import expect

from evaluation.models import Participation
from evaluation.studies.launch import close_study, pause_study, resume_study
from evaluation.studies.recruiting_settings import set_recruiting
from tests.support.browser import go_on, inspect
from tests.support.samples import FULL_SITTING, make_study

pytestmark = pytest.mark.browser


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def agree(page):
    press(page, "I agree")
    return page.url


def study_with_one_place():
    return make_study(task="preference", items=1, block_size=1)


def test_a_place_or_code_is_given_back_while_the_study_is_full_paused_or_closed(phone):
    study = study_with_one_place()
    phone.goto(study.entry_path)
    own = agree(phone)
    phone.go_back()
    assert agree(phone) == own

    for change in (pause_study, resume_study, close_study):
        change(study=study)
        phone.goto(study.entry_path)
        expect(phone.locator("#refusal")).to_be_hidden()
        assert agree(phone) == own
    go_on(phone, "Enter")
    go_on(phone, "1", "4", "Enter")

    phone.goto(study.entry_path)
    inspect(phone, "returning")
    phone.get_by_role("button", name="I am someone else").click()
    expect(phone.get_by_text("not taking new participants")).to_be_visible()
    expect(phone.get_by_role("button")).to_have_count(0)
    inspect(phone, "turned-away")
    phone.reload()
    agree(phone)
    code = Participation.objects.get().completion_code
    expect(phone.locator("#completion-code")).to_have_text(code)


def test_a_tracking_parameter_gives_no_second_place_but_another_person_gets_one(phone):
    link = make_study().entry_path
    phone.goto(f"{link}?utm_source=mail")
    own = agree(phone)
    for query in ("", "?utm_source=x", "?id="):
        phone.goto(link + query)
        assert agree(phone) == own

    phone.evaluate("localStorage.clear()")
    phone.goto(link)
    second = agree(phone)
    phone.go_back()
    phone.get_by_role("button", name="I am someone else").click()
    third = agree(phone)
    phone.goto(f"{link}?id=ada")
    expect(phone.get_by_role("button", name="I am someone else")).to_be_hidden()
    assert len({own, second, third, agree(phone)}) == Participation.objects.count() == 4


def test_a_returning_rater_tabs_to_agree_first_and_may_decline(phone):
    link = make_study().entry_path
    phone.goto(link)
    own = agree(phone)
    phone.goto(link)
    phone.keyboard.press("Tab")
    first = phone.locator(":focus").inner_text()
    press(phone, "No, thank you")
    expect(phone.get_by_text("What you answered before is kept")).to_be_visible()
    assert first == "I agree, start"

    phone.goto(link)
    assert agree(phone) == own


def test_back_finds_the_place_without_javascript_and_a_neighbour_does_not(
    phone, browser, live_server
):
    link = live_server.url + study_with_one_place().entry_path
    plain = browser.new_page(java_script_enabled=False)
    phone.goto(link)
    plain.goto(link)
    own = agree(plain)
    plain.go_back()
    assert agree(plain) == own
    assert not plain.context.cookies()

    # This neighbour was still reading when the last place went.
    agree(phone)
    phone.goto(link)
    expect(phone.get_by_text("All places in this study are taken")).to_be_visible()
    expect(phone.get_by_role("button")).to_have_count(0)


def test_a_panels_non_finisher_is_led_back_to_it_without_credit(phone):
    study = make_study(comprehension=FULL_SITTING["comprehension"])
    credit = "https://panel.example.org/credit?token=secret&survey_code={id}"
    set_recruiting(study, {"require_id": True, "completion_url": credit})

    def ways_out():
        return phone.get_by_role("link").evaluate_all("links => links.map(link => link.href)")

    phone.goto(f"{study.entry_path}?id=1")
    press(phone, "No, thank you")
    declined = ways_out()
    phone.goto(f"{study.entry_path}?id=2")
    agree(phone)
    go_on(phone, "Enter")
    for _ in range(2):
        go_on(phone, "2", "Enter")
    screened_out = ways_out()
    inspect(phone, "screened-out")
    close_study(study=study)
    phone.goto(f"{study.entry_path}?id=3")

    assert [declined, screened_out, ways_out()] == [["https://panel.example.org/"]] * 3
