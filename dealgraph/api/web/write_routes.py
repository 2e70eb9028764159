"""This module makes a POST route for each operation in `_QUEUES`. Each starts a task, which other routes follow."""

import asyncio
import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field, create_model
from starlette.responses import Response

from dealgraph.answer import Answer
from dealgraph.api.consistent_reads import ConsistentReader
from dealgraph.api.registry import OPERATIONS
from dealgraph.api.web.paging import Page, Paging, as_json, respond
from dealgraph.api.web.routes import Arguments, query_fields
from dealgraph.api.web.tasks import Queue, Task, Tasks, Work
from dealgraph.errors import InputError
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.workspace import uploads
from dealgraph.workspace.folder import Workspace

WAIT_SECONDS = 2
_QUEUES = {
    **dict.fromkeys(("watch", "save_list", "mark_list", "remove_list"), Queue.NOTES),
    "review_names": Queue.CHECKS,
    **dict.fromkeys(("ingest", "fetch", "forget", "restore", "refresh", "backtest"), Queue.CHANGES),
    **dict.fromkeys(("merge_names", "split_names", "correct_deal", "undo"), Queue.CHANGES),
    **dict.fromkeys(("accept_events", "reject_events"), Queue.CHANGES),
}
# These fields stand in for the parameters that could name a path, which no request may do.
_SOURCE = {"source": (str, Field(description="A source or a version, exactly as `status` names it."))}
_OWN_FIELDS: dict[str, dict[str, Any]] = {
    "ingest": {
        "files": (list[str], Field(min_length=1, description="The names of uploaded files.")),
        "columns": (dict[str, str], Field(default_factory=dict, description="The header to read each field from.")),
    },
    "forget": _SOURCE,
    "restore": _SOURCE,
}


class TaskReport(BaseModel):
    """This is the state of a task and, once it has ended, its answer."""

    id: int
    operation: str
    arguments: dict[str, Any]
    asked_at: str
    state: str = Field(description="waiting, running, done, failed or stopped.")
    doing: str | None = Field(description="What it is doing, or waiting for.")
    share_done: float | None = Field(description="How far that step is, from 0 to 1, if that is known.")
    columns: list[str]
    rows: list[dict[str, Any]]
    notes: list[str]
    errors: list[str]


def make_router(workspace: Workspace, tasks: Tasks, make_demo: Work | None) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Writes"])
    post = partial(router.post, response_model=TaskReport, responses={202: {"description": "It has not ended yet"}})
    for name in _QUEUES:
        description = inspect.getdoc(OPERATIONS[name].import_function())
        post(f"/{name}", name=name, description=description)(_make_endpoint(name, workspace, tasks))
    if make_demo:

        @post("/demo")
        async def demo() -> Response:
            """Load and score the fictional market in a workspace of its own, which is then served under /demo/."""
            return await _start(tasks, "demo", {}, make_demo, Queue.CHANGES)

    def find(task_id: int) -> Task:
        if task_id not in tasks.by_id:
            raise HTTPException(404, f"There is no task {task_id}. The server keeps only its latest ones.")
        return tasks.by_id[task_id]

    @router.get("/tasks", response_model=Page, name="tasks")
    async def list_tasks(paging: Annotated[Paging, Query()]) -> Response:
        """List the unfinished tasks and the latest finished ones, the newest first."""
        return respond(Answer.from_rows([task.as_row() for task in reversed(tasks.by_id.values())]), paging)

    @router.get("/tasks/{task_id}", response_model=TaskReport)
    async def follow_task(task_id: int) -> Response:
        """Give a task's state as soon as it ends, or else after two seconds."""
        return await _report(find(task_id))

    @router.delete("/tasks/{task_id}", response_model=TaskReport)
    async def stop_task(task_id: int) -> Response:
        """Stop a task. What it has already committed stays."""
        tasks.stop(task := find(task_id))
        return await _report(task)

    return router


def _make_endpoint(name: str, workspace: Workspace, tasks: Tasks) -> Callable[..., Any]:
    async def endpoint(asked: BaseModel) -> Response:
        given = asked.model_dump(exclude_unset=True)
        arguments = dict(given)
        if "files" in given:
            arguments["paths"] = [uploads.existing_path(workspace, file) for file in arguments.pop("files")]
        if "source" in given:
            _require_source(workspace, given["source"])
        queue = Queue.CHECKS if given.get("dry_run") else _QUEUES[name]
        return await _start(tasks, name, given, partial(_run_operation, name, arguments), queue)

    fields = query_fields(OPERATIONS[name].signature) | _OWN_FIELDS.get(name, {})
    endpoint.__annotations__["asked"] = create_model(f"{name.title()}Arguments", __base__=Arguments, **fields)
    return endpoint


def _require_source(workspace: Workspace, name: str) -> None:
    if all(name not in (version.name, version.version_name) for version in Ledger.open(workspace).versions):
        raise InputError(f"{name!r} is not the name of a loaded source.")


def _run_operation(name: str, arguments: dict[str, Any], reader: ConsistentReader) -> Answer:
    return OPERATIONS[name].run(reader, **arguments)


async def _start(tasks: Tasks, name: str, arguments: dict[str, Any], work: Work, queue: Queue) -> Response:
    if tasks.is_full:
        raise HTTPException(429, "Too many changes are waiting. Try again when some have finished.")
    return await _report(tasks.start(name, arguments, work, queue))


async def _report(task: Task) -> Response:
    if not task.ended.done():
        await asyncio.wait([asyncio.wrap_future(task.ended)], timeout=WAIT_SECONDS)
    row = task.as_row()
    answer = {name: getattr(task.answer, name) for name in ("columns", "rows", "notes")}
    return as_json(row | answer, 202 if row["state"] in ("waiting", "running") else 200)
