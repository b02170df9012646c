"""Choosing the hypernym that a lay reader would know, and that says something."""

from collections.abc import Collection
from functools import cache

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress
from modeling.vocabulary import spelled_out
from modeling.wordnet import Synset, WordNet

_LINKED, _CLOSELY_LINKED = 0.38, 0.5  # cosines, on the default encoder's scale
_USES_OF_A_KNOWN_PHRASE = 2
_MOST_STEPS = 7
_LIVING_CATEGORIES = (5, 8, 13, 20)  # animals, body, food, plants: deep trees with learned names
_MOST_STEPS_ELSEWHERE = 3
_SHALLOWEST = 4  # the number of links from "entity"

# Deep enough in the tree, but true of nearly anything. Matched against a synset's first lemma.
_VAGUE = """
ability act action activity amount area arrangement artifact attitude basic_cognitive_process being
body category change change_of_state characteristic class cognition cognitive_state collection
commodity component concept condition consumer_goods content covering creation definite_quantity
degree difficulty element event extremity fact facility feature form fundamental_quantity
group_action happening higher_cognitive_process idea indefinite_quantity information
instrumentality item kind language_unit line living_thing location magnitude magnitude_relation
means message natural_object object organism part phenomenon physical_property piece point position
possession process property quality quantity region relation representation section series set
situation social_group speech_act state status system thing type unit whole work
"""
_VAGUE_NAMES = frozenset(_VAGUE.split())


def name_concepts(
    wordnet: WordNet,
    encoder: SentenceEncoder,
    senses: Collection[tuple[str, Synset]],
    progress: Progress,
) -> dict[tuple[str, Synset], str | None]:
    """For each lemma and sense, the nearest familiar hypernym that readers link with the word.

    WordNet is right that a tire is a hoop and money a standard, but nobody says so. The encoder
    has read how people write, so the cosine of the two names decides.
    """
    candidates = {key: _familiar_hypernyms(wordnet, *key) for key in senses}
    names = {name for found in candidates.values() for name, _ in found}
    names.update(lemma for (lemma, _), found in candidates.items() if found)
    texts = sorted(names)
    vectors = dict(zip(texts, encoder.encode([*map(spelled_out, texts)], progress), strict=True))
    return {
        (lemma, sense): next(
            (name for name, needed in found if vectors[lemma] @ vectors[name] >= needed), None
        )
        for (lemma, sense), found in candidates.items()
    }


@cache
def _familiar_hypernyms(wordnet: WordNet, lemma: str, sense: Synset) -> list[tuple[str, float]]:
    """Nearest first and as far as a vague one, each with the cosine that it needs."""
    level, found = [sense], []
    living = sense.category in _LIVING_CATEGORIES
    for _ in range(_MOST_STEPS if living else _MOST_STEPS_ELSEWHERE):
        parents = [wordnet.synset(offset) for synset in level for offset in synset.hypernyms]
        level = [parent for parent in parents if not _is_vague(wordnet, parent)]
        for parent in level:
            name = _familiar_name(wordnet, parent)
            if not name or name == lemma:
                continue
            # Common words can make up a term of art: "false fruit", "plant organ".
            if "_" not in name or wordnet.sense_count(name, parent) >= _USES_OF_A_KNOWN_PHRASE:
                found.append((name, _LINKED))
            elif not living:
                found.append((name, _CLOSELY_LINKED))
    return found


def _is_vague(wordnet: WordNet, synset: Synset) -> bool:
    return synset.lemmas[0] in _VAGUE_NAMES or _depth(wordnet, synset) < _SHALLOWEST


@cache
def _depth(wordnet: WordNet, synset: Synset) -> int:
    parents = map(wordnet.synset, synset.hypernyms)
    return max((1 + _depth(wordnet, parent) for parent in parents), default=0)


@cache
def _familiar_name(wordnet: WordNet, synset: Synset) -> str | None:
    """A name in common words that, standing alone, is read in this very sense."""
    if synset.has_usage_note:
        return None
    for name in map(str.lower, synset.lemmas[:2]):
        parts = name.split("_")
        if name in _VAGUE_NAMES or len(parts) > 2:
            continue
        if len(parts) == 2:
            familiar = all(max(wordnet.usage(part).values(), default=0) >= 3 for part in parts)
        else:
            count, total = wordnet.sense_count(name, synset), wordnet.lemma_count(name)
            familiar = count >= 1 and total >= 2 and count >= total / 4
        if familiar:
            return name
    return None
