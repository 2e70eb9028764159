"""This module finds sums of money in a sentence, and tells a deal's price from the others."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dealgraph.ingest.text.events.sentences import Sentence
from dealgraph.ingest.values import units

_SMALLEST_PRICE = 50_000  # A smaller sum is the price of one share.
_NUMBER = re.compile(r"([a-z]{0,3}[$€£¥₹]|usd|eur|gbp)?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)([a-z]*)")
_WIRE_SPELLINGS = {"dlrs": "dollars", "dlr": "dollar"}
_MOST_UNIT_WORDS = 3
_ROUGHLY = (
    r"(?:(?:about|around|approximately|roughly|nearly|almost|some|over|more than|up to"
    r"|an?|initial|reported|estimated) )*"
)
_BEFORE_PRICE = re.compile(
    rf"\b(?:for|at|worth|in|pays?|paid|paying|spends|(?:share|each) , or|(?:price|value|consideration) of) {_ROUGHLY}$"
)
_BEFORE_VALUE = re.compile(
    rf"\b(?:(?:deal|transaction|acquisition|purchase) (?:\S+ ){{0,2}}(?:valued at|worth)"
    r"|(?:purchase|the) price (?:is|was|of)"
    rf"|(?:total|enterprise|equity|transaction) (?:value|consideration) (?:is|was|of)) {_ROUGHLY}$"
)
_SMALL_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_AFTER_PRICE = re.compile(r"(?:(?:cash|all-cash|stock) )?(?:deal|acquisition|purchase|takeover|buyout|bid|offer) ")
_ANOTHER_CLAUSE = re.compile(r"[,;] |\band ")
_NOT_A_PRICE = re.compile(
    r"(?:a|per) share|each |(?:-|to) \S*\d|(?:in |of )?(?:annual )?(?:assets|sales|revenue|debt|valuation)"
)


class Money(NamedTuple):
    """This is a sum with the numbers of its first word and of the word after it."""

    amount: float
    currency: str
    start: int
    end: int


def sums(sentence: Sentence) -> Iterator[Money]:
    """Yield each sum that has a currency."""
    for index, word in enumerate(sentence.words):
        digits = str(_SMALL_NUMBERS.index(word.lower) + 1) if word.lower in _SMALL_NUMBERS else word.lower
        if not (number := _NUMBER.fullmatch(digits)):
            continue
        sign, start = number[1] or "", index
        if not sign and index and _is_currency_before_sum(sentence.words[index - 1].text):
            sign, start = sentence.lower(index - 1), index - 1
        for end in range(min(index + 1 + _MOST_UNIT_WORDS, len(sentence.words)), index, -1):
            following = [_WIRE_SPELLINGS.get(word.lower, word.lower) for word in sentence.words[index + 1 : end]]
            if following and (following[-1] in ("in", "of") or not following[-1][0].isalpha() or "in" in following):
                continue
            unit = units.parse_unit(" ".join([sign, number[3], *following]))
            if unit and unit.currency:
                yield Money(round(float(number[2].replace(",", "")) * unit.scale, 2), unit.currency, start, end)
                break


def _is_currency_before_sum(word: str) -> bool:
    return word == "Rs" or (len(word) == 3 and word.isupper() and bool(units.currency_code(word)))


def skip_sum(sentence: Sentence, index: int) -> int:
    """Return the number of the word after the sum that begins at `index`, or `index` if none does."""
    return next((money.end for money in sums(sentence) if money.start == index), index)


def stated_value(sentence: Sentence) -> Money | None:
    """Return the sum that the sentence gives as the value of a deal that was named before."""
    stated = (money for money in _whole_sums(sentence) if _BEFORE_VALUE.search(sentence.part(0, money.start)))
    return next(stated, None)


def deal_price(sentence: Sentence, verb: int = 0) -> Money | None:
    """Return the first sum that the sentence gives as the whole price of the deal whose verb has this number."""
    for money in _whole_sums(sentence):
        before, after = sentence.part(0, money.start), sentence.part(money.end)
        is_of_another_deal = money.end < verb and bool(_ANOTHER_CLAUSE.search(sentence.part(money.end, verb)))
        if (_BEFORE_PRICE.search(before) or _AFTER_PRICE.match(after)) and not is_of_another_deal:
            return money
    return None


def _whole_sums(sentence: Sentence) -> Iterator[Money]:
    """Yield the sums that are no price of one share, no end of a range and no figure from the accounts."""
    large = (money for money in sums(sentence) if money.amount >= _SMALLEST_PRICE)
    return (money for money in large if not _NOT_A_PRICE.match(sentence.part(money.end)))
