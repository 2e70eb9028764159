"""The companies that one story names in full, and the short forms by which it may go on to call them."""

from collections.abc import Sequence
from dataclasses import dataclass

from dealgraph.ingest.identity.vocabulary import ABBREVIATIONS
from dealgraph.ingest.text import kinds
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, SMALL_WORDS


@dataclass(eq=False)
class Entry:
    name: str
    stem: tuple[str, ...]
    evidence: str
    ticker: str | None = None


def spelling(words: Sequence[str]) -> str:
    """The same for `Coca-Cola Intl` and `COCA COLA INTERNATIONAL`."""
    return "".join(ABBREVIATIONS.get(word, word) for word in words if word != "and").replace("-", "").replace("&", "")


class Roster:
    def __init__(self) -> None:
        self._whole: dict[str, Entry] = {}
        self._short: dict[str, Entry] = {}
        self._initials: dict[str, Entry] = {}

    def enter(self, entry: Entry, forms: Sequence[str] = ()) -> Entry:
        """Returns the entry that stands for it: the first, where the story gives one name twice."""
        stem = entry.stem
        exact = spelling(stem)
        first = self._whole.setdefault(" ".join([exact, *forms[-1:]]), entry)
        self._whole.setdefault(exact, entry)
        if first is not entry:
            return first
        parts = [part for word in stem for part in word.split("-")]
        for length in range(1, len(parts)):
            if parts[length - 1] not in SMALL_WORDS:
                self._short.setdefault(spelling(parts[:length]), entry)
        # `Walt Disney` is `Disney`, and `E.F. Hutton Group` is `Hutton`.
        own = [word for word in stem if word not in GENERIC]
        if len(stem) > 1 and own and own[-1] != stem[0] and kinds.is_distinctive((own[-1],)):
            self._short.setdefault(own[-1], entry)
            self._short.setdefault(spelling(stem[1:]), entry)
        big = [part for part in parts if part not in SMALL_WORDS]
        for words in (big, [*big, *forms[:1]], parts):
            if len(words) > 1:
                self._initials.setdefault("".join(word[0] for word in words), entry)
        return entry

    def abbreviate(self, short: str, entry: Entry) -> None:
        """The story itself gives `short` for it, as a ticker or in brackets."""
        self._initials[spelling([short.lower()])] = entry

    def exactly(self, words: Sequence[str]) -> Entry | None:
        return self._whole.get(spelling(words))

    def find(self, words: Sequence[str], *, capitals: bool) -> Entry | None:
        if words[-1] in FORMS and len(words) > 1:
            return None
        key = spelling(words)
        return self._whole.get(key) or self._short.get(key) or (self._initials.get(key) if capitals else None)
