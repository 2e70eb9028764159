"""Finds the runs of capitalised words in a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dealgraph.ingest.text.lexicon import FORMS

MOST_WORDS = 10
_CAPITAL = "A-ZÀ-ÖØ-ÞĀ-ŽА-Я"
ABBREVIATED = (
    "Inc|Corp|Co|Cos|Ltd|Alex|Bros|St|Mr|Mrs|Ms|Dr|Prof|Sen|Rep|Gov|Gen|Jr|Mfg|Intl|Pty|Pte|Pvt|INC|CORP|CO|LTD"
)
_WORD = (
    rf"(?:(?:[A-Z]\.)+[A-Z]\b\.?|S\.p\.A\.?|A/S|[A-Z]\.|(?:{ABBREVIATED})\.(?!\w)"
    rf"|(?:[{_CAPITAL}]|[a-z]{{1,2}}[A-Z]|\d{{1,2}}(?:-?[A-Z]|and[A-Z])|[dl]'[A-Z])"
    rf"\w*+(?:[&'](?![sS]\b)\w++|-(?:[a-z]{{1,3}}-)?[{_CAPITAL}\d]\w*+|\.(?:com|COM|io|ai)\b)*+(?:!(?= Inc))?)"
    r"(?:'[sS]\b|(?<=s)'(?= [A-Za-z]))?"
)
_LINK = "of|and|&|for|the|de|du|des|der|di|do|del|la|van|von|fuer|für|et|und"
LINKS = frozenset(_LINK.split("|"))
_LOWER_FORM = r"(?:plc|inc|corp|ltd|co(?= said))\b"
# `Arvo (India) Pvt Ltd` and `Fund 101 LP`
_BEFORE_FORM = (
    r" (?:\([A-Z][\w.]*+(?: [A-Z][\w.]*+)?\)|\d{1,4})"
    r"(?= (?=[A-Z])(?i:ltd|limited|inc|corp|co|pvt|pty|pte|plc|sa|ag|a/s|bv|llc|lp)\b)"
)
_RUN = re.compile(rf"(?<![\w&'.$]){_WORD}(?:,? (?:(?:{_LINK}) ){{0,2}}{_WORD}| {_LOWER_FORM}|{_BEFORE_FORM}){{0,60}}")
_TOKEN = re.compile(r"[^ ,]+|,")


class Token(NamedTuple):
    key: str  # lower case, without stops or a possessive
    start: int
    end: int  # before any possessive
    owns: int  # the length of its possessive


class Phrase(NamedTuple):
    tokens: tuple[Token, ...]
    words: tuple[str, ...]  # their keys, less commas
    after_role: bool = False

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def stem(self) -> tuple[str, ...]:
        """The words before the legal forms."""
        words = self.words
        while len(words) > 1 and (words[-1] in FORMS or words[-1] in ("and", "de")):
            words = words[:-1]
        return words


def phrase(tokens: list[Token] | tuple[Token, ...], after_role: bool = False) -> Phrase:
    return Phrase(tuple(tokens), tuple(token.key for token in tokens if token.key != ","), after_role)


def token(word: str, start: int) -> Token:
    owns = 2 if word.endswith(("'s", "'S")) else int(word[-1] == "'")
    key = word[: len(word) - owns].lower().replace(".", "").strip("()!")
    return Token("and" if key in ("&", "et", "und") else key, start, start + len(word) - owns, owns)


def runs(text: str) -> Iterator[list[Token]]:
    for run in _RUN.finditer(text):
        start = run.start()
        yield [token(word[0], start + word.start()) for word in _TOKEN.finditer(run[0])]
