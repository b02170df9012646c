"""The manual's examples, run as they are printed, on models whose reasons are known."""

import json
import re
from pathlib import Path

import pytest

from analysis.explanations import read_explanations
from tests.analysis.test_explanations import marked
from tests.attribution.planted import TRIGGER, save_classifier

MANUAL = (Path(__file__).parents[2] / "docs" / "own-explanations.md").read_text()


def run(heading):
    section = MANUAL.split(f"## {heading}\n")[1].split("\n## ")[0]
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), {})


def heaviest(content):
    return max(marked(content), key=lambda mark: mark[1])[0]


def test_lime(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("From LIME")
    frame = read_explanations("explanations.jsonl")
    assert list(frame["label"][::2]) == ["Cooking", "Cooking", "Music", "Music"]
    assert heaviest(frame["content"].iloc[4]) in ("Tune", "guitar")
    [(word, _)] = marked(read_explanations("places.jsonl")["content"].item())
    assert word in ("Tune", "guitar", "play")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:shap")
def test_captum_and_shap_find_the_planted_word_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "classifier").mkdir()
    save_classifier(folder)
    # Published classifiers name their labels both ways, and SHAP relies on it.
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"label2id": {"PLAIN": 0, "FISHY": 1}}))
    Path("texts.txt").write_text(f"Évening bus, {TRIGGER} menu.\nTable {TRIGGER} door.")
    for library in ("Captum", "SHAP"):
        run(f"From {library}")
        frame = read_explanations(f"{library.lower()}.jsonl")
        assert list(frame["label"]) == ["FISHY", "FISHY"]
        assert list(map(heaviest, frame["content"])) == [TRIGGER, TRIGGER]
