"""This module holds what the ranker knows on a day. Every company is a row number, and every date an age in years."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, eye_array

from dealgraph.errors import FitError
from dealgraph.graph.snapshot import Snapshot
from dealgraph.ingest.values.dates import period_start
from dealgraph.jobs.hawkes_forecasts import forecast_buyers
from dealgraph.jobs.inputs import amounts, buyers, market, news, portfolio_matrices
from dealgraph.jobs.inputs.source_coverage import end_of_source
from dealgraph.jobs.ranker.learned_values import LearnedValues
from dealgraph.jobs.ranker.profile_labels import ProfileLabels, profile_labels
from dealgraph.jobs.word_vectors import NO_MODEL
from dealgraph.models.array_types import Flags, Floats, Indices

PURCHASE_MEMORY_YEARS = 4  # a purchase counts e times less after this time
OWN_BUSINESS_WEIGHT = 2  # in new purchases: what a buyer's own business says about its interests
FRESH_ACCOUNTS_YEARS = 3
STAGE_STARTS = (2, 10, 40)  # millions raised, at which the next funding stage starts
_HAWKES_SETTINGS = {"watched_years": [2.0], "theta_ridge": [0.1]}  # fixed, since it is fitted again for every past year


@dataclass(frozen=True)
class MarketAsOf:
    """These are the market's facts as of one day, with amounts in millions of one currency.

    The ages in each source count back from where that source ends, since silence after that is not inactivity.
    """

    snapshot: Snapshot
    day: date
    deals_day: date  # where the deals end
    word_vectors: str = NO_MODEL  # the name of the model that has them
    run_currency: str | None = None  # set for a past year, whose amounts must compare with those of the run
    asked_about: pl.Series | None = None  # set for a past year: the only companies not yet on file that are scored
    learned: LearnedValues = field(default_factory=LearnedValues)  # an update starts with those of the standing run

    @cached_property
    def universe(self) -> market.Market:
        """Return the companies' row numbers, with who may buy and who is for sale."""
        return market.build_market(self.snapshot)

    @cached_property
    def companies(self) -> pl.DataFrame:
        """Return every company's profile, in the order of rows."""
        return self.snapshot.table("companies")

    def __len__(self) -> int:
        return self.companies.height

    @cached_property
    def exists(self) -> Flags:
        """Return who was on file on the day."""
        return self.companies["exists"].to_numpy()

    @cached_property
    def has_facts(self) -> Flags:
        """Return who has a dated fact. A live run also has companies that are merely listed, which no past year had."""
        return (self.companies["exists"] & self.companies["date"].is_not_null()).to_numpy()

    @cached_property
    def is_scored(self) -> Flags:
        """Return whose profiles are read. For a past year, that saves reading those of all later companies."""
        if self.asked_about is None:
            return np.ones(len(self), bool)
        return (self.companies["exists"] | self.companies["id"].is_in(self.asked_about.implode())).to_numpy()

    def _with_row_numbers(self, table: pl.DataFrame, *parties: str) -> pl.DataFrame:
        return table.with_columns(pl.Series(party, self.universe.rows(table[party])) for party in parties)

    def _past_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Leave out the facts dated in the future, which a live run also holds. A period counts once it has begun."""
        start = period_start(pl.col("date"), pl.col("precision")) if "precision" in rows.columns else pl.col("date")
        return rows.filter(start <= max(self.day, date.today()))

    def _with_ages(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        days = (end_of_source(self.snapshot, table, self.day) - pl.col("date")).dt.total_days().clip(0)
        return self._past_rows(rows).with_columns(age=days / buyers.YEAR_DAYS)

    @cached_property
    def currency(self) -> str | None:
        """Return the currency that amounts are converted to."""
        return self.run_currency or amounts.main_currency(self.snapshot)

    @cached_property
    def deals(self) -> pl.DataFrame:
        """Return the deals, the earliest first. One whose price has no exchange rate has no `price` but is `priced`."""
        deals = self._past_rows(amounts.converted_table(self.snapshot, "deals", self.currency))
        price = pl.col("price")
        ages = -buyers.deal_times(deals, self.deals_day)
        deals = deals.with_columns(price / 1e6, priced=price.is_not_null() | pl.col("no_rate"), age=ages)
        return self._with_row_numbers(deals, "acquirer", "target")

    @cached_property
    def takeovers(self) -> pl.DataFrame:
        """Return the deals in which the target itself was bought. A unit's sale shows only the buyer's activity."""
        return market.takeovers(self.deals)

    @cached_property
    def rounds(self) -> pl.DataFrame:
        """Return the funding rounds, the earliest first. One with `no_rate` has no `amount`."""
        rounds = self._with_ages("rounds", amounts.converted_table(self.snapshot, "rounds", self.currency))
        rounds = rounds.sort("date", "amount", "type").with_columns(pl.col("amount") / 1e6)
        return self._with_row_numbers(rounds, "company")

    @cached_property
    def investments(self) -> pl.DataFrame:
        """Return each `investor` with each `company` that it has backed."""
        pairs = self.snapshot.table("investments").select("investor", "company").unique().sort(pl.all())
        return self._with_row_numbers(pairs, "investor", "company")

    @cached_property
    def accounts(self) -> pl.DataFrame:
        """Return each company's latest accounts, if they are recent.

        `own_revenue`, `own_profit` and the revenue of the year `before` are in the accounts' own `currency`, so that
        growth does not move with exchange rates.
        """
        figures = pl.col("revenue", "profit", "market_cap") / 1e6
        own_figures = self.snapshot.table("accounts").select(figures.name.prefix("own_"))
        accounts = amounts.converted_table(self.snapshot, "accounts", self.currency).hstack(own_figures)
        currency = pl.col("currency").fill_null(pl.lit(self.currency, pl.String))
        accounts = self._with_ages("accounts", accounts).with_columns(figures, currency)
        before = accounts.select("company", "currency", pl.col("fiscal_year") + 1, before="own_revenue")
        latest = accounts.filter(pl.col("age") < FRESH_ACCOUNTS_YEARS).unique("company", keep="last")
        latest = latest.join(before, on=["company", "currency", "fiscal_year"], how="left", nulls_equal=True)
        return self._with_row_numbers(latest, "company")

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """Return the mentions in the last twelve months of news. They name companies by id, not by row."""
        return self._with_ages("mentions", self.snapshot.table("mentions")).filter(pl.col("age") <= 1)

    @cached_property
    def story_counts(self) -> Floats:
        """Return how many of those stories name each company."""
        return np.bincount(self.universe.rows(self.mentions["company"]), minlength=len(self)).astype(float)

    @cached_property
    def news_impacts(self) -> csr_array:
        """Return the matrix whose [x, y] is the impact of y on x in the news."""
        pairs = self._with_row_numbers(news.impact_pairs(self.mentions), "company", "partner")
        return self.pair_matrix(pairs["company"], pairs["partner"], pairs["score"].to_numpy())

    @cached_property
    def patents(self) -> portfolio_matrices.PortfolioMatrix:
        """Return the companies' patents by technology group."""
        held = portfolio_matrices.patent_portfolios(self.snapshot, self.universe, portfolio_matrices.LEVELS[0])
        groups = self.learned.get("technologies", lambda: pl.Series("label", held.labels, pl.String).to_frame())
        return held.with_labels(groups["label"].to_list())

    def profile_table(self, day: date | None) -> pl.DataFrame:
        """Return the profiles of the companies that are scored, as known on `day` or else today."""
        return self.snapshot.profiles_as_of(day).filter(self.is_scored)

    @cached_property
    def profiles(self) -> ProfileLabels:
        """Return the companies' categories, names, texts and locations."""
        return profile_labels(self.snapshot, self.universe, self.profile_table(self.snapshot.cut), self.learned)

    @cached_property
    def purchases(self) -> csr_array:
        """Return the matrix whose [A, T] is the weight that A's purchase of T still has."""
        weights = np.exp(-self.takeovers["age"].to_numpy() / PURCHASE_MEMORY_YEARS)
        return self.pair_matrix(self.takeovers["acquirer"], self.takeovers["target"], weights)

    @cached_property
    def evidence_of_interest(self) -> csr_array:
        """Return the matrix whose row A weighs the companies that show what A would buy: its purchases, and itself."""
        return csr_array(self.purchases + OWN_BUSINESS_WEIGHT * eye_array(len(self)), dtype=np.float32)

    @cached_property
    def deal_counts(self) -> Floats:
        """Return how many companies each one has bought."""
        return self.aggregate(self.deals, "acquirer", pl.len())

    @cached_property
    def earlier_buyers(self) -> Indices:
        """Return the rows of those that have bought."""
        return np.flatnonzero(self.deal_counts)

    @cached_property
    def listable_buyers(self) -> Flags:
        """Return who has bought, and can buy again."""
        return np.asarray(self.universe.flags("can_buy") & (self.deal_counts > 0))

    @cached_property
    def raised(self) -> Floats:
        """Return the money that each company has raised."""
        return self.aggregate(self.rounds, "company", pl.col("amount").sum())

    @cached_property
    def revenue(self) -> Floats:
        """Return each company's revenue, or 0 where it is not known."""
        return self.aggregate(self.accounts, "company", pl.col("revenue").max()).clip(0)

    @cached_property
    def funded(self) -> Flags:
        """Return who has a round on file."""
        return self.aggregate(self.rounds, "company", pl.len()) > 0

    @property
    def stages(self) -> Indices:
        """Return each company's funding stage: 0 for no round on file, then 1 and up by the money raised."""
        return np.where(self.funded, 1 + np.digitize(self.raised, STAGE_STARTS), 0)

    @cached_property
    def independent(self) -> Flags:
        """Return who could be bought, by dated facts alone."""
        return self.exists & ~self.universe.flags("owned")

    @cached_property
    def hawkes_forecasts(self) -> pl.DataFrame | None:
        """Return the Hawkes model's forecast for each earlier buyer, or None if it has no sound fit."""
        from dealgraph.models.hawkes import tuning  # numba is slow to import, and answers do without it

        earlier = buyers.build_buyers(self.snapshot.truncated_at(self.deals_day), self.deals_day, topics=False)
        if not earlier.repeat_deals:
            return None
        try:
            model = tuning.tune_and_fit(earlier.deals, None, _HAWKES_SETTINGS)
        except FitError:
            return None
        return self._with_row_numbers(forecast_buyers(earlier, model, paths=300), "start")

    def pair_matrix(self, rows: pl.Series, columns: pl.Series, values: Floats) -> csr_array:
        """Return a company-by-company matrix with these entries."""
        return csr_array((values, (rows.to_numpy(), columns.to_numpy())), shape=(len(self),) * 2)

    def aggregates(self, rows: pl.DataFrame, by: str, fill: float = 0, /, **measures: pl.Expr) -> dict[str, Floats]:
        """Return each measure of the `rows` for every company in the column `by`, or `fill` where it has none."""
        groups = rows.group_by(by).agg(**measures)
        columns = {name: np.full(len(self), float(fill)) for name in measures}
        for name, column in columns.items():
            column[groups[by].to_numpy()] = groups[name].cast(pl.Float64).fill_nan(None).fill_null(fill).to_numpy()
        return columns

    def aggregate(self, table: pl.DataFrame, by: str, measure: pl.Expr, fill: float = 0) -> Floats:
        """Return one measure of the table's rows for every company."""
        return self.aggregates(table, by, fill, value=measure)["value"]
