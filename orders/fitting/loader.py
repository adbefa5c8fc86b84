"""The loader of algorithms: from a name and its options to an objective, order or estimator."""

import ast
import contextlib
import copy
import functools
import importlib
import importlib.util
import inspect
import os
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from orders import catalog
from orders.fitting import settings
from orders.fitting.estimator import (
    Estimator,
    claimed_objective,
    declares_objective,
    default_name,
    default_tasks,
    given_options,
    keep_fitted_classes,
    unlinked,
)
from orders.fitting.options import NO_OPTIONS, Options
from orders.formula.calls import FRAMEWORKS, PREFIXES
from orders.formula.libraries import METHODS
from orders.formula.parse import DATA_NAMES
from orders.formula.syntax import NAME
from orders.frontends.known import known_objective
from orders.objective import Objective, Parameters, default_loss
from orders.order import Order, kind_of
from orders.support.errors import (
    InputError,
    UnknownParameter,
    give_objective,
    option,
    require,
    shorten,
    suggestion,
)
from orders.support.isolation import Deadline, OutOfTime, run_isolated, set_clean
from orders.support.rationals import is_number, rational

# Telling a function that builds a cvxpy problem from one that fits weights.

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


# An estimator from the command line's options.


def estimator_from_options(found: Any, text: str, options: Options) -> Estimator:
    """Adjust an `Estimator`, a model, its class or a function. `text` is what it was called."""
    base = unlinked(found) if isinstance(found, Estimator) else None
    model = base.model if base else found
    if not (hasattr(model, "fit") or callable(model)):
        raise InputError(
            f"{text} is {shorten(found)}. Name an Objective, an estimator or a function fit(X, y)."
        )
    declared = base.objective if base and not _has_known_objective(base) else None
    given = _read_params(options.params)
    in_formula = set(re.findall(NAME, options.objective or ""))
    in_formula.update(declared.params if declared else ())
    model = _with_arguments(model, given, in_formula, text)
    name = base.name if base else text.rpartition(":")[2]
    numeric = {key: value for key, value in given.items() if is_number(_literal(value))}
    chosen = _chosen(base, options)
    objective = declared
    if options.objective is not None:
        tasks = chosen["tasks"] or default_tasks(model)
        sizes = {"tasks": tasks, "classes": chosen["classes"]}
        objective = claimed_objective(options.objective, model, name, numeric, **sizes)
    elif declared:
        shared = numeric.keys() & declared.params.keys()
        objective = declared.replace(params={key: numeric[key] for key in shared})
    estimator = Estimator(model, name=name, objective=objective, **chosen)
    estimator.global_optimum = options.global_optimum or bool(base and base.global_optimum)
    if base:
        keep_fitted_classes(estimator, base)
    return _constrained(estimator, options.subject_to, numeric)


def as_order(found: Any, options: Options) -> Order | None:
    """None for anything but an `Order`, or a function that has the arguments of one."""
    base = found if isinstance(found, Order) else None
    function = base.function if base else found
    if not callable(function):
        return None
    names = options.params.keys() if isinstance(options.params, Mapping) else _names(options.params)
    kind = base.kind if base else kind_of(function, names)
    if kind is None:
        return None
    if replace(options, params=(), loss=None, labels=None) != NO_OPTIONS:
        raise InputError("An order takes parameters, a loss and labels. Drop the other options.")
    name = base.name if base else default_name(function)
    if options.params:
        function = _with_arguments(function, _read_params(options.params), set(), name)
    loss, labels = (getattr(options, key) or getattr(base, key, None) for key in ("loss", "labels"))
    return Order(**{kind: function}, name=name, loss=loss, labels=labels)


def _names(params: Iterable[str]) -> list[str]:
    statements = [params] if isinstance(params, str) else params
    return [name for each in statements for name in re.findall(NAME, each)]


def _has_known_objective(estimator: Estimator) -> bool:
    """If so it must follow the new settings, and is worked out afresh."""
    sizes = estimator.tasks, estimator.labels, estimator.classes
    known = known_objective(estimator.model, estimator.name, *sizes)
    return known is not None and known == estimator.objective


def _chosen(base: Estimator | None, options: Options) -> dict[str, Any]:
    """The loss, labels and sizes that were chosen, here or before. A default stays one."""
    chosen = {key: getattr(options, key) for key in ("loss", "labels", "tasks", "classes")}
    if base is not None and not declares_objective(base) and options.objective is None:
        # Its defaults follow from one another, as its loss does from its labels.
        return given_options(base) | {k: v for k, v in chosen.items() if v is not None}
    if base is not None:
        loss, tasks = default_loss(base.tasks, base.classes), base.classes or 1
        for key, default in {"loss": loss, "labels": None, "tasks": tasks, "classes": None}.items():
            if chosen[key] is None and getattr(base, key) != default:
                chosen[key] = getattr(base, key)
    return chosen


