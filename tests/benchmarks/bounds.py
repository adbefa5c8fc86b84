"""The time of `nofreelunch bounds`, and its verdicts, on several seeds.

Run: python -m tests.benchmarks.bounds [SEEDS]
"""

import os
import sys
from collections import defaultdict

from proofs.bounds import check_bounds


def cpu_seconds():
    return sum(os.times()[:4])


def main(seeds):
    outcomes = defaultdict(list)
    for seed in range(seeds):
        start = cpu_seconds()
        report = check_bounds(seed=seed)
        print(f"seed {seed}: exit {report.exit_status}, {cpu_seconds() - start:.1f} CPU s")
        for top in report:
            for variant, result in {"": top, **top.variants}.items():
                for key, bound in result.bounds.items():
                    outcomes[f"{top.example.number} {variant}", key].append(bound)
    for (example, key), bounds in outcomes.items():
        statuses = "/".join(sorted({bound.status for bound in bounds}))
        ratios = [bound.closest or 0 for bound in bounds]
        print(f"{example:12}{key:18}{statuses:10} gap/bound {min(ratios):.3f} to {max(ratios):.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
