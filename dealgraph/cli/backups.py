"""Commands that back a workspace up and restore it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from dealgraph.cli.output import Format
from dealgraph.cli.running import Form, Home, run

app = Typer()
TakeOver = Annotated[bool, Option("--take-over", help="Replace another workspace's graph on the Neo4j server.")]


@app.command()
def export(
    context: Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Back up the ledger, judgements, settings, watchlist, runs, models and backtests."""
    from dealgraph.api import backups

    run(context, home, form, lambda graph: backups.export(graph, folder))


@app.command("import")
def import_(
    context: Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="What `export` wrote.")],
    take_over: TakeOver = False,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Restore a backup into a new or empty workspace."""
    from dealgraph.api import backups

    run(context, home, form, lambda graph: backups.import_(graph, folder, take_over=take_over))
