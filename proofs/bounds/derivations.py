"""The kernel's proofs of the corrected bounds of Examples 1 to 8."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import sympy

from orders.bounds import examples
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Status, Verdict
from proofs.kernel import (
    REAL,
    And,
    Implies,
    KernelError,
    Or,
    StepFailed,
    Term,
    Theorem,
    assume,
    constants,
    deduce,
    term,
    variables,
)
from proofs.kernel.terms import subterms
from proofs.paper import perturbation
from proofs.paper.perturbation import perturbation_is_attained
from proofs.scripts.definitions import is_defined
from proofs.scripts.verdicts import can_be_met
from proofs.smt.obligations import Obligation
from proofs.smt.steps import STEP_SECONDS, limits
from proofs.smt.workers import run_clean

# sympy expressions as kernel terms, so that what is proved is the bound that is reported.


class Symbols:
    """One real constant for each positive symbol, root or power. `facts` says what is known."""

    def __init__(self) -> None:
        self._constants: dict[Any, Term] = {}
        self._facts: dict[Any, Theorem] = {}

    @property
    def facts(self) -> list[Theorem]:
        return list(self._facts.values())

    def positive(self, symbol: Any) -> Theorem:
        self(symbol)
        return self._facts[symbol]

    def __call__(self, expression: Any) -> Term:
        if expression.is_Rational:
            return term(Fraction(int(expression.p), int(expression.q)))
        if expression.is_Add or expression.is_Mul:
            return reduce(add if expression.is_Add else mul, map(self, expression.args))
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.is_negative:
            return 1 / self(expression.base**-expression.exp)
        if expression.is_Pow and expression.exp.is_Integer:
            return self(expression.base) ** int(expression.exp)
        if expression not in self._constants:
            self._constants[expression] = self._new_constant(expression)
        return self._constants[expression]

    def _new_constant(self, expression: Any) -> Term:
        base, exponent = expression.as_base_exp()
        if not ((expression.is_Symbol or expression.is_Pow) and base.is_positive):
            raise KernelError(f"{expression} is neither a positive symbol nor a power of one.")
        (constant,) = constants(str(expression).replace(" ", ""), REAL)
        is_root = exponent == sympy.S.Half
        fact = And(constant > 0, constant**2 == self(base)) if is_root else constant > 0
        self._facts[expression] = assume(f"{expression} > 0", fact)
        return constant


# The corrected bounds of Examples 1 to 8, derived in the kernel from named facts of analysis.
#
# All but Example 6 minimise Σ loss + λn·R. Write f for the optimum on all n samples, g for the
# optimum without one, and d for the distance between them. They share the core of `perturbation`,
# which bounds d by the change that the removal makes to the objective.

# ruff: noqa: SIM300  (these comparisons are terms, written in the order that they are read)


GAP, DISTANCE = constants("gap d", REAL)
SHIFT, SLOPE = constants("shift slope", REAL)  # the largest |f(x) − g(x)|; the loss's steepest
(CHANGE,) = constants("change", REAL)  # of the difference of the two objectives, from f to g
(MODULUS,) = constants("modulus", REAL)  # of the strong convexity of R
f, g = constants("f g", perturbation.POINT)


class Analysis(NamedTuple):
    """The facts must give 0 ≤ SLOPE ≤ steepest, SHIFT² ≤ reach·d² and MODULUS ≥ curvature."""

    steepest: Term | int
    slope_fact: Theorem
    reach: Term
    shift_fact: Theorem
    curvature: Term | int
    convexity_fact: Theorem


def derive(number: int, variant: str | None, symbols: Symbols, frozen: bool) -> Theorem | None:
    """A theorem that bounds GAP, for an example or a variant of it, if there is an argument."""
    if (number, variant) == (6, None):
        return subbagging(symbols)
    analyse = _ANALYSES.get((number, variant))
    return None if analyse is None else regularised(analyse(symbols), symbols, frozen)


def regularised(analysis: Analysis, symbols: Symbols, frozen: bool) -> Theorem:
    """gap ≤ 2·steepest²·reach / (curvature·λn), and half of that if λn is frozen."""
    steepest, reach = term(analysis.steepest, REAL), analysis.reach
    curvature = term(analysis.curvature, REAL)
    stiffness = symbols(examples.lam) * symbols(examples.n) * curvature
    terms = 1 if frozen else 2
    most_change = terms * SLOPE * SHIFT
    lam, n = symbols(examples.lam), symbols(examples.n)
    is_convex = deduce("R is strongly convex", MODULUS >= curvature, [analysis.convexity_fact])
    is_stiff = deduce("λn·c > 0", stiffness > 0, [analysis.convexity_fact, *symbols.facts])
    signs = [symbols.positive(examples.lam), symbols.positive(examples.n)]
    moved = deduce(
        "the change bounds the distance",
        stiffness * DISTANCE**2 <= n * CHANGE,
        [nearness(lam * MODULUS), is_convex, *signs],
    )
    near = deduce(
        "f and g are near", stiffness * DISTANCE**2 <= most_change, [moved, change(n, frozen)]
    )
    reaches = deduce(
        "predictions are near",
        And(SHIFT >= 0, reach > 0, reach * DISTANCE**2 >= SHIFT**2),
        [analysis.shift_fact, *symbols.facts],
    )
    lipschitz = assume("gap ≤ slope·shift, by the mean value inequality", GAP <= SLOPE * SHIFT)
    lemma = scalar_core(terms).at(stiffness=stiffness, reach=reach, steepest=steepest)
    premises = [lemma, is_stiff, near, reaches, analysis.slope_fact, lipschitz]
    goal = And(stiffness > 0, GAP <= terms * steepest**2 * reach / stiffness)
    return deduce("the gap is bounded", goal, premises)


def nearness(modulus: Term) -> Theorem:
    """modulus·d² ≤ CHANGE, by the lemma behind `perturbation`."""
    F, G = perturbation.F, perturbation.G
    setting = assume(
        "the loss is convex, so the two mean objectives are strongly convex by lam times R's "
        "modulus, and f and g minimise them",
        And(
            perturbation.setting(perturbation.ANY_POINTS, F, G, modulus, f, g),
            DISTANCE == perturbation.apart(f, g),
            CHANGE == (F(g) - G(g)) - (F(f) - G(f)),
        ),
    )
    lemma = perturbation.minimisers_are_near().at(mu=modulus, u=f, v=g)
    return deduce("perturbation", modulus * DISTANCE * DISTANCE <= CHANGE, [lemma, setting])


def change(n: Term, frozen: bool) -> Theorem:
    """n·CHANGE ≤ 2·slope·shift. One term is the removed sample's; the other is absent if frozen."""
    removed, kept = constants("removed_change kept_change", REAL)
    differ = assume(
        "the mean objectives differ by the removed sample's loss over n"
        + ("" if frozen else ", less the kept samples' mean loss over n"),
        n * CHANGE == (removed if frozen else removed - kept),
    )
    bounded = assume(
        "from f to g, no sample's loss, nor a mean of them, changes by more than slope·shift",
        And(abs(removed) <= SLOPE * SHIFT, abs(kept) <= SLOPE * SHIFT),
    )
    goal = n * CHANGE <= (1 if frozen else 2) * SLOPE * SHIFT
    return deduce("the removal changes little", goal, [differ, bounded])


