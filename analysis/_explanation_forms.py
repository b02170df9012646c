"""What one explanation means: free text, keywords, or weighted tokens in a document."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any, TypeGuard

from analysis._highlights import from_offsets, from_tokens
from analysis._word_pieces import Pair, Span
from analysis.errors import InputError

# Taking a broken list for prose would show it to raters. "[1] says so" and "{{name}}" are prose.
_STRUCTURE = re.compile(
    r"""(array\()?(\[\s*[\[({'"“‘]|\{\s*[('"“‘]|\[\s*(np\.|\]$)"""
    r"""|\[\s*[-\d.e]+[,\s][-\d.e,\s]*\]$)"""
)
_SENTENCE_AFTER = re.compile(r"""[\]}]:? +\w[^\[\]{}"]*$""")
_NUMPY_WRAPPER = re.compile(r"^array\(|,\s*dtype=[^=]*\)$|\bnp\.(?:str_|float\d+|int\d+)(?=\()")
# A value, and the gap where NumPy leaves out the comma before the next one.
_NUMPY_VALUE = re.compile(
    r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\])]|\d\.?)(\s*(?=['"\[(])|\s+(?=[-\d]))?"""
)
_DECIMAL = re.compile(r"-?\d+\.\d*(e[-+]?\d+)?|-?\de-\d+")
_MAX_KEYWORD_WORDS = 4


def explanation_content(explanation: str, document: str, written: str = "") -> dict[str, Any]:
    """Raises an InputError that gives the cause alone; the caller knows the file and row.

    `written` is the document before the reader trimmed it, if that changed it.
    """
    if not _STRUCTURE.match(explanation) or _SENTENCE_AFTER.search(explanation):
        return {"text": explanation}
    entries = _entries(explanation)
    if entries is not None and all(map(_is_text, entries)):
        return {"keywords": entries}
    pairs = [pair for each in entries or () if (pair := _pair(each))]
    offsets = [span for each in entries or () if (span := _offsets(each))]
    if entries is None or len(entries) not in (len(pairs), len(offsets)):
        raise InputError(
            'the explanation looks like a list, but is not ["word", "word"], [["word", 0.5]] or '
            '[{"start": 0, "end": 4, "weight": 0.5}]. Check its quotes and brackets, and that the '
            "weights are finite, or write the file with write_explanations."
        )
    if not document:
        raise InputError("weighted tokens need a document to highlight. Add it.")
    if offsets:
        return {"highlights": from_offsets(offsets, document, written or document)}
    return {"highlights": from_tokens(pairs, document)}


def typed_keywords(texts: Sequence[str]) -> list[list[str]] | None:
    """A condition's texts as keywords, if all are like "oven, flour" and none is a sentence."""
    lists = [[term.strip() for term in text.split(",")] for text in texts]
    short = all(0 < len(term.split()) <= _MAX_KEYWORD_WORDS for terms in lists for term in terms)
    sentences = any(re.search(r"[.!?。\n]$|\d,\d", text) for text in texts)
    listed = 2 * sum(len(terms) > 1 for terms in lists) > len(lists)
    return lists if short and listed and not sentences else None


def _entries(text: str) -> list | None:
    """A list as JSON, Python or NumPy prints it; a mapping gives its (token, weight) pairs."""
    for parse in (json.loads, _as_printed):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, list):
            return value
    return None


def _as_printed(text: str) -> object:
    """Python itself would join the words of ['oven' 'flour'] into one."""
    bare = _NUMPY_WRAPPER.sub("", text)
    return ast.literal_eval(_NUMPY_VALUE.sub(lambda m: m[1] + "," * (m[2] is not None), bare))


def _is_text(entry: object) -> bool:
    return isinstance(entry, str) and not re.search("[\0\ud800-\udfff]", entry)


def _weight(value: object) -> float | None:
    if isinstance(value, str) and _DECIMAL.fullmatch(value):  # An array of words has no numbers.
        value = float(value)
    return value if isinstance(value, int | float) and abs(value) < 1e300 else None


def _pair(entry: object) -> Pair | None:
    match list(entry.values()) if isinstance(entry, dict) else entry:
        case [token, value] if _is_text(token) and (weight := _weight(value)) is not None:
            return str(token), weight
    return None


def _is_place(value: object) -> TypeGuard[float]:
    """An array that also holds weights makes its offsets floats."""
    return isinstance(value, int) or (isinstance(value, float) and value.is_integer())


def _offsets(entry: object) -> tuple[Span, str] | None:
    """The span, and the token that it is said to hold, if any."""
    token = ""
    if isinstance(entry, dict):
        named = {str(key).casefold(): value for key, value in entry.items()}
        token = next((named[key] for key in ("token", "word", "text") if key in named), "")
        weights = [named[key] for key in ("weight", "score", "attribution") if key in named]
        entry = [named.get("start"), named.get("end"), *weights[:1]]
    match entry:
        case [start, end, value] if _is_place(start) and _is_place(end):
            weight = _weight(value)
            return None if weight is None else (Span(int(start), int(end), weight), str(token))
    return None
