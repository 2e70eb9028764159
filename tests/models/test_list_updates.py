import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from dealgraph.models.array_types import TopLists
from dealgraph.models.list_updates import updated_lists
from dealgraph.models.row_map import RowMap, renew_dense_rows, renew_sparse_rows


def finder(scores, count, asked=None):
    """Return the slow, obvious search. A score of 0 means that the pair cannot be listed."""

    def find_top(firms, candidates):
        if asked is not None and candidates.sum() > 3:
            asked.extend(firms)
        entries = [
            (firm, partner, rank + 1, scores[firm, partner])
            for firm in firms
            for rank, partner in enumerate(
                sorted(np.flatnonzero(candidates & (scores[firm] > 0)), key=lambda other: -scores[firm, other])[:count]
            )
        ]
        firm, partner, rank, score = np.array(entries).reshape(-1, 4).T
        return TopLists(firm.astype(int), partner.astype(int), rank.astype(int), score)

    return find_top


def by_firm(lists, firm):
    return lists.partner[lists.firm == firm].tolist()


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(0, 3), st.integers(2, 30))
def test_lists_stay_right_through_any_changes(seed, least, spare, levels):
    random, count, most = np.random.default_rng(seed), 14, least + spare
    scores = random.integers(0, levels, (count, count)).astype(float)  # with many ties
    firms, candidates = random.random((2, count)) < 0.8
    lists = finder(scores, most)(np.flatnonzero(firms), candidates)
    for _ in range(6):
        gone, new = random.integers(count, size=2)  # one company leaves, and one comes
        order = np.insert(np.delete(np.arange(count), gone), new, gone)
        rows = RowMap(np.where(np.arange(count) == gone, -1, np.argsort(order)), count)
        scores, firms, candidates = scores[np.ix_(order, order)], firms[order], candidates[order]
        changed = rows.is_new | (random.random(count) < 0.1)
        scores = np.where(changed[:, None] | changed, random.integers(0, levels, scores.shape), scores)
        firms, candidates = np.where(changed, random.random((2, count)) < 0.7, [firms, candidates])

        lists = updated_lists(rows.lists(lists), firms, candidates, changed, finder(scores, most), (least, most))
        wanted = finder(scores, most)(np.flatnonzero(firms), candidates)
        for firm in range(count):
            found = by_firm(lists, firm)
            assert found == by_firm(wanted, firm)[: max(len(found), least)]
            assert lists.rank[lists.firm == firm].tolist() == [*range(1, len(found) + 1)]


def test_only_the_changed_firm_is_compared_with_everyone():
    scores, everyone, asked = np.random.default_rng(0).random((50, 50)), np.ones(50, bool), []
    lists = finder(scores, 3)(np.arange(50), everyone)
    scores[:, 7] += 0.5
    updated_lists(lists, everyone, everyone, np.arange(50) == 7, finder(scores, 3, asked), (3, 3))
    assert asked == [7]


def test_a_row_map_moves_rows_and_columns():
    rows, matrix = RowMap(np.array([0, -1, 2]), 3), csr_array(np.arange(1.0, 10).reshape(3, 3))
    assert rows.matrix(matrix).toarray().tolist() == [[1, 2, 3], [0, 0, 0], [7, 8, 9]]
    assert rows.pair_matrix(matrix).toarray().tolist() == [[1, 0, 3], [0, 0, 0], [7, 0, 9]]


@given(st.booleans())
def test_only_rows_that_have_really_moved_are_replaced(is_sparse):
    form, renew_rows = (csr_array, renew_sparse_rows) if is_sparse else (np.array, renew_dense_rows)
    old, new = form([[1.0, 0], [1, 1], [2, 2], [0, 0]]), form([[1.00001, 0], [1, 0], [5, 5], [0, 3]])
    values, changed = renew_rows(old, new, np.array([0, 1, 3]))
    assert (csr_array(values).toarray().tolist(), changed.tolist()) == ([[1, 0], [1, 0], [2, 2], [0, 3]], [1, 3])
