"""A post's sentences, their clauses, and its fragments of several sentences."""

import re

# Short forms whose full stop ends no sentence.
_TITLES = "".join(
    rf"(?<!\b{word}\.)" for word in ("Mr", "Mrs", "Ms", "Dr", "St", "vs", r"e\.g", r"i\.e")
)
_BOUNDARY = re.compile(rf"""(?:(?<=[.!?…])|(?<=[.!?]["”’)])){_TITLES}\s+|(?<=[。！？])|\n""")
_CLAUSE_BOUNDARY = re.compile(
    r"(?<=[,;:])\s+|\s+[-–—]+\s+|\.{2,}|(?<=[a-z][.!?])(?=[a-z])"
    r"|\s+(?=(?:but|however|although|though|yet|whereas|while)\b)"
    r"|\s+(?=and (?:the|our|my|an?|their|its|his|her)\b)",
    re.IGNORECASE,
)
MOST_SENTENCES = 256


def sentences_of(text: str) -> list[str]:
    """At least one. The last takes in whatever lies beyond the limit."""
    parts = [" ".join(part.split()) for part in _BOUNDARY.split(text)]
    found = [part for part in parts if any(map(str.isalnum, part))] or [text.strip()]
    if len(found) > MOST_SENTENCES:
        found[MOST_SENTENCES - 1 :] = [" ".join(found[MOST_SENTENCES - 1 :])]
    return found


def clauses_of(sentence: str) -> list[str]:
    """At least one. A single word stays with its neighbour."""
    clauses: list[str] = []
    for part in filter(None, map(str.strip, _CLAUSE_BOUNDARY.split(sentence))):
        if clauses and not (" " in clauses[-1] and " " in part):
            clauses[-1] += f" {part}"
        else:
            clauses.append(part)
    return clauses or [sentence]


def fragments_of(sentences: list[str], size: int) -> list[str]:
    """Every run of `size` sentences. A shorter post is one fragment."""
    starts = range(max(1, len(sentences) - size + 1))
    return [" ".join(sentences[start : start + size]) for start in starts]
