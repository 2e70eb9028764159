"""This module works out the embeddings and matrices that several pair signals and company features share."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from dealgraph.jobs.ranker.business_model import Businesses, BusinessModel, StandingBusinesses
from dealgraph.jobs.ranker.company_sizes import CompanySizes
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.profile_labels import ProfileLabels
from dealgraph.models.array_types import Singles, normalise_rows, unit_rows
from dealgraph.models.lightgcn.embeddings import LightGCN
from dealgraph.models.ranker.signals import KernelLift, LabelLift
from dealgraph.runtime.optional_dependencies import has_torch

DIMENSIONS = 48
_QUICK_LIGHTGCN = {"steps": 40, "rate": 0.1, "batch": 16_384}  # it is trained again for every past year
_MOST_HOLDERS = 15_000  # that LightGCN is trained on; other companies are placed by their technologies


@dataclass(frozen=True)
class TargetProfiles:
    """These are the companies' profiles as targets. For one that is asked about, they may be later than the cut."""

    labels: ProfileLabels
    businesses: Businesses


@dataclass(frozen=True)
class SignalInputs:
    """These are what the pair signals are built from on one day. Each is worked out once, when first needed."""

    market: MarketAsOf
    standing: StandingBusinesses | None = None  # set in an update, whose signals hold only for changed companies

    def label_rows(self, kind: str, targets: ProfileLabels) -> tuple[csr_array, csr_array]:
        """Return the companies' `technologies`, or a kind of their profiles' labels: as known, and as targets."""
        if kind == "technologies":
            return self.technologies, self.technologies
        return self.market.profiles.rows[kind], targets.rows[kind]

    def past_target_lift(self, rows: csr_array, target_rows: csr_array, prior_count: float) -> LabelLift | None:
        """Return the signal of whether a buyer's past targets had this target's labels, or None with no labels.

        `prior_count` is the number of average targets that every buyer starts with.
        """
        has_bought = self.market.deal_counts.clip(0, 1)
        return LabelLift.from_evidence(rows, target_rows, self.market.purchases, has_bought, prior_count)

    def buyer_lift(self, rows: csr_array, target_rows: csr_array, prior_count: float) -> LabelLift | None:
        """Return the signal of whether the buyer itself has this target's labels, or None with no labels."""
        activity = self.market.purchases.sum(axis=1)
        return LabelLift.from_evidence(rows, target_rows, self.identity, activity, prior_count)

    def closeness_to_interests(self, vectors: Singles, target_vectors: Singles) -> KernelLift | None:
        """Return the signal of how near a target lies to the buyer, or to any of its past targets."""
        if self.standing:
            target_vectors = target_vectors * self.standing.touched[:, None]
        return KernelLift.from_evidence(self.market.evidence_of_interest, vectors, target_vectors, self.market.exists)

    def as_targets(self, labels: ProfileLabels) -> TargetProfiles:
        """Return the profiles of targets that have these labels."""
        return TargetProfiles(labels, self.business_model.described_by(labels))

    @cached_property
    def identity(self) -> csr_array:
        """Return the matrix that links each company to itself."""
        return eye_array(len(self.market), format="csr")

    def _label_vectors(self, kind: str, rows: csr_array) -> Singles:
        """Return a vector for each label. Two lie near when the same companies have both, or buy both (LSA)."""
        return self.market.learned.get(f"{kind} vectors", partial(self._fit_label_vectors, rows))

    def _fit_label_vectors(self, rows: csr_array) -> Singles:
        from sklearn.utils.extmath import randomized_svd  # it is slow to import, and an update does without it

        documents = unit_rows(rows + self.market.purchases @ rows)[np.flatnonzero(self.market.exists)]
        if not documents.nnz:
            return np.zeros((rows.shape[1], 1), np.float32)
        scaled = (documents @ diags_array((documents.sum(axis=0) + 1) ** -0.5)).astype(np.float32)
        return np.asarray(randomized_svd(scaled, min(DIMENSIONS, *scaled.shape), n_iter=4, random_state=0)[2].T)

    @cached_property
    def business_model(self) -> BusinessModel:
        """Return the model that places each company by what it does."""
        label_vectors = self._label_vectors("business", self.market.profiles.rows["business"])
        return BusinessModel(self.market, label_vectors, self.standing)

    @cached_property
    def label_vectors(self) -> Singles:
        """Return a unit vector for each company's categories and the trade words in its name."""
        rows = self.market.profiles.rows["business"].astype(np.float32)
        return normalise_rows(rows @ self.business_model.label_vectors)

    @cached_property
    def label_interests(self) -> Singles:
        """Return the sum of the `label_vectors` of what each company bought, with itself as one more of those."""
        return np.asarray(self.market.purchases.astype(np.float32) @ self.label_vectors + self.label_vectors)

    @cached_property
    def technologies(self) -> csr_array:
        """Return each company's patents by technology, as rows of length 1."""
        return unit_rows(self.market.patents.matrix.sqrt())

    @cached_property
    def technology_vectors(self) -> Singles:
        """Return a unit vector for what each company patents."""
        return normalise_rows(
            self.technologies.astype(np.float32) @ self._label_vectors("technology", self.technologies)
        )

    def lightgcn_on_patents(self) -> Singles | None:
        """Return LightGCN's vectors of companies, learned from their patents."""
        patents = self.market.patents
        if not patents.members.any() or not has_torch():
            return None
        sample = patents.members & (patents.members.cumsum() <= _MOST_HOLDERS)  # ids are hashes, so this is random
        return LightGCN.embed(patents.matrix, sample, None, **_QUICK_LIGHTGCN)[0]

    @cached_property
    def sizes(self) -> CompanySizes:
        """Return what each company would cost, and what it could pay."""
        return CompanySizes.from_market(self.market)

    @cached_property
    def investors(self) -> csr_array:
        """Return the matrix whose [company, investor] is 1 where the investor has backed the company."""
        pairs = self.market.investments
        return self.market.pair_matrix(pairs["company"], pairs["investor"], np.ones(pairs.height))
