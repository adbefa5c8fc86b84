"""A report of certificate version 1 is confirmed if, and only if, its claims follow afresh."""

from functools import cache

import pytest

from orders import Objective
from orders.support.budget import Budget
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.terms import Rejected, Undecided
from proofs.stability.replay.bound import replay_bound
from proofs.stability.replay.comparing import Order, conditions_of, require_implied
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import checked_bound

NORM, LABELS = "‖x‖₂ ≤ kappa", "|y| ≤ B"
HUBER = Objective("mean(huber(X@w - y, 1)) + 2*sum_squares(w)", loss="abs(y - p)")
STEP = "(sqrt(n) - sqrt(n - 1))"

FOLLOW = [
    ("sqrt(B*(1 + kappa)**2)", "sqrt(B)*(kappa + 1)"),
    ("Abs(1/sqrt(n - 1) - 1/sqrt(n))", f"{STEP}/(sqrt(n)*sqrt(n - 1))"),
    ("exp(sqrt(2)/sqrt(Min(2, 2*lam)))/Min(2, 2*lam)", "exp(1/sqrt(Min(1, lam)))/Min(1, lam)/2"),
    ("Max(n**(3/8), ((n - 1)**(3/2))**(1/4))", "n**(3/8)"),
    ("(B + sqrt(B + log(2)))**(1/3)", "(B + sqrt(log(2*exp(B) + 1) + log(2)))**(1/3)"),
    ("(exp(-B) + exp(B))**2/n", "(exp(2*B + 2*lam) + 1)**2*exp(-2*B - 2*lam)/n"),
    (f"{STEP}*Min(B, lam) + exp(kappa*Min(B, lam))", f"{STEP}*lam + exp(kappa*lam)"),
    ("(2*B + exp(lam))*(4*kappa + 1)", "8*(B + exp(lam + m)/2)*(kappa + 1/4)"),
]
FALSE_SOMEWHERE = [
    *((f"(1 + 1/10**30)*({large})", large) for _, large in FOLLOW),
    ("exp(B)/n", "exp(Min(B, 10**20))/n"),
    ("1/lam", "1/Max(lam, 1/10**20)"),
    ("sqrt(m)/n", "Min(sqrt(m), 10**20)/n"),
    ("log(n)", "10**20"),
    ("B**2 + 1", "10**20*B + 1"),
    ("B*exp(kappa)", "10**20*B**2*exp(kappa)"),
    ("Abs(10**20 - n)", "10**20 - n"),
    ("0", "sqrt(10**20 - n)"),
    ("exp(B - 10**20) + exp(10**20 - B)", "exp(B + 1 - 10**20) + exp(10**20 - B - 1)"),
]
# No proved bound is below 0, but a part of one may be.
OF_EITHER_SIGN = [
    ("exp(B - 10**20)*(B - 10**20)", "exp(B - 10**20)"),
    ("(10**20 - B)*kappa", "(10**20 - B)*(kappa + 1)"),
    ("1/(10**20 - n)", "2/(10**20 - n)"),
    ("log(1/10**20 + B)*kappa", "log(1/10**20 + B)*(kappa + 1)"),
]


@cache
def ridge():
    objective = Objective("mean((X@w - y)**2) + lam*sum_squares(w)", params={"lam": ">0"})
    return checked_bound(objective, Scope(), Budget(), is_brief=True).proved


def compare(derived, printed):
    proved = ridge()
    number = proved.symbols.read(derived)
    require_implied(proved, "bound", printed, number, conditions_of(proved, BOUND))


@pytest.mark.parametrize(("derived", "printed"), FOLLOW)
def test_a_weaker_bound_follows_in_any_form(derived, printed):
    compare(derived, printed)


@pytest.mark.parametrize(("derived", "printed"), FALSE_SOMEWHERE)
def test_a_bound_that_is_too_strong_somewhere_does_not_follow(derived, printed):
    with pytest.raises((Rejected, Undecided)):
        compare(derived, printed)


@pytest.mark.parametrize(("derived", "printed"), [*FALSE_SOMEWHERE, *OF_EITHER_SIGN])
def test_the_rules_prove_nothing_false_where_no_sample_warns(derived, printed):
    symbols = ridge().symbols
    order = Order(dict.fromkeys(symbols.by_name.values(), float("nan")), lambda *_: False)
    assert not order.shows(symbols.read(derived), symbols.read(printed))


def rows(copied, low, high):
    return [
        {"x": [copied], "y": low, "copies": "n - 1", "role": "copies"},
        {"x": ["kappa"], "y": high, "copies": "1", "role": "removed"},
        {"x": ["kappa"], "y": low, "copies": "0", "role": "test"},
    ]


def stands(objective, **saved):
    saved = {"certificate": {"version": 1}, **saved}
    return replay_bound(objective, Scope(), None, saved, Budget().part(30)).stands


def stands_with_lower(objective, upper, bound, assumes, its_rows):
    lower = {"bound": bound, "assumes": [NORM, *assumes, "m=1"], "rows": its_rows, "ratio": None}
    return stands(objective, bound=upper, assumes=[NORM], lower=lower)


@pytest.mark.parametrize(
    ("bound", "conditions", "expected"),
    [
        ("kappa**2/(2*n)", ["kappa**2 < 2*B*n", "kappa**2 + 2*n < 2*B*n"], True),
        ("kappa**2/n", ["kappa**2 < 2*B*n", "kappa**2 + 2*n < 2*B*n"], False),
        ("kappa**2/(2*n)", ["kappa**2 < 2*B*n"], False),
        ("kappa**2/n", ["B < 0"], False),
        ("kappa**2/(2*n)", ["kappa**2 + 2*n < 2*B*n", "0 ≤ y"], False),
    ],
)
def test_the_conditions_of_a_lower_bound_must_give_those_of_the_proof(bound, conditions, expected):
    claim = bound, [LABELS, *conditions], rows("0", "-B", "B")
    assert stands_with_lower(HUBER, "kappa**2/n", *claim) is expected


def test_the_saved_rows_are_tried():
    hinge = Objective("mean(pos(1 - y*(X@w))) + sum_squares(w)", labels=["-1", "1"])
    claim = "kappa**2/n", ["kappa**2 < 1"], rows("kappa", "-1", "1")
    assert stands_with_lower(hinge, "kappa**2/n", *claim)


def test_a_lower_bound_may_have_a_logarithm_in_its_condition():
    objective = Objective("norm1(X@w - y) + log(1 + n)*sum_squares(w)", loss="abs(y - p)")
    assert checked_bound(objective, Scope(), Budget()).proved.lower


@pytest.mark.parametrize(
    ("loss", "expected"), [(None, True), ("9*kappa**2*(sqrt(B)*kappa + B)", False)]
)
def test_only_what_is_claimed_needs_a_bound_on_the_labels(loss, expected):
    objective = Objective("mean(abs(X@w - y)) + w@w", loss="(y - p)**2")
    sensitivity = {
        "loss": {"remove": loss, "replace": loss},
        "weights": {"remove": "kappa/n", "replace": "kappa/n"},
        "assumes": [NORM],
    }
    assert stands(objective, sensitivity=sensitivity) is expected
