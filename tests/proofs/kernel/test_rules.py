"""Each known way to derive False, or to hide a hypothesis, must be rejected."""

import copy
import dataclasses
import pickle
from fractions import Fraction

import pytest

from orders.support.isolation import Deadline
from proofs.kernel import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    And,
    If,
    Implies,
    KernelError,
    Not,
    Or,
    Sort,
    StepFailed,
    Symbol,
    Term,
    Theorem,
    array_laws,
    assume,
    choose,
    constants,
    deduce,
    define,
    define_array,
    define_recursively,
    induct,
    induction_cases,
    instantiate,
    term,
    variables,
)
from proofs.smt.steps import limits

x, y = variables("x y", REAL)
i, k, previous = variables("i k previous", INT)
(c,) = constants("c", REAL)
VECTOR = Sort("Vector", REAL)
(length,) = VECTOR.sizes


def follows(goal, *premises):
    """False only if z3 has a countermodel: running out of time is an error."""
    try:
        deduce("test", goal, premises)
    except StepFailed as error:
        assert not error.undecided
        return False
    return True


def names(theorem):
    return [hypothesis.name for hypothesis in theorem.hypotheses]


def by_induction(claim, *premises):
    base, step = (deduce("case", case, premises) for case in induction_cases(claim, k))
    return induct(claim, k, base, step)


class TestForgery:
    def test_there_is_no_constructor(self):
        with pytest.raises(KernelError):
            Theorem(FALSE)

    @pytest.mark.parametrize("module", [__name__, "proofs.kernel.rules"])
    @pytest.mark.parametrize("kind", [Theorem, Term, Symbol, Sort])
    def test_there_are_no_subclasses(self, kind, module):
        with pytest.raises(KernelError):
            type("Forged", (kind,), {"__module__": module})

    @pytest.mark.parametrize(
        "fake", [object.__new__(Theorem), FALSE, type("Duck", (), {"statement": FALSE})(), None]
    )
    def test_no_rule_takes_a_fake(self, fake):
        with pytest.raises(KernelError):
            deduce("false", FALSE, [fake])
        with pytest.raises(KernelError):
            instantiate(fake, {})
        with pytest.raises(KernelError):
            induct(FALSE, k, fake, fake)

    def test_nothing_can_be_changed(self):
        theorem = assume("positive", c > 0)
        changes = [
            (theorem, "statement"), (theorem, "hypotheses"), (theorem, "__class__"),
            (theorem.statement, "head"), (c.head, "is_variable"), (VECTOR, "length"),
            (theorem.hypotheses[0], "name"),
        ]  # fmt: skip
        for target, name in changes:
            with pytest.raises((AttributeError, TypeError)):
                setattr(target, name, FALSE)
            with pytest.raises((AttributeError, TypeError)):
                delattr(target, name)
            assert not hasattr(target, "__dict__")
        with pytest.raises(AttributeError):
            object.__setattr__(theorem, "statement", FALSE)

    @pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, pickle.dumps])
    @pytest.mark.parametrize("thing", [assume("false", FALSE), x, x.head, REAL])
    def test_nothing_can_be_copied(self, clone, thing):
        with pytest.raises(KernelError):
            clone(thing)

    def test_a_constant_remade_as_a_variable_is_another_symbol(self):
        twin = dataclasses.replace(c.head, is_variable=True)()
        positive = assume("positive", c > 0)
        assert instantiate(positive, {twin: -1}).statement is positive.statement

    def test_premises_are_read_once(self):
        assert names(deduce("false", FALSE, iter([assume("false", FALSE)]))) == ["false"]


class TestNames:
    def test_symbols_that_share_a_name_differ(self):
        (other,) = constants("c", REAL)
        assert not follows(c == other)

    def test_a_name_can_be_defined_twice_without_a_clash(self):
        (_, one), (_, two) = define("f", [], term(1)), define("f", [], term(2))
        assert not follows(FALSE, one, two)

    def test_sorts_that_share_a_name_differ(self):
        (fake,) = variables("fake", Sort("Real"))
        with pytest.raises(KernelError):
            fake + 1
        with pytest.raises(KernelError):
            Term("=", *variables("u", VECTOR), *variables("v", Sort("Vector", REAL)))

    def test_a_sort_called_bool_has_more_than_two_values(self):
        p, q, r = variables("p q r", Sort("Bool"))
        assert not follows(Or(p == q, q == r, p == r))

    @pytest.mark.parametrize(
        "name", ["true", "false", "and", "x!1", "1", "", "|", "β", "a)(assert false)(", ";\n\0"]
    )
    def test_a_name_means_nothing_to_the_solver(self, name):
        atom = Symbol(name, (), BOOL)()
        assert not follows(atom)
        assert not follows(Not(atom))
        text = deduce(name, Or(atom, Not(atom))).obligations[0].script
        assert text.isascii()
        assert text.count("(assert") == 1

    @pytest.mark.parametrize(
        "parts",
        [
            ("false) (assert false",), ("forall", TRUE), ("and", TRUE), ("and or", TRUE, TRUE),
            ("^", x, x), ("div", k, k), ("/", k, k), ("+", k, x), ("not", x), ("+", TRUE, TRUE),
            ("ite", TRUE, k, x), ("to_real", x), (True,), (0.5,), (1, x), (length, x), (x.head, x),
        ],
    )  # fmt: skip
    def test_ill_formed_terms_are_refused(self, parts):
        with pytest.raises(KernelError):
            Term(*parts)


