"""This module finds the rows that a changed file lacks because it corrects them. In doubt, a row is not corrected.

A missing row is corrected only by an added row that shows itself to be the same record. Its place in the file is no
proof, and neither is a shared buyer and day: two real deals can have both.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from rapidfuzz.distance import DamerauLevenshtein

from dealgraph.ingest.loading.row_matching import AS_WRITTEN, comparable

MOST_CORRECTIONS = 10  # Among more missing rows than this, some would resemble an added row by chance.
_SHORTEST_MISTYPED_WORD = 5  # Shorter words tell names apart by one letter, as in `Fund II` and `Fund III`.

_Fact = Mapping[str, Any]


@dataclass(frozen=True)
class CorrectionRule:
    """A correction changes one of a row's `details`, and leaves the others. Columns are separated by spaces."""

    details: str
    names: str  # A typing error in one of these may be mended.
    # Each of these details may get any new value, if the row keeps its place and the values of the columns listed.
    proofs: Mapping[str, str] = field(default_factory=dict)


# Patents have no rule, since a row with another number is another patent.
_RULES = {
    "companies": CorrectionRule("name website tickers", "name", {"name": "website tickers"}),
    "deals": CorrectionRule(
        "acquirer target date outcome",
        "acquirer target",
        {"acquirer": "price day_of_year", "target": "price day_of_year", "date": "day_of_year"},
    ),
    "funding": CorrectionRule(
        "company date type amount investors", "company investors", {"investors": "amount day_of_year"}
    ),
    "portfolios": CorrectionRule("company technology year weight", "company"),
    "parents": CorrectionRule("company parent date", "company parent"),
    "financials": CorrectionRule("company fiscal_year revenue profit", "company", {"company": "revenue profit"}),
    "mentions": CorrectionRule("article company date", "company"),
    "news": CorrectionRule("title date file", "title", {"title": "file", "date": "file"}),
}


def find_corrected_rows(kind: str, new: pl.DataFrame, missing: pl.DataFrame, added: pl.DataFrame) -> set[int]:
    """Return the numbers of the `missing` rows that the `added` rows of the `new` file correct, one each."""
    rule = _RULES.get(kind)
    if missing.height > MOST_CORRECTIONS:  # A rolling export drops its oldest rows.
        missing = missing.filter((pl.col("date") >= pl.lit(new["date"].min(), pl.Date)).fill_null(True))
    if rule is None or missing.height > MOST_CORRECTIONS:
        return set()
    old_facts, new_facts = _comparable_facts(missing, rule), _comparable_facts(added, rule)
    pairs = []
    for old in old_facts.iter_rows(named=True):
        # A correction changes one detail, or two where it swaps the parties.
        changed = pl.sum_horizontal(pl.col(column).ne_missing(old[column]) for column in rule.details.split())
        similar = new_facts.filter(changed <= 2).iter_rows(named=True)
        pairs += [(old["row"], fact["row"]) for fact in similar if _corrects(old, fact, rule)]
    corrections: dict[int, int] = {}
    for row, added_row in sorted(pairs, key=lambda pair: (abs(pair[0] - pair[1]), pair)):
        if row not in corrections and added_row not in corrections.values():
            corrections[row] = added_row
    return set(corrections)


def _comparable_facts(facts: pl.DataFrame, rule: CorrectionRule) -> pl.DataFrame:
    """Return the facts with their lists as text, and with `day_of_year` where a date is known to the day."""
    facts = facts.with_columns(comparable(facts, column) for column in rule.details.split())
    if "precision" not in facts.columns:
        return facts
    is_exact = pl.col("precision").fill_null("day") == "day"
    return facts.with_columns(day_of_year=pl.when(is_exact).then(pl.col("date").dt.strftime("%m-%d")))


def _corrects(old: _Fact, new: _Fact, rule: CorrectionRule) -> bool:
    details, names = rule.details.split(), rule.names.split()
    changed = [column for column in details if old[column] != new[column]]
    if len(changed) == 2 and changed == names:
        first, second = names
        return (old[first], old[second]) == (new[second], new[first])
    if len(changed) != 1:
        return False
    [column] = changed
    keeps_place = old["row"] == new["row"] or _keeps(old, new, "file")
    if column in names and _is_typo(_spelling(old, column), _spelling(new, column)):
        return keeps_place or any(_keeps(old, new, other) for other in details)
    proof = rule.proofs.get(column, "").split()
    return keeps_place and bool(proof) and all(_keeps(old, new, other) for other in proof)


def _spelling(fact: _Fact, column: str) -> str:
    """Return a name with the spaces that its file gives it, in lower case."""
    written = fact.get(column + AS_WRITTEN, fact[column]) or ""
    return (" ".join(sorted(written)) if isinstance(written, list) else written).casefold()


def _keeps(old: _Fact, new: _Fact, column: str) -> bool:
    """Return whether both rows have the same value in a column. A blank or a zero is no value."""
    return bool(old.get(column)) and old[column] == new[column]


def _is_typo(old: str, new: str) -> bool:
    """Return whether two spellings differ only in their spaces, or by one letter of one long word."""
    old_words, new_words = old.split(), new.split()
    if "".join(old_words) == "".join(new_words):
        return not re.search(r"\d", old)
    if len(old_words) != len(new_words):
        return False
    differing = [pair for pair in zip(old_words, new_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    [(old_word, new_word)] = differing
    is_long = max(len(old_word), len(new_word)) >= _SHORTEST_MISTYPED_WORD
    return is_long and (old_word + new_word).isalpha() and DamerauLevenshtein.distance(old_word, new_word) == 1
