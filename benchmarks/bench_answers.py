"""Answers through the command line and Python, with the engine up, on a small and a large workspace."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import DATA, report, timed

from dealgraph import DealGraph

WORKSPACES = {"patents/lens-drones.csv.gz": ("Parrot", "Thales"), "crunchbase-2015": ("Dropbox", "Box")}
COUNT = "MATCH ()-[e:ACQUIRED]->() RETURN count(e)"


def seconds(*command):
    return timed(partial(subprocess.run, command, check=True, capture_output=True), 7)[0]


if __name__ == "__main__":
    rows = []
    for source, (name, other) in WORKSPACES.items():
        with tempfile.TemporaryDirectory() as home, DealGraph(home) as dg:
            dg.ingest(DATA / source)
            dg.refresh("mass")
            for command, *arguments in (
                ("targets", name),
                ("explain", name, other),
                ("company", name),
                ("cypher", COUNT),
            ):
                ours = seconds(Path(sys.executable).parent / "dealgraph", "--home", home, command, *arguments)
                peer = seconds(sys.executable, "-c", "import neo4j")
                python = timed(partial(getattr(dg, command), *arguments), 7)[0]
                figures = {"command line s": ours, "import neo4j s": peer, "ratio": ours / peer, "Python s": python}
                rows.append({"workspace": source, "command": command, **figures})
            dg.stop()
    report("Answers", rows)
