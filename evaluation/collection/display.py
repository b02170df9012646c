"""What a trial puts on the page. Whatever the design hides is dropped here, not in a template."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from evaluation.design.study import Design
from evaluation.studies.planning import PlannedTrial

# Without their document, highlights become a list as long as the KW-ATTN paper's.
LISTED_HIGHLIGHTS = 6
# Lighter weights, as a share of the document's heaviest, are not marked.
FAINTEST = 0.1
STRENGTHS = 3


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    # From -3 (strongly against the label) to 3. Zero is plain text.
    strength: int = 0


@dataclass(frozen=True)
class ShownExplanation:
    pieces: tuple[Piece, ...]
    # Only where the two sides of a pair explain different labels.
    label: str = ""

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


@dataclass(frozen=True)
class ShownTrial:
    id: int
    role: str
    expected: str
    label: str
    document: str
    explanations: list[ShownExplanation]

    @property
    def highlighted(self) -> bool:
        return any(piece.strength for each in self.explanations for piece in each.pieces)

    def words(self, design: Design) -> dict[str, str]:
        explained = any(each.pieces for each in self.explanations)
        return design.words if explained else design.unexplained_words


def shown_trial(trial_id: int, trial: PlannedTrial, design: Design) -> ShownTrial:
    content = trial.content or {
        "document": trial.item.text if trial.item else "",
        "explanations": [stimulus.content for stimulus in trial.stimuli],
    }
    explanations = content["explanations"]
    labels = [stimulus.label for stimulus in trial.stimuli]
    disagree = len(set(labels)) > 1
    # Highlights already are the document.
    needs_document = design.show_document and not all("highlights" in e for e in explanations)
    return ShownTrial(
        id=trial_id,
        role=trial.role,
        expected=trial.expected,
        label=trial.label if design.task_type.shows_label and not disagree else "",
        document=content["document"] if needs_document else "",
        explanations=[
            _shared(tuple(pieces(each, design.show_document)), labels[side] if disagree else "")
            for side, each in enumerate(explanations)
        ],
    )


@lru_cache(maxsize=4000)
def _shared(parts: tuple[Piece, ...], label: str) -> ShownExplanation:
    """Sittings stay in memory, so those that show the same explanation hold one copy of it."""
    return ShownExplanation(parts, label)


def pieces(content: dict, show_document: bool = True) -> list[Piece]:
    if "highlights" not in content:
        text = ", ".join(content["keywords"]) if "keywords" in content else content["text"]
        return [Piece(text)] if text else []
    spans = content["highlights"]
    heaviest = max((abs(weight) for _, weight in spans), default=0) or 1
    if show_document:
        return _plain_joined([Piece(text, _strength(weight / heaviest)) for text, weight in spans])
    listed: dict[str, Piece] = {}
    for text, weight in sorted(spans, key=lambda span: -abs(span[1])):
        if strength := _strength(weight / heaviest):
            listed.setdefault(text.casefold(), Piece(text, strength))
    top = list(listed.values())[:LISTED_HIGHLIGHTS]
    return [part for piece in top for part in (Piece(", "), piece)][1:]


def _plain_joined(parts: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for is_marked, group in groupby(parts, lambda piece: bool(piece.strength)):
        run = list(group)
        joined += run if is_marked else [Piece("".join(piece.text for piece in run))]
    return joined


def _strength(share: float) -> int:
    if abs(share) < FAINTEST:
        return 0
    return int(math.copysign(math.ceil(abs(share) * STRENGTHS), share))
