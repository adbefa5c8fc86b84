"""Exactly what each rule states, and exactly what the solver is asked."""

from fractions import Fraction

import pytest

from proofs.kernel import (
    INT,
    REAL,
    And,
    If,
    Implies,
    KernelError,
    Or,
    Sort,
    Symbol,
    Term,
    array_laws,
    constants,
    deduce,
    define,
    define_array,
    define_recursively,
    induct,
    induction_cases,
    term,
    variables,
)
from proofs.kernel.terms import script
from proofs.smt.steps import decide, model_values

x, y = variables("x y", REAL)
i, k, previous = variables("i k previous", INT)
(c,) = constants("c", REAL)


def test_induction_starts_at_zero():
    cases = induction_cases(k + 2 > 0, k)
    assert cases[0] is (term(0) + 2 > 0)
    assert cases[1] is Implies(And(k >= 0, k + 2 > 0), k + 1 + 2 > 0)
    result = induct(k + 2 > 0, k, *(deduce("case", case) for case in cases))
    assert result.statement is Implies(k >= 0, k + 2 > 0)


def test_a_definition_is_an_equation():
    f, equation = define("f", [x], x + c)
    assert equation.statement is (f(x) == x + c)


@pytest.mark.parametrize(("sizes", "tags"), [([k, k], [c]), ([], [c]), ([k], []), ([k], [c, c])])
def test_an_array_needs_the_sizes_and_tags_of_its_sort(sizes, tags):
    with pytest.raises(KernelError, match="Wrong sizes or tags"):
        define_array("f", [k], Sort("Tagged", REAL, tag_sort=REAL), sizes, [i], c, tags)


def test_only_arrays_have_the_laws_of_arrays():
    with pytest.raises(KernelError, match="sort of arrays"):
        array_laws(REAL)


def test_recursion_descends_by_one():
    f, equation = define_recursively("f", [i], k, i, previous, previous * k)
    assert equation.statement is (f(i, k) == If(k <= 0, i, f(i, k - 1) * k))


def test_an_array_has_its_size_tag_and_entries():
    sort = Sort("Tagged", REAL, tag_sort=REAL)
    (length,), (tag,) = sort.sizes, sort.tags
    f, shape, entries = define_array("f", [k], sort, [k], [i], c * i, [c])
    assert shape.statement is And(length(f(k)) == If(k >= 0, k, 0), tag(f(k)) == c)
    assert entries.statement is Implies(And(i >= 0, i < length(f(k))), f(k)[i] == c * i)


def test_the_laws_of_arrays():
    sort = Sort("Vector", REAL)
    (length,), (natural, extensional) = sort.sizes, array_laws(sort)
    same, _, last = extensional.statement.arguments
    (u, v), place = same.arguments, last.arguments[1].arguments[0].arguments[1]
    assert natural.statement is (length(u) >= 0)
    differs = And(And(place >= 0, place < length(u)), u[place] != v[place])
    assert extensional.statement is Or(u == v, length(u) != length(v), differs)
    assert place.arguments[0] is u and place.arguments[1] is v


def test_a_fixed_length_bounds_the_entries():
    f, _, entries = define_array("f", [], Sort("Triple", REAL, length=term(3)), [], [i], 0)
    assert entries.statement is Implies(And(i >= 0, i < 3), f()[i] == 0)


@pytest.mark.parametrize(
    "options",
    [
        {"rank": 0},
        {"rank": 3},
        {"rank": True},
        {"rank": 2, "length": term(3)},
        {"length": 3},
        {"length": c},
    ],
)
def test_an_ill_formed_sort_of_arrays_is_refused(options):
    with pytest.raises(KernelError):
        Sort("Array", REAL, **options)


@pytest.mark.parametrize(
    "parts",
    [
        (1, (), REAL),
        ("f", [REAL], REAL),
        ("f", (), "Real"),
        ("f", (REAL,), REAL, True),
        ("f", (), REAL, 1),
    ],
)
def test_an_ill_formed_symbol_is_refused(parts):
    with pytest.raises(KernelError):
        Symbol(*parts)


@pytest.mark.parametrize("field", ["entry", "sizes", "tags"])
def test_a_sort_makes_its_own_symbols(field):
    with pytest.raises(TypeError):
        Sort("Array", REAL, **{field: ()})


def test_one_part_needs_no_connective():
    assert And(x > 0) is Or(x > 0) is (x > 0)


def test_operands_keep_their_order():
    two = term(2, REAL)
    assert (2 + x) is Term("+", two, x) and (2 * x) is Term("*", two, x)
    assert abs(x) is If(x >= 0, x, -x)
    assert x**1 is x and x**2 is x * x


def test_for_all_is_quantified():
    assert decide(script([x > c])).outcome == "sat"
    assert decide(script([], for_all=[x > c])).outcome == "unsat"
    assert decide(script([c > 0], for_all=[x * 0 > -c])).outcome == "sat"
    assert decide(script([c > 0], for_all=[c < 0])).outcome == "unsat"


@pytest.mark.parametrize(
    ("assertions", "for_all", "logic"),
    [
        ([x * y > c], [], "QF_NRA"),
        ([x > k], [], "ALL"),
        ([Symbol("f", (REAL,), REAL)(x) > 0], [], "ALL"),
        ([c > 0], [x > c], "ALL"),
    ],
)
def test_only_plain_real_algebra_is_called_so(assertions, for_all, logic):
    assert script(assertions, for_all).startswith(f"(set-logic {logic})")


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0, "0"),
        (-1, "(- 1)"),
        (Fraction(3), "3.0"),
        (Fraction(1, 2), "(/ 1.0 2.0)"),
        (Fraction(-2, 3), "(- (/ 2.0 3.0))"),
    ],
)
def test_numbers_are_standard_smtlib(number, text):
    assert f"(assert (= {text} {text}))" in script([term(number) == number])


def test_model_values_reads_the_probes():
    facts = [x == 2, y == 3, x < y]
    assert model_values(script([*facts, y == y, x + y == x + y]), 2) == ["3", "5"]
    assert model_values(script([*facts, x > y, y == y]), 1) is None
