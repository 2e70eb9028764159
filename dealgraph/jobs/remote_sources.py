"""This module turns URLs and presets into sources to load, under the workspace's [fetch] settings."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dealgraph.answer import Answer
from dealgraph.ingest.fetching.client import Client
from dealgraph.ingest.fetching.presets import Preset
from dealgraph.ingest.files.urls import is_url, url_without_secrets
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.workspace.atomic_files import read_json_or_default, write_json
from dealgraph.workspace.folder import Workspace

_TIMES_FILE = "preset-times.json"


@contextmanager
def sources_to_load(
    workspace: Workspace,
    locations: Sequence[str | Path],
    presets: Sequence[Preset] = (),
    *,
    contact: str | None = None,
    companies: Sequence[str] = (),
    top: int | None = None,
) -> Iterator[list[Any]]:
    """Yield the paths as they are, and a `RemoteSource` for each URL and preset. Options overrule the settings."""
    if not presets and not any(map(is_url, locations)):
        yield list(locations)
        return
    from dealgraph.settings import load_settings  # Pydantic is slow to import, and files need no setting.

    settings = load_settings(workspace).fetch
    if not companies and not top:
        companies = settings.companies
    with Client(workspace, contact or settings.contact, settings.mirrors) as client:
        given = [client.source(str(location)) if is_url(location) else location for location in locations]
        yield [*given, *(preset.source(client, companies, top or settings.top) for preset in presets)]


def due_presets(workspace: Workspace, presets: Sequence[Preset]) -> list[Preset]:
    """Leave out the presets that the schedule loaded too recently to ask their service again."""
    times = read_json_or_default(workspace.cache / _TIMES_FILE, {})
    ledger = Ledger.open(workspace)

    def is_recent(preset: Preset) -> bool:
        hours = (time.time() - times.get(preset.name, 0)) / 3600
        return 0 <= hours < preset.repeat_hours and bool(ledger.sources_at(preset.url))

    return [preset for preset in presets if not is_recent(preset)]


def record_loaded_presets(workspace: Workspace, presets: Sequence[Preset], loaded: Answer) -> None:
    """Note the time for each of the presets that did not fail."""
    failed = {row["source"] for row in loaded.rows if row["status"] == "failed"}
    times = {preset.name: time.time() for preset in presets if url_without_secrets(preset.url) not in failed}
    if times:
        path = workspace.cache / _TIMES_FILE
        write_json(path, read_json_or_default(path, {}) | times)
