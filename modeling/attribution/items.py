"""Which of a corpus's documents a classifier explains, and what its labels are called."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from modeling.attribution.catalog import DEFAULT_ITEMS, LONGEST_LABEL, AttributionSettings
from modeling.attribution.classifier import HubClassifier
from modeling.attribution.words import SplitText
from modeling.errors import ModelingError
from modeling.progress import Progress
from modeling.splits import held_out_rows, one_of_each_group
from modeling.text import duplicate_key

_READ_TOGETHER = 64
# The search for a rare label ends after this many documents for each item.
_READ_PER_ITEM = 20


@dataclass(frozen=True)
class Labels:
    names: list[str]  # for raters, in the model's order
    in_corpus: dict[str, int]  # the model's label behind each of the corpus's that it knows


@dataclass(frozen=True)
class Prediction:
    row: int
    text: SplitText
    label: int
    probability: float
    true_label: int | None

    @property
    def mistaken(self) -> bool:
        return self.true_label not in (None, self.label)


def match_labels(own: list[str], given: list[str], corpus: list[str]) -> Labels:
    """The corpus may use the given names, the model's own in any case, or its numbers from 0."""
    if given and len(given) != len(own):
        raise ModelingError(
            f"The model has {len(own)} labels ({', '.join(own[:10])}), but {len(given)} names "
            "were given. Give one for each, in that order."
        )
    names = list(given) or [name[:LONGEST_LABEL] for name in own]
    known = {name.casefold(): number for each in (own, names) for number, name in enumerate(each)}
    matched = {label: known[label.casefold()] for label in corpus if label.casefold() in known}
    if len(matched) < 2:
        numbers = {str(number): number for number in range(len(own))}
        return Labels(names, numbers if set(corpus) == set(numbers) else {})
    if not given:  # raters then read the corpus's "Positive", and not the model's "POSITIVE"
        for label, number in matched.items():
            names[number] = label
    return Labels(names, matched)


def draw_items(
    classifier: HubClassifier,
    corpus: pd.DataFrame,
    labels: Labels,
    settings: AttributionSettings,
    progress: Progress,
) -> tuple[list[Prediction], list[str]]:
    """Random documents, evenly over the predicted labels, with notes on how they were drawn."""
    if settings.mistakes and not labels.in_corpus:
        raise ModelingError(
            f"The corpus's labels are not the model's ({', '.join(labels.names[:10])}), so its "
            "mistakes cannot be told. Name its labels as the corpus does, or ask for no mistakes."
        )
    size = settings.items or DEFAULT_ITEMS
    wrong = round(size * settings.mistakes)
    quota = -(-(size - wrong) // (len(labels.in_corpus) or len(labels.names)))
    pools: dict[bool, list[Prediction]] = {False: [], True: []}
    counts: Counter[int] = Counter()
    for done, each in enumerate(_predictions(classifier, corpus, labels, settings.seed), start=1):
        pools[each.mistaken].append(each)
        counts[each.label] += not each.mistaken
        even = sum(min(count, quota) for count in counts.values())
        progress(min(even / size, 1), f"Classifying documents: {done:,}")
        enough = len(pools[False]) >= size - wrong and len(pools[True]) >= wrong
        if enough and (even >= size - wrong or done >= _READ_PER_ITEM * size):
            break
    chosen = _in_turn(pools[False])[: size - wrong] + _in_turn(pools[True])[:wrong]
    if not chosen or len(pools[True]) < wrong or len(chosen) < (settings.items or 0):
        found = f"{len(pools[False]):,} distinct documents can be explained"
        if labels.in_corpus:
            found += f" that the model gets right, and {len(pools[True]):,} that it gets wrong"
        raise ModelingError(
            f"Only {found}. Items are drawn from {_source(corpus)}. "
            "Ask for fewer items or mistakes, or add documents."
        )
    return sorted(chosen, key=lambda each: each.row), _notes(chosen, corpus, labels)


def _predictions(
    classifier: HubClassifier, corpus: pd.DataFrame, labels: Labels, seed: int
) -> Iterator[Prediction]:
    """In random order, and lazily, since a corpus can be far larger than its sample."""
    rows = corpus.reset_index(drop=True).iloc[held_out_rows(corpus)]
    rows = rows.sample(frac=1, random_state=seed)
    if labels.in_corpus:
        rows = rows[rows["label"].isin(list(labels.in_corpus))]
    rows = one_of_each_group(rows[~rows["text"].map(duplicate_key).duplicated()])
    texts = zip(rows.index.tolist(), map(classifier.split, rows["text"]), strict=True)
    with_words = ((row, text) for row, text in texts if text.spans)
    while batch := list(islice(with_words, _READ_TOGETHER)):
        probabilities = classifier.read([text.pieces for _, text in batch]).sigmoid().numpy()
        for (row, text), found in zip(batch, probabilities, strict=True):
            truth = labels.in_corpus.get(rows["label"][row])
            yield Prediction(row, text, int(found.argmax()), float(found.max()), truth)


def _in_turn(pool: list[Prediction]) -> list[Prediction]:
    """The labels take turns, for as long as each has any."""
    labels = pd.Series([each.label for each in pool])
    return [pool[row] for row in np.argsort(labels.groupby(labels).cumcount(), kind="stable")]


def _source(corpus: pd.DataFrame) -> str:
    source = "the corpus's test split" if "split" in corpus else "the corpus"
    return f"{source}, at most one from each group" if "group" in corpus else source


def _notes(chosen: list[Prediction], corpus: pd.DataFrame, labels: Labels) -> list[str]:
    counts = Counter(labels.names[each.label] for each in chosen)
    tally = ", ".join(f"{name} ({count})" for name, count in sorted(counts.items()))
    notes = [
        f"The items were drawn at random from {_source(corpus)}. "
        f"The model's labels for them are: {tally}."
    ]
    if not labels.in_corpus:
        notes.append(
            "The corpus does not use the model's labels, so the items have no true label, and the "
            "model may be wrong about some."
        )
    elif wrong := sum(each.mistaken for each in chosen):
        notes.append(f"The model is wrong about {wrong} of the {len(chosen)} items.")
    else:
        notes.append("Only documents that the model gets right were drawn.")
    if cut := sum(each.text.text != corpus["text"].iloc[each.row] for each in chosen):
        notes.append(f"Documents that were cut to the opening that the model can read: {cut}.")
    if nameless := [name for name in counts if re.fullmatch(r"LABEL_\d+", name)]:
        notes.append(f"Raters see labels such as {nameless[0]}, since no names were given to them.")
    return notes
