"""This operation gives companies' next profit and revenue."""

from dealgraph.answer import Answer, Row
from dealgraph.arguments import Names, as_list
from dealgraph.errors import InputError, MissingDataError
from dealgraph.graph import schema
from dealgraph.graph.queries import company_lookups
from dealgraph.ingest.identity.duplicate_notes import noting_duplicates
from dealgraph.jobs.read_context import ReadContext

_COLUMNS = (
    *("company", "company_id", "fiscal_year", "profit", "low", "high", "revenue", "revenue_low", "revenue_high"),
    *("currency", "model", "revenue_model", "reasons", "as_of"),
)


def outlook(context: ReadContext, names: Names) -> Answer:
    """Forecast profit and revenue in the year after each company's last accounts, in whole units, with 80% ranges."""
    if not (names := as_list(names)):
        raise InputError("Name at least one company.")
    companies, errors = context.directory.find_several(names)
    run = context.run("outlook")
    forecasts = company_lookups.forecasts(context.graph, run.graph_id, [company["id"] for company in companies])
    rows = []
    for company in companies:
        profit, revenue = (forecasts.get((company["id"], kind), {}) for kind in ("profit", "revenue"))
        if not (either := profit or revenue):
            errors.append(f"{company['name']} has no outlook as of {run.as_of}: {_why_none(context, company)}.")
            continue
        figures = (forecast.get(name) for forecast in (profit, revenue) for name in ("value", "low", "high"))
        models = (either["model"], revenue.get("model"))
        reasons = [*profit.get("reasons", []), *revenue.get("reasons", [])]
        values = (company["name"], company["id"], either["fiscal_year"], *figures, either.get("currency"), *models)
        rows.append(dict(zip(_COLUMNS, (*values, reasons, run.as_of), strict=True)))
    with noting_duplicates(context.directory, companies) as duplicates:
        if len(names) == 1 and errors:
            raise MissingDataError(errors[0])
    return Answer(_COLUMNS, rows, [*duplicates, *context.notes(run)], errors)


def _why_none(context: ReadContext, company: Row) -> str:
    years = [
        link["other"]["fiscal_year"]
        for link in company_lookups.neighbours(context.graph, company["id"], schema.REPORTED)
    ]
    if not years:
        return "it has no accounts on file"
    return f"it had no recent accounts then. Those on file run from fiscal {min(years)} to {max(years)}"
