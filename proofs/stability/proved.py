"""A checked certificate, in the symbols and the words of a report."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy

from orders.formula.parameters import Parameter, extremes, read_parameters
from orders.formula.sympy_expressions import exact_value
from orders.objective import Objective, is_kernel_machine
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.report.records import Changes, LowerBound, Sensitivity
from proofs.stability.checker.bounds import certificate
from proofs.stability.checker.bounds.certificate import SENSITIVITY, VANISHES, Certificate, Checked
from proofs.stability.checker.bounds.claims import (
    BOUND,
    CHANGES,
    LARGEST_LOSS,
    LOWER,
    MEASURES,
    ROLES,
)
from proofs.stability.checker.bounds.setting import M
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import Rejected, Term, subterms
from proofs.stability.checker.numbers import Expression
from proofs.stability.scope import SGD, Scope
from proofs.stability.symbols import KAPPA, B, Symbols


class Condition(NamedTuple):
    """left ≤ right, or left < right, which a bound assumes."""

    left: Expression
    right: Expression
    is_strict: bool = False


class Lower(NamedTuple):
    bound: Expression
    rows: dict[str, tuple[Expression, Expression]]
    conditions: list[Condition]


class Proved:
    """Each number is a checked term, as sympy's expression. One that was not proved is None."""

    def __init__(
        self, objective: Objective, scope: Scope, symbols: Symbols, checked: Checked
    ) -> None:
        self.objective, self.scope, self.symbols, self.checked = objective, scope, symbols, checked
        self.is_stable = VANISHES in checked.shown
        self.beta, self.largest_loss = map(self._number, (BOUND, LARGEST_LOSS))
        self.sensitivity = {
            measure: {change: self._number(f"{measure} {change}") for change in CHANGES}
            for measure in MEASURES
        }

    def _number(self, name: str) -> Expression | None:
        term = self.checked.stated.get(name)
        return term and self.symbols.expression(self.checked.claims.with_steps(term))

    @cached_property
    def lower(self) -> Lower | None:
        if LOWER not in self.checked.stated:
            return None
        rows = {role: (self._number(f"{role} x"), self._number(f"{role} y")) for role in ROLES}
        return Lower(self._number(LOWER), rows, self.conditions(LOWER))

    def conditions(self, name: str) -> list[Condition]:
        """Of the bound, of the sensitivity or of the lower bound."""
        assumed = self.checked.conditions.get(name, [])
        return [
            Condition._make((*map(self.symbols.expression, e.arguments), e.head == "less"))
            for e in assumed
        ]

    @property
    def floor_is_possible(self) -> list[Condition]:
        """The trace of XᵀX/n is at most κ², so no data has a higher floor."""
        floor = self.symbols.setting.formulas.get("min_eigenvalue")
        return [Condition(self.symbols.expression(floor), KAPPA**2)] if floor else []

    @property
    def assumed_rules(self) -> list[str]:
        """Those of the derivation that Lean has not proved."""
        used = (rules().get(step.rule) for step in self.checked.steps)
        return list(dict.fromkeys(rule.name for rule in used if rule and rule.assumed))

    def is_met(self, condition: Condition, values: Mapping[str, Fraction]) -> bool:
        excess = exact_value(self.symbols.stated(condition.right - condition.left), values)
        return bool(excess > 0 if condition.is_strict else excess >= 0)

    def in_words(self, condition: Condition) -> str:
        left, right = map(self.symbols.text, condition[:2])
        return f"{left} {'<' if condition.is_strict else '≤'} {right}"

    def assumptions(self, name: str, measures: Iterable[str] = MEASURES) -> list[str]:
        """Of the bound, or of the sensitivity of these measures."""
        scope, rows = self.scope, 1 if name == BOUND else self.scope.rows
        bounds = (
            [self.beta]
            if name == BOUND
            else [e for kind in measures for e in self.sensitivity[kind].values()]
        )
        found = [*self.limits(bounds), *(f"{each}>0" for each in self.symbols.own_names)]
        if rows > 1:
            found.append(f"n > {rows}")
        if scope.min_eigenvalue is not None:
            found.append(f"XᵀX/n has no eigenvalue below {scope.min_eigenvalue}")
        if scope.steps is not None:
            found.append(f"both runs take {scope.steps_in_words}")
        if scope.method == SGD:
            found.append("in expectation over rows drawn with replacement")
        if scope.suboptimality is not None:
            found.append(
                f"both fits are feasible and within {scope.suboptimality} of the least value"
            )
        if scope.gradient_norm is not None:
            found.append(f"both fits have a subgradient of norm at most {scope.gradient_norm}")
        return [*found, *map(self.in_words, self.conditions(name))]

    def limits(self, bounds: Iterable[Expression | None]) -> list[str]:
        """On the data and on the parameters. Some B will do for any data, unless a bound has it."""
        symbols, params = self.symbols, self.objective.params
        assumed = (
            side
            for name in (BOUND, SENSITIVITY)
            for each in self.conditions(name)
            for side in each[:2]
        )
        used = {
            s.name for each in (*bounds, *assumed) if each is not None for s in each.free_symbols
        }
        found = [f"‖x‖₂ ≤ {symbols.kappa}", *([f"|y| ≤ {symbols.label}"] if B.name in used else [])]
        found += [
            text if name in symbols.problem.ranges else f"{name}={text}"
            for name, text in params.items()
        ]
        for name in (name for name in params if used & {*extremes(name)}):
            least, greatest = (symbols.respelled[each] for each in extremes(name))
            found.append(f"{least} ≤ {name}[j] ≤ {greatest}")
        return found

    def sensitivity_json(self) -> Sensitivity | None:
        if self.sensitivity["weights"]["remove"] is None:
            return None
        loss, weights = self._changes("loss"), self._changes("weights")
        return Sensitivity(loss=loss, weights=weights, assumes=self.assumptions(SENSITIVITY))

    def _changes(self, measure: str) -> Changes:
        bounds = (self.sensitivity[measure][change] for change in ("remove", "replace"))
        remove, replace = (None if each is None else self.symbols.text(each) for each in bounds)
        return Changes(remove=remove, replace=replace)

    def lower_json(self) -> LowerBound | None:
        if (found := self.lower) is None:
            return None
        text, copies = self.symbols.text, dict(zip(ROLES, ("n - 1", "1", "0"), strict=True))
        return {
            "bound": text(found.bound),
            "assumes": [
                *self.limits([found.bound, *found.rows["removed"]]),
                *map(self.in_words, found.conditions),
                "m=1",  # With more features, the same objective may move less.
            ],
            "rows": [
                {"x": [text(x)], "y": text(y), "copies": copies[role], "role": role}
                for role, (x, y) in found.rows.items()
            ],
            "ratio": self.ratio(self.beta, found.bound),
        }

    def ratio(self, upper: Expression | None, lower: Expression) -> str | None:
        """The upper bound over the lower one as n grows, where that has a limit."""
        if upper is None:
            return None
        n, m = (self.symbols.by_name[name] for name in "nm")
        sides = sympy.together((upper / lower).xreplace({m: 1})).as_numer_denom()
        if not all(each.is_polynomial(n) for each in sides):
            return None
        top, bottom = (sympy.Poly(each, n) for each in sides)
        is_level = top.degree() == bottom.degree()
        return self.symbols.text(sympy.factor(top.LC() / bottom.LC())) if is_level else None


