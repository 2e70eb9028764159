"""This module reads tables in HTML and in Excel 2003's XML, which vendors export under the name `.xls`."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from lxml import etree

from dealgraph.errors import UnknownLayoutError
from dealgraph.ingest import limits
from dealgraph.ingest.files.cell_text import as_percentage, as_text
from dealgraph.ingest.files.delimited import RawRows, RowReaders, RowSpan
from dealgraph.ingest.files.input_files import InputFile, text_start
from dealgraph.ingest.files.xml_parsing import parse_xml

_MARKUP_START = re.compile(rb"(?i)<(\?xml|!doctype|!--|html|head|meta|style|body|div|table|workbook)|MIME-Version:")
_SPREADSHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"


def recognises(head: bytes) -> bool:
    """Return whether a file starts as XML, HTML or a web archive does."""
    return bool(_MARKUP_START.match(text_start(head)))


def find_tables(file: InputFile, encoding: str | None) -> RowReaders:
    """Return a reader of each sheet, or of each HTML table that holds no other."""
    head = text_start(file.head).lower()
    if head.startswith(b"mime") or b"<frameset" in head:
        raise UnknownLayoutError("it is a saved web page or message, which must be saved as xlsx or CSV first.")
    tables: RowReaders = {}
    if re.search(rb"<(\w+:)?workbook\b", head) and b"<html" not in head:
        tables = _find_xml_sheets(file)
    elif not head.startswith(b"<?xml") or b"<html" in head:
        tables = _find_html_tables(file, encoding)
    if not tables:
        raise UnknownLayoutError("it is XML or HTML, but no table, USPTO patents (from 2005), feed or dated story.")
    return tables


def _find_html_tables(file: InputFile, encoding: str | None) -> RowReaders:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(file.read_text(encoding).encode(), parser)
    if root is None:
        return {}
    etree.strip_elements(root, "script", "style", with_tail=False)
    for line_break in root.iter("br"):
        line_break.tail = "\u2028" + (line_break.tail or "")  # The markup's own line ends are only spaces.
    tables = (table for table in root.iter("table") if table.find(".//table") is None)
    return {f"table {number}": partial(_html_rows, table) for number, table in enumerate(tables, 1)}


def _html_rows(table: etree._Element) -> RawRows:
    """Yield each row. A cell that spans rows is repeated in each, and one that spans columns fills the first."""
    spanning: dict[int, tuple[int, str]] = {}  # This gives the last row and the text of such a cell, by column.
    for row, element in enumerate(table.iter("tr"), 1):
        texts = {column: text for column, (last_row, text) in spanning.items() if row <= last_row}
        column = 0
        for cell in element.iterchildren("td", "th"):
            text = re.sub(r"[ \t\r\n]+", " ", _all_text(cell)).replace("\u2028", "\n").strip()
            while column in texts:
                column += 1
            for covered in range(column, min(column + _count(cell, "colspan", 1), limits.COLUMNS + 1)):
                texts[covered] = text if covered == column else ""
                spanning[covered] = (row + _count(cell, "rowspan", 1) - 1, texts[covered])
        yield row, _as_cells(texts), RowSpan.ONE_LINE


def _find_xml_sheets(file: InputFile) -> RowReaders:
    root = parse_xml(file.read_bytes())
    percent_styles = {
        style.get(f"{_SPREADSHEET}ID")
        for style in root.iter("{*}Style")
        for number_format in style.iter("{*}NumberFormat")
        if number_format.get(f"{_SPREADSHEET}Format", "").endswith(("%", "Percent"))
    }
    return {
        sheet.get(f"{_SPREADSHEET}Name", str(number)): partial(_xml_rows, sheet, percent_styles)
        for number, sheet in enumerate(root.iter("{*}Worksheet"), 1)
    }


def _xml_rows(sheet: etree._Element, percent_styles: set[str | None]) -> RawRows:
    for row, element in _numbered(sheet.iter("{*}Row")):
        cells = _numbered(element.iterchildren("{*}Cell"))
        texts = {column - 1: _xml_cell_text(cell, percent_styles) for column, cell in cells}
        yield row, _as_cells(texts), RowSpan.ONE_LINE


def _numbered(elements: Iterable[etree._Element]) -> Iterator[tuple[int, etree._Element]]:
    """Yield rows or cells with their numbers. Blank ones are left out of the XML, and the next states its number."""
    number = 0
    for element in elements:
        number = _count(element, f"{_SPREADSHEET}Index", number + 1)
        yield number, element
        number += _count(element, f"{_SPREADSHEET}MergeAcross", 0)


def _xml_cell_text(cell: etree._Element, percent_styles: set[str | None]) -> str:
    data = cell.find("{*}Data")
    if data is None:
        return ""
    text = _all_text(data)
    if data.get(f"{_SPREADSHEET}Type") == "Number" and re.fullmatch(r"-?\d{0,15}\.?\d([Ee][-+]?\d+|\d{0,20})", text):
        if cell.get(f"{_SPREADSHEET}StyleID") in percent_styles:
            return as_percentage(float(text))
        return text if text.isdigit() else as_text(float(text))
    return text[:10] if data.get(f"{_SPREADSHEET}Type") == "DateTime" else text


def _all_text(element: etree._Element) -> str:
    return "".join(map(str, element.itertext()))


def _count(element: etree._Element, attribute: str, default: int) -> int:
    """Return the attribute as a positive number, or else the default."""
    text = element.get(attribute, "").strip()
    return int(text) if re.fullmatch(r"[1-9][0-9]{0,8}", text) else default


def _as_cells(texts: dict[int, str]) -> list[str]:
    """Return a row's texts in the order of their columns. A row that is too wide is cut just past the limit."""
    return [texts.get(column, "") for column in range(min(max(texts, default=-1), limits.COLUMNS) + 1)]
