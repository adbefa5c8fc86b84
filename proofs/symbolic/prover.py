"""The prover for one objective, and the chords by which it refines a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import z3

from orders.formula import reals
from orders.formula.parameters import Parameter, extremes
from orders.formula.problem import ParameterValues, Problem
from orders.samples import per_task
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation, obligation
from proofs.smt.reals import FOR_LINEAR_CASES, FOR_POLYNOMIALS, FOR_ROOTS, SPENT, solve_reals
from proofs.smt.solving import Answer, rational_value
from proofs.symbolic.calculus import Application, Calculus, Function, shape
from proofs.symbolic.reductions import Lemma, Reductions
from proofs.symbolic.terms import Cell, Term, Theory, every, numeral, simplified

# Numerical bounds on logs, exponentials and powers, tightened where a model misuses them.
#
# Trusted code. A convex function lies below a chord between its ends, and above it outside them.

_BITS = 24
_TOLERANCE = Fraction(1, 2**16)


def tighten(calculus: Calculus, model: Any, round_number: int) -> bool:
    """Rule out the model's wrong function values. False if none was found."""
    tightened = False
    for function, applications in list(calculus.applications.items()):
        for application in [] if function.is_algebraic else applications:
            x, claimed = (rational_value(model, term) for term in application)
            try:
                low, high = reals.bounds(function.at(x), _BITS)
                if low - _TOLERANCE <= claimed <= high + _TOLERANCE:
                    continue
            except reals.Undefined:
                continue
            except reals.Undecided:
                pass
            facts = every(chord_facts(function, application, _anchors(function, x, round_number)))
            inside = function.domain(application.argument)
            calculus.theory.know(z3.Implies(inside, facts), application.value)
            tightened = True
    return tightened


def _anchors(function: Function, x: Fraction, round_number: int) -> list[Fraction]:
    """Simple points around x, closer in each round."""
    step = Fraction(1, 2 ** min(round_number + 1, 10))
    if function.exponent is None and function.operation != "log":
        centre = round(sorted([Fraction(-40), x, Fraction(40)])[1] / step) * step
        return [centre + step * offset for offset in (-8, -1, 0, 1, 8)]
    x = sorted([Fraction(1, 2**20), x, Fraction(2**40)])[1]
    scale = Fraction(2) ** (x.numerator.bit_length() - x.denominator.bit_length() - 1)
    centre = round(x / scale / step) * step * scale
    return [centre / 4, centre - step * scale, centre, centre + step * scale, centre * 4]


def chord_facts(
    function: Function, application: Application, anchors: list[Fraction]
) -> Iterator[Term]:
    """The anchors must lie in the function's domain."""
    direction, curvature = shape(function)
    x, value = application.argument, curvature * application.value  # now a convex function
    enclosed = [
        (a, reals.bounds(function.at(a) * Fraction(curvature), _BITS)) for a in sorted(set(anchors))
    ]

    def line(start: Fraction, start_value: Fraction, end: Fraction, end_value: Fraction) -> Term:
        slope = (end_value - start_value) / (end - start)
        return numeral(start_value) + numeral(slope) * (x - numeral(start))

    for anchor, (low, high) in enclosed:
        ahead = direction * curvature * (x - numeral(anchor))
        yield z3.Implies(ahead >= 0, value >= numeral(low))
        yield z3.Implies(ahead <= 0, value <= numeral(high))
    for (a, (a_low, a_high)), (b, (b_low, b_high)) in pairwise(enclosed):
        is_between = z3.And(x >= numeral(a), x <= numeral(b))
        yield z3.Implies(is_between, value <= line(a, a_high, b, b_high))
        yield z3.Implies(x >= numeral(b), value >= line(a, a_high, b, b_low))
        yield z3.Implies(x <= numeral(a), value >= line(a, a_low, b, b_high))


# Proves claims about one objective, bringing in stronger rules only as they are needed.

_QUERY_EFFORT = 3.0
_LEMMA_EFFORT = 1.0
_ROUNDS = 14


def is_within(allowed: Parameter, value: Term) -> Term:
    limits = []
    if allowed.low is not None:
        low = numeral(allowed.low)
        limits.append(value > low if allowed.excludes_low else value >= low)
    if allowed.high is not None:
        high = numeral(allowed.high)
        limits.append(value < high if allowed.excludes_high else value <= high)
    return every(limits)


