"""A question in a finite scope as propositional clauses."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from proofs.finite.grounding import Grounding, Rule
from proofs.finite.models import Model, Orders
from proofs.finite.question import Level, Question, Shape
from proofs.finite.space import Array, Loss, Space, number_of

# A set of clauses, built from arrays and written as DIMACS or as standard SMT-LIB 2.


def real_text(value: Fraction) -> str:
    size = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        size = f"(/ {size} {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


class Clauses:
    """A literal is a variable's key, negated for "not". Keys are sparse until `close`."""

    def __init__(self) -> None:
        self.reals: list[str] = []
        self._meanings: dict[str, int] = {}
        self._blocks: list[Array] = []
        self._next_key = 1
        self._keys = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def reserve(self, count: int) -> int:
        """The first of `count` new keys."""
        self._next_key += count
        return self._next_key - count

    def fresh(self, *sizes: int) -> Array:
        count = int(np.prod(sizes))
        return (self.reserve(count) + np.arange(count)).reshape(sizes)

    def meaning(self, statement: str) -> int:
        """The variable that is true exactly when an SMT-LIB statement about the reals is."""
        if statement not in self._meanings:
            self._meanings[statement] = self.reserve(1)
        return self._meanings[statement]

    def add(self, *literals: Any) -> None:
        """One short clause for each position of the arrays, broadcast together."""
        block = np.stack(np.broadcast_arrays(*literals), axis=-1).reshape(-1, len(literals))
        is_trivial = (block[:, :-1] == -block[:, -1:]).any(axis=1)
        self.add_rows(block[~is_trivial])

    def add_rows(self, *parts: Array) -> None:
        """One clause for each row of the matrices, placed side by side. A row may be empty."""
        block = np.hstack(parts).astype(np.int64)
        if len(block):
            self._blocks.append(block)

    def close(self) -> None:
        """Number the variables that occur from 1 up. Nothing may be added afterwards."""
        keys = [np.abs(block).ravel() for block in self._blocks]
        meant = np.array(list(self._meanings.values()), np.int64)
        everything = np.sort(np.concatenate([[0], meant, *keys]))
        self._keys = everything[np.diff(everything, prepend=-1) > 0]
        self._blocks = [
            np.sign(block) * np.searchsorted(self._keys, np.abs(block)) for block in self._blocks
        ]

    def keys_of(self, variables: set[int]) -> Array:
        return self._keys[sorted(variables)]

    def dimacs(self) -> str:
        """The clauses alone, without what their variables mean."""
        lines = (
            ("%d " * block.shape[1] + "0\n") * len(block) % tuple(block.ravel().tolist())
            for block in self._blocks
        )
        return "".join([f"p cnf {len(self._keys) - 1} {len(self)}\n", *lines])

    def smtlib(self) -> str:
        return "\n".join(self._smtlib_lines())

    def _smtlib_lines(self) -> Iterator[str]:
        variables = range(1, len(self._keys))
        yield "(set-logic QF_LRA)"
        yield from (f"(declare-const {name} Real)" for name in self.reals)
        yield from (f"(declare-const p{variable} Bool)" for variable in variables)
        for statement, key in self._meanings.items():
            yield f"(assert (= p{np.searchsorted(self._keys, key)} {statement}))"
        # Negative literals index this list from its end.
        names = ["", *(f"p{v}" for v in variables), *(f"(not p{v})" for v in reversed(variables))]
        for block in self._blocks:
            template = {0: "(assert false{})", 1: "(assert {})"}.get(
                block.shape[1], "(assert (or {}))"
            )
            for clause in block.tolist():
                yield template.format(" ".join([names[literal] for literal in clause]))
        yield "(check-sat)\n"


# The variables of an encoding: which there are, and which statements share one.
#
# 1(i) and 1(iv) can be undone, so they make comparisons equivalent. Where they are hypotheses,
# equivalent comparisons share a variable, and the two axioms need no clause. The uniform encoding
# goes further and shares each variable among all data sets of a width.


