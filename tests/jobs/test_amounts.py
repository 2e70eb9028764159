"""Amounts are compared in one currency, at the rates of their own dates. The figures are the ECB's for those days."""

from datetime import date

import numpy as np
import pytest

from dealgraph.graph import snapshot as snapshots
from dealgraph.graph.schema import COMPANY
from dealgraph.jobs.explain import forecast_reasons
from dealgraph.jobs.inputs import amounts, buyers, exchange_rates
from dealgraph.jobs.prices.figures import CompanyFigures
from dealgraph.jobs.published import company_summaries
from dealgraph.jobs.ranker import training_years
from dealgraph.jobs.ranker.company_features import _account_features
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from tests.support import Loaded

DEALS = """acquirer,target,date,price,currency
Arvo,Brio,2012-01-03,10bn,JPY
Arvo,Cade,2014-01-05,200m,EUR
Dune,Elan,1998-11-02,1m,GBP
Dune,Flan,1990-05-02,9bn,GBP
Dune,Glan,2013-05-02,7m,TWD
Hale,Ivo,2013-06-03,0.1,USD
Hale,Juno,2013-06-04,3m,
"""
ROUNDS = """company,date,amount,currency
Kite,2012-01-03,100m,JPY
Kite,2013-06-03,2m,USD
Arvo,2012-01-03,4m,USD
Arvo,2013-06-03,5m,TWD
Mora,2013-06-03,1m,USD
"""
ACCOUNTS = """company,fiscal_year,revenue,profit,currency,period_end
Nira,2012,100bn,10bn,JPY,2012-03-30
Nira,2013,110bn,11bn,JPY,2013-03-28
Orla,2012,5m,1m,EUR,
Orla,2013,9m,1m,USD,
"""
JPY_IN_2012, EUR_IN_2014 = 1.3014 / 99.86, 1.3634


class FactsOfFiles(snapshots.FactTables):
    """These are the facts of some files, with no database between."""

    def __init__(self, *paths):
        self.loaded = Loaded(*paths)

    def table(self, name):
        spec = snapshots._TABLES[name]
        frames = (
            self.loaded.table(element).select(*element.keys, *names) for element, names in spec.properties.items()
        )
        return spec.build(*(snapshots._with_public_dates(frame.sort(frame.columns[0])) for frame in frames))


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name, text in {"deals": DEALS, "rounds": ROUNDS, "accounts": ACCOUNTS}.items():
        (folder / f"{name}.csv").write_text(text)
    return FactsOfFiles(folder)


def by_name(snapshot, values):
    return dict(zip(snapshot.table("companies")["name"], values, strict=True))


def test_a_price_is_converted_at_its_date_or_counted_as_unknown(facts):
    live = facts.as_of(None)
    assert amounts.comparison_currency(live) == "USD"
    prices = amounts.converted_table(live, "deals", "USD")["price"].to_list()
    assert prices == pytest.approx(
        [None, 1e6 * 1.1789 / 0.7111, 1e10 * JPY_IN_2012, None, 0.1, None, 2e8 * EUR_IN_2014]
    )
    assert amounts.conversion_notes(live, ["deals"], "USD") == [
        "Amounts with no rate for their date, converted at the nearest within a year: 1 in GBP.",
        "Amounts that count as unknown, for want of an exchange rate within a year: 1 in GBP, 1 in TWD.",
        "Amounts that count as unknown, since they state no currency and the data has several: 1. "
        "Load their file again with a currency column, or with an option such as `--unit USD`.",
    ]


def test_an_amount_with_no_currency_counts_until_a_second_currency_is_known(write):
    live = FactsOfFiles(
        write("d.csv", "acquirer,target,date,price,currency\nArvo,Brio,2012-01-03,5m,\nArvo,Cade,2012-02-03,6m,USD\n"),
        write("f.csv", "company,fiscal_year,revenue,currency\nNira,2012,1bn,JPY\n"),
    ).as_of(None)
    early = live.as_of_earlier(date(2013, 1, 1))
    assert amounts.converted_table(early, "deals", "USD")["price"].to_list() == [5e6, 6e6]
    assert amounts.converted_table(live, "deals", "USD")["price"].to_list() == [None, 6e6]
    assert amounts.converted_table(live, "deals", "USD", amounts.PRICES_AND_ROUNDS)["price"].to_list() == [5e6, 6e6]


