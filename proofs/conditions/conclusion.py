"""What the theorems conclude of an objective, with the lower bound on β that they force."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import z3

from orders.axioms import CONDITIONS, OF_ANY_ORDER, ORDER_AXIOMS, TITLES
from orders.falsify.axiom_search import ChargedProblem
from orders.falsify.descent import descend, is_lower, origin, roundings, score_or_infinity
from orders.falsify.instances import first_fault, read_settings
from orders.formula import reals
from orders.formula.problem import ParameterValues, Problem
from orders.objective import loss_problem
from orders.samples import Point, is_zero, per_task, predict, read_point, to_json, zero_like
from orders.support.budget import Budget
from orders.support.isolation import Stopped
from orders.support.rationals import rational
from orders.verdicts import Replay, Status, Verdict
from proofs.paper import recorded_hypotheses
from proofs.report.records import ConclusionRecord
from proofs.smt.attempts import attempt
from proofs.smt.obligations import Obligation
from proofs.symbolic.all_sizes import prove_defined, prove_of_loss
from proofs.symbolic.existence import is_attained, prove_minimiser_exists
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.terms import Term, absolute, numeral, simplified
from proofs.symbolic.translation import Situation

# A concrete lower bound on β: a tiny data set whose optimum z3 has checked.
#
# The sharp theorems turn any optimum w* on n ≥ 2 rows, and any test point, into a bound on βₙ
# for the same data with each column doubled.

_QUERY_EFFORT = 0.5
_LARGEST_SHOWN = Fraction(10**6)
_NUDGE = Fraction(1, 10**6)


class Probe(NamedTuple):
    """A test point with one feature, and the theorem whose bound is read there."""

    theorem: str
    x: Fraction
    label: Any


class Bound(NamedTuple):
    """Unless `is_optimum`, the point is only one that every optimum is at least as good as."""

    point: Point
    probe: Probe
    beta: Fraction
    is_optimum: bool


def forced_bound(
    problem: Problem, theorem: str, is_monotone: bool, budget: Budget
) -> tuple[dict[str, Any], list[Obligation]] | None:
    """The data, its optimum and the β that it forces, as a report holds them, and the proofs.

    `is_monotone` says that the PME is known not to fall with n, so repeats need no study.
    """
    problem, settings = ChargedProblem(problem, budget), problem.simplest_settings()
    for start in _data_sets(problem):
        if budget.is_spent:
            break
        data = FixedData(problem, start, settings, budget)
        if found := _bound_on(data, theorem):
            repeated, once = _repeated(data, found)
            for_ever = found.beta if is_monotone else _lasting_bound(repeated, once)
            proofs = [each.prover.obligations("the forced bound") for each in (data, repeated)]
            lasting = {"beta_for_large_n": for_ever and str(for_ever)}
            return _describe(data, found) | lasting, [*proofs[0], *proofs[1]]
    return None


def _data_sets(problem: Problem) -> Iterator[Point]:
    for entry, size in ((1, 1), (1, 2), (2, 4), (4, 20), (100, 1000)):
        low, high = problem.extreme_labels(Fraction(size))
        rows = [(Fraction(entry), high or low)] * 2
        if problem.has_intercept:  # which would fit equal rows by itself
            rows = [(Fraction(entry), high), (Fraction(-entry), low)]
        X, y = tuple((x,) for x, _ in rows), tuple(_first_task(problem, label) for _, label in rows)
        yield origin(problem, X, y)


def _first_task(problem: Problem, label: Fraction) -> Any:
    return (label, *[Fraction(0)] * (problem.tasks - 1)) if problem.tasks > 1 else label


def _bound_on(data: FixedData, theorem: str) -> Bound | None:
    best = _good_candidate(data)
    if best is None or not any(per_task(best.w[0])):
        return None
    probe, beta = _best_probe(data, theorem, best)
    if beta <= 0:
        return None
    for candidate in roundings(best):
        exact = _gap(data.problem, probe, candidate, data.settings)
        if (
            exact > 0
            and _looks_optimal(data, candidate)
            and data.is_optimal(candidate, _QUERY_EFFORT)
        ):
            return Bound(candidate, probe, exact, is_optimum=True)
    # The optimum is irrational. Every optimum must still be far enough from 0.
    lower = _fraction_of(beta)
    if _all_optima_exceed(data, best, probe, lower):
        return Bound(best, probe, lower, is_optimum=False)
    return None


def _fraction_of(beta: Fraction) -> Fraction:
    return (beta / 3).limit_denominator(4) or beta / 3


def _looks_optimal(data: FixedData, point: Point) -> bool:
    """A quick test that spares z3 the candidates which a small step improves."""
    score = score_or_infinity(data.problem, point, data.settings)
    nearby = (point._replace(w=(_scaled(point.w[0], 1 + step),)) for step in (_NUDGE, -_NUDGE))
    scores = (score_or_infinity(data.problem, other, data.settings) for other in nearby)
    return is_lower(score, math.inf) and not any(is_lower(other, score) for other in scores)


def _scaled(weight: Any, factor: Fraction) -> Any:
    return tuple(factor * part for part in weight) if isinstance(weight, tuple) else factor * weight


def _is_feasible(data: FixedData, point: Point) -> bool:
    return is_lower(score_or_infinity(data.problem, point, data.settings), math.inf)


def _good_candidate(data: FixedData) -> Point | None:
    start: Point | bool = data.point
    if not _is_feasible(data, data.point):
        start = data.find(
            [data.unknown.is_feasible()], lambda p: _is_feasible(data, p), _QUERY_EFFORT
        )
    if not isinstance(start, Point):
        return None
    return descend(data.problem, start, data.settings, data.prover.budget)


def _best_probe(data: FixedData, theorem: str, best: Point) -> tuple[Probe, Fraction]:
    """The test point is no larger than the data: a bigger one would inflate the bound."""
    problem, size = data.problem, data.point.X[0][0]
    labels = [zero_like(best.y[0])]
    if theorem in ("sharp2", "intercept"):
        labels = list(filter(problem.is_label, problem.labels or (Fraction(0), *best.y)))
    probes = [Probe(theorem, x, label) for x, label in product((size, -size), labels)]
    gaps = [_gap(problem, probe, best, data.settings) for probe in probes]
    return probes[gaps.index(max(gaps))], max(gaps)


def _gap(problem: Problem, probe: Probe, point: Point, settings: ParameterValues) -> Fraction:
    """The theorem's bound if the point is optimal, rounded down where it is irrational."""
    try:
        used, unused = (
            problem.loss_of(probe.label, predict((x,), point.w, point.intercept), settings)
            for x in (probe.x, Fraction(0))
        )
        gap = used - unused
        if probe.theorem == "intercept":
            gap = gap * Fraction(reals.sign(gap), 2)
        return min(reals.bounds(gap, bits=10)[0], _LARGEST_SHOWN)
    except ArithmeticError:
        return Fraction(0)


