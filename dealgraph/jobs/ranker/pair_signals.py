"""This module declares the ranker's signals of fit between a buyer and a target.

To add a signal, add an entry to `SIGNALS` at the end. Training, the stored run, lists and explanations all read that
table. Answers import this module, so it must import nothing that is slow to load.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array

from dealgraph.jobs.ranker.stored_ranker import ACTIVITY_THEME
from dealgraph.models.array_types import Bounds, Floats
from dealgraph.models.mass import Mass
from dealgraph.models.ranker.signals import (
    EmbeddingCosine,
    Interaction,
    LabelLift,
    MassSimilarity,
    Signal,
    SizeShortfall,
)

if TYPE_CHECKING:  # only training needs these, and their module loads the learners
    from dealgraph.jobs.ranker.signal_inputs import SignalInputs, TargetProfiles

UNKNOWN_REACH = 50  # millions for each of its deals and one more, for a buyer with no figure on file
_LEAST_REACH = 15  # the same for any other buyer, since money raised may understate its size
_FAR_BEYOND = 5  # times a buyer's reach
_PRIOR_IMPACT = 10  # added to a target's total, so that one passing mention is no large share
_TELLING_SHARE = 0.05  # of a target's news; a smaller one adds little
SignalBuilder = Callable[["SignalInputs", "TargetProfiles"], Signal | None]


@dataclass(frozen=True)
class PairSignal:
    """This declares one signal of the ranker.

    `build` takes a day's inputs and the targets' profiles, and returns None if that day has no data for the signal.
    A signal with a `profile_field` is built again with later profiles, for targets that are asked about, and those may
    change only its `targets`. A company that is described by that field takes the signal from others that share it.
    """

    theme: str  # a reader is told of its signals as one reason, which `jobs/explain/themes.py` words
    source: str  # without which it would not exist. Backtests leave out one source at a time
    build: SignalBuilder
    profile_field: Literal["categories", "country", "region"] | None = None  # of the target; its name is `categories`
    carries_over: bool = True  # whether a described company takes it from the companies that it is said to be like
    always_stored: bool = False  # even with no weight, because reasons read it
    only_in_training: bool = False  # because it trains a model of its own. An update keeps its stored rows
    by_company: tuple[str, ...] = ("evidence",)  # those of its matrices that have a column for each company
    # A good fit never counts against a buyer. Other bounds are for signals that only a handful of deals bear on.
    weight_bounds: Bounds = (0, None)


# These functions build the signals.


def _like_past_targets(kind: str, prior_count: float) -> SignalBuilder:
    """Return a builder for whether the buyer's past targets had the target's labels of this kind."""
    return lambda inputs, targets: inputs.past_target_lift(*inputs.label_rows(kind, targets.labels), prior_count)


def _like_buyer(kind: str, prior_count: float) -> SignalBuilder:
    """Return a builder for whether the buyer itself has the target's labels of this kind."""
    return lambda inputs, targets: inputs.buyer_lift(*inputs.label_rows(kind, targets.labels), prior_count)


def _similar_business(inputs: "SignalInputs", targets: "TargetProfiles") -> Signal | None:
    """Compare what the target does with the mean of what the buyer does and has bought."""
    interests = inputs.market.evidence_of_interest @ inputs.business_model.known.vectors
    return EmbeddingCosine.from_vectors(interests, targets.businesses.vectors, inputs.market.deal_counts)


def _close_purchases(inputs: "SignalInputs", targets: "TargetProfiles") -> Signal | None:
    """Measure whether the buyer, or any of its purchases, is close to the target. One of many businesses may be."""
    return inputs.closeness_to_interests(inputs.business_model.known.vectors, targets.businesses.vectors)


def _similar_names(inputs: "SignalInputs", targets: "TargetProfiles") -> Signal | None:
    """Compare the meaning of the target's name with that of the names of the buyer and its purchases."""
    return inputs.closeness_to_interests(inputs.business_model.known.name_vectors, targets.businesses.name_vectors)


