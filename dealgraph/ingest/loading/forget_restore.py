"""Forget a source or restore its rows, given the name or path that the user typed.

Both functions change only the ledger. Call them under the write lock, and bring the graph up to date afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dealgraph.errors import InputError
from dealgraph.graph.runs import Run
from dealgraph.ingest.files.urls import stored_location
from dealgraph.ingest.ledger.manifest import Ledger, Source
from dealgraph.ingest.loading import source_versions
from dealgraph.ingest.loading.growing_sources import SignatureCache
from dealgraph.ingest.loading.recorder import sources_after, utc_timestamp
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.text import retagging
from dealgraph.workspace import uploads


@dataclass(frozen=True)
class RemovedSource:
    """This is a forgotten source or version, with the number of its rows that counted."""

    source: str
    kind: str
    removed: int


@dataclass(frozen=True)
class ForgetResult:
    """This is the ledger after `forget`. The `affected` sources are as they were before it."""

    ledger: Ledger
    affected: list[Source]
    removed: list[RemovedSource]
    notes: list[str]
    version: Source | None = None  # This is set if only one version of a source was forgotten.

    def was_loaded_for(self, run: Run) -> bool:
        """Return whether an affected source was loaded when the run was made."""
        names = {version.name_when_current for source in self.affected for version in source.versions}
        return not names.isdisjoint(run.sources)

    def counted_for(self, run: Run) -> bool:
        """Return whether any forgotten row may have counted when the run was made."""
        if not self.was_loaded_for(run):
            return False
        if not self.version:
            return True
        [source] = self.affected
        loaded = {n for version in source.versions for n in run.source_versions.get(version.name_when_current, ())}
        if self.version.version in loaded:
            was_replaced = self.version.counted_rows == 0 and source.version in loaded
            return not was_replaced
        # A run that lists none of today's versions is of an older format, or may have read this file by another number.
        return loaded.isdisjoint(version.version for version in source.versions)


@dataclass(frozen=True)
class RestoreResult:
    """This is the ledger after `restore`, with the source before and after it."""

    ledger: Ledger
    before: Source
    after: Source
    notes: list[str]


def forget(ledger: Ledger, typed: str) -> ForgetResult:
    """Remove a source, one version of it, or all sources from a folder. The ledger may still be damaged afterwards."""
    remaining, notes = [], []
    version = None
    if named := _find_version(ledger.sources, typed):
        source, version = named
        affected = [source]
        removed = [RemovedSource(version.version_name, version.kind, version.counted_rows)]
        remaining.append(source_versions.drop_version(ledger, source, version))
        if revived := remaining[0].all_counted_rows - source.all_counted_rows + version.counted_rows:
            notes.append(f"Rows of other versions that it had replaced count again: {revived:,}.")
    else:
        affected = _find_sources(ledger.sources, typed)
        removed = [RemovedSource(source.name, source.kind, source.all_counted_rows) for source in affected]
    if not replace(ledger, sources=affected).damage():  # a damaged ledger lets only its damaged sources go
        ledger.require_intact()
    for source in affected:
        SignatureCache(ledger, source.path, ReadOptions()).delete()
    affected_names = {source.name for source in affected}
    untouched = [source for source in ledger.sources if source.name not in affected_names]
    uploaded = [path for path in uploads.all_paths(ledger.workspace) if _was_loaded(ledger, affected, path)]
    ledger = ledger.commit(sources=[*untouched, *remaining])
    for path in uploaded:
        if not ledger.sources_naming(path):  # The workspace's own copy of the file goes with its last rows.
            path.unlink()
    return ForgetResult(ledger, affected, removed, notes, version)


def _was_loaded(ledger: Ledger, sources: Sequence[Source], path: Path) -> bool:
    intact = [source for source in sources if not ledger.damaged_files(source)]
    return bool(replace(ledger, sources=intact).sources_naming(path))


def restore(ledger: Ledger, typed: str, version: int | None = None) -> RestoreResult:
    """Bring back the rows that a source last lost. With `version`, make that earlier version current again."""
    ledger = retagging.retag_stories(ledger)
    ledger.require_intact()
    old, *others = _find_sources(ledger.sources, typed)
    if others:
        raise _choice_error(typed, "could be several sources", [old, *others])
    if version is None:
        new = source_versions.restore_removed_rows(ledger, old)
        return RestoreResult(ledger.commit_versions({changed.name: changed for changed in new.versions}), old, new, [])
    chosen = next((earlier for earlier in old.earlier if earlier.version == version), None)
    if not chosen:
        numbers = ", ".join(str(earlier.version) for earlier in old.earlier)
        raise InputError(f"{old.name} has no earlier version {version}. It has: {numbers or 'none'}.")
    chosen = replace(chosen, name=old.name, path=old.path, part=old.part, loaded_at=utc_timestamp())
    if chosen.default_checksum == old.default_checksum:  # both are readings of one file, and so of its copies
        chosen = replace(chosen, copies=old.copies)
    change = source_versions.add_version(ledger, old, chosen, ledger.scans(chosen))
    notes = [f"Version {version} is current again, as version {old.version + 1}.", *change.notes]
    return RestoreResult(ledger.commit(sources=sources_after(ledger, change)), old, change.new, notes)


def _find_version(sources: Sequence[Source], typed: str) -> tuple[Source, Source] | None:
    """Return the source and the version that a name such as `deals.csv (version 1)` stands for, if any."""
    pairs = [(source, version) for source in sources if source.earlier for version in source.versions]
    exact = [(source, version) for source, version in pairs if version.version_name == typed]
    matches = exact or [(source, version) for source, version in pairs if version.version_name.endswith(f"/{typed}")]
    if len(matches) > 1:
        names = ", ".join(version.version_name for _, version in matches)
        raise InputError(f"{typed!r} could be several versions. Name one of: {names}.")
    return matches[0] if matches else None


def _find_sources(sources: Sequence[Source], typed: str) -> list[Source]:
    """Find sources by name, by path or folder, or by the end of either where that is unambiguous."""
    typed = stored_location(typed)
    typed_path = Path(typed).expanduser().resolve()
    if exact := [source for source in sources if typed in (source.name, source.path)]:
        return exact
    if typed.strip() and (inside := [source for source in sources if Path(source.path).is_relative_to(typed_path)]):
        return inside
    ending = Path(typed).parts
    by_path: dict[Path, list[Source]] = {}
    for source in sources:
        for path in {path for file in map(Path, [source.path, *source.copies]) for path in (file, file.parent)}:
            if ending and (path.parts[-len(ending) :] == ending or path == typed_path):
                by_path.setdefault(path, []).append(source)
    if len(by_path) == 1:
        return by_path.popitem()[1]
    problem = "could be several sources" if by_path else "is not a loaded source"
    raise _choice_error(typed, problem, [source for group in by_path.values() for source in group] or sources)


def _choice_error(typed: str, problem: str, choices: Sequence[Source]) -> InputError:
    names = ", ".join(source.name for source in choices)
    return InputError(f"{typed!r} {problem}. Name one of: {names or '(none is loaded)'}.")
