"""The interface of a tagger, and the tokens that models read."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from sys import intern
from typing import Any, NamedTuple

from modeling.catalog import SOURCES, look_up
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import Progress, portion, silent
from modeling.text import INITIALS, normalize, word_spans

MAX_WORDS = 1000  # read from each document; this bounds the memory of a batch
_TEXTS_AT_ONCE = {"wordnet": 10_000}  # where a tagger's working data are large
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*\s|\n")
_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "vs", "no", "fig"})


class Span(NamedTuple):
    start: int
    end: int
    concept: str | None


@dataclass(frozen=True)
class Knowledge:
    """A source of concepts, with whatever was read from the user's file. It is plain JSON."""

    source: str = "wordnet"
    terms: dict[str, str] = field(default_factory=dict)  # concepts by `term_keys`
    # [start, end, concept] by `text_key`, for texts that were tagged elsewhere
    mentions: dict[str, list[list[Any]]] = field(default_factory=dict)

    def check(self) -> None:
        info = look_up(SOURCES, self.source, "knowledge source")
        if info.variable and not os.environ.get(info.variable):
            raise ModelingError(
                f"The knowledge source {self.source!r} needs {info.variable}, which is not set. "
                "See docs/knowledge.md."
            )
        if info.needs_file and not self.terms:
            raise ModelingError(f"The knowledge source {self.source!r} needs a file with concepts.")


Tagger = Callable[[Sequence[str], Knowledge, SentenceEncoder, Progress], list[list[Span]]]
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

    @property
    def sentence_numbers(self) -> list[int]:
        """Of each token, from 0. A full stop after an initial or a title ends no sentence."""
        numbers = [0] * len(self.spans)
        for n, (word, span) in enumerate(zip(self.words, self.spans[:-1], strict=False)):
            end = _SENTENCE_END.search(self.text, span.end, self.spans[n + 1].start)
            initials = (len(word) == 1 and word.isalpha()) or INITIALS.fullmatch(word)
            short = initials or word in _ABBREVIATIONS
            numbers[n + 1] = numbers[n] + bool(end and not (short and end[0][0] == "."))
        return numbers

    def without_concepts(self) -> "Document":
        return Document(self.text, [span._replace(concept=None) for span in self.spans])

    def keeping(self, positions: Iterable[int]) -> "Document":
        """With every other token cut out of the text. Punctuation stays."""
        kept, text, spans, last = set(positions), "", [], 0
        for position, (start, end, concept) in enumerate(self.spans):
            text, last = text + self.text[last:start], end
            if position in kept:
                spans.append(Span(len(text), len(text) + end - start, concept))
                text += self.text[start:end]
        return Document(text + self.text[last:], spans)


def tag(
    texts: Sequence[str],
    *,
    knowledge: Knowledge | None = None,
    encoder: SentenceEncoder | None = None,
    progress: Progress = silent,
) -> list[Document]:
    """Tokenize and tag. A text's result does not depend on the other texts."""
    knowledge, encoder = knowledge or Knowledge(), encoder or SentenceEncoder()
    knowledge.check()
    find_mentions: Tagger = resolve_name(SOURCES[knowledge.source].tagger)
    documents: list[Document] = []
    step = _TEXTS_AT_ONCE.get(knowledge.source, len(texts) + 1)
    for start in range(0, len(texts), step):
        chunk = [opening(text) for text in texts[start : start + step]]
        report = portion(progress, start / len(texts), (start + len(chunk)) / len(texts))
        documents += map(_with_plain_words, chunk, find_mentions(chunk, knowledge, encoder, report))
    return documents


def longest_mentions(mentions: Iterable[Span]) -> list[Span]:
    """Without overlaps: the longer wins, and then the one given first."""
    kept, covered = [], set[int]()
    for mention in sorted(mentions, key=lambda span: span.start - span.end):
        if covered.isdisjoint(extent := range(mention.start, mention.end)):
            covered.update(extent)
            kept.append(mention)
    return sorted(kept)


def opening(text: str) -> str:
    """The part of a text that is read."""
    words = word_spans(text) if len(text) > MAX_WORDS else []
    return text[: words[MAX_WORDS][0]] if len(words) > MAX_WORDS else text


def _with_plain_words(text: str, mentions: list[Span]) -> Document:
    covered = {position for start, end, _ in mentions for position in range(start, end)}
    plain = [Span(a, b, None) for a, b in word_spans(text) if covered.isdisjoint(range(a, b))]
    return Document(text, sorted(mentions + plain, key=lambda span: span.start))
