import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from modeling.catalog import MODELS, PRESETS
from modeling.classifier import Classifier
from modeling.devices import choose_device, explaining_memory
from modeling.diagnostics import balance_summary
from modeling.errors import ModelingError
from modeling.explanations import explain, kinds_of
from modeling.faithfulness import control_words, measure_faithfulness
from modeling.networks.transformer import Transformer
from modeling.readings import Reading, Token
from modeling.splits import make_splits
from modeling.tagging.documents import tag
from modeling.training import TaggedCorpus, _Examples, train

CPU = torch.device("cpu")


@pytest.fixture
def trained(corpus, knowledge):
    def trained(model, **settings):
        preset = replace(PRESETS["paper"], gru_size=8, vector_size=8, max_epochs=1, **settings)
        split = make_splits(corpus, folds=4, seed=0)[0]
        tagged = TaggedCorpus.of(corpus, knowledge)
        return train(tagged, split, model=model, preset=preset, seed=0, device=CPU)

    return trained


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_explains_and_reloads(model, trained, tiny_bert, tmp_path):
    classifier = trained(model, transformer=tiny_bert, learning_rate=0.03, head_learning_rate=0.03)
    texts = ["Rice soup. Bread, butter, cheese, pasta", "dog horse puppy rabbit kitten parrot", "?"]
    food, pets, _ = readings = classifier.predict(texts)
    assert (food.label, pets.label) == ("food", "pets")
    assert sum(token.attention for token in food.tokens) == pytest.approx(1, abs=1e-3)
    shown = " ".join(term for kind in kinds_of([model]) for term in explain(kind, food))
    assert "cheese" in shown
    assert ("grain" in shown) == MODELS[model].uses_concepts
    classifier.save(tmp_path)
    assert Classifier.load(tmp_path).predict(texts) == readings


def test_a_token_is_the_mean_of_its_pieces_in_every_window(tiny_bert, knowledge, empty_cache):
    short, long = tag(["The parrot, dog!", "dog " * 14 + "soup rice"], knowledge=knowledge)
    model, tokenizer = (
        AutoModel.from_pretrained(tiny_bert),
        AutoTokenizer.from_pretrained(tiny_bert),
    )
    first, second = (
        model(**tokenizer(text, return_tensors="pt"))[0][0] for text in (short.text, "soup rice")
    )
    expected = torch.stack([first[1], first[2:4].mean(dim=0), first[5], second[1], second[2]])
    transformer = Transformer(tiny_bert, frozen=True)
    states = transformer([short, long], CPU)
    torch.testing.assert_close(states[[0, 1, 2, -2, -1]], expected, atol=2e-3, rtol=0)
    transformer._states = None  # so only the cache can answer
    assert torch.equal(transformer([short, long], CPU), states)


def test_fine_tuning_changes_its_own_copy_only(trained, tiny_bert):
    tuned = trained("bert-finetuned", transformer=tiny_bert, transformer_learning_rate=0.01)
    models = tuned.network.transformer.model, Transformer(tiny_bert, frozen=False).model
    changed, fresh = (model.get_input_embeddings().weight for model in models)
    assert torch.equal(fresh, AutoModel.from_pretrained(tiny_bert).get_input_embeddings().weight)
    assert not torch.allclose(changed, fresh)


def test_vectors_from_a_file_start_the_table(trained, tmp_path):
    (path := tmp_path / "vectors.txt").write_text("2 3\ndog 3 0 0\nsoup 0 0 3\n")
    classifier = trained("concept-replace", word_vectors=str(path), vector_learning_rate=0)
    row = classifier.network.table("words").W_e.weight[classifier.vocabularies["words"].ids["soup"]]
    assert row.nonzero().tolist() == [[2]]


