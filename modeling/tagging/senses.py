"""Which of a term's senses a text means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import log, log1p
from typing import NamedTuple

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress
from modeling.tagging.terms import Term, Words
from modeling.text import STOPWORDS, is_content_word
from modeling.vocabulary import spelled_out
from modeling.wordnet import Synset, WordNet

_MOST_NEIGHBOURS = 40
_NEAR, _WIDE = 3, 150  # words on each side
_CLOSEST_WORDS = 3  # a few telling words are lost in a long context's mean
_REFERENCE_NOUNS = 500
_TAGGED_WORDS = 40_000  # more than any word's count in WordNet's sense-tagged texts
_ARTICLES = ("a", "an", "the")

# A logistic model's weights, as `python -m benchmarks.fit_senses` prints them.
WEIGHTS = {
    "frequency": 0.71,  # the logarithm of the sense's count
    "gloss_and_term": 1.74,  # cosines between the sense's gloss and ...
    "gloss_and_context": 4.4,
    "gloss_and_closest_words": 3.11,
    "gloss_and_nearby_word": 2.64,
    "words_in_entry": 0.39,  # the context's words that WordNet uses for the sense
    "words_in_neighbours": 1.27,  # or for the senses that it is linked with
    "word_before": 2.12,  # the pair is in an example, or names a kind of it
    "word_after": 1.52,
    "needs_capital": -3.68,
}
REPETITION_WEIGHT = 1.3  # a text seldom uses one term in two senses


class _Senses(NamedTuple):
    """What is known of a term's senses before any text is read. Each has a row."""

    glosses: np.ndarray
    frequency: np.ndarray
    gloss_and_term: np.ndarray


class SenseChooser:
    """Scores a sense by its frequency, and by how its entry in WordNet suits the context.

    A context is the mean of its words' vectors. That is about as accurate as encoding each
    sentence, and the models need those vectors anyway.
    """

    def __init__(
        self,
        wordnet: WordNet,
        encoder: SentenceEncoder,
        parsed: Sequence[tuple[Words, list[Term]]],
        progress: Progress,
    ) -> None:
        self._wordnet = wordnet
        reference = wordnet.commonest_nouns(_REFERENCE_NOUNS)
        texts = {word for words, _ in parsed for word in words.lower if is_content_word(word)}
        ambiguous = {term.key for _, terms in parsed for term in terms if len(term.senses) > 1}
        for lemma, senses in ambiguous:
            texts.update([spelled_out(lemma)], map(_gloss, senses))
        ordered = sorted(texts.union(reference))
        self._vectors = dict(zip(ordered, encoder.encode(ordered, progress), strict=True))
        # All single words share a direction, which says nothing about a context.
        self._centre = self._rows(reference).mean(axis=0)
        self._senses = {key: self._describe(*key) for key in ambiguous}

    def probabilities(self, words: Words, terms: Sequence[Term]) -> list[np.ndarray]:
        """For each term, of its commonest senses."""
        weights = np.array(list(WEIGHTS.values()))
        scores = [features @ weights for features in self.features(words, terms)]
        return with_repetition(terms, scores, REPETITION_WEIGHT)

    def features(self, words: Words, terms: Sequence[Term]) -> list[np.ndarray]:
        """For each term, (its commonest senses, WEIGHTS)."""
        wordnet = self._wordnet
        known = np.array([n for n, word in enumerate(words.lower) if is_content_word(word)], int)
        centred = self._rows(words.lower[n] for n in known).reshape(-1, len(self._centre))
        centred -= self._centre
        directions = _unit(centred)
        stems = np.array([_stem(wordnet, word) for word in words.lower] + [""], dtype=object)

        def features_of(term: Term) -> np.ndarray:
            lemma, senses = term.key
            described = self._senses[lemma, senses]
            distance = np.maximum(term.first - known, known - term.last)
            others = (distance > 0) & (stems[known] != stems[term.last])
            wide = np.flatnonzero(others & (distance <= _WIDE))
            likeness = described.glosses @ directions[wide].T  # (senses, words)
            nearby = likeness[:, distance[wide] <= _NEAR]
            context = set(stems[known[wide]]) - {lemma}
            before, after = stems[term.first - 1], stems[term.last + 1]
            pairs = [_word_pairs(wordnet, sense) for sense in senses]
            columns = [
                described.frequency,
                described.gloss_and_term,
                described.glosses @ _unit(centred[wide].sum(axis=0)),
                np.sort(likeness)[:, -_CLOSEST_WORDS:].sum(axis=1) / _CLOSEST_WORDS,
                nearby.max(axis=1, initial=-1),
                [self._overlap(context & _entry_words(wordnet, sense)) for sense in senses],
                [self._overlap(context & _neighbours_words(wordnet, sense)) for sense in senses],
                [before not in _ARTICLES and (before, lemma) in each for each in pairs],
                [(lemma, after) in each for each in pairs],
                [words.written[term.first].islower() and lemma not in s.lemmas for s in senses],
            ]
            return np.array(columns, dtype=float).T

        only_sense = np.zeros((1, len(WEIGHTS)))
        return [features_of(term) if len(term.senses) > 1 else only_sense for term in terms]

    def _describe(self, lemma: str, senses: Sequence[Synset]) -> _Senses:
        glosses = self._rows(map(_gloss, senses))
        # Senses that were never counted still differ, by their order.
        counts = [self._wordnet.sense_count(lemma, sense) for sense in senses]
        frequency = np.log(counts + 1 / np.arange(1, len(senses) + 1))
        return _Senses(glosses, frequency, glosses @ self._vectors[spelled_out(lemma)])

    def _overlap(self, shared: set[str]) -> float:
        return log1p(sum(_rarity(self._wordnet, word) for word in sorted(shared)))

    def _rows(self, texts: Iterable[str]) -> np.ndarray:
        return np.array([self._vectors[text] for text in texts], dtype=np.float32)


