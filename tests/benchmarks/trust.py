"""False and true features among the trusted ones: python -m tests.benchmarks.trust [DATA SETS]

Each scenario is simulated on 200 data sets by default, and audited with one false selection
allowed. It exits with 1 if the bound is missed.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

from proofs import audit


class Scenario(NamedTuple):
    model: Any = Lasso(0.1)
    n: int = 200
    m: int = 100
    true: int = 5  # features, with weights of 0.5 to 1 in size, beside noise of variance 1
    shared: float = 0  # the correlation of any two columns
    chained: float = 0  # that of neighbours, which falls with their distance
    widened: int = 0  # noise columns in a unit 1,000 times smaller


SCENARIOS = {
    "independent": Scenario(),
    "correlated 0.5": Scenario(shared=0.5),
    "correlated 0.9": Scenario(Lasso(0.03), shared=0.9),
    "neighbours 0.5": Scenario(chained=0.5),
    "neighbours 0.9": Scenario(chained=0.9),
    "no true feature": Scenario(true=0),
    "one true feature, neighbours 0.9": Scenario(true=1, chained=0.9),
    "ten columns": Scenario(m=10, true=2),
    "1,000 columns": Scenario(Lasso(0.2), m=1000),
    "wide noise columns": Scenario(Lasso(0.3), true=2, widened=4),
    "ridge": Scenario(Ridge(10)),
    "logistic": Scenario(LogisticRegression(), n=400, m=60, true=3),
    "ridge, neighbours 0.9": Scenario(Ridge(100), true=2, chained=0.9),
    "SelectKBest, neighbours 0.7": Scenario(SelectKBest(f_regression, k=20), true=2, chained=0.7),
}


def simulated(scenario, seed):
    generator, (n, m) = np.random.default_rng(seed), (scenario.n, scenario.m)
    X, chained = generator.normal(size=(n, m)), scenario.chained
    for j in range(1, m):
        X[:, j] = chained * X[:, j - 1] + (1 - chained**2) ** 0.5 * X[:, j]
    X = (1 - scenario.shared) ** 0.5 * X + scenario.shared**0.5 * generator.normal(size=(n, 1))
    true, others = np.split(generator.permutation(m), [scenario.true])
    weights = generator.uniform(0.5, 1, len(true)) * generator.choice([-1, 1], len(true))
    y = X[:, true] @ weights + generator.normal(size=n)
    X[:, others[: scenario.widened]] *= 1000
    return X, np.sign(y) if isinstance(scenario.model, LogisticRegression) else y, true


def outcomes(scenario, count):
    """For each data set: the number of false ones, and the share of the true ones found."""
    false, found = [], []
    for seed in range(count):
        X, y, true = simulated(scenario, seed)
        report = audit(scenario.model, X, y, seed=seed)
        assert not report.trust["reason"], report.trust
        is_trusted = np.array([each["trusted"] for each in report.features])
        false.append(is_trusted.sum() - is_trusted[true].sum())
        found.append(is_trusted[true].mean() if len(true) else np.nan)
    return np.array(false), np.array(found)


def main(count=200):
    is_met = True
    for name, scenario in SCENARIOS.items():
        false, found = outcomes(scenario, int(count))
        print(f"{name:34} {false.mean():.2f} false, {found.mean():.0%} found", flush=True)
        is_met &= false.mean() <= 1
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) <= 2 else __doc__)
