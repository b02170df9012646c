from dataclasses import replace

import numpy as np
import pytest
import torch

from modeling.catalog import MODELS, PRESETS
from modeling.networks.base import Blueprint, build_network
from modeling.networks.batch import Batch
from modeling.networks.optimizer import RowAdam


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("lengths", [[1], [1, 1], [2, 1, 3], list(range(1, 20)), [80, 1]])
def test_tuned_path_matches_stock_outputs_and_gradients(model, lengths):
    random = np.random.default_rng(0)
    batch = Batch.of([random.integers(9, size=(2, n)) for n in lengths], torch.device("cpu"))
    names = ["words", "concepts"] if MODELS[model].uses_concepts else ["words"]
    results = []
    for tuned in (False, True):
        torch.manual_seed(0)
        tables = {name: torch.randn(9, 100) for name in names}
        network = build_network(
            model, Blueprint(replace(PRESETS["best"], dropout=0), 3, tables, tuned)
        )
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
