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
from orders.verdicts import Cause, Status, Verdict

if TYPE_CHECKING:
    from orders.fitting.estimator import Estimator
    from orders.observations.search import Search

MEANINGS = {
    "unused-column": "a column that neither fit uses has no effect",
    "perfect-row": "a row that the fit predicts exactly changes nothing",
    "zero-column": "a zero column changes nothing",
    "column-order": "the order of columns does not matter",
    "duplicates": "duplicating the columns changes nothing",
    "optimal": "no other candidate scores clearly better",
    "scaling": "on data in other units it comes near the optimum, or warns",
    "sparse-input": "a sparse matrix is fitted as well as an array",
    "sample-weights": "whole-number weights are fitted as well as repeated rows",
    "second-fit": "an earlier fit on the same object does no harm",
    "integer-input": "integers and booleans are fitted as well as floats",
    "float32-input": "float32 is fitted as well as its precision allows",
    "memory-layout": "the layout of the arrays in memory does not matter",
    "data-frame": "a data frame is fitted as well as an array",
    "sparse-forms": "how a sparse matrix stores its entries does not matter",
    "fractional-weights": "copies of a row whose weights add up to 1 count as that row",
    "several-targets": "a target is fitted as well beside others as alone",
    "wide-data": "on many columns no other candidate scores clearly better",
    "tall-data": "on many rows no other candidate scores clearly better",
    "changed-setting": "an earlier fit with another setting does no harm",
    "input-unchanged": "fit leaves its arguments as they were",
    "coef-predicts": "coef_ and intercept_ give the predictions",
    "label-coding": "how two classes are named does not matter",
    "several-classes": "a class is fitted against two or three others as well as against one",
    "class-weights": "with class weights, no other candidate scores clearly better",
    "uneven-weights": "with very uneven sample weights, no other candidate scores clearly better",
    "offset": "with an offset, no other candidate scores clearly better",
    "warm-start": "a warm start does no harm",
}
EVERY_OBSERVATION = tuple(MEANINGS)
# The others are made only with `thorough`, or when they are named.
OBSERVATIONS = EVERY_OBSERVATION[:10]
# `parametrize_with_axioms` tests these only when they are named.
OF_INPUTS = ("scaling", "sparse-input", "sample-weights", "second-fit")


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
    from orders.observations import (
        evidence,
        search,  # noqa: F401
    )

    wanted = list(dict.fromkeys(canonical_name(name, EVERY_OBSERVATION) for name in names))
    verdicts: dict[str, Verdict] = {}
    # One worker serves them all, as a first fit may compile. If it dies, another does the rest.
    while pending := [name for name in wanted if name not in verdicts]:
        steps = partial(_steps, estimator, pending, seed, examples, deadline)
        running = pending
        progress(f"Fitting {estimator.name}")
        try:
            for name, verdict in stream_contained(steps, deadline):
                if verdict is None:
                    running = [name]
                    progress(f"Observing {name}")
                else:
                    verdicts[name] = verdict
        except Stopped as stop:
            verdicts = dict.fromkeys(running, evidence.stopped(stop)) | verdicts
    return {name: verdicts[name] for name in wanted}


def _steps(
    estimator: Estimator,
    names: list[str],
    seed: int,
    examples: int | None,
    deadline: Deadline,
) -> Iterator[tuple[str, Verdict | None]]:
    """None as each observation starts, and then its verdict. A later verdict replaces it."""
    from orders.fitting.fits import FitFailed
    from orders.observations.evidence import describe_failure, failed_on
    from orders.observations.search import Search, why_not_of_its_kind
    from orders.observations.subject import prepare

    try:
        subject = prepare(estimator)
    except FitFailed as failure:
        reason = f"no usable fit on any data set tried: {describe_failure(failure)}"
        verdict = Verdict(Status.UNKNOWN, reason, failed_on=failed_on(failure))
        yield from ((name, verdict) for name in names)
        return
    # The searches stop a little early, to report what they have found.
    early = deadline.part(share=0.9)
    obstacles = {name: why_not_of_its_kind(subject, name) for name in names}
    yield from ((name, obstacle) for name, obstacle in obstacles.items() if obstacle)
    searches = {
        name: Search(subject, name, seed, examples) for name in names if not obstacles[name]
    }
    # Each gets an equal share. What the quick ones leave goes to the others, in another round.
    while searches:
        for place, name in enumerate(waiting := list(searches)):
            yield name, None
            verdict = _take_turn(searches[name], early, len(waiting) - place)
            yield name, verdict
            if verdict.cause != Cause.OUT_OF_TIME:
                del searches[name]
        if early.expired:
            return


def _take_turn(search: Search, deadline: Deadline, waiting: int) -> Verdict:
    from orders.fitting.containment import end_fits_by
    from orders.fitting.fits import FitFailed
    from orders.observations.evidence import describe_failure, failed_on

    # Confirming what it has found may take a search as long again.
    end_fits_by(deadline.part(share=2 / waiting) if waiting > 2 else Deadline(None))
    try:
        return search.run(deadline.part(share=1 / waiting))
    except FitFailed as failure:
        reason = f"no usable fit when a case was repeated: {describe_failure(failure)}"
        return Verdict(Status.UNKNOWN, reason, failed_on=failed_on(failure))
