"""The checker's terms in floating point, with real sums, apart from the code that builds them."""

import math
import operator

import numpy as np
from scipy.special import log_ndtr

FUNCTIONS = {
    **{"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv},
    **{"less": operator.lt, "at_most": operator.le, "equal": operator.eq, "not": operator.not_},
    **{"neg": operator.neg, "pow": pow, "power": pow, "sqrt": math.sqrt, "abs": abs},
    **{"exp": math.exp, "log": math.log, "sign": np.sign, "maximum": max, "minimum": min},
    **{"log_ndtr": log_ndtr, "true": lambda: True},
    **{"and": lambda a, b: a and b, "or": lambda a, b: a or b, "implies": lambda a, b: b or not a},
    "softplus": lambda a: math.log1p(math.exp(a)),
    "entr": lambda a: -a * math.log(a) if a else 0,
    "huber": lambda a, d: a * a if abs(a) <= d else 2 * d * abs(a) - d * d,
}


def value(term, X, y, w, b=0.0, row=0, j=0, **symbols):
    """For one task. The point u has the weights w and the intercept b."""

    def at(inner, row=row, j=j):
        return value(inner, X, y, w, b, row, j, **symbols)

    def along(body):
        return [at(body, j=k) for k in range(len(w))]

    parts = term.arguments
    leaves = {
        **{
            "x": lambda: X[row][j],
            "y": lambda: y[row],
            "weight": lambda: w[j],
            "offset": lambda: b,
        },
        **{"n": lambda: len(y), "m": lambda: len(w), "position": lambda: j + 1},
        **dict.fromkeys(("number", "index"), lambda: term.value),
        "symbol": lambda: symbols[term.value],
        "where": lambda: at(parts[1 if at(parts[0]) else 2]),
        "total": lambda: sum(at(parts[1], row=k) for k in range(len(y))),
        "sum": lambda: sum(along(parts[0])),
        "each": lambda: all(along(parts[0])),
        "largest": lambda: max(along(parts[0])),
        "following": lambda: [*along(parts[0]), 0][j + 1],
        "descending": lambda: sorted(along(parts[0]), reverse=True)[j],
    }
    return leaves[term.head]() if term.head in leaves else FUNCTIONS[term.head](*map(at, parts))
