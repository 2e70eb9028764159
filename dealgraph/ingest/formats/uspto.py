"""This module reads USPTO bulk XML of grants and of applications, version 4 (2005 on).

A file holds whole XML documents end to end, of which only the front pages are read.
"""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl
from lxml import etree

from dealgraph.ingest import limits
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.files.input_files import InputFile, starts_with
from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.files.xml_parsing import safe_parser
from dealgraph.ingest.identity import names

LAYOUT = Layout("USPTO XML", "patents")
_ROOT_TAG = re.compile(rb"<us-patent-(grant|application)\b")
_INDIVIDUAL_ROLES = ("04", "05", "14", "15")  # The other roles of an assignee are those of companies and governments.
_FIELDS = ("id", "date", "title", "assignees", "codes", "earlier_publication", "problem")


def recognises(head: bytes) -> bool:
    """Return whether a file starts as the XML of grants or applications does."""
    return starts_with(head, b"<") and bool(_ROOT_TAG.search(head))


def read(file: InputFile) -> Iterator[UnparsedRows]:
    """Yield the patents as one batch, which is built in parts to save memory."""
    patents = ({"row": row, **_parse_front_page(page)} for row, page in enumerate(_front_pages(file), 1))
    frames = [UnparsedRows.from_rows([], _FIELDS).frame]
    while rows := list(islice(patents, 10_000)):
        frames.append(UnparsedRows.from_rows(rows, _FIELDS).frame)
    yield UnparsedRows(pl.concat(frames))


def _front_pages(file: InputFile) -> Iterator[bytes]:
    """Yield each front page, cut out without its DOCTYPE so that there is no entity to fetch or expand."""
    start_tag = b"<us-bibliographic-data-" + _ROOT_TAG.findall(file.head)[0]  # Attributes may follow it.
    end_tag = start_tag.replace(b"<", b"</") + b">"
    pending = b""
    with file.open() as stream:
        while block := stream.read(2**20):
            *pages, pending = (pending + block).split(end_tag)
            for page in pages:
                yield from (start_tag + part + end_tag for part in page.split(start_tag)[1:])
            start = pending.find(start_tag)
            pending = pending[start:] if start >= 0 else pending[-len(start_tag) :]
            if len(pending) > limits.ROW_CHARACTERS:
                yield pending
                pending = b""
    if pending.startswith(start_tag):
        yield pending


def _parse_front_page(page: bytes) -> dict[str, str | None]:
    """Return a patent's fields, or a `problem`."""
    if len(page) > limits.ROW_CHARACTERS:
        return {"problem": f"the front page is longer than the limit of {limits.ROW_CHARACTERS:,} characters"}
    try:
        root = etree.fromstring(page, safe_parser())
    except etree.XMLSyntaxError as error:
        return {"problem": f"the XML is damaged, or uses an entity, which is never expanded ({error})"}
    title = root.find("invention-title")
    return {
        "id": root.findtext("publication-reference/document-id/doc-number"),
        "date": root.findtext("publication-reference/document-id/date"),
        "title": None if title is None else "".join(map(str, title.itertext())),
        "assignees": "|".join(name.replace(";", ",") for name in _holders(root)),
        "codes": "|".join(_classification_codes(root)),
        "earlier_publication": root.findtext("us-related-documents/related-publication/document-id/doc-number"),
    }


def _holders(root: etree._Element) -> list[str]:
    """Return the organisations that hold the patent. An application often names its holder only as its applicant."""
    assignees = root.findall("assignees/assignee")
    if assignees:
        return list(filter(None, map(_organisation_name, assignees)))
    applicants = root.findall("us-parties/us-applicants/us-applicant")
    owners = (party for party in applicants if party.get("applicant-authority-category") != "legal-representative")
    return list(filter(None, (party.findtext(".//orgname") for party in owners)))


def _organisation_name(assignee: etree._Element) -> str | None:
    """Return an assignee's name, unless it is a person. Filers sometimes put a company's in the fields for a person."""
    if name := assignee.findtext(".//orgname"):
        return name
    parts = list(filter(None, (assignee.findtext(f".//{field}") for field in ("name", "first-name", "last-name"))))
    name = " ".join(dict.fromkeys(parts))
    role = assignee.findtext(".//role", "").zfill(2)
    has_company_role = role not in ("00", *_INDIVIDUAL_ROLES)
    # A role alone proves little, since people with a first and a last name are often given a company's.
    if len(set(parts)) == 1:
        return name if has_company_role or names.parse(name).forms else None
    return name if has_company_role and names.parse(name).forms else None


def _classification_codes(root: etree._Element) -> Iterator[str]:
    """Yield the patent's own codes. Those of the patents that it cites lie deeper in the tree."""
    for path in ("classifications-ipcr/classification-ipcr", "classifications-cpc/*/classification-cpc"):
        for code in root.iterfind(path):
            parts = (code.findtext(part, "") for part in ("section", "class", "subclass", "main-group", "subgroup"))
            yield "{}{}{} {}/{}".format(*parts)
    for code in root.iterfind("classification-ipc/*"):
        # Before 2006 the width is fixed: four characters of subclass, three of group, then the subgroup.
        if fixed_width := re.fullmatch(r"(\w{4})([ \d]{3})(\d+)", (code.text or "").strip()):
            yield f"{fixed_width[1]} {fixed_width[2].strip()}/{fixed_width[3]}"
