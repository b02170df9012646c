"""What KSAT made of one post, and that as an explanation for a rater."""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import shorten

from modeling.ksat.scheme import Scheme, Step

_LONGEST_QUOTE = 240


@dataclass(frozen=True)
class Reading:
    """Plain JSON."""

    sentences: list[str]
    links: list[list[bool]]  # (sentences, concepts)
    cosines: list[list[float]]  # (fragments, concepts)
    evidence: list[int]  # (concepts,): of a concept's linked sentences, the closest to it
    layers: list[list[float]]  # (layers, outcomes): Eq. 1
    biases: list[float]  # (layers,): Eq. 2
    probabilities: list[float]  # (outcomes,): Eq. 3, normalised
    knowledge_share: float

    @property
    def outcome(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def present(self) -> list[bool]:
        return [any(column) for column in zip(*self.links, strict=True)]


def departures(reading: Reading, scheme: Scheme) -> list[Step]:
    """The fewest answers to the tree's questions that must differ to reach KSAT's outcome."""
    present = reading.present
    paths = (leaf.path for leaf in scheme.leaves if leaf.outcome == reading.outcome)
    return min(
        ([(c, needed) for c, needed in path if present[c] != needed] for path in paths), key=len
    )


def follows_tree(reading: Reading, scheme: Scheme) -> bool:
    """Whether the concepts found lead to the outcome that KSAT chose. Nothing makes them."""
    return not departures(reading, scheme)


def explain(reading: Reading, scheme: Scheme) -> str:
    """It never names an outcome, which would give away the answer of a simulation task."""

    def worded(steps: Iterable[Step]) -> list[str]:
        return [f"{scheme.concepts[c].name}? {'Yes' if found else 'No'}" for c, found in steps]

    present = reading.present
    steps = worded(scheme.leaves[scheme.leaf_of(present)].path)
    verdict = "The model's answer agrees with these steps."
    if changed := worded(departures(reading, scheme)):
        verdict = f"The model overruled these steps. Its answer would need: {', '.join(changed)}"
    shown_by: dict[str, list[str]] = {}
    for number, concept in enumerate(scheme.concepts):
        if present[number]:
            sentence = reading.sentences[reading.evidence[number]]
            shown_by.setdefault(sentence, []).append(concept.name)
    found = [f"{', '.join(names)}: “{_quoted(text)}”" for text, names in shown_by.items()]
    percent = round(100 * reading.knowledge_share)
    return "\n".join(
        [
            *(found or ["No concept was found."]),
            f"Steps: {' → '.join(steps)}",
            verdict,
            # KCLS reads the sentences too, so its share is not the concepts' alone.
            f"Weight: {percent}% concepts and text together, {100 - percent}% the text alone",
        ]
    )


def _quoted(text: str) -> str:
    short = shorten(text, _LONGEST_QUOTE, placeholder="…")
    return text[:_LONGEST_QUOTE] + "…" if short == "…" else short  # a script without spaces
