"""This module merges rows of deals and parents into acquisitions, withdrawn bids and links to parent companies."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from dealgraph.graph.schema import (
    ACQUIRED,
    DEAL_AMOUNTS,
    DEAL_DETAILS,
    DEAL_FIGURES,
    OTHER_DEAL_AMOUNTS,
    SUBSIDIARY_OF,
    WITHDRAWN_BID,
    GraphTables,
)
from dealgraph.ingest.facts.earlier_values import with_earlier_values
from dealgraph.ingest.facts.merge_expressions import days_since_last, figure_of_file, first_known, known_later, origins
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.party_keys import NO_COMPANY
from dealgraph.ingest.ledger.table_schemas import SEPARATE_DEAL_DAYS, LedgerTables
from dealgraph.ingest.values.deal_status import ACQUISITION_OUTCOMES

REVISED_DAYS = 92  # a later export may move a deal's date this far as it names another buyer
WITHDRAWAL_SLACK_DAYS = 7  # files may date an announcement this long after its own withdrawal
_PAIR = ["acquirer", "target"]
_DEAL_KEY = ["deal"]
_BID_KEY = ["deal", "withdrawn"]
_OPTIONAL = ("price", "seller", "description", *OTHER_DEAL_AMOUNTS)


def deal_tables(rows: LedgerTables, keys: CompanyKeys, judgements: Sequence[Judgement]) -> GraphTables:
    """Return the acquisitions, withdrawn bids and parent links, with the user's corrections applied.

    The rows of `deals` include those that stories have `reported`.
    """
    stated = keys.replace_keys(rows["deals"], *_PAIR).filter(pl.col("acquirer") != pl.col("target"))
    stated = _with_later_versions_applied(stated)
    stated = _with_withdrawals(_with_deal_numbers(_with_crunchbase_revisions(stated, keys)))
    counted = _counted_rows(stated)
    merged = _merge_deals(counted)
    deals = _with_corrections(merged, keys, judgements)
    earlier = _with_earlier_corrections(_earlier_amounts(counted, _DEAL_KEY), merged, deals)
    deals = with_earlier_values(deals, earlier, _DEAL_KEY, DEAL_AMOUNTS)
    ends = {"acquirer": "start", "target": "end"}
    acquired = deals.filter("acquisition").rename(ends)
    return {
        ACQUIRED: acquired,
        WITHDRAWN_BID: _withdrawn_bids(stated, deals).rename(ends),
        SUBSIDIARY_OF: _parent_links(rows, keys, acquired),
    }


def undisclosed_sales(rows: LedgerTables, keys: CompanyKeys) -> pl.DataFrame:
    """Return in order each `date` from which a `company` `is_sold` to an undisclosed buyer, or is so no longer.

    A sale stands until it is withdrawn, or until its target buys a company itself.
    """
    stated = rows["deals"].filter(pl.col("acquirer").str.starts_with(NO_COMPANY))
    if stated.is_empty():
        return pl.DataFrame(schema={"company": pl.String, "date": pl.Date, "is_sold": pl.Boolean})
    stated = _with_withdrawals(_with_deal_numbers(_with_later_versions_applied(keys.replace_keys(stated, "target"))))
    is_acquisition = pl.col("outcome").is_in(ACQUISITION_OUTCOMES)
    sales = stated.filter(is_acquisition).select("date", "withdrawn", company="target")
    purchases = keys.replace_keys(rows["deals"].filter(is_acquisition).select("acquirer", "date"), "acquirer")
    sales = sales.sort("date").join_asof(
        purchases.select(company="acquirer", next_purchase="date").sort("next_purchase"),
        left_on="date",
        right_on="next_purchase",
        by="company",
        strategy="forward",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    sales = sales.with_columns(end=pl.min_horizontal("withdrawn", "next_purchase"))
    sales = sales.filter((pl.col("date") < pl.col("end")).fill_null(True))
    starts = sales.select("company", "date", change=1)
    ends = sales.drop_nulls("end").select("company", date="end", change=-1)
    days = pl.concat([starts, ends]).group_by("company", "date").sum().sort("company", "date")
    days = days.with_columns(is_sold=pl.col("change").cum_sum().over("company") > 0)
    has_changed = pl.col("is_sold").ne_missing(pl.col("is_sold").shift().over("company"))
    return days.filter(has_changed).drop("change")


def with_sold_status(companies: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    """Give the status `acquired` to each company whose sale to an undisclosed buyer still stands."""
    sold = sales.unique("company", keep="last").filter("is_sold")["company"]
    is_sold = pl.col("id").is_in(sold.implode()) & ~pl.col("status").is_in(["ipo", "closed"]).fill_null(False)
    return companies.with_columns(status=pl.when(is_sold).then(pl.lit("acquired")).otherwise("status"))


def _with_later_versions_applied(stated: pl.DataFrame) -> pl.DataFrame:
    """Let a file's current row overrule an earlier version's row, which stays only for a column that the file lost."""
    stated = stated.with_row_index()
    is_current = pl.col("source") == pl.col("series")
    pairs = stated.filter(~is_current).join(stated.filter(is_current), on=[*_PAIR, "series"], suffix="_now")
    days_apart = (pl.col("written") - pl.col("written_now")).abs().dt.total_days()
    is_same = (days_apart == 0) | ((pl.col("outcome") == pl.col("outcome_now")) & (days_apart <= SEPARATE_DEAL_DAYS))
    says_more = pl.any_horizontal(pl.col(name).is_not_null() & pl.col(f"{name}_now").is_null() for name in _OPTIONAL)
    overruled = pairs.filter(is_same, says_more).sort(days_apart, "row_now").unique("index", keep="first")
    overruled = overruled.with_columns(
        *(pl.col(f"{name}_now").alias(name) for name in ("date", "precision", "written", "outcome")),
        *(pl.when(pl.col(f"{name}_now").is_null()).then(name) for name in (*_OPTIONAL, "stake")),
        buyer_count="buyer_count_now",
    )
    others = stated.join(overruled, on="index", how="anti")
    return pl.concat([others, overruled.select(stated.columns)]).sort("index").drop("index")


def _with_crunchbase_revisions(stated: pl.DataFrame, keys: CompanyKeys) -> pl.DataFrame:
    """Give deals of Crunchbase's 2013 export the parties that a later export names.

    The later one may name a division or a new name for one party, and its version of the deal stands.
    """
    is_old = pl.col("export") == "crunchbase-2013"
    all_old = stated.filter(is_old).select(*_PAIR, date="written")
    all_new = stated.filter(~is_old).select(*_PAIR, date="written")
    old = all_old.join(all_new, on=_PAIR, how="anti")
    if old.is_empty():
        return stated
    new = all_new.join(all_old, on=_PAIR, how="anti").with_columns(new_acquirer="acquirer", new_target="target")
    exports = keys.table.select("company", "exports").explode("exports")
    still_listed = exports.filter(pl.col("exports").is_in(["crunchbase-2015", "crunchbase-uuid"]))["company"]
    days_apart = (pl.col("date") - pl.col("date_right")).abs().dt.total_days()
    other_buyer = old.join(new, on="target").filter(days_apart <= REVISED_DAYS)
    other_target = old.join(new, on=["acquirer", "date"])
    namesakes = keys.have_similar_names(other_target["target"], other_target["new_target"])
    is_unlisted = ~pl.col("target").is_in(still_listed.implode())
    other_target = other_target.filter(is_unlisted | namesakes)
    revisions = pl.concat(frame.select(*_PAIR, "new_acquirer", "new_target") for frame in (other_buyer, other_target))
    revisions = revisions.unique().unique(_PAIR, keep="none")
    stated = stated.join(revisions, on=_PAIR, how="left")
    return stated.with_columns(pl.coalesce(pl.when(is_old).then(f"new_{role}"), role).alias(role) for role in _PAIR)


def _with_deal_numbers(stated: pl.DataFrame) -> pl.DataFrame:
    """Sort the rows, and give those of one deal the same number in `deal`."""
    stated = stated.sort(
        *_PAIR, "date", "precision", "written", "price", "currency", *DEAL_FIGURES, *DEAL_DETAILS, nulls_last=True
    )
    apart = days_since_last(stated, *_PAIR, "series", column="written") > SEPARATE_DEAL_DAYS
    # Each file that lists the second deal shows the gap; only the first of them starts it.
    apart &= days_since_last(stated, *_PAIR, column="written") > SEPARATE_DEAL_DAYS // 2
    starts = pl.lit(apart.fill_null(False)) | pl.struct(_PAIR).is_first_distinct()
    return stated.with_columns(deal=starts.cum_sum())


def _with_withdrawals(stated: pl.DataFrame) -> pl.DataFrame:
    """Add `withdrawn`, the day on which an announcement was called off. A completed deal cannot be withdrawn."""
    day = pl.col("date")
    completed = day.filter(outcome="completed").min().over("deal")
    withdrawals = stated.filter((day < completed).fill_null(True), outcome="withdrawn")
    withdrawals = withdrawals.select("deal", withdrawn=day, reach=day.dt.offset_by(f"{WITHDRAWAL_SLACK_DAYS}d"))
    stated = stated.join_asof(
        withdrawals, left_on="date", right_on="reach", by="deal", strategy="forward", check_sortedness=False
    )
    return stated.with_columns(withdrawn=pl.when(outcome="announced").then("withdrawn"))


def _deal_terms() -> list[pl.Expr]:
    """Aggregate the sorted rows of a deal, which are in one currency, to its date, figures and origins."""
    first = pl.col("date", "precision", "written").first()
    return [first, *_amounts(), first_known("stake"), *map(known_later, DEAL_FIGURES), origins()]


def _amounts() -> list[pl.Expr]:
    """Aggregate the sorted rows of a deal, which are in one currency, to its amounts."""
    return [*figure_of_file("price"), pl.col("currency").first(), *map(first_known, OTHER_DEAL_AMOUNTS)]


def _counted_rows(stated: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that state an `acquisition`, and all rows of a deal with none, which may yet be corrected."""
    stated = stated.with_columns(
        acquisition=pl.col("outcome").is_in(ACQUISITION_OUTCOMES) & pl.col("withdrawn").is_null()
    )
    return stated.filter(pl.col("acquisition") | ~pl.col("acquisition").any().over("deal"))


