"""A company's summary is what a reader of a list wants to know about it, such as its owner and its money raised."""

from contextlib import suppress
from datetime import date

import polars as pl

from dealgraph.graph import table_cache, versioning
from dealgraph.graph.schema import COMPANY
from dealgraph.graph.snapshot import TABLE_ELEMENTS, FactTables, Snapshot
from dealgraph.jobs.inputs import amounts, market, sponsors
from dealgraph.jobs.inputs.nominal_prices import without_nominal_prices
from dealgraph.jobs.published.descriptions import description_in_a_line, patents_in_a_line
from dealgraph.jobs.read_context import ReadContext, cached_in_context
from dealgraph.workspace.atomic_files import atomic_write, fingerprint

SIZES = ("raised", "last_round", "largest_deal", "revenue")
SUMMARY_COLUMNS = (
    *("website", "country", "status", "owner", "owner_since", "last_deal", "sponsor"),
    *("raised", "last_round", "largest_deal", "currency", "revenue", "revenue_year", "undisclosed_rounds"),
    *("listed", "description"),
)
_PROFILE_COLUMNS = ("website", "description", "short_description", "tickers", "ipo_date")
_READS = (*market.READS, "investments", "patents", "portfolios")
_TABLES_READ = [element.name for table in _READS for element in TABLE_ELEMENTS[table]]
_VERSION = 14  # raise it when the same graph gives other summaries
_OLDEST_REVENUE_YEARS = 10  # before the last fiscal year on file. An older figure would pass a grown company as small
_OLDER_FILES_KEPT = 3


@cached_in_context
def company_summaries(context: ReadContext, cut: date | None) -> pl.DataFrame:
    """Return `SUMMARY_COLUMNS` for the directory's companies, in its order and as known before `cut`.

    The table also has `id`, `categories`, `owner_id`, `group_id`, `can_buy` and `for_sale`. It is cached on disk
    for the next command too.
    """
    inputs = context.version.fingerprint_tables(_TABLES_READ)
    path = context.workspace.cache / f"summaries-{fingerprint([_VERSION, cut, inputs])}.parquet"
    with suppress(OSError, pl.exceptions.PolarsError):  # the file is missing or damaged
        return pl.read_parquet(path.read_bytes())
    profiles = table_cache.read(context.graph, context.version, COMPANY, _PROFILE_COLUMNS)
    table = _summarise(FactTables(context.graph).as_of(cut), profiles)
    if context.version.revision and versioning.read(context.graph).fingerprint_tables(_TABLES_READ) == inputs:
        with suppress(OSError):  # it is only a cache
            newest_first = sorted(path.parent.glob("summaries-*"), key=lambda older: -older.stat().st_mtime)
            with atomic_write(path) as draft:
                table.write_parquet(draft)
            for older in newest_first[_OLDER_FILES_KEPT:]:
                older.unlink(missing_ok=True)
    return table


