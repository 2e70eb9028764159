"""The `prices` job estimates what each company would cost, with an 80% range, and words what that rests on."""

from collections.abc import Iterator

import polars as pl

from dealgraph.answer import Row
from dealgraph.errors import MissingDataError
from dealgraph.formatting import counted, percent, round_money, year_span
from dealgraph.graph.schema import FORECAST, TEXTS
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import amounts, market
from dealgraph.jobs.job import Job, JobResult, JobSettings, forecast_tables
from dealgraph.jobs.prices.estimates import FEWEST_PRICED_DEALS, PriceEstimator
from dealgraph.jobs.prices.withholding import with_doubts
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError

READS = (*market.READS, "mentions")
_WORDED_COLUMNS = (
    *("doubt", "model", "precedents", "market_cap", "revenue", "ebitda", "profit", "fiscal_year"),
    *("sold_for", "sold_on", "raised", "rounds", "undisclosed_rounds", "first_funded", "last_funded"),
)


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    estimator = PriceEstimator(snapshot, snapshot.run_date(READS))
    estimates = with_doubts(estimator, estimator.estimate(snapshot.table("companies").filter("exists")["id"]))
    if not estimates["price"].count():
        raise MissingDataError(
            f"It needs companies' accounts, or {FEWEST_PRICED_DEALS} priced deals for companies with funding on file."
        )
    return _result(estimator, _forecasts(estimates, estimator.figures.currency))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> JobResult:
    """Estimate the companies that have changed. The others' estimates stand."""
    estimator = PriceEstimator(snapshot, snapshot.run_date(READS))
    currency = estimator.figures.currency
    if standing.scores(FORECAST)["currency"][0] != currency or _word_level(estimator) not in standing.run.notes[0]:
        raise TrainingNeededError
    changed = standing.changes.companies()
    asked = changed.filter(changed.is_in(snapshot.table("companies")["id"].implode()))
    forecasts = _forecasts(with_doubts(estimator, estimator.estimate(asked)), currency)
    return _result(estimator, standing.forecasts_with(forecasts, changed))


def _forecasts(estimates: pl.DataFrame, currency: str | None) -> pl.DataFrame:
    """Return a forecast for each company that has an estimate, or a reason why that is withheld."""
    estimates = estimates.filter(pl.col("price").is_not_null() | pl.col("doubt").is_not_null())
    reasons = [list(_reasons(row, currency)) for row in estimates.select(_WORDED_COLUMNS).iter_rows(named=True)]
    # Three digits are more than the estimate knows, and keep it from changing with every new fact.
    figures = pl.when(pl.col("doubt").is_null()).then(pl.col("price", "low", "high").round_sig_figs(3))
    forecasts = estimates.select(figures, "model", start="company", reasons=pl.Series(reasons, dtype=TEXTS))
    return forecasts.with_columns(kind=pl.lit("price"), currency=pl.lit(currency, pl.String)).rename({"price": "value"})


def _result(estimator: PriceEstimator, forecasts: pl.DataFrame) -> JobResult:
    notes = [
        _word_disclosure(estimator),
        *amounts.conversion_notes(estimator.snapshot, ("deals", "rounds", "accounts"), estimator.figures.currency),
    ]
    return JobResult(forecast_tables(forecasts), lambda _: None, estimator.run_day, notes)


def _word_level(estimator: PriceEstimator) -> str:
    return f"Estimates are at the price level of {estimator.priced_sales['date'].dt.year().max()!s}."


def _word_disclosure(estimator: PriceEstimator) -> str:
    """Say how many deals have a price, and what that means for an estimate that is learned from those alone."""
    priced, total = estimator.priced_sales, estimator.figures.sales.height
    level = _word_level(estimator)
    if priced.height == total:
        return (
            f"All {total:,} deals on file have a price. Deals that the files leave out may have been smaller. {level}"
        )
    return (
        f"Of {total:,} deals on file, {percent(priced.height / total)} have a price. Prices are disclosed mostly for "
        "larger and more successful sales, so an estimate is for a sale of that kind. A quiet sale is likely to fetch "
        f"less, and may fall below the range. {level}"
    )


def _reasons(row: Row, currency: str | None) -> Iterator[str]:
    """Yield the company's figures, and then where the multiple comes from. A withheld estimate has only its doubt."""
    if row["doubt"]:
        yield row["doubt"]
        return
    yield _word_figures(row, currency)
    if row["precedents"]:
        yield f"the multiple is learned from {row['precedents']:,} priced deals, by size, age, date and categories"
    else:
        yield "the multiple is a rule of thumb, since too few priced deals are for companies with such a figure"


def _word_figures(row: Row, currency: str | None) -> str:
    def money(name: str) -> str:
        return round_money(row[name], currency)

    match row["model"]:
        case "market value":
            return f"had a market value of {money('market_cap')} in fiscal {row['fiscal_year']}"
        case "last price":
            return f"was valued at {money('sold_for')} when it was bought in {row['sold_on'].year}"
        case "accounts":
            stated = [f"revenue of {money('revenue')}"] if row["revenue"] is not None else []
            if row["ebitda"] is not None:
                stated.append(f"EBITDA of {money('ebitda')}")
            elif (profit := row["profit"]) is not None:
                stated.append(
                    f"an average {'loss' if profit < 0 else 'profit'} of {round_money(abs(profit), currency)}"
                )
            return f"its accounts up to fiscal {row['fiscal_year']} show {' and '.join(stated)}"
    at_least = "at least " if row["undisclosed_rounds"] else ""
    years = year_span([row["first_funded"].year, row["last_funded"].year])
    return f"has raised {at_least}{money('raised')} in {counted(row['rounds'], 'round')} of {years}"


JOB = Job("prices", READS, _run, update=_update)
