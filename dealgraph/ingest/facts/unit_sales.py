"""This module finds the deals that a file lists as the purchase of a whole group, though only a unit was sold.

Each sign is dated by the rows that show it, so that a run as of an earlier day does not see it.
"""

import polars as pl

from dealgraph.formatting import counted
from dealgraph.graph.schema import (
    ACQUIRED,
    ARTICLE,
    COMPANY,
    FINANCIALS,
    MENTIONS,
    REPORTED,
    SUBSIDIARY_OF,
    GraphTables,
)
from dealgraph.ingest.facts.merge_expressions import TableScans

_NEARBY_YEARS = 3  # Accounts and purchases that are further from a deal say little about its target's size.
_LEAST_REAL_PRICE = 1e6  # A lower price is nominal, or in a unit that its file did not state.
_TINY_SHARE_OF_REVENUE = 0.05  # Even distributors and failing banks seldom sell for less.
_TINY_SHARE_OF_LATER_REVENUE = 0.1  # A target that still reports was not failing, so it takes less to doubt its price.
_WHOLE_SHARE_OF_REVENUE = 0.5  # This much can buy a whole company, which may go on reporting to its lenders.
_TINY_SHARE_OF_PURCHASE = 0.2
_MANY_STORIES = 50
_LARGE_PRICE = 1e9
_MOST_NAMED = 3

_DAY = pl.col("date")
_PRICE = pl.col("price")
_PRICE_KNOWN = pl.coalesce("price_known", "date")
_YEARS_AFTER = pl.col("fiscal_year") - _DAY.dt.year()
_IN_ONE_CURRENCY = pl.col("currency").eq_missing(pl.col("revenue_currency"))
_SHARE_OF_REVENUE = pl.when(_IN_ONE_CURRENCY).then(_PRICE / pl.col("revenue"))


def with_unit_sales(tables: TableScans) -> pl.DataFrame:
    """Return the acquisitions with `unit`, `unit_known` and `unit_evidence`. The user's own `unit` stands."""
    deals = tables[ACQUIRED].collect().with_row_index("number")
    candidates = _candidate_deals(deals, tables[SUBSIDIARY_OF].collect())
    figures = tables[FINANCIALS].filter(pl.col("revenue") > 0)
    figures = figures.select("id", "fiscal_year", "revenue", reported="date", revenue_currency="currency")
    accounts = figures.join(tables[REPORTED].select(id="end", end="start"), on="id").drop("id").collect()
    with_accounts = candidates.join(accounts, on="end").filter(_YEARS_AFTER.abs() <= _NEARBY_YEARS)
    signs = {
        "the price is far below the group's revenue": _priced_below_revenue(with_accounts),
        "the price is far below that of the group's own purchase": _priced_below_own_purchase(candidates, deals),
        "the group went on reporting its own accounts": _still_reporting(with_accounts),
        "the group is much in the news, and the buyer is unknown": _well_known_target_of_unknown_buyer(
            candidates, deals, accounts, tables
        ),
    }
    found = pl.concat(
        rows.select("number", "evidence_date", unit_evidence=pl.lit(text)) for text, rows in signs.items()
    )
    earliest = found.sort("evidence_date", "unit_evidence").unique("number", keep="first")
    return deals.join(earliest, on="number", how="left", maintain_order="left").with_columns(
        unit=pl.coalesce("unit", pl.col("evidence_date").is_not_null()),
        unit_known=pl.when(pl.col("evidence_date") > _DAY).then("evidence_date"),
    )


def without_false_status(companies: pl.DataFrame, acquired: pl.DataFrame) -> pl.DataFrame:
    """Blank the status `acquired` of each company that has sold only units. Vendors derive it from those same deals."""
    only_units = acquired.group_by("end").agg(pl.col("unit").all()).filter("unit")["end"]
    is_false = pl.col("status").eq_missing("acquired") & pl.col("id").is_in(only_units.implode())
    return companies.with_columns(pl.when(~is_false).then("status"))


def unit_sale_notes(tables: GraphTables) -> list[str]:
    """Return a note on the deals that were taken for sales of units, and name the largest."""
    inferred = tables[ACQUIRED].drop_nulls("unit_evidence")
    if inferred.is_empty():
        return []
    largest = inferred.sort("price", "date", "start", "end", descending=True, nulls_last=True).head(_MOST_NAMED)
    names = pl.col("start", "end").replace_strict(tables[COMPANY]["id"], tables[COMPANY]["name"])
    examples = "; ".join(f"{buyer} bought a unit of {group}" for buyer, group in largest.select(names).iter_rows())
    return [
        f"In {counted(inferred.height, 'deal')} the evidence is that only a unit of the target was sold ({examples}). "
        "`dealgraph correct BUYER TARGET --not-unit` overrules that."
    ]


def _candidate_deals(deals: pl.DataFrame, parent_links: pl.DataFrame) -> pl.DataFrame:
    """Return the deals that neither the user, a stated stake nor a parent link shows to be of the whole target."""
    links = parent_links.select("since", "until", start="end", end="start")
    is_linked = (pl.col("since") <= _DAY) & (pl.col("until") >= _DAY).fill_null(True)
    linked = deals.join(links, on=["start", "end"]).filter(is_linked)
    has_stake = pl.col("stake").is_not_null() & pl.col("stake_known").is_null()
    undecided = deals.filter(pl.col("unit").is_null(), ~has_stake).join(linked, on="number", how="anti")
    real_price = pl.when(_PRICE >= _LEAST_REAL_PRICE).then(_PRICE)
    return undecided.select("number", "start", "end", "date", "currency", "price_known", real_price)