def as_two_parabolas(symbols: Symbols) -> Term:
    """What `nearness` assumes is met, with this equality, by `perturbation-attained`."""
    return And(MODULUS > 0, symbols(examples.lam) * MODULUS * DISTANCE**2 == CHANGE)


def scalar_core(terms: int) -> Theorem:
    """If stiffness·d² ≤ terms·slope·shift, then slope·shift ≤ terms·steepest²·reach/stiffness."""
    stiffness, reach, steepest = variables("stiffness reach steepest", REAL)
    premise = And(
        stiffness > 0,
        stiffness * DISTANCE**2 <= terms * SLOPE * SHIFT,
        And(SHIFT >= 0, reach > 0, reach * DISTANCE**2 >= SHIFT**2),
        And(SLOPE >= 0, SLOPE <= steepest),
    )
    small_shift = stiffness * SHIFT <= terms * SLOPE * reach
    divided = deduce("divide by the shift", Implies(premise, small_shift), [])
    conclusion = SLOPE * SHIFT <= terms * steepest**2 * reach / stiffness
    return deduce("the scalar core", Implies(premise, conclusion), [divided])


def _lipschitz(name: str, steepest: Term | int) -> Theorem:
    return assume(f"the loss is {name}-Lipschitz", And(SLOPE >= 0, SLOPE <= steepest))


