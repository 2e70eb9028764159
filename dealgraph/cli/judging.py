"""Commands that record the user's judgements on names and deals."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from dealgraph.cli import views
from dealgraph.cli.output import Format
from dealgraph.cli.running import Form, Home, run

app = Typer()
names = Typer(no_args_is_help=True, help="Review doubtful matches; merge or split companies.")
app.add_typer(names, name="names")


@names.command()
def review(
    context: Context,
    top: Annotated[int, Option(help="How many pairs to list.")] = 25,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """List pairs that may be one company, the most consequential first."""
    from dealgraph.api import judging

    run(context, home, form, lambda graph: judging.review_names(graph, top=top), views.doubts)


@names.command()
def merge(context: Context, name: str, other: str, form: Form = Format.table, home: Home = None) -> None:
    """Make two companies one."""
    from dealgraph.api import judging

    run(context, home, form, lambda graph: judging.merge_names(graph, name, other))


@names.command()
def split(context: Context, name: str, other: str, form: Form = Format.table, home: Home = None) -> None:
    """Keep two apart. If they are one company now, OTHER is the spelling or id that leaves."""
    from dealgraph.api import judging

    run(context, home, form, lambda graph: judging.split_names(graph, name, other))


@names.command()
def load(context: Context, path: Path, form: Form = Format.table, home: Home = None) -> None:
    """Apply a CSV with the columns decision (merge or split), company and other."""
    from dealgraph.api import judging

    run(context, home, form, lambda graph: judging.load_names(graph, path))


@app.command()
def correct(
    context: Context,
    acquirer: str,
    target: str,
    date: Annotated[str | None, Option(help="The right date.")] = None,
    price: Annotated[float | None, Option(help="The right price, in whole units.")] = None,
    currency: Annotated[str | None, Option(help="The right currency.")] = None,
    acquisition: Annotated[bool | None, Option("--acquisition/--not-acquisition", help="Whether it counts.")] = None,
    on: Annotated[str | None, Option(metavar="DATE", help="Which of the pair's deals. Default: the last.")] = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Overrule the files on one deal. The correction outlives re-ingests."""
    from dealgraph.api import judging

    run(
        context,
        home,
        form,
        lambda graph: judging.correct_deal(
            graph, acquirer, target, date=date, price=price, currency=currency, acquisition=acquisition, on=on
        ),
    )


@app.command()
def judgements(context: Context, form: Form = Format.table, home: Home = None) -> None:
    """List your merges, splits and corrections."""
    from dealgraph.api import judging

    run(context, home, form, judging.judgements)


@app.command()
def undo(
    context: Context,
    judgement: Annotated[int, Argument(help="Its id, from `judgements`.")],
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Withdraw a merge, split or correction."""
    from dealgraph.api import judging

    run(context, home, form, lambda graph: judging.undo(graph, judgement))
