"""This module estimates prices. Each is a multiple of one figure of the company, which is called its basis."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs.buyers import YEAR_DAYS
from dealgraph.jobs.inputs.market import rows_in
from dealgraph.jobs.inputs.portfolio_matrices import categories_as_of
from dealgraph.jobs.prices.figures import CompanyFigures
from dealgraph.models.prices import PriceInputs, forecast_multiples

FEWEST_PRICED_DEALS = 20
RECENT_YEARS = 5  # for which accounts, or the price of a sale, still say what a company is worth
_LARGEST_QUANTILE = 0.995  # of the money that past targets had raised. Beyond it, they teach nothing
_MOST_DEALS = 5_000  # the latest, of each basis
# An estimate is for a sale within a year, so each past deal is seen as it stood at several times in the year before.
_VIEWS_BEFORE_A_DEAL = ("-1mo", "-6mo", "-11mo")
_USUAL_MARGINS = {"ebitda": 0.14, "profit": 0.07}
_LEAST_MARGIN = 0.2  # as a share of the usual one: a company that makes a loss is not worthless
_RAISED = pl.col("raised")


def _positive(name: str) -> pl.Expr:
    return pl.when(pl.col(name) > 0).then(name)


def _revenue_weighed_by_margin() -> pl.Expr:
    """Return the geometric mean of the revenue and of the revenue that would usually give the company's earnings."""
    revenue = _positive("revenue")
    implied = pl.coalesce(pl.col(name) / margin for name, margin in _USUAL_MARGINS.items())
    by_earnings_alone = pl.when(implied > 0).then(implied)
    return pl.coalesce((revenue * implied.clip(revenue * _LEAST_MARGIN)).sqrt(), revenue, by_earnings_alone)


def _funding_features() -> dict[str, pl.Expr]:
    """Return what moves the multiple of money raised. Each is free of the currency's unit."""
    first_round_age = pl.col("first_round_age")
    unfunded_years = (pl.col("first_funded") - pl.col("founded")).dt.total_days() / YEAR_DAYS
    age = (first_round_age + unfunded_years).clip(0, 60).log1p()
    return {
        "last round": (pl.col("last_round") / _RAISED).log(),
        "first round": (pl.col("first_round") / _RAISED).log(),
        "rounds": pl.col("rounds").log(),
        "since last round": pl.col("last_round_age").log1p(),
        "since first round": first_round_age.log1p(),
        "recent share": pl.col("recent_share").log(),
        **{kind: pl.col(f"{kind}_share") for kind in ("seed", "debt", "listed")},
        "purchases": pl.col("purchases").log1p(),
        "spent": (pl.col("spent") / _RAISED).clip(1).log(),
        "age before funding": (age - first_round_age.log1p()).clip(0),
        "size by age": age.fill_null(first_round_age.log1p() + 0.5) * (_RAISED / pl.col("usual_raised")).log(),
    }


@dataclass(frozen=True)
class Basis:
    """A basis is a figure of a company. Its rule of thumb stands in where too few priced deals have that figure."""

    figure: pl.Expr
    rule_of_thumb: tuple[float, float, float]  # the likeliest multiple, and the ends of its range
    features: dict[str, pl.Expr] = field(default_factory=dict)


BASES = {
    "market value": Basis(_positive("market_cap"), (1.3, 0.9, 1.9)),
    "accounts": Basis(_revenue_weighed_by_margin(), (1.5, 0.5, 4.5)),
    "last price": Basis(pl.when(pl.col("sale_age") < RECENT_YEARS).then("sold_for"), (1, 0.3, 3)),
    "money raised": Basis(_RAISED, (4, 1, 16), _funding_features()),
}


