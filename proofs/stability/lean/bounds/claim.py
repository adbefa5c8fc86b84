"""What a `stable` verdict says in Lean: the checked goals, with names for their parts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from orders.objective import is_kernel_machine
from proofs.export.lean.text import docstring, unused_name, wrapped
from proofs.stability.checker.bounds.certificate import VALUE, VANISHES
from proofs.stability.checker.bounds.claims import (
    BOUND,
    CHANGES,
    FEASIBLE,
    FIT,
    LARGEST_LOSS,
    LOWER,
    MEASURES,
    POSITIVE,
    REFIT,
    Change,
    Goal,
    at,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, TRUE, N, at_most
from proofs.stability.checker.bounds.terms import VARIABLES, Term, make, substitute, subterms
from proofs.stability.lean.bounds.notation import applied, coordinate
from proofs.stability.lean.statement import KERNEL, defined_names, library
from proofs.stability.lean.terms import Term as Lean
from proofs.stability.lean.terms import call
from proofs.stability.proved import Proved

# Terms as the statement spells them, for a person to read.

SPELLINGS = {"data": "S", "other": "S'"}


def readable(term: Term, named: Mapping[Term, Lean]) -> Lean:
    """`named` has the constants, and the terms that have a definition."""
    if term in named:
        return named[term]
    if term.head in ("number", "index"):
        return Lean(str(term.value))
    if term.head in VARIABLES or term.head == "batch":
        return Lean(SPELLINGS.get(term.head, term.head))
    parts = [readable(each, named) for each in term.arguments]
    if term.head in ("less", "at_most", "equal") and all(map(_is_bare, term.arguments)):
        parts[0] = call(":", parts[0])  # Lean would take them for whole numbers.
    return _applied(term.head, parts)


def _is_bare(term: Term) -> bool:
    if term.head in ("add", "sub", "mul", "div", "neg", "pow"):
        return all(map(_is_bare, term.arguments))
    return term.head in ("number", "index")


def abstracted(variables: str, body: Lean) -> Lean:
    """`fun u => f u` is `f`."""
    is_named = body.head in ("objective", "Feasible") and body.arguments[-1] == Lean(variables)
    return Lean(body.head, body.arguments[:-1]) if is_named else call("fun", variables, body)


def _is_product(entry: Lean) -> bool:
    """Of a row's features and a point's weights."""
    factors = [(each.head, each.arguments[1:]) for each in entry.arguments]
    return entry.head == "*" and factors == [(each, (Lean("j"),)) for each in ("r.x", "u.w")]


def _applied(head: str, parts: Sequence[Lean]) -> Lean:
    if head == "sum" and _is_product(*parts):
        return call("dot", *(Lean(f.head, f.arguments[:1]) for f in parts[0].arguments))
    if head == "sum":
        return call("∑", "j < m", *parts)
    if head == "total":
        return call("∑", f"r ∈ {parts[0].closed}", parts[1])
    if head == "m":
        return call("real", "m")
    if head == "always":
        return call("∀", "u : Weights m", *parts)
    if head in ("convex_set", "affine"):  # Nothing else need say what their points are.
        return call(f"{head} (α := Weights m)", *(abstracted("u", each) for each in parts))
    if head == "not":
        is_equation = parts[0].head == "="
        return call("≠", *parts[0].arguments) if is_equation else call("Not", *parts)
    return coordinate(head, parts) or applied(head, parts, lambda v, b: abstracted(" ".join(v), b))


# What a `stable` verdict says in Lean: the checked goals, with names for their parts.

MEANINGS = library("bounds/meanings.lean")
HOLE = make("hole")
_SENSITIVITIES = {f"{a} {b}": (a, b) for a in MEASURES for b in CHANGES}
_TYPES = {"point": "Weights m", "row": "Example m", "data": "List (Example m)", "real": "ℝ"}
_OURS = """Allowed Defined Example Feasible Fin List Nat Not S Verdict Weights bound inner loss m
    minus moved objective origin training loss_remove loss_replace weights_remove weights_replace
    by_expanding multiply_out"""  # The library makes keywords of the last two.
_OF_AN_ALGORITHM = ("minimises", "nearly_minimises", "stationary")
_ABOUT = """\
For any number m of features, and all values of the constants in their ranges, the bound tends to \
0 as n grows. S is any data set of allowed rows, and S' is S with some rows removed or replaced. \
Between the outputs on S and on S', the test loss at any allowed row r moves by at most the bound. \
The same goes for each sensitivity that is defined above."""


class Variable(NamedTuple):
    name: str


class Conclusion(NamedTuple):
    name: str
    goal: Goal
    step: Step


class Hypothesis(NamedTuple):
    claim: Term


Part = Variable | Hypothesis | Conclusion
# What follows each part. Goals that begin alike share their variables and hypotheses.
Outline = list[tuple[Part, "Outline"]]


class _AnySize(Change):
    """It leaves a hole for the number of rows of the changed data."""

    @property
    def rows(self) -> Term:
        return HOLE


class Claim:
    """The steps have variables for the number of rows and of steps. The statement has neither."""

    def __init__(self, proved: Proved) -> None:
        self.proved, self.claims = proved, proved.checked.claims
        self.setting = setting = self.claims.setting
        self.constants = self._names()
        self.definitions: list[str] = []
        self._folded: dict[Term, Lean] = {}
        self._values = {"n": make("rows", DATA)}
        if self.claims.is_stopped:
            self._values["steps"] = substitute(setting.formulas["steps"], self._values)
        self.outline: Outline = []
        for each in self._conclusions():
            _insert(self.outline, [*self._path(each), each])
        self._define_problem()
        self._bounds = {name: self._define_bound(name) for name in self._stated()}

    def _names(self) -> dict[Term, str]:
        """No name of the user's may hide one that the statement refers to."""
        taken, found = {*_OURS.split(), *VARIABLES, *defined_names(MEANINGS)}, {}
        setting = self.setting
        named = subterms(setting.objective, setting.loss, setting.feasible, *setting.ranges)
        for each in (term for term in named if term.head in ("symbol", "vector")):
            found[each] = unused_name(self.proved.symbols.spelling_of(each.value), taken)
            taken.add(found[each])
        return found

    def _stated(self) -> list[str]:
        return [name for name in (BOUND, *_SENSITIVITIES) if name in self.proved.checked.stated]

    def _conclusions(self) -> list[Conclusion]:
        """Those that need no data come first, and those that need two data sets last."""
        found = [
            Conclusion(name, *shown)
            for name, shown in self.proved.checked.shown.items()
            if name not in (LOWER, LARGEST_LOSS, POSITIVE, FEASIBLE)
            and not name.startswith(("example", VALUE))
        ]
        return sorted(found, key=lambda each: (each.name != VANISHES, len(self._data_sets(each))))

    def _data_sets(self, conclusion: Conclusion) -> set[str]:
        return {name for each in conclusion.goal.givens for name in each.free} & {*SPELLINGS}

    def _path(self, conclusion: Conclusion) -> Iterator[Part]:
        """The givens that the statement must spell out, each after its variables."""
        settled = {*self.claims.constants, *self.setting.geometry}
        givens = [each for each in conclusion.goal.givens if each not in settled]
        givens = [each for each in dict.fromkeys(givens) if not is_count(each)]
        if any(is_minimum(each) and each is not at_most(1, N) for each in givens):
            givens = [each for each in givens if each is not at_most(1, N)]
        if any("n" in each.free for each in givens):
            givens.append(make("every", DATA, self.setting.allowed))
        rank = {make("every", DATA, self.setting.allowed): -1, self.setting.allowed: 1}
        bound = set[str]()
        for each in (*sorted(dict.fromkeys(givens), key=lambda e: rank.get(e, 0)), None):
            free = self.instance(each or conclusion.goal.claim).free - bound
            yield from (Variable(name) for name in VARIABLES if name in free)
            bound |= free
            yield from [Hypothesis(each)] if each else []

    def instance(self, term: Term) -> Term:
        return substitute(term, self._values)

    def with_hole(self, claim: Term, *, is_changed: bool) -> Term | None:
        """For a claim about the algorithm on the changed data, with a hole for its rows."""
        is_output = claim.head in _OF_AN_ALGORITHM and claim.arguments[-1] is REFIT
        if not (is_output or (is_changed and claim.head in ("attained", "apart"))):
            return None
        first, _, *rest = claim.arguments
        return self.instance(make(claim.head, first, self._changed(), *rest))

    def _changed(self) -> Term:
        change = _AnySize(0, 0)
        is_stopped = self.claims.is_stopped
        return self.claims.run(change) if is_stopped else change.after(self.setting.objective)

    def _define(self, about: str, name: str, signature: str, body: Term) -> list[str]:
        """Returns its name and its first arguments, which are the constants that it has."""
        own = set(subterms(body))
        used = [each for each in self.constants if each in own]
        size = [] if signature.startswith("(m ") else ["{m : Nat}"]
        head = " ".join(["def", name, *size, *self.binders(used), signature, ":="])
        text = self._run(body) if body.head == "run" else wrapped(str(self._spelled(body)), 2)
        self.definitions.append(f"{docstring(about)}{wrapped(head)}\n{text}")
        return [name, *(self.constants[each] for each in used)]

    def _run(self, run: Term) -> str:
        fields = ("draws", "loss", "feasible", "penalty", "size", "steps")
        values = (str(each) for each in self._spelled(run).arguments)
        lines = (wrapped(f"{k} := {v}", 4) for k, v in zip(fields, values, strict=True))
        return "  {\n" + "\n".join(lines) + " }"

    def binders(self, constants: Sequence[Term]) -> list[str]:
        groups = (
            (" ".join(self.constants[each] for each in constants if each.head == head), kind)
            for head, kind in (("symbol", "ℝ"), ("vector", "Vec m"))
        )
        return [f"({names} : {kind})" for names, kind in groups if names]

    def _define_problem(self) -> None:
        setting = self.setting
        self.definitions.append(self._types())
        objective = self.instance(setting.objective)
        name = self._define(self._about(), "objective", self._signature("data u", "ℝ"), objective)
        folded, self._on_other = {objective: call(*name, "S", "u")}, call(*name, "S'", "u")
        if setting.feasible is not TRUE:
            about = f"Subject to {', '.join(self.proved.objective.subject_to)}"
            name = self._define(about, "Feasible", self._signature("u", "Prop"), setting.feasible)
            folded[setting.feasible] = call(*name, "u")
        folded |= self._define_loss()
        about = "The rows that the verdict is about, to train on and to test on."
        name = self._define(about, "Allowed", self._signature("r", "Prop"), setting.allowed)
        # A loss that is a mere constant may also stand where no point is at hand.
        self._folded = {k: v for k, v in folded.items() if k.free & {"u", "fit", "refit"}}
        self._folded[setting.allowed] = call(*name, "r")
        if shown := self.proved.checked.shown.get("defined"):
            self._define_domain(self.instance(shown[0].claim))
        if self.claims.is_stopped:
            self._define_training()

    def _signature(self, variables: str, kind: str) -> str:
        return " ".join([*map(self._binder, variables.split()), ":", kind])

    def _define_loss(self) -> dict[Term, Lean]:
        loss, about = self.setting.loss, f"The test loss: {self.proved.objective.loss}"
        rows = [call("rows", "S")] if "n" in loss.free else []
        name = self._define(about, "loss", self._signature("n r u" if rows else "r u", "ℝ"), loss)
        return {self.instance(at(loss, e)): call(*name, *rows, "r", e.head) for e in (FIT, REFIT)}

    def _define_domain(self, body: Term) -> None:
        about = "No divisor is 0, and each root and logarithm has its argument in its domain."
        free = [each for each in ("data", "r", "u") if each in body.free]
        name, *constants = self._define(
            about, "Defined", self._signature(" ".join(free), "Prop"), body
        )
        given = [SPELLINGS.get(each, each) for each in free] or ["(m := m)"]
        self._folded[body] = call(name, *constants, *given)

    def _define_training(self) -> None:
        about = "The run on the data S. Its steps are those for n rows."
        own = substitute(self._changed(), {"other": DATA, "hole": make("rows", DATA)})
        signature = "(S : List (Example m)) (n : ℝ) : Run (Example m) (Weights m)"
        name = self._define(about, "training", signature, self.claims.with_steps(own))
        self._folded[self.instance(self.claims.run())] = call(*name, "S", call("rows", "S"))
        self._on_other = call(*name, "S'", call("rows", "S"))

    def _types(self) -> str:
        setting = self.setting
        row = f"Datum m {len(setting.features)} {len(setting.labels)}"
        point = f"Point m {len(setting.weights)} {len(setting.offsets)}"
        return f"abbrev Example (m : Nat) := {row}\nabbrev Weights (m : Nat) := {point}"

    def _about(self) -> str:
        given = self.proved.objective
        names = {term.value: name for term, name in self.constants.items()}
        fixed = [f"{k} = {v}" for k, v in given.params.items() if k not in names]
        renamed = [f"{k} is spelled {names[k]}" for k in given.params if names.get(k, k) != k]
        notes = f"\nHere {', '.join(fixed + renamed)}." if fixed or renamed else ""
        return given.formula + notes + (f"\n{KERNEL}" if is_kernel_machine(given) else "")

    def _define_bound(self, goal: str) -> list[str]:
        about, name = "The bound on βₙ", "bound"
        if goal != BOUND:
            measure, change = _SENSITIVITIES[goal]
            rows = self.proved.scope.rows
            changed = "a row" if rows == 1 else f"{rows} rows"
            about = f"How far the {measure} can move if you {change} {changed}"
            name = f"{measure}_{change}"
        body = self.claims.with_steps(self.proved.checked.stated[goal])
        value = self.proved.symbols.text(self.proved.symbols.expression(body))
        folded, self._folded = self._folded, {}
        found = self._define(f"{about}: {value}", name, "(m : Nat) (n : ℝ) : ℝ", body)
        self._folded = folded
        return found

    def _spelled(self, term: Term) -> Lean:
        return readable(term, {k: Lean(v) for k, v in self.constants.items()} | self._folded)

    def _said(self, claim: Term, *, is_changed: bool = False) -> Lean:
        found = self._spelled(self.instance(claim))
        if self.with_hole(claim, is_changed=is_changed) is None:
            return found
        first, _, *rest = found.arguments
        is_run = claim.head == "apart"
        other = self._on_other if is_run else abstracted("u", self._on_other)
        return call(found.head, first, other, *rest)

    def _concluded(self, conclusion: Conclusion) -> Lean:
        if conclusion.name == VANISHES:
            return call("vanishes", call(*self._bounds[BOUND], "m"))
        found = self._said(conclusion.goal.claim, is_changed=changes_data(conclusion.goal))
        if conclusion.name not in self._bounds:
            return found
        bound = call(*self._bounds[conclusion.name], "m", call("rows", "S"))
        return call(found.head, *found.arguments[:-1], bound)

    def _binder(self, name: str) -> str:
        return f"({SPELLINGS.get(name, name)} : {_TYPES[VARIABLES[name]]})"

    def _lines(self, outline: Outline, indent: int, start: str = "") -> str:
        """A chain of variables and hypotheses is one paragraph, and what forks is indented."""
        if len(outline) > 1:
            parts = [self._conjunct(each, indent + 2 * bool(start)) for each in outline]
            return (wrapped(start.strip(), indent) + "\n") * bool(start) + " ∧\n".join(parts)
        ((part, rest),) = outline
        if isinstance(part, Conclusion):
            return wrapped(f"{start}{self._concluded(part)}", indent)
        if isinstance(part, Variable):
            return self._lines(rest, indent, f"{start}∀ {self._binder(part.name)}, ")
        return self._lines(rest, indent, f"{start}{_as_hypothesis(self._said(part.claim))} → ")

    def _conjunct(self, branch: tuple[Part, Outline], indent: int) -> str:
        part, lines = branch[0], self._lines([branch], indent)
        if isinstance(part, Conclusion) and self._concluded(part).head not in ("∧", "∨", "→", "∀"):
            return lines
        return f"{' ' * indent}({lines.lstrip()})"

    @property
    def verdict(self) -> str:
        ranges = (f"{_as_hypothesis(self._spelled(each))} →" for each in self.setting.ranges)
        head = f"∀ {' '.join(['(m : Nat)', *self.binders([*self.constants])])}, {' '.join(ranges)}"
        lines = ["def Verdict : Prop :=", wrapped(head, 2), self._lines(self.outline, 2)]
        return docstring(_ABOUT) + "\n".join(lines)


def is_count(given: Term) -> bool:
    """That a data set has so many rows."""
    return given.head == "equal" and given.arguments[0].head == "rows"


def is_minimum(given: Term) -> bool:
    """That there are at least so many rows."""
    return (
        given.head == "at_most" and given.arguments[1] is N and given.arguments[0].head == "number"
    )


def changes_data(goal: Goal) -> bool:
    return any(each.head == "differ" for each in goal.givens)


def _insert(outline: Outline, path: Sequence[Part]) -> None:
    for part in path:
        if not (same := [rest for each, rest in outline if each == part]):
            outline.append((part, []))
        outline = same[0] if same else outline[-1][1]


def _as_hypothesis(claim: Lean) -> str:
    return f"({claim})" if claim.head in ("∀", "→") else str(claim)
