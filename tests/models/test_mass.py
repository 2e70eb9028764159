"""These tests compare MASS with its dense formula, and with the scores of its authors' program."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from dealgraph.jobs.backtests import sampled_negatives
from dealgraph.models import mass_index
from dealgraph.models.mass import VARIANTS, Mass
from dealgraph.models.sapling import sapling


def oracle(m, name):
    """Return all scores by the formula in the docstring of `models.mass`, densely and slowly."""
    variant = VARIANTS[name]
    m = m if variant.weighted else (m > 0) * 1.0
    norms, v = np.linalg.norm(m, axis=1), np.linalg.norm(m, axis=0)
    overlap = (m / np.where((v > 0) & variant.rarity, v, 1)) @ m.T
    k = overlap.max(axis=1)
    n = np.count_nonzero(v) if name == "binary" else k.max()
    scores = np.zeros_like(overlap)
    for a, t in np.ndindex(scores.shape):
        if not (norms[a] and norms[t]):
            continue
        if variant.cosine:
            scores[a, t] = overlap[a, t] / norms[a] / norms[t]
        elif np.isclose(max(k[a], k[t]), n, rtol=1e-12, atol=0):
            scores[a, t] = overlap[a, t] ** 2 / (k[a] * k[t])
        else:
            d = overlap[a, t] * n - k[a] * k[t]
            scores[a, t] = np.sign(d) * d**2 / (k[a] * k[t] * (n - k[a]) * (n - k[t]))
        scores[a, t] *= norms[a] / norms[t] if variant.size else 1
    return scores


def portfolios(seed, firms, technologies, density):
    random = np.random.default_rng(seed)
    return random.lognormal(0, 1, (firms, technologies)) * (random.random((firms, technologies)) < density)


def all_pair_scores(model, firms):
    return model.pairs(*np.divmod(np.arange(firms * firms), firms)).reshape(firms, firms)


@given(st.integers(0, 999), st.integers(1, 14), st.integers(1, 9), st.sampled_from(list(VARIANTS)))
def test_scores_equal_the_dense_formula(seed, firms, technologies, name):
    m = portfolios(seed, firms, technologies, 0.4)
    assert all_pair_scores(Mass.fit(csr_array(m), VARIANTS[name]), firms) == pytest.approx(oracle(m, name), abs=1e-9)


@given(
    st.integers(0, 999),
    st.sampled_from([(5, 4, 0.5), (90, 30, 0.2), (700, 20, 0.3), (900, 500, 0.004)]),
    st.sampled_from(list(VARIANTS)),
    st.booleans(),
    st.sampled_from([1, 4, 30]),
)
def test_top_lists_are_the_best_of_all_partners(seed, shape, name, as_acquirer, count):
    m, random, firms = portfolios(seed, *shape), np.random.default_rng(seed), shape[0]
    model = Mass.fit(csr_array(m), VARIANTS[name])
    candidates, barred = random.random(firms) < 0.9, random.random((firms, firms)) < 0.05
    asked = np.sort(random.choice(firms, min(firms, 12), replace=False))
    top = model.top(asked, as_acquirer, count, candidates, csr_array(barred))
    for firm in asked:
        others, scores = model.partners(firm, as_acquirer)
        allowed = candidates[others] & ~barred[firm, others] & (others != firm)
        listed = top.firm == firm
        assert top.score[listed] == pytest.approx(np.sort(scores[allowed])[::-1][:count], abs=1e-9)
        known = dict(zip(others[allowed], scores[allowed], strict=True))
        assert [known[partner] for partner in top.partner[listed]] == pytest.approx(top.score[listed], abs=1e-9)
        assert top.rank[listed].tolist() == list(range(1, listed.sum() + 1))


def uneven_portfolios(seed, firms=1_500, technologies=40):
    """Return portfolios of very different sizes, on technologies of very different popularity. A third are copies."""
    random = np.random.default_rng(seed)
    chances = random.lognormal(-3, 1, (firms, 1)) * random.lognormal(0, 1, technologies)
    m = (
        random.lognormal(0, 1, chances.shape)
        * random.lognormal(0, 1, (firms, 1))
        * (random.random(chances.shape) < chances)
    )
    m[random.choice(firms, firms // 3)] = m[random.choice(12, firms // 3)]
    return m


def summed_in_order(model, firms):
    """Return these firms' rows of L, summed one technology after another. The kernel must equal it to the last bit."""
    m = model.weights.toarray()
    return sum(np.outer(column[firms] * rarity, column) for column, rarity in zip(m.T, model.rarity, strict=True))


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("as_acquirer", [True, False])
@pytest.mark.parametrize(("count", "first_block_per_rank"), [(1, 80), (3, 2), (10, 20), (700, 80)])
def test_pruning_changes_no_list(monkeypatch, name, as_acquirer, count, first_block_per_rank):
    monkeypatch.setattr(mass_index, "_FIRST_BLOCK_PER_RANK", first_block_per_rank)
    seed = [count, as_acquirer, list(VARIANTS).index(name)]
    m, random = uneven_portfolios(seed), np.random.default_rng(seed)
    model = Mass.fit(csr_array(m), VARIANTS[name], members=random.random(len(m)) < 0.95)
    candidates = random.random(len(m)) < 0.9
    asked = np.append(model.k.argmax(), random.choice(len(m), 150))
    overlap = summed_in_order(model, asked)
    factor = model.size if as_acquirer else 1 / model.size
    scores = sapling(overlap, model.k[asked, None], model.k, model.n) * factor[asked, None] * (1 / factor)
    barred = np.zeros((len(m), len(m)), bool)  # some firms lose most of their best partners
    barred[asked[::5]] = (scores[::5] >= np.sort(scores[::5])[:, [-20]]) & (random.random(scores[::5].shape) < 0.8)

    expected = []
    for firm, row, has_overlap in zip(asked, scores, overlap > 0, strict=True):
        others = np.flatnonzero(has_overlap & candidates & ~barred[firm] & (np.arange(len(m)) != firm))
        best = others[np.argsort(-row[others], kind="stable")[:count]]
        best_scores = np.sqrt(row[best]) if model.cosine else row[best]
        expected.append([np.full(len(best), firm), best, np.arange(1, len(best) + 1), best_scores])
    top = model.top(asked, as_acquirer, count, candidates, csr_array(barred))
    assert np.array_equal([top.firm, top.partner, top.rank, top.score], np.hstack(expected))