def _shift_within(name: str, most: Term) -> Theorem:
    return assume(name, And(SHIFT >= 0, most >= SHIFT))


def support_vectors(symbols: Symbols) -> Analysis:
    """Examples 1 and 2."""
    kappa = symbols(examples.kappa)
    reproducing = _shift_within(
        "shift ≤ kappa·d, by the reproducing property and Cauchy–Schwarz", kappa * DISTANCE
    )
    squared_norm = assume("‖f‖² is strongly convex with modulus 2", MODULUS == 2)
    return Analysis(1, _lipschitz("1", 1), kappa**2, reproducing, 2, squared_norm)


def least_squares(symbols: Symbols) -> Analysis:
    """Example 3. The squared loss is Lipschitz only as far as an optimum can predict."""
    kappa, most, lam = map(symbols, (examples.kappa, examples.B, examples.lam))
    root = symbols(sympy.sqrt(examples.lam))
    norm, prediction, label = constants("norm prediction label", REAL)
    stationary = assume(
        "lam·‖f‖² ≤ f(x)·(y − f(x)) at some sample, by optimality along f; likewise for g",
        And(lam * norm**2 <= prediction * (label - prediction), label >= 0, label <= most),
    )
    parabola = deduce("λ‖f‖² ≤ B²/4", 4 * lam * norm**2 <= most**2, [stationary])
    small = deduce("‖f‖ ≤ B/(2√λ)", 2 * root * norm <= most, [parabola, *symbols.facts])
    derivative = assume(
        "slope ≤ 2·(B + kappa·max(‖f‖, ‖g‖)), by the reproducing property",
        And(SLOPE >= 0, SLOPE <= 2 * (most + kappa * norm)),
    )
    steepest = 2 * most * (1 + kappa / (2 * root))
    goal = And(SLOPE >= 0, SLOPE <= steepest)
    slope_fact = deduce("the slope is bounded", goal, [small, derivative, *symbols.facts])
    return support_vectors(symbols)._replace(steepest=steepest, slope_fact=slope_fact)


def _mixture(half_width: Term, holder: str) -> Analysis:
    is_convex = assume(
        "by Pinsker's inequality, K is strongly convex with modulus 1 in the l1 norm", MODULUS == 1
    )
    shift_fact = _shift_within(holder, half_width * DISTANCE)
    return Analysis(1, _lipschitz("1", 1), half_width**2, shift_fact, 1, is_convex)


def non_negative_mixture(symbols: Symbols) -> Analysis:
    """Example 4. f − g has mass 0, so r may be replaced by r − M/2."""
    return _mixture(symbols(examples.M) / 2, "shift ≤ M·d/2, by Hölder's inequality for r − M/2")


def signed_mixture(symbols: Symbols) -> Analysis:
    """Example 5, and Example 4 with a signed r."""
    return _mixture(symbols(examples.M), "shift ≤ M·d, by Hölder's inequality")


