"""Facts dated on or after the as-of date change no score. Every job in `JOBS` is held to this."""

import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import dump, wipe

from dealgraph import DealGraph
from dealgraph.graph import schema
from dealgraph.jobs.refresh import JOBS

CUT = date(2015, 1, 1)
FIRMS = 150
WORDS = [a + b for a in ("gold", "iron", "wood", "silk", "salt") for b in ("ware", "works", "craft", "stock")]
REASONS = "MATCH (f:Forecast {kind: 'profit'}) RETURN f.reasons AS reasons"


def facts(folder, random, days, firms):
    """A file of each dated kind. Late rows repeat early pairs and numbers, and name companies never seen before."""
    folder.mkdir()

    def firm(most=firms):
        return f"Arvo{random.integers(most)}"

    def day():
        return CUT + timedelta(int(random.choice(days)))

    def code():
        return f"A61B{random.integers(1, 9)}/00"

    def story():
        words = random.choice(WORDS[: len(WORDS) if firms > FIRMS else -3], 3)
        return f"{firm(15)} Inc said that it sells {' and '.join(words)}."

    tables = {
        "acquirer,target,date": [(firm(15), firm(), day()) for _ in range(100)],
        "id,assignees,date,codes": [
            (f"P{random.integers(400)}", firm(), day(), f"{code()};{code()}") for _ in range(200)
        ],
        "company,technology,year,weight": [(firm(), code(), day().year, random.random()) for _ in range(30)],
        "company,date,amount,investors": [(firm(), day(), random.integers(1, 9), firm()) for _ in range(60)],
        "company,parent,since": [(firm(), firm(), day()) for _ in range(6)],
        "company,fiscal_year,revenue,profit,filed": [
            (firm(25), when.year - random.integers(1, 3), *random.integers(99, size=2), when)
            for when in (day() for _ in range(400))
        ],
        "article_id,published,company,sentence": [
            (f"{folder.name}{n}", when, firm(30 + firms - FIRMS), random.integers(2))
            for n, when in enumerate(day() for _ in range(150))
            for _ in range(3)
        ],
        "date,body": [(day(), story()) for _ in range(60)],
    }
    for number, (header, rows) in enumerate(tables.items()):
        (folder / f"{number}.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return folder


def scores(dg):
    assert set(dg.refresh(list(JOBS), as_of=CUT)["status"]) == {"published"}
    found = dump(dg, leave_out=["run", "previous_rank"])
    assert all(found[element.name] for element in schema.SCORES if element is not schema.EXCITES)
    assert dg.contagion(by="profile")["feature"].str.startswith("news topic").sum() == 5
    assert any("news network" in reason for forecast in dg.cypher(REASONS)["reasons"] for reason in forecast)
    return {element.name: found[element.name] for element in schema.SCORES}


@settings(max_examples=2, phases=[Phase.generate])
@given(st.integers(0, 999))
def test_later_facts_change_no_score(server, seed):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as name, DealGraph(Path(name) / "home", server) as dg:
        wipe(dg)
        profiles = Path(name) / "companies.csv"
        rows = (f"Arvo{n},c{n % 5}|c{n % 7},{1990 + n % 30}" for n in range(FIRMS + 20))
        profiles.write_text("\n".join(["name,categories,founded", *rows]))
        dg.ingest([profiles, facts(Path(name) / "early", random, np.arange(-3000, 0), FIRMS)])
        before = scores(dg)
        dg.ingest(facts(Path(name) / "late", random, [0, 0, 1, 30, 400], FIRMS + 40))
        assert scores(dg) == before
