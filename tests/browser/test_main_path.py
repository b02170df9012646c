import csv
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, screenshot
from tests.support.samples import write_corpus

pytestmark = pytest.mark.browser


def press(page, name):
    page.locator(".sp").get_by_text(name, exact=True).click()


def take_part(page, link, photograph=False):
    page.goto(link)
    if photograph:
        screenshot(page, "phone-consent")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Next").click()
    for number in (1, 2, 3):
        expect(page.get_by_role("heading")).to_have_text(f"{number} of 3")
        page.get_by_label("Yes").check()
        page.get_by_label("4", exact=True).check()
        if photograph:
            screenshot(page, "phone-trial")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        page.get_by_role("button", name="Next").click()
    expect(page.locator("#completion-code")).to_be_visible()
    if photograph:
        screenshot(page, "phone-finished")


def test_from_upload_to_table8(installation, browser, researcher):
    page = researcher
    page.goto(installation.serve().signin)
    screenshot(page, "home")
    press(page, "Upload a corpus")
    corpus = write_corpus(installation.folder / "posts.csv", header=("Post", "Topic"))
    page.get_by_label("File").set_input_files(corpus)
    screenshot(page, "upload")
    press(page, "Upload")
    page.get_by_label("Text column").select_option("Post")
    page.get_by_label("Label column").select_option("Topic")
    screenshot(page, "columns")
    press(page, "Import")

    page.get_by_label("Folds").fill("2")
    screenshot(page, "corpus")
    press(page, "Train")
    expect(page.get_by_label("Progress")).to_be_visible()
    screenshot(page, "training")
    expect(page.get_by_text("Does KW-ATTN use its concepts?")).to_be_visible(timeout=300_000)
    page.get_by_label("Items", exact=True).fill("3")
    page.get_by_label("Nearest.").check()
    screenshot(page, "models")
    press(page, "Build explanations")
    expect(page.locator(".side-by-side dd")).to_have_count(12)
    expect(page.locator(".heat-maps dd")).to_have_count(6)
    screenshot(page, "explanations")

    press(page, "Create a study")
    press(page, "People and cost")
    page.get_by_label("Raters for each").fill("1")
    screenshot(page, "study-form")
    press(page, "Save draft")
    screenshot(page, "draft")
    press(page, "Preview")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".explanation")).to_be_visible()
    screenshot(page, "preview")
    page.get_by_role("link", name="Back to the study").click()
    press(page, "Launch by link")

    link = page.locator("#participant-link").inner_text()
    for number in range(3):
        take_part(browser.new_page(viewport=PHONE), f"{link}?id={number}", photograph=not number)
    take_part(browser.new_page(java_script_enabled=False), link)
    expect(page.get_by_text("The study is full.")).to_be_visible()
    screenshot(page, "study")

    press(page, "Results")
    expect(page.locator("#table8 tbody tr")).to_have_text([re.compile(r"1\.00.*4\.00")] * 4)
    screenshot(page, "results")
    press(page, "Download")
    with page.expect_download() as download:
        press(page, "Raw answers")
    with download.value.path().open(encoding="utf-8-sig") as file:
        answers = list(csv.DictReader(file))
    assert [bool(row["time"]) for row in answers] == [True] * 9 + [False] * 3
    assert all(row["server_time"] for row in answers)
