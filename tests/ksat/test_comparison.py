import numpy as np
import pytest

from modeling.errors import ModelingError
from modeling.ksat import training
from modeling.ksat.comparison import compare, score
from modeling.ksat.scheme import parse_scheme
from modeling.ksat.settings import ENCODERS, TITLES, Settings
from modeling.ksat.tuning import PostClassifier
from modeling.splits import splits_of
from tests.ksat.reviews import SCHEME, reviews, save_encoder

CAFES = parse_scheme(SCHEME)


def test_scores_by_hand():
    # Of the four pairs of a first and a second outcome, three are ranked rightly.
    first = np.array([0.9, 0.4, 0.45, 0.2])
    found = score(np.array([0, 0, 1, 1]), np.column_stack([first, 1 - first, 0 * first]))
    assert found == pytest.approx({"accuracy": 0.75, "auc": 0.75, "macro_f1": (2 / 3 + 4 / 5) / 2})


def test_every_model_learns_and_only_training_posts_tune_an_encoder(
    encoder_folder, tmp_path, monkeypatch
):
    for name in ENCODERS:
        monkeypatch.setitem(ENCODERS, name, save_encoder(tmp_path / name, name))
    monkeypatch.setattr(training, "_FEWEST_STEPS", 15)
    tuned_on, fine_tune = [], PostClassifier.fine_tune

    def watched(self, texts, *arguments, **options):
        tuned_on.append(texts)
        fine_tune(self, texts, *arguments, **options)

    monkeypatch.setattr(PostClassifier, "fine_tune", watched)
    corpus = reviews().assign(split=["train"] * 36 + ["dev"] * 9 + ["TEST"] * 15)
    models = [*TITLES, f"fine-tuned:{encoder_folder}"]
    settings = Settings(models, encoder=encoder_folder, fine_tune=True, tuning_epochs=40)
    result = compare(corpus, CAFES, settings, with_readings=True)

    assert list(result["models"]) == models
    assert {name: m["auc"] for name, m in result["models"].items() if m["auc"] < 0.8} == {}
    assert tuned_on == [corpus["text"][:36].tolist()] * 3
    assert [each["row"] for each in result["readings"]] == list(range(45, 60))
    assert all(0 < alpha < 1 and alpha != 0.5 for alpha in result["annotation"][0]["alphas"])


def test_folds_share_the_frozen_encoders_states_but_never_a_tuned_ones(encoder_folder, monkeypatch):
    monkeypatch.setattr(training, "_FEWEST_STEPS", 1)
    readers, sentence_states = [], PostClassifier.sentence_states

    def watched(self, *arguments):
        readers.append(self)
        return sentence_states(self, *arguments)

    monkeypatch.setattr(PostClassifier, "sentence_states", watched)
    models = ["k-adapter", "ksat-fine-tuned"]
    chosen = {"folds": 3, "tuning_epochs": 1, "annotator": "verdict"}
    compare(reviews(), CAFES, Settings(models, encoder=encoder_folder, **chosen))
    assert len(set(readers)) == len(readers) == 1 + 3


def test_groups_and_the_texts_they_share_stay_together():
    corpus = reviews().rename(columns={"author": "group"})
    corpus.loc[3, "text"] = corpus["text"][0].upper()
    corpus.loc[57:, "group"] = ""
    splits = splits_of(corpus, folds=3, seed=0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(60))
    for split in splits:
        parts = [set(corpus["group"][rows]) - {""} for rows in vars(split).values()]
        assert sum(map(len, parts)) == 19
        assert all(("author 0" in part) == ("author 1" in part) for part in parts)


def test_a_split_without_dev_takes_it_from_train():
    [split] = splits_of(reviews().assign(split=["train"] * 45 + ["test"] * 15), folds=5, seed=0)
    assert len(split.development) > 0
    assert sorted([*split.train, *split.development]) == list(range(45))
    assert split.test.tolist() == list(range(45, 60))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"split": ["train", "later"] * 30}, "document 2 is not train, dev or test"),
        ({"split": "train"}, "needs test documents"),
        ({"split": ["train", "test"] * 30, "group": "one"}, "both in and outside the test split"),
        ({"group": "one"}, "3 folds need more groups than these 1"),
    ],
)
def test_a_split_that_cannot_work_is_refused(columns, cause):
    with pytest.raises(ModelingError, match=cause):
        splits_of(reviews().assign(**columns), folds=3, seed=0)


@pytest.mark.parametrize(
    "bad",
    [{"models": ["attn"]}, {"models": ["fine-tuned:"]}, {"epsilon": 0}, {"bias_weight": np.nan}],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(ModelingError):
        Settings(**bad)
