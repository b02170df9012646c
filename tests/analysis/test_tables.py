import codecs
import datetime
import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.tables import _limits, read_table

CLEAN = 'text,label\n"Café, “au lait”",food\nA dog,NA\n'
CELLS = [["Café, “au lait”", "food"], ["A dog", "NA"]]


def read(content, name="f.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(content), name=name, **options)


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def archive(member):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr(member, CLEAN)
    return file.getvalue()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


SHEET = [["text", "label"], *CELLS]
JSON_LINES = json_lines(*({"text": text, "label": label} for text, label in CELLS))
SAVED_FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "ctrl-z": CLEAN + "\x1a",
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": "text;label\nCafé, “au lait”;food\nA dog;NA\n",
    "tabs": "text\tlabel\nCafé, “au lait”\tfood\nA dog\tNA\n",
    "markdown": "| text | label |\n|---|---|\n| Café, “au lait” | food |\n| A dog | NA |\n",
    "sep line": "sep=:\ntext:label\nCafé, “au lait”:food\nA dog:NA\n",
    "spaces": ' text , label\n "Café, “au lait”", food \nA dog\xa0, NA\n',
    "title": "My corpus\n\n" + CLEAN,
    "padded title": "My corpus,\n,\n" + CLEAN,
    "title with a comma": "Corpus, March\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n , \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "joined files": CLEAN.replace("A dog", "\ufefftext,label\nA dog"),
    "jsonl": JSON_LINES,
    "jsonl gzip": gzip.compress(JSON_LINES.encode("utf-8-sig")),
    "jsonl key case": JSON_LINES.replace('"text": "A', '" Text": "A'),
    "xlsx": workbook(data=SHEET),
    "xlsx gzip": gzip.compress(workbook(data=SHEET)),
    "xlsx offset": workbook(data=[["Title"], [], *([None, *row] for row in SHEET)]),
    "xlsx notes": workbook(notes=[["About"], ["Made in March"]], blank=[], data=SHEET),
    "xlsx hidden": workbook(hidden=["old"], data=SHEET, old=[["a", "b"], [1, 2]]),
}


@pytest.mark.parametrize("expect", [(), ("TEXT", "label")])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_like_the_clean_file(form, expect):
    frame = read(SAVED_FORMS[form], expect=expect).frame
    assert list(frame.columns) == ["text", "label"]
    assert frame.to_numpy().tolist() == CELLS


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above",
    [
        "",
        "Reviews\n",
        "Reviews\nOf March\n\n",
        "Source{0}Web\nBy{0}Ann\n\n",
        "# by{0} Ann\n",
        "\n\n",
    ],
)
def test_header_with_unusual_names_is_found_by_shape(above, separator):
    body = [[f"review {number}", "ab"[number % 2]] for number in range(8)]
    lines = [separator.join(row) for row in [["Review", "Mood"], *body]]
    frame = read(above.format(separator) + "\n".join(lines)).frame
    assert list(frame.columns) == ["Review", "Mood"]
    assert frame.to_numpy().tolist() == body


def test_rows_above_an_empty_row_are_not_mistaken_for_notes():
    rest = "".join(f"review {number},{'ab'[number % 2]}\n" for number in range(8))
    frame = read("Review,Mood\nfirst,a\n\nsecond,rare\n" + rest).frame
    assert frame["Review"].tolist()[:3] == ["first", "second", "review 0"]


def test_data_that_spells_usual_headers_is_not_the_header():
    assert len(read("Word,Kind\ncat,animal\nlabel,item\nsoup,food\n").frame) == 3


def test_expected_names_find_a_header_that_shape_cannot():
    frame = read("Source,Web\nReview,Mood\nGood,a\n", expect=["review", "mood"]).frame
    assert frame.to_dict("index") == {3: {"Review": "Good", "Mood": "a"}}


@pytest.mark.parametrize("separator", ";\t")
def test_commas_in_every_text_do_not_hide_the_separator(separator):
    frame = read("Review|Mood\nGood, warm, cheap|a\nBad, cold, dear|b\n".replace("|", separator))
    assert frame.frame["Review"].tolist() == ["Good, warm, cheap", "Bad, cold, dear"]


def test_separators_that_both_split_every_row_are_settled_by_consistency():
    frame = read("Name, full;Score\na, b, c;1\nd, e;2\nf, g, h, i;3\n").frame
    assert frame["Score"].tolist() == ["1", "2", "3"]


