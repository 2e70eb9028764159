"""This module turns clusters of records into companies, with their ids and their profiles."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.ingest.identity import match_rules
from dealgraph.ingest.identity.clusters import Clusters
from dealgraph.ingest.identity.company_keys import CompanyKeys, with_companies
from dealgraph.ingest.identity.records import TEXT_FIELDS, Records, build_records
from dealgraph.ingest.identity.vocabulary import ENGLISH_FAMILY
from dealgraph.ingest.identity.whole_file_evidence import WholeFileEvidence
from dealgraph.ingest.ledger import party_keys
from dealgraph.ingest.ledger.manifest import Judgement
from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.runtime.garbage_collection import without_cycle_collection

# A company with several keys takes its id from the first of these schemes. Other schemes rank just before `name`.
_ID_SCHEMES = ("id", "crunchbase", "crunchbase-uuid", "cik", "bvd", "cusip", "wikidata", "patentsview", "name")
# Of the rows about a company, the one that is highest in these columns gives its name and place.
PREFERENCE_COLUMNS = (
    "has_user_id",
    "authoritative",
    "well_cased",
    "unbracketed",
    "maintained",
    "facts",
    "export",
    "listed",
    "has_website",
)


def hash_ids(texts: pl.Series) -> pl.Series:
    """Return an id of 16 hexadecimal digits for each text."""
    return pl.Series([hashlib.blake2b(text.encode(), digest_size=8).hexdigest() for text in texts], dtype=pl.String)


@dataclass(frozen=True)
class LinkedCompanies:
    """The result of record linkage has the records, their clusters and their ids."""

    records: Records
    clusters: Clusters
    members: pl.DataFrame  # This is `records.table` with each record's `root`, and the ids of `CompanyKeys`.
    evidence: Mapping[str, pl.DataFrame]  # These are the tables of `WholeFileEvidence`.

    def with_confirmed(self, keys: pl.Series) -> "LinkedCompanies":
        """Return the same clusters, where those with one of these keys are companies even if they were tentative."""
        return replace(self, members=with_companies(self.members, keys))


@without_cycle_collection()
def link_companies(
    rows: LedgerTables,
    judgements: Sequence[Judgement],
    earlier_evidence: Mapping[str, pl.DataFrame] | None = None,
    scope: pl.Series | None = None,
) -> LinkedCompanies:
    """Link the ledger's records into companies. The result depends only on the rows and the judgements.

    The last two arguments are for the rows of only some records, as `WholeFileEvidence` describes.
    """
    records = build_records(rows)
    evidence = WholeFileEvidence(records, earlier_evidence, scope)
    clusters, reused = match_rules.cluster_records(records, judgements, evidence)
    members = _with_company_ids(_with_record_ids(records, clusters.roots(), judgements))
    reused = reused.with_columns(owner=members["company"].gather(reused["owner"]))
    members = members.join(reused, on="record", how="left", maintain_order="left")
    return LinkedCompanies(records, clusters, members, evidence.tables)


def company_keys(identity: LinkedCompanies) -> CompanyKeys:
    """Return what the rules for facts need to know of the linked records."""
    records = identity.records
    current = records.current_spellings.group_by("record").agg(names="text")
    in_files = records.parties.filter(~pl.col("from_news"))["record"].implode()
    members = join_lists(identity.members, current, "record")
    ids = ("own_id", "cluster_id", "is_company", "company", "owner", "until")
    return CompanyKeys(
        members.select("key", *ids, "names", "words", exports="export", in_files=pl.col("record").is_in(in_files))
    )


def _with_record_ids(records: Records, roots: pl.Series, judgements: Sequence[Judgement]) -> pl.DataFrame:
    """Return the records with their cluster's `root` and their `own_id`, which is a hash of their key or name."""
    main_names = records.parties.select("record", text="name").unique()
    parsed = records.spellings.join(main_names, on=["record", "text"])
    parsed = parsed.group_by("record").agg(pl.col("core", "words").min(), pl.col("forms").max())
    table = records.table.with_columns(root=roots).join(parsed, on="record", how="left", maintain_order="left")
    bare_key = party_keys.without_details(pl.col("key"))
    seed = (
        pl.when(pl.col("scheme") == "name")
        .then(pl.format("name:{} {}", "core", pl.col("forms").replace({ENGLISH_FAMILY: ""})))
        .when(pl.col("scheme") == "id")
        .then(pl.format("{} {}", bare_key, pl.col("core").fill_null("")))
        .otherwise(bare_key)
    )
    split_off = [key for judgement in judgements if judgement.action == "split" for key in judgement.other_keys]
    table = table.with_columns(seed=seed, split_off=pl.col("key").is_in(split_off)).sort("split_off", "key")
    # Where two companies would share a seed, the first keeps it.
    keeps_seed = pl.col("root") == pl.col("root").first().over("seed")
    unique_seed = pl.when(keeps_seed).then("seed").otherwise("=" + pl.col("key"))
    table = table.with_columns(own_id=hash_ids(table.select(unique_seed).to_series()))
    # A record that shares its seed had this id for as long as it was not joined to the others.
    sharing = table.filter(pl.col("seed").is_duplicated())
    return table.join(sharing.select("record", id_if_apart=hash_ids("=" + sharing["key"])), on="record", how="left")


