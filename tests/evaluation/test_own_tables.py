"""Studies of a researcher's own table: slips in setting them up, and their raw answers."""

import io

import pytest

from analysis.any_file import analyse_file
from evaluation.errors import Refused
from evaluation.reports.downloads import StudyReport
from tests.support.samples import Person, table_study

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
        ({"bonus": 0.05}, r"says \[bonus\]"),
    ],
)
def test_a_slip_in_a_table_of_settings_is_named(tmp_path, design, cause):
    with pytest.raises(Refused, match=cause):
        table_study(tmp_path, **design)
