"""This module explains any pair, stored or not: it gives each model's score, and the facts behind it."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from dealgraph.answer import Row
from dealgraph.graph.queries import company_lookups
from dealgraph.graph.schema import ACQUIRED
from dealgraph.graph.snapshot import public_date
from dealgraph.ingest.values import dates
from dealgraph.jobs.explain import similarity_reasons
from dealgraph.jobs.explain.citations import Citations
from dealgraph.jobs.explain.ranker_breakdown import RankerBreakdown
from dealgraph.jobs.explain.reason import Reason
from dealgraph.jobs.published.pair_models import PublishedPairModel, open_pair_model

_SHARED_LABELS_SHOWN = 5
_TOO_NEW = Reason("one of the two was loaded after the last run")
_NO_COMMON_BASIS = Reason("a score needs patents for both companies, or categories for both")


@dataclass
class PairExplanation:
    """An explanation has the columns of `explain`. Each model that knows the pair fills in its own."""

    mass: float | None = None
    lightgcn: float | None = None
    probability: float | None = None
    share: float | None = None
    score: float | None = None
    times_average: float | None = None
    base: float | None = None  # the share of a typical earlier buyer, which the contributions multiply
    buyer_rank: int | None = None  # among the target's buyers by the ranker
    rank: int | None = None  # among the acquirer's targets by MASS
    basis: str | None = None
    citations: list[Row] = field(default_factory=list)  # each reason's `text`, with its `origins`
    evidence: list[str] = field(default_factory=list)  # the rows behind the score by MASS, and of any sale
    contributions: list[Row] = field(default_factory=list)
    precedents: list[Row] = field(default_factory=list)

    def as_row(self) -> Row:
        """Return the columns, with the plain texts of the `reasons` too."""
        return vars(self) | {"reasons": [citation["text"] for citation in self.citations]}

    def add_reasons(self, citations: Citations, reasons: list[Reason]) -> None:
        """Add those of the reasons that no other model has given."""
        given = {citation["text"] for citation in self.citations}
        self.citations += citations.with_origins(reason for reason in reasons if reason.text not in given)


def explain_pair(best: PublishedPairModel, acquirer: Row, target: Row, notes: list[str]) -> PairExplanation:
    """Explain a pair by the best model, and by each other one that has a run for the same date."""
    context, run = best.context, best.run
    explanation = PairExplanation()
    for name in ("mass", "lightgcn"):
        if name not in context.current_runs:
            continue
        model = open_pair_model(context, name)
        if context.has_files(model.run) and not context.has_model(model.run):
            continue
        if model.run.cut == run.cut:
            _add_similarity(explanation, model, acquirer, target)
        else:
            notes.append(f"The {name} run is as of {model.run.as_of}, another date, so its score is left out.")
    if best.name == "ranker":
        _add_ranker(explanation, best, acquirer, target)
    for purchase in company_lookups.neighbours(context.graph, target["id"], ACQUIRED, outgoing=False):
        deal, buyer_name = purchase["link"], purchase["other"]["name"]
        if run.live or public_date(deal["date"], deal["precision"]) < run.as_of:
            when = dates.in_words(deal["date"], deal["precision"])
            is_unit = deal.get("unit") and (run.live or (deal.get("unit_known") or date.min) < run.as_of)
            text = f"{buyer_name} bought {'a unit of ' if is_unit else ''}{target['name']} {when}"
            cited = f"the purchase by {buyer_name}: {', '.join(deal['origins'])}"
            explanation.citations.append({"text": text, "origins": [cited]})
            explanation.evidence.append(cited)
    return explanation


def _add_ranker(explanation: PairExplanation, model: PublishedPairModel, acquirer: Row, target: Row) -> None:
    """Add the ranker's figures. Its reasons take the place of the other models'."""
    acquirer_row, target_row = model.find_row(acquirer), model.find_row(target)
    explanation.citations = []
    if acquirer_row is None or target_row is None:
        explanation.add_reasons(Citations(model), [_TOO_NEW])
        return
    breakdown = RankerBreakdown(model, acquirer_row, target_row)
    explanation.contributions = breakdown.contributions()
    explanation.score = breakdown.share
    explanation.share = breakdown.share if model.ranker.metadata.calibrated["choice"] else None
    explanation.times_average = model.times_average(explanation.share)
    explanation.probability = breakdown.probability()
    explanation.base = float(breakdown.share / np.exp(sum(step["effect"] for step in explanation.contributions)))
    explanation.buyer_rank = breakdown.buyer_rank()
    explanation.add_reasons(breakdown.citations, breakdown.reasons())
    explanation.precedents = breakdown.precedents()


def _add_similarity(explanation: PairExplanation, model: PublishedPairModel, acquirer: Row, target: Row) -> None:
    """Add the score and the reasons of MASS or LightGCN."""
    acquirer_row, target_row = model.find_row(acquirer), model.find_row(target)
    citations = Citations(model)
    if acquirer_row is None or target_row is None:
        explanation.add_reasons(citations, [_TOO_NEW if model.may_lack_new_companies else _NO_COMMON_BASIS])
        return
    bases = model.similarity.bases
    basis_name = next((name for name, basis in bases.items() if basis.held[[acquirer_row, target_row]].all()), None)
    if basis_name is None:
        explanation.add_reasons(citations, [_NO_COMMON_BASIS])
        return
    basis = bases[basis_name]
    pair = (np.array([acquirer_row]), np.array([target_row]))
    score = float(basis.model.pairs(*pair)[0])
    explanation.basis = basis_name
    if model.name == "lightgcn":
        explanation.lightgcn = score
        if explanation.mass is None or explanation.mass <= 0:
            reasons = similarity_reasons.lightgcn_reasons(basis, basis_name, acquirer_row, target_row)
            explanation.add_reasons(citations, reasons)
        return

    explanation.mass = score
    ranked_targets = model.similarity.ranked(acquirer_row, True, basis_name)[0]
    explanation.rank = next((int(index) + 1 for index in np.flatnonzero(ranked_targets == target_row)), None)
    overlap = similarity_reasons.portfolio_overlaps(basis, *pair, _SHARED_LABELS_SHOWN)[0]
    reasons = similarity_reasons.mass_reasons(overlap, basis_name, score)
    if (size_ratio := basis.model.size[acquirer_row] / basis.model.size[target_row]) != 1:
        reasons.append(Reason(f"the sizes of their portfolios multiply the score by {size_ratio:.3g}"))
    explanation.add_reasons(citations, reasons)
    explanation.evidence += explanation.citations[0]["origins"]
