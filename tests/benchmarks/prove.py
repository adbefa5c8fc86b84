"""Time all the built-in proofs, repeat them under other seeds, and have cvc5 confirm them.

Run by hand: python -m tests.benchmarks.prove [SEEDS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("nofreelunch")


def measure(title, *arguments):
    """One whole command, start-up included. It must succeed."""
    before, started = os.times(), time.perf_counter()
    result = subprocess.run([COMMAND, *arguments, "--json"], capture_output=True, text=True)
    elapsed, after = time.perf_counter() - started, os.times()
    if result.returncode:
        sys.exit(f"{title}: exit status {result.returncode}\n{result.stdout}{result.stderr}")
    cpu = sum(after[2:4]) - sum(before[2:4])
    results = json.loads(result.stdout)["results"]
    print(f"{title:28} {len(results):4} results {elapsed:6.2f} s elapsed {cpu:6.2f} s CPU")


def main(seeds):
    measure("prove", "prove")
    measure("prove theorem1", "prove", "theorem1")
    for seed in range(1, seeds + 1):
        measure(f"seed {seed}, premises shuffled", "prove", "--seed", str(seed))
    with tempfile.TemporaryDirectory() as folder:
        measure("prove --export", "prove", "--export", folder)
        measure("recheck, by cvc5", "recheck", folder)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
