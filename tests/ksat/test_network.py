from itertools import combinations
from math import exp

import numpy as np
import pytest
import torch

from modeling.ksat.baselines import KAdapter, KnowBert, transe, triples_of
from modeling.ksat.network import Ksat, kg_bias, layer_log_probabilities, product_of_layers
from modeling.ksat.scheme import parse_scheme
from modeling.ksat.settings import Settings
from modeling.ksat.training import Inputs, fit
from modeling.splits import Split
from tests.ksat.reviews import SCHEME

CAFES, WIDTH = parse_scheme(SCHEME), 16


def random_inputs(lengths):
    torch.manual_seed(0)
    states = torch.nn.functional.normalize(torch.randn(sum(lengths), 3, WIDTH), dim=-1)
    positions = list(torch.arange(sum(lengths)).split(lengths))
    links = [states[each, -1, :2] > 0.1 for each in positions]
    outcomes = np.array([CAFES.leaves[CAFES.leaf_of(e.any(0).tolist())].outcome for e in links])
    return Inputs(states, positions, links, outcomes, torch.device("cpu"))


def ksat(**settings):
    torch.manual_seed(1)
    return Ksat(
        CAFES,
        torch.eye(2, WIDTH),
        **{"epsilon": Settings.epsilon, "bias_weight": Settings.bias_weight} | settings,
    ).eval()


def test_equation_2_by_hand():
    # The fourth sentence is padding.
    parts = torch.tensor([[[1.0, 0], [0, 1], [1, 2], [9, 9]]])
    links = torch.tensor([[[1.0, 0, 0], [1, 0, 0], [1, 1, 1], [0, 0, 0]]])
    mask = torch.tensor([[True, True, True, False]])
    # Squared distances 2, 4 and 2, over Hamming distances 0, 2 and 2, plus ε = 0.5.
    assert kg_bias(parts, links, mask, 0.5).item() == pytest.approx(-(2 / 0.5 + 4 / 2.5 + 2 / 2.5))


def test_equation_1_by_hand():
    # The mix is .25 (4, 0) + .75 (0, 4) = (1, 3). W makes that (1, −1), and the bias (0, −2).
    weight = torch.tensor([[1.0, 2], [0, -1]])
    kcls, cls = torch.tensor([[4.0, 0]]), torch.tensor([[0.0, 4]])
    found = layer_log_probabilities(weight, torch.tensor(0.25), kcls, cls, torch.tensor([-1.0]))
    assert found.exp()[0].tolist() == pytest.approx([1 / 2, 1 / (1 + exp(2))])


def test_equation_3_by_hand():
    # .5 × .8 = .4 and .2 × .5 = .1, which is four to one.
    layers = torch.tensor([[[0.5, 0.2], [0.8, 0.5]]])
    assert product_of_layers(layers.log()).exp()[0].tolist() == pytest.approx([0.8, 0.2])


@torch.no_grad()
def test_the_network_composes_the_three_equations():
    network, (posts, _) = ksat(epsilon=0.5), random_inputs([4]).batch(np.array([0]))
    product, links = torch.ones(3), posts.links[0]
    for layer, out in zip(network.layers, network.through_layers(posts), strict=True):
        parts = out.parts[0]
        bias = -sum(
            (parts[i] - parts[j]).square().sum() / ((links[i] != links[j]).sum() + 0.5)
            for i, j in combinations(range(4), 2)
        )
        found = links.amax(0)[layer.context]
        start = (found @ layer.present + (1 - found) @ layer.absent) / len(found)
        torch.testing.assert_close(out.kcls[0], start + parts.sum(0))
        product *= torch.sigmoid((out.kcls[0] + out.cls[0]) / 2 @ layer.weight + bias)
    torch.testing.assert_close(network(posts)[0].exp(), product / product.sum())


def test_the_kg_bias_draws_sentences_with_the_same_concepts_closer(monkeypatch):
    monkeypatch.setattr("modeling.ksat.training._FEWEST_STEPS", 100)
    inputs, rows = random_inputs([4] * 120), np.arange(120)
    split = Split(rows[:60], rows[60:80], rows[80:])
    posts, _ = inputs.batch(split.test)

    def distance(network):
        fit(network, inputs, split, seed=0)
        parts = torch.stack([each.parts for each in network.eval().through_layers(posts)])
        squared = torch.cdist(parts, parts).square().mean(0).detach()
        same = torch.cdist(posts.links, posts.links) == 0
        return squared[same & ~torch.eye(4, dtype=bool)].mean()

    assert distance(ksat()) < 0.75 * distance(ksat(epsilon=None))


@pytest.mark.parametrize(
    "make",
    [
        ksat,
        lambda: ksat(epsilon=1e-6),
        lambda: KnowBert(CAFES, WIDTH),
        lambda: KAdapter(CAFES, WIDTH, 3),
    ],
)
def test_posts_of_1_and_200_sentences_are_finite_and_padding_changes_nothing(make):
    inputs, network = random_inputs([1, 200]), make().eval()
    posts, outcomes = inputs.batch(np.array([0, 1]))
    network.loss(posts, outcomes).backward()
    assert network(posts).isfinite().all()
    assert all(p.grad.isfinite().all() for p in network.parameters() if p.grad is not None)
    torch.testing.assert_close(network(posts)[:1], network(inputs.batch(np.array([0]))[0]))


def test_one_sentence_has_no_bias():
    posts, _ = random_inputs([1]).batch(np.array([0]))
    assert [each.bias.item() for each in ksat().through_layers(posts)] == [0, 0, 0]


@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_knowledge_enters_only_through_kcls(alpha):
    network = ksat(alpha=alpha, epsilon=None)
    posts, _ = random_inputs([5]).batch(np.array([0]))
    before = network(posts)
    posts.links.fill_(0)
    assert torch.equal(network(posts), before) == (alpha == 0)
    assert network.knowledge_share(network.through_layers(posts)).item() == alpha


def test_transe_puts_true_tails_nearer_than_false_ones():
    # Entities: Tasty, Friendly, Poor, Fair, Great.
    triples = triples_of(CAFES)
    assert triples == [
        *[(0, 1, 1), (0, 2, 2), (0, 3, 3), (0, 3, 4)],
        *[(1, 2, 3), (1, 3, 4), (2, 4, 3), (3, 4, 4)],
    ]
    torch.manual_seed(0)
    entities, relations = transe(CAFES)
    nearest = [
        (h, r, int((entities[h] + relations[r] - entities).norm(dim=1).argmin()))
        for h, r, _ in triples
    ]
    assert sum(each in triples for each in nearest) >= 6
