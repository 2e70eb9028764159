"""The schema declares each type of node and relationship in the graph.

Constraints, every bulk statement and docs/graph.md are generated from it.
Each element travels as one table: nodes have an `id` column, relationships `start` and `end`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

import polars as pl

TEXT, TEXTS = pl.String(), pl.List(pl.String)
INTEGER, INTEGERS = pl.Int64(), pl.List(pl.Int64)
NUMBER, DATE, FLAG = pl.Float64(), pl.Date(), pl.Boolean()


@dataclass(frozen=True, eq=False)
class Element:
    """An element is a type of node or of relationship."""

    name: str
    meaning: str  # as docs/graph.md shows it
    properties: Mapping[str, pl.DataType]
    ends: tuple["Element", "Element"] | None = None  # a relationship's start and end; None for a node

    @property
    def keys(self) -> list[str]:
        return ["start", "end"] if self.ends else ["id"]

    @property
    def columns(self) -> dict[str, pl.DataType]:
        return {**dict.fromkeys(self.keys, TEXT), **self.properties}

    def empty(self) -> pl.DataFrame:
        """Return the element's table with no rows."""
        return pl.DataFrame(schema=self.columns)

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with exactly the element's columns and types. Those that they lack are null."""
        lacking = dict.fromkeys(self.columns.keys() - set(rows.columns))
        return rows.with_columns(**lacking).select(pl.col(name).cast(kind) for name, kind in self.columns.items())


GraphTables = Mapping[Element, pl.DataFrame]


class EventKind(StrEnum):
    """These are the kinds of event that a story can report."""

    ACQUISITION = "acquisition"
    FUNDING = "funding"
    RUMOUR = "rumour"
    FOR_SALE = "for_sale"
    WITHDRAWAL = "withdrawal"


class EventState(StrEnum):
    """An event is accepted if it is sure or the user says so, and proposed while it is in doubt."""

    ACCEPTED = "accepted"
    PROPOSED = "proposed"
    REJECTED = "rejected"


_DATED = {"date": DATE, "precision": TEXT, "origins": TEXTS}
STORY_FIGURE = {"reported_amount": NUMBER, "reported_currency": TEXT, "reported_known": DATE}
_PRICED = {"price": NUMBER, "currency": TEXT, "price_known": DATE}
OTHER_ACCOUNT_FIGURES = ("ebitda", "cash", "debt", "market_cap")
OTHER_DEAL_AMOUNTS = ("enterprise_value", "target_revenue", "target_ebitda")
DEAL_AMOUNTS = ("price", "currency", *OTHER_DEAL_AMOUNTS)
DEAL_FIGURES = ("stake", *OTHER_DEAL_AMOUNTS)
DATED_DEAL_FIGURES = dict.fromkeys(DEAL_FIGURES, NUMBER) | {f"{name}_known": DATE for name in DEAL_FIGURES}
DEAL_DETAILS = {"buyer_count": INTEGER, "seller": TEXT, "description": TEXT}
_UNIT_SALE = {"unit": FLAG, "unit_evidence": TEXT, "unit_known": DATE}
# This is a JSON list, the earliest first. Each entry has a date `before`, and the values that stood before that day.
_EARLIER_VALUES = {"earlier_values": TEXT}
_SCORED = {"run": TEXT, "as_of": DATE}

