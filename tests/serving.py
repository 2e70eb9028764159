"""A real `dealgraph serve`, in a process of its own."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = Path(sys.executable).parent / "dealgraph"
NASTY = ("=1+1", "<img src=x>", "[bold]x", "x'}) DELETE n //")


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def served(dg, *options, **environment):
    """Yields a client of it."""
    home, server = dg.graph.workspace.home, dg.graph.server
    environment = (
        os.environ
        | {f"NEO4J_{name.upper()}": value or "" for name, value in (vars(server) if server else {}).items()}
        | environment
    )
    log = home.parent / f"serve-{time.monotonic_ns()}.log"
    with log.open("w") as stream:
        command = [COMMAND, "serve", "--home", home, "--port", "0", *options]
        process = subprocess.Popen(command, env=environment, stderr=stream)
    try:
        found = until(lambda: re.search(r"http://\S+", log.read_text()) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        with httpx.Client(base_url=found[0], timeout=60, trust_env=False) as client:
            yield client
    finally:
        process.terminate()
        status = process.wait(30)
    assert status == 0
    assert "Traceback" not in log.read_text(), log.read_text()
