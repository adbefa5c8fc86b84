"""Telling a function that builds a cvxpy problem from one that fits weights."""

import functools
import inspect
import os
from typing import Any

from orders.fitting.options import Options
from orders.objective import Objective
from orders.support.errors import InputError
from orders.support.isolation import Deadline, run_isolated

_SECONDS = 60.0


def objective_built_by(
    function: Any, options: Options, deadline: Deadline | None
) -> Objective | None:
    """None if it is no such function. Only one that uses cvxpy and solves nothing is tried."""
    if type(function).__module__.startswith("cvxpy."):
        return Objective.from_cvxpy(function)  # which says why a function is needed
    names = _names_used(function, set())
    if options.objective is not None or "cvxpy" not in names or "solve" in names:
        return None
    from orders.formula.from_cvxpy import NoProblem

    def read() -> Objective | None:
        os.dup2(2, 1)  # what it prints must not spoil --json
        try:
            return Objective.from_cvxpy(function, params=options.params, **options.changes())
        except NoProblem as error:
            if names & {"Problem", "Minimize", "Maximize"} and "value" not in names:
                raise InputError(str(error)) from None
            return None

    return run_isolated(read, (deadline or Deadline(None)).part(at_most=_SECONDS))


def _names_used(function: Any, seen: set[Any]) -> set[str]:
    """Those in its code and in its neighbours that it calls, and the packages that they mean."""
    while isinstance(function, functools.partial):
        function = function.func
    if not inspect.isfunction(function) or function in seen:
        return set()
    seen.add(function)
    names, reached = set(function.__code__.co_names), _reached(function)
    for each in reached:
        module = each.__name__ if inspect.ismodule(each) else getattr(each, "__module__", "")
        names.add(str(module).partition(".")[0])
        if module == function.__module__:
            names |= _names_used(each, seen)
    return names


def _reached(function: Any) -> list[Any]:
    try:
        found = inspect.getclosurevars(function)
    except ValueError:  # a variable of the enclosing function has no value yet
        return []
    return [*found.globals.values(), *found.nonlocals.values()]
