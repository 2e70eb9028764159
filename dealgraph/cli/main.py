"""The `dealgraph` command. Commands import the API only when they run, so that `--help` is quick."""

import typer

from dealgraph.cli import asking, demo, judging, upkeep
from dealgraph.cli.running import Home

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _options(context: typer.Context, home: Home = None) -> None:
    """Who will buy whom, when, and why. Try `dealgraph demo`."""
    context.obj = home


for commands in (demo.app, upkeep.app, asking.app, judging.app):
    app.add_typer(commands)


def main() -> None:
    app()
