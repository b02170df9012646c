"""The Python interface, as a script uses it."""

import io
import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from PIL import Image

import studyplatform
from evaluation.management import base
from evaluation.models import Job, Stimulus, Study
from studyplatform.interface import startup
from tests.support.samples import Person, explanation_rows, stimulus_rows

pytestmark = pytest.mark.django_db(transaction=True)
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"
    settings.PUBLIC_URL = "http://localhost"  # So that no server is started.


@pytest.fixture
def frame():
    return pd.DataFrame(stimulus_rows(4, conditions=("old", HOSTILE)))


def command_json(*arguments):
    call_command(*map(str, arguments), "--json", stdout=(printed := io.StringIO()))
    return json.loads(printed.getvalue())


def test_a_study_gives_what_its_commands_give(frame, client):
    questions = [{"name": "good", "text": "Is it good?"}]
    study = studyplatform.create_study(stimuli=frame, questions=questions, raters=2, name=HOSTILE)
    with pytest.raises(studyplatform.Error, match="not launched"):
        study.report()
    link = study.launch()
    assert study.answers().empty
    entry = SimpleNamespace(entry_path=link.removeprefix("http://localhost"))
    Person(client, entry).start().finish(q_good=2)
    with pytest.raises(studyplatform.Error, match="or choose look_now=True"):
        study.answers()
    assert study.answers(look_now=True)["q_good"].tolist() == [2] * 4
    Person(client, entry).start().finish(q_good=5)

    study = studyplatform.open_study(study.id)
    study.close()
    assert study.status() == command_json("study", "status", study.id)
    assert (study.status()["state"], study.status()["answers"]) == ("closed", 8)
    answers, report = study.answers(), study.report()
    assert set(answers["source"]) == {"person"} and answers["counted"].all()
    assert report.to_json() == command_json("study", "report", study.id)
    assert len(report.to_json()["deviations"]) >= 1
    for html in (study._repr_html_(), report._repr_html_()):
        assert "&lt;img src=x" in html and "<img src=x" not in html


def test_analyze_gives_what_its_command_gives(tmp_path):
    rows = [(w, i, c, (w + i * i) % 3 + 2 * c) for w in range(4) for i in range(4) for c in (0, 1)]
    ratings = pd.DataFrame(rows, columns=["worker", "item", "condition", "score"])
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    report = studyplatform.analyze(ratings.set_index("worker"), baseline=0, outcome="score")
    flags = ["--baseline", 0, "--outcome", "score"]
    assert report.to_json() == command_json("analyze", tmp_path / "ratings.csv", *flags)
    means = next(table for table in report.tables.values() if "Mean" in table)["Mean"]
    assert means.tolist() == pytest.approx(ratings.groupby("condition")["score"].mean().tolist())
    with pytest.raises(studyplatform.Error, match=r"\(baseline=…\)"):
        studyplatform.analyze(ratings, outcome="score")
    with pytest.raises(studyplatform.Error, match="lowest and the highest"):
        studyplatform.analyze(ratings, scale=5)
    with pytest.raises(studyplatform.Error, match="cannot take the report's files"):
        studyplatform.analyze(ratings, baseline=0, outcome="score", out=tmp_path / "ratings.csv")


def test_cells_arrive_as_they_were(frame):
    outputs = ["NA", "=1+1", "a,b;\n“c”", "007", 1.0, 0.1 + 0.2, np.int64(3), np.array([1, 2])]
    frame["output"], frame["note"] = pd.Series(outputs, dtype=object), pd.NA
    studyplatform.create_study(stimuli=frame.set_index(["item", "condition"]), raters=1)
    cells = [each.cells for each in Stimulus.objects.order_by("pk")]
    assert [each["output"] for each in cells] == [*outputs[:4], "1", str(0.1 + 0.2), "3", "[1, 2]"]
    assert {each["note"] for each in cells} == {""}


