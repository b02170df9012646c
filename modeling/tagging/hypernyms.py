"""Choosing the hypernym that a lay reader would know, and that says something."""

from functools import cache

from modeling.wordnet import Synset, WordNet

_MOST_STEPS = 5
_LIVING_CATEGORIES = (5, 13, 20)  # animals, food and plants: deep trees with learned names
_MOST_STEPS_ELSEWHERE = 2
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


@cache
def concept_of(wordnet: WordNet, lemma: str, sense: Synset) -> str | None:
    """The name of the nearest familiar hypernym, or None if a vague one comes first."""
    level = [sense]
    living = sense.category in _LIVING_CATEGORIES
    for _ in range(_MOST_STEPS if living else _MOST_STEPS_ELSEWHERE):
        parents = [wordnet.synset(offset) for synset in level for offset in synset.hypernyms]
        level = [parent for parent in parents if not _is_vague(wordnet, parent)]
        for parent in level:
            name = _familiar_name(wordnet, parent)
            if name and name != lemma:
                return name
    return None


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
