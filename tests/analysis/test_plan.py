"""Plans that no built-in task has, and plans that early archives stored."""

import io
import json
import zipfile

import pandas as pd
import pytest

from analysis.agreement import krippendorff_alpha, pairwise_alpha
from analysis.archive import read_archive, write_archive
from analysis.findings import analyse
from analysis.plan import AnalysisPlan, Outcome
from analysis.report import Record, zipped
from tests.analysis.generated import choices, ratings
from tests.analysis.studies import task_answers, task_plan
from tests.analysis.test_findings import report_of

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def plan_of(*outcomes, **settings):
    conditions = {name: name for name in "abc"}
    return AnalysisPlan(conditions=conditions, baseline="a", outcomes=list(outcomes), **settings)


def test_any_column_can_be_a_rating_or_a_number():
    answers = ratings().assign(agree=lambda d: (d["value"] - 4).clip(-1, 2), words=range(198))
    answers.loc[:9, "agree"] = 99
    plan = plan_of(
        Outcome(name="q", title="Agreement", column="agree", low=-2, high=2, missing=[99]),
        Outcome(name="words", title="Words", kind="number"),
        from_study=True,
    )
    findings = analyse(answers, plan)
    found, given = findings.to_json()["outcomes"], answers[10:].query("condition == 'b'")
    assert found["q"]["b"]["mean"] == pytest.approx(given["agree"].mean())
    assert found["words"]["b"]["n"] == (answers["condition"] == "b").sum()
    assert {name: list(each["a"]) for name, each in findings.distributions.items()} == {
        "q": [-2, -1, 0, 1, 2]
    }
    assert "lack of a value: 10 of 198" in report_of(answers, plan)


def test_each_criterion_of_a_pair_reads_its_own_column():
    rows = [("a", "b", 1, 0), ("b", "a", 0.5, 1), ("a", "b", 1, 0.5), ("c", "b", 0, 1)] * 3
    answers = pd.DataFrame(rows, columns=["condition", "other", "fluent", "true"])
    answers = answers.assign(worker=answers.index % 3, item=answers.index // 2, time=5)
    plan = plan_of(
        Outcome(name="fluent", title="Fluent", kind="preference"),
        Outcome(name="true", title="True", kind="preference"),
        Outcome(name="time", title="Time", kind="seconds"),
    )
    found = analyse(answers, plan).to_json()["outcomes"]
    assert [each["mean"] for each in found["fluent"].values()] == [2.5 / 3, 1.5 / 4, 0]
    assert [each["mean"] for each in found["true"].values()] == [0.5 / 3, 2.5 / 4, 1]
    assert [each["n"] for each in found["time"].values()] == [6, 3, 0]
    assert "neither side was chosen: 3 ties" in report_of(answers, plan)


def test_pairwise_alpha_is_krippendorffs_where_a_pair_keeps_its_sides():
    answers = pd.concat([choices().assign(worker=lambda d, n=n: d["worker"] + n) for n in "xyz"])
    answers = answers.reset_index(drop=True).query("condition < other")
    answers["value"] = answers["value"].where(answers.index % 7 > 1, answers.index % 3 / 2)
    by_position = answers.assign(condition=answers["condition"] + answers["other"])
    assert pairwise_alpha(answers) == pytest.approx(krippendorff_alpha(by_position))


def test_raters_who_choose_one_system_from_opposite_sides_agree():
    rows = [("v", item, "a", "b", item % 2) for item in range(6)]
    rows += [("w", item, "b", "a", 1 - item % 2) for item in range(6)]
    answers = pd.DataFrame(rows, columns=["worker", "item", "condition", "other", "value"])
    assert pairwise_alpha(answers) == {"nominal": 1, "ordinal": 1, "interval": 1}


@pytest.mark.parametrize(
    ("task", "own"),
    [
        ("verification", [("pred", "Yes rate on true topics", "rate")]),
        ("preference", [("preference", "Preference", "preference")]),
        (
            "decision",
            [
                ("correct", "Accuracy", "rate"),
                ("over_reliance", "Over-reliance", "rate"),
                ("under_reliance", "Under-reliance", "rate"),
            ],
        ),
    ],
)
def test_an_archive_that_names_its_task_gets_that_tasks_plan(task, own):
    plan = task_plan(task)
    written = write_archive(
        task_answers(task), stimuli=pd.DataFrame(), design="", plan=plan, record=Record(title="T")
    )
    archive = zipfile.ZipFile(io.BytesIO(written))
    files = {name: archive.read(name) for name in archive.namelist()}
    outcomes = [(*each, None) for each in own] + [
        ("conf", "Confidence", "rating", 5),
        ("time", "Time", "seconds", None),
        ("q_clear", "Clarity", "rating", None),
    ]
    keys = ("name", "title", "kind", "points")
    stored = {"task": task, "conditions": plan.conditions, "baseline": "a", "raters": 1}
    stored["outcomes"] = [dict(zip(keys, each, strict=True)) for each in outcomes]
    manifest = json.dumps({"format": 1, "plan": stored, "record": {"title": "T"}})
    assert read_archive(zipped(files | {"analysis.json": manifest}), "old.zip")[1] == plan
