"""Commands that ask questions."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from dealgraph.cli import list_views, views
from dealgraph.cli.output import Format
from dealgraph.cli.running import Cluster, Form, Home, pairs, run

app = Typer()


@app.command()
def contagion(
    context: Context,
    name: Annotated[str | None, Argument(help="Show only influence to and from this company.")] = None,
    by: Annotated[str, Option(metavar="company|industry|profile", help="Whose influence to show.")] = "company",
    top: Annotated[int, Option(help="The length of the list.")] = 20,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Show whose deals set off whose, or what in a profile makes a buyer."""
    from dealgraph.api import influence

    run(context, home, form, lambda graph: influence.contagion(graph, name, by=by, top=top), views.without_ids)


@app.command()
def explain(
    context: Context,
    acquirer: str,
    target: str,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page to print.")] = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Score any pair, and show the facts behind the score."""
    from dealgraph.api import explanation

    run(
        context,
        home,
        form,
        lambda graph: explanation.explain(graph, acquirer, target, report=report),
        list_views.explanation,
    )


@app.command()
def company(context: Context, name: str, form: Form = Format.table, home: Home = None) -> None:
    """Show a company's profile, sources and timeline."""
    from dealgraph.api import profile

    run(context, home, form, lambda graph: profile.company(graph, name), views.company)


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


@app.command()
def cypher(
    context: Context,
    query: str,
    param: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A parameter: JSON, or else text.")] = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Run a Cypher query that only reads."""
    from dealgraph.api import querying

    parameters = {name: _value(text) for name, text in pairs(param, "--param").items()}
    run(context, home, form, lambda graph: querying.cypher(graph, query, parameters))


@app.command()
def backtest(
    context: Context,
    task: Annotated[str, Argument(help="buyers, targets, patents, acquirers, exits or profit.")],
    years: Annotated[str | None, Option(metavar="A-B", help="The years to test on.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also draw it as a page.")] = None,
    cluster: Cluster = None,
    form: Form = Format.table,
    home: Home = None,
) -> None:
    """Show how each model would have done in past years."""
    from dealgraph.api import scoring

    run(
        context,
        home,
        form,
        lambda graph: scoring.backtest(graph, task, years=years, report=report, cluster=cluster),
        views.backtest,
    )
