"""Cross-check proofs against searches: python -m tests.benchmarks.random_formulas FIRST COUNT"""

import sys
from collections import Counter

from tests.proofs.conditions.crosscheck import crosscheck
from tests.proofs.conditions.grammar import random_objective

# By whether it is proved, and whether it is falsified. None is a search that ran out of time.
OUTCOMES = {
    (True, False): "proved",
    (True, None): "proved, with the search cut short",
    (False, True): "refuted",
    (False, False): "undecided",
    (False, None): "undecided",
    (True, True): "BOTH",
}


def main(first, count):
    tally = Counter()
    for seed in range(first, first + count):
        objective = random_objective(seed)
        for condition, cell in crosscheck(objective, seed, examples=12, seconds=0.3).items():
            if all(cell):
                print(f"seed {seed}: {condition} both proved and falsified for {objective!r}")
            if condition != "minimiser" or all(cell):
                tally[OUTCOMES[cell]] += 1
        if (seed - first + 1) % 50 == 0 or seed == first + count - 1:
            print(f"{seed - first + 1} formulas: {dict(tally)}", flush=True)
    return 1 if tally["BOTH"] else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
