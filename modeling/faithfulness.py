"""Does an explanation reflect its model? And two controls, which no model had a hand in.

Each measure is a fall in the probability of the predicted label (DeYoung et al. 2020):
comprehensiveness when the words shown are cut out, sufficiency when only they are left.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log
from random import Random
from typing import Any

import numpy as np

from modeling.catalog import MODELS
from modeling.classifier import Classifier
from modeling.explanations import SHOWN_WORDS, kinds_of, ranked_tokens
from modeling.readings import Reading
from modeling.tagging.documents import Document
from modeling.text import is_content_word, normalize


def control_words(documents: Sequence[Document], seed: int) -> list[dict[str, list[str]]]:
    """For each document, the words of each kind in `modeling.explanations.CONTROLS`."""
    counts = [Counter(filter(is_content_word, document.words)) for document in documents]
    spread, random = Counter(word for count in counts for word in count), Random(seed)
    rarity = {word: 1 + log((1 + len(counts)) / (1 + found)) for word, found in spread.items()}
    chosen = []
    for count in counts:
        weights = Counter({word: times * rarity[word] for word, times in count.items()})
        chosen.append(
            {
                "random-words": random.sample(list(count), min(SHOWN_WORDS, len(count))),
                "tfidf-keywords": [word for word, _ in weights.most_common(SHOWN_WORDS)],
            }
        )
    return chosen


def measure_faithfulness(
    classifier: Classifier,
    documents: Sequence[Document],
    readings: Sequence[Reading],
    controls: Sequence[Mapping[str, list[str]]] = (),
) -> list[dict[str, dict[str, float]]]:
    """For each document, the measures of each of the model's kinds, and of these controls."""
    predicted = [classifier.labels.index(reading.label) for reading in readings]
    whole = np.array([reading.probability for reading in readings])

    def falls(changed: list[Document]) -> list[float]:
        after = classifier.probabilities(changed)[np.arange(len(changed)), predicted]
        return (whole - after).round(4).tolist()

    def measures(shown: list[list[str]]) -> dict[str, Any]:
        return {
            name: falls(
                [
                    each.keeping(n for n, word in enumerate(each.words) if (word in words) == keep)
                    for each, words in zip(documents, shown, strict=True)
                ]
            )
            for name, keep in (("comprehensiveness", False), ("sufficiency", True))
        }

    kinds = kinds_of([classifier.model])
    ranked = [[normalize(token.text) for token in ranked_tokens(each)] for each in readings]
    by_count = {
        count: measures([words[:count] for words in ranked])
        for count in {kind.words for kind in kinds.values()}
    }
    extra = {}
    if MODELS[classifier.model].uses_concepts:
        extra["concepts removed"] = falls([each.without_concepts() for each in documents])
    columns = {name: by_count[kind.words] | extra for name, kind in kinds.items()}
    for name in controls[0] if controls else ():
        columns[name] = measures([each[name] for each in controls])
    return [
        {
            kind: {name: values[row] for name, values in found.items()}
            for kind, found in columns.items()
        }
        for row in range(len(documents))
    ]
