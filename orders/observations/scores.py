"""A declared objective on one data set: what a fit scores, and whether anything scores better.

A candidate is one flat vector: the weights by rows, then one intercept a task. Where the data come
in very different units, it is in the units that make each column and the labels about 1.
"""

from functools import cache, lru_cache
from itertools import combinations

import numpy as np

from orders.formula.atoms import ALONG_AXIS
from orders.formula.building import make, rebuilt, same_operation, substituted
from orders.formula.floating import candidate_leaves, data_leaves, evaluate
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, FEATURES, SAMPLES, Node, in_order, leaves_of, node
from orders.support.rationals import rational

# A fit may break a constraint by its solver's tolerance. A candidate is held against it only if
# that one breaks none.
STRICT, EXACT = 1e-6, 1e-10
OFFSET = node("y", detail=1)  # With one task, it rides along as a second column of labels.
_MOST_ENTRIES = 2**22  # of an array in one evaluation
# Weights such as 4e-17 stand for 0, which matters to norm0 and to roots.
_DUST = np.array([0, 1e-9, 1e-6, 1e-4])
_STEPS = 4.0 ** np.arange(1, -6, -1)
_MOST_PAIRS = 60
_MOST_LISTED = 50  # coordinates or rows, beyond which pairs and axes are too many to list
_MOST_COLUMNS_FOR_SUBSETS = 5
# Shares of the way from a fit to a rival, at which the objective must already be falling.
_ON_THE_WAY = np.array([1e-4, 1e-3, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9])


