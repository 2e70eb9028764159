"""This module classifies a name as a company, a person, a place or something else, from its own words alone."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from dealgraph.ingest.identity import vocabulary
from dealgraph.ingest.text import lexicon, spacy_model
from dealgraph.ingest.text.lexicon import FUNCTION_WORDS, GENERIC_WORDS, INSTITUTION_WORDS, LEGAL_FORMS
from dealgraph.ingest.text.name_candidates import NameCandidate

_PUBLIC_BANK_PHRASES = vocabulary.institution_words_for("public_bank")
_UNAMBIGUOUS_KEYWORDS = INSTITUTION_WORDS - lexicon.AMBIGUOUS_INSTITUTION_WORDS
_ENGLISH_FORMS = {*vocabulary.SHORT_FORMS, *vocabulary.SHORT_FORMS.values(), "companies"}
_PUBLIC_CORPORATIONS = vocabulary.institution_words_for("public_corporation")


class EntityType(Enum):
    """These are the types that a name's own words can show."""

    COMPANY = auto()  # It has a legal form.
    COMPANY_LIKE = auto()  # It ends or begins as companies' names do: `Arvo Robotics`.
    INSTITUTION_LIKE = auto()  # It ends in a word that both institutions and companies use: `Western Union`.
    OUTLET = auto()  # It is a news source or a market, which stories cite more often than they report on it.
    PERSON = auto()
    PLACE = auto()
    NON_COMPANY = auto()  # It is an institution, a date or the like.
    UNKNOWN = auto()


def classify(name: NameCandidate) -> EntityType:
    return _classify(name.words, name.stem)


@lru_cache(maxsize=2**13)
def _classify(words: tuple[str, ...], stem: tuple[str, ...]) -> EntityType:
    if words[0] in LEGAL_FORMS and (
        (words[0] in _ENGLISH_FORMS and len(words) == 1) or not {"of", *LEGAL_FORMS}.isdisjoint(words[1:2])
    ):
        return EntityType.NON_COMPANY
    stem_text = " ".join(stem).replace("-", " ")
    if not LEGAL_FORMS.isdisjoint(words[1:]):
        return _classify_with_legal_form(words, stem, stem_text)
    if stem_text in lexicon.places():
        return EntityType.PLACE
    if words[-3:] == ("and", "loan", "association"):
        return EntityType.COMPANY_LIKE
    if stem_text in lexicon.OUTLETS:
        return EntityType.OUTLET
    if _is_known_non_company(stem) or _is_public_bank(words) or _is_public_bank(words[:3]):
        return EntityType.NON_COMPANY
    if _is_institution(words):
        is_ambiguous = len(words) > 1 and words[-1] in lexicon.AMBIGUOUS_INSTITUTION_WORDS
        is_ambiguous = (
            is_ambiguous and _UNAMBIGUOUS_KEYWORDS.isdisjoint(words) and not _is_known_non_company(words[:-1])
        )
        return EntityType.INSTITUTION_LIKE if is_ambiguous else EntityType.NON_COMPANY
    if _is_company_like(words):
        return EntityType.COMPANY_LIKE
    if 2 <= len(words) <= 4:
        for part in (words, words[-2:]):  # `Jo Arvo`, also after the end of a title: `State Jo Arvo`
            if part[0] in lexicon.given_names() and GENERIC_WORDS.isdisjoint(part):
                return EntityType.PERSON
    return EntityType.UNKNOWN


def _classify_with_legal_form(words: tuple[str, ...], stem: tuple[str, ...], stem_text: str) -> EntityType:
    """Return `COMPANY`, except for names such as `Federal Deposit Insurance Corp`, `Japan Inc` or `Oil Company`."""
    form_may_be_word = words[-1] in ("company", "companies", "limited") and len(stem) == 1
    if stem_text.removeprefix("us ") in _PUBLIC_CORPORATIONS or (form_may_be_word and _is_known_non_company(stem)):
        return EntityType.NON_COMPANY
    if stem_text in lexicon.countries() or stem_text in ("us", "usa", "america"):
        return EntityType.NON_COMPANY
    if form_may_be_word and (stem_text in GENERIC_WORDS or stem_text in lexicon.places()):
        return EntityType.UNKNOWN
    return EntityType.COMPANY


