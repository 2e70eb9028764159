"""The ranker's signals in plain words, each with the facts that it rests on."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dealgraph.jobs.deals.ranker import ACTIVITY, MEANS, Ranker
from dealgraph.models.pairs import Indices
from dealgraph.models.ranker.signals import Cosine, Sapling
from dealgraph.money import millions

FOR, AGAINST = 0.15, -0.5  # effects, as logs of factors, that are worth a reason
REASONS = 3
RELATED = 0.5  # the cosine from which two companies are in a related business
_SECONDARY = ("location", "stage and size")  # told after what the two do and whom they know
_STAGES = (
    "had no round on file",
    "had raised under {0}",
    "had raised {0} to {1}",
    "had raised {1} to {2}",
    "had raised over {2}",
)


class Party(NamedTuple):
    row: int | None  # None for one that is only described
    name: str
    categories: frozenset[str]
    country: str | None
    region: str | None
    stage: int | None = None
    deals: float = 0
    raised: float = 0
    revenue: float = 0
    patents: float = 0
    stories: float = 0
    largest_deal: float = 0


class Purchase(NamedTuple):
    target: Party
    date: date


@lru_cache(maxsize=2)
def grounds_of(ranker: Ranker) -> "Grounds":
    """A process that answers many questions keeps the companies that it has looked up."""
    return Grounds(ranker)


@dataclass(frozen=True)
class Grounds:
    ranker: Ranker
    _parties: dict[int, Party] = field(default_factory=dict)
    _purchases: dict[int | None, list[Purchase]] = field(default_factory=lambda: {None: []})

    @property
    def holders(self) -> dict[str, int]:
        return self.ranker.about["holders"]  # type: ignore[no-any-return]

    def _load(self, rows: list[int]) -> list[Party]:
        if new := [row for row in rows if row not in self._parties]:
            table = self.ranker.table("companies")[new, list(Party._fields[1:])]
            for row, (name, categories, *rest) in zip(new, table.iter_rows(), strict=True):
                self._parties[row] = Party(row, name, frozenset(categories), *rest)
        return [self._parties[row] for row in rows]

    def prepare(self, acquirers: Indices, targets: Indices) -> None:
        """Look up these companies and the acquirers' purchases in one go, which is far quicker than one by one."""
        bought = self.ranker.column("target", "deals")[np.isin(self.ranker.column("acquirer", "deals"), acquirers)]
        self._load(np.unique(np.concatenate([acquirers, targets, bought])).tolist())

    def party(self, row: int) -> Party:
        return self._load([int(row)])[0]

    def purchases(self, buyer: Party) -> list[Purchase]:
        """The earliest first."""
        if buyer.row not in self._purchases:
            deals = self.ranker.table("deals")[self.ranker.span("deals", "acquirer", buyer.row)]
            self._purchases[buyer.row] = list(map(Purchase, self._load(deals["target"].to_list()), deals["date"]))
        return self._purchases[buyer.row]

    def reasons(self, buyer: Party, target: Party, effects: dict[str, float], *, of_target: bool) -> list[str]:
        """The best of the fit, the worst of it, and then how busy the buyer is or how ripe the target."""
        fit = sorted(effects.keys() - {ACTIVITY, MEANS}, key=lambda theme: (theme in _SECONDARY, -effects[theme]))
        good = [text for theme in fit if effects[theme] > FOR and (text := self.text(theme, buyer, target, True))]
        if (
            not any(text.startswith(("bought", "both are in")) for text in good)
            and buyer.categories & target.categories
        ):
            good.append(f"both are in {self._rarest(buyer.categories & target.categories)}")
        worst = sorted((theme for theme in fit if effects[theme] < AGAINST), key=effects.__getitem__)
        bad = [text for theme in worst if (text := self.text(theme, buyer, target, False))]
        if of_target:
            own = f"the target has raised {self._sum(target.raised)}" if target.raised else None
        else:
            own = self.text(ACTIVITY if buyer.deals else MEANS, buyer, target, True)
        return [
            *(good[:REASONS] or ["no particular fit"]),
            *(f"against: {text}" for text in bad[:1]),
            *filter(None, [own]),
        ]

    def text(self, theme: str, buyer: Party, target: Party, helps: bool) -> str | None:
        ways: dict[str, Callable[[Party, Party, bool], str | None]] = {
            ACTIVITY: self._activity,
            MEANS: self._means,
            "similar purchases": self._similar,
            "own business": self._own,
            "location": self._location,
            "stage and size": self._stage,
            "patents": self._patents,
            "investors": self._investors,
            "news": self._news,
        }
        return ways[theme](buyer, target, helps)

    def _sum(self, amount: float) -> str:
        return millions(amount, self.ranker.about["currency"])

    def _rarest(self, labels: frozenset[str], count: int = 3) -> str:
        return ", ".join(sorted(labels, key=lambda label: (self.holders.get(label, 0), label))[:count])

    def likeness(self, target: Party, others: list[int]) -> np.ndarray:
        """The cosine of what they do, or failing that of what they patent."""
        signals = self.ranker.choice.signals
        for signal in (signals.get(name) for name in ("similar", "similar_technologies")):
            if isinstance(signal, Cosine) and target.row is not None and signal.targets[target.row].any():
                return np.asarray(signal.targets[others] @ signal.targets[target.row])
        return np.zeros(len(others))

    def _activity(self, buyer: Party, target: Party, helps: bool) -> str:
        if not (made := self.purchases(buyer)):
            return "no deal on file"
        end, last = date.fromisoformat(self.ranker.about["deals_day"]), made[-1]
        lately = sum((end - each.date).days <= 730 for each in made)
        if len(made) == 1:
            return f"one deal on file: {last.target.name} in {last.date.year}"
        recent = f"{lately} in the last two years" if lately else f"none since {last.date.year}"
        return f"{len(made)} deals on file, {recent}"

    def _means(self, buyer: Party, target: Party, helps: bool) -> str | None:
        facts = {
            f"has raised {self._sum(buyer.raised)}": buyer.raised,
            f"has revenue of {self._sum(buyer.revenue)}": buyer.revenue,
            f"holds {_counted(buyer.patents, 'patent')}": round(buyer.patents),
            f"was named in {_counted(buyer.stories, 'story', 'stories')} in 12 months": buyer.stories,
        }
        return ", ".join(text for text, value in facts.items() if value > 0) or None

    def _similar(self, buyer: Party, target: Party, helps: bool) -> str | None:
        made = self.purchases(buyer)
        if not helps:
            return f"none of its {_counted(len(made), 'purchase')} was much like the target" if made else None
        by_category: dict[str, list[Purchase]] = {}
        for each in made:
            for label in each.target.categories & target.categories:
                by_category.setdefault(label, []).append(each)
        if by_category:
            everyone = len(self.ranker.market) + 1

            def telling(label: str) -> tuple[float, str]:
                return math.log1p(len(by_category[label])) * math.log(everyone / self.holders.get(label, 1)) ** 2, label

            label = max(by_category, key=telling)
            first, last = by_category[label][0], by_category[label][-1]
            if first is last:
                return f"bought {last.target.name} ({label}) in {last.date.year}"
            count = len(by_category[label])
            return f"bought {count} companies in {label} since {first.date.year}, most recently {last.target.name}"
        near = self.likeness(target, [each.target.row for each in made])  # type: ignore[misc]
        if made and near.max() >= RELATED:
            other, day = made[int(near.argmax())]
            trade = self._rarest(other.categories, 2) or "a like name"
            return f"bought {other.name} ({trade}) in {day.year}, a related business"
        if not buyer.categories or not target.categories or buyer.categories & target.categories:
            return None
        ours, theirs = (self._rarest(party.categories, 2) for party in (buyer, target))
        return f"related fields: the buyer's {ours} and the target's {theirs}"

    def _own(self, buyer: Party, target: Party, helps: bool) -> str | None:
        if shared := buyer.categories & target.categories:
            return f"both are in {self._rarest(shared)}"
        if helps and (words := set(re.findall(r"\w{5,}", buyer.name)) & set(re.findall(r"\w{5,}", target.name))):
            return f"both have {min(words)} in their names"
        return None if helps else "they share no category"

    def _location(self, buyer: Party, target: Party, helps: bool) -> str | None:
        made, facts = self.purchases(buyer), []
        if not helps:
            abroad = buyer.country and target.country and buyer.country != target.country
            return f"the buyer is in {buyer.country} and the target in {target.country}" if abroad else None
        for ours, place, column in (
            (buyer.region, target.region, "region"),
            (buyer.country, target.country, "country"),
        ):
            there = sum(getattr(each.target, column) == place for each in made)
            facts += [f"both are based in {place}"] * (ours == place)
            facts += [f"{there} of its {len(made)} purchases were in {place}"] * (there > 1)
            if place and facts:
                return "; ".join(facts)
            facts.clear()
        return None

    def _stage(self, buyer: Party, target: Party, helps: bool) -> str | None:
        own, theirs = (max(each.raised, each.revenue) for each in (buyer, target))
        if not helps and 0 < max(own, buyer.largest_deal) < theirs:
            size = f"has {'raised' if theirs == target.raised else 'revenue of'} {self._sum(theirs)}"
            if own < buyer.largest_deal:
                return f"the target {size}, and the buyer's largest known deal is about {self._sum(buyer.largest_deal)}"
            return f"the target {size}, against the buyer's {self._sum(own)}"
        made = self.purchases(buyer)
        alike = sum(each.target.stage == target.stage for each in made)
        if target.stage is None or not made or (helps and alike < min(2, len(made) / 8)):
            return None
        stage = _STAGES[target.stage].format(*map(self._sum, self.ranker.about["stages"]))
        if len(made) == 1:
            return f"like the target, {made[0].target.name} {stage}" if alike else None
        likeness = "like" if alike else "unlike"
        return f"{likeness} the target, {alike or 'none'} of its {_counted(len(made), 'purchase')} {stage}"

    def technologies(self, buyer: Party, target: Party) -> list[str]:
        """Those that both hold, the largest term of MASS first."""
        mass = self.ranker.choice.signals.get("mass")
        if not isinstance(mass, Sapling) or buyer.row is None or target.row is None:
            return []
        return [self.ranker.about["technologies"][column] for column in mass.shared(buyer.row, target.row)]

    def _patents(self, buyer: Party, target: Party, helps: bool) -> str | None:
        if shared := self.technologies(buyer, target):
            if not helps:
                return f"their patents overlap little: {_counted(len(shared), 'technology', 'technologies')} in common"
            return f"both patent in {', '.join(shared[:3])}" + f" and {len(shared) - 3} more" * (len(shared) > 3)
        if helps:
            return "patents in neighbouring technologies" if buyer.patents else "has bought holders of like patents"
        return "no technology in common" if buyer.patents else "the buyer holds no patents"

    def backers(self, party: Party) -> set[int]:
        rows = self.ranker.span("investments", "company", party.row)
        return set(self.ranker.column("investor", "investments")[rows].tolist())

    def _investors(self, buyer: Party, target: Party, helps: bool) -> str | None:
        theirs = self.backers(target)
        if buyer.row in theirs:
            return "the buyer has invested in the target"
        for party in (buyer, *(each.target for each in reversed(self.purchases(buyer)))):
            if shared := sorted(theirs & self.backers(party))[:2]:
                names = " and ".join(each.name for each in self._load(shared))
                return f"{names} backed both" + f" the target and {party.name}, which it bought" * (party is not buyer)
        return None

    def stories(self, buyer: Party, target: Party) -> set[str]:
        articles = self.ranker.table("mentions")["article"]
        ours, theirs = (set(articles[self.ranker.span("mentions", "company", each.row)]) for each in (buyer, target))
        return ours & theirs

    def _news(self, buyer: Party, target: Party, helps: bool) -> str | None:
        count = len(self.stories(buyer, target))
        return (
            f"named together in {_counted(count, 'story', 'stories')} in the last 12 months of news" if count else None
        )


def _counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if round(count) == 1 else many or one + 's'}"
