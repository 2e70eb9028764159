"""This module words each theme of the ranker's signals as a reason."""

import re
from collections.abc import Callable
from typing import NamedTuple

from dealgraph.formatting import counted, listing, year_span
from dealgraph.jobs.explain import size_reasons
from dealgraph.jobs.explain.buyer_activity import BuyerTrackRecord, first_recent_year
from dealgraph.jobs.explain.likeness import (
    BUSINESS_FIELDS,
    CLOSELY_RELATED,
    Overlap,
    business_overlap,
    closest_purchases,
)
from dealgraph.jobs.explain.reason import Fact, Investment, Patents, Profile, Purchases, Reason, Stories, joined
from dealgraph.jobs.published.company_facts import CompanyFacts, Party, PastPurchase
from dealgraph.jobs.published.patent_subjects import with_subjects
from dealgraph.jobs.ranker.stored_ranker import ACTIVITY_THEME, BUYER_SIZE_THEME

PURCHASES_THEME, BUSINESS_THEME, PATENTS_THEME = "similar purchases", "own business", "patents"
LOCATION_THEME, SIZE_THEME = "location", "stage and size"
PURCHASES_NAMED = 2
TECHNOLOGIES_NAMED = 3


class ReasonTheme(NamedTuple):
    """A theme groups the signals that a reader is told about as one reason.

    `wording` takes the run's facts, the buyer, the target, and whether the theme raises the pair's score. It returns
    the reason, or None if there is nothing to say.
    """

    wording: Callable[[CompanyFacts, Party, Party, bool], Reason | None]
    secondary: bool = False  # whether it is told after what the two do and whom they know
    background: Callable[[CompanyFacts, Party, Party], Reason | None] | None = None  # for `explain`, failing a reason


def _profiles(fields: tuple[str, ...], *parties: Party) -> list[Fact]:
    return [Profile(party.row, fields) for party in parties]


def _name_year_and_price(facts: CompanyFacts, purchase: PastPurchase) -> str:
    price = f", {facts.money(purchase.price)}" if purchase.price else ""
    return f"{purchase.name} ({purchase.date.year}{price})"


def in_business(overlap: Overlap) -> str:
    """Return the words that follow a company's name to say what it has in common with the target."""
    named = overlap.best[: 1 if any(" " in text for text in overlap.best[:1]) else 2]  # one phrase says enough
    return f" in {', '.join(named)}" if named else " in a related business"


