"""What a derivation must show for each thing that a report says, and what it may assume."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.setting import (
    DATA,
    KAPPA,
    STEPS,
    TRUE,
    B,
    M,
    N,
    Setting,
    added,
    at_most,
    equal,
    joined,
    less,
)
from proofs.stability.checker.bounds.terms import (
    Rejected,
    Term,
    Undecided,
    make,
    number,
    substitute,
)

OTHER, FIT, REFIT = map(make, ("other", "fit", "refit"))
BOUND, LARGEST_LOSS, LOWER = "bound", "largest loss", "lower bound"
POSITIVE, FEASIBLE = "positive settings", "feasible"
MEASURES, CHANGES = ("loss", "weights"), ("remove", "replace")
ROLES = ("copies", "removed", "test")


class Goal(NamedTuple):
    givens: tuple[Term, ...]
    claim: Term


class Change(NamedTuple):
    """From `data` to `other`."""

    removed: int
    added: int

    @classmethod
    def of(cls, name: str, rows: int) -> "Change":
        return cls(rows, rows if name == "replace" else 0)

    @property
    def rows(self) -> Term:
        return N if self.added else N - self.removed

    def after(self, term: Term) -> Term:
        return substitute(term, {"data": OTHER, "n": self.rows})


def at(term: Term, point: Term) -> Term:
    return substitute(term, {"u": point})


class Claims:
    """`row_loss` is what SGD steps on, and is None for any other algorithm."""

    def __init__(self, setting: Setting, row_loss: Term | None = None) -> None:
        self.setting, self.formulas, self.row_loss = setting, setting.formulas, row_loss
        self.is_stopped = "steps" in self.formulas
        self.constants = (*setting.ranges, *([at_most(1, STEPS)] if self.is_stopped else []))
        self.any_data = (*self.constants, *setting.geometry, at_most(1, N), *self._sample(DATA, N))
        if row_loss is not None and not row_loss.free <= {"r", "u"}:
            raise Rejected("its loss of one row depends on more than that row")

    def _sample(self, data: Term, rows: Term) -> tuple[Term, Term]:
        return equal(make("rows", data), rows), make("every", data, self.setting.allowed)

    def on_data(self, rows: int, conditions: Sequence[Term]) -> tuple[Term, ...]:
        """With more rows than will change, and any floor on the eigenvalues."""
        found = [*self.any_data, at_most(rows + 1, N), *conditions]
        if floor := self.formulas.get("min_eigenvalue"):
            products = (added(self.setting.products(k)) for k in range(len(self.setting.labels)))
            squares = make("total", DATA, added(each**2 for each in products))
            weights = self.setting.squared_weights
            found.append(make("always", at_most(N * floor * weights, squares)))
        return tuple(found)

    def on_both(self, change: Change, conditions: Sequence[Term]) -> tuple[Term, ...]:
        differ = make("differ", DATA, OTHER, *change)
        return (
            *self.on_data(change.removed, conditions),
            differ,
            *self._sample(OTHER, change.rows),
        )

    def output(self, objective: Term, point: Term) -> Term:
        """Both fits have the tolerance's value at n."""
        for name, head in (("suboptimality", "nearly_minimises"), ("gradient_norm", "stationary")):
            if name in self.formulas:
                return make(head, self.setting.feasible, objective, self.formulas[name], point)
        return make("minimises", self.setting.feasible, objective, point)

    def run(self, change: Change | None = None) -> Term:
        """On the data, or on the changed data. Both runs have the steps that n gives."""
        loss, penalty = (change.after(e) if change else e for e in parts_of(self.setting.objective))
        draws = make("batch") if self.row_loss is None else OTHER if change else DATA
        size = self.formulas["step_size"]
        return make(
            "run", draws, self.row_loss or loss, self.setting.feasible, penalty, size, STEPS
        )

    def moves(self, measure: str, change: Change, bound: Term, conditions: Sequence[Term]) -> Goal:
        """The test loss at any allowed row r, or the weights, move by at most the bound."""
        givens, loss = self.on_both(change, conditions), self.setting.loss
        gap = make("norm", make("minus", FIT, REFIT))
        if measure == "loss":
            givens, gap = (
                (*givens, self.setting.allowed),
                make("abs", at(loss, FIT) - at(loss, REFIT)),
            )
        if self.is_stopped:
            return Goal(givens, make("apart", self.run(), self.run(change), gap, bound))
        objective = self.setting.objective
        outputs = self.output(objective, FIT), self.output(change.after(objective), REFIT)
        return Goal((*givens, *outputs), at_most(gap, bound))

    def largest_loss(self, bound: Term, rows: int, conditions: Sequence[Term]) -> Goal:
        loss, givens = self.setting.loss, (*self.on_data(rows, conditions), self.setting.allowed)
        claim = make("and", at_most(0, loss), at_most(loss, bound))
        if self.is_stopped:
            return Goal(givens, make("visits", self.run(), claim))
        return Goal((*givens, self.output(self.setting.objective, FIT)), at(claim, FIT))

    def vanishes(self, bound: Term) -> Goal:
        return Goal(tuple(self.setting.ranges), make("vanishes", self.with_steps(bound)))

    def with_steps(self, bound: Term) -> Term:
        return substitute(bound, {"steps": self.formulas["steps"]}) if self.is_stopped else bound

    def attained(self, change: Change | None, conditions: Sequence[Term]) -> Goal:
        """Without a floor, what holds of any data holds of the changed data too."""
        setting = self.setting
        if change is not None:
            claim = make("attained", setting.feasible, change.after(setting.objective))
            return Goal(self.on_both(change, conditions), claim)
        givens = self.on_data(1, conditions) if "min_eigenvalue" in self.formulas else self.any_data
        return Goal(givens, make("attained", setting.feasible, setting.objective))

    def well_posed(self) -> dict[str, Goal]:
        """What makes the other goals mean what the user means."""
        setting, givens = self.setting, (*self.any_data, self.setting.allowed)
        terms = (setting.objective, setting.loss, setting.feasible)
        domain = [each for term in terms for each in _domain(term, setting.feasible)]
        found = {"defined": Goal(givens, joined("and", dict.fromkeys(domain)))} if domain else {}
        if values := self.formulas.values():
            claims = [each for v in values for each in (*_domain(v, TRUE), less(0, v))]
            givens = (*setting.ranges, at_most(2, N), at_most(1, make("t")))
            found[POSITIVE] = Goal(givens, joined("and", dict.fromkeys(claims)))
        if self.is_stopped and setting.feasible is not TRUE:
            found[FEASIBLE] = Goal(self.any_data, make("attained", setting.feasible, 0))
        if "gradient_norm" in self.formulas:
            convex = make("curved", setting.feasible, 2, 0, setting.objective)
            claim = make("and", make("convex_set", setting.feasible), convex)
            found["convex"] = Goal(self.any_data, claim)
        if self.is_stopped:
            givens = (*setting.ranges, at_most(2, N))
            found["some steps"] = Goal(givens, at_most(1, self.formulas["steps"]))
        if self.row_loss is not None:
            rest = parts_of(setting.objective)[0] - make("total", DATA, self.row_loss) / N
            found["mean loss"] = Goal(self.any_data, make("affine", 0, rest))
        return found

    def have_values(self, rows: int, conditions: Sequence[Term], bounds: Sequence[Term]) -> Goal:
        """In a term, x/0 and the root of a negative are 0. A reader would take them otherwise.

        A condition may rely on those before it, and a bound on all of them.
        """
        claims = [
            make("implies", joined("and", conditions[:place]), each) if conditions[:place] else each
            for place, term in enumerate([*conditions, *bounds])
            for each in _domain(term, TRUE)
        ]
        givens = (*self.constants, at_most(rows + 1, N))
        return Goal(givens, joined("and", dict.fromkeys(claims)))

    def lower(self, bound: Term, rows: Sequence[tuple[Term, Term]], given: Sequence[Term]) -> Goal:
        """With one feature, n − 1 copies of a row and one more, the loss moves at least so far."""
        setting, change = self.setting, Change(1, 0)
        is_plain = len(setting.weights) == 1 and not self.formulas
        if not is_plain or not all(x in (number(0), KAPPA) and self._is_label(y) for x, y in rows):
            raise Rejected("a row of its lower bound is outside the data")
        copy, lone, test = (
            make("and", make("each", equal(setting.features[0], x)), equal(setting.labels[0], y))
            for x, y in rows
        )
        objectives = setting.objective, change.after(setting.objective)
        givens = (
            *(*self.on_both(change, given), equal(M, 1), setting.allowed, test),
            make("every", OTHER, copy),
            *(make("one_more", DATA, OTHER, lone), *map(self.output, objectives, (FIT, REFIT))),
        )
        return Goal(givens, at_most(bound, at(setting.loss, FIT) - at(setting.loss, REFIT)))

    def _is_label(self, y: Term) -> bool:
        problem, value = self.setting.problem, rational(y)
        if problem.allowed_labels is None:
            return y in (B, -B)
        return value is not None and problem.largest_label is not None and problem.is_label(value)

    def can_be_met(self, conditions: Sequence[Term], example: Mapping[Term, Fraction]) -> Goal:
        """At the example's values, for every n from its own on. So the bound is no empty talk.

        The trace of XᵀX/n is at most κ², so no data has a higher floor.
        """
        floor = self.formulas.get("min_eigenvalue")
        claim = joined("and", [*conditions, *([at_most(floor, KAPPA**2)] if floor else [])])
        givens = (
            at_most(v, N) if symbol is N else equal(symbol, v) for symbol, v in example.items()
        )
        return Goal(tuple(givens), claim)