def _feature_functions(symbols: Symbols, curvature: Term, convexity_fact: Theorem) -> Analysis:
    steepest, kappa = symbols(examples.L), symbols(examples.kappa)
    cauchy_schwarz = assume(
        "shift² ≤ kappa·d², by Cauchy–Schwarz", And(SHIFT >= 0, kappa * DISTANCE**2 >= SHIFT**2)
    )
    return Analysis(
        steepest, _lipschitz("L", steepest), kappa, cauchy_schwarz, curvature, convexity_fact
    )


def lp_penalty(symbols: Symbols) -> Analysis:
    """Example 7. The kernel knows of (B/λ)^((2 − p)/p) only that it is positive."""
    p = symbols(examples.p)
    power = symbols((examples.B / examples.lam) ** ((2 - examples.p) / examples.p))
    curvature = p * (p - 1) / power
    (reach,) = constants("largest_weight_to_the_2_minus_p", REAL)
    of_power = slope_of_power(p, reach)
    confined = assume(
        "lam·Σ|α|^p ≤ B at f and g, so r^(2 − p) ≤ (B/lam)^((2 − p)/p)", reach <= power
    )
    goal = And(p > 1, MODULUS >= curvature)
    mean_value = deduce("the curvature on that ball", goal, [of_power, confined])
    return _feature_functions(symbols, curvature, mean_value)


def slope_of_power(p: Term, reach: Term) -> Theorem:
    """Between two weights up to r in size, the slope of |α|^p rises by p(p − 1)/reach a unit.

    The smaller has `ratio` times the size of the larger, and `side` is −1 if their signs differ.
    `shrunk` is ratio^(p − 1), `steep` is the larger size to the p − 2, and `reach` is r^(2 − p).
    """
    ratio, shrunk, steep, side = constants("ratio shrunk steep side", REAL)
    log_ratio, log_room = constants("log_ratio log_room", REAL)
    q = p - 1
    ranges = And(p > 1, p <= 2, ratio >= 0, ratio <= 1, Or(side == 1, side == -1), ratio * side < 1)
    power_rule = assume(
        "1 < p ≤ 2, and the derivative of |α|^p is p·sign(α)·|α|^(p − 1)",
        And(ranges, MODULUS * (1 - side * ratio) == p * steep * (1 - side * shrunk)),
    )
    of_ratio = And(
        And(log_ratio <= 0, shrunk > 0),
        ratio >= shrunk * (1 + log_ratio - q * log_ratio),
        shrunk * (1 - q * log_ratio) <= 1,
        shrunk >= ratio * (1 + q * log_ratio - log_ratio),
    )
    tangents = assume(
        "t^q is exp(q·log t), or 0 at 0, and exp is positive and lies above its tangents",
        And(
            Or(And(ratio == 0, shrunk == 0), of_ratio),
            And(log_room >= 0, reach > 0, steep * reach >= 1 + (1 - q) * log_room),
        ),
    )
    facts = [power_rule, tangents]
    bernoulli = deduce("Bernoulli's inequality", shrunk <= 1 - q + q * ratio, facts)
    is_larger = deduce("a root of a ratio is no smaller", shrunk >= ratio, facts)
    falls = deduce("a negative power falls", And(reach > 0, steep * reach >= 1), facts)
    rise = 1 - side * shrunk >= q * (1 - side * ratio)
    rises = deduce("the slope rises", rise, [power_rule, bernoulli, is_larger])
    goal = And(p > 1, reach > 0, MODULUS * reach >= p * q)
    return deduce("the modulus of |α|^p", goal, [power_rule, rises, falls])


def elastic_net(symbols: Symbols) -> Analysis:
    """Example 8."""
    curvature = 2 * symbols(examples.eps)
    (l1_part,) = constants("l1_part", REAL)
    convex = assume(
        "‖α‖² is strongly convex with modulus 2, and the weighted l1 norm is convex",
        And(MODULUS == l1_part + curvature, l1_part >= 0),
    )
    return _feature_functions(symbols, curvature, convex)


