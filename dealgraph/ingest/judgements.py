"""A judgement is a user's decision on names, a deal or an event. Its raw keys let it outlive any re-ingest."""

from datetime import UTC, date, datetime
from functools import cached_property

import polars as pl

from dealgraph.answer import Row
from dealgraph.errors import InputError
from dealgraph.graph.schema import EventKind
from dealgraph.ingest.facts.events.linking import judged_as
from dealgraph.ingest.facts.linked_ledger import LinkedRows, link_ledger
from dealgraph.ingest.identity import companies
from dealgraph.ingest.identity.directory import CompanyDirectory
from dealgraph.ingest.identity.review_queue import possible_duplicates
from dealgraph.ingest.ledger.manifest import Judgement, Ledger
from dealgraph.ingest.ledger.party_keys import split_details, without_details
from dealgraph.ingest.ledger.table_schemas import SEPARATE_DEAL_DAYS
from dealgraph.ingest.updates.derivation import kept_links
from dealgraph.ingest.values import permalinks, units
from dealgraph.ingest.values.dates import EARLIEST_YEAR


class JudgementBatch:
    """A batch turns decisions about companies, as they stand now, into judgements that are committed together."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.judgements: list[Judgement] = []
        self._linked, profiles = kept_links(ledger) or (self._whole[0], companies.company_profiles(self._identity))
        self._directory = CompanyDirectory(profiles.sort("id"))

    @cached_property
    def _whole(self) -> tuple[LinkedRows, companies.LinkedCompanies]:
        """Link the whole ledger, which few decisions need."""
        return link_ledger(self.ledger)

    @property
    def _identity(self) -> companies.LinkedCompanies:
        return self._whole[1]

    def pairs_to_review(self) -> pl.DataFrame:
        """Return the pairs that may be one company, with each side's name and sources."""
        sources = pl.col("origins").list.eval(pl.element().str.replace(r":\d+$", ""))
        named = self._directory.companies.select("id", "name", sources=sources)
        pairs = possible_duplicates(self._identity)
        for side in ("company", "other"):
            details = named.rename({"id": f"{side}_id", "name": side, "sources": f"{side}_sources"})
            pairs = pairs.join(details, on=f"{side}_id", maintain_order="left")
        return pairs

    def merge(self, name: str, other_name: str) -> None:
        company, other = self._directory.find(name), self._directory.find(other_name)
        if company["id"] != other["id"]:
            self._add("merge", self._keys(company), self._keys(other), f"{company['name']} is {other['name']}")

    def split(self, name: str, other_name: str) -> None:
        """Keep two companies apart. If they are one now, `other_name` is the spelling or source id that leaves."""
        company, other = self._directory.find(name), self._directory.find(other_name)
        keys = self._keys(company)
        if company["id"] != other["id"]:
            self._add("split", keys, self._keys(other), f"{company['name']} is not {other['name']}")
            return
        leaving = self._keys_as_typed(keys, other_name)
        staying = [key for key in self._keys_as_typed(keys, name) or keys[:1] if key not in leaving]
        if not leaving or not staying:
            listed = ", ".join(repr(split_details(key)[0].removeprefix("name:")) for key in keys)
            raise InputError(
                f"Name two different parts of {company['name']}, first one that stays. Its parts are: {listed}."
            )
        self._add("split", staying, leaving, f"{name} is not {other_name}")

    def correct(self, acquirer_name: str, target_name: str, changes: Row, on: date | None) -> None:
        """Correct the pair's deal that is nearest to `on`, or else its last."""
        acquirer, target = self._directory.find(acquirer_name), self._directory.find(target_name)
        deals = self._linked.keys.replace_keys(self._linked.deals, "acquirer", "target")
        days = deals.filter(acquirer=acquirer["id"], target=target["id"])["written"].sort()
        if days.is_empty():
            raise InputError(f"No file or story has a deal in which {acquirer['name']} buys {target['name']}.")
        which_deal = {"on": str(on or days[-1]), "only": (days[-1] - days[0]).days <= SEPARATE_DEAL_DAYS}
        listed = ", ".join(f"{name} = {value}" for name, value in changes.items() if name != "precision")
        summary = f"{acquirer['name']} buys {target['name']}: {listed}"
        self._add("correct", self._keys(acquirer), self._keys(target), summary, which_deal | changes)

    def settle_event(self, action: str, event_id: str) -> None:
        """Accept or reject an event. The decision also holds for the stories that tell of it later."""
        events = self._linked.events
        if not (event := events.by_id.get(event_id)):
            raise InputError(f"There is no event {event_id!r}, so nothing was changed. `dealgraph events` lists them.")
        if action == "accept" and event.kind == EventKind.WITHDRAWAL and not event.acquirer:
            raise InputError(
                f"Event {event_id} names no buyer, so it can end no deal, and nothing was changed. "
                "Use `dealgraph correct BUYER TARGET --not-acquisition`."
            )
        keys, other_keys, terms = judged_as(event, events.reports)
        parties = " and ".join(names[0].removeprefix("name:") for names in (keys, other_keys) if names)
        self._add(action, keys, other_keys, f"{event.kind} of {terms['first']}: {parties}", terms)

    def _add(self, action: str, keys: list[str], other_keys: list[str], summary: str, deal: Row | None = None) -> None:
        last_id = max((judgement.id for judgement in (*self.ledger.judgements, *self.judgements)), default=0)
        made_at = datetime.now(UTC).isoformat(timespec="seconds")
        self.judgements.append(Judgement(last_id + 1, action, keys, other_keys, summary, made_at, deal))

    def _keys(self, company: Row) -> list[str]:
        """Return all of the company's raw keys, first the one that gives it its id."""
        members = self._linked.keys.table.filter(pl.col("company") == company["id"])
        return members.sort(pl.col("own_id") != company["id"], "key")["key"].to_list()

    def _keys_as_typed(self, keys: list[str], typed: str) -> list[str]:
        """Return those of the keys that are the source id that was typed, or failing that its very spelling."""
        parties = self._identity.records.parties.filter(pl.col("key").is_in(keys))
        key, name, text = without_details(pl.col("key")), pl.col("name"), pl.lit(typed.strip())
        key_without_scheme = key.str.replace(r"^[^:]*:", "")
        for matches in (
            (key == text) | (key == permalinks.party_key(text)),
            name == text,
            pl.any_horizontal(
                field.str.to_lowercase() == text.str.to_lowercase() for field in (name, key_without_scheme)
            ),
        ):
            if matching_keys := parties.filter(matches)["key"].unique().sort().to_list():
                return matching_keys
        return []


def checked_correction(
    day: date | None, price: float | None, currency: str | None, acquisition: bool | None, unit: bool | None = None
) -> Row:
    """Return a correction as plain values. It is stored for good, so nothing doubtful may pass."""
    changes: Row = {} if acquisition is None else {"acquisition": bool(acquisition)}
    if unit is not None:
        changes["unit"] = bool(unit)
    if day is not None:
        if not EARLIEST_YEAR <= day.year <= date.today().year + 1:
            raise InputError(f"The date {day} is not between {EARLIEST_YEAR} and next year.")
        changes |= {"date": str(day), "precision": "day"}
    if price is not None:
        if not 0 <= price < 1e30:
            raise InputError("A price is a number of 0 or more.")
        changes["price"] = float(price)
    if currency is not None:
        if not (code := units.currency_code(currency)):
            raise InputError(f"{currency!r} is not a currency code such as USD.")
        changes["currency"] = code
    if not changes:
        raise InputError(
            "Give what to correct: a date, a price, a currency, or whether it is an acquisition or a unit's sale."
        )
    return changes
