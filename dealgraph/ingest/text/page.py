"""A story's text, made ready to be read: its sentences, tickers and headlines."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from dealgraph.ingest.text import cues, headlines, marks
from dealgraph.ingest.text.phrases import Phrase, Token, token

BLANK = "\0"
_CONTEXT = 40  # characters to each side: the model sees four words


class Page:
    """`text` is the title, a line end, and the body.

    `read` is the same with furniture and tickers blanked out, and headlines in ordinary case. Offsets hold for both.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.body = text.find("\n") + 1
        self._starts = [start for start in marks.sentence_starts(text) if start >= self.body]
        self.tickers: dict[int, tuple[str, int, int]] = {}  # by where a name before it would end: symbol, start, end
        self.headlines: list[tuple[int, int]] = []
        for match in marks.TICKER.finditer(text):
            symbol = next(filter(None, match.groups())).upper().replace(".", "-")
            self.tickers[match.start() - text.endswith(" ", 0, match.start())] = symbol, *match.span()
        lines, start = [], 0
        for line in marks.TICKER.sub(_blank, marks.FURNITURE.sub(_blank, text)).split("\n"):
            if headlines.is_capitalised(line, title=not start):
                self.headlines.append((start, start + len(line)))
                line = headlines.recased(line)
            lines.append(line)
            start += len(line) + 1
        self.read = "\n".join(lines)
        self.is_about_business = cues.is_about_business(text)

    def sentence(self, at: int) -> int:
        """The title is sentence 0, even where it is empty."""
        return bisect_right(self._starts, at)

    def begins_sentence(self, at: int) -> bool:
        sentence = self.sentence(at)
        start = max(self._starts[sentence - 1] if sentence else 0, at - 80)
        return self.read[start:at].rstrip(BLANK + " '(")[-1:] in ("", '"', "\t", ":")

    def in_headline(self, at: int) -> bool:
        line = bisect_right(self.headlines, (at, len(self.text)))
        return bool(line) and at < self.headlines[line - 1][1]

    def headline_words(self) -> Iterator[list[Token]]:
        for start, end in self.headlines:
            words = headlines.WORD.finditer(self.text, start, end)
            yield [token(word[0], word.start()) for word in words if self.read[word.start()] != BLANK]

    def ticker(self, name: Phrase) -> str | None:
        found = self.tickers.get(name.end) or self.tickers.get(name.end + name.tokens[-1].owns)
        return found[0] if found else None

    def is_marked(self, name: Phrase) -> bool:
        """Wires put `<` and `>` around a company that has no ticker."""
        return self.read.endswith("<", 0, name.start) and self.read.startswith((">", "'s>"), name.end)

    def is_acronym(self, name: Phrase) -> bool:
        return (len(name.words) == 1 or name.words[1:2] == ("and",)) and (
            self.text[name.start : name.end].replace(" and ", "").isupper()
        )

    def follows_article(self, name: Phrase) -> bool:
        return self.read.endswith((" the ", "The ", "\nthe "), 0, name.start)

    def snippet(self, name: Phrase) -> tuple[str, int, int]:
        """The name among its neighbouring words, and where it stands in them."""
        before = self.text[max(name.start - _CONTEXT, 0) : name.start].rpartition("\n")[2]
        after = self.text[name.end : name.end + _CONTEXT].partition("\n")[0]
        before = before.partition(" ")[2] if len(before) == _CONTEXT else before
        after = after.rpartition(" ")[0] if len(after) == _CONTEXT else after
        return before + self.text[name.start : name.end] + after, len(before), len(before) + name.end - name.start


def _blank(match: re.Match[str]) -> str:
    return BLANK * len(match[0])
