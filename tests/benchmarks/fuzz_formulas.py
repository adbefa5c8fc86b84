"""Fuzz the formula parser: python -m tests.benchmarks.fuzz_formulas SECONDS

Anything but a value or a clear refusal raises.
"""

import itertools
import re
import sys
import time
from collections import Counter
from random import Random

from orders import InputError, Objective
from tests.proofs.conditions.grammar import random_objective

PIECES = [
    *"()[]{},.@*/+-^<>=!&|~%:;'\"\\#\n\t\0",
    *["**", "//", "<<", "==", " not ", " and ", " or ", " if ", " in ", " is ", " lambda ", ".T"],
    *["X", "w", "y", "b", "p", "j", "intercept", "inf", "1e9", "1e-400", "0", "64", "1_0", "0x1"],
    *["λ", "²", "٣", "\ud800", "ｗ", "()", "norm(", "where(", "diff(", "row_norms(", "...", "*w"],
]


def mutated(random, text):
    tokens = re.findall(r"\w+|.", text)
    for _ in range(random.randint(0, 3)):
        place = random.randrange(len(tokens) + 1)
        new = random.choice([[], [random.choice(PIECES)], tokens[place : place + 3]])
        repeats = random.choice([1] * 20 + [99, 3000])
        tokens[place : place + random.randint(0, 2)] = new * repeats
    return "".join(tokens)


def outcome(seed):
    random, base = Random(seed), random_objective(seed % 5000)
    arguments = base.to_json()
    key = random.choice(["formula"] * 5 + ["loss", "subject_to", "params", "labels"])
    starts = {"subject_to": "-1 <= w <= 1", "params": "0<lam<=1/2", "labels": "-1,1"}
    arguments[key] = mutated(random, starts.get(key) or arguments[key])
    try:
        objective = Objective(**arguments)
        entry = [1, 2] if objective.tasks > 1 else 2
        fixed = objective.replace(params=dict.fromkeys(objective.params, "1/2"))
        intercept = entry if "intercept" in repr(objective) else None
        fixed.value([[1, 0], [2, -1]], [entry] * 2, [entry] * 2, intercept)
    except InputError:
        return "refused"
    except ArithmeticError as error:
        assert type(error).__module__ == "orders.formula.reals", f"seed {seed}: {error!r}"
        return "no value"
    return "value"


def fuzz_formulas(seeds):
    return Counter(map(outcome, seeds))


def for_seconds(seconds):
    """Seeds until the time is up. Reports the slowest, since a refusal must be quick."""
    end, slowest = time.monotonic() + seconds, (0.0, 0)
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        start = time.monotonic()
        yield seed
        slowest = max(slowest, (time.monotonic() - start, seed))
    print(f"slowest: {slowest[0]:.2f} s, at seed {slowest[1]}")


if __name__ == "__main__":
    print(dict(fuzz_formulas(for_seconds(float(sys.argv[1])))))
