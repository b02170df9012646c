"""Studies of a researcher's own table: slips in setting them up, and their raw answers."""

import io

import pytest

from analysis.any_file import analyse_file
from evaluation.errors import Refused
from evaluation.reports.downloads import StudyReport
from evaluation.reports.methods import design_paragraph
from evaluation.studies.checks import launch_warnings
from tests.support.samples import (
    Person,
    imported_study,
    make_study,
    soup,
    stimulus_rows,
    table_study,
    write_table,
)

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("task", "question", "answer", "outcomes"),
    [
        ("preference", {"kind": "side"}, "second", ["q_main", "preference"]),
        ("rating", {"kind": "choice", "options": ["Keep", "Drop"]}, "Keep", ["q_main.1"]),
        ("rating", {"kind": "text"}, "Two words", ["q_main.words"]),
    ],
)
def test_raw_answers_headline_any_kind_of_question(
    client, tmp_path, task, question, answer, outcomes
):
    study = table_study(
        tmp_path, task=task, questions=[{"text": "Main", **question}], main_outcome="main"
    )
    for _ in range(study.planned_blocks):
        Person(client, study).start().finish(q_main=answer)
    report = StudyReport(study)
    again = analyse_file(io.BytesIO(report.file("answers.csv")), baseline="secret-old").findings
    assert [each.outcome.name for each in again.outcomes][: len(outcomes)] == outcomes
    means = [
        {name: row.mean for name, row in each.outcomes[0].summaries.items()}
        for each in (again, report.findings)
    ]
    assert means[0] == means[1]


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"questions": [{"text": "?", "pionts": 4}]}, "pionts. Did you mean points?"),
        ({"phases": [{"name": "a", "folows": True}]}, "folows. Did you mean follows?"),
        ({"show": ["input", "output"]}, r"^show: write it .* says \[\[show\]\].$"),
        ({"show": [{"column": "output", "of": "input"}]}, 'of needs format = "highlights"'),
        ({"bonus": 0.05}, r"says \[bonus\]"),
    ],
)
def test_a_slip_in_a_table_of_settings_is_named(tmp_path, design, cause):
    with pytest.raises(Refused, match=cause):
        table_study(tmp_path, **design)


def test_a_condition_that_no_pair_has_stops_the_launch(tmp_path):
    pairs = write_table(tmp_path / "pairs.csv", [{"item": "case-0", "first": "b", "second": "c"}])
    with pytest.raises(Refused, match="No trial would show a"):
        table_study(tmp_path, stimulus_rows(2, "abc"), task="preference", pairs=pairs)


def test_a_question_cannot_name_a_label_that_is_not_shown(tmp_path):
    rows = [row | {"label": "Spam"} for row in stimulus_rows()]
    with pytest.raises(Refused, match="must show the column label"):
        table_study(tmp_path, rows, task="verification", show=[{"column": "output"}])


def test_an_unseen_prompt_and_a_free_bonus_are_warned_of(tmp_path):
    rows = [row | {"Prompt": "Be brief."} for row in stimulus_rows()]
    [warning] = launch_warnings(table_study(tmp_path, rows, launch=False))
    assert "do not see the column prompt" in warning
    study = make_study(launch=False, bonus={"per_right_answer": "0.10"})
    assert any("always answering Yes" in each for each in launch_warnings(study))


def test_highlights_do_not_give_away_a_hidden_text(client, tmp_path):
    rows = [row | {"marks": '[["Question", 0.9]]'} for row in stimulus_rows()]
    show = [{"column": "marks", "format": "highlights", "of": "input"}]
    study = table_study(
        tmp_path,
        rows,
        show=show,
        phases=[{"name": "blind", "hide": ["input"], "questions": [{"text": "Good?"}]}],
    )
    assert soup(Person(client, study).start().page).dd.text == "Question"

    hide = {"secret-apt": ["document"], "secret-vague": ["document"]}
    person = Person(client, imported_study(tmp_path, task="simulation", hide=hide)).start()
    while not person.code:
        assert "Quarterly memo" not in person.text
        person.answer()


def test_own_checks_that_could_not_be_judged_are_refused(tmp_path):
    check = {"item": "trap", "role": "check", "output": "Pick me."}
    three = [check | {"condition": name, "accepted": "a"} for name in "abc"]
    with pytest.raises(Refused, match=r"trap \(check\) needs 2 rows"):
        table_study(tmp_path, [*stimulus_rows(4, "abc"), *three], task="preference")
    rows = [row | {"label": "A", "true_label": "B"} for row in stimulus_rows()]
    with pytest.raises(Refused, match="needs the right answers"):
        table_study(tmp_path, [*rows, check | {"condition": "a", "label": "A"}], task="decision")


def test_the_instructions_list_the_questions_that_come_first(client, tmp_path):
    phases = [{"name": text, "questions": [{"text": text}]} for text in ("Fluent?", "Adequate?")]
    text = Person(client, table_study(tmp_path, phases=phases)).consent().text
    assert "Fluent?" in text and "Adequate?" not in text


def test_the_methods_do_not_call_a_fixed_order_random(tmp_path):
    assert "in a fixed order" in design_paragraph(table_study(tmp_path, in_order=True))
