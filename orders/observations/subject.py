"""An estimator under observation: the observations that apply, and the data that it is given."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from orders.fitting import fits, settings
from orders.fitting.containment import check_turn, leave_note
from orders.fitting.estimator import (
    Estimator,
    adjusted,
    declares_objective,
    fitted_names,
    is_held_to_optimum,
    own_data_of,
    why_no_objective,
)
from orders.fitting.fits import PLAINLY, Feed, Fit, FitFailed, Refused, Unusable, as_stated
from orders.fitting.solver import Solver
from orders.formula.problem import Problem
from orders.frontends.known import known_width
from orders.objective import Objective, problem_of
from orders.observations.trials import Domain, Trial, sample
from orders.support.errors import InputError
from orders.support.rationals import rational
from orders.verdicts import Status, Verdict, not_applicable

# An estimator under observation, and the observations that apply to it.

# An estimator under observation: which data it accepts, and how its fits are compared.
#
# Use it inside `orders.fitting.containment`: it runs the user's code and seeds global generators.

_LEAST_ROWS = (1, 2, 3, 5, 10, 20, 40)
_LEAST_COLUMNS = (1, 2, 4, 8)
_FIXED_WIDTHS = range(2, 13)
_UNITS = ((1, 1), (1, 10), (10, 1), (1, 100), (100, 1), (100, 100))
_REMEMBERED_FITS = 64


@dataclass(frozen=True, eq=False)
class Subject:
    """Fits are scored by `problem`. If there is none, `no_problem` says why.

    `changes` are the settings in which this copy differs from the user's.
    """

    estimator: Estimator
    domain: Domain = field(default_factory=Domain)
    is_linear: bool = False
    problem: Problem | None = None
    no_problem: Verdict | None = None
    seed: int = 0
    has_link: bool = False
    usual_warnings: tuple[str, ...] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_held_to_optimum(self) -> bool:
        return is_held_to_optimum(self.estimator)

    @cached_property
    def probe(self) -> Trial:
        return sample(_enlarged(self.domain))

    @cached_property
    def coef_predicts(self) -> bool:
        """Whether coef_ is the fit on plain arrays, and so can be held to be that in any form."""
        try:
            fit = self.fit(self.probe.X, self.probe.y)
            stated = as_stated(fit, self.probe.X.shape[1])
        except FitFailed:
            return False
        if stated is None or fit.weights is None:
            return False
        return np.allclose(stated.predict(self.probe.X), fit.predict(self.probe.X))

    @cached_property
    def centres(self) -> bool:
        """Whether shifted columns leave its weights alone. To others they are ill-conditioned."""
        if not (self.problem and self.problem.has_intercept):
            return False
        X, y, shift = self.probe.X, self.probe.y, 1000 * self.domain.entry_unit
        try:
            near, far = (self.brief.fit(each, y).weights for each in (X, X + shift))
        except FitFailed:
            return False
        if near is None or far is None:
            return False
        return bool(np.abs(near - far).max() <= 1e-6 * np.abs(near).max())

    @property
    def seed_settings(self) -> dict[str, Any]:
        return settings.named(self.estimator.settings, "random_state", "seed")

    def fit(self, X: np.ndarray, y: np.ndarray, feed: Feed = PLAINLY) -> Fit:
        if feed is not PLAINLY:
            return self._fit(X, y, feed)
        key = (X.shape, X.tobytes(), y.tobytes())
        if key not in self._fits:
            if len(self._fits) >= _REMEMBERED_FITS:
                self._fits.clear()
            self._fits[key] = self._fit(X, y, feed)
        return self._fits[key]

    def _fit(self, X: np.ndarray, y: np.ndarray, feed: Feed) -> Fit:
        check_turn()
        if self.problem and not declares_objective(self.estimator):
            feed = replace(feed, by_coef=True)  # That of a known class needs no check.
        leave_note((X, y, replace(feed, convert=None), self.changes))
        fit = Solver(self.estimator, self.seed).fit(X, y, feed)
        return fits.before_link(fit, X.shape[1]) if self.has_link else fit

    def objective_for(self, fit: Fit) -> Objective:
        """With the values that this fit chose. Raises `FitFailed`."""
        return _objective_for(self.estimator, fit)

    @cached_property
    def slack(self) -> float:
        """How roughly it may meet a constraint."""
        tolerances = settings.tolerances_of(self.estimator.model).values()
        return float(np.clip(max(tolerances, default=1e-3), 1e-4, 1e-2))

    @cached_property
    def _fits(self) -> dict[object, Fit]:
        return {}

    @cached_property
    def tighter_settings(self) -> dict[str, Any]:
        return settings.tighter_settings(self.estimator.model)

    @cached_property
    def tight(self) -> "Subject":
        return self.with_settings(self.tighter_settings) if self.tighter_settings else self

    @cached_property
    def somewhat_tight(self) -> "Subject":
        """Within the user's own limits on iterations."""
        tolerances = settings.tolerances_of(self.estimator.model)
        return self.with_settings({key: value / 100 for key, value in tolerances.items()})

    @cached_property
    def brief(self) -> "Subject":
        changes = settings.briefer_settings(self.estimator.model)
        return self.with_settings(changes) if changes else self

    def with_settings(self, changes: Mapping[str, Any]) -> "Subject":
        try:
            estimator = adjusted(self.estimator, changes)
        except Exception as error:
            raise Refused(f"it would not take a new {', '.join(changes)}: {error}") from error
        return replace(self, estimator=estimator, changes={**self.changes, **changes})

    def reseeded(self, seed: int) -> "Subject":
        changes = {key: seed for key, value in self.seed_settings.items() if value is not None}
        return replace(self.with_settings(changes), seed=seed)


