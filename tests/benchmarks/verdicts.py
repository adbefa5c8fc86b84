"""The listed stability verdicts, each checked by refits: python -m tests.benchmarks.verdicts"""

from collections import Counter

from orders import Objective
from proofs import check
from tests.proofs.stability.cases import CORE, FURTHER
from tests.proofs.stability.refitting import keeps_its_gap

if __name__ == "__main__":
    tally = Counter()
    for name, (expected, arguments) in {**CORE, **FURTHER}.items():
        objective = Objective(**arguments)
        answer = check(objective, conditions=["stability"]).stability
        is_kept = answer.family is None or keeps_its_gap(objective, answer.family)
        outcome = "as listed" if answer.status == expected and is_kept else answer.status
        tally["core" if name in CORE else "further", outcome] += 1
        if outcome != "as listed":
            print(name, outcome, "" if is_kept else "loses its gap", flush=True)
    print(dict(tally))