def test_faithfulness_is_the_fall_in_probability(trained, knowledge):
    classifier = trained("kw-attn")
    documents = tag(["dog soup horse rabbit"], knowledge=knowledge)
    [reading] = classifier.read(documents)
    [found] = measure_faithfulness(classifier, documents, [reading], [{"mine": ["dog", "rabbit"]}])

    def fall(text):
        [after] = classifier.predict([text])
        same = after.label == reading.label
        return reading.probability - (after.probability if same else 1 - after.probability)

    expected = {"comprehensiveness": fall("soup horse"), "sufficiency": fall("dog rabbit")}
    assert found["mine"] == pytest.approx(expected, abs=2e-4)
    least = min(reading.tokens, key=lambda token: token.attention).text
    assert found["kw-same-length"]["comprehensiveness"] == pytest.approx(fall(least), abs=2e-4)
    assert found["kw-same-number"]["sufficiency"] == 0
    assert found["kw-same-number"]["concepts removed"] != 0


def test_controls_take_rare_or_random_words_of_the_document(knowledge):
    documents = tag(["the common one1 b c d e f f", "common x", "common y"], knowledge=knowledge)
    words = control_words(documents, seed=0)[0]
    assert words["tfidf-keywords"] == ["f", "one1", "b", "c", "d", "e"]
    assert len(set(words["random-words"]) & set(documents[0].words[1:])) == 6
    assert words["random-words"] != control_words(documents, seed=1)[0]["random-words"]


@pytest.mark.parametrize(
    ("balances", "share", "collapsed"),
    [([0.01, 0.02], 0, True), ([0.2, 0.7], 0.5, False), ([0.95, 0.99], 1, True), ([], 0, True)],
)
def test_collapse_is_judged_on_the_tagged_words_shown(balances, share, collapsed):
    tokens = [Token(f"w{n}", 0, 1, "thing", 0.1, p) for n, p in enumerate(balances)]
    tokens += [Token("plain", 0, 1, None, 0.1, 0), Token("the", 0, 1, "article", 0.5, 0.9)]
    summary = balance_summary([Reading("a", 1, tokens)])
    assert (summary["replaced_share"], summary["collapsed"]) == (share, collapsed)
    assert sum(summary["histogram"]) == len(balances)


def test_refusals_name_their_cause(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ModelingError, match="no CUDA GPU"):
        choose_device("cuda")
    with pytest.raises(ModelingError, match="GPU ran out of memory"), explaining_memory():
        raise torch.OutOfMemoryError
    with pytest.raises(ModelingError, match="machine ran out of memory"), explaining_memory():
        torch.empty(2**60, dtype=torch.uint8)
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(ModelingError, match="format 99"):
        Classifier.load(tmp_path)
    for frame, cause in [
        (corpus[:22], "'food' has 2"),
        (corpus[:20], "only the label 'pets'"),
        (corpus.assign(label=np.nan), "label of document 1"),
    ]:
        with pytest.raises(ModelingError, match=cause):
            make_splits(frame, folds=2, seed=0)


def test_planning_and_reporting_load_neither_torch_nor_django():
    code = (
        "import sys, modeling.comparison.tables, modeling.comparison.summary, "
        "modeling.tagging.metamap; sys.exit(bool({'torch', 'django'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_long_document_is_trained_on_in_parts_that_keep_its_label():
    ids = [np.tile(np.arange(length), (3, 1)) for length in (3, 10)]
    examples = _Examples(["short", "long"], ids, np.array([7, 8]), CPU)
    parts = examples.windows(4, np.random.default_rng(0))
    assert [each.shape[1] for each in parts.ids] == [3, 4, 3, 3]
    assert parts.classes.tolist() == [7, 8, 8, 8]
    assert sorted(np.hstack(parts.ids[1:])[0]) == list(range(10))
    assert len(examples.windows(0, np.random.default_rng(0)).ids) == 2


def test_a_folder_with_the_retired_penalty_opens(trained, tmp_path):
    (classifier := trained("kw-attn")).save(tmp_path)
    settings = json.loads((path := tmp_path / "model.json").read_text())
    del settings["preset"]["window"], settings["preset"]["balance_loss"]
    settings["preset"]["balance_penalty"] = 2.0
    path.write_text(json.dumps(settings))
    assert Classifier.load(tmp_path).predict(["dog soup"]) == classifier.predict(["dog soup"])
