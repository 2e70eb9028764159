"""This module reads the company that a phrase names, such as `Brio` in `Dutch security startup Brio`."""

import re
from typing import NamedTuple

from dealgraph.ingest.text import lexicon, spacy_model
from dealgraph.ingest.text.events import prices
from dealgraph.ingest.text.events.doubts import NO_COMPANY, PART, SEVERAL, UNCLEAR_NAME, UNCLEAR_SUBJECT
from dealgraph.ingest.text.events.sentences import Sentence, Word
from dealgraph.ingest.text.events.vocabulary import has
from dealgraph.ingest.text.events.vocabulary import words as listed
from dealgraph.ingest.text.spans import NAMED, Span

_MAX_NAME_WORDS = 6
_MAX_SURE_WORDS = 4
_CLAUSE_MARKS = frozenset({":", ";", "|", "-", "--", "–", "—"})
_CONNECTORS = frozenset({"&", "and", "of", "de", "du", "et", "la", "van", "von", "der", "del", "di", "'s"})
_ARTICLES = frozenset({"the", "a", "an"})
_DESCRIBING = re.compile(r".+-(?:based|backed|owned|held|focused|listed|led|funded|maker|powered|driven|run)$")
_SPEECH = frozenset({"said", "says", "announced", "announces", "confirmed", "confirms"})
_AGENT_NOUN = re.compile(r"\w{3,}(?:er|or|ist)$")
_MODEL_NUMBER = re.compile(r"[a-z]?\d{3}(?:-\w+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_JOINING_WORDS = frozenset({",", ";", "and", "with", "by", "through", "via"})


class Party(NamedTuple):
    """This is a company that a sentence names. `end` is the number of the word after its phrase."""

    name: str
    end: int
    doubts: tuple[str, ...]
    is_confirmed: bool  # More than its place in the sentence shows that it is a name.
    is_distinct: bool = False  # It has a coined word or a legal form.

    def doubted(self, *doubts: str) -> "Party":
        """Return the party with these doubts added."""
        return self._replace(doubts=(*self.doubts, *doubts))


def parties_after(sentence: Sentence, start: int) -> list[Party]:
    """Return the companies that the phrase from this word on names. There are two in `Brio and Cade`."""
    end = _phrase_end(sentence, start)
    joints = (i for i in range(start + 1, end) if sentence.lower(i) == "and" and not _is_within_name(sentence, i))
    if (joint := next(joints, None)) is not None:
        if _names_goods(sentence, joint + 1, end) and not _has_legal_form(sentence.lower(joint - 1)):
            return []
        first = named_in(sentence, start, joint)
        is_description = any(word.lower in listed("descriptors") for word in sentence.words[joint : end - 1])
        if first and (first.is_distinct or not is_description):
            second = named_in(sentence, joint + 1, end)
            if _has_legal_form(first.name) and not (second and not _has_legal_form(second.name)):
                return [first, second] if second else [first]
            return [party.doubted(SEVERAL) for party in (first, second) if party]
    party = named_in(sentence, start, end)
    if sentence.lower(end) in (",", ":"):
        is_description = end > start and sentence.lower(end - 1) in listed("descriptors") | {"company"}
        named = _name_after_comma(sentence, end)
        if named and (is_description if not named.is_distinct else is_description or not (party and party.is_distinct)):
            return [named if is_description and named.is_distinct else named.doubted(UNCLEAR_NAME)]
        if party and (others := _rest_of_list(sentence, end)):
            return [party if _has_legal_form(party.name) else party.doubted(SEVERAL), *others]
    if party and sentence.lower(start) == "the" and sentence.lower(end) == "for" and _is_comparison(sentence, end):
        party = party.doubted(UNCLEAR_NAME)
    return [party.doubted(*_doubts_of_next_words(sentence, party))] if party else []


def _is_comparison(sentence: Sentence, end: int) -> bool:
    """Return whether no price follows the `for` at `end`, as in `the Arvo for pets, Brio`."""
    return sentence.is_headline and not any(
        money.start <= end + 4 for money in prices.sums(sentence) if money.start > end
    )


def _rest_of_list(sentence: Sentence, comma: int) -> list[Party]:
    """Return the further companies of `Brio, Cade and Dune`."""
    end = _phrase_end(sentence, comma + 1)
    has_and = "and" in (word.lower for word in sentence.words[comma + 1 : end + 2])
    is_name = (
        end > comma + 1 and not sentence.words[comma + 1].text.islower() and not _is_place(sentence.lower(comma + 1))
    )
    if not (is_name and (has_and or sentence.lower(end) == ",")) or not _name_after_comma(
        sentence, comma, end=comma + 2
    ):
        return []
    others = parties_after(sentence, comma + 1)
    if len(others) < 2:
        return []
    return [party if _has_legal_form(party.name) else party.doubted(SEVERAL) for party in others]


def _doubts_of_next_words(sentence: Sentence, party: Party) -> list[str]:
    """Return the doubts that the words after a name raise, as in `Brio, a cruise ship` or `Brio, Ohio, plants`."""
    if _has_legal_form(party.name):
        return []
    following, second = sentence.lower(party.end), sentence.lower(party.end + 1)
    may_be_address = following == "," and (_is_place(second) or "- based " in sentence.part(party.end, party.end + 4))
    if (following == "of" and not _is_place(second)) or may_be_address:
        return [UNCLEAR_NAME]
    head = sentence.lower(_phrase_end(sentence, party.end + 1) - 1)
    is_goods = following == "," and second in _ARTICLES and head in listed("goods") - listed("descriptors")
    return [NO_COMPANY] if is_goods else []


def _name_after_comma(sentence: Sentence, comma: int, end: int | None = None) -> Party | None:
    """Return the company of `a chip maker, Brio` or of `Social, Mobile Marketer Brio`."""
    following = sentence.lower(comma + 1)
    if following in _ARTICLES or following in listed("verbs") or following.endswith("ing"):
        return None
    return named_in(sentence, comma + 1, end or _phrase_end(sentence, comma + 1))


def owner_before(sentence: Sentence, end: int) -> Party | None:
    """Return the company whose name ends before an `'s`, as in `Court clears Arvo's purchase of Brio`."""
    breaks = listed("boundaries", "verbs", "obstacles", "prohibitions", "withdrawal_verbs") | _CLAUSE_MARKS | {","}
    start = max((i + 1 for i in range(end - 1) if sentence.lower(i) in breaks), default=0)
    return named_in(sentence, start, end)


def pair_before(sentence: Sentence, end: int) -> tuple[Party, Party] | None:
    """Return the two companies with which the sentence begins: `Arvo and Brio`, `Arvo, Brio` or `Arvo-Brio`."""
    if has(sentence.part(0, end), "boundaries"):
        return None
    for index in range(1, end - 1):
        if sentence.lower(index) in ("and", ",", "-", "/", "–", "'s") and not _is_within_full_name(sentence, index):
            first = named_in(sentence, 0, index)
            second = named_in(sentence, prices.skip_sum(sentence, index + 1), end)
            if first and second:
                return first, second
    halves = re.split("[-/]", " ".join(word.text for word in sentence.words[:end]))
    if len(halves) == 2 and all(word[:1].isupper() for half in halves for word in half.split(" ")):
        return Party(halves[0], end, (), is_confirmed=False), Party(halves[1], end, (), is_confirmed=False)
    return None


def subject_before(sentence: Sentence, end: int, links: str = "") -> Party | None:
    """Return the company that is the subject of the clause, which continues at `end` with the words in `links`."""
    lower = [word.lower for word in sentence.words[:end]]
    start = max((i + 1 for i, word in enumerate(lower[:-1]) if word in _CLAUSE_MARKS), default=0)
    if speech := [i for i in range(start, end - 1) if lower[i] in _SPEECH]:
        last = speech[-1]
        if lower[last + 1] == "its" and lower[-1] in listed("parts"):  # `Arvo said its Brio unit bought`
            return subject_before(sentence, last)
        if lower[-1] not in _JOINING_WORDS and not links.startswith("and "):
            start = max(i + 1 for i in range(last, end) if i == last or lower[i] in ("that", "which", "whereby"))
    is_joined = bool(lower) and (lower[-1] in _JOINING_WORDS or links.startswith("and "))
    commas = [i for i in range(start, end) if lower[i] == ","]
    if commas and commas[0] < end - 1 and (lower[start] in listed("boundaries") or not is_joined):
        start = (commas[0] if is_joined else commas[-1]) + 1  # The words before it only introduce the clause.
    stop = _phrase_end(sentence, start, limit=end)
    party = named_in(sentence, start, stop)
    rest = lower[stop:end]
    if party and "and" in lower[start:stop] and " and " not in party.name.lower():
        party = party.doubted(SEVERAL)
    if not rest:
        return party
    if party and rest[0] == "of" and (_has_legal_form(party.name) or _is_place(" ".join(rest[1:]))):
        return party if is_joined or len(rest) <= 3 else party.doubted(UNCLEAR_SUBJECT)
    if party and is_joined and (rest[0] == "," or rest[0] in listed("verbs") or rest[0] == "to"):
        is_list = rest[0] == "," and rest[-1] == "and"
        return party.doubted(SEVERAL) if is_list else party
    if rest[0] in listed("verbs") and not is_joined and links.startswith("to "):  # `Court allows Arvo to buy`
        party = named_in(sentence, stop + 1, end) or party
    return party and party.doubted(UNCLEAR_SUBJECT)


def named_in(sentence: Sentence, start: int, end: int) -> Party | None:
    """Return the company that the phrase names, without the words that describe it."""
    phrase_end = end
    doubts = []
    if end <= start or _names_goods(sentence, start, end):
        return None
    while end > start and _is_part_word(sentence, end - 1):
        doubts = [PART]
        end -= 1
    if doubts:
        while end > start and (_is_common(sentence.words[end - 1]) or sentence.lower(end - 1) == "'s"):
            end -= 1
    while sentence.is_headline and end - start > 1 and _is_description_after_name(sentence, start, end):
        doubts.append(UNCLEAR_NAME)
        end -= 1
    first = _name_start(sentence, start, end)
    if (coined := _coined_name_start(sentence, first, end)) > first:
        doubts.append(UNCLEAR_NAME)
        first = coined
    first = _start_by_tagger(sentence, start, first, end)
    name, description = sentence.words[first:end], sentence.words[start:first]
    if not _may_be_name(name):
        return None
    written = " ".join(word.text for word in name).replace(" 's", "'s").replace(" 'S", "'S")
    doubts += _doubts_of_description(description)
    if _has_legal_form(written) and sentence.part(end, phrase_end) in ("", "subsidiary ", "unit "):
        # A subsidiary with a legal form is a whole company, while `Brio Inc unit` in a headline is a part of Brio.
        owners = (sentence.lower(index - 1) for index in range(start + 1, first) if sentence.lower(index) == "'s")
        is_whole = (end == phrase_end or sentence.lower(start - 1) == "its") and all(map(_has_legal_form, owners))
        if is_whole and sentence.is_cased and not sentence.is_headline:
            doubts = [doubt for doubt in doubts if doubt != PART]
    elif any(_MODEL_NUMBER.fullmatch(word.lower) for word in name[1:]):
        doubts.append(NO_COMPANY)
    span = _span_of(sentence, name)
    is_described = bool(description) and description[-1].lower in listed("descriptors")
    is_confirmed = bool(span) or _has_legal_form(written) or is_described
    if not (_has_legal_form(written) or (span and (sentence.is_cased or span.evidence == NAMED))):
        doubts += _name_doubts(sentence, name, is_described=is_described or first == 0, is_tagged=bool(span))
    is_generic = all(word.lower in lexicon.GENERIC_WORDS for word in name) and sentence.lower(phrase_end) == "of"
    holds_description = any(word.lower in ("subsidiary", "unit", "division") or "www." in word.lower for word in name)
    holds_description |= (
        sentence.lower(first - 1) == "the"
        and name[0].lower in lexicon.word_list("nationalities")
        and not _has_legal_form(written)
    )
    if is_generic or holds_description or (written.islower() and not sentence.is_headline):
        doubts.append(UNCLEAR_NAME)
    has_coined_end = not spacy_model.is_word(name[-1].lower)
    is_confirmed |= sentence.is_cased or has_coined_end or name[-1].lower in lexicon.GENERIC_WORDS
    is_distinct = _has_legal_form(written) or any(_is_coined(word) for word in name)
    return Party(span.name if span else written, phrase_end, tuple(doubts), is_confirmed, is_distinct)


def _start_by_tagger(sentence: Sentence, start: int, first: int, end: int) -> int:
    """Return where the name begins. In ordinary text, a longer name of the tagger's overrules `first`."""
    if first < end - 1 and _YEAR.fullmatch(sentence.lower(first)) and sentence.lower(first - 1) == ",":
        return first + 1
    if sentence.is_headline or first >= end:
        return first
    is_owned = (
        first > start + 1 and sentence.lower(first - 1) == "'s" and not _has_legal_form(sentence.lower(first - 2))
    )
    is_plain_name = (
        end - first == 2 and not _is_coined(sentence.words[first]) and _has_legal_form(sentence.lower(end - 1))
    )
    if is_owned and is_plain_name:
        return first - 2  # The owner is a part of the name in `Arvo's Nursery Inc`.
    return next((index for index in range(start, first) if _span_of(sentence, sentence.words[index:end])), first)


def _doubts_of_description(description: list[Word]) -> list[str]:
    """Return the doubts that the words before a name raise, as in `Cade's Brio` or `more Brio`."""
    lower = [word.lower for word in description]
    owner, apostrophe, _ = " ".join(lower).partition(" 's")
    is_owned = apostrophe and not _is_place(owner.removeprefix("the "))
    is_part = is_owned or not (listed("parts") - listed("descriptors")).isdisjoint(lower)
    is_goods = bool(lower) and (
        lower[-1] in listed("goods") - listed("descriptors") or lower[0] in listed("quantities")
    )
    return [doubt for doubt, applies in ((PART, is_part), (NO_COMPANY, is_goods)) if applies]


def _is_description_after_name(sentence: Sentence, start: int, end: int) -> bool:
    """Return whether the last word describes a name before it, as in `Brio storage company`."""
    last = sentence.words[end - 1]
    is_description = _is_common(last) or last.lower in listed("descriptors") - listed("name_endings")
    is_goods = any(word.lower in listed("goods") - listed("descriptors") for word in sentence.words[start:end])
    names_company = any(
        word.lower in listed("descriptors") | lexicon.GENERIC_WORDS for word in sentence.words[start:end]
    )
    return is_description and names_company and not is_goods and _is_coined(sentence.words[start])


def _coined_name_start(sentence: Sentence, start: int, end: int) -> int:
    """Return where the name begins in `Video Ad Net Brio`, in which only the last word is coined."""
    words = sentence.words[start:end]
    if sentence.is_cased or len(words) < 3 or not _is_coined(words[-1]) or _is_coined(words[-2]):
        return start
    return end - 1 if words[-2].lower not in _CONNECTORS else start


def _is_coined(word: Word) -> bool:
    is_known = all(map(spacy_model.is_word, word.lower.split("-"))) or word.lower in lexicon.GENERIC_WORDS
    return word.text[0].isalnum() and not (is_known or _has_legal_form(word.text) or _is_place(word.lower))


def _phrase_end(sentence: Sentence, start: int, limit: int | None = None) -> int:
    """Return the number of the first word after the noun phrase that begins at `start`."""
    limit = len(sentence.words) if limit is None else limit
    for index in range(start, limit):
        word, following = sentence.words[index], sentence.lower(index + 1)
        if index > start and _is_within_name(sentence, index):
            continue
        is_capitalised = sentence.is_cased and word.text.istitle() and index > 0
        if word.lower == "of":
            ends = sentence.lower(index - 1) not in listed("heads_before_of")
        elif word.lower == "and":
            ends = following in listed("verbs", "boundaries") or following in _ARTICLES or following.endswith("ed")
        elif word.lower in listed("boundaries"):
            is_acronym = word.text.isupper() and not (
                sentence.text.isupper() or sentence.words[index - 1].text.isupper()
            )
            ends = not (is_capitalised or is_acronym)
        elif word.lower in listed("verbs"):
            ends = index > start and not is_capitalised
        else:
            ends = not (word.text[0].isalnum() or word.lower in ("&", "'s")) or (
                index > start and word.lower in _ARTICLES
            )
        if ends:
            return index
    return limit


def _name_start(sentence: Sentence, start: int, end: int) -> int:
    """Return the number of the first word after those that describe the company."""
    for index in range(end - 1, start - 1, -1):
        word, rest = sentence.words[index], sentence.words[index + 1 : end]
        is_generic = all(other.lower in lexicon.GENERIC_WORDS or _has_legal_form(other.text) for other in rest)
        if (
            not is_generic
            and not (sentence.is_cased and word.text.istitle())
            and _is_descriptor(sentence, start, index)
        ):
            return index + 1
        if rest and _is_within_name(sentence, index) and word.lower in _CONNECTORS:
            continue
        if word.lower in ("'s", "and") and not is_generic:
            return index + 1
        if word.lower in _ARTICLES or _DESCRIBING.match(word.lower):
            return index + 1
        is_lower = _is_common(word) or (word.text.islower() and sentence.is_cased and not is_generic)
        if is_lower and not (rest and word.lower in _CONNECTORS):
            return index + 1
    is_foreign = end - start == 2 and _is_place(sentence.lower(start)) and _is_coined(sentence.words[end - 1])
    span = _span_of(sentence, sentence.words[start:end]) if is_foreign else None
    return start + 1 if is_foreign and not (span and (span.evidence == NAMED or not sentence.is_headline)) else start


def _is_descriptor(sentence: Sentence, start: int, index: int) -> bool:
    """Return whether the word is a noun for a kind of company, in a phrase that begins at `start`."""
    word = sentence.lower(index)
    if index == start:
        return word in listed("descriptors") - listed("name_beginnings")
    is_agent = _AGENT_NOUN.match(word) and spacy_model.is_word(word) and word not in lexicon.GENERIC_WORDS
    is_agent = is_agent and _is_coined(sentence.words[index + 1]) and not _is_coined(sentence.words[index - 1])
    return word in listed("descriptors") or bool(is_agent) or (word == "up" and sentence.lower(index - 1) == "start")


def _may_be_name(name: list[Word]) -> bool:
    if not 0 < len(name) <= _MAX_NAME_WORDS or not any(character.isalpha() for word in name for character in word.text):
        return False
    if not all(word.text[0].isalnum() or word.lower in _CONNECTORS for word in name):
        return False
    lower = [word.lower for word in name]
    if lower[-1] in listed("descriptors") - listed("name_endings") and not name[-1].text.islower():
        return False
    if name[-1].text.isdigit() and lower[-2:-1] and lower[-2] in listed("months"):
        return False
    is_quantity = lower[0][0].isdigit() or lower[0] in listed("quantities")
    if is_quantity and any(word in listed("measures", "goods") for word in lower[1:]):
        return False
    if len(lower) == 1 and lower[0] in lexicon.FUNCTION_WORDS and not name[0].text.isupper():
        return False
    vague = listed("not_names", "descriptors", "months", "quantities")
    is_vague = all(word in vague or word.isdigit() or _has_legal_form(word) for word in lower)
    is_vague &= len(lower) == 1 or not _has_legal_form(lower[-1])
    return not (is_vague or _is_place(" ".join(lower)) or lower[-1] in _CONNECTORS - {"'s"})


def _name_doubts(sentence: Sentence, name: list[Word], *, is_described: bool, is_tagged: bool) -> list[str]:
    """Return the doubts about a name that has no legal form, and that its capitals do not set off."""
    lower = [word.lower for word in name if word.lower != "&"]
    may_be_noun = lower[-1] in listed("goods", "parts") or (lower[-1] in listed("descriptors") and not is_described)
    if is_tagged and len(lower) <= 2 and not may_be_noun:
        return []
    is_person = len(name) in (2, 3) and lower[0] in lexicon.given_names() and lower[-1] not in lexicon.GENERIC_WORDS
    if is_person or lower[-1] in lexicon.INSTITUTION_WORDS or " ".join(lower) in lexicon.NON_COMPANY_NAMES:
        return [NO_COMPANY]
    if (
        len(name) > _MAX_SURE_WORDS
        or lower[0] in listed("not_names", "quantities") - listed("name_beginnings")
        or _is_common(name[0])
    ):
        return [UNCLEAR_NAME]
    if any(word in listed("goods", "parts") for word in lower[1:]) and not is_described:
        return [NO_COMPANY]
    if len(lower) == 1:
        return [UNCLEAR_NAME] if lower[0] in lexicon.GENERIC_WORDS else []
    if sentence.is_cased:
        return []
    # In `Cloud Security Brio`, the first words may only describe the company.
    is_described_by_start = all(map(spacy_model.is_word, lower[:-1])) and not spacy_model.is_word(lower[-1])
    has_company_ending = is_tagged and lower[-1] in lexicon.GENERIC_WORDS
    is_long = len(lower) > 3 or (len(lower) == 3 and not (is_described or has_company_ending))
    may_describe = is_long or lower[-1] in listed("name_endings")
    is_description = may_describe and not any(map(_is_coined, name))
    has_late_name = is_described_by_start and lower[-1] not in lexicon.GENERIC_WORDS and not is_described
    return [UNCLEAR_NAME] if is_description or has_late_name else []


def _names_goods(sentence: Sentence, start: int, end: int) -> bool:
    last = sentence.words[end - 1]
    if last.lower not in listed("goods"):
        return sentence.lower(start).replace(",", "").isdigit() and last.lower.endswith("s")
    is_in_name = last.lower in listed("goods_in_names") or (sentence.is_cased and last.text.istitle())
    return not is_in_name or end - start == 1


def _is_part_word(sentence: Sentence, index: int) -> bool:
    word = sentence.words[index]
    is_in_name = word.lower in ("brands", "lines", "line", "parts") and not word.text.islower()
    return word.lower in listed("parts") and not is_in_name


def _is_common(word: Word) -> bool:
    """Return whether the word is in lower case and is no coined name, such as `foursquare.com`."""
    return word.text.islower() and word.text[0].isalpha() and not (_is_coined(word) or _has_legal_form(word.text))


def _is_within_name(sentence: Sentence, index: int) -> bool:
    """Return whether the tagger has found one company on both sides of this word."""
    word = sentence.words[index]
    if word.lower not in _CONNECTORS | {","} and not (sentence.is_cased and word.text.istitle()):
        return False
    return any(span.start < word.start and word.end < span.end for span in sentence.companies)


def _is_within_full_name(sentence: Sentence, index: int) -> bool:
    """Return whether this word is within a name that a legal form or a ticker shows, as in `Arvo and Brio Co`."""
    word = sentence.words[index]
    return any(
        span.evidence == NAMED and span.start < word.start and word.end < span.end for span in sentence.companies
    )


def _span_of(sentence: Sentence, name: list[Word]) -> Span | None:
    """Return the tagger's company that has just these words."""
    spans = (span for span in sentence.companies if span.start == name[0].start and abs(span.end - name[-1].end) <= 1)
    return next(spans, None)


def _has_legal_form(name: str) -> bool:
    return name.rpartition(" ")[2].lower().replace(".", "") in lexicon.LEGAL_FORMS - {"company"}


def _is_place(name: str) -> bool:
    return name in lexicon.places() or name.replace(".", "") in lexicon.places()
