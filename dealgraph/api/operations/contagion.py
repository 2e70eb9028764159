"""This operation shows whose deals set off whose, by the Hawkes model."""

from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.arguments import Help, Top, check_list_length
from dealgraph.errors import InputError
from dealgraph.graph.queries import company_lookups
from dealgraph.jobs.published.contagion import strongest_influences
from dealgraph.jobs.read_context import ReadContext

_MEANINGS = {
    "company": "One deal by `source` is followed by `weight` more deals by `excited`; `deals` is how many of its "
    "deals the model puts down to that. It measures timing, not motive.",
    "industry": "One deal by a buyer in `source` is followed by `weight` more deals by other buyers in `excited`; "
    "`deals` is how many the model puts down to that.",
    "profile": "How one standard deviation of a feature moves the logit of a company's base rate of deals (`weight`), "
    "and the logit of how many more deals each of its own brings about (`momentum`).",
}


def contagion(
    context: ReadContext,
    name: Annotated[str | None, Help("Show only influence to and from this company.")] = None,
    *,
    by: Annotated[str, Help("Whose influence to show.", "company|industry|profile")] = "company",
    top: Top = 20,
) -> Answer:
    """Show the influence between companies or between industries, or what in a profile makes a buyer."""
    check_list_length(top)
    if by not in _MEANINGS:
        raise InputError(f"--by takes {', '.join(_MEANINGS)}; not {by!r}.")
    if name and by != "company":
        raise InputError("A company can be named only with --by company.")
    run = context.run("hawkes")
    if by != "company":
        table = strongest_influences(context, run, by, top)
        return Answer(table.columns, table.to_dicts(), [_MEANINGS[by], *context.notes(run)])
    links = company_lookups.excitations(
        context.graph, run.graph_id, context.directory.find(name)["id"] if name else None, top
    )
    note = _MEANINGS[by] if links else "The data shows no such influence. Only frequent buyers are compared in pairs."
    columns = ("source", "source_id", "excited", "excited_id", "weight", "deals", "as_of")
    return Answer(columns, [link | {"as_of": run.as_of} for link in links], [note, *context.notes(run)])
