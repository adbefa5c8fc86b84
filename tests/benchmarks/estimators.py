"""The observations' power and false alarms on real solvers. Run from the repository's root:

    python -m tests.benchmarks.estimators [defects] [alarms] [broken] [libraries]

`libraries` needs `pip install skglm celer abess`. Exits with 1 if a target is missed.
"""

import argparse
from collections import Counter

from sklearn.linear_model import ElasticNet, Lasso, LassoLars, QuantileRegressor, Ridge

from orders.fitting.estimator import Estimator
from tests.benchmarks.solver_checks import SIX
from tests.orders.observations import solvers
from tests.orders.observations.solvers import LASSO, observed


def defects(seeds):
    found_always = True
    for estimator in (
        Estimator(LassoLars(alpha=solvers.ALPHA, fit_intercept=False)),
        Estimator(solvers.statsmodels_lasso, objective=LASSO),
    ):
        verdicts = [observed(estimator, "optimal", seed=seed)["optimal"] for seed in range(seeds)]
        found = sum(verdict.status == "refuted" for verdict in verdicts)
        print(f"{estimator.name}: defect found on {found} of {seeds} seeds", flush=True)
        found_always &= found == seeds
    return found_always


def alarms(seeds):
    cvxpy_lasso = Estimator(solvers.cvxpy_lasso, objective=LASSO)
    results = [
        _only_true_violations(Estimator(Lasso()), {"perfect-row"}, seeds),
        _only_true_violations(Estimator(ElasticNet()), {"perfect-row", "duplicates"}, seeds),
        _only_true_violations(Estimator(Ridge()), {"duplicates"}, seeds),
        _only_true_violations(Estimator(QuantileRegressor()), {"perfect-row"}, seeds),
        _only_true_violations(cvxpy_lasso, {"perfect-row"}, seeds),
    ]
    return all(results)


def _only_true_violations(estimator, true_violations, seeds, refuses=()):
    counts = Counter()
    for seed in range(seeds):
        for name, verdict in observed(estimator, *SIX, seed=seed).items():
            if name in true_violations:
                kind = "true violations found" if verdict.status == "refuted" else "missed"
            elif verdict.status == "unknown":
                is_excused = name in refuses or verdict.reason.startswith("does not apply")
                kind = "not applicable or refused" if is_excused else "undecided"
            else:
                kind = "false alarms" if verdict.status == "refuted" else "unrefuted"
            counts[kind] += 1
            if kind in ("missed", "undecided", "false alarms"):
                print(f"  seed {seed}, {name}: {verdict}")
    counts["false alarms"] += 0
    listed = ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items()))
    print(f"{estimator.name}, {seeds} seeds: {listed}", flush=True)
    return not (counts["false alarms"] or counts["missed"] or counts["undecided"])


def broken(seeds):
    caught = Counter()
    for name, solver in solvers.BROKEN.items():
        for seed in range(seeds):
            verdicts = observed(Estimator(solver, objective=LASSO), "optimal", seed=seed)
            caught[seed] += verdicts["optimal"].status == "refuted"
            if verdicts["optimal"].status != "refuted":
                print(f"  seed {seed}, {name}: {verdicts['optimal']}")
    print(f"Broken solvers caught, of {len(solvers.BROKEN)}, by seed: {list(caught.values())}")
    return min(caught.values()) >= 19


def libraries(seeds):
    import abess
    import celer
    import skglm

    with_intercept = "sum_squares(X@w + intercept - y)/(2*n) + alpha*norm1(w)"
    results = [
        _only_true_violations(
            Estimator(library.Lasso(alpha=0.1), name=library.__name__, objective=with_intercept),
            {"perfect-row"},
            seeds,
        )
        for library in (celer, skglm)
    ]
    best_subset = Estimator(abess.LinearRegression(support_size=1), name="abess")
    results.append(_only_true_violations(best_subset, set(), seeds, refuses={"zero-column"}))
    return all(results)


PARTS = {defects: 5, broken: 1, alarms: 20, libraries: 3}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="The default is all.")
    parser.add_argument("--seeds", type=int, help="The default depends on the part.")
    options = parser.parse_args()
    if unknown := set(options.parts) - {part.__name__ for part in PARTS}:
        parser.error(f"no such part: {', '.join(unknown)}")
    chosen = [part for part in PARTS if not options.parts or part.__name__ in options.parts]
    met = [part(options.seeds or PARTS[part]) for part in chosen]
    raise SystemExit(0 if all(met) else 1)
