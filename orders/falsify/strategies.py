"""Hypothesis strategies for the axioms, and the seeded search that draws from any strategy."""

import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, errors
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from orders import axioms
from orders.falsify.instances import Instance
from orders.formula.parameters import Parameter
from orders.formula.problem import ParameterValues, Problem
from orders.samples import Comparison, Matrix, Vector, entry_of, per_task, predict, zero_like
from orders.support.budget import Budget
from orders.support.isolation import Deadline

# Hypothesis strategies for exact instances that meet an axiom's premise by construction.

Draw = Callable[[st.SearchStrategy[Any]], Any]

# Simplest first, since Hypothesis shrinks towards the front.
_SMALL = [Fraction(text) for text in ["0", "1", "-1", "2", "-2", "3", "-3", "1/2", "-1/2"]]
_WIDER = [Fraction(text) for text in ["4", "5", "-5", "3/2", "1/4", "-1/3", "10", "-10", "1/10"]]
_LARGEST_HINTED_SIZE = 24


class _Palette:
    """The strategies for one problem. Building them is slow, so it is done once."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        constants = problem.constants()[-8:]
        near = [x for c in constants for x in (c, c + 1, 2 * c, 4 * c, -2 * c, c / 2)]
        pool = list(dict.fromkeys([*_SMALL, *_WIDER, *near]))
        # Few values give ties and feasible points; many reach every piece of the formula.
        pools = [st.sampled_from(pool[:size]) for size in (5, 3, len(_SMALL), len(pool))]
        self.pools = st.sampled_from(pools)
        labels = st.sampled_from(_by_size(problem.label_examples()))
        self.labels = None if problem.allowed_labels is None else labels
        self.settings = st.fixed_dictionaries(
            {name: _values(allowed) for name, allowed in problem.ranges.items()}
        )
        hints = [int(c) + 1 for c in constants if 3 <= c < _LARGEST_HINTED_SIZE]
        self.heights = st.sampled_from([1, 1, 2, 2, 3, *(hints if problem.uses("n") else [])])
        self.widths = st.sampled_from(
            [1, 2, 2, 3, 3, 4, *(hints if problem.uses("m", "j") else [])]
        )


def _values(allowed: Parameter) -> st.SearchStrategy[Any]:
    numbers = st.sampled_from(allowed.examples())
    return (
        st.lists(numbers, min_size=2, max_size=5).map(tuple) if allowed.is_per_feature else numbers
    )


def _by_size(labels: Sequence[Fraction]) -> list[Fraction]:
    return sorted(labels, key=lambda label: (abs(label), label < 0))


class _Drawer:
    """Draws the parts of one instance."""

    def __init__(self, palette: _Palette, draw: Draw) -> None:
        self.palette, self.problem, self.draw = palette, palette.problem, draw
        self.numbers = draw(palette.pools)
        self.settings: ParameterValues = draw(palette.settings)

    def vector(self, length: int) -> Vector:
        """A row or a column of X."""
        return tuple(self.entry(count=self.problem.group_size) for _ in range(length))

    def entry(self, numbers: st.SearchStrategy[Fraction] | None = None, count: int = 0) -> Any:
        """One weight, intercept or label: `count` numbers, or by default one a task."""
        strategy = self.numbers if numbers is None else numbers
        return entry_of(self.draw(strategy) for _ in range(count or self.problem.tasks))

    def label(self) -> Any:
        if classes := self.problem.classes:
            return classes.label(self.draw(st.integers(0, self.problem.tasks - 1)))
        return self.entry(self.palette.labels)

    def comparison(self, least_width: int = 1) -> Comparison:
        height = self.draw(self.palette.heights)
        width = max(least_width, self.draw(self.palette.widths))
        X = tuple(self.vector(width) for _ in range(height))
        w1, w2 = (
            tuple(self.entry(count=self.problem.parts) for _ in range(width)) for _ in range(2)
        )
        intercepts = [self.entry() if self.problem.has_intercept else None for _ in range(2)]
        return Comparison(X, tuple(self.label() for _ in X), w1, w2, *intercepts)


class _Constant(_Drawer):
    """Draws nothing: one row of one feature, on which two weights are compared."""

    def __init__(
        self, problem: Problem, first: Fraction, added: Fraction, *weights: Fraction
    ) -> None:
        self.problem, self._first, self._added, self._weights = problem, first, added, weights
        self.settings = problem.simplest_settings()

    def vector(self, length: int) -> Vector:
        return (_repeated(self._added, self.problem.group_size),) * length

    def label(self) -> Any:
        return self.problem.whole_label(self.problem.extreme_labels(Fraction(1))[1])

    def comparison(self, least_width: int = 1) -> Comparison:
        w1, w2 = ((_repeated(weight, self.problem.parts),) for weight in self._weights)
        if self.problem.classes:  # Equal scores would predict nothing.
            w1, w2 = ((tuple(weight * y for y in self.label()),) for weight in self._weights)
        tasks = self.problem.tasks
        offset = _repeated(Fraction(0), tasks) if self.problem.has_intercept else None
        X, y = ((_repeated(self._first, self.problem.group_size),),), (self.label(),)
        return Comparison(X, y, w1, w2, offset, offset)


def _repeated(number: Fraction, count: int) -> Any:
    return (number,) * count if count > 1 else number


Move = Callable[[Comparison], Comparison | None]


def _replace_unused_column(drawer: _Drawer) -> tuple[Comparison, list[Move]]:
    drawn = drawer.comparison()
    feature = drawer.draw(st.integers(0, len(drawn.w1) - 1))
    w1, w2 = ((*w[:feature], zero_like(w[0]), *w[feature + 1 :]) for w in (drawn.w1, drawn.w2))
    move = partial(
        axioms.replace_unused_column, feature=feature, column=drawer.vector(len(drawn.y))
    )
    return drawn._replace(w1=w1, w2=w2), [move]


def _add_perfect_row(drawer: _Drawer) -> tuple[Comparison, list[Move]]:
    drawn, labels = drawer.comparison(), drawer.problem.allowed_labels
    row = drawer.vector(len(drawn.w1))
    target = per_task(drawer.label())[0] if labels else None

    def move(before: Comparison, row: Vector) -> Comparison | None:
        used = [k for k, weight in enumerate(before.w2) if per_task(weight)[0]]
        if target is not None and used:  # solve for one entry, so that the prediction is a label
            k, miss = used[0], target - per_task(predict(row, before.w2, before.intercept2))[0]
            first, *others = per_task(row[k])
            first += miss / per_task(before.w2[k])[0]
            row = (*row[:k], (first, *others) if others else first, *row[k + 1 :])
        return axioms.add_perfect_row(before, row, labels)

    return drawn, [
        partial(move, row=choice) for choice in dict.fromkeys([row, tuple(map(zero_like, row))])
    ]


def _add_zero_feature(drawer: _Drawer) -> tuple[Comparison, list[Move]]:
    return drawer.comparison(), [axioms.add_zero_feature]


def _permute_features(drawer: _Drawer) -> tuple[Comparison, list[Move]]:
    drawn = drawer.comparison(least_width=2)
    order = drawer.draw(st.permutations(range(len(drawn.w1))))
    if order == sorted(order):  # the identity would be a case that tests nothing
        order = [1, 0, *order[2:]]
    return drawn, [partial(axioms.permute_features, order=order)]


def _add_favourable_row(drawer: _Drawer) -> tuple[Comparison, list[Move]]:
    drawn = drawer.comparison()
    row, label = drawer.vector(len(drawn.w1)), drawer.label()
    loss = partial(drawer.problem.loss_of, settings=drawer.settings)
    move = partial(axioms.add_favourable_row, label=label, loss=loss)
    return drawn, [
        partial(move, row=choice) for choice in dict.fromkeys([row, tuple(map(zero_like, row))])
    ]


_MOVES = {
    "1i": _replace_unused_column,
    "1ii": _add_perfect_row,
    "1iii": _add_zero_feature,
    "1iv": _permute_features,
    "2ii": _add_favourable_row,
}


def _variants(problem: Problem, drawn: Comparison) -> list[Comparison]:
    """Relatives of a drawn comparison. Evaluating one costs far less than drawing another."""
    zero = tuple(map(zero_like, drawn.w1))
    variants = [drawn, drawn._replace(w1=zero), drawn._replace(w2=zero)]
    # With exact labels, constraints such as X@w == y can be met.
    exact = tuple(predict(row, drawn.w2, drawn.intercept2) for row in drawn.X)
    if all(map(problem.admits, exact)):
        variants += [variant._replace(y=exact) for variant in variants[:2]]
    return [v for v in dict.fromkeys(variants) if (v.w1, v.intercept1) != (v.w2, v.intercept2)]


def _instances(
    problem: Problem, drawn: Comparison, moves: list[Move], settings: ParameterValues
) -> Iterator[Instance]:
    for variant in _variants(problem, drawn):
        X, y, w1, w2, intercept1, intercept2 = variant
        with suppress(ArithmeticError):
            is_ordered = problem.holds(variant, settings)
            before = variant if is_ordered else Comparison(X, y, w2, w1, intercept2, intercept1)
            afters = (move(before) for move in moves)
            yield from (Instance(before, after, settings) for after in afters if after)


def families(
    problem: Problem, axiom: str, scales: Sequence[tuple[Any, Any]] = ()
) -> st.SearchStrategy[list[Instance]]:
    """A few related instances at a time, each with w1 ⪯ w2 before the move.

    With `scales`, for one task: w1 and w2 are multiplied by each pair of these in turn.
    """
    palette = _Palette(problem)

    @st.composite
    def family(draw: Draw) -> list[Instance]:
        drawer = _Drawer(palette, draw)
        drawn, moves = _MOVES[axiom](drawer)
        relatives = [_scaled(drawn, *each) for each in scales] or [drawn]
        return [i for each in relatives for i in _instances(problem, each, moves, drawer.settings)]

    return family()


def _scaled(drawn: Comparison, first: Any, second: Any) -> Comparison:
    return drawn._replace(
        w1=tuple(first * each for each in drawn.w1), w2=tuple(second * each for each in drawn.w2)
    )


def plain_comparisons(problem: Problem) -> st.SearchStrategy[Comparison]:
    """A data set and two candidates, in no particular order."""
    palette = _Palette(problem)
    return st.composite(lambda draw: _Drawer(palette, draw).comparison())()


def simplest_instances(
    problem: Problem, axiom: str, zero_rows: int = 0, more: Sequence[tuple[str, ...]] = ()
) -> Iterator[Instance]:
    """For the axioms that add a row. A case is an entry, the added entry, and two weights."""
    pairs = [("0", "1"), ("0", "1/2"), ("0", "1/4"), ("-1", "2"), ("-1/2", "1")]
    cases = [(entry, entry, *weights) for weights, entry in product(pairs, ("1", "2"))]
    # The penalty alone orders these, and a margin loss rewards the one that overshoots the label.
    cases += [("0", "1", "2", "1"), ("0", "10", "1/5", "1/10")]
    for case in (*cases, *more):
        drawer = _Constant(problem, *map(Fraction, case))
        drawn, moves = _MOVES[axiom](drawer)
        yield from _instances(problem, _padded(problem, drawn, zero_rows), moves, drawer.settings)


def _padded(problem: Problem, drawn: Comparison, zero_rows: int) -> Comparison:
    row = tuple(map(zero_like, drawn.X[0]))
    label = problem.whole_label(_by_size(problem.label_examples())[0])
    return drawn._replace(X=(*drawn.X, *[row] * zero_rows), y=(*drawn.y, *[label] * zero_rows))


def instances(problem: Problem, axiom: str) -> st.SearchStrategy[Instance | None]:
    """One instance at a time. None stands for a draw that gave no instance."""
    return families(problem, axiom).map(lambda family: family[0] if family else None)


def twin_data(problem: Problem) -> st.SearchStrategy[tuple[Matrix, Vector, ParameterValues]]:
    """Small data sets with two identical columns."""
    palette = _Palette(problem)

    @st.composite
    def data(draw: Draw) -> tuple[Matrix, Vector, ParameterValues]:
        drawer = _Drawer(palette, draw)
        height, width = draw(st.integers(1, 2)), draw(st.integers(1, 2))
        rows = [drawer.vector(width) for _ in range(height)]
        copied, place = draw(st.integers(0, width - 1)), draw(st.integers(0, width))
        X = tuple((*row[:place], row[copied], *row[place:]) for row in rows)
        return X, tuple(drawer.label() for _ in rows), drawer.settings

    return data()


# One seeded Hypothesis search, with shrinking.
#
# Call it inside `orders.support.isolation`: it changes Hypothesis's global configuration.

Example = TypeVar("Example")
_FEE_AN_EXAMPLE = 0.001  # in units of the budget, for drawing it
_HAS_THESE_INTERNALS_FROM = (6, 131, 9)
# Printed, since a warning would fail a user's tests under -W error, and no verdict is at risk.
_UNKNOWN_INTERNALS = (
    "nofreelunch does not know this version of Hypothesis, so what a seed finds may depend on "
    "which modules are imported. Every counterexample is still replayed."
)


class _Found(Exception):
    pass


class _Interrupted(BaseException):
    """Not an Exception, so that Hypothesis stops at once and does not shrink it."""


def find_example(
    strategy: SearchStrategy[Example],
    is_wanted: Callable[[Example], bool],
    *,
    seed: int,
    examples: int,
    deadline: Deadline,
    budget: Budget | None = None,
) -> Example | None:
    """The simplest wanted example found by the deadline and within the budget, or None.

    `is_wanted` may call `hypothesis.target`, and should count the cases that it decides:
    None says nothing about how many were tried.
    """
    _keep_hypothesis_private()
    found: list[Example] = []
    allowed = budget or Budget()

    @hypothesis.seed(seed)
    @hypothesis.settings(
        backend="hypothesis",  # Every setting is given, so that no profile can change one.
        print_blob=False,
        max_examples=examples,
        deadline=None,
        database=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.target, Phase.shrink],
    )
    @hypothesis.given(strategy)
    def search(example: Example) -> None:
        if deadline.expired or not allowed.remaining:
            raise _Interrupted
        allowed.spend(_FEE_AN_EXAMPLE)
        try:
            wanted = is_wanted(example)
        except errors.HypothesisException:
            raise
        except Exception as error:
            raise _Interrupted from error
        if wanted:
            found.append(example)
            raise _Found

    try:
        search()
    except _Interrupted as interruption:
        if interruption.__cause__ is not None:
            raise interruption.__cause__ from None
    except (_Found, errors.Unsatisfiable, errors.Flaky):
        pass
    return found[-1] if found else None


def _keep_hypothesis_private() -> None:
    # Hypothesis would write .hypothesis/ into the user's folder.
    nowhere = Path(os.devnull) / "hypothesis"
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(nowhere)
    with contextlib.suppress(ImportError, AttributeError):  # in case it has read that already
        importlib.import_module("hypothesis.configuration").set_hypothesis_home_dir(nowhere)
    # Old versions cannot see who holds their generator once a worker has frozen the collector.
    warnings.filterwarnings("ignore", "It looks like `register_random`")
    # It also mines loaded modules for constants to draw. That is slow, and would make the
    # outcome of a seed depend on what else the user has imported.
    try:
        providers: Any = importlib.import_module("hypothesis.internal.conjecture.providers")
        nothing, _ = providers.Constants(), providers._get_local_constants
        providers._get_local_constants = lambda: nothing
    except (ImportError, AttributeError, TypeError):  # These are its internals.
        if hypothesis.__version_info__ >= _HAS_THESE_INTERNALS_FROM:
            print(_UNKNOWN_INTERNALS, file=sys.stderr)