@pytest.mark.parametrize("name", [name for name in VARIANTS if name != "jaffe"])
def test_pruning_changes_no_k(name):
    seed = list(VARIANTS).index(name)
    m = uneven_portfolios(seed, firms=800)
    members = np.random.default_rng(seed).random(len(m)) < 0.9
    model = Mass.fit(csr_array(m), VARIANTS[name], members)
    overlap = summed_in_order(model, np.arange(len(m)))
    k = np.maximum(overlap.diagonal(), overlap[:, members].max(axis=1))
    assert np.array_equal(model.k, np.where(k > 0, k, 1))


@pytest.mark.parametrize(("asked", "count", "has_candidates"), [([], 2, True), ([0], 0, True), ([0], 2, False)])
def test_no_firm_or_no_rank_or_no_candidate_gives_no_list(asked, count, has_candidates):
    model = Mass.fit(csr_array(np.ones((3, 2))))
    top = model.top(np.array(asked, int), True, count, np.full(3, has_candidates), csr_array((3, 3), dtype=bool))
    assert not len(top.partner)


def test_equal_scores_are_listed_by_index():
    model = Mass.fit(csr_array(np.ones((300, 2))))
    top = model.top(np.array([2]), True, 4, np.ones(300, bool), csr_array((300, 300), dtype=bool))
    assert top.partner.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("name", VARIANTS)
def test_two_equal_firms_fit_perfectly_and_a_firm_with_nothing_scores_zero(name):
    model = Mass.fit(csr_array([[1.0, 2], [1, 2], [0, 0]]), VARIANTS[name])
    assert all_pair_scores(model, 3) == pytest.approx(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0]]))


def test_a_row_outside_the_members_changes_no_other_score():
    m = portfolios(3, 12, 6, 0.5)
    m[-1] = 1000
    scores = all_pair_scores(Mass.fit(csr_array(m), members=np.arange(12) < 11), 12)
    assert np.array_equal(scores[:11, :11], all_pair_scores(Mass.fit(csr_array(m[:11])), 11))
    assert np.isfinite(scores).all()


@pytest.fixture(scope="module")
def study(data):
    """Return the patent study's portfolios, and a function that reads one of its files of pairs."""
    rows = pl.read_csv(data / "patent-study/portfolios.csv.gz")
    firms, row = np.unique(rows["company"].to_numpy(), return_inverse=True)
    column = np.unique(rows["technology"].to_numpy(), return_inverse=True)[1]

    def pairs(file):
        table = pl.read_csv(data / "patent-study" / file)
        table = table.filter(pl.all_horizontal(pl.col("acquirer", "target").is_in(list(firms))))
        return table, *(np.searchsorted(firms, table[role].to_numpy()) for role in ("acquirer", "target"))

    return csr_array((rows["weight"].to_numpy(), (row, column))), pairs


@pytest.mark.parametrize("name", [name for name in VARIANTS if name != "jaffe"])
def test_all_eight_variants_equal_the_authors_program(study, name):
    matrix, pairs = study
    expected, acquirers, targets = pairs("expected-scores.csv")
    assert expected.height == 189
    assert np.abs(Mass.fit(matrix, VARIANTS[name]).pairs(acquirers, targets) - expected[name].to_numpy()).max() < 1e-9


@pytest.mark.parametrize(("name", "expected"), [("mass", (0.146, 0.37, 0.51)), ("jaffe", (0.073, 0.30, 0.40))])
def test_the_exercises_give_the_reference_figures_on_the_files_195_rows(study, name, expected):
    matrix, pairs = study
    _, acquirers, targets = pairs("deals.csv")
    firms = matrix.shape[0]
    drawn = sampled_negatives.draw_negatives(
        np.random.default_rng(0), np.ones(firms, bool), acquirers, targets, acquirers * firms + targets
    )
    scores = Mass.fit(matrix, VARIANTS[name]).pairs(*drawn.reshape(2, -1)).reshape(drawn.shape[1:])
    metrics = sampled_negatives.measure(scores, np.zeros(195, bool))
    assert [metrics[metric] for metric in sampled_negatives.HEADLINE] == pytest.approx(expected, abs=0.01)