def _summarise(snapshot: Snapshot, profiles: pl.DataFrame) -> pl.DataFrame:
    """Return the summaries. `profiles` has each company's `_PROFILE_COLUMNS`."""
    companies = snapshot.table("companies").select("id", "name", "categories", "country", "status")
    currency = amounts.main_currency(snapshot)
    deals = without_nominal_prices(amounts.converted_table(snapshot, "deals", currency))
    rounds = amounts.converted_table(snapshot, "rounds", currency).sort("date", "amount")
    amount = pl.when(pl.col("amount") > 0).then("amount")
    owners = market.owners(snapshot).select(id="company", owner_id="owner", owner_since="date")
    raised = pl.when(amount.is_not_null().any(), ~pl.col("no_rate").any()).then(amount.sum())
    for details in (
        profiles.select("id", *_PROFILE_COLUMNS),
        owners.join(companies.select(owner_id="id", owner="name"), on="owner_id"),
        deals.group_by(id="acquirer").agg(last_deal=pl.col("date").max(), largest_deal=pl.col("price").max()),
        rounds.group_by(id="company").agg(
            raised=raised,
            last_round=amount.last(),
            undisclosed_rounds=amount.null_count(),
            last_funded=pl.col("date").max(),
        ),
        _latest_revenue(snapshot, currency),
    ):
        companies = companies.join(details, on="id", how="left", maintain_order="left")
    # Files record no spin-offs, so a profile that says `ipo` may know better than an old deal.
    is_acquired = pl.col("owner").is_not_null() & ~pl.col("status").is_in(["ipo", "closed"]).fill_null(False)
    companies = companies.with_columns(has_accounts=pl.col("id").is_in(snapshot.table("accounts")["company"].implode()))
    companies = companies.with_columns(
        status=pl.when(is_acquired).then(pl.lit("acquired")).otherwise("status"),
        sponsor=sponsors.flag_sponsors(companies, deals, snapshot.table("investments")),
        currency=pl.lit(currency, pl.String),
    )
    companies = companies.with_columns(
        listed=_is_listed(snapshot.cut),
        description=description_in_a_line(),
        group_id=_group_ids(companies, snapshot.table("parents")),
    )
    by_patents = patents_in_a_line(snapshot, companies.filter(pl.col("description").is_null())["id"])
    companies = companies.join(by_patents, on="id", how="left", maintain_order="left")
    companies = companies.with_columns(description=pl.coalesce("description", "subjects"))
    flags = market.build_market(snapshot).companies.select("can_buy", "for_sale")
    return companies.select("id", "categories", "owner_id", "group_id", *SUMMARY_COLUMNS).hstack(flags)


def _latest_revenue(snapshot: Snapshot, currency: str | None) -> pl.DataFrame:
    """Return each company's last `revenue` and its `revenue_year`, unless that is long ago."""
    year = pl.col("fiscal_year")
    accounts = amounts.converted_table(snapshot, "accounts", currency)
    recent = accounts.filter(pl.col("revenue") > 0, year >= year.max() - _OLDEST_REVENUE_YEARS)
    return recent.sort(year).unique("company", keep="last").select("revenue", id="company", revenue_year=year)


def _is_listed(cut: date | None) -> pl.Expr:
    """Return whether a company's shares are listed, or null if nothing says.

    A ticker has no date. So as of a past day it counts only beside accounts that were public by then.
    """
    status = pl.col("status")
    has_ticker = pl.col("tickers").list.len() > 0
    if cut:
        has_ticker &= pl.col("revenue").is_not_null()
    return (
        pl.when(status.is_in(["acquired", "closed"]))
        .then(False)
        .when(pl.col("ipo_date").is_not_null())
        .then(pl.col("ipo_date") < (cut or date.max))
        .when(has_ticker | status.eq_missing("ipo"))
        .then(True)
        .when(status.is_not_null())
        .then(False)
    )


def _group_ids(companies: pl.DataFrame, parent_links: pl.DataFrame) -> pl.Series:
    """Return the id of each company's topmost owner, or else its own. What one sponsor owns is not one group.

    Nor does a company count as part of its buyer if it has accounts or a round of its own from two years later.
    """
    sponsor_ids = companies.filter("sponsor")["id"].implode()
    last_own_year = pl.max_horizontal("revenue_year", pl.col("last_funded").dt.year())
    lives_on = (last_own_year > pl.col("owner_since").dt.year() + 1).fill_null(False)
    is_part = pl.col("id").is_in(parent_links["company"].implode()) | ~lives_on
    owned = companies.filter(is_part, pl.col("status") == "acquired", ~pl.col("owner_id").is_in(sponsor_ids))
    owner_of = dict(owned.select("id", "owner_id").iter_rows())

    def top(company_id: str) -> str:
        chain = [company_id]
        while chain[-1] in owner_of:
            if (owner := owner_of[chain[-1]]) in chain:  # owners that form a ring have no top
                return min(chain[chain.index(owner) :])
            chain.append(owner)
        return chain[-1]

    return companies["id"].replace({company_id: top(company_id) for company_id in owner_of})