def _merge_deals(stated: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each deal."""
    return (
        _in_one_currency(stated, _DEAL_KEY)
        .group_by(*_PAIR, "deal")
        .agg(
            *_deal_terms(),
            pl.col("acquisition").first(),
            *map(first_known, DEAL_DETAILS),
            corrected=pl.lit(False),
            unit=pl.lit(None, pl.Boolean),  # Only a correction sets it here.
        )
    )


def _in_one_currency(stated: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Give the rows of each `key` one `currency`, and blank the amounts that are in another.

    It is that of a file's price, or else of another amount, or else of a story's price, or else the first stated.
    """
    currency = pl.col("currency")
    is_priced = pl.col("price").is_not_null()
    has_other_amounts = pl.any_horizontal(pl.col(OTHER_DEAL_AMOUNTS).is_not_null())
    preferences = (is_priced & ~pl.col("reported"), has_other_amounts, is_priced, currency.is_not_null())
    ranks = [pl.when(holds).then(rank) for rank, holds in enumerate(preferences)]
    stated = stated.with_columns(rank=pl.coalesce(*ranks, len(preferences)))
    stated = stated.with_columns(is_preferred=pl.col("rank") == pl.col("rank").min().over(key))
    stated = stated.with_columns(chosen=currency.filter("is_preferred").first().over(key))
    is_chosen = currency.eq_missing(pl.col("chosen"))
    return stated.with_columns(pl.when(is_chosen).then(pl.col("price", *OTHER_DEAL_AMOUNTS)), currency="chosen")


def _earlier_amounts(stated: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Return the amounts that each `key` had `before` each day on which a row states something new about them."""
    statement = [*key, "reported", *DEAL_AMOUNTS]
    stated = stated.select(*statement, "date").unique(statement, keep="first", maintain_order=True)
    stated = stated.filter(pl.len().over(key) > 1)
    days = stated.select(*key, before="date").unique()
    earlier = stated.join(days, on=key, maintain_order="left").filter(pl.col("date") < pl.col("before"))
    return _in_one_currency(earlier, [*key, "before"]).group_by(*key, "before").agg(_amounts())


def _with_earlier_corrections(earlier: pl.DataFrame, merged: pl.DataFrame, corrected: pl.DataFrame) -> pl.DataFrame:
    """Put a deal's corrected price and currency wherever its earlier amounts have the ones that were corrected."""
    for deals, suffix in ((merged, "_stated"), (corrected, "_corrected")):
        earlier = earlier.join(deals.select("deal", "price", "currency"), on="deal", suffix=suffix)
    has_same_currency = pl.col("currency").eq_missing(pl.col("currency_stated"))
    has_same_price = has_same_currency & pl.col("price").eq_missing(pl.col("price_stated"))
    return earlier.with_columns(
        price=pl.when(has_same_price).then("price_corrected").otherwise("price"),
        currency=pl.when(has_same_currency).then("currency_corrected").otherwise("currency"),
    )


def _withdrawn_bids(stated: pl.DataFrame, deals: pl.DataFrame) -> pl.DataFrame:
    """Return the bids that stood for a time. A correction overrules those that do not precede its deal."""
    stated = stated.filter(pl.col("date") < pl.col("withdrawn"))
    bids = _in_one_currency(stated, _BID_KEY).group_by(*_PAIR, *_BID_KEY).agg(_deal_terms())
    bids = with_earlier_values(bids, _earlier_amounts(stated, _BID_KEY), _BID_KEY, DEAL_AMOUNTS)
    bids = bids.join(deals.select("deal", "corrected", "acquisition", bought="date"), on="deal")
    return bids.filter(~pl.col("corrected") | (pl.col("acquisition") & (pl.col("withdrawn") <= pl.col("bought"))))


def _with_corrections(deals: pl.DataFrame, keys: CompanyKeys, judgements: Sequence[Judgement]) -> pl.DataFrame:
    """Apply each correction to its pair's deal nearest in time to the one that the user saw."""
    deals = deals.sort(*_PAIR, "date")
    for judgement in judgements:
        if judgement.action != "correct" or judgement.deal is None:
            continue
        acquirers, targets = (
            keys.table.filter(pl.col("key").is_in(judged))["company"].implode()
            for judged in (judgement.keys, judgement.other_keys)
        )
        values = {name: date.fromisoformat(v) if name in ("on", "date") else v for name, v in judgement.deal.items()}
        is_pair = pl.col("acquirer").is_in(acquirers) & pl.col("target").is_in(targets)
        seen_on = values.pop("on")
        is_only_deal = bool(values.pop("only"))
        # The user may have seen a padded date as the file wrote it, or as the end of its period.
        days = pl.min_horizontal((pl.col("date", "written") - seen_on).dt.total_days().abs())
        # A pair's only deal is the one, whatever date a corrected file gives it.
        distance = pl.when(is_pair & ((days <= SEPARATE_DEAL_DAYS) | is_only_deal)).then(days)
        chosen = pl.int_range(pl.len()) == distance.arg_min()
        values["corrected"] = True
        if "acquisition" in values:
            values.setdefault("unit", False)
        deals = deals.with_columns(
            pl.when(chosen).then(pl.lit(value)).otherwise(name).alias(name) for name, value in values.items()
        )
    return deals


def _parent_links(rows: LedgerTables, keys: CompanyKeys, acquired: pl.DataFrame) -> pl.DataFrame:
    """Merge the links to parents. One with no date starts with the parent's purchase, if that is known."""
    links = keys.replace_keys(rows["parents"], "company", "parent").filter(pl.col("company") != pl.col("parent"))
    # A file that knows of the link's end also ends it for the files that do not.
    ends = links.select("company", "parent", ended="until").drop_nulls().sort("ended")
    links = links.with_columns(begun=pl.col("date").fill_null(date.min)).sort("begun")
    links = links.join_asof(
        ends, left_on="begun", right_on="ended", by=["company", "parent"], strategy="forward", check_sortedness=False
    ).with_columns(until=pl.coalesce("until", "ended"))
    links = links.group_by("until", start="company", end="parent").agg(pl.col("date").min(), origins())
    bought = acquired.group_by(start="end", end="start").agg(bought=pl.col("date").min())
    return links.join(bought, on=["start", "end"], how="left").with_columns(since=pl.coalesce("date", "bought"))
