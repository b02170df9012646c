"""Studies of any table: what their pages show, and what their questions store and export."""

import csv
import io
import re

import pandas as pd
import pytest
from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions import KINDS
from evaluation.design.questions.base import Question, Unanswered
from evaluation.errors import Refused
from evaluation.models import Answer, Participation
from evaluation.reports.answer_frame import answer_frame, questionnaire_frame
from evaluation.reports.downloads import StudyReport
from evaluation.studies.checks import launch_warnings
from tests.support.samples import Person, imported_study, soup, stimulus_rows, table_study
from tests.support.screens import ANSWERS, MARKUP, kinds_for, study_of_everything

pytestmark = pytest.mark.django_db


def shown(person):
    return [each.text for each in soup(person.page).select("dt, dd")]


def every_page(client, study, **values):
    person = Person(client, study)
    pages = [client.get(person.entry), person.consent().page]
    while soup(person.page).select_one("#step"):
        pages.append(person.answer(**values).page)
        assert person.page.status_code == 200, person.text
    return pages


def exported(study):
    return list(
        csv.DictReader(io.StringIO(StudyReport(study).file("answers.csv").decode("utf-8-sig")))
    )


def test_a_table_and_one_question_are_a_study(client, tmp_path):
    study = table_study(
        tmp_path, questions=[{"name": "good", "text": "Is it *good*?", "points": 6}]
    )
    person = Person(client, study).consent()
    assert soup(person.page).select_one("li").text == "Is it *good*?"

    heading, question, other_heading, reply = shown(person.answer())
    assert (heading, other_heading) == ("Input", "Output")
    assert reply.startswith(question.replace("Question", "Reply"))
    assert {each["name"] for each in soup(person.page).select("[type=radio]")} == {"q_good"}
    assert person.finish(q_good=6).code
    assert [answer.values for answer in Answer.objects.all()] == [{"q_good": 6}] * 3
    assert [outcome.name for outcome in study.design.outcomes] == ["q_good", "time"]


@pytest.mark.parametrize("task", ["rating", "preference", "ranking"])
def test_every_format_and_kind_stays_blind_and_stays_text(client, tmp_path, task):
    pages = every_page(client, study_of_everything(tmp_path, task), **ANSWERS)

    for page in pages:
        assert not re.search(
            r"secret|case-\d|accepted|attention|explanation|model", page.text, re.I
        )
        assert not soup(page).select("main script, [onerror], main a, [style]")
        assert all(re.fullmatch(r"media/\d+", each["src"]) for each in soup(page).select("img"))
    forms = [soup(page).form for page in pages if re.match(r"\d of 3", soup(page).h1.text)]
    shapes = {str([(tag.name, sorted(tag.attrs), tag.get("name")) for tag in f()]) for f in forms}
    assert (len(forms), len(shapes)) == (3, 1)
    trial = forms[0]
    assert re.fullmatch(
        rf"    if a < b:\n\treturn  'Reply \S+ {re.escape(MARKUP)}'",
        trial.select_one("dd > pre").text,
    )
    assert trial.select_one(".markdown pre").text == "if a:\n    b()\n"
    assert (trial.select_one(".markdown h2").text, trial.em.text) == ("Title", "Soft")
    assert "[link](https://example.org)" in trial.text and "oven, flour, Reply" in trial.text
    assert trial.mark.text == "Question"


def test_every_kind_is_stored_exported_and_analysed(client, tmp_path):
    study = study_of_everything(tmp_path, ties=True, main_outcome="text")
    every_page(client, study, **ANSWERS, side="tie", q_side="second")

    assert Answer.objects.last().values == {
        "side": "tie",
        "q_rating": 3,
        "q_choice": "Drop",
        "q_multiple": ["Grammar", "Facts"],
        "q_slider": 70,
        "q_number": 4,
        "q_text": "Two words",
        "q_side": "second",
    }
    wanted = {"first_chosen": "0.5", "q_choice": "Drop", "q_multiple": "Grammar | Facts"}
    wanted |= {"q_multiple.count": "2.0", "q_choice.2": "1.0", "q_text.words": "2.0"}
    assert wanted.items() <= exported(study)[0].items()
    outcomes = list(StudyReport(study).findings.to_json()["outcomes"])
    assert outcomes[0] == "q_text" and {f"q_{kind}" for kind in kinds_for("preference")} < set(
        outcomes
    )


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("q_rating", "4", "Choose one"),
        ("q_choice", "keep", "Choose one"),
        ("q_multiple", [], "Tick at least one"),
        ("q_multiple", ["Facts", "Other"], "Tick at least one"),
        ("q_slider", "", "Enter a number."),
        ("q_slider", "101", "from 0 to 100"),
        ("q_number", "nan", "from 0 to 9"),
        ("q_number", "2.5", "steps of 1"),
        ("q_text", "a\0b", "Write an answer"),
    ],
)
def test_a_refused_answer_says_why_and_keeps_the_others(client, tmp_path, field, value, advice):
    person = Person(client, study_of_everything(tmp_path, "rating")).start()
    page = soup(person.answer(**ANSWERS | {field: value}).page)

    [error] = page.select(".error")
    assert advice in error.text and error.parent.select_one(f"[name={field}]")
    assert not Answer.objects.exists()
    if field != "q_multiple":
        assert [box["value"] for box in page.select("[type=checkbox][checked]")] == [
            "Grammar",
            "Facts",
        ]
    assert page.select_one("[name=q_number]")["value"] == (ANSWERS | {field: value})["q_number"]