class TestArithmetic:
    @pytest.mark.parametrize(
        "claim",
        [x / x == 1, x * (1 / x) == 1, 0 / x == 0, x / 0 == 0, term(1) / 0 == term(2) / 0,
         term(0) / 0 == 0, term(0) / 0 == 1, k / k == 1],
    )  # fmt: skip
    def test_nothing_is_known_of_division_by_zero(self, claim):
        assert not follows(claim)

    def test_division_is_real(self):
        assert follows(Implies(x != 0, x / x == 1))
        assert follows(If(k > 0, 1, 1) / 2 == Fraction(1, 2))

    def test_operators_mean_what_they_say(self):
        two, half = term(2), term(Fraction(-1, 2))
        assert follows(
            And(5 - two == 3, two - 5 == -3, 1 / two == -half, two**3 == 8, abs(half) * 4 == two,
                1 + two * half == 0, two < 3, two <= 2, two >= 2, two > half, two != 3,
                Not(two < 2), Not(two > 2), And(), Not(Or()))
        )  # fmt: skip

    @pytest.mark.parametrize(
        "build",
        [lambda: x**0, lambda: x**-1, lambda: x**0.5, lambda: x**x, lambda: x + 0.1,
         lambda: bool(x == 0), lambda: 0 < x < 1, lambda: max(x, y), lambda: And(True, x > 0),
         lambda: deduce("python", True), lambda: deduce("number", x), lambda: assume("number", c)],
    )  # fmt: skip
    def test_python_traps_are_refused(self, build):
        with pytest.raises(KernelError):
            build()

    def test_out_of_time_is_no_proof(self):
        with limits(Deadline(1e-9)), pytest.raises(StepFailed) as caught:
            deduce("late", TRUE)
        assert caught.value.undecided == "out of time"


class TestHypotheses:
    def test_every_rule_passes_them_on(self):
        big = assume("big", c > 1)
        general = deduce("general", c + x * x > 1, [big])
        assert names(general) == names(general.at(x=2)) == ["big"]
        claim = c + k > 1
        base_case, step_case = induction_cases(claim, k)
        base, step = (
            deduce("base", base_case, [big]),
            deduce("step", step_case, [assume("t", TRUE)]),
        )
        result = induct(claim, k, base, step)
        assert names(result) == ["big", "t"]
        assert [each.name for each in result.obligations] == ["base", "step"]

    def test_one_cannot_hide_behind_another_of_its_name(self):
        both = deduce("false", FALSE, [assume("h", c > 0), assume("h", c < 0)])
        assert names(both) == ["h", "h"]

    def test_a_variable_is_never_generalised_silently(self):
        with pytest.raises(KernelError, match="Stray variable x"):
            assume("positive", x > 0)
        negative = assume("all positive", x > 0, for_all=[x]).at(x=-1)
        assert negative.hypotheses[0].statement is (x > 0)

    @pytest.mark.parametrize("target", [c, x + 1, term(0)])
    def test_only_variables_can_be_instantiated(self, target):
        with pytest.raises(KernelError):
            instantiate(assume("positive", c > 0), {target: -1})

    def test_instantiation_keeps_sorts_and_is_simultaneous(self):
        with pytest.raises(KernelError):
            deduce("no gap", Or(k <= 0, k >= 1)).at(k=Fraction(1, 2))
        swapped = deduce("sum", x - y + y == x).at(x=y, y=x)
        assert swapped.statement is (y - x + x == y)

    def test_a_name_must_pick_out_one_variable(self):
        (twin,) = variables("x", REAL)
        for name in ("x", "missing"):
            with pytest.raises(KernelError):
                deduce("sum", x + twin == twin + x).at(**{name: 0})