def unit_of(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """The power of ten at or below the largest size, and 1 for zeros."""
    largest = np.abs(values).max(axis=axis)
    return 10 ** np.floor(np.log10(np.where(largest > 0, largest, 1)))


@cache
def _trades(count: int, size: int) -> np.ndarray:
    """The sum and the difference of each pair of the first unit vectors."""
    pairs = combinations(np.eye(size)[:count], 2)
    return np.array([(a + b, a - b) for a, b in pairs]).reshape(-1, 2, size)


def product_in(problem: Problem) -> Node | None:
    """The X@w to which an offset is added. With groups, it is that of their first columns."""
    X = node("X", detail=0) if problem.group_size > 1 else node("X")
    product = node("sum", node("multiply", X, node("w", detail=0)), detail=FEATURES)
    return product if problem.tasks == 1 and product in problem.nodes else None


def sums_over_rows(problem: Problem) -> bool:
    """Whether rows enter by sums alone, so that a row can count any number of times."""
    along_rows = (each for each in problem.nodes if each.operation in ALONG_AXIS)
    return all(each.operation == "sum" for each in along_rows if each.detail == SAMPLES)


@lru_cache(256)
def _loosened(constraint: Node, slack: float, unit: float) -> Node:
    """Each comparison of a with b may be off by slack·(unit + |a| + |b|)."""

    def build(old: Node, arguments: list[Node]) -> Node:
        if old.operation not in COMPARISONS:
            return same_operation(old, arguments)
        a, b = arguments
        excess = make("add", a, make("multiply", -1, b))
        excess = make("abs", excess) if old.operation == "equal" else excess
        size = make("add", rational(f"{unit:.3g}"), make("abs", a), make("abs", b))
        return make("at_most", excess, make("multiply", rational(f"{slack:.3g}"), size))

    loose = rebuilt(constraint, build) if slack else constraint
    # Slack tightens a negated comparison, so meeting a constraint without it counts too.
    is_simple = sum(each.operation in COMPARISONS for each in in_order([constraint])) == 1
    is_plain = is_simple and constraint.operation in COMPARISONS
    return loose if is_plain else make("maximum", loose, constraint)


class Scorer:
    def __init__(
        self,
        problem: Problem,
        X: np.ndarray,
        y: np.ndarray,
        *,
        rescale: bool = False,
        slack: float = 1e-3,
        row_weights: np.ndarray | None = None,
        offset: np.ndarray | None = None,
    ) -> None:
        """`slack` is how roughly a fit may meet a constraint, as a share of the data's scale."""
        columns, label = (unit_of(X, 0), unit_of(y)) if rescale else (np.ones(X.shape[1]), 1.0)
        self.problem, self.X, self.y = problem, X / columns, y.reshape(len(X), -1) / label
        self.slack, self._is_rescaled = slack, rescale
        self._units = np.repeat(label / np.append(columns, 1), problem.tasks)
        self._label_size, self._weight_size = unit_of(y), unit_of(y) / unit_of(X, 0).min()
        self._data = data_leaves(X, y, problem.group_size)
        self._roots, self._shifts = np.ones((len(X), 1)), {}
        if row_weights is not None:
            self._data |= {"copies": row_weights[:, None], "n": row_weights.sum()}
            self._roots = np.sqrt(row_weights)[:, None]
        if offset is not None and (product := product_in(problem)):
            self._data["y"] = np.column_stack([y, offset])[:, None]
            self.y = self.y - offset[:, None] / label
            self._shifts = {product: make("add", product, OFFSET)}
        self.cost = self.shifted(problem.written.cost)
        self._constraints = tuple(map(self.shifted, problem.written.constraints))
        self.weight_count = X.shape[1] * problem.tasks
        self.size = self.weight_count + problem.tasks
        self._weight_shape = (X.shape[1], *y.shape[1:])
        # Gaps are measured against J(0), or, where that is next to nothing, against J(1).
        costs = np.abs(self.costs(np.array([np.zeros(self.size), np.ones(self.size)])))
        at_zero, at_one = np.where(np.isfinite(costs), costs, 0)
        self.scale = float(at_zero if at_zero > 1e-9 * at_one else at_one) or 1.0

    def shifted(self, tree: Node) -> Node:
        """With the offset added to X@w."""
        return substituted(tree, self._shifts) if self._shifts else tree

    def candidate(self, weights: np.ndarray, intercept: np.ndarray | None) -> np.ndarray:
        offsets = np.zeros(self.problem.tasks) if intercept is None else intercept
        return np.concatenate([np.ravel(weights), np.ravel(offsets)]) / self._units

    def parts(self, candidate: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        candidate = candidate * self._units
        weights = candidate[: self.weight_count].reshape(self._weight_shape)
        intercept = candidate[self.weight_count :].reshape(self._weight_shape[1:])
        return weights, intercept if self.problem.has_intercept else None

    def score(self, candidate: np.ndarray, slack: float | None = None) -> float:
        """The objective with or without its dust, whichever is less.

        It is infinite for an infeasible candidate, and NaN where it is undefined.
        """
        is_dust = np.abs(candidate) <= _DUST[:, None] * max(1, np.abs(candidate).max())
        scores = self._scores(
            np.where(is_dust, 0, candidate), self.slack if slack is None else slack
        )
        return float(np.fmin.reduce(scores))

    def best_rival(
        self, starts: list[np.ndarray], *, polish: bool = False, rounds: int = 12
    ) -> np.ndarray:
        """The best candidate that a pattern search finds. It need not be optimal."""
        pool = np.array([*starts, np.zeros(self.size), *self._least_squares_fits()])
        best, score = self._best_of(pool)
        if not (rounds or polish):
            return best
        generator = np.random.default_rng(0)
        fixed = self._directions(generator)
        radius, earlier = max(np.abs(best).max(), 0.25), [best, best]
        for _ in range(400 if polish else rounds):
            moves = np.vstack([fixed, generator.normal(size=(20, self.size))]) * radius
            moves = np.vstack([moves, best - earlier[-2]])
            moves[:, self.weight_count :] *= self.problem.has_intercept
            steps = (_STEPS[:, None, None] * moves).reshape(-1, self.size)
            found, lower = self._best_of(best + np.vstack([steps, -np.diag(best)]))
            if lower < score - (1e-15 if polish else 1e-7) * self.scale:
                radius = min(4 * np.abs(found - best).max(), 4 * radius)
                earlier.append(best)
                best, score = found, lower
            elif polish and radius > 1e-10:
                radius /= 64
            else:
                break
        return self._rounded(best, score) if polish else best

    def slopes_down(self, start: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """For each better end, whether the objective falls towards it from the very start.

        A convex one always does, at least twice as fast. At a stationary point none does.
        """
        points = start + _ON_THE_WAY[:, None, None] * (ends - start)
        scores = self._scores(np.vstack([start, ends, points.reshape(-1, self.size)]), self.slack)
        drops = scores[0] - scores[1:].reshape(-1, len(ends))
        return (drops[1:] >= _ON_THE_WAY[:, None] * drops[0] / 2).all(axis=0) & (drops[0] > 0)

    def downhill_rival(self, start: np.ndarray) -> np.ndarray:
        """The best candidate found that lies straight downhill, or else the start."""
        generator = np.random.default_rng(0)
        moves = np.vstack([self._directions(generator), start, -start, -np.diag(start)])
        radius = max(np.abs(start).max(), 0.25)
        ends = start + radius * (2.0 ** np.arange(2, -11, -1)[:, None, None] * moves)
        ends = ends.reshape(-1, self.size)
        return self._best_of(np.vstack([start, ends[self.slopes_down(start, ends)]]))[0]

    def falls_without_end(self, start: np.ndarray, end: np.ndarray) -> bool:
        """If so there is no optimum to miss, as with a negative count under a Poisson loss."""
        near, far = self._scores(np.array([end, start + 1e6 * (end - start)]), EXACT)
        return bool(far < -1e3 * max(self.scale, abs(near)))

    def _rounded(self, candidate: np.ndarray, score: float) -> np.ndarray:
        options = np.array([*(candidate.round(digits) + 0.0 for digits in range(9)), candidate])
        return options[np.argmax(self._scores(options, EXACT) <= score + 1e-9 * self.scale)]

    def _directions(self, generator: np.random.Generator) -> np.ndarray:
        """Single coordinates, pairs that trade weight, and the principal axes of the data."""
        unit = np.eye(self.size)[: self.size if self.problem.has_intercept else self.weight_count]
        if len(unit) > _MOST_LISTED:
            first, second = unit[generator.integers(len(unit), size=(2, _MOST_PAIRS // 3))]
            chosen = np.array([first + second, first - second])
        else:
            trades = _trades(len(unit), self.size)
            chosen = trades[generator.permutation(len(trades))[:_MOST_PAIRS]]
        is_small = max(len(unit), len(self.X)) <= _MOST_LISTED
        axes = np.linalg.svd(self._design(), full_matrices=is_small)[2]
        axes = axes if self.problem.tasks == 1 else np.kron(axes, np.eye(self.problem.tasks))
        half = np.vstack([unit, chosen.reshape(-1, self.size), axes])
        return np.vstack([half, -half])

    def _design(self) -> np.ndarray:
        ones = np.full(len(self.X), float(self.problem.has_intercept))
        return self._roots * np.column_stack([self.X, ones])

    def _least_squares_fits(self) -> np.ndarray:
        """One for each set of columns: starts for objectives that local moves cannot cross."""
        width = self.X.shape[1]
        if width > _MOST_COLUMNS_FOR_SUBSETS:
            return np.empty((0, self.size))
        masks = (np.arange(2**width, 2 ** (width + 1))[:, None] >> np.arange(width + 1)) & 1
        masks[:, -1] = self.problem.has_intercept
        solutions = np.linalg.pinv(self._design() * masks[:, None], rcond=1e-10) @ (
            self._roots * self.y
        )
        return (solutions * masks[:, :, None]).reshape(len(masks), -1)

    def _best_of(self, candidates: np.ndarray) -> tuple[np.ndarray, float]:
        scores = np.nan_to_num(self._scores(candidates, EXACT), nan=np.inf, posinf=np.inf)
        return candidates[scores.argmin()], float(scores.min())

    def constraints(self, slack: float) -> list[Node]:
        """Trees that are positive where the constraints are met, give or take this slack."""
        if slack <= STRICT:
            # On rescaled data a whole weight can hide in the slack, so a rival gets none.
            return [_loosened(c, 0 if self._is_rescaled else slack, 1) for c in self._constraints]
        least = 1 if self._is_rescaled else 0.1  # A solver's tolerance is often an absolute one.
        sizes = {True: self._label_size, False: self._weight_size}
        return [
            _loosened(each, slack, max(float(sizes["X" in leaves_of(each)]), least))
            for each in self._constraints
        ]

    def costs(self, candidates: np.ndarray) -> np.ndarray:
        """Whether or not they are feasible."""
        return self._values(self.cost, candidates)[:, 0]

    def _scores(self, candidates: np.ndarray, slack: float) -> np.ndarray:
        costs = self.costs(candidates)
        scores = np.where(np.isfinite(costs), costs, np.nan)
        for constraint in self.constraints(slack):
            scores[~(self._values(constraint, candidates) > 0).all(axis=1)] = np.inf
        return scores

    def _values(self, tree: Node, candidates: np.ndarray) -> np.ndarray:
        """One row of entries a candidate."""
        count, most = len(candidates), max(1, _MOST_ENTRIES // self.X.size)
        if count > most:
            batches = (candidates[start : start + most] for start in range(0, count, most))
            return np.vstack([self._values(tree, batch) for batch in batches])
        candidates = candidates * self._units
        weights = candidates[:, : self.weight_count].reshape(count, -1, self.problem.parts)
        leaves = self._data | candidate_leaves(weights, candidates[:, self.weight_count :])
        return (evaluate(tree, leaves) + np.zeros((count, 1, 1))).reshape(count, -1)
