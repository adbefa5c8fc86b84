"""What `parametrize_with_solver_checks` finds, misses and costs. Run from the repository's root:

    python -m tests.benchmarks.solver_checks [speed] [alarms] [defects] [wrong] [known] [libraries]
    python -m tests.benchmarks.solver_checks [thorough] [twins] [common] [warm]

`libraries` and `warm` need `pip install skglm celer`. Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter

from sklearn import linear_model as lm
from sklearn.svm import LinearSVC, LinearSVR

from orders.fitting.estimator import Estimator, judged
from orders.observations.input_forms import THOROUGH
from orders.observations.subject import what_it_lacks
from orders.observations.suite import EVERY_OBSERVATION
from orders.verdicts import Cause
from tests.orders.observations import form_faults, model_faults
from tests.orders.observations.input_faults import WRONG, Sound, declared
from tests.orders.observations.solvers import observed

SIX = ["unused-column", "perfect-row", "zero-column", "column-order", "duplicates", "optimal"]
TIMED = """
import atexit, contextlib, os, pytest
from {library} import Lasso
from proofs import testing
tests = testing.{decorator}.args[1]
before = sum(os.times()[:4])
for test in tests:
    with contextlib.suppress(AssertionError, pytest.skip.Exception):
        test.values[1](test.values[0])
