"""This module reads news stories that each have a file of their own, as plain text, a web page, NITF or JSON."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from lxml import etree

from dealgraph.errors import InputError
from dealgraph.ingest import limits
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.files.input_files import InputFile, starts_with
from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.files.xml_parsing import parse_xml
from dealgraph.ingest.formats import json_stories, web_page_dates
from dealgraph.ingest.formats.story_days import DAY, find_day
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.text import cleaning
from dealgraph.ingest.word_list_loader import load_word_lists
from dealgraph.runtime import progress

LAYOUT = Layout("text, HTML or NITF", "news", growing=True)
NO_DATE = "no date. Put one such as 2019-10-25 in the file's name, or in a first line `Date: ...`"
_FIELDS = ("file", "id", "date", "title", "body", "url", "publisher", "problem")
_FILES_AT_ONCE = 500
_LONGEST_TITLE = 200

_FIELD_BY_LABEL: dict[str, str] = load_word_lists(__package__, "single_stories.toml")["labels"]
_LABELLED_LINE = re.compile(rf"(?i)(?:--\s*)?({'|'.join(_FIELD_BY_LABEL)})\s*:\s*(.*)")
_DAY_IN_PATH = re.compile(r"(?<![0-9A-Za-z])((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")
# A dateline starts a story, as in `LONDON, Oct 25, 2019 (Reuters) - `.
_DATELINE = re.compile(rf"[A-Z][A-Za-z ,./()-]{{2,60}}?({DAY.pattern})[^\n]{{0,30}}?(?:--|[–—]| - )")

StoryRow = dict[str, str | None]  # This is one row of a batch, with any of `_FIELDS`.


def is_markup(head: bytes) -> bool:
    """Return whether a file starts as HTML or NITF does."""
    return starts_with(head, b"<") and bool(re.search(rb"(?i)<(nitf|html|body|p)\b", head))


def is_json_name(name: str) -> bool:
    return bool(re.search(r"(?i)\.json(\.gz|\.xz|\.bz2)?$", name))


def read(files: Sequence[InputFile], options: ReadOptions) -> Iterator[UnparsedRows]:
    """Yield batches that have a row for each file."""
    with progress.step("Stories read", len(files)) as advance:
        for start in range(0, len(files) or 1, _FILES_AT_ONCE):
            numbered_files = enumerate(files[start : start + _FILES_AT_ONCE], start + 1)
            rows = [{"row": row, **read_story(file, options)} for row, file in numbered_files]
            advance(len(rows))
            yield UnparsedRows.from_rows(rows, _FIELDS)


def read_story(file: InputFile, options: ReadOptions, *, dated_by_folder: bool = True) -> StoryRow:
    """Return the fields of the story in a file, or a `problem`.

    A story that states no date takes one from its file's name or, if `dated_by_folder`, from its URL or its folders.
    The time at which a file was saved is no evidence of when its story became public.
    """
    try:
        fields = _parse_file(replace(file), options)  # It gets a copy, so that the bytes it caches are let go.
    except InputError as error:
        return {"file": file.label, "problem": str(error).rstrip(".")}
    path = PurePosixPath(file.path.as_posix(), file.member)
    paths = [path.name]
    if dated_by_folder:
        paths.append(fields.get("url") or "")
        if not is_json_name(file.label):  # A crawler names its folders for the day of download.
            paths.append("/".join(path.parts[-5:]))
    fields["date"] = fields.get("date") or _day_in_paths(paths)
    if not fields["date"]:
        fields["problem"] = NO_DATE
    return {name: value or None for name, value in fields.items() if name in _FIELDS} | {"file": file.label}


def _day_in_paths(paths: list[str]) -> str | None:
    """Return the last day in the first of the paths that has any."""
    for path in paths:
        if days := _DAY_IN_PATH.findall(path):
            year, _, month, day = days[-1]
            return f"{year}-{month}-{day}"
    return None


def _parse_file(file: InputFile, options: ReadOptions) -> StoryRow:
    if is_json_name(file.label):
        return json_stories.read_fields(file, options) or {}
    if re.search(rb"<nitf\b", file.head) and is_markup(file.head):
        return _parse_nitf(file.read_bytes(limits.PAGE_BYTES))
    text = file.read_text(options.encoding, limits.PAGE_BYTES)
    if "\0" in text:
        raise InputError("it holds binary data.")
    if is_markup(text[: 2**16].encode()) and (root := cleaning.parse_html(text)) is not None:
        return _parse_web_page(root)
    return _parse_plain_text(text)


def _parse_plain_text(text: str) -> StoryRow:
    """Split text into its headline and body. Lines such as `Date: ...`, or a date alone, may stand by the headline."""
    lines = text.strip().splitlines()
    fields: StoryRow = {}
    body_start = 0
    for line in map(str.strip, lines[:20]):
        next_line = lines[body_start + 1].strip() if body_start + 1 < len(lines) else ""
        if labelled := _LABELLED_LINE.fullmatch(line):
            fields.setdefault(_FIELD_BY_LABEL.get(labelled[1].lower(), ""), labelled[2].strip("\"' "))
        elif (day := DAY.search(line)) and len(line) - len(day[0]) < 25 and not re.search(r"[a-z]{3} [a-z]{3}", line):
            fields.setdefault("date", day[0])
        elif line.strip("-=* "):
            if "title" in fields or _starts_body(line, next_line):
                break
            fields["title"] = line.lstrip("# ")
        body_start += 1
    body = "\n".join(lines[body_start:])
    stated_date = find_day(fields.get("date")) or fields.get("date")
    dateline = _DATELINE.match(body)
    return fields | {"body": body, "date": stated_date or (dateline[1] if dateline else None)}


def _starts_body(line: str, next_line: str) -> bool:
    """Return whether a line reads as the start of a story's prose, and not as its headline."""
    is_long_sentence = line.endswith((".", ",")) and len(line) > 80
    runs_on = next_line[:1].islower() and not _LABELLED_LINE.match(next_line)
    return len(line) > _LONGEST_TITLE or is_long_sentence or runs_on or bool(_DATELINE.match(line))


