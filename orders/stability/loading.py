"""Several algorithms from one command line, which share its --param options."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from orders.fitting.loading import load_algorithm
from orders.fitting.options import Refinements
from orders.formula.syntax import NAME
from orders.support.errors import InputError
from orders.support.isolation import Deadline

_LACKS = re.compile(rf" has no parameter ({NAME})\.")


def load_algorithms(
    texts: Sequence[str], refinements: Refinements, deadline: Deadline | None = None
) -> list[Any]:
    """Each takes the parameters that it has. One that none of them has is refused."""
    if len(texts) == 1:
        return [load_algorithm(texts[0], refinements, deadline)]
    loaded, refusals = zip(*(_load(text, refinements, deadline) for text in texts), strict=True)
    for name in sorted(set.intersection(*refusals)):
        raise InputError(f"None of these algorithms has a parameter {name}. Check its spelling.")
    return list(loaded)


def _load(text: str, refinements: Refinements, deadline: Deadline | None) -> tuple[Any, set[str]]:
    """The algorithm, and the parameters that it lacks."""
    lacking: set[str] = set()
    while True:
        kept = [each for each in refinements.params if _name(each) not in lacking]
        try:
            return load_algorithm(text, replace(refinements, params=kept), deadline), lacking
        except InputError as error:
            refusal = _LACKS.search(str(error))
            if refusal is None or refusal[1] in lacking:
                raise
            lacking.add(refusal[1])


def _name(statement: str) -> str:
    return statement.partition("=")[0].strip()
