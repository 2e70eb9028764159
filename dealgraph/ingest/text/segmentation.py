"""This module splits a run of capitalised words into the candidate names that it holds."""

import re
from collections.abc import Iterator

from dealgraph.ingest.text import entity_types, lexicon
from dealgraph.ingest.text.lexicon import FUNCTION_WORDS, GENERIC_WORDS, INSTITUTION_WORDS, LEGAL_FORMS
from dealgraph.ingest.text.name_candidates import MAX_NAME_WORDS, NameCandidate, Token, make_candidate

_SEPARATORS = lexicon.word_list("connectors") | {","}
_HEADS_BEFORE_OF = lexicon.word_list("heads_before_of") | lexicon.BANK_WORDS | INSTITUTION_WORDS
_SINGULAR_VERB = re.compile(r" (?:said|says) its?\b")
_PLURAL_VERB = re.compile(
    r" (?:said they|(?:agreed to |plan to |will |to )?merged?|(?:are|have|were)(?= [a-z]+(?:ing|ed)\b)|both)\b"
)
_NEARBY_CHARACTERS = 3000


class NameSegmenter:
    """The segmenter splits the runs of one story. It remembers the names so far, to tell `A and B Co` from two names.

    In its methods, `left` is the name being built, `run[position]` is the next token, and `right` is what follows.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._seen: set[tuple[str, ...]] = set()  # It has the stem and the first word of each name.

    def split(self, run: list[Token], in_headline: bool) -> Iterator[NameCandidate]:
        """Yield the names in a run."""
        left: list[Token] = []
        follows_title = False
        described_start = None  # A name that starts here has had its description cut off.
        for position, token in enumerate(run):
            is_title = token.norm in lexicon.PERSON_TITLES and not _is_word_and_form(_name_from(run, position), 2)
            if left and _is_description(left, _name_from(run, position), in_headline, left[0].start == described_start):
                left = []
                described_start = token.start
            elif left and (is_title or self._is_boundary(left, run, position)):
                yield from self._finish(left, follows_title, described_start)
                left = []
                follows_title = False
            if is_title:
                follows_title = True
            elif left or not self._cannot_start_name(run, position):
                left.append(token)
            else:
                follows_title = False
        yield from self._finish(left, follows_title, described_start)

    def _finish(self, tokens: list[Token], follows_title: bool, described_start: int | None) -> Iterator[NameCandidate]:
        """Yield the tokens as a name without trailing separators, unless none or too many remain."""
        while tokens and (
            tokens[-1].norm in _SEPARATORS or (tokens[-1].norm in ("in", "on", "to") and len(tokens) > 1)
        ):
            tokens.pop()
        if tokens and len(tokens) <= MAX_NAME_WORDS + 2:
            name = make_candidate(tokens, follows_title, tokens[0].start == described_start)
            self._seen.update((name.stem, name.stem[:1]))
            yield name

    def _cannot_start_name(self, run: list[Token], position: int) -> bool:
        """Return whether the token is a function word, a description or the like that comes before a name."""
        text = self._text
        word, start, end, _ = run[position]
        following = run[position + 1] if position + 1 < len(run) else None
        if word in ("inc", "ltd", "plc") or word.endswith(("'ll", "'ve", "'re", "'d", "n't", "'m")):
            return True
        if word in _SEPARATORS:  # A capitalised connector starts `Du Pont` and `La Quinta`.
            return word in ("the", "of", "and", "for", ",") or text[start].islower()
        if (
            following
            and text[following.start].islower()
            and following.norm not in _SEPARATORS | LEGAL_FORMS
            and entity_types.is_dictionary_word(word)
        ):
            return True  # `Older iPhones`
        if word == "us":
            right = _name_from(run, position + 1)
            if len(right) > 1 and entity_types.has_coined_word([right[0].norm]):
                return True  # `U.S. Arvo Corp`
        if word not in FUNCTION_WORDS or text[end - 1] == ".":  # `A.` is an initial.
            return False
        if following is None:
            return True
        # Its capitals mean something in `ON Arvo`, and in the middle of a sentence.
        is_mid_sentence = (
            text[start - 2 : start].islower()
            and text[start - 1] == " "
            and not word.endswith("day")
            and len(word) > 1
            and word != "by"
        )
        is_name_word = (
            is_mid_sentence
            or (text[start:end].isupper() and len(word) > 1)
            or (start == 0 and text[: following.end].isupper())
        )
        return not is_name_word and following.norm not in LEGAL_FORMS

    def _is_boundary(self, left: list[Token], run: list[Token], position: int) -> bool:
        """Return whether the name in `left` ends before `run[position]`."""
        text = self._text
        last = left[-1]
        word = run[position].norm
        if last.norm in _SEPARATORS:
            return False
        has_form = last.norm in LEGAL_FORMS and len(left) > 1
        if last.possessive_length:
            return has_form or not _continues_after_possessive(left, _name_from(run, position))
        if word not in _SEPARATORS:
            if text[last.end - 1] == "." and word in FUNCTION_WORDS and len(word) > 1:
                return True  # A sentence ended with an abbreviation such as `U.S.`
            if not has_form or word in LEGAL_FORMS:
                return False
            right = _name_from(run, position)  # The name continues in `Arvo Corp International Ltd`.
            return not (len(right) == 2 and word in GENERIC_WORDS and right[1].norm in LEGAL_FORMS)
        right = _name_from(run, position + 1)
        if word == ",":
            if not right:  # `Arvo, and Brio`
                return True
            if right[0].norm in LEGAL_FORMS:
                return has_form and right[0].norm in ("company", "co")
            return has_form or not self._is_partnership(left, run, position)
        if word == "and":
            is_within_name = text[run[position].start] in "&eu"  # `&`, `et` and `und` stand only within names.
            return has_form or not (is_within_name or self._continues_after_and(left, right))
        if word in ("of", "for", "the"):
            return not _continues_after_of(left, right, has_form)
        return has_form and not (word == "de" and right and right[0].norm in LEGAL_FORMS)  # `SA de CV`

    def _is_partnership(self, left: list[Token], run: list[Token], comma: int) -> bool:
        """Return whether the comma stands between partners' names, as in `Kidder, Peabody and Co`."""
        following = [token.norm for token in run[comma + 1 : comma + 8]]
        if len(left) > 3 or "and" not in following or left[-1].norm in GENERIC_WORDS:
            return False
        partners = following[: following.index("and")]
        are_surnames = len(partners) <= 2 * partners.count(",") + 2 and GENERIC_WORDS.isdisjoint(partners)
        if not are_surnames or left[0].norm in lexicon.places():
            return False
        if following[len(partners) + 1 :][:1] in (["co"], ["company"], ["associates"]):
            return True
        # `Arvo, Brio and Cade Securities Corp` is one firm too, since a list would give each its own form.
        last_partner = _name_from(run, comma + len(partners) + 2)
        has_three_partners = len(left) + len(partners) == 2 and _is_word_and_form(last_partner, 2)
        return has_three_partners and (left[0].norm,) not in self._seen

    def _continues_after_and(self, left_tokens: list[Token], right_tokens: list[Token]) -> bool:
        """Return whether `and` stands within one name. The first rule that applies decides."""
        if not right_tokens:
            return False
        left = tuple(token.norm for token in left_tokens)
        right = tuple(token.norm for token in right_tokens)
        if right[0] in LEGAL_FORMS or right[0] in ("sons", "associates", "partners"):
            return True
        if (*left, "and", *right) in self._seen:
            return True
        if " ".join(left) in lexicon.places():
            return right[-1] in LEGAL_FORMS and self._place_starts_name(left, right, left_tokens[0].start)
        if "and" in left or right[0] in lexicon.places():
            return False
        if "of" in left:  # `Ministry of Trade and Industry`
            return left[left.index("of") - 1] in INSTITUTION_WORDS and len(right) == 1
        if right[-1] in INSTITUTION_WORDS and len(right) < 4 and left[-1] not in INSTITUTION_WORDS:
            return True  # `Securities and Exchange Commission`
        if left[-1] in INSTITUTION_WORDS and right[-1] not in LEGAL_FORMS:
            return False
        if "," in left or left == right or len(left[-1]) == 1 == len(right[0]):
            return True  # `Kidder, Peabody and Arvo`, `Johnson and Johnson`, `H and R Block`
        if len(left) == len(right) == 1 and self._are_inseparable(left_tokens[0], right_tokens[0]):
            return True
        if left in self._seen and left[0] not in GENERIC_WORDS:
            return False
        if right[0] not in GENERIC_WORDS and self._right_is_separate(left_tokens[0].start, right_tokens):
            return False
        if GENERIC_WORDS.issuperset(right):  # `Pacific Gas and Electric`
            left_is_unfinished = left[-1] in GENERIC_WORDS and left[-1] not in lexicon.COMPANY_SUFFIXES
            return len(right) < 3 or left[-1] == "savings" or left_is_unfinished
        right_end = right_tokens[-1].end + right_tokens[-1].possessive_length
        if len(left) == 1 and len(right) < 3 and _SINGULAR_VERB.match(self._text, right_end):
            return True
        if len(left) == len(right) == 1:  # `Standard and Poor's`
            return left[0] in GENERIC_WORDS and entity_types.is_dictionary_word(right[0])
        if left[-1] in lexicon.COMPANY_SUFFIXES:  # `Arvo Chemicals and Plastics Inc`
            return len(right) == 2 and right[1] in LEGAL_FORMS and entity_types.is_plural(right[0])
        if left[-1] in GENERIC_WORDS and right[0] in GENERIC_WORDS:
            return right[-1] in LEGAL_FORMS
        # A story gives a company its legal form when it first names it, so a short name without one is likely a half.
        is_short = len(left) == 1 or (len(left) == 2 and len(left[0]) < 3) or len(right) == 2
        return is_short and (_is_word_and_form(right_tokens, 1) or (len(left) == 1 and right[1:] == ("group",)))

    def _are_inseparable(self, left: Token, right: Token) -> bool:
        """Return whether two words come together more than once nearby, and neither comes alone."""
        text = self._text
        nearby = text[max(left.start - _NEARBY_CHARACTERS, 0) : right.end + _NEARBY_CHARACTERS]
        pairs = nearby.count(text[left.start : right.end])
        is_pair = pairs > 1 and pairs == nearby.count(text[right.start : right.end]) == nearby.count(
            text[left.start : left.end]
        )
        return is_pair and not _PLURAL_VERB.match(text, right.end) and " & " not in nearby

    def _right_is_separate(self, left_start: int, right: list[Token]) -> bool:
        """Return whether the sentence speaks of two, or the word after `and` also comes without it nearby."""
        text = self._text
        nearby = text[max(right[0].start - _NEARBY_CHARACTERS, 0) : right[0].start + _NEARBY_CHARACTERS]
        # A text that has `&` would write that within a name.
        if " & " in nearby or text.endswith("etween ", 0, left_start):
            return True
        word = text[right[0].start : right[0].end]
        uses = nearby.count(f" {word}") + nearby.count(f"\n{word}")
        uses_after_and = nearby.count(f"and {word}") + nearby.count(f"& {word}")
        return (uses > uses_after_and and len(word) > 3) or bool(_PLURAL_VERB.match(text, right[-1].end))

    def _place_starts_name(self, place: tuple[str, ...], right: tuple[str, ...], start: int) -> bool:
        """Return whether a place before `and` is part of the company's name.

        It is in `Indiana and Ohio Electric Co` and `British and Arvo Shipping Plc`, but not after `in` or `of`.
        """
        if self._text.endswith((" of ", " in ", ", "), 0, start):
            return False
        second_place = any(" ".join(right[:length]) in lexicon.places() for length in (1, 2))
        return second_place or " ".join(place) in lexicon.word_list("nationalities")


