"""Mutate the trusted code with cosmic-ray, and list the mutants that its fast tests let through.

Run by hand, with cosmic-ray installed: python -m tests.benchmarks.mutation [FILE ...]
It works on a temporary copy, one process at a time. Workers are forked, which hides them from
coverage tools, so each file's tests are listed here.
"""

import argparse
import ast
import gc
import importlib
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import pytest


def conditions(*names):
    return [f"proofs/conditions/test_{name}.py" for name in names]


KERNEL = ["proofs/kernel"]
VALUES = ["orders/formula/test_reals.py", "orders/formula/test_values.py"]
ORDERS = [f"proofs/finite/test_{name}.py" for name in ("verification", "replay", "own_order")]
FAMILIES = [f"proofs/stability/test_{name}.py" for name in ("families_unfolding", "families")]
BOXES = ["proofs/stability/test_intervals.py"]
BOUNDS = [
    f"proofs/stability/test_{name}.py"
    for name in ("derivations", "goals", "algebra", "bound_certificates")
]

# For each file: how many mutants to draw, its tests, and which of them (pytest's -k).
TARGETS = {
    "proofs/kernel/rules.py": (30, KERNEL, ""),
    "proofs/kernel/terms.py": (42, KERNEL, ""),
    "proofs/smt/steps.py": (6, KERNEL, ""),
    "orders/axioms.py": (15, ["orders/test_axiom_names.py", "orders/test_axioms.py"], ""),
    "orders/falsify/instances.py": (25, ["orders/falsify"], "replay"),
    "orders/formula/evaluate.py": (20, VALUES, ""),
    "orders/formula/reals.py": (25, VALUES, ""),
    "proofs/finite/measuring.py": (12, ORDERS, "not malformed"),
    "proofs/symbolic/existence.py": (
        25,
        conditions("existence", "traps"),
        "existence or minimiser",
    ),
    "proofs/symbolic/all_sizes.py": (5, conditions("translation", "traps"), ""),
    "proofs/symbolic/prover.py": (
        23,
        conditions("function_facts", "translation", "rules", "traps"),
        "not minimiser",
    ),
    "proofs/symbolic/calculus.py": (
        10,
        conditions("function_facts", "rules", "traps"),
        "not minimiser",
    ),
    "proofs/symbolic/reductions.py": (
        10,
        conditions("reduction_facts", "rules", "traps"),
        "not minimiser",
    ),
    "proofs/symbolic/translation.py": (
        8,
        conditions("translation", "rules", "traps"),
        "not minimiser",
    ),
    "proofs/symbolic/scenarios.py": (
        8,
        conditions("translation", "rules", "traps"),
        "not minimiser",
    ),
    **{
        f"proofs/stability/checker/families/{name}.py": (7, FAMILIES, "not cvc5 and not process")
        for name in ("exact", "positivity", "polynomials")
    },
    **{
        f"proofs/stability/checker/families/{name}.py": (8, BOXES, "not another_solver")
        for name in ("intervals", "covering")
    },
    **{
        f"proofs/stability/checker/bounds/{name}.py": (8, BOUNDS, "not damaged and not left_out")
        for name in ("derivation", "terms", "arithmetic", "claims", "certificate")
    },
}
# Replacing a sign by one of these nearly always raises TypeError, or changes nothing.
POINTLESS = ("Shift", "_BitAnd", "_BitOr", "_BitXor", "_Is", "_IsNot", "_Invert")


def mutants(source):
    """By position, each (operator, occurrence) outside annotations and message strings."""
    from cosmic_ray import plugins
    from cosmic_ray.ast import ast_nodes, get_ast

    parts = (
        part
        for node in ast.walk(ast.parse(source))
        for part in (
            getattr(node, "annotation", None),
            getattr(node, "returns", None),
            getattr(node, "exc", None),
        )
    )
    skipped = [((p.lineno, p.col_offset), (p.end_lineno, p.end_col_offset)) for p in parts if p]
    nodes, found = list(ast_nodes(get_ast(source))), defaultdict(list)
    for name in plugins.operator_names():
        kind = plugins.get_operator(name)
        if kind.arguments() or name.endswith(POINTLESS):
            continue
        operator = kind()
        starts = (start for node in nodes for start, _ in operator.mutation_positions(node))
        for occurrence, start in enumerate(starts):
            if not any(low <= start < high for low, high in skipped):
                found[start].append((name, occurrence))
    return found


def run_tests(tests, keyword, seconds, *, is_mutated):
    """In a fork, which has the slow libraries loaded and nothing of the project."""
    if (child := os.fork()) == 0:
        try:
            sys.dont_write_bytecode = is_mutated
            resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
            signal.alarm(seconds)
            for stream in (1, 2) if is_mutated else ():
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            for package in map(importlib.import_module, ("orders", "proofs")):
                assert Path(package.__file__).is_relative_to(Path.cwd())
            options = ["-xqq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-k", keyword]
            os._exit(pytest.main([*options, *(f"tests/{test}" for test in tests)]))
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "survived", -signal.SIGALRM: "timeout"}.get(status, "killed")


def main(options):
    from cosmic_ray import plugins
    from cosmic_ray.mutating import mutate_code

    totals, limits = Counter(), {}
    again = options.again and {
        line.split()[1] for line in options.again.splitlines() if line.startswith("survived")
    }
    for name in options.files or TARGETS:
        count, tests, keyword = TARGETS[name]
        tests = tests[:1] if options.quick else tests
        if (key := (*tests, keyword)) not in limits:
            started = time.monotonic()
            if run_tests(tests, keyword, 600, is_mutated=False) != "survived":
                sys.exit(f"The tests of {name} fail without any mutation.")
            limits[key] = int(3 * (time.monotonic() - started)) + 5
        path, random = Path(name), Random(f"{options.seed} {name}")
        source = path.read_text(encoding="utf-8")
        found = mutants(source)
        totals["generated"] += sum(map(len, found.values()))
        # One mutant a position, or the many replacements of each sign would crowd out the rest.
        drawn = [(start, *random.choice(found[start])) for start in sorted(found)]
        random.shuffle(drawn)
        Path(importlib.util.cache_from_source(name)).unlink(missing_ok=True)
        for (line, column), operator, occurrence in sorted(drawn[: count * options.times]):
            label = f"{name}:{line}:{column}:{operator.removeprefix('core/')}"
            if options.again and label not in again:
                continue
            mutated = mutate_code(source, plugins.get_operator(operator)(), occurrence)
            path.write_text(mutated, encoding="utf-8")
            outcome = run_tests(tests, keyword, limits[key], is_mutated=True)
            totals[outcome] += 1
            print(outcome, label, mutated.splitlines()[line - 1].strip(), flush=True)
        path.write_text(source, encoding="utf-8")
    print(dict(totals), f"{sum(os.times()[:4]):.0f} s CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--times", type=int, default=1, help="multiplies each sample's size")
    parser.add_argument(
        "--again", type=lambda log: Path(log).read_text(), help="only this output's survivors"
    )
    parser.add_argument("--quick", action="store_true", help="only each file's first tests")
    options = parser.parse_args()
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
    )
    for library in ("z3", "sympy", "numpy", "hypothesis.strategies", "rich.console", "rich.table"):
        importlib.import_module(library)
    gc.freeze()
    root = Path(__file__).resolve().parents[2]
    with tempfile.TemporaryDirectory() as folder:
        for part in ("orders", "proofs", "tests"):
            shutil.copytree(root / part, Path(folder, part))
        shutil.copy(root / "pyproject.toml", folder)
        os.chdir(folder)
        sys.path.insert(0, os.getcwd())
        main(options)
