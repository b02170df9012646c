"""Made-up reviews whose label follows a small scheme, and tiny encoders with random weights."""

import random
import re

import pandas as pd

SCHEME = """
name = "Cafés"
concepts = [
    { name = "Tasty", description = "delicious tasty fresh soup" },
    { name = "Friendly", description = "friendly smiling helpful waiter" },
]
outcomes = [
    { name = "Poor" },
    { name = "Fair", labels = ["okay"] },
    { name = "Great" },
]
[tree]
ask = "Tasty"
no = "Poor"
yes = { ask = "Friendly", no = "Fair", yes = "Great" }
"""
TASTY, FRIENDLY = "delicious tasty fresh soup", "friendly smiling helpful waiter"
FILLER = "parked street monday window table corner evening bus rain chair door menu town lunch"


def reviews(per_label=20):
    chance, rows = random.Random(0), []
    for number in range(per_label):
        for label, shown in (("Poor", []), ("Fair", [TASTY]), ("Great", [TASTY, FRIENDLY])):
            parts = [chance.sample(words.split(), 4) for words in shown]
            parts += [chance.sample(FILLER.split(), 4) for _ in range(2)]
            chance.shuffle(parts)
            text = " ".join(" ".join(words).capitalize() + "." for words in parts)
            rows.append({"text": text, "label": label, "author": f"author {number}"})
    return pd.DataFrame(rows)


def save_encoder(folder, family):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    words = ["[UNK]", "[PAD]", ".", *re.findall(r"\w+", f"{TASTY} {FRIENDLY} {FILLER}")]
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    sizes = (
        {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 32}
        if family == "xlnet"
        else {
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 32,
        }
    )
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, vocab_size=len(words), pad_token_id=1, **sizes)
    model = AutoModel.from_config(config)
    with torch.no_grad():  # so that words outweigh their positions
        model.get_input_embeddings().weight.mul_(20)
    model.save_pretrained(folder)
    return str(folder)
