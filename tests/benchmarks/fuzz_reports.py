"""Fuzz the reader of saved reports: python -m tests.benchmarks.fuzz_reports SECONDS

Anything but a result or a clear refusal raises.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from sklearn.linear_model import Lasso, LassoLars

from orders import InputError
from proofs import recheck
from tests.benchmarks.fuzz_formulas import for_seconds

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("*/*.json"))
SOLVERS = {
    "check-estimator": LassoLars(alpha=0.1, fit_intercept=False),
    "witness-file": Lasso(alpha=0.1),
}
JUNK = [
    *[None, True, 0, -1, 2, 10**9, 10**400, 0.5, 1e308, float("nan"), [], {}, [[]], [None], [{}]],
    *["", "0", "-1", "1/0", "1e999", "inf", "os:system", "__import__('os')", "\ud800", "9" * 200],
]


def places(value):
    """Each (container, key), sampling long lists so that data does not crowd out structure."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list) and key != "versions":
            yield from places(value[key])


def damaged(random, text):
    if random.random() < 0.05:
        return text[: random.randrange(len(text))]
    report = json.loads(text)
    for _ in range(random.randint(1, 3)):
        found = list(places(report))
        (container, key), (other, other_key) = random.choices(found, k=2)
        if random.random() < 0.2:
            del container[key]
        else:
            new = random.choice(JUNK) if random.random() < 0.7 else other[other_key]
            container[key] = json.loads(json.dumps(new))
    return json.dumps(report)


def outcome(seed, folder):
    source, path = SAVED[seed % len(SAVED)], Path(folder) / "report.json"
    path.write_text(damaged(Random(seed), source.read_text()))
    try:
        report = recheck(path, SOLVERS.get(source.stem), timeout=20)
    except InputError:
        return "refused"
    except Exception as error:
        error.add_note(f"seed {seed}, from {source.name}")
        raise
    assert str(report) and json.dumps(report.to_json())
    return report.status


def fuzz_reports(seeds):
    with tempfile.TemporaryDirectory() as folder:
        return Counter(outcome(seed, folder) for seed in seeds)


if __name__ == "__main__":
    print(dict(fuzz_reports(for_seconds(float(sys.argv[1])))))
