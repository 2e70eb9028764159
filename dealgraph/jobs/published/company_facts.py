"""This module looks up what a run of the ranker has on file about each company, for the wording of reasons."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from dealgraph.formatting import millions
from dealgraph.jobs.inputs.nominal_prices import without_nominal_prices
from dealgraph.jobs.published.profile_texts import ProfileTexts
from dealgraph.jobs.published.shared_topics import SharedTopics
from dealgraph.jobs.ranker.stored_ranker import StoredRanker
from dealgraph.models.array_types import Floats, Indices, normalise_rows
from dealgraph.models.ranker.signals import EmbeddingCosine, LabelLift, MassSimilarity

_STRESS_ON_WORDS = 4  # in a similarity; chosen to rank the competitors that Crunchbase lists for a company


def is_generic_category(holders: int, companies: int) -> bool:
    """Return whether a category with this many holders, among this many companies, says little about each."""
    return holders >= max(50, companies / 100)


class Party(NamedTuple):
    """A party is a buyer or a target, with its columns of the run's table of companies.

    Amounts are in millions, and 0 where they are unknown.
    """

    row: int | None  # None for one that is only described
    name: str
    categories: frozenset[str]
    country: str | None
    region: str | None
    deals: float = 0
    raised: float = 0
    has_undisclosed_round: bool = False
    revenue: float = 0
    patents: float = 0  # as the models weigh them, with its subsidiaries'
    patent_count: int = 0
    stories: float = 0
    size: float = 0  # an estimate of what it would cost
    means: float = 0  # the most that it is known to be able to pay
    has_description: bool = False
    stand_ins: tuple[int, ...] = ()  # for one that is only described, the rows of companies in the same business
    words: tuple[str, ...] = ()  # for one that is described by a text, its most telling words


class PastPurchase(NamedTuple):
    """A purchase is one of a buyer's past deals."""

    target: Party
    date: date
    price: float | None  # in millions
    is_unit: bool  # whether only a unit of the target was bought

    @property
    def name(self) -> str:
        """Return what was bought."""
        return f"a unit of {self.target.name}" if self.is_unit else self.target.name


