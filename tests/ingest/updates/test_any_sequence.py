"""Any sequence of loads, judgements and forgets gives the same facts as a rebuild."""

import os
from contextlib import suppress

import pytest
from colliding_market import HEADERS, CollidingMarket
from updating import UpdatedWorkspace

from dealgraph.errors import CompanyNotFoundError, InputError
from dealgraph.graph import schema

# More seeds are tried with, say, DEALGRAPH_TEST_SEEDS=50.
SEEDS = range(int(os.environ.get("DEALGRAPH_TEST_SEEDS", "2")))
STEPS = 12


class RandomUser:
    """This user makes one random change at a time."""

    def __init__(self, folder, seed):
        self.workspace = UpdatedWorkspace(folder)
        self.market = CollidingMarket(seed)
        self.random = self.market.random
        self.files = {}  # the kind and the rows of each, by name

    def change(self):
        usual = [self.load_new_file, self.save_file_again, self.save_file_again, self.settle_event]
        self.random.choice([*usual, *usual, self.forget, self.merge, self.split, self.correct, self.undo])()

    def load_new_file(self, kind=None, rows=2):
        kind = kind or self.random.choice(list(HEADERS))
        self._load(f"{self.random.getrandbits(24)}.csv", kind, self.market.rows(kind, rows))

    def save_file_again(self):
        name, (kind, rows) = self.random.choice(list(self.files.items()))
        kept = [row for row in rows if self.random.random() < 0.9]
        self._load(name, kind, [*kept, *self.market.rows(kind, 1)], remove_missing=self.random.random() < 0.3)

    def _load(self, name, kind, rows, **flags):
        self.files[name] = kind, rows
        self.workspace.load(name, "\n".join([HEADERS[kind], *rows, ""]), **flags)

    def forget(self):
        source = self.random.choice(self.workspace.ledger.sources)
        self.workspace.forget(self.random.choice(source.versions).version_name if source.earlier else source.name)

    def merge(self):
        self.workspace.judge("merge", self._any(schema.COMPANY)["id"], self._any(schema.COMPANY)["id"])

    def split(self):
        joined = [sorted(spellings) for spellings in self.workspace.companies() if len(spellings) > 1]
        with suppress(CompanyNotFoundError, InputError):  # A spelling may be shared, or unable to leave.
            self.workspace.judge("split", *self.random.sample(self.random.choice(sorted(joined)), 2))

    def correct(self):
        deal = self._any(schema.ACQUIRED)
        changes = self.random.choice([{"price": 5e6}, {"acquisition": False}, {"date": "2001-02-03"}])
        with suppress(InputError):  # The rows of a revised deal may name other companies.
            self.workspace.judge("correct", deal["start"], deal["end"], changes, None)

    def settle_event(self):
        if self.workspace.tables[schema.EVENT].height:
            with suppress(InputError):  # A withdrawal with no buyer cannot be accepted.
                action = self.random.choice(["accept", "reject"])
                self.workspace.judge("settle_event", action, self._any(schema.EVENT)["id"])

    def undo(self):
        ledger = self.workspace.ledger
        ledger.commit(judgements=ledger.judgements[1:])

    def _any(self, element):
        table = self.workspace.tables[element].sort("digest")
        return table.row(self.random.randrange(table.height), named=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_changes_gives_the_facts_of_a_rebuild(tmp_path, seed):
    user = RandomUser(tmp_path, seed)
    for kind in (*HEADERS, "deals"):
        user.load_new_file(kind, rows=8)
    assert user.workspace.update().is_full
    full_derivations = 0
    for _ in range(STEPS):
        user.change()
        full_derivations += user.workspace.update_and_compare().is_full
    assert full_derivations <= STEPS // 2
