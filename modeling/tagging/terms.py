"""Finding a text's nouns, noun phrases, verbs and adjectives, with their possible senses."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from modeling.text import is_content_word, normalize, word_spans
from modeling.wordnet import Synset, WordNet


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LONGEST_PHRASE = 4
_MOST_SENSES = 8
_SENSES_OF_A_LIGHT_WORD = 20  # "take", "get" and "good" mean little by themselves
_SHORTEST_WORD = 3  # shorter ones are symbols and abbreviations
_PERSON, _LOCATION, _NATURAL_OBJECT = 18, 15, 17

# Without a part-of-speech tagger, the neighbours move the odds that WordNet's counts give.
_SHARE_NEEDED = 0.5
_CUE_STRENGTH = 8
_BEFORE_NOUN = _set(
    "a an the my your his its our their each every any no of for with in on at from into about"
)
_BEFORE_BARE_VERB = _set(
    """to can cannot can't could should would will won't may might must do does did don't doesn't
    didn't"""
)
_BEFORE_VERB = _set("i you we they he she it who which not be been being")
_AFTER_VERB = _set("a an the my your his its our their me him them it up out")
_QUESTION_WORDS = _set("how what when where why")


class Term(NamedTuple):
    first: int  # word positions
    last: int
    lemma: str
    senses: tuple[Synset, ...]  # the commonest first

    @property
    def key(self) -> tuple[str, tuple[Synset, ...]]:
        """The lemma, and those of its senses that are weighed."""
        return self.lemma, self.senses[:_MOST_SENSES]


class Words:
    """A text as words, with what their neighbours and capitals say about them."""

    def __init__(self, text: str) -> None:
        self.spans = word_spans(text)
        self.written = [text[start:end] for start, end in self.spans]
        self.lower = [normalize(word) for word in self.written]
        ends = [0] + [end for _, end in self.spans]
        self._gaps = [text[end:start] for end, (start, _) in zip(ends, self.spans, strict=False)]
        later = [word for word in self.written[1:] if word[0].isalpha()]
        # In a headline or in shouting, capitals say nothing.
        self._capitals_matter = sum(word[0].isupper() for word in later) <= 0.7 * len(later)

    def joined(self, position: int) -> bool:
        """Whether only space parts this word from the one before."""
        return 0 < position < len(self.spans) and self._gaps[position].isspace()

    def capitalized(self, position: int) -> bool:
        return self.written[position][0].isupper() and is_content_word(self.lower[position])

    def in_longer_name(self, first: int, last: int) -> bool:
        """Whether these are some of the words of a name, as "Honda" is in "Honda Civic"."""
        return self.capitalized(first) and (
            (self.joined(first) and self.is_name(first - 1))
            or (self.joined(last + 1) and self.is_name(last + 1))
        )

    def is_name(self, position: int) -> bool:
        opens_sentence = position == 0 or any(mark in self._gaps[position] for mark in ".?!:\n")
        return self._capitals_matter and self.capitalized(position) and not opens_sentence


def find_terms(words: Words, wordnet: WordNet) -> Iterator[Term]:
    """From left to right, the longest match first."""
    position = 0
    while position < len(words.lower):
        term = None
        if is_content_word(word := words.lower[position]) and word[0].isalpha():
            term = _longest_noun(words, position, wordnet) or _other_word(words, position, wordnet)
        if term:
            yield term
        position = (term.last if term else position) + 1


def _other_word(words: Words, position: int, wordnet: WordNet) -> Term | None:
    part = _part_of_speech(words, position, wordnet)
    word = words.lower[position]
    if part not in ("verb", "adj") or words.is_name(position) or len(word) < _SHORTEST_WORD:
        return None
    lemma = max(wordnet.base_forms(word, part), key=lambda form: wordnet.lemma_count(form, part))
    senses = tuple(wordnet.senses(lemma, part))
    return (
        Term(position, position, lemma, senses) if len(senses) < _SENSES_OF_A_LIGHT_WORD else None
    )


