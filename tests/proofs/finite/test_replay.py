import json
import subprocess
import sys
from functools import cache

import pytest

from orders.support.errors import InputError
from orders.support.isolation import Deadline
from proofs.finite import check_scope
from proofs.finite.replay import replay_report


@cache
def saved_text(**options):
    return json.dumps(check_scope("theorem2", **options).to_json())


def saved(**options):
    return json.loads(saved_text(**options))


def replay(report):
    return replay_report(report, None, Deadline(None))


def changed(report, path, value):
    place = report
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return report


@pytest.mark.parametrize(
    "options", [{}, {"without": "1i"}, {"optimal": "maximal"}, {"without": "irf", "loss": "any"}]
)
def test_a_saved_order_is_confirmed(options):
    [(_, confirmed, detail)] = replay(saved(**options))
    assert confirmed is True
    assert ("--export" in detail) == (not options)


def test_a_vacuous_report_has_nothing_to_replay():
    assert replay(saved(weights="0")) == []


@pytest.mark.parametrize(
    ("path", "value", "detail"),
    [
        (["hypotheses"], ["irf", "transitive"], "'transitive' fails"),
        (["countermodel", "beta"], "-1", "misstates"),
        (["countermodel", "pme"], "9", "misstates"),
        (["countermodel", "w"], ["0"], "do not match"),
        (["countermodel", "test", "x"], ["0"], "do not match"),
        (["countermodel", "data_sets", 1, "optimal"], [], "do not match"),
        (["countermodel", "data_sets", 0, "y"], ["5"], "do not match"),
        (["countermodel", "order", 0, "relations"], [["000"] * 3], "fails on X = ((0)), y = (0)"),
    ],
)
def test_an_edited_countermodel_is_rejected(path, value, detail):
    [(_, confirmed, found)] = replay(changed(saved(without="transitive"), path, value))
    assert confirmed is False
    assert detail in found


def test_an_example_does_not_pass_as_a_countermodel():
    report = saved()
    report |= {"status": "refuted", "countermodel": report["example"], "example": None}
    assert replay(report)[0][1:] == (
        False,
        "the order has β = 1 and PME = 1, so it is no countermodel",
    )


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["theorem"], ["theorem1"]),
        (["status"], "holds-in-scope"),
        (["hypotheses"], ["os.system"]),
        (["hypotheses"], 3),
        (["scope"], None),
        (["scope", "features"], 10**9),
        (["countermodel"], None),
        (["countermodel"], "text"),
        (["countermodel", "beta"], "1/0"),
        (["countermodel", "order"], []),
        (["countermodel", "order", 0, "relations"], []),
        (["countermodel", "order", 0, "relations"], [["11", "11"]]),
        (["countermodel", "order", 0, "relations"], [["1x1"] * 3]),
        (["countermodel", "order", 0, "relation_of"], [0, 0, 0, -1]),
        (["countermodel", "data_sets", 0, "X"], []),
        (["countermodel", "loss_table"], []),
    ],
)
def test_a_malformed_report_is_bad_input(path, value):
    with pytest.raises(InputError):
        replay(changed(saved(without="irf", loss="any"), path, value))


def test_a_users_axiom_cannot_be_confirmed_from_a_file():
    report = saved(without="irf", axioms=lambda before: before)
    assert replay(report)[0][1] is None


def test_replay_needs_no_solver():
    program = (
        "import json, sys; sys.modules['z3'] = None\n"
        "from orders.support.isolation import Deadline\n"
        "from proofs.finite.replay import replay_report\n"
        "print(replay_report(json.load(sys.stdin), None, Deadline(None))[0][1])"
    )
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, input=saved_text(without="1i"), text=True) == "True\n"
