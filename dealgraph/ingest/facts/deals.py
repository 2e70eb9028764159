"""Merge rows of deals and parents into acquisitions, withdrawn bids and links to parent companies."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from dealgraph.graph.schema import (
    ACQUIRED,
    DEAL_DETAILS,
    DEAL_FIGURES,
    OTHER_DEAL_AMOUNTS,
    SUBSIDIARY_OF,
    WITHDRAWN_BID,
    GraphTables,
)
from dealgraph.ingest.facts.merge_expressions import days_since_last, figure_of_file, first_known, known_later, origins
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.party_keys import NO_COMPANY
from dealgraph.ingest.ledger.table_schemas import SEPARATE_DEAL_DAYS, LedgerTables
from dealgraph.ingest.values.deal_status import ACQUISITION_OUTCOMES

REVISED_DAYS = 92  # a later export may move a deal's date this far as it names another buyer
WITHDRAWAL_SLACK_DAYS = 7  # files may date an announcement this long after its own withdrawal
_PAIR = ["acquirer", "target"]
_OPTIONAL = ("price", "seller", "description", *OTHER_DEAL_AMOUNTS)


def deal_tables(rows: LedgerTables, keys: CompanyKeys, judgements: Sequence[Judgement]) -> GraphTables:
    """Return the acquisitions, withdrawn bids and parent links, with the user's corrections applied.

    The rows of `deals` include those that stories have `reported`.
    """
    stated = keys.replace_keys(rows["deals"], *_PAIR).filter(pl.col("acquirer") != pl.col("target"))
    stated = _with_later_versions_applied(stated)
    stated = _with_withdrawals(_with_deal_numbers(_with_crunchbase_revisions(stated, keys)))
    deals = _with_corrections(_merge_deals(stated), keys, judgements)
    ends = {"acquirer": "start", "target": "end"}
    acquired = deals.filter("acquisition").rename(ends)
    return {
        ACQUIRED: acquired,
        WITHDRAWN_BID: _withdrawn_bids(stated, deals).rename(ends),
        SUBSIDIARY_OF: _parent_links(rows, keys, acquired),
    }


def with_undisclosed_sales(companies: pl.DataFrame, rows: LedgerTables, keys: CompanyKeys) -> pl.DataFrame:
    """Give the status `acquired` to each company that an undisclosed buyer bought, unless it has bought since."""
    sales = keys.replace_keys(rows["deals"].filter(pl.col("acquirer").str.starts_with(NO_COMPANY)), "target")
    sales = sales.sort("date", pl.col("outcome") == "withdrawn").unique(_PAIR, keep="last")
    sales = sales.filter(pl.col("outcome").is_in(ACQUISITION_OUTCOMES))
    purchases = keys.replace_keys(rows["deals"], "acquirer").group_by(target="acquirer").agg(last=pl.col("date").max())
    sold = sales.join(purchases, on="target", how="left").filter((pl.col("last") <= pl.col("date")).fill_null(True))
    is_sold = pl.col("id").is_in(sold["target"].implode()) & ~pl.col("status").is_in(["ipo", "closed"]).fill_null(False)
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
    old, new = (stated.filter(which).select(*_PAIR, date="written") for which in (is_old, ~is_old))
    old, new = old.join(new, on=_PAIR, how="anti"), new.join(old, on=_PAIR, how="anti")
    new = new.with_columns(new_acquirer="acquirer", new_target="target")
    if old.is_empty():
        return stated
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
    """Aggregate the sorted rows of a deal to its date, price, other figures and origins."""
    first = pl.col("date", "precision", "written").first()
    figures = [*map(first_known, DEAL_FIGURES), *map(known_later, DEAL_FIGURES), pl.col("deal_currency").first()]
    return [first, *figure_of_file("price"), *figures, origins()]


def _merge_deals(stated: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each deal, also for one that is no `acquisition`, since a correction can make it one."""
    stated = stated.with_columns(
        acquisition=pl.col("outcome").is_in(ACQUISITION_OUTCOMES) & pl.col("withdrawn").is_null()
    )
    stated = stated.filter(pl.col("acquisition") | ~pl.col("acquisition").any().over("deal"))
    return (
        _in_one_currency(stated)
        .group_by(*_PAIR, "deal")
        .agg(
            *_deal_terms(),
            pl.col("acquisition").first(),
            *map(first_known, DEAL_DETAILS),
            corrected=pl.lit(False),
            unit=pl.lit(None, pl.Boolean),  # Only a correction sets it here.
        )
        .with_columns(currency="deal_currency")
    )


def _in_one_currency(stated: pl.DataFrame) -> pl.DataFrame:
    """Add `deal_currency`, which is the price's or else the first that is stated, and blank the amounts in others."""
    currency = pl.col("currency")
    is_priced, is_reported = pl.col("price").is_not_null(), pl.col("reported")
    has_amounts = pl.any_horizontal(pl.col(OTHER_DEAL_AMOUNTS).is_not_null())
    # The rank of a row's claim to set the currency is lowest for a file's price. A story's price yields to any file's.
    claim = pl.when(is_priced & ~is_reported).then(0).when(has_amounts).then(1).when(is_priced).then(2)
    stated = stated.with_columns(claim=claim.when(currency.is_not_null()).then(3).otherwise(4))
    stated = stated.with_columns(best_claim=pl.col("claim").min().over("deal"))
    stated = stated.with_columns(
        deal_currency=currency.filter(pl.col("claim") == pl.col("best_claim")).first().over("deal")
    )
    is_chosen = currency.eq_missing(pl.col("deal_currency"))
    return stated.with_columns(
        *(pl.when(is_chosen).then(name) for name in OTHER_DEAL_AMOUNTS),
        pl.when(is_chosen | (pl.col("best_claim") == 0)).then("price"),
    )


def _withdrawn_bids(stated: pl.DataFrame, deals: pl.DataFrame) -> pl.DataFrame:
    """Return the bids that stood for a time. A correction overrules those that do not precede its deal."""
    bids = _in_one_currency(stated.filter(pl.col("date") < pl.col("withdrawn")))
    bids = bids.group_by(*_PAIR, "deal", "withdrawn").agg(_deal_terms()).with_columns(currency="deal_currency")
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
        # The user may have seen a padded date as the file wrote it, or as the end of its period.
        days = pl.min_horizontal((pl.col("date", "written") - values.pop("on")).dt.total_days().abs())
        # A pair's only deal is the one, whatever date a corrected file gives it.
        distance = pl.when(is_pair & ((days <= SEPARATE_DEAL_DAYS) | bool(values.pop("only")))).then(days)
        chosen = pl.int_range(pl.len()) == distance.arg_min()
        values["corrected"] = True
        if "acquisition" in values:
            values.setdefault("unit", False)
        deals = deals.with_columns(pl.when(chosen).then(pl.lit(v)).otherwise(n).alias(n) for n, v in values.items())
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
