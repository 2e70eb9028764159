"""This module derives the facts that changed rows and judgements can touch, by the rules of a full derivation."""

from dataclasses import replace

import polars as pl

from dealgraph.graph import schema
from dealgraph.ingest.facts import accounts, news, padded_dates, patents, rounds
from dealgraph.ingest.facts.graph_tables import deal_and_company_tables
from dealgraph.ingest.facts.linked_ledger import link_rows
from dealgraph.ingest.facts.merge_expressions import with_id
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.ledger.table_schemas import LedgerTables, named_parties, names_any
from dealgraph.ingest.text import deduplication
from dealgraph.ingest.updates import relinking
from dealgraph.ingest.updates.changed_rows import update_rows
from dealgraph.ingest.updates.changed_tables import ALL_ROWS, ChangedTables
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.ingest.updates.relinking import Linkage
from dealgraph.ingest.updates.row_store import differing_rows

_OTHER_FACTS = (
    *(schema.ROUND, schema.RAISED, schema.INVESTED_IN, schema.PATENT, schema.FILED, schema.PATENTS_IN),
    *(schema.ARTICLE, schema.MENTIONS, schema.FINANCIALS, schema.REPORTED),
)


def update_facts(ledger: Ledger, state: DerivationState) -> ChangedTables:
    """Bring the state up to the ledger, and return the tables of facts. Nothing is written.

    Profiles are built for the companies that are linked again. If another company's facts turn out to have changed,
    the work is done again with that one too.
    """
    before = Linkage.read(state)
    changed_rows = update_rows(ledger, state, before)
    changed_keys = pl.concat([_named_keys(changed_rows), _judged_keys(ledger, state)]).drop_nulls().unique()
    while True:
        relinked = relinking.relink(state.rows, before, changed_keys, changed_rows["parties"], ledger.judgements)
        linked = link_rows(relinked.rows, relinked.linkage.keys, ledger.judgements)
        identity = relinked.identity.with_confirmed(linked.confirmed_keys)
        change = _Change(state, changed_rows, before.keys, linked.keys, relinked.scope)
        change.replace_rounds(before.reported_funding, linked.reported["funding"])
        change.replace_patents()
        change.replace_news()
        change.replace_accounts()

        tables = change.tables
        relinked_ids = change.companies_of(relinked.scope)
        replaced = {schema.COMPANY: _is_in("id", relinked_ids), schema.PROFILE_VALUE: _is_in("company", relinked_ids)}
        other_facts = {element: tables[element] for element in _OTHER_FACTS}
        other_companies = tables[schema.COMPANY].filter(~replaced[schema.COMPANY])
        for element, rows in deal_and_company_tables(ledger, linked, identity, other_facts, other_companies).items():
            tables.replace(element, replaced.get(element, ALL_ROWS), rows)

        touched = pl.concat([change.keys_of(tables.touched_companies()), change.moved_keys])
        further = touched.filter(~touched.is_in(relinked.scope.implode()))
        if further.is_empty():
            replace(relinked.linkage, keys=linked.keys, reported_funding=linked.reported["funding"]).write(state)
            return tables
        changed_keys = pl.concat([relinked.scope, further])


