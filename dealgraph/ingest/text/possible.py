"""Spans that name a company only if one is known by that name. They let a later list relink a story unread."""

from collections.abc import Iterator, Sequence, Set

from dealgraph.ingest.text import cues, english, kinds, lexicon, phrases
from dealgraph.ingest.text.evidence import ORDINARY, POSSIBLE
from dealgraph.ingest.text.kinds import Kind
from dealgraph.ingest.text.lexicon import GENERIC, SMALL_WORDS
from dealgraph.ingest.text.page import Page
from dealgraph.ingest.text.phrases import Phrase
from dealgraph.ingest.text.roster import Entry, Roster, spelling
from dealgraph.ingest.text.usage import NEVER_A_COMPANY, stands_for

Found = tuple[int, int, str, str | None, str]  # start, end, name, ticker, evidence


def names(page: Page, unsure: Sequence[Phrase], inferred: Sequence[Phrase], people: Set[str]) -> Iterator[Found]:
    """A short name may also stand for a longer one that came before it, so it gets a span for that too."""
    longer, in_doubt = Roster(), {name.start for name in unsure}
    for name in sorted([*unsure, *inferred], key=lambda name: (name.start < page.body, name.start)):
        if name.start in in_doubt:
            for part in _starts(page, name):
                yield from _readings(page, part, people)
        elif owns := name.tokens[-1].owns:  # `Macy's profit`
            yield name.start, name.end + owns, page.text[name.start : name.end + owns], None, POSSIBLE
        entry = longer.find(name.words, capitals=page.is_acronym(name))
        if entry and spelling(name.words) != spelling(entry.stem):
            if stands_for(page, name, entry, people):
                yield name.start, name.end, entry.name, None, POSSIBLE
        elif len(name.words) > 1 and not page.in_headline(name.start) and ends(page, name, people):
            owning = name.end + name.tokens[-1].owns
            end = owning if cues.ends(page.read, owning) else name.end
            longer.enter(Entry(page.text[name.start : end], name.words, POSSIBLE))


def _starts(page: Page, name: Phrase) -> Iterator[Phrase]:
    """The name, and each rest of it that could be a name by itself."""
    yield name
    if name.after_role or kinds.of(name.words, name.stem) in (Kind.PERSON, Kind.OTHER):
        return
    tokens = name.tokens
    for at in range(1, len(tokens)):
        opens = at == 1 and page.begins_sentence(name.start) and kinds.is_ordinary(tokens[0].key)
        if tokens[at].key not in (",", "and") and (
            opens or tokens[at - 1].key == "and" or page.in_headline(name.start)
        ):
            yield phrases.phrase(tokens[at:])


def _readings(page: Page, name: Phrase, people: Set[str]) -> Iterator[Found]:
    written = page.text[name.start : name.end]
    found = ends(page, name, people)
    how = ORDINARY if found and _is_bare_word(page, name) else POSSIBLE
    yield from ((name.start, end, page.text[name.start : end], None, how) for end in found)
    if found and page.is_acronym(name) and cues.is_quoted(page.read, name.end):
        yield name.start, name.end, written, written, POSSIBLE
    if (end := cues.number_end(page.read, name.end)) and kinds.of(name.words, name.stem) is Kind.UNKNOWN:  # `Fund 101`
        yield name.start, end, page.text[name.start : end], None, ORDINARY


def like_institutions(page: Page, bodies: Sequence[Phrase]) -> Iterator[Found]:
    """`Western Union` and `State Street` read as institutions, but take no article."""
    for name in bodies:
        if len(name.words) > 1 and name.words[-1] in lexicon.WEAK_INSTITUTIONS and not page.follows_article(name):
            yield name.start, name.end, page.text[name.start : name.end], None, ORDINARY


def lone_tickers(page: Page, name_ends: Set[int]) -> Iterator[Found]:
    for before, (symbol, start, end) in page.tickers.items():
        if name_ends.isdisjoint(range(before - 2, before + 1)):
            yield start, end, symbol, symbol, POSSIBLE


def ends(page: Page, name: Phrase, people: Set[str]) -> list[int]:
    """Where a known company's name could end, if it began this one: `Arvo` in `Arvo Cloud Summit`."""
    kind = kinds.of(name.words, name.stem)
    if kind is Kind.PLACE or name.after_role or (len(name.words) == 1 and name.words[0] in people):
        return []
    if kind is Kind.PERSON and cues.is_person(page.read, name.start, name.end):
        return []
    if cues.names_an_index(page.read, name.end) or (page.is_acronym(name) and page.follows_article(name)):
        return []
    if name.words[0] in lexicon.places() and cues.describes_a_firm(page.read, name.end):  # `U.S. Oil company`
        return []
    found = []
    for length in range(1, len(name.tokens) + 1):
        part, whole = phrases.phrase(name.tokens[:length]), length == len(name.tokens)
        last = part.tokens[-1]
        if not whole and (kind is Kind.PERSON or last.key == "," or last.key in SMALL_WORDS):
            continue
        halved = not whole and name.tokens[length].key == "and"
        if not (whole or halved or kinds.is_distinctive(part.words) or page.in_headline(name.start)):
            continue
        if kinds.of(part.words, part.stem) in (Kind.PLACE, Kind.OTHER):
            continue
        if length == 1 and kinds.is_ordinary(last.key) and not ((whole or halved) and _is_proper(page, part)):
            continue
        if len(spelling(part.words)) > 1:
            found += [part.end, part.end + last.owns] if last.owns else [part.end]
    return found


def _is_proper(page: Page, name: Phrase) -> bool:
    """Whether an ordinary word is used as a name: `shoppers at Target`, `Target said`."""
    if name.words[0] in GENERIC or name.words[0] in english.stop_words():
        return False
    if page.read[name.start].islower():
        return False
    if cues.strength(page.read, name.start, name.end) > page.in_headline(name.start):
        return True
    if kinds.is_plural(name.words[0]) and (page.begins_sentence(name.start) or page.in_headline(name.start)):
        return False
    if page.begins_sentence(name.start):
        return cues.is_subject(page.read, name.end)
    return not page.in_headline(name.start) or cues.is_counterparty(page.read, name.start, name.end)


def is_proper_by(page: Page, name: Phrase, label: str) -> bool:
    """The same, once the model has given its `label`. It takes most names that it has not met for people's."""
    if page.begins_sentence(name.start):
        return label in ("ORG", "PERSON") or page.read.startswith(" said", name.end)
    return label not in NEVER_A_COMPANY


def _is_bare_word(page: Page, name: Phrase) -> bool:
    word = len(name.words) == 1 and kinds.is_ordinary(name.words[0])
    return word and not cues.strength(page.read, name.start, name.end) and not page.read.startswith(" said", name.end)
