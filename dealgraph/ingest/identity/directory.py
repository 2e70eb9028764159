"""The company directory finds a company from what a user types: a name, alias, ticker or id."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from dealgraph.answer import Row
from dealgraph.errors import CompanyNotFoundError, InputError, MissingDataError
from dealgraph.frame_operations import position_in
from dealgraph.ingest.identity import names
from dealgraph.ingest.values import permalinks

CHOICES_SHOWN = 10
WELL_KNOWN_FACTS = 20
_TIMES_BETTER_KNOWN = 5
NAMES_WITH_SUGGESTIONS = 100  # each suggestion scans every name, so a long list gets them only for its first names
DIRECTORY_COLUMNS = (
    *("name", "aliases", "name_keys", "tickers", "source_ids", "former_ids"),
    *("categories", "country", "facts", "origins", "possible_duplicates"),
)


class CompanyDirectory:
    """The directory holds today's companies, sorted by id. A company's `position` is its row number here."""

    def __init__(self, companies: pl.DataFrame) -> None:
        self.companies = companies
        self.ids = companies["id"]

    @cached_property
    def redirects(self) -> pl.DataFrame:
        """Return today's `id` and `position` for each `stored_id`, which is an id that a company has or once had."""
        companies = self.companies.select("id", "former_ids").with_row_index("position")
        retired = companies.rename({"former_ids": "stored_id"}).explode("stored_id")
        return pl.concat([companies.select("position", "id", stored_id="id"), retired])

    @cached_property
    def aliases(self) -> pl.DataFrame:
        """Return a company's `id` for each of its aliases, as `text` in lower case."""
        return self._index_by("aliases").with_columns(pl.col("text").str.to_lowercase())

    @cached_property
    def name_keys(self) -> pl.DataFrame:
        return self._index_by("name_keys")

    @cached_property
    def tickers(self) -> pl.DataFrame:
        return self._index_by("tickers")

    @cached_property
    def well_known_names(self) -> pl.DataFrame:
        """Return the `name_keys` of the companies with many facts, and the first word of each."""
        keys = self.companies.filter(pl.col("facts") >= WELL_KNOWN_FACTS).select("id", text="name_keys").explode("text")
        return pl.concat([keys, keys.with_columns(pl.col("text").str.extract(r"^(\S+)"))]).drop_nulls().unique()

    def _index_by(self, column: str) -> pl.DataFrame:
        return self.companies.select("id", text=column).explode("text")

    def with_id(self, company_id: str) -> Row | None:
        position = position_in(self.ids, company_id)
        return None if position is None else self.companies.row(position, named=True)

    def successors(self, stored_ids: Iterable[str]) -> dict[str, Row]:
        """Return the company that each stored id stands for today. One whose sources are gone is left out."""
        asked = pl.DataFrame({"stored_id": list(stored_ids)}, {"stored_id": pl.String})
        found = asked.join(self.redirects, on="stored_id", maintain_order="left").select("stored_id", "position")
        return {stored_id: self.companies.row(position, named=True) for stored_id, position in found.iter_rows()}

    def find(self, typed: str) -> Row:
        """Return the one company that the text names, or raise an error that lists the choices or near names."""
        return self.find_several([typed])[0][0]

    def find_pair(self, typed: str, other_typed: str) -> tuple[Row, Row]:
        company, other = self.find(typed), self.find(other_typed)
        if company["id"] == other["id"]:
            raise InputError(f"{typed!r} and {other_typed!r} are the same company, {company['name']}.")
        return company, other

    def find_several(self, typed: Sequence[str], *, required: bool = True) -> tuple[list[Row], list[str]]:
        """Return each company that is found, once, and what is wrong with the other names.

        If `required`, it is an error that names were given and none is found.
        """
        if self.companies.is_empty():
            raise MissingDataError("The workspace has no companies. Load files with `dealgraph ingest`.")
        texts = [" ".join(str(text).split()) for text in typed]
        if len(texts) == 1 and (company := self.with_id(texts[0])):
            return [company], []
        matches = self._matching_ids(texts)
        companies, errors = {}, []
        for number, text in enumerate(texts):
            candidates = self._candidates(text, matches.get(text, []))
            if len(candidates) == 1:
                companies[candidates[0]["id"]] = candidates[0]
            elif candidates:
                errors.append(_ambiguity_message(text, candidates))
            else:
                near = self.near_names(text) if number < NAMES_WITH_SUGGESTIONS else []
                hint = f" Did you mean {', '.join(map(repr, near))}?" if near else ""
                errors.append(f"No company is called {text!r}.{hint}")
        if required and errors and not companies:
            raise CompanyNotFoundError("\n".join(errors))
        return list(companies.values()), errors

    def _candidates(self, text: str, matching_ids: list[str]) -> list[Row]:
        """Return the distinct companies that a user may mean by a text, given the ids that match it."""
        matching = filter(None, map(self.with_id, matching_ids))
        preferred = (self._well_known_duplicate(text, company) for company in matching)
        distinct = {company["id"]: company for company in preferred}
        return _without_obscure_namesakes(list(distinct.values()))

    def _well_known_duplicate(self, text: str, company: Row) -> Row:
        """Return the well-known company of this name in place of its possible duplicate with hardly a fact."""
        if company["facts"] > 1 or len(duplicates := company.get("possible_duplicates") or []) != 1:
            return company
        other = self.with_id(duplicates[0])
        if other and other["facts"] >= WELL_KNOWN_FACTS and names.parse(text).core in other["name_keys"]:
            return other
        return company

    def _matching_ids(self, texts: list[str]) -> dict[str, list[str]]:
        """Return the ids that each text matches. A way of matching is tried only where the surer ways found nothing."""
        unmatched = pl.DataFrame({"typed": texts}, {"typed": pl.String}).unique()
        matches: dict[str, list[str]] = {}
        for match in (self._by_id, self._by_name, self._by_source_id, self._by_spelling, self.by_ticker):
            if unmatched.is_empty():
                break
            matched = match(unmatched).group_by("typed").agg(pl.col("id").unique().sort())
            matches |= dict(matched.iter_rows())
            unmatched = unmatched.join(matched, on="typed", how="anti")
        return matches

    def _by_id(self, asked: pl.DataFrame) -> pl.DataFrame:
        like_ids = asked.filter(pl.col("typed").str.contains(r"^[0-9a-f]{16}$"))
        if like_ids.is_empty():  # which spares building the redirects
            return like_ids.with_columns(id="typed")
        return like_ids.join(self.redirects, left_on="typed", right_on="stored_id")

    def _by_name(self, asked: pl.DataFrame) -> pl.DataFrame:
        return self.aliases.join(asked.with_columns(text=pl.col("typed").str.to_lowercase()), on="text")

    def _by_source_id(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Match an id with its scheme (`cik:51143`), without it, or as a Crunchbase permalink."""
        with_scheme = self._index_by("source_ids").with_columns(pl.col("text").str.to_lowercase())
        without_scheme = with_scheme.with_columns(pl.col("text").str.replace(r"^[^:]*:", ""))
        typed = asked.with_columns(text=pl.coalesce(permalinks.party_key(pl.col("typed")), "typed").str.to_lowercase())
        return pl.concat([with_scheme, without_scheme]).join(typed, on="text")

    def _by_spelling(self, asked: pl.DataFrame) -> pl.DataFrame:
        cores = [names.parse(text).core for text in asked["typed"]]
        return self.name_keys.join(asked.with_columns(text=pl.Series(cores)), on="text")

    def by_ticker(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Return the `id` of each company whose ticker is one of the texts in `typed`, however that is punctuated."""
        ticker = pl.col("typed").str.to_uppercase().str.replace_all(r"[./]", "-")
        return self.tickers.join(asked.with_columns(text=ticker), on="text")

    def near_names(self, typed: str) -> list[str]:
        """Return up to five names that start with the text or are spelled much like it, the best known first."""
        from rapidfuzz import fuzz, process  # only a mistyped name needs it

        known = self.companies.sort("facts", descending=True)["name"]
        lower_case = known.str.to_lowercase()
        text = typed[:200].lower()
        starting = known.filter(lower_case.str.starts_with(text)).head(3).to_list() if text else []
        alike = process.extract(text, lower_case.to_list(), scorer=fuzz.ratio, score_cutoff=65, limit=5)
        return list(dict.fromkeys([*starting, *(known[position] for _, _, position in alike)]))[:5]


def _without_obscure_namesakes(candidates: list[Row]) -> list[Row]:
    """Return only the company that anyone would mean by a shared name, if there is one.

    It alone has a ticker, and it has many times the facts of all the others.
    """
    listed = [company for company in candidates if company["tickers"]]
    if len(listed) != 1:
        return candidates
    others_facts = sum(company["facts"] for company in candidates) - listed[0]["facts"]
    return listed if listed[0]["facts"] >= max(WELL_KNOWN_FACTS, _TIMES_BETTER_KNOWN * others_facts) else candidates


def _ambiguity_message(typed: str, candidates: list[Row]) -> str:
    lines = [f"{typed!r} could be {len(candidates)} companies. Give the id of one:"]
    for company in sorted(candidates, key=lambda row: (row["facts"], row["id"]), reverse=True)[:CHOICES_SHOWN]:
        details = [company["country"], *company["categories"][:2], *company["source_ids"][:1]]
        described = ", ".join(filter(None, [*details, f"{company['facts']} facts"]))
        lines.append(f"  {company['id']}  {company['name']} ({described})")
    return "\n".join(lines)
