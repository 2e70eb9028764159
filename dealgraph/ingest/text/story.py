"""Finds the companies of one story, by rules. What those leave open becomes a question for the model."""

import re
from itertools import takewhile
from typing import NamedTuple

from dealgraph.ingest.text import cues, cutting, kinds, lexicon, phrases, possible, usage
from dealgraph.ingest.text.evidence import INFERRED, NAMED
from dealgraph.ingest.text.kinds import Kind
from dealgraph.ingest.text.lexicon import FORMS, GENERIC
from dealgraph.ingest.text.page import Page
from dealgraph.ingest.text.phrases import Phrase, Token
from dealgraph.ingest.text.roster import Entry, Roster, initials, spelling

_USES_ASKED = 2  # of one name


class Span(NamedTuple):
    start: int
    end: int
    sentence: int
    name: str
    ticker: str | None
    evidence: str


class Story:
    def __init__(self, text: str) -> None:
        self._page = Page(text)
        self._roster = Roster()
        self._people: set[str] = set()  # their surnames
        self._bodies: set[str] = set()  # names and acronyms of organisations that are no companies
        self._found: dict[int, tuple[Phrase, Entry]] = {}  # by start
        self._all = self._open = self._phrases()
        self._enter_named()
        self._enter_from_headlines()
        self._resolve()
        self._asked = self._infer()
        self._doubted = self._ordinary_words()

    def _phrases(self) -> list[Phrase]:
        """Those of the body first: it gives names in full, and in their proper case."""
        page, seen = self._page, set[tuple[str, ...]]()
        runs = sorted(phrases.runs(page.read), key=lambda run: run[0].start < page.body)
        return [name for run in runs for name in cutting.names(page.read, run, seen)]

    def _enter(self, name: Phrase, evidence: str) -> None:
        page, end, owns = self._page, name.end, name.tokens[-1].owns
        if owns and name.words[-1] not in GENERIC and (end + owns in page.tickers or cues.ends(page.read, end + owns)):
            end += owns  # `Macy's said`
        written = re.sub(r"(?<=\w\w)\.$", "", page.text[name.start : end])
        entry = self._roster.enter(Entry(written, name.stem, evidence), name.words[len(name.stem) :])
        self._add(name, entry)
        short = cues.short_form(page.read, end)
        if short and short[0] == written[0] and short.lower() not in lexicon.places():
            self._roster.abbreviate(short, entry)

    def _add(self, name: Phrase, entry: Entry) -> None:
        self._found[name.start] = name, entry
        ticker = self._page.ticker(name)
        if ticker and usage.owns_ticker(self._page, name, entry):
            entry.ticker, entry.evidence = entry.ticker or ticker, NAMED
            if len(ticker) > 2 and not kinds.is_ordinary(ticker.lower()):
                self._roster.abbreviate(ticker, entry)

    def _enter_named(self) -> None:
        """The names that show by themselves that they are companies'."""
        page, formless = self._page, []
        for name in (name for name in self._open if not page.in_headline(name.start)):
            kind = kinds.of(name.words, name.stem)
            if kind is Kind.COMPANY:
                self._enter(name, NAMED)
            elif page.is_marked(name) or (page.ticker(name) and kind is not Kind.OTHER):
                formless.append(name)
            elif kind is Kind.OTHER or cues.is_institution(page.read, name.start, name.end):
                short = cues.short_form(page.read, name.end) or ""
                self._bodies.update(
                    (spelling(name.words), initials(name.words), initials(name.words[1:]), short.lower())
                )
            elif kind is Kind.PERSON or (kind is Kind.UNKNOWN and usage.is_person(page, name)):
                self._people.add(name.words[-1])
            elif kind is Kind.TRADE and usage.is_trade_name(page, name):
                formless.append(name)
            elif page.follows_article(name) and page.is_acronym(name) and cues.ends(page.read, name.end):
                self._bodies.add(name.words[0])  # `the ABC said`: a company takes no article
        for name in sorted(formless, key=lambda name: -len(name.words)):
            if known := self._roster.find(name.words):
                self._add(name, known)
            else:
                self._enter(name, NAMED)

    def _enter_from_headlines(self) -> None:
        """First a legal form shows a company that the body lacks. Then comes what the body names, then tickers."""
        page, taken = self._page, set[int]()
        inside = [name for name in self._open if page.in_headline(name.start)]
        for name in inside:
            if kinds.of(name.words, name.stem) is Kind.COMPANY and not self._roster.has_part_of(name.stem):
                self._enter(name, NAMED)
                taken.update(token.start for token in name.tokens)
        for tokens in page.headline_words():
            for at, token in enumerate(tokens):
                if token.start not in taken and token.key not in ("and", "the"):
                    free = takewhile(lambda word: word.start not in taken, tokens[at : at + phrases.MOST_WORDS])
                    taken.update(word.start for word in self._match(list(free)))
        overlapping = {name.start for name in inside if any(token.start in taken for token in name.tokens)}
        self._open = [name for name in self._open if name.start not in overlapping]
        for name in (name for name in inside if name.start not in overlapping):
            kind = kinds.of(name.words, name.stem)
            if kind is Kind.COMPANY or (page.ticker(name) and kind is not Kind.OTHER) or page.is_marked(name):
                self._enter(name, NAMED)

    def _match(self, tokens: list[Token]) -> list[Token]:
        """Add the longest start of a headline's `tokens` that is a company of the roster, and return it."""
        keys = [token.key for token in tokens]
        entry, stem = self._roster.find_start(keys)
        if not entry:
            return []
        length = stem
        while length < len(keys) and (keys[length] in FORMS or keys[length : length + 2] == ["and", "co"]):
            length += 1
        name = phrases.phrase(tokens[:length])
        if stem < length or self._page.ticker(name) or usage.stands_for(self._page, name, entry, self._people):
            self._add(name, entry)
            return tokens[:length]
        return []

    def _resolve(self) -> None:
        """Settle the open names that are short forms of the companies entered so far."""
        rest = []
        for name in (name for name in self._open if name.start not in self._found):
            entry = self._roster.find(name.words, capitals=self._page.is_acronym(name))
            if not entry and self._page.in_headline(name.start) and self._match(list(name.tokens)):
                continue
            if not entry:
                rest.append(name)
            elif usage.stands_for(self._page, name, entry, self._people):
                self._add(name, entry)
        self._open = [name for name in rest if spelling(name.words) not in self._bodies]

    def _infer(self) -> list[tuple[Phrase, int]]:
        """Enter the names that their context proves. Returns those that it only suggests, and how strongly."""
        page = self._page
        uses: dict[tuple[str, ...], list[tuple[Phrase, int]]] = {}
        for name in self._open:
            kind = kinds.of(name.words, name.stem)
            if kind in (Kind.PLACE, Kind.OTHER) or name.after_role or len(spelling(name.words)) < 2:
                continue
            if len(name.words) == 1 and name.words[0] in self._people:
                continue
            strength = cues.strength(page.read, name.start, name.end)
            coined = kinds.is_coined(name.words)
            if page.in_headline(name.start):
                if usage.is_proven_by_headline(page, name, kind, strength):
                    self._enter(name, INFERRED)
            elif not kinds.is_distinctive(name.words) and not (strength == 2 and len(name.words) > 1):
                continue
            elif strength == 2 and coined and len(name.words) == 1 and not page.is_acronym(name):
                self._enter(name, INFERRED)
            elif strength or (kind is not Kind.PERSON and usage.may_be_company(page, name)):
                uses.setdefault(name.words, []).append((name, strength))
        asked = (sorted(found, key=lambda use: -use[1])[:_USES_ASKED] for found in uses.values())
        # With no cue at all, the model takes nearly every acronym for an organisation.
        telling = (found for found in asked if found[0][1] or not page.is_acronym(found[0][0]))
        return [use for found in telling if not self._roster.find(found[0][0].words) for use in found]

    def _ordinary_words(self) -> list[Phrase]:
        """The first use of each open name that is an ordinary word, such as `Target`, with nothing to vouch for it."""
        page, found = self._page, dict[str, Phrase]()
        for name in (name for name in self._open if len(name.words) == 1 and not page.in_headline(name.start)):
            if kinds.is_ordinary(name.words[0]) and possible.ends(page, name, self._people):
                found.setdefault(name.words[0], name)
        return [name for name in found.values() if cues.strength(page.read, name.start, name.end) < 2]

    def questions(self) -> list[tuple[str, int, int]]:
        """For `english.labels`."""
        return [self._page.snippet(name) for name in (*(name for name, _ in self._asked), *self._doubted)]

    def spans(self, labels: list[str]) -> list[Span]:
        """All mentions, given the model's answers to `questions`."""
        page = self._page
        votes: dict[tuple[str, ...], list[tuple[Phrase, int, str]]] = {}
        for (name, strength), label in zip(self._asked, labels, strict=False):
            votes.setdefault(name.words, []).append((name, strength, label))
        for words, cast in sorted(votes.items(), key=lambda item: -len(item[0])):
            (name, strength, _), said = cast[0], [label for _, _, label in cast]
            if usage.is_company_by(page, name, strength, said) and not self._roster.find(words):
                self._enter(name, INFERRED)
        self._resolve()
        answers = zip(self._doubted, labels[len(self._asked) :], strict=True)
        refused = {name.words for name, label in answers if not possible.is_proper_by(page, name, label)}
        found = [(name.start, name.end, e.name, e.ticker, e.evidence) for name, e in self._found.values()]
        unsure = [name for name in self._open if name.words not in refused]
        inferred = [name for name, entry in self._found.values() if entry.evidence == INFERRED]
        found += possible.names(page, unsure, inferred, self._people)
        bodies = [name for name in self._all if kinds.of(name.words, name.stem) is Kind.OTHER]
        found += possible.like_institutions(page, [name for name in bodies if name.start not in self._found])
        found += possible.lone_tickers(page, {end for _, end, *_ in found})
        found.sort(key=lambda span: span[:2])
        return [Span(start, end, page.sentence(start), name, ticker, how) for start, end, name, ticker, how in found]
