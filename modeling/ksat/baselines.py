"""Table 1's knowledge-infused rivals, adapted to read sentences as KSAT does."""

from itertools import pairwise
from math import sqrt

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from modeling.ksat.network import DROPOUT, HEADS, INNER_WIDTH, Network, Posts
from modeling.ksat.scheme import Scheme

_RELATIONS = 5
_ENTITY_WIDTH = 32
_TRANSE_STEPS = 300


def triples_of(scheme: Scheme) -> list[tuple[int, int, int]]:
    """The scheme as (head, relation, tail). Entities are the concepts, then the outcomes.

    Relations: 0 and 1, a concept's absence or presence leads to a concept; 2 and 3, it is on the
    way to an outcome; 4, an outcome precedes another.
    """
    first = len(scheme.concepts)
    triples = {(first + n, 4, first + n + 1) for n in range(len(scheme.outcomes) - 1)}
    for leaf in scheme.leaves:
        triples |= {(c, int(present), after) for (c, present), (after, _) in pairwise(leaf.path)}
        triples |= {(c, 2 + present, first + leaf.outcome) for c, present in leaf.path}
    return sorted(triples)


def transe(scheme: Scheme) -> tuple[Tensor, Tensor]:
    """Entity and relation vectors with head + relation ≈ tail (Bordes et al.'s margin loss)."""
    count = len(scheme.concepts) + len(scheme.outcomes)
    heads, kinds, tails = torch.tensor(triples_of(scheme)).T
    true = torch.zeros(count, _RELATIONS, count, dtype=torch.bool)
    true[heads, kinds, tails] = True
    entities = nn.Parameter(torch.randn(count, _ENTITY_WIDTH))
    relations = nn.Parameter(torch.zeros(_RELATIONS, _ENTITY_WIDTH))
    optimizer = torch.optim.Adam([entities, relations], lr=0.03)
    for _ in range(_TRANSE_STEPS):
        unit = normalize(entities)
        gaps = (unit[:, None, None] + relations[:, None] - unit + 1e-6).norm(dim=-1)
        own = gaps[heads, kinds, tails][:, None]
        # The graph is small enough to meet every false tail and head at each step.
        false_tails = (1 + own - gaps[heads, kinds]).relu()[~true[heads, kinds]]
        false_heads = (1 + own - gaps[:, kinds, tails].T).relu()[~true[:, kinds, tails].T]
        optimizer.zero_grad()
        torch.cat([false_tails, false_heads]).mean().backward()
        optimizer.step()
    return normalize(entities).detach(), relations.detach()


def _transformer_layer() -> nn.Module:
    return nn.TransformerEncoderLayer(
        INNER_WIDTH, HEADS, 2 * INNER_WIDTH, DROPOUT, batch_first=True, norm_first=True
    )


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask[..., None], 0).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class KnowBert(Network):
    """Knowledge attention and recontextualisation, with sentences as the mentions."""

    entities: Tensor

    def __init__(self, scheme: Scheme, width: int) -> None:
        super().__init__()
        self.register_buffer("entities", transe(scheme)[0][: len(scheme.concepts)])
        self.null_entity = nn.Parameter(torch.zeros(1, _ENTITY_WIDTH))
        self.align = nn.Linear(_ENTITY_WIDTH, INNER_WIDTH)
        self.down, self.up = nn.Linear(width, INNER_WIDTH), nn.Linear(INNER_WIDTH, width)
        self.among_mentions = _transformer_layer()
        self.to_entities = nn.MultiheadAttention(INNER_WIDTH, HEADS, DROPOUT, batch_first=True)
        self.head = nn.Linear(width, len(scheme.outcomes))

    def forward(self, posts: Posts) -> Tensor:
        states = posts.states[:, :, -1] * sqrt(posts.states.shape[-1])
        projected = self.down(states)
        mentions = self.among_mentions(projected, src_key_padding_mask=~posts.mask)
        entities = self.align(torch.cat([self.entities, self.null_entity]))
        # A sentence's candidates are its linked concepts, and no entity at all.
        candidates = torch.cat([posts.links > 0, torch.ones_like(posts.mask)[..., None]], dim=-1)
        scores = (mentions @ entities.T / sqrt(INNER_WIDTH)).masked_fill(~candidates, -torch.inf)
        enhanced = mentions + scores.softmax(dim=-1) @ entities
        attended, _ = self.to_entities(projected, enhanced, enhanced, key_padding_mask=~posts.mask)
        return self.head(_mean(states + self.up(attended.relu()), posts.mask))


class KAdapter(Network):
    """A chain of adapters beside the encoder, which first learn each sentence's concepts."""

    def __init__(self, scheme: Scheme, width: int, depths: int) -> None:
        super().__init__()
        self.downs = nn.ModuleList(nn.Linear(width, INNER_WIDTH) for _ in range(depths))
        self.middles = nn.ModuleList(_transformer_layer() for _ in range(depths))
        self.ups = nn.ModuleList(nn.Linear(INNER_WIDTH, width) for _ in range(depths))
        self.concept_head = nn.Linear(2 * width, len(scheme.concepts))
        self.head = nn.Linear(2 * width, len(scheme.outcomes))

    def _features(self, posts: Posts) -> Tensor:
        states = posts.states * sqrt(posts.states.shape[-1])
        adapted = torch.zeros_like(states[:, :, 0])
        for depth, (down, middle, up) in enumerate(
            zip(self.downs, self.middles, self.ups, strict=True)
        ):
            fused = adapted + states[:, :, depth]
            adapted = fused + up(middle(down(fused), src_key_padding_mask=~posts.mask))
        return torch.cat([states[:, :, -1], adapted / len(self.ups)], dim=-1)

    def knowledge_loss(self, posts: Posts, outcomes: Tensor) -> Tensor:
        """The adapters' own task, which ignores the outcomes."""
        logits = self.concept_head(self._features(posts))
        return binary_cross_entropy_with_logits(logits[posts.mask], posts.links[posts.mask])

    def forward(self, posts: Posts) -> Tensor:
        return self.head(_mean(self._features(posts), posts.mask))
