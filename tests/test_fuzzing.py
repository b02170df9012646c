"""Our own parsers, given good files with a few things changed.

Each must give a result that the database can store, or a refusal meant for people.
"""

import gzip
import io
import json
import os
import re
import zipfile
from contextlib import suppress
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from analysis.any_file import read_any
from analysis.corpus import read_corpus
from analysis.errors import InputError
from analysis.explanations import read_explanations
from analysis.report import zipped
from evaluation.core.projects import project_named
from evaluation.errors import USER_ERRORS
from evaluation.studies.study_file import create_from_settings, read_study_file, study_files
from hits.money import to_cents, to_decimal
from modeling.errors import ModelingError
from modeling.ksat.scheme import parse_scheme
from modeling.progress import silent
from modeling.tagging.documents import Knowledge
from modeling.tagging.metamap import metamap_output
from modeling.tagging.umls import tag_with_umls
from modeling.word2vec import read_word2vec
from tests.analysis.test_report import archive_of
from tests.modeling.test_sources import OUTPUTS, TEXTS
from tests.support.samples import FULL_SITTING, explanation_rows, imported_study

fuzzed = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|[\w.+-]+|.', re.S)
VALUES = [
    *b'0 -1 1.5 1e999 nan NaN inf Infinity null true [] {} [1] [[]] {"a":1} "" " " "{x}"'.split(),
    *(b'"\\u0000"', b'"\\ud800"', b"1979-05-27", b"9" * 30, b"9" * 5000, b"[" * 5000),
    b'"' + b"long" * 300 + b'"',
]
MARKS = [b"", *(bytes([mark]) for mark in b"\0\xff\n\r\t\"',;|=[]{}\\ "), "²é東\u2028".encode()]


@st.composite
def changed(draw, content):
    """One to three edits: most swap a value for one of another kind, and some break the syntax."""
    tokens, chance = TOKEN.findall(content), draw(st.randoms(use_true_random=True))
    values = [place for place, token in enumerate(tokens) if len(token) > 1 or token.isalnum()]
    for _ in range(chance.choice([1, 1, 2, 3])):
        if chance.random() < 0.7:
            tokens[chance.choice(values)] = chance.choice([*VALUES, chance.choice(tokens)])
        else:
            tokens[chance.randrange(len(tokens))] = chance.choice(MARKS)
    return b"".join(tokens[: chance.randrange(len(tokens))] if chance.random() < 0.05 else tokens)


def assert_storable(value):
    """PostgreSQL takes no NUL, no half of a surrogate pair, and no NaN inside JSON."""
    stored = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    assert b"\\u0000" not in stored.replace(b"\\\\", b"")


@fuzzed
@given(changed(b'A title\ntext;label\n"one; two";a\nthree;b\nfour;A.\n'))
def test_corpora(content):
    with suppress(InputError):
        corpus = read_corpus(io.BytesIO(content), name="corpus.csv")
        assert_storable(corpus.to_numpy().tolist())
        assert corpus["label"].nunique() > 1 and (corpus != "").all(axis=None)


ROWS = [row | {"probability": 0.5} for row in explanation_rows(2)]
ROWS.append(ROWS[0] | {"condition": "keywords", "explanation": ["dog", "cat"]})


@fuzzed
@given(
    changed("".join(json.dumps(row) + "\n" for row in ROWS).encode())
    | changed(pd.DataFrame(ROWS).to_csv(index=False).encode())
)
def test_explanations(content):
    with suppress(InputError):
        frame = read_explanations(io.BytesIO(content), name="explanations")
        assert_storable(frame.drop(columns="probability").to_numpy().tolist())
        assert frame["probability"].dropna().between(0, 1).all()


TIDY = "worker,item,condition,value\n" + "".join(
    f"w{n % 2},i{n % 3},{'ab'[n // 3]},{n}\n" for n in range(6)
)
BATCH = pd.DataFrame(
    {
        "WorkerId": ["w0", "w1", "w0"],
        "HITId": ["h0", "h0", "h1"],
        "AssignmentStatus": ["Approved", "Rejected", "Submitted"],
        "Answer.taskAnswers": [json.dumps([{"value": {"1": True, "2": False}}])] * 3,
    }
).to_csv(index=False)


@fuzzed
@given(changed(TIDY.encode()) | changed(BATCH.encode()))
def test_ratings(content):
    with suppress(InputError):
        baseline = "a" if content.startswith(b"worker") else None
        ratings, _ = read_any(io.BytesIO(content), baseline=baseline, name="ratings.csv")
        assert set(ratings.answers["condition"]) <= set(ratings.plan.conditions)
        assert not np.isinf(ratings.answers[ratings.plan.outcomes[0].name]).any()


