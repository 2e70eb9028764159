"""This module finds who entered or left the watched companies' lists between two records, and why."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from dealgraph.answer import Row
from dealgraph.graph.queries import fact_keys
from dealgraph.jobs.published.company_summaries import company_summaries
from dealgraph.jobs.read_context import ReadContext
from dealgraph.jobs.watch import new_facts
from dealgraph.jobs.watch.list_records import SIDES, ListRecord, record_paths, time_key


def changes_since(context: ReadContext, companies: list[Row], since: datetime) -> tuple[list[Row] | None, list[Path]]:
    """Return the changes up to the latest record, or None if there is no record, and the damaged records passed over.

    Each company is compared with the lists that it had at `since`, or else with its first ones.
    """
    paths = record_paths(context.workspace)
    damaged: list[Path] = []
    while paths and not (latest := ListRecord.read(paths[-1])):
        damaged.insert(0, paths.pop())
    if not paths or not latest:
        return None, damaged
    first = max(sum(path.stem <= time_key(since) for path in paths) - 1, 0)
    uncompared, rows = companies, []
    for path in paths[first:-1]:
        if not (earlier := ListRecord.read(path)):
            damaged.append(path)
            continue
        rows += _compare(context, [company for company in uncompared if earlier.lists_of(company)], earlier, latest)
        if not (uncompared := [company for company in uncompared if not earlier.lists_of(company)]):
            break
    return rows, damaged


def _compare(context: ReadContext, companies: list[Row], old: ListRecord, new: ListRecord) -> list[Row]:
    if not (rows := [row for company in companies for row in _entries_and_exits(context, company, old, new)]):
        return []
    names = {row[f"{party}_id"]: row[party] for row in rows for party in ("company", "other") if row[f"{party}_id"]}
    facts = _facts_new_to_the_run(context, names, old, new)
    lists_with_news = {(row["company_id"], row["list"]) for row in rows if facts[row["other_id"]]}
    was_trained_again = not old.model_id or old.model_id != new.model_id
    for row in rows:
        own_facts = facts[row["company_id"]]
        pair_facts = [*facts[row["other_id"]], *own_facts]
        if old.model != new.model:
            cause = "new model"
        elif pair_facts:
            cause = "new facts"
        elif (row["company_id"], row["list"]) in lists_with_news:
            cause = "others moved"
        else:
            cause = "retraining" if was_trained_again else "rescoring"
        row.update(cause=cause, facts=pair_facts, company_facts=own_facts, since=old.at[:10], as_of=new.as_of)
    return rows


def _entries_and_exits(context: ReadContext, company: Row, old: ListRecord, new: ListRecord) -> Iterator[Row]:
    old_lists, new_lists = old.lists_of(company), new.lists_of(company)
    if not (old_lists and new_lists):
        return
    is_for_sale = company_summaries(context, None).filter(id=company["id"])["for_sale"].item()
    for side in SIDES if is_for_sale else ("targets",):  # A company that has been bought has no likely buyers.
        successors = context.directory.successors([*old_lists[side], *new_lists[side]])
        ids_now = {stored_id: successor["id"] for stored_id, successor in successors.items()}
        names = {successor["id"]: successor["name"] for successor in successors.values()}
        old_ranks, new_ranks = (
            {ids_now.get(stored_id, stored_id): rank for rank, stored_id in enumerate(lists[side], 1)}
            for lists in (old_lists, new_lists)
        )
        for other_id in new_ranks | old_ranks:
            if other_id not in old_ranks or other_id not in new_ranks:
                yield {
                    "company": company["name"],
                    "company_id": company["id"],
                    "list": side,
                    "change": "entered" if other_id in new_ranks else "left",
                    "other": names.get(other_id, "a company no longer on file"),
                    "other_id": other_id if other_id in names else None,
                    "rank": new_ranks.get(other_id),
                    "previous_rank": old_ranks.get(other_id),
                }


def _facts_new_to_the_run(
    context: ReadContext, names: dict[str, str], old: ListRecord, new: ListRecord
) -> dict[str, list[str]]:
    """Word, by company, the facts that the new run read and the old one did not: loaded later, or past its date."""
    described: dict[str, list[str]] = defaultdict(list)
    for kind, (element, _) in fact_keys.FACT_KINDS.items():
        loaded_since = new_facts.keys_first_seen(context.workspace, element.name, old.time_key, new.time_key)
        if element.name not in new.reads or (old.live and not loaded_since):
            continue
        by_company: dict[str, list[Row]] = defaultdict(list)
        for fact in fact_keys.read_facts(context.graph, kind, list(names)):
            was_unread = fact["key"] in loaded_since or (not old.live and fact["date"] >= old.as_of)
            if was_unread and (new.live or fact["date"] < new.as_of):
                by_company[fact["company"]].append(fact)
        for company_id, facts in by_company.items():
            described[company_id].append(new_facts.describe_latest(names[company_id], kind, facts))
    return described