def _objective_for(estimator: Estimator, fit: Fit) -> Objective:
    assert estimator.objective is not None
    names = fitted_names(estimator)
    for name in (name for name in names if not hasattr(fit.result, name)):
        raise Unusable(f"its objective names {name}, and the fitted model has no such attribute")
    try:
        values = {name: np.squeeze(getattr(fit.result, name)).tolist() for name in names}
        return estimator.objective.replace(params=values) if names else estimator.objective
    except (InputError, ValueError) as error:
        raise Unusable(f"its {' or '.join(names)} does not suit its objective: {error}") from None


def prepare(estimator: Estimator) -> Subject:
    """Find out by trying what the estimator accepts and returns. Raises `FitFailed`."""
    if estimator.classes:
        raise Unusable("no data with more than two classes are drawn")
    subject = Subject(estimator)
    domain = _with_nonzero_weights(subject, _least_domain(subject))
    trial = sample(_enlarged(domain))
    probe = subject.fit(trial.X, trial.y)
    # Only an objective says that the weights before a link are the ones to judge.
    has_link = estimator.objective is not None and fits.has_link(probe, trial.X)
    probe = fits.before_link(probe, trial.X.shape[1]) if has_link else probe
    no_problem = _why_no_problem(estimator, probe)
    problem = problem_of(estimator.objective) if estimator.objective and not no_problem else None
    if problem is None:
        # On one or two rows a tie can survive any perturbation, and only an objective shows it.
        domain = replace(domain, rows=max(domain.rows, 3))
    is_linear = probe.weights is not None
    return Subject(estimator, domain, is_linear, problem, no_problem, 0, has_link, probe.warnings)


def _enlarged(domain: Domain) -> Domain:
    columns = domain.width(3)
    return replace(domain, rows=max(domain.rows, 6 if columns == 5 else 5), columns=columns)


def _domains(estimator: Estimator, widths: Iterable[int], is_fixed: bool) -> Iterator[Domain]:
    labels = tuple(float(Fraction(label)) for label in estimator.labels or ())
    size = estimator.objective.group_size if estimator.objective else 1
    least = Domain(tasks=estimator.tasks, labels=labels or None, group_size=size)
    widths = dict.fromkeys(map(least.width, widths))
    for positive, columns, rows in product((False, True), widths, _LEAST_ROWS):
        if rows >= min(2, len(labels)):
            yield replace(least, rows=rows, columns=columns, positive=positive, is_fixed=is_fixed)


