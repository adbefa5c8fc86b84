"""Times `nofreelunch finite theorem1` beside the plain encoding, each as a whole process.

From the top of the repository: python -m tests.benchmarks.finite [--no-cvc5]
A scope is (features, samples, entries, weights), and its labels are its entries.
Exits with 1 if a target is missed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FIRST = (1, 1, 3, 3)
LARGE = [(2, 1, 2, 3), (2, 2, 2, 2), (1, 2, 3, 3), (3, 1, 2, 2)]
MOST_MEGABYTES = 2000

BASELINE = """
from tests.proofs.finite import reference

hypotheses = ["1i", "1ii", "1iii", "1iv", "irf", "transitive", "reflexive"]
values = dict.fromkeys(["entries", "labels", "weights"], (0, 1, 2))
print(reference.ask_{solver}(reference.Reference("theorem1", hypotheses, **values).script()))
"""


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command):
    """The figures include the workers that the command waits for."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def baseline(solver):
    run = measure([sys.executable, "-c", BASELINE.format(solver=solver)])
    if run.output.strip() != "unsat":
        sys.exit(f"The baseline with {solver} printed {run.output!r}, not unsat.")
    return run


def fast(scope):
    features, samples, entries, weights = scope
    entries, weights = (",".join(map(str, range(count))) for count in (entries, weights))
    options = f"--features {features} --samples {samples} --weights {weights}"
    options += f" --entries {entries} --labels {entries} --json"
    command = Path(sys.executable).with_name("nofreelunch")
    run = measure([command, "finite", "theorem1", *options.split()])
    if json.loads(run.output)["status"] != "holds-in-scope":
        sys.exit(f"The scope {scope} did not hold: {run.output}")
    return run


def show(name, run, remark=""):
    figures = f"{run.seconds:7.2f} {run.cpu_seconds:7.2f} {run.megabytes:6.0f}"
    print(f"{name:26} {figures}  {remark}".rstrip(), flush=True)


def main():
    print(f"{'':26} {'wall s':>7} {'CPU s':>7} {'MB':>6}  CPU speed-up over z3's baseline")
    plain = baseline("z3")
    show(f"{FIRST} plain, z3", plain)
    if "--no-cvc5" not in sys.argv:
        show(f"{FIRST} plain, cvc5", baseline("cvc5"))
    missed = False
    for scope, target in [(FIRST, 5), *((scope, 1) for scope in LARGE)]:
        run = fast(scope)
        ratio = plain.cpu_seconds / run.cpu_seconds
        is_met = ratio >= target and run.megabytes < MOST_MEGABYTES
        show(
            f"{scope} finite", run, f"{ratio:.1f}, target {target}: {'met' if is_met else 'MISSED'}"
        )
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
