"""The interface of a tagger, and the tokens that models read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from sys import intern
from typing import NamedTuple

from modeling.catalog import DEFAULT_TAGGER, TAGGERS, look_up
from modeling.encoder import SentenceEncoder
from modeling.progress import Progress, silent
from modeling.text import normalize, word_spans

MAX_WORDS = 1000  # read from each document; this bounds the memory of a batch


class Span(NamedTuple):
    start: int
    end: int
    concept: str | None


Tagger = Callable[[Sequence[str], SentenceEncoder, Progress], list[list[Span]]]
"""Gives, for each text, the words and phrases that have a concept, without overlaps."""


@dataclass(frozen=True)
class Document:
    """A text and its tokens: each tagged phrase is one, and so is every other word."""

    text: str
    spans: list[Span]

    @cached_property
    def words(self) -> list[str]:
        return [intern(normalize(self.text[start:end])) for start, end, _ in self.spans]

    @property
    def concepts(self) -> list[str | None]:
        return [span.concept for span in self.spans]


def tag(
    texts: Sequence[str],
    *,
    tagger: str = DEFAULT_TAGGER,
    encoder: SentenceEncoder | None = None,
    progress: Progress = silent,
) -> list[Document]:
    """Tokenize and tag. A text's result does not depend on the other texts."""
    find_mentions: Tagger = resolve_name(look_up(TAGGERS, tagger, "tagger"))
    texts = [_opening(text) for text in texts]
    mentions = find_mentions(texts, encoder or SentenceEncoder(), progress)
    return [_with_plain_words(text, found) for text, found in zip(texts, mentions, strict=True)]


def _opening(text: str) -> str:
    words = word_spans(text) if len(text) > MAX_WORDS else []
    return text[: words[MAX_WORDS][0]] if len(words) > MAX_WORDS else text


def _with_plain_words(text: str, mentions: list[Span]) -> Document:
    covered = {position for start, end, _ in mentions for position in range(start, end)}
    plain = [Span(a, b, None) for a, b in word_spans(text) if covered.isdisjoint(range(a, b))]
    return Document(text, sorted(mentions + plain, key=lambda span: span.start))