class Atoms:
    """Arguments called `data`, `first`, `second` and `vector` are arrays that broadcast."""

    def __init__(self, question: Question, space: Space, level: Level, clauses: Clauses) -> None:
        self._space, self._level, self._clauses = space, level, clauses
        self._samples = question.scope.samples
        self._is_symmetric = "1iv" in question.hypotheses
        self._ignores_unused = "1i" in question.hypotheses and 0 in space.weights
        self._starts: dict[tuple[str, Shape], int] = {}
        self.shapes = [s for s in question.shapes if level != Level.UNIFORM or s.rows == 1]

    def has_order(self, shape: Shape) -> bool:
        """The weakened encoding knows only the optima of data sets that lack exactly n rows."""
        return self._level != Level.WEAKENED or shape.rows == self._samples

    def at_most(self, shape: Shape, data: Any, first: Any, second: Any) -> Array:
        """first ⪯ second."""
        return self._keys("at most", shape, data, [first, second])

    def optimal(self, shape: Shape, data: Any, vector: Any) -> Array:
        return self._keys("optimal", shape, data, [vector])

    def optimal_with_a_row(self, shape: Shape, data: Any, vector: Any) -> Array:
        """The vector is optimal on some data set from which removing a row leaves this one."""
        return self._keys("optimal with a row", shape, data, [vector])

    def data_sets(self, shape: Shape) -> Array:
        """Data sets whose clauses, through shared variables, are those of all the others."""
        if self._level == Level.UNIFORM:
            return np.zeros(1, np.int64)  # its columns are all equal, so IRF asks most of it
        data = np.arange(self._space.count_data_sets(shape))
        columns = self._space.columns(shape, data)
        is_kept = (np.diff(columns) >= 0).all(axis=-1) | (not self._is_symmetric)
        if not self.has_order(shape):
            # Without an order, only IRF says anything of the optima, and it needs equal columns.
            is_kept &= (np.diff(np.sort(columns)) == 0).any(axis=-1)
        return np.asarray(data[is_kept])

    def anchors(self, shape: Shape) -> tuple[Array, Array]:
        """Likewise for pairs of a data set and a vector, as two arrays of equal length."""
        data = self.data_sets(shape)
        is_anchor = np.ones((len(data), self._space.count_vectors(shape.width)), bool)
        if self._is_symmetric:
            twins = np.diff(self._space.columns(shape, data)) == 0
            falls = np.diff(self._space.vector_digits(shape.width)) < 0
            is_anchor = ~(twins @ falls.T)
        places, vectors = np.nonzero(is_anchor)
        return data[places], vectors

    def _keys(self, kind: str, shape: Shape, data: Any, vectors: list[Any]) -> Array:
        """Each feature becomes one digit, made of its column and its weight in each vector."""
        space = self._space
        if self._level == Level.UNIFORM:
            shape, data = Shape(1, shape.width), np.zeros_like(data)
        weights = [space.vector_digits(shape.width)[vector] for vector in vectors]
        columns = space.columns(shape, data)
        if self._ignores_unused and kind == "at most":
            zero = space.weights.index(0)
            columns = np.where((weights[0] == zero) & (weights[1] == zero), 0, columns)
        features = number_of(weights, len(space.weights), columns)
        if self._is_symmetric:
            features = np.sort(features, axis=-1)
        labels = np.moveaxis(space.data_digits(shape, data)[..., -1], -1, 0)
        radix = len(space.entries) ** shape.rows * len(space.weights) ** len(vectors)
        number = number_of(
            np.moveaxis(features, -1, 0), radix, number_of(labels, len(space.labels))
        )
        if (kind, shape) not in self._starts:
            count = len(space.labels) ** shape.rows * radix**shape.width
            self._starts[kind, shape] = self._clauses.reserve(count)
        return np.asarray(self._starts[kind, shape] + number)


# Literals that compare losses with β and with each other.

BETA = "beta"


def term_name(term: int) -> str:
    return f"loss{term}"


