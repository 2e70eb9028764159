"""This module forecasts whether an event befalls a company within a year, from companies' features in earlier years."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from dealgraph.models import calibration
from dealgraph.models.array_types import Flags, Floats, Singles
from dealgraph.models.calibration import CalibrationCurve
from dealgraph.runtime.optional_dependencies import explaining_missing_openmp

with explaining_missing_openmp():
    import lightgbm

FEWEST_EVENTS = 15
LINEAR_SHARE = 0.2
MEMORY_YEARS = 3  # a year's weight falls by e in this time
_EVENTS_FOR_BASE_RATE = 25
_NEGATIVES_PER_YEAR = 8_000  # companies to which nothing happened; where there are more, they are sampled
_ROWS_AT_ONCE = 4_096
_TREE_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 16,
    "min_data_in_leaf": 30,
    "lambda_l2": 20,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_FEWEST_ROUNDS, _MOST_ROUNDS = 80, 500
_PATIENCE = 50  # rounds without a gain, after which boosting stops


@dataclass(frozen=True)
class EventYear:
    """These are one year's training examples: the companies' features at its start, and to whom the event happened."""

    features: Singles  # a row a company, with NaN where a profile is blank. Column 0 is a rough logit to start from
    happened: Flags


@dataclass(frozen=True)
class LogitEnsemble:
    """This model averages the logits of extremely randomised boosted trees and of a logistic regression."""

    used: Flags  # for each feature
    medians: Singles  # they stand in for blanks
    centre: Singles
    spread: Singles
    slopes: Floats
    trees: lightgbm.Booster

    @classmethod
    def fit(
        cls, years: Sequence[EventYear], allowed: Flags, rounds: int, held_out: Sequence[EventYear] = ()
    ) -> "LogitEnsemble | None":
        """Fit the `allowed` features to `years`, the latest first. Return None if too little happened in them.

        With `held_out` years, keep only as many of the boosting `rounds` as do best on those.
        """
        if min(sum(int((year.happened == kind).sum()) for year in years) for kind in (True, False)) < FEWEST_EVENTS:
            return None
        features, happened, weight, base_logit = _weighted_examples(years)
        used = allowed & (np.fmax.reduce(features) > np.fmin.reduce(features))
        features = _used_columns(features, used)
        medians = np.nanmedian(features, axis=0)
        _fill_at_random(features)
        logs = _signed_log(features)
        centre, spread = logs.mean(axis=0), logs.std(axis=0).clip(1e-6)
        # Each year has its own base rate, since coverage drifts. Its scale spares it the penalty.
        design = np.column_stack([_design_matrix(features, centre, spread), 10 * (base_logit - base_logit.mean())])
        linear = LogisticRegression(C=0.003, max_iter=200, tol=1e-3).fit(design, happened, sample_weight=weight)
        data = _dataset(features, happened, weight, base_logit)
        if any(year.happened.any() for year in held_out):
            unseen, *outcomes = _weighted_examples(held_out)
            validation = _dataset(_filled(unseen, used, medians), *outcomes).set_reference(data)  # type: ignore[arg-type]
            stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
            trees = lightgbm.train(_TREE_SETTINGS, data, rounds, [validation], callbacks=[stop])
        else:
            trees = lightgbm.train(_TREE_SETTINGS, data, rounds)
        return cls(used, medians, centre, spread, linear.coef_[0, :-1], trees)

    def typical_features(self) -> Singles:
        """Return the median of each used feature, in the layout that `logits` takes."""
        features = np.zeros(len(self.used), np.float32)
        features[np.append(True, self.used[1:])] = self.medians
        return features

    def logits(self, features: Singles) -> Floats:
        """Return each company's logit, up to a constant."""
        logits = np.empty(len(features))
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = _filled(features[start : start + _ROWS_AT_ONCE], self.used, self.medians)
            linear = np.einsum("ij,j", _design_matrix(rows, self.centre, self.spread), self.slopes)
            trees = rows[:, 0] + np.asarray(self.trees.predict(rows, raw_score=True, num_threads=1))
            logits[start : start + _ROWS_AT_ONCE] = LINEAR_SHARE * linear + (1 - LINEAR_SHARE) * trees
        return logits


