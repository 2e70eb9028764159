"""These tests hold that a signal's scores do not depend on how many pairs are scored at once.

A large table is worked out in parts and by sparse products, and a single buyer's scores are not.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from dealgraph.models.array_types import normalise_rows
from dealgraph.models.mass import Mass
from dealgraph.models.ranker import signals

COMPANIES = 1_500
UNKNOWN = 10  # the first companies have no label, vector or size


def build_signals():
    random = np.random.default_rng(0)
    is_known = np.arange(COMPANIES)[:, None] >= UNKNOWN
    rare, common = (csr_array((random.random((COMPANIES, n)) < 2 / n) * is_known * 1.0) for n in (400, 6))
    vectors = normalise_rows(random.normal(size=(COMPANIES, 5)) * is_known)
    purchases = csr_array(random.random((COMPANIES, COMPANIES)) < 0.002, dtype=np.float32)
    sizes = random.lognormal(0, 2, COMPANIES) * is_known[:, 0]
    everyone, mass = np.ones(COMPANIES), Mass.fit(rare)
    return {
        "rare labels": signals.LabelLift.from_evidence(rare, rare, purchases, everyone, 0.5),
        "common labels": signals.LabelLift.from_evidence(common, common, eye_array(COMPANIES).tocsr(), everyone, 2),
        "cosine": signals.EmbeddingCosine.from_vectors(vectors, vectors, everyone),
        "kernel": signals.KernelLift.from_evidence(purchases, vectors, vectors, everyone > 0),
        "mass": signals.MassSimilarity(mass.discounted, mass.weights, mass.k, np.array(mass.n)),
        "size": signals.SizeShortfall.from_sizes(sizes, sizes),
        "interaction": signals.Interaction(vectors[:, 0], vectors[:, 1]),
    }


def test_a_large_table_has_the_scores_of_its_single_buyers_and_zeros_for_unknown_targets():
    random = np.random.default_rng(1)
    buyers = random.permutation(COMPANIES)
    targets = np.append(np.arange(UNKNOWN), random.integers(COMPANIES, size=400))
    for name, signal in build_signals().items():
        table = signal.against(buyers)(targets)
        alone = np.hstack([signal.against(buyers[[column]])(targets) for column in range(0, COMPANIES, 25)])
        assert alone.any(), name
        np.testing.assert_allclose(table[:, ::25], alone, atol=1e-5, err_msg=name)
        assert not table[:UNKNOWN].any(), name

        total = np.ones_like(table)
        signal.adder(buyers, -0.7)(targets, total)
        np.testing.assert_allclose(total, 1 - 0.7 * table, atol=1e-5, err_msg=name)