@dataclass(frozen=True)
class PriceEstimator:
    """This learns from a snapshot's priced deals. It reads no description, since one may tell the price."""

    snapshot: Snapshot
    run_day: date

    @cached_property
    def figures(self) -> CompanyFigures:
        """Return the figures in the currency that most amounts are in."""
        return CompanyFigures(self.snapshot, self.run_day)

    @cached_property
    def priced_sales(self) -> pl.DataFrame:
        """Return the purchases of whole companies that have a price, the earliest first."""
        return self.figures.sales.drop_nulls("whole_price")

    def _with_figures(self, asked: pl.DataFrame) -> pl.DataFrame:
        figures = self.figures
        founded = self.snapshot.table("companies").select("founded", company="id")
        rows = figures.with_deals(figures.with_accounts(figures.with_funding(asked), RECENT_YEARS))
        return rows.join(founded, on="company", how="left", maintain_order="left")

    @cached_property
    def _precedents(self) -> pl.DataFrame:
        """Return each view of each priced deal. Accounts that the deal's own row states go before others."""
        stated = ("revenue", "ebitda")
        sales = self.priced_sales.with_row_index("deal").with_columns(pl.col("^target_.*$") * pl.col("rate"))
        columns = ("deal", "whole_price", *(f"target_{name}" for name in stated))
        views = (
            sales.select(*columns, company="target", day=pl.col("date").dt.offset_by(offset))
            for offset in _VIEWS_BEFORE_A_DEAL
        )
        rows = self._with_figures(pl.concat(views))
        return rows.with_columns(pl.coalesce(f"target_{name}", name).alias(name) for name in stated)

    def estimate(self, companies: pl.Series) -> pl.DataFrame:
        """Return the figures of each of these companies, with its `price`, `low` and `high` where it has a basis.

        `model` names that basis. `precedents` counts the deals that taught its multiple, and is 0 for a rule of thumb.
        """
        if self.priced_sales.height < FEWEST_PRICED_DEALS:
            raise MissingDataError(
                f"It needs {FEWEST_PRICED_DEALS} purchases of whole companies with a price, and has "
                f"{self.priced_sales.height}. With fewer, prices are withheld."
            )
        asked = self._with_figures(companies.to_frame("company").with_columns(day=self.snapshot.cut or date.max))
        estimates = pl.concat(self._estimate_on(name, asked) for name in BASES)
        model, sold_on = pl.col("model"), pl.col("sold_on")
        # A market value settles it. A sale overrules the rounds before it. Of the rest, the highest figure counts.
        is_overruled = (model == "money raised") & (model == "last price").any().over("company")
        is_overruled &= sold_on >= pl.col("last_funded")
        estimates = estimates.join(asked.select("company", "sold_on", "last_funded"), on="company")
        best = estimates.filter(~is_overruled.fill_null(False)).sort(model == "market value", "price", model)
        best = best.unique("company", keep="last").drop("sold_on", "last_funded")
        return asked.join(best, on="company", how="left", maintain_order="left")

    def _estimate_on(self, name: str, asked: pl.DataFrame) -> pl.DataFrame:
        """Return the estimates on one basis, for the asked companies that have its figure."""
        basis = BASES[name]
        asked, known = (
            rows.with_columns(figure=basis.figure).drop_nulls("figure") for rows in (asked, self._precedents)
        )
        known = known.with_columns(pl.col("deal").rank("dense").cast(pl.Int64) - 1)
        known = known.filter(pl.col("deal") > pl.col("deal").max() - _MOST_DEALS)
        deals = known["deal"].n_unique()
        is_learned = np.full(asked.height, deals >= FEWEST_PRICED_DEALS)
        if name == "money raised":  # whose multiple varies too much for a rule to be the only guide
            if deals < FEWEST_PRICED_DEALS:
                asked, is_learned = asked.clear(), is_learned[:0]
            # The multiple falls as the sum rises, so far beyond the precedents it would fall below any real value.
            is_learned &= (asked["figure"] <= (known["figure"].quantile(_LARGEST_QUANTILE) or 0)).to_numpy()
        multiples = np.full((asked.height, 3), basis.rule_of_thumb, float)
        if is_learned.any():
            log_multiples = (known["whole_price"] / known["figure"]).log().to_numpy()
            known_inputs, inputs = (self._inputs(basis, rows, known) for rows in (known, asked.filter(is_learned)))
            multiples[is_learned] = np.exp(
                forecast_multiples(known_inputs, log_multiples, known["deal"].to_numpy(), inputs)
            )
        price, low, high = (pl.col("figure") * pl.Series(column) for column in multiples.T)
        estimates = asked.select("company", price=price, low=low, high=high, precedents=deals * is_learned)
        return estimates.with_columns(model=pl.lit(name))

    def _inputs(self, basis: Basis, rows: pl.DataFrame, known: pl.DataFrame) -> PriceInputs:
        """Return the model's inputs for these rows. Only the categories of `known` companies have a column."""
        year = pl.col("day").dt.epoch("d") / YEAR_DAYS
        rows = rows.with_columns(usual_raised=pl.lit(known["raised"].median(), pl.Float64))
        features = rows.select(pl.col("figure").log(), year=year, **basis.features).cast(pl.Float64).to_numpy()
        labels = self._categories.join(known, on="company", how="semi")["label"].unique().sort()
        held = rows.select("company").with_row_index("row").join(self._categories, on="company")
        held = held.with_columns(is_known=pl.col("label").is_in(labels.implode()))
        # The last column stands for all other categories, so that a company with only those does not seem to have none.
        columns = np.full(held.height, len(labels))
        columns[held["is_known"].to_numpy()] = rows_in(labels, held.filter("is_known")["label"])
        matrix = csr_array((np.ones(held.height), (held["row"].to_numpy(), columns)), (rows.height, len(labels) + 1))
        return PriceInputs(features, matrix)

    @cached_property
    def _categories(self) -> pl.DataFrame:
        return categories_as_of(self.snapshot, self.snapshot.cut)
