"""The offline tagger: a noun's concept is the WordNet hypernym of its sense in context."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress, portion
from modeling.tagging.documents import Knowledge, Span
from modeling.tagging.hypernyms import name_concepts
from modeling.tagging.nouns import Noun, Words, find_nouns
from modeling.tagging.senses import MOST_SENSES, SURE_ENOUGH, SenseChooser
from modeling.wordnet import Synset, load_wordnet

_TEXTS_PER_REPORT = 500


def tag_with_wordnet(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    progress(0, "Reading WordNet")
    wordnet = load_wordnet()
    parsed = []
    for number, text in enumerate(texts):
        if number % _TEXTS_PER_REPORT == 0:
            progress(0.1 * number / len(texts), f"Finding nouns: {number:,} of {len(texts):,}")
        words = Words(text)
        parsed.append((words, list(find_nouns(words, wordnet))))

    senses = {key for _, nouns in parsed for noun in nouns for key in _sense_keys(noun)}
    concepts = name_concepts(wordnet, encoder, senses, portion(progress, 0.1, 0.25))
    parsed = [
        (words, [noun for noun in nouns if any(map(concepts.get, _sense_keys(noun)))])
        for words, nouns in parsed
    ]
    chooser = SenseChooser(wordnet, encoder, parsed, portion(progress, 0.25, 0.95))
    mentions = []
    for number, (words, nouns) in enumerate(parsed):
        if number % _TEXTS_PER_REPORT == 0:
            done = 0.95 + 0.05 * number / len(texts)
            progress(done, f"Choosing senses: {number:,} of {len(texts):,}")
        mentions.append(
            [
                Span(words.spans[noun.first][0], words.spans[noun.last][1], concept)
                for noun, odds in zip(nouns, chooser.probabilities(words, nouns), strict=True)
                if (concept := _sure_concept(noun, odds, concepts))
            ]
        )
    return mentions


def _sense_keys(noun: Noun) -> list[tuple[str, Synset]]:
    return [(noun.lemma, sense) for sense in noun.senses[:MOST_SENSES]]


def _sure_concept(
    noun: Noun, probabilities: np.ndarray, concepts: dict[tuple[str, Synset], str | None]
) -> str | None:
    """The likeliest concept if it is likely enough. Senses that share one add up."""
    support: dict[str | None, float] = defaultdict(float)
    for key, probability in zip(_sense_keys(noun), probabilities, strict=True):
        support[concepts[key]] += probability
    best = max(support, key=support.__getitem__)
    return best if support[best] >= SURE_ENOUGH else None
