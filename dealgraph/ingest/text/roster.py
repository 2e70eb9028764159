"""The companies that one story names in full, and the short forms by which it may go on to call them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from dealgraph.ingest.identity.vocabulary import ABBREVIATIONS
from dealgraph.ingest.text import kinds, lexicon
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, SMALL_WORDS

_NAMESAKES_TRIED = 20


@dataclass(eq=False)
class Entry:
    name: str
    stem: tuple[str, ...]
    evidence: str
    ticker: str | None = None


def spelling(words: Sequence[str]) -> str:
    """The same for `Coca-Cola Intl` and `COCA COLA INTERNATIONAL`."""
    return "".join(ABBREVIATIONS.get(word, word) for word in words if word != "and").replace("-", "").replace("&", "")


def initials(words: Sequence[str]) -> str:
    return "".join(part[0] for word in words for part in word.split("-") if part and part not in SMALL_WORDS)


class Roster:
    def __init__(self) -> None:
        self._whole: dict[str, Entry] = {}
        self._short: dict[str, Entry] = {}
        self._initials: dict[str, Entry] = {}
        self._by_letter: dict[str, list[Entry]] = {}

    def enter(self, entry: Entry, forms: Sequence[str] = ()) -> Entry:
        """Returns the entry that stands for it: the first, where the story gives one name twice."""
        stem = entry.stem
        exact = spelling(stem)
        first = self._whole.setdefault(" ".join([exact, *forms[-1:]]), entry)
        self._whole.setdefault(exact, entry)
        if first is not entry:
            return first
        self._by_letter.setdefault(stem[0][:1], []).append(entry)
        parts = [part for word in stem for part in word.split("-")]
        for length in range(1, len(parts)):
            if parts[length - 1] not in SMALL_WORDS:
                self._short.setdefault(spelling(parts[:length]), entry)
        # `Walt Disney` is `Disney`, and `E.F. Hutton Group` is `Hutton`.
        own = [word for word in stem if word not in GENERIC]
        if own and own[-1] != stem[0] and kinds.is_distinctive(own[-1:]):
            if len(stem[0]) < 3 or stem[0] in lexicon.given_names() or not kinds.is_ordinary(own[-1]):
                self._short.setdefault(own[-1], entry)
            if len(stem) > 2:
                self._short.setdefault(spelling(stem[1:]), entry)
        for letters in (initials(stem), initials([*stem, *forms[:1]]), "".join(part[:1] for part in parts)):
            if len(letters) > 1:
                self._initials.setdefault(letters, entry)
        return entry

    def abbreviate(self, short: str, entry: Entry) -> None:
        """The story itself gives `short` for it, as a ticker or in brackets."""
        self._initials[spelling([short.lower()])] = entry

    def find(self, words: Sequence[str], *, capitals: bool = False) -> Entry | None:
        key = spelling(words)
        return self._whole.get(key) or self._short.get(key) or (self._initials.get(key) if capitals else None)

    def find_start(self, words: Sequence[str]) -> tuple[Entry | None, int]:
        """The company that a headline names, perhaps cut short, with the first of `words`; and how many it takes."""
        found = [(entry, _abridges(words, entry)) for entry in self._by_letter.get(words[0][:1], [])[:_NAMESAKES_TRIED]]
        abridged, taken = max(found, key=lambda pair: pair[1], default=(None, 0))
        for length in range(len(words), max(taken - 1, 0), -1):
            if words[length - 1] != "and" and (entry := self.find(words[:length], capitals=length == 1)):
                return entry, length
        return (abridged, taken) if taken else (None, 0)

    def has_part_of(self, words: Sequence[str]) -> bool:
        """Whether a headline's `words` are one of these companies, or end with one."""
        return self.find_start(words)[1] == len(words) or any(self.find(words[at:]) for at in range(1, len(words)))


def _abridges(words: Sequence[str], entry: Entry) -> int:
    """`INT'L LEASE` for International Lease Finance, `MAY STORES` for May Department Stores."""
    if not _shortens(words[0], entry.stem[0]):
        return 0
    rest, taken = iter(entry.stem[1:]), 1
    for at, word in enumerate(words[1:], 2):
        if not any(_shortens(word, full) for full in rest):
            break
        taken = taken if word in SMALL_WORDS else at
    misspelt = len(words[0]) > 4 and not kinds.is_ordinary(words[0])
    return taken if taken > 1 or misspelt else 0


def _shortens(word: str, full: str) -> bool:
    if word == full or spelling([word]) == spelling([full]):
        return True
    if word in SMALL_WORDS or word in FORMS or word in lexicon.HEADLINE_VERBS or word[:1] != full[:1]:
        return False
    head, _, tail = word.partition("'")
    return (full.startswith(head) and full.endswith(tail)) or (len(word) > 4 and OSA.distance(word, full) <= 1)
