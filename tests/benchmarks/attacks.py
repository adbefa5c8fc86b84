"""Simulations against the bounds: python -m tests.benchmarks.attacks [METHOD]... [COUNT]

Each runs on the catalog, and then on random formulas until COUNT of them have had a bound.
"""

import sys
from collections import Counter
from itertools import count

from orders import catalog
from proofs.stability.checker.numbers import NotShown
from tests.proofs.stability.grammar import random_objective
from tests.proofs.stability.simulating import Claim, attack_optima, attack_steps

METHODS = {
    "optima": (attack_optima, [{}, {}, {"rows": 2}]),
    "floor": (attack_optima, [{"min_eigenvalue": "mu0"}]),
    "inexact": (attack_optima, [{"suboptimality": "1/100"}]),
    "steps": (
        attack_steps,
        [
            *({"steps": "4", "step_size": size} for size in ("eta", "eta", "eta/n")),
            {"steps": "4", "step_size": "eta/t", "schedule": True},
        ],
    ),
    "sgd": (attack_steps, [{"steps": "2", "step_size": "eta", "method": "sgd"}]),
}


def attacked(method, objective, seed):
    """The largest share of a bound that was reached, or None if there is no bound."""
    attack, options = METHODS[method]
    if objective.tasks > 1:
        return None
    try:
        claim = Claim(objective, **options[seed % len(options)])
    except NotShown:
        return None
    if method == "optima" and not claim.proved.is_stable and objective.name == objective.formula:
        return None
    if (lower := claim.proved.lower) is not None:
        values = {"n": 10**6, "m": 1}
        if claim.number(lower.bound, **values) > claim.number(claim.proved.beta, **values):
            return float("inf")
    return attack(claim, seed)


def main(method, wanted):
    shares, tally = [], Counter()
    entries = (("catalog", catalog.get(name), 0) for name in catalog.names())
    for source in (entries, (("random", random_objective(seed), seed) for seed in count())):
        for kind, objective, seed in source:
            if tally["random"] >= wanted:
                break
            if (share := attacked(method, objective, seed)) is not None:
                tally[kind] += 1
                shares.append(share)
                if share > 1:
                    print(f"FELL by {share:.3g}, seed {seed}: {objective!r}", flush=True)
    fell = sum(share > 1 for share in shares)
    print(f"{method}: {dict(tally)}, {fell} fell, and the closest reached {max(shares):.3f}")
    return fell


if __name__ == "__main__":
    names = [word for word in sys.argv[1:] if word in METHODS] or METHODS
    size = next((int(word) for word in sys.argv[1:] if word.isdigit()), 200)
    sys.exit(any([main(name, size) for name in names]))  # noqa: C419