def _name_from(run: list[Token], position: int) -> list[Token]:
    """Return the tokens from `position` up to the next `of`, `and` or comma, or through the next legal form."""
    tokens = []
    for token in run[position : position + MAX_NAME_WORDS]:
        if token.norm in ("of", "and", ","):
            break
        tokens.append(token)
        if token.norm in LEGAL_FORMS:
            break
    return tokens


def _is_description(left: list[Token], right: list[Token], in_headline: bool, continues_description: bool) -> bool:
    """Return whether `left` only describes the name `right`: `Chipmaker Arvo`, `Online Ticket Seller Arvo`.

    `continues_description` says that a description was already cut off just before `left`.
    """
    if not right or not (in_headline or len(left) == 1) or right[0].norm in _SEPARATORS:
        return False
    words = [token.norm for token in right]
    is_long = len(left) > 1 or continues_description
    descriptor = lexicon.DESCRIPTOR if in_headline else lexicon.COMPANY_NOUN
    if re.fullmatch(descriptor, left[-1].norm) and left[-1].norm not in lexicon.COMPANY_SUFFIXES:
        return words[0] not in (LEGAL_FORMS if is_long and len(words) > 1 else GENERIC_WORDS)
    are_words = is_long and not entity_types.has_coined_word([token.norm for token in left])
    return are_words and len(right) == 1 and left[-1].norm not in _SEPARATORS and entity_types.has_coined_word(words)


