"""What every operation returns: rows, and notes about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from dealgraph.errors import InputError

Row = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    columns: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = field(default_factory=list)
    errors: Sequence[str] = field(default_factory=list)  # about parts that failed while the rest was done

    @classmethod
    def of(cls, rows: Sequence[Row], notes: Iterable[str] = (), errors: Iterable[str] = ()) -> "Answer":
        columns = list(dict.fromkeys(name for row in rows for name in row))
        return cls(columns, rows, list(dict.fromkeys(notes)), list(errors))


def as_date(value: date | str, what: str) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError as error:
        raise InputError(f"{what} must be a date such as 2015-01-31, not {value!r}.") from error


def as_list(value: Any) -> list[Any]:
    """Arguments that take several values also take one."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def percent(chance: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    if chance < 0.095:
        return "<0.01%" if chance < 1e-4 else f"{100 * chance:.2g}%"
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def figure(value: float) -> str:
    """A metric: a share or a correlation to three places, an error in millions to none."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"
