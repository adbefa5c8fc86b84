"""Named algorithms. The catalog holds formulas and sources, and no verdicts."""

import json
from functools import cache
from importlib import resources
from typing import Any

from orders.objective import Objective
from orders.support.errors import InputError, shorten, suggestion

__all__ = ["get", "names", "source"]


@cache
def _entries() -> dict[str, dict[str, Any]]:
    text = resources.files(__name__).joinpath("algorithms.json").read_text(encoding="utf-8")
    return {entry["name"]: entry for entry in json.loads(text)}


def _entry(name: str) -> dict[str, Any]:
    if name not in _entries():
        hint = suggestion(str(name), _entries())
        raise InputError(f"The catalog has no {shorten(name)}.{hint} See: nofreelunch list")
    return _entries()[name]


def names() -> list[str]:
    return list(_entries())


def get(name: str) -> Objective:
    """The objective of that name. Use its `replace` method for other parameters."""
    return Objective(**{key: value for key, value in _entry(name).items() if key != "source"})


def source(name: str) -> str:
    """Where the algorithm comes from."""
    return _entry(name)["source"]
