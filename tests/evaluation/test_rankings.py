"""Trials with several outputs: their order, their answers, and what is made of those."""

import io
import subprocess
import zipfile
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

from analysis.any_file import analyse_file
from analysis.options import Options
from analysis.together import within_screens
from evaluation.design.counterbalancing import counterbalanced
from evaluation.errors import Refused
from evaluation.jobs.runner import run_job
from evaluation.models import Answer
from evaluation.reports.downloads import StudyReport
from evaluation.workflows.rehearsal import start_rehearsal
from tests.support.samples import Person, soup, stimulus_rows, table_study
from tests.support.screens import ANSWERS, study_of_everything

pytestmark = pytest.mark.django_db

QUESTIONS = [
    {"name": kind, "kind": kind, "text": "?"} for kind in ("ranking", "scores", "best_worst")
]


def ranking_study(folder, rows=None, conditions="abcd", items=3, **design):
    rows = rows or stimulus_rows(items, conditions)
    return table_study(folder, rows, **{"task": "ranking", "questions": QUESTIONS} | design)


def answer_by_merit(person):
    """A reply's last digit says how good it is."""
    merits = [int(each.text[-1]) for each in soup(person.page).select(".side dd")]
    letters, fields = dict(zip(merits, "ABCD", strict=False)), {}
    for rank, merit in enumerate(sorted(merits, reverse=True), start=1):
        fields |= {f"q_ranking.{letters[merit]}": rank, f"q_scores.{letters[merit]}": 10 * merit}
    ends = {"q_best_worst.best": letters[max(merits)], "q_best_worst.worst": letters[min(merits)]}
    return person.answer(**fields | ends)


def everyone_answers(client, study):
    for _ in range(study.planned_blocks):
        person = Person(client, study).start()
        while not person.code:
            assert answer_by_merit(person).page.status_code == 200
    return StudyReport(study)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_every_condition_takes_every_place_and_follows_every_other(size):
    arm = tuple("abcde"[:size])
    blocks = list(counterbalanced([[(item, arm) for item in range(2 * size)]] * size))
    for orders in ([order for _, order in blocks[0]], [block[3][1] for block in blocks]):
        places = Counter(each for order in orders for each in enumerate(order))
        assert (len(places), len(set(places.values()))) == (size**2, 1)
    neighbours = Counter(pair for _, order in blocks[0] for pair in pairwise(order))
    assert (len(neighbours), set(neighbours.values())) == (size * (size - 1), {2})


def test_answers_reach_their_conditions_in_whatever_order_they_were_shown(client, tmp_path):
    report = everyone_answers(client, ranking_study(tmp_path, raters=4))

    answers = pd.read_csv(io.BytesIO(report.file("answers.csv")))
    assert len(answers.drop_duplicates(["item", "condition", "place"])) == len(answers) == 48
    values = answers[["condition", "q_ranking", "q_scores", "q_best_worst"]].drop_duplicates()
    assert sorted(values.to_numpy().tolist()) == [
        ["a", 4, 0, -1],
        ["b", 3, 10, 0],
        ["c", 2, 20, 0],
        ["d", 1, 30, 1],
    ]
    found = report.findings.to_json()
    for name in ("q_ranking", "q_scores.order"):
        rows = [(row["condition"], row["wins"]) for row in found["models"][name]["ranking"]]
        assert rows == [("d", 36), ("c", 24), ("b", 12), ("a", 0)]
    assert found["models"]["q_ranking"]["krippendorff_alpha"]["nominal"] == 1
    assert found["answers"] == 12 and "time" not in found["outcomes"]
    assert report.write(tmp_path / "report")


def test_some_at_once_covers_every_set_and_items_may_lack_conditions(client, tmp_path):
    rows = [row for row in stimulus_rows(2, "abcd") if row["output"][-3:] not in ("1.0", "1.1")]
    check = {"item": "trap", "input": "?", "role": "check", "accepted": "good > bad"}
    rows += [check | {"condition": c, "output": n} for n, c in enumerate(["bad", "fair", "good"])]
    study = ranking_study(tmp_path, rows, at_once=3, exclude_when=["failed_checks"])
    answers = everyone_answers(client, study).answers

    sets = answers.groupby(["item", "worker"])["condition"].agg(lambda each: "".join(sorted(each)))
    assert sorted(sets) == ["abc", "abd", "acd", "bcd", "cd"]
    assert set(answers["status"]) == {"completed"}


