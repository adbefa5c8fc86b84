"""An algorithm given by a solver, with its own settings or those of a saved file."""

from __future__ import annotations

import copy
import functools
import math
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from orders import catalog
from orders.fitting import settings
from orders.formula.functions import NAMED_LOSSES, RESERVED
from orders.formula.parameters import read_label_range
from orders.formula.parse import DATA_NAMES
from orders.formula.syntax import NAME, with_names_replaced
from orders.frontends.accounts import SIGNED, NotModelled, named_labels
from orders.frontends.known import (
    ANY_FITTED,
    known_objective,
    known_width,
    split,
    what_is_not_modelled,
)
from orders.frontends.scikit_learn import link_of, loss_of
from orders.objective import (
    MOST_TASKS,
    Objective,
    check_classes,
    default_loss,
    problem_of,
    read_objective,
    written_out,
)
from orders.support.errors import InputError, give_objective, shorten
from orders.support.rationals import is_number, rationals

if TYPE_CHECKING:
    from orders.fitting.fits import Fit


# An algorithm given by a solver.


class Estimator:
    """A solver to observe. Only copies of it are ever fitted.

    Args:
        model: a scikit-learn-style estimator, its class, or a function fit(X, y) that returns
            w or (w, intercept).
        name: what reports and test ids call it.
        objective: what it claims to minimise: an `Objective`, a catalog name, or a formula that
            may name its numeric settings, and attributes of the fitted model such as alpha_.
            Those of the classes below are known.
        loss, labels, tasks: as for `Objective`. The default is what the objective or model says.
            In any loss, p is what the model predicts, after its link function if it has one.
        global_optimum: hold it to the global optimum of an objective that is not convex. By
            default a local one will do.
        classes: how many a classifier is fitted on, if more than two. Its objective is then
            decided, and the solver is not fitted.

    The name defaults to that of the class or function. A function returns `w`, `(w, intercept)` or
    a fitted model. With several targets, `w` has one row for each feature. An estimator or a
    pipeline is read by the linear weights that give its predictions.

    The objectives of these classes are known.

    - scikit-learn's `LinearRegression`, `Ridge`, `Lasso`, `LassoLars`, `ElasticNet`,
      `MultiTaskLasso`, `MultiTaskElasticNet`, `QuantileRegressor`, `PoissonRegressor`,
      `GammaRegressor`, `LogisticRegression`, `RidgeClassifier`, `LinearSVC` and `LinearSVR`. With
      `kernel="linear"`, its `SVC`, `SVR` and `KernelRidge`. At the penalty that they choose, its
      `LassoCV`, `ElasticNetCV` and `RidgeCV`.
    - The `Lasso`, `ElasticNet` and `GroupLasso` of celer and skglm, and skglm's `WeightedLasso`,
      `MultiTaskLasso`, `MCPRegression` and `SparseLogisticRegression`.
    - skglm's `GeneralizedLinearEstimator` with the datafit `Quadratic`, `Huber`, `Logistic`,
      `Poisson` or `Gamma`, and the penalty `L1`, `L2`, `L1_plus_L2`, `MCPenalty`, `SCAD`, `L0_5`,
      `L2_3` or `LogSumPenalty`. Also `QuadraticGroup` or `LogisticGroup` with `WeightedGroupL2`.

    With `Objective(..., group_size=2)` the tests add and move whole groups. A solver that takes
    only one number of columns is tested on that number. Groups that are listed or weighted fix that
    number, so their objective serves only the solver tests.

    A name that ends in an underscore and is no setting is read from each fitted model, which must
    be optimal for the value that it reports. In an `Objective`, give such a name a range, as in
    `params=["alpha_>=0"]`. The penalty then depends on the data, so `check` decides neither
    stability nor the paper's conditions, and the tests draw a third as many data sets.

    `check` writes any link function into the loss, so `PoissonRegressor` is decided under
    `abs(y - exp(p))`. With a declared objective, the link is found by comparing a fit's predictions
    with its weights, for X@w + intercept from about −1e9 to 1e9. The report prints any link but the
    identity. If no known link gives the predictions, stability and 2(ii) get no verdict.

    A classifier's labels are −1 and 1. scikit-learn's classifiers also take `labels=[0, 1]`.

    `class_weight` as a dictionary of positive numbers multiplies each row's loss by its class's
    weight. If it names the class 0, and you give no loss, the labels are 0 and 1. `"balanced"` gets
    no objective, since its weights depend on the data.

    With `classes=3` or more, `LogisticRegression` has its multinomial objective. The keys of its
    `class_weight` are then the classes 0 to K − 1. `check` then decides that objective and does not
    test the solver. It reads the number of classes from a model that is already fitted. Any other
    known classifier is refused on more than two.

    A `Pipeline` gets its last step's verdict on stability if each earlier step acts on one row
    alone. The earlier steps are read as follows.

    - `"passthrough"`, `None`: it changes nothing.
    - `Normalizer()`, `Normalizer("l1")`: the rows have κ = 1, which `at` fills in.
    - `Normalizer("max")`: the rows have κ = √m, which you give in `at`.
    - `StandardScaler`, `PCA` and others that learn from the data: no verdict, since one row can
      change every other.
    - Any other step, or a subclass: no verdict.

    After a `Normalizer`, `unstable` needs a family whose rows it leaves unchanged, so a Lasso there
    is `unknown`. No lower bound is given. The paper's axioms are not decided for a pipeline, and
    its IRF is searched for with `only="irf"`.
    """

    def __init__(
        self,
        model: Any,
        *,
        name: str | None = None,
        objective: Objective | str | None = None,
        loss: str | None = None,
        labels: str | Iterable[object] | None = None,
        tasks: int | None = None,
        global_optimum: bool = False,
        classes: int | None = None,
    ) -> None:
        if tasks is not None and (type(tasks) is not int or not 1 <= tasks <= MOST_TASKS):
            raise InputError(f"tasks must be from 1 to {MOST_TASKS}, not {shorten(tasks)}.")
        self.classes = _read_classes(classes, objective, tasks, labels)
        self.model = _private_copy(model)
        self.name = default_name(self.model) if name is None else str(name)
        self.tasks = self.classes or tasks or default_tasks(self.model)
        label_range = labels if read_label_range(labels) else None
        self.labels = (
            None if labels is None or label_range else tuple(map(str, rationals(labels, "labels")))
        )
        self.global_optimum = bool(global_optimum)
        self._declares_objective = objective is not None
        self._is_held_to_optimum = False
        self._written_link: str | None = None
        self._unlinked: Estimator | None = None
        self._notes: tuple[str, ...] = ()
        self._own_data: tuple[Any, ...] = ()
        self._fitted_classes = _fitted_classes(model)
        self._given: dict[str, Any] = {
            "loss": loss,
            "labels": label_range or self.labels,
            "tasks": tasks,
            "classes": self.classes,
        }
        has_open_labels = labels is None and not self.classes and _is_classifier(self.model)
        if objective is None:
            # A loss of the user's is in the labels -1 and 1 unless others are given.
            coding = named_labels(self.model) if has_open_labels and loss is None else self.labels
            objective = known_objective(self.model, self.name, self.tasks, coding, self.classes)
        elif not isinstance(objective, Objective):
            sizes: dict[str, Any] = {"tasks": self.tasks, "classes": self.classes}
            objective = claimed_objective(objective, self.model, self.name, **sizes)
        if has_open_labels:
            self.labels = (objective.labels if objective else None) or SIGNED
        # A class keeps its loss where a setting costs it its objective.
        is_signed = self.labels == SIGNED and self.tasks == 1
        own_loss = _loss_of_scores(self.model) if is_signed else None
        self.loss = (own_loss or default_loss(self.tasks, self.classes)) if loss is None else loss
        self.objective: Objective | None = None
        if objective is not None:
            given = {**self._given, "labels": label_range or self.labels}
            changes = {key: value for key, value in given.items() if value is not None}
            self.objective = claim = objective.replace(**changes) if changes else objective
            self.loss, self.labels, self.tasks = written_out(claim).loss, claim.labels, claim.tasks
        elif self.classes and last_step(self) is None:
            why = why_no_objective(self) or f" with {self.classes} classes"
            raise InputError(f"The objective of {self.name} is not known{why}. {give_objective()}")

    @property
    def settings(self) -> dict[str, Any]:
        """The model's arguments, nested ones as step__name."""
        return settings.settings_of(self.model)

    def to_json(self) -> dict[str, Any]:
        """A description for reports. Nothing is ever imported or rebuilt from it."""
        return {
            "name": self.name,
            "model": qualified_name(self.model),
            "params": {key: _plain(value) for key, value in self.settings.items()},
            "objective": self.objective and self.objective.to_json(),
            "loss": self.loss,
            "labels": self.labels and list(self.labels),
            "tasks": self.tasks,
            "global_optimum": self.global_optimum,
            **({"classes": self.classes} if self.classes else {}),
        }

    def __repr__(self) -> str:
        claim = f", objective={self.objective.formula!r}" if self.objective else ""
        return f"Estimator({self.name}{claim})"


