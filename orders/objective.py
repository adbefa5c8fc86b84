"""An algorithm given by the objective that it minimises."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from orders.formula import kernels
from orders.formula.functions import NAMED_LOSSES, RESERVED
from orders.formula.names import Definitions, read_definitions, read_names
from orders.formula.parameters import Parameter, read_label_range, read_parameters
from orders.formula.parse import (
    DATA_NAMES,
    M_FOR_FEATURES,
    M_FOR_ROWS,
    AmbiguousSize,
    Parsed,
    Parser,
    with_m_for_rows,
)
from orders.formula.problem import Problem, Score
from orders.formula.subscripts import without_picks
from orders.formula.syntax import NAME, with_names_replaced
from orders.samples import read_point
from orders.support.errors import InputError, UnknownParameter, shorten
from orders.support.rationals import rationals

MOST_TASKS = 32
CROSS_ENTROPY = "log_sum_exp(p) - sum(y*p)"
Parameters = Mapping[str, object] | Iterable[str]


class Objective:
    """Minimise `formula` over w, subject to the constraints. The text is never run as Python.

    Args:
        formula: for example "sum_squares(X@w - y) + lam*norm1(w)".
        name: what reports and test ids call it. The default is the formula.
        params: a value or a range for each parameter, as {"lam": "1/2", "tau": "0<tau<1"}.
            "v[j]>0" is one number for each feature.
        subject_to: constraints, such as ["X@w == y"]. On vectors they apply to each entry.
        loss: the loss of 2(ii) and of stability, in the label y and the prediction p,
            or one of the names absolute, epsilon, hinge and zero-one.
        labels: the label set, or a range such as "y>=0". The default is all reals.
        tasks: above 1, w and y are matrices with that many columns.
        classes: y is one of that many classes, as a one-hot row, and w has a column for each.
        group_size: above 1, the columns come in blocks of that many, and m counts the blocks.
        let: names of your own for parts of the formula, as {"r": "X@w - y"}.

    These spellings of cvxpy and numpy are refused in `formula`, with both readings or the nearest
    thing that works.

    - `norm(w, p=1)` or `norm(w, "inf")` of a matrix: it could run over all entries, or be the
      operator norm.
    - `cp.power(x, 3)`, `cp.pnorm(x, 0.5)`, unless x is known to be ≥ 0: cvxpy also constrains x to
      be ≥ 0, and numpy does not.
    - `huber(x, delta=1)`: SciPy's is half of cvxpy's.
    - `huber(x, M)` with an `M` that can be negative: cvxpy refuses it.
    - `cp.power(x, 1.0001)`, `cp.norm(x, 1.0001)`: cvxpy rounds the exponent, here to 1.
    - `(a > 0) + (b > 0)`, and `-`, `@`, `diff` or `sign` on comparisons alone, in a text with `np.`
      or a method: numpy computes these on booleans, where `+` is "or", or refuses them. Write
      `1*(a > 0)`.
    - `cp.sum(w >= 0)`, `cp.huber(x, w)`, `cp.norm(w, 3, axis=1)`, `np.linalg.norm(w, "inf")`,
      `np.abs(x=w)`: the library refuses these arguments. The same call with no prefix is accepted,
      as `norm` for numpy's.
    - `A` beside `X`, or `Y` beside `y`: the second name is probably another matrix or vector.
    - The spectral and nuclear norms, other slices, stacking, `tv` of a matrix: formulas have no
      singular values and no indexing.
    - A matrix parameter, a number for each row, or a second variable to fit: formulas have no data
      but `X` and `y`, and fit only the weights and an intercept.

    These spellings of torch and other libraries are refused too.

    - `unsqueeze`, `view(-1, 1)`, `keepdim=True` except across a row's classes, a loss of two
      shapes: torch broadcasts a column against a vector into a matrix. Every vector here is flat,
      so see that yours are.
    - `ignore_index`, and `weight` in the mean of `cross_entropy` or `nll_loss`: torch then divides
      by a sum that depends on the labels. `weight` is read with `reduction="sum"` or `"none"`.
    - `max(dim=1)`: it also returns the places. Write `amax`.
    - `detach`, `item`: training does not minimise a term that they hide.
    - A comparison as the argument of most functions: torch keeps it as a boolean. Write
      `(a > 0).float()`.
    - TensorFlow, Keras and optax: they are not read. The message gives the nearest formula.

    With `classes`, a formula is read as follows, where `Z` stands for `X@W`.

    - `Z[range(n), y]` and `Z[np.arange(n), y]` pick each row's score by its label, as
      `sum(y*Z, axis=1)` does. So does `Z.gather(1, y.unsqueeze(1))`. In a loss, write `p[y]`.
    - In `X@W.T` and `F.linear(X, W)`, `W` has a row for each class, in every term. Reports and
      `value` still have a column for each.
    - Anywhere else `y` is one-hot. A formula that seems to use it as a class's number, as a weight
      of `where(y == 2, 10, 1)` does, is refused.
    - `softmax` and `log_softmax` run across the classes. With SciPy's prefix and no `axis`, they
      run over all entries, as in SciPy.
    - A number for each row spreads over the classes by itself. `keepdims=True`, `[:, None]` and
      `as_column` are accepted for it, unless the column then meets a plain vector.
    """

    def __init__(
        self,
        formula: str,
        *,
        name: str | None = None,
        params: Parameters | None = None,
        subject_to: str | Iterable[str] | None = None,
        loss: str | None = None,
        labels: str | Iterable[object] | None = None,
        tasks: int = 1,
        group_size: int = 1,
        let: Definitions | None = None,
        classes: int | None = None,
    ) -> None:
        if classes is not None:
            check_classes(classes, tasks, labels)
            tasks, labels = classes, (0, 1)
        _check_sizes(tasks, group_size)
        parameters = read_parameters(params)
        for reserved in sorted(parameters.keys() & {*DATA_NAMES, *RESERVED}):
            raise InputError(f"{reserved} has a meaning in formulas. Rename that parameter.")
        constraints = _constraints(subject_to)
        loss = default_loss(tasks, classes) if loss is None else loss
        if isinstance(loss, str) and loss not in parameters:
            loss = NAMED_LOSSES.get(loss, loss)
        definitions = read_definitions(let, parameters)
        picked: Any = without_picks(formula) if classes else formula
        of_loss: Any = without_picks(loss, is_loss=True) if classes else loss

        def parse(defined: Mapping[str, str], declared: Mapping[str, Parameter]) -> Parsed:
            known = {**parameters, **declared}
            reading = read_names(picked, constraints, of_loss, known, {**definitions, **defined})
            return Parser(known, tasks, group_size, bool(classes)).objective(reading)

        as_typed = parse({}, {})
        for_rows = None if "m" in definitions else with_m_for_rows(as_typed, parse)
        self._inferred = M_FOR_ROWS if for_rows else {}
        self._reading, parser, cost, feasible, loss_tree = for_rows or as_typed
        self._weights, self._coefficients = parser.weights, parser.coefficients
        self._has_row_per_task = parser.has_row_per_task
        used = {key: value for key, value in parameters.items() if key in parser.used}
        ranges = {key: value for key, value in used.items() if value.is_range}
        label_range = read_label_range(labels)
        label_set = None if labels is None or label_range else rationals(labels, "labels")
        self._problem = Problem(
            cost,
            feasible,
            loss_tree,
            ranges,
            label_set,
            tasks,
            parser.terms,
            label_range,
            group_size,
            classes,
        )
        self._arguments: dict[str, Any] = {
            "formula": formula,
            "name": formula if name is None else str(name),
            "params": {key: str(value) for key, value in used.items()},
            "subject_to": constraints,
            "loss": loss,
            "labels": str(label_range) if label_range else label_set and tuple(map(str, label_set)),
            "tasks": tasks,
            "group_size": group_size,
            "let": definitions,
            "classes": classes,
        }
        if classes:  # Both follow from it.
            self._arguments |= {"labels": None, "tasks": 1}

    # Read-only, so that a report always describes the trees that were checked.
    formula = property(lambda self: self._arguments["formula"])
    name = property(lambda self: self._arguments["name"])
    params = property(lambda self: dict(self._arguments["params"]), doc="Those in use, as text.")
    subject_to = property(lambda self: self._arguments["subject_to"])
    loss = property(lambda self: self._arguments["loss"])
    labels = property(
        lambda self: self._problem.labels and self._arguments["labels"], doc="A finite set."
    )
    label_range = property(lambda self: self._problem.label_range and self._arguments["labels"])
    group_size = property(lambda self: self._arguments["group_size"])
    tasks = property(lambda self: self._problem.tasks)
    classes = property(lambda self: self._arguments["classes"])
    let = property(lambda self: self._arguments["let"] | self._inferred)

    @classmethod
    def from_sympy(cls, *, loss: Any, penalty: Any = 0, **options: Any) -> "Objective":
        """Sum a loss in the symbols y and p over samples, and a penalty in w over features.

        Other symbols are parameters. `options` are those of the constructor.
        """
        from orders.formula.sympy_expressions import separable_formula

        formula, loss_text = separable_formula(loss, penalty)
        return cls(formula, loss=loss_text, **options)

    @classmethod
    def from_cvxpy(cls, build: Callable[..., Any], **options: Any) -> "Objective":
        """Read the problem that `build(X, y)` returns when X and y are cvxpy parameters.

        Every verdict is about the resulting `formula`.

        A finished `Problem` holds 1/n as a bare number, and stability depends on which it is. So
        `build` is called at 14 sizes, from 1 × 1 up to 100,003 rows and 503 columns. Each number
        must be a constant times powers of n, m, n ± 1, m ± 1 and logs of n and m that fits them
        all, and the formula and each of its parts must have cvxpy's values on random data.

        `build` then runs once more on stand-ins for the sizes, which show how it uses them. If it
        compares or rounds a number that depends on them, as in `max(1e-6, 1/n)`, or passes one to
        code that cannot be followed, it is refused. `cp.maximum(1e-6, 1/n)` is read.

        - The variables are the weights and at most one intercept. Write slack variables out, as
          with `cp.pos`.
        - Constraints that cvxpy adds by itself, for `nonneg=True` or the domain of `log` or
          `power`, are written out.
        - `options` are those of the constructor, without groups. `params` may name further
          arguments of `build`, or its own scalar `cp.Parameter`s, with a value or a range.
        - An argument with one value reaches `build` as a number, and a `cp.Parameter` in an
          exponent is read as its value. Neither is a parameter of the objective: its value is
          written out everywhere, in the loss too. For a bound in terms of an argument, give it a
          range.
        - Otherwise a `cp.Parameter` keeps its value, which must be the same at every size. One
          without a value ranges over its sign and `bounds`.
        """
        from orders.formula.from_cvxpy import read_builder

        given, tasks = read_parameters(options.get("params")), options.get("tasks", 1)
        tasks = options.get("classes") or tasks
        _check_sizes(tasks, options.get("group_size", 1))
        more = _constraints(options.get("subject_to"))
        elsewhere = set(re.findall(NAME, " ".join(map(str, [*more, options.get("loss")]))))
        if options.get("group_size", 1) != 1:  # or m would count columns here, and blocks later
            raise InputError("Feature groups are not read from cvxpy. Write sum(group_norms(w)).")
        read = read_builder(build, given, tasks, elsewhere)
        title = getattr(getattr(build, "func", build), "__name__", "the function")
        options.setdefault("name", f"{title}, as read from cvxpy: verdicts are about this formula")
        params = {**{name: str(each) for name, each in given.items()}, **read.params}
        options.update(params=params, subject_to=[*read.subject_to, *more])
        return _without_parameters(_in_our_names({"formula": read.formula, **options}), read.frozen)

    def replace(self, *, params: Parameters | None = None, **changes: Any) -> "Objective":
        """A copy with some arguments changed. Parameters that are not named keep their values."""
        given = {key: str(value) for key, value in read_parameters(params).items()}
        arguments = {**self._arguments, "params": {**self.params, **given}}
        if self.loss == default_loss(self.tasks, self.classes):
            arguments["loss"] = None
        changed = Objective(**{**arguments, **changes})
        for unused in sorted(given.keys() - changed.params.keys()):
            known = ", ".join(changed.params) or "none"
            raise UnknownParameter(
                f"{self.name} has no parameter {unused}. Its parameters: {known}.", unused
            )
        return changed

    def value(self, X: Any, y: Any, w: Any, intercept: Any = None) -> Score:
        """The exact objective: a Fraction, an irrational that compares exactly, or infinity.

        Raises ArithmeticError where it is undefined, or where a comparison cannot be settled.

        `0**0` is 1. With one entry, `diff` is empty: its sum and norms are 0, and its `max`, `min`
        and `mean` are undefined. `where` evaluates only the branch that it takes, and `and` and
        `or` stop early. A failed constraint makes the objective infinite even if something else is
        undefined.
        """
        for name in self._problem.ranges:
            raise InputError(f"{name} is a range. Pick a value with replace(params=...).")
        if self._problem.has_intercept != (intercept is not None):
            raise InputError("Give an intercept if, and only if, the objective has one.")
        point = read_point(
            {"X": X, "y": y, "w": w, "intercept": intercept}, self.tasks, "", self.group_size
        )
        return self._problem.score(point, {})

    def to_json(self) -> dict[str, Any]:
        """The constructor's arguments: `Objective(**objective.to_json())` is a copy."""
        lists = {
            "subject_to": list(self.subject_to),
            "labels": self.label_range or (self.labels and list(self.labels)),
        }
        fields = {**self._arguments, "params": self.params, "let": self.let, **lists}
        unsaid: Any = (("group_size", 1), ("let", {}), ("classes", None))
        return {k: v for k, v in fields.items() if (k, v) not in unsaid}

    def __reduce__(self) -> tuple[Any, ...]:
        return read_objective, (self.to_json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Objective) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.formula)

    def __repr__(self) -> str:
        defaults = {
            "name": self.formula,
            "loss": default_loss(self.tasks, self.classes),
            "tasks": 1,
        }
        shown = [
            f"{key}={value!r}"
            for key, value in self.to_json().items()
            if key != "formula" and value and value != defaults.get(key)
        ]
        return f"Objective({', '.join([repr(self.formula), *shown])})"