class FixedLoss:
    """β matters only through which of finitely many numbers it reaches, so clauses say it all."""

    def __init__(
        self, question: Question, grounding: Grounding, clauses: Clauses, loss: Loss
    ) -> None:
        vectors = grounding.space.count_vectors(question.larger.width)
        self._gaps = np.zeros((vectors, vectors), np.int64)
        for losses in loss.table(question.larger.width):
            self._gaps = np.maximum(self._gaps, abs(losses[:, None] - losses[None, :]))
        width = question.base.width
        errors = loss.table(width) - loss.of_zero(width)[:, None]
        self._errors = errors[grounding.pme_samples()].max(axis=0)
        self._steps = np.unique(np.concatenate([self._gaps.ravel(), self._errors]))
        clauses.reals.append(BETA)
        reached = [
            clauses.meaning(f"(>= {BETA} {real_text(step * loss.unit)})")
            for step in self._steps.tolist()
        ]
        for lower, higher in pairwise(reached):
            clauses.add(-higher, lower)
        self._reached = np.array(reached)
        clauses.add(self._reaches(np.array(0)))

    def _reaches(self, values: Array) -> Array:
        return np.asarray(self._reached[np.searchsorted(self._steps, values)])

    def within_beta(self) -> Array:
        """For each pair of vectors of width 2m: on no sample do their losses differ by over β."""
        return self._reaches(self._gaps)

    def above_beta(self) -> Array:
        """For each vector of width m: the PME would exceed β if it were optimal."""
        return -self._reaches(self._errors)


class AnyLoss:
    """Each term's loss is a real variable, and nothing else is known about it."""

    def __init__(self, question: Question, grounding: Grounding, clauses: Clauses) -> None:
        self._question, self._terms, self._clauses = question, grounding.terms, clauses
        clauses.reals += [BETA, *map(term_name, range(len(self._terms.all)))]
        clauses.add(clauses.meaning(f"(>= {BETA} 0.0)"))

    def _compare(self, template: str, left: Array, right: Array) -> Array:
        count = len(self._terms.all)
        codes = left * count + right
        distinct, places = np.unique(codes.ravel(), return_inverse=True)
        statements = (template.format(*map(term_name, divmod(code, count))) for code in distinct)
        literals = np.array([self._clauses.meaning(statement) for statement in statements], int)
        return literals[places].reshape(codes.shape)

    def _exceeds_by_at_most_beta(self, left: Array, right: Array) -> Array:
        return self._compare(f"(<= (- {{}} {{}}) {BETA})", left, right)

    def within_beta(self) -> Array:
        terms = self._terms.of[self._question.larger.width].T
        one_way = self._exceeds_by_at_most_beta(terms[:, None, :], terms[None, :, :])
        both_ways = np.concatenate([one_way, one_way.swapaxes(0, 1)], axis=-1)
        # Many pairs of vectors need the same inequalities, and so share a variable.
        needs = [frozenset(pair.tolist()) for row in both_ways for pair in row]
        variables = {need: self._clauses.reserve(1) for need in dict.fromkeys(needs)}
        for need, variable in variables.items():
            self._clauses.add(-variable, np.array(sorted(need)))
        return np.array([variables[need] for need in needs]).reshape(len(terms), len(terms))

    def above_beta(self) -> Array:
        width = self._question.base.width
        bounded = self._exceeds_by_at_most_beta(self._terms.of[width].T, self._terms.of_zero[width])
        above = self._clauses.fresh(len(bounded))
        self._clauses.add_rows(-above[:, None], -bounded)
        return above

    def no_worse(self, width: int, sample: int, first: Array, second: Array) -> Array:
        """The premise of 2(ii): on the sample, the second vector's loss is at most the first's."""
        terms = self._terms.of[width][sample]
        return self._compare("(<= {} {})", terms[second], terms[first])


# The hypotheses, Definition 1 and the negated bound, as clauses.
#
# No data set or vector is singled out, so the solver has to find the argument. The weakened
# encoding keeps only clauses that follow from the hypotheses: it has the order on data sets of n
# rows alone, and transitivity only where it leads from one optimum to another. Of the other data
# sets it has only those with two equal columns, and of them only which vectors are optimal.

_COMPARISONS_AT_ONCE = 1_000_000