def _with_company_ids(table: pl.DataFrame) -> pl.DataFrame:
    """Add `cluster_id` and `company`, which are the id of the cluster's highest-ranking record.

    So ids depend on no order of loading, and an id that a join retires still leads to the joined company.
    """
    ranks = {scheme: rank for rank, scheme in enumerate(_ID_SCHEMES)}
    scheme_rank = pl.col("scheme").replace_strict(ranks, default=ranks["name"] - 1)
    # Of a vendor's two ids for one company, the one with a website is its main record.
    is_main = (pl.col("scheme") != "name") & (pl.col("domain").list.len() > 0)
    ranked = table.sort(
        [scheme_rank, "newest_export", ~pl.col("listed"), ~is_main, "first", "seed", "own_id"],
        descending=[False, True, False, False, False, False, False],
        nulls_last=True,
    )
    is_company = (~pl.col("tentative") | (pl.col("forms") != "")).any().over("root")
    ranked = ranked.with_columns(is_company=is_company, cluster_id=pl.col("own_id").first().over("root"))
    return ranked.with_columns(company=pl.when("is_company").then("cluster_id")).sort("record")


def _company_records(identity: LinkedCompanies) -> pl.DataFrame:
    return identity.members.select("record", "company", "own_id", "facts", "scheme").drop_nulls("company")


def party_rows(identity: LinkedCompanies) -> pl.DataFrame:
    """Return the ledger's rows of parties, with their `company` and the columns of `PREFERENCE_COLUMNS`."""
    name = pl.col("name")
    has_id = pl.col("scheme") != "name"
    authoritative = pl.col("listed") | has_id
    has_website = pl.col("website").is_not_null()
    has_two_ids = pl.col("record").n_unique().over("company", "scheme") > 1
    is_acronym = authoritative & (name.str.len_chars() <= 5)  # Capitals are the right case for a name such as IBM.
    parties = identity.records.parties.join(_company_records(identity), on="record")
    return _without_foreign_offices(parties).with_columns(
        authoritative=authoritative,
        unbracketed=~name.str.ends_with(")"),
        has_website=has_website,
        # Of a vendor's two records for one company, one with no website is a stub, or has the former name.
        maintained=~(has_id & has_two_ids & has_website.any().over("company")) | has_website.any().over("record"),
        has_user_id=pl.col("scheme") == "id",
        well_cased=(name != name.str.to_uppercase()) | is_acronym,
        source_id=pl.when(has_id).then(party_keys.without_details(pl.col("key"))),
    )


def _without_foreign_offices(parties: pl.DataFrame) -> pl.DataFrame:
    """Blank a place that contradicts the country which a list gives with the company's ticker. The user's own stays."""
    listings = parties.filter("listed", pl.col("tickers").list.len() > 0).drop_nulls("country")
    homes = listings.group_by("company").agg(home=pl.col("country").min(), countries=pl.col("country").n_unique())
    parties = parties.join(homes.filter(countries=1).drop("countries"), on="company", how="left", maintain_order="left")
    is_foreign = (pl.col("country") != pl.col("home")).fill_null(False) & (pl.col("scheme") != "id")
    return parties.with_columns(pl.when(~is_foreign).then(pl.col("country", "region"))).drop("home")


