import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import PHONE, WCAG_AA, screenshot
from tests.support.samples import stimulus_rows, write_table

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

DESKTOP = {"width": 1440, "height": 900}


def look(page, name, axe=False):
    page.evaluate("scrollTo(0, 0)")  # Or the steps' bar covers some field.
    if axe:
        results = Axe().run(page, context=".sp", options=WCAG_AA | {"iframes": False})
        assert results.violations_count == 0, results.generate_report()
    screenshot(page, name)
    page.set_viewport_size(PHONE)
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    screenshot(page, f"{name}-phone")
    page.set_viewport_size(DESKTOP)


def test_from_a_table_to_a_link(admin_client, live_server, phone, tmp_path):
    page, errors = phone, []
    page.set_viewport_size(DESKTOP)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: dialog.accept())
    session = admin_client.cookies.items()
    cookies = [{"name": name, "value": c.value, "url": live_server.url} for name, c in session]
    page.context.add_cookies(cookies)
    screen = page.frame_locator("#screen-frame")

    def step(name):
        page.get_by_role("navigation", name="Steps").get_by_role("link", name=name).click()

    page.goto("/admin/")
    screenshot(page, "builder-home")
    page.get_by_role("link", name="New study").click()
    look(page, "builder-new", axe=True)
    table = write_table(tmp_path / "replies.csv", stimulus_rows(items=40))
    page.get_by_label("File", exact=True).set_input_files(table)
    page.get_by_role("button", name="Import and design").click()
    expect(screen.locator("legend")).to_have_text(["How good is this overall?"])
    look(page, "builder-stimuli")

    step("Screen and questions")
    page.go_back()
    expect(page.locator("[aria-current=step]")).to_contain_text("Stimuli")
    page.go_forward()
    page.reload()
    page.get_by_role("button", name="Add a question").click()
    added = page.get_by_role("group", name="Question 2")
    expect(added.get_by_label("Text", exact=True)).to_be_focused()
    page.keyboard.type("Is it ")
    expect(screen.locator("legend").last).to_have_text("Is it")
    page.keyboard.type("fluent?")
    added.get_by_label("Kind").select_option("choice")
    expect(added.get_by_role("alert")).to_contain_text("at least two options")
    screenshot(page, "builder-error")
    added.get_by_label("Options").fill("Yes\nNo")
    page.get_by_role("button", name="Move question 2 up").click()
    expect(screen.locator("legend")).to_have_text(["Is it fluent?", "How good is this overall?"])
    page.get_by_label("Condition to preview").select_option("secret-new")
    expect(screen.locator("dd").last).to_contain_text(".1")
    page.get_by_role("button", name="Add a question").click()
    third = page.get_by_role("group", name="Question 3")
    third.get_by_label("Text", exact=True).fill("Mark the errors.")
    third.get_by_label("Kind").select_option("spans")
    expect(third.get_by_label("Column whose text is marked")).to_have_value("output")
    page.get_by_text("Phases", exact=True).click()
    page.get_by_role("button", name="Add a phase").click()
    expect(page.get_by_role("group", name="Phase 1")).to_be_visible()
    look(page, "builder-screen", axe=True)

    page.get_by_role("button", name="Remove question 3").click()
    expect(third).to_have_count(0)

    step("People and cost")
    page.route("**/study/", lambda route: route.abort())
    page.get_by_label("Raters for each").fill("2")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    page.unroute("**/study/")
    page.context.clear_cookies()
    page.get_by_label("Raters for each").fill("4")
    expect(page.locator("#trouble")).to_contain_text("signed out")
    with page.expect_response("**/login/**"):
        page.get_by_role("button", name="Save draft").click()
    expect(page.get_by_label("Raters for each")).to_have_value("4")
    look(page, "builder-signed-out")
    page.context.add_cookies(cookies)
    page.get_by_label("Raters for each").fill("3")
    # Forty items under two conditions, three times over, in blocks of twenty.
    expect(page.locator("#estimates dd").first).to_have_text("12")
    expect(page.locator("#trouble")).to_be_hidden()
    page.get_by_role("link", name="Change the assumptions").click()
    expect(page.locator("#power-answer")).to_contain_text("40 items with 3 raters")
    look(page, "builder-people")

    step("Consent")
    page.get_by_label("Title", exact=True).fill("Rate some replies")
    expect(screen.locator("h1")).to_have_text("Rate some replies")
    look(page, "builder-consent")
    page.get_by_role("button", name="Next step").click()
    expect(screen.locator("legend")).to_have_count(2)
    look(page, "builder-review")
    page.get_by_role("button", name="Save and go to launch").click()
    page.get_by_role("button", name="Launch by link").click()
    link = page.locator("#participant-link").inner_text()
    screenshot(page, "builder-study")
    page.locator(".facts").get_by_role("link", name="replies.csv").click()
    look(page, "builder-set")
    page.goto(link)
    expect(page.get_by_role("heading")).to_have_text("Rate some replies")
    assert not errors
