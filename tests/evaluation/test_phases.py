"""Studies that teach first and test later, and conditions that choose what is shown."""

import io

import pytest

from analysis.any_file import analyse_file
from evaluation.errors import Refused
from evaluation.reports.answer_frame import answer_frame
from evaluation.reports.downloads import StudyReport
from evaluation.reports.methods import design_paragraph
from evaluation.studies.progress import study_progress
from tests.support.samples import Person, imported_study, soup, table_study

pytestmark = pytest.mark.django_db

SHOW = [{"column": "input"}, {"column": "label", "label": "Advice"}, {"column": "why"}]


def advice_rows():
    """The truth is in the input. The advice is wrong on the last real item."""
    for number, role in enumerate(["", "", "", "", "learn", "learn"]):
        truth = "AB"[number % 2]
        for condition in ("alone", "helped"):
            yield {
                "item": number,
                "condition": condition,
                "role": role,
                "input": f"Case {number} is {truth}",
                "label": "A" if number == 3 else truth,
                "true_label": truth,
                "why": f"Reason {number}",
            }


def decision_study(folder, **design):
    design = {"task": "decision", "show": SHOW, "block_size": 4, "between": True} | design
    teaches = any("items" in phase for phase in design.get("phases", []))
    return table_study(folder, [r for r in advice_rows() if teaches or not r["role"]], **design)


def view(person):
    page = soup(person.page)
    return page.h1.text, [each.text for each in page.select("dt")], len(page.select("fieldset"))


def test_phases_come_in_order_each_with_its_own_instructions_items_and_screen(client, tmp_path):
    phases = [
        {"name": "study", "items": "learn", "asks": False, "instructions": "Just *look*."},
        {"name": "train", "items": "learn", "hide": ["why"], "feedback": True},
        {"name": "test", "instructions": "Now for real.", "hide": ["label", "why"]},
    ]
    study = decision_study(tmp_path, phases=phases)
    person = Person(client, study).start()
    assert soup(person.page).em.text == "look"
    seen = []
    while not person.answer(label="A").code:
        seen.append(view(person))
        if feedback := soup(person.page).select_one("#feedback"):
            seen[-1] = feedback.text.split(":")[0]

    assert seen == [
        *[(f"{n} of 2", ["Input", "Advice", "Why"], 0) for n in (1, 2)],
        ("1 of 2", ["Input", "Advice"], 1),
        "That is right",
        ("2 of 2", ["Input", "Advice"], 1),
        "Not quite",
        ("What to do", [], 0),
        *[(f"{n} of 4", ["Input"], 1) for n in (1, 2, 3, 4)],
    ]
    assert sorted(answer_frame(study)["item"]) == ["0", "1", "2", "3"]
    assert study_progress(study).counted_answers == 4 and study.most_trials == 8


def test_a_condition_hides_parts_and_has_its_own_instructions(client, tmp_path):
    study = decision_study(
        tmp_path,
        hide={"Alone": ["label", "why"]},
        condition_instructions={"helped": "A model helps you."},
    )
    seen = {}
    for _ in range(2):
        person = Person(client, study).consent()
        is_told = "A model helps you." in person.text
        seen[is_told] = view(person.answer())[1]
        assert is_told or "Reason" not in person.page.text
    assert seen == {True: ["Input", "Advice", "Why"], False: ["Input"]}


def test_the_first_answer_is_locked_before_the_advice_is_sent(client, tmp_path):
    phases = [{"name": "before", "hide": ["label", "why"]}, {"name": "after", "follows": True}]
    study = decision_study(tmp_path, phases=phases, hide={"alone": ["label", "why"]})
    for _ in range(2):
        person = Person(client, study).start()
        while not person.code:
            case, first_page = soup(person.page).dd.text, person.page
            assert "Reason" not in first_page.text and "Advice" not in first_page.text
            heading = view(person)[0]
            person.answer(label="B")
            assert (soup(person.page).dd.text, view(person)[0]) == (case, heading)
            person.page, second_page = first_page, person.page
            assert soup(person.answer(label="A").page).dl == soup(second_page).dl
            advice = soup(person.page).select_one("#label")
            person.answer(label=advice.text if advice else "B")

    assert study_progress(study).counted_answers == study.planned_answers == 16
    report = StudyReport(study).findings.to_json()
    found, team = report["outcomes"], report["team"]
    assert list(team) == ["helped"]
    assert [team["helped"][k] for k in ("together", "model_alone", "person_alone")] == [
        0.75,
        0.75,
        0.5,
    ]
    means = {name: [found[name][c]["mean"] for c in ("alone", "helped")] for name in found}
    # Always B is right on two of four items, and the advice on three.
    assert means["correct_before"] == [0.5, 0.5]
    assert means["correct"] == [0.5, 0.75]
    assert means["correct_change"] == [0, 0.25]


def test_two_phases_on_other_items_meet_the_same_ones(client, tmp_path):
    learn = {"items": "others", "trials": 2, "asks": False}
    phases = [learn | {"name": "a"}, {"name": "b"}, learn | {"name": "c"}, {"name": "d"}]
    study = imported_study(tmp_path, task="simulation", phases=phases, checks=1, practice=1)
    for block in study.blocks.all():
        trials = block.trials.filter(role__in=["real", "example"])
        a, b, c, d = (set(trials.filter(phase=n).values_list("item")) for n in range(4))
        assert (a, b) == (c, d) and (len(a), len(b), a & b) == (2, 4, set())
    assert Person(client, study).start().finish().code


@pytest.mark.parametrize(
    ("phases", "cause"),
    [
        ([{"name": "a", "items": "learn"}], "At least one phase must ask"),
        ([{"name": "a", "items": "learn"}, {"name": "b", "follows": True}], "on the same items"),
        ([{"name": "a", "items": "lern"}, {"name": "b"}], "has the role 'learn'"),
        ([{"name": "a", "items": "learn", "trials": 3}, {"name": "b"}], "the stimuli have 2"),
        ([{"name": "a", "hide": ["wy"]}], "no column 'wy'"),
        ([{"name": "a"}, {"name": "A"}], "same name"),
    ],
)
def test_phases_that_cannot_work_are_explained(tmp_path, phases, cause):
    with pytest.raises(Refused, match=cause):
        decision_study(tmp_path, phases=phases)


def test_the_methods_and_the_raw_answers_keep_phases_apart(client, tmp_path):
    phases = [{"name": "before", "show": SHOW[:1]}, {"name": "after", "follows": True}]
    study = decision_study(tmp_path, phases=phases, hide={"alone": ["why"]})
    for _ in range(2):
        person = Person(client, study).start()
        while not person.code:
            truth = soup(person.page).dd.text[-1]
            person.answer(label="A").answer(label=truth)
    raw = io.BytesIO(StudyReport(study).file("answers.csv"))
    name, means = next(iter(analyse_file(raw, baseline="alone").to_json()["outcomes"].items()))
    assert (name, means["helped"]["mean"]) == ("correct", 1)
    methods = design_paragraph(study)
    assert "before (the block's items, showing “Input”)" in methods
    assert "Under alone, raters did not see “Why”" in methods and "Each trial showed" not in methods
