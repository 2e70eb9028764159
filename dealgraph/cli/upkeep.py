"""Commands that load data, run jobs and look after the workspace."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from dealgraph.cli import backups, views
from dealgraph.cli.output import Format
from dealgraph.cli.running import Cluster, Form, Home, pairs, run

app = Typer()
app.add_typer(backups.app)
SourceName = Annotated[str, Argument(help="A source as `status` names it, or its file, folder or URL.")]


@app.command()
def ingest(
    context: Context,
    paths: Annotated[list[str], Argument(help="Files, folders or feed URLs.")],
    kind: Annotated[
        str | None, Option(help="The plain table that the files hold, if their header does not say.")
    ] = None,
    column: Annotated[list[str] | None, Option(metavar="FIELD=HEADER", help="Read a field from this column.")] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy", help="For dates such as 05/01/2015.")] = None,
    decimal: Annotated[str | None, Option(metavar="point|comma", help="For numbers such as 1.131.")] = None,
    encoding: Annotated[str | None, Option(help="For text that is not UTF-8, UTF-16 or Western.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the kind, columns and first rejects; load nothing.")
    ] = False,
    keep_old: Annotated[
        bool, Option("--keep-old", help="Load a changed file as a new source, and leave the old one as it is.")
    ] = False,
    replace: Annotated[bool, Option("--replace", help="Remove the old rows that a changed file lacks.")] = False,
    cluster: Cluster = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Load companies, deals, funding, patents, accounts or news."""
    from dealgraph.api import loading

    columns = pairs(column, "--column")
    run(
        context,
        home,
        form,
        lambda graph: loading.ingest(
            graph,
            paths,
            kind=kind,
            columns=columns,
            date_order=date_order,
            decimal=decimal,
            encoding=encoding,
            dry_run=dry_run,
            keep_old=keep_old,
            replace=replace,
            cluster=cluster,
        ),
        views.records if dry_run else views.loaded,
    )


@app.command()
def refresh(
    context: Context,
    jobs: Annotated[list[str] | None, Argument(help="Default: all.", show_default=False)] = None,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Use only facts dated before this day.")] = None,
    cluster: Cluster = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Compute the scores whose inputs have changed."""
    from dealgraph.api import scoring

    view = views.columns("job", "as_of", "status", "seconds")
    run(context, home, form, lambda graph: scoring.refresh(graph, jobs or (), as_of=as_of, cluster=cluster), view)


@app.command()
def status(context: Context, form: Form = Format.table, home: Home = None) -> None:
    """Show the sources, how well they join, the current runs, and any damaged file."""
    from dealgraph.api import upkeep

    run(context, home, form, upkeep.status, views.status)


@app.command()
def stop(context: Context, form: Form = Format.table, home: Home = None) -> None:
    """Stop the embedded database. The next command starts it again."""
    from dealgraph.api import upkeep

    run(context, home, form, upkeep.stop, views.records)


@app.command()
def rebuild(
    context: Context, take_over: backups.TakeOver = False, form: Form = Format.table, home: Home = None
) -> None:
    """Empty the graph and fill it again from the ledger."""
    from dealgraph.api import sources

    run(context, home, form, lambda graph: sources.rebuild(graph, take_over=take_over))


@app.command()
def forget(context: Context, source: SourceName, form: Form = Format.table, home: Home = None) -> None:
    """Remove a source as if it had never been loaded."""
    from dealgraph.api import sources

    run(context, home, form, lambda graph: sources.forget(graph, source))


@app.command()
def restore(
    context: Context,
    source: SourceName,
    version: Annotated[int | None, Option(metavar="N", help="Load this earlier version of the file again.")] = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Bring back the rows that went when a file was loaded again."""
    from dealgraph.api import sources

    run(context, home, form, lambda graph: sources.restore(graph, source, version=version))
