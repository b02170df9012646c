"""What KSAT made of one post, and that as an explanation for a rater."""

from dataclasses import dataclass
from textwrap import shorten

from modeling.ksat.scheme import Scheme, Step

_LONGEST_QUOTE = 240
_MOST_QUOTES = 4


@dataclass(frozen=True)
class Reading:
    """Plain JSON."""

    sentences: list[str]
    links: list[list[bool]]  # (sentences, concepts)
    cosines: list[list[float]]  # (fragments, concepts)
    evidence: list[int]  # (concepts,): the closest sentence, among the linked ones if any are
    layers: list[list[float]]  # (layers, outcomes): Eq. 1
    biases: list[float]  # (layers,): Eq. 2
    probabilities: list[float]  # (outcomes,): Eq. 3, normalised
    knowledge_share: float
    # See `contributions.py`. Readings stored by the first release lack these three.
    sentence_contributions: list[float] | None = None
    concept_contributions: list[float] | None = None
    decisive: list[bool] | None = None  # (concepts,): whether reversing it changes the answer

    @property
    def outcome(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def present(self) -> list[bool]:
        return [any(column) for column in zip(*self.links, strict=True)]


def steps_of(reading: Reading, scheme: Scheme) -> tuple[Step, ...]:
    return scheme.leaves[scheme.leaf_of(reading.present)].path


def follows_tree(reading: Reading, scheme: Scheme) -> bool:
    """Whether the concepts found lead to the outcome that KSAT chose. Nothing makes them."""
    return scheme.leaves[scheme.leaf_of(reading.present)].outcome == reading.outcome


def tree_is_reason(reading: Reading, scheme: Scheme) -> bool:
    """The steps lead to KSAT's answer, and reversing one of them would change that answer."""
    decisive = reading.decisive or [False] * len(scheme.concepts)
    return follows_tree(reading, scheme) and any(decisive[c] for c, _ in steps_of(reading, scheme))


def explain(reading: Reading, scheme: Scheme) -> str:
    """It never names an outcome, which would give away the answer of a simulation task."""
    by_sentence, by_concept = reading.sentence_contributions, reading.concept_contributions
    found = [number for number, present in enumerate(reading.present) if present]
    quoted = sorted({reading.evidence[number] for number in found})
    lines = []
    if by_sentence:
        weightiest = sorted(range(len(by_sentence)), key=lambda number: -abs(by_sentence[number]))
        quoted = sorted(weightiest[:_MOST_QUOTES])
        lines.append("How much each part adds to the model's confidence, in percentage points:")
    lines += [f"“{_quoted(reading.sentences[n])}”{_points(by_sentence, n)}" for n in quoted]
    concepts = [scheme.concepts[number].name + _points(by_concept, number) for number in found]
    lines.append(f"Concepts found: {', '.join(concepts) or 'none'}")
    if tree_is_reason(reading, scheme):
        steps = (
            f"{scheme.concepts[concept].name}? {'Yes' if present else 'No'}"
            for concept, present in steps_of(reading, scheme)
        )
        lines.append(f"Steps: {' → '.join(steps)}")
    return "\n".join(lines)


def signed_points(contribution: float) -> str:
    points = round(100 * contribution)
    return f"{points:+}".replace("-", "−") if points else "0"


def _points(contributions: list[float] | None, number: int) -> str:
    return f" ({signed_points(contributions[number])})" if contributions else ""


def _quoted(text: str) -> str:
    short = shorten(text, _LONGEST_QUOTE, placeholder="…")
    return text[:_LONGEST_QUOTE] + "…" if short == "…" else short  # a script without spaces