COMPANY = Element(
    "Company",
    "One company across all sources. `first_seen` is the date of its first fact, `facts` counts the rows that "
    "name it, `name_keys` are its normalised names, and `former_ids` redirect to it. `possible_duplicates` are the "
    "ids of companies that [may be the same](names.md#possible-duplicates). Each of `profile_origins` names the "
    "fields that one row gives the profile, and then that row",
    {
        "name": TEXT,
        "aliases": TEXTS,
        "name_keys": TEXTS,
        "tickers": TEXTS,
        "source_ids": TEXTS,
        "former_ids": TEXTS,
        "possible_duplicates": TEXTS,
        "former_names": TEXTS,
        "categories": TEXTS,
        "country": TEXT,
        "region": TEXT,
        "website": TEXT,
        "status": TEXT,
        "founded": DATE,
        "description": TEXT,
        "short_description": TEXT,
        "tags": TEXTS,
        "employees": INTEGER,
        "ipo_date": DATE,
        "first_seen": DATE,
        "facts": INTEGER,
        "profile_origins": TEXTS,
        "origins": TEXTS,
    },
)
PROFILE_VALUE = Element(
    "ProfileValue",
    "A name, country, region, category or description (the `field`) of the `company` with that id, and the `date` "
    "from which it was known. "
    "It is stored only where today's profile does not hold from the company's first fact on. A `status` is stored "
    "for a sale to an [undisclosed buyer](deals.md#the-buyer), and one with no `value` ends it",
    {"company": TEXT, "field": TEXT, "value": TEXT, "date": DATE},
)
ROUND = Element(
    "Round",
    "A funding round. `reported_amount` is a story's figure, which stood from `reported_known` until a file's "
    "replaced it",
    {
        "type": TEXT,
        "type_known": DATE,
        "amount": NUMBER,
        "currency": TEXT,
        "amount_known": DATE,
        **STORY_FIGURE,
        **_DATED,
    },
)
PATENT = Element(
    "Patent", "An invention, at its first publication", {"title": TEXT, "codes": TEXTS, "codes_known": DATE, **_DATED}
)
TECHNOLOGY = Element("Technology", "A main group of IPC or CPC, or a portfolio's own code", {"code": TEXT})
ARTICLE = Element(
    "Article",
    "A news story. `words` are the commonest content words of its text, from which topics are learned",
    {"title": TEXT, "published": DATE, "url": TEXT, "publisher": TEXT, "words": TEXT, "origins": TEXTS},
)
EVENT = Element(
    "Event",
    "What one or more stories [report](events.md). `judgement` is the id of your own decision on it. A party that is "
    "no company has a name and no id",
    {
        **dict.fromkeys(("kind", "state", "acquirer", "acquirer_id", "target", "target_id"), TEXT),
        "date": DATE,
        "price": NUMBER,
        "currency": TEXT,
        "confidence": NUMBER,
        "sentence": TEXT,
        "doubts": TEXTS,
        "judgement": INTEGER,
        "origins": TEXTS,
    },
)
FINANCIALS = Element(
    "Financials",
    "One version of a year's accounts, in whole units. `latest` marks the version to quote, "
    "`disputed` versions that one file gives for the same year and date",
    {
        "fiscal_year": INTEGER,
        "revenue": NUMBER,
        "profit": NUMBER,
        **dict.fromkeys(OTHER_ACCOUNT_FIGURES, NUMBER),
        **{f"{name}_known": DATE for name in OTHER_ACCOUNT_FIGURES},
        **_EARLIER_VALUES,
        "period_end": DATE,
        "currency": TEXT,
        "date": DATE,
        "filed": FLAG,
        "filed_known": DATE,
        "latest": FLAG,
        "disputed": FLAG,
        "disputed_known": DATE,
        "origins": TEXTS,
    },
)
SOURCE = Element(
    "Source",
    "A loaded file; `first` and `last` span its facts",
    {"name": TEXT, "kind": TEXT, "loaded_at": TEXT, "first": DATE, "last": DATE},
)
RUN = Element(
    "Run",
    "A run of a job. `live` is false for one made with `--as-of`. The `network` job also has a run for each `year`, "
    "which is `partial` if the news covers only part of it. A run that is [updated](refresh.md#in-the-graph) keeps "
    "its `id`, and gets a new `revision`. Its `trained_by` is then the run that trained its model. "
    "`has_newer_facts` says that facts have come since `trained_on`",
    {
        "job": TEXT,
        "revision": TEXT,
        "as_of": DATE,
        "live": FLAG,
        "current": FLAG,
        "reads": TEXTS,
        "inputs": TEXT,
        "sources": TEXTS,
        "notes": TEXTS,
        "trained_on": DATE,
        "trained_by": TEXT,
        "has_newer_facts": FLAG,
        "year": INTEGER,
        "partial": FLAG,
    },
)

ACQUIRED = Element(
    "ACQUIRED",
    "A completed or announced purchase of control, never a rumour. Where several bought together, each has a link "
    "with the whole `price`, and their `buyer_count`. "
    "`unit` marks the purchase of [only a unit](deals.md#units-listed-as-their-group) of "
    "the target, for which `unit_evidence` gives the sign. `unit_known` dates a sign that came after the deal",
    {**_PRICED, **DEAL_DETAILS, **DATED_DEAL_FIGURES, **_EARLIER_VALUES, **_UNIT_SALE, "corrected": FLAG, **_DATED},
    (COMPANY, COMPANY),
)
WITHDRAWN_BID = Element(
    "WITHDRAWN_BID",
    "A deal that was announced and later called off. A run dated between the two sees it as a deal",
    {"withdrawn": DATE, **_PRICED, **DATED_DEAL_FIGURES, **_EARLIER_VALUES, **_DATED},
    (COMPANY, COMPANY),
)
SUBSIDIARY_OF = Element(
    "SUBSIDIARY_OF", "A stated parent", {"since": DATE, "until": DATE, "origins": TEXTS}, (COMPANY, COMPANY)
)
RAISED = Element("RAISED", "Who took the money", {}, (COMPANY, ROUND))
INVESTED_IN = Element(
    "INVESTED_IN", "Who gave it, and the date of the row that says so", {"date": DATE}, (COMPANY, ROUND)
)
FILED = Element("FILED", "An assignee", {}, (COMPANY, PATENT))
PATENTS_IN = Element(
    "PATENTS_IN",
    "A year's patents in a technology. `counted` is true for rows of a portfolios table, "
    "false for sums over `Patent` nodes",
    {"year": INTEGER, "weight": NUMBER, "counted": FLAG, "origins": TEXTS},
    (COMPANY, TECHNOLOGY),
)
MENTIONS = Element(
    "MENTIONS",
    "How often a story names a company, and in which sentences. `known` is set if only a later copy names it",
    {"count": INTEGER, "sentences": INTEGERS, "known": DATE},
    (ARTICLE, COMPANY),
)
PARTY_TO = Element("PARTY_TO", "A party, whose `role` is `acquirer` or `target`", {"role": TEXT}, (COMPANY, EVENT))
REPORTED = Element("REPORTED", "Whose accounts", {}, (COMPANY, FINANCIALS))

