"""Answers that come from one edition of the graph, however it changes while they are worked out."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Concatenate, ParamSpec

from dealgraph.api.answer import Answer
from dealgraph.errors import InputError
from dealgraph.graph import edition
from dealgraph.graph.connection import Graph

P = ParamSpec("P")
PATIENCE_SECONDS = 60
_UNSETTLED = "Another command is still loading facts, so some may be missing here."


def steady(operation: Callable[Concatenate[Graph, P], Answer]) -> Callable[Concatenate[Graph, P], Answer]:
    """For operations that only read. A run's scores are deleted only after it has stopped being current, so an
    answer is whole if the edition after it is the edition before it. Otherwise it is worked out again."""

    @wraps(operation)
    def answer(graph: Graph, /, *args: P.args, **kwargs: P.kwargs) -> Answer:
        while True:
            before, settled = _settled(graph)
            try:
                found = operation(graph, *args, **kwargs)
            except InputError:
                raise
            except Exception:  # rows that vanish between two statements surface as any kind of error
                if edition.read(graph) == before:
                    raise
            else:
                if edition.read(graph) == before:
                    return found if settled else replace(found, notes=[*found.notes, _UNSETTLED])

    return answer


def _settled(graph: Graph) -> tuple[edition.Edition, bool]:
    """The edition once no other command is writing facts, and whether that came in time."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (now := edition.read(graph)).whole:
        with graph.workspace.writing(wait=False) as nobody_writes:
            if nobody_writes or time.monotonic() > deadline:
                return now, nobody_writes
        time.sleep(0.1)
    return now, True
