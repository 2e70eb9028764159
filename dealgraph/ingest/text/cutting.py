"""Cuts a run of capitalised words into the names that it holds."""

import re
from collections.abc import Iterator

from dealgraph.ingest.text import kinds, lexicon
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, ROLES, SMALL_WORDS
from dealgraph.ingest.text.phrases import LINKS, MOST_WORDS, Phrase, Token, phrase

Seen = set[tuple[str, ...]]
_DESCRIPTION = re.compile(rf"{lexicon.FIRM}|underwriter|broker|conglomerate|miner|brewer|publisher")
_OF = frozenset(["house", "state", "mutual", "savings", "industries", "group", "fund", "gulf", "company", "corp"])
_SAID_IT = re.compile(r" (?:said|says) its?\b")
_PLURAL = re.compile(
    r" (?:said they|(?:agreed to |plan to |will |to )?merged?|(?:are|have|were)(?= [a-z]+(?:ing|ed)\b)|both)\b"
)
_NEARBY = 3000  # characters


def names(text: str, run: list[Token], seen: Seen) -> Iterator[Phrase]:
    """The names in a run. `seen` gathers the story's names so far, which tell `A and B Co` from `A` and `B Co`."""
    held: list[Token] = []
    after_role = False
    for at, current in enumerate(run):
        is_role = current.key in ROLES and not _ends_a_company(_up_to_link(run, at), 1)
        if held and (is_role or _breaks(text, held, run, at, seen)):
            yield from _finished(held, after_role, seen)
            held, after_role = [], False
        if is_role:
            after_role = True
        elif held or not _is_filler(text, run, at):
            held.append(current)
        else:
            after_role = False
    yield from _finished(held, after_role, seen)


def _finished(held: list[Token], after_role: bool, seen: Seen) -> Iterator[Phrase]:
    while held and (held[-1].key in LINKS or held[-1].key == ","):
        held.pop()
    if held and len(held) <= MOST_WORDS + 2:
        found = phrase(held, after_role)
        seen.update((found.stem, found.stem[:1]))
        yield found


def _is_filler(text: str, run: list[Token], at: int) -> bool:
    word = run[at]
    if word.key in ("inc", "ltd", "plc") or word.key.endswith(("'ll", "'ve", "'re", "'d", "n't", "'m")):
        return True
    if word.key in LINKS or word.key == ",":  # but `Du Pont` and `La Quinta`
        return word.key in ("the", "of", "and", "for", ",") or text[word.start].islower()
    if _DESCRIPTION.fullmatch(word.key) and len(_up_to_link(run, at)) > 1 and run[at + 1].key not in GENERIC:
        return True  # `Chipmaker Arvo`
    if word.key == "us" and len(rest := _up_to_link(run, at + 1)) > 1 and kinds.is_coined([rest[0].key]):
        return True  # `U.S. Arvo Corp`
    initial = text[word.end - 1] == "."
    initial = initial or (at + 1 < len(run) and not word.start and text[word.start : run[at + 1].end].isupper())
    return word.key in SMALL_WORDS and not initial and not (at + 1 < len(run) and run[at + 1].key in FORMS)


def _up_to_link(run: list[Token], at: int, links: frozenset[str] = frozenset(["of", "and", ","])) -> list[Token]:
    """The words from `at` to the end of the name that they seem to begin."""
    found = []
    for word in run[at : at + MOST_WORDS]:
        if word.key in links:
            break
        found.append(word)
        if word.key in FORMS:
            break
    return found


def _ends_a_company(words: list[Token], least: int = 0) -> bool:
    return len(words) > least and words[-1].key in FORMS and all(word.key in GENERIC for word in words[1:])


def _breaks(text: str, held: list[Token], run: list[Token], at: int, seen: Seen) -> bool:
    """Whether the name in `held` ends before `run[at]`."""
    last, key = held[-1], run[at].key
    if last.key in LINKS or last.key == ",":
        return False
    closed = last.key in FORMS and len(held) > 1
    if last.owns:  # `Moody's Investors Service Inc`, but not `Japan's Nippon Steel`
        rest = _up_to_link(run, at)
        if closed or not rest or " ".join(word.key for word in held) in lexicon.places():
            return True
        return not (rest[0].key in GENERIC and (rest[-1].key in FORMS or rest[0].key == "investors"))
    if key not in LINKS and key != ",":
        if text[last.end - 1] == "." and key in SMALL_WORDS and len(key) > 1:  # a sentence ended with `U.S.`
            return True
        rest = _up_to_link(run, at)
        goes_on = len(rest) == 2 and rest[0].key in GENERIC and rest[1].key in FORMS  # `Arvo Corp International Ltd`
        return closed and key not in FORMS and not goes_on
    right = _up_to_link(run, at + 1)
    if key == ",":
        return not _continues_after_comma(held, run, at, right, closed, seen)
    if key == "and":
        # `&`, `et` and `und` stand only within names.
        return closed or not (text[run[at].start] in "&eu" or _one_name(text, held, right, seen))
    if key in ("of", "for", "the"):
        place = " ".join(word.key for word in right if word.key not in FORMS)
        if right and right[-1].key in FORMS and (place in lexicon.places() or (closed and len(held) < 3)):
            return False  # `Arvo of Texas Inc`
        if closed:  # `Aluminum Co of America` and `Public Service Co of Ohio`, but not `Arvo Inc of Ohio`
            generic = all(word.key in GENERIC for word in held)
            return not (place.endswith("america") or (generic and place in lexicon.places()))
        return last.key not in lexicon.BANKS and last.key not in lexicon.INSTITUTIONS and last.key not in _OF
    return closed and not (key == "de" and right and right[0].key in FORMS)


