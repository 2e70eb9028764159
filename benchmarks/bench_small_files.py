"""Times `ingest` of many one-row files beside one file with the same rows: `python bench_small_files.py [FILES]`.

Each goes through the command line into a new workspace. The commands that follow show what the many sources cost later.
"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from measuring import PROGRAM, report, seconds

HEADER = "acquirer,target,date\n"


def deal(number):
    return f"Buyer {number % 100},Target {number},{date(2010, 1, 2) + timedelta(number % 4000)}\n"


def measure(folder, contents):
    """Return the seconds of each command, on a workspace whose first ingest is of files with these rows."""
    (folder / "in").mkdir()
    for number, rows in enumerate(contents):
        (folder / f"in/{number}.csv").write_text(HEADER + rows)
    (folder / "more.csv").write_text(HEADER + "Buyer 1,Latecomer,2021-12-21\n")

    def timed_command(*arguments, repeats=1):
        return seconds(PROGRAM, "--home", folder / "home", *arguments, repeats=repeats)

    try:
        return {
            "first ingest": timed_command("ingest", folder / "in"),
            "the same again": timed_command("ingest", folder / "in"),
            "one more deal": timed_command("ingest", folder / "more.csv"),
            "company": timed_command("company", "Buyer 1", repeats=3),
            "rebuild": timed_command("rebuild"),
        }
    finally:
        timed_command("stop")


def main(count):
    rows = [deal(number) for number in range(count)]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        one, many = measure(Path(first), ["".join(rows)]), measure(Path(second), rows)
    lines = [
        {"command": name, "one file": one[name], f"{count:,} files": many[name], "ratio": many[name] / one[name]}
        for name in one
    ]
    report(f"Seconds for {count:,} deals", lines)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
