"""IRF and stability of a solver whose objective is not known, from its output alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orders.falsify.strategies import find_example, twin_data
from orders.fitting.containment import run_contained, stream_contained
from orders.fitting.fits import Fit, FitFailed
from orders.fitting.model_source import model_source
from orders.fitting.solver import Solver
from orders.measuring.witness import best_witness, synthetic
from orders.objective import Objective, problem_of
from orders.samples import twin_pairs
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Cause, Replay, Status, Verdict, not_applicable, searched

SIZES = (20, 80, 320, 1280, 5120)  # The last is tried only if the trend is unclear.
_EXAMPLES = 30
_DUST = 1e-3  # of a twin's weight: what an iterative solver may leave on the other
_NO_GAP = 1e-6  # on data whose labels vary by about 5


class Gaps(NamedTuple):
    """`reason` says why there are no more."""

    sizes: list[int]
    gaps: list[float]
    reason: str = ""
    cause: Cause | None = None

    @property
    def persists(self) -> bool | None:
        """Each size is 4 times the last, so a gap of order 1/√n would halve each time."""
        if len(self.gaps) < len(SIZES) - 1:
            return None
        earlier, before, last = self.gaps[-3:]
        return last > _NO_GAP and (last >= earlier / 2 or last >= 0.85 * before)

    @property
    def is_unclear(self) -> bool:
        return 0.4 * self.gaps[-2] < self.gaps[-1] < 0.85 * self.gaps[-2]


def first_fault(solver: Solver, deadline: Deadline) -> str | None:
    """Why it gives no fit on plain data. Raises `InputError` if it hangs, or answers at random."""

    def work() -> str | None:
        X, y = synthetic(solver, SIZES[0], solver.seed)
        try:
            first, *others = (solver.fit(X, y).predict(X) for _ in range(4))
        except FitFailed as failure:
            return f"{solver.name} gives no fit: {failure}."
        if not np.allclose(first, others, rtol=1e-3, atol=1e-6):
            raise InputError(f"{solver.name} gives different fits on the same data. Fix its seed.")
        return None

    try:
        return run_contained(work, deadline)
    except Stopped as stop:
        if deadline.expired:
            return None
        cause = str(stop).removeprefix("out of time: ").removeprefix("the estimator ")
        raise InputError(f"On {SIZES[0]} rows of plain data, {solver.name} {cause}.") from None


def measure_gaps(solver: Solver, deadline: Deadline) -> Gaps:
    """The largest that the search of `witness` finds, at growing n."""

    def sample(size: int, draw: int) -> tuple[np.ndarray, np.ndarray]:
        return synthetic(solver, size - 1, solver.seed + 1_000_003 * draw)

    def work() -> Iterator[Gaps]:
        found = Gaps([], [])
        for size in SIZES:
            if size == SIZES[-1] and not found.is_unclear:
                return
            try:
                gap = best_witness(solver, partial(sample, size)).gap
            except FitFailed as failure:
                yield found._replace(reason=f"at n = {size:,}, {failure}")
                return
            yield (found := Gaps([*found.sizes, size], [*found.gaps, gap]))

    steps = [Gaps([], [])]
    try:
        for step in stream_contained(work, deadline):
            steps.append(step)
    except Stopped as stop:
        return steps[-1]._replace(reason=str(stop), cause=Verdict.stopped(stop).cause)
    return steps[-1]


def decide_irf(solver: Solver, examples: int | None, deadline: Deadline) -> Verdict:
    """Its output is its one optimum, so one fit that uses two identical columns refutes it."""
    try:
        found = run_contained(lambda: _search(solver, examples or _EXAMPLES, deadline), deadline)
    except Stopped as stop:
        return Verdict.stopped(stop)
    if found.counterexample is None:
        return found
    outcome = replay_irf(solver, found.counterexample, deadline)
    reason = f"a suspected violation did not survive its replay: {outcome.detail}"
    return found if outcome.stands else Verdict(Status.UNKNOWN, reason, cause=outcome.cause)


def replay_irf(solver: Solver, saved: Mapping[str, Any], deadline: Deadline) -> Replay:
    try:
        X, y = np.array(saved["X"], float, ndmin=2), np.array(saved["y"], float)
    except (KeyError, TypeError, ValueError):
        raise InputError("A counterexample to IRF needs X and y.") from None

    def work() -> Replay:
        try:
            pair = _shared(X, _converged_fit(solver, X, y))
        except FitFailed as failure:
            return Replay(None, str(failure))
        return Replay(pair is not None, _in_words(pair) if pair else "it uses no two twins")

    try:
        return run_contained(work, deadline)
    except Stopped as stop:
        return Replay.undecided(Verdict.stopped(stop))


class _NoWeights(FitFailed):
    pass


def _converged_fit(solver: Solver, X: np.ndarray, y: np.ndarray) -> Fit:
    fit = solver.fit(X, y)
    if fit.weights is None:
        raise _NoWeights("it has no linear weights")
    if not fit.converged:
        raise FitFailed("it warned that it had not converged")
    return fit


def _effects(X: np.ndarray, fit: Fit) -> np.ndarray:
    """The most that each column adds to a prediction."""
    assert fit.weights is not None
    return np.abs(fit.weights).reshape(X.shape[1], -1).max(axis=1) * np.abs(X).max(axis=0)


def _used_twins(X: np.ndarray, fit: Fit) -> list[tuple[int, int]]:
    effects = _effects(X, fit)
    least = max(_DUST * effects.max(), _NO_GAP)
    return [pair for pair in twin_pairs(X.tolist()) if effects[list(pair)].max() > least]


def _shared(X: np.ndarray, fit: Fit) -> tuple[int, int] | None:
    effects = _effects(X, fit)
    shares = {pair: effects[list(pair)] for pair in _used_twins(X, fit)}
    return next((pair for pair, both in shares.items() if both.min() > _DUST * both.max()), None)


def _in_words(pair: tuple[int, int]) -> str:
    return f"its fit uses both of the identical columns {pair[0] + 1} and {pair[1] + 1}"


def _search(solver: Solver, examples: int, deadline: Deadline) -> Verdict:
    refutations: list[Verdict] = []
    decided: set[bytes] = set()

    def refutes(data: Sequence[Any]) -> bool:
        X, y = np.array(data[0], float), np.array(data[1], float)
        with suppress(FitFailed):
            if _used_twins(X, fit := _converged_fit(solver, X, y)):
                decided.add(X.tobytes() + y.tobytes())
            if pair := _shared(X, fit):
                refutations.append(_refutation(solver, X, y, fit, pair, len(decided)))
                return True
        return False

    with suppress(FitFailed):
        if solver.fit(*synthetic(solver, SIZES[0], solver.seed)).weights is None:
            return not_applicable("it has no linear weights")
    setting = problem_of(Objective("0", labels=solver.algorithm.labels, tasks=solver.tasks))
    find_example(
        twin_data(setting), refutes, seed=solver.seed, examples=examples, deadline=deadline
    )
    # On tiny data, many solvers select nothing.
    for size in (4, 8, 20, 80):
        X, y = (each.round(1) for each in synthetic(solver, size, solver.seed))
        for columns in ([0, 0], [0, 1, 0], [0, 1, 2, 0, 1, 2]):
            if not refutations:
                refutes((X[:, columns], y))
    if refutations:
        return refutations[-1]  # Hypothesis ends on the simplest.
    if not decided and not deadline.expired:
        return Verdict(Status.UNKNOWN, "no fit that converged used any of the identical columns")
    return searched(len(decided), was_cut_short=deadline.expired)


def _refutation(
    solver: Solver, X: np.ndarray, y: np.ndarray, fit: Fit, pair: tuple[int, int], cases: int
) -> Verdict:
    assert fit.weights is not None
    model = getattr(solver.algorithm, "model", None)
    setup, expression = model_source(model, ("model", "X", "y"))
    call = "model.fit(X, y).coef_" if hasattr(model, "fit") else "model(X, y)"
    is_pipeline = hasattr(model, "steps")
    script = [
        *("import numpy as np", *setup, "", f"model = {expression}"),
        f"X, y = np.array({X.tolist()}), np.array({y.tolist()})",
        f"print({'model.fit(X, y)[-1].coef_' if is_pipeline else call})  # {_in_words(pair)}",
    ]
    data = {"X": X.tolist(), "y": y.tolist(), "w": fit.weights.tolist()}
    saved = {**data, "params": {}, "script": "\n".join(script)}
    reason = f"{_in_words(pair).capitalize()}."
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=saved)