def _constrained(
    estimator: Estimator, constraints: Sequence[str], given: dict[str, str]
) -> Estimator:
    if not constraints:
        return estimator
    if estimator.objective is None:
        given_as = option("--subject-to", "subject_to=")
        raise InputError(f"{given_as} constrains an objective. {give_objective()}")
    arguments = estimator.objective.to_json()
    arguments["subject_to"] += constraints
    mentioned = set(re.findall(NAME, " ".join(constraints)))
    values = {key: value for key, value in estimator.settings.items() if is_number(value)}
    values |= given
    arguments["params"] |= {key: values[key] for key in mentioned & values.keys()}
    constrained = copy.copy(estimator)
    constrained.objective = Objective(**arguments)
    constrained._declares_objective = True
    return constrained


def _read_params(statements: Parameters) -> dict[str, str]:
    if isinstance(statements, Mapping):
        return {name: str(value) for name, value in statements.items()}
    given = {}
    for statement in statements:
        name, equals, value = (part.strip() for part in statement.partition("="))
        if not (equals and value and name.isidentifier()):
            raise InputError(
                f"Cannot read the parameter {shorten(statement)}. An estimator takes one value "
                "for each, and no range: write alpha=0.1."
            )
        given[name] = value
    return given


def _literal(text: str) -> Any:
    """A Python literal, a fraction, inf, or else the text itself, as in solver=saga."""
    with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(text)
    with contextlib.suppress(InputError):
        return float(rational(text))
    return {"inf": float("inf"), "true": True, "false": False}.get(text, text)


def _with_arguments(model: Any, given: dict[str, str], in_formula: set[str], text: str) -> Any:
    accepted, takes_any = _accepted_arguments(model)
    for name in sorted(given.keys() - accepted - in_formula):
        if not takes_any:
            hint = (
                suggestion(name, accepted) or f" It has: {', '.join(sorted(accepted)) or 'none'}."
            )
            raise UnknownParameter(f"{text} has no parameter {name}.{hint}", name)
    arguments = {
        name: _literal(value)
        for name, value in given.items()
        if name in accepted or name not in in_formula
    }
    try:
        if isinstance(model, type):
            model = model(**arguments)
        else:
            model = settings.with_settings(model, arguments)
        if hasattr(model, "_parameter_constraints") and arguments:
            model._validate_params()
    except Exception as error:
        given_as = option("--param options", "params")
        raise InputError(f"Cannot build {text}: {error} Check its {given_as}.") from error
    return model


def _accepted_arguments(model: Any) -> tuple[set[str], bool]:
    """The names that the model takes, and whether it takes any other too."""
    if not isinstance(model, type) and not settings.is_function(model):
        return set(settings.settings_of(model)), False
    parameters = settings.parameters_of(model)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    parameters = parameters if isinstance(model, type) else parameters[2:]
    starred = ("VAR_KEYWORD", "VAR_POSITIONAL")
    return {each.name for each in parameters if each.kind.name not in starred}, takes_any


# From the ALGORITHM that a user types to the thing that it names.

_loading = threading.RLock()  # loading swaps globals, which threads could restore out of turn
_REFERENCE = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<name>[\w.]+)")


def load(
    algorithm: Any, options: Options = NO_OPTIONS, deadline: Deadline | None = None
) -> Objective | Estimator:
    """Of all text, only `module:name` and `file.py:name` run the user's code."""
    return _as_fittable(*_found(algorithm, deadline), options, deadline)


def load_or_order(
    algorithm: Any, options: Options = NO_OPTIONS, deadline: Deadline | None = None
) -> Objective | Estimator | Order:
    """Also an `Order`, or a function that needs three or four arguments beyond its parameters."""
    found, text = _found(algorithm, deadline)
    order = as_order(found, options)
    return _as_fittable(found, text, options, deadline) if order is None else order


def _found(algorithm: Any, deadline: Deadline | None) -> tuple[Any, str]:
    """The thing, and the text that named it."""
    text = algorithm if isinstance(algorithm, str) else ""
    if reference := _REFERENCE.fullmatch(text):
        with _within(deadline, reference["module"]):
            return load_reference(reference["module"], reference["name"]), text
    return algorithm, text


def _as_fittable(
    found: Any, text: str, options: Options, deadline: Deadline | None
) -> Objective | Estimator:
    if isinstance(found, Order):
        raise InputError(
            f"{found.name} is an order, which fits nothing. Give a solver or a formula."
        )
    if isinstance(found, str | Objective):
        if options.objective is not None:
            given = option("--objective", "objective=")
            raise InputError(f"{given} is for estimators. This is an objective already: drop it.")
        if options.global_optimum:
            given = option("--global-optimum", "global_optimum=")
            raise InputError(f"{given} is for estimators. This is an objective: drop it.")
        return (
            objective_from_text(found, options)
            if isinstance(found, str)
            else _refine(found, options)
        )
    if built := objective_built_by(found, options, deadline):
        return built
    if options.group_size is not None:
        given = option("--group-size", "group_size=")
        raise InputError(
            f"{given} is for a formula. For a solver, give Estimator(solver, "
            "objective=Objective(..., group_size=2))."
        )
    if options.let:
        raise InputError(
            f"{option('--let', 'let=')} is for a formula. This is an estimator: drop it."
        )
    if not text and options == NO_OPTIONS:
        return found if isinstance(found, Estimator) else Estimator(found)
    with _quietly():
        name = text or (found.name if isinstance(found, Estimator) else default_name(found))
        return estimator_from_options(found, name, options)