def problem_of(objective: Objective) -> Problem:
    """The trees behind an objective. They are internal, and so not an attribute."""
    return objective._problem


def readings_of(objective: Objective) -> list[str]:
    """What was inferred from a name, for the first lines of a report."""
    notes = list(objective._reading.notes)
    if objective._inferred:
        notes.append("m is the number of rows")
    if objective._has_row_per_task:
        each = "class" if objective.classes else "task"
        notes.append(
            f"{objective._weights} has a row for each {each}, and the weights that are printed or "
            "given are its transpose"
        )
    if is_kernel_machine(objective):
        notes.append(kernels.NOTE)
    return notes


def is_kernel_machine(objective: Objective) -> bool:
    return objective._coefficients is not None


def written_out(objective: Objective) -> Objective:
    """The same objective in our own names, so that its text can be changed."""
    formula, constraints, loss, _ = objective._reading
    if (formula, constraints, loss) == (objective.formula, objective.subject_to, objective.loss):
        return objective
    texts = {"formula": formula, "subject_to": constraints, "loss": loss, "let": None}
    return _in_our_names(objective.to_json() | texts)


def _in_our_names(arguments: Mapping[str, Any]) -> Objective:
    """For a text that we wrote or saved, in which m counts the features unless it is defined."""
    with suppress(AmbiguousSize):
        if not (objective := Objective(**arguments))._inferred:
            return objective
    definitions = read_definitions(arguments.get("let"), ())
    return Objective(**{**arguments, "let": definitions | M_FOR_FEATURES})