def _unknown_gap(data: FixedData, probe: Probe) -> Term:
    situation, label = data.unknown, [numeral(number) for number in per_task(probe.label)]
    used, unused = (
        situation.for_loss(label, situation.predictions({situation.features[0]: numeral(x)})).value(
            data.problem.loss
        )
        for x in (probe.x, Fraction(0))
    )
    return simplified(
        absolute(used - unused) / 2 if probe.theorem == "intercept" else used - unused
    )


def _all_optima_exceed(data: FixedData, point: Point, probe: Probe, beta: Fraction) -> bool:
    """And that there is an optimum, or this would be empty talk."""
    is_close_rival = z3.And(data.could_match(point), _unknown_gap(data, probe) < numeral(beta))
    if not data.is_impossible(z3.Or(is_close_rival, data.excludes(point)), effort=_QUERY_EFFORT):
        return False
    problem, budget = data.problem, data.prover.budget
    if prove_defined(problem, budget) and prove_minimiser_exists(problem, budget):
        return True
    return is_attained(data, point, _QUERY_EFFORT)


def _describe(data: FixedData, bound: Bound) -> dict[str, Any]:
    point, probe, beta, is_optimum = bound
    test = to_json(Point(((probe.x,),), (probe.label,), ()))
    return {
        **to_json(point),
        "params": data.problem.settings_json(data.settings, 1),
        "is_optimum": is_optimum,
        "test": {"x": test["X"][0], "y": test["y"][0]},
        "theorem": probe.theorem,
        "beta": str(beta),
    }


