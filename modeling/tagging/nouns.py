"""Finding the nouns and noun phrases of a text, with the senses that each could have."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from modeling.text import is_content_word, normalize, word_spans
from modeling.wordnet import Synset, WordNet

_LONGEST_PHRASE = 4
_SHORTEST_NOUN = 3  # shorter ones are symbols and abbreviations
_PERSON, _LOCATION, _NATURAL_OBJECT = 18, 15, 17

# Without a part-of-speech tagger, the neighbours move the odds that WordNet's counts give.
_NOUN_ODDS_NEEDED = 1.5
_CUE_STRENGTH = 8
_BEFORE_NOUN = frozenset("a an the my your his its our their each every any no of".split())  # noqa: SIM905
_BEFORE_VERB = frozenset(
    """to i you we they he she it who which can cannot can't could should would will won't may
    might must do does did don't doesn't didn't not be been being""".split()  # noqa: SIM905
)
_AFTER_VERB = frozenset("a an the my your his its our their me him them it up out".split())  # noqa: SIM905


class Noun(NamedTuple):
    first: int  # word positions
    last: int
    lemma: str
    senses: tuple[Synset, ...]  # the commonest first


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


def find_nouns(words: Words, wordnet: WordNet) -> Iterator[Noun]:
    """From left to right, the longest match first."""
    position = 0
    while position < len(words.lower):
        noun = _longest_noun(words, position, wordnet)
        if noun:
            yield noun
        position = (noun.last if noun else position) + 1


def _longest_noun(words: Words, first: int, wordnet: WordNet) -> Noun | None:
    if not is_content_word(words.lower[first]) or not words.lower[first][0].isalpha():
        return None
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
            return Noun(first, last, lemma, senses)
    return None


def _lemma(wordnet: WordNet, form: str) -> str | None:
    """The commonest reading: "feet" and "years" are plurals, but "gas" is not."""
    forms = wordnet.base_forms(form) or wordnet.base_forms(form.replace("-", "_"))
    if not forms or len(form) < _SHORTEST_NOUN:
        return None
    return max(forms, key=lambda lemma: wordnet.lemma_count(lemma) + (lemma != form) / 2)


def _fitting_senses(
    words: Words, first: int, last: int, lemma: str, wordnet: WordNet
) -> tuple[Synset, ...]:
    common, proper = _senses_by_case(wordnet, lemma)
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
    if first == last and not _reads_as_noun(words, first, wordnet):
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


def _reads_as_noun(words: Words, position: int, wordnet: WordNet) -> bool:
    word = words.lower[position]
    weights = {part: count + 0.5 for part, count in wordnet.usage(word).items()}
    noun, verb = weights.pop("noun", 0.5), weights.pop("verb", 0.0)
    before = words.lower[position - 1] if words.joined(position) else None
    after = words.lower[position + 1] if words.joined(position + 1) else None
    if before in _BEFORE_NOUN:
        # Unless it is a participle, as in "the running water".
        verb /= 1 if word.endswith(("ing", "ed")) else _CUE_STRENGTH**2
    elif before in _BEFORE_VERB:
        verb *= _CUE_STRENGTH**2
    elif after in _AFTER_VERB:
        verb *= _CUE_STRENGTH
    elif not word.endswith(("ing", "ed")):
        # A verb's count sums all its forms, and a bare form without a subject is seldom one.
        verb /= 2
    return noun >= _NOUN_ODDS_NEEDED * (verb + sum(weights.values()))
