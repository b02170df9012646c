import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import chromium_path

PHONE = {"width": 375, "height": 740}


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
