"""Fuzz the data-file reader: python -m tests.benchmarks.fuzz_data SECONDS [SEED]

Each case writes a random table in a random style, which must be read back exactly or refused as
ambiguous. Then it damages the bytes, after which only a sound table or an InputError will do.
"""

import csv
import io
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np

from orders.data.loader import load_data
from orders.support.errors import InputError

NAMES = ["age", "Größe", "dose, mg", 'the "x"', "a;b", "x 1", "2020", "[b]", "$\\x$", "été"]
ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
TITLES = [[], [["Trial 7, final; v2"]], [["Outcome"], []], [["Source", "lab"], [""]]]
DEBRIS = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", b"NaN", b"1e999", b"-", b".", b" "]


def spelled(value, mark, group):
    return f"{value:,}".translate(str.maketrans({",": group, ".": mark}))


def random_file(rng):
    """The bytes, and the names, features and labels that they hold."""
    names = rng.sample(NAMES, rng.randint(2, 5))
    height, digits = rng.randint(2, 8), rng.choice([None, 1, 3, 6])
    X = [
        [round(rng.gauss(0, 10 ** rng.randint(0, 5)), digits) for _ in names] for _ in range(height)
    ]
    y = [rng.choice(["no", "yes"]) for _ in X] if rng.random() < 0.3 else list(range(height))
    mark, pad = rng.choice(".,"), rng.choice(["", "", " "])
    group = rng.choice(["", "", " ", "'", "," if mark == "." else "."])
    place = rng.randint(0, len(names))
    rows = [[*names[:place], rng.choice(["outcome", "OUTCOME"]), *names[place:]]]
    for values, label in zip(X, y, strict=True):
        cells = [pad + spelled(value, mark, group) + pad for value in values]
        rows += [[*cells[:place], label, *cells[place:]], *rng.choice([[], [], [[]], [["", ""]]])]
    text = io.StringIO(newline="")
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*rng.choice(TITLES), *rows])
    # 1,234 alone is ambiguous, and 1.234 alone is read as a decimal unless beside semicolons.
    decimal = mark if group == "." and digits is None else None
    return text.getvalue().encode(rng.choice(ENCODINGS)), decimal, (names, X, y)


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        pieces = [b"", rng.choice(DEBRIS), rng.randbytes(3), content[: rng.randint(0, 40)]]
        content[start : start + rng.choice([0, 1, 5, 500])] = rng.choice(pieces)
    return bytes(content)


def check_intact(path, decimal, expected):
    try:
        data = load_data(path, "outcome", decimal=decimal)
    except InputError as error:
        assert "is ambiguous" in str(error), error
        return "ambiguous"
    labels = [data.classes[int(code)] for code in data.y] if data.classes else data.y.tolist()
    assert (list(data.features), data.X.tolist(), labels) == expected
    return "read exactly"


def check_damaged(path, drop_missing):
    try:
        data = load_data(path, "outcome", drop_missing=drop_missing)
    except InputError as error:
        assert len(str(error)) < 1000, error
        return "damaged, refused"
    assert data.X.shape == (len(data.y), len(data.features))
    assert np.isfinite(data.X).all() and np.isfinite(data.y).all()
    return "damaged, read"


def run_case(seed, path):
    rng = random.Random(seed)
    content, decimal, expected = random_file(rng)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            path.write_bytes(content)
            intact = check_intact(path, decimal, expected)
            path.write_bytes(damaged(content, rng))
            return [intact, check_damaged(path, rng.random() < 0.5)]
    except Exception as error:
        error.add_note(f"seed {seed}: {path.read_bytes()!r}")
        raise


def main(seconds, first_seed=0):
    outcomes, end = Counter(), time.monotonic() + float(seconds)
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(int(first_seed)):
            outcomes.update(run_case(seed, Path(folder, "data.csv")))
            if time.monotonic() > end:
                break
    print(f"{outcomes.total():,} files, no fault: {dict(outcomes)}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else sys.exit(__doc__)