def test_practice_names_the_best_output_by_its_letter_and_ties_share_places(client, tmp_path):
    own = {"item": "try", "input": "?", "role": "practice", "accepted": "good"}
    rows = [own | {"condition": c, "output": n} for n, c in enumerate(["bad", "good", "fair"])]
    study = table_study(tmp_path, [*stimulus_rows(3, "abc"), *rows], task="ranking", ties=True)
    person = Person(client, study).start()
    good = "ABC"[[each.text for each in soup(person.page).select(".side dd")].index("1")]
    assert f"Not quite: the answer is “{good}”" in person.answer().text
    person.answer().answer(**{"q_rank.A": 3, "q_rank.B": 1, "q_rank.C": 1})
    assert Answer.objects.last().values == {"q_rank": [3, 1.5, 1.5]}


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("q_ranking.A", "2", "More than one has the rank 2"),
        ("q_ranking.A", "4", "Give each one a rank"),
        ("q_scores.B", "101", "B: Enter a number from 0 to 100"),
        ("q_best_worst.worst", "B", "another as the worst"),
        ("q_best_worst.worst", "D", "another as the worst"),
    ],
)
def test_a_refused_answer_says_why_and_keeps_the_rest(client, tmp_path, field, value, advice):
    person = Person(client, study_of_everything(tmp_path, "ranking")).start()
    page = soup(person.answer(**ANSWERS | {field: value}).page)
    assert advice in page.select_one(".error").text and not Answer.objects.exists()
    assert page.select_one("[name='q_ranking.B'][checked]")["value"] == "1"


@pytest.mark.django_db(transaction=True)
def test_the_archive_and_its_r_script_repeat_the_report(tmp_path):
    draft = ranking_study(tmp_path, items=12, at_once=3, block_size=4, launch=False)
    rehearsal = start_rehearsal(study=draft)
    run_job(rehearsal.rehearsal_job_id)
    rehearsal.refresh_from_db()
    report = StudyReport(rehearsal)
    ours, archive = report.findings.to_json()["outcomes"], io.BytesIO(report.file("archive.zip"))
    zipfile.ZipFile(archive).extractall(tmp_path / "archive")
    subprocess.run(["Rscript", "replicate.R"], cwd=tmp_path / "archive", check=True)

    replicated = pd.read_csv(tmp_path / "archive" / "replicated.csv")
    assert len(replicated) == 6 * 3
    for row in replicated.itertuples():
        own = ours[row.outcome][row.condition]
        assert (own["estimate"], own["se"]) == pytest.approx((row.estimate, row.se), rel=1e-4)
    archive.seek(0)
    again = analyse_file(archive, Options(), name="archive.zip").findings
    assert again.to_json()["outcomes"] == ours
    raw = analyse_file(io.BytesIO(report.file("answers.csv")), Options(baseline="a"), name="a.csv")
    scores = raw.findings.to_json()["outcomes"]["q_scores"]
    assert scores["d"]["se"] == pytest.approx(ours["q_scores"]["d"]["se"])


def test_conditions_are_compared_as_with_an_intercept_for_each_screen():
    chance = np.random.default_rng(0)
    rows = [
        (screen % 6, screen // 6, name, 9 * (screen % 5) + chance.normal())
        for screen in range(48)
        for name in chance.choice(list("abcd"), 3, replace=False)
    ]
    answers = pd.DataFrame(rows, columns=["worker", "item", "condition", "value"])
    fit, _ = within_screens(answers.assign(block=1, position=answers["item"]))
    reference = ols("value ~ condition + C(6 * item + worker)", answers).fit()
    assert fit.difference("d", "a").estimate == pytest.approx(reference.params["condition[T.d]"])
    everywhere = reference.predict(answers.assign(condition="c")).mean()
    assert fit.coefficients["c"] == pytest.approx(everywhere)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"at_once": 5}, "only 4 conditions"),
        ({"conditions": "abcdefghijk"}, "at most 10 outputs"),
        ({"conditions": "abcdefghijklmn", "at_once": 7}, "3,432 sets"),
        ({"task": "preference"}, 'needs task = "ranking"'),
        ({"task": "rating", "at_once": 3}, "at_once needs"),
        ({"questions": [{"text": "?"}]}, "needs a question of kind ranking"),
        ({"questions": [{"text": "?", "kind": "side"}]}, "a trial with a pair"),
        ({"questions": [QUESTIONS[1] | {"min": 5, "max": 5}]}, "max must be above min"),
        ({"questions": [QUESTIONS[1] | {"max": 5, "reference": 9}]}, "must be on the scale"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, design, cause):
    with pytest.raises((Refused, ValueError), match=cause):
        ranking_study(tmp_path, **design)
