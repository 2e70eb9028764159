"""This module reads the acquisitions in a sentence, and the rumours and withdrawals that are worded like them.

A clause has a subject, linking words, a word of buying and an object: `Arvo | has agreed to | buy | Brio`. The linking
words decide the report's kind.
"""

import re
from collections.abc import Iterator

from dealgraph.graph.schema import EventKind
from dealgraph.ingest.text.events import links, parties, prices, reports
from dealgraph.ingest.text.events.doubts import (
    CONTESTED,
    LOOSE_WORDING,
    MENTIONED,
    NO_COMPANY,
    NOT_AGREED,
    NOT_FINAL,
    PART,
    STAKE,
)
from dealgraph.ingest.text.events.parties import Party
from dealgraph.ingest.text.events.reports import Report
from dealgraph.ingest.text.events.sentences import Sentence
from dealgraph.ingest.text.events.vocabulary import any_of, has

_BOUGHT = r"acquired|bought(?: out)?|purchased|taken (?:over|private)|(?:snapped|scooped|gobbled) up"
_CLAUSE = re.compile(
    rf"(?<!\S)(?:(?P<passive>(?:{_BOUGHT}) (?:for (?:\S+ ){{1,3}})?by|(?:sold|sells|sell|sells itself|sell itself) to"
    r"|(?:acquisition|takeover|buyout) by|sale to|go(?:es|ing)? private in (?:\S+ ){0,4}?(?:deal|sale) (?:with|to))"
    r"|(?P<noun>(?:acquisitions?|purchase|takeover|buyout) of)"
    r"|(?P<offer>(?:bids?|offers?) for)|(?P<payment>(?:deal |(?:pays?|paid|paying|spends) (?:\S+ ){1,4}?)for)"
    r"|(?P<verb>acquir(?:es?|ed|ing)|(?:buys?|buying|bought)(?: out| up)?(?! back)"
    r"|purchas(?:es|ed|ing)|(?<=to )purchase"
    r"|(?<=will )purchase|(?<=would )purchase|(?:takes?|took|taking) over|(?:snap|scoop|gobble)(?:s|ped|ed|d)? up"
    r"|picks up|snags|nabs|grabs)"
    r"|(?P<seller>sells|sold|(?<=to )sell|sale of)"
    r"|(?P<merger>merge[sr]? (?:with|into))) "
)
_ALL_SHARES = re.compile(
    r"(?:(?:all|100 ?(?:%|pct|percent|per cent)) (?:of )?)?(?:the )?"
    r"(?:(?:entire|issued|and|outstanding|common|capital) )*"
    r"(?:stock|shares|share capital|equity) (?:outstanding )?of |100 ?(?:%|pct|percent|per cent) (?:stake in|of) "
)
_CONTROL = re.compile(
    r"(?:an? |the )?(?:(?:majority|controlling|remaining|(?:5[1-9]|[6-9]\d)(?:\.\d+)? ?(?:%|pct|percent|per cent)) )+"
    r"(?:(?:equity )?(?:stake|interest|share|ownership) )?(?:in|of) |(?:majority |full )?control of |(?:the )?rest of "
)
_ASSETS = re.compile(r"(?:\S+ ){0,5}?assets (?:and \S+ )?(?:of|from) ")
_COLLAPSE = re.compile(rf"(?:for (?:\S+ ){{1,2}})?(?:(?:is|was|has|had|been|will|now) )*{any_of('collapses')} ")
_NOUNS = ("acquisition", "takeover", "buyout", "sale")
_LOOSE_VERB = re.compile(r"picks|snags|nabs|grabs|pa[yi]|spends|deal|merge|sell|sold|sale to|t\w+ over")
# After its object, these show that a fund trades shares or that a partner is bought out.
_NO_TAKEOVER = re.compile(
    r"(?:\S+ )*?(?:,|and) sells |['\"] |in (?:the )?(?:\S+ )?quarter"
    r"|on (?:the )?(?:dip|weakness)|out of (?!bankr|admin)"
)


def read_acquisitions(sentence: Sentence) -> Iterator[Report]:
    """Yield a report for each pair of a buyer and a target."""
    for clause in _CLAUSE.finditer(sentence.line):
        verb, end = sentence.index(clause.start()), sentence.index(clause.end())
        subject, linking = links.subject_of(sentence, verb)
        pairs = _pairs(sentence, clause, subject, end)
        for buyer, target in pairs:
            is_priced_or_ended = prices.deal_price(sentence) or _has_collapsed(sentence, target)
            if clause["payment"] and not (target.is_confirmed and is_priced_or_ended):
                continue
            doubts = [*doubts_of_links(linking), *_doubts_of_clause(sentence, clause, linking, target)]
            report = deal_report(sentence, verb, buyer, target, linking, doubts)
            yield report if len(pairs) == 1 else report._replace(price=None, currency=None)


def _pairs(sentence: Sentence, clause: re.Match[str], subject: Party | None, end: int) -> list[tuple[Party, Party]]:
    """Return each buyer and target of the clause, whose object begins at the word `end`."""
    if clause["seller"]:
        return _pairs_with_target_first(sentence, end, "to")
    if clause["noun"] and (pairs := _pairs_with_target_first(sentence, end, "by")):
        return pairs
    if not subject:
        return []
    if clause["passive"] or (clause["merger"] and clause[0] != "merger with "):
        return [(buyer, subject) for buyer in parties.parties_after(sentence, end)]
    return [(subject, target) for target in _targets(sentence, end)]


def _has_collapsed(sentence: Sentence, last: Party) -> bool:
    """Return whether words such as `falls through` follow the clause's last party."""
    return bool(_COLLAPSE.match(sentence.part(last.end)))