def load_all(
    algorithms: Sequence[Any], options: Options, deadline: Deadline | None = None
) -> list[Objective | Estimator]:
    """Each takes the parameters that it has. One that none of them has is refused."""
    if len(algorithms) == 1:
        return [load(algorithms[0], options, deadline)]
    loaded, lacking = zip(
        *(_load_some(each, options, deadline) for each in algorithms), strict=True
    )
    for name in sorted(set.intersection(*lacking)):
        raise InputError(f"None of these algorithms has a parameter {name}. Check its spelling.")
    return list(loaded)


def _load_some(algorithm: Any, options: Options, deadline: Deadline | None) -> tuple[Any, set[str]]:
    """The algorithm, and the parameters that it lacks."""
    lacking: set[str] = set()
    while True:
        try:
            return load(algorithm, options.without(lacking), deadline), lacking
        except UnknownParameter as error:
            if error.name in lacking:
                raise
            lacking.add(error.name)


def objective_from_text(text: str, options: Options = NO_OPTIONS) -> Objective:
    """A catalog name or a formula. It runs no code, and so may come from a saved file."""
    if text.strip() in catalog.names() or _looks_like_a_name(text):
        return _refine(catalog.get(text.strip()), options)
    try:
        return Objective(text.strip(), params=options.params, **options.changes())
    except InputError as error:
        raise _misspelt_reference(text.strip()) or error from None


def _misspelt_reference(text: str) -> InputError | None:
    """For a file or a dotted path, which is no formula."""
    if re.fullmatch(r"[\w./\\-]+\.py", text):
        return InputError(f"Say what to take from the file, after a colon: {text}:name.")
    path = re.fullmatch(r"((\w+)(?:\.\w+)*)\.([A-Za-z]\w*)(\([^()]*\))?", text)
    if (
        not path
        or path[2] in (*PREFIXES, *FRAMEWORKS, *DATA_NAMES)
        or path[3] in (*METHODS, "dot", "T")
    ):
        return None
    settings = option("--param name=value", "params=")
    return InputError(
        f"To name something in a module, write a colon: {path[1]}:{path[3]}."
        + (f" Give its arguments with {settings}." if path[4] not in (None, "()") else "")
    )


def _looks_like_a_name(text: str) -> bool:
    words = re.fullmatch(r"[A-Za-z][\w-]*", text.strip())
    return bool(words) and not set(text.strip().split("-")) & {"w", "y", "n", "m", "X"}


def _refine(objective: Objective, options: Options) -> Objective:
    if options == NO_OPTIONS:
        return objective
    changes = options.changes(objective.subject_to)
    return objective.replace(params=options.params, **changes)


def load_reference(location: str, name: str) -> Any:
    """Import the user's module or file, and fetch a name from it."""
    if location.startswith("sklearn."):
        require("sklearn", "data")
    try:
        with _quietly():
            module = _import_file(location) if location.endswith(".py") else _import(location)
    except (InputError, OutOfTime):
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {location}: {type(error).__name__}: {error}{_clash(location)}"
        ) from error
    if "z3" in sys.modules:  # The user's module may have set it up, or asked it something.
        set_clean(False)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = _clash(location) or suggestion(name, dir(module))
        raise InputError(f"{location} has nothing called {shorten(name)}.{hint}") from None


def _clash(location: str) -> str:
    folder = Path(location).resolve().parent if location.endswith(".py") else Path.cwd()
    for name in ("orders", "proofs"):
        is_there = (folder / name).is_dir() or (folder / f"{name}.py").is_file()
        if is_there and folder != Path(__file__).resolve().parents[2]:
            return (
                f" Your {name} clashes with nofreelunch's own package of that name, which is the "
                "one that gets imported. Rename yours, or name its file as file.py:name."
            )
    return ""


def _import(module: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return importlib.import_module(module)


def _import_file(location: str) -> ModuleType:
    path = Path(location).resolve()
    specification = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or specification is None or specification.loader is None:
        raise InputError(f"There is no file {location}. Check the path.")
    module = importlib.util.module_from_spec(specification)
    sys.path.append(str(path.parent))
    sys.modules.setdefault(path.stem, module)
    specification.loader.exec_module(module)
    return module


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """What the user's code prints must not spoil --json, nor may it leave a __pycache__."""
    with _loading, contextlib.redirect_stdout(sys.stderr):
        previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            yield
        finally:
            sys.dont_write_bytecode = previous


@contextlib.contextmanager
def _within(deadline: Deadline | None, location: str) -> Iterator[None]:
    """An import must happen in this process, so a signal, and not a kill, enforces the limit."""
    can_signal = (
        hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    )
    if deadline is None or deadline.remaining > 86_400 or not can_signal:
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
