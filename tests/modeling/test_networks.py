from dataclasses import replace

import numpy as np
import pytest
import torch

from modeling.catalog import GRU_MODELS, MODELS, PRESETS
from modeling.networks.base import Blueprint, build_network
from modeling.networks.batch import Batch
from modeling.networks.layers import Dropout
from modeling.networks.optimizer import Learner, RowAdam


def random_batch(lengths):
    random = np.random.default_rng(0)
    ids = [
        np.vstack([random.integers(9, size=(2, n)), np.cumsum(random.random(n) < 0.3)])
        for n in lengths
    ]
    return Batch.of(ids, torch.device("cpu"))


@pytest.mark.parametrize("model", [name for name in MODELS if not MODELS[name].transformer])
@pytest.mark.parametrize("lengths", [[1], [1, 1], [2, 1, 3], list(range(1, 20)), [80, 1]])
def test_tuned_path_matches_stock_outputs_and_gradients(model, lengths):
    batch = random_batch(lengths)
    # Below, at, and on either side of a multiple of the kernels' eight lanes.
    size = {1: 8, 2: 5, 3: 25, 19: 50}[len(lengths)]
    preset = replace(PRESETS["best"], dropout=0, gru_size=size)
    results = []
    for tuned in (False, True):
        torch.manual_seed(0)
        tables = {name: torch.randn(9, 100) for name in MODELS[model].tables}
        network = build_network(Blueprint(MODELS[model], preset, 3, tables, tuned))
        network.loss(batch, torch.arange(len(lengths)) % 3).backward()
        gradients = {name: p.grad.to_dense() for name, p in network.named_parameters()}
        results.append({**vars(network(batch)), **gradients})
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


def test_row_adam_matches_sparse_adam():
    torch.manual_seed(0)
    start = torch.randn(6, 4)
    ours, stock = start.clone().requires_grad_(), start.clone().requires_grad_()
    for table, optimizer in [
        (ours, RowAdam(ours, 0.1)),
        (stock, torch.optim.SparseAdam([stock], 0.1)),
    ]:
        for rows in ([0, 2], [2, 2, 1], [5, 0]):
            torch.nn.functional.embedding(
                torch.tensor(rows), table, sparse=True
            ).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    torch.testing.assert_close(ours, stock)


def small_network(model):
    torch.manual_seed(0)
    tables = {name: torch.randn(9, 6) for name in MODELS[model].tables}
    preset = replace(PRESETS["paper"], gru_size=8)
    return build_network(Blueprint(MODELS[model], preset, 3, tables, tuned=True))


def attention(layer, keys):
    return (torch.tanh(layer.W_alpha(keys)) @ layer.u_alpha.weight[0]).softmax(dim=0)


def one_sentence(model, network, words, concepts):
    """The equations, written out for one sentence with stock modules: s and α."""
    x = network.table("words").W_e.weight[words]
    x_c = x if model == "attn" else network.table("concepts").W_e.weight[concepts]
    if model == "concept-replace":
        x = torch.where(concepts[:, None] > 0, x_c, x)
    if model == "concept-concat":
        x = torch.cat([x, x_c], dim=1)
    h = keys = values = network.word_gru.gru(x)[0]
    if model == "attn-concat":
        keys = torch.cat([h, x_c], dim=1)
    if model == "attn-gating":
        keys = torch.sigmoid(network.W_g(x_c)) * h
    if model == "kw-attn":
        h_c = network.concept_gru.gru(x_c)[0]
        keys = torch.cat([h, h_c], dim=1)
        p = torch.sigmoid(network.w_p(keys)) * (concepts[:, None] > 0)
        values = (1 - p) * h + p * h_c
    alpha = attention(network.attention, keys)
    return alpha @ values, alpha


@pytest.mark.parametrize("model", GRU_MODELS)
def test_both_levels_follow_the_equations(model):
    ids = np.array([[3, 1, 4, 1, 5], [0, 2, 0, 7, 2], [0, 0, 1, 1, 1]])
    batch = Batch.of([ids[:, :1], ids], torch.device("cpu"))
    words, concepts = torch.from_numpy(ids[:2])

    network = small_network(model)
    s, alpha = one_sentence(model, network, words, concepts)
    torch.testing.assert_close(network(batch).logits[1], network.final(s))
    torch.testing.assert_close(network(batch).attention[1:], alpha)

    network = small_network(f"{model}-2l")
    parts = [one_sentence(model, network, words[i], concepts[i]) for i in (slice(2), slice(2, 5))]
    h = network.sentence_gru.gru(torch.stack([s for s, _ in parts]))[0]
    alpha = attention(network.sentence_attention, h)
    torch.testing.assert_close(network(batch).logits[1], network.final(alpha @ h))
    combined = torch.cat([weight * part[1] for weight, part in zip(alpha, parts, strict=True)])
    torch.testing.assert_close(network(batch).attention[1:], combined)


def test_the_paper_preset_minimises_the_plain_likelihood():
    network, batch, labels = small_network("kw-attn"), random_batch([4, 6]), torch.tensor([0, 2])
    expected = -network(batch).logits.log_softmax(dim=1)[[0, 1], labels].mean()
    torch.testing.assert_close(network.loss(batch, labels), expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.25)(torch.ones(301, 333))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("informative", ["words", "concepts"])
def test_p_follows_whichever_of_word_and_concept_tells_the_label(informative):
    torch.manual_seed(0)
    random, cpu = np.random.default_rng(0), torch.device("cpu")
    tables = {name: torch.randn(9, 6) for name in ("words", "concepts")}
    preset = replace(PRESETS["best"], gru_size=8, learning_rate=0.03)
    network = build_network(Blueprint(MODELS["kw-attn"], preset, 4, tables, tuned=True))
    learner = Learner(network)
    for _ in range(80):
        labels = random.integers(4, size=32)
        ids = random.integers(1, 9, size=(32, 3, 2))
        ids[:, list(tables).index(informative)] = 1 + labels[:, None]
        learner.step(batch := Batch.of(list(ids), cpu), torch.from_numpy(labels))
    p = network.eval()(batch).balance.mean()
    assert p > 0.7 if informative == "concepts" else p < 0.3
