"""What every command's report has in common."""

from __future__ import annotations

import json
import math
import os
from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from orders.support.files import write_atomically
from proofs.report.saved import FORMAT, written

if TYPE_CHECKING:
    from rich.console import RenderableType

_PACKAGES = ("nofreelunch", "z3-solver", "cvc5", "sympy", "hypothesis", "numpy")


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


@cache
def versions(*more: str) -> dict[str, str]:
    """The installed versions of the toolkit, its solvers and any further distributions."""
    from importlib import metadata

    found = {}
    for package in (*_PACKAGES, *more):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return found


def header(command: str) -> dict[str, Any]:
    return {"format": FORMAT, "command": command, "versions": dict(versions())}


class Report(ABC):
    """A command's result. It prints well in a terminal and in a notebook."""

    command: ClassVar[str]

    @abstractmethod
    def _record(self) -> object:
        """The command's inputs and results, as a typed record."""

    @abstractmethod
    def __rich__(self) -> RenderableType:
        """The report for a person."""

    @property
    def exit_status(self) -> int:
        """What the command exits with."""
        return Exit.DONE

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        fields = written(self._record())
        if fields.get("timeout") == math.inf:  # no limit, and JSON has no infinity
            fields["timeout"] = None
        return {**header(self.command), **fields}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON."""
        write_atomically(path, json_text(self.to_json()) + "\n")

    def __repr__(self) -> str:
        from proofs.report.text import plain_text

        return plain_text(self)

    def _repr_html_(self) -> str:
        from proofs.report.text import to_html

        return to_html(self.__rich__())


def json_text(fields: dict[str, Any]) -> str:
    return json.dumps(fields, indent=2, allow_nan=False)
