"""Company names reduced to what identifies them."""

import re
import unicodedata
from collections.abc import Set
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from dealgraph.ingest.identity import vocabulary

_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "’": "'", "™": "", "®": ""})
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[^\s!-*,-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u205e\u3001-\u3011]+")  # all but punctuation; + stays
_DOT_COM = re.compile(r"\.com\b")
_FILLERS = frozenset({"the", "and", "+"})
_BRACKETED = re.compile(r"(.+?)\s*\((.+)\)")
_FORMERLY = re.compile(r"(?i)(formerly( known as)?|f/?k/?a|d/?b/?a|a\.?k\.?a\.?|now)\s+(.+)")
_LONGEST_FORM = 6  # words: `S. A. de C. V.`


class Name(NamedTuple):
    words: tuple[str, ...]  # without legal forms
    forms: frozenset[str]  # their families
    core: str  # the words run together, so that spacing does not count
    full: str  # the same with the forms


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_LETTERS))).lower()


@cache
def _forms() -> dict[str, str]:
    return {fold(form): family for form, family in vocabulary.legal_forms().items()}


@cache
def _form_starts() -> frozenset[str]:
    return frozenset(form[: at + 1] for form in vocabulary.LEADING_FORMS for at in range(len(form)))


@cache
def _form_ends() -> frozenset[str]:
    return frozenset(form[at:] for form in _forms() for at in range(len(form)))


def _strip_forms(words: list[str]) -> tuple[list[str], list[str]]:
    """The words between the legal forms, and the forms. A name is never stripped to nothing."""
    known, found = _forms(), []
    for length in range(min(_LONGEST_FORM, len(words) - 1) if words[0] in _form_starts() else 0, 0, -1):
        if (form := "".join(words[:length])) in vocabulary.LEADING_FORMS:
            words, found = words[length:], [form]
            break
    if words[-1] not in _form_ends():  # as for most names
        return words, found
    length = min(_LONGEST_FORM, len(words) - 1)
    while length > 0:
        form = "".join(words[-length:])
        # Single letters before a short form are one run of initials: `A.B.C. Co`, but not `U.S.A.`
        in_initials = len(form) == length and len(words[-length - 1]) == 1
        if form in known and not in_initials:
            words = words[:-length]
            found.append(form)
            length = min(_LONGEST_FORM, len(words) - 1)
        else:
            length -= 1
    return words, found


@lru_cache(maxsize=2**18)
def parse(text: str) -> Name:
    folded = fold(text)
    written = _WORD.findall(folded.replace("'", ""))
    if ".com" in folded and _DOT_COM.search(folded):
        written = [".com" if word == "com" else word for word in written]  # `Via.com` is not `Viacom`
    kept = [word for word in written if word not in _FILLERS]
    if len(kept) == 1 and kept[0] in _forms():  # `The Limited` is not `Limited`
        kept = written
    words = kept or written or [folded.strip()]
    words, forms = (words, []) if text.endswith(" Spa") else _strip_forms(words)  # a bath, not an S.p.A.
    if len(words) > 1:
        words = [vocabulary.ABBREVIATIONS.get(word, word) for word in words]
    # `Fund 1 01` is not `Fund 101`, nor `Web 2.0` the same as `Web 20`.
    core = "".join(words)
    if not core.isalpha():
        core = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))
    families = frozenset(_forms()[form] for form in forms)
    if len(families) > 1:  # in `Arvo Company plc` and `Arvo GmbH & Co`, the other form is the telling one
        families -= {vocabulary.ENGLISH}
    return Name(tuple(words), families, core, " ".join([core, *forms]))


def clash(one: Set[str], other: Set[str]) -> bool:
    """Both say something, and nothing in common."""
    return bool(one and other and one.isdisjoint(other))


def same(one: Name, other: Name) -> bool:
    return one.core == other.core and not clash(one.forms, other.forms)


def initials(name: Name) -> str:
    return "".join(word[0] for word in name.words if word != "of") if len(name.words) > 1 else ""


def spellings(text: str) -> list[str]:
    """`text`, and the names within it: `IBM (International Business Machines)`, `Arvo (formerly Orva)`."""
    if text.endswith(")") and (match := _BRACKETED.fullmatch(text)):
        outer, inner = parse(match[1]), parse(match[2])
        if former := _FORMERLY.fullmatch(match[2]):
            return [text, match[1], former[3]]
        if len(outer.core) > 2 and outer.core == initials(inner):
            return [text, match[1], match[2]]
        if len(inner.core) > 2 and inner.core == initials(outer):
            return [text, match[1]]
    return [text]


def distinctive(words: tuple[str, ...]) -> list[str]:
    return [word for word in words if word not in vocabulary.COMMON_WORDS]


def related(one: Name, other: Name) -> bool:
    """Whether two names could be one company's. Too weak to join on, it confirms other evidence."""
    if one.core == other.core or one.core == initials(other) or other.core == initials(one):
        return True
    if re.findall(r"\d+", one.core) != re.findall(r"\d+", other.core):
        return False
    short, long = sorted((one, other), key=lambda name: len(name.core))
    starts_it = any("".join(long.words[:count]) == short.core for count in range(1, len(long.words)))
    same_head = one.words[0] == other.words[0] and len(one.words[0]) > 2 and bool(distinctive(one.words[:1]))
    return (starts_it and bool(distinctive(short.words))) or same_head or fuzz.ratio(one.core, other.core) >= 90