class TestDefinitions:
    @pytest.mark.parametrize(
        "attempt",
        [
            lambda: define("f", [], x),
            lambda: define("f", [x, x], x),
            lambda: define("f", [c], c),
            lambda: define("f", [x * 0], x),
            lambda: choose("f", [], [x], x == y),
            lambda: choose("f", [x], [x], x > 0),
            lambda: choose("f", [], [c], c > 0),
            lambda: define_recursively("f", [], k, i, previous, previous),
            lambda: define_recursively("f", [], k, 0, previous, previous + i),
            lambda: define_recursively("f", [], k, previous, previous, previous),
            lambda: define_recursively("f", [], k, 0, k, k),
            lambda: define_recursively("f", [], x, 0, previous, previous + 1),
            lambda: define_array("f", [], VECTOR, [k], [i], 0),
            lambda: define_array("f", [], VECTOR, [i], [i], 0),
            lambda: define_array("f", [], VECTOR, [1], [i], x),
            lambda: define_array("f", [k], VECTOR, [2], [k], k),
            lambda: define_array("f", [], VECTOR, [2], [i * 0], i),
            lambda: define_array("f", [], VECTOR, [], [i], 0),
            lambda: define_array("f", [], Sort("Tagged", REAL, tag_sort=INT), [1], [i], 0, [i]),
            lambda: define_array("f", [], REAL, [], [i], 0),
            lambda: Sort("Row", REAL, length=k),
            lambda: array_laws(REAL),
        ],
    )
    def test_what_is_not_conservative_is_refused(self, attempt):
        with pytest.raises(KernelError):
            attempt()

    def test_a_definition_cannot_be_circular(self):
        old = Symbol("f", (), INT)
        new, equation = define("f", [], old() + 1)
        assert follows(new() > old(), equation)
        assert not follows(FALSE, equation)

    def test_choice_does_not_assert_existence(self):
        (root,), rule = choose("root", [y], [x], x * x == y)
        assert follows(root(4) ** 2 == 4, rule.at(x=2, y=4))
        assert not follows(FALSE, rule.at(x=root(-1), y=-1))

    def test_recursion_stops_at_zero(self):
        count, equation = define_recursively("count", [], k, 0, previous, previous + 1)
        assert follows(count(-3) == 0, equation.at(k=-3))
        counted = by_induction(count(k) == k, equation.at(k=0), equation.at(k=k + 1))
        assert follows(count(7) == 7, counted.at(k=7))
        assert not follows(FALSE, counted.at(k=-1), equation.at(k=-1))

    @pytest.mark.parametrize("size", [-1, 0, 2])
    def test_entries_are_defined_inside_the_range_only(self, size):
        """Two arrays that differ only outside the range are equal, without contradiction."""
        inside = And(i >= 0, i < size)
        f, *about_f = define_array("f", [], VECTOR, [size], [i], 0)
        g, *about_g = define_array("g", [], VECTOR, [size], [i], If(inside, 0, 1))
        natural, extensional = array_laws(VECTOR)
        same = extensional.at(u=f(), v=g())
        place = same.statement.arguments[-1].arguments[-1].arguments[0].arguments[1]
        facts = [about_f[0], about_g[0], same, natural.at(u=f())]
        facts += [about[1].at(i=at) for about in (about_f, about_g) for at in (place, -1, size)]
        assert follows(f() == g(), *facts)
        assert not follows(FALSE, *facts)

    def test_arrays_with_other_sizes_or_tags_differ(self):
        sort = Sort("Tagged", REAL, rank=2, tag_sort=REAL)
        shapes = [([0, 1], [0]), ([0, 2], [0]), ([0, 1], [1]), ([1, 0], [0])]
        built = [define_array("f", [], sort, sizes, [i, k], 0, tag) for sizes, tag in shapes]
        laws = [array_laws(sort)[1].at(u=built[0][0](), v=f()) for f, _, _ in built]
        assert not follows(FALSE, *laws, *(shape for _, shape, _ in built))


class TestInduction:
    def test_it_says_nothing_below_zero(self):
        assert not follows(FALSE, by_induction(k >= 0).at(k=-1))

    @pytest.mark.parametrize("variable", [x, *constants("n", INT), k + 1, term(0)])
    def test_it_is_on_an_integer_variable(self, variable):
        with pytest.raises(KernelError):
            induction_cases(TRUE, variable)

    def test_the_cases_must_be_the_right_ones(self):
        claim = k >= 1
        step = deduce("step", induction_cases(claim, k)[1])
        with pytest.raises(KernelError, match="base"):
            induct(claim, k, deduce("at one", term(1) >= 1), step)
        claim = k <= 0
        base = deduce("base", induction_cases(claim, k)[0])
        with pytest.raises(KernelError, match="step"):
            induct(claim, k, base, deduce("idle", Implies(And(k >= 0, claim), claim)))

    def test_the_step_must_start_at_zero(self):
        with pytest.raises(StepFailed):
            by_induction(k <= 0)


def test_a_theorem_records_its_rule_its_arguments_and_its_parents():
    (t,) = variables("t", REAL)
    twice, equation = define("twice", [t], t + t)
    at_one = equation.at(t=1)
    result = deduce("two", twice(1) == 2, [at_one])
    assert result.derivation == ("deduce", ("two",), (at_one,), ())
    ((variable, value),) = at_one.derivation.arguments
    assert (at_one.derivation.rule, at_one.derivation.parents) == ("instantiate", (equation,))
    assert variable is t.head and value.head == 1
    assert (equation.derivation.rule, equation.derivation.defined) == ("define", (twice,))
    assert equation.derivation.arguments[1] is t + t
