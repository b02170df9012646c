import json
import sys
from types import SimpleNamespace

import pytest

from benchmarks import ksat as benchmark
from modeling.ksat import training
from modeling.ksat.scheme import load_scheme
from tests.ksat.reviews import SCHEME, reviews


@pytest.fixture
def run(encoder_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "_FEWEST_STEPS", 15)
    scheme, corpus = tmp_path / "scheme.toml", tmp_path / "corpus.csv"
    scheme.write_text(SCHEME.replace('"Tasty"', '"Good food"'), encoding="utf-8")

    def measured(frame, *flags):
        frame.assign(split=["train"] * 36 + ["dev"] * 9 + ["test"] * 15).to_csv(corpus, index=False)
        asked = [corpus, "--scheme", scheme, "--encoder", encoder_folder, "--models", "ksat,tfidf"]
        monkeypatch.setattr(sys, "argv", ["ksat", *map(str, asked), "--json", *flags])
        benchmark.main()
        return json.loads(capsys.readouterr().out)

    return measured


def test_aspect_labels_score_the_annotation_and_never_reach_a_model(run):
    frame = reviews()
    food = frame["label"].map({"Poor": "unknown", "Fair": "Positive", "Great": "Positive"})
    food[59] = "no majority"
    swapped = food.replace({"unknown": "Positive", "Positive": "Negative"})
    right, wrong = (run(frame.assign(food=each), "--train-rows", "31") for each in (food, swapped))
    assert (right["documents"], right["tested"]) == (31 + 9 + 15, 15)
    assert right["models"] == wrong["models"] and set(right["models"]) == {"ksat", "tfidf"}
    # Nine of the fourteen judged reviews praise the food.
    perfect = {"reviews": 14, "precision": 1, "recall": 1, "f1": 1, "auc": 1}
    assert right["aspects"] == {
        "Good food": pytest.approx(perfect | {"f1_always_present": 2 * 9 / (9 + 14)})
    }
    assert (right["concept_f1"], wrong["concept_f1"]) == (1, 0)


def test_opposites_are_two_concepts_of_one_aspect():
    found = [[1, 1, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0]]
    readings = [SimpleNamespace(present=each) for each in found]
    assert benchmark.opposites_together(load_scheme("restaurants"), readings) == 3 / 5


def test_more_training_rows_than_there_are_is_refused(run):
    with pytest.raises(SystemExit, match="36 rows have the split `train`"):
        run(reviews(), "--train-rows", "37")