class Goal(Enum):
    """What is asked of an order, besides the hypotheses."""

    ANY_ORDER = auto()
    POSITIVE_PME = auto()
    BETA_BELOW_PME = auto()


class Encoding:
    def __init__(self, question: Question, grounding: Grounding, level: Level, goal: Goal) -> None:
        self._question, self._grounding, self._level = question, grounding, level
        self._space = grounding.space
        self.clauses = Clauses()
        self._atoms = Atoms(question, self._space, level, self.clauses)
        self._arithmetic = (
            AnyLoss(question, grounding, self.clauses)
            if grounding.loss is None
            else FixedLoss(question, grounding, self.clauses, grounding.loss)
        )
        for shape in self._atoms.shapes:
            if "irf" in question.hypotheses and question.identifies is None:
                self._irf(shape)
            if self._atoms.has_order(shape):
                self._order(shape)
                self._paper_moves(shape)
        self._own_moves()
        self._own_irf()
        if goal != Goal.ANY_ORDER:
            self._pme_above_beta()  # β ≥ 0 always, so without Definition 1 this is PME > 0
        if goal == Goal.BETA_BELOW_PME:
            self._definition_1()
        self.clauses.close()

    def _vectors(self, shape: Shape) -> Array:
        return np.arange(self._space.count_vectors(shape.width))

    def _irf(self, shape: Shape) -> None:
        data = self._atoms.data_sets(shape)
        columns = self._space.columns(shape, data)
        used = np.array(self._space.vectors(shape.width)) != 0
        allowed = np.ones((len(data), len(used)), bool)
        for i, j in combinations(range(shape.width), 2):
            allowed &= ~np.outer(columns[:, i] == columns[:, j], used[:, i] & used[:, j])
        self._one_is_optimal(shape, data, allowed)

    def _own_irf(self) -> None:
        """It need have no symmetry, so every data set gets its clause."""
        if "irf" in self._question.hypotheses and self._question.identifies is not None:
            for shape in self._question.shapes:
                allowed = self._grounding.identifying(shape)
                self._one_is_optimal(shape, np.arange(len(allowed)), allowed)

    def _one_is_optimal(self, shape: Shape, data: Array, allowed: Array) -> None:
        optimal = self._atoms.optimal(shape, data[:, None], self._vectors(shape))
        lengths = allowed.sum(axis=1)
        for length in np.unique(lengths):
            rows = lengths == length
            self.clauses.add_rows(optimal[rows][allowed[rows]].reshape(rows.sum(), length))

    def _order(self, shape: Shape) -> None:
        """In each array, a row is an anchor (data, v) and a column is another vector u."""
        atoms, clauses, hypotheses = self._atoms, self.clauses, self._question.hypotheses
        data, v = (each[:, None] for each in atoms.anchors(shape))
        u = self._vectors(shape)
        u_below, v_below = atoms.at_most(shape, data, u, v), atoms.at_most(shape, data, v, u)
        optimal = atoms.optimal(shape, data, v)
        if self._question.optimal == "greatest":
            clauses.add(-optimal, u_below)
            clauses.add_rows(optimal, -u_below)
        else:
            beaten = clauses.fresh(*u_below.shape)
            clauses.add(-optimal, -v_below, u_below)
            clauses.add(-beaten, v_below)
            clauses.add(-beaten, -u_below)
            clauses.add_rows(optimal, beaten)
        if self._level == Level.UNIFORM:  # an order with no optimum would be a dull countermodel
            clauses.add_rows(optimal.T)
        if "reflexive" in hypotheses:
            clauses.add(u_below[u == v])
        if "antisymmetric" in hypotheses:
            clauses.add(-u_below[u != v], -v_below[u != v])
        if "total" in hypotheses:
            clauses.add(u_below, v_below)
        if "transitive" in hypotheses and self._level == Level.WEAKENED:
            clauses.add(-optimal, -v_below, atoms.optimal(shape, data, u))
        elif "transitive" in hypotheses:
            distinct, places = np.unique(data.ravel(), return_inverse=True)
            between = self._comparisons(shape, distinct)[places]
            clauses.add(-between, -u_below[:, None, :], u_below[:, :, None])

    def _comparisons(self, shape: Shape, data: Array) -> Array:
        """Indexed by data set, first vector and second vector."""
        vectors = self._vectors(shape)
        return self._atoms.at_most(shape, data[:, None, None], vectors[:, None], vectors)

    def _paper_moves(self, shape: Shape) -> None:
        """1(i) and 1(iv) are in the shared variables. Of the rest, anchors' instances suffice."""
        names = ("1ii", "1iii", "2ii") if self._level == Level.WHOLE else ("1iii",)
        data, vectors = self._atoms.anchors(shape)
        for name in (name for name in names if name in self._question.hypotheses):
            for rule in self._grounding.rules(name, shape, self._grounding.loss):
                anchors, pairs = np.nonzero(vectors[:, None] == rule.before.second)
                self._implications(rule, data[anchors], pairs)  # these rules list all data sets

    def _own_moves(self) -> None:
        question = self._question
        for name in (name for name in question.hypotheses if name in question.moves):
            for shape in filter(self._atoms.has_order, question.shapes):
                for rule in self._grounding.rules(name, shape, self._grounding.loss):
                    if self._atoms.has_order(rule.after.shape):
                        places = np.arange(len(rule.before.data))[:, None]
                        self._implications(rule, places, np.arange(len(rule.before.first)))

    def _implications(self, rule: Rule, places: Array, pairs: Array) -> None:
        before, after = (
            self._atoms.at_most(
                side.shape, side.data[places], side.first[pairs], side.second[pairs]
            )
            for side in (rule.before, rule.after)
        )
        if rule.pending_sample is None:
            self.clauses.add(-before, after)
            return
        assert isinstance(self._arithmetic, AnyLoss)
        shape, _, first, second = rule.before
        premise = self._arithmetic.no_worse(shape.width, rule.pending_sample, first, second)
        self.clauses.add(-premise[pairs], -before, after)

    def _definition_1(self) -> None:
        """Any optimum before a row is removed is within β of any optimum afterwards."""
        atoms, larger, smaller = self._atoms, self._question.larger, self._question.smaller
        data, v = atoms.anchors(larger)
        optimal = atoms.optimal(larger, data, v)
        for row in range(larger.rows):
            rest = self._space.without_row(larger, data, row)
            self.clauses.add(-optimal, atoms.optimal_with_a_row(smaller, rest, v))
        data, v = (each[:, None] for each in atoms.anchors(smaller))
        u = self._vectors(smaller)
        self.clauses.add(
            -atoms.optimal(smaller, data, v),
            -atoms.optimal_with_a_row(smaller, data, u),
            self._arithmetic.within_beta()[u, v],
        )

    def _pme_above_beta(self) -> None:
        base = self._question.base
        data, v = self._atoms.anchors(base)
        chosen = self.clauses.fresh(len(data))
        self.clauses.add_rows(chosen[None, :])
        self.clauses.add(-chosen, self._atoms.optimal(base, data, v))
        self.clauses.add(-chosen, self._arithmetic.above_beta()[v])

    def model(self, true_variables: set[int], reals: Mapping[str, Fraction]) -> Model:
        """The order that a solution describes. The weakened encoding describes none."""
        terms, loss = self._grounding.terms, self._grounding.loss
        if loss is None:
            values = {term: reals.get(term_name(k), 0) for k, term in enumerate(terms.all)}
            loss = Loss(values, terms).in_whole_numbers()
        true_keys = self.clauses.keys_of(true_variables)
        return Model({s: self._orders(s, true_keys) for s in self._question.shapes}, loss)

    def _orders(self, shape: Shape, true_keys: Array) -> Orders:
        count = self._space.count_data_sets(shape)
        data = np.arange(1 if self._level == Level.UNIFORM else count)
        pieces = 1 + len(data) * len(self._vectors(shape)) ** 2 // _COMPARISONS_AT_ONCE
        parts = np.array_split(data, min(pieces, len(data)))
        relations = [np.isin(self._comparisons(shape, part), true_keys) for part in parts]
        return Orders.of(np.concatenate(relations), count)
