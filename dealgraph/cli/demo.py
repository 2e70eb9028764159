"""The `demo` command."""

import shlex
from contextlib import closing

from typer import Context, Typer

from dealgraph.cli import output, views
from dealgraph.cli.running import Home, chosen_home, explained

app = Typer()


@app.command()
def demo(context: Context, home: Home = None) -> None:
    """Load a fictional market into a workspace of its own, score it, and show the highlights."""
    from dealgraph.api import activity, demo, explanation, fiction, lists

    buyer, target = fiction.BUYER, fiction.TARGET
    with closing(demo.connect(chosen_home(context, home))) as graph:
        with explained():
            loaded, refreshed = demo.build(graph)
            targets, buyers = lists.targets(graph, buyer, top=5), lists.buyers(graph, target, top=5)
            next_buyers = activity.acquirers(graph, top=3)
            pair = explanation.explain(graph, buyer, target)
        output.heading("A fictional market, loaded from files")
        views.loaded(loaded)
        output.heading("Jobs")
        views.columns("job", "as_of", "status", "seconds")(refreshed)
        views.ranked("Targets for", "acquirer", "target")(targets)
        views.ranked("Buyers for", "target", "acquirer")(buyers)
        views.acquirers(next_buyers)
        output.heading(f"Why {buyer} might buy {target}")
        views.records(pair)
        output.heading(
            "Every company here is invented, so the scores show the workings and prove no accuracy. Go on with:"
        )
        print(f"  dealgraph --home {shlex.quote(str(graph.workspace.home))} company {shlex.quote(buyer)}")
