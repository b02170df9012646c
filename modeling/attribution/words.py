"""Merging a tokenizer's pieces into the words that a person reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import category, east_asian_width

import numpy as np

NO_WORD = -1
_JOINERS = "'’-"


@dataclass(frozen=True)
class SplitText:
    text: str
    pieces: np.ndarray  # the tokenizer's ids
    word_of_piece: np.ndarray  # NO_WORD for special tokens and punctuation, which no method touches
    spans: list[tuple[int, int]]  # of each word

    def per_word(self, piece_weights: np.ndarray) -> np.ndarray:
        """A word weighs as much as its pieces together."""
        in_word = self.word_of_piece != NO_WORD
        return np.bincount(self.word_of_piece[in_word], piece_weights[in_word], len(self.spans))

    def pieces_keeping(self, kept: np.ndarray) -> np.ndarray:
        """The pieces that are left when only the words marked in `kept` stay."""
        return self.pieces[(self.word_of_piece == NO_WORD) | kept[self.word_of_piece]]

    def highlights(self, weights: np.ndarray) -> list[tuple[str, float]]:
        """Words with their weights, and the stretches between them with none."""
        parts, done = [], 0
        for (start, end), weight in zip(self.spans, weights, strict=True):
            parts += [(self.text[done:start], 0.0), (self.text[start:end], float(f"{weight:.4g}"))]
            done = end
        return [part for part in [*parts, (self.text[done:], 0.0)] if part[0]]


def merge_pieces(text: str, pieces: Sequence[int], offsets: Sequence[tuple[int, int]]) -> SplitText:
    """`offsets` are each piece's start and end in the text. A special token's are equal."""
    spans: list[tuple[int, int]] = []
    word_of_piece = np.full(len(pieces), NO_WORD)
    for number, (start, end) in enumerate(offsets):
        # Some tokenizers count the space before a word as part of its first piece.
        start = end - len(text[start:end].lstrip())
        if start == end:
            continue
        # The pieces of one character's bytes share its offsets.
        if spans and (start < spans[-1][1] or (start == spans[-1][1] and _in_word(text, start))):
            spans[-1] = (spans[-1][0], end)
        elif all(category(character).startswith("P") for character in text[start:end]):
            continue
        else:
            spans.append((start, end))
        word_of_piece[number] = len(spans) - 1
    return SplitText(text, np.array(pieces), word_of_piece, spans)


def _in_word(text: str, position: int) -> bool:
    """Whether the characters before and at `position` belong together, as all of “didn't” do."""
    before = position - 1 - (text[position - 1] in _JOINERS)
    after = position + (text[position] in _JOINERS)
    return before >= 0 and after < len(text) and _spells(text[before]) and _spells(text[after])


def _spells(character: str) -> bool:
    # Chinese and Japanese have no spaces, so there each piece stands as a word.
    return category(character)[0] in "LMN" and east_asian_width(character) != "W"