# The functions below are for the rest of the toolkit, and so are no methods.


def fit(estimator: Estimator, X: Any, y: Any) -> Fit:
    """Fit a fresh copy, in this process. Raises `orders.fitting.fits.FitFailed`."""
    from orders.fitting.fits import fit_copy

    return fit_copy(estimator.model, X, y)


def adjusted(estimator: Estimator, changes: Mapping[str, Any]) -> Estimator:
    """A copy with other settings. Its name and objective stay as they were."""
    changed = copy.copy(estimator)
    changed.model = settings.with_settings(estimator.model, changes)
    return changed


def judged(estimator: Estimator, *, by_optimum: bool, globally: bool) -> Estimator:
    """With `by_optimum`, a fit on changed data need only be optimal there, not match the first."""
    changed = copy.copy(estimator)
    changed._is_held_to_optimum, changed.global_optimum = by_optimum, globally
    return changed


def with_own_data(estimator: Estimator, data: tuple[Any, ...]) -> Estimator:
    """A copy that is also tried on these, as `orders.observations.subject` reads them."""
    changed = copy.copy(estimator)
    changed._own_data = data
    return changed


def own_data_of(estimator: Estimator) -> tuple[Any, ...]:
    return estimator._own_data


def linked(estimator: Estimator, link: str) -> Estimator:
    """A copy whose objective's loss takes `link` for p. Its own loss stays as it was."""
    changed = copy.copy(estimator)
    changed._written_link, changed._unlinked = link, estimator
    if estimator.objective is not None and link != "p":
        objective = written_out(estimator.objective)
        changed.objective = objective.replace(loss=with_names_replaced(objective.loss, {"p": link}))
    return changed


