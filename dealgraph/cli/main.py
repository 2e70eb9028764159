"""The `dealgraph` command. Commands import the API only when they run, so that `--help` is quick."""

import atexit
import gc
import sys
import threading
from importlib import import_module

import typer

from dealgraph.cli import asking, demo, judging, listing, news, serving, upkeep
from dealgraph.cli.running import Home

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _options(context: typer.Context, home: Home = None) -> None:
    """Who will buy whom, when, and why. Try `dealgraph demo`."""
    context.obj = home


for commands in (demo.app, upkeep.app, listing.app, asking.app, news.app, serving.app, judging.app):
    app.add_typer(commands)


def _put_off_cycle_collection() -> None:
    """Scanning the libraries' objects, while they load and again at exit, is a fifth of a quick answer's time."""
    resume = threading.Timer(3, gc.set_threshold, gc.get_threshold())
    resume.daemon = True
    resume.start()
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def main() -> None:
    _put_off_cycle_collection()
    # The driver imports pandas and pyarrow if it can, for conversions that no command uses, and that is a
    # third of the time of an answer. So they are hidden while it loads.
    if "--help" not in sys.argv:
        hidden = [name for name in ("pandas", "pyarrow") if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        import_module("dealgraph.graph.connection")
        for name in hidden:
            del sys.modules[name]
    app()
