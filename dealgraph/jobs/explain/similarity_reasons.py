"""This module words the reasons for a pair's score by MASS or LightGCN."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dealgraph.jobs.explain.reason import Fact, Patents, Profile, Reason
from dealgraph.jobs.published.patent_subjects import subject, with_subjects
from dealgraph.jobs.similarity import FittedSimilarityModel
from dealgraph.models.array_types import Floats, Indices
from dealgraph.models.lightgcn.embeddings import LightGCN
from dealgraph.models.mass import Mass

_LABELS_NAMED = 3


class LabelNoun(NamedTuple):
    """A noun says what the labels of a basis are called."""

    singular: str
    plural: str


NOUNS = {"patents": LabelNoun("technology", "technologies"), "categories": LabelNoun("category", "categories")}


class SharedLabel(NamedTuple):
    """A shared label is a technology or category that both companies of a pair have."""

    label: str
    share_of_overlap: float
    holders: int  # how many companies have it


@dataclass(frozen=True)
class PortfolioOverlap:
    """The overlap says how many labels a pair shares, and which of them add most to its MASS score."""

    acquirer: int
    target: int
    leading: list[SharedLabel]
    shared_count: int
    target_count: int


def portfolio_overlaps(
    basis: FittedSimilarityModel[Mass], acquirers: Indices, targets: Indices, count: int
) -> list[PortfolioOverlap]:
    """Return each pair's overlap, with its `count` leading labels."""
    weights = basis.model.weights
    shared_counts = np.diff(basis.model.terms(acquirers, targets).indptr).tolist()
    target_counts = np.diff(weights.indptr)[targets].tolist()
    pairs = zip(acquirers.tolist(), targets.tolist(), shared_counts, target_counts, strict=True)
    overlaps = [PortfolioOverlap(acquirer, target, [], *counts) for acquirer, target, *counts in pairs]
    for pair, column, share in zip(*basis.model.leading_terms(acquirers, targets, count), strict=True):
        holders = int(basis.holder_counts[column])
        overlaps[pair].leading.append(SharedLabel(basis.labels[column], float(share), holders))
    return overlaps


def _holdings(basis_name: str, company: int, labels: list[str]) -> Fact:
    """Return the fact that a company has these labels."""
    return Patents(company, labels) if basis_name == "patents" else Profile(company, ("categories",))


def _technology_and_share(shared: SharedLabel) -> str:
    details = [subject(shared.label), f"{shared.share_of_overlap:.0%}"]
    return f"{shared.label} ({', '.join(filter(None, details))})"


def without_figures(text: str) -> str:
    """Return a reason of this module without its cosine and its shares of the score, for a reader who knows neither."""
    return re.sub(r", with a cosine of -?[\d.]+|, \d+%(?=\))| \(\d+%\)", "", text)


def mass_reasons(overlap: PortfolioOverlap, basis_name: str, score: float) -> list[Reason]:
    noun = NOUNS[basis_name]
    labels = [shared.label for shared in overlap.leading]
    facts = [_holdings(basis_name, company, labels) for company in (overlap.acquirer, overlap.target)]
    if not overlap.shared_count:
        return [Reason(f"no {noun.singular} in common", facts)]
    extent = f"{overlap.shared_count} of the target's {overlap.target_count} {noun.plural}"
    if overlap.target_count == 1:
        extent = f"the target's only {noun.singular}"
    if basis_name == "categories":
        listed = ", ".join(f"{shared.label} ({shared.holders:,} companies)" for shared in overlap.leading)
    else:
        listed = ", ".join(map(_technology_and_share, overlap.leading))
    opening = f"shares {extent}{', most of all' if overlap.shared_count > len(labels) else ':'}"
    reasons = [Reason(f"{opening} {listed}", facts)]
    if score < 0:
        reasons.append(Reason("less overlap than chance would give portfolios of their size"))
    return reasons


def lightgcn_reasons(
    basis: FittedSimilarityModel[LightGCN], basis_name: str, acquirer: int, target: int
) -> list[Reason]:
    """Name the labels that lie nearest. LightGCN puts two near each other when the same companies hold both."""

    def reason(text: str, of_acquirer: list[str], of_target: list[str]) -> Reason:
        return Reason(text, [_holdings(basis_name, acquirer, of_acquirer), _holdings(basis_name, target, of_target)])

    shared, reasons = [], []
    for target_column, acquirer_column, cosine in basis.model.nearest_technologies(acquirer, target, _LABELS_NAMED):
        theirs, ours = [basis.labels[target_column]], [basis.labels[acquirer_column]]
        if theirs == ours:
            shared += theirs
        elif cosine > 0:
            text = f"the target's {with_subjects(theirs)} lies near the acquirer's {with_subjects(ours)}"
            reasons.append(reason(f"{text}, with a cosine of {cosine:.2f}", ours, theirs))
    if shared:
        reasons.insert(0, reason(f"both have {with_subjects(shared)}", shared, shared))
    return reasons or [Reason(f"their {NOUNS[basis_name].plural} are unrelated")]


def reasons_for_pairs(
    basis: FittedSimilarityModel[Any], basis_name: str, acquirers: Indices, targets: Indices, scores: Floats
) -> list[list[Reason]]:
    if isinstance(basis.model, LightGCN):
        return [lightgcn_reasons(basis, basis_name, *pair) for pair in zip(acquirers, targets, strict=True)]
    overlaps = portfolio_overlaps(basis, acquirers, targets, _LABELS_NAMED)
    return [mass_reasons(overlap, basis_name, float(score)) for overlap, score in zip(overlaps, scores, strict=True)]