def unlinked(estimator: Estimator) -> Estimator:
    """As the user gave it, since a copy that is built from its loss would get the link twice."""
    return estimator._unlinked or estimator


def written_link(estimator: Estimator) -> str | None:
    """None while the p of its objective's loss is still the prediction."""
    return estimator._written_link


def link_readings(estimator: Estimator | None) -> list[str]:
    """What X and p stand for, for the first lines of a report."""
    if estimator is None:
        return []
    link = estimator._written_link
    of_link = [f"p is X@w + intercept, and the estimator predicts {link}"]
    return [*estimator._notes] if link in (None, "p") else [*estimator._notes, *of_link]


def last_step(estimator: Estimator) -> Estimator | None:
    """Of a pipeline that has its stability. Its objective is in the rows that reach it."""
    found = _behind_row_steps(estimator)
    return found if isinstance(found, Estimator) and objective_of(found) else None


def _behind_row_steps(estimator: Estimator) -> Estimator | NotModelled | None:
    try:
        steps = None if estimator._declares_objective else split(estimator.model)
    except NotModelled as cause:
        return cause
    if steps is None or link_of(steps.last) is None:
        return None
    return Estimator(steps.last, name=estimator.name, **estimator._given)


def as_fitted(estimator: Estimator) -> Estimator:
    """One that came fitted on more than two classes, since the objective for two is not its own."""
    given = estimator._given
    is_open = not estimator._declares_objective and given["labels"] is given["classes"] is None
    if not is_open or estimator._fitted_classes <= 2:
        return estimator
    if objective_of(estimator) is None and last_step(estimator) is None:
        return estimator
    sized: dict[str, Any] = given | {"classes": estimator._fitted_classes}
    return Estimator(estimator.model, name=estimator.name, **sized)


def keep_fitted_classes(estimator: Estimator, earlier: Estimator) -> None:
    """A private copy has forgotten its fit."""
    estimator._fitted_classes = earlier._fitted_classes


def with_steps_noted(estimator: Estimator) -> Estimator:
    """A copy of a pipeline whose report says which rows its objective is in."""
    changed, steps = copy.copy(estimator), split(estimator.model)
    changed._notes = (steps.describe(),) if steps else ()
    return changed


def is_held_to_optimum(estimator: Estimator) -> bool:
    return estimator._is_held_to_optimum