def cost_text(objective: Objective) -> tuple[str, str]:
    """The formula without any Minimize around it, and its spelling of ‖w‖²: to add terms to."""
    formula, a = objective._reading.formula, objective._coefficients
    goal = re.fullmatch(r"\s*(?:\w+\s*\.\s*)?(Min|Max)imize\s*\((.*)\)\s*", formula, re.S)
    text = formula if not goal else goal[2] if goal[1] == "Min" else f"-({goal[2]})"
    return text, f"({a}@K@{a})" if a else f"sum_squares({objective._weights})"


def _without_parameters(objective: Objective, values: Mapping[str, str]) -> Objective:
    """Their values are written out. A name left in one place would change without the others."""
    numbers = {name: text if text.isdigit() else f"({text})" for name, text in values.items()}
    formula, loss, *constraints = (
        with_names_replaced(text, numbers)
        for text in (objective.formula, objective.loss, *objective.subject_to)
    )
    return objective.replace(formula=formula, loss=loss, subject_to=constraints)


def read_objective(saved: object) -> Objective:
    """An objective from the JSON of a saved file."""
    if not isinstance(saved, Mapping) or "formula" not in saved:
        raise InputError("The saved objective is missing or malformed. Save the file again.")
    keys = (
        "formula",
        "name",
        "params",
        "subject_to",
        "loss",
        "labels",
        "tasks",
        "group_size",
        "let",
        "classes",
    )
    return _in_our_names({key: saved[key] for key in keys if key in saved})


