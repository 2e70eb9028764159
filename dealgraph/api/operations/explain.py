"""This operation explains the score of any pair of companies."""

from pathlib import Path
from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.api.reports import saved_files
from dealgraph.arguments import Help, Name, StoredDay
from dealgraph.ingest.identity.duplicate_notes import noting_duplicates
from dealgraph.jobs.backtests.result_note import backtest_note
from dealgraph.jobs.explain.pair_explanation import explain_pair
from dealgraph.jobs.published.company_summaries import company_summaries
from dealgraph.jobs.published.pair_models import open_pair_model
from dealgraph.jobs.published.past_runs import context_as_of
from dealgraph.jobs.read_context import ReadContext


def explain(
    context: ReadContext,
    acquirer: Name,
    target: Name,
    *,
    as_of: StoredDay = None,
    report: Annotated[str | Path | None, Help("Also write a page to print.", "FILE.html")] = None,
) -> Answer:
    """Give each model's score for the pair, how each signal moved the ranker's, and the file and row of each fact."""
    if report is not None:
        saved_files.check_report_path(report)
    context = context_as_of(context, as_of)
    buyer, bought = context.directory.find_pair(acquirer, target)
    model = open_pair_model(context, None)
    model.require_model()
    notes = context.notes(model.run)
    row = {"acquirer": buyer["name"], "acquirer_id": buyer["id"], "target": bought["name"], "target_id": bought["id"]}
    with noting_duplicates(context.directory, [buyer, bought]) as duplicates:
        row |= explain_pair(model, buyer, bought, notes).as_row() | {"as_of": model.run.as_of, "model": model.name}
    answer = Answer.from_rows([row], [*duplicates, *notes, backtest_note(context.workspace, "buyers", model.name)])
    answer = answer.with_run_notes(context.status_notes(model.run))
    if report is None:
        return answer
    from dealgraph.api.reports import pair_report  # only a report needs Jinja

    summaries = company_summaries(context, model.run.cut)
    parties = [summaries.filter(id=company["id"]).row(0, named=True) | company for company in (buyer, bought)]
    return saved_files.save_file(answer, report, pair_report.page(answer, parties, model.run).encode(), "report")