def _least_domain(subject: Subject) -> Domain:
    estimator, failures = subject.estimator, dict[Domain, FitFailed]()

    def is_accepted(domain: Domain) -> bool:
        try:
            for trial in (sample(domain), sample(_enlarged(domain))):
                subject.fit(trial.X, trial.y).predict(trial.X)
        except FitFailed as failure:
            failures[domain] = failure
        return domain not in failures

    width = known_width(estimator.model)
    usual = _domains(estimator, [width] if width else _LEAST_COLUMNS, is_fixed=bool(width))
    if found := next(filter(is_accepted, usual), None):
        return found
    # An ordinary data set gives the most telling message.
    failure = failures[max(failures, key=lambda each: (each.rows >= 10, each.columns >= 4))]
    if estimator.objective and not width and isinstance(failure.__cause__, ValueError):
        # Its settings may list the groups, or give a number for each column.
        found = next(filter(is_accepted, _domains(estimator, _FIXED_WIDTHS, is_fixed=True)), None)
    if found is None:
        raise failure
    return found


def _with_nonzero_weights(subject: Subject, domain: Domain) -> Domain:
    """Units in which a strong penalty does not set every weight to 0."""
    for entry_unit, label_unit in _UNITS:
        scaled = replace(domain, entry_unit=entry_unit, label_unit=label_unit)
        trial = sample(_enlarged(scaled))
        y = trial.y if domain.labels else trial.y / 3  # Drawn data have a weaker signal.
        try:
            if not is_constant(subject.fit(trial.X, y), trial.X):
                return scaled
        except FitFailed:
            break
    return domain


def is_constant(fitted: Fit, X: np.ndarray) -> bool:
    if fitted.weights is not None:
        return bool(np.abs(fitted.weights).max() <= 1e-6)
    return bool(np.ptp(fitted.predict(X), axis=0).max() <= 1e-6)


def _why_no_problem(estimator: Estimator, probe: Fit) -> Verdict | None:
    if probe.weights is None and is_held_to_optimum(estimator):
        why = "no weights can be read from the fit. Test a function that returns (w, intercept)"
        return Verdict(Status.UNKNOWN, why)
    if probe.weights is None:
        return not_applicable("the model has no linear weights")
    if estimator.objective is None:
        unknown = f"no objective is known{why_no_objective(estimator)}"
        return not_applicable(f"{unknown}. Declare one with --objective or objective=")
    try:
        mismatch = _mismatch(problem_of(_objective_for(estimator, probe)), probe)
    except FitFailed as failure:
        mismatch = str(failure)
    return Verdict(Status.UNKNOWN, mismatch) if mismatch else None


def _mismatch(problem: Problem, probe: Fit) -> str:
    if problem.ranges:
        return f"the objective needs one value for {', '.join(problem.ranges)}, not a range"
    if problem.has_intercept and probe.intercept is None:
        return "the objective has an intercept, but the fit has none. Return (w, intercept)"
    has_intercept = probe.intercept is not None and np.abs(probe.intercept).max() > 1e-9
    if has_intercept and not problem.has_intercept:
        return (
            "the fit has an intercept, but the objective has none. Add intercept to the "
            "objective, or set fit_intercept=False"
        )
    return ""


# The observations that only some solvers have a use for, told without a fit.


def fit_arguments(estimator: Estimator) -> list[str]:
    """Those that it names: a fit that takes any keyword may drop one."""
    model = estimator.model
    fit = model if settings.is_function(model) else model.fit
    return [each.name for each in settings.parameters_of(fit)]


def named(estimator: Estimator, name: str) -> dict[str, Any]:
    return settings.named(estimator.settings, name)


def is_classifier(estimator: Estimator) -> bool:
    return len(estimator.labels or ()) == 2 and estimator.tasks == 1


def what_it_lacks(estimator: Estimator, name: str) -> str:
    """Why the observation has nothing to try on this solver, or nothing."""
    if name in ("label-coding", "several-classes", "class-weights"):
        return _what_a_classifier_lacks(estimator, name)
    if name == "uneven-weights" and "sample_weight" not in fit_arguments(estimator):
        return "its fit has no argument sample_weight"
    if name == "offset" and "offset" not in fit_arguments(estimator):
        return "its fit has no argument offset"
    if name == "offset" and estimator.settings.get("offset") is not None:
        return "its offset is a setting, and no argument with a number for each row"
    is_object = not settings.is_function(estimator.model)
    if name == "warm-start" and not (is_object and named(estimator, "warm_start")):
        return "it has no setting warm_start"
    return ""