def _continues_after_comma(
    held: list[Token], run: list[Token], at: int, right: list[Token], closed: bool, seen: Seen
) -> bool:
    if right and right[0].key in FORMS:
        return right[0].key not in ("company", "co") or not closed
    # Partnerships: `Kidder, Peabody and Co`.
    rest = [word.key for word in run[at + 1 : at + 8]]
    if closed or len(held) > 3 or "and" not in rest or held[-1].key in GENERIC:
        return False
    before, after = rest[: rest.index("and")], rest[rest.index("and") + 1 :]
    single = len(before) <= 2 * before.count(",") + 2 and not GENERIC.intersection(before)
    # Or `Arvo, Brio and Cade Securities Corp`, where a list would give each its own form.
    formed = len(held) + len(before) == 2 and _ends_a_company(_up_to_link(run, at + len(before) + 2), 1)
    firm = after[:1] in (["co"], ["company"], ["associates"]) or (formed and (held[0].key,) not in seen)
    return single and firm and held[0].key not in lexicon.places()


def _one_name(text: str, held: list[Token], right: list[Token], seen: Seen) -> bool:
    """Whether `and` stands within a name."""
    if not right:
        return False
    left, words = tuple(word.key for word in held), tuple(word.key for word in right)
    if words[0] in FORMS or words[0] in ("sons", "associates", "partners") or (*left, "and", *words) in seen:
        return True
    if words[-1] in FORMS and _is_pair_of_places(text, held, words):
        return True
    if "and" in left or " ".join(left) in lexicon.places() or words[0] in lexicon.places():
        return False
    if "of" in left:  # `Ministry of Trade and Industry`
        return left[left.index("of") - 1] in lexicon.INSTITUTIONS and len(words) == 1
    if words[-1] in lexicon.INSTITUTIONS and len(words) < 4 and left[-1] not in lexicon.INSTITUTIONS:
        return True  # `Securities and Exchange Commission`
    if left[-1] in lexicon.INSTITUTIONS and words[-1] not in FORMS:
        return False
    if "," in left or left == words or len(left[-1]) == 1 == len(words[0]):
        return True
    if (left in seen and left[0] not in GENERIC) or (
        words[0] not in GENERIC and _stands_alone(text, held[0].start, right)
    ):
        return False
    if all(word in GENERIC for word in words):  # `Pacific Gas and Electric`
        return len(words) < 3 or left[-1] == "savings" or (left[-1] in GENERIC and left[-1] not in lexicon.TRADES)
    if len(left) == 1 and len(words) < 3 and _SAID_IT.match(text, right[-1].end + right[-1].owns):
        return True
    if len(left) == len(words) == 1:  # `Standard and Poor's`
        return left[0] in GENERIC and kinds.is_ordinary(words[0])
    if left[-1] in lexicon.TRADES:  # `Arvo Chemicals and Plastics Inc`
        return len(words) == 2 and words[1] in FORMS and kinds.is_plural(words[0])
    if left[-1] in GENERIC and words[0] in GENERIC:
        return words[-1] in FORMS
    # A story gives a company its legal form when it first names it, so a short name without one is likely a half.
    short = len(left) == 1 or (len(left) == 2 and len(left[0]) < 3) or len(words) == 2
    return short and (_ends_a_company(right) or (len(left) == 1 and words[1:] == ("group",)))


def _stands_alone(text: str, left_start: int, right: list[Token]) -> bool:
    """Whether the sentence speaks of two, or the word after `and` also comes without it nearby."""
    near = text[max(right[0].start - _NEARBY, 0) : right[0].start + _NEARBY]
    word = text[right[0].start : right[0].end]
    alone = near.count(f" {word}") + near.count(f"\n{word}") > near.count(f"and {word}") + near.count(f"& {word}")
    if " & " in near or text.endswith("etween ", 0, left_start):  # such a text would write `&` within a name
        return True
    return (alone and len(word) > 3) or bool(_PLURAL.match(text, right[-1].end))


def _is_pair_of_places(text: str, held: list[Token], words: tuple[str, ...]) -> bool:
    """`Indiana and Ohio Electric Co` or `British and Arvo Shipping Plc`, but not `in Indiana and Ohio Electric Co`."""
    left = " ".join(word.key for word in held)
    if left not in lexicon.places() or text.endswith((" of ", " in ", ", "), 0, held[0].start):
        return False
    return left in lexicon.PEOPLES or any(" ".join(words[:length]) in lexicon.places() for length in (1, 2))
