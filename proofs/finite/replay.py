"""Checks the orders in a saved report again, without a solver."""

from dataclasses import replace
from typing import Any

from orders.objective import Objective, read_objective
from orders.order import Order
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped, run_isolated
from orders.verdicts import NamedReplay, Replay
from proofs.finite.grounding import Grounding
from proofs.finite.measuring import first_fault, measure, optima
from proofs.finite.models import Model, read_model
from proofs.finite.question import (
    BUILT_IN,
    EXTRAS,
    THEOREMS,
    Question,
    Shape,
    ask,
    check_size,
    read_loss,
    read_scope,
)
from proofs.report.records import FiniteRecord, ModelRecord
from proofs.report.saved import malformed, read

_TITLES = {"countermodel": "countermodel", "example": "example with PME > 0"}


def replay_report(report: dict, algorithm: Any | None, deadline: Deadline) -> list[NamedReplay]:
    """One (what, confirmed?, detail) for each order in the report."""
    saved = read(report, FiniteRecord, "finite")
    try:
        question, own_axioms = _read_question(saved)
    except InputError as error:
        raise malformed("finite", str(error)) from None
    models = {"countermodel": saved.countermodel, "example": saved.example}
    for key, status in (("countermodel", "refuted"), ("example", "holds-in-scope")):
        if (saved.status == status) != (models[key] is not None):
            raise malformed("finite", f"the status {status}, and no other, comes with its {key}")
    check_size(question)
    results = []
    for key, model in models.items():
        if model is not None:
            confirmed, detail = _replay_in_time(question, model, key, deadline)
            if confirmed and own_axioms:
                confirmed = None
                detail += "; but a report does not hold the code of your own axioms"
            results.append((f"{question.theorem}: {_TITLES[key]}", confirmed, detail))
    if saved.conditions or saved.beta is not None:
        if algorithm is None and saved.order and "formula" in saved.order:
            algorithm = read_objective(saved.order)
        outcome = _replay_order(question, saved, algorithm, deadline, bool(own_axioms))
        results.append(("the order that was given", *outcome[:2]))
    return results


def _replay_order(
    question: Question, saved: FiniteRecord, order: Any, deadline: Deadline, has_own_axioms: bool
) -> Replay:
    """Every instance is tried again."""
    from proofs.finite.own_order import examine, require_suitable

    if has_own_axioms:
        return Replay(None, "a report does not hold the code of your own axioms")
    if not isinstance(order, Order | Objective):
        return Replay(None, "a report never runs code: name the order with --algorithm")
    require_suitable(question, order)
    try:
        fresh = examine(question, order, deadline)
    except Stopped as stopped:
        return Replay(None, str(stopped))
    found = {**fresh._asdict(), "conditions": fresh.verdicts}
    if wrong := [key for key, value in found.items() if getattr(saved, key) != value]:
        return Replay(False, f"{order.name} does not give the report's {' and '.join(wrong)}")
    return Replay(True, f"{order.name} has β = {fresh.beta} and PME = {fresh.pme}")


def _read_question(saved: FiniteRecord) -> tuple[Question, list[str]]:
    theorem, loss, names = saved.theorem, read_loss(saved.loss), saved.hypotheses
    scope = read_scope(theorem, loss, saved.scope)
    own = [name for name in names if name in saved.own_axioms and name not in BUILT_IN]
    if saved.own_irf:
        own.append("irf")
    names = [name for name in names if name not in own]
    if not set(names) <= {*THEOREMS[theorem].hypotheses, *EXTRAS}:
        raise InputError(f"it names a hypothesis that {theorem} does not have")
    return replace(ask(theorem, scope, loss, saved.optimal), hypotheses=tuple(names)), own


def _replay_in_time(
    question: Question, saved: ModelRecord, key: str, deadline: Deadline
) -> tuple[bool | None, str]:
    try:
        return run_isolated(lambda: _replay(question, saved, key), deadline)
    except Stopped as stopped:
        return None, str(stopped)


def _replay(question: Question, saved: ModelRecord, key: str) -> tuple[bool, str]:
    grounding = Grounding(question)
    model = read_model(question, grounding, saved)
    if fault := first_fault(question, grounding, model):
        return False, fault
    measures = measure(question, grounding, model)
    figures = f"β = {measures.beta} and PME = {measures.pme}"
    if (measures.beta, measures.pme) != (saved.beta, saved.pme):
        return False, f"the order has {figures}, which the report misstates"
    if measures.pme <= 0 or (measures.beta < measures.pme) != (key == "countermodel"):
        return False, f"the order has {figures}, so it is no {key}"
    if not _is_shown_truly(question, grounding, model, saved):
        return False, "the data sets and vectors shown do not match the order"
    detail = f"the order meets the hypotheses in scope, with {figures}"
    if key == "example":
        detail += "; to recheck the bound itself, use --export"
    return True, detail


def _is_shown_truly(
    question: Question, grounding: Grounding, model: Model, saved: ModelRecord
) -> bool:
    """Whether the readable part has the order's optima, and a test that attains the PME."""
    space, width = grounding.space, question.base.width
    optimal_in_role = {}
    for shown in saved.data_sets:
        shape = Shape(len(shown.X), len(shown.X[0]))
        if shape not in model.orders or {len(row) for row in shown.X} != {shape.width}:
            return False
        if len(shown.y) != shape.rows:
            return False
        data = space.find_data_set(shown.X, shown.y)
        if data is None or shown.optimal != optima(question, grounding, model, shape, data):
            return False
        optimal_in_role[shown.role, shape] = shown.optimal
    w, test = saved.w, (saved.test.x, saved.test.y)
    tests = {space.samples(width)[sample]: sample for sample in grounding.pme_samples()}
    if w not in optimal_in_role.get(("pme", question.base), ()) or test not in tests:
        return False
    loss = model.loss
    error = loss.table(width)[tests[test], space.find_vector(w)] - loss.of_zero(width)[tests[test]]
    return bool(int(error) * loss.unit == saved.pme)
