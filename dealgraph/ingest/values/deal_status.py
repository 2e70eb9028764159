"""This module reads a deal's status and type, which decide whether its row is an acquisition."""

import re

from dealgraph.ingest.word_list_loader import load_word_lists

ACQUISITION_OUTCOMES = ("completed", "announced")
# A type means one of these. deal_status.toml names further reasons why a deal is no acquisition.
CONTROL = "control"
MINORITY = "minority"
REMAINING_INTEREST = "remaining interest"
UNIT_OR_ASSETS = "unit or assets"
UNKNOWN_TYPE = "unknown type"
YES = r"(?i)^(y|yes|true|x|1)$"  # A column of flags has these for the deals that it marks.
MAJORITY_PERCENT = 50  # Control takes more than this.

_WORDS = load_word_lists(__package__, "deal_status.toml")
_STATUSES = {outcome: "|".join(words) for outcome, words in _WORDS["statuses"].items()}
_STATUSES_ANYWHERE = {outcome: "|".join(words) for outcome, words in _WORDS["statuses_anywhere"].items()}
_TYPE_RULES = [(rule["means"], "|".join(rule["words"])) for rule in _WORDS["types"]]
_BETWEEN_TERMS = r"[;|\n]|,(?!\d)"
_STAKE = r"(\d+(?:[.,]\d+)?) ?%(?! ?(?:in )?(?:cash|stock|shares|premium))"


def _plain(text: str) -> str:
    return re.sub(r"[\s._\-–]+", " ", text.casefold()).strip()


def parse_outcome(status: str) -> str | None:
    """Return `rumour`, `withdrawn`, `announced` or `completed` for a vendor's status, or None if it is unknown."""
    return _first_outcome(_STATUSES, status)


def failed_outcome(text: str) -> str | None:
    """Return `rumour` or `withdrawn` if a text that need not be a status plainly says so, or else None."""
    return _first_outcome(_STATUSES_ANYWHERE, text)


def _first_outcome(patterns: dict[str, str], text: str) -> str | None:
    plain = _plain(text)
    return next((outcome for outcome, pattern in patterns.items() if re.search(pattern, plain)), None)


def type_terms(deal_type: str) -> list[str]:
    """Return the distinct terms of a type such as `Merger; Tender Offer`."""
    return list(dict.fromkeys(term.strip() for term in re.split(_BETWEEN_TERMS, deal_type) if _plain(term)))


def unknown_terms(deal_type: str) -> list[str]:
    """Return the terms of a type that no rule knows, and that state no stake."""
    return [term for term in type_terms(deal_type) if _first_rule([term]) is None and _stated_stakes(term) is None]


def type_meaning(deal_type: str) -> str | None:
    """Return `CONTROL`, or else why a deal of this type is no acquisition. Return None if the type does not say."""
    terms = type_terms(deal_type)
    meaning = _first_rule(terms)
    if meaning not in (CONTROL, "nothing", None):
        return meaning
    if by_stakes := next(filter(None, map(_stated_stakes, terms)), None):
        return by_stakes
    if meaning == CONTROL:
        return CONTROL
    return UNKNOWN_TYPE if unknown_terms(deal_type) else None


def _first_rule(terms: list[str]) -> str | None:
    """Return the meaning of the first rule that matches any of the terms."""
    texts = list(map(_plain, terms))
    return next((means for means, pattern in _TYPE_RULES if any(re.search(pattern, text) for text in texts)), None)


def _stated_stakes(term: str) -> str | None:
    """Return what the stakes mean in a term such as `Acquisition 20%` or `Acquisition increased from 60% to 100%`."""
    stakes = [float(stake.replace(",", ".")) for stake in re.findall(_STAKE, term.casefold())]
    if not stakes:
        return None
    *before, after = stakes
    if max(before, default=0) > MAJORITY_PERCENT:
        return REMAINING_INTEREST
    return CONTROL if after > MAJORITY_PERCENT else MINORITY
