"""The offline tagger: a noun's concept is the WordNet hypernym of its sense in context."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress, portion
from modeling.tagging.documents import Span
from modeling.tagging.hypernyms import concept_of
from modeling.tagging.nouns import Noun, Words, find_nouns
from modeling.text import is_content_word
from modeling.wordnet import Synset, WordNet, load_wordnet

_CONTEXT_WEIGHT = 15  # of the cosine between context and gloss, against the log frequency
_SURE_ENOUGH = 0.7
_WINDOW = 20  # words on each side
_MOST_SENSES = 8
_REFERENCE_NOUNS = 500
_TEXTS_PER_REPORT = 500


def tag_with_wordnet(
    texts: Sequence[str], encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    progress(0, "Reading WordNet")
    wordnet = load_wordnet()
    parsed = []
    for number, text in enumerate(texts):
        if number % _TEXTS_PER_REPORT == 0:
            progress(0.1 * number / len(texts), f"Finding nouns: {number:,} of {len(texts):,}")
        words = Words(text)
        parsed.append((words, [n for n in find_nouns(words, wordnet) if _has_concept(wordnet, n)]))

    chooser = SenseChooser(wordnet, encoder, parsed, portion(progress, 0.1, 0.95))
    mentions = []
    for number, (words, nouns) in enumerate(parsed):
        if number % _TEXTS_PER_REPORT == 0:
            done = 0.95 + 0.05 * number / len(texts)
            progress(done, f"Choosing senses: {number:,} of {len(texts):,}")
        mentions.append(
            [
                Span(words.spans[noun.first][0], words.spans[noun.last][1], concept)
                for noun in nouns
                if (concept := chooser.concept(words, noun))
            ]
        )
    return mentions


def _has_concept(wordnet: WordNet, noun: Noun) -> bool:
    return any(concept_of(wordnet, noun.lemma, sense) for sense in noun.senses[:_MOST_SENSES])


class SenseChooser:
    """Scores a sense by its log frequency plus the cosine between its gloss and the context.

    The context is the sum of the neighbours' word vectors. That is about as accurate as encoding
    each sentence, and the models need those vectors anyway.
    """

    def __init__(
        self,
        wordnet: WordNet,
        encoder: SentenceEncoder,
        parsed: Sequence[tuple[Words, list[Noun]]],
        progress: Progress,
    ) -> None:
        self._wordnet = wordnet
        vocabulary = {word for words, _ in parsed for word in words.lower if is_content_word(word)}
        ambiguous = {noun.senses for _, nouns in parsed for noun in nouns if len(noun.senses) > 1}
        glosses = {_gloss(sense) for senses in ambiguous for sense in senses[:_MOST_SENSES]}
        reference = wordnet.commonest_nouns(_REFERENCE_NOUNS)
        texts = sorted({*vocabulary, *glosses, *reference})
        self._vectors = dict(zip(texts, encoder.encode(texts, progress), strict=True))
        # All single words share a direction, which says nothing about a context.
        self._centre = self._rows(reference).mean(axis=0)

    def concept(self, words: Words, noun: Noun) -> str | None:
        """The likeliest concept if it is likely enough. Senses that share one add up."""
        support: dict[str | None, float] = defaultdict(float)
        for sense, probability in zip(noun.senses, self.probabilities(words, noun), strict=False):
            support[concept_of(self._wordnet, noun.lemma, sense)] += probability
        best = max(support, key=support.__getitem__)
        return best if support[best] >= _SURE_ENOUGH else None

    def probabilities(self, words: Words, noun: Noun) -> np.ndarray:
        """Of the noun's commonest senses."""
        senses = noun.senses[:_MOST_SENSES]
        if len(senses) == 1:
            return np.ones(1)
        scores = _log_frequencies(self._wordnet, noun.lemma, senses)
        before = words.lower[max(0, noun.first - _WINDOW) : noun.first]
        after = words.lower[noun.last + 1 : noun.last + 1 + _WINDOW]
        if neighbours := [word for word in before + after if is_content_word(word)]:
            context = self._rows(neighbours).mean(axis=0) - self._centre
            cosines = self._rows(map(_gloss, senses)) @ context / (np.linalg.norm(context) + 1e-9)
            scores = scores + _CONTEXT_WEIGHT * cosines
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    def _rows(self, texts: Iterable[str]) -> np.ndarray:
        return np.array([self._vectors[text] for text in texts])


def _gloss(sense: Synset) -> str:
    return f"{', '.join(sense.lemmas[:3]).replace('_', ' ')}: {sense.definition}"


@cache
def _log_frequencies(wordnet: WordNet, lemma: str, senses: tuple[Synset, ...]) -> np.ndarray:
    """Senses that were never counted still differ, by their order."""
    counts = [wordnet.sense_count(lemma, sense) for sense in senses]
    return np.log(counts + 1 / np.arange(1, len(senses) + 1))
