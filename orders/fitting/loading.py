"""From the ALGORITHM that a user types to the thing that it names."""

import contextlib
import importlib
import importlib.util
import os
import re
import signal
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from orders import catalog
from orders.fitting.options import Refinements
from orders.objective import Objective
from orders.support.errors import InputError, require, shorten, suggestion
from orders.support.isolation import Deadline, OutOfTime

_REFERENCE = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<name>[\w.]+)")


def load_algorithm(text: str, refinements: Refinements, deadline: Deadline | None = None) -> Any:
    """An `Objective` or an `Estimator`. Only `module:name` and `file.py:name` run user code."""
    reference = _REFERENCE.fullmatch(text)
    if reference:
        with _within(deadline, reference["module"]):
            found = load_reference(reference["module"], reference["name"])
        if isinstance(found, str):
            found = objective_from_text(found, refinements)
        elif isinstance(found, Objective):
            found = _refine(found, refinements)
        else:
            from orders.fitting.arguments import estimator_from_options

            return estimator_from_options(found, text, refinements)
    else:
        found = objective_from_text(text, refinements)
    if refinements.objective is not None:
        raise InputError("--objective is for estimators. This is an objective already: drop it.")
    return found


def objective_from_text(text: str, refinements: Refinements | None = None) -> Objective:
    """A catalog name or a formula."""
    refinements = refinements or Refinements()
    if _looks_like_a_name(text):
        return _refine(catalog.get(text.strip()), refinements)
    return Objective(text.strip(), params=refinements.params, **refinements.changes())


def _looks_like_a_name(text: str) -> bool:
    words = re.fullmatch(r"[A-Za-z][\w-]*", text.strip())
    return bool(words) and not set(text.strip().split("-")) & {"w", "y", "n", "m", "X"}


def _refine(objective: Objective, refinements: Refinements) -> Objective:
    changes = refinements.changes(objective.subject_to)
    return objective.replace(params=refinements.params, **changes)


def load_reference(location: str, name: str) -> Any:
    """Import the user's module or file, and fetch a name from it."""
    if location.startswith("sklearn."):
        require("sklearn", "data")
    try:
        # What the user's code prints must not spoil --json.
        with contextlib.redirect_stdout(sys.stderr):
            module = _import_file(location) if location.endswith(".py") else _import(location)
    except (InputError, OutOfTime):
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {location}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = suggestion(name, dir(module))
        raise InputError(f"{location} has nothing called {shorten(name)}.{hint}") from None


def _import(module: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with _without_bytecode():
        return importlib.import_module(module)


def _import_file(location: str) -> ModuleType:
    path = Path(location).resolve()
    specification = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or specification is None or specification.loader is None:
        raise InputError(f"There is no file {location}. Check the path.")
    module = importlib.util.module_from_spec(specification)
    sys.path.append(str(path.parent))
    sys.modules.setdefault(path.stem, module)
    with _without_bytecode():
        specification.loader.exec_module(module)
    return module


@contextlib.contextmanager
def _without_bytecode() -> Iterator[None]:
    """Leave no __pycache__ in the user's folder."""
    previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = previous


@contextlib.contextmanager
def _within(deadline: Deadline | None, location: str) -> Iterator[None]:
    """An import must happen in this process, so a signal, and not a kill, enforces the limit."""
    if deadline is None or deadline.remaining > 86_400 or not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> None:
        raise OutOfTime(f"out of time while importing {location}")

    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, max(deadline.remaining, 0.001), 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
