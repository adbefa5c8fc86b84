"""The kernel's hypotheses, evaluated on small instances, are the moves that `check` tests."""

import itertools
import math
import operator
import random

import pytest

from orders import axioms
from orders.samples import Comparison, identifies_redundant_features
from proofs.kernel import Symbol
from proofs.paper import arrays
from proofs.paper.definitions import ALGORITHM, identifies, regression
from proofs.paper.hypotheses import STATEMENTS
from proofs.scripts import Array, ForAll, Recursion, term
from proofs.scripts.definitions import is_defined, meaning

OPERATORS = {
    "+": operator.add, "*": operator.mul, "=": operator.eq, "distinct": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "-": lambda a, b=None: -a if b is None else a - b, "not": operator.not_,
    "true": lambda: True, "length": len, "rows": len, "columns": lambda A: len(A[0]),
    "entry": lambda array, i, j=None: array[i] if j is None else array[i][j],
    "any_order": lambda *_: True, "in_Y": lambda y: abs(y) <= 3,
}  # fmt: skip


def value(of, values):
    """A term's value, with tuples for arrays. `values` maps variables."""
    head = of.head
    parts = (value(each, values) for each in of.arguments)
    if head in ("and", "or"):
        return all(parts) if head == "and" else any(parts)
    if head == "=>":
        return not next(parts) or next(parts)
    if head == "ite":
        return value(of.arguments[1 if next(parts) else 2], values)
    if is_defined(of):
        return defined_value(meaning(of), list(parts))
    if isinstance(head, Symbol):
        return values[of] if head.is_variable else OPERATORS[head.name](*parts)
    return OPERATORS[head](*parts) if isinstance(head, str) else head


def defined_value(found, arguments):
    shape, values = found.shape, dict(zip(found.parameters, arguments, strict=True))
    if isinstance(shape, Array):
        return table(shape.entry, list(zip(shape.indices, shape.sizes, strict=True)), values)
    if isinstance(shape, ForAll):
        places = itertools.product(range(-1, 5), repeat=len(shape.variables))
        return all(
            value(shape.body, values | dict(zip(shape.variables, p, strict=True))) for p in places
        )
    if not isinstance(shape, Recursion):
        return value(shape, values)
    if arguments[-1] <= 0:
        return value(shape.base, values)
    previous = defined_value(found, [*arguments[:-1], arguments[-1] - 1])
    return value(shape.step, values | {shape.previous: previous})


def table(entry, axes, values):
    if not axes:
        return value(term(entry), values)
    index, size = axes[0]
    return tuple(table(entry, axes[1:], values | {index: i}) for i in range(value(size, values)))


def instances():
    generator = random.Random(0)

    def vector(size):
        return tuple(generator.choice([-1, 0, 0, 1, 2]) for _ in range(size))

    for _ in range(80):
        n, m = generator.randint(1, 3), generator.randint(1, 3)
        order = tuple(generator.sample(range(m), m))
        yield {
            "A": tuple(vector(m) for _ in range(n)), "b": vector(n), "a": vector(n),
            "u": vector(m), "v": vector(m), "z": vector(m), "y": vector(1)[0],
            "j": generator.randrange(m), "p": order, "q": tuple(map(order.index, range(m))),
        }  # fmt: skip


def moved(name, before, given):
    if name == "1ii":
        return axioms.add_perfect_row(before, given["z"], labels=[given["y"]])
    if name == "2ii":
        return axioms.add_favourable_row(before, given["z"], given["y"], lambda y, p: abs(y - p))
    if name == "1i":
        return axioms.replace_unused_column(before, given["j"], given["a"])
    if name == "1iv":
        return axioms.permute_features(before, given["p"])
    return axioms.add_zero_feature(before)


@pytest.mark.parametrize("name", axioms.ORDER_AXIOMS)
def test_a_hypothesis_is_its_move(name):
    statement = STATEMENTS[name](ALGORITHM, *[regression] * (name == "2ii"))
    premise, conclusion = statement.arguments
    applied = 0
    for given in instances():
        values = {each(): given[each.name] for each in statement.variables}
        after = moved(name, Comparison(given["A"], given["b"], given["u"], given["v"]), given)
        assert value(premise, values) == (after is not None)
        if after is not None:
            applied += 1
            found = [value(each, values) for each in conclusion.arguments]
            assert found == [after.y, after.X, after.w1, after.w2]
    assert applied >= 5


def test_definition_3_and_the_vector_operations():
    A, w, z = arrays.A, ALGORITHM.w, arrays.z
    outcomes = set()
    for given in instances():
        values = {A: given["A"], w: given["v"], z: given["z"]}
        expected = identifies_redundant_features(given["A"], given["v"])
        assert value(identifies(A, w), values) == expected
        outcomes.add(expected)
        products = map(math.prod, zip(given["z"], given["v"], strict=True))
        assert value(arrays.dot(z, w), values) == sum(products)
        assert value(arrays.delete(w, 0), values) == given["v"][1:]
        assert value(arrays.delete_row(A, len(given["A"]) - 1), values) == given["A"][:-1]
    assert outcomes == {True, False}
