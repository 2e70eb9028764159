"""This module builds all of the graph's tables of facts from the ledger."""

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.graph import schema
from dealgraph.ingest.facts import accounts, deals, news, padded_dates, patents, profile_values, rounds, unit_sales
from dealgraph.ingest.facts.events.tables import event_tables
from dealgraph.ingest.facts.linked_ledger import LinkedRows, link_ledger
from dealgraph.ingest.facts.merge_expressions import TableScans, indexable
from dealgraph.ingest.identity import companies
from dealgraph.ingest.identity.likely_duplicates import possible_duplicate_ids
from dealgraph.ingest.ledger.manifest import Ledger


def build_fact_tables(ledger: Ledger) -> schema.GraphTables:
    """Return a table for each element of `schema.FACTS`. The order in which files were loaded does not matter."""
    return fact_tables(ledger, *link_ledger(ledger))


def fact_tables(ledger: Ledger, linked: LinkedRows, identity: companies.LinkedCompanies) -> schema.GraphTables:
    """Return a table for each element of `schema.FACTS`, from all of the ledger's linked rows."""
    rows, keys = linked.rows, linked.keys
    tables = {
        **rounds.round_tables(rows["funding"], linked.reported["funding"], keys),
        **patents.patent_tables(rows, keys),
        **news.news_tables(rows, keys),
        **accounts.account_tables(rows["financials"], keys),
    }
    scans = {element: table.lazy() for element, table in tables.items()}
    tables |= deal_and_company_tables(ledger, linked, identity, scans, schema.COMPANY.empty().lazy())
    return {element: tables[element] for element in schema.FACTS}


def deal_and_company_tables(
    ledger: Ledger,
    linked: LinkedRows,
    identity: companies.LinkedCompanies,
    other_facts: TableScans,
    other_companies: pl.LazyFrame,
) -> schema.GraphTables:
    """Return all deals, events and sources, and the profiles of the companies that `identity` has.

    `other_facts` are all rounds, patents, news and accounts. `other_companies` are those that `identity` lacks.
    """
    rows, keys = linked.rows, linked.keys
    profiles = join_lists(companies.company_profiles(identity), possible_duplicate_ids(identity), "id")
    names = pl.concat(table.select("id", "name") for table in (profiles.lazy(), other_companies))
    tables = {
        **deals.deal_tables(rows | {"deals": linked.deals}, keys, ledger.judgements),
        **event_tables(linked.events, keys, names),
        schema.SOURCE: _source_table(ledger),
    }
    scans = {**other_facts, **{element: table.lazy() for element, table in tables.items()}}
    tables[schema.ACQUIRED] = unit_sales.with_unit_sales(scans)
    profiles = unit_sales.without_false_status(profiles, tables[schema.ACQUIRED])
    sales = deals.undisclosed_sales(rows, keys)
    profiles = deals.with_sold_status(profiles, sales)
    tables[schema.COMPANY] = profiles.join(_first_seen(scans, profiles["id"]), on="id", how="left")
    tables[schema.PROFILE_VALUE] = profile_values.dated_profile_values(rows, identity, tables[schema.COMPANY], sales)
    for element in (schema.ACQUIRED, schema.WITHDRAWN_BID):
        tables[element] = tables[element].with_columns(padded_dates.shown_date())
    return tables


def _first_seen(tables: TableScans, ids: pl.Series) -> pl.DataFrame:
    """Return the date of each of these companies' first fact, whichever relationship ties the fact to it."""

    def links(element: schema.Element, side: str = "start") -> pl.LazyFrame:
        return tables[element].filter(pl.col(side).is_in(ids.implode())).with_columns(id=side)

    sides = ("start", "end")
    mentions = links(schema.MENTIONS, "end").join(tables[schema.ARTICLE].select("published", start="id"), on="start")
    seen = [
        links(schema.INVESTED_IN),
        links(schema.PATENTS_IN).filter("counted").with_columns(date=pl.date("year", 12, 31)),
        *(links(element, side) for element in (schema.ACQUIRED, schema.WITHDRAWN_BID) for side in sides),
        *(links(schema.SUBSIDIARY_OF, side).with_columns(date="since") for side in sides),
        mentions.with_columns(date=pl.coalesce("known", "published")),
    ]
    for link in (schema.RAISED, schema.FILED, schema.REPORTED, schema.PARTY_TO):
        assert link.ends
        fact = link.ends[1]
        day = padded_dates.counted_date() if "precision" in fact.properties else pl.col("date")
        seen.append(links(link).select("id", "end").join(tables[fact].select(day, end="id"), on="end"))
    dates = pl.concat(frame.select("id", "date") for frame in seen)
    return dates.group_by("id").agg(first_seen=pl.col("date").min()).collect()


def _source_table(ledger: Ledger) -> pl.DataFrame:
    columns = dict.fromkeys(("name", "kind", "loaded_at", "first", "last"), pl.String)
    sources = pl.DataFrame({name: [getattr(source, name) for source in ledger.sources] for name in columns}, columns)
    return sources.with_columns(pl.col("first", "last").str.to_date("%Y-%m-%d"), id=indexable(sources["name"]))