def _priced_below_revenue(with_accounts: pl.DataFrame) -> pl.DataFrame:
    """Return the deals whose price is tiny beside the target's last revenue before the deal, or a later year's."""
    earlier = with_accounts.filter(pl.col("reported") <= _DAY).sort("fiscal_year", "reported", "revenue")
    before = earlier.unique("number", keep="last").filter(_SHARE_OF_REVENUE < _TINY_SHARE_OF_REVENUE)
    after = with_accounts.filter(_YEARS_AFTER > 0, _SHARE_OF_REVENUE < _TINY_SHARE_OF_LATER_REVENUE)
    return pl.concat([before, after]).with_columns(evidence_date=pl.max_horizontal(_PRICE_KNOWN, "reported"))


def _priced_below_own_purchase(candidates: pl.DataFrame, deals: pl.DataFrame) -> pl.DataFrame:
    """Return the deals whose price is a small part of what the target itself had lately paid for a company."""
    purchases = deals.filter(pl.col("buyer_count").is_null())
    purchases = purchases.select("currency", end="start", paid="price", paid_on="date", paid_known=_PRICE_KNOWN)
    is_recent = pl.col("paid_on").is_between(_DAY.dt.offset_by(f"-{_NEARBY_YEARS}y"), _DAY)
    pairs = candidates.drop_nulls("price").join(purchases.drop_nulls("paid"), on=["end", "currency"], nulls_equal=True)
    pairs = pairs.filter(is_recent, _PRICE / pl.col("paid") < _TINY_SHARE_OF_PURCHASE)
    return pairs.with_columns(evidence_date=pl.max_horizontal(_PRICE_KNOWN, "paid_known"))


def _still_reporting(with_accounts: pl.DataFrame) -> pl.DataFrame:
    """Return the deals whose target reports every year from before the deal until well after it, at no whole price."""
    years = with_accounts.filter(_YEARS_AFTER >= -1).sort("reported", "revenue")
    years = years.unique(["number", "fiscal_year"], keep="first")
    years = years.filter(pl.len().over("number") == _NEARBY_YEARS + 2)
    year_before = years.with_columns(evidence_date=pl.col("reported").max().over("number")).filter(_YEARS_AFTER == -1)
    is_priced = _PRICE.is_not_null() & (pl.col("evidence_date") >= _PRICE_KNOWN)
    return year_before.filter(~is_priced | (_SHARE_OF_REVENUE < _WHOLE_SHARE_OF_REVENUE))


def _well_known_target_of_unknown_buyer(
    candidates: pl.DataFrame, deals: pl.DataFrame, accounts: pl.DataFrame, tables: TableScans
) -> pl.DataFrame:
    """Return the deals in which a company with no past buys one that is much in the news, at no large price.

    The stories are those before the deal, or else those from years after it. A target's accounts are better evidence,
    so one that has any is left to the other signs.
    """
    much_mentioned = tables[MENTIONS].group_by("end").len().filter(pl.col("len") >= _MANY_STORIES).collect()
    has_large_price = ((_PRICE >= _LARGE_PRICE) & pl.col("price_known").is_null()).fill_null(False)
    undecided = candidates.filter(~has_large_price).join(much_mentioned, on="end", how="semi")
    for party, facts in (
        ("start", deals.select(company="start", day="date")),
        ("start", accounts.select(company="end", day="reported")),
        ("end", accounts.select(company="end", day="reported")),
    ):
        firsts = facts.group_by("company").min()
        undecided = undecided.join(firsts, left_on=party, right_on="company", how="left")
        undecided = undecided.filter((pl.col("day") >= _DAY).fill_null(True)).drop("day")

    mentions = tables[MENTIONS].filter(pl.col("end").is_in(pl.concat([undecided["start"], undecided["end"]]).implode()))
    dated = mentions.join(tables[ARTICLE].select("published", start="id"), on="start")
    stories = dated.select("end", story_date=pl.coalesce("known", "published")).drop_nulls().collect()
    first_stories = stories.group_by(start="end").agg(pl.col("story_date").min())
    is_later = pl.col("story_date") > _DAY.dt.offset_by(f"{_NEARBY_YEARS}y")
    was_priced = _PRICE.is_not_null() & (pl.col("story_date") >= _PRICE_KNOWN)
    counted_stories = undecided.join(stories, on="end").filter((pl.col("story_date") < _DAY) | (is_later & ~was_priced))
    enough_by = pl.col("story_date").sort().slice(_MANY_STORIES - 1, 1).first()
    well_known = counted_stories.group_by("number", "start", "date").agg(enough_by).drop_nulls("story_date")
    well_known = well_known.select("number", "start", evidence_date=pl.max_horizontal("date", "story_date"))
    return well_known.join(first_stories, on="start", how="left").filter(
        (pl.col("story_date") > pl.col("evidence_date")).fill_null(True)
    )