def test_cannot_say_is_missing_and_a_scale_may_start_at_zero(client, tmp_path):
    question = {"name": "fit", "text": "Fit?", "start": 0, "points": 11, "cannot_say": True}
    study = table_study(tmp_path, stimulus_rows(3), questions=[question], questionnaire=[question])
    Person(client, study).start().answer(q_fit="0").answer(q_fit="cannot_say").finish(q_fit="10")

    assert list(answer_frame(study)["q_fit"].fillna(-1)) == [0, -1, 10]
    assert list(questionnaire_frame(study)["q_fit"]) == [10]


class Colour(Question):
    """A kind that the product does not have."""

    def render(self, prompt, posted):
        return Markup('<input type="color" name="{}">').format(prompt.field)

    def read(self, prompt, posted):
        if not re.fullmatch("#[0-9a-f]{6}", colour := posted.get(prompt.field, "")):
            raise Unanswered("Pick a colour.")
        return colour

    def columns(self, field, values):
        reds = pd.Series([int(colour[1:3], 16) for colour in values], dtype=float)
        return {field: pd.Series(values, dtype=object), f"{field}.red": reds}

    def outcomes(self, field):
        return [Outcome(name=field, column=f"{field}.red", title="Redness", kind="number")]

    def simulate(self, prompt, liking, chance):
        return {prompt.field: f"#{int(255 * max(liking)):02x}0000"}

    @property
    def answer_format(self):
        return "with a colour"


def test_a_new_kind_reaches_the_page_the_export_and_the_report(client, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "colour", Colour)
    study = table_study(tmp_path, questions=[{"name": "mood", "text": "Mood?", "kind": "colour"}])
    for _ in range(study.planned_blocks):
        person = Person(client, study).start()
        assert soup(person.page).select_one("input[type=color][name=q_mood]")
        assert "Pick a colour." in person.answer(q_mood="red").text
        while not person.code:
            person.answer(q_mood="#ff0000" if shown(person)[-1].endswith(".1") else "#100000")

    assert {row["q_mood"] for row in exported(study)} == {"#ff0000", "#100000"}
    report = StudyReport(study)
    means = report.findings.to_json()["outcomes"]["q_mood"]
    assert (means["secret-old"]["mean"], means["secret-new"]["mean"]) == (16, 255)
    assert "Redness" in (page := report.file("report.html").decode()) and "with a colour" in page


def test_a_pair_shows_what_it_shares_once_and_equal_outputs_twice(client, tmp_path):
    rows = list(stimulus_rows(items=3))
    rows[1]["output"], rows[3]["input"], rows[5]["output"] = "Reply 0.0", "Other", ""
    person, seen = Person(client, table_study(tmp_path, rows, task="preference")).start(), []
    while not person.code:
        seen.append(shown(person))
        person.answer()

    assert ["Input", "Question 0", "A", "Reply 0.0", "B", "Reply 0.0"] in seen
    assert sorted(map(sorted, seen))[0] == sorted(
        ["Input", "Question 2", "A", "Reply 2.0", "B", "(This is empty.)"]
    )
    [differing] = [each for each in seen if "Other" in each]
    assert differing[0] == "A" and differing.count("Input") == differing.count("Output") == 2