@cache
def archive_files():
    archive = zipfile.ZipFile(io.BytesIO(archive_of("preference")[0]))
    answers = archive.read("answers.csv").splitlines(keepends=True)[:4]
    return {"answers.csv": b"".join(answers), "analysis.json": archive.read("analysis.json")}


@fuzzed
@given(st.data(), st.sampled_from(["answers.csv", "analysis.json", None]))
def test_archives(data, member):
    members = archive_files()
    if member:
        content = zipped(members | {member: data.draw(changed(members[member]))})
    else:
        content = data.draw(changed(zipped(members)))
    with suppress(InputError):
        ratings, _ = read_any(io.BytesIO(content), baseline=None, name="archive.zip")
        assert set(ratings.answers["condition"]) <= set(ratings.plan.conditions)
        assert ratings.plan.baseline in ratings.plan.conditions


@pytest.mark.django_db
def test_study_files(tmp_path):
    study = imported_study(tmp_path, items=8, launch=False, **FULL_SITTING)
    path, settings_text = tmp_path / "study.toml", study_files(study)["study.toml"]

    @fuzzed
    @given(changed(settings_text.encode()))
    @example(b"raters = " + b"9" * 5000)
    def check(content):
        path.write_bytes(content)
        with suppress(*USER_ERRORS, OSError):  # A command words a missing file's error itself.
            made = create_from_settings(project=project_named(), settings=read_study_file(path))
            assert_storable([made.name, made.design.model_dump(mode="json")])
            assert len(made.name) <= made._meta.get_field("name").max_length

    check()


SCHEMES = sorted(files("modeling.ksat").joinpath("schemes").iterdir(), key=str)


@fuzzed
@given(st.one_of(changed(path.read_bytes()) for path in SCHEMES))
@example(b"name = " + b"9" * 5000)
def test_schemes(content):
    with suppress(ModelingError):
        scheme = parse_scheme(content)
        assert_storable([scheme.name, [each.name for each in (*scheme.concepts, *scheme.outcomes)]])
        assert len(scheme.outcomes) > 1


@fuzzed
@given(st.one_of(changed(output.encode()) for output in OUTPUTS.values()))
@example(OUTPUTS["lite json"].replace("sosy", "\\ud800").encode())
@example(OUTPUTS["lite json"].replace('"headache"', "null").encode())
@example(("9" * 5000 + OUTPUTS["lite mmi"]).encode())
def test_metamap_output(content):
    with suppress(ModelingError):
        knowledge = metamap_output(content.decode(errors="replace"), TEXTS)
        assert_storable([knowledge.terms, knowledge.mentions])
        spans = [span for spans in knowledge.mentions.values() for span in spans]
        assert all(0 <= start < end <= len(TEXTS[1]) for start, end, _ in spans)


@fuzzed
@given(
    changed(b"C1|ENG|P|L1|PF|S1|Y|A1||||SRC|PT|1|Headache|0|N||\n")
    | st.just(b"C1|ENG|P|L1|PF|S1|Y|A1||||SRC|PT|1|Headache|0|N||\n"),
    changed(b"C1|T184|A2.2.2|Sign or Symptom|AT1||\n"),
)
def test_umls_rows(tmp_path, monkeypatch, names, types):
    monkeypatch.setenv("STUDYPLATFORM_UMLS", str(tmp_path))
    (tmp_path / "MRCONSO.RRF").write_bytes(names)
    (tmp_path / "MRSTY.RRF").write_bytes(types)
    with suppress(ModelingError):
        assert_storable(tag_with_umls(TEXTS, Knowledge("umls"), None, silent))


VECTORS = b"2 3\ndog 0.5 1 -2\ncat 1e-3 0 4\n"
BINARY = b"2 3\n" + b"".join(w + np.float32([0.5, 1, -2]).tobytes() for w in (b"dog ", b"cat "))


@fuzzed
@given(st.one_of(map(changed, [VECTORS, BINARY, gzip.compress(VECTORS, mtime=0)])))
def test_word_vectors(tmp_path, content):
    (path := tmp_path / "vectors").write_bytes(content)
    with suppress(ModelingError):
        table = np.stack(list(read_word2vec(path, ["dog", "cat"]).values()))
        assert np.isfinite(table).all()


@fuzzed
@given(st.integers(0, 10**11 - 1), st.text("0123456789.,-e ٣", max_size=8))
def test_amounts(cents, typed):
    assert to_cents(to_decimal(cents)) == cents
    with suppress(ValueError):
        assert to_cents(typed) == round(float(typed) * 100) >= 0
