"""The paper's four kinds of explanation (its Table 7), and their like for every other model."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

from modeling.catalog import MODELS, look_up
from modeling.errors import ModelingError
from modeling.readings import Reading, Token
from modeling.text import is_content_word, normalize

SHOWN_WORDS = 6
REPLACE_ABOVE = 0.5
WORDINGS = ("paper", "plain")

# The article follows the sound, not the letter: "a unit", "an hour".
_VOWEL_SOUND = re.compile(r"(?!uni[^nm]|u[bkrst][aeiou]|eu|one\b)[aeiou]|hour|hono|heir|x-", re.I)
# What cannot be counted takes none: "song as music".
_UNCOUNTED = re.compile(
    r"(ics|ware|wear|\b(baggage|clothing|equipment|furniture|housing|income|insurance|leisure"
    r"|machinery|money|music|personnel|produce|scenery|transport))$"
)


@dataclass(frozen=True)
class Kind:
    title: str
    model: str
    description: str
    terms: Callable[[list[Token], str], list[str]]  # from the ranked tokens and the wording
    words: int = SHOWN_WORDS  # how many of the most attended words it rests on


def ranked_tokens(reading: Reading) -> list[Token]:
    """The usable words by falling attention, each once. Ties go to the earlier position."""
    best: dict[str, Token] = {}
    for token in sorted(reading.tokens, key=lambda token: -token.attention):
        word = normalize(token.text)
        if is_content_word(word):
            best.setdefault(word, token)
    return list(best.values())


def eligible(reading: Reading) -> bool:
    """Whether the document has enough usable words for every kind."""
    return len(ranked_tokens(reading)) >= SHOWN_WORDS


def explain(kind: str, reading: Reading, wording: str = "paper") -> list[str]:
    """The terms of an explanation, the most attended first. A short document gives fewer."""
    if wording not in WORDINGS:
        raise ModelingError(f"Unknown wording {wording!r}. Choose from: {', '.join(WORDINGS)}.")
    return look_up(kinds_of(MODELS), kind, "kind of explanation").terms(
        ranked_tokens(reading), wording
    )


def all_differ(explanations: Iterable[Iterable[str]]) -> bool:
    """Whether no two of these explanations have the same terms, in whatever order."""
    looks = [frozenset(map(_term_key, terms)) for terms in explanations]
    return len(set(looks)) == len(looks)


def _term_key(term: str) -> str:
    return normalize(term.replace("_", " "))


def _concept_name(concept: str, wording: str) -> str:
    return concept if wording == "paper" else concept.replace("_", " ")


def _words(ranked: list[Token], wording: str) -> list[str]:
    return [normalize(token.text) for token in ranked[:SHOWN_WORDS]]


def _word_with_concept(token: Token, wording: str) -> str:
    word = normalize(token.text)
    if token.concept is None or token.balance <= 0:
        return word
    concept = _concept_name(token.concept, wording)
    if wording == "paper":
        return f"{word} as a(n) {concept}"
    if _UNCOUNTED.search(concept):
        return f"{word} as {concept}"
    return f"{word} as {'an' if _VOWEL_SOUND.match(concept) else 'a'} {concept}"


def _words_with_concepts(ranked: list[Token], wording: str, *, count: int) -> list[str]:
    return [_word_with_concept(token, wording) for token in ranked[:count]]


def _words_with_any_concepts(ranked: list[Token], wording: str) -> list[str]:
    """For models that read every concept, and have no p."""
    return [_word_with_concept(replace(t, balance=1), wording) for t in ranked[:SHOWN_WORDS]]


def _words_or_concepts(ranked: list[Token], wording: str) -> list[str]:
    """A concept counts once, as a word does, and the next token moves up.

    If the tokens run out first, the words that such repeats stood for fill the rest.
    """
    terms: dict[str, str] = {}
    repeats: list[str] = []
    replaced: list[str] = []
    for token in ranked:
        word = term = normalize(token.text)
        if token.concept is not None and token.balance > REPLACE_ABOVE:
            term = _concept_name(token.concept, wording)
        key = _term_key(term)
        (repeats if key in terms else replaced).append(word)
        terms.setdefault(key, term)
    shown = list(terms.values())
    shown += [word for word in repeats + replaced if word not in terms]
    return shown[: min(SHOWN_WORDS, len(ranked))]


KINDS: dict[str, Kind] = {
    "no-concept": Kind("No-concept", "attn", "The six most attended words.", _words),
    "kw-same-number": Kind(
        "KW-same-number",
        "kw-attn",
        "The six most attended words, each with its concept if it has one.",
        partial(_words_with_concepts, count=SHOWN_WORDS),
    ),
    "kw-same-length": Kind(
        "KW-same-length",
        "kw-attn",
        "The three most attended words, each with its concept if it has one.",
        partial(_words_with_concepts, count=SHOWN_WORDS // 2),
        SHOWN_WORDS // 2,
    ),
    "kw-replacement": Kind(
        "KW-replacement",
        "kw-attn",
        "Six terms: a word's concept stands in its place where the model weighs it more.",
        _words_or_concepts,
    ),
}

# Explanations that no model had a hand in: their titles and descriptions.
CONTROLS = {
    "random-words": ("Random words", "A control: six of the document's words, drawn at random."),
    "tfidf-keywords": ("TF-IDF keywords", "A control: the six words with the highest TF-IDF."),
}


def kinds_of(models: Iterable[str]) -> dict[str, Kind]:
    """The kinds that these models supply. ATTN's and KW-ATTN's are the paper's four."""
    return {name: kind for model in models for name, kind in _kinds_of(model).items()}


@cache
def _kinds_of(model: str) -> dict[str, Kind]:
    info = look_up(MODELS, model, "model")
    if papers := {name: kind for name, kind in KINDS.items() if kind.model == model}:
        return papers
    if info.balances:
        forms = {name.removeprefix("kw-"): kind for name, kind in _kinds_of("kw-attn").items()}
        return {
            f"{model}-{form}": replace(kind, title=f"{info.title}, {form}", model=model)
            for form, kind in forms.items()
        }
    if model.startswith("concept-replace"):
        like = KINDS["kw-replacement"]
    elif info.uses_concepts:
        like = replace(KINDS["kw-same-number"], terms=_words_with_any_concepts)
    else:
        like = KINDS["no-concept"]
    return {model: replace(like, title=info.title, model=model)}
