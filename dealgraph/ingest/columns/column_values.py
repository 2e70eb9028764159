"""This module checks whether the first values of a column can be those of the field that its header suggests."""

import re
from collections.abc import Callable, Iterable, Sequence

from dealgraph.ingest.columns.table_kinds import DATE_FIELDS, MONEY_FIELDS, NAME_FIELDS, STAKE_FIELDS
from dealgraph.ingest.values import numbers, units
from dealgraph.ingest.values.dates import MONTHS

MONTH = rf"(?i)^(0?[1-9]|1[0-2]|({'|'.join(MONTHS)})[a-z]*\.?)(\.0)?$"
DAY = r"^\d{1,2}(\.0)?$"
_MISSING = re.compile(numbers.MISSING)
_YES_OR_NO = re.compile(r"(?i)y|n|yes|no|true|false")
_DAY_IN_DIGITS = r"\d{1,4}([-/. ])\d{1,2}\1\d{2,4}"
_DATE = re.compile(
    rf"{_DAY_IN_DIGITS}|(?<![\d.,$€£])(1[3-9]|20)\d\d(?!\d|[.,]\d*[1-9])|^[2-5]\d{{4}}([.,]\d+)?$|^(19|20)\d{{6}}"
    r"|^[^\W\d]{3,}\W*\d\d$|^\d\d?\W*[^\W\d]{3,}\W*(\d\d)?$|^1\d{9}(\d{3})?$"
)
_SHARE_THAT_MUST_FIT = 1 / 3


def stated_values(cells: Iterable[str]) -> list[str]:
    """Return the distinct cells that are neither blank nor a placeholder such as `n/a`."""
    return [cell for cell in dict.fromkeys(map(str.strip, cells)) if cell and not _MISSING.match(cell)]


def _is_words(text: str) -> bool:
    is_link = re.fullmatch(r"https?://\S+", text)
    return bool(re.search(r"[^\W\d_]", text)) and not is_link and not _YES_OR_NO.fullmatch(text)


def _is_name(text: str) -> bool:
    is_date = _DATE.search(text) and re.match(rf"(?i)[\d\W]*({'|'.join(MONTHS)})[a-z]*[\d\W]+$|{_DAY_IN_DIGITS}", text)
    is_amount = re.match(r"\W+\d", text) and _is_amount(text)
    return _is_words(text) and not is_date and not is_amount


def _is_date(text: str) -> bool:
    return len(text) < 80 and bool(_DATE.search(text))


def _is_amount(text: str) -> bool:
    is_ratio_or_date = re.search(r"\d ?[%x]|\d+([-/])\d+\1\d", text)
    return bool(re.search(r"\d", text)) and not is_ratio_or_date and len(re.findall(r"[^\W\d]+", text)) <= 5


def _is_stake(text: str) -> bool:
    number = re.match(r"\D{0,12}(\d+)", text)
    return int(number[1]) <= 100 if number else bool(re.search(r"(?i)majority|minority|unknown", text))


def _matches(expression: str) -> Callable[[str], bool]:
    return lambda text: bool(re.search(expression, text))


# A party's detail, such as `target_sic`, has the test of its last word.
_TESTS: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys((*NAME_FIELDS, "seller", "investors", "assignees"), _is_name),
    **dict.fromkeys(DATE_FIELDS, _is_date),
    **dict.fromkeys(MONEY_FIELDS, _is_amount),
    **dict.fromkeys(STAKE_FIELDS, _is_stake),
    **dict.fromkeys(("status", "type", "country", "description", "title", "body", "location"), _is_words),
    **dict.fromkeys(("categories", "industry", "sector"), lambda text: _is_words(text) and len(text) < 400),
    **dict.fromkeys(("sic", "naics"), _matches(r"\d\d")),
    **dict.fromkeys(
        ("acquirer_status", "target_status"), _matches(r"(?i)pub|priv|sub|listed|gov|j\.?v|joint|^[pvsjg]$")
    ),
    "publisher": lambda text: _is_name(text) and not _is_date(text),
    "website": _matches(r"\w\.\w"),
    "currency": lambda text: units.parse_unit(text) is not None or not re.search(r"\d", text),
    "employees": _matches(r"\d"),
    "month": _matches(MONTH),
    "day": _matches(DAY),
}


def values_fit(field: str, values: Sequence[str]) -> bool:
    """Return whether enough of a column's stated values can be the field's. A column with none is not refuted."""
    test = _TESTS.get(field) or _TESTS.get(field.rpartition("_")[2])
    return test is None or sum(map(test, values)) >= _SHARE_THAT_MUST_FIT * len(values)
