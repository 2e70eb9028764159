"""These tests compare LightGCN's training and top lists with slow, obvious versions."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from dealgraph.models.array_types import normalise_rows
from dealgraph.models.lightgcn import inner_product_search, sparse_matrix, training
from dealgraph.models.lightgcn.embeddings import SCORINGS, LightGCN
from dealgraph.models.lightgcn.propagation import Propagation
from dealgraph.models.lightgcn.sparse_matrix import SparseMatrix

CPU, META = torch.device("cpu"), torch.device("meta")


def random_graph(density, deals):
    """Return a graph of 30 firms and 12 technologies. A deal may repeat another, or be with the firm itself."""
    random = np.random.default_rng(0)
    holders, held = np.nonzero(random.random((30, 12)) < density)
    buyers, bought = random.integers(30, size=(2, deals))
    low, high = (np.repeat(bounds, [len(holders), deals]) for bounds in ((30, 0), (42, 30)))
    return training.TrainingGraph(42, np.append(holders, buyers), np.append(30 + held, bought), low, high)


@pytest.mark.parametrize("as_on_gpu", [False, True])
@pytest.mark.parametrize(("density", "deals"), [(0.03, 0), (0.2, 0), (0.2, 40), (1, 0)])
def test_training_equals_the_textbook_model_under_autograd(monkeypatch, density, deals, as_on_gpu):
    monkeypatch.setattr(training, "best_device", lambda: CPU)
    monkeypatch.setattr(training, "_LINKS_AT_ONCE_ON_CPU", 16)
    monkeypatch.setattr(sparse_matrix, "_ROWS_AT_ONCE_ON_CPU", 7)
    for module in (training, sparse_matrix):
        monkeypatch.setattr(module, "is_on_cpu", lambda _: not as_on_gpu)
    links = random_graph(density, deals)
    settings = training.TrainingSettings(steps=8, l2=0.01)

    a = torch.zeros(42, 42)
    a[links.sources, links.targets] = a[links.targets, links.sources] = 1
    scale = a.sum(1).clamp(min=1) ** -0.5
    a = scale[:, None] * a * scale
    mean_of_layers = sum(torch.linalg.matrix_power(a, layer) for layer in range(4)) / 4
    embeddings = training.initial_embeddings(42, settings, CPU).requires_grad_()
    optimiser = torch.optim.Adam([embeddings], lr=settings.rate)
    for batch in training.sample_batches(links, settings, CPU):
        firm, held, other = (mean_of_layers @ embeddings)[batch]
        loss = -torch.nn.functional.logsigmoid((firm * (held - other)).sum(1)).mean()
        optimiser.zero_grad()
        (loss + settings.l2 * embeddings[batch].square().sum() / batch.shape[1]).backward()
        optimiser.step()
    assert training.train(links, settings) == pytest.approx((mean_of_layers @ embeddings).detach().numpy(), abs=2e-3)


def test_batches_draw_every_link_alike_with_negative_samples_of_its_kind():
    graph = random_graph(0.2, 0)
    graph = replace(graph, low=graph.sources, high=graph.sources + 3)
    batches = training.sample_batches(graph, training.TrainingSettings(steps=500), CPU)
    sources, targets, negatives = torch.cat(list(batches), dim=1).numpy()
    cells, draws = np.unique(42 * sources + targets, return_counts=True)
    assert np.array_equal(cells, 42 * graph.sources + graph.targets)
    assert draws == pytest.approx(1_000, rel=0.15)
    assert np.bincount(negatives - sources) == pytest.approx([len(sources) / 3] * 3, rel=0.05)


def test_a_step_neither_reads_from_the_device_nor_mixes_in_the_hosts_arrays(monkeypatch):
    """Tensors on the meta device have no values, so any read fails, as does any result whose shape depends on them."""

    def sparse_addmm(plus, matrix, dense, beta, out):  # the meta device lacks this one operation
        assert matrix.device == META
        return out.copy_(beta * plus + torch.empty(matrix.shape, device=META) @ dense)

    def on_meta(part):
        if isinstance(part, SparseMatrix):
            return SparseMatrix(part.starts.to(META), part.columns.to(META), part.values.to(META), part.shape)
        return part.to(META)

    graph, settings = random_graph(0.2, 40), training.TrainingSettings()
    propagation = Propagation(*map(on_meta, vars(Propagation.from_adjacency(*graph.normalised(CPU), 42)).values()))
    trainer = training._Trainer(propagation, torch.empty(42, training.DIMENSIONS, device=META), settings)
    # Torch refuses fused Adam on this device, though it has the operation.
    monkeypatch.setattr(sys.modules[torch.optim.Adam.__module__], "_device_dtype_check_for_fused", lambda _: None)
    monkeypatch.setattr(torch, "addmm", sparse_addmm)
    trainer.step(training._draw_batch(torch.empty(99, 4, dtype=torch.int64, device=META), 64, torch.Generator()))
    assert trainer.optimiser.state[trainer.embeddings]["exp_avg"].device == META


@pytest.fixture(scope="module")
def chain():
    """Each of 60 firms holds three neighbouring technologies of a chain. Firm 59 is no member."""
    held = np.abs(np.arange(60)[:, None] // 2 - np.arange(30)) <= 1
    held[0], held[1] = np.arange(30) == 14, np.arange(30) == 15
    matrix = csr_array(held * 1.0)
    return LightGCN.embed(matrix, np.arange(60) < 59), matrix


def test_it_relates_firms_with_nothing_in_common_and_places_outsiders(chain):
    model = LightGCN.from_embeddings(*chain, "cosine")
    near, far, outsider_near, outsider_far = model.pairs(np.array([0, 0, 59, 59]), np.array([1, 56, 56, 5]))
    assert near > far + 0.3
    assert outsider_near > outsider_far + 0.3
    assert model.nearest_technologies(0, 1, 3)[0][:2] == (15, 14)


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("as_acquirer", [True, False])
def test_top_lists_are_the_best_partners_that_are_allowed(chain, scoring, as_acquirer):
    model, random = LightGCN.from_embeddings(*chain, scoring), np.random.default_rng(0)
    candidates, barred = random.random(60) < 0.8, random.random((60, 60)) < 0.2
    top = model.top(np.arange(60), as_acquirer, 5, candidates, csr_array(barred))
    for firm in range(60):
        others, scores = model.partners(firm, as_acquirer)
        allowed = candidates[others] & ~barred[firm, others] & (others != firm)
        assert top.score[top.firm == firm] == pytest.approx(np.sort(scores[allowed])[::-1][:5], abs=1e-5)
        assert set(top.partner[top.firm == firm]) <= set(others[allowed])


@pytest.fixture
def compared(monkeypatch):
    """Return a list that gets the size of each block of products that the search forms."""
    compared = []
    insert_block = inner_product_search._insert_block
    monkeypatch.setattr(
        inner_product_search, "_insert_block", lambda *given: compared.append(given[4].size) or insert_block(*given)
    )
    return compared


@pytest.mark.parametrize("lowest", [-1, 0])
def test_items_too_short_to_matter_are_passed_over_and_the_lists_stay_exact(compared, lowest):
    random = np.random.default_rng(0)
    # Whole numbers make the products exact, and many of them equal.
    queries = random.integers(-3, 4, (700, 4)).astype(np.float32)
    items = (random.integers(lowest, 2, (5_000, 4)) * random.geometric(0.3, (5_000, 1))).astype(np.float32)
    barred = random.random((700, 5_000)) < 0.1
    products = np.where(barred, -np.inf, queries @ items.T)
    partners, _ = inner_product_search.top_items(queries, items, 5, csr_array(barred))
    assert np.array_equal(partners, np.argsort(-products, axis=1, kind="stable")[:, :5])
    assert sum(compared) < 0.5 * products.size


@pytest.mark.parametrize("lengths_vary", [True, False])
def test_among_very_many_firms_the_search_compares_a_few_and_finds_nearly_all(monkeypatch, compared, lengths_vary):
    random = np.random.default_rng(0)
    trades = random.normal(size=(200, 16))
    queries, items = (
        normalise_rows(trades[random.integers(200, size=n)] + random.normal(0, 0.4, (n, 16))) for n in (300, 20_000)
    )
    items *= random.lognormal(0, 0.3 * lengths_vary, (len(items), 1))
    products = queries @ items.T
    barred = products == products.max(axis=1, keepdims=True)
    exact = np.argsort(-np.where(barred, -np.inf, products), axis=1)[:, :5]
    monkeypatch.setattr(inner_product_search, "EXACT_PAIRS", 0)
    monkeypatch.setattr(inner_product_search, "FEWEST_COMPARED", 2_000)
    partners, scores = inner_product_search.top_items(queries, items, 5, csr_array(barred))
    assert sum(compared) < 0.15 * products.size
    assert (partners[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.97
    assert scores == pytest.approx(np.take_along_axis(products, partners, axis=1), abs=1e-5)
    assert not np.take_along_axis(barred, partners, axis=1).any()


def test_answers_import_neither_torch_nor_numba():
    code = "import sys, dealgraph.cli.main, dealgraph.api.client, dealgraph.jobs.refresh"
    code += "; print({'torch', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