@dataclass(frozen=True)
class EventForecaster:
    """This model turns the ensemble's logits into chances, by a curve that is fitted on held-out years."""

    ensemble: LogitEnsemble
    curve: CalibrationCurve
    ceiling: float  # the logit past which the latest year had too few companies to tell
    calibrated: bool  # whether the same method's chances held on years that it had not seen

    @classmethod
    def fit(cls, years: Sequence[EventYear], allowed: Flags, least_floor: float = 0) -> "EventForecaster | None":
        """Fit the `allowed` features to `years`, the latest first. Return None if too little happened in them."""
        held = calibration.years_to_hold_out([int(year.happened.sum()) for year in years])
        pilot = LogitEnsemble.fit(years[held:], allowed, _MOST_ROUNDS, years[:held])
        rounds = max(pilot.trees.best_iteration if pilot else 0, _FEWEST_ROUNDS)
        if (ensemble := LogitEnsemble.fit(years, allowed, rounds)) is None:
            return None
        if pilot is None:
            return cls(ensemble, *_match_base_rate(CalibrationCurve(), ensemble, years), calibrated=False)
        by_year = [pilot.logits(year.features) for year in years[:held]]
        # Each held-out year is forecast at the base rate of the years before it, as a refresh would have done.
        curves = [_match_base_rate(CalibrationCurve(), pilot, years[age + 1 :])[0] for age in range(len(by_year))]
        expected_events = sum(curve(logits).sum() for curve, logits in zip(curves, by_year, strict=True))
        logits, happened = np.concatenate(by_year), np.concatenate([year.happened for year in years[:held]])
        curve = CalibrationCurve.fit(logits, happened, least_floor)
        calibrated = calibration.is_calibrated(curve(logits), happened, expected_events)
        return cls(ensemble, *_match_base_rate(curve, ensemble, years), calibrated)

    def chances(self, features: Singles) -> Floats:
        """Return each company's chance. Only a quarter of a logit's excess over the ceiling counts."""
        logits = self.ensemble.logits(features)
        return self.curve(logits - 0.75 * (logits - self.ceiling).clip(0))

    def arrays(self) -> dict[str, Any]:
        """Return the model as named arrays, which `from_arrays` reads back. The trees are in LightGBM's own text."""
        trees = np.frombuffer(self.ensemble.trees.model_to_string().encode(), np.uint8)
        others = {"curve": astuple(self.curve), "ceiling": self.ceiling, "calibrated": self.calibrated}
        return vars(self.ensemble) | {"trees": trees} | others

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "EventForecaster":
        trees = lightgbm.Booster(model_str=arrays["trees"].tobytes().decode())
        ensemble = replace(LogitEnsemble(*(arrays[part.name] for part in fields(LogitEnsemble))), trees=trees)
        return cls(ensemble, CalibrationCurve(*arrays["curve"]), float(arrays["ceiling"]), bool(arrays["calibrated"]))


def _match_base_rate(
    curve: CalibrationCurve, ensemble: LogitEnsemble, years: Sequence[EventYear]
) -> tuple[CalibrationCurve, float]:
    """Return the curve shifted to expect as many events as the latest years had, and their fifth highest logit."""
    enough = int(np.searchsorted(np.cumsum([year.happened.sum() for year in years]), _EVENTS_FOR_BASE_RATE))
    latest = years[: enough + 1]
    logits = np.concatenate([ensemble.logits(year.features) for year in latest])
    return curve.with_matching_level(logits, np.concatenate([year.happened for year in latest])), float(
        np.sort(logits)[-5:][0]
    )


def _weighted_examples(years: Sequence[EventYear]) -> tuple[Singles, Flags, Floats, Floats]:
    """Return the features, outcome, weight and year's base logit of every event and of a sample of the others."""
    random = np.random.default_rng(0)
    parts = []
    for age, year in enumerate(years):
        share = min(1, _NEGATIVES_PER_YEAR / max(int((~year.happened).sum()), 1))
        kept = year.happened | (random.random(len(year.happened)) < share)
        weight = np.exp(-age / MEMORY_YEARS) * np.where(year.happened[kept], 1, 1 / share)
        base_logit = logit((year.happened.sum() + 0.5) / (len(year.happened) + 1))
        parts.append((year.features[kept], year.happened[kept], weight, np.full(len(weight), base_logit)))
    features, happened, weight, base_logits = map(np.concatenate, zip(*parts, strict=True))
    return features, happened, weight, base_logits


def _dataset(features: Singles, happened: Flags, weight: Floats, base_logit: Floats) -> lightgbm.Dataset:
    """Return the examples with a starting score: the rough logit, centred on the year's base rate."""
    start = base_logit + features[:, 0] - np.log(np.average(np.exp(features[:, 0]), weights=weight))
    return lightgbm.Dataset(features, happened, weight=weight, init_score=start)


def _fill_at_random(features: Singles) -> None:
    """Fill each blank with another company's value, so that the model cannot learn from blanks.

    Vendors fill in the profiles of companies that later do well.
    """
    random = np.random.default_rng(0)
    for column in features.T:
        blank = np.isnan(column)
        column[blank] = random.choice(column[~blank], blank.sum())


def _signed_log(features: Singles) -> Singles:
    return np.asarray(np.sign(features) * np.log1p(np.abs(features)))


def _design_matrix(features: Singles, centre: Singles, spread: Singles) -> Singles:
    """Return each standardised feature, and its product with the rough logit.

    What marks out a busy buyer need not mark out an idle one.
    """
    standard = ((_signed_log(features) - centre) / spread).clip(-5, 5)
    return np.hstack([standard, standard * standard[:, :1] / 2])


def _used_columns(features: Singles, used: Flags) -> Singles:
    """Return the used features. The rough logit stays in column 0, as 0 if it is not to be used."""
    return np.column_stack([features[:, 0] * used[0], features[:, 1:][:, used[1:]]])


def _filled(features: Singles, used: Flags, medians: Singles) -> Singles:
    """Return the used features, with the median in each blank."""
    features = _used_columns(features, used)
    return np.where(np.isnan(features), medians, features)