class _Change:
    """A change has the rows that were removed or added, and each key's company before it and after it."""

    def __init__(
        self, state: DerivationState, rows: LedgerTables, before: CompanyKeys, after: CompanyKeys, scope: pl.Series
    ) -> None:
        self.tables = ChangedTables(state)
        self._store = state.rows
        self._keys = after
        self._old_and_new = [keys.table.select("key", "company", "owner", "until") for keys in (before, after)]
        # Outside the scope, only an accepted event can make a company or unmake it.
        may_move = _is_in("key", scope) | ~pl.col("is_company")
        old, new = (
            keys.table.lazy().filter(may_move).select(self._old_and_new[0].columns).collect()
            for keys in (before, after)
        )
        self.moved_keys = differing_rows(old, new)["key"].unique()
        # A key that is new or gone is named only by rows that have changed themselves.
        lasting = old.filter(_is_in("key", self.moved_keys), _is_in("key", new["key"]))["key"]
        tables = ("funding", "patents", "portfolios", "mentions", "financials")
        moved_rows = self._store.naming(lasting, tables) if len(lasting) else {}
        self._rows = rows | {table: pl.concat([rows[table], moved]) for table, moved in moved_rows.items()}

    def companies_of(self, keys: pl.Series) -> pl.Series:
        """Return the ids of all companies that a fact of one of these keys belongs to, or belonged to."""
        members = pl.concat(table.filter(_is_in("key", keys)) for table in self._old_and_new)
        return pl.concat([members["company"], members["owner"]]).drop_nulls().unique()

    def keys_of(self, ids: pl.Series) -> pl.Series:
        """Return the keys whose facts may now belong to one of these companies."""
        return self._keys.table.filter(_is_in("company", ids) | _is_in("owner", ids))["key"]

    def replace_rounds(self, reported_before: pl.DataFrame, reported: pl.DataFrame) -> None:
        """Build the rounds of each company again that has a changed row of funding, in a file or from a story."""
        names_moved = reported.filter(names_any("funding", self.moved_keys))
        changed = [self._rows["funding"], differing_rows(reported_before, reported), names_moved]
        raisers = pl.concat(rows["company"] for rows in changed)
        if raisers.is_empty():
            return
        # A row with no company finds its round by an id, which the rows of any company may bear on.
        if raisers.has_nulls() or self._store.scan("funding").select(pl.col("company").has_nulls()).collect().item():
            raisers = pl.concat(table["key"] for table in self._old_and_new)
            wanted = ALL_ROWS
        else:
            wanted = _is_in("company", self.keys_of(self.companies_of(raisers)))
        built = rounds.round_tables(self._read(funding=wanted)["funding"], reported.filter(wanted), self._keys)
        self._replace_by_company(self.companies_of(raisers), schema.RAISED, built)

    def replace_accounts(self) -> None:
        """Build the accounts of each company again that has a changed row of them."""
        if self._rows["financials"].height:
            ids = self.companies_of(self._rows["financials"]["company"])
            rows = self._read(financials=_is_in("company", self.keys_of(ids)))
            self._replace_by_company(ids, schema.REPORTED, accounts.account_tables(rows["financials"], self._keys))

    def replace_patents(self) -> None:
        """Build all patents again if a row of them has changed. Publications join across companies."""
        if self._rows["patents"].height or self._rows["portfolios"].height:
            built = patents.patent_tables(self._read(patents=ALL_ROWS, portfolios=ALL_ROWS), self._keys)
            for element, rows in built.items():
                self.tables.replace(element, ALL_ROWS, rows)

    def replace_news(self) -> None:
        """Build each story again that has a changed article or mention."""
        articles, mentions = self._rows["articles"], self._rows["mentions"]
        if articles.is_empty() and mentions.is_empty():
            return
        mentioning = self._store.scan("articles").filter(_is_in("article", mentions["article"]))
        stories = pl.concat([articles.select("story"), mentioning.select("story").collect()]).unique()
        copies = self._store.select({"articles": _is_in("story", stories["story"])})["articles"]
        copies = deduplication.first_copies_first(copies)
        rows = padded_dates.with_period_ends({"articles": copies})
        built = news.news_tables(rows | self._read(mentions=_is_in("article", copies["article"])), self._keys)
        ids = with_id(stories, "story")["id"]
        self.tables.replace(schema.ARTICLE, _is_in("id", ids), built[schema.ARTICLE])
        self.tables.replace(schema.MENTIONS, _is_in("start", ids), built[schema.MENTIONS])

    def _read(self, **conditions: pl.Expr) -> LedgerTables:
        return padded_dates.with_period_ends(self._store.select(conditions))

    def _replace_by_company(self, ids: pl.Series, link: schema.Element, built: schema.GraphTables) -> None:
        """Replace the facts that `link` leads to from these companies, and all links to them, by the `built` ones."""
        old_facts = self.tables[link].filter(_is_in("start", ids)).select("end").collect()["end"]
        new_facts = built[link].filter(_is_in("start", ids))["end"]
        for element, rows in built.items():
            fact = element.keys[-1]
            self.tables.replace(element, _is_in(fact, old_facts), rows.filter(_is_in(fact, new_facts)))


def _named_keys(rows: LedgerTables) -> pl.Series:
    return pl.concat([rows["parties"]["key"], named_parties(rows)["key"]])


def _judged_keys(ledger: Ledger, state: DerivationState) -> pl.Series:
    """Return the keys of the judgements that were made or withdrawn."""
    old, new = state.judgements, ledger.judgements
    changed = [judgement for judgement in (*old, *new) if judgement not in old or judgement not in new]
    keys = [key for judgement in changed for key in (*judgement.keys, *judgement.other_keys)]
    return pl.Series(keys, dtype=pl.String)


def _is_in(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())
