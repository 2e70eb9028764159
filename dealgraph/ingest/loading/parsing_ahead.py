"""Parse many small files on all cores, ahead of the loader that records them one by one.

Even a file of one row takes some hundred steps of Polars, and one process cannot overlap them.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from dealgraph.errors import DealGraphError, InputError
from dealgraph.ingest import reader
from dealgraph.ingest.files.input_files import InputFile
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.runtime import parallel

_FILES_IN_A_BATCH = 25
_BYTES_IN_A_BATCH = 2**22  # A larger file is left to the loader.
_FEWEST_FILES = 2 * _FILES_IN_A_BATCH  # For fewer, starting the workers takes longer than they save.

TableParsers = list[tuple[str, Callable[[], reader.ParsedTable]]]  # with each table's sheet name
_Parsed = tuple[int, str, list[tuple[str, reader.ParsedTable]]]  # a file's position, its checksum and its tables


class ParsedAhead:
    """This hands out the tables of some files, which must be asked for in their order."""

    def __init__(self, files: Sequence[InputFile] = (), results: Iterator[_Parsed] | None = None) -> None:
        self._positions = {(file.path, file.member): position for position, file in enumerate(files)}
        self._results = results or iter(())
        self._next: _Parsed | None = (-1, "", [])

    def table_parsers(self, file: InputFile) -> TableParsers | None:
        """Return what `reader.table_parsers` would, or None if this content was not parsed ahead."""
        position = self._positions.get((file.path, file.member), -1)
        while self._next and self._next[0] < position:
            self._next = next(self._results, None)
        if not self._next or self._next[:2] != (position, file.checksum):
            return None
        return [(sheet, partial(_as_parsed, parsed)) for sheet, parsed in self._next[2]]


@contextmanager
def parsing_ahead(
    files: Sequence[InputFile], options: ReadOptions, is_loaded: Callable[[InputFile], bool]
) -> Iterator[ParsedAhead]:
    """Start to parse those of the files that are not loaded yet, if there are many."""
    if len(files) < _FEWEST_FILES:
        yield ParsedAhead()
        return
    batches = parallel.map_batches(partial(_parse_batch, options), _batches(files, is_loaded))
    with closing(batches):  # type: ignore[type-var]
        yield ParsedAhead(files, chain.from_iterable(batches))


def _batches(
    files: Sequence[InputFile], is_loaded: Callable[[InputFile], bool]
) -> Iterator[list[tuple[int, InputFile]]]:
    """Yield the files with their positions, as copies that hold their own bytes."""
    batch, size = [], 0
    for position, file in enumerate(files):
        with suppress(InputError):  # The loader meets the same error, and reports it.
            if file.packed_bytes <= _BYTES_IN_A_BATCH and not is_loaded(file):
                content = file.read_packed(_BYTES_IN_A_BATCH)
                batch.append((position, replace(file, open_packed=partial(io.BytesIO, content))))
                size += len(content)
        if len(batch) == _FILES_IN_A_BATCH or size >= _BYTES_IN_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse_batch(options: ReadOptions, batch: list[tuple[int, InputFile]]) -> list[_Parsed]:
    """Parse each file. One with a fault is left to the loader, and so is news, whose text lies in a temporary file."""
    results = []
    for position, file in batch:
        with suppress(DealGraphError):
            checksum = file.checksum
            tables = [(sheet, parse()) for sheet, parse in reader.table_parsers(file, options)]
            if all(parsed.layout.kind != "news" for _, parsed in tables):
                results.append((position, checksum, tables))
    return results


def _as_parsed(parsed: reader.ParsedTable) -> reader.ParsedTable:
    return parsed
