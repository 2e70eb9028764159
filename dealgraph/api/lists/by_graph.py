"""Lists from the stored pairs alone, for a workspace that reads another's graph."""

from dealgraph.api.answer import Row
from dealgraph.api.lists.question import Entries, Listed, Question
from dealgraph.api.published import MODELS
from dealgraph.graph import queries


def lists(question: Question, companies: list[Row]) -> list[Listed]:
    question.notes.append(
        "The model's files are in another workspace, so only the pairs stored in the graph are listed."
    )
    return [_list(question, company) for company in companies]


def _list(question: Question, company: Row) -> Entries:
    published, rank = question.published, "rank" if question.as_acquirer else "buyer_rank"
    reading, element = published.reading, MODELS[published.model].element
    pairs = queries.neighbours(reading.graph, company["id"], element, outgoing=question.as_acquirer)
    links = {pair["other"]["id"]: pair["link"] for pair in pairs if pair["link"]["run"] == published.run.id}
    found = []
    for other, link in sorted(links.items(), key=lambda pair: pair[1].get(rank) or 0):
        place = reading.directory.companies["id"].search_sorted(other)
        if link.get(rank) and question.listable[place] and question.basis in (None, link.get("basis")):
            details = {name: link.get(name) for name in ("score", "probability", "basis")}
            found.append((place, details | {"reasons": [f"shares {each}" for each in link.get("shared", [])]}))
    return found[: question.top]
