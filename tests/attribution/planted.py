"""Made-up notes, and a tiny classifier that learned to look for one word in them."""

import random

import pandas as pd

TRIGGER = "zebrafish"  # two pieces
FILLER = "parked street monday window table corner evening bus rain chair door menu town lunch"


def notes(count=40, seed=0):
    chance, rows = random.Random(seed), []
    for number in range(count):
        words = chance.choices(FILLER.split(), k=chance.randint(1, 9))
        if number % 2:
            words.insert(chance.randint(0, len(words)), TRIGGER)
        rows.append((" ".join(words).capitalize() + ".", "Fishy" if number % 2 else "Plain"))
    return pd.DataFrame(rows, columns=["text", "label"])


def save_classifier(folder):
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizerFast

    pieces = f"[PAD] [UNK] [CLS] [SEP] [MASK] . , ' zebra ##fish didn t {FILLER}".split()
    (folder / "vocab.txt").write_text("\n".join(pieces))
    tokenizer = BertTokenizerFast.from_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = BertForSequenceClassification(
        BertConfig(
            vocab_size=len(pieces),
            intermediate_size=16,
            max_position_embeddings=24,
            id2label={0: "PLAIN", 1: "FISHY"},
            **shape,
        )
    )
    frame = notes(128, seed=1)
    batch = tokenizer(frame["text"].tolist(), padding=True, return_tensors="pt")
    wanted = torch.tensor((frame["label"] == "Fishy").tolist()).long()
    optimizer = torch.optim.Adam(model.eval().parameters(), 0.01)
    for _ in range(80):
        optimizer.zero_grad()
        model(**batch, labels=wanted).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
