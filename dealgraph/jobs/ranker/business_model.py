"""This module places each company by what it does, from its description, its categories and its name together."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from dealgraph.jobs.inputs import descriptions
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.profile_labels import ProfileLabels
from dealgraph.jobs.word_vectors import load_word_vectors
from dealgraph.models.array_types import Flags, Indices, Singles, batch_slices, normalise_rows, principal_directions
from dealgraph.models.descriptions.terms import Vocabulary, word_uses
from dealgraph.models.ranker import deal_space

NAME_DIMENSIONS = 64
_PART_WEIGHTS = {"text": 1.0, "categories": 0.4, "name": 0.4}  # these share the word vectors' space, and are summed
_LABEL_WEIGHT = 0.5  # of the categories as mere labels, which has dimensions of its own
_SAMPLE_SIZE = 10_000  # companies that stand for the average one
_MOST_DEALS = 30_000  # the latest, from which the space is learned


@dataclass(frozen=True)
class Businesses:
    """These arrays say what each company does. A company of which nothing is known has zeros."""

    terms: csr_array  # TF-IDF of its text
    vectors: Singles  # in the space that past deals have shaped
    name_vectors: Singles


@dataclass(frozen=True)
class StandingBusinesses:
    """These are the vectors that a standing run has given the companies. Only the `touched` ones are placed again."""

    touched: Flags
    vectors: Singles
    name_vectors: Singles


@dataclass(frozen=True)
class BusinessModel:
    """This model is fitted to what was known on one day, and can then place later profiles of the same companies."""

    market: MarketAsOf
    label_vectors: Singles  # for each column of the profiles' `business` rows
    standing: StandingBusinesses | None = None

    @cached_property
    def _word_uses(self) -> pl.DataFrame:
        return word_uses(self.market.profiles.texts)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Return the terms of the existing companies' texts, less any company's name."""
        return Vocabulary(self.market.learned.get("terms", self._choose_terms))

    def _choose_terms(self) -> pl.DataFrame:
        names = self.market.companies.filter("exists")["name"]
        of_existing = self._word_uses.filter(pl.lit(pl.Series(self.market.exists)).gather("row"))
        return Vocabulary.fit(of_existing, descriptions.brand_words(names, names).to_list()).terms

    @cached_property
    def _terms(self) -> csr_array:
        return self.vocabulary.weigh(self._word_uses, len(self.market))

    @cached_property
    def _sample(self) -> Indices:
        existing = np.flatnonzero(self.market.exists)
        return existing[:: len(existing) // _SAMPLE_SIZE + 1]  # ids are hashes, so this is random

    def _part_rows(self, profiles: ProfileLabels, terms: csr_array, rows: Indices) -> dict[str, csr_array]:
        """Return, for each part of a profile, these companies' weights of its terms, labels or pieces of words."""
        names = load_word_vectors(self.market.word_vectors).count_pieces(profiles.names.gather(rows).to_list())
        by_part = {"text": terms, "categories": profiles.rows["categories"], "labels": profiles.rows["business"]}
        return {part: weights[rows].astype(np.float32) for part, weights in by_part.items()} | {"name": names}

    @cached_property
    def _sample_rows(self) -> dict[str, csr_array]:
        return self._part_rows(self.market.profiles, self._terms, self._sample)

    @cached_property
    def _part_vectors(self) -> dict[str, tuple[Singles, Singles]]:
        """Return, for each part of a profile, the vectors of its columns and the average company's vector."""
        words, learned = load_word_vectors(self.market.word_vectors), self.market.learned
        columns = {
            "text": words.embed(self.vocabulary.spellings),
            "categories": words.embed(self.market.profiles.by_kind["categories"].names),
            "labels": self.label_vectors,
            "name": words.unit_pieces * learned.get("rarity in names", self._rarity_in_names)[:, None],
        }
        return {
            part: (vectors, learned.get(f"average {part}", partial(self._average, part, vectors)))
            for part, vectors in columns.items()
        }

    def _rarity_in_names(self) -> Singles:
        names_with_piece = (self._sample_rows["name"] > 0).sum(axis=0)
        return np.asarray(np.log((len(self._sample) + 2) / (1 + names_with_piece)), np.float32)

    def _average(self, part: str, vectors: Singles) -> Singles:
        """Return the sample's mean vector. With one more company at the origin, a lone one is not its own average."""
        placed = normalise_rows(self._sample_rows[part] @ vectors)
        return np.asarray(placed.sum(axis=0) / np.float32(placed.any(axis=1).sum() + 1))

    def _embed(self, profiles: ProfileLabels, terms: csr_array, rows: Indices) -> tuple[Singles, Singles]:
        """Return these companies' whole vectors, and those of their names.

        Each part is centred by itself, so a missing one counts as average and its absence says nothing.
        """
        parts = {}
        for part, weights in self._part_rows(profiles, terms, rows).items():
            vectors, average = self._part_vectors[part]
            is_known = np.diff(weights.indptr) > 0
            parts[part] = np.zeros((len(rows), vectors.shape[1]), np.float32)
            parts[part][is_known] = normalise_rows(normalise_rows(weights[is_known] @ vectors) - average)
        meaning = normalise_rows(sum(weight * parts[part] for part, weight in _PART_WEIGHTS.items()))  # type: ignore[arg-type]
        return np.hstack([meaning, _LABEL_WEIGHT * parts["labels"]]), parts["name"]

    @cached_property
    def _projections(self) -> tuple[Singles, Singles]:
        """Return the matrices that shorten whole vectors and those of names."""
        learned, fitted = self.market.learned, cache(self._fit_projections)
        return learned.get("projection", lambda: fitted()[0]), learned.get("name projection", lambda: fitted()[1])

    def _fit_projections(self) -> tuple[Singles, Singles]:
        market = self.market
        deals = market.takeovers.tail(_MOST_DEALS)
        rows = np.unique(np.concatenate([self._sample, deals["acquirer"], deals["target"]]))
        vectors, names = self._embed(market.profiles, self._terms, rows)
        acquirers, targets = (rows.searchsorted(deals[role].to_numpy()) for role in ("acquirer", "target"))
        evidence = market.evidence_of_interest[rows][:, rows]
        # A deal is foreseen from the buyer's other evidence, so its own target is taken out.
        own_weights = evidence[acquirers, targets][:, None] if deals.height else np.zeros((0, 1), np.float32)
        others = (evidence @ vectors)[acquirers] - own_weights * vectors[targets]
        interests = normalise_rows(others) * (np.linalg.norm(others, axis=1, keepdims=True) > 1e-3)
        weights = market.deal_counts[rows[acquirers]] ** -0.5  # so that a few serial buyers do not decide all
        sample = vectors[rows.searchsorted(self._sample)]
        whole = deal_space.fit_projection(interests, vectors[targets], weights, sample)
        return whole, principal_directions(names, NAME_DIMENSIONS)

    def _place(self, profiles: ProfileLabels, terms: csr_array, rows: Indices, others: Businesses) -> Businesses:
        """Return the businesses of these rows by `profiles`, and of all other rows as in `others`."""
        placed = (others.vectors.copy(), others.name_vectors.copy())
        for batch in batch_slices(len(rows), 4_096):
            embedded = self._embed(profiles, terms, rows[batch])
            for vectors, long_vectors, projection in zip(placed, embedded, self._projections, strict=True):
                vectors[rows[batch]] = normalise_rows(long_vectors @ projection)
        return Businesses(terms, *placed)

    @cached_property
    def known(self) -> Businesses:
        """Return what each company was known to do."""
        if standing := self.standing:
            others = Businesses(self._terms, standing.vectors, standing.name_vectors)
            return self._place(self.market.profiles, self._terms, np.flatnonzero(standing.touched), others)
        blanks = (np.zeros((len(self.market), size), np.float32) for size in (deal_space.DIMENSIONS, NAME_DIMENSIONS))
        rows = np.flatnonzero(self.market.is_scored)
        return self._place(self.market.profiles, self._terms, rows, Businesses(self._terms, *blanks))

    def described_by(self, profiles: ProfileLabels) -> Businesses:
        """Return what each company does by these profiles. Only those that differ from the known ones are read."""
        known = self.market.profiles
        if profiles is known:
            return self.known
        has_new_text = profiles.texts.ne_missing(known.texts)
        new_terms = self.vocabulary.weigh(word_uses(profiles.texts.set(~has_new_text, None)), len(self.market))
        terms = csr_array(diags_array((~has_new_text).to_numpy().astype(np.float32)) @ self._terms + new_terms)
        has_new_labels = np.diff((profiles.rows["business"] != known.rows["business"]).indptr) > 0
        differs = (has_new_text | (profiles.names != known.names)).to_numpy() | has_new_labels
        return self._place(profiles, terms, np.flatnonzero(differs & self.market.is_scored), self.known)
