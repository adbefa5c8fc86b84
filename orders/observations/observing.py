"""What can be seen of a solver by running it.

A solver shows one optimum, roughly, and never its order. So these are not the paper's axioms, but
consequences of them that a correct solver cannot fail by rounding or by breaking a tie.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from orders.axioms import canonical_name
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Status, Verdict

if TYPE_CHECKING:
    from orders.fitting.estimator import Estimator

MEANINGS = {
    "unused-column": "a column that neither fit uses has no effect",
    "perfect-row": "a row that the fit predicts exactly changes nothing",
    "zero-column": "a zero column changes nothing",
    "column-order": "the order of columns does not matter",
    "duplicates": "duplicating the columns changes nothing",
    "optimal": "no other candidate scores clearly better",
}
OBSERVATIONS = tuple(MEANINGS)


def observe(
    estimator: Estimator,
    names: Iterable[str],
    *,
    seed: int,
    examples: int | None,
    deadline: Deadline,
    progress: Callable[[str], None] = lambda message: None,
) -> dict[str, Verdict]:
    """A verdict for each name. Whatever the estimator does, this returns by the deadline."""
    # Imported before the fork, so that no later worker has to.
    from orders.fitting.containment import stream_contained
    from orders.observations import search  # noqa: F401

    wanted = list(dict.fromkeys(canonical_name(name, OBSERVATIONS) for name in names))
    verdicts: dict[str, Verdict] = {}
    # One worker serves them all, as a first fit may compile. If it dies, another does the rest.
    while pending := wanted[len(verdicts) :]:
        steps = partial(_steps, estimator, pending, seed, examples, deadline)
        has_fitted = False
        progress(f"Fitting {estimator.name}")
        try:
            for verdict in stream_contained(steps, deadline):
                has_fitted = True
                if verdict is not None:
                    verdicts[wanted[len(verdicts)]] = verdict
                if len(verdicts) < len(wanted):
                    progress(f"Observing {wanted[len(verdicts)]}")
        except Stopped as stop:
            lost = wanted[len(verdicts) :][: 1 if has_fitted else None]
            verdicts |= dict.fromkeys(lost, Verdict.stopped(stop))
    return verdicts


def _steps(
    estimator: Estimator,
    names: list[str],
    seed: int,
    examples: int | None,
    deadline: Deadline,
) -> Iterator[Verdict | None]:
    """First None, once the estimator has been tried, and then a verdict for each name."""
    from orders.fitting.fits import FitFailed
    from orders.observations.search import search
    from orders.observations.subject import prepare

    try:
        subject = prepare(estimator)
    except FitFailed as failure:
        verdict = Verdict(Status.UNKNOWN, f"no usable fit on any data set tried: {failure}")
        yield from [verdict] * len(names)
        return
    yield None
    for name in names:
        # The search stops a little early, to report what it has found.
        early = deadline.part(share=0.9)
        try:
            yield search(subject, name, seed=seed, examples=examples, deadline=early)
        except FitFailed as failure:
            yield Verdict(Status.UNKNOWN, f"no usable fit when a case was repeated: {failure}")
