"""These operations load files, URLs and free sources. Their routes take only uploads and presets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from dealgraph.answer import Answer
from dealgraph.arguments import Cluster, Help, Texts, as_list
from dealgraph.errors import InputError
from dealgraph.graph.connection import Graph
from dealgraph.ingest.fetching.presets import find_presets
from dealgraph.ingest.pipeline import ingest_paths
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.jobs.remote_sources import sources_to_load
from dealgraph.runtime import parallel


def ingest(
    graph: Graph,
    paths: Annotated[str | Path | Sequence[str | Path], Help("Files, folders or URLs.")],
    *,
    kind: Annotated[str | None, Help("The plain table that the files hold, if their header does not say.")] = None,
    columns: Mapping[str, str] | None = None,
    date_order: Annotated[str | None, Help("For dates such as 05/01/2015.", "dmy|mdy")] = None,
    decimal: Annotated[str | None, Help("For numbers such as 1.131.", "point|comma")] = None,
    encoding: Annotated[str | None, Help("For text that is not UTF-8, UTF-16 or Western.")] = None,
    unit: Annotated[str | None, Help("For amounts whose file states no unit, such as 'USD m'.")] = None,
    acquirer: Annotated[str | None, Help("The buyer, for a list of its deals that does not name it.", "NAME")] = None,
    dry_run: Annotated[bool, Help("Show the kind, columns and first rejects; load nothing.")] = False,
    keep_old: Annotated[bool, Help("Load a changed file as a new source, and leave the old one as it is.")] = False,
    replace: Annotated[bool, Help("Remove the old rows that a changed file lacks.")] = False,
    cluster: Cluster = None,
) -> Answer:
    """Load companies, deals, funding, patents, accounts or news, from files, folders and URLs.

    A table loaded before from the same path has its matching rows updated. Rows that it now lacks stay, unless it
    plainly corrects them or `replace` is set. A feed or a folder of stories only adds to what it gave before.
    """
    if keep_old and replace:
        raise InputError("--keep-old and --replace contradict each other. Give one.")
    options = ReadOptions(kind, dict(columns or {}), date_order, decimal, encoding, unit, acquirer)
    with parallel.on_cluster(cluster), sources_to_load(graph.workspace, as_list(paths)) as sources:
        return ingest_paths(graph, sources, options, dry_run=dry_run, keep_old=keep_old, remove_missing=replace)


def fetch(
    graph: Graph,
    sources: Annotated[Texts, Help("sec, wikidata or news, or one source of those groups.")],
    *,
    contact: Annotated[str | None, Help("Your name and email address, for the services that ask.", "TEXT")] = None,
    company: Annotated[Texts, Help("Get this company's facts from the SEC. Repeat it for more.", "TICKER|CIK")] = (),
    top: Annotated[int | None, Help("Get the facts of this many from the start of the SEC's list.")] = None,
    dry_run: Annotated[bool, Help("Download and check; load nothing.")] = False,
    replace: Annotated[bool, Help("Remove the old rows that a download lacks.")] = False,
) -> Answer:
    """Download and load free sources.

    `sec` is sec-tickers and sec-facts, the accounts of the first 500 listed companies. `wikidata` is its acquisitions.
    `news` is the deal feeds of businesswire, globenewswire, prnewswire and techcrunch.
    The SEC and Wikidata need a contact, which can also be set under [fetch] in dealgraph.toml.
    """
    presets = find_presets(as_list(sources))
    companies = [str(name).strip() for name in as_list(company)]
    if not presets:
        raise InputError("Name a source to fetch, such as sec, wikidata or news.")
    if top is not None and (top < 1 or companies):
        raise InputError("--top takes a whole number from 1, and does not go with --company.")
    if (companies or top) and all(preset.name != "sec-facts" for preset in presets):
        raise InputError("--company and --top choose among the companies of sec-facts, which is not being fetched.")
    with sources_to_load(graph.workspace, [], presets, contact=contact, companies=companies, top=top) as remote:
        return ingest_paths(graph, remote, ReadOptions(), dry_run=dry_run, remove_missing=replace)
