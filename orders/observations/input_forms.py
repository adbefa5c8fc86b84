"""The forms in which one data set can be given to a solver, and the trials that use them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from orders.observations.trials import Domain, Trial

# Ways to hand over one data set, none of which changes the problem that is to be solved.
#
# Each takes and returns (X, y, sample_weight). Reproduction scripts quote their bodies, so each
# needs only `np` and what it imports itself, and returns only in its last line.


def with_types(X: Any, y: Any, weights: Any, X_type: str, y_type: str) -> Any:
    return X.astype(X_type), y.astype(y_type), weights


def by_columns(X: Any, y: Any, weights: Any) -> Any:
    return np.asfortranarray(X), np.asfortranarray(y), weights


def as_slices(X: Any, y: Any, weights: Any, step: int) -> Any:
    def sliced(array: Any) -> Any:
        whole = np.full([abs(step) * size for size in array.shape], 7.0)
        view = whole[(slice(None, None, step),) * array.ndim]
        view[...] = array
        return view

    return sliced(X), sliced(y), None if weights is None else sliced(weights)


def read_only(X: Any, y: Any, weights: Any) -> Any:
    X.flags.writeable = y.flags.writeable = False
    return X, y, weights


def as_frame(X: Any, y: Any, weights: Any, is_shuffled: bool, first_type: str) -> Any:
    import pandas

    index = np.roll(np.arange(len(X)), int(is_shuffled))
    names = [f"x{X.shape[1] - place}" for place in range(X.shape[1])]  # not in sorted order
    frame = pandas.DataFrame(X, index, names).astype({names[0]: first_type})
    return frame, (pandas.Series if y.ndim == 1 else pandas.DataFrame)(y, index), weights


def with_bare_labels(X: Any, y: Any, weights: Any) -> Any:
    return X, np.array(y), weights


def as_sparse(X: Any, y: Any, weights: Any, layout: str) -> Any:
    import scipy.sparse

    return getattr(scipy.sparse, layout)(X), y, weights


def with_repeated_entries(X: Any, y: Any, weights: Any) -> Any:
    """scipy adds up the entries that are stored for one cell."""
    parts = np.outer(X.data, [0.25, 0.75]).ravel()
    return type(X)((parts, X.indices.repeat(2), 2 * X.indptr), X.shape), y, weights


def with_repeated_coordinates(X: Any, y: Any, weights: Any) -> Any:
    parts = np.outer(X.data, [0.25, 0.75]).ravel()
    return type(X)((parts, (X.row.repeat(2), X.col.repeat(2))), X.shape), y, weights


def with_unsorted_indices(X: Any, y: Any, weights: Any) -> Any:
    lines = np.repeat(np.arange(len(X.indptr) - 1), np.diff(X.indptr))
    order = np.lexsort((-X.indices, lines))
    return type(X)((X.data[order], X.indices[order], X.indptr), X.shape), y, weights


def with_stored_zeros(X: Any, y: Any, weights: Any) -> Any:
    full = type(X)(np.ones(X.shape))
    full.data[:] = X.toarray().ravel("C" if X.format == "csr" else "F")
    return full, y, weights


def with_long_indices(X: Any, y: Any, weights: Any) -> Any:
    X.indices, X.indptr = X.indices.astype("int64"), X.indptr.astype("int64")
    return X, y, weights


def with_split_rows(X: Any, y: Any, weights: Any) -> Any:
    """The copies of a row have weights that add up to 1, so together they count as that row."""
    splits = [(0.375, 0.375, 0.25), (1.0,), (0.125, 0.875), (0.5, 0.5)]
    shares = [splits[row % len(splits)] for row in range(len(X))]
    counts = [len(each) for each in shares]
    return X.repeat(counts, axis=0), y.repeat(counts, axis=0), np.concatenate(shares)


def among_targets(X: Any, y: Any, weights: Any, place: int, count: int) -> Any:
    """The other targets differ from y in their mean, their size and the columns they depend on."""
    others = [2 * np.abs(X[:, -1]) + np.abs(y).max(), y / 4][: count - 1]
    return X, np.column_stack([*others[:place], y, *others[place:]]), weights


def among_classes(X: Any, y: Any, weights: Any, place: int, count: int) -> Any:
    """The greater label becomes one class, and the other rows take the other classes in turn."""
    is_other = y < y.max()
    classes = np.full(len(y), place)
    classes[is_other] = np.resize(np.delete(np.arange(count), place), is_other.sum())
    return X, classes, weights


def with_labels(X: Any, y: Any, weights: Any, labels: tuple[Any, ...]) -> Any:
    """They keep their order, so the weights keep their meaning."""
    return X, np.array(labels)[np.searchsorted(np.unique(y), y)], weights


def unchanged(X: Any, y: Any, weights: Any) -> Any:
    return X, y, weights


def with_other_rows(X: Any, y: Any, weights: Any) -> Any:
    return 2 * X[::-1], y, weights


def with_other_columns(X: Any, y: Any, weights: Any) -> Any:
    """Each follows y, so each gets a weight."""
    return X + 2 * y.reshape(len(y), -1)[:, :1], y, weights


# The thorough observations' forms of input, each a few conversions of the same data.


@dataclass(frozen=True)
class Form:
    """How one data set is handed to a solver.

    Attributes:
        steps: each a conversion, followed by its further arguments.
        values: the kind of numbers that suit it, as `orders.observations.input_forms` names them.
        earlier: a conversion that gives the data on which the same object is first fitted.
    """

    steps: tuple[tuple[Any, ...], ...] = ()
    values: str = "any"
    earlier: Any = None

    def __call__(self, X: np.ndarray, y: np.ndarray) -> tuple[Any, Any, Any]:
        given = X.copy(), y.copy(), None
        for convert, *arguments in self.steps:
            given = convert(*given, *arguments)
        return given

    def arguments_of(self, conversion: Any) -> Any:
        """None if that is not among its steps."""
        return next((step[1:] for step in self.steps if step[0] is conversion), None)

    @property
    def target(self) -> Any:
        """The place of y among several targets or classes, and their number."""
        return self.arguments_of(among_targets) or self.arguments_of(among_classes)

    def keeps_values(self, X: np.ndarray, y: np.ndarray) -> bool:
        """False where a type cannot hold these numbers, or a class would have no row."""
        if self.arguments_of(among_classes) and np.sum(y < y.max()) < self.target[1] - 1:
            return False
        types = self.arguments_of(with_types) or (float, float)
        first_type = (self.arguments_of(as_frame) or [float])[-1]
        pairs = zip((X, y, X[:, 0]), (*types, first_type), strict=True)
        with np.errstate(all="ignore"):
            return all(np.array_equal(part.astype(kind), part) for part, kind in pairs)


def _form(*steps: tuple[Any, ...], values: str = "any") -> Form:
    return Form(steps, values)


def _typed(X_type: str, y_type: str, values: str) -> Form:
    return _form((with_types, X_type, y_type), values=values)


_CSR, _CSC, _COO = ((as_sparse, f"{layout}_matrix") for layout in ("csr", "csc", "coo"))
_INTEGERS, _SPLIT = (with_types, "int64", "float64"), (with_split_rows,)
_FRAME, _SHUFFLED = ((as_frame, is_shuffled, "float64") for is_shuffled in (False, True))
_TWO_TARGETS = (among_targets, 1, 2)
_COMMON = {
    "arrays": Form(),
    "Fortran order": _form((by_columns,)),
    "fractional weights": _form(_SPLIT),
    "a CSR matrix": _form(_CSR),
    "a CSC matrix": _form(_CSC),
    "a CSC matrix with fractional weights": _form(_SPLIT, _CSC),
}
_CODINGS = {
    f"the labels {low!r} and {high!r}": _form((with_labels, (low, high)))
    for low, high in ((0, 1), (1, 2), ("no", "yes"), (False, True), (-5, -2), (2.0, 10.0))
}


def _classes(place: int, count: int, *steps: tuple[Any, ...], earlier: Any = None) -> Form:
    return Form(((among_classes, place, count), *steps), "a rare class", earlier)


FOUR_CLASSES = "y as the third of four classes"
_CLASSES = {
    "y as the first of three classes": _classes(0, 3),
    "y as the last of three classes": _classes(2, 3),
    FOUR_CLASSES: _classes(2, 4),
    "y as 'b' of the classes 'a', 'b' and 'c'": _classes(1, 3, (with_labels, ("a", "b", "c"))),
    "y as 7 of the classes 1, 3 and 7": _classes(2, 3, (with_labels, (1, 3, 7))),
}
WARM_START, SAME_DATA = "warm-start", "a warm start from the same data"

# The names are saved in reports, and read as "given ...".
FORMS: dict[str, dict[str, Form]] = {
    "integer-input": {
        "int64 X": _typed("int64", "float64", "whole X"),
        "int64 y": _typed("float64", "int64", "whole y"),
        "int32 X and y": _typed("int32", "int32", "whole"),
        "int8 X": _typed("int8", "float64", "large X"),
        "uint8 X": _typed("uint8", "float64", "large unsigned X"),
        "uint8 y": _typed("float64", "uint8", "unsigned y"),
        "boolean X": _typed("bool", "float64", "binary X"),
    },
    "float32-input": {
        "float32 X and y": _typed("float32", "float32", "off centre"),
        "float32 X": _typed("float32", "float64", "off centre"),
    },
    "memory-layout": {
        "Fortran order": _COMMON["Fortran order"],
        "slices with a step of 2": _form((as_slices, 2)),
        "slices with a step of -1": _form((as_slices, -1)),
        "read-only arrays": _form((read_only,)),
        "sliced weights": _form(_SPLIT, (as_slices, 2)),
    },
    "data-frame": {
        "a data frame": _form(_FRAME),
        "a data frame with a shuffled index": _form(_SHUFFLED),
        "a shuffled data frame and an array y": _form(_SHUFFLED, (with_bare_labels,)),
        "a data frame of mixed types": _form((as_frame, False, "int64"), values="whole first"),
    },
    "sparse-forms": {
        **{
            f"a {name} matrix with {what}": _form(layout, (conversion,))
            for what, conversion in {
                "repeated entries": with_repeated_entries,
                "unsorted indices": with_unsorted_indices,
                "stored zeros": with_stored_zeros,
                "64-bit indices": with_long_indices,
            }.items()
            for name, layout in (("CSC", _CSC), ("CSR", _CSR))
        },
        "a COO matrix with repeated entries": _form(_COO, (with_repeated_coordinates,)),
        "a LIL matrix": _form((as_sparse, "lil_matrix")),
        "a CSR matrix of integers": _form(_INTEGERS, _CSR, values="whole X"),
    },
    "fractional-weights": {
        "fractional weights": _COMMON["fractional weights"],
        "int64 X with fractional weights": _form(_SPLIT, _INTEGERS, values="whole X"),
        "a CSC matrix with fractional weights": _COMMON["a CSC matrix with fractional weights"],
    },
    "several-targets": {
        "y as the second of two targets": _form(_TWO_TARGETS),
        "y as the first of two targets": _form((among_targets, 0, 2)),
        "y as the last of three targets": _form((among_targets, 2, 3)),
        "y as a column": _form((among_targets, 0, 1)),
        "two targets with fractional weights": _form(_TWO_TARGETS, _SPLIT),
        "two targets and a CSC matrix": _form(_TWO_TARGETS, _CSC),
    },
    "input-unchanged": {
        **_COMMON,
        "Fortran order with fractional weights": _form(_SPLIT, (by_columns,)),
        "float32 X and y": _typed("float32", "float32", "whole"),
        "a data frame": _form(_FRAME),
        "two targets": _form(_TWO_TARGETS),
    },
    "coef-predicts": {
        **_COMMON,
        "arrays, after a fit on other data": Form(earlier=with_other_rows),
        **_CODINGS,
        **_CLASSES,
    },
    "label-coding": _CODINGS,
    "several-classes": {**_CLASSES, "three classes and a CSC matrix": _classes(1, 3, _CSC)},
    WARM_START: {
        "a warm start from other data": Form(earlier=with_other_rows),
        SAME_DATA: Form(earlier=unchanged),
        "a warm start from other columns": Form((), "a zero column", with_other_columns),
        "a warm start and a CSC matrix": Form((_CSC,), earlier=with_other_rows),
        "a warm start and the labels 0 and 1": Form(
            ((with_labels, (0, 1)),), earlier=with_other_rows
        ),
        "a warm start and three classes": _classes(1, 3, earlier=with_other_rows),
    },
}
SIZES = ("wide-data", "tall-data")
# These look at a fit's side effects, and so need no objective.
INSPECTIONS = ("input-unchanged", "coef-predicts")
CHANGED_SETTING = "changed-setting"
# These give each row a weight or an offset, and so change the problem.
BY_ROW = ("class-weights", "uneven-weights", "offset")
THOROUGH = frozenset([*FORMS, *SIZES, *BY_ROW, CHANGED_SETTING])


# The data of the thorough observations. Forms take turns, so each is tried on every seed.

# Rows by columns, on both sides of the usual sizes of a working set, a block and a batch.
_SHAPES = {
    "wide-data": ((8, 14), (30, 18), (12, 24), (24, 36), (16, 70), (12, 130)),
    "tall-data": ((37, 3), (150, 4), (301, 2), (1100, 3)),
}
_OFFSETS = (0, 100, 1000, 10_000, 10_000)


def in_each_form(
    name: str, variants: Sequence[Trial], domain: Domain, may_shift: bool, seed: int
) -> Iterator[Trial]:
    """Small data sets without end, each with the form or setting of the next variant."""
    generator = np.random.default_rng(seed % 2**64)
    for variant in cycle(variants):
        n = max(domain.rows, 2) + int(generator.integers(5))
        m = domain.width(domain.columns + domain.group_size * int(generator.integers(4)))
        values = FORMS[name][variant.form].values if variant.form else "any"
        n += m if values == "off centre" else 0  # float32 cannot tell a rank from rounding
        n += 3 if values == "a rare class" else 0
        X, y = small(domain, n, m, generator)
        X, y = suited(values, X, y, domain)
        if values == "off centre" and may_shift:
            X += generator.choice(_OFFSETS) * domain.entry_unit
        yield replace(variant, X=X, y=y)


def small(
    domain: Domain, n: int, m: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Quarters, which every float type holds exactly and no integer type does."""
    X = generator.integers(-12, 13, (n, m)) / 4 * (generator.random((n, m)) < 0.8)
    y = generator.integers(-12, 13, (n, domain.tasks)) / 4
    y += generator.integers(2) * X[:, :1] + generator.integers(3)
    return _within(domain, X, y)


