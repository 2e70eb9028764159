"""What the ranked lists share: their length, and filters on who is listed."""

from collections.abc import Sequence
from numbers import Integral

import polars as pl

from dealgraph.api.answer import as_list
from dealgraph.errors import InputError
from dealgraph.ingest.countries import country_code

MOST = 10_000
Texts = str | Sequence[str]


def check_top(top: int) -> None:
    if not isinstance(top, Integral) or not 1 <= int(top) <= MOST:
        raise InputError(f"--top takes a whole number from 1 to {MOST:,}.")


def passing(companies: pl.DataFrame, countries: Texts, categories: Texts, notes: list[str]) -> pl.Series:
    """Which of `companies` pass. A value that none of them has is noted, since it is most likely a slip."""
    wanted = companies["id"].is_not_null()
    for what, typed, values in (
        ("country", [country_code(text) for text in as_list(countries)], pl.concat_list("country")),
        ("category", as_list(categories), pl.col("categories")),
    ):
        if typed:
            lower = companies.select(values.list.eval(pl.element().str.to_lowercase())).to_series()
            found = {text: lower.list.contains(text.lower()).fill_null(False) for text in typed}
            notes += [f"No company has the {what} {text!r}." for text, having in found.items() if not having.any()]
            wanted &= pl.select(pl.any_horizontal(found.values())).to_series()
    return wanted
