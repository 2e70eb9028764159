"""What stands in a text beside its prose: tickers, a page's furniture, and the ends of sentences."""

import re

from dealgraph.ingest.text.lexicon import GENERIC, ROLES
from dealgraph.ingest.text.phrases import ABBREVIATED

_SYMBOL = r"([A-Z0-9]{1,6}[a-z]{0,2}(?:[.-][A-Z](?![A-Z]))??)"
_EXCHANGE = (
    r"(?i:nyse|nasdaq|amex|otc|tsx|lse|lon|aim|asx|hkex|hkg|sehk|tse|tyo|epa|etr|fra|fwb|xetra|six|nse|bse|sgx|krx|"
    r"cse|jse|euronext|cboe|ticker|symbol)[A-Za-z -]{0,20}"
)
# `<ARV>`, `( ARV.N )`, `(NYSE: ARV)` and `($ARV)`
TICKER = re.compile(
    rf"<{_SYMBOL}(?:\.[A-Z]{{1,2}})?>|[(\[] ?{_SYMBOL}\.[A-Z]{{1,2}} ?[)\]:,]"
    rf"|[(\[] ?{_EXCHANGE}: ?{_SYMBOL} ?(?:[;,][^()\n]{{0,60}})?[)\]]|\(?\$(?=[A-Z]){_SYMBOL}\b(?![.-]\w)\)?"
)
# What a page or a wire puts around a story.
_NETWORKS = r"(?:Facebook|Twitter|X|LinkedIn|Reddit|WhatsApp|Pinterest|Instagram|YouTube|TikTok|Telegram|Google\+?)"
FURNITURE = re.compile(
    rf"\b(?:[Ss]hare|SHARE|[Ff]ollow|[Ll]ike|[Ff]ind|[Jj]oin|[Ss]ubscribe|[Ss]ign in|[Ll]og in)"
    rf"(?i:(?: us| this| it| me)?(?: story| article| page)? (?:on|via|to|with):? {_NETWORKS}"
    rf"(?:(?:,| and| or| \|)? {_NETWORKS})*)\b"
    rf"|^(?:(?:{_NETWORKS}|Email|Print|Share)[ ,|\t]*)++$"
    r"|^(?:[A-Z][A-Za-z./ ]{1,30}(?:, [A-Za-z0-9. ]{2,20}){0,3} ?)?\((?:[A-Z][A-Za-z]+ ?){1,3}\) ?[-–—]+"
    r"|^[A-Z][A-Z./ ]{2,30}(?:, [A-Za-z0-9. ]{2,20}){0,3} ?(?:/[\w -]{3,30}/ ?)?(?:--|[–—]| - )"
    r"|\((?:Additional r|R)eporting by[^)\n]{0,300}\)|(?:©|\([cC]\) (?=\d{4})|\bCopyright (?=[\d©(]))[^\n]{0,200}"
    r"|\b(?:Photo(?:graph)?|Image|Credit|Source): [^\n]{0,80}$|https?://\S+",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"\n|[.!?][\"')]*[ \t]+(?=[\"'(<]?[A-Z0-9])")
_ABBREVIATION = re.compile(rf"\b(?:[A-Z]|{ABBREVIATED}|No|vs|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$")
_CAPITALISED = re.compile(r"[A-Z]\w*")
_OPENER = re.compile(r"[\"'(]?(?:The|It|Its|He|She|They|We|This|That|But|In|A|An|However|Shares)\b(?!\.)")


def sentence_starts(text: str) -> list[int]:
    """Where each sentence after the title begins."""
    return [
        end.end()
        for end in _SENTENCE_END.finditer(text)
        if end[0][0] != "."
        or not _ABBREVIATION.search(text, max(end.start() - 5, 0), end.start())
        or _OPENER.match(text, end.end())
        or _ends_with_company(text, end)
    ]


def _ends_with_company(text: str, stop: re.Match[str]) -> bool:
    """`... sued Arvo Inc. Brio declined`, but not `Arvo Inc. Chairman Jo Lee` or `Arvo Co. Ltd.`."""
    word = _CAPITALISED.match(text, stop.end())
    closed = text.endswith(("Inc", "Corp", "Ltd", "Co"), 0, stop.start())
    return closed and word is not None and word[0].lower() not in ROLES and word[0].lower() not in GENERIC
