"""Chains of facts, against the database's own search for shortest paths."""

import numpy as np
import pytest

SEARCH = (
    "MATCH (a:Company {name: $a}) MATCH (b:Company {name: $b}) "
    "MATCH p = allShortestPaths((a)-[:ACQUIRED*1..8]-(b)) RETURN [n IN nodes(p) | n.name] AS names"
)


def test_all_shortest_chains_of_deals_are_found(dg, write):
    pairs = {tuple(sorted(pair)) for pair in np.random.default_rng(0).integers(40, size=(50, 2)) if pair[0] != pair[1]}
    dg.ingest(write("d.csv", "acquirer,target,date\n" + "".join(f"F{a},F{b},2010-05-01\n" for a, b in pairs)))
    first, *others = sorted({f"F{firm}" for pair in pairs for firm in pair})
    counts = []
    for other in others:
        found = dg.paths(first, other, top=100)
        expected = dg.cypher(SEARCH, {"a": first, "b": other})["names"].tolist()
        assert sorted([node["name"] for node in nodes] for nodes in found["nodes"]) == sorted(expected)
        counts.append(len(expected))
    assert max(counts) > 1


@pytest.mark.parametrize(
    ("other", "path"),
    [
        ("Brio", "Arvo -PATENTS_IN-> B25J9 <-PATENTS_IN- Brio"),
        ("Cade", "Arvo -PATENTS_IN-> B25J9 <-PATENTS_IN- Brio <-ACQUIRED- Cade"),
    ],
)
def test_a_chain_names_its_nodes_and_the_direction_of_each_fact(dg, write, other, path):
    write("p.csv", "id,assignees,date,codes\nP1,Arvo,2010,B25J 9/16\nP2,Brio,2011,B25J 9/00\n")
    dg.ingest(write("d.csv", "acquirer,target,date\nCade,Brio,2012-05-01\n").parent)
    assert dg.paths("Arvo", other)["path"].tolist() == [path]
