import pytest
from playwright.sync_api import expect

from tests.analysis.generated import ratings
from tests.support.browser import screenshot

pytestmark = pytest.mark.browser

PREPARE = """
from django.test import Client
from django.urls import reverse
from tests.support.samples import Person, make_study
study = make_study(items=12, conditions=3, block_size=6, raters=2, foil_share=0.5)
for number in range(5):
    person = Person(Client(SERVER_NAME="localhost"), study).start()
    for trial in range(6):
        person.answer(confidence=1 + (number * trial + trial) % 5, page_ms=2000 + 300 * trial)
print(reverse("study-results", args=[study.pk]))
print(study.explanations.get_absolute_url(), reverse("analyze"))
"""


def test_looking_planning_and_analyzing(installation, researcher, tmp_path):
    page, server = researcher, installation.serve()
    results, explanations, analyze = installation.python(PREPARE).split()
    page.goto(server.signin)

    page.goto(server.address + results)
    screenshot(page, "results-hidden")
    page.get_by_role("button", name="Look now").click()
    expect(page.locator("#deviations")).to_contain_text("with 30 of 72 planned")
    screenshot(page, "results-looked")

    page.goto(server.address + explanations)
    page.get_by_role("link", name="Create a study").click()
    page.get_by_label("Raters per explanation").fill("7")
    page.get_by_text("Power and cost").click()
    page.get_by_label("Difference to detect").fill("0.3")
    page.get_by_label("Difference to detect").press("Enter")
    expect(page.locator("#power-answer")).to_contain_text("12 items with 7 raters")
    page.locator("[name=foil_share]").fill("0.5")
    page.locator("details:has([name=main_outcome]) > summary").click()
    page.locator("[name=main_outcome]").select_option("pred")
    page.get_by_role("button", name="Work out the power").click()
    expect(page.locator("#power-answer")).to_contain_text("Foils are 50% of the answers")
    screenshot(page, "power")

    ratings().to_csv(tmp_path / "ratings.csv", index=False)
    page.goto(server.address + analyze)
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "ratings.csv")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#analysis")).to_contain_text("Name the baseline")
    page.get_by_label("Baseline").fill("a")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#analysis")).to_contain_text("198 answers")
    screenshot(page, "analyze")
    with page.expect_download() as download:
        page.get_by_role("button", name="Markdown").click()
    assert "Full mixed model" in download.value.path().read_text(encoding="utf-8")