@cache
def parts_of(objective: Term) -> tuple[Term, Term]:
    """What takes the gradient step, and the terms outside every sum over rows, which do not."""
    penalty = _without_rows(objective)
    return objective - penalty, penalty


def _without_rows(term: Term) -> Term:
    if "data" not in term.free:
        return term
    if term.head == "total" or "u" not in term.free:
        return number(0)
    varying = ["u" in each.free for each in term.arguments]
    is_scaled = (term.head == "mul" and not all(varying)) or (term.head, varying) == (
        "div",
        [True, False],
    )
    if is_scaled and all(
        "data" not in each.free for each in term.arguments if "u" not in each.free
    ):
        return make(term.head, *(_without_rows(each) for each in term.arguments))
    if term.head in ("add", "sub", "neg"):
        return make(term.head, *map(_without_rows, term.arguments))
    raise Undecided("gradient steps need a sum of one loss for each row")


@cache
def _domain(term: Term, feasible: Term) -> tuple[Term, ...]:
    """Where each partial function is applied, its argument is in its domain.

    That must be so at every point, except that an entropy may rely on the constraints.
    """
    found = dict.fromkeys(_own_domain(term, feasible))
    for place, (argument, bound) in enumerate(term.scoped):
        for claim in _domain(argument, feasible):
            if place and term.head in ("where", "and", "implies"):
                guard = term.arguments[0]
                claim = make("implies", make("not", guard) if place == 2 else guard, claim)
            if "r" in bound:
                claim = make("every", term.arguments[0], claim)
            found[make("each", claim) if "j" in bound else claim] = None
    return tuple(found)


def _own_domain(term: Term, feasible: Term) -> Iterator[Term]:
    match term.head, term.arguments:
        case "div", (_, below) if not rational(below):
            yield make("not", equal(below, 0))
        case "log", (inner,):
            yield less(0, inner)
        case "sqrt" | "power", (base, *_):
            yield at_most(0, base)
        case "entr", (inner,):
            yield make("implies", feasible, at_most(0, inner))