def _first_text(root: etree._Element, *xpaths: str) -> str | None:
    """Return the text at the first of the XPaths that has any."""
    return next(filter(None, (web_page_dates.text_at(root, xpath) for xpath in xpaths)), None)


def _parse_web_page(root: etree._Element) -> StoryRow:
    metadata = {
        (meta.get("property") or meta.get("name") or meta.get("itemprop") or "").lower(): meta.get("content")
        for meta in root.iter("meta")
    }
    main = _find_story_element(root)
    # The site's own name ends the title of the window, and may be the page's first heading.
    window_title = re.split(r" [|–—-] (?!.* [|–—-] )", _first_text(root, "//title") or "")[0]
    title = (
        _first_text(main, "self::*[not(self::html)]//h1")
        or metadata.get("og:title")
        or _first_text(root, "(//h1)[last()]")
        or window_title
    )
    date_texts = web_page_dates.find_date_texts(root, main, title)
    url = _first_text(root, "//link[@rel='canonical']/@href[starts-with(., 'http')]") or metadata.get("og:url")
    etree.strip_elements(main, "h1", "time", with_tail=False)
    prose = _parse_plain_text(
        f"Title: {title}\n{cleaning.to_plain_text(cleaning.element_text(main))}".replace("\n", "\n\n")
    )
    # Text that names no whole day comes last. It is then read as a month or a year, or its story is rejected.
    day = next(filter(None, [*map(find_day, date_texts), prose["date"], *date_texts]), None)
    return {"title": title, "url": url, "publisher": metadata.get("og:site_name"), "body": prose["body"], "date": day}


def _find_story_element(root: etree._Element) -> etree._Element:
    """Return the element with the most text among those that are marked as a story, or else the whole page."""
    articles = (tag for tag in root.iter("article") if not list(tag.iterancestors("aside", "nav", "footer")))
    candidates = root.findall(".//*[@itemprop='articleBody']") or list(articles) or list(root.iter("main"))
    return max(candidates, key=lambda element: sum(map(len, element.itertext())), default=root)


def _parse_nitf(content: bytes) -> StoryRow:
    root = parse_xml(content)
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname
    # The New York Times repeats the lead in blocks of its own.
    blocks = root.findall(".//block[@class='full_text']") or root.findall(".//body.content")
    date_xpaths = ("//pubdata/@date.publication", "//date.issue/@norm", "//date.release/@norm", "//story.date/@norm")
    date_text = _first_text(root, *date_xpaths, "//story.date")
    return {
        "id": _first_text(root, "//doc-id/@id-string"),
        "date": find_day(date_text) or date_text,
        "title": _first_text(root, "//hedline/hl1", "//head/title"),
        "body": "\n\n".join(map(cleaning.element_text, blocks)),
        "url": _first_text(root, "//pubdata/@ex-ref"),
        "publisher": _first_text(root, "//pubdata/@name", "//doc-id/@regsrc", "//doc.copyright/@holder"),
    }
