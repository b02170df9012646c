import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.explanations import read_explanations, write_explanations

DOCUMENT = "The cat saw the catalog, and the cat left."


def table(tmp_path, *rows, header="item,condition,label,explanation,document"):
    with (path := tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return read_explanations(path)


def content(tmp_path, explanation, document=DOCUMENT):
    return table(tmp_path, ["1", "a", "Pets", explanation, document])["content"].item()


def marked(highlights):
    return [(text, weight) for text, weight in highlights["highlights"] if weight]


@pytest.mark.parametrize("text", ["It names a cat.", "[1] says so", "=1+1", "🚀東京é"])
def test_free_text_stays_as_it_is(tmp_path, text):
    assert content(tmp_path, text) == {"text": text}


@pytest.mark.parametrize("words", ['["cat", "left"]', "['cat', 'left']", "cat, left", "cat,left"])
def test_a_list_of_words_is_keywords(tmp_path, words):
    assert content(tmp_path, words) == {"keywords": ["cat", "left"]}


@pytest.mark.parametrize(
    "weights",
    [
        "[('saw', 0.5)]",
        "[(np.str_('saw'), np.float64(0.5))]",
        '{"saw": 0.5}',
        "{'saw': 0.5}",
        '[{"token": "saw", "weight": 0.5}]',
    ],
)
def test_weights_as_programs_print_them(tmp_path, weights):
    assert marked(content(tmp_path, weights)) == [("saw", 0.5)]


def test_whole_numbers_and_unused_columns(tmp_path):
    header = "item,condition,label,explanation,true_label,gold"
    frame = table(tmp_path, ["7.0", "a", "1", "Yes, it is.", "1.0", "x"], header=header)
    assert frame.iloc[0][["item", "label", "true_label"]].tolist() == ["7", "1", "1"]
    assert (frame["content"].item(), frame.attrs["ignored"]) == ({"text": "Yes, it is."}, ["gold"])


def test_a_words_weight_holds_wherever_the_whole_word_stands(tmp_path):
    highlights = content(tmp_path, '[["cat", 0.5], ["LEFT", -1]]')
    assert marked(highlights) == [("cat", 0.5), ("cat", 0.5), ("left", -1)]
    assert "".join(text for text, _ in highlights["highlights"]) == DOCUMENT


def test_tokens_that_spell_out_the_document_each_keep_their_own_weight(tmp_path):
    pairs = [["", 0], ["go ", 0.1], ["or ", 0], ["go", -0.4], ["!", 0]]
    assert marked(content(tmp_path, json.dumps(pairs), "Go or go!")) == [("Go", 0.1), ("go", -0.4)]


def test_a_token_is_found_in_a_script_without_spaces(tmp_path):
    assert marked(content(tmp_path, '[["東京", 1]]', "私は東京に行く")) == [("東京", 1)]


@pytest.mark.parametrize(
    ("explanation", "document", "cause"),
    [
        ('[["dog", 1]]', DOCUMENT, "'dog' is not in"),
        ('[["cat", 1]]', "", "need a document"),
        ('[["cat", 0.6], ["left", -0.', DOCUMENT, "looks like a list"),
        ("[0.1, 0.5, -0.2]", DOCUMENT, "looks like a list"),
        ("[“cat”, “left”]", DOCUMENT, "looks like a list"),
        ('[["log", 1]]', DOCUMENT, "'log' is not in"),
        ('[["cat", NaN]]', DOCUMENT, "finite"),
        ('["a\\u0000"]', DOCUMENT, "looks like a list"),
        ('[["cat", 1], ["cat", -1]]', DOCUMENT, "two weights"),
    ],
)
def test_a_doubtful_explanation_is_refused_by_row(tmp_path, explanation, document, cause):
    with pytest.raises(InputError, match=f"table.csv, row 2: .*{cause}"):
        content(tmp_path, explanation, document)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (["1", "A", "Pets", "again", ""], "already has an explanation"),
        (["1", "b", "Pets", "fine", "Other"], "another document"),
        (["2", "a", "Pets", "", "Other"], "the explanation is empty"),
        (["2", "a", "", "fine", "Other"], "the label is empty"),
    ],
)
def test_rows_that_disagree_are_refused(tmp_path, second, cause):
    with pytest.raises(InputError, match=f"row 3: .*{cause}"):
        table(tmp_path, ["1", "a", "Pets", "fine", "Text"], second)


def test_headers_labels_and_numbers_as_people_type_them(tmp_path):
    frame = table(
        tmp_path,
        ["1", "lime", "Pets", "x", "pets", "0,75"],
        ["1", "none", "Pets", "", "", "80%"],
        header="Item,CONDITION,Label,Explanation,True Label,Probability",
    )
    assert list(frame["true_label"]) == ["Pets", "Pets"]
    assert list(frame["probability"]) == [0.75, 0.8]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.text("ab東é-.", min_size=1), st.floats(0.1, 1)), min_size=1))
def test_written_pairs_come_back_as_written(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("pairs") / "pairs.jsonl"
    row = {"item": np.int64(1), "condition": "a", "label": np.str_("b"), "explanation": iter(pairs)}
    write_explanations(path, [row | {"document": " ".join(token for token, _ in pairs)}])
    assert marked(read_explanations(path)["content"].item()) == pairs


def test_the_manuals_lime_example_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "own-explanations.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})

    frame = read_explanations("explanations.jsonl")
    assert list(frame["label"][::2]) == ["Cooking", "Cooking", "Music", "Music"]
    heaviest = max(frame["content"].iloc[4]["highlights"], key=lambda piece: piece[1])
    assert heaviest[0] in ("Tune", "guitar")
