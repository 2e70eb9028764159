"""Writes a seeded market of any size as plain tables: `python large_market.py FOLDER COMPANIES`.

For each company there are 4 patents, 2 tagged articles, 0.4 deals and 0.4 funding rounds, and the largest
hundredth files accounts. Size follows a power law, so a few companies hold much of each, as do a few categories,
countries and technologies. Companies buy, patent and share articles mostly within their industry.
"""

import sys
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

FIRST, LAST = date(2010, 1, 1), date(2024, 12, 31)
INDUSTRIES, CATEGORIES, TECHNOLOGIES, COUNTRIES = 150, 900, 7_500, 60
SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
TRADES = ["", "Systems", "Labs", "Energy", "Health", "Robotics", "Foods", "Media", "Networks", "Materials", "Logistics"]
FORMS = ["Inc.", "Ltd", "GmbH", "Corp", "LLC", "S.A."]


class Market:
    """Companies are numbered from the largest down."""

    def __init__(self, companies):
        self.count, self.random = companies, np.random.default_rng(companies)
        self.industry = self.ranks(INDUSTRIES, companies, 0.7)
        stems = self.words(self.random.choice(len(SYLLABLES) ** 4, companies, replace=False), 4)
        self.name = (stems + " " + pl.Series(self.random.choice(TRADES, companies))).str.strip_chars()

    def ranks(self, among, count, skew):
        """Draws that fall off as rank ** -skew, below a head of a few near equals."""
        weights = (np.arange(among) + 5.0) ** -skew
        return self.random.choice(among, count, p=weights / weights.sum())

    def peers(self, companies, skew):
        """For each, a company of its industry four times in five, else of any."""
        found = self.ranks(self.count, len(companies), skew)
        local = self.random.random(len(companies)) < 0.8
        for industry in range(INDUSTRIES):
            members, asked = np.flatnonzero(self.industry == industry), local & (self.industry[companies] == industry)
            if asked.any():
                found[asked] = members[self.ranks(len(members), asked.sum(), skew)]
        return found

    def traits(self, companies, among):
        """For each, one that is typical of its industry, or one that is common everywhere."""
        own = self.industry[companies] * (among // INDUSTRIES)
        typical = (own + self.ranks(among // 30, len(companies), 1.5)) % among
        common = self.ranks(among, len(companies), 1.1) * 37 % among
        return np.where(self.random.random(len(companies)) < 0.7, typical, common)

    def words(self, numbers, length):
        parts = [pl.Series(SYLLABLES)[numbers // len(SYLLABLES) ** at % len(SYLLABLES)] for at in range(length)]
        return pl.select(pl.concat_str(parts)).to_series().str.to_titlecase()

    def days(self, count):
        """Later years have more."""
        offsets = self.random.random(count) ** 0.8 * (LAST - FIRST).days
        return np.datetime64(FIRST) + offsets.astype("timedelta64[D]")

    def lists(self, rows, mean, values):
        """For each row, `values` of one or more copies of its number, joined by semicolons."""
        row = np.repeat(np.arange(rows), 1 + self.random.poisson(mean - 1, rows))
        table = pl.DataFrame({"row": row, "value": values(row)}).unique(maintain_order=True)
        return table.group_by("row", maintain_order=True).agg(pl.col("value").str.join("; "))["value"]

    def amounts(self, count, median, known):
        amounts = np.round(median * self.random.lognormal(0, 1.5, count), -3)
        return pl.Series(np.where(self.random.random(count) < known, amounts, np.nan), nan_to_null=True)

    def companies(self):
        country = self.ranks(COUNTRIES, self.count, 3.0)
        return {
            "id": np.arange(self.count),
            "name": self.name,
            "legal_name": self.name + " " + pl.Series(self.random.choice(FORMS, self.count)),
            "categories": self.lists(self.count, 2.3, lambda row: self.words(self.traits(row, CATEGORIES), 2) + "ics"),
            "country": self.words(country, 2) + "land",
            "region": self.words(country * 20 + self.ranks(20, self.count, 2.0), 2) + "shire",
        }

    def patents(self):
        count = 4 * self.count
        holders = np.flatnonzero(self.random.random(self.count) < 0.2 + 0.6 * (np.arange(self.count) < self.count / 50))
        holder = holders[self.ranks(len(holders), count, 0.95)]
        groups = product("ABCDEFGH", range(1, 13), "BCDFGHJK", range(1, 21, 2))
        codes = pl.Series([f"{section}{kind:02}{letter} {group}/00" for section, kind, letter, group in groups])
        return {
            "id": pl.Series(7_000_000 + np.arange(count)),
            "assignees": self.name[holder],
            "date": self.days(count),
            "codes": self.lists(count, 2.5, lambda row: codes[self.traits(holder[row], TECHNOLOGIES)]),
            "title": "Method and apparatus for " + self.words(self.random.integers(0, 10**7, count), 4),
        }

    def deals(self):
        count = 2 * self.count // 5
        target = self.random.choice(np.arange(self.count // 100, self.count), count, replace=False)
        acquirer = self.peers(target, 1.15)
        acquirer = np.where(acquirer < target, acquirer, self.random.integers(0, target))  # the larger buys
        return {
            "acquirer": self.name[acquirer],
            "target": self.name[target],
            "date": self.days(count),
            "price_usd": self.amounts(count, 8e7, 0.3),
        }

    def funding(self):
        count = 2 * self.count // 5
        investors = self.words(np.arange(self.count // 50), 3) + " Ventures"
        return {
            "company": self.name[self.random.choice(self.random.choice(self.count, count // 2), count)],
            "date": self.days(count),
            "round": self.random.choice(["seed", "series a", "series b", "series c"], count),
            "amount_usd": self.amounts(count, 4e6, 0.85),
            "investors": self.lists(count, 2, lambda row: investors[self.ranks(len(investors), len(row), 0.9)]),
        }

    def mentions(self):
        count = 2 * self.count
        subject = self.ranks(self.count, count, 1.0)
        named = self.random.geometric(0.4, count)
        named[self.random.random(count) < 0.002] = 30  # market round-ups
        article = np.repeat(np.arange(count), named)
        first = np.diff(article, prepend=-1) > 0
        return {
            "article_id": article,
            "published": self.days(count)[article],
            "company": self.name[np.where(first, subject[article], self.peers(subject[article], 1.2))],
            "sentence": np.where(first, 0, self.random.integers(0, 8, len(article))),
            "count": self.random.geometric(0.7, len(article)),
            "title": (self.name[subject] + " in the news")[article],
        }

    def financials(self):
        firms, years = self.count // 100, np.arange(FIRST.year, LAST.year)
        growth = self.random.normal(0.04, 0.12, (firms, len(years))).cumsum(axis=1)
        revenue = 2e5 / (np.arange(firms)[:, None] + 5) ** 0.8 * np.exp(growth)
        margin = self.random.normal(0.07, 0.05, (firms, 1)) + self.random.normal(0, 0.03, revenue.shape)
        return {
            "company": self.name[np.repeat(np.arange(firms), len(years))],
            "fiscal_year": np.tile(years, firms),
            "revenue_musd": revenue.ravel().round(1),
            "profit_musd": (revenue * margin).ravel().round(1),
        }


def write(folder, companies):
    """Returns the companies' names, the largest first."""
    market = Market(companies)
    folder.mkdir(parents=True, exist_ok=True)
    for table in (market.companies, market.patents, market.deals, market.funding, market.mentions, market.financials):
        pl.DataFrame(table()).write_csv(folder / f"{table.__name__}.csv")
    return market.name


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]))