def with_repetition(
    terms: Sequence[Term], scores: Sequence[np.ndarray], weight: float
) -> list[np.ndarray]:
    """Probabilities, once each use of a term has leaned toward its other uses in the text."""
    uses = defaultdict(list)
    for number, term in enumerate(terms):
        if len(term.senses) > 1:
            uses[term.key].append(number)
    found = [np.ones(1)] * len(terms)
    for numbers in uses.values():
        own = np.array([scores[number] for number in numbers])
        together = alone = _softmax(own)
        if len(numbers) > 1:
            together = _softmax(own + weight * (alone.sum(axis=0) - alone) / (len(numbers) - 1))
        for number, probabilities in zip(numbers, together, strict=True):
            found[number] = probabilities
    return found


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt((rows * rows).sum(axis=-1, keepdims=True)) + 1e-9)


def _gloss(sense: Synset) -> str:
    return f"{', '.join(sense.lemmas[:3]).replace('_', ' ')}: {sense.definition}"


@cache
def _stem(wordnet: WordNet, word: str) -> str:
    return min(wordnet.base_forms(word) or wordnet.base_forms(word, "verb") or [word], key=len)


def _stems(wordnet: WordNet, text: str) -> list[str]:
    return [_stem(wordnet, word) for word in re.findall("[a-z]+", text.lower())]


@cache
def _rarity(wordnet: WordNet, word: str) -> float:
    """From 0, for the commonest word, to 1."""
    return 1 - log1p(sum(wordnet.usage(word).values())) / log(_TAGGED_WORDS)


@cache
def _entry_words(wordnet: WordNet, sense: Synset) -> frozenset[str]:
    entry = " ".join([*sense.lemmas, sense.definition, *sense.examples])
    return frozenset(_stems(wordnet, entry)) - STOPWORDS


@cache
def _neighbours_words(wordnet: WordNet, sense: Synset) -> frozenset[str]:
    neighbours = map(wordnet.synset, (to for _, to in sense.pointers[:_MOST_NEIGHBOURS]))
    return frozenset().union(*(_entry_words(wordnet, each) for each in neighbours))


@cache
def _word_pairs(wordnet: WordNet, sense: Synset) -> frozenset[tuple[str, str]]:
    kinds = (name for each in map(wordnet.synset, sense.hyponyms) for name in each.lemmas)
    phrases = [*sense.examples, *(name for name in kinds if "_" in name)]
    return frozenset(pair for phrase in phrases for pair in pairwise(_stems(wordnet, phrase)))
