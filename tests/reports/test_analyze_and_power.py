import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.urls import reverse

from tests.analysis.generated import ratings
from tests.analysis.studies import task_answers
from tests.reports.test_study_reports import command
from tests.support.samples import soup

R = json.loads((Path(__file__).parents[1] / "analysis" / "reference.json").read_text())


@pytest.fixture
def file(tmp_path):
    ratings().to_csv(tmp_path / "ratings.csv", index=False)
    return tmp_path / "ratings.csv"


def test_analyze_needs_no_database_and_no_torch(file, tmp_path):
    code = "import sys, studyplatform.cli as cli; cli.main(); assert 'torch' not in sys.modules"
    environment = os.environ | {
        "STUDYPLATFORM_HOME": str(tmp_path / "home"),
        "DATABASE_URL": "",
        "DJANGO_SETTINGS_MODULE": "studyplatform.settings",
    }
    arguments = [sys.executable, "-c", code, "analyze", file, "--baseline", "a", "--json"]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    found = json.loads(done.stdout)
    assert found["answers"] == 198
    b, expected = found["outcomes"]["value"]["b"], R["mixed"]["crossed"]["b_a"]
    assert {key: b[key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert b["p_ttest"] == pytest.approx(R["classical"]["b"]["student"]["p"], rel=1e-6)
    assert not list(tmp_path.rglob("*.sqlite*"))


def test_the_upload_page_explains_shows_and_downloads(admin_client, file):
    def send(**fields):
        with file.open("rb") as upload:
            return admin_client.post(reverse("analyze"), {"file": upload, **fields})

    assert "Choose one of “a”, “b” and “c”" in soup(send()).select_one("#analysis").text
    estimate = f"{R['mixed']['crossed']['b_a']['estimate']:.3f}".replace("-", "−")
    assert estimate in soup(send(baseline="a")).find(id="1-value-effects").text
    assert send(baseline="a", download="report.pdf").getvalue().startswith(b"%PDF")


def test_power_takes_its_variances_from_a_pilot(file):
    found = command("power", "--pilot", file, "--difference", 0.4, "--items", 50)
    expected = {k.replace(":", "_"): v for k, v in R["mixed"]["crossed"]["variances"].items()}
    assert found["variances"] == pytest.approx(expected, rel=1e-3)
    assert found["planned"]["answers"] == 50 * 4 * 5
    assert (
        found["curve"][0]["power"] < 0.8 <= found["needed"]["power"] < found["curve"][-1]["power"]
    )


def test_the_power_panel_answers_with_a_curve_or_what_to_correct(admin_client):
    answer = soup(admin_client.post(reverse("power"), {"items": 200}))
    assert "4,000 answers from 200 people" in answer.text
    assert answer.select("img")
    refusal = soup(admin_client.post(reverse("power"), {"difference": "nan"}))
    assert "Difference to detect" in refusal.select_one(".error").text


def test_the_power_panel_counts_foils_against_pred_only(admin_client):
    def verdict(**fields):
        answer = soup(admin_client.post(reverse("power"), {"items": 100, **fields})).text
        return re.search(r"has (\d+)% power: (.*?)\.\d\d", answer).groups()

    power, size = verdict()
    assert verdict(main_outcome="conf", foil_share=0.5) == (power, size)
    with_foils, same_size = verdict(main_outcome="pred", foil_share=0.5)
    assert int(with_foils) < int(power) - 15
    assert same_size == size


def panel(admin_client, **fields):
    return " ".join(soup(admin_client.post(reverse("power"), fields)).text.split())


def test_the_sd_follows_the_kind_of_outcome(admin_client):
    assert "SD of 0.95" in panel(admin_client, main_outcome="conf")
    assert "SD of 0.45" in panel(admin_client, main_outcome="correct")
    assert "SD of 0.6," in panel(admin_client, main_outcome="time")
    assert "SD of 0.3," in panel(admin_client, main_outcome="correct", sd=0.3)
    variances = command("power", "--outcome", "correct")["variances"]
    assert sum(variances.values()) == pytest.approx(0.45**2)


def test_cost_includes_practice_and_checks(admin_client):
    # 200 people × (120 s + 30 trials × 12 s) are 26⅔ hours, at 12.00 an hour.
    given = {"items": 200, "practice": 6, "checks": 4, "fee": 0}
    assert "200 people and costs about 320.00" in panel(admin_client, **given)
    flags = [part for name, value in given.items() for part in (f"--{name}", value)]
    assert command("power", *flags)["planned"]["cost_cents"] == 32000


def test_a_pilot_gives_the_variances_of_the_forms_main_outcome(admin_client, tmp_path):
    answers = task_answers("simulation").astype({"correct": int})
    answers.to_csv(tmp_path / "pilot.csv", index=False)
    with (tmp_path / "pilot.csv").open("rb") as pilot:
        answer = panel(admin_client, pilot=pilot, main_outcome="correct")
    sd = re.search(r"give correct an SD of ([\d.]+)", answer)[1]
    assert float(sd) == pytest.approx(answers["correct"].std(), rel=0.1)


def test_power_covers_choices_between_two(admin_client):
    answer = panel(admin_client, main_outcome="preference", items=100, conditions=3, raters=2)
    assert "chosen 60% of the time" in answer
    assert "600 answers from 30 people" in answer


def test_the_upload_page_reaches_the_commands_options_and_names_no_flag(admin_client, tmp_path):
    answers = ratings().assign(value=lambda rows: rows["value"].round().clip(1, 5))
    answers.loc[[3, 4], "value"] = [111111, -99]
    answers.to_csv(tmp_path / "slips.csv", index=False)

    def shown(**fields):
        with (tmp_path / "slips.csv").open("rb") as upload:
            sent = {"file": upload, "baseline": "a", **fields}
            return soup(admin_client.post(reverse("analyze"), sent)).select_one("#analysis")

    suspect = " ".join(each.text for each in shown().select(".report-notice"))
    assert "111111" in suspect.replace(",", "")
    assert "--" not in suspect
    assert "196 answers" in shown(lowest=1, highest=5, missing="-99").text
    assert shown(lowest=1).select_one("[data-field=lowest]")
    assert shown(wide="{nothing}").select_one("[data-field=wide]")


def test_the_power_page_reads_a_pilot_of_choices_and_names_no_flag(admin_client, tmp_path):
    choices = task_answers("preference").rename(columns={"condition": "first", "other": "second"})
    choices["choice"] = choices["first_chosen"].map({True: "first", False: "second"})
    said = []
    for columns in (["worker", "item", "first", "second", "choice"], ["item", "choice"]):
        choices[columns].to_csv(tmp_path / "pilot.csv", index=False)
        with (tmp_path / "pilot.csv").open("rb") as pilot:
            said.append(panel(admin_client, pilot=pilot))
    assert "The pilot's 216 answers" in said[0]
    assert "chosen 60% of the time" in said[0]
    assert "has no column “worker”" in said[1]
    assert "--" not in said[1]