atexit._run_exitfuncs()  # A kept worker's time counts once it has ended.
print(sum(os.times()[:4]) - before)
"""


def checked(model, *names, seed=0):
    """The verdicts of the solver checks. One worker serves all, so that numba compiles once."""
    estimator = model if isinstance(model, Estimator) else Estimator(model)
    return observed(judged(estimator, by_optimum=True, globally=False), *names, seed=seed)


def failures(model, seeds, label=None, names=()):
    """Each refutation is confirmed by its script, which imports nothing of this toolkit."""
    counts, is_confirmed = Counter(), True
    for seed in range(seeds):
        for name, verdict in checked(model, *names, seed=seed).items():
            if verdict.status == "unrefuted" or verdict.cause == Cause.NOT_APPLICABLE:
                continue
            counts[f"{name} {verdict.status}"] += 1
            if counts[f"{name} {verdict.status}"] == 1:
                found = verdict.counterexample or {}
                print(f"  seed {seed}, {name}: {verdict}", found.get("X", ""), found.get("y", ""))
                is_confirmed &= not found or script_fails(found["script"])
    print(f"{label or model}, {seeds} seeds: {dict(counts) or 'no failure'}", flush=True)
    return counts, is_confirmed


def script_fails(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    if not (is_confirmed := result.stderr.endswith("another candidate scores better\n")):
        print("  NOT CONFIRMED by its script:", result.stdout, result.stderr[-300:])
    return is_confirmed


def alarms(seeds):
    models = (lm.Lasso(), lm.ElasticNet(), lm.Ridge())
    return not sum(len(failures(model, seeds)[0]) for model in models)


def defects(seeds):
    saga = lm.LogisticRegression(l1_ratio=1, solver="saga", random_state=0)
    counts = []
    for model, name in ((lm.LinearRegression(), "scaling"), (saga, "optimal")):
        verdicts = [checked(model, name, seed=seed)[name] for seed in range(seeds)]
        counts.append(sum(verdict.status == "refuted" for verdict in verdicts))
        print(f"{model}: {name} refuted on {counts[-1]} of {seeds} seeds", flush=True)
    return min(counts) >= 0.8 * seeds


def wrong(seeds):
    caught, kinds = Counter(), [(name, kind) for name in WRONG for kind in WRONG[name]]
    for name, kind in kinds:
        for seed in range(seeds):
            verdicts = checked(declared(kind), name, seed=seed)
            caught[seed] += verdicts[name].status == "refuted"
            if seed == 0 or verdicts[name].status != "refuted":
                print(f"  seed {seed}, {kind.__name__}: {verdicts[name]}", flush=True)
    print(f"Wrong solvers caught, of {len(kinds)}, by seed: {list(caught.values())}")
    alarms, _ = failures(declared(Sound), seeds)
    return min(caught.values()) >= 11 / 12 * len(kinds) and not alarms


def known(seeds):
    models = [
        *(lm.LassoLars(alpha=0.1), lm.LinearRegression(), lm.LogisticRegression()),
        *(lm.MultiTaskElasticNet(), lm.MultiTaskLasso(), lm.PoissonRegressor()),
        *(lm.QuantileRegressor(), lm.RidgeClassifier(), LinearSVC(), LinearSVR()),
    ]
    return sum(not failures(model, seeds)[1] for model in models) == 0


def libraries(seeds):
    import celer
    import skglm
    from skglm import datafits, penalties, solvers

    models = {"celer.Lasso": celer.Lasso(alpha=0.1), "skglm.Lasso": skglm.Lasso(alpha=0.1)}
    for datafit, penalty, solver in (
        (datafits.Quadratic(), penalties.MCPenalty(0.1, 3), solvers.AndersonCD()),
        (datafits.Huber(1.0), penalties.L1_plus_L2(0.1, 0.5), solvers.AndersonCD()),
        (datafits.Logistic(), penalties.L1(0.1), solvers.ProxNewton()),
    ):
        label = ", ".join(type(part).__name__ for part in (datafit, penalty, solver))
        models[label] = skglm.GeneralizedLinearEstimator(datafit, penalty, solver)
    return sum(not failures(model, seeds, label)[1] for label, model in models.items()) == 0


def seconds(decorator, folder, library="sklearn.linear_model"):
    command = [sys.executable, "-B", "-c", TIMED.format(decorator=decorator, library=library)]
    return float(subprocess.check_output(command, cwd=folder))


def speed(seeds):
    """RELEASED may name a clone of the first release, whose six observations are then the unit."""
    first = f"parametrize_with_axioms([Lasso()], conditions={SIX})", os.getenv("RELEASED")
    second = "parametrize_with_solver_checks([Lasso()])", None
    rounds = [(seconds(*first), seconds(*second)) for _ in range(seeds)]
    six, ten = map(min, zip(*rounds, strict=True))
    print(f"Lasso(): ten checks {ten:.1f} CPU s, six observations {six:.1f}: {ten / six:.2f}")
    return ten <= 1.5 * six


def thorough(seeds):
    """False alarms and time on three sound solvers, and the faults caught on half as many seeds."""

    def timed(model, names, seed):
        before = sum(os.times()[:4])
        names = [name for name in names if not what_it_lacks(Estimator(model), name)]
        return checked(model, *names, seed=seed), sum(os.times()[:4]) - before

    wrongs = 0
    for model in (lm.Lasso(), lm.ElasticNet(), lm.Ridge()):
        runs = [timed(model, THOROUGH, seed) for seed in range(seeds)]
        count = sum(v.status != "unrefuted" for verdicts, _ in runs for v in verdicts.values())
        ratio = runs[0][1] / timed(model, (), 0)[1]
        print(f"{model}: {count} not passed, in {ratio:.2f} of the time of the ten", flush=True)
        wrongs += count + (ratio > 1.5)
    for kind, name in form_faults.WRONG.items():
        found = [checked(form_faults.declared(kind), name, seed=s) for s in range(seeds // 2)]
        missed = sum(verdicts[name].status != "refuted" for verdicts in found)
        print(f"{kind.__name__}: missed on {missed} of {len(found)} seeds", flush=True)
        wrongs += missed
    return not wrongs


def twins(seeds):
    """Faults of classifiers, row terms, tuned penalties, groups and constraints."""
    wrongs = 0
    for faulty, sound, name in model_faults.TWINS:
        caught, passed = (
            sum(checked(each, name, seed=seed)[name].status == status for seed in range(seeds))
            for each, status in ((faulty, "refuted"), (sound, "unrefuted"))
        )
        print(f"{faulty.name}, {name}: caught {caught}, twin passed {passed}", flush=True)
        wrongs += 2 * seeds - caught - passed
    return not wrongs


def common(seeds):
    """Every test on five classes. What `scaling` finds is among the manual's findings."""
    models = (lm.Lasso(), lm.Ridge(), lm.LogisticRegression(), lm.RidgeCV(), lm.LassoCV())
    results = [failures(model, seeds, names=EVERY_OBSERVATION) for model in models]
    return all(counts.keys() <= {"scaling refuted"} and is_real for counts, is_real in results)


def warm(seeds):
    """RELEASED names a clone of the release in which each test paid for a first fit."""
    decorator, is_met = "parametrize_with_solver_checks([Lasso()], thorough=True)", True
    for library, most, count in (("sklearn.linear_model", 1.3, seeds), ("skglm", 1 / 3, 1)):
        folders = os.getenv("RELEASED"), None
        rounds = [[seconds(decorator, each, library) for each in folders] for _ in range(count)]
        then, now = map(min, zip(*rounds, strict=True))
        print(
            f"{library}.Lasso(): {now:.1f} CPU s against {then:.1f}: {now / then:.2f}", flush=True
        )
        is_met &= now <= most * then
    return is_met


PARTS = {speed: 3, thorough: 10, alarms: 10, defects: 5, wrong: 3, known: 2, libraries: 1}
PARTS |= {twins: 5, common: 10, warm: 3}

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
