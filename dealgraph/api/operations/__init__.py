"""This package holds the operations. Each checks its arguments, asks `graph` or `jobs`, and returns rows.

A module is imported when it is first named, so that a command loads only the libraries that it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dealgraph.api.operations import (  # noqa: F401  type checkers see the modules through it
        backtest_results,
        backups,
        company,
        contagion,
        cypher,
        events,
        explain,
        inspection,
        judgement_list,
        judgements,
        links,
        loading,
        news,
        outlook,
        prices,
        rankings,
        saved_lists,
        scoring,
        sectors,
        sources,
        status,
        watchlist,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if not find_spec(f"{__name__}.{name}"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