def _is_word_and_form(tokens: list[Token], min_length: int) -> bool:
    """Return whether the tokens are one word, any generic words and a legal form: `Arvo Securities Corp`."""
    ends_with_form = len(tokens) >= min_length and tokens[-1].norm in LEGAL_FORMS
    return ends_with_form and all(token.norm in GENERIC_WORDS for token in tokens[1:])


def _continues_after_possessive(left: list[Token], right: list[Token]) -> bool:
    """Return whether it is one name, as `Moody's Investors Service Inc` is and `Japan's Nippon Steel` is not."""
    if not right or " ".join(token.norm for token in left) in lexicon.places():
        return False
    words = [token.norm for token in (left[-1], *right)]
    if len(right) == 2 and words[-1] in LEGAL_FORMS and not entity_types.has_coined_word(words):
        return True  # `King's Table Inc`
    return right[0].norm in GENERIC_WORDS and (right[-1].norm in LEGAL_FORMS or right[0].norm == "investors")


def _continues_after_of(left: list[Token], right: list[Token], has_form: bool) -> bool:
    """Return whether `of`, `for` or `the` stands within one name. `has_form` says that `left` ends in a legal form."""
    place = " ".join(token.norm for token in right if token.norm not in LEGAL_FORMS)
    if right and right[-1].norm in LEGAL_FORMS and (place in lexicon.places() or (has_form and len(left) < 3)):
        return True  # `Arvo of Texas Inc`
    if has_form:  # `Aluminum Co of America` and `Public Service Co of Ohio` continue, and `Arvo Inc of Ohio` does not.
        is_generic = all(token.norm in GENERIC_WORDS for token in left)
        return place.endswith("america") or (is_generic and place in lexicon.places())
    return left[-1].norm in _HEADS_BEFORE_OF
