"""The catalog's verdicts in Lean: python -m tests.benchmarks.lean [NAME]...

Lean is $LEAN, or else `lean`. Times are seconds on the clock. Each verdict is checked as `--verify`
does it, on the cached library. The README's example is also checked as a self-contained file.
It exits with 1 if Lean rejects a file, or if the cache saves less than two thirds of the time.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter

from orders import Objective, catalog
from orders.support.isolation import Deadline
from proofs import check, prove
from proofs.commands.check.lean import verdict_file
from proofs.export.lean.program import why_not_verified
from proofs.stability.lean.terms import NotInLean

README = Objective("mean(abs(X@w - y)) + lam*sum_squares(w)", params=["lam>0"])


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def share_with_the_cache():
    file = verdict_file(README, check(README, only="stability").stability)
    assert why_not_verified(file, Deadline(None)) == ""  # which fills the cache
    _, cached = timed(why_not_verified, file, Deadline(None))
    command = [os.environ.get("LEAN", "lean"), "--stdin"]
    _, alone = timed(subprocess.check_output, command, input=file.text.encode())
    print(f"The README's example: {cached:.1f} s, {cached / alone:.2f} of {alone:.1f} s alone.")
    return cached / alone


def seconds_for_the_paper():
    with tempfile.TemporaryDirectory() as folder:
        path = prove(lean=os.path.join(folder, "Paper.lean")).lean
        return timed(subprocess.check_output, [os.environ.get("LEAN", "lean"), path])[1]


def outcome_of(report):
    try:
        file = verdict_file(report.objective, report.stability)
    except NotInLean as refusal:
        return "refused", str(refusal)
    reason, seconds = timed(why_not_verified, file, Deadline(None))
    return "rejected" if reason else "accepted", reason or f"{seconds:.0f} s"


def main(names):
    share, counts = share_with_the_cache(), Counter()
    for name in names:
        report = check(name, only="stability")
        outcome, detail = outcome_of(report)
        counts[report.stability.status, outcome] += 1
        print(f"{name:28} {report.stability.status:9} {outcome:9} {detail}", flush=True)
    for (status, outcome), count in sorted(counts.items()):
        print(f"{status}: {count} {outcome}")
    if len(names) == len(catalog.names()):
        print(f"The paper's results: {seconds_for_the_paper():.0f} s.")
    return int(share > 1 / 3 or any(outcome == "rejected" for _, outcome in counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or catalog.names()))
