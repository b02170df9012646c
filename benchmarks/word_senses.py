"""How often the tagger's concept is right, on the Senseval and SemEval all-words tests.

FOLDER holds ALL.data.xml and ALL.gold.key.txt (Raganato et al. 2017). A concept counts only if the
tagger would show it, and is right when it is an ancestor of a gold sense. The files give each
word's place and lemma; `from_raw_text` leaves finding them to the tagger too. Senseval-2 is for
tuning, and the figures are from the other four tests.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.sense_tests import DEVELOPMENT, Passage, read_passages, run_on_folder
from modeling.encoder import SentenceEncoder
from modeling.progress import silent
from modeling.tagging.hypernyms import Concept, ConceptChooser
from modeling.tagging.senses import SenseChooser
from modeling.tagging.wordnet_tagger import find_concepts
from modeling.wordnet import Synset, load_wordnet

# For the figures of the senses themselves. Senseval-2's nouns are less ambiguous than the others.
DEVELOPMENT_COVERAGE = 0.75


class Verdict(NamedTuple):
    development: bool
    gold: set[Synset]
    probability: float  # of the likeliest sense
    sense_right: bool
    first_sense_right: bool
    concept: Concept | None
    first_senses_concept: Concept | None


def measure(folder: Path) -> dict[str, Any]:
    wordnet, encoder = load_wordnet(), SentenceEncoder()
    passages = {part: read_passages(folder, wordnet, part=part) for part in ("noun", "verb", "adj")}
    verdicts = _judge(passages["noun"], encoder)
    development = [each for each in verdicts if each.development]
    test = [each for each in verdicts if not each.development]
    if not development or not test:
        raise ValueError(f"it needs nouns both from {DEVELOPMENT} and from another test")
    shown = [each for each in test if each.concept]
    names = Counter(each.concept.name for each in test if each.concept)
    threshold = np.quantile([each.probability for each in development], 1 - DEVELOPMENT_COVERAGE)
    sure = [each.sense_right for each in test if each.probability >= threshold]
    raw = {
        part: _from_raw_text([each for each in found if not each.development], encoder)
        for part, found in passages.items()
    }
    return {
        **_figures([(each.concept, each.gold) for each in test]),
        "first_sense_on_the_same_nouns": _figures(
            [(each.first_senses_concept, each.gold) for each in shown]
        ),
        "first_sense": _figures([(each.first_senses_concept, each.gold) for each in test]),
        "development": _figures([(each.concept, each.gold) for each in development]),
        "from_raw_text": raw,
        "distinct_concepts": len(names),
        "commonest_concepts": dict(names.most_common(10)),
        "nouns": len(test),
        "development_nouns": len(development),
        "precision": _share(sure),
        "coverage": len(sure) / len(test),
        "threshold": float(threshold),
        "accuracy": _share([each.sense_right for each in test]),
        "first_sense_accuracy": _share([each.first_sense_right for each in test]),
    }


def _judge(passages: list[Passage], encoder: SentenceEncoder) -> list[Verdict]:
    wordnet = load_wordnet()
    senses = SenseChooser(wordnet, encoder, [(p.words, p.terms) for p in passages], silent)
    concepts = ConceptChooser(wordnet, encoder, [t for p in passages for t in p.terms], silent)
    return [
        Verdict(
            passage.development,
            gold,
            probabilities.max(),
            term.senses[probabilities.argmax()] in gold,
            term.senses[0] in gold,
            concepts.choose(term, probabilities),
            concepts.choose(term, np.eye(len(probabilities))[0]),
        )
        for passage in passages
        for term, gold, probabilities in zip(
            passage.terms,
            passage.gold,
            senses.probabilities(passage.words, passage.terms),
            strict=True,
        )
    ]


def _from_raw_text(passages: list[Passage], encoder: SentenceEncoder) -> dict[str, float]:
    """A word that the tagger reads as part of a longer phrase counts as having no concept."""
    tagged = find_concepts([each.text for each in passages], encoder, silent)
    shown: list[Any] = []
    for passage, (_, found) in zip(passages, tagged, strict=True):
        at = {(term.first, term.last): concept for term, concept in found.items()}
        shown += zip((at.get((t.first, t.last)) for t in passage.terms), passage.gold, strict=True)
    return _figures(shown)


def _figures(shown: Sequence[tuple[Concept | None, set[Synset]]]) -> dict[str, float]:
    ancestors = load_wordnet().ancestors
    right = [any(c.synset in ancestors(sense) for sense in gold) for c, gold in shown if c]
    return {"concept_precision": _share(right), "concept_coverage": len(right) / max(1, len(shown))}


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / max(1, len(flags))


if __name__ == "__main__":
    run_on_folder(measure, __doc__)
