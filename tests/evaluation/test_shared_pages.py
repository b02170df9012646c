"""Several trials on one page, marks that a trial starts with, and repeating until right."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from django.db import IntegrityError
from scipy.stats import ttest_rel

from analysis.outcomes import analyse_outcome
from evaluation.errors import Refused
from evaluation.models import Answer, Participation, Trial
from evaluation.reports.answer_frame import answer_frame
from evaluation.reports.pack.screens import rater_pages
from evaluation.reports.plans import study_plan
from tests.support.media import with_media, write_files
from tests.support.samples import Person, hidden_fields, soup, stimulus_rows, table_study

pytestmark = pytest.mark.django_db

RATING = {"name": "good", "text": "How good?"}
SPANS = {"name": "errors", "kind": "spans", "text": "Mark.", "categories": ["Minor", "Major"]}


def paged_study(folder, per_page=3, rows=None, phase=None, **design):
    phases = [{"name": "all", "per_page": per_page, **(phase or {})}]
    settings = {"task": "rating", "questions": [RATING], "block_size": 5, "phases": phases}
    return table_study(folder, rows or stimulus_rows(5), **settings | design)


def outputs(person):
    return [each.select("dd")[-1].text for each in soup(person.page).select("dl.panel")]


def ratings(*values):
    return {f"t{number}-q_good": value for number, value in enumerate(values, start=1)}


def test_each_answer_of_a_page_is_stored_once_with_a_share_of_its_time(client, tmp_path):
    study = paged_study(tmp_path)
    person = Person(client, study).start()
    shown, form = outputs(person), hidden_fields(person.page)
    assert soup(person.page).h1.text == "1–3 of 5"
    person.answer(page_ms=9000, **ratings(5, 1, 3))
    client.post(person.address, form | ratings(2, 2, 2))
    assert soup(person.page).h1.text == "4–5 of 5"
    shown += outputs(person)
    assert person.answer(page_ms=9000, **ratings(4, 2)).code

    frame = answer_frame(study)
    output_of = {(row["item"], row["condition"]): row["output"] for row in stimulus_rows(5)}
    assert [
        output_of[cell] for cell in zip(frame["item"], frame["condition"], strict=True)
    ] == shown
    assert frame["q_good"].tolist() == [5, 1, 3, 4, 2]
    assert frame["time"].tolist() == [3, 3, 3, 4.5, 4.5]
    assert frame["trials_on_page"].tolist() == [3, 3, 3, 2, 2]
    assert study.participations.get().answered == 5
    assert [outcome.name for outcome in study.design.outcomes] == ["q_good"]
    assert {field for page in rater_pages(study) for field in page.questions} == {"q_good"}


@pytest.mark.django_db(transaction=True)
def test_a_page_is_stored_whole_or_not_at_all(client, tmp_path):
    study = paged_study(tmp_path)
    person = Person(client, study).start().answer(**ratings(5, "", 3))
    page = soup(person.page)
    assert [bool(each.select(".error")) for each in page.select(".trial")] == [False, True, False]
    assert [each["value"] for each in page.select("[checked]")] == ["5", "3"]

    # The database refuses the second of the page's three answers.
    sitting = Participation.objects.get()
    second = Answer.objects.create(
        participation=sitting, trial=sitting.block.trials.get(position=2), values={}
    )
    with pytest.raises(IntegrityError):
        person.answer()
    second.delete()
    assert not Answer.objects.exists()
    assert soup(client.get(person.address)).h1.text == "1–3 of 5"


def test_checks_feedback_and_plays_belong_to_their_own_trial(client, tmp_path):
    rows, files = with_media(stimulus_rows(3))
    write_files(tmp_path, files)
    for row in rows:
        row["accepted"] = row["item"][-1].replace("0", "5")
        row["role"] = "check" if row["item"] == "case-2" else ""
    show = [{"column": "audio", "format": "audio"}, {"column": "item_number"}]
    rows = [row | {"item_number": row["accepted"]} for row in rows]
    study = paged_study(tmp_path, rows=rows, show=show, phase={"feedback": True})
    person = Person(client, study).start()
    right = outputs(person)
    counters = [each["name"] for each in soup(person.page).select("audio + input")]
    for player in soup(person.page).select("audio"):
        assert client.get(person.address + player["src"]).status_code == 200
    given = ["4" if each == "2" else each for each in right]
    person.answer(**ratings(*given), **dict(zip(counters, "123", strict=True)))
    told = [
        each.text.startswith("That is right")
        for each in soup(person.page).select(".trial .feedback")
    ]
    assert told == [each != "2" for each in right]
    assert [each.values["plays"]["audio"] for each in Answer.objects.order_by("pk")] == [1, 2, 3]
    assert person.answer().code
    assert "failed_checks" in study.participations.get().flags


def test_leaving_a_long_page_once_is_no_habit(client, tmp_path):
    study = paged_study(tmp_path, per_page=5)
    assert Person(client, study).start().answer(signals="hidden away copied").code
    assert not {"hidden_tab", "away", "copied"} & set(study.participations.get().flags)


def in_stories(stories="aabbbc"):
    return [row | {"story": stories[int(row["item"][-1])]} for row in stimulus_rows(len(stories))]


def test_items_with_the_same_cell_share_a_page_in_order_and_under_one_condition(tmp_path):
    study = paged_study(tmp_path, "Story", in_stories(), block_size=6, raters=2)
    assert study.planned_blocks == study.blocks.count()
    seen = []
    for block in study.blocks.all():
        trials = list(Trial.objects.filter(block=block).order_by("position"))
        assert len(trials) <= 6
        for story, run in groupby(trials, lambda trial: trial.item.columns["story"]):
            page = list(run)
            assert "".join(t.item.key[-1] for t in page) == {"a": "01", "b": "234", "c": "5"}[story]
            assert {trial.details["page_size"] for trial in page} == {len(page)}
            [condition] = {trial.stimuli.get().condition_id for trial in page}
            seen.append((story, condition))
    assert [seen.count(each) for each in set(seen)] == [2] * 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"per_page": 51}, "from 1 to 50"),
        ({"per_page": 2.5}, "from 1 to 50"),
        ({"per_page": "stry"}, "Did you mean story"),
        ({"per_page": "output"}, "same value on all rows"),
        ({"per_page": "story", "block_size": 2}, "Raise block_size"),
        ({"per_page": "story", "rows": in_stories()[1:]}, "need the same conditions"),
        ({"per_page": "story", "practice": 1}, "must be rows of the stimuli"),
        ({"phase": {"until_right": True}}, "other items than the block"),
        ({"phases": [{"name": "a", "per_page": 2}, {"name": "b", "follows": True}]}, "remove per_"),
        ({"questions": [SPANS | {"initial": "input"}]}, "column input: .* is not in the text"),
    ],
)
def test_a_page_that_cannot_work_is_refused(tmp_path, changes, message):
    with pytest.raises(Refused, match=message):
        paged_study(tmp_path, **{"rows": in_stories()} | changes)


def test_a_tutorial_starts_with_marks_and_goes_on_only_once_they_are_right(client, tmp_path):
    step = {"item": "step", "condition": "x", "role": "tutorial", "output": "a cat and a dog"}
    step |= {"marks": "Major: a #2 | cat", "accepted": "none"}
    phases = [{"name": "learn", "items": "tutorial", "until_right": True}, {"name": "work"}]
    rows, asked = [*stimulus_rows(2), step], [SPANS | {"initial": "marks"}]
    person = Person(
        client, paged_study(tmp_path, rows=rows, phases=phases, questions=asked)
    ).start()
    page = soup(person.page)
    assert page.select_one(".spans")["data-initial"] == "[[2, 5, 0], [10, 11, 1]]"
    assert [box.text for box in page.select("textarea")] == ["cat", "a #2"]

    page = soup(person.answer(**{"q_errors.1": "cat"}).page)
    assert "not right yet" in page.select_one(".error").text
    assert [box.text for box in page.select("textarea")] == ["cat", ""]
    assert not page.select("[data-initial]") and not Answer.objects.exists()
    person.answer()
    assert Answer.objects.get().values == {"q_errors": []}


def test_the_items_of_a_story_count_as_one_in_a_test_and_apart_in_agreement(tmp_path):
    rows = [row | {"story": row["item"][-1]} for row in stimulus_rows(8)]
    rows = [row | {"item": f"{row['item']}.{n}"} for row in rows for n in range(5)]
    plan = study_plan(paged_study(tmp_path, "story", rows, launch=False))
    # Both raters agree, and a condition's merit differs from story to story.
    chance, frame = np.random.default_rng(0), pd.DataFrame(rows)
    cell = frame.groupby(["story", "condition"]).ngroup()
    frame["q_good"] = chance.normal(size=16)[cell] + 3 * chance.normal(size=8)[cell // 2]
    frame["q_good"] += chance.normal(0, 0.2, len(frame))
    answers = pd.concat([frame.assign(worker=name) for name in "ab"], ignore_index=True)

    result = analyse_outcome(answers.assign(**plan.outcomes[0].where), plan.outcomes[0], plan)
    means = frame.pivot_table("q_good", "condition", "story").to_numpy()
    assert result.comparisons[0].headline.p == pytest.approx(ttest_rel(*means).pvalue, rel=0.02)
    assert result.alpha["interval"] == pytest.approx(1)
