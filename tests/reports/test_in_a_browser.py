import pytest
from playwright.sync_api import expect

from tests.analysis.generated import ratings
from tests.analysis.studies import task_answers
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
    expect(page.locator(".report-verdict")).to_be_in_viewport()
    expect(page.get_by_role("link", name="PDF")).to_be_hidden()
    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_role("link", name="PDF")).to_be_visible()
    screenshot(page, "results-looked")

    page.goto(server.address + explanations)
    page.get_by_role("link", name="Create a study").click()
    page.get_by_role("link", name="People and cost").click()
    page.get_by_label("Raters for each").fill("7")
    page.get_by_text("Is it large enough?").click()
    page.get_by_label("Difference to detect").fill("0.3")
    page.get_by_label("Difference to detect").press("Enter")
    expect(page.locator("#power-answer")).to_contain_text("12 items with 7 raters")
    page.get_by_role("link", name="Screen and questions").click()
    page.locator("[name=foil_share]").fill("0.5")
    page.get_by_role("link", name="People and cost").click()
    page.locator("[name=main_outcome]").select_option("pred")
    expect(page.locator("#power-answer")).to_contain_text("Foils are 50% of the answers")
    screenshot(page, "power")

    page.get_by_role("link", name="Power and cost").click()
    expect(page.locator("#power-answer")).to_contain_text("SD of 0.95")
    page.get_by_label("Main outcome").select_option("preference")
    expect(page.locator("#power-answer")).to_contain_text("chosen 60% of the time")
    screenshot(page, "power-page")

    page.goto(server.address + analyze)
    analyze_a_tidy_file(page, tmp_path)
    analyze_other_layouts(page, tmp_path)


def choose(page, path, frame):
    frame.to_csv(path, index=False)
    page.get_by_label("File", exact=True).set_input_files(path)
    expect(page.locator("#preview")).to_contain_text(f"{len(frame)} rows")


def analyze_a_tidy_file(page, folder):
    answers = ratings().rename(columns={"condition": "arm", "value": "fluency"})
    choose(page, folder / "ratings.csv", answers)
    page.get_by_label("Condition or system").select_option("arm")
    page.get_by_label("Main outcome").select_option("fluency")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#analysis")).to_contain_text("Name the baseline")
    expect(page.get_by_label("Baseline")).to_be_focused()
    assert "--" not in page.locator(".sp").inner_text()
    screenshot(page, "analyze-lists")
    page.get_by_label("Baseline").select_option("a")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#analysis")).to_contain_text("198 answers")

    # Neither a change to the form nor one to the file changes what is downloaded.
    page.get_by_label("Baseline").select_option("b")
    expect(page.locator("#outdated")).to_be_visible()
    expect(page.locator("#working")).to_be_empty()
    (folder / "ratings.csv").write_text("gone")
    page.get_by_text("Download", exact=True).click()
    screenshot(page, "analyze")
    with page.expect_download() as download:
        page.get_by_role("button", name="Markdown").click()
    assert "against a (Full mixed model)" in download.value.path().read_text(encoding="utf-8")


def analyze_other_layouts(page, folder):
    answers = ratings().assign(name=lambda rows: rows["item"].astype(str) + "_" + rows["condition"])
    wide = answers.pivot_table("value", "worker", "name").reset_index()
    choose(page, folder / "wide.csv", wide)
    expect(page.locator("#analysis")).to_be_empty()
    page.get_by_text("Each stimulus has a column").click()
    page.get_by_label("How those columns are named").fill("{item}_{condition}")
    page.get_by_label("How those columns are named").blur()
    page.get_by_label("Baseline").select_option("c")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#analysis")).to_contain_text("against c")

    choices = task_answers("preference").rename(columns={"condition": "first", "other": "second"})
    choices["choice"] = choices["first_chosen"].map({True: "first", False: "second"})
    choose(page, folder / "pairs.csv", choices[["worker", "item", "first", "second", "choice"]])
    expect(page.get_by_label("Each row is a choice")).to_be_checked()
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator(".report-verdict")).to_contain_text("came first")
    screenshot(page, "analyze-choices")
