"""Measure record linkage as the list of names grows tenfold. The names are real assignees' words, recombined."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import DATA, apart, report, timed, with_peak

from dealgraph.ingest.facts.ledger_rows import read_ledger_rows
from dealgraph.ingest.identity import companies, review_queue
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.workspace.folder import Workspace


def synthetic_names(count):
    """Return a table of names, of which a fifth are other spellings of the rest."""
    random = np.random.default_rng(0)
    words = pl.read_csv(DATA / "names/patentsview-assignees.csv.gz")["organization"].drop_nulls().str.split(" ")
    heads = words.list.first()
    tails = words.list.slice(1).list.join(" ")
    first, second = (random.integers(len(words), size=count * 4 // 5) for _ in range(2))
    made = heads.gather(first) + " " + tails.gather(second)
    return pl.concat([made, made.sample(count // 5, seed=0).str.to_uppercase() + " INC"]).to_frame("name")


def measure(count):
    """Return the time and memory that linking and reviewing this many names take."""
    with tempfile.TemporaryDirectory() as folder:
        synthetic_names(count).write_csv(Path(folder, "names.csv"))
        loader = Loader(Ledger.open(Workspace(Path(folder, "home"))), ReadOptions(), dry_run=False, keep_old=False)
        loader.load([Path(folder, "names.csv")])
        (seconds, identity), peak = with_peak(
            lambda: timed(lambda: companies.link_companies(read_ledger_rows(loader.ledger), []))
        )
    reviewing, _ = timed(lambda: review_queue.possible_duplicates(identity))
    return {
        "names": count,
        "companies": identity.members["company"].n_unique(),
        "join s": seconds,
        "MB": peak,
        "review s": reviewing,
    }


if __name__ == "__main__":
    report("Company identity", [apart(measure, count) for count in (100_000, 1_000_000)])
