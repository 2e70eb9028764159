"""Acquisitions and stated parents."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from dealgraph.graph.schema import ACQUIRED, SUBSIDIARY_OF, Tables
from dealgraph.ingest.facts.merging import days_since_last, first_known, origins
from dealgraph.ingest.identity.companies import Identity
from dealgraph.ingest.ledger import Judgement
from dealgraph.ingest.outcomes import ACQUISITIONS
from dealgraph.ingest.tables import Rows

# Rows for one pair are one deal (announced, then closed), unless one file lists them further apart than this.
# Between files no gap is proof of a second deal: real exports disagree by up to 18 years.
SEPARATE_DAYS = 2 * 366
REVISED_DAYS = 92
_PAIR = ["acquirer", "target"]


def derive(rows: Rows, identity: Identity, judgements: Sequence[Judgement]) -> Tables:
    stated = identity.resolve(rows["deals"], *_PAIR).filter(pl.col("acquirer") != pl.col("target"))
    deals = _corrected(_merged(_revised(stated, identity)), identity, judgements)
    acquired = deals.filter("acquisition").rename({"acquirer": "start", "target": "end"})
    return {ACQUIRED: acquired, SUBSIDIARY_OF: _parents(rows, identity, acquired)}


def _revised(stated: pl.DataFrame, identity: Identity) -> pl.DataFrame:
    """Crunchbase's later export may name a division or a new name for one party. Its version of the deal stands."""
    parties = identity.resolve(
        identity.records.parties.select("source", "export", "key", date=pl.lit(None, pl.Date)), "key"
    )
    editions = parties.filter(pl.col("export").str.starts_with("crunchbase")).group_by("source")
    stated = stated.join(editions.agg(pl.col("export").max()), on="source", how="left")
    is_old = pl.col("export") == "crunchbase-2013"
    old, new = (stated.filter(which).select(*_PAIR, "date") for which in (is_old, ~is_old))
    old, new = old.join(new, on=_PAIR, how="anti"), new.join(old, on=_PAIR, how="anti")
    new = new.with_columns(new_acquirer="acquirer", new_target="target")
    still_listed = parties.filter(pl.col("export").is_in(["crunchbase-2015", "crunchbase-uuid"]))["key"]
    other_buyer = old.join(new, on="target").filter(
        (pl.col("date") - pl.col("date_right")).abs().dt.total_days() <= REVISED_DAYS
    )
    other_target = old.join(new, on=["acquirer", "date"])
    namesakes = [identity.related(*pair) for pair in other_target.select("target", "new_target").iter_rows()]
    other_target = other_target.filter(
        ~pl.col("target").is_in(still_listed.implode()) | pl.Series(namesakes, dtype=pl.Boolean)
    )
    revisions = pl.concat(frame.select(*_PAIR, "new_acquirer", "new_target") for frame in (other_buyer, other_target))
    revisions = revisions.unique().unique(_PAIR, keep="none")
    stated = stated.join(revisions, on=_PAIR, how="left")
    return stated.with_columns(pl.coalesce(pl.when(is_old).then(f"new_{role}"), role).alias(role) for role in _PAIR)


def _merged(stated: pl.DataFrame) -> pl.DataFrame:
    stated = stated.sort(*_PAIR, "date", "precision", "price", "currency", "stake", nulls_last=True)
    apart = days_since_last(stated, *_PAIR, "source") > SEPARATE_DAYS
    # Each file that lists the second deal shows the gap; only the first of them starts it.
    apart &= days_since_last(stated, *_PAIR) > SEPARATE_DAYS // 2
    stated = stated.with_columns(deal=apart.fill_null(False)).with_columns(pl.col("deal").cum_sum())
    outcome = pl.col("outcome")
    counts = outcome.is_in(ACQUISITIONS)
    # A withdrawal voids the announcements before it, but not a completion or a later, new bid.
    withdrawn = pl.col("date").filter(outcome == "withdrawn").max().over(*_PAIR, "deal")
    void = (outcome == "announced") & (pl.col("date") <= withdrawn.dt.offset_by("7d")).fill_null(False)
    stated = stated.with_columns(acquisition=counts & ~void)
    stated = stated.filter(pl.col("acquisition") | ~pl.col("acquisition").any().over(*_PAIR, "deal"))
    return stated.group_by(*_PAIR, "deal").agg(
        pl.col("date", "precision", "acquisition").first(),
        first_known("price", "currency"),
        first_known("stake"),
        origins(),
        corrected=pl.lit(False),
    )


def _corrected(deals: pl.DataFrame, identity: Identity, judgements: Sequence[Judgement]) -> pl.DataFrame:
    """Each correction applies to its pair's deal nearest in time to the one that the user saw."""
    deals = deals.sort(*_PAIR, "date")
    for judgement in judgements:
        if judgement.deal is None:
            continue
        acquirers, targets = (
            identity.members.filter(pl.col("key").is_in(keys))["company"].implode()
            for keys in (judgement.keys, judgement.other_keys)
        )
        values = {name: date.fromisoformat(v) if name in ("on", "date") else v for name, v in judgement.deal.items()}
        theirs = pl.col("acquirer").is_in(acquirers) & pl.col("target").is_in(targets)
        days = (pl.col("date") - values.pop("on")).dt.total_days().abs()
        # A pair's only deal is the one, whatever date a corrected file gives it.
        distance = pl.when(theirs & ((days <= SEPARATE_DAYS) | bool(values.pop("only")))).then(days)
        chosen = pl.int_range(pl.len()) == distance.arg_min()
        changes = {
            name: pl.when(chosen).then(pl.lit(v)).otherwise(name) for name, v in (values | {"corrected": True}).items()
        }
        deals = deals.with_columns(**changes)
    return deals


def _parents(rows: Rows, identity: Identity, acquired: pl.DataFrame) -> pl.DataFrame:
    """A link with no date of its own starts with the parent's purchase of the company, if that is known."""
    links = identity.resolve(rows["parents"], "company", "parent").filter(pl.col("company") != pl.col("parent"))
    links = links.group_by("until", start="company", end="parent").agg(pl.col("date").min(), origins())
    bought = acquired.group_by(start="end", end="start").agg(bought=pl.col("date").min())
    return links.join(bought, on=["start", "end"], how="left").with_columns(since=pl.coalesce("date", "bought"))
