"""An algorithm given as Python code that compares or scores weights."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any

from orders.objective import Objective
from orders.support.errors import InputError, shorten

PREFERS, SCORE = "prefers", "score"
_ARGUMENTS = {PREFERS: ("X", "y", "w1", "w2"), SCORE: ("X", "y", "w")}


class Order:
    """A preference order on weight vectors, for each data set. Give one of the two functions.

    Args:
        prefers: prefers(X, y, w1, w2) says whether w2 is at least as good as w1.
        score: score(X, y, w) is a number, and lower is better. It may be infinite.
        name: what reports and test ids call it. The default is the function's name.
        loss, labels: as for `Objective`.

    The arguments arrive as numpy arrays of floats.

    `check` judges an order by running it.

    - **Rounding** raises no alarm. A violation counts only if no floating-point operation in it
      rounded, or if it recurs when the data and the weights are moved a little in six ways. A
      preference hides how near a tie was, so for it a rounded case also needs residuals of at most
      4.
    - **The data are small:** up to three rows as a rule, and simple cases of 4, 9 and 19.
    - **IRF** is about all the weights, which no search sees. On data with identical columns,
      `check` climbs to the best weights that it can find. IRF is `unrefuted` if weights that use
      only one of those columns are always as good. Otherwise it is `unknown`, and the report shows
      the data.
    - **A function that fails** by raising, hanging, returning NaN or answering at random ends the
      check with one message. A score may be infinite, for weights that you rule out.
    """

    def __init__(
        self,
        *,
        prefers: Callable[..., Any] | None = None,
        score: Callable[..., Any] | None = None,
        name: str | None = None,
        loss: str | None = None,
        labels: str | Iterable[object] | None = None,
    ) -> None:
        if (prefers is None) == (score is None):
            raise InputError("Give Order either prefers=f(X, y, w1, w2) or score=g(X, y, w).")
        self.kind = SCORE if prefers is None else PREFERS
        self.function: Any = score if prefers is None else prefers
        _require_arguments(self.function, self.kind)
        self.name = _name_of(self.function) if name is None else str(name)
        self.setting = Objective("0", loss=loss, labels=labels)  # all but the order itself

    loss = property(lambda self: self.setting.loss)
    labels = property(lambda self: self.setting.labels or self.setting.label_range)

    @property
    def call(self) -> str:
        """As in "mine(X, y, w)"."""
        return f"{self.name}({', '.join(_ARGUMENTS[self.kind])})"

    def to_json(self) -> dict[str, Any]:
        """A description for reports. Nothing is ever imported or rebuilt from it."""
        labels = self.setting.to_json()["labels"]
        return {"name": self.name, "kind": self.kind, "loss": self.loss, "labels": labels}

    def __repr__(self) -> str:
        return f"Order({self.kind}={self.name})"


def kind_of(function: Any, given: Collection[str] = ()) -> str | None:
    """By how many arguments it requires, beyond those `given` by name."""
    if isinstance(function, type) or hasattr(function, "fit"):
        return None
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    positional = (each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD)
    count = sum(each.default is each.empty and each.name not in given for each in positional)
    return next((kind for kind, names in _ARGUMENTS.items() if len(names) == count), None)


def _require_arguments(function: Any, kind: str) -> None:
    try:
        inspect.signature(function).bind(*_ARGUMENTS[kind])
    except TypeError:
        arguments = ", ".join(_ARGUMENTS[kind])
        raise InputError(
            f"{kind}= takes a function of ({arguments}), and {shorten(function)} is none."
        ) from None
    except ValueError:  # A compiled function may have no signature.
        pass


def _name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")
