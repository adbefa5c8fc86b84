"""The script that reproduces a violation, with its objective written in numpy."""

import ast
import inspect
import random
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from orders.fitting import settings
from orders.fitting.estimator import fitted_names
from orders.fitting.fits import PLAINLY, Feed, Fit, FitFailed, as_stated
from orders.fitting.model_source import model_source
from orders.formula.atoms import ALONG_AXIS, ATOMS
from orders.formula.problem import Problem
from orders.formula.tree import FEATURES, REDUCTIONS, SAMPLES, Node, in_order, leaves_of
from orders.observations import presentation, relations, runs
from orders.observations.input_forms import FORMS, INSPECTIONS, SIZES, THOROUGH, Form
from orders.observations.outcomes import measure, noise_level, scorer_of
from orders.observations.presentation import DISAGREEMENT, ROUNDING
from orders.observations.runs import Measurement
from orders.observations.subject import Subject
from orders.observations.trials import plain

# An objective as a numpy function, written as a person would write it.
#
# It comes from the trees, so nothing that a user typed becomes code, apart from the names of fitted
# parameters. A tree over samples or over features is a vector, and one over both is a matrix.

_COMPARISON, _SUM, _PRODUCT, _POWER, _WHOLE = range(5)
_SIGNS = {"less": "<", "at_most": "<=", "equal": "=="}
_CALLS = {
    **{name: f"np.{name}({{}})" for name in ("abs", "exp", "log", "sign", "cosh", "tanh")},
    "softplus": "np.logaddexp(0, {})",
    "where": "np.where({}, {}, {})",
}
_FOLDS = ("maximum", "hypot", "logaddexp")


class _Text(NamedTuple):
    source: str
    binding: int = _WHOLE

    def within(self, binding: int) -> str:
        return self.source if self.binding >= binding else f"({self.source})"


def function_body(
    problem: Problem, cost: Node, constraints: Sequence[Node], *, is_weighted: bool
) -> list[str]:
    """Statements in X, y, w and intercept, and in sample_weight and offset if the trees ask."""
    writer = _Writer(problem, [cost, *constraints], is_weighted)
    for constraint in constraints:
        met = writer.text(constraint).source
        if constraint.operation in _SIGNS and met.startswith("1.0"):
            met = met.removeprefix("1.0 * (")[:-1]
        writer.lines += [f"if not np.all({met}):", "    return np.inf"]
    returned = [f"return {writer.text(cost).source}"]
    if len(returned[0]) > 84 and cost.operation == "add":
        terms = (writer.text(term).within(_SUM) for term in _summands(cost))
        returned = ["return (", f"    {next(terms)}", *(f"    + {term}" for term in terms), ")"]
    blocks = f" // {problem.group_size}" if problem.group_size > 1 else ""
    sizes = {"n": "sample_weight.sum()" if is_weighted else "len(X)", "m": f"X.shape[1]{blocks}"}
    first = [f"{name} = {size}" for name, size in sizes.items() if name in writer.sizes]
    return [*first, *writer.lines, *returned]


def _summands(tree: Node) -> list[Node]:
    first, *rest = tree.arguments
    return [*(_summands(first) if first.operation == "add" else [first]), *rest]