class Prover:
    """`settings` fixes the ranged parameters; without it they range freely.

    One that is not `patient` tries the cheap rules only, and allows z3 little work.
    """

    def __init__(
        self,
        problem: Problem,
        budget: Budget,
        settings: ParameterValues | None = None,
        *,
        patient: bool = True,
    ) -> None:
        self.problem, self.budget, self.patient = problem, budget, patient
        self.theory = Theory()
        self.calculus = Calculus(self.theory)
        self.reductions = Reductions(self.theory, self.establish)
        self.settings = settings
        self.parameters = {
            key: self._ranged(allowed) if settings is None else numeral(per_task(settings[name])[0])
            for name, allowed in problem.ranges.items()
            for key in (name, *(extremes(name) if allowed.is_per_feature else ()))
        }
        self._by_feature: dict[tuple[str, Cell], Term] = {}
        # Claims about a whole candidate, such as feasibility, under which a lemma may hold.
        self.guards: list[Term] = []
        self._steps: list[tuple[str, list[Term]]] = []
        self._tried: set[int] = set()
        self.has_linear_cases = False  # from chords or tangents. It picks z3's engine.
        self.gave_up = False  # whether a query ran out of work

    def _ranged(self, allowed: Parameter, *blocks: Cell) -> Term:
        value = self.theory.variable("parameter", blocks)  # the user's name stays out of SMT-LIB
        self.theory.know(is_within(allowed, value), value)
        return value

    def feature_parameter(self, name: str, feature: Cell) -> Term:
        """Like j, it belongs to the feature's place: no move takes it along."""
        if self.settings is not None:
            entries = per_task(self.settings[name])
            return numeral(entries[min(feature.place.as_long(), len(entries)) - 1])
        if (name, feature) not in self._by_feature:
            value = self._by_feature[name, feature] = self._ranged(
                self.problem.ranges[name], feature
            )
            least, most = (self.parameters[key] for key in extremes(name))
            self.theory.know(least <= value, least, value)
            self.theory.know(value <= most, most, value)
        return self._by_feature[name, feature]

    def settings_in(self, read: Callable[[Term], Fraction]) -> dict[str, Any]:
        """A model omits a parameter that the query never mentions; any value will do for it."""
        values: dict[str, Any] = {name: read(term) for name, term in self.parameters.items()}
        for name in {name for name, _ in self._by_feature}:
            found = [(c, term) for (key, c), term in self._by_feature.items() if key == name]
            values[name] = tuple(read(t) for _, t in sorted(found, key=lambda f: read(f[0].place)))
        return {
            name: values[name] if values[name] in allowed else allowed.examples()[0]
            for name, allowed in self.problem.ranges.items()
        }

    def obligations(self, prefix: str) -> list[Obligation]:
        """Every query that came back unsatisfiable."""
        return [obligation(f"{prefix}: {name}", claims, "QF_NRA") for name, claims in self._steps]

    def ask(
        self, claims: Sequence[Term], effort: float = _QUERY_EFFORT, within: Budget | None = None
    ) -> Answer:
        """Whether the claims and the known facts can all be true."""
        if (within or self.budget).is_spent:
            self.gave_up = True
            return SPENT
        assertions = [*self.theory.relevant(claims), *claims]
        effort = effort if self.patient else effort / 12
        engines = FOR_ROOTS if self.calculus.has_roots else FOR_POLYNOMIALS
        engines = FOR_LINEAR_CASES if self.has_linear_cases else engines
        answer = solve_reals(assertions, effort, within or self.budget, engines)
        self.gave_up |= answer.outcome == "unknown"
        return answer

    def establish(self, name: str, claim: Term, effort: float = _LEMMA_EFFORT) -> bool:
        """Prove a claim from the facts known now, and keep the query for export."""
        denial = z3.Not(claim)
        if self.ask([denial], effort).outcome != "unsat":
            return False
        self._steps.append((name, [*self.theory.relevant([denial]), denial]))
        return True

    def prove(self, name: str, goal: Term, premises: Iterable[Term] = ()) -> bool:
        """Prove a claim, and check that its premises and the facts used can be met."""
        premise = every(premises)
        claim, stages = z3.Implies(premise, goal), self.stronger_rules()
        effort = _LEMMA_EFFORT / 4  # without lemmas most goals are false, and some slowly so
        while not self.establish(name, claim, effort):
            if self.budget.is_spent or not next(stages, False):
                return False
            effort = _QUERY_EFFORT
        return self.ask([*self.theory.relevant([claim]), premise]).outcome == "sat"

    def stronger_rules(self) -> Iterator[bool]:
        """Each step adds the facts of further rules, which cost more to find and to use."""
        self._try_lemmas(self.reductions.sign_lemmas())
        self.calculus.add_curvature()
        yield True
        if not self.patient:
            return
        self.calculus.define_lengths()
        self.calculus.add_reciprocals()
        self._try_lemmas(self.reductions.comparison_lemmas())
        yield True
        self.reductions.add_linearity()
        self._tried.clear()
        self._try_lemmas(self.reductions.sign_lemmas())
        yield True

    def _try_lemmas(self, lemmas: Iterable[Lemma]) -> None:
        guards = [guard for guard in self.guards if not z3.is_true(guard)]
        for lemma in list(lemmas):
            key = self.theory.identity(lemma.fact)
            if key in self._tried or self.budget.is_spent:
                continue
            self._tried.add(key)
            if self.establish(f"{lemma.rule} rule", lemma.premise):
                self.theory.know(lemma.fact, *lemma.about)
                continue
            for guard in guards:
                if self.establish(f"{lemma.rule} rule", z3.Implies(guard, lemma.premise)):
                    self.theory.know(z3.Implies(guard, lemma.fact), *lemma.about)

    def search(
        self, claims: Sequence[Term], is_real: Callable[[Any], bool], effort: float = 2.0
    ) -> Answer:
        """Like `ask`, but a model counts only if `is_real` accepts it.

        A model that gets a log, exponential or power wrong is ruled out, and z3 is asked again.
        """
        claims = [simplified(claim) for claim in claims]
        rounds = self.budget.part(effort)
        for round_number in range(_ROUNDS):
            answer = self.ask(claims, rounds.remaining / rounds.scale, rounds)
            if answer.outcome == "unsat":
                self._steps.append(("no such candidate", [*self.theory.relevant(claims), *claims]))
            if answer.outcome != "sat" or is_real(answer.model):
                return answer
            if not tighten(self.calculus, answer.model, round_number):
                break
            self.has_linear_cases = True
        return Answer("unknown", reason="no model survived exact evaluation")
