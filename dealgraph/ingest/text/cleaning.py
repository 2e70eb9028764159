"""A story as it was saved to plain text, with a paragraph on each line."""

import html
import re
import unicodedata
from itertools import pairwise

from lxml import etree

# Not any `<P>` or `<BR>`: wires write tickers that way.
_HTML = re.compile(r"</[A-Za-z][\w:]*\s*>|<(?:p|br|div|li)\s*/?>|<[A-Za-z]+\s+[\w-]+\s?=|<BR ?/>")
_TICKER = re.compile(r"<([A-Z][A-Za-z0-9]{0,7}\.[A-Z]{1,2}|[A-Z]{3,5})>")
_ENTITY = re.compile(r"&(?:#\d+|#x[0-9a-fA-F]+|[A-Za-z]+);")
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u00ad\u200b\ufeff®™]")
_MARKS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "\xa0": " ", "\u2009": " ", "\u202f": " ", "‑": "-"})
_FURNITURE_TAG = re.compile("head|(no)?script|style|template|nav|header|footer|aside|button|select|svg|iframe|figure")
_FURNITURE_CLASS = re.compile(
    r"(?i)(?:^|\s)(?:\w+[-_]+)?(?:share|sharing|social|related|recommended|comments?|cookies?|newsletter|subscribe|"
    r"promo|advert\w*|ads?|sidebar|breadcrumbs?|nav|navbar|menu|footer|byline|trending)(?![a-z])"
)
_BLOCK = re.compile("p|div|br|li|tr|h[1-6]|blockquote|section|article|table|ul|ol|dd|dt|pre|hl2")
_WRAPPED = range(40, 101)  # the lengths of lines that a program broke


def parse_html(markup: str) -> etree._Element | None:
    kept = _TICKER.sub(lambda m: m[0] if f"</{m[1]}>" in markup[m.end() :][:5000] else f"&lt;{m[1]}&gt;", markup)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    return etree.fromstring(kept.encode(), parser)


def prose(root: etree._Element) -> str:
    """The text of an element, less what a page puts around a story."""
    whole = sum(map(len, root.itertext()))
    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = str(element.tag).rpartition("}")[2]
        pieces.append("\n\n" if _BLOCK.fullmatch(tag) else "\t" if tag in ("td", "th") else "")
        if event == "end":
            pieces.append(re.sub(r"\s+", " ", element.tail or "") if element is not root else "")
        elif element is not root and _is_furniture(element, tag, whole):
            walk.skip_subtree()
        else:
            pieces.append(element.text or "" if tag == "pre" else re.sub(r"\s+", " ", element.text or ""))
    return "".join(pieces)


def _is_furniture(element: etree._Element, tag: str, whole: int) -> bool:
    if _FURNITURE_TAG.fullmatch(tag):
        return True
    named = _FURNITURE_CLASS.search(f"{element.get('class', '')} {element.get('id', '')}"[:500])
    # A wrapper of the whole story may have a class such as `with-sidebar`.
    return bool(named) and 2 * sum(map(len, element.itertext())) < whole


def plain(text: str) -> str:
    if "<" in text and _HTML.search(text) and (root := parse_html(_UNSEEN.sub("", text))) is not None:
        text = prose(root)
    text = _UNSEEN.sub("", _ENTITY.sub(lambda match: html.unescape(match[0]), text))
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_MARKS)
    lines = text.splitlines()
    pieces = lines[:1]
    for line, following in pairwise(lines):
        pieces += [" " if _continues(line, following) else "\n", following]
    paragraphs = (re.sub(r" {3,}|\t", "\t", part.strip()).replace("  ", " ") for part in "".join(pieces).split("\n"))
    return "\n".join(filter(None, paragraphs))


def _continues(line: str, following: str) -> bool:
    if not line.strip() or not following.strip() or following.startswith(("  ", "\t")):
        return False
    if following[0].islower():
        return True
    if line[-1].isdigit() and following[-1].isdigit():  # rows of a table
        return False
    return len(line) in _WRAPPED or (len(line) < _WRAPPED.start and len(following) in _WRAPPED and line[-1].isalpha())


def headline(text: str) -> str:
    return " ".join(plain(text).split())
