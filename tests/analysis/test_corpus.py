import io

import pandas as pd
import pytest

from analysis.corpus import guess_columns, read_corpus
from analysis.errors import InputError
from analysis.tables import read_table

CLEAN = "text,label\nA cat,animal\nBread,food\n"


def corpus(content, **columns):
    return read_corpus(io.BytesIO(content.encode()), name="f.csv", **columns)


def test_chosen_columns_come_back_as_text_and_label():
    frame = corpus(
        "Title\n\nid,Mood,Review\n1,NA,🚀東京é\n\n2,01,null\n", text="review", label="mood"
    )
    assert frame.to_dict("list") == {"text": ["🚀東京é", "null"], "label": ["NA", "01"]}
    assert list(frame.columns) == ["text", "label"]
    pd.testing.assert_index_equal(frame.index, pd.RangeIndex(2), exact=True)


def test_spellings_of_a_label_take_the_commonest():
    labels = ["food", " Food ", "Food", "FOOD.", "C", "C++", "1", "1.0", "10", "1.5"]
    frame = corpus("text,label\n" + "".join(f"A text,{label}\n" for label in labels))
    assert frame["label"].tolist() == [*["Food"] * 4, "C", "C++", "1", "1", "10", "1.5"]


def test_text_and_label_at_their_limits_pass():
    frame = corpus(CLEAN + "x" * 100_000 + "," + "y" * 200)
    assert frame.iloc[2].str.len().tolist() == [100_000, 200]


REFUSALS = [
    (CLEAN + "\n ,food\n", {}, "row 5: the text .* is empty"),
    (CLEAN + "Total,\nb\n", {}, "rows 4 and 5: the label [^T]* is empty[^T]*$"),
    (CLEAN + "a,\n" * 9, {}, "rows 4, 5, 6, 7, 8 and 4 more"),
    (CLEAN + "x" * 100_001 + ",food\n", {}, "row 4: the text .* 100,000 characters"),
    (CLEAN + "a," + "y" * 201, {}, "row 4: the label .* 200 characters"),
    (CLEAN, {"label": " TEXT"}, "both the text and the label"),
    (CLEAN, {"label": "topic"}, "no column “topic”"),
    ("text,label\na,food\nb,Food\n", {}, "every row has the label “food”"),
    ("text,label\n" + "".join(f"a,{n}\n" for n in range(30)), {}, "30 different values in 30"),
    ("Soup,food\nCat,animal\nBread,food\n", {"text": "Soup", "label": "food"}, "no header"),
]


@pytest.mark.parametrize(("content", "columns", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusal_names_the_file_rows_and_cause(content, columns, cause):
    with pytest.raises(InputError, match=rf"^f\.csv.*{cause}"):
        corpus(content, **columns)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("id,split,a,b", ("a", "b")),
        ("id,Category,a,b", ("a", "Category")),
        ("Text,split,a,b", ("Text", "b")),
        ("id,gold_label,a,b", ("a", "gold_label")),
    ],
)
def test_columns_are_guessed_by_name_then_by_values(header, expected):
    rows = [f"{n},{['train', 'test'][n % 2]},Review number {n},{'xyz'[n % 3]}" for n in range(30)]
    table = read_table(io.BytesIO("\n".join([header, *rows]).encode()))
    assert guess_columns(table) == expected


def test_one_column_cannot_be_a_corpus():
    with pytest.raises(InputError, match="only the column “text”"):
        guess_columns(read_table(io.BytesIO(b"text\nA cat\nBread\n")))