def test_index_is_the_row_that_a_spreadsheet_shows():
    frame = read('Title\n\nid,note,extra\n1,"two\r\nlines"\n\n007,null,x\n').frame
    assert frame.to_dict("index") == {
        4: {"id": "1", "note": "two\nlines", "extra": ""},
        6: {"id": "007", "note": "null", "extra": "x"},
    }


def test_unnamed_index_column_gets_its_letter():
    assert list(read(",Review\n0,Good\n1,Bad\n").frame.columns) == ["Column A", "Review"]


@pytest.mark.parametrize(
    "texts", [['"Hi," he said', "plain"], ['"opens', "between", 'closes"'], ['5" nail']]
)
def test_bare_tsv_keeps_its_quotation_marks_and_rows(texts):
    frame = read("text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)).frame
    assert frame["text"].tolist() == texts


def test_json_values_become_text_and_missing_keys_empty():
    content = json_lines({"a": 1.0, "b": None, "c": True}, {"b": 0.5, "d": {"e": ["é"]}})
    assert read(content).frame.to_dict("list") == {
        "a": ["1", ""],
        "b": ["", "0.5"],
        "c": ["true", ""],
        "d": ["", '{"e": ["é"]}'],
    }


def test_workbook_values_read_as_shown():
    row = [3.0, 0.1 + 0.2, True, datetime.date(2024, 1, 2), "a_x000D_\nb", None, "🚀東京é"]
    frame = read(workbook(data=[list("abcdefg"), row])).frame
    assert frame.loc[2].tolist() == ["3", "0.3", "TRUE", "2024-01-02", "a\nb", "", "🚀東京é"]


def test_expected_names_choose_the_sheet():
    content = workbook(codes=[["code", "meaning"], [1, "food"]], data=SHEET)
    assert read(content, expect=["text", "label"]).frame.to_numpy().tolist() == CELLS


def test_cell_longer_than_the_csv_modules_limit_is_read():
    assert len(read("text,label\n" + "x" * 200_000 + ",a\n").frame.loc[2, "text"]) == 200_000


def test_column_matches_loosely_or_lists_the_headers():
    table = read("Review Text,Mood\na,b\n")
    assert table.column(" review  TEXT ") == "Review Text"
    with pytest.raises(InputError, match=r"f\.csv has no column “body”.*“Review Text” and “Mood”"):
        table.column("body")


def test_open_file_is_named_and_can_be_read_twice(tmp_path):
    path = tmp_path / "東京.csv"
    path.write_bytes(CLEAN.encode())
    with path.open("rb") as file:
        tables = [read_table(file), read_table(file), read_table(str(path))]
    assert [(table.name, len(table.frame)) for table in tables] == [("東京.csv", 2)] * 3


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("mark", ",;|")
def test_punctuation_does_not_split_a_single_column(separator, mark):
    texts = ["Fine.", f"Good food{mark} slow service", 'It was "so so"', "Two\nlines", "Loud."]
    saved = pd.DataFrame({"text": texts}).to_csv(sep=separator, index=False)
    assert read(saved).frame.to_dict("list") == {"text": texts}


REFUSALS = [
    (CLEAN + "one, two,a\n", r"row 4: 3 cells, but the header \(row 1\) has 2"),
    ("text,label\n\none, two,a\nthree, four,b\n", "row 3: 3 cells"),
    (CLEAN + '"open,a\nnext,b\n', "row 4: a cell opens a double quote"),
    ('a,b\n"x\ny",1\n"open,2\n"next",3\n', r"row 3 \(line 4\): a cell opens"),
    ("text,label,Text\na,b,c\n", "row 1: two columns are named “Text”"),
    (CLEAN + "a\0b,c\n", "row 4: a NUL character"),
    ("", "is empty"),
    ("\ufeff\n , \n", "is empty"),
    ("text,label\n", "no rows below its header"),
    (gzip.compress(CLEAN.encode())[:-6], "incomplete gzip"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"\.xls"),
    (b"%PDF-1.7\n", "is a PDF"),
    ("<!DOCTYPE html><p>Sign in", "web page"),
    (archive("corpus.csv"), "zip archive"),
    (archive("xl/workbook.xml"), "damaged"),
    (workbook(data=SHEET)[:900], "damaged"),
    (workbook(train=SHEET, test=SHEET), "several sheets.*“train” and “test”"),
    (workbook(blank=[]), "is empty"),
    (JSON_LINES + '{"text": "a\\u0000"}', "row 3: a NUL character"),
    (JSON_LINES + '{"text": "\\ud83d"}', r"row 3: \\ud83d is half of a character"),
    (JSON_LINES + '{"\\ud83d": 1}', "row 3: the key"),
    (JSON_LINES + '{"text": "a", "text": "b"}', "row 3: two keys"),
    (JSON_LINES + '{"text": "a", "TEXT": "b"}', "row 3: two keys"),
    (JSON_LINES + '{"text": "cut', "row 3: not a whole JSON object"),
    (JSON_LINES + "[1]", "row 3: .* is not a JSON object"),
    (JSON_LINES + "[" * 100_000, "row 3: a value is too deep"),
    ('[\n {"text": "a"},\n 1]', "row 2: not a JSON object"),
    ('[\n {"text": "a"},\n', "line 3: not whole JSON"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_refusal_names_the_file_and_cause(content, cause):
    with pytest.raises(InputError, match=rf"^f\.csv.*{cause}") as refusal:
        read(content)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize(
    "content",
    [
        'id,  code\n1,"  a\n  b"\n2,"\tc "\n3, d\n',
        'id,code\n1,"\n  a\n  b"\n2,\tc\n3, d\n',
        json_lines(*({"id": 1, "code": code} for code in ("  a\n  b", "\tc", " d"))),
        workbook(data=[["id", "  code"], [1, "  a\n  b"], [2, "\tc"], [3, " d"]]),
    ],
    ids=range(4),
)
def test_code_can_keep_its_indentation(content):
    assert list(read(content, keep_indent=True).frame["code"]) == ["  a\n  b", "\tc", "d"]
    assert list(read(content).frame["code"]) == ["a\n  b", "c", "d"]


def test_missing_file_and_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv does not exist"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("MAX_BYTES", 20, CLEAN, "holds more than"),
        ("MAX_BYTES", 1000, gzip.compress(CLEAN.encode() * 100), "unpacks to more than"),
        ("MAX_BYTES", 10_000, workbook(data=SHEET), "unpacks to more than"),
        ("MAX_ROWS", 2, CLEAN, "more than 2 rows"),
        ("MAX_ROWS", 1, JSON_LINES, "more than 1 rows"),
        ("MAX_COLUMNS", 1, CLEAN, "more than 1 columns"),
        ("MAX_CELLS", 11, "a,b,c,d\n1,2\n3,4\n5,6\n", "more than 11 cells"),
    ],
    ids=["file", "gzip", "xlsx", "rows", "json rows", "columns", "cells"],
)
def test_limits_are_enforced(monkeypatch, limit, value, content, cause):
    monkeypatch.setattr(_limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content", ["a,b\n1,\0\n3,4\n5,6\n", '{"a": 1, "a": 2}\n' * 4, '[{"a": 1}, 2, 3, 4]']
)
def test_too_many_rows_are_refused_before_any_is_read(monkeypatch, content):
    monkeypatch.setattr(_limits, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        read(content)


def test_lines_within_a_cell_are_not_rows(monkeypatch):
    monkeypatch.setattr(_limits, "MAX_ROWS", 3)
    assert len(read('text,label\n"a\nb\nc",x\nd,y\n').frame) == 2


cell_texts = st.text(",;\t|\"'\n\\ aZ1é🚀東\u2028", min_size=1).map(str.strip).filter(bool)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(cell_texts, cell_texts).map(list), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_pandas_writes_is_read_back(rows, separator, encoding):
    content = pd.DataFrame(rows, columns=["text", "label"]).to_csv(sep=separator, index=False)
    # A cell of several lines, each a whole row of TSV, is the same file as those rows unquoted.
    tabs = [line.count("\t") for line in content.split("\n") if line.strip()]
    assume(set(tabs) != {1} or len(tabs) == len(rows) + 1)
    assert read(content.encode(encoding)).frame.to_numpy().tolist() == rows


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    start=st.sampled_from([b"", b"a,b\n", b'{"', b"sep=", b"\xff\xfe", b"\x1f\x8b", b"PK\x03\x04"]),
    rest=st.binary(max_size=40) | st.text(',;\t"\n\r a#{}:', max_size=40).map(str.encode),
)
def test_any_bytes_give_storable_text_or_a_message(start, rest):
    try:
        frame = read(start + rest).frame
    except InputError as error:
        assert str(error).startswith("f.csv")
    else:
        assert b"\0" not in "".join([*frame.columns, *frame.to_numpy().ravel()]).encode()


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, analysis.errors; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
