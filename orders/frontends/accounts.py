"""What the libraries' tables share: formulas, class weights, and accounts of settings."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from orders.formula.syntax import with_names_replaced
from orders.support.errors import shorten
from orders.support.rationals import is_number, rational

# What the libraries' tables share: the pieces of a formula, and a claim to minimise it.

Settings = Mapping[str, Any]

L1 = "alpha*norm1(w)"
L1_AND_L2 = "alpha*l1_ratio*norm1(w) + alpha*(1 - l1_ratio)*sum_squares(w)/2"
ROWS = "alpha*sum(row_norms(w))"


class Claim(NamedTuple):
    """`settings` holds the formula's parameters, and `positive` if w must be.

    `width` is the number of columns, for a model that takes no other.
    """

    formula: str
    settings: Settings
    is_classifier: bool = False
    loss: str | None = None
    label_range: str | None = None
    group_size: int = 1
    width: int | None = None


def prediction(settings: Settings) -> str:
    return "X@w + intercept" if settings["fit_intercept"] else "X@w"


def squares(settings: Settings) -> str:
    return f"sum_squares({prediction(settings)} - y)"


def lasso(settings: Settings) -> str:
    return f"{squares(settings)}/(2*n) + {L1}"


def elastic_net(settings: Settings) -> str:
    if settings["l1_ratio"] == 1:
        return lasso(settings)
    return f"{squares(settings)}/(2*n) + {L1_AND_L2}"


def multi_task_lasso(settings: Settings) -> str:
    return f"{squares(settings)}/(2*n) + {ROWS}"


def poisson_loss(settings: Settings) -> str:
    """Half the mean deviance, less the terms that hold no weights."""
    p = prediction(settings)
    return f"mean(exp({p}) - y*({p}))"


def gamma_loss(settings: Settings) -> str:
    """Likewise."""
    p = prediction(settings)
    return f"mean({p} + y*exp(-({p})))"


def look_up(table: Mapping[str, Any], thing: object) -> Any:
    """The entry for exactly this class, by its public path. Nothing is imported."""
    for path, entry in table.items():
        module, _, name = path.rpartition(".")
        if getattr(sys.modules.get(module), name, None) is type(thing):
            return entry
    return None


# Each class accounts for its own settings. Any other must be at its default.

Rule = Callable[[Any], bool]
Account = Mapping[str, Rule]


class NotModelled(Exception):
    """A known class, with settings under which its objective is not known. It names them."""


def free(*names: str) -> dict[str, Rule]:
    """Settings that at any value are read into the formula, or do not change it."""
    return dict.fromkeys(names, lambda value: True)


def one_of(*values: object) -> Rule:
    return lambda value: any(_is_same(value, each) for each in values)


def at_most(limit: float) -> Rule:
    return lambda value: is_number(value) and value <= limit


def accounted(thing: Any, account: Account) -> Settings:
    """The settings that the account lists. Raises `NotModelled` for one that it cannot accept."""
    settings = {}
    for name, default in defaults_of(thing).items():
        value = getattr(thing, name, default)
        if not account.get(name, one_of(default))(value):
            raise NotModelled(f"{name}={shorten(value)}")
        if name in account:
            settings[name] = value
    return settings


def defaults_of(thing: Any) -> dict[str, Any]:
    parameters = inspect.signature(type(thing)).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


def _is_same(value: Any, other: Any) -> bool:
    """An array or a user's object equals only itself."""
    is_plain = isinstance(value, str | int | float | tuple) or getattr(value, "ndim", None) == 0
    return value is other or bool(is_plain and value == other)


# A classifier's labels, and the weight that `class_weight` gives to the rows of each.

SIGNED, ZERO_ONE = ("-1", "1"), ("0", "1")


def named_labels(model: Any) -> tuple[str, ...]:
    """Where none are given. A fit on -1 and 1 would refuse a weight for the class 0."""
    weights = getattr(model, "class_weight", None)
    return ZERO_ONE if type(weights) is dict and 0 in weights else SIGNED


def in_labels(text: str, labels: tuple[str, ...]) -> str:
    """A text in the labels -1 and 1, for these."""
    return with_names_replaced(text, {"y": "(2*y - 1)"}) if labels == ZERO_ONE else text


def class_weights(given: Any, labels: Sequence[str]) -> list[str] | None:
    """One number for each label, or None if all are 1. Raises `NotModelled`."""
    if given is None:
        return None
    setting = f"class_weight={shorten(given)}"
    if isinstance(given, str) and given == "balanced":
        raise NotModelled(f"{setting}, whose weights depend on the data")
    if type(given) is not dict or not all(map(_is_weight, given.values())):
        raise NotModelled(setting)
    classes = [int(label) for label in labels]
    if not all(key in classes for key in given):
        raise NotModelled(f"{setting} on the labels {', '.join(labels)}")
    weights = [str(rational(given.get(each, 1))) for each in classes]
    return None if set(weights) == {"1"} else weights


def _is_weight(value: Any) -> bool:
    """At 0, some solvers drop the class and others fail."""
    return is_number(value) and 0 < value < math.inf