def _within(domain: Domain, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if domain.labels:
        ranks = y.argsort(axis=0, kind="stable").argsort(axis=0)
        y = np.array(domain.labels)[ranks * len(domain.labels) // len(y)]
    else:
        y = (np.abs(y) + 1 if domain.positive else y) * domain.label_unit
    X = (np.abs(X) + 1 if domain.positive else X) * domain.entry_unit
    return X + 0.0, (y[:, 0] if domain.tasks == 1 else y) + 0.0


def suited(
    values: str, X: np.ndarray, y: np.ndarray, domain: Domain
) -> tuple[np.ndarray, np.ndarray]:
    """The data, changed to the kind of numbers that a form can hold."""
    whole_y = y if domain.labels else y.round()
    # Products of these overflow in 8 bits.
    large = (20 * X / domain.entry_unit).round()
    X, y = {
        "whole": (X.round(), whole_y),
        "whole X": (X.round(), y),
        "whole y": (X, whole_y),
        "whole first": (np.column_stack([X[:, 0].round(), X[:, 1:]]), y),
        "large X": (large, y),
        "large unsigned X": (np.abs(large), y),
        "unsigned y": (X, y if domain.labels else np.abs(whole_y).clip(max=255)),
        "binary X": (1.0 * (np.median(X) < X), y),
        "a zero column": (X if domain.positive else X * (np.arange(X.shape[1]) > 0), y),
        "a rare class": (X, with_a_rare_class(y)),
    }.get(values, (X, y))
    return X + 0.0, y + 0.0


def with_a_rare_class(y: np.ndarray) -> np.ndarray:
    """Every second row of the greater label gets the lesser, so that an intercept matters."""
    rarer = y.copy()
    rarer.flat[np.flatnonzero(y == y.max())[1::2]] = y.min()
    return rarer


def of_each_size(name: str, domain: Domain, seed: int) -> Iterator[Trial]:
    """Data sets without end, from the smallest shape up."""
    generator = np.random.default_rng(seed % 2**64)
    for n, m in cycle(_SHAPES[name]):
        n, m = max(n, domain.rows), domain.width(m)
        X, y = (_wide if name == "wide-data" else _tall)(n, m, domain.tasks, generator)
        size = generator.choice([1, 3, 10]) / np.abs(y).mean()
        yield Trial(*_within(domain, X.round(1), (size * y).round(1)))


def _wide(n: int, m: int, tasks: int, generator: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Columns share a factor that y lacks, so some matter only once others are in the fit."""
    X = generator.normal(size=(n, m)) + generator.choice([0, 1, 1.5]) * generator.normal(
        size=(n, 1)
    )
    w = generator.normal(size=(m, tasks))
    w[generator.permutation(m)[generator.choice([4, 12, m]) :]] = 0
    w -= (w != 0) * w.sum(axis=0) / (w != 0).sum(axis=0)
    y = X @ w + generator.normal(size=(n, tasks)) / 4
    return X * generator.choice([1, 1, 2], m), y


def _tall(n: int, m: int, tasks: int, generator: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The last rows follow another rule, so a solver that drops or misweighs them is far off."""
    X, w = generator.normal(size=(n, m)), generator.normal(size=(m, tasks))
    y = X @ w + generator.normal(size=(n, tasks)) / 4
    y[-n // 12 :] *= -4
    return X, y
