"""The first lines of a report, which say what its verdicts are about."""

from collections.abc import Mapping
from typing import Any

from orders.formula.parameters import Parameter, read_parameters
from orders.frontends.known import describe_saved_steps
from orders.objective import Objective, read_objective, readings_of
from orders.order import SCORE
from proofs.report.text import vector
from proofs.stability.scope import read_scope


def describe(objective: Objective) -> list[tuple[str, str]]:
    """Each line with its label."""
    lines = [("Minimise", objective.formula)]
    lines += [("Subject to", constraint) for constraint in objective.subject_to]
    lines += [("Where", f"{name} = {meaning}") for name, meaning in objective.let.items()]
    lines += [("Read as", reading) for reading in readings_of(objective)]
    parameters = read_parameters(objective.params).values()
    settings = [f"{each.describe()} ({_kind(each, objective)})" for each in parameters]
    settings.append(f"loss {objective.loss}")
    if labels := objective.labels or objective.label_range:
        settings.append(f"labels {vector(labels)}")
    if objective.classes:
        settings.append(f"{objective.classes} classes, y one-hot")
    elif objective.tasks > 1:
        settings.append(f"{objective.tasks} tasks")
    if objective.group_size > 1:
        settings.append(f"groups of {objective.group_size}")
    return [*lines, ("With", ", ".join(settings))]


def describe_order(order: Mapping[str, Any]) -> list[tuple[str, str]]:
    """From its JSON."""
    meaning = "lower is better" if order.get("kind") == SCORE else "true if w2 is at least as good"
    labels = f", labels {vector(order['labels'])}" if order.get("labels") else ""
    return [
        ("Order", f"{order.get('name')}, where {meaning}"),
        ("With", f"loss {order.get('loss')}{labels}"),
    ]


def describe_saved(report: Mapping[str, Any]) -> list[tuple[str, str]]:
    """From the fields that are replayed. A name is only a label, and is left out."""
    if isinstance(report.get("order"), dict):
        return describe_order(report["order"])
    if report.get("objective") is None:
        return []
    scope = read_scope(report)
    steps = [("Read as", describe_saved_steps(report.get("readings")))] if scope.unit_rows else []
    return [*describe(read_objective(report["objective"])), *steps, *scope.describe()]


def _kind(parameter: Parameter, objective: Objective) -> str:
    if not parameter.is_per_feature:
        return "one number"
    each = f"one for each {'group' if objective.group_size > 1 else 'feature'}"
    return f"{each}, the last for any more" if parameter.entries else each
