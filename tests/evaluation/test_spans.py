"""Marking spans: what is stored, what is refused, and what is exported."""

import csv
import io
import json

import pandas as pd
import pytest

from analysis.any_file import analyse_file
from analysis.options import Options
from analysis.spans import span_agreement
from evaluation.errors import Refused
from evaluation.models import Answer
from evaluation.reports.downloads import StudyReport
from tests.support.samples import Person, soup, stimulus_rows
from tests.support.screens import MIXED_SCRIPTS, error_span_study

pytestmark = pytest.mark.django_db


def send(person, *marks, **fields):
    named = {f"q_errors.{name.lstrip('_')}": value for name, value in fields.items()}
    return person.answer(q_errors=json.dumps(marks), q_score=70, **named)


def stored():
    spans = Answer.objects.last().values["q_errors"]
    return [tuple(span[key] for key in ("start", "end", "category", "text")) for span in spans]


def test_marks_are_stored_exported_weighted_and_compared(client, tmp_path):
    study = error_span_study(tmp_path, items=1, raters=2)
    dog, family = [12, 15, 0, "dog"], [4, 9, 1, "👩‍👩‍👧"]
    send(Person(client, study).start(), dog, family, dog, missing="2")
    assert stored() == [
        (4, 9, "Major", family[3]),
        (12, 15, "Minor", "dog"),
        (None, None, "Major", ""),
    ]
    for _ in range(3):
        send(Person(client, study).start(), *[[12, 15, 1, "dog"]] * (Answer.objects.count() == 2))

    report = StudyReport(study)
    assert list(report.answers["q_errors"]) == [11, 0, 5, 0]
    rows = list(csv.DictReader(io.StringIO(report.file("spans.csv").decode("utf-8-sig"))))
    assert [(r["start"], r["end"], float(r["weight"]), r["text"]) for r in rows] == [
        ("4", "9", 5, family[3]),
        ("12", "15", 1, "dog"),
        ("", "", 5, ""),
        ("12", "15", 5, "dog"),
    ]
    assert "Of the characters that one rater marked" in report.file("report.html").decode()
    archive = io.BytesIO(report.file("archive.zip"))
    again = analyse_file(archive, Options(), name="archive.zip").findings
    assert again.outcomes[0].span_agreement == report.findings.outcomes[0].span_agreement


def test_typed_words_are_found_in_every_script(client, tmp_path):
    person = Person(client, error_span_study(tmp_path)).start()
    send(person, _1="the #2\r\n café  the \r\n", _2="שלום\n𠮷")
    assert [(MIXED_SCRIPTS[start:end], start) for start, end, *_ in stored()] == [
        ("שלום", 16),
        ("𠮷", 21),
        ("cafe\u0301 the", 25),
        ("the", 41),
    ]


@pytest.mark.parametrize(
    ("marks", "fields", "advice"),
    [
        ([[15, 18, 0, "dog"]], {}, "do not fit"),  # Counted in UTF-16 units.
        ([[41, 99, 0, "the"]], {}, "do not fit"),
        ([[-3, 44, 0, "the"]], {}, "do not fit"),
        ([[12, 15, 2, "dog"]], {}, "do not fit"),
        ([[12, 12, 0, ""]], {}, "do not fit"),
        (["dog"], {}, "do not fit"),
        ([], {"missing": "3"}, "Choose one"),
        ([], {"_1": "cat"}, "“cat” is not in the text"),
        ([], {"_1": "the #3"}, "is not in the text"),
        ([], {"_1": "the"}, "as in “the #2”"),
        ([], {"_1": "dog\n" * 201}, "at most 200"),
    ],
)
def test_marks_that_do_not_fit_are_refused(client, tmp_path, marks, fields, advice):
    page = soup(send(Person(client, error_span_study(tmp_path)).start(), *marks, **fields).page)
    assert advice in page.select_one(".error").text and not Answer.objects.exists()
    assert page.textarea.text == fields.get("_1", "")


@pytest.mark.parametrize(
    ("accepted", "right", "wrong"),
    [
        ("dog", {"_1": "a dog"}, {"_1": "שלום"}),
        ("major: dog | missing", {"_2": "dog", "missing": "1"}, {"_1": "dog", "missing": "1"}),
        ("None", {}, {"missing": "1"}),
    ],
)
def test_practice_judges_marks(client, tmp_path, accepted, right, wrong):
    extra = {"item": "try", "condition": "x", "role": "practice", "accepted_errors": accepted}
    study = error_span_study(tmp_path, extra=[extra | {"output": MIXED_SCRIPTS}])
    assert "That is right" in send(Person(client, study).start(), **right).text
    assert "Not quite" in send(Person(client, study).start(), **wrong).text


def test_agreement_is_f1_over_characters():
    cells = ['[[0, 4, "a"]]', '[[2, 8, "b"], [null, null, "a"]]', '[[3, 4, "a"]]', '[[0, 9, "a"]]']
    answers = pd.DataFrame({"worker": [1, 2, 3, 1], "item": [1, 1, 1, 2], "condition": "c"})
    found = span_agreement(answers.assign(spans=cells), "spans")
    # The three pairs share 2, 1 and 1 characters, of 4 + 7, 4 + 1 and 7 + 1. One has one category.
    assert (found.f1, found.f1_same_category, found.pairs) == (2 * 4 / 24, 2 * 1 / 24, 3)


SPANS = {"text": "?", "kind": "spans"}


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"questions": [SPANS | {"of": "reply"}]}, "marks the column reply"),
        ({"show": [{"column": "output", "format": "markdown"}]}, "as text or code"),
        ({"questions": [SPANS | {"weights": [1, 5]}]}, "a weight for each"),
        ({"questions": [SPANS, SPANS | {"name": "b"}]}, "Two questions mark"),
        ({"questionnaire": [SPANS]}, "belongs on a trial"),
        ({"task": "preference"}, "a trial with one output"),
        (
            {"extra": [next(stimulus_rows()) | {"item": "a", "role": "check", "accepted": "cat"}]},
            "'cat' is not in the column output",
        ),
    ],
)
def test_a_bad_setting_is_named(tmp_path, design, cause):
    with pytest.raises((Refused, ValueError), match=cause):
        error_span_study(tmp_path, **design)


def test_no_condition_may_hide_the_text_that_is_marked(tmp_path):
    condition = next(stimulus_rows(1))["condition"]
    with pytest.raises(Refused, match=f"{condition} cannot hide it"):
        error_span_study(tmp_path, hide={condition: ["output"]})
