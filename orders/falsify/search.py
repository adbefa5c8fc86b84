"""One seeded Hypothesis search, with shrinking.

Call it inside `orders.support.isolation`: it changes Hypothesis's global configuration.
"""

import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, errors
from hypothesis.strategies import SearchStrategy

from orders.support.budget import Budget
from orders.support.isolation import Deadline

Example = TypeVar("Example")
_FEE_AN_EXAMPLE = 0.001  # in units of the budget, for drawing it
_HAS_THESE_INTERNALS_FROM = (6, 131, 9)
# Printed, since a warning would fail a user's tests under -W error, and no verdict is at risk.
_UNKNOWN_INTERNALS = (
    "nofreelunch does not know this version of Hypothesis, so what a seed finds may depend on "
    "which modules are imported. Every counterexample is still replayed."
)


class _Found(Exception):
    pass


class _Interrupted(BaseException):
    """Not an Exception, so that Hypothesis stops at once and does not shrink it."""


def find_example(
    strategy: SearchStrategy[Example],
    is_wanted: Callable[[Example], bool],
    *,
    seed: int,
    examples: int,
    deadline: Deadline,
    budget: Budget | None = None,
) -> Example | None:
    """The simplest wanted example found by the deadline and within the budget, or None.

    `is_wanted` may call `hypothesis.target`, and should count the cases that it decides:
    None says nothing about how many were tried.
    """
    _keep_hypothesis_private()
    found: list[Example] = []
    allowed = budget or Budget()

    @hypothesis.seed(seed)
    @hypothesis.settings(
        backend="hypothesis",  # Every setting is given, so that no profile can change one.
        print_blob=False,
        max_examples=examples,
        deadline=None,
        database=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.target, Phase.shrink],
    )
    @hypothesis.given(strategy)
    def search(example: Example) -> None:
        if deadline.expired or not allowed.remaining:
            raise _Interrupted
        allowed.spend(_FEE_AN_EXAMPLE)
        try:
            wanted = is_wanted(example)
        except errors.HypothesisException:
            raise
        except Exception as error:
            raise _Interrupted from error
        if wanted:
            found.append(example)
            raise _Found

    try:
        search()
    except _Interrupted as interruption:
        if interruption.__cause__ is not None:
            raise interruption.__cause__ from None
    except (_Found, errors.Unsatisfiable, errors.Flaky):
        pass
    return found[-1] if found else None


def _keep_hypothesis_private() -> None:
    # Hypothesis would write .hypothesis/ into the user's folder.
    nowhere = Path(os.devnull) / "hypothesis"
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(nowhere)
    with contextlib.suppress(ImportError, AttributeError):  # in case it has read that already
        importlib.import_module("hypothesis.configuration").set_hypothesis_home_dir(nowhere)
    # Old versions cannot see who holds their generator once a worker has frozen the collector.
    warnings.filterwarnings("ignore", "It looks like `register_random`")
    # It also mines loaded modules for constants to draw. That is slow, and would make the
    # outcome of a seed depend on what else the user has imported.
    try:
        providers: Any = importlib.import_module("hypothesis.internal.conjecture.providers")
        nothing, _ = providers.Constants(), providers._get_local_constants
        providers._get_local_constants = lambda: nothing
    except (ImportError, AttributeError, TypeError):  # These are its internals.
        if hypothesis.__version_info__ >= _HAS_THESE_INTERNALS_FROM:
            print(_UNKNOWN_INTERNALS, file=sys.stderr)
