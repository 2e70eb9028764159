"""What a name is, as far as its own words show."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from dealgraph.ingest.text import english, lexicon
from dealgraph.ingest.text.lexicon import FORMS, GENERIC, INSTITUTIONS, NOT_COMPANIES, SMALL_WORDS, WEAK_INSTITUTIONS


class Kind(Enum):
    COMPANY = auto()  # it has a legal form
    TRADE = auto()  # it ends like a company's name: `Arvo Robotics`
    PERSON = auto()
    PLACE = auto()
    OTHER = auto()  # an institution, a wire, a date
    UNKNOWN = auto()


# Banks named after their country that are not its central bank.
_COMMERCIAL = frozenset(["china", "india", "ireland", "cyprus", "new zealand", "georgia"])


@lru_cache(maxsize=2**13)
def of(words: tuple[str, ...], stem: tuple[str, ...]) -> Kind:
    text = " ".join(stem).replace("-", " ")
    has_form = words[-1] in FORMS or any(word in FORMS for word in words[1:])
    if words[0] in FORMS and (len(words) == 1 or words[1] in FORMS or words[1] == "of"):
        return Kind.OTHER
    if has_form:
        spoken = words[-1] in ("company", "companies", "limited") and len(stem) == 1
        if _is_listed(stem) and ((len(stem) > 1 and "reuters" not in stem) or spoken):
            return Kind.OTHER
        if text in lexicon.countries() or text in ("us", "usa", "america"):  # `Japan Inc`
            return Kind.OTHER
        return Kind.UNKNOWN if spoken and (text in GENERIC or text in lexicon.places()) else Kind.COMPANY
    if text in lexicon.places():
        return Kind.PLACE
    if words[-3:] == ("and", "loan", "association"):
        return Kind.TRADE
    if _is_listed(stem) or _is_central_bank(words) or _is_institution(words):
        return Kind.OTHER
    if len(words) > 1 and (words[-1] in lexicon.TRADES or words[0] in lexicon.BANKS or _is_led_by_form(words)):
        return Kind.TRADE
    if len(words) > 2 and ("bank" in words or "savings" in words):
        return Kind.TRADE
    if 2 <= len(words) <= 3 and words[-1] in lexicon.SECTORS and is_coined(words[:-1]) and is_distinctive(words[:-1]):
        return Kind.TRADE
    if 2 <= len(words) <= 4:  # `Jo Arvo`, also after a title: `State Jo Arvo`
        for part in (words, words[-2:]):
            if part[0] in lexicon.given_names() and GENERIC.isdisjoint(part):
                return Kind.PERSON
    return Kind.UNKNOWN


def _is_led_by_form(words: tuple[str, ...]) -> bool:
    return words[0] in ("ab", "nv", "oy", "cie", "oao", "pjsc", "pt", "grupo", "groupe", "compagnie")


def _is_listed(words: tuple[str, ...]) -> bool:
    """Also after its country: `U.S. Treasury`."""
    parts = " ".join(words).replace("-", " ").split()
    return any(
        " ".join(parts[at:]) in NOT_COMPANIES and (not at or " ".join(parts[:at]) in lexicon.places())
        for at in range(min(len(parts), 3))
    )


def _is_central_bank(words: tuple[str, ...]) -> bool:
    text = " ".join(words)
    head, _, country = text.partition("bank of ")
    country = country.removeprefix("the ")
    if head in ("", "national ", "state ") and country in lexicon.countries() and country not in _COMMERCIAL:
        return not (head == "national " and country in ("canada", "greece", "kuwait", "australia"))
    return any(part in text for part in ("central bank", "reserve bank", "development bank", "world bank", "home loan"))


def _is_institution(words: tuple[str, ...]) -> bool:
    head = words[: words.index("of")] if "of" in words[1:] else words
    if (
        head[-1] in INSTITUTIONS
        or words[0] in ("class", "series")
        or (words[0] in ("group", "gulf", "house", "state", "corps") and "of" in words)
    ):
        return True
    return words[-1] not in lexicon.TRADES and any(w in INSTITUTIONS and w not in WEAK_INSTITUTIONS for w in words)


def is_ordinary(word: str) -> bool:
    """Whether it is also a word of the language."""
    return word in GENERIC or word in SMALL_WORDS or english.is_word(word)


def is_plural(word: str) -> bool:
    return word.endswith("s") and english.is_word(word[:-1])


def is_distinctive(words: Sequence[str]) -> bool:
    return any(word not in GENERIC and word not in SMALL_WORDS and word not in lexicon.places() for word in words)


def is_coined(words: Sequence[str]) -> bool:
    """Whether it has a word that no dictionary has."""
    parts = (part for word in words for part in word.split("-") if part not in NOT_COMPANIES)
    return any(not is_ordinary(part) for part in parts if part.isalnum() or "&" in part)
