"""The paper's models: linear regression and RBF SVR on its feature sets, pooled or for a single company.

s is the latest network's features, t those of earlier years, d their changes, and p the latest accounts.
"""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from dealgraph.models.outlook.cases import Cases
from dealgraph.models.outlook.selection import select
from dealgraph.models.pairs import Floats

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
        forecast[able] = _regress(kind, sets, train, asked[able], POOLED_FEATURES)
    return forecast


def single(kind: str, known: Cases, year: int, asked: Cases) -> Floats:
    """A model of its own for each company that has accounts and networks for the ten years before."""
    forecast, train = np.full(len(asked), np.nan), known.before(year, OWN_YEARS)
    train = train[train.networked]
    years = np.bincount(train.company, minlength=asked.company.max(initial=0) + 1)[asked.company]
    for at in np.flatnonzero(asked.networked & (years == OWN_YEARS)):
        own = train[train.company == asked.company[at]]
        forecast[at] = _regress(kind, "stdp", own, asked[np.array([at])], OWN_FEATURES)[0]
    return forecast


def _regress(kind: str, sets: str, train: Cases, asked: Cases, most: int) -> Floats:
    columns = np.array([column for name in sets.removesuffix("p") for column in train.sets[name]], int)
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
    model = SVR(C=10, epsilon=0.05, gamma=0.01) if kind == "svr" else LinearRegression()
    model.fit((x - mean) / spread, (y - y.mean()) / y_spread)
    return np.asarray(model.predict((inputs(asked) - mean) / spread) * y_spread + y.mean())