def _same_terms(inputs: "SignalInputs", targets: "TargetProfiles") -> Signal | None:
    """Measure whether the texts of the buyer and its purchases have the very words of the target's."""
    market, known = inputs.market, inputs.business_model.known
    has_bought = market.deal_counts.clip(0, 1)
    return LabelLift.from_evidence(known.terms, targets.businesses.terms, market.evidence_of_interest, has_bought, 1)


def _same_stage(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure whether the buyer's past targets were at the target's funding stage."""
    stages = inputs.market.stages
    rows = csr_array((np.ones(len(stages)), (np.arange(len(stages)), stages)))
    return inputs.past_target_lift(rows, rows, 2) if stages.any() else None


def _means(margin: float) -> SignalBuilder:
    """Return a builder for whether a buyer of known size falls short of `margin` times the target's."""

    def build(inputs: "SignalInputs", _: object) -> Signal | None:
        sizes = inputs.sizes
        return SizeShortfall.from_sizes(sizes.has_own_figure * _likely_means(inputs) / margin, sizes.likely_size)

    return build


def _reach(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure whether the target is beyond what the deals of a buyer of unknown size suggest.

    This has a weight of its own, so the model learns how little an unknown size says.
    """
    return SizeShortfall.from_sizes(~inputs.sizes.has_own_figure * _reaches(inputs), inputs.sizes.likely_size)


def _out_of_reach(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure whether the target is so far beyond the buyer that no gap in the figures would explain it."""
    return SizeShortfall.from_sizes(_FAR_BEYOND * _reaches(inputs), inputs.sizes.likely_size)


def _activity_for_large_target(inputs: "SignalInputs", _: object) -> Signal | None:
    """Take back some of a serial buyer's lead for a large target. Buying many start-ups says little about that."""
    largeness = inputs.sizes.largeness.astype(np.float32)
    return Interaction(-np.log1p(inputs.market.deal_counts).astype(np.float32), largeness) if largeness.any() else None


def _reaches(inputs: "SignalInputs") -> Floats:
    per_deal = np.where(inputs.sizes.has_own_figure, _LEAST_REACH, UNKNOWN_REACH)
    return np.maximum(_likely_means(inputs), per_deal * (1 + inputs.market.deal_counts))


def _likely_means(inputs: "SignalInputs") -> Floats:
    return np.maximum(inputs.sizes.means, inputs.sizes.likely_size)


def _mass(inputs: "SignalInputs", _: object) -> Signal | None:
    """Compare the two patent portfolios by MASS."""
    if not inputs.market.patents.members.any():
        return None
    mass = Mass.fit(inputs.market.patents.matrix, members=inputs.market.patents.members)
    return MassSimilarity(mass.discounted.astype(np.float32), mass.weights.astype(np.float32), mass.k, np.array(mass.n))


def _lightgcn_on_patents(inputs: "SignalInputs", _: object) -> Signal | None:
    """Compare the two patent portfolios by LightGCN."""
    if (vectors := inputs.lightgcn_on_patents()) is None:
        return None
    return EmbeddingCosine.from_vectors(vectors, vectors, inputs.market.patents.members.astype(float))


def _similar_technologies(inputs: "SignalInputs", _: object) -> Signal | None:
    """Compare the target's patents with the buyer's. The patents of the buyer's past targets count half."""
    vectors = inputs.technology_vectors
    holders = inputs.market.patents.members
    interests = vectors + inputs.market.purchases.astype(np.float32) @ vectors / 2
    return EmbeddingCosine.from_vectors(interests, vectors, holders.astype(float)) if holders.any() else None


def _portfolio_size(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure whether the buyer holds fewer patents than the target."""
    patents = inputs.market.patents.matrix.sum(axis=1)
    return SizeShortfall.from_sizes(patents, patents)


def _shared_investors(inputs: "SignalInputs", _: object) -> Signal | None:
    """Count the target's investors that backed the buyer or its past targets. One that backs hundreds says little."""
    if not inputs.investors.nnz:
        return None
    by_rarity = csr_array(inputs.investors @ diags_array(10 / (inputs.investors.sum(axis=0) + 10)))
    return LabelLift.from_ties(csr_array((inputs.identity + inputs.market.purchases) @ inputs.investors), by_rarity)


def _stake(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure whether the buyer has invested in the target."""
    return LabelLift.from_ties(inputs.identity, inputs.investors) if inputs.investors.nnz else None


def _news_share(inputs: "SignalInputs", _: object) -> Signal | None:
    """Measure the buyer's share of all impact on the target in the news. A famous target meets everyone there."""
    impacts = inputs.market.news_impacts
    shares = diags_array(1 / (impacts.sum(axis=1) + _PRIOR_IMPACT)) @ impacts
    return LabelLift.from_ties(inputs.identity, csr_array(shares / _TELLING_SHARE)) if impacts.nnz else None


_PURCHASES = "similar purchases"
_BUSINESS = "own business"
_LOCATION = "location"
_STAGE_AND_SIZE = "stage and size"
_PATENTS = "patents"
_INVESTORS = "investors"
_NEWS = "news"
_BOTH_SIDES = ("buyers", "targets")

# A run's files are named for these keys, and scores are summed in this order.
SIGNALS = {
    "similar": PairSignal(_PURCHASES, "categories", _similar_business, "categories", always_stored=True),
    "close_purchases": PairSignal(_PURCHASES, "categories", _close_purchases, "categories"),
    "similar_names": PairSignal(_PURCHASES, "categories", _similar_names, "categories"),
    "same_terms": PairSignal(_PURCHASES, "categories", _same_terms, "categories", always_stored=True),
    "bought_categories": PairSignal(_PURCHASES, "categories", _like_past_targets("business", 0.5), "categories"),
    "own_categories": PairSignal(_BUSINESS, "categories", _like_buyer("business", 0.5), "categories"),
    "bought_country": PairSignal(_LOCATION, "location", _like_past_targets("country", 0.5), "country"),
    "own_country": PairSignal(_LOCATION, "location", _like_buyer("country", 0.3), "country"),
    "bought_region": PairSignal(_LOCATION, "location", _like_past_targets("region", 3), "region"),
    "own_region": PairSignal(_LOCATION, "location", _like_buyer("region", 3), "region"),
    "stage": PairSignal(_STAGE_AND_SIZE, "funding", _same_stage),
    "means": PairSignal(_STAGE_AND_SIZE, "funding", _means(1)),
    "ample_means": PairSignal(_STAGE_AND_SIZE, "funding", _means(10)),
    "reach": PairSignal(_STAGE_AND_SIZE, "funding", _reach),
    "out_of_reach": PairSignal(_STAGE_AND_SIZE, "funding", _out_of_reach, weight_bounds=(1.5, None)),
    "large_target": PairSignal(ACTIVITY_THEME, "funding", _activity_for_large_target),
    "mass": PairSignal(_PATENTS, "patents", _mass, always_stored=True),
    "lightgcn_patents": PairSignal(_PATENTS, "patents", _lightgcn_on_patents, only_in_training=True),
    "similar_technologies": PairSignal(_PATENTS, "patents", _similar_technologies, always_stored=True),
    "own_technologies": PairSignal(_PATENTS, "patents", _like_buyer("technologies", 0.5)),
    "bought_technologies": PairSignal(_PATENTS, "patents", _like_past_targets("technologies", 1)),
    "portfolio_size": PairSignal(_PATENTS, "patents", _portfolio_size),
    "shared_investors": PairSignal(
        _INVESTORS, "investors", _shared_investors, carries_over=False, by_company=_BOTH_SIDES
    ),
    "stake": PairSignal(_INVESTORS, "investors", _stake, carries_over=False, by_company=_BOTH_SIDES),
    "news": PairSignal(_NEWS, "news", _news_share, carries_over=False, by_company=_BOTH_SIDES, weight_bounds=(0, 1.5)),
}