def _is_company_like(words: tuple[str, ...]) -> bool:
    """Return whether a name with no legal form at its end reads as a company's: `Banco Arvo`, `Arvo Energy`."""
    if len(words) < 2:
        return False
    if words[-1] in lexicon.COMPANY_SUFFIXES or words[0] in lexicon.BANK_WORDS or words[0] in lexicon.PREFIX_FORMS:
        return True
    return len(words) > 2 and ("bank" in words or "savings" in words)


def _is_known_non_company(words: tuple[str, ...]) -> bool:
    """Return whether the name is on the list of non-companies, perhaps after its country: `U.S. Treasury`."""
    parts = " ".join(words).replace("-", " ").split()
    return any(
        " ".join(parts[skipped:]) in lexicon.NON_COMPANY_NAMES
        and (not skipped or " ".join(parts[:skipped]) in lexicon.places())
        for skipped in range(min(len(parts), 3))
    )


def _is_public_bank(words: tuple[str, ...]) -> bool:
    """Return whether the name is that of a central bank or a development bank."""
    text = " ".join(words)
    head, _, country = text.partition("bank of ")
    country = country.removeprefix("the ")
    named_after_country = head in ("", "national ", "state ") and country in lexicon.countries()
    if named_after_country and country not in lexicon.word_list("commercial_bank_of"):
        return not (head == "national " and country in lexicon.word_list("commercial_national_bank_of"))
    return any(phrase in text for phrase in _PUBLIC_BANK_PHRASES)


def _is_institution(words: tuple[str, ...]) -> bool:
    """Return whether the name's head noun is an institution's keyword, or any of its words is an unambiguous one."""
    head = words[: words.index("of")] if "of" in words[1:] else words
    if (
        head[-1] in INSTITUTION_WORDS
        or head[-1].removesuffix("s") in _UNAMBIGUOUS_KEYWORDS
        or words[0] in ("class", "series")
    ):
        return True
    if words[0] in lexicon.word_list("institution_heads_before_of") and words[1:2] == ("of",):
        return True
    has_keyword = not _UNAMBIGUOUS_KEYWORDS.isdisjoint(words)
    return has_keyword and words[-1] not in lexicon.COMPANY_SUFFIXES


def is_dictionary_word(word: str) -> bool:
    """Return whether it is an ordinary word of English, or one that is generic in names."""
    return word in GENERIC_WORDS or word in FUNCTION_WORDS or spacy_model.is_word(word)


def is_common_word(words: Sequence[str]) -> bool:
    """Return whether the name is one ordinary word."""
    return len(words) == 1 and is_dictionary_word(words[0])


def is_description(words: Sequence[str]) -> bool:
    """Return whether the words say what a company is, and not which: `Firm`, `Online Music Startup`."""
    is_kind = (len(words) == 1 or words[-1] not in lexicon.COMPANY_SUFFIXES) and lexicon.DESCRIPTOR.fullmatch(words[-1])
    return bool(is_kind) and not has_coined_word(words[:-1])


def is_plural(word: str) -> bool:
    return word.endswith("s") and spacy_model.is_word(word[:-1])


def is_distinctive(words: Sequence[str]) -> bool:
    """Return whether any word is more than a generic word, a function word or a place."""
    places = lexicon.places()
    return any(word not in GENERIC_WORDS and word not in FUNCTION_WORDS and word not in places for word in words)


def has_coined_word(words: Sequence[str]) -> bool:
    """Return whether any word is in no dictionary."""
    parts = (part for word in words for part in word.split("-") if part not in lexicon.NON_COMPANY_NAMES)
    return any(not is_dictionary_word(part) for part in parts if part.isalnum() or "&" in part)