_RANKED = {"score": NUMBER, "rank": INTEGER, "buyer_rank": INTEGER}
_SIMILARITY = {**_RANKED, "basis": TEXT, **_SCORED}
MASS_SIMILAR = Element(
    "MASS_SIMILAR",
    "From acquirer to target. `rank` is the place among the acquirer's targets and `buyer_rank` among the "
    "target's buyers, where stored; `shared` lists what counts most",
    {**_SIMILARITY, "shared": TEXTS},
    (COMPANY, COMPANY),
)

GCN_SIMILAR = Element("GCN_SIMILAR", "The same, by LightGCN", _SIMILARITY, (COMPANY, COMPANY))
MAY_ACQUIRE = Element(
    "MAY_ACQUIRE",
    "The deal ranker's pairs, ranked as above. `probability` is the chance of this deal within 12 months, where "
    "that is calibrated; `score` the acquirer's share of the target's chance; `previous_rank` is from the run before",
    {"probability": NUMBER, **_RANKED, "previous_rank": INTEGER, **_SCORED},
    (COMPANY, COMPANY),
)
EXCITES = Element(
    "EXCITES",
    "A deal by the first brings about `weight` deals by the second; `deals` is how many it accounts for so far",
    {"weight": NUMBER, "deals": NUMBER, **_SCORED},
    (COMPANY, COMPANY),
)
FORECAST = Element(
    "Forecast",
    "Of kind `buys`, the chance of a deal in the 12 months from `as_of`; of kind `deals`, their expected number; of "
    "kinds `profit` and `revenue`, the amount in `fiscal_year`, by `model`; of kind `price`, what the company would "
    "cost, with its [basis](prices.md#the-estimate) in `model`. `low` and `high` are the 10th and 90th percentiles",
    {
        "kind": TEXT,
        "value": NUMBER,
        "low": NUMBER,
        "high": NUMBER,
        "fiscal_year": INTEGER,
        "currency": TEXT,
        "model": TEXT,
        "reasons": TEXTS,
        **_SCORED,
    },
)
HAS_FORECAST = Element("HAS_FORECAST", "Whose forecast", _SCORED, (COMPANY, FORECAST))
IMPACTS = Element(
    "IMPACTS",
    "The first company's impact on the second in a year's news. `rank` is its place among the second's partners",
    {"year": INTEGER, "score": NUMBER, "rank": INTEGER, **_SCORED},
    (COMPANY, COMPANY),
)
_FEATURE_NAME_PARTS = product(
    ("connections", "distance", "neighbour_connections", "connections_among", "distance_among", "betweenness"),
    ("local", "global", "ratio"),
    ("valued", "binary"),
    ("directed", "undirected"),
)
NETWORK_FEATURE_NAMES = tuple(map("_".join, _FEATURE_NAME_PARTS))
NETWORK_FEATURES = Element(
    "NetworkFeatures",
    "A company's place in a year's news network, in [72 features](news.md#features) named like "
    "`betweenness_local_valued_directed`",
    {"year": INTEGER, "articles": INTEGER, **_SCORED, **dict.fromkeys(NETWORK_FEATURE_NAMES, NUMBER)},
)
HAS_FEATURES = Element("HAS_FEATURES", "Whose features", _SCORED, (COMPANY, NETWORK_FEATURES))

_FACT_NODES = (COMPANY, PROFILE_VALUE, ROUND, PATENT, TECHNOLOGY, ARTICLE, EVENT, FINANCIALS, SOURCE)
_FACT_LINKS = (
    *(ACQUIRED, WITHDRAWN_BID, SUBSIDIARY_OF, RAISED, INVESTED_IN),
    *(FILED, PATENTS_IN, MENTIONS, PARTY_TO, REPORTED),
)
_PAIR_SCORES = (MASS_SIMILAR, GCN_SIMILAR, MAY_ACQUIRE, EXCITES)
# Facts are derived from the ledger, and scores are written by jobs.
FACTS = (*_FACT_NODES, *_FACT_LINKS)
SCORES = (*_PAIR_SCORES, FORECAST, HAS_FORECAST, IMPACTS, NETWORK_FEATURES, HAS_FEATURES)
ELEMENTS = (*FACTS, RUN, *SCORES)


def as_markdown() -> str:
    """Return the table of elements in docs/graph.md."""
    lines = ["| Element | Properties | Meaning |", "|---|---|---|"]
    for element in ELEMENTS:
        ends = element.ends
        pattern = f"(:{ends[0].name})-[:{element.name}]->(:{ends[1].name})" if ends else f"(:{element.name})"
        properties = [
            name for name in (element.properties if ends else element.columns) if name not in NETWORK_FEATURE_NAMES
        ]
        lines.append(f"| `{pattern}` | {', '.join(properties)} | {element.meaning} |")
    return "\n".join(lines)