def check_bound(objective: Objective, scope: Scope, saved: Any, budget: Budget) -> Proved:
    """Raises `Rejected`."""
    found = certificate.read(saved, Certificate)
    try:
        general = widened(objective, found.params)
        symbols = Symbols(general, scope)
        checked = certificate.check(
            symbols.setting, scope, read_parameters(objective.params), found, budget
        )
    except InputError as error:
        raise Rejected(f"its certificate cannot be read: {str(error).splitlines()[0]}") from None
    if is_kernel_machine(objective) and (fault := fault_of_kernel(scope, checked.stated.values())):
        raise Rejected(fault)
    return Proved(general, scope, symbols, checked)


def fault_of_kernel(scope: Scope, bounds: Iterable[Term]) -> str | None:
    """A kernel's feature space may have infinitely many dimensions."""
    if scope.steps is not None or scope.min_eigenvalue is not None:
        return "no rule covers steps or a floor for a kernel machine"
    if scope.gradient_norm is not None:
        return "a small gradient in a kernel's coefficients does not bound its fit"
    if M in subterms(*bounds):
        return "the bound depends on the dimension of the kernel's feature space"
    return None


def widened(objective: Objective, params: Mapping[str, str]) -> Objective:
    """The objective with ranges for its parameters, which must hold its own values."""
    general = objective if params == objective.params else objective.replace(params=params)
    if general.params.keys() != objective.params.keys():  # A new one changes how names are read.
        raise Rejected("it is about an objective with other parameters")
    wide = read_parameters(general.params)
    for name, own in read_parameters(objective.params).items():
        if not is_within(own, wide[name]):
            raise Rejected(f"it is about other values of {name}")
    return general


def is_within(narrow: Parameter, wide: Parameter) -> bool:
    if narrow.entries or wide.entries or narrow.is_per_feature != wide.is_per_feature:
        return narrow == wide
    is_above = wide.low is None or (
        narrow.low is not None
        and (narrow.low, narrow.excludes_low) >= (wide.low, wide.excludes_low)
    )
    is_below = wide.high is None or (
        narrow.high is not None
        and (-narrow.high, narrow.excludes_high) >= (-wide.high, wide.excludes_high)
    )
    return is_above and is_below
