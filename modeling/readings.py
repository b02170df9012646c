"""What a model made of one document: its prediction, and where it looked."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Token:
    """A word or phrase, `text[start:end]` of its document."""

    text: str
    start: int
    end: int
    concept: str | None
    attention: float  # the paper's α; it sums to 1 over a document
    balance: float  # the paper's p: the concept's share of that attention, 0 without a concept


@dataclass(frozen=True)
class Reading:
    """The predicted label, its probability, and the tokens in document order."""

    label: str
    probability: float
    tokens: tuple[Token, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", tuple(self.tokens))

    def to_json(self) -> dict[str, Any]:
        """Tokens become rows, since a corpus has millions of them."""
        rows = [[t.text, t.start, t.end, t.concept, t.attention, t.balance] for t in self.tokens]
        return {"label": self.label, "probability": self.probability, "tokens": rows}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Reading":
        return cls(data["label"], data["probability"], tuple(Token(*row) for row in data["tokens"]))
