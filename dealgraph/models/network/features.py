"""The 72 features: 6 effects x {local, global, ratio} x {valued, binary} x {directed, undirected}.

Row x of a graph holds the edges from x to those with impact on it. Its local set is its neighbours, and its global
set all that it reaches.
"""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from dealgraph.models.compiled import interleave
from dealgraph.models.network import paths
from dealgraph.models.pairs import Flags, Floats

_OVER_PAIRS = ("connections_among", "distance_among", "betweenness")
_SHARES = 16  # of the sources. Fixed, so that sums are added in one order on any number of cores


def features(scores: csr_array, threshold: float = 0) -> pl.DataFrame:
    """A row for each company of the network that is left when scores below `threshold` are cut."""
    directed = _without(scores, scores.data < threshold)
    count, order = directed.shape[0], np.argsort(-directed.sum(axis=1), kind="stable")
    directed = directed[order][:, order]
    columns = {}
    for direction, weights in (("directed", directed), ("undirected", (directed + directed.T) / 2)):
        for kind, graph in (("valued", weights), ("binary", weights.sign())):
            for effect, (local, global_) in _effects(graph, kind == "valued").items():
                size = max((count - 1) * (count - 2 if effect in _OVER_PAIRS else 1), 1)
                ratio = np.divide(local, global_, out=np.zeros(count), where=global_ > 0)
                for members, values in (("local", local / size), ("global", global_ / size), ("ratio", ratio)):
                    columns[f"{effect}_{members}_{kind}_{direction}"] = values
    return pl.DataFrame(columns)[np.argsort(order)]


def _effects(graph: csr_array, valued: bool) -> dict[str, tuple[Floats, Floats]]:
    """Each effect's sums over the local sets and over the global sets."""
    graph.sort_indices()
    strong = connected_components(graph, connection="strong")[1]
    sums, distance, between = _path_sums(graph, valued, strong)
    links, strength = graph.sign(), graph.sum(axis=1)
    reached, their_edges, their_distances = _over_reach(
        graph, strong, np.stack([np.ones(len(strong)), strength, sums[paths.GLOBAL_DISTANCE]])
    )
    # A member's edges and paths stay within the global set, except those that lead back to x.
    cells = graph.tocoo()
    returning = _without(graph, strong[cells.row] != strong[cells.col]).sum(axis=0)
    return {
        "connections": (strength, strength if valued else reached),
        "distance": (distance, sums[paths.GLOBAL_DISTANCE]),
        "neighbour_connections": (links @ strength, their_edges),
        "connections_among": (sums[paths.CONNECTIONS_AMONG], _less(their_edges, returning)),
        "distance_among": (sums[paths.DISTANCE_AMONG], _less(their_distances, sums[paths.DISTANCE_TO])),
        "betweenness": (between, sums[paths.GLOBAL_BETWEENNESS]),
    }


def _less(whole: Floats, part: Floats) -> Floats:
    """Exactly 0 where the two differ only by rounding."""
    return np.where(whole > part * paths.TIE, whole - part, 0)


def _arrays(graph: csr_array) -> tuple[Any, ...]:
    # Unsigned, so that the kernels need not allow for indices that count from the end.
    starts, ends, tails = (each.astype(np.uint32) for each in (graph.indptr, graph.indices, graph.tocoo().row))
    return starts, ends, 1 / graph.data, tails


def _path_sums(graph: csr_array, valued: bool, strong: Any) -> tuple[Floats, Floats, Floats]:
    """The rows of `paths.SUMS`, and the distance and betweenness of the local sets."""
    forward, short, direct = _arrays(graph), graph, np.ones(graph.nnz)
    if valued:
        longer = np.zeros(graph.nnz, bool)
        interleave(partial(paths.mark_detours, forward, longer))
        interleave(partial(paths.measure_edges, forward, _arrays(_without(graph, longer).T.tocsr()), direct))
        short = _without(graph, 1 / graph.data > direct * paths.TIE)
    graphs = (forward, *map(_arrays, (graph.T.tocsr(), short, short.T.tocsr())))
    sums, passing = np.zeros((_SHARES, len(paths.SUMS), len(strong))), np.zeros((_SHARES, graph.nnz))
    own = np.zeros(graph.nnz)

    def search(first: int, stride: int) -> None:
        for share in range(first, _SHARES, stride):
            paths.add_up(graphs, direct, valued, strong, (sums[share], passing[share], own), share, _SHARES)

    interleave(search)
    distance, between = (
        csr_array((each, graph.indices, graph.indptr), graph.shape).sum(axis=1)
        for each in (direct, own * passing.sum(axis=0))
    )
    return sums.sum(axis=0), distance, between


def _without(graph: csr_array, unwanted: Flags) -> csr_array:
    kept = graph.copy()
    kept.data[unwanted] = 0
    kept.eliminate_zeros()
    return kept


def _over_reach(graph: csr_array, strong: Any, values: Floats) -> Floats:
    """For each row of `values`, its sum over each company's global set."""
    count = len(strong)
    member = csr_array((np.ones(count), (strong, np.arange(count))), (strong.max(initial=-1) + 1, count))
    totals = paths.reachable_sums(_arrays(member @ graph @ member.T), member @ values.T)
    return np.asarray(totals[strong].T - values)
