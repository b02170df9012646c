"""The words of the Senseval and SemEval all-words tests, in the files of Raganato et al. (2017)."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from modeling.tagging.terms import Term, Words
from modeling.wordnet import Synset, WordNet

DEVELOPMENT = "senseval2"


@dataclass(frozen=True)
class Passage:
    text: str
    words: Words
    terms: list[Term]  # with every sense of the lemma that the file gives
    gold: list[set[Synset]]  # for each term
    development: bool


def run_on_folder(work: Callable[[Path], dict[str, Any]], description: str | None) -> None:
    """The command line of a script that takes these files."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        result = work(options.folder)
    except (OSError, ValueError, KeyError, ElementTree.ParseError) as error:
        sys.exit(f"{options.folder} cannot be used: {error}")
    print(json.dumps(result, indent=None if options.json else 2))


def read_passages(
    folder: Path, wordnet: WordNet, unit: str = "text", part: str = "noun"
) -> list[Passage]:
    """One passage for each "text", or for each "sentence", that has a term to score."""
    lines = (folder / "ALL.gold.key.txt").read_text(encoding="utf-8").splitlines()
    keys = {name: set(found) for name, *found in map(str.split, filter(str.strip, lines))}
    elements = ElementTree.parse(folder / "ALL.data.xml").iter(unit)
    passages = (_passage(element.iter(), keys, wordnet, part) for element in elements)
    return [passage for passage in passages if passage.terms]


def _passage(
    tokens: Iterable[ElementTree.Element], keys: dict[str, set[str]], wordnet: WordNet, part: str
) -> Passage:
    text, targets = "", []
    for token in tokens:
        if token.tag in ("wf", "instance"):
            start, text = len(text), f"{text}{token.text} "
            if token.tag == "instance" and token.get("pos") == part.upper():
                lemma = token.attrib["lemma"].lower()
                targets.append((token.attrib["id"], lemma, start, len(text)))
    words = Words(text)
    starts, terms, gold = [start for start, _ in words.spans], [], []
    for name, lemma, start, end in targets:
        if not (senses := wordnet.senses(lemma, part)):
            raise ValueError(f"WordNet has no {part} {lemma!r}")
        first, after = np.searchsorted(starts, [start, end])
        terms.append(Term(int(first), int(after) - 1, lemma, tuple(senses)))
        gold.append({s for s in senses if not keys[name].isdisjoint(s.sense_keys(lemma))})
    development = any(name.startswith(DEVELOPMENT) for name, *_ in targets)
    return Passage(text, words, terms, gold, development)