def declares_objective(estimator: Estimator) -> bool:
    return estimator._declares_objective


def given_options(estimator: Estimator) -> dict[str, Any]:
    """The loss, labels, tasks and classes as they were given, with None for a default."""
    return dict(estimator._given)


def own_objective(estimator: Estimator) -> Objective | None:
    """What its class is known to minimise, whatever was declared."""
    if estimator._declares_objective:
        return known_objective(
            estimator.model, estimator.name, estimator.tasks, None, estimator.classes
        )
    return estimator.objective


def why_no_objective(estimator: Estimator) -> str:
    """To follow "its objective is not known": the setting to blame, if its class is known."""
    if isinstance(behind := _behind_row_steps(estimator), NotModelled):
        return f" with {behind}"
    if behind is not None:
        return " in a pipeline's own columns" if objective_of(behind) else why_no_objective(behind)
    cause = what_is_not_modelled(
        estimator.model, estimator.tasks, estimator.labels, estimator.classes
    )
    return _why_not_on_all_data(estimator) or (f" with {cause}" if cause else "")


def has_fallback_loss(estimator: Estimator) -> bool:
    """Whether a classifier is scored by a loss that neither its class nor the user asked for."""
    if not _is_classifier(estimator.model) or estimator.loss == loss_of(estimator.model):
        return False
    if estimator.loss not in (default_loss(estimator.tasks), _loss_of_scores(estimator.model)):
        return False
    own = own_objective(estimator)
    return own is None or own.loss != estimator.loss


def objective_of(algorithm: Objective | Estimator) -> Objective | None:
    """One objective for all data. An estimator may have none, and yet one for each of its fits."""
    if isinstance(algorithm, Objective):
        return algorithm
    return None if _why_not_on_all_data(algorithm) else algorithm.objective


def fitted_names(estimator: Estimator) -> list[str]:
    """The parameters that are read from the fitted model, such as alpha_."""
    ranges = problem_of(estimator.objective).ranges if estimator.objective else ()
    return [name for name in ranges if name.endswith("_")]


def _why_not_on_all_data(estimator: Estimator) -> str:
    if names := fitted_names(estimator):
        return f" before the fit, which chooses {' and '.join(names)}"
    width = None if estimator._declares_objective else known_width(estimator.model)
    return f" on other than {width} columns" if width else ""


def claimed_objective(
    text: object, model: Any, name: str, params: Mapping[str, object] | None = None, **options: Any
) -> Objective:
    """A formula or catalog name, with parameters from the model's settings and from `params`."""
    if not isinstance(text, str):
        raise InputError(f"The objective must be a formula or an Objective, not {shorten(text)}.")
    values = {**_numeric_settings(model), **(params or {})}
    if text.strip() in catalog.names():
        entry = catalog.get(text.strip())
        return entry.replace(params={key: values[key] for key in entry.params if key in values})
    mentioned = set(re.findall(NAME, text)) - {*DATA_NAMES, *RESERVED}
    used = {key: value for key, value in values.items() if key in mentioned}
    try:
        return Objective(text, name=name, params=used, **options)
    except InputError:  # Only now, since such a name may also stand for the weights.
        unread = mentioned - used.keys() - {"coef_", "intercept_", "w_"}
        fitted = {key: ANY_FITTED for key in sorted(unread) if key.endswith("_")}
        if not fitted:
            raise
    return Objective(text, name=name, params=used | fitted, **options)


