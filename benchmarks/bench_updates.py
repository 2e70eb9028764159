"""The first ingest and refresh of all sources, and then those for one more deal or story, through the command line.

The full refresh is also timed for an earlier commit, which git unpacks from this repository. Each workspace has an
engine of its own, which is running before the clock starts. Each commit has compiled its kernels on a small market.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import large_market
from measuring import ALL_SOURCES, DATA, command, report, timed

from dealgraph import DealGraph

EARLIER_COMMIT = "fb247e4"
DEALS = "acquirer,target,date\n{},{},2014-12-{}\n"
STORY = "date,title,body\n2014-12-{0},{1} buys {2},{1} said on Monday that it has acquired {2} Inc for $40 million.\n"
# The first of each kind names a new company, and the second one that is on file with its categories.
CHANGES = {
    "a deal for a new company": DEALS.format("Oracle", "Latecomer", 21),
    "a deal for a known company": DEALS.format("Intel", "3D Robotics", 22),
    "a story": STORY.format(23, "Microsoft", "Arvona"),
}


def row(step, ingest, refresh):
    figures = {"ingest s": ingest[0], "refresh s": refresh[0], "refresh MB": round(refresh[1])}
    return {"step": step, **figures, **{job["job"]: job["seconds"] for job in refresh[2]}}


def compile_kernels(folder):
    large_market.write(folder / "small", 3_000)
    home = folder / "warm-up"
    for arguments in (["ingest", folder / "small"], ["refresh"], ["stop"]):
        command(home, *arguments)
    shutil.rmtree(home)


def first_load(home, sources):
    return command(home, "ingest", *(DATA / source for source in sources)), command(home, "refresh")


def earlier_commit(folder):
    code = folder / EARLIER_COMMIT
    archive = subprocess.run(
        ["git", "archive", EARLIER_COMMIT], cwd=Path(__file__).parents[1], check=True, capture_output=True
    )
    code.mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    with patch.dict(os.environ, PYTHONPATH=str(code)):
        compile_kernels(folder)
        figures = first_load(folder / "earlier", ALL_SOURCES)
        command(folder / "earlier", "stop")
    return row(f"first, by {EARLIER_COMMIT}", *figures)


def today(folder, title, sources, changes):
    home = folder / title
    yield row(title, *first_load(home, sources))
    for number, (step, text) in enumerate(changes.items()):
        path = folder / f"{number}.csv"
        path.write_text(text)
        yield row(f"- {step}", command(home, "ingest", path), command(home, "refresh"))
    with DealGraph(home) as dg:
        for day in (24, 25):  # the first one loads the libraries
            path = folder / f"{day}.csv"
            path.write_text(DEALS.format("Cisco", f"Latecomer {day}", day))
            times = [timed(lambda: dg.ingest(path))[0], timed(dg.refresh)[0]]  # noqa: B023
        yield {"step": "- a deal, from Python", "ingest s": times[0], "refresh s": times[1]}
        dg.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("Memory is the command's and the engine's together.")
        report(f"All sources, by {EARLIER_COMMIT}", [earlier_commit(folder)])
        compile_kernels(folder)
        report("All sources", list(today(folder, "first", ALL_SOURCES, CHANGES)))
        with_texts = (*ALL_SOURCES, "crunchbase-2013-06")
        one_deal = dict([*CHANGES.items()][:1])
        report("With descriptions too", list(today(folder, "first, with descriptions", with_texts, one_deal)))
