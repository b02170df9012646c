"""What every network takes and gives."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import cast

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from modeling.catalog import MODELS, Preset, look_up
from modeling.networks.batch import Batch
from modeling.networks.layers import Encoder


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build a network."""

    preset: Preset
    classes: int
    vectors: dict[str, Tensor]  # the starting tables, for "words" and perhaps "concepts"
    tuned: bool  # the fast CPU path, or stock PyTorch


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (documents, classes)
    attention: Tensor  # (tokens,) α
    balance: Tensor  # (tokens,) p


class Network(nn.Module):
    """Keeps an `Encoder` for each table of vectors in `encoders`, under the table's name."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.preset = blueprint.preset
        self.encoders = nn.ModuleDict(
            {
                name: Encoder(
                    vectors,
                    self.preset.gru_size,
                    dropout=self.preset.dropout,
                    tuned=blueprint.tuned,
                )
                for name, vectors in blueprint.vectors.items()
            }
        )

    def encoder(self, name: str) -> Encoder:
        return cast(Encoder, self.encoders[name])

    def forward(self, batch: Batch) -> Output:
        raise NotImplementedError

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        """What training minimises: the negative log-likelihood, unless a network adds to it."""
        return cross_entropy(self(batch).logits, labels)


def build_network(model: str, blueprint: Blueprint) -> Network:
    return resolve_name(look_up(MODELS, model, "model").network)(blueprint)