def _repeated(data: FixedData, bound: Bound) -> tuple[FixedData, Bound]:
    """The same with each distinct row repeated any number of times."""
    point = bound.point
    rows = dict.fromkeys(zip(point.X, point.y, strict=True))
    once = point._replace(X=tuple(row for row, _ in rows), y=tuple(label for _, label in rows))
    repeated = FixedData(data.problem, once, data.settings, data.prover.budget, 2 // len(rows))
    return repeated, bound._replace(point=once)


def _lasting_bound(repeated: FixedData, bound: Bound) -> Fraction | None:
    weaker = bound._replace(beta=_fraction_of(bound.beta))
    return next((each.beta for each in (bound, weaker) if _is_forced(repeated, each)), None)


def _is_forced(data: FixedData, bound: Bound) -> bool:
    point, probe, beta, _ = bound
    if _gap(data.problem, probe, point, data.settings) >= beta and data.is_optimal(
        point, _QUERY_EFFORT
    ):
        return True
    return _all_optima_exceed(data, point, probe, beta)


def replay_bound(problem: Problem, saved: Any, is_monotone: bool, budget: Budget) -> Replay:
    """Derive a saved bound again from its data, with new queries."""
    settings, point = (
        read_settings(problem, saved),
        read_point(saved, problem.tasks, "", problem.group_size),
    )
    test = saved.get("test") if isinstance(saved.get("test"), dict) else {}
    at = read_point(
        {"X": [test.get("x")], "y": [test.get("y")], "w": [test.get("y")]}, problem.tasks
    )
    probe, beta = Probe(saved["theorem"], at.X[0][0], at.y[0]), rational(saved.get("beta"))
    needs_zero = probe.theorem not in ("sharp2", "intercept")
    is_allowed = is_zero(probe.label) if needs_zero else problem.is_label(probe.label)
    if len(point.X) != 2 or len(point.w) != 1 or not is_allowed:
        return Replay(False, "the theorem does not speak of this data and test point")
    if fault := first_fault(problem, [point], settings):
        return Replay(False, fault)
    lasting = rational(saved.get("beta_for_large_n") or 0)
    if max(beta, lasting) > (most := _gap(problem, probe, point, settings)):
        return Replay(False, f"this data forces no more than β ≥ {most}")
    data, bound = FixedData(problem, point, settings, budget), Bound(point, probe, beta, False)
    if saved.get("is_optimum") and not _looks_optimal(data, point):
        return Replay(False, "w is not optimal")
    stands = _is_forced(data, bound)
    if stands and lasting and not (is_monotone and lasting <= beta):
        stands = _is_forced(*_repeated(data, bound._replace(beta=lasting)))
    return (
        Replay(True, f"z3 derived β ≥ {beta} again")
        if stands
        else Replay(None, "z3 did not derive it")
    )


# Which theorems apply to an objective, and what they say about it.

CAVEAT = " That does not show that it is stable."
_EFFORT = 8.0
# Every theorem has a sharp form here, which needs less and gives the same bound.
_SHARP = ("sharp1", "sharp2", "group-sharp", "intercept")
_MONOTONE = {"sharp1": "pme-monotone", "sharp2": "pme-monotone-2ii"}
_WITH_DISTANCE = ("theorem1", "sharp1", "group", "group-sharp")


@dataclass(frozen=True)
class Conclusion:
    """`status` is "proved", "conditional" or "none". `bound` is a concrete lower bound on β."""

    theorems: tuple[str, ...]
    status: str
    text: str
    assumes: tuple[str, ...] = ()
    bound: dict[str, Any] | None = None
    obligations: tuple[Obligation, ...] = field(default=(), repr=False, compare=False)

    def record(self) -> ConclusionRecord:
        return ConclusionRecord(
            theorems=list(self.theorems),
            assumes=list(self.assumes),
            status=self.status,
            text=self.text,
            bound=self.bound,
        )


def no_conclusion(why: str, *, is_settled: bool = False) -> Conclusion:
    start = "No theorem applies" if is_settled else "No theorem is known to apply"
    return Conclusion((), "none", f"{start}: {why}.{CAVEAT}")


@cache
def _needs(theorem: str, is_formula: bool = True) -> list[str]:
    """The conditions that the kernel saw the theorem use.

    Its other hypotheses always hold here: an objective's order is transitive, and a loss of the
    prediction meets (a) and (b).
    """
    names = CONDITIONS if is_formula else (*CONDITIONS, *OF_ANY_ORDER)
    return [name for name in names if name in recorded_hypotheses()[theorem]]


def conclude(
    problem: Problem, verdicts: Mapping[str, Verdict], budget: Budget, *, is_formula: bool = True
) -> Conclusion:
    """For an order that is no formula, `problem` has only its loss and its labels."""
    needs = partial(_needs, is_formula=is_formula)

    def meets(theorem: str, *statuses: Status) -> bool:
        return all(
            name in verdicts and verdicts[name].status in statuses for name in needs(theorem)
        )

    in_setting = _theorems_for_setting(problem)
    possible = [name for name in in_setting if meets(name, Status.PROVED, Status.UNREFUTED)]
    if not possible:
        return _without_hypotheses(problem, [needs(name) for name in in_setting], verdicts)
    try:
        allowed, obligations = _with_side_conditions(problem, possible, budget, is_formula)
    except Stopped as stop:
        return no_conclusion(f"{stop} while checking the loss")
    if not allowed:
        return no_conclusion(_why_not_loss(problem))
    theorems = [name for name in allowed if meets(name, Status.PROVED)] or allowed
    used = [n for n in (*CONDITIONS, *OF_ANY_ORDER) if any(n in needs(each) for each in theorems)]
    assumes = [_holds(name) for name in used if verdicts[name].status != Status.PROVED]
    assumes += [assumption for name in used for assumption in verdicts[name].assumes if is_formula]
    sharp = next(name for name in _SHARP if name in theorems)
    bound, more, amount = (
        _forced(problem, sharp, keeps_error(sharp, verdicts), budget)
        if is_formula
        else (None, [], "A search can only fail to refute those conditions, so this is no proof.")
    )
    names = tuple(dict.fromkeys(name.removesuffix("-sharp") for name in theorems))
    sentences = [_what_applies(names, assumes), *_why_only_sharp(names, verdicts)]
    sentences.append(amount)
    status = "conditional" if assumes else "proved"
    return Conclusion(
        names, status, " ".join(sentences), tuple(assumes), bound, (*obligations, *more)
    )


def _holds(name: str) -> str:
    return f"{TITLES[name]} holds" if name in TITLES else f"the order is {name}"


def _with_side_conditions(
    problem: Problem, theorems: list[str], budget: Budget, is_formula: bool
) -> tuple[list[str], list[Obligation]]:
    is_distance = problem.loss is loss_problem("absolute").loss and problem.is_label(Fraction(0))
    if is_distance and not is_formula:  # There is no proof to export, and nothing to ask z3.
        return theorems, []
    return attempt(partial(_with_fitting_loss, problem, theorems), budget, _EFFORT)


def _forced(
    problem: Problem, theorem: str, is_monotone: bool, budget: Budget
) -> tuple[dict[str, Any] | None, list[Obligation], str]:
    """A concrete bound if there is one, its proofs, and a sentence on it."""
    try:
        forced = attempt(partial(forced_bound, problem, theorem, is_monotone), budget, 2 * _EFFORT)
    except Stopped as stop:
        return None, [], f"That amount may be 0: the search for an optimum ended, {stop}."
    bound, proofs = forced or (None, [])
    return bound, proofs, _what_is_forced(bound, is_monotone)


def keeps_error(sharp: str, verdicts: Mapping[str, Verdict]) -> bool:
    """Whether the pseudo maximal error is proved not to fall with n."""
    proved = {name for name, verdict in verdicts.items() if verdict.status == Status.PROVED}
    return sharp in _MONOTONE and proved.issuperset(_needs(_MONOTONE[sharp]))


def _theorems_for_setting(problem: Problem) -> list[str]:
    if problem.group_size > 1 or problem.classes:
        return []
    if problem.tasks > 1:
        return [] if problem.has_intercept else ["group", "group-sharp"]
    return ["intercept"] if problem.has_intercept else ["theorem1", "theorem2", "sharp1", "sharp2"]


def _with_fitting_loss(
    problem: Problem, theorems: list[str], budget: Budget
) -> tuple[list[str], list[Obligation]]:
    """The side conditions on the loss and the labels, which z3 checks."""
    if not (defined := prove_of_loss(problem, budget)):
        return [], []
    has_zero_label = problem.is_label(Fraction(0))
    if has_zero_label and (proof := prove_of_loss(problem, budget.part(2), _is_distance)):
        return theorems, proof.obligations
    return [name for name in theorems if name not in _WITH_DISTANCE], defined.obligations


def _is_distance(situation: Situation) -> Term:
    label, prediction = situation.loss_arguments["label"], situation.loss_arguments["p"]
    misses = [simplified(a - b) for a, b in zip(label, prediction, strict=True)]
    distance = situation.prover.calculus.length(misses) if len(misses) > 1 else absolute(misses[0])
    return situation.value(situation.prover.problem.loss) == distance


def _without_hypotheses(
    problem: Problem, needs: list[list[str]], verdicts: Mapping[str, Verdict]
) -> Conclusion:
    """`needs` are those of each theorem for this setting."""
    if not needs:
        setting = "feature groups" if problem.group_size > 1 else "several tasks with an intercept"
        setting = "classes" if problem.classes else setting
        return no_conclusion(f"none covers {setting}", is_settled=True)
    needed = [name for name in needs[0] if all(name in each for each in needs)]
    failed = [n for n in needed if n in verdicts and verdicts[n].status == Status.REFUTED]
    if not failed:
        return no_conclusion(_why_open(needed, verdicts))
    why = ", and ".join(
        f"{TITLES[n]} fails" if n in ORDER_AXIOMS else f"it is not {TITLES.get(n, n)}"
        for n in failed
    )
    if problem.ranges:
        why += " somewhere in the range"
    return no_conclusion(why, is_settled=True)


def _why_open(needed: list[str], verdicts: Mapping[str, Verdict]) -> str:
    undecided = [n for n in needed if n in verdicts and verdicts[n].status == Status.UNKNOWN]
    unchecked = [n for n in needed if n not in verdicts]
    clauses = []
    for names, of_one, of_several in (
        (undecided, "is undecided", "are undecided"),
        (unchecked, "was not checked", "were not checked"),
    ):
        if names:
            titles = _listed([TITLES.get(name, name) for name in names])
            clauses.append(f"{titles} {of_several if len(names) > 1 else of_one}")
    return ", and ".join(clauses)


def _why_not_loss(problem: Problem) -> str:
    if problem.tasks > 1:
        return "group needs the loss norm2(y - p), and 0 among the labels"
    return "the loss was not shown to be defined for every label and prediction"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _what_applies(names: tuple[str, ...], assumes: list[str]) -> str:
    listed = _listed(names)
    start = f"If {_listed(assumes)}, then the" if assumes else "The"
    subject = f"theorems {listed} apply" if len(names) > 1 else f"theorem {listed} applies"
    return (
        f"{start} {subject}: once each column is doubled, "
        "one row can change an optimum's loss by "
        f"{'half ' if 'intercept' in names else ''}as much as setting every weight to 0 would."
    )


def _why_only_sharp(names: tuple[str, ...], verdicts: Mapping[str, Verdict]) -> list[str]:
    failed = [
        f"{theorem} needs {TITLES[axiom]}"
        for theorem, sharp, axiom in (("theorem1", "sharp1", "1ii"), ("theorem2", "sharp2", "2ii"))
        if sharp in names and axiom in verdicts and verdicts[axiom].status == Status.REFUTED
    ]
    if not failed:
        return []
    verb = "fail" if len(failed) > 1 else "fails"
    return [f"The paper's {' and '.join(failed)}, which {verb}; the sharp proofs add no row."]


def _what_is_forced(bound: Mapping[str, Any] | None, is_monotone: bool) -> str:
    if bound is None:
        return "No non-zero optimum was certified, so that amount may be 0."
    data = ", ".join(f"{key} = {_plain(bound[key])}" for key in ("X", "y"))
    data += "".join(f", {name} = {value}" for name, value in bound["params"].items())
    candidate = f"w = {_plain(bound['w'])}"
    if "intercept" in bound:
        candidate += f" with intercept {bound['intercept']}"
    found = f"{candidate} is optimal" if bound["is_optimum"] else "every optimum is far from 0"
    test = f"x = {_plain(bound['test']['x'])}, y = {_plain(bound['test']['y'])}"
    text = f"On {data}, {found}, which forces β ≥ {bound['beta']} at n = 2 (test point {test})."
    if is_monotone:
        return f"{text} By {_MONOTONE[bound['theorem']]}, β does not vanish with n."
    if lasting := bound["beta_for_large_n"]:
        return f"{text} Repeating the rows keeps β ≥ {lasting}, so it does not vanish with n."
    return f"{text} Nothing was shown for larger n."


def _plain(value: Any) -> str:
    return f"[{', '.join(map(_plain, value))}]" if isinstance(value, list) else str(value)
