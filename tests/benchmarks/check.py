"""The speed and power of `check`: python -m tests.benchmarks.check [PART...]"""

import compileall
import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from orders import catalog
from orders.axioms import ORDER_AXIOMS
from orders.falsify.axiom_search import falsify
from orders.objective import problem_of
from orders.support.budget import Budget
from proofs import check
from proofs.conditions import redundancy
from proofs.report.base import Exit
from proofs.smt.attempts import attempt
from tests.proofs.conditions.hard_formulas import HARD, LONG

COMMAND = str(Path(sys.executable).with_name("nofreelunch"))
EXPECTED = Path(__file__).parents[1] / "proofs" / "conditions" / "expected_failures.json"
ROOT = Path(__file__).parents[2]


def seconds(*command, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True)
        assert done.returncode in (Exit.DONE, Exit.UNDECIDED), done.stderr
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def unit():
    found = seconds(sys.executable, "-c", "import z3, sympy, hypothesis")
    print(f"importing z3, sympy and hypothesis: {found:.2f} s")
    return found


def compile_code(folder):
    for package in ("orders", "proofs"):  # as pip has done for the unit's packages
        compileall.compile_dir(Path(folder, package), quiet=1)


def speed():
    """A whole `check` of each entry of the catalog."""
    compile_code(ROOT)
    baseline, ratios = unit(), []
    for name in catalog.names():
        ratios.append(seconds(COMMAND, "check", name, repeats=3) / baseline)
        print(f"{name} {ratios[-1]:.2f}", flush=True)
    print(f"median {statistics.median(ratios):.2f} units, slowest {max(ratios):.2f}")
    return statistics.median(ratios) <= 2.5 and max(ratios) <= 4.9


def stable():
    """`--only stability` on the stable entries of the catalog."""
    compile_code(ROOT)
    names = [n for n in catalog.names() if check(n, only="stability").stability.status == "stable"]
    baseline = unit()
    ratios = [seconds(COMMAND, "check", name, "--only", "stability") / baseline for name in names]
    print(f"{len(names)} entries: median {statistics.median(ratios):.2f}, most {max(ratios):.2f}")
    return statistics.median(ratios) <= 2


def giving_up():
    """A whole `check` of formulas that are too hard or too long to decide in full."""
    compile_code(ROOT)
    baseline, is_met = unit(), True
    for limit, formulas in ((30, HARD), (100, LONG)):
        for name, (formula, *params) in formulas.items():
            options = [word for param in params for word in ("--param", param)]
            ratio = seconds(COMMAND, "check", formula, *options, repeats=1) / baseline
            print(f"{name}: {ratio:.0f} units, of {limit}", flush=True)
            is_met &= ratio <= limit
    return is_met


def seeds():
    """Random search alone, with no proof to lean on, must find each failure on each seed."""
    import orders.falsify.strategies  # noqa: F401  (imported once here, and not in every worker)

    def search(problem, condition, seed, budget):
        if condition in ORDER_AXIOMS:
            return falsify(problem, condition, seed=seed, examples=400, budget=budget)
        return redundancy.refute(problem, seed=seed, examples=30, budget=budget)

    results = []
    for name, failures in json.loads(EXPECTED.read_text()).items():
        for condition, seed in ((each, seed) for each in failures for seed in range(5)):
            work = partial(search, problem_of(catalog.get(name)), condition, seed)
            verdict = attempt(work, Budget(), 20)
            results.append(verdict.status == "refuted")
            if not results[-1]:
                print(f"missed: {name} {condition}, seed {seed}: {verdict}", flush=True)
    print(f"found {sum(results)} of {len(results)}")
    return all(results)


if __name__ == "__main__":
    parts = {"speed": speed, "stable": stable, "giving-up": giving_up, "seeds": seeds}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419
