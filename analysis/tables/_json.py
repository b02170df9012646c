"""JSON Lines, or a JSON array: a row is an object, whose keys are the columns."""

import json
import math
import re
from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis._wording import quoted
from analysis.errors import InputError
from analysis.tables._grid import build_frame, filled_rows
from analysis.tables._header import header_key
from analysis.tables._limits import check_shape
from analysis.tables._source import lines

_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_SHAPE = 'Put one object on each line, with a key for each column: {"column": "value", …}.'


def recognises(text: str, name: str) -> bool:
    is_named_so = name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    return is_named_so or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def read(text: str, name: str, keep_indent: bool) -> tuple[pd.DataFrame, dict[str, str]]:
    is_array = re.match(r"\s*\[", text)
    objects = _array_objects(text, name) if is_array else _line_objects(text, name)
    header: list[str] = []
    written: dict[str, str] = {}
    body = filled_rows(_records(objects, name, header, written), name)
    if not body:
        raise InputError(f"{name} is empty. {_SHAPE}")
    return build_frame(header, body, name, body[0][0], keep_indent), written


def _line_objects(text: str, name: str) -> Iterator[dict[str, object]]:
    check_shape(name, rows=text.count("\n") + (not text.endswith("\n")))
    for number, line in enumerate(lines(text), start=1):
        yield _parse(line, f"{name}, row {number}")


def _array_objects(text: str, name: str) -> Iterator[dict[str, object]]:
    """Servers such as JATOS write one array for each person, one after another."""
    decoder = json.JSONDecoder(object_pairs_hook=partial(_without_repeats, name), strict=False)
    end = number = 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            array, end = decoder.raw_decode(text, start.start())
        except InputError:
            raise
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}: not whole JSON ({_cause(error)}). Export it again."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{name}: a value is too deep or too long a number.") from error
        records = array if isinstance(array, list) else [array]
        check_shape(name, rows=number + len(records))
        for record in records:
            number += 1
            if not isinstance(record, dict):
                raise InputError(
                    f"{name}, row {number}: not a JSON object. Give each row as an object, with a "
                    "key for each column."
                )
            yield record


def _records(
    objects: Iterator[dict[str, object]], name: str, header: list[str], written: dict[str, str]
) -> Iterator[list[str]]:
    """Each object's cells. A key is appended to `header` when it is first met."""
    positions: dict[str, int] = {}
    for number, record in enumerate(objects, start=1):
        cells = [""] * len(header)
        for key, value in record.items():
            position = positions.setdefault(header_key(key), len(header))
            if position == len(header):
                _check_key(key, name, number)
                header.append(key.strip())
                cells.append("")
                check_shape(name, columns=len(header))
            if cells[position]:
                raise InputError(f"{name}, row {number}: two keys are {quoted(key)}. Rename one.")
            cells[position] = _as_text(value)
            if isinstance(value, str) and (value[:1].isspace() or "\r\n" in value):
                written[cells[position].strip()] = value
        yield cells


def _check_key(key: str, name: str, number: int) -> None:
    if re.search("[\0\ud800-\udfff]", key):
        raise InputError(
            f"{name}, row {number}: the key {quoted(key)} holds a NUL or half of a character. "
            "Rename it."
        )


def _without_repeats(place: str, pairs: list[tuple[str, object]]) -> dict[str, object]:
    record: dict[str, object] = {}
    for key, value in pairs:
        if key in record:
            raise InputError(f"{place}: two keys are {quoted(key)}. Rename one.")
        record[key] = value
    return record


def _cause(error: json.JSONDecodeError) -> str:
    return f"{error.msg.removesuffix(' at')} at character {error.colno}"


def _parse(line: str, place: str) -> dict[str, object]:
    # Files that were joined end to end keep each one's byte-order mark.
    if not (line := line.lstrip("\ufeff").strip()):
        return {}
    try:
        record = json.loads(line, object_pairs_hook=partial(_without_repeats, place), strict=False)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not a whole JSON object ({_cause(error)}). {_SHAPE}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{place}: a value is too deep or too long a number. {_SHAPE}") from error
    if not isinstance(record, dict):
        raise InputError(f"{place}: {quoted(line)} is not a JSON object. {_SHAPE}")
    return record


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")  # JSON has one number type: 1.0 is the label 1.
    return json.dumps(value, ensure_ascii=False)