class _Writer:
    def __init__(self, problem: Problem, roots: list[Node], is_weighted: bool) -> None:
        self._problem, self._is_weighted = problem, is_weighted
        self._uses = Counter(part for tree in in_order(roots) for part in tree.arguments)
        self._named: dict[Node, _Text] = {}
        self.lines: list[str] = []
        self.sizes: set[str] = set()

    def text(self, tree: Node) -> _Text:
        if not tree.arguments:
            return self._leaf(tree)
        is_shared = self._uses[tree] > 1 and len(in_order([tree])) > 3
        return self._name(tree) if is_shared or tree in self._named else self._operation(tree)

    def _name(self, tree: Node) -> _Text:
        if tree not in self._named:
            source = (self._operation(tree) if tree.arguments else self._leaf(tree)).source
            is_prediction = tree.axes == (0, None) and leaves_of(tree) <= {"X", "w", "intercept"}
            is_free = _Text("p") not in self._named.values()
            name = "p" if is_prediction and is_free else f"t{len(self._named) + 1}"
            self._named[tree] = _Text(name)
            self.lines.append(f"{name} = {source}")
        return self._named[tree]

    def _leaf(self, leaf: Node) -> _Text:
        name, place, size = leaf.operation, leaf.detail, self._problem.group_size
        if name == "constant":
            return _number(place)
        if name in ("n", "m", "j"):
            self.sizes.add("n" if name == "n" else "m")
            return _Text("np.arange(1.0, m + 1)" if name == "j" else name)
        if name == "parameter":
            return _Text(place)
        if self._problem.tasks > 1 and name != "X":
            return _Text(f"intercept[{place}]" if name == "intercept" else f"{name}[:, {place}]")
        if size > 1 and name in ("X", "w"):
            return _Text(f"{name}[{':, ' if name == 'X' else ''}{place}::{size}]")
        return _Text("offset" if name == "y" and place else name)

    def _argument(self, tree: Node, part: Node, text: _Text | None = None) -> _Text:
        """Beside a matrix, a vector over samples must be a column."""
        text = text or self.text(part)
        is_column = part.axes[SAMPLES] is not None and part.axes[FEATURES] is None
        is_beside = is_column and None not in tree.axes
        return _Text(f"{text.within(_WHOLE)}[:, None]") if is_beside else text

    def _operation(self, tree: Node) -> _Text:
        operation = tree.operation
        if writer := {"add": self._add, "multiply": self._multiply, "sum": self._sum}.get(
            operation
        ):
            return writer(tree)
        if operation not in (*_SIGNS, *_CALLS, *_FOLDS, "power", "inverse"):
            return self._as_evaluated(tree)
        first, *rest = parts = [self._argument(tree, part) for part in tree.arguments]
        if operation in _SIGNS:
            return _Text(f"1.0 * ({first.source} {_SIGNS[operation]} {rest[0].source})", _PRODUCT)
        if operation == "power":
            return _Text(f"{first.within(_WHOLE)} ** {_number(tree.detail).within(_WHOLE)}", _POWER)
        if operation == "inverse":
            return _Text(f"1 / {first.within(_POWER)}", _PRODUCT)
        if operation in _CALLS:
            return _Text(_CALLS[operation].format(*(part.source for part in parts)))
        for part in rest:
            first = _Text(f"np.{operation}({first.source}, {part.source})")
        return first

    def _add(self, tree: Node) -> _Text:
        terms = [self._argument(tree, part).within(_SUM) for part in tree.arguments]
        first, *rest = [term for term in terms if term != "0"] or terms
        signed = (f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in rest)
        return _Text(first + "".join(signed), _SUM)

    def _multiply(self, tree: Node) -> _Text:
        sign, factors, divisors = "", list[str](), list[str]()
        for part in tree.arguments:
            if part.operation == "inverse":
                divisors.append(self._argument(tree, part.arguments[0]).within(_POWER))
            elif part.operation != "constant":
                factor = self._argument(tree, part)
                is_negated = not factors and re.fullmatch(r"-\w+", factor.source)
                sign = ("" if sign else "-") if is_negated else sign
                factors.append(factor.source[1:] if is_negated else factor.within(_PRODUCT))
            else:
                sign = "-" if (part.detail < 0) != bool(sign) else ""
                if abs(part.detail.numerator) == 1 and part.detail.denominator == 2:
                    divisors.append("2")
                elif abs(part.detail) != 1:
                    factors.append(_number(abs(part.detail)).within(_PRODUCT))
        product = " / ".join([" * ".join(factors) or "1", *divisors])
        # With a sign it binds as a sum does, so that no factor ever starts with one.
        return _Text(sign + product, _SUM if sign else _PRODUCT)

    def _sum(self, tree: Node) -> _Text:
        (summand,) = tree.arguments
        is_weighted = self._is_weighted and tree.detail == SAMPLES
        if None in summand.axes:
            text = self.text(summand)
            terms = f"sample_weight * {text.within(_PRODUCT)}" if is_weighted else text.source
            return _Text(f"np.sum({terms})")
        if is_weighted:
            return _Text(f"sample_weight @ {self.text(summand).within(_POWER)}", _SUM)
        match summand.operation, summand.arguments:
            case "multiply", (Node("X") as X, Node(axes=(None, 0)) as w) if tree.detail == FEATURES:
                return _Text(f"{self.text(X).source} @ {self.text(w).within(_POWER)}", _SUM)
        return _Text(f"np.sum({self.text(summand).source}, axis={tree.detail})")

    def _as_evaluated(self, tree: Node) -> _Text:
        """A rarer operation, in the words of its own record, which repeat their arguments."""
        names = [self._argument(tree, part, self._name(part)).source for part in tree.arguments]
        if tree.operation not in ALONG_AXIS:
            source = ATOMS[tree.operation].numpy.format(*names, detail=float(tree.detail or 0))
            return _Text(source, _COMPARISON)
        axis = 0 if None in tree.arguments[0].axes else tree.detail
        source = ATOMS[tree.operation].numpy.format(*names, detail=axis)
        return _Text(f"np.squeeze({source}, {axis})" if tree.operation in REDUCTIONS else source)


