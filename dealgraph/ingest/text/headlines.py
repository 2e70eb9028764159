"""Lines whose capitals say nothing, because they are all in capitals or in title case."""

import re

from dealgraph.ingest.text import english
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, HEADLINE_NOUNS, HEADLINE_STEMS, HEADLINE_VERBS, SMALL_WORDS

WORD = re.compile(r"[^\W_](?:[\w&']|\.(?=\w)|-(?=\w))*+(?:(?<=\.\w)\.)?|&")
_BEFORE_A_VERB = frozenset(["to", "will", "may", "not", "could", "would", "might", "should", "can"])
_MODIFIERS = re.compile(r"\d.*[a-z]{2}$|\d+$|(?:jan|feb|march|april|june|july|aug|sept|oct|nov|dec)$")


def is_capitalised(line: str, *, title: bool) -> bool:
    if line.isupper():
        return " " in line
    if not title or line.count(" ") < 2:
        return False
    lower = (word for word in re.findall(r"(?<![\w'.-])[a-z]+", line) if word not in SMALL_WORDS)
    return not any(lower) or sum(map(str.isupper, line)) > 2 * sum(map(str.islower, line))


def recased(line: str) -> str:
    """The line with those words in lower case that are seldom part of a name. Its length stays the same."""
    words = list(WORD.finditer(line))
    keys = ["", *(word[0].lower() for word in words), ""]
    pieces, done = [], 0
    for at, word in enumerate(words, 1):
        if len(keys[at]) == len(word[0]) and _is_plain(*keys[at - 1 : at + 2]):
            pieces += [line[done : word.start()], keys[at]]
            done = word.end()
    return "".join([*pieces, line[done:]])


def _is_plain(before: str, word: str, after: str) -> bool:
    if not before and word in ("may", "will", "for", "on", "up", "all") and after not in SMALL_WORDS:
        return False  # no headline begins with a verb
    if after in FORMS and word not in ("and", "the", "a") and not (word in HEADLINE_VERBS and before):
        return False
    if word in SMALL_WORDS or _MODIFIERS.match(word):
        return not (len(word) == 1 and (len(after) == 1 or after == "and" or not before) and word.isalpha())
    if before in _BEFORE_A_VERB and (word in HEADLINE_STEMS or (english.is_word(word) and word not in GENERIC)):
        return True
    return (word in HEADLINE_VERBS and bool(before) and word not in GENERIC) or word in HEADLINE_NOUNS