def company_profiles(identity: LinkedCompanies) -> pl.DataFrame:
    """Return a row for each company. Where sources differ, a list of companies wins, then the busiest and newest."""
    members = _company_records(identity)
    details = ["name", "country", "region", "website", "status", "founded", "employees", "ipo_date"]
    tie_breakers = [pl.col("name").str.len_chars(), *map(pl.col, [*details, "origin"])]
    descending = [True for _ in PREFERENCE_COLUMNS] + [False for _ in tie_breakers]
    parties = party_rows(identity).sort([*PREFERENCE_COLUMNS, *tie_breakers], descending=descending, nulls_last=True)

    former = parties.select("company", "former_names", "renamed").explode("former_names").drop_nulls("former_names")
    dated_former_name = pl.coalesce(pl.format("{} (until {})", "former_names", "renamed"), "former_names")
    retired_ids = pl.concat_list(
        pl.when(pl.col(name) != pl.col("company")).then(name) for name in ("own_id", "id_if_apart")
    )
    spellings = identity.records.spellings.join(members, on="record")
    first_rows = parties.sort("source", "row").unique(["company", "series"], keep="first")
    texts = {column: _fullest_text(parties, column) for column in TEXT_FIELDS}
    list_columns = [
        _profile_origins(parties, texts),
        spellings.select("company", aliases="text"),
        spellings.select("company", name_keys="core"),
        parties.select("company", "tickers"),
        parties.select("company", "categories"),
        parties.select("company", "tags"),
        parties.select("company", source_ids=pl.concat_list("source_id", "link")),
        identity.members.select("company", former_ids=retired_ids),
        former.select("company", former_names=dated_former_name),
        first_rows.select("company", origins="origin"),
    ]
    companies = parties.group_by("company").agg(pl.col(details).drop_nulls().first())
    companies = companies.join(members.group_by("company").agg(pl.col("facts").sum()), on="company")
    for text in texts.values():
        companies = companies.join(text.drop("origin"), on="company", how="left")
    for values in list_columns:
        companies = join_lists(companies, _distinct_values(values), "company")
    return companies.with_columns(name=pl.coalesce("name", bare_source_id())).rename({"company": "id"})


def _fullest_text(parties: pl.DataFrame, column: str) -> pl.DataFrame:
    """Return each company's longest text in `column`, from a list of companies if one has any.

    A deal's row often describes the deal, or only the unit that was sold.
    """
    text = pl.col(column)
    stated = parties.select("company", "listed", "origin", informative_text(column)).drop_nulls(column)
    ranked = stated.sort("listed", text.str.len_chars(), text, "origin", descending=[True, True, False, False])
    return ranked.unique("company", keep="first").select("company", "origin", column)


def informative_text(column: str) -> pl.Expr:
    """Return a party's text in `column`, unless it only repeats the name."""
    return pl.when(pl.col(column).str.to_lowercase().ne_missing(pl.col("name").str.to_lowercase())).then(column)


def _profile_origins(parties: pl.DataFrame, texts: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Return `FIELD,FIELD ORIGIN` for each row that gives a profile a value. `parties` has the preferred first."""
    rows_by_field = dict(texts)
    for field in ("country", "region", "categories", "tags"):
        values = parties.select("company", "origin", value=field).drop_nulls("value")
        if values.schema["value"] == pl.List:
            values = values.explode("value").with_columns(pl.col("value").str.to_lowercase())
            rows_by_field[field] = values.unique(["company", "value"], keep="first")
        else:
            rows_by_field[field] = values.unique("company", keep="first")
    given = pl.concat(rows.select("company", "origin", field=pl.lit(field)) for field, rows in rows_by_field.items())
    by_row = given.unique().sort("field").group_by("company", "origin").agg("field")
    return by_row.select("company", profile_origins=pl.format("{} {}", pl.col("field").list.join(","), "origin"))


def _distinct_values(values: pl.DataFrame) -> pl.DataFrame:
    """Collect the second column into a sorted list for each `company`. Values that differ only in case count once."""
    column = values.columns[1]
    if values[column].dtype == pl.List:
        values = values.explode(column)
    values = values.drop_nulls()
    has_several = pl.col("company").is_duplicated()
    is_first = pl.struct("company", pl.col(column).str.to_lowercase()).is_first_distinct()
    distinct = values.filter(has_several).sort(column).filter(is_first)
    return pl.concat([values.filter(~has_several), distinct]).group_by("company").agg(column)


def bare_source_id() -> pl.Expr:
    """Return a company's first source id without its scheme, which names it if no row does."""
    return pl.col("source_ids").list.first().str.replace(r"^[^:]*:", "")