def test_pairs_explanations_and_pictures_come_from_frames(frame, tmp_path, monkeypatch):
    pairs = pd.DataFrame({"item": ["case-0", "case-2"], "first": "old", "second": HOSTILE})
    study = studyplatform.create_study(stimuli=frame, task="preference", pairs=pairs, raters=3)
    assert study.status()["planned_answers"] == 6
    study = studyplatform.create_study(explanations=pd.DataFrame(explanation_rows(4)), raters=1)
    assert study.status()["items"] == 4

    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8)).save("black.png")
    study = studyplatform.create_study(stimuli=frame.assign(input="black.png"))
    assert Study.objects.get(pk=study.id).explanations.assets.count() == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (lambda f: {}, "either stimuli or explanations"),
        (lambda f: {"stimuli": f["output"]}, "not Series"),
        (lambda f: {"stimuli": f[:0]}, "empty data frame"),
        (lambda f: {"stimuli": "absent.csv"}, "absent.csv: No such file"),
        (lambda f: {"stimuli": f.drop(columns="item")}, "stimuli has no column 'item'"),
        (lambda f: {"stimuli": f[[*f, "output"]]}, "two columns named output"),
        (lambda f: {"stimuli": f.assign(output=object())}, "a cell of the type object"),
        (lambda f: {"stimuli": f.rename(columns={"output": "y"})}, r'show=\[{"column": "y"}\]'),
        (lambda f: {"stimuli": f, "rater": 3}, "Did you mean raters"),
        (lambda f: {"stimuli": f, "questions": {"text": "Good?"}}, "give a list of dicts"),
        (lambda f: {"stimuli": f, "questions": ["Good?"]}, "dict"),
        (lambda f: {"stimuli": f, "questions": [{"text": "?", "kind": "likert"}]}, "from rating"),
        (lambda f: {"stimuli": f, "questions": [{"text": "?", "type": 1}]}, "1: there is no"),
        (lambda f: {"stimuli": f, "questions": [{"text": "?", "raters": 1}]}, "to create_study"),
        (lambda f: {"stimuli": f, "instructions": "Read."}, 'wording={"instructions": …}'),
        (lambda f: {"stimuli": f[f["condition"] == "old"]}, "has only one"),
        (lambda f: {"stimuli": f.pivot(index="item", columns="condition", values="input")}, "melt"),
    ],
)
def test_bad_input_is_one_message_and_makes_no_study(frame, settings, cause):
    with pytest.raises(studyplatform.Error, match=cause):
        studyplatform.create_study(**settings(frame))
    assert not Study.objects.exists()


def test_a_warning_is_printed_once_and_before_the_launch(frame, capsys):
    warning = "Warning: Raters do not see the column prompt."
    study = studyplatform.create_study(stimuli=frame.assign(prompt="Why?"), raters=1)
    assert warning in capsys.readouterr().err
    studyplatform.open_study(study.id).launch()
    study.launch()
    assert capsys.readouterr().err.count(warning) == 1


def test_a_study_with_no_one_link_is_not_launched(frame):
    study = studyplatform.create_study(stimuli=frame, recruiting={"invitations": 3})
    with pytest.raises(studyplatform.Error, match="study launch"):
        study.launch()
    assert study.status()["state"] == "draft"


def test_interrupting_a_rehearsal_cancels_it(frame, monkeypatch, settings):
    def interrupt(seconds):
        raise KeyboardInterrupt

    settings.EMBEDDED_JOBS = False
    monkeypatch.setattr(base, "time", SimpleNamespace(sleep=interrupt))
    with pytest.raises(KeyboardInterrupt):
        studyplatform.create_study(stimuli=frame, raters=1).rehearse()
    assert Job.objects.get().state == Job.State.CANCELLED


def test_a_module_that_hides_one_of_ours_is_named(tmp_path, monkeypatch):
    (tmp_path / "modeling.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "modeling")
    with pytest.raises(studyplatform.Error, match=r"modeling\.py hides"):
        startup.require_own_packages()