def deal_report(sentence: Sentence, verb: int, buyer: Party, target: Party, linking: str, doubts: list[str]) -> Report:
    """Return a withdrawal or a rumour if the wording makes it one, and else an acquisition with the `doubts`."""
    buyer_doubts = (doubt for doubt in buyer.doubts if doubt != PART)
    report = Report(EventKind.ACQUISITION, buyer.name, target.name, sentence.text, verb)
    report = report.doubted(*buyer_doubts, *target.doubts, *{NO_COMPANY}.intersection(doubts))
    if price := prices.deal_price(sentence, verb):
        report = report._replace(price=price.amount, currency=price.currency)

    is_mentioned = MENTIONED in doubts
    withdrawal = report._replace(kind=EventKind.WITHDRAWAL)
    is_called_off = has(sentence.part(0, verb) if is_mentioned else linking, "withdrawal_verbs")
    if is_called_off or _has_collapsed(sentence, max(buyer, target, key=lambda party: party.end)):
        return withdrawal.doubted(NOT_FINAL) if links.is_unsure(sentence, linking) else withdrawal
    if is_mentioned and has(sentence.line, "prohibitions", "collapses"):
        return withdrawal.doubted(NOT_FINAL)
    if has(linking, "rumour_links") or links.is_hearsay(sentence):
        return report._replace(kind=EventKind.RUMOUR)

    if has(sentence.line, "obstacles", "prohibitions", "collapses", "withdrawal_verbs"):
        report = report.doubted(CONTESTED)
    if re.search(r"(?<!\S)(?:if|contingent on) ", sentence.line):
        report = report.doubted(NOT_AGREED)
    if re.search(r"(?:not|n't) already (?:own|hold)", sentence.line):
        report = report.doubted(STAKE)
    if _NO_TAKEOVER.match(sentence.part(target.end)):
        report = report.doubted(LOOSE_WORDING)
    return report._replace(stage=reports.COMPLETED if has(linking, "completion_links") else None).doubted(*doubts)


def doubts_of_links(linking: str) -> list[str]:
    """Return the doubts that the linking words raise."""
    doubts = []
    is_conditional = "would " in linking and not re.search(r"\b(?:said|says|announce[sd]) ", linking)
    if is_conditional or has(linking.replace("plan of", ""), "offer_links"):
        doubts.append(NOT_AGREED)
    if linking.startswith(("'s ", "which ")) or (linking.startswith("that ") and "will" not in linking):
        doubts.append(MENTIONED)
    return doubts


def _doubts_of_clause(sentence: Sentence, clause: re.Match[str], linking: str, target: Party) -> list[str]:
    """Return the doubts that the word of buying raises, in its place in the sentence."""
    before = sentence.line[: clause.start()]
    is_agreed = has(linking, "completion_links") or bool(
        re.search(r"\b(?:definitive|agree[sd]?|strikes|inks) ", linking)
    )
    is_announced = is_agreed or re.search(r"(?<!previously.)\b(?:announc|confirm|ma[kd]e)", linking)
    is_means = sentence.is_headline and re.search(r"\b(?:with|through|via) (?:\S+ )?$", before)
    is_noun = clause["noun"] or clause[0].startswith(_NOUNS)
    lacks_verb = linking in ("", "being ") or (linking == "that " and before.endswith(", that "))
    is_aside = lacks_verb and not sentence.is_headline
    is_participle = (clause["passive"] and clause[0].endswith(" by ")) or clause[0].endswith("ing ")
    is_recalled = not sentence.is_headline and linking.startswith("had ")
    # `Rovers acquire Brio` is about a team and a player, and `Analysts say buy Brio` about shares.
    lacks_auxiliary = clause[0] in ("acquire ", "buy ") and not has(linking, "auxiliaries")
    is_sale = clause[0].startswith(("sell", "sold", "sale", "deal")) and target.is_distinct
    is_loose = _LOOSE_VERB.match(clause[0]) and not (is_sale and (is_agreed or prices.deal_price(sentence)))
    raised = {
        NOT_AGREED: clause["offer"],
        MENTIONED: (is_noun and not (is_announced or is_means)) or (is_aside and is_participle) or is_recalled,
        LOOSE_WORDING: lacks_auxiliary or is_loose,
        NO_COMPANY: not (target.is_confirmed or "acqui" in clause[0]),
    }
    return [doubt for doubt, applies in raised.items() if applies]


def _targets(sentence: Sentence, start: int) -> list[Party]:
    """Return what is bought, past such words as `all the shares of`."""
    rest = sentence.part(start)
    for pattern, doubt in ((_ALL_SHARES, None), (_CONTROL, STAKE), (_ASSETS, PART)):
        if prefix := pattern.match(rest):
            is_whole = pattern is _ALL_SHARES and re.search(r"\b(?:all|100|the)\b", prefix[0])
            if not (doubt or is_whole):
                return []
            targets = parties.parties_after(sentence, start + prefix[0].count(" "))
            return [target.doubted(doubt) if doubt else target for target in targets]
    return parties.parties_after(sentence, start)


def _pairs_with_target_first(sentence: Sentence, start: int, preposition: str) -> list[tuple[Party, Party]]:
    """Return the buyer and the target of `sells Brio to Arvo` or `takeover of Brio by Arvo`."""
    targets = _targets(sentence, start + (sentence.lower(start) == "its"))
    if not targets or sentence.lower(targets[-1].end) != preposition:
        return []
    buyers = parties.parties_after(sentence, targets[-1].end + 1)
    return [(buyer, target) for buyer in buyers for target in targets]
