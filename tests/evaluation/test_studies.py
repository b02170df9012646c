import csv
import hashlib
import json
from collections import Counter

import pytest

from evaluation.errors import Refused
from evaluation.models import Stimulus, TrialStimulus
from evaluation.reports.downloads import write_downloads
from evaluation.reports.results import study_table8
from evaluation.studies.checks import launch_warnings
from evaluation.studies.drafts import change_study, copy_study, create_study, delete_draft
from evaluation.studies.launch import launch_study
from tests.support.samples import Person, hidden_fields, make_explanations, make_study, soup

pytestmark = pytest.mark.django_db


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_papers_preset_asks_for_4000_answers():
    explanations = make_explanations(items=200, conditions=4)
    study = launch_study(study=create_study(explanations=explanations, name="Paper"))

    assert study.blocks.count() == 200
    shown = Counter(TrialStimulus.objects.values_list("stimulus", flat=True))
    assert (len(shown), set(shown.values())) == (800, {5})


def test_launching_freezes_the_design_under_a_hash():
    study = make_study()
    design = json.loads(study.frozen.document)

    assert study.frozen.sha256 == hashlib.sha256(study.frozen.document.encode()).hexdigest()
    assert (len(design["items"]), len(design["blocks"])) == (6, 4)
    with pytest.raises(Refused, match="Make a copy"):
        change_study(study=study, raters=2)
    with pytest.raises(Refused):
        delete_draft(study=study)


@pytest.mark.parametrize(
    ("change", "same"), [({}, True), ({"seed": 1}, False), ({"wording": {"yes": "Oui"}}, False)]
)
def test_the_hash_follows_the_design(change, same):
    study = make_study()
    copy = launch_study(study=change_study(study=copy_study(study=study, name="Copy"), **change))
    assert (copy.frozen.sha256 == study.frozen.sha256) is same


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"raters": 0}, "raters"),
        ({"block_size": 70_000}, "block_size"),
        ({"seed": -1}, "seed"),
        ({"name": " "}, "name"),
        ({"conditions": 1}, "at least two"),
        ({"wording": {"colour": "red"}}, "colour"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(design, cause):
    with pytest.raises(Refused, match=cause):
        make_study(**design)


def test_the_baseline_must_be_among_the_conditions():
    study = make_study(conditions=3, launch=False)
    with pytest.raises(Refused, match="baseline"):
        change_study(study=study, conditions=study.design.conditions[1:])


def test_conditions_that_mostly_show_the_same_text_get_a_warning():
    study = make_study(launch=False)
    Stimulus.objects.filter(item__key__in="012").update(content={"keywords": ["same"]})
    assert launch_warnings(study) == []

    Stimulus.objects.filter(item__key="3").update(content={"keywords": ["same"]})
    assert "the same text for 67% of the items" in launch_warnings(study)[0]


def test_table8_puts_each_answer_under_its_own_condition(client):
    study = make_study(raters=2)
    rich = {str(stimulus) for stimulus in Stimulus.objects.filter(condition__name="secret-rich")}
    for _ in range(8):
        person = Person(client, study).start()
        while not person.code:
            if soup(person.page).select_one(".explanation").text in rich:
                person.answer(fits="yes", confidence=5, page_ms=3000)
            else:
                person.answer(fits="no", confidence=2, page_ms=8000)

    assert [(r.pred.value, r.conf.value, r.time.value) for r in study_table8(study).rows] == [
        (0, 2, 8),
        (2, 5, 3),
    ]


def test_the_raw_export_has_everyone_and_the_table_only_finishers(client, tmp_path):
    study = make_study()
    Person(client, study, "student-17").start().finish()
    Person(client, study).start().answer()
    write_downloads(study, tmp_path)

    answers = read_rows(tmp_path / "answers.csv")
    assert [(row["status"], row["counted"]) for row in answers] == [
        *[("completed", "1")] * 3,
        ("working", "0"),
    ]
    assert "student-17" not in str(answers)
    assert sum(int(row["answers"]) for row in read_rows(tmp_path / "table8.csv")) == 3


def test_the_report_says_when_raters_are_only_visits(client):
    study = make_study(block_size=1)
    Person(client, study).start().finish()
    assert "a visit, not a person" not in str(study_table8(study).notes)

    form = hidden_fields(client.get(study.entry_path)) | {"consent": "yes"}
    visitor = Person(client, study)
    visitor.address = client.post(study.entry_path, form).url
    visitor.page = client.get(visitor.address)
    visitor.finish()
    assert "a visit, not a person" in str(study_table8(study).notes)
