"""Terms in floating point, at arbitrary values. This suggests facts, and proves none."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from proofs.stability.checker.bounds.setting import Setting
from proofs.stability.checker.bounds.terms import Term

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "neg": np.negative},
    **{"abs": np.abs, "sign": np.sign, "exp": np.exp, "log": np.log, "ceil": np.ceil},
    **{"maximum": np.maximum, "minimum": np.minimum, "where": np.where, "pow": np.power},
    **{"less": np.less, "at_most": np.less_equal, "equal": np.equal, "true": lambda: True},
    **{"and": np.logical_and, "or": np.logical_or, "not": np.logical_not},
    "sqrt": lambda a: np.sqrt(np.maximum(a, 0)),
    "power": lambda a, e: np.power(np.maximum(a, 0), e),
    "softplus": lambda a: np.logaddexp(0, a),
    "huber": lambda a, d: np.where(np.abs(a) <= d, a * a, 2 * d * np.abs(a) - d * d),
    "entr": lambda a: -a * np.log(np.abs(a)),
    # Stand-ins of the same shape
    "log_ndtr": lambda a: -(np.logaddexp(0, -a) ** 2),
    "inverse_mills": lambda a: np.logaddexp(0, -a),
}
_TURNS = np.arange(3.0)


def evaluate(term: Term, other: Callable[[Term], Any], known: dict[Term, Any] | None = None) -> Any:
    """`other` gives the value of each part that is no function of numbers."""
    known = {} if known is None else known

    def visit(each: Term) -> Any:
        if each not in known:
            if each.head in ("number", "index"):
                known[each] = np.float64(each.value if each.value < 10**308 else math.inf)
            elif each.head in _FUNCTIONS:
                known[each] = _FUNCTIONS[each.head](*map(visit, each.arguments))
            else:
                known[each] = other(each)
        return known[each]

    with np.errstate(all="ignore"):
        return visit(term)


class Sampler:
    """Each parameter has an unremarkable value in its range."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._known: dict[Term, Any] = {}
        self.fixed = cache(self._fixed)

    def _fixed(self, term: Term) -> float:
        share = 0.55 + term.digest % 997 / 4000
        if term.head not in ("symbol", "vector"):
            return {"n": 37.0, "m": 3.0}.get(term.head, 1 + share)
        name, _, end = term.value.partition("[")
        if (allowed := self.setting.problem.ranges.get(name)) is None:
            return 1 + share
        share = {"min]": 0.3, "max]": 0.9}.get(end, share)
        low, high = allowed.low, allowed.high
        if low is None:
            return share if high is None else float(high) - share
        return float(low) + share * (2 if high is None else float(high - low))

    def fingerprint(self, term: Term) -> np.ndarray:
        """Equal terms have equal ones. A sum counts as a multiple of its entry."""
        return evaluate(term, self._arbitrary, self._known) + 0 * _TURNS

    def _arbitrary(self, term: Term) -> Any:
        if term.head in ("symbol", "n", "m", "steps", "t"):
            return self.fixed(term) * (1 + _TURNS / 100)
        if term.head in ("sum", "total", "largest", "following", "descending"):
            (body,) = (each for each in term.arguments if each.sort == "real")
            return self.fingerprint(body) * (1 + len(term.head) / 7.3)
        signs = (1, 1, 1) if term.head in ("norm", "rows", "position", "entry") else (1, -1, 1)
        return np.abs(np.sin(term.digest % 9973 * (1 + _TURNS)) + 1.1) * signs

    def ratio(self, left: Term, right: Term) -> float | None:
        """If one seems to be a fixed multiple of the other."""
        a, b = self.fingerprint(left), self.fingerprint(right)
        is_usable = np.isfinite(a) & np.isfinite(b) & ((abs(a) > 1e-200) | (abs(b) > 1e-200))
        with np.errstate(all="ignore"):
            ratios = a[is_usable] / b[is_usable]
        if not len(ratios) or not np.isfinite(ratios).all():
            return None if len(ratios) else 1.0
        return float(ratios[0]) if np.ptp(ratios) <= 1e-7 * abs(ratios[0]) else None

    def may_be_equal(self, left: Term, right: Term) -> bool:
        a, b = self.fingerprint(left), self.fingerprint(right)
        with np.errstate(all="ignore"):
            return not (abs(a - b) > 1e-7 * (1 + abs(a) + abs(b))).any()

    def number(self, term: Term, values: Mapping[Term, Any] | None = None) -> Any:
        """With the fixed values, but for those given."""
        return evaluate(term, self.fixed, dict(values or {}))
