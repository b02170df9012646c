import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import chromium_path

PHONE = {"width": 375, "height": 740}
WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


@pytest.fixture
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-quic"])


@pytest.fixture
def researcher(browser):
    """A desktop page that says yes to every confirmation."""
    page = browser.new_page(viewport={"width": 1360, "height": 860})
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def screenshot(page, name):
    """Set SCREENSHOTS to a folder to look at the pages that the tests pass through."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


@pytest.fixture
def phone(live_server, monkeypatch, browser):
    # Playwright keeps an event loop running, which Django mistakes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    page = browser.new_page(viewport=PHONE, base_url=live_server.url)
    page.set_default_timeout(60_000)
    return page


def go_on(page, *keys):
    """Press keys, the last of which leaves this page."""
    page.evaluate("document.querySelector('main').classList.add('left')")
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector("main:not(.left)")
    page.wait_for_load_state()


def inspect(page, name):
    results = Axe().run(page, options=WCAG_AA)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for scale in page.locator(".points").all():
        assert len({point.bounding_box()["y"] for point in scale.locator("label").all()}) == 1
    screenshot(page, name)
    if os.environ.get("SCREENSHOTS"):
        page.set_viewport_size({"width": 1200, "height": 700})
        screenshot(page, f"{name}-desktop")
        page.set_viewport_size(PHONE)
