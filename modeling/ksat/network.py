"""The KSAT network: Equations 1 to 3 of the paper."""

from dataclasses import dataclass
from math import sqrt

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, logsigmoid

from modeling.ksat.scheme import Scheme

HEADS = 4
INNER_WIDTH = 96  # of the queries, keys and values; Z keeps the encoder's width
DROPOUT = 0.1
_FIRST_STEERING = 2.0


@dataclass(frozen=True)
class Posts:
    """A padded batch. Every post has at least one sentence."""

    states: Tensor  # (posts, sentences, depths, width); the last depth is the sentence's vector
    links: Tensor  # (posts, sentences, concepts), 0 or 1
    mask: Tensor  # (posts, sentences), False on padding


class Network(nn.Module):
    """What the training loop needs. `forward` gives logits, as (posts, outcomes)."""

    def loss(self, posts: Posts, outcomes: Tensor) -> Tensor:
        return cross_entropy(self(posts), outcomes)


def kg_bias(parts: Tensor, links: Tensor, mask: Tensor, epsilon: float) -> Tensor:
    """Eq. 2: −Σ over pairs of ‖Z_KCLS[S_i] − Z_KCLS[S_j]‖² / (hamming(C_i, C_j) + ε).

    parts: (posts, sentences, width). The result is (posts,).
    """
    products = parts @ parts.mT  # (posts, sentences, sentences)
    norms = products.diagonal(dim1=1, dim2=2)
    squared = (norms[:, :, None] + norms[:, None] - 2 * products).clamp(min=0)
    hamming = links @ (1 - links).mT + (1 - links) @ links.mT
    pairs = (mask[:, :, None] & mask[:, None]).triu(diagonal=1)
    return -(pairs * squared / (hamming + epsilon)).sum(dim=(1, 2))


def layer_log_probabilities(
    weight: Tensor, alpha: Tensor, kcls: Tensor, cls: Tensor, bias: Tensor
) -> Tensor:
    """Eq. 1: log σ(Wᵀ(α Z_KCLS + (1 − α) Z_CLS) + KG_bias), as (posts, outcomes)."""
    return logsigmoid((alpha * kcls + (1 - alpha) * cls) @ weight + bias[:, None])


def product_of_layers(log_probabilities: Tensor) -> Tensor:
    """Eq. 3, in logs and normalised: (posts, layers, outcomes) to (posts, outcomes)."""
    return log_probabilities.sum(dim=1).log_softmax(dim=1)


@dataclass(frozen=True)
class LayerOutput:
    log_probabilities: Tensor  # (posts, outcomes)
    bias: Tensor  # (posts,)
    cls: Tensor  # (posts, width)
    kcls: Tensor  # (posts, width)
    parts: Tensor  # (posts, sentences, width): Z_KCLS[S_i]


