import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from modeling.attribution.catalog import METHODS, AttributionSettings
from modeling.attribution.classifier import load_classifier
from modeling.attribution.explaining import explain_corpus, faithfulness, word_weights
from modeling.attribution.items import match_labels
from modeling.errors import ModelingError
from tests.attribution.planted import TRIGGER, notes


@pytest.fixture(scope="module")
def classifier(planted_folder):
    return load_classifier(planted_folder)


def plain_logits(classifier, text):
    """Straight from transformers, with none of our handling of pieces."""
    return classifier.model(**classifier.tokenizer(text, return_tensors="pt")).logits[0]


def fishy(classifier, text):
    return float(plain_logits(classifier, text).diff())


def words_of(split):
    return [split.text[start:end] for start, end in split.spans]


def test_integrated_gradients_add_up_to_the_change_in_the_output(classifier):
    weights = word_weights(
        classifier, classifier.split("Rain, zebrafish door."), 1, "integrated-gradients"
    )
    change = fishy(classifier, "Rain, zebrafish door.")
    change -= fishy(classifier, "[MASK], [MASK] [MASK] [MASK].")
    assert change > 2
    assert weights.sum() == pytest.approx(change, rel=0.05)


def test_occlusion_and_faithfulness_equal_cutting_words_out_by_hand(classifier):
    text = classifier.split("Rain zebrafish door.")
    cut = ["zebrafish door.", "Rain door.", "Rain zebrafish."]
    falls = [fishy(classifier, text.text) - fishy(classifier, each) for each in cut]
    assert word_weights(classifier, text, 1, "occlusion") == pytest.approx(falls, abs=1e-4)
    whole, without, alone = (
        float(plain_logits(classifier, each).softmax(0)[1])
        for each in (text.text, "zebrafish door.", "Rain.")
    )
    assert faithfulness(classifier, text, 1, np.array([0.5, 0.2, -0.9])) == pytest.approx(
        {"comprehensiveness": whole - without, "sufficiency": whole - alone}, abs=1e-5
    )


def test_a_planted_word_ranks_first_under_each_real_method(planted_folder):
    items = explain_corpus(notes(), AttributionSettings(planted_folder, items=16))["items"]
    planted = [item for item in items if item["label"] == "Fishy"]
    assert len(planted) == 8
    for method in METHODS:
        found = [item["methods"][method] for item in planted]
        first = {max(each["highlights"], key=lambda pair: pair[1])[0].lower() for each in found}
        fall = np.mean([each["faithfulness"]["comprehensiveness"] for each in found])
        assert (first == {TRIGGER}, fall > 0.9) == (method != "random",) * 2, method
        spelled = ["".join(text for text, _ in each["highlights"]) for each in found]
        assert spelled == [item["text"] for item in planted]


def test_pieces_become_words_and_a_long_text_is_cut_after_one(classifier):
    split = classifier.split("Zebrafish, didn't 'rain' 🐟 猫犬 [SEP].")
    assert words_of(split) == ["Zebrafish", "didn't", "rain", "🐟", "猫", "犬", "SEP"]
    assert classifier.split("Rain" + " zebrafish" * 50).text == "Rain" + " zebrafish" * 9


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_other_families_with_pieces_of_bytes(family, tmp_path):
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(["the rain"], special_tokens=["<s>", "<pad>"], show_progress=False)
    pieces.save(str(tmp_path / "bytes.json"))
    PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "bytes.json")).save_pretrained(tmp_path)
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = AutoConfig.for_model(family, vocab_size=300, num_labels=3, **shape)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    classifier = load_classifier(str(tmp_path))
    for text, words in (("Café 🐟, it's!", ["Café", "🐟", "it's"]), ("Rain", ["Rain"])):
        split = classifier.split(text)
        assert words_of(split) == words
        for method in METHODS:
            weights = word_weights(classifier, split, 2, method)
            assert weights.shape == (len(words),) and np.isfinite(weights).all() and weights.any()


def test_items_keep_to_the_test_split_and_to_one_of_each_group(planted_folder):
    corpus = notes(60).assign(split=["train"] * 20 + ["Test"] * 40, group=np.arange(60) // 4)
    corpus.loc[20:31, "label"] = corpus["label"][21:33].to_numpy()  # the model will disagree

    def drawn(**options):
        settings = AttributionSettings(planted_folder, ["random"], **options)
        return explain_corpus(corpus, settings)["items"]

    assert sorted(item["row"] // 4 for item in drawn()) == list(range(8, 15))
    mixed = drawn(items=4, mistakes=0.5)
    assert [item["label"] != item["true_label"] for item in mixed] == [True, True, False, False]
    assert mixed == drawn(items=4, mistakes=0.5)
    with pytest.raises(ModelingError, match=r"Only 7 distinct .* right, and 3 that it gets wrong"):
        drawn(items=8)


@pytest.mark.parametrize(
    ("given", "corpus", "names", "matched"),
    [
        ([], ["neg", "Pos", "mixed"], ["neg", "Pos"], {"neg": 0, "Pos": 1}),
        (["Bad", "Good"], ["1", "0"], ["Bad", "Good"], {"0": 0, "1": 1}),
        (["Bad", "Good"], ["good", "bad"], ["Bad", "Good"], {"bad": 0, "good": 1}),
        ([], ["1", "2"], ["NEG", "POS"], {}),
    ],
)
def test_a_corpuss_labels_are_matched_to_the_models(given, corpus, names, matched):
    found = match_labels(["NEG", "POS"], given, corpus)
    assert (found.names, found.in_corpus) == (names, matched)


def test_pickles_remote_code_and_models_without_a_head_are_refused(
    classifier, planted_folder, tmp_path
):
    pickled, indexed, coded, bare, mute = (
        Path(shutil.copytree(planted_folder, tmp_path / name)) for name in "abcde"
    )
    (pickled / "model.safetensors").unlink()
    torch.save(classifier.model.state_dict(), pickled / "pytorch_model.bin")
    (indexed / "model.safetensors").rename(indexed / "decoy.safetensors")
    shutil.copy(pickled / "pytorch_model.bin", indexed / "shard.txt")
    index = {"metadata": {}, "weight_map": {"classifier.bias": "shard.txt"}}
    (indexed / "model.safetensors.index.json").write_text(json.dumps(index))
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (coded / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (coded / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classifier.model.bert.save_pretrained(bare)
    for path in [*mute.glob("tokenizer*"), mute / "vocab.txt"]:
        path.unlink()
    for folder, cause in (
        (pickled, "no safetensors weights"),
        (indexed, "no safetensors weights"),
        (coded, "needs code of its own"),
        (bare, "no trained classification head"),
        (mute, "no tokenizer files"),
        (tmp_path / "absent", "is no folder"),
    ):
        with pytest.raises(ModelingError, match=cause):
            load_classifier(str(folder))
    assert not (tmp_path / "ran").exists()
