"""This module decides which rows that a changed file lacks were plainly corrected in it. In doubt, a row was not."""

import re

import polars as pl
from rapidfuzz.distance import DamerauLevenshtein

from dealgraph.ingest.loading.row_matching import MatchRule, comparable, is_filled

# A correction swaps a few rows: this share of the old ones, within these bounds.
FEW_SHARE = 0.05
FEW_AT_LEAST = 3
FEW_AT_MOST = 10


def find_corrected_rows(
    previous: pl.DataFrame, new: pl.DataFrame, missing: pl.DataFrame, added: pl.DataFrame, rule: MatchRule
) -> set[int]:
    """Return the corrected rows of the `previous` file, given the facts `missing` from the `new` one and `added`."""
    old_rows = previous["row"].n_unique()
    few = min(max(FEW_SHARE * old_rows, FEW_AT_LEAST), FEW_AT_MOST)
    day = pl.col("date")
    first, last = (pl.lit(bound, pl.Date) for bound in (previous["date"].min(), previous["date"].max()))
    within_old_dates = added.filter(day.is_between(first, last).fill_null(True))

    if missing["row"].n_unique() > old_rows / 2:  # little is shared, so only a close likeness shows a correction
        return set(_pair_near_copies(missing, within_old_dates, rule)) if missing.height <= few else set()

    # A rolling export drops its oldest rows as it gains the newest.
    has_rolled = not added.filter(day >= last).is_empty()
    new_first = pl.lit(new["date"].min(), pl.Date)
    unexplained = missing.filter((day > new_first).fill_null(True)) if has_rolled else missing
    if unexplained.height > few:
        return set()
    corrected = set(_pair_near_copies(unexplained, added, rule))
    dated = unexplained.drop_nulls("date")
    if dated.height <= within_old_dates.height <= few:
        corrected |= set(dated["row"])
    if missing.height <= few:  # a row that was typed over keeps its place in the file
        corrected |= set(missing["row"]) & set(within_old_dates["row"])
        corrected |= {row for row, added_row in _pair_near_copies(missing, added, rule).items() if row == added_row}
    return corrected


def _pair_near_copies(missing: pl.DataFrame, added: pl.DataFrame, rule: MatchRule) -> dict[int, int]:
    """Pair off the numbers of missing and added rows that differ in one detail only.

    Either two other details are filled in and agree, or the difference is a typing error.
    """
    details = rule.details.split()
    old_side, new_side = (facts.select("row", *(comparable(facts, c) for c in details)) for facts in (missing, added))
    candidates = []
    for differing in details:
        others = [column for column in details if column != differing]
        pairs = old_side.join(new_side, on=others, nulls_equal=True)
        agreeing = pl.sum_horizontal(is_filled(pairs, column) for column in others)
        differences = pairs.select("row", "row_right", agreeing.alias("agreeing"), differing, f"{differing}_right")
        for row, added_row, count, old, new in differences.iter_rows():
            if count >= 2 or (differing in ("name", "title") and old and new and _is_typo(old, new)):
                candidates.append((row, added_row))
    paired: dict[int, int] = {}
    for row, added_row in sorted(candidates, key=lambda pair: (abs(pair[0] - pair[1]), pair)):
        if row not in paired and added_row not in paired.values():
            paired[row] = added_row
    return paired


def _is_typo(old: str, new: str) -> bool:
    """Return whether two spellings differ by a letter or two. Another number makes another name."""
    same_numbers = re.findall(r"\d+", old) == re.findall(r"\d+", new)
    return same_numbers and DamerauLevenshtein.distance(old, new) <= min(2, max(len(old), len(new)) // 5)
