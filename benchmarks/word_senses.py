"""How often the tagger's sense is right, on the nouns of the Senseval and SemEval all-words tests.

FOLDER holds ALL.data.xml and ALL.gold.key.txt (Raganato et al. 2017). The files give each noun's
place and lemma, so this scores the choice of sense alone. The threshold comes from Senseval-2,
and the figures from the other four tests.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.progress import silent
from modeling.tagging.nouns import Noun, Words
from modeling.tagging.senses import SURE_ENOUGH, SenseChooser
from modeling.wordnet import WordNet, load_wordnet

DEVELOPMENT = "senseval2"
# Well over the .65 wanted: Senseval-2's nouns are less ambiguous than the other tests'.
DEVELOPMENT_COVERAGE = 0.75


def measure(folder: Path) -> dict[str, Any]:
    wordnet = load_wordnet()
    lines = (folder / "ALL.gold.key.txt").read_text(encoding="utf-8").splitlines()
    gold = {name: set(keys) for name, *keys in map(str.split, filter(str.strip, lines))}
    texts = [
        _read(text, wordnet) for text in ElementTree.parse(folder / "ALL.data.xml").iter("text")
    ]
    parsed = [(words, list(nouns.values())) for words, nouns in texts]
    chooser = SenseChooser(wordnet, SentenceEncoder(), parsed, silent)
    rows = []
    for words, nouns in texts:
        found = chooser.probabilities(words, list(nouns.values()))
        for (name, noun), probabilities in zip(nouns.items(), found, strict=True):
            chosen, first = noun.senses[probabilities.argmax()], noun.senses[0]
            right = [not gold[name].isdisjoint(s.sense_keys(noun.lemma)) for s in (chosen, first)]
            rows.append((name.startswith(DEVELOPMENT), probabilities.max(), *right))
    table = np.array(rows, dtype=float).reshape(-1, 4)
    development, test = table[table[:, 0] == 1], table[table[:, 0] == 0]
    if not len(development) or not len(test):
        raise ValueError(f"it needs nouns both from {DEVELOPMENT} and from another test")

    def at(threshold: float) -> dict[str, float]:
        kept = test[test[:, 1] >= threshold]
        precision = float(kept[:, 2].mean()) if len(kept) else 0.0
        return {"precision": precision, "coverage": len(kept) / len(test), "threshold": threshold}

    return {
        **at(float(np.quantile(development[:, 1], 1 - DEVELOPMENT_COVERAGE))),
        "nouns": len(test),
        "development_nouns": len(development),
        "accuracy": float(test[:, 2].mean()),
        "first_sense_accuracy": float(test[:, 3].mean()),
        "at_tagger_threshold": at(SURE_ENOUGH),
    }


def _read(text: ElementTree.Element, wordnet: WordNet) -> tuple[Words, dict[str, Noun]]:
    written, targets = "", []
    for token in text.iterfind("sentence/*"):
        start, written = len(written), f"{written}{token.text} "
        if token.tag == "instance" and token.get("pos") == "NOUN":
            targets.append((token.attrib["id"], token.attrib["lemma"].lower(), start, len(written)))
    words = Words(written)
    starts, nouns = [start for start, _ in words.spans], {}
    for name, lemma, start, end in targets:
        if not (senses := wordnet.senses(lemma)):
            raise ValueError(f"WordNet has no noun {lemma!r}")
        first, after = np.searchsorted(starts, [start, end])
        nouns[name] = Noun(int(first), int(after) - 1, lemma, tuple(senses))
    return words, nouns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        result = measure(options.folder)
    except (OSError, ValueError, KeyError, ElementTree.ParseError) as error:
        sys.exit(f"{options.folder} cannot be scored: {error}")
    print(json.dumps(result, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
