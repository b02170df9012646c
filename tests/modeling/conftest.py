import numpy as np
import pandas as pd
import pytest

from modeling.tagging.lexicon import term_table

TOPICS = {
    "pets": "dog horse puppy rabbit kitten parrot",
    "food": "bread soup butter cheese rice pasta",
}


@pytest.fixture(scope="session")
def corpus():
    random = np.random.default_rng(0)
    rows = [
        ("{} {} {}. The {} {}, {}!".format(*random.permutation(words.split())), label)
        for label, words in TOPICS.items()
        for _ in range(20)
    ]
    return pd.DataFrame(rows, columns=["text", "label"])


@pytest.fixture(scope="session")
def knowledge():
    return term_table([("dog", "animal"), ("horse", "animal"), ("soup", "dish"), ("rice", "grain")])


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STUDYPLATFORM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """Untrained, with room for 14 pieces in a window. "parrot" is two pieces."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("bert")
    words = " ".join(TOPICS.values()).replace("parrot", "par ##rot")
    pieces = f"[PAD] [UNK] [CLS] [SEP] [MASK] the . , ! {words}".split()
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(pieces), intermediate_size=16, max_position_embeddings=16, **shape
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)
