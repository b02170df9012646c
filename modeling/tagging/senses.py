"""Which of a noun's senses a text means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress
from modeling.tagging.nouns import Noun, Words
from modeling.text import is_content_word
from modeling.vocabulary import spelled_out
from modeling.wordnet import Synset, WordNet

SURE_ENOUGH = 0.6
MOST_SENSES = 8
_MOST_HYPONYMS = 6
_NEAR, _WIDE = 3, 150  # words on each side
_REFERENCE_NOUNS = 500
# A logistic model's weights, fitted on the nouns of Senseval-2.
_FREQUENCY_WEIGHT = 0.56
_GLOSS_WEIGHTS = np.array([0.7, 3.7, 2.3])  # near context, wide context, the word itself
_RELATIVES_WEIGHTS = np.array([2.5, 1.7, 0.0])
_CLOSEST_WORDS, _CLOSEST_WEIGHT = 3, 1.9  # a few telling words are lost in a long context's mean
_REPETITION_WEIGHT = 2.5  # a text seldom uses one noun in two senses


class _Scorer(NamedTuple):
    prior: np.ndarray  # each sense's score without context
    weights: np.ndarray  # for the two contexts, end to end
    relatives: np.ndarray


class SenseChooser:
    """Scores a sense by its frequency, and by how its gloss and its relatives suit the context.

    A context is the mean of its words' vectors. That is about as accurate as encoding each
    sentence, and the models need those vectors anyway.
    """

    def __init__(
        self,
        wordnet: WordNet,
        encoder: SentenceEncoder,
        parsed: Sequence[tuple[Words, list[Noun]]],
        progress: Progress,
    ) -> None:
        self._wordnet = wordnet
        reference = wordnet.commonest_nouns(_REFERENCE_NOUNS)
        texts = {word for words, _ in parsed for word in words.lower if is_content_word(word)}
        nouns = (noun for _, found in parsed for noun in found if len(noun.senses) > 1)
        ambiguous = {(noun.lemma, noun.senses[:MOST_SENSES]) for noun in nouns}
        for lemma, senses in ambiguous:
            texts.update([spelled_out(lemma)], map(_gloss, senses))
            texts.update(name for sense in senses for name in self._relatives(lemma, sense))
        ordered = sorted(texts.union(reference))
        self._vectors = dict(zip(ordered, encoder.encode(ordered, progress), strict=True))
        # All single words share a direction, which says nothing about a context.
        self._centre = self._rows(reference).mean(axis=0)
        self._scorers = {key: self._scorer(*key) for key in ambiguous}

    def probabilities(self, words: Words, nouns: Sequence[Noun]) -> list[np.ndarray]:
        """For each noun, of its commonest senses."""
        known = np.array([n for n, word in enumerate(words.lower) if is_content_word(word)], int)
        spelled = np.array([words.lower[n] for n in known], dtype=object)
        centred = self._rows(spelled).reshape(-1, len(self._centre)) - self._centre
        directions = _unit(centred)
        uses = defaultdict(list)
        for number, noun in enumerate(nouns):
            if len(noun.senses) > 1:
                uses[noun.lemma, noun.senses[:MOST_SENSES]].append(number)

        def scores_of(noun: Noun, scorer: _Scorer, likeness: np.ndarray) -> np.ndarray:
            distance = np.maximum(noun.first - known, known - noun.last)
            others = (distance > 0) & (spelled != noun.lemma) & (spelled != words.lower[noun.first])
            windows = others & (distance <= np.array([[_NEAR], [_WIDE]]))
            contexts = _unit(windows.astype(np.float32) @ centred)
            closest = np.sort(likeness[:, windows[1]])[:, -_CLOSEST_WORDS:].sum(axis=1)
            in_context = scorer.weights @ contexts.ravel()
            return scorer.prior + in_context + _CLOSEST_WEIGHT * closest / _CLOSEST_WORDS

        found = [np.ones(1)] * len(nouns)
        for key, numbers in uses.items():
            scorer = self._scorers[key]
            likeness = scorer.relatives @ directions.T
            scores = np.array([scores_of(nouns[number], scorer, likeness) for number in numbers])
            alone = _softmax(scores)
            elsewhere = (alone.sum(axis=0) - alone) / max(1, len(numbers) - 1)
            together = _softmax(scores + _REPETITION_WEIGHT * elsewhere)
            for number, probabilities in zip(numbers, together, strict=True):
                found[number] = probabilities
        return found

    def _scorer(self, lemma: str, senses: Sequence[Synset]) -> _Scorer:
        glosses = self._rows(map(_gloss, senses))
        relatives = np.zeros_like(glosses)
        for row, sense in enumerate(senses):
            if names := self._relatives(lemma, sense):
                relatives[row] = _unit(self._rows(names).mean(axis=0) - self._centre)
        near, wide, itself = (
            np.float32(g) * glosses + np.float32(r) * relatives
            for g, r in zip(_GLOSS_WEIGHTS, _RELATIVES_WEIGHTS, strict=True)
        )
        # Senses that were never counted still differ, by their order.
        counts = [self._wordnet.sense_count(lemma, sense) for sense in senses]
        frequencies = np.log(counts + 1 / np.arange(1, len(senses) + 1))
        prior = _FREQUENCY_WEIGHT * frequencies + itself @ self._vectors[spelled_out(lemma)]
        return _Scorer(prior, np.hstack([near, wide]), relatives)

    def _relatives(self, lemma: str, sense: Synset) -> list[str]:
        return [name for name in _family(self._wordnet, sense) if name != spelled_out(lemma)]

    def _rows(self, texts: Iterable[str]) -> np.ndarray:
        return np.array([self._vectors[text] for text in texts], dtype=np.float32)


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


@cache
def _family(wordnet: WordNet, sense: Synset) -> list[str]:
    """The names of a sense, of its hypernyms and of its first hyponyms."""
    linked = map(wordnet.synset, sense.hypernyms + sense.hyponyms[:_MOST_HYPONYMS])
    return [spelled_out(name).lower() for name in (*sense.lemmas, *(s.lemmas[0] for s in linked))]


def _gloss(sense: Synset) -> str:
    return f"{', '.join(sense.lemmas[:3]).replace('_', ' ')}: {sense.definition}"