class Layer(nn.Module):
    """Self-attention over [CLS, KCLS, sentences], for one outcome's context."""

    context: Tensor

    def __init__(
        self, context: list[int], concepts: Tensor, outcomes: int, alpha: float | None
    ) -> None:
        super().__init__()
        width = concepts.shape[1]
        self.register_buffer("context", torch.tensor(context))
        # A concept adds one vector to KCLS where it is present, and another where it is absent.
        self.present = nn.Parameter(concepts[context].clone())
        self.absent = nn.Parameter(torch.zeros(len(context), width))
        self.steering = nn.Parameter(torch.full((len(context), HEADS), _FIRST_STEERING))
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * INNER_WIDTH)
        self.out = nn.Linear(INNER_WIDTH, width, bias=False)
        self.dropout = nn.Dropout(DROPOUT)
        self.weight = nn.Parameter(torch.randn(width, outcomes) / sqrt(width))
        self.alpha_logit = nn.Parameter(torch.zeros(()))
        self.fixed_alpha = alpha

    @property
    def alpha(self) -> Tensor:
        learned = self.alpha_logit.sigmoid()
        return learned if self.fixed_alpha is None else torch.full_like(learned, self.fixed_alpha)

    def forward(
        self, cls: Tensor, sentences: Tensor, posts: Posts, epsilon: float | None
    ) -> tuple[LayerOutput, Tensor]:
        """Also gives the sentences' new states. Without `epsilon` there is no KG bias."""
        links = posts.links[:, :, self.context]  # (posts, sentences, context)
        found = links.amax(dim=1)
        kcls = (found @ self.present + (1 - found) @ self.absent) / len(self.context)
        tokens = torch.cat([cls[:, None], kcls[:, None], sentences], dim=1)
        projected = self.query_key_value(self.dropout(self.norm(tokens)))
        query, key, value = projected.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Only sentences are attended to, so no knowledge reaches CLS, here or in a later layer.
        key, value = key[:, :, 2:], value[:, :, 2:]
        scores = query @ key.mT / sqrt(key.shape[-1])  # (posts, heads, tokens, sentences)
        scores[:, :, 1] += (links @ self.steering).mT
        attention = scores.masked_fill(~posts.mask[:, None, None], -torch.inf).softmax(dim=-1)
        # Z stays near unit length, as sentence vectors are, which keeps the bias near the logits.
        scale = 1 / sqrt(tokens.shape[-1])
        tokens = tokens + scale * self.out((attention @ value).transpose(1, 2).flatten(2))
        parts = scale * self.out((attention[:, :, 1, :, None] * value).transpose(1, 2).flatten(2))
        cls, kcls = tokens[:, 0], tokens[:, 1]  # kcls is its start plus the sum of `parts`
        bias = cls.new_zeros(len(cls))
        if epsilon is not None:
            bias = kg_bias(parts, posts.links, posts.mask, epsilon)
        scored = layer_log_probabilities(self.weight, self.alpha, kcls, cls, bias)
        return LayerOutput(scored, bias, cls, kcls, parts), tokens[:, 2:]


class Ksat(Network):
    """One unshared layer for each outcome, stacked in the scheme's order."""

    def __init__(
        self,
        scheme: Scheme,
        concepts: Tensor,
        *,
        epsilon: float | None,
        bias_weight: float,
        alpha: float | None = None,
    ) -> None:
        super().__init__()
        count = len(scheme.outcomes)
        self.layers = [Layer(scheme.context(each), concepts, count, alpha) for each in range(count)]
        self._registered = nn.ModuleList(self.layers)
        self.cls = nn.Parameter(torch.randn(concepts.shape[1]) / concepts.shape[1])
        self.epsilon, self.bias_weight = epsilon, bias_weight

    def through_layers(self, posts: Posts) -> list[LayerOutput]:
        sentences = posts.states[:, :, -1]
        cls, outputs = self.cls.expand(len(sentences), -1), []
        for layer in self.layers:
            output, sentences = layer(cls, sentences, posts, self.epsilon)
            cls = output.cls
            outputs.append(output)
        return outputs

    def forward(self, posts: Posts) -> Tensor:
        return self.combined(self.through_layers(posts))

    @staticmethod
    def combined(outputs: list[LayerOutput]) -> Tensor:
        return product_of_layers(torch.stack([each.log_probabilities for each in outputs], dim=1))

    def loss(self, posts: Posts, outcomes: Tensor) -> Tensor:
        """Cross-entropy nearly cancels the bias, so its negated mean over pairs is a penalty."""
        outputs, count = self.through_layers(posts), posts.mask.sum(dim=1)
        pairs = (count * (count - 1) / 2).clamp(min=1)
        penalty = -(torch.stack([each.bias for each in outputs]) / pairs).mean()
        return cross_entropy(self.combined(outputs), outcomes) + self.bias_weight * penalty

    def knowledge_share(self, outputs: list[LayerOutput]) -> Tensor:
        """Of all that moves the predicted outcome's logits from the others', the part in KCLS."""
        predicted = self.combined(outputs).argmax(dim=1, keepdim=True)

        def push(layer: Layer, vectors: Tensor) -> Tensor:
            logits = vectors @ layer.weight
            return (logits.gather(1, predicted)[:, 0] - logits.mean(dim=1)).abs()

        both = list(zip(self.layers, outputs, strict=True))
        knowledge = torch.stack([push(layer, layer.alpha * out.kcls) for layer, out in both]).sum(0)
        data = torch.stack([push(layer, (1 - layer.alpha) * out.cls) for layer, out in both]).sum(0)
        return knowledge / (knowledge + data).clamp(min=1e-12)
