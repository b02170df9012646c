"""Which of a noun's senses a text means."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress
from modeling.tagging.nouns import Noun, Words
from modeling.text import is_content_word
from modeling.vocabulary import spelled_out
from modeling.wordnet import Synset, WordNet

SURE_ENOUGH = 0.7
MOST_SENSES = 8
_MOST_HYPONYMS = 6
_NEAR, _WIDE = 3, 150  # words on each side
_REFERENCE_NOUNS = 500
# A logistic model's weights, fitted on the nouns of Senseval-2.
_FREQUENCY_WEIGHT = 0.8
_GLOSS_WEIGHTS = np.array([0.7, 5.3, 2.6])  # near context, wide context, the word itself
_RELATIVES_WEIGHTS = np.array([2.8, 3.7, 0.0])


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
        found = []
        for noun in nouns:
            if len(noun.senses) == 1:
                found.append(np.ones(1))
                continue
            distance = np.maximum(noun.first - known, known - noun.last)
            others = (distance > 0) & (spelled != noun.lemma) & (spelled != words.lower[noun.first])
            windows = others & (distance <= np.array([[_NEAR], [_WIDE]]))
            contexts = _unit(windows.astype(np.float32) @ centred)
            prior, weights = self._scorers[noun.lemma, noun.senses[:MOST_SENSES]]
            scores = prior + weights @ contexts.ravel()
            odds = np.exp(scores - scores.max())
            found.append(odds / odds.sum())
        return found

    def _scorer(self, lemma: str, senses: Sequence[Synset]) -> tuple[np.ndarray, np.ndarray]:
        """Each sense's score without context, and its weights for the two contexts end to end."""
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
        return prior, np.hstack([near, wide])

    def _relatives(self, lemma: str, sense: Synset) -> list[str]:
        return [name for name in _family(self._wordnet, sense) if name != spelled_out(lemma)]

    def _rows(self, texts: Iterable[str]) -> np.ndarray:
        return np.array([self._vectors[text] for text in texts], dtype=np.float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


@cache
def _family(wordnet: WordNet, sense: Synset) -> list[str]:
    """The names of a sense, of its hypernyms and of its first hyponyms."""
    linked = map(wordnet.synset, sense.hypernyms + sense.hyponyms[:_MOST_HYPONYMS])
    return [spelled_out(name).lower() for name in (*sense.lemmas, *(s.lemmas[0] for s in linked))]


def _gloss(sense: Synset) -> str:
    return f"{', '.join(sense.lemmas[:3]).replace('_', ' ')}: {sense.definition}"
