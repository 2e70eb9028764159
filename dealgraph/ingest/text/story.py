"""Finds the companies of one story, by rules. What those leave open becomes a question for the model."""

import re
from bisect import bisect_right
from typing import NamedTuple

from dealgraph.ingest.text import cues, headlines, kinds, lexicon, phrases
from dealgraph.ingest.text.evidence import INFERRED, NAMED, POSSIBLE
from dealgraph.ingest.text.kinds import Kind
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, NOT_COMPANIES, SMALL_WORDS
from dealgraph.ingest.text.phrases import Phrase
from dealgraph.ingest.text.roster import Entry, Roster, spelling

_DEFINED = re.compile(r' ?\((?:the )?"?([A-Z][\w&]{1,15})"?[) ]|, or ([A-Z]{2,6})\b')
_CONTEXT = 28  # characters: the model sees four words to each side


class Span(NamedTuple):
    start: int
    end: int
    sentence: int
    name: str
    ticker: str | None
    evidence: str


class Story:
    """`text` is the title, a line end, and the body."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = cues.sentence_starts(text)
        self._starts = self._starts[bisect_right(self._starts, text.find("\n")) :]
        self._tickers: dict[int, str] = {}  # by where the name before each ends
        self._roster, self._people = Roster(), set[str]()
        self._found: list[tuple[int, int, Entry]] = []
        self._capitalised: list[tuple[int, int]] = []
        self._read = self._prepared()
        self._open = self._without_named(self._phrases())
        self._asked = self._infer()

    def _prepared(self) -> str:
        """The text with furniture and tickers blanked out, and headlines in ordinary case. Offsets stay."""

        def blank(match: re.Match[str]) -> str:
            return "\0" * len(match[0])

        for match in cues.TICKER.finditer(self.text):
            end = match.start() - (self.text[match.start() - 1 : match.start()] == " ")
            self._tickers[end] = next(filter(None, match.groups())).upper().replace(".", "-")
        lines, start = [], 0
        for line in cues.TICKER.sub(blank, cues.FURNITURE.sub(blank, self.text)).split("\n"):
            if headlines.is_capitalised(line, title=not start):
                self._capitalised.append((start, start + len(line)))
                line = headlines.recased(line)
            lines.append(line)
            start += len(line) + 1
        return "\n".join(lines)

    def _in_headline(self, at: int) -> bool:
        line = bisect_right(self._capitalised, (at, len(self.text)))
        return bool(line) and at < self._capitalised[line - 1][1]

    def _begins_sentence(self, at: int) -> bool:
        sentence = bisect_right(self._starts, at)
        start = self._starts[sentence - 1] if sentence else 0
        return (at - start < 80 and not self._read[start:at].strip("\0\t \"'(")) or self._read[at - 1] in '"\t'

    def _phrases(self) -> list[Phrase]:
        """Those of the body first: it gives names in full, and in their proper case."""
        seen: set[tuple[str, ...]] = set()
        runs = sorted(phrases.runs(self._read), key=lambda run: not self._starts or run[0].start < self._starts[0])
        return [name for run in runs for name in phrases.names(self._read, run, seen)]

    def _ticker(self, name: Phrase) -> str | None:
        return self._tickers.get(name.end) or self._tickers.get(name.end + name.tokens[-1].owns)

    def _enter(self, name: Phrase, evidence: str) -> None:
        end = name.end
        if (owns := name.tokens[-1].owns) and (
            end + owns in self._tickers or cues.owns_nothing(self._read, end + owns)
        ):
            end += owns * (name.words[-1] not in FORMS and name.words[-1] not in GENERIC)
        written = self.text[name.start : end]
        if re.search(r"\w\w\.$", written):
            written = written[:-1]
        entry = self._roster.enter(Entry(written, name.stem, evidence), name.words[len(name.stem) :])
        self._add(name, entry)
        if defined := _DEFINED.match(self._read, end):
            short = defined[1] or defined[2]
            if short[0] == written[0] and short.lower() not in lexicon.places():
                self._roster.abbreviate(short, entry)

    def _add(self, name: Phrase, entry: Entry) -> None:
        self._found.append((name.start, name.end, entry))
        if ticker := self._ticker(name):
            self._give_ticker(entry, ticker, name.stem, name.end)

    def _give_ticker(self, entry: Entry, ticker: str, words: tuple[str, ...], end: int) -> None:
        # In `ARVO <ARV> UNIT SOLD` the ticker is the parent's, and the body may name only Arvo Canada.
        of_parent = re.match(
            r"(?i)[\0 ]*(?:'s )?(?:\w+ )?(?:units?|subsidiary|affiliate|venture)\b", self._read[end : end + 40]
        )
        if spelling(words) == spelling(entry.stem) or not of_parent:
            entry.ticker = entry.ticker or ticker
            entry.evidence = NAMED
            if len(ticker) > 2 and not kinds.is_ordinary(ticker.lower()):
                self._roster.abbreviate(ticker, entry)

    def _without_named(self, names: list[Phrase]) -> list[Phrase]:
        """Enter the names that show by themselves that they are companies'. Returns those still open."""
        rest, trades = [], []
        for name in names:
            kind = kinds.of(name.words, name.stem)
            marked = self._read[name.start - 1 : name.start] == "<" and self._read[name.end : name.end + 1] == ">"
            if self._in_headline(name.start):
                rest.append(name)
            elif kind is Kind.COMPANY:
                self._enter(name, NAMED)
            elif marked or self._ticker(name):
                trades.append(name)
            elif kind is Kind.PERSON or (name.after_role and kind is Kind.UNKNOWN):
                self._people.add(name.words[-1])
                rest.append(name)
            elif kind is Kind.TRADE and self._is_trade_name(name):
                trades.append(name)
            else:
                rest.append(name)
        for name in sorted(trades, key=lambda name: -len(name.words)):
            if known := self._roster.find(name.words, capitals=False):
                self._add(name, known)
            else:
                self._enter(name, NAMED)
        return self._without_headline_names(rest)

    def _is_trade_name(self, name: Phrase) -> bool:
        words = name.words
        if self._begins_sentence(name.start) and len(words) == 2 and kinds.is_ordinary(words[0]):
            return cues.is_subject(self._read, name.end)
        return kinds.is_distinctive(words) or len(words) > 2 or words[-1] in ("airlines", "airways", "motors")

    def _without_headline_names(self, names: list[Phrase]) -> list[Phrase]:
        """In a headline, what the body names comes first. Then a legal form or a ticker shows a company."""
        taken: set[int] = set()
        for start, end in self._capitalised:
            words = headlines.WORD.finditer(self.text, start, end)
            tokens = [phrases.token(word[0], word.start()) for word in words if self._read[word.start()] != "\0"]
            at = 0
            while at < len(tokens):
                length = self._match_in_headline(tokens[at : at + phrases.MOST_WORDS])
                taken.update(token.start for token in tokens[at : at + length])
                at += length or 1
        rest = []
        for name in names:
            if self._in_headline(name.start):
                free = [token for token in name.tokens if token.start not in taken]
                if len(free) < len(name.tokens):
                    continue
                kind = kinds.of(name.words, name.stem)
                if kind is Kind.COMPANY or (self._ticker(name) and kind is not Kind.OTHER):
                    self._enter(name, NAMED)
                    continue
            rest.append(name)
        return rest

    def _match_in_headline(self, tokens: list[phrases.Token]) -> int:
        """Add the longest start of `tokens` that is a company of the body. Returns its length."""
        keys = [token.key for token in tokens]
        if keys[0] in ("and", "the"):
            return 0
        for length in range(len(keys), 0, -1):
            words = keys[:length]
            entry = words[-1] != "and" and self._roster.find(words, capitals=length == 1)
            if not entry:
                continue
            while length < len(keys) and (keys[length] in FORMS or keys[length : length + 2] == ["and", "co"]):
                length += 1
            name = phrases.phrase(tokens[:length])
            if len(words) == length and not self._ticker(name) and not self._stands_for(name, entry):
                return 0
            if (
                length < len(keys)
                and self._tickers.get(tokens[length].end)
                and self._read[tokens[length].start].isupper()
            ):
                name, length = phrases.phrase(tokens[: length + 1]), length + 1  # a word cut short, or misspelt
            self._add(name, entry)
            return length
        return 0

    def _stands_for(self, name: Phrase, entry: Entry) -> bool:
        """Whether a short form means the company here, and not the place, person or word that it also is."""
        text, read = " ".join(name.words), self._read
        if text in lexicon.places() or text in NOT_COMPANIES or text in lexicon.INSTITUTIONS:
            exact = spelling(name.words) == spelling(entry.stem) and text not in lexicon.countries()
            return cues.acts(read, name.end) or (
                exact and cues.is_subject(read, name.end) and text not in NOT_COMPANIES
            )
        if len(name.words) > 1:
            return True
        if text in self._people and (name.after_role or cues.speaks(read, name.end)):
            return False
        if not kinds.is_ordinary(text):
            return True
        if self._in_headline(name.start):
            following = read[name.end : name.end + 40].lstrip("\0 ")
            if read[name.start].islower() or re.match(r"(?i)prices?\b", following):
                return False
            return entry.stem[0].startswith(text) and (text not in GENERIC or not following[:1].isupper())
        return (
            not self._begins_sentence(name.start)
            or cues.is_subject(read, name.end)
            or (
                text not in GENERIC
                and not re.match(r" [a-z]+s (?:were|are|have)\b| prices?\b", read[name.end : name.end + 30])
            )
        )

    def _resolve(self) -> None:
        """Settle the open names that are short forms of companies entered so far."""
        rest = []
        for name in self._open:
            capitals = len(name.words) == 1 and self.text[name.start : name.end].isupper()
            entry = self._roster.find(name.words, capitals=capitals)
            if entry and self._stands_for(name, entry):
                self._add(name, entry)
            elif not entry:
                rest.append(name)
        self._open = rest

    def _is_person(self, name: Phrase) -> bool:
        return name.words[-1] in self._people and not cues.acts(self._read, name.end)

    def _infer(self) -> list[Phrase]:
        """Enter the names that their context proves. Returns those that it only suggests, once each."""
        self._resolve()
        asked: dict[tuple[str, ...], Phrase] = {}
        for name in self._open:
            kind = kinds.of(name.words, name.stem)
            if kind in (Kind.PLACE, Kind.OTHER) or self._is_person(name) or len(spelling(name.words)) < 2:
                continue
            strength = cues.strength(self._read, name.start, name.end)
            if self._read[max(name.start - 4, 0) : name.start].lower() == "the ":  # `the EEP said it`
                strength = 0
            if not strength or not kinds.is_distinctive(name.words):
                continue
            coined = any(not kinds.is_ordinary(word) for word in name.words)
            acronym = len(name.words) == 1 and self.text[name.start : name.end].isupper()
            if self._in_headline(name.start):
                if (strength == 2 and (coined or len(name.words) > 1) and not cues.acts(self._read, name.end)) or (
                    kind is Kind.TRADE and coined
                ):
                    self._enter(name, INFERRED)
            elif strength == 2 and coined and not acronym:
                self._enter(name, INFERRED)
            else:
                asked.setdefault(name.words, name)
        return [name for name in asked.values() if not self._roster.find(name.words, capitals=False)]

    def questions(self) -> list[tuple[str, int, int]]:
        """For `english.labels`."""
        found = []
        for name in self._asked:
            start = self.text.rfind(" ", 0, max(name.start - _CONTEXT, 0)) + 1
            start = max(start, name.start - 2 * _CONTEXT, self.text.rfind("\n", start, name.start) + 1)
            snippet = self.text[start : name.end + _CONTEXT].partition("\n")[0]
            if len(snippet) == name.end + _CONTEXT - start:
                snippet = snippet[: max(snippet.rfind(" "), name.end - start)]
            found.append((snippet, name.start - start, name.end - start))
        return found

    def spans(self, labels: list[str]) -> list[Span]:
        """All mentions, given the model's answers to `questions`."""
        for name, label in zip(self._asked, labels, strict=True):
            if label == "ORG":
                self._enter(name, INFERRED)
        entered = {start for start, _, _ in self._found}
        self._open = [name for name in self._open if name.start not in entered]
        self._resolve()
        found = [(start, end, entry.name, entry.ticker, entry.evidence) for start, end, entry in self._found]
        for name in self._open:
            found += [(name.start, end, self.text[name.start : end], None, POSSIBLE) for end in self._ends(name)]
        return [
            Span(start, end, bisect_right(self._starts, start), *rest)
            for start, end, *rest in sorted(found, key=lambda span: span[:2])
        ]

    def _ends(self, name: Phrase) -> list[int]:
        """Where a known company's name could end, if it began this one: `Arvo` in `Arvo Cloud Summit`."""
        kind = kinds.of(name.words, name.stem)
        if kind in (Kind.PLACE, Kind.OTHER) or name.after_role or (len(name.words) == 1 and self._is_person(name)):
            return []
        ends = []
        for length in range(1, len(name.tokens) + 1):
            part, whole = phrases.phrase(name.tokens[:length]), length == len(name.tokens)
            last = part.tokens[-1]
            if not whole and (kind is Kind.PERSON or last.key == "," or last.key in SMALL_WORDS):
                continue
            if not whole and kinds.of(part.words, part.stem) in (Kind.PLACE, Kind.OTHER):
                continue
            if length == 1 and (
                len(last.key) < 2 or (kinds.is_ordinary(last.key) and not self._is_proper(part, whole))
            ):
                continue
            ends += [part.end, part.end + last.owns] if last.owns else [part.end]
        return ends

    def _is_proper(self, name: Phrase, whole: bool) -> bool:
        """Whether an ordinary word is used as a name: `shoppers at Target`, `Target said`."""
        if not whole or name.words[0] in GENERIC or name.words[0] in SMALL_WORDS:
            return False
        if self._in_headline(name.start):
            return (self._begins_sentence(name.start) and cues.is_subject(self._read, name.end)) or bool(
                cues.strength(self._read, name.start, name.end)
            )
        return not self._begins_sentence(name.start) or cues.is_subject(self._read, name.end)