def _number(value: Fraction) -> _Text:
    is_short = value.denominator == 1 and abs(value) < 1e15
    return _Text(str(value) if is_short else repr(float(value)), _SUM if value < 0 else _WHOLE)


# A script that reproduces a violation with numpy and the estimator's own library alone.

_MODEL = "\0"  # Its expression is written last, once the names that it must avoid are known.
_MODULES = ("math", "random", "pandas", "scipy.sparse")
# For each observation: the second data set, the first fit's weights there, and its rows as the
# first fit sees them. These restate orders.observations.relations, so the script checks that too.
_CHANGES = {
    "unused-column": ("X2, y2 = X.copy(), y\nX2[:, {feature}] = {column}", "w", "X"),
    "perfect-row": ("X2 = np.vstack([X, {row}])\ny2 = np.concatenate([y, {label}])", "w", "X2"),
    "zero-column": (
        "X2, y2 = np.hstack([X, 0 * X[:, :{size}]]), y",
        "np.concatenate([w, 0 * w[:{size}]])",
        "X",
    ),
    "column-order": ("order = {order}\nX2, y2 = X[:, order].copy(), y", "w[order]", "X"),
    "duplicates": ("X2, y2 = np.hstack([X, X]), y", "np.concatenate([w, 0 * w])", "X"),
}
_OPTIMAL = """\
better = {weights}, {intercept}
returned, possible = objective({data}, w, intercept), objective({data}, *better)
print("returned:", w, intercept, "objective", returned)
print("possible:", *better, "objective", possible)
assert returned <= possible + {allowed:.3g}, "another candidate scores better"\
"""
_BY_OBJECTIVE = """\
expected, found = objective(X2, y2, *carried), objective(X2, y2, w, intercept)
print("first fit, carried over:", *carried, "objective", expected)
print("second fit:", w, intercept, "objective", found)
assert abs(found - expected) <= {allowed:.3g}, "the two fits do not tie"\
"""
_BY_PREDICTIONS = """\
print("first fit predicts:", expected)
print("second fit predicts:", found)
assert np.mean(({apart}) ** 2) <= {allowed:.3g}, "the two fits disagree"\
"""
_UNCHANGED = """\
after = {dense}
print("before:", before, "after:", after, sep="\\n")
assert before.shape == after.shape, "fit changed its input"
assert abs(after - before).max() <= {share} * abs(before).max(), "fit changed its input"\
"""
_PREDICTS = """\
print("coef_ implies:", implied)
print("it gives:", predicted)
assert {agree}, "coef_ does not give the predictions"\
"""


