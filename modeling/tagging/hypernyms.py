"""Choosing the hypernym that a lay reader would know, and that says something."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress
from modeling.tagging.terms import Term
from modeling.vocabulary import spelled_out
from modeling.wordnet import Synset, WordNet

_SURE_FOR_A_NOUN, _SURE_ELSEWHERE = 0.55, 0.62
_CLEARLY_SURER = 0.1
# Cosines, on the default encoder's scale.
_LOOSELY_LINKED, _LINKED, _WELL_LINKED, _CLOSELY_LINKED = 0.15, 0.3, 0.35, 0.5
_USES_OF_A_KNOWN_PHRASE = 2
_MOST_STEPS = 7
_LIVING_CATEGORIES = (5, 8, 13, 20)  # animals, body, food, plants: deep trees with learned names
_MOST_STEPS_ELSEWHERE = 3
_MOST_STEPS_TO_A_NOUN = 2  # from a verb or an adjective; a familiar act may be one further
_SHALLOWEST = 4  # the number of links from "entity"
_ARTIFACT, _COMMUNICATION = 6, 10
_LETTERS_OF_A_STEM = 5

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
# True in WordNet's own sense of the name, which is not the one that a reader thinks of.
_MISLEADING = """
abstraction agent ancestor array article bad beginning center commoner complex_number curiosity
bottom direction equivalent evidence formation good head hoop labor medical_man national ordering
peer port rational_number reading real_number rest_day spacing stake standard strip unfortunate
vessel white
"""
_MISLEADING_NAMES = frozenset(_MISLEADING.split())
# An adjective gets only a scale. Other attributes name one pole: "rude as good manners".
_SCALES = """
age body_weight color depth distance height length price shape size smell sound speed strength taste
temperature thickness timing weight width
"""
_SCALE_NAMES = frozenset(_SCALES.split())
_ACTS = """
biological_process commerce communication cooking crime education exercise improvement investigation
journey legal_process military_action movement natural_process payment recreation sport transaction
"""
_ACT_NAMES = frozenset(_ACTS.split())


class Concept(NamedTuple):
    synset: Synset
    name: str


class _Options(NamedTuple):
    concepts: list[Concept]  # the most closely linked with the term first
    senses_under: np.ndarray  # (concepts, senses): 1 where the sense lies under the concept


class ConceptChooser:
    """Gives a term the most specific familiar hypernym that is sure enough.

    A concept can be sure where the sense is not: the probabilities of all senses under it add up.
    WordNet is right that a tire is a hoop and money a standard, but nobody says so. The encoder
    has read how people write, so the cosine of the two names must also link them.
    """

    def __init__(
        self,
        wordnet: WordNet,
        encoder: SentenceEncoder,
        terms: Collection[Term],
        progress: Progress,
    ) -> None:
        self._wordnet = wordnet
        keys = {term.key for term in terms}
        names = {
            name
            for lemma, senses in keys
            for sense in senses
            for concept, _ in _familiar_hypernyms(wordnet, sense)
            for name in (lemma, concept.name)
        }
        texts = sorted(names)
        vectors = encoder.encode([*map(spelled_out, texts)], progress)
        self._vectors = dict(zip(texts, vectors, strict=True))
        self._options = {key: self._options_of(*key) for key in keys}

    def has_options(self, term: Term) -> bool:
        return bool(self._options[term.key].concepts)

    def choose(self, term: Term, probabilities: np.ndarray) -> Concept | None:
        """From the probabilities of the term's commonest senses."""
        concepts, senses_under = self._options[term.key]
        sure_enough = _SURE_FOR_A_NOUN if term.senses[0].kind == "n" else _SURE_ELSEWHERE
        support = senses_under @ probabilities
        if not concepts or support.max() < sure_enough:
            return None
        # A broader concept takes a narrower one's place only where it is clearly surer.
        needed = max(sure_enough, support.max() - _CLEARLY_SURER)
        sure = [concept for concept, p in zip(concepts, support, strict=True) if p >= needed]
        broader = {each for concept in sure for each in self._wordnet.ancestors(concept.synset)}
        return next(concept for concept in sure if concept.synset not in broader)

    def _options_of(self, lemma: str, senses: tuple[Synset, ...]) -> _Options:
        links = {}
        for sense in senses:
            for concept, needed in _familiar_hypernyms(self._wordnet, sense):
                link = float(self._vectors[lemma] @ self._vectors[concept.name])
                if link >= needed and not _repeats(lemma, concept.name):
                    links[concept] = link
        concepts = sorted(links, key=links.__getitem__, reverse=True)
        under = [[c.synset in self._wordnet.ancestors(sense) for sense in senses] for c in concepts]
        return _Options(concepts, np.array(under, dtype=float).reshape(-1, len(senses)))


def _repeats(lemma: str, name: str) -> bool:
    """Whether the name is only another form of the word, as "questioning" is of "question"."""
    if "_" in lemma + name:
        return lemma == name
    return name.startswith(lemma[:_LETTERS_OF_A_STEM])


@cache
def _familiar_hypernyms(wordnet: WordNet, sense: Synset) -> list[tuple[Concept, float]]:
    """Each with the cosine that it needs."""
    if sense.has_usage_note:
        return []
    found = []
    for ancestor, steps in wordnet.ancestors(sense).items():
        # WordNet files a web site under computers, and so under machines.
        misfiled = (sense.category, ancestor.category) == (_COMMUNICATION, _ARTIFACT)
        if ancestor.kind != "n" or misfiled:
            continue
        if not (named := _name_and_link(wordnet, ancestor, steps, sense.category)):
            continue
        name, needed = named
        near = steps <= _MOST_STEPS_TO_A_NOUN + (name in _ACT_NAMES)
        if sense.kind == "n" and not sense.is_instance:
            found.append((Concept(ancestor, name), needed))
        elif sense.is_instance or (near and _suits(sense, name)):
            # WordNet's Toyota is a city, but a writer's seldom is. Verbs' links are loose too.
            found.append((Concept(ancestor, name), max(needed, _WELL_LINKED)))
    return found


def _suits(sense: Synset, name: str) -> bool:
    return sense.kind == "v" or name in _SCALE_NAMES


def _name_and_link(
    wordnet: WordNet, ancestor: Synset, steps: int, category: int
) -> tuple[str, float] | None:
    if everyday := _everyday_names(wordnet).get(ancestor):
        return everyday, _LOOSELY_LINKED
    living = category in _LIVING_CATEGORIES
    if steps > (_MOST_STEPS if living else _MOST_STEPS_ELSEWHERE) or _is_vague(wordnet, ancestor):
        return None
    name = _familiar_name(wordnet, ancestor)
    if not name or name in _MISLEADING_NAMES:
        return None
    # Common words can make up a term of art: "false fruit", "plant organ".
    if "_" not in name or wordnet.sense_count(name, ancestor) >= _USES_OF_A_KNOWN_PHRASE:
        return name, _LINKED
    return None if living else (name, _CLOSELY_LINKED)


@cache
def _everyday_names(wordnet: WordNet) -> dict[Synset, str]:
    table = files("modeling.tagging").joinpath("everyday_concepts.txt").read_text(encoding="utf-8")
    names = {}
    for key, *renamed in (line.split() for line in table.splitlines() if line[0] != "#"):
        lemma = key.partition("%")[0]
        for sense in wordnet.senses(lemma):
            if key in sense.sense_keys(lemma):
                names[sense] = renamed[0] if renamed else lemma
    return names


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