def test_an_enterprise_value_with_no_currency_gets_no_rate_among_several(write):
    rows = "Arvo,Brio,2012-01-03,,5m,\nArvo,Cade,2012-02-03,6m,,USD\nArvo,Dune,2012-03-05,7m,,EUR\n"
    live = FactsOfFiles(write("d.csv", f"acquirer,target,date,price,enterprise_value,currency\n{rows}")).as_of(None)
    assert CompanyFigures(live, date(2013, 1, 1)).sales["rate"][0] is None


@pytest.mark.parametrize(("cut", "known"), [(date(1999, 1, 4), 0), (date(1999, 1, 5), 1)])
def test_no_rate_from_after_the_cut_is_used(facts, cut, known):
    assert amounts.converted_table(facts.as_of(cut), "deals", "USD")["price"].count() == known


def test_one_currency_needs_no_rates(facts, monkeypatch):
    monkeypatch.delattr(exchange_rates, "find_rates")
    early = facts.as_of(date(2000, 1, 1))
    assert amounts.converted_table(early, "deals", "GBP")["price"].to_list() == [9e9, 1e6]
    assert not amounts.conversion_notes(early, ["deals", "rounds", "accounts"], "GBP")


def test_lists_show_converted_sizes(facts):
    live = facts.as_of(None)
    summaries = company_summaries._summarise(live, facts.loaded.table(COMPANY))
    sizes = by_name(live, summaries.select("raised", "last_round", "largest_deal").rows())
    assert sizes["Arvo"] == pytest.approx((None, None, 2e8 * EUR_IN_2014))
    assert sizes["Kite"] == pytest.approx((1e8 * JPY_IN_2012 + 2e6, 2e6, None))


def test_the_ranker_has_converted_sizes_and_growth_in_the_own_currency(facts):
    day = date(2014, 6, 1)
    snapshot = facts.as_of(day)
    market = MarketAsOf(snapshot, day, day)
    features = {name: by_name(snapshot, values) for name, values in _account_features(market).items()}
    assert features["revenue"]["Nira"] == pytest.approx(110_000 * 1.2805 / 120.87)
    assert features["growth"]["Nira"] == pytest.approx(0.1)
    assert features["growth"]["Orla"] == 0
    reasons = by_name(snapshot, forecast_reasons._word_funding(market, np.arange(len(market))))
    assert reasons["Kite"].startswith("raised USD 3.3m in 2 rounds")
    assert reasons["Arvo"].startswith("raised more than USD 4m in 2 rounds")


def test_filed_accounts_are_converted_at_their_periods_end(write):
    rows = "company,fiscal_year,revenue,currency,period_end,filed\nNira,2012,1bn,JPY,2012-01-03,2013-06-03\n"
    live = FactsOfFiles(write("f.csv", rows)).as_of(None)
    assert amounts.converted_table(live, "accounts", "USD")["revenue"].item() == pytest.approx(1e9 * JPY_IN_2012)


def test_past_years_are_learned_in_the_currency_of_the_run(facts, monkeypatch):
    monkeypatch.setattr(training_years.TrainingYear, "from_deals", lambda features, deals: features.market.currency)
    assert set(training_years.years_before(facts.as_of(None), date(2014, 6, 1), "none", {})) == {"USD"}


def test_a_buyers_profile_counts_money_raised_in_any_currency(write):
    deals = write("d.csv", "acquirer,target,date\nArvo,Brio,2013-01-03\nCade,Dune,2013-01-03\n")
    rows = "Arvo,2012-01-03,1bn,JPY\nCade,2012-01-03,1m,USD\nElan,2012-01-03,1m,USD\n"
    snapshot = FactsOfFiles(deals, write("r.csv", f"company,date,amount,currency\n{rows}")).as_of(None)
    earlier = buyers.build_buyers(snapshot, date(2014, 1, 1), topics=False)
    names = dict(snapshot.table("companies").select("id", "name").rows())
    richest = earlier.deals.profiles[:, earlier.features.index("money raised")].argmax()
    assert names[earlier.ids[int(richest)]] == "Arvo"


def test_a_few_foreign_deals_leave_amounts_with_no_currency_in_the_main_one(write):
    rows = [f"Arvo,Firm {n},2012-01-03,6m,{currency}\n" for n, currency in enumerate(["", "EUR", *["USD"] * 10])]
    live = FactsOfFiles(write("d.csv", "acquirer,target,date,price,currency\n" + "".join(rows))).as_of(None)
    assert amounts.converted_table(live, "deals", "USD")["price"].null_count() == 0