def reproduction_script(subject: Subject, name: str, seen: Measurement, reason: str) -> str:
    """Its last line is an assertion, which fails for as long as the violation lasts."""
    script = _Script(subject, name, seen)
    body = script.body()
    if settings.is_function(script.model):
        body = re.sub(r"\bmodel\b", "result", body)
    code = re.sub("#.*", "", body)
    setup, model = model_source(script.model, taken=set(re.findall(r"\w+", code)))
    modules = [f"import {each}" for each in _MODULES if re.search(rf"(?<![\w.]){each}\.", code)]
    imports = [_comment(f"{name}: {reason}"), *modules, "import numpy as np", *setup]
    if settings.is_function(script.model) and not model.isidentifier():
        imports, model = [*imports, "", f"solver = {model}"], "solver"
    return "\n".join([*imports, "", body.replace(_MODEL, model), ""])


class _Script:
    def __init__(self, subject: Subject, name: str, seen: Measurement) -> None:
        self._subject, self._name, self._seen, self._trial = subject, name, seen, seen.trial
        self._fit = seen.runs[-1].fit
        self._form = FORMS[name][seen.trial.form] if seen.trial.form else Form()
        self._feed = relations.feed_of(seen.trial)
        if name in THOROUGH and name not in SIZES:
            self._feed = presentation.feed_of(subject, name, seen.trial)
        self._is_function = settings.is_function(subject.estimator.model)
        self._allowed = noise_level(subject, name, seen.trial) * seen.scale / 2
        self._seeds = _seeds_used(subject, name, seen)
        changes = (self._feed.settings or {}) | (self._feed.earlier_settings or {})
        self.model = settings.with_settings(subject.estimator.model, changes)

    def body(self) -> str:
        names = ("X", "y", "sample_weight", "offset", "earlier_X", "earlier_y")
        arrays = ((name, getattr(self._trial, name)) for name in names)
        blocks = ["\n".join(f"{key} = {_array(each)}" for key, each in arrays if each is not None)]
        if self._subject.problem and self._name not in INSPECTIONS:
            blocks.append(f"\n{self._objective()}\n")
        experiment = {"input-unchanged": self._unchanged, "coef-predicts": self._predicts}.get(
            self._name, self._changed if self._name in _CHANGES else self._optimal
        )
        return "\n\n".join([*blocks, "\n".join(experiment())])

    def _objective(self) -> str:
        subject, run = self._subject, self._seen.runs[-1]
        objective = subject.objective_for(run.fit)
        scorer = scorer_of(subject, self._trial, run, rescale=self._name == "scaling")
        cost, lines = scorer.cost, []
        names = fitted_names(subject.estimator)
        # A number that the model chose is read from it, so a mended model may choose another.
        if all(
            each.isidentifier() and np.size(getattr(run.fit.result, each)) == 1 for each in names
        ):
            assert subject.problem and subject.estimator.objective
            objective, cost = (
                subject.estimator.objective,
                scorer.shifted(subject.problem.written.cost),
            )
            lines = [f"{name} = np.squeeze(model.{name})" for name in names]
        if self._trial.class_weight is not None:
            lines.append(f"sample_weight = {_array(run.row_weights)}  # how much each row counts")
        constraints, is_weighted = scorer.constraints(scorer.slack), run.row_weights is not None
        lines += function_body(scorer.problem, cost, constraints, is_weighted=is_weighted)
        values = (f"{k} = {v}" for k, v in objective.params.items() if k not in names)
        limits = (f"subject to {constraint}" for constraint in objective.subject_to)
        described = _comment(", ".join([objective.formula, *limits, *values]), "    ")
        return f"def objective(X, y, w, intercept):\n{described}\n    " + "\n    ".join(lines)

    def _optimal(self) -> Iterator[str]:
        yield from self._fitting(self._feed)
        yield from self._weights()
        if self._name == "sample-weights":
            yield "counts = sample_weight.astype(int)"
            yield "X, y = X.repeat(counts, axis=0), y.repeat(counts, axis=0)"
        yield self._against_candidate("X, y")

    def _against_candidate(self, data: str) -> str:
        better = self._seen.expected
        intercept = 0 if better.intercept is None else _array(better.intercept)
        parts = {"weights": _array(better.weights), "intercept": intercept, "data": data}
        return "\n" + _OPTIMAL.format(**parts, allowed=self._allowed)

    def _changed(self) -> Iterator[str]:
        change, carried, rows = _CHANGES[self._name]
        values = self._trial.to_json() | {"size": self._subject.domain.group_size}
        if self._seen.is_against_rival:
            yield change.format(**values, label=plain(self._seen.runs[-1].y[-1:]))
            yield from self._fitting(PLAINLY, "X2", "y2")
            yield from (*self._weights("X2"), self._against_candidate("X2, y2"))
            return
        yield from self._fitting(PLAINLY)
        yield change.format(**values, label=self._prediction("X2[-1:]"))
        if self._subject.problem:
            yield from (*self._weights(), f"carried = {carried.format(**values)}, intercept", "")
            yield from (*self._fitting(PLAINLY, "X2", "y2"), *self._weights("X2"))
            yield _BY_OBJECTIVE.format(allowed=self._allowed)
            return
        yield from (f"expected = {self._prediction(rows, before_link=True)}", "")
        yield from self._fitting(PLAINLY, "X2", "y2")
        yield f"found = {self._prediction('X2', before_link=True)}"
        apart = "np.tanh(found) - np.tanh(expected)" if self._subject.domain.labels else None
        yield _BY_PREDICTIONS.format(apart=apart or "found - expected", allowed=self._allowed)

    def _unchanged(self) -> Iterator[str]:
        place = ("X", "y", "sample_weight").index(self._seen.overwritten)
        part = ("given_X", "given_y", "sample_weight")[place]
        is_sparse = hasattr(self._form(self._trial.X, self._trial.y)[place], "toarray")
        dense = f"{part}.toarray()" if is_sparse else f"np.array({part}, dtype=float)"
        lines, arguments = _handing_over(self._form)
        yield from (*lines, f"before = {dense}", *self._seeds, *self._new_model())
        yield self._call(arguments)
        yield _UNCHANGED.format(dense=dense, share=ROUNDING)

    def _predicts(self) -> Iterator[str]:
        yield from self._fitting(self._feed)
        close = f"abs(implied - predicted).max() <= {DISAGREEMENT * self._seen.scale:.3g}"
        if promise := self._seen.promise:
            labels = "np.unique(given_y)" if self._form.steps else "np.unique(y)"
            yield from (f"classes = {labels}", f"scores = {runs.SCORES}")
            yield from (f"implied = {promise.implied[0]}", f"predicted = {promise.call}")
            for other in promise.implied[1:]:
                yield f"implied = min(implied, {other}, key=lambda p: abs(p - predicted).max())"
            is_label = promise.method == "predict"
            yield _PREDICTS.format(agree="list(implied) == list(predicted)" if is_label else close)
            return
        yield f"implied, predicted = X @ {self._coef()}, {self._prediction('X')}"
        if hasattr(self._fit.result, "intercept_"):
            yield "implied += model.intercept_"
        else:
            yield "implied += (predicted - implied).mean(axis=0)"
        yield _PREDICTS.format(agree=close)

    def _fitting(self, feed: Feed, X: str = "X", y: str = "y") -> Iterator[str]:
        """Leaves what was fitted, or what a function returned, in `model`."""
        yield from (*self._seeds, *self._new_model())
        if self._trial.earlier_X is not None:
            yield self._call("earlier_X, earlier_y")
        elif feed.earlier:
            first = (
                Form(((self._form.earlier,), *self._form.steps)) if self._form.earlier else Form()
            )
            yield from self._fitting_as(first)
        for key in feed.earlier_settings or ():
            yield _assignment(self.model, key, self._subject.estimator.settings[key])
        if self._form.steps:
            yield from self._fitting_as(self._form)
            return
        given = f"scipy.sparse.{feed.layout}({X})" if feed.layout else f"{X}.copy()"
        extra = (key for key in ("sample_weight", "offset") if getattr(feed, key) is not None)
        yield self._call(", ".join([given, f"{y}.copy()", *(f"{k}={k}.copy()" for k in extra)]))

    def _fitting_as(self, form: Form) -> list[str]:
        lines, arguments = _handing_over(form)
        return (
            [*lines, self._call(arguments)]
            if len(lines) > 1
            else [self._call("X.copy(), y.copy()")]
        )

    def _new_model(self) -> list[str]:
        return [] if self._is_function else [f"model = {_MODEL}"]

    def _call(self, arguments: str) -> str:
        if self._is_function:
            return f"model = {_MODEL}({arguments})"
        is_itself = type(self._fit.result) is type(self.model)
        is_earlier = arguments.startswith("earlier")
        return f"{'' if is_itself or is_earlier else 'model = '}model.fit({arguments})"

    def _weights(self, X: str = "X") -> Iterator[str]:
        """Leaves them in `w` and `intercept`."""
        fit, target = self._fit, self._feed.target
        if target and hasattr(fit.result, "coef_"):
            yield f"w = np.reshape(model.coef_, ({target[1]}, -1))[{target[0]}]"
            stated = "model.intercept_" if hasattr(fit.result, "intercept_") else "0"
            yield f"intercept = np.broadcast_to({stated}, {target[1]})[{target[0]}]"
            return
        if _is_stated(fit):
            yield f"w, intercept = {self._coef()}, {self._intercept()}"
        elif self._is_returned:
            w, intercept = self._returned()
            yield f"w, intercept = {w}, {intercept}"
        else:
            yield f"intercept = {self._prediction(f'0 * {X}[:1]')}[0]"
            yield f"w = {self._prediction(f'np.eye({X}.shape[1])')} - intercept"
            if self._name != "scaling":  # In other units a weight of 1e-9 is no rounding error.
                yield "w[abs(w) < 1e-9] = 0"
        if target:
            place, count = target
            yield f"w, intercept = w[:, {place}], np.resize(intercept, {count})[{place}]"

    @property
    def _is_returned(self) -> bool:
        return not any(hasattr(self._fit.result, each) for each in ("coef_", "predict", "classes_"))

    @property
    def _columns(self) -> int | None:
        tasks, target = self._subject.domain.tasks, self._feed.target
        return target[1] if target else tasks if tasks > 1 else None

    def _shaped(self, array: str) -> str:
        return (
            f"np.reshape({array}, (-1, {self._columns}))" if self._columns else f"np.ravel({array})"
        )

    def _returned(self) -> tuple[str, str]:
        if self._fit.intercept is None:
            is_sparse = hasattr(self._fit.result, "toarray")
            return self._shaped("model.toarray()" if is_sparse else "model"), "0"
        return self._shaped("model[0]"), self._per_task("model[1]")

    def _coef(self) -> str:
        coef = (
            "model.coef_.toarray()" if hasattr(self._fit.result.coef_, "toarray") else "model.coef_"
        )
        return f"np.transpose({coef})" if self._columns else f"np.ravel({coef})"

    def _intercept(self) -> str:
        return "0" if self._fit.intercept is None else self._per_task("model.intercept_")

    def _per_task(self, intercept: str) -> str:
        return (
            f"np.resize({intercept}, {self._columns})"
            if self._columns
            else f"np.squeeze({intercept})"
        )

    def _prediction(self, rows: str, *, before_link: bool = False) -> str:
        fit = self._fit
        if self._is_returned:
            w, intercept = self._returned()
            return f"{rows} @ {w} + {intercept}"
        probe = self._subject.probe
        method = self._subject.fit(probe.X, probe.y).method
        if not method or (before_link and fit.has_link):
            return f"{rows} @ {self._coef()} + {self._intercept()}"
        if method == "predict_proba":
            return f"(2 * model.predict_proba({rows})[:, -1] - 1)"
        return self._shaped(f"model.{method}({rows})")


