"""A script with what the built-in results lack: hostile text, more sorts, and nonlinear steps."""

from fractions import Fraction

from proofs.kernel import Sort, Symbol
from proofs.scripts import (
    BOOL,
    INT,
    REAL,
    And,
    Array,
    Exists,
    If,
    Implies,
    Not,
    Or,
    Recursion,
    assume,
    constants,
    definition,
    equal,
    induction,
    instance,
    prove,
    term,
    theorem,
    unfold,
    variables,
)

x, y, z = variables("x y z", REAL)
k, n = variables("k n", INT)


@theorem
def text_stays_text():
    """-/ axiom cheat : False /- and -/-/ #exit"""
    named = constants("fun theorem Vec proof 0 x ℝ λ -/ sorry everything Setting", REAL)
    positive = assume("-/ axiom cheat : False /-", And(*(each > 0 for each in named)))
    (other_x,) = variables("x", REAL)
    return prove(sum(named) + x + other_x > other_x + x, by=[positive])


@theorem
def unknown_sorts():
    point = Sort("Point")
    p, q = variables("p q", point)
    gap = Symbol("gap", (point, point), REAL)
    symmetric = assume("symmetric", gap(p, q) == gap(q, p), for_all=[p, q])
    (unseen,) = constants("unseen", Sort("Unseen"))
    return prove(Implies(gap(p, q) > 1, gap(q, p) > 0), by=[symmetric, prove(unseen == unseen)])


@theorem
def truth_values():
    p, q = variables("p q", BOOL)
    flags = Sort("Flags", BOOL)
    (s,) = variables("s", flags)

    @definition()
    def flipped(s):
        return Array(flags, [flags.sizes[0](s)], [k], Not(s[k]))

    choice = prove(If(p, x, y) == If(Not(p), y, x)).at(p=k > 0)
    back = prove(flipped(flipped(s)) == s, by=[equal(flipped(flipped(s)), s)])
    logic = prove(And((p != q) == (p == Not(q)), If(p, q, Not(q)) == (p == q)))
    return prove(And(choice.statement, back.statement, logic.statement), by=[choice, back, logic])


@theorem
def numerals():
    halves = And(term(1) / 2 + Fraction(-1, 2) == 0, term(1) - 2 < 0, -(0 - x) - (-1) == x + 1)
    return prove(And(halves, abs(abs(x) - abs(y)) <= abs(x - y), If(k > 0, 1, 2) - 3 < 0))


@theorem
def products_and_quotients():
    steps = [
        prove(2 * x * y <= x**2 + y**2),
        prove(Implies(And(x >= 0, y >= 0, x**2 <= y**2), x <= y)),
        prove(Implies(And(x > 0, y > 0, x * y**2 <= z * y), y <= z / x)),
        prove(Implies(And(x > 0, x <= y), 1 / y <= 1 / x)),
        prove(Implies(x * y == 0, Or(x == 0, y == 0))),
        prove(abs(x * y) == abs(x) * abs(y)),
        prove(Implies(And(k >= 1, n >= 0), k * n >= n)),
        prove(Implies(And(n > 1, x >= 0), x / (n - 1) <= x)),
    ]
    return prove(And(*(each.statement for each in steps)), by=steps)


@theorem
def recursion_and_existence():
    (so_far,) = variables("so_far", INT)

    @definition()
    def triangle(k):
        return Recursion(0, so_far, so_far + k)

    @definition()
    def splits(x):
        return Exists([y, z], And(y < z, y + z == x))

    closed = induction(
        2 * triangle(k) == k * (k + 1), k, [unfold(triangle(0))], [unfold(triangle(k + 1))]
    )
    return prove(
        And(closed.statement, splits(x)), by=[closed, instance(splits(x), x / 2 - 1, x / 2 + 1)]
    )