def _longest_noun(words: Words, first: int, wordnet: WordNet) -> Term | None:
    longest = first
    while longest - first + 1 < _LONGEST_PHRASE and words.joined(longest + 1):
        longest += 1
    for last in range(longest, first - 1, -1):
        if not is_content_word(words.lower[last]):
            continue
        lemma = _lemma(wordnet, "_".join(words.lower[first : last + 1]))
        if lemma is None or words.in_longer_name(first, last):
            continue
        if senses := _fitting_senses(words, first, last, lemma, wordnet):
            return Term(first, last, lemma, senses)
    return None


def _lemma(wordnet: WordNet, form: str) -> str | None:
    """The commonest reading: "feet" and "years" are plurals, but "gas" is not."""
    spellings = (form, form.replace("-", "_"), *[f"{form}."] * ("." in form))
    forms = next(filter(None, map(wordnet.base_forms, spellings)), None)
    if not forms:
        return None
    return max(forms, key=lambda lemma: wordnet.lemma_count(lemma) + (lemma != form) / 2)


def _fitting_senses(
    words: Words, first: int, last: int, lemma: str, wordnet: WordNet
) -> tuple[Synset, ...]:
    common, proper = _senses_by_case(wordnet, lemma)
    if first == last and len(lemma) < _SHORTEST_WORD:
        only_a_place = [sense.category for sense in common + proper] == [_LOCATION]
        return proper if only_a_place and words.written[first].isupper() else ()  # as "UK" is
    if words.is_name(first) and proper:
        # WordNet's Smith is rarely the writer's, but its France is.
        places = tuple(s for s in proper if s.category in (_LOCATION, _NATURAL_OBJECT))
        if proper[0].is_instance and proper[0].category == _PERSON and first == last:
            return ()
        if "adj" in wordnet.usage(words.lower[first]) and first == last:
            return ()
        return proper if first < last or not places else places
    if words.is_name(first) and first == last:
        return ()
    if first == last and _part_of_speech(words, first, wordnet) != "noun":
        return ()
    return common or tuple(s for s in proper if s.category == _LOCATION or not s.is_instance)


@cache
def _senses_by_case(wordnet: WordNet, lemma: str) -> tuple[tuple[Synset, ...], tuple[Synset, ...]]:
    """The senses written in lower case, and those written with capitals."""
    senses = wordnet.senses(lemma)
    return (
        tuple(sense for sense in senses if lemma in sense.lemmas),
        tuple(sense for sense in senses if lemma not in sense.lemmas),
    )


def _part_of_speech(words: Words, position: int, wordnet: WordNet) -> str | None:
    """The likeliest, if it is likely enough."""
    word = words.lower[position]
    weights = {part: count + 0.5 for part, count in wordnet.usage(word).items()}
    if not weights:
        return "noun"  # WordNet may still have it in another spelling
    if "verb" in weights:
        weights["verb"] *= _verb_odds(words, position, wordnet)
    best = max(weights, key=weights.__getitem__)
    return best if weights[best] >= _SHARE_NEEDED * sum(weights.values()) else None


def _verb_odds(words: Words, position: int, wordnet: WordNet) -> float:
    word = words.lower[position]
    before = words.lower[position - 1] if words.joined(position) else None
    after = words.lower[position + 1] if words.joined(position + 1) else None
    participle = word.endswith(("ing", "ed"))
    if before in _BEFORE_NOUN:
        return 1 if participle else _CUE_STRENGTH**-2  # as in "the running water"
    if before in _BEFORE_BARE_VERB:
        # In "do cats purr" and "why can water freeze", the subject comes first.
        asks = not words.joined(position - 1) or words.lower[position - 2] in _QUESTION_WORDS
        bare = word in wordnet.base_forms(word, "verb")
        if bare and (before == "to" or not asks):
            return _CUE_STRENGTH**2
        return 1 if participle else 1 / _CUE_STRENGTH
    if before in _BEFORE_VERB:
        return _CUE_STRENGTH**2
    if after in _AFTER_VERB:
        return _CUE_STRENGTH
    # A verb's count sums all its forms, and a bare form without a subject is seldom one.
    return 1 if participle else 1 / 4
