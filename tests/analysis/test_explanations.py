import csv
import json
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


CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("pieces_bert.jsonl", [("The", 0.01), ("sourdough", 0.6), ("unbeatable", 0.3)]),
        ("pieces_roberta.jsonl", [("The", 0.01), ("sourdough", 0.6), ("unbeatable", 0.3)]),
        ("hindi.jsonl", [("कम", 0.8)]),
        ("offsets.jsonl", [("good", 0.5)]),
    ],
)
def test_whole_words_are_marked(case, words):
    assert marked(read_explanations(CASES / case)["content"].iloc[0]) == words


def test_a_numpy_list_is_separate_keywords():
    contents = read_explanations(CASES / "numpy_list.csv")["content"]
    assert contents.iloc[0] == {"keywords": ["oven", "flour"]}


@pytest.mark.parametrize("printed", [str, repr])
def test_arrays_as_numpy_prints_them(tmp_path, printed):
    words = ["it's", "a' 'b", *["catalog"] * 20]
    assert content(tmp_path, printed(np.array(words))) == {"keywords": words}
    pairs = [("saw", 0.5), ("left", -0.25)]
    for kind in (None, object, [("word", "U9"), ("weight", float)]):
        assert marked(content(tmp_path, printed(np.array(pairs, dtype=kind)))) == pairs


@pytest.mark.parametrize(
    "text", ["{{name}} is a cat.", "{{cat}}", "[[Cats]] are pets", '["cat"] is the reason.']
)
def test_text_that_starts_with_a_bracket_is_text(tmp_path, text):
    assert content(tmp_path, text) == {"text": text}


def test_labels_that_differ_by_a_full_stop_are_refused():
    with pytest.raises(InputError, match=r"row 4: .*“Cooking\.” .*“Cooking”"):
        read_explanations(CASES / "label_spellings.csv")


def test_labels_whose_signs_matter_stay_apart(tmp_path):
    labels = ["C", "C++", "C#", "1", "-1", ".1", "?", "!"]
    frame = table(tmp_path, *([item, "a", label, "Why.", ""] for item, label in enumerate(labels)))
    assert list(frame["label"]) == labels


@pytest.mark.parametrize(
    ("document", "tokens", "words"),
    [
        ("Café naïve!", "[CLS] cafe nai ##ve ! [SEP] [PAD]", {"Café": 1, "naïve": 2, "!": 1}),
        ("Cafe\u0301 ok", "cafe ok", {"Cafe\u0301": 1, "ok": 1}),
        ("Unseen ﬁsh", "▁Un seen ▁ fish </s>", {"Unseen": 2, "ﬁsh": 1}),
        ("Café 🚀\nok", "C af Ã© ĠðŁ ļ Ģ Ċ ok <|endoftext|>", {"Café": 3, "🚀": 3, "ok": 1}),
        ("a 東 b", "<s> ▁a ▁ <0xE6> <0x9D> <0xB1> ▁b", {"a": 1, "東": 3, "b": 1}),
        ("lower tide", "low er</w> ti@@ de", {"lower": 2, "tide": 2}),
        ("the ☃cat a b", "[CLS] the [UNK] a b [SEP]", {"the": 1, "☃cat": 1, "a": 1, "b": 1}),
        ("☃ ☂ a ☄ cut", "[UNK] [UNK] a [UNK]", {"☃": 1, "☂": 1, "a": 1, "☄": 1}),
        ("cut off here", "[CLS] cut off [SEP]", {"cut": 1, "off": 1}),
        ("काम कमी", "काम कम ##ी", {"काम": 1, "कमी": 2}),
        ("東京へ", "東 京 へ", {"東": 1, "京": 1, "へ": 1}),
        ("a <s> ## b", "a <s> ## b", {"a": 1, "<s>": 1, "##": 1, "b": 1}),
    ],
)
def test_any_tokenizers_pieces_become_words(tmp_path, document, tokens, words):
    highlights = content(tmp_path, json.dumps([[token, 1] for token in tokens.split()]), document)
    assert dict(marked(highlights)) == words
    assert "".join(text for text, _ in highlights["highlights"]) == document


def test_a_word_that_lost_its_accent_is_found(tmp_path):
    assert marked(content(tmp_path, '[["cafe", 1]]', "A Café, no cafeteria")) == [("Café", 1)]


@pytest.mark.parametrize(
    "spans",
    [
        "[[33, 36, 0.5]]",
        "[[33.  36.   0.5]]",
        "[[0, 0, 9], [32, 34, 0.25], [34, 36, 0.25]]",
        '[{"weight": 0.5, "end": 36, "start": 33, "token": "cat"}]',
    ],
)
def test_offsets_mark_one_occurrence(tmp_path, spans):
    expected = [["The cat saw the catalog, and the ", 0], ["cat", 0.5], [" left.", 0]]
    assert content(tmp_path, spans) == {"highlights": expected}


def test_offsets_keep_a_vowel_sign_with_its_letter(tmp_path):
    assert marked(content(tmp_path, "[[3, 4, 1]]", "कम है")) == [("है", 1)]


def test_offsets_count_the_document_as_it_was_written(tmp_path):
    row = {"item": 1, "condition": "a", "label": "b", "document": "\n go\r\nor go"}
    write_explanations(tmp_path / "e.jsonl", [row | {"explanation": [(np.int64(9), 11, 0.5)]}])
    [highlights] = read_explanations(tmp_path / "e.jsonl")["content"]
    assert highlights == {"highlights": [["go\nor ", 0], ["go", 0.5]]}


@pytest.mark.parametrize(
    ("explanation", "document", "cause"),
    [
        ('[["कम", 1]]', "कमी नहीं", "is not in"),
        ('[["##log", 1]]', DOCUMENT, "every token in order"),
        ("[[40, 50, 1]]", DOCUMENT, "has 42 characters"),
        ("[[5, 8, 1]]", DOCUMENT, "“at ”"),
        ('[{"start": 8, "end": 11, "weight": 1, "token": "cat"}]', DOCUMENT, "“saw”, not “cat”"),
        ("[[0, 7, 1], [4, 11, 1]]", DOCUMENT, "overlap"),
        ("[0.1 0.5 -0.2]", DOCUMENT, "looks like a list"),
        ("['a' 'b' ... 'y' 'z']", DOCUMENT, "looks like a list"),
    ],
)
def test_doubtful_places_are_refused(tmp_path, explanation, document, cause):
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        content(tmp_path, explanation, document)
