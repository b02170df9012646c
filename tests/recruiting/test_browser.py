"""Chromium, on MTurk's worker page. That page and its submit are answered inside the browser."""

from html import escape
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from evaluation.models import Participation
from hits.mturk import SANDBOX_SITE
from tests.recruiting.market import only_mturk
from tests.support.browser import screenshot
from tests.support.programs import chromium_path

# The frame is on loopback, which Chromium would keep from a public page.
FLAGS = ["--disable-quic", "--disable-features=LocalNetworkAccessChecks"]
BLOCK_COOKIES = '{"profile": {"default_content_setting_values": {"cookies": 2}}}'


@pytest.mark.browser
@only_mturk
def test_a_task_is_finished_in_a_cross_site_frame_with_cookies_blocked(
    live_server, market, tmp_path
):
    place, submitted = market.launch().arrive().place, []
    task = urlsplit(place.url)
    task = f"{live_server.url}{task.path}?{task.query}"

    def answer(route):
        request = route.request
        if request.url.startswith(live_server.url):
            route.continue_()
        elif request.method == "POST":
            submitted.append((request.url, dict(parse_qsl(request.post_data))))
            route.fulfill(body="<h1>Submitted</h1>", content_type="text/html")
        else:
            frame = f'<iframe src="{escape(task)}" width="900" height="680"></iframe>'
            route.fulfill(body=frame, content_type="text/html")

    (tmp_path / "Default").mkdir()
    (tmp_path / "Default" / "Preferences").write_text(BLOCK_COOKIES)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            tmp_path, executable_path=chromium_path(), args=FLAGS
        )
        browser.route("**/*", answer)
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.goto(f"{SANDBOX_SITE}/projects/task")
        frame = page.frame_locator("iframe")
        frame.get_by_role("button", name="I agree").click()
        frame.get_by_role("button", name="Next").click()
        for number in (1, 2):
            expect(frame.get_by_text(f"{number} of 2")).to_be_visible(timeout=60_000)
            frame.get_by_label("Yes").check()
            frame.get_by_label("4").check()
            frame.get_by_role("button", name="Next").click()
        frame.locator("#exit").wait_for()
        for each in page.frames:
            assert (
                each.evaluate("document.cookie = 'a=1; SameSite=None; Secure', document.cookie")
                == ""
            )
        screenshot(page, "mturk-frame")
        frame.locator("#exit button").click()
        expect(frame.get_by_text("Submitted")).to_be_visible(timeout=60_000)
        browser.close()

    assert market.simulator.submit(place, *submitted[0])
    assert market.sync().paid() == [(place.person, 150)]
    assert Participation.objects.get().answered == 2