def _word_similar_purchases(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Name the buyer's purchases that are closest to the target, with what each has in common with it."""
    purchases = facts.purchases(buyer)
    closest = closest_purchases(facts, buyer, target)
    if not helps and purchases:
        count = f"only {len(closest)}" if closest else "none"
        text = f"{count} of its {len(purchases)} purchases {'were' if len(closest) > 1 else 'was'} like the target"
        if len(purchases) == 1:
            text = f"its one purchase, {purchases[0].name}, was {'only a little ' if closest else 'un'}like it"
        return Reason(text, [Purchases(buyer.row, [*closest, *reversed(purchases)])])
    if not closest:
        return None
    named = closest[:PURCHASES_NAMED]
    cited: list[Fact] = [Purchases(buyer.row, closest)]
    deals_by_business: dict[str, list[str]] = {}
    for purchase in named:
        overlap = business_overlap(facts, target, purchase.target, 2)
        deals_by_business.setdefault(in_business(overlap), []).append(_name_year_and_price(facts, purchase))
        cited += _profiles(overlap.fields, purchase.target, target)
    text = "bought " + ", and ".join(listing(deals) + business for business, deals in deals_by_business.items())
    if others := len(closest) - len(named):
        text += f", plus {counted(others, 'similar deal')}"
    return Reason(text, cited)


def _word_loose_fit(facts: CompanyFacts, buyer: Party, target: Party) -> Reason | None:
    """Name the buyer's closest purchase, though none is close. With no purchase, the signals read its own business."""
    if not (purchases := facts.comparable_purchases(buyer, target)):
        return _word_own_business(facts, buyer, target, True)
    similarity = facts.similarity(target, [row for each in purchases if (row := each.target.row) is not None])
    if similarity.max() <= 0:
        return None
    closest = purchases[int(similarity.argmax())]
    text = f"no purchase was much like the target; the closest was {_name_year_and_price(facts, closest)}"
    return Reason(text, [Purchases(buyer.row, [closest])])


def word_overlap(overlap: Overlap, *rows: int | None) -> Reason:
    """Name the categories and topics that the companies in these rows share."""
    clauses = [f"both are in {', '.join(overlap.categories)}"] if overlap.categories else []
    if overlap.topics:
        clauses.append(f"both profiles speak of {', '.join(overlap.topics)}")
    text = "; ".join(clauses) or f"both are in {', '.join(overlap.generic_categories)}"
    return Reason(text, [Profile(row, overlap.fields) for row in rows], is_weak=not overlap.is_specific)


def _word_own_business(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Name the categories and topics that the two share, or failing that say what little makes them alike."""
    overlap = business_overlap(facts, buyer, target, 3)
    if not helps:
        if not buyer.categories or not target.categories:
            return None
        shared = [*overlap.categories, *overlap.generic_categories]
        text = f"they share only {listing(shared)}" if shared else "they share no category"
        return Reason(text, _profiles(("categories",), buyer, target))
    if overlap.best:
        return word_overlap(overlap, buyer.row, target.row)
    is_described = all(party.categories or party.has_description for party in (buyer, target))
    if buyer.row is not None and is_described and facts.similarity(target, [buyer.row])[0] >= CLOSELY_RELATED:
        return Reason("their businesses are related", _profiles(BUSINESS_FIELDS, buyer, target), is_weak=True)
    if words := set(re.findall(r"\w{5,}", buyer.name)) & set(re.findall(r"\w{5,}", target.name)):
        return Reason(f"both have {min(words)} in their names", _profiles(("name",), buyer, target))
    return None


def _word_location(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Say whether the buyer, or several of its purchases, are in the target's region or else in its country."""
    if not helps:
        if not buyer.country or not target.country or buyer.country == target.country:
            return None
        text = f"the buyer is in {buyer.country} and the target in {target.country}"
        return Reason(text, _profiles(("country",), buyer, target))
    purchases = facts.comparable_purchases(buyer, target)
    for field in ("region", "country"):
        if not (location := getattr(target, field)):
            continue
        clauses = []
        if getattr(buyer, field) == location:
            clauses.append(Reason(f"both are based in {location}", _profiles((field,), buyer, target)))
        there = [purchase for purchase in purchases if getattr(purchase.target, field) == location]
        if len(there) > 1:
            profiles = _profiles((field,), target, *(purchase.target for purchase in there))
            clauses.append(
                Reason(f"bought {len(there)} companies in {location}", [Purchases(buyer.row, there), *profiles])
            )
        if clauses:
            return joined(clauses)
    return None


def _word_both_locations(facts: CompanyFacts, buyer: Party, target: Party) -> Reason | None:
    """Say where each of the two is, as far as that is known."""
    if (location := buyer.region or buyer.country) and location == (target.region or target.country):
        return Reason(f"both are based in {location}", _profiles(("region", "country"), buyer, target))
    return joined(
        Reason(f"the {role} is in {location}", _profiles(("region",) if party.region else ("country",), party))
        for role, party in (("buyer", buyer), ("target", target))
        if (location := party.region or party.country)
    )


def word_technologies(shared: list[str], one: int | None, other: int | None) -> Reason:
    """Name the first of the technologies that the companies in two rows share, and count the rest."""
    named = shared[:TECHNOLOGIES_NAMED]
    more = f", and {len(shared) - len(named)} more" if len(shared) > len(named) else ""
    return Reason(f"{with_subjects(named)}{more}", [Patents(one, shared), Patents(other, named)])


def _word_patents(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Name the technologies that both patent in, or the purchase that did, or say that there are few or none."""
    if shared := facts.technologies(buyer, target):
        opening = "both patent in" if helps else "their patents overlap little: in"
        return word_technologies(shared, buyer.row, target.row).after(f"{opening} ")
    both = [Patents(buyer.row), Patents(target.row)]
    if not helps:
        return Reason("no technology in common", both) if buyer.patents else Reason("the buyer has no patent on file")
    for purchase in reversed(facts.comparable_purchases(buyer, target)):
        if purchase.target.patents and (shared := facts.technologies(purchase.target, target)[:1]):
            text = f"bought {_name_year_and_price(facts, purchase)}, which also patents in {with_subjects(shared)}"
            holders = (Patents(party.row, shared) for party in (purchase.target, target))
            return Reason(text, [Purchases(buyer.row, [purchase]), *holders])
    return Reason("both patent in neighbouring technologies", both) if buyer.patents and target.patents else None


def _word_investors(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Name the buyer's stake, or the target's investors that backed the buyer or one of its purchases."""
    if not (investors := facts.investors(target)):
        return None
    if buyer.row in investors:
        return Reason("the buyer has invested in the target", [Investment(buyer.row, target.row)])
    for purchase in (None, *reversed(facts.comparable_purchases(buyer, target))):
        party = purchase.target if purchase else buyer
        if shared := sorted(investors & facts.investors(party))[:2]:
            backers = listing([investor.name for investor in facts.parties(shared)])
            rounds = [Investment(investor, backed.row) for investor in shared for backed in (target, party)]
            if purchase is None:
                return Reason(f"{backers} backed both", rounds)
            text = f"{backers} backed both the target and {party.name}, which it bought in {purchase.date.year}"
            return Reason(text, [*rounds, Purchases(buyer.row, [purchase])])
    return None


def _word_news(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """Count the stories that name both."""
    if not (stories := facts.stories(buyer.row, target.row)):
        return None
    return Reason(f"named together in {_stories_and_years(stories)}", [Stories((buyer.row, target.row))])


def _stories_and_years(years_by_story: dict[str, int | None]) -> str:
    years = [year for year in years_by_story.values() if year]
    return counted(len(years_by_story), "story", "stories") + (f" of {year_span(years)}" if years else "")


def _word_activity(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason:
    """Say how many deals the buyer has made, and how lately."""
    if not (purchases := facts.purchases(buyer)):
        return Reason("no deal on file")
    since = first_recent_year(facts.deals_day)
    recent_years = [purchase.date.year for purchase in purchases if purchase.date.year >= since]
    record = BuyerTrackRecord(len(purchases), recent_years, purchases[-1].name, purchases[-1].date, "year")
    return Reason(record.in_brief(), [Purchases(buyer.row, purchases[::-1])])


def _word_buyer_size(facts: CompanyFacts, buyer: Party, target: Party, helps: bool) -> Reason | None:
    """List the signs of the buyer's size that are on file."""
    signs = [size_reasons.revenue(facts, buyer), size_reasons.money_raised(facts, buyer)]
    if buyer.patent_count:
        signs.append(Reason(f"has {counted(buyer.patent_count, 'patent')} on file", [Patents(buyer.row)]))
    if buyer.stories:
        signs.append(Reason(f"was named in {_stories_and_years(facts.stories(buyer.row))}", [Stories((buyer.row,))]))
    return joined(signs, ", ")


THEMES = {
    PURCHASES_THEME: ReasonTheme(_word_similar_purchases, background=_word_loose_fit),
    BUSINESS_THEME: ReasonTheme(_word_own_business),
    LOCATION_THEME: ReasonTheme(_word_location, secondary=True, background=_word_both_locations),
    SIZE_THEME: ReasonTheme(size_reasons.word_stage_and_size, secondary=True, background=size_reasons.word_target_size),
    PATENTS_THEME: ReasonTheme(_word_patents),
    "investors": ReasonTheme(_word_investors),
    "news": ReasonTheme(_word_news),
    ACTIVITY_THEME: ReasonTheme(_word_activity),
    BUYER_SIZE_THEME: ReasonTheme(_word_buyer_size),
}