def _what_a_classifier_lacks(estimator: Estimator, name: str) -> str:
    class_weights = named(estimator, "class_weight").values()
    if not is_classifier(estimator):
        return "it is no classifier"
    if any(each is not None for each in class_weights):
        return "its class_weight is set, and so is part of its objective"
    return "it has no setting class_weight" if name == "class-weights" and not class_weights else ""


# The user's own data sets, as trials.

DataSet = tuple[np.ndarray, np.ndarray]
MOST_CELLS = 200_000
_MOST_CLASSES = 20
_FORM = "Give data as a list of pairs, such as data=[(X, y)]."


def read_data(given: Any) -> tuple[DataSet, ...]:
    """Copies, as dense arrays. y keeps its type, since it may name classes."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(_FORM)
    return tuple(_read(pair, number) for number, pair in enumerate(given, 1))


def _read(pair: Any, number: int) -> DataSet:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(_FORM)
    (X, y), title = pair, f"Data set {number}"
    try:
        is_large = np.prod(np.shape(X), dtype=float) > MOST_CELLS
        if not is_large:
            X, y = np.array(X.toarray() if hasattr(X, "toarray") else X, dtype=float), np.array(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"{title} must have a table of numbers as X: {error}") from None
    if is_large:
        raise InputError(f"{title} has more than {MOST_CELLS:,} cells in X. Give a part of it.")
    if X.ndim != 2 or not X.size or y.ndim not in (1, 2) or len(y) != len(X):
        shapes = f"{X.shape} and {y.shape}"
        raise InputError(f"{title} needs one label a row, but X and y have the shapes {shapes}.")
    if y.dtype.kind == "O":
        y = y.astype(str if any(isinstance(each, str) for each in y.flat) else float)
    if not np.isfinite(X).all() or (y.dtype.kind == "f" and not np.isfinite(y).all()):
        raise InputError(f"{title} has a missing or infinite value. Drop those rows.")
    return X, y[:, 0] if y.shape[1:] == (1,) else y


def why_unsuited(estimator: Estimator, data: DataSet) -> str:
    """Why the data set is not for this solver, or nothing."""
    (X, y), objective = data, estimator.objective
    if y.shape[1:] != (() if estimator.tasks == 1 else (estimator.tasks,)):
        return f"y needs {estimator.tasks} column{'' if estimator.tasks == 1 else 's'}"
    if objective and X.shape[1] % objective.group_size:
        return f"its columns do not come in groups of {objective.group_size}"
    if (width := known_width(estimator.model)) and X.shape[1] != width:
        return f"X needs {width} columns"
    if is_classifier(estimator):
        is_fractional = y.dtype.kind == "f" and (y != y.round()).any()
        is_classes = 2 <= len(np.unique(y)) <= (2 if is_fractional else _MOST_CLASSES)
        return "" if is_classes else f"y needs from 2 to {_MOST_CLASSES} classes"
    if y.dtype.kind not in "biuf":
        return "y needs numbers"
    labels = [float(rational(label)) for label in estimator.labels or ()]
    return (
        "y has other labels than the objective" if labels and not np.isin(y, labels).all() else ""
    )


def own_trials(estimator: Estimator, domain: Domain) -> Iterator[Trial]:
    """For a classifier, each class against the rest."""
    for number, (X, y) in enumerate(own_data_of(estimator), 1):
        if why_unsuited(estimator, (X, y)):
            continue
        if domain.labels and is_classifier(estimator):
            classes, (low, high) = np.unique(y), domain.labels
            for chosen in classes[1:] if len(classes) == 2 else classes:
                yield Trial(X, np.where(y == chosen, high, low), own_data=number)
        else:
            yield Trial(X, y.astype(float), own_data=number)


def proposed_optimum(objective: Objective, X: np.ndarray, y: np.ndarray) -> Fit | None:
    """From cvxpy, where it can: among many columns our own search stops far short."""
    return _solved(objective, X.tobytes(), X.shape, y.tobytes(), y.shape)


@lru_cache(4)
def _solved(objective: Objective, X: bytes, size: Any, y: bytes, shape: Any) -> Fit | None:
    with contextlib.suppress(ImportError, InputError, FitFailed):
        from orders.fitting.convex_solver import solve

        return solve(objective, np.frombuffer(X).reshape(size), np.frombuffer(y).reshape(shape))
    return None
