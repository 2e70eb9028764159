"""The paper's models: linear regression and RBF SVR on its feature sets, pooled or for a single company.

s is the latest network's features, t those of earlier years, d their changes, and p the latest accounts.
"""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.svm import SVR

from dealgraph.models.outlook.cases import Cases
from dealgraph.models.outlook.selection import select
from dealgraph.models.pairs import Floats

KINDS = ("linear", "svr")
SETS = ("s", "t", "d", "p", "sp", "tp", "dp", "stdp")
POOLED_YEARS, OWN_YEARS = 5, 10
POOLED_FEATURES, OWN_FEATURES = 5, 2
LEAST_CASES = 30
MOST_SVR_CASES = 4_000  # its time grows with their square


def pooled(kind: str, sets: str, known: Cases, year: int, asked: Cases) -> Floats:
    """NaN for a case that it cannot forecast."""
    forecast, train = np.full(len(asked), np.nan), known.before(year, POOLED_YEARS)
    able = asked.networked | (sets == "p")
    train = train[train.networked | (sets == "p")]
    if kind == "svr" and len(train) > MOST_SVR_CASES:
        train = train[np.random.default_rng(0).permutation(len(train))[:MOST_SVR_CASES]]
    if len(train) >= LEAST_CASES and able.any():
        forecast[able] = _regress([kind], sets, train, asked[able], POOLED_FEATURES)[kind]
    return forecast


def single(known: Cases, year: int, asked: Cases) -> dict[str, Floats]:
    """By kind: a model of its own for each company that has accounts and networks for the ten years before."""
    forecasts, train = {kind: np.full(len(asked), np.nan) for kind in KINDS}, known.before(year, OWN_YEARS)
    train = train[train.networked]
    train = train[np.argsort(train.company, kind="stable")]
    first, end = (np.searchsorted(train.company, asked.company, side) for side in ("left", "right"))
    for at in np.flatnonzero(asked.networked & (end - first == OWN_YEARS)):
        own, case = train[np.arange(first[at], end[at])], asked[np.array([at])]
        for kind, values in _regress(KINDS, "stdp", own, case, OWN_FEATURES).items():
            forecasts[kind][at] = values[0]
    return forecasts


def _regress(kinds: Sequence[str], sets: str, train: Cases, asked: Cases, most: int) -> dict[str, Floats]:
    columns = np.concatenate([np.empty(0, int), *(train.sets[name] for name in sets.removesuffix("p"))])
    if len(columns):
        columns = columns[select(train.network[:, train.place][:, :, columns], train.truth, most)]

    def inputs(cases: Cases) -> Floats:
        parts = [np.zeros((len(cases), 1))]  # for when no feature is selected
        if len(columns):
            parts.append(cases.network[0, cases.place][:, columns])
        for past in (cases.profits, cases.revenues) if "p" in sets else ():
            parts.append(np.nan_to_num(np.where(np.isnan(past[:, :2]), past[:, :1], past[:, :2])))
        return np.hstack(parts)

    x, y = inputs(train), train.truth
    mean, spread, y_spread = x.mean(axis=0), np.where(x.std(axis=0) > 1e-12, x.std(axis=0), 1), y.std() or 1
    standard = (x - mean) / spread, (y - y.mean()) / y_spread, (inputs(asked) - mean) / spread
    return {kind: (_svr if kind == "svr" else _linear)(*standard) * y_spread + y.mean() for kind in kinds}


def _linear(x: Floats, y: Floats, asked: Floats) -> Floats:
    return np.asarray(asked @ np.linalg.lstsq(x, y, rcond=1e-6)[0])


def _svr(x: Floats, y: Floats, asked: Floats) -> Floats:
    with config_context(assume_finite=True, skip_parameter_validation=True):  # on ten cases, checks are most of it
        return np.asarray(SVR(C=10, epsilon=0.05, gamma=0.01).fit(x, y).predict(asked))
