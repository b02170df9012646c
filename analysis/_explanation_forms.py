"""What one explanation means: free text, keywords, or weighted tokens in a document."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from analysis.errors import InputError

# Taking a broken list for prose would show it to raters. "[1] says so" is prose.
_STRUCTURE = re.compile(r"""[\[{]\s*[\[({'"“‘]|\[\s*(np\.|\]$)|\[[-\d.e\s]+,[-\d.e,\s]*\]$""")
_NUMPY_WRAPPER = re.compile(r"\bnp\.(?:str_|float\d+|int\d+)(?=\()")
_MAX_KEYWORD_WORDS = 4


def explanation_content(explanation: str, document: str) -> dict[str, Any]:
    """Raises an InputError that gives the cause alone; the caller knows the file and row."""
    if not _STRUCTURE.match(explanation):
        return {"text": explanation}
    entries = _entries(explanation)
    if entries is not None and all(map(_is_text, entries)):
        return {"keywords": entries}
    if entries is None or not all(map(_is_pair, entries)):
        raise InputError(
            'the explanation looks like a list, but is neither ["word", "word"] nor '
            '[["word", 0.5], ["word", -0.1]]. Check its quotes and brackets, and that the weights '
            "are finite, or write the file with write_explanations."
        )
    if not document:
        raise InputError("weighted tokens need a document to highlight. Add it.")
    spans = _spans_in_order(entries, document) or _spans_anywhere(entries, document)
    return {"highlights": _covering(document, spans)}


def typed_keywords(texts: Sequence[str]) -> list[list[str]] | None:
    """A condition's texts as keywords, if all are like "oven, flour" and none is a sentence."""
    lists = [[term.strip() for term in text.split(",")] for text in texts]
    short = all(0 < len(term.split()) <= _MAX_KEYWORD_WORDS for terms in lists for term in terms)
    sentences = any(re.search(r"[.!?。\n]$|\d,\d", text) for text in texts)
    listed = 2 * sum(len(terms) > 1 for terms in lists) > len(lists)
    return lists if short and listed and not sentences else None


def _entries(text: str) -> list | None:
    """A list as JSON, Python or NumPy prints it; a mapping gives its (token, weight) pairs."""
    for parse in (json.loads, lambda text: ast.literal_eval(_NUMPY_WRAPPER.sub("", text))):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, list):
            return [list(each.values()) if isinstance(each, dict) else each for each in value]
    return None


def _is_text(entry: object) -> bool:
    return isinstance(entry, str) and not re.search("[\0\ud800-\udfff]", entry)


def _is_pair(entry: object) -> bool:
    match entry:
        case [token, int() | float() as weight]:
            return _is_text(token) and abs(weight) < 1e300
    return False


def _spans_anywhere(pairs: list, document: str) -> list[tuple]:
    """As LIME means them: a word has its weight wherever it stands."""
    spans: list[tuple] = []
    weights: dict[str, float] = {}
    for token, weight in pairs:
        if not (token := token.strip()):
            continue
        if weights.setdefault(token, weight) != weight:
            raise InputError(
                f"the token {token!r} has two weights, and it is unclear where each belongs. "
                "List every token of the document in order, or each word once."
            )
        whole = rf"(?<!\w){re.escape(token)}(?!\w)"
        # Scripts that put no space between words have no letter case either.
        last_resort = re.escape(token) if token.lower() == token.upper() else f"(?i){whole}"
        found = list(re.finditer(whole, document)) or list(re.finditer(last_resort, document))
        if not found:
            raise InputError(
                f"the token {token!r} is not in the item's document. Give tokens as they are "
                "spelled there, without markers such as [CLS] or ##."
            )
        spans += [(*match.span(), weight) for match in found]
    return spans


def _spans_in_order(pairs: list, document: str) -> list[tuple] | None:
    """As SHAP means them: the tokens spell out the document, each with its own weight."""
    spans, end = [], 0
    for token, weight in pairs:
        if not (token := token.strip()):
            continue
        match = re.compile(rf"\W*?({re.escape(token)})", re.IGNORECASE).match(document, end)
        if not match:
            return None
        spans.append((*match.span(1), weight))
        end = match.end()
    return None if re.search(r"\w", document[end:]) else spans


def _covering(document: str, spans: list[tuple]) -> list[list]:
    """The whole document as [text, weight] pieces. Of two that overlap, the earlier stands."""
    pieces, end = [], 0
    for start, stop, weight in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= end and weight:
            pieces += [[document[end:start], 0], [document[start:stop], weight]]
            end = stop
    return [piece for piece in [*pieces, [document[end:], 0]] if piece[0]]