def test_own_practice_gives_feedback_and_own_checks_are_judged(client, tmp_path):
    study = study_of_everything(tmp_path, "rating", exclude_when=["failed_checks"])
    careful = Person(client, study).start().answer(**ANSWERS)
    feedback = soup(careful.page).select_one("#feedback")
    assert "That is right: the answer is “2 to 3”" in feedback.text
    assert feedback.strong.text == "Because."
    careful.finish(**ANSWERS)
    careless = Person(client, study).start().answer(**ANSWERS | {"q_rating": "1"})
    assert "Not quite" in careless.text
    careless.finish(**ANSWERS | {"q_rating": "cannot_say"})

    assert [each.state for each in Participation.objects.order_by("pk")] == [
        "completed",
        "excluded",
    ]
    assert set(answer_frame(study)["item"]) == {"case-0", "case-1"}


def test_a_check_on_a_pair_accepts_its_good_side_wherever_that_is(client, tmp_path):
    check = {"item": "trap", "input": "Two and two?", "role": "Check", "accepted": "good"}
    rows = [
        check | {"condition": "bad", "output": "Fish"},
        check | {"condition": "good", "output": "4"},
    ]
    study = table_study(tmp_path, [*rows, *stimulus_rows(2)], task="preference", raters=8)
    assert study.design.conditions == ["secret-old", "secret-new"]
    sides = []
    for attentive in [True, False] * 4:
        person = Person(client, study).start()
        while not person.code:
            good_first = "4" in shown(person) and shown(person)[3] == "4"
            sides += [good_first] * ("4" in shown(person))
            person.answer(side="first" if good_first == attentive else "second")

    flags = ["failed_checks" in each.flags for each in Participation.objects.order_by("pk")]
    assert flags == [False, True] * 4 and set(sides) == {True, False}


def test_explanations_can_be_rated_and_keep_their_form(client, tmp_path):
    study = imported_study(tmp_path, items=4, task="rating")
    pages = every_page(client, study)[2:-1]
    assert sum(bool(soup(page).mark) for page in pages) == 2
    assert list(answer_frame(study)["q_quality"]) == [1] * 4


def test_items_that_look_the_same_are_counted_before_launch(tmp_path):
    rows = [row | {"note": row["condition"]} for row in stimulus_rows(items=5)]
    rows[1]["output"] = rows[0]["output"]
    [warning] = launch_warnings(table_study(tmp_path, rows, launch=False))
    assert "1 of the 5 items (20%) look the same" in warning


def changed(**cells):
    rows = list(stimulus_rows())
    return [rows[0] | cells, *rows[1:]]


@pytest.mark.parametrize(
    ("rows", "design", "cause"),
    [
        (None, {"show": [{"column": "ouput"}]}, "no column 'ouput'. Did you mean output?"),
        (None, {"show": [{"column": "Condition"}]}, "must not see the column condition"),
        (None, {"show": [{"column": "output", "format": "html"}]}, "no format 'html'"),
        (None, {"show": [{"column": "output", "format": "highlights"}]}, "case-0 under secret-old"),
        (None, {"show": {"column": "output"}}, r"\[\[show\]\]"),
        (None, {"questions": [{"text": "?", "kind": "slidr"}]}, "Did you mean slider?"),
        (None, {"questions": [{"text": "?", "max": 7}]}, "max is a setting of kind slider or"),
        (None, {"questions": [{"text": "?", "kind": "side"}]}, "needs a trial with a pair"),
        (None, {"questions": [{"text": "?", "labels": ["a", "b"], "points": 5}]}, "as many labels"),
        (None, {"questions": [{"text": "?", "kind": "slider", "min": 100}]}, "max must be above"),
        (None, {"questions": []}, "needs a question"),
        (None, {"main_outcome": "conf"}, "Choose from q_quality, time"),
        (None, {"ties": True}, "shows no pairs"),
        (None, {"checks": 1}, "rows whose role is check"),
        (None, {"task": "decision"}, "Import a label column"),
        (changed(role="assistant"), {}, "has the role 'assistant'"),
        (changed(role="check"), {}, "needs the right answers under accepted"),
        (changed(role="check", accepted="9"), {}, "9 is not on the question's scale"),
        (changed(role="check", accepted_qualty="5"), {}, "Did you mean accepted_quality?"),
        (changed(role="practice"), {"practice": 2}, "asks for 2 items with the role practice"),
        (changed(item="case-1"), {}, "row 4: item case-1 already has another (in|out)put"),
        (changed(condition=""), {}, "row 2: the condition is empty"),
        ([{"item": 1, "system": "a", "output": "x"}], {}, "has no column 'condition'"),
        ([{"item": 1, "condition": c, "a": 1, "b": c} for c in "xy"], {}, "say which of a and b"),
    ],
)
def test_a_bad_file_or_setting_is_named(tmp_path, rows, design, cause):
    with pytest.raises((Refused, ValueError), match=cause):
        table_study(tmp_path, rows, **design)