@dataclass(frozen=True)
class CompanyFacts:
    """These are a run's facts about its companies. Each company is looked up only once."""

    ranker: StoredRanker
    texts: ProfileTexts
    _parties: dict[int, Party] = field(default_factory=dict)
    _purchases: dict[int | None, list[PastPurchase]] = field(default_factory=lambda: {None: []})
    _whole_purchases: dict[int | None, dict[int | None, PastPurchase]] = field(default_factory=dict)  # by target
    _investors: dict[int | None, set[int]] = field(default_factory=dict)

    @cached_property
    def deals(self) -> pl.DataFrame:
        """Return the run's deals, in order of acquirer and then of date."""
        return without_nominal_prices(self.ranker.table("deals"))

    @cached_property
    def deals_day(self) -> date:
        """Return the day before which the deals end."""
        return date.fromisoformat(self.ranker.metadata.deals_day)

    @cached_property
    def _party_columns(self) -> pl.DataFrame:
        stored = (name for name in Party._fields if name not in ("row", "stand_ins", "words"))
        return self.ranker.table("companies").select(stored)

    @property
    def category_sizes(self) -> dict[str, int]:
        """Return the number of companies in each category."""
        return self.ranker.metadata.holders

    def rarest(self, categories: frozenset[str]) -> list[str]:
        """Return these categories, the rarest first."""
        return sorted(categories, key=lambda category: (self.category_sizes.get(category, 0), category))

    def is_generic(self, category: str) -> bool:
        """Return whether so many companies have the category that it says little."""
        return is_generic_category(self.category_sizes.get(category, 0), self.ranker.table("companies").height)

    def money(self, amount: float | None) -> str:
        """Write an amount that is in millions of the run's currency."""
        return millions(amount, self.ranker.metadata.currency)

    def parties(self, rows: list[int]) -> list[Party]:
        """Return the companies in these rows."""
        if new := [row for row in rows if row not in self._parties]:
            table = self._party_columns[new]
            for row, (name, categories, *rest) in zip(new, table.iter_rows(), strict=True):
                self._parties[row] = Party(row, name, frozenset(categories), *rest)
        return [self._parties[row] for row in rows]

    def prefetch(self, acquirers: Indices, targets: Indices) -> None:
        """Look up these companies and the acquirers' purchases in one go, which is far quicker than one by one."""
        bought = self.ranker.column("target", "deals")[np.isin(self.ranker.column("acquirer", "deals"), acquirers)]
        self.parties(np.unique(np.concatenate([acquirers, targets, bought])).tolist())

    def party(self, row: int) -> Party:
        """Return the company in this row."""
        return self.parties([int(row)])[0]

    def purchases(self, buyer: Party) -> list[PastPurchase]:
        """Return the buyer's purchases, the earliest first."""
        if buyer.row not in self._purchases:
            deals = self.deals[self.ranker.company_rows("deals", "acquirer", buyer.row)]
            targets = self.parties(deals["target"].to_list())
            terms = (deals[column].to_list() for column in ("date", "price", "unit"))
            self._purchases[buyer.row] = list(map(PastPurchase, targets, *terms))
        return self._purchases[buyer.row]

    def comparable_purchases(self, buyer: Party, target: Party) -> list[PastPurchase]:
        """Return the buyer's purchases of other whole companies, each once. A group's profile is not its unit's."""
        if buyer.row not in self._whole_purchases:
            whole = (purchase for purchase in self.purchases(buyer) if not purchase.is_unit)
            self._whole_purchases[buyer.row] = {purchase.target.row: purchase for purchase in whole}
        by_target = self._whole_purchases[buyer.row]
        if target.row in by_target:
            return [purchase for row, purchase in by_target.items() if row != target.row]
        return list(by_target.values())

    def similarity(self, target: Party, others: list[int]) -> Floats:
        """Return how alike the target and each of the others are, from 0 to 1, by what they do or else patent.

        The ranker's vectors tell trades apart, and shared words then bring the closest within a trade nearer to 1.
        """
        rows = self._rows_for(target)
        names = ["similar", "similar_technologies"]
        if target.patents and not (target.categories or target.has_description):
            names.reverse()  # the first has only its name to go by
        for signal in map(self.ranker.choice.signals.get, names):
            if isinstance(signal, EmbeddingCosine) and signal.targets[rows].any():
                cosines = signal.targets[others] @ normalise_rows(signal.targets[rows].sum(axis=0, keepdims=True))[0]
                by_words = self.similarity_of_words(target, others)
                return np.asarray(1 - (1 - cosines.clip(0, 1)) * (1 - by_words) ** _STRESS_ON_WORDS)
        return self._similarity_of_categories(target, others)

    def similarity_of_words(self, target: Party, others: list[int]) -> Floats:
        """Return the cosine between the TF-IDF of the target's text and that of each of the others."""
        if self._terms is None or not self._rows_for(target):
            return np.zeros(len(others))
        return np.asarray(self._terms[others] @ self._term_vector(target) / self._text_lengths[others])

    def _rows_for(self, party: Party) -> list[int]:
        return list(party.stand_ins) if party.row is None else [party.row]

    @cached_property
    def _terms(self) -> csr_array | None:
        signal = self.ranker.choice.signals.get("same_terms")
        return signal.targets if isinstance(signal, LabelLift) else None

    @cached_property
    def _text_lengths(self) -> Floats:
        """Return the length of each company's vector of terms, which scales it to its TF-IDF."""
        assert self._terms is not None
        return np.asarray(np.sqrt(self._terms.power(2).sum(axis=1)).clip(1e-12))

    def _term_vector(self, party: Party) -> Floats:
        """Return the TF-IDF of one company's text, or the mean of its stand-ins', as a dense vector."""
        assert self._terms is not None
        rows = self._rows_for(party)
        vector = np.zeros(self._terms.shape[1], self._terms.dtype)
        for row in rows:
            entries = slice(*self._terms.indptr[row : row + 2])
            vector[self._terms.indices[entries]] += self._terms.data[entries] / self._text_lengths[row]
        return vector / len(rows)

    def _similarity_of_categories(self, target: Party, others: list[int]) -> Floats:
        """Compare a target that the run has no vector for. One shared category makes two companies related."""
        if not target.categories:
            return np.zeros(len(others))
        theirs = [party.categories for party in self.parties(others)]
        jaccard = np.array([len(own & target.categories) / len(own | target.categories) for own in theirs])
        return np.where(jaccard > 0, (1 + jaccard) / 2, 0)

    def shared_topics(self, one: Party, other: Party) -> list[str]:
        """Return the phrases and words of business that both companies' texts have, the most telling first."""
        if self._topics is None or not (one.has_description and other.has_description):
            return []
        if one.row is not None and other.row is not None:
            return self._topics.between(one.row, other.row)
        (row,) = (party.row for party in (one, other) if party.row is not None)
        return self._topics.among(one.words or other.words, row)

    @cached_property
    def _topics(self) -> SharedTopics | None:
        businesses = self.ranker.choice.signals.get("similar")
        if self._terms is None or not isinstance(businesses, EmbeddingCosine):
            return None
        return SharedTopics(self._terms, self.ranker.table("terms")["spelling"], businesses.targets, self.texts)

    def technologies(self, buyer: Party, target: Party) -> list[str]:
        """Return the technologies that both hold, the largest term of MASS first."""
        mass = self.ranker.choice.signals.get("mass")
        if not isinstance(mass, MassSimilarity) or buyer.row is None or target.row is None:
            return []
        return [self.ranker.metadata.technologies[column] for column in mass.shared_technologies(buyer.row, target.row)]

    def investors(self, party: Party) -> set[int]:
        """Return the rows of the company's investors."""
        if party.row not in self._investors:
            rows = self.ranker.company_rows("investments", "company", party.row)
            self._investors[party.row] = set(self.ranker.column("investor", "investments")[rows].tolist())
        return self._investors[party.row]

    def stories(self, *companies: int | None) -> dict[str, int | None]:
        """Return the year of each story that names all these companies in the last twelve months of news, by its id.

        An older run does not know the years.
        """
        mentions = self.ranker.table("mentions")
        first, *others = (mentions[self.ranker.company_rows("mentions", "company", row)] for row in companies)
        years = dict(zip(first["article"], first["year"], strict=True)) if "year" in first else {}
        shared = set(first["article"]).intersection(*(other["article"] for other in others))
        return {article: years.get(article) for article in shared}
