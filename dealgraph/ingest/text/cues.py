"""What the words around a name say of it."""

import re

from dealgraph.ingest.text.lexicon import FIRM, HEADLINE_VERBS, ROLES

_ASSETS = (
    "shares?|stock|profits?|earnings|revenues?|sales|net|loss|results|board|shareholders|stockholders|chairman|"
    "chief executive|CEO|CFO|founder|subsidiary|unit|bid|offer|takeover|acquisition|market value|IPO"
)
_DEEDS = (
    "bought|buys|acquired|acquires|merged|merges|reported|reports|posted|posts|announced|announces|unveiled|unveils|"
    "launched|launches|sued|sues|sold|sells|agreed|agrees|raised|raises|signed|signs|filed|files|hired|recalled|"
    "supplies|makes|owns|said|says|will|would|plans|has|had|is|was|were|are|have|to"
)
# What is hardly ever said of anything but a company.
_SURE_AFTER = re.compile(
    r"(?i)'s? (?:\w+-quarter |quarterly |annual )?(?:shares|stock|profits?|earnings|revenues?|net \w+|shareholders)\b"
    rf"(?! (?:market|exchange|index|of))|, (?:a|an|the) (?:[\w.-]+ ){{0,4}}?{FIRM}\b(?! (?:spokes|official|chairman))"
    r"| (?:shares|stock) (?:rose|fell|jumped|dropped|closed|gained|slid|were|was)\b"
    r"| (?:(?:has |had )?(?:agreed|agrees|plans|offered|offers) )?(?:to|will) (?:acquire|merge|take over)\b"
    r"| (?:acquires|(?:has )?acquired)\b| (?:buys|(?:has )?bought|(?:(?:agreed|agrees|plans) )?to buy) (?-i:[A-Z])"
)
_ACTS = re.compile(
    r"(?i)(?:'s)? (?:said|says|announced|reported)(?: \w+day| on \w+day| today)?(?: that)? "
    r"(?:its\b|it\b(?! (?:is|was|would be|will be|appear\w+|seem\w+)(?! \w+ing)\b))"
)
_LIKELY_AFTER = re.compile(
    rf"(?i)'s (?:said|says|will|reported)\b|(?:'s?)? (?:{_ASSETS})\b"
    r"| (?:bought|buys|sued|sues|unveil(?:s|ed)|launche[sd]|supplies|owns|will supply)\b"
    r"| (?:(?:agreed|agrees|plans|offered) )?(?:to|will) buy\b| (?:spokes\w+|analyst|executives?)\b"
)
_SURE_BEFORE = re.compile(
    r"(?i)\b(?:acquires?|acquired|acquiring|(?:acquisition|takeover|subsidiary|shares) of|merger? with|start-?up) $"
)
_BOUGHT = re.compile(r"(?i)\b(?:buys?|bought|buying) $")
_PRICED = re.compile(r"(?im) (?:for|in a)\b|[.,]|$")
_LIKELY_BEFORE = re.compile(
    r"(?i)\b(?:buys?|bought|buying|(?:stake|shares) in|(?:bid|offer) for|(?:unit|division|chief executive|CEO) of|"
    r"(?:analysts?|economists?|strategists?|traders?) (?:at|with|for)|(?:owned|acquired|bought|managed) by|"
    rf"(?:venture|partnership|partnered|contract) with|rivals?|giant|brokers?|manager|{FIRM}) $"
)
_HEADLINE_VERBS = "|".join(sorted(verb for verb in HEADLINE_VERBS if verb.endswith("s")))
_SUBJECT = re.compile(
    rf"(?i)'s?\b|,| and\b| [a-z]+ed\b| (?!price|rate)(?:{_HEADLINE_VERBS})\b(?! (?:were|are|have)\b)"
    rf"| (?:{_DEEDS}|shares|stock|rose|fell|cut|also|did|expects)\b"
)
_VERB = re.compile(rf" (?:{_DEEDS}|and|rose|fell|also)\b|[,.;](?!\w)|$")
_RESULTS = re.compile(
    r"(?i)[\0 ]+(?:(?:\d(?:st|nd|rd|th)|first|second|third|fourth)[ -](?:qtr|quarter|half)(?: \w+ \d\d?)?|Q[1-4]|year"
    r"(?: \w+ \d\d?)?|nine m\w+)(?: oper)?(?: (?:net|shr|loss|profit|earnings|results)\b|$)"
    r"|[\0 ]+(?:\w+ ){0,3}(?:dividend|payout|div|stock split)\b",
    re.MULTILINE,
)
_UNIT = re.compile(r"(?i)[\0 ]*+(?:'s )?(?:\w+ )?(?:units?|subsidiary|affiliate|venture)\b")
_BODY = (
    r"(?:(?<!rating )(?<!ratings )(?<!advertising )agency|regulator|watchdog|union|institute|federation|association|"
    r"party|cartel|ministry|central bank|newspaper|daily|lobby|charity|militia)"
)
_BODY_BEFORE = re.compile(rf"\b{_BODY},? \(?$")
_BODY_AFTER = re.compile(
    rf"(?:, (?:a|an|the) (?:[\w.'-]+ ){{0,4}}?| (?:news )?){_BODY}\b"
    r"(?! [a-z]+(?<!ed)(?<!said)(?<!of)(?<!that)(?<!for)\b)"  # but not `union workers`
)
_ROLE = "|".join(sorted(ROLES - {"manager", "lord", "prime", "gov", "rep"}))
_PERSON_BEFORE = re.compile(rf"\b(?:{_ROLE}|investor|financier|billionaire) $")
_PERSON_AFTER = re.compile(
    rf"(?:,? (?:said|says)) (?:he|she|his|her)\b"
    rf"|, (?:who|\d\d,|(?:[\w'-]+ ){{0,2}}(?:{_ROLE}) (?:of|at|for|with|and)\b)"
)
_BUSINESS = re.compile(
    r"\b(?:[Ss]hares|shareholders|[Cc]ompany|companies|profits?|revenues?|earnings|acquisition|merger|takeover|"
    r"start-?up|CEO|chief executive|customers|Inc|Corp|Ltd)\b"
)
_FIRM_AFTER = re.compile(rf" (?:{FIRM}|companies|firms|group|industry|prices|imports|exports)\b")
_INDEX = re.compile(r" (?:[1-9]00|\w* ?index)\b(?![,.]\d)")
_QUOTED = re.compile(r" (?:rose|fell|gained|lost|jumped|dropped|closed|is|was)(?: up| down| at)? \$?\d")
_NUMBER = re.compile(r" \d{1,4}\b(?![.,]\d)")
_PARTY_BEFORE = re.compile(r"(?i)\b(?:with|sues|by|from) $")
_PARTY_AFTER = re.compile(r"(?m) (?:on|over|for|in|to|as|and)\b|[,:]|$")
_DEFINED = re.compile(r' ?\((?:the )?"?([A-Z][\w&]{1,15})"?[) ]|, or ([A-Z]{2,6})\b')
_SPEAKS = re.compile(r"(?i) (?:said|says|told|added|noted)\b(?! (?:that )?its?\b)|, (?:who|\d\d,)")


