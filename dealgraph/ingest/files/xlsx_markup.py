"""This module reads from an xlsx sheet's XML what calamine does not give: its size, percentages and long integers."""

import re
import zipfile
from functools import cache

from lxml import etree

from dealgraph.errors import InputError
from dealgraph.ingest import limits
from dealgraph.ingest.files.cell_text import as_percentage
from dealgraph.ingest.files.xml_parsing import safe_parser

CellTexts = dict[int, dict[int, str]]  # This gives a text by row number, and then by column index.

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].')  # In a number format, a `%` within these does not scale the number.
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>]*+(?<!/)>""")
# This matches a cell's attributes and its number. Any formula stands between the two.
_NUMBER_CELL = rb"<(?:\w+:)?c(%b[^>]*+)(?<!/)>\s*(?:<(?:\w+:)?f\b[^<]*+(?:</(?:\w+:)?f>)?\s*)?<(?:\w+:)?v>(%b)<"
_HOLDS_NO_NUMBER = re.compile(rb""" t=["'](?!n["'])""")
_LONG_INTEGER = rb"\d{16,}"  # A float may lose its last digits.
_BLOCK_BYTES = 2**24


def inspect_sheet(archive: zipfile.ZipFile, name: str) -> CellTexts | None:
    """Refuse a sheet that is too large to hold, and return the text of its percentages and long integers.

    Return None if the workbook is no xlsx, or if such a cell does not state its place.
    """
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return None
    styles = "|".join(_percent_styles(archive)).encode()
    percentage = re.compile(_NUMBER_CELL % (rb"""(?=[^>]* s=["'](?:%b)["'])""" % styles, rb"[-+.\dEe]+"))
    long_integer = re.compile(_NUMBER_CELL % (b"", _LONG_INTEGER))
    found: list[tuple[bytes, str]] = []
    height = width = 0
    pending = b""
    with archive.open(_sheet_path(archive, name)) as stream:
        while block := stream.read(_BLOCK_BYTES):
            rows, _, pending = (pending + block).rpartition(b"row>")
            if places := _FILLED_CELL.findall(rows):
                height = max(height, int(places[-1][1]))
                width = max(width, *(_column_index(letters) + 1 for letters, _ in places))
            if re.search(b"v>" + _LONG_INTEGER, rows):
                found += [(cell, number.decode()) for cell, number in long_integer.findall(rows)]
            if styles:
                found += [(cell, as_percentage(float(number))) for cell, number in percentage.findall(rows)]
    if height * width > limits.SHEET_CELLS:
        raise InputError(
            f"its cells reach row {height:,} and column {width:,}, which is past the limit of {limits.SHEET_CELLS:,} "
            "cells. Delete any stray cells, or save it as CSV."
        )
    return _by_place([(cell, text) for cell, text in found if not _HOLDS_NO_NUMBER.search(cell)])


def _by_place(cells: list[tuple[bytes, str]]) -> CellTexts | None:
    """Return the texts by the places that their cells' attributes state, or None if one states none."""
    texts: CellTexts = {}
    for attributes, text in cells:
        if not (place := _FILLED_CELL.search(attributes + b">")):
            return None
        texts.setdefault(int(place[2]), {})[_column_index(place[1])] = text
    return texts


@cache
def _column_index(letters: bytes) -> int:
    """Return 0 for column `A`, and 26 for `AA`."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _parse(archive: zipfile.ZipFile, path: str) -> etree._Element:
    return etree.fromstring(archive.read(path), safe_parser())


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = {sheet.get("name"): sheet for sheet in _parse(archive, "xl/workbook.xml").iter("{*}sheet")}
    [link_id] = (str(value) for key, value in sheets[name].items() if str(key).endswith("}id"))
    targets = {link.get("Id"): link.get("Target", "") for link in _parse(archive, "xl/_rels/workbook.xml.rels")}
    path = "xl/" + targets[link_id].lstrip("/").removeprefix("xl/")
    return {member.lower().replace("\\", "/"): member for member in archive.namelist()}[path.lower()]


def _percent_styles(archive: zipfile.ZipFile) -> list[str]:
    """Return the numbers of the cell styles that show a number as a percentage."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    root = _parse(archive, "xl/styles.xml")
    formats = set(_BUILT_IN_PERCENT_FORMATS)
    for number_format in root.iterfind("{*}numFmts/{*}numFmt"):
        if "%" in _LITERAL_TEXT.sub("", number_format.get("formatCode", "")):
            formats.add(number_format.get("numFmtId", ""))
    styles = root.iterfind("{*}cellXfs/{*}xf")
    return [str(index) for index, style in enumerate(styles) if style.get("numFmtId") in formats]
