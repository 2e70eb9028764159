"""These operations show a company's links, and the chains of facts and the stories that tie it to another."""

from collections import defaultdict
from datetime import date
from itertools import product

from dealgraph.answer import Answer, Row
from dealgraph.arguments import Name, Names, Texts, Top, as_list, check_list_length
from dealgraph.errors import InputError
from dealgraph.graph.queries import company_links, shortest_paths
from dealgraph.graph.queries.link_index import LinkIndex
from dealgraph.jobs.read_context import ReadContext, cached_in_context

_LINK_COLUMNS = ("source", "source_id", "relationship", "target", "target_id", "year", "score", "date", "until")


def neighbourhood(
    context: ReadContext,
    name: Name,
    *,
    relationship: Texts = (),
    year: int | None = None,
    min_score: float | None = None,
    top: Top = 10,
    ended: bool = False,
) -> Answer:
    """List a company's links to others: the `top` strongest or best known `among` those of each kind and direction.

    IMPACTS links are grouped by year too. With `year`, it lists the facts up to it and the news of it, and no
    forecasts. A parent link that ended before `year`, or else before today, is left out unless `ended` is set.
    `first_year` and `last_year` span all its links of that kind and direction, listed or not.
    """
    check_list_length(top)
    relationships = _relationships(relationship)
    company = context.directory.find(name)
    rows = []
    for kind, outgoing in product(relationships, (True, False)):
        all_links = company_links.links_around(context.graph, company["id"], kind, outgoing, _current_run_ids(context))
        # Links that have ended are a group of their own, so that they never take the place of those that hold.
        groups: dict[tuple[int | None, bool], dict[tuple[str, str | None], Row]] = defaultdict(dict)
        years = [link["year"] for link in all_links if link["year"]]
        span = {"first_year": min(years, default=None), "last_year": max(years, default=None)}
        for link in sorted(all_links, key=lambda link: link["year"] or 0):
            has_ended = _has_ended(link, year)
            if _passes(link, year, min_score) and (ended or not has_ended):
                group = groups[link["year"] if kind == "IMPACTS" else None, has_ended]
                group.setdefault((link["id"], link["date"] if kind == "ACQUIRED" else link["until"]), link)
        for group in groups.values():
            for link in sorted(group.values(), key=_importance)[:top]:
                source, target = (company, link) if outgoing else (link, company)
                rows.append(_link_row(source, kind, target, link) | {"among": len(group), **span})
    return Answer((*_LINK_COLUMNS, "among", "first_year", "last_year"), rows)


def links(context: ReadContext, names: Names, *, relationship: Texts = (), ended: bool = False) -> Answer:
    """List the links between any two of the named companies. Of IMPACTS, it lists each one's top three of a year.

    A parent link that ended before today is left out unless `ended` is set.
    """
    relationships = _relationships(relationship)
    companies = {company["id"]: company for company in map(context.directory.find, as_list(names))}
    rows = [
        _link_row(companies[link["from"]], kind, link, link)
        for kind in relationships
        for link in company_links.links_among(context.graph, list(companies), kind, _current_run_ids(context))
        if ended or not _has_ended(link, None)
    ]
    return Answer(_LINK_COLUMNS, rows)


def paths(context: ReadContext, name: Name, other: Name, *, top: Top = 3) -> Answer:
    """Find the shortest chains of facts between two companies: through deals, stories, technologies or a mix."""
    check_list_length(top)
    start, end = context.directory.find_pair(name, other)
    rows: list[Row] = []
    index = _link_index(context, date.today())
    for chain in shortest_paths.find_paths(context.graph, index, start["id"], end["id"], top):
        path = start["name"]
        for step, node in zip(chain["steps"], chain["nodes"][1:], strict=True):
            arrow = f"-{step['relationship']}->" if step["forward"] else f"<-{step['relationship']}-"
            path += f" {arrow} {node['name'] or node['label']}"
        rows.append({"through": chain["through"], "length": len(chain["steps"]), "path": path, **chain})
    notes = [] if rows else [f"No short chain of facts links {start['name']} and {end['name']}."]
    return Answer(("through", "length", "path", "nodes", "steps"), sorted(rows, key=lambda row: row["length"]), notes)


def stories(context: ReadContext, name: Name, other: Name, *, top: Top = 20) -> Answer:
    """List the newest stories that name both companies."""
    check_list_length(top)
    less_known, better_known = sorted(context.directory.find_pair(name, other), key=lambda company: company["facts"])
    rows = company_links.stories_naming_both(context.graph, less_known["id"], better_known["id"], top)
    return Answer(("date", "title", "publisher", "url", "origins"), rows)


@cached_in_context
def _link_index(context: ReadContext, today: date) -> LinkIndex:
    return shortest_paths.index_links(context.graph, context.version, today)


def _relationships(typed: Texts) -> list[str]:
    kinds = list(dict.fromkeys(text.upper() for text in as_list(typed))) or list(company_links.LINK_TYPES)
    if unknown := [kind for kind in kinds if kind not in company_links.LINK_TYPES]:
        raise InputError(f"There is no relationship {unknown[0]!r}. They are: {', '.join(company_links.LINK_TYPES)}.")
    return kinds


def _current_run_ids(context: ReadContext) -> list[str]:
    return [part.graph_id for run in context.current_runs.values() for part in run.parts]


def _link_row(source: Row, kind: str, target: Row, link: Row) -> Row:
    ends = (source["name"], source["id"], kind, target["name"], target["id"])
    return dict(zip(_LINK_COLUMNS, (*ends, link["year"], link["score"], link["date"], link["until"]), strict=True))


def _importance(link: Row) -> tuple[float, float, int, str]:
    return link["place"], -(link["score"] or link["price"] or 0), -link["facts"], link["id"]


def _has_ended(link: Row, year: int | None) -> bool:
    if link["until"] is None:
        return False
    until = date.fromisoformat(link["until"])
    return until < date.today() if year is None else until.year < year


def _passes(link: Row, year: int | None, min_score: float | None) -> bool:
    if link["score"] is None:
        return year is None or (link["year"] or year) <= year
    return (min_score is None or link["score"] >= min_score) and year in (None, link["year"])
