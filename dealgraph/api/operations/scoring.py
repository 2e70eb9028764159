"""These operations run the jobs, and test their models on the past."""

import re
from contextlib import closing
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.api.reports import backtest_report, saved_files
from dealgraph.arguments import Cluster, Help, Texts, as_date, as_list
from dealgraph.errors import InputError
from dealgraph.graph.connection import Graph
from dealgraph.ingest import sync
from dealgraph.jobs import refresh_log
from dealgraph.jobs.backtests.tasks import TASKS, run_backtest
from dealgraph.jobs.refresh import JOBS, prepare_lists, refresh_jobs
from dealgraph.jobs.watch.list_records import record_watched_lists
from dealgraph.runtime import parallel


def refresh(
    graph: Graph,
    jobs: Annotated[Texts, Help("Default: all.")] = (),
    *,
    as_of: Annotated[date | str | None, Help("Use only facts dated before this day.", "DATE")] = None,
    retrain: Annotated[bool, Help("Train the models again, however few the new facts.")] = False,
    cluster: Cluster = None,
) -> Answer:
    """Run the named jobs, or all, where their inputs have changed."""
    cut = None if as_of is None else as_date(as_of, "--as-of")
    outcomes = {}
    with (
        parallel.on_cluster(cluster),
        graph.workspace.writing(),
        refresh_log.record_refresh(graph.workspace, "command") as log,
    ):
        with closing(refresh_jobs(graph, as_list(jobs), cut, retrain=retrain)) as finished:
            for outcome in finished:
                log.add(outcome.as_step())
                outcomes[outcome.job] = outcome
        record_watched_lists(prepare_lists(graph))
    listed = [outcomes[job] for job in JOBS if job in outcomes]
    errors = [f"{outcome.job} failed: {' '.join(outcome.notes)}" for outcome in listed if outcome.status == "failed"]
    notes = [f"{outcome.job}: {note}" for outcome in listed if outcome.status != "failed" for note in outcome.notes]
    return Answer.from_rows([*map(asdict, listed)], notes, errors)


def backtest(
    graph: Graph,
    task: Annotated[str, Help(f"One of: {', '.join(TASKS)}.")],
    *,
    years: Annotated[str | int | None, Help("The years to test on, such as 2010-2014.", "A-B")] = None,
    report: Annotated[str | Path | None, Help("Also draw it as a page.", "FILE.html")] = None,
    cluster: Cluster = None,
) -> Answer:
    """Show how each model would have done in past years. Each model has a row, and so has each baseline."""
    if task not in TASKS:
        raise InputError(f"There is no backtest {task!r}. The backtests are: {', '.join(TASKS)}.")
    if report is not None:
        saved_files.check_report_path(report)
    span = None if years is None else _parse_years(str(years))
    with parallel.on_cluster(cluster), graph.workspace.writing():  # so that the graph stands still while it is read
        sync.finish_interrupted_update(graph)
        result = run_backtest(task, graph, span)
    answer = Answer.from_rows(result.rows, result.notes)
    if report is None:
        return answer
    return saved_files.save_file(answer, report, backtest_report.page(result).encode(), "report")


def _parse_years(text: str) -> range:
    match = re.fullmatch(r"\s*((?:1[89]|20)\d\d)(?:\s*[-–]\s*((?:1[89]|20)\d\d))?\s*", text)
    if not match or not (years := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise InputError(f"--years takes a year or a span such as 2010-2014, not {text!r}.")
    return years