def default_tasks(model: Any) -> int:
    """Two for a model that accepts nothing but several tasks."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if type(last).__name__.startswith("MultiTask"):  # skglm's does not say so in its tags
        return 2
    try:
        return 1 if last.__sklearn_tags__().target_tags.single_output else 2
    except Exception:
        return 1


def unwrapped(model: Any) -> Any:
    """The function or class that defines a model."""
    while isinstance(model, functools.partial):
        model = model.func
    return model if hasattr(model, "__qualname__") else type(model)


def qualified_name(model: Any) -> str:
    origin = unwrapped(model)
    return f"{getattr(origin, '__module__', None)}:{origin.__qualname__}"


def _numeric_settings(model: Any) -> dict[str, Any]:
    """A nested setting also goes by its last name, where no other setting has it."""
    every = settings.settings_of(model)
    numeric = {key: value for key, value in every.items() if is_number(value)}
    short = {key.rpartition("__")[2]: value for key, value in numeric.items()}
    return {key: short[key] for key in short if len(settings.named(every, key)) == 1} | numeric


def _read_classes(classes: int | None, objective: Any, tasks: Any, labels: Any) -> int | None:
    """On two classes a known classifier fits one vector of weights, and not one for each."""
    if classes is None:
        classes = getattr(objective, "classes", None)
    elif type(classes) is int and classes == 2 and objective is None:
        return None
    if classes is not None:
        check_classes(classes, tasks or 1, labels)
    return classes


def _fitted_classes(model: Any) -> int:
    try:
        return len(model.classes_)
    except Exception:  # A property is the user's code.
        return 0


def _private_copy(model: Any) -> Any:
    if not hasattr(model, "fit") and (isinstance(model, type) or not callable(model)):
        raise InputError(
            f"{shorten(model)} is no estimator. Give an object with a fit(X, y) method, "
            "or a function fit(X, y) that returns the weights."
        )
    try:
        return model() if isinstance(model, type) else settings.fresh_copy(model)
    except Exception as error:
        raise InputError(
            f"Cannot build a copy of {unwrapped(model).__name__}: {error}. Give its arguments, "
            "or wrap it in a function fit(X, y) that returns the weights."
        ) from error


def default_name(model: Any) -> str:
    return str(unwrapped(model).__name__).strip("<>")


def _loss_of_scores(model: Any) -> str | None:
    """For labels -1 and 1. An unbounded score needs a loss that spares a confident right answer."""
    if known := loss_of(model):
        return known
    if not hasattr(model, "decision_function") or known_objective(model, "", 1):
        return None
    while hasattr(model, "steps") or hasattr(model, "param_grid"):
        model = model.steps[-1][1] if hasattr(model, "steps") else model.estimator
    is_logistic = any(kind.__name__ == "LogisticRegression" for kind in type(model).__mro__)
    return "log(1 + exp(-y*p))" if is_logistic else NAMED_LOSSES["hinge"]


def _is_classifier(model: Any) -> bool:
    try:
        return bool(model.__sklearn_tags__().estimator_type == "classifier")
    except Exception:
        stated = getattr(model, "_estimator_type", None) == "classifier"
        return stated or hasattr(model, "decision_function") or hasattr(model, "predict_proba")


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | str):
        return value
    if is_number(value):
        return value.item() if hasattr(value, "item") else float(value)
    try:
        return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
    except Exception:  # A repr is the user's code.
        return type(value).__name__


# Giving a solver that the user has named the settings that a saved file records.


def with_saved_settings(estimator: Estimator, params: Mapping[str, Any]) -> Estimator:
    """Numbers and plain words only: other values are mere descriptions, and memory is a path."""
    current = estimator.to_json()["params"]
    changes = {
        key: math.inf if value == "inf" else value
        for key, value in params.items()
        if key in current and value != current[key] and not key.endswith("memory")
        if isinstance(value, int | float | None) or (isinstance(value, str) and _is_word(value))
    }
    try:
        return adjusted(estimator, changes)
    except Exception as error:
        raise InputError(f"{estimator.name} refuses the saved settings: {error}") from error


def _is_word(value: str) -> bool:
    return value.replace("-", "_").isidentifier()


def as_it_was_checked(estimator: Estimator, saved: Any) -> Estimator:
    """The solver that a `check` report describes, if it is this one with nothing set by hand."""
    if not isinstance(saved, dict) or saved.get("model") != qualified_name(estimator.model):
        return estimator
    defaults = {
        each.name: each.default for each in settings.parameters_of(unwrapped(estimator.model))
    }
    if any(repr(defaults.get(key)) != repr(value) for key, value in estimator.settings.items()):
        return estimator
    if not isinstance(saved.get("params"), dict):
        raise InputError("The report's estimator is malformed. Save it again with check --json.")
    restored = with_saved_settings(estimator, saved["params"])
    if _declares_another_objective(estimator):
        return restored
    if saved.get("objective") is None:  # Its class may have gained one since.
        restored.objective = restored.objective if declares_objective(estimator) else None
        return restored
    objective = read_objective(saved["objective"])
    # The saved loss is the one that was decided, so no link is to be added.
    return linked(Estimator(restored.model, name=estimator.name, objective=objective), "p")


def _declares_another_objective(estimator: Estimator) -> bool:
    return estimator.objective not in (
        None,
        Estimator(estimator.model, name=estimator.name).objective,
    )
