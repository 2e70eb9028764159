"""A real Dask scheduler and two worker processes on loopback give the results of a local run."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import facts, market
from pandas.testing import assert_frame_equal
from serving import until
from support import cli_for

from dealgraph import DealGraphError
from dealgraph.ingest.text import story_store
from dealgraph.jobs.backtests.tasks import TASKS
from dealgraph.runtime import dask_cluster, parallel

pytestmark = pytest.mark.embedded

DASK = Path(sys.executable).parent / "dask"


@contextmanager
def running_cluster(folder, count):
    from distributed import Client

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (folder / "dask.log").open("a") as log:
            return subprocess.Popen([DASK, *arguments, *local, "--scheduler-file", folder / "dask.json"], stderr=log)

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--no-nanny", "--name", str(n), "--local-directory", folder) for n in range(count)]
    try:
        until(lambda: (folder / "dask.json").exists() and (folder / "dask.json").read_text().endswith("}"))
        address = json.loads((folder / "dask.json").read_text())["address"]
        with Client(address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == count)
            yield SimpleNamespace(address=address, client=client, scheduler=scheduler, workers=workers)
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


@pytest.fixture
def dask(tmp_path):
    with running_cluster(tmp_path, 2) as started:
        yield started


def task_counts(dask):
    """Return how many tasks each worker has run."""
    return sorted(dask.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def with_a_worker_killed(dask, work):
    by_address = {address: int(info["name"]) for address, info in dask.client.scheduler_info()["workers"].items()}
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        busy = until(lambda: [worker for worker, tasks in dask.client.processing().items() if tasks] or result.done())
        dask.workers[by_address[busy[0]]].kill()
        return result.result()


def test_networks_and_text_are_equal_also_when_a_worker_is_killed(dg, dask, server, tmp_path, monkeypatch):
    monkeypatch.setattr(story_store, "BATCH_CHARACTERS", 200)
    monkeypatch.setenv("DEALGRAPH_WORKERS", "1")
    files, news = market(tmp_path / "files", 0), tmp_path / "files/news.csv"
    lines = (f"2012-05-{n + 1:02},Story {n},Arvo Inc said it would buy Maker{n} Corp for cash.\n" for n in range(20))
    news.write_text("date,title,body\n" + "".join(lines))
    dg.ingest(files[:3])
    dg.ingest(news)
    dg.refresh("network")
    local = facts(dg)
    assert len(local["MENTIONS"]) > 300

    dg.forget(news)
    dg.refresh("network", as_of="2009-01-01")
    with_a_worker_killed(dask, lambda: dg.ingest(news, cluster=dask.address))
    [before] = task_counts(dask)
    cli_for(dg, server)("refresh", "network", "--cluster", dask.address)
    assert task_counts(dask) == [before + 5]  # 2009 to 2013
    assert facts(dg) == local
    with parallel.on_cluster(dask.address), pytest.raises(ValueError, match="x"):
        list(parallel.map_batches(int, ["1", "x"]))


@pytest.mark.long
def test_every_backtest_is_equal(dg, dask, tmp_path, write):
    retired = "".join(f"Firm {10 + n % 3},Firm {180 + n},2009-{1 + n % 12:02}-15\n" for n in range(18))
    dg.ingest(write("more.csv", f"acquirer,target,date\n{retired}Firm 1,Firm 199,2013-12-30\n"))
    dg.ingest(market(tmp_path / "files", 0, size=8))
    sales = "".join(f"Firm {n % 9},Startup {n},{2009 + n % 5}-06-{1 + n % 28:02},{5 + n}m\n" for n in range(80))
    rounds = "".join(f"Startup {n},2008-03-{1 + n % 28:02},{1 + n % 7}m\n" for n in range(80))
    dg.ingest(write("sales.csv", f"acquirer,target,date,price\n{sales}"))
    dg.ingest(write("rounds.csv", f"company,date,amount\n{rounds}"))
    for task in TASKS:
        local = dg.backtest(task, years="2012-2013")

        def remote(task=task):
            return dg.backtest(task, years="2012-2013", cluster=dask.address)

        found = with_a_worker_killed(dask, remote) if task == list(TASKS)[-1] else remote()
        assert_frame_equal(found, local, check_exact=True)
        assert found.attrs == local.attrs
        assert task in ("profit", "prices") or "ranker" in found["model"].tolist()


@pytest.mark.long
@pytest.mark.parametrize(("lost", "message"), [("workers", "no workers"), ("scheduler", "Cannot use the cluster")])
def test_a_cluster_that_is_lost_is_a_message_and_no_hang(tmp_path, monkeypatch, lost, message):
    monkeypatch.setattr(dask_cluster, "WORKER_WAIT_SECONDS", 2)
    with running_cluster(tmp_path, 1) as dask, parallel.on_cluster(dask.address):

        def batches():
            yield "sleep 3"
            (dask.scheduler if lost == "scheduler" else dask.workers[0]).kill()

        with pytest.raises(DealGraphError, match=message):
            list(parallel.map_batches(os.system, batches()))


def test_a_bad_address_an_absent_scheduler_and_no_dask_are_messages(dg, write, monkeypatch):
    path = write("c.csv", "name\nArvo\n")
    monkeypatch.setattr(dask_cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        for typed, message in (("", "such as tcp://"), (address, f"Cannot use the cluster at {address}")):
            with pytest.raises(DealGraphError, match=message):
                dg.ingest(path, cluster=typed)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(DealGraphError, match="pip install"):
            dg.ingest(path, cluster=address)
    assert "Nothing is loaded" in dg.status().attrs["notes"][0]
