"""Python source that rebuilds a model, for scripts that run without this toolkit."""

import base64
import contextlib
import functools
import importlib
import math
import sys
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from orders.fitting.settings import parameters_of


class _NoSource(Exception):
    pass


class _Setup:
    """The statements that must run first, and the names that an import must not take."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.lines: list[str] = []
        self._homes = dict.fromkeys([*taken, "np", "sys", "functools", "importlib", "pickle"], "")

    def imported(self, home: str, name: str) -> str:
        top = name.partition(".")[0]
        if self._homes.setdefault(top, home) == home:
            self.lines.append(f"from {home} import {top}")
            return name
        self.lines.append("import importlib")
        return f"importlib.import_module({home!r}).{name}"

    def search_in(self, folder: Path) -> None:
        self.lines += ["import sys", f"sys.path.append({str(folder)!r})"]


def model_source(model: Any, taken: Iterable[str] = ()) -> tuple[list[str], str]:
    """The statements to run first, and an expression for the model."""
    setup = _Setup(taken)
    try:
        expression = _expression(model, setup)
    except _NoSource:
        return [], "YOUR_SOLVER"  # It could not be saved, so the user puts it in.
    return list(dict.fromkeys(setup.lines)), expression


def _expression(value: Any, setup: _Setup) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if type(value) in (list, tuple):
        items = ", ".join(_expression(item, setup) for item in value)
        return f"[{items}]" if type(value) is list else f"({items}{',' if len(value) == 1 else ''})"
    if type(value) is dict:
        pairs = (f"{_expression(k, setup)}: {_expression(v, setup)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    try:
        return _constructed(value, setup)
    except Exception:  # Its get_params and repr are the user's code.
        return _pickled(value, setup)


def _constructed(value: Any, setup: _Setup) -> str:
    if type(value) is np.ndarray:
        kind = "" if value.dtype == float else f", dtype={value.dtype.str!r}"
        return f"np.array({_expression(value.tolist(), setup)}{kind})"
    if type(value) is functools.partial:
        setup.lines.append("import functools")
        return _call("functools.partial", [value.func, *value.args], value.keywords, setup)
    if hasattr(value, "get_params") and not isinstance(value, type):
        defaults = {each.name: repr(each.default) for each in parameters_of(type(value))}
        given = value.get_params(deep=False) if parameters_of(value.get_params) else None
        if given is None:
            raise _NoSource
        own = {key: each for key, each in given.items() if "__" not in key}  # skglm lists more
        changed = {key: each for key, each in own.items() if repr(each) != defaults.get(key)}
        return _call(_imported(type(value), setup), [], changed, setup)
    if hasattr(value, "__qualname__"):
        return _imported(value, setup)
    given = {each.name: getattr(value, each.name) for each in parameters_of(type(value))}
    # Its arguments rebuild it, unless its constructor changes them or it has gained attributes.
    if repr(sorted(vars(type(value)(**given)).items())) != repr(sorted(vars(value).items())):
        raise _NoSource
    return _call(_imported(type(value), setup), [], given, setup)


def _call(function: str, arguments: list[Any], keywords: dict[str, Any], setup: _Setup) -> str:
    if not all(key.isidentifier() for key in keywords):
        raise _NoSource
    parts = [_expression(argument, setup) for argument in arguments]
    parts += [f"{key}={_expression(value, setup)}" for key, value in keywords.items()]
    return f"{function}({', '.join(parts)})"


def _imported(value: Any, setup: _Setup) -> str:
    home, name = str(getattr(value, "__module__", "")), str(getattr(value, "__qualname__", ""))
    if home == "__main__" or _look_up(home, name) is not value:
        raise _NoSource
    file = getattr(sys.modules[home], "__file__", None)
    if file is None or {"site-packages", "dist-packages"} & set(Path(file).parts):
        parts = home.split(".")
        homes = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
        home = next(public for public in homes if _look_up(public, name) is value)
        return setup.imported(home, name)
    path = Path(file).resolve()
    parts = (f"{home}.__init__" if path.stem == "__init__" else home).split(".")
    is_importable = list(path.with_suffix("").parts[-len(parts) :]) == parts
    if is_importable and all(part.isidentifier() for part in parts):
        setup.search_in(path.parents[len(parts) - 1])
        return setup.imported(home, name)
    setup.lines.append("import runpy")
    setup.search_in(path.parent)
    top, dot, rest = name.partition(".")
    return f"runpy.run_path({str(path)!r})[{top!r}]{dot}{rest}"


def _look_up(module: str, name: str) -> Any:
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    return reduce(
        lambda at, part: getattr(at, part, None), name.split("."), sys.modules.get(module)
    )


def _pickled(value: Any, setup: _Setup) -> str:
    """A lambda, a closure or a notebook's class has no name to import: embed it by value."""
    for module in ("cloudpickle", "joblib.externals.cloudpickle", "pickle"):
        with contextlib.suppress(Exception):
            saved = base64.b64encode(importlib.import_module(module).dumps(value)).decode()
            break
    else:
        raise _NoSource
    setup.lines += ["import base64", "import pickle"]
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    if home is not None and getattr(home, "__file__", None):
        depth = min(home.__name__.count("."), len(Path(str(home.__file__)).resolve().parents) - 1)
        setup.search_in(Path(str(home.__file__)).resolve().parents[depth])
    return f"pickle.loads(base64.b64decode({saved!r}))"