def _is_stated(fit: Fit) -> bool:
    """Whether the weights that were judged are its coef_ and intercept_."""
    try:
        stated = None if fit.weights is None else as_stated(fit, len(fit.weights))
    except FitFailed:
        return False
    return stated is not None and all(
        np.array_equal(getattr(stated, part), getattr(fit, part))
        for part in ("weights", "intercept")
    )


def _seeds_used(subject: Subject, name: str, seen: Measurement) -> list[str]:
    """Each fit starts from seed 0, so a generator that has moved since was drawn from."""
    measure(subject.with_settings({}), name, seen.trial)
    is_used = {
        "random.seed(0)": random.random() != random.Random(0).random(),
        "np.random.seed(0)": np.random.random() != np.random.RandomState(0).random(),
    }
    return [line for line in is_used if is_used[line]]


def _assignment(model: Any, key: str, value: Any) -> str:
    value = value if isinstance(value, bool) else float(value)
    if not key.isidentifier():
        return f"setattr(model, {key!r}, {value!r})"
    if hasattr(model, "set_params") and key in getattr(model, "get_params", dict)():
        return f"model.set_params({key}={value!r})"
    return f"model.{key.replace('__', '.')} = {value!r}"


def _handing_over(form: Form) -> tuple[list[str], str]:
    """The statements of the form's conversions, and the arguments of fit that they make."""
    lines, extra = ["given_X, given_y = X.copy(), y.copy()"], ""
    for convert, *arguments in form.steps:
        lines += _inlined(convert, arguments, "sample_weight" if extra else "None")
        if re.match(r"[\w, ]*sample_weight =", lines[-1]):
            extra = ", sample_weight=sample_weight"
    return lines, f"given_X, given_y{extra}"


