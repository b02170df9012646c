"""From weighted tokens or character offsets to a document with its words marked."""

import re
from collections.abc import Iterator, Sequence

import regex

from analysis._word_pieces import (
    Folded,
    Pair,
    Span,
    after_marks,
    fold,
    inside_word,
    spans_in_order,
    spellings,
)
from analysis._wording import quoted
from analysis.errors import InputError

# These scripts join particles and articles to a word, and taggers split them off.
_JOINS_PARTICLES = regex.compile(r"[\p{Hangul}\p{Arabic}\p{Hebrew}]")
_COUNTING = "Offsets count characters from 0, as Python's slices do. Check the document's spaces."


def from_tokens(pairs: Sequence[Pair], document: str) -> list[list]:
    if spans := spans_in_order(pairs, document):
        return _covering(document, _whole_words(spans, document))
    return _covering(document, list(_spans_anywhere(pairs, document)))


def from_offsets(offsets: Sequence[tuple[Span, str]], document: str, written: str) -> list[list]:
    """Each span may come with its token. Offsets count `written`, the document before trimming."""
    spans: list[Span] = []
    for given, token in sorted(offsets):
        _check_offsets(given, token, written)
        text = written[given.start : given.end]
        if not text.strip():  # Special tokens stand at (0, 0).
            continue
        edges = (given.end - len(text.lstrip()), given.start + len(text.rstrip()))
        if written != document:
            start, end = (len(written[:at].replace("\r\n", "\n").lstrip()) for at in edges)
            edges = (start, end)
        # The bytes of one character may be in several pieces.
        if spans and edges[0] < spans[-1].end - 1:
            raise InputError(
                f"the offsets {given.start} to {given.end} overlap others. Give each stretch of "
                "the document one weight."
            )
        spans.append(Span(*edges, given.weight))
    return _covering(document, _whole_words(spans, document))


def _check_offsets(span: Span, token: str, document: str) -> None:
    place, text = f"the offsets {span.start} to {span.end}", document[span.start : span.end]
    if not 0 <= span.start <= span.end <= len(document):
        raise InputError(
            f"{place} are not in the document, which has {len(document):,} characters. {_COUNTING}"
        )
    if token and text and fold(text) not in spellings(token) and text.isascii():
        raise InputError(f"{place} hold {quoted(text)}, not {quoted(token)}. {_COUNTING}")
    # The end of one word and the space after it are what shifted offsets give.
    if not token and inside_word(document, span.start) and re.search(r"\s", text):
        raise InputError(f"{place} hold {quoted(text)}, which starts inside a word. {_COUNTING}")


def _whole_words(spans: Sequence[Span], document: str) -> list[Span]:
    """The pieces of a word become one span, with the sum of their weights."""
    words: list[Span] = []
    for span in spans:
        span = span._replace(end=after_marks(document, span.end))
        end = words[-1].end if words else -1
        if span.start < end or (span.start == end and inside_word(document, end)):
            first = words.pop()
            total = float(f"{first.weight + span.weight:.15g}")
            span = Span(first.start, max(end, span.end), total)
        words.append(span)
    return words


def _spans_anywhere(pairs: Sequence[Pair], document: str) -> Iterator[Span]:
    """As LIME means them: a word has its weight wherever it stands."""
    weights: dict[str, float] = {}
    for token, weight in pairs:
        if not (token := token.strip()):
            continue
        if weights.setdefault(token, weight) != weight:
            raise InputError(
                f"the token {token!r} has two weights, and it is unclear where each belongs. "
                "List every token of the document in order, each word once, or character offsets."
            )
        if not (places := _places(token, document)):
            raise InputError(
                f"the token {token!r} is not in the item's document as a word. Give words as they "
                "are spelled there. For word pieces, give every token in order, or offsets."
            )
        yield from (Span(start, end, weight) for start, end in places)


def _places(token: str, document: str) -> list[tuple[int, int]]:
    """The whole words that are spelled most like the token."""

    def whole(places: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [each for each in places if not any(inside_word(document, at) for at in each)]

    exact = [match.span() for match in re.finditer(re.escape(token), document)]
    if found := whole(exact):
        return found
    if _JOINS_PARTICLES.match(token) or not fold(token):
        return exact
    # Latin, Greek and Cyrillic words lose case and accents. Elsewhere a mark makes another word.
    if token.lower() == token.upper():
        return []
    folded = Folded(document)
    matches = re.finditer(re.escape(fold(token)), folded.text)
    alike = whole([folded.span(*match.span(), 0)[:2] for match in matches])
    return [(a, b) for a, b in alike if len(document[a:b].split()) == len(token.split())]


def _covering(document: str, spans: Sequence[Span]) -> list[list]:
    """The whole document as [text, weight] pieces. Of two that overlap, the earlier stands."""
    pieces, end = [], 0
    for start, stop, weight in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= end and weight:
            pieces += [[document[end:start], 0], [document[start:stop], weight]]
            end = stop
    return [piece for piece in [*pieces, [document[end:], 0]] if piece[0]]