def subbagging(symbols: Symbols) -> Theorem:
    """Example 6: gap ≤ 2kβₖ/n. Swapping a sample for another is two removals, not one."""
    k, n, beta = map(symbols, (examples.k, examples.n, examples.beta_k))
    # Mean predictions at the test input. `smaller` is over the k − 1 subsets of the kept samples.
    full, holding, lacking, smaller = constants("full holding lacking smaller", REAL)
    split = assume(
        "k < n, and a share k/n of the subsets hold the removed sample",
        And(k < n, full == k / n * holding + (1 - k / n) * lacking),
    )
    stable = assume(
        "the subsets that hold it, and those that lack it, each predict on average within "
        "beta_k of the subsets of k − 1 kept samples",
        And(abs(holding - smaller) <= beta, abs(lacking - smaller) <= beta),
    )
    lipschitz = assume("the loss is 1-Lipschitz", GAP <= abs(full - lacking))
    swap = deduce("a swap is two removals", abs(holding - lacking) <= 2 * beta, [stable])
    premises = [split, swap, lipschitz, *symbols.facts]
    return deduce("the gap is bounded", GAP <= 2 * k * beta / n, premises)


_ANALYSES: dict[tuple[int, str | None], Callable[[Symbols], Analysis]] = {
    (1, None): support_vectors,
    (2, None): support_vectors,
    (3, None): least_squares,
    (4, None): non_negative_mixture,
    (4, "signed"): signed_mixture,
    (5, None): signed_mixture,
    (7, None): lp_penalty,
    (8, None): elastic_net,
}


# Whether the kernel proves a given bound for an example.


class Proof(NamedTuple):
    verdict: Verdict
    obligations: tuple[Obligation, ...] = ()


def prove_bound(
    number: int, variant: str | None, bound: Any, *, frozen: bool, deadline: Deadline
) -> Proof:
    """`proved`, `failed`, `vacuous` or `unknown`. A failed proof refutes nothing."""

    def work() -> Proof:
        with limits(deadline):
            try:
                return _prove(number, variant, bound, frozen)
            except StepFailed as failure:
                status = Status.UNKNOWN if failure.undecided else Status.FAILED
                return Proof(Verdict(status, str(failure)))

    try:
        return run_clean(work, deadline)
    except Stopped as stop:
        return Proof(Verdict.stopped(stop))


def _prove(number: int, variant: str | None, bound: Any, frozen: bool) -> Proof:
    symbols = Symbols()
    derived = derive(number, variant, symbols, frozen)
    if derived is None:
        return Proof(Verdict(Status.FAILED, "no argument covers this case"))
    goal = symbols(bound) >= GAP
    theorem = deduce("the bound as stated", goal, [derived, *symbols.facts])
    is_met = _allows_a_gap(theorem, symbols)
    if is_met is None:
        return Proof(Verdict(Status.UNKNOWN, "no values were found that meet the assumptions"))
    if not is_met:
        return Proof(Verdict(Status.VACUOUS, "the assumptions rule out a gap above 0"))
    signs = sorted(fact.hypotheses[0].name for fact in symbols.facts)
    facts = [each.name for each in theorem.hypotheses if each.name not in signs]
    assumes = (*facts, ", ".join(signs))
    reason = f"derived from assumed facts, in {len(theorem.steps)} steps that the kernel checked"
    return Proof(Verdict(Status.PROVED, reason, assumes), tuple(theorem.obligations))


def _allows_a_gap(theorem: Theorem, symbols: Symbols) -> bool | None:
    """z3 finds values for the facts about numbers. Those about functions have a proved model."""
    facts = [each.statement for each in theorem.hypotheses]
    plain = [fact for fact in facts if not any(map(is_defined, subterms([fact])))]
    if len(plain) < len(facts):
        perturbation_is_attained()
        plain.append(as_two_parabolas(symbols))
    return can_be_met(assume("all of them, with a gap", And(*plain, GAP > 0)), STEP_SECONDS)
