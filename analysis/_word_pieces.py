"""Where a tokenizer's pieces stand in their document."""

import codecs
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import regex

Pair = tuple[str, float]

# A character of a word, vowel signs included, in a script that puts spaces between its words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_TWO_OF_A_WORD = regex.compile(rf"[^\W{_UNSPACED}]{{2}}")
_MARKER = re.compile(r"^##(?=.)|(?<=.)(@@|</w>)$|▁")
_SPECIAL = re.compile(r"\[[A-Z]{3,4}\]|</?(?!0x)\w+>|<\|\w+\|>")
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|\s*\ufffd+")
_LONGEST_UNKNOWN = 500
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# Byte-level tokenizers (GPT-2, RoBERTa, Llama 3) write unprintable bytes as letters from Ā on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | dict(
    zip(map(chr, count(256)), sorted({*range(256)} - {*_PRINTABLE}), strict=False)
)


class Span(NamedTuple):
    start: int
    end: int
    weight: float


class Folded:
    """A document without what tokenizers drop (case, accents and spaces), and the way back."""

    def __init__(self, document: str) -> None:
        self.document = document
        self.text = fold(document)
        self._places = [at for at, char in enumerate(document) for _ in _fold(char)]

    def span(self, start: int, end: int, weight: float) -> Span:
        stop = after_marks(self.document, self._places[end - 1] + 1)
        return Span(self._places[start], stop, weight)

    def starts_word(self, at: int) -> bool:
        return not inside_word(self.document, self._places[at])


def fold(text: str) -> str:
    return "".join(map(_fold, text))


def inside_word(document: str, at: int) -> bool:
    return at > 0 and bool(_TWO_OF_A_WORD.match(document, at - 1))


def after_marks(document: str, at: int) -> int:
    """Past any accents and vowel signs, which cannot be shown apart from their letter."""
    while at < len(document) and _is_mark(document[at]):
        at += 1
    return at


def spellings(token: str) -> set[str]:
    """What one token could stand for, folded."""
    return {fold(token), fold(_MARKER.sub("", token)), fold(_decoded([(token, 0)], True)[0][0])}


def spans_in_order(pairs: Sequence[Pair], document: str) -> list[Span] | None:
    """If the tokens spell out the document: a span for each, with its own weight."""
    folded = Folded(document)
    for byte_level in (False, True):
        if spans := _aligned(_decoded(pairs, byte_level), folded):
            return spans
    return None


@cache
def _fold(char: str) -> str:
    parts = unicodedata.normalize("NFKD", char).casefold()
    return "".join(part for part in parts if unicodedata.category(part)[0] not in "MZC")


def _is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M")


def _decoded(pairs: Sequence[Pair], byte_level: bool) -> list[Pair]:
    """Tokens that stand for bytes, as text. Those that share a character become one."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    decoded, text, total = [], "", 0.0
    for token, weight in pairs:
        if byte := _BYTE.fullmatch(token):
            content = bytes.fromhex(byte[1])
        elif byte_level and all(char in _BYTE_OF for char in token):
            content = bytes(_BYTE_OF[char] for char in token)
        else:
            content = token.encode()
        text, total = text + decoder.decode(content), total + weight
        if not decoder.getstate()[0]:
            decoded.append((text, total))
            text, total = "", 0.0
    return [*decoded, (text, total)]


def _aligned(pairs: Sequence[Pair], folded: Folded) -> list[Span] | None:
    spans: list[Span] = []
    unknown: list[float] = []
    end, has_specials = 0, False
    for token, weight in pairs:
        bare = _MARKER.sub("", token)
        if folded.text.startswith(fold(token), end) and not unknown:
            bare = token  # The document itself may hold <s> or ##.
        elif _UNKNOWN.fullmatch(token):
            unknown.append(weight)
            continue
        elif _SPECIAL.fullmatch(token):
            has_specials = True
            continue
        if not (letters := fold(bare)):
            if spans and any(map(_is_mark, bare)):  # A vowel sign belongs to the piece before it.
                spans.append(spans[-1]._replace(weight=weight))
            continue
        starts = _after_unknown(folded, end) if unknown else _after_signs(folded, end)
        start = next((at for at in starts if folded.text.startswith(letters, at)), None)
        if start is None:
            return None
        if unknown:
            spans += _unknown_words(folded.span(end, start, 0), unknown, folded.document)
        end, unknown = start + len(letters), []
        spans.append(folded.span(start, end, weight))
    if unknown and end < len(folded.text):
        rest = folded.span(end, len(folded.text), 0)
        return spans + _unknown_words(rest, unknown, folded.document)
    # A model reads only so many tokens, so a tokenizer's list may stop early.
    return spans if has_specials or not re.search(r"\w", folded.text[end:]) else None


def _unknown_words(stretch: Span, weights: Sequence[float], document: str) -> list[Span]:
    """A word for each unknown token, if there are enough. Otherwise they share the stretch."""
    words = list(re.compile(r"\S+").finditer(document, stretch.start, stretch.end))
    if len(words) < len(weights):
        return [stretch._replace(weight=sum(weights))]
    return [Span(*word.span(), weight) for word, weight in zip(words, weights, strict=False)]


def _after_signs(folded: Folded, end: int) -> Iterator[int]:
    """Where the next token may start. Some tokenizers leave out punctuation."""
    for at in range(end, len(folded.text)):
        yield at
        if folded.text[at].isalnum():
            return


def _after_unknown(folded: Folded, end: int) -> Iterator[int]:
    """An unknown token stands for a whole word in some tokenizers, and a few letters in others."""
    near = range(end + 1, min(end + _LONGEST_UNKNOWN, len(folded.text)))
    yield from filter(folded.starts_word, near)
    yield from near
