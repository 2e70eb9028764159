"""What every job promises. That nothing leaks from the future is in test_point_in_time.py."""

import numpy as np
import pytest
from support import dump, wipe

from dealgraph import DealGraph, DealGraphError, PartialError
from dealgraph.graph import schema
from dealgraph.jobs.refresh import JOBS
from dealgraph.models.hawkes import choosing

each_job = pytest.mark.parametrize("job", JOBS)


def ask(dg, job, name):
    return dg.acquirers(name) if job == "hawkes" else dg.targets(name, model=job)


def files(write, order):
    random = np.random.default_rng(0)
    tables = {
        "acquirer,target,date": [f"Firm {n % 7},Firm {20 + n},{2005 + n % 9}-0{1 + n % 2}-01" for n in range(40)],
        "company,technology,year,weight": [
            f"Firm {n % 30},T{random.integers(9)},2000,{random.random()}" for n in range(90)
        ],
        "name,categories": [f"Firm {n},c{n % 3}|c{n % 5}" for n in range(70)],
    }
    return [
        write(f"{at}.csv", "\n".join([header, *rows[::order]])) for at, (header, rows) in enumerate(tables.items())
    ][::order]


@each_job
def test_empty_input_is_no_data(dg, job):
    done = dg.refresh(job)
    assert done["status"][0] == "no data"
    assert "needs" in done["notes"][0][0]


@each_job
def test_one_company(dg, write, job):
    write("p.csv", "company,technology,year,weight\nArvo,T1,2000,1\n")
    dg.ingest(write("d.csv", "acquirer,target,date\nArvo,B,2010-05-01\nArvo,C,2012-05-01\n").parent)
    assert dg.refresh(job)["status"][0] == "published"
    assert np.isfinite(ask(dg, job, "Arvo").select_dtypes("number")).all(axis=None)


@each_job
def test_unknown_ids_get_a_message(dg, write, job):
    dg.ingest(files(write, 1))
    dg.refresh(job)
    dg.ingest(write("late.csv", "name,categories\nNewcomer,c1\n"))
    for name in ("Nobody", "0" * 16, "Newcomer"):
        with pytest.raises(DealGraphError, match=name):
            ask(dg, job, name)


@each_job
def test_a_second_run_on_rows_in_another_order_gives_the_same_scores(server, write, tmp_path, job):
    results = []
    for order in (1, -1):
        with DealGraph(tmp_path / str(order), server) as dg:
            wipe(dg)
            dg.ingest(files(write, order))
            dg.refresh(job)
            found = dump(dg, leave_out=["run"])
            results.append([found[element.name] for element in schema.SCORES])
    assert any(results[0])
    assert results[0] == results[1]


def test_a_fit_that_did_not_converge_is_not_published_and_the_last_run_stays(dg, write, monkeypatch):
    dg.ingest(files(write, 1))
    dg.refresh("hawkes")
    before = dg.acquirers()
    monkeypatch.setitem(choosing.CHOICES, "most_steps", [2])
    monkeypatch.setitem(choosing.CHOICES, "tolerance", [-1])
    with pytest.raises(PartialError, match="did not converge") as caught:
        dg.refresh(as_of="2012-01-01")
    assert caught.value.done["status"].tolist() == ["published", "published", "failed"]
    assert dg.acquirers().equals(before)