def strength(text: str, start: int, end: int) -> int:
    """2 where the context all but proves that a name is a company's, 1 where it suggests so, else 0."""
    before = max(start - 24, 0)
    if _BOUGHT.search(text, before, start) and _PRICED.match(text, end):
        return 2
    follows_freely = not re.match(r"'s|-| (?:crude|oil|wheat|bonds?)\b", text[end : end + 8])
    if _SURE_AFTER.match(text, end) or acts(text, end) or (follows_freely and _SURE_BEFORE.search(text, before, start)):
        return 2
    return int(bool(_LIKELY_AFTER.match(text, end) or (follows_freely and _LIKELY_BEFORE.search(text, before, start))))


def acts(text: str, end: int) -> bool:
    """`said it`: no person, though perhaps a state or an agency."""
    return bool(_ACTS.match(text, end))


def is_subject(text: str, end: int) -> bool:
    """Whether the word before `end` stands as a noun by itself, unlike `Target` in `Target prices were cut`."""
    return bool(_SUBJECT.match(text, end))


def ends(text: str, end: int) -> bool:
    """Whether a noun phrase ends here. If so, an `'s` before it owns nothing: `Macy's said`."""
    return bool(_VERB.match(text, end))


def reports(text: str, end: int) -> bool:
    """Whether a headline goes on to give results or a dividend."""
    return bool(_RESULTS.match(text, end))


def describes_a_firm(text: str, end: int) -> bool:
    return bool(_FIRM_AFTER.match(text, end))


def names_an_index(text: str, end: int) -> bool:
    return bool(_INDEX.match(text, end))


def is_quoted(text: str, end: int) -> bool:
    """`ARV rose 2%`."""
    return bool(_QUOTED.match(text, end))


def number_end(text: str, end: int) -> int | None:
    number = _NUMBER.match(text, end)
    return number.end() if number else None


def is_counterparty(text: str, start: int, end: int) -> bool:
    """In a headline: `DEAL WITH APPLE`."""
    return bool(_PARTY_BEFORE.search(text, max(start - 6, 0), start) and _PARTY_AFTER.match(text, end))


def names_a_unit(text: str, end: int) -> bool:
    return bool(_UNIT.match(text, end))


def is_institution(text: str, start: int, end: int) -> bool:
    """`the regulator Arvo`, `Arvo, the state's statistics agency`."""
    return bool(_BODY_BEFORE.search(text, max(start - 20, 0), start) or _BODY_AFTER.match(text, end))


def is_about_business(text: str) -> bool:
    return bool(_BUSINESS.search(text))


def is_person(text: str, start: int, end: int) -> bool:
    """`analyst Jo Arvo`, `Arvo said she`, `Jo Arvo, chairman of`."""
    return bool(_PERSON_BEFORE.search(text, max(start - 20, 0), start) or _PERSON_AFTER.match(text, end))


def short_form(text: str, end: int) -> str | None:
    """One that the text itself gives after a name: `(ARV)`, `("Arvo")`, `, or ARV`."""
    match = _DEFINED.match(text, end)
    return match[1] or match[2] if match else None


def speaks(text: str, end: int) -> bool:
    return bool(_SPEAKS.match(text, end))