def default_loss(tasks: int, classes: int | None = None) -> str:
    if classes:  # Scores mean something only up to a common shift.
        return CROSS_ENTROPY
    return "abs(y - p)" if tasks == 1 else "norm2(y - p)"


def _check_sizes(tasks: object, group_size: object) -> None:
    for name, size in (("tasks", tasks), ("The group size", group_size)):
        if type(size) is not int or not 1 <= size <= MOST_TASKS:
            raise InputError(f"{name} must be from 1 to {MOST_TASKS}, not {shorten(size)}.")
    if 1 not in (tasks, group_size):
        raise InputError("Feature groups and several tasks cannot be combined. Keep one.")


def check_classes(classes: object, tasks: object, labels: object) -> None:
    if type(classes) is not int or not 2 <= classes <= MOST_TASKS:
        raise InputError(f"classes must be from 2 to {MOST_TASKS}, not {shorten(classes)}.")
    if labels is not None or tasks not in (1, classes):
        raise InputError("With classes, a label is a one-hot row. Give no labels and no tasks.")


def _constraints(subject_to: object) -> tuple[str, ...]:
    if subject_to is None or isinstance(subject_to, str):
        return () if subject_to is None else (subject_to,)
    if not isinstance(subject_to, Iterable):
        raise InputError("Give the constraints as a list of text, such as ['w >= 0'].")
    return tuple(subject_to)


def loss_problem(loss: str) -> Problem:
    """A loss on its own, for one task."""
    return problem_of(Objective("0", loss=loss))
