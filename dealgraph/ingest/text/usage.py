"""Whether a word that could mean a company does so where it stands."""

import re
from collections.abc import Set

from dealgraph.ingest.text import cues, kinds, lexicon
from dealgraph.ingest.text.english import PART
from dealgraph.ingest.text.kinds import Kind
from dealgraph.ingest.text.lexicon import GENERIC, INSTITUTIONS, NOT_COMPANIES, SMALL_WORDS, UNITS
from dealgraph.ingest.text.page import Page
from dealgraph.ingest.text.phrases import Phrase
from dealgraph.ingest.text.roster import Entry, spelling

NEVER_A_COMPANY = ("GPE", "LOC", "NORP", "FAC", "EVENT", "LAW", "DATE", "LANGUAGE", PART)  # among the model's labels
# `Target prices were cut`
_MODIFIES = re.compile(r"(?i) (?:prices?|rates?|dates?|ranges?)\b| [a-z]+s (?:were|are|have)\b")


def stands_for(page: Page, name: Phrase, entry: Entry, people: Set[str]) -> bool:
    """Whether a short form means the company, and not the place, person or word that it also is."""
    text, read = " ".join(name.words), page.read
    if cues.names_an_index(read, name.end):
        return False
    if text in lexicon.places() or text in NOT_COMPANIES or text in INSTITUTIONS:
        exact = spelling(name.words) == spelling(entry.stem) and text not in lexicon.countries()
        return cues.acts(read, name.end) or (exact and cues.is_subject(read, name.end) and text not in NOT_COMPANIES)
    if len(name.words) > 1:
        return True
    if text in people and (name.after_role or cues.speaks(read, name.end)):
        return False
    if not kinds.is_ordinary(text) or cues.strength(read, name.start, name.end):
        return True
    if page.in_headline(name.start):
        if read[name.start].islower() or _MODIFIES.match(read, name.end):
            return False
        return text not in GENERIC or (not name.start and not read[name.end + 1 : name.end + 2].isupper())
    if text in GENERIC:
        return cues.is_subject(read, name.end) and not read.endswith(("and ", "of "), 0, name.start)
    return not (page.begins_sentence(name.start) and _MODIFIES.match(read, name.end))


def owns_ticker(page: Page, name: Phrase, entry: Entry) -> bool:
    """In `ARVO <ARV> UNIT SOLD` the ticker is the parent's, and the body may name only Arvo Canada."""
    if spelling(name.stem) == spelling(entry.stem) or not page.in_headline(name.start):
        return True
    left_out = entry.stem[len(name.stem) :]
    return not (cues.names_a_unit(page.read, name.end) or any(w in UNITS or w in lexicon.places() for w in left_out))


def is_person(page: Page, name: Phrase) -> bool:
    if cues.acts(page.read, name.end) and not name.after_role:
        return False
    return name.after_role or (
        kinds.is_distinctive(name.words[-1:]) and cues.is_person(page.read, name.start, name.end)
    )


def is_trade_name(page: Page, name: Phrase) -> bool:
    """For a name that ends like a company's. `Financial Systems` may be a heading, and `Big Banks` a subject."""
    words = name.words
    if page.begins_sentence(name.start) and len(words) == 2 and kinds.is_ordinary(words[0]):
        return cues.is_subject(page.read, name.end)
    return kinds.is_distinctive(words) or len(words) > 2 or words[-1] in ("airlines", "airways", "motors")


def may_be_company(page: Page, name: Phrase) -> bool:
    """With no cue, it must at least stand as a company's name does: by itself, and with no article."""
    if (
        len(name.words) > 3
        or page.follows_article(name)
        or page.read.endswith(" its ", 0, name.start)
        or not page.is_about_business
    ):
        return False
    if len(name.words) == 1 and (kinds.is_plural(name.words[0]) or name.words[0] in SMALL_WORDS):
        return False
    return cues.is_subject(page.read, name.end) and (
        len(name.words) == 1 or kinds.is_coined(name.words) or "and" in name.words
    )


def is_company_by(page: Page, name: Phrase, strength: int, labels: list[str]) -> bool:
    """The weaker the cue, the more it takes from the model, which has given a label for each use."""
    if not strength:
        return set(labels) == {"ORG"}
    if "ORG" in labels:
        return True
    unlike = {*NEVER_A_COMPANY, *["PERSON"] * (len(name.words) > 1)}
    return strength == 2 and not page.is_acronym(name) and unlike.isdisjoint(labels)


def is_proven_by_headline(page: Page, name: Phrase, kind: Kind, strength: int) -> bool:
    """The model cannot read capitals, so only the plainest cues count."""
    if page.begins_sentence(name.start) and cues.reports(page.read, name.end):
        return len(name.words) > 1 or kinds.is_distinctive(name.words)
    coined = kinds.is_coined(name.words)
    if kind is Kind.TRADE:
        return coined and page.begins_sentence(name.start)
    proper = coined or (not page.text[name.start : name.end].isupper() and kinds.is_distinctive(name.words))
    return strength == 2 and proper and not cues.acts(page.read, name.end)
