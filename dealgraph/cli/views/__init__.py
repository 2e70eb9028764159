"""A view lays out one operation's answer for a person, under that operation's name. CSV and JSON have every field."""

from collections.abc import Callable

from dealgraph.answer import Answer
from dealgraph.cli import output
from dealgraph.cli.output import Format
from dealgraph.cli.views import company, events, prices, rankings, saved_lists, sectors, watchlist, workspace

VIEWS: dict[str, Callable[[Answer], None]] = {  # an operation that is not here gets a plain table
    "buyers": rankings.buyers,
    "targets": rankings.targets,
    "acquirers": rankings.acquirers,
    "exits": rankings.exits,
    "screen": rankings.screen,
    "explain": rankings.explain,
    "contagion": rankings.contagion,
    "peers": sectors.peers,
    "sector": sectors.sector,
    "company": company.company,
    "network": company.network,
    "network_features": company.network_features,
    "outlook": company.outlook,
    "price": prices.price,
    "comps": prices.comps,
    "events": events.events,
    "watch": watchlist.watch,
    "changes": watchlist.changes,
    **dict.fromkeys(("save_list", "show_list", "mark_list", "remove_list"), saved_lists.show_list),
    "ingest": workspace.ingest,
    "fetch": workspace.ingest,
    "dry run": workspace.records,
    "refresh": workspace.refresh,
    "backtest": workspace.backtest,
    "review_names": workspace.review_names,
    "status": workspace.status,
    "stop": workspace.records,
}


def show(answer: Answer, form: Format, view: str) -> None:
    """Print the rows to stdout, and the notes and errors to stderr."""
    if form is not Format.table:
        output.data(answer, form)
    elif view in VIEWS:
        VIEWS[view](answer)
    else:
        output.table(answer.rows, answer.columns)
    for note in answer.brief_notes() if form is Format.table else answer.notes:
        output.say(note)
    for error in answer.errors:
        output.say(error, "red")
