"""A corpus that needs no download: WordNet's definitions in ten everyday categories.

The concepts come from WordNet too, and a definition usually names its own hypernym. That
flatters KW-ATTN, so this corpus shows how the tools work, not how good the model is.
"""

import re

import pandas as pd

from modeling.text import is_content_word, normalize, word_spans
from modeling.wordnet import Synset, WordNet, load_wordnet

_DOCUMENTS_PER_TOPIC = 400
_MIN_WORDS = 7  # one more than an explanation shows, since a phrase joins two into one token
_MAX_WORDS = 16

# Each topic is everything below these (lemma, sense number) pairs.
_TOPICS = {
    "Animals": [("animal", 1)],
    "Plants": [("plant", 2)],
    "Food and drink": [("food", 2), ("nutriment", 1), ("beverage", 1), ("foodstuff", 2)],
    "The body": [("body_part", 1)],
    "Illness": [("ill_health", 1), ("symptom", 1)],
    "Places": [("region", 3), ("geological_formation", 1), ("body_of_water", 1), ("building", 1)],
    "Money": [("possession", 2), ("medium_of_exchange", 1)],
    "Clothing": [("clothing", 1), ("footwear", 2), ("fabric", 1)],
    "Vehicles": [("conveyance", 3)],
    "Music": [("music", 1), ("musical_instrument", 1), ("musical_notation", 1), ("musician", 1)],
}
# Strangers read these texts in a study.
_UNSUITABLE = re.compile(
    r"\b(sex|genital|penis|vagin|testi[sc]|erotic|prostitut|slave|negro)", re.I
)


def demo_corpus() -> pd.DataFrame:
    """`text` and `label`: the same rows on every call, those in the commonest words preferred."""
    wordnet = load_wordnet()
    definitions = []
    for topic, roots in _TOPICS.items():
        for lemma, number in roots:
            for synset in wordnet.descendants(wordnet.senses(lemma)[number - 1]):
                if words := _words_if_suitable(synset):
                    rare = sum(not _is_common(wordnet, word) for word in words) / len(words)
                    definitions.append((synset.definition, topic, rare))
    frame = pd.DataFrame(definitions, columns=["text", "label", "rare"]).drop_duplicates()
    frame = frame.drop_duplicates("text", keep=False)  # those that fall under two topics
    frame = frame.sort_values("rare", kind="stable").groupby("label").head(_DOCUMENTS_PER_TOPIC)
    return frame.sort_index()[["text", "label"]].reset_index(drop=True)


def _words_if_suitable(synset: Synset) -> set[str]:
    text = synset.definition
    if synset.has_usage_note or _UNSUITABLE.search(text):
        return set()
    words = set(filter(is_content_word, (normalize(text[a:b]) for a, b in word_spans(text))))
    return words if _MIN_WORDS <= len(words) <= _MAX_WORDS else set()


def _is_common(wordnet: WordNet, word: str) -> bool:
    return any(wordnet.usage(word).values())
