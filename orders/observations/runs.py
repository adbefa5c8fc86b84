"""The fits of one trial, and the answers that are read from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from orders.fitting.fits import Feed, Fit, FitFailed, Unusable, guarded
from orders.objective import problem_of
from orders.observations.scores import Scorer
from orders.observations.subject import Subject, is_classifier, named, what_it_lacks
from orders.observations.trials import Trial

# What a classifier's weights say of its classes and their probabilities.

# Source, so that the check and its script cannot differ. `scores` has a column for each row of
# coef_, and `classes` holds the labels in rising order.
SCORES = 'X @ np.transpose(np.atleast_2d(model.coef_)) + getattr(model, "intercept_", 0)'
_LOGISTIC = "1 / (1 + np.exp(-scores))"
_LIKELIHOODS = (
    _LOGISTIC,
    "1 / (1 + np.exp(-2 * scores))",
    "np.vectorize(math.erfc)(-scores / np.sqrt(2)) / 2",
)
_SOFTMAX = "np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))"
_PREDICTIONS = np.array([-2.0, -0.5, 1, 3])


class Promise(NamedTuple):
    """Source for what a method returns, and for what it may equal."""

    method: str
    call: str
    implied: tuple[str, ...]


def has_classes(subject: Subject) -> bool:
    """Whether it learns its labels from y, and so promises to take any."""
    if what_it_lacks(subject.estimator, "label-coding"):
        return False
    return hasattr(subject.fit(subject.probe.X, subject.probe.y).result, "classes_")


def states_its_scores(subject: Subject) -> bool:
    """Whether it is a classifier whose coef_ and intercept_ should give all that it predicts."""
    if not is_classifier(subject.estimator):
        return False
    model = subject.fit(subject.probe.X, subject.probe.y).result
    is_dense = isinstance(getattr(model, "coef_", None), np.ndarray)
    # It may keep its intercept under another name.
    is_whole = hasattr(model, "intercept_") or (
        subject.problem and not subject.problem.has_intercept
    )
    return bool(hasattr(model, "classes_") and is_dense and is_whole)


def is_one_against_rest(subject: Subject) -> bool:
    """Whether some class keeps its weights when rows move between the other three."""
    try:
        change = _least_change(subject)
        if 1e-6 < change < 1e-2 and subject.tighter_settings:  # The classes may stop together.
            change = _least_change(subject.tight)
    except FitFailed:  # such as a row of coef_ for each pair of classes
        return False
    return change <= 1e-6


def _least_change(subject: Subject) -> float:
    """Of a class's weights, as a share of their size."""
    generator, domain = np.random.default_rng(0), subject.domain
    rows = np.arange(4 * max(domain.rows, 5))
    y = rows % 4
    X = generator.uniform(1, 3, (len(rows), domain.width(4)))
    X[:, 0] += 2 * (y == 0)
    X[:, -1] += 2 * (y == 1)
    moved = np.where(y == 0, 0, 1 + 3 * rows // len(rows))

    def weights(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        feeds = (Feed(target=(k, 4), by_coef=subject.coef_predicts) for k in range(4))
        return np.array([subject.fit(X, y, feed).weights for feed in feeds])

    changes = []
    for scale in (1, 20):  # Under a strong penalty a joint fit hardly changes on small entries.
        before, after = (weights(scale * domain.entry_unit * X, each) for each in (y, moved))
        sizes = np.abs(before).max(axis=1)
        changes.append(np.abs(after - before).max(axis=1) / sizes.clip(1e-300))
    return float(np.max(changes, axis=0)[sizes > 0].min(initial=np.inf))


def promises(subject: Subject, fit: Fit, X: np.ndarray, classes: np.ndarray) -> Iterator[Promise]:
    model, is_binary = fit.result, len(classes) == 2
    if hasattr(model, "decision_function"):
        call = "np.reshape(model.decision_function(X), scores.shape)"
        yield Promise("decision_function", call, ("scores",))
    scores = evaluated("scores", model, X, classes)
    ranked = np.sort(np.hstack([scores, 0 * scores]) if is_binary else scores)
    is_clear = (ranked[:, -1] - ranked[:, -2]).min() > 1e-6 * (1 + np.abs(scores).max())
    if is_clear and _predicts_labels(subject):
        chosen = "1 * (scores[:, 0] > 0)" if is_binary else "scores.argmax(axis=1)"
        yield Promise("predict", "np.ravel(model.predict(X))", (f"classes[{chosen}]",))
    if hasattr(model, "predict_proba"):
        total = "np.abs(model.predict_proba(X)).sum(axis=1)"
        yield Promise("predict_proba", total, ("np.ones(len(X))",))
        if (chance := _likelihood(subject, fit)) and is_binary:
            yield Promise("predict_proba", "model.predict_proba(X)[:, 1:]", (chance,))
        elif chance:
            shares = f"({chance}) / np.sum({chance}, axis=1, keepdims=True)"
            yield Promise("predict_proba", "model.predict_proba(X)", (shares, _SOFTMAX))


def _predicts_labels(subject: Subject) -> bool:
    """By the sign of its score, and not by a threshold of the user's, nor the score itself."""
    model, X = subject.fit(subject.probe.X, subject.probe.y).result, subject.probe.X
    if not hasattr(model, "predict") or named(subject.estimator, "threshold"):
        return False
    return len(np.unique(guarded(lambda: model.predict(X.copy()), X.size)[0])) <= 2


def evaluated(source: str, model: Any, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """`source` is one of this file's own. Raises `FitFailed`."""

    def work() -> np.ndarray:
        names = {"np": np, "math": math, "model": model, "X": X.copy(), "classes": classes}
        names["scores"] = np.asarray(eval(SCORES, names))
        if names["scores"].shape != (len(X), 1 if len(classes) == 2 else len(classes)):
            raise Unusable("its coef_ does not have one row for each class")
        return np.asarray(eval(source, names))

    return guarded(work, X.size)[0]


def _likelihood(subject: Subject, fit: Fit) -> str | None:
    """The chance of the greater label, if the objective's loss is minus the log of one."""
    if subject.problem is None or subject.domain.labels is None:
        return None
    problem, (low, high) = problem_of(subject.objective_for(fit)), subject.domain.labels
    first = np.eye(1, subject.domain.width(1) + 1)  # The penalty is the same at each prediction.

    def rises(label: float) -> np.ndarray:
        rows = (p * first[:, :-1] for p in (0, *_PREDICTIONS))
        costs = np.array([Scorer(problem, X, np.array([label])).costs(first)[0] for X in rows])
        return costs[1:] - costs[0]

    found = np.concatenate([rises(high), rises(low)])
    for source in _LIKELIHOODS:
        chance = eval(source, {"np": np, "math": math, "scores": _PREDICTIONS})
        factors = found / -np.log(2 * np.concatenate([chance, 1 - chance]))
        if factors[0] > 0 and np.allclose(factors, factors[0], atol=0):
            return source
    return None


# What one trial showed: its fits, and the two answers that are compared.


class Run(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    fit: Fit
    row_weights: np.ndarray | None = None

    @property
    def predictions(self) -> np.ndarray:
        return self.fit.predict(self.X)


class Answer(NamedTuple):
    """A candidate on the last data set. `score` is None where there is no objective."""

    weights: np.ndarray | None
    intercept: np.ndarray | None
    predictions: np.ndarray
    score: float | None = None


@dataclass(frozen=True, eq=False)
class Measurement:
    """`found` is the last fit. `expected` is the first fit carried over, or a better candidate.

    `gap` is their difference in objective, or else the mean square of their difference in
    predictions, as a share of `scale`: the same figure for predicting 0.

    `is_against_rival` says that `expected` is a candidate that a search found. `is_local` says that
    a better one was passed over, since the way to it is not downhill.
    """

    trial: Trial
    runs: tuple[Run, ...]
    expected: Answer
    found: Answer
    gap: float
    scale: float
    is_against_rival: bool = False
    is_local: bool = False
    overwritten: str = ""  # the argument that the fit changed, whose values the answers then hold
    promise: Promise | None = None  # the one that a classifier broke

    @property
    def converged(self) -> bool:
        return not self.convergence_warning

    @property
    def convergence_warning(self) -> str:
        """Against a rival only the last fit is accused, so no other can excuse it."""
        runs = self.runs[-1:] if self.is_against_rival else self.runs
        return max(run.fit.convergence_warning for run in runs)
