"""A run whose model is not at hand gives its lists from the best pairs that it stored.

That is so for an older past run, and in a workspace that reads another's graph.
"""

import polars as pl

from dealgraph.answer import Row
from dealgraph.graph.queries import company_lookups
from dealgraph.jobs.explain.reason import Reason
from dealgraph.jobs.lists.request import ListEntry, ListRequest
from dealgraph.jobs.published.files import scan_table
from dealgraph.jobs.published.pair_models import PAIR_MODELS


def list_stored_pairs(request: ListRequest, company: Row) -> list[ListEntry]:
    run, context = request.model.run, request.model.context
    if context.has_files(run):
        remedy = f"`dealgraph refresh --as-of {run.as_of}` gives whole lists with reasons."
        request.notes.append(f"The run of {run.as_of} has kept only its best pairs, and not its model. {remedy}")
        links = _links_in_files(request, company)
    else:
        request.notes.append(
            "The model's files are in another workspace, so only the pairs stored in the graph are listed."
        )
        links = _links_in_graph(request, company)
    rank = "rank" if request.as_acquirer else "buyer_rank"
    entries, groups = [], {request.summaries["group_id"][context.directory.ids.search_sorted(company["id"])]}
    for other_id, link in sorted((pair for pair in links if pair[1].get(rank)), key=lambda pair: pair[1][rank]):
        position = context.directory.ids.search_sorted(other_id)
        group = request.summaries["group_id"][position]
        if request.is_listable[position] and request.basis in (None, link.get("basis")) and group not in groups:
            groups.add(group)
            reasons = [Reason(f"shares {label}") for label in link.get("shared") or []]
            entries.append(ListEntry(position, link["score"], reasons, link.get("basis"), link.get("probability")))
    if not entries:
        request.note_about("The stored pairs have no candidate for {}.", company["name"])
    return entries[: request.top]


def _links_in_graph(request: ListRequest, company: Row) -> list[tuple[str, Row]]:
    """Return the id of each company that the run pairs with this one, and their link."""
    model = request.model
    relationship = PAIR_MODELS[model.name].relationship
    pairs = company_lookups.neighbours(model.context.graph, company["id"], relationship, outgoing=request.as_acquirer)
    return [(pair["other"]["id"], pair["link"]) for pair in pairs if pair["link"]["run"] == model.run.graph_id]


def _links_in_files(request: ListRequest, company: Row) -> list[tuple[str, Row]]:
    """Return each paired company's present id and their link, from the run's file of scores."""
    model = request.model
    asked, other = ("start", "end") if request.as_acquirer else ("end", "start")
    pairs = scan_table(model.context, model.run, PAIR_MODELS[model.name].relationship.name)
    links = pairs.filter(pl.col(asked).is_in([company["id"], *company["former_ids"]])).collect()
    successors = model.context.directory.successors(links[other])
    return [(successors[link[other]]["id"], link) for link in links.to_dicts() if link[other] in successors]