def _inlined(convert: Any, arguments: list[Any], weights: str) -> list[str]:
    """A conversion's body, with its arguments written in."""
    function: Any = ast.parse(inspect.getsource(convert)).body[0]
    values = ["given_X", "given_y", weights, *map(repr, arguments)]
    written = {each.arg: value for each, value in zip(function.args.args, values, strict=True)}
    for part in ast.walk(function):
        if isinstance(part, ast.Name):
            part.id = written.get(part.id, part.id)
        if isinstance(part, ast.FunctionDef | ast.arg):
            part.returns = part.annotation = None  # type: ignore[union-attr]
    *steps, last = function.body[1:] if ast.get_docstring(function) else function.body
    lines = [ast.unparse(step) for step in steps if not isinstance(step, ast.Import)]
    results = zip(("given_X", "given_y", "sample_weight"), values, last.value.elts, strict=False)
    changed = {name: new for name, old, each in results if (new := ast.unparse(each)) != old}
    if "None if None is None" in changed.get("sample_weight", ""):
        del changed["sample_weight"]
    if changed:
        lines.append(f"{', '.join(changed)} = {', '.join(changed.values())}")
    return [re.sub(r"getattr\(scipy.sparse, '(\w+)'\)", r"scipy.sparse.\1", each) for each in lines]


def _array(values: Any) -> str:
    listed = plain(values)
    if np.ndim(values) == 2 and len(str(listed)) > 60 and len(listed) <= 30:
        listed = "".join(["[\n", *(f"    {row},\n" for row in listed), "]"])
    return f"np.array({listed}, dtype=float)" if np.ndim(values) else str(listed)


def _comment(text: str, indent: str = "") -> str:
    """Users' text stays a comment: no line break survives, nor an encoding declaration."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    start = f"{indent}# "
    safe = re.sub("coding([:=])", r"coding \1", printable)
    return textwrap.fill(safe, 88, initial_indent=start, subsequent_indent=start)
