"""Tagging by a list of terms: the longest match first, whatever the case or a plural ending."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import Progress
from modeling.tagging.documents import Knowledge, Span, longest_mentions
from modeling.text import is_content_word, normalize, word_spans

_LONGEST_TERM = 8  # words


def term_table(pairs: Iterable[tuple[str, str]]) -> Knowledge:
    """From (term, concept) pairs. A term with several concepts gets its commonest, then first."""
    if not (terms := commonest_concepts(pairs)):
        raise ModelingError("No row has both a term and a concept.")
    return Knowledge("table", terms)


def commonest_concepts(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for term, concept in pairs:
        for key in term_keys(term) if concept.strip() else []:
            counts[key][concept_name(concept)] += 1
    return {key: concepts.most_common(1)[0][0] for key, concepts in counts.items()}


def concept_name(name: str) -> str:
    storable = re.sub(r"[\0\ud800-\udfff]", " ", name)
    return "_".join(storable.lower().split())


def term_keys(term: str) -> list[str]:
    """Without and with its inner punctuation: a text may have "St John" or "St. John"."""
    words = _words(term)
    bare = " ".join(word.text for word in words)
    marked = "".join(word.joint + word.text for word in words).lstrip()
    return [key for key in dict.fromkeys([bare, marked]) if key]


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    is_content: bool
    joint: str  # what stands before it: a space, or a mark between spaces


def _words(text: str) -> list[_Word]:
    words: list[_Word] = []
    for start, end in word_spans(text, split_initials=True):  # "U.S." also matches "U S"
        mark = text[words[-1].end : start].strip(" \t-/'’sS") if words else ""
        word, joint = normalize(text[start:end]), f" {mark} " if mark else " "
        words.append(_Word(start, end, word.replace("-", " "), is_content_word(word), joint))
    return words


def text_key(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def tag_with_terms(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    """A text that was tagged elsewhere keeps those tags."""
    mentions = []
    for number, text in enumerate(texts):
        if number % 500 == 0:
            progress(number / len(texts), f"Finding terms: {number:,} of {len(texts):,}")
        given = knowledge.mentions.get(text_key(text))
        mentions.append(
            match(text, knowledge.terms) if given is None else [Span(*s) for s in given]
        )
    return mentions


def match(text: str, terms: Mapping[str, str]) -> list[Span]:
    return longest_mentions(Span(a, b, terms[key]) for a, b, key in phrases(text) if key in terms)


def phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Every run of words that could be a term, with its key, and again without a final s."""
    words = _words(text)
    for place, first in enumerate(words):
        key, has_content = "", False
        for last in words[place : place + _LONGEST_TERM]:
            key = key + last.joint + last.text if key else last.text
            has_content = has_content or last.is_content
            if has_content and len(key) > 1 and not key.isdecimal():
                yield first.start, last.end, key
                if len(key) > 3 and key.endswith("s") and not key.endswith("ss"):
                    yield first.start, last.end, key[:-1]
