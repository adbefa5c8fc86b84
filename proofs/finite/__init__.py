"""The theorems over every preference order on a finite set of data sets and weight vectors."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from orders.objective import Objective, Parameters
from orders.order import Order
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped, run_isolated
from orders.support.rationals import read_seed
from orders.verdicts import Status
from proofs.export.folder import check_export_folder, write_export
from proofs.finite.question import (
    THEOREMS,
    Axioms,
    Question,
    ask,
    check_size,
    one_of,
    read_loss,
    read_scope,
)
from proofs.finite.report import Finding, ScopeReport
from proofs.smt.workers import Show, in_clean_process

__all__ = ["ScopeReport", "check_scope"]

Numbers = str | Iterable[object] | None


def check_scope(
    theorem: str,
    *,
    features: int = 1,
    samples: int | None = None,
    entries: Numbers = None,
    labels: Numbers = None,
    weights: Numbers = None,
    loss: str | None = None,
    without: Iterable[str] = (),
    with_: Iterable[str] = (),
    axioms: Axioms = (),
    irf: Callable[..., Any] | str | None = None,
    order: Any = None,
    params: Parameters | None = None,
    optimal: str = "greatest",
    minimal: bool = False,
    export: str | os.PathLike[str] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[str], None] | None = None,
) -> ScopeReport:
    """Ask z3 whether any order in a finite scope meets the hypotheses and has β < PME.

    The arguments are the options of `nofreelunch finite`. `axioms` adds hypotheses of your own,
    as moves: functions from a `Comparison` to the comparisons that it implies, or to None.
    `irf(X, w)` replaces Definition 3. `order` is an `Order`, a formula, or anything that names one,
    with its `params`: it is tried on every instance too. The loss is by default its own if the
    theorem allows that, and otherwise "absolute".
    Bad input raises `InputError`; running out of time gives the status `unknown`.
    """
    deadline = Deadline(timeout)
    given = _loaded(order, params, deadline)
    loss = read_loss(loss or _default_loss(theorem, given))
    if labels is None and given is not None:
        labels = getattr(given, "setting", given).labels
    values = {"entries": entries, "labels": labels, "weights": weights}
    scope = read_scope(theorem, loss, {"features": features, "samples": samples, **values})
    question = ask(theorem, scope, loss, optimal, without, with_, axioms, irf)
    seed = read_seed(seed)
    check_size(question)
    if export is not None:
        check_export_folder(export)

    show, of_order = progress or (lambda _: None), None
    try:
        if given is not None:
            from proofs.finite.own_order import examine, require_suitable

            require_suitable(question, given)
            show(f"Trying {given.name} on every instance")
            of_order = examine(question, given, deadline)
        finding = _decided(question, deadline, seed, minimal, export is not None, show)
    except Stopped as stopped:
        finding = Finding(Status.UNKNOWN, str(stopped))
    except MemoryError:
        finding = Finding(Status.UNKNOWN, "out of memory; try a smaller scope")
    if export is not None and finding.scripts:
        from proofs.smt.obligations import Obligation

        write_export(export, [Obligation(*each) for each in finding.scripts], ScopeReport.command)
        finding.notes.append(f"The proof is in {export}, for `nofreelunch recheck`.")
    elif export is not None:
        finding.notes.append("Nothing was exported: only a bound that holds has a proof.")
    return ScopeReport(question, finding, int(seed), minimal, given, of_order)


def _loaded(order: Any, params: Parameters | None, deadline: Deadline) -> Order | Objective | None:
    if order is None:
        if params:
            raise InputError("Parameters are for an order. Give one, or drop them.")
        return None
    from orders.fitting.loader import load_or_order
    from orders.fitting.options import Options

    loaded = load_or_order(order, Options(params or ()), deadline)
    if not isinstance(loaded, Order | Objective):
        raise InputError(
            f"{loaded.name} is a solver, which compares no weights. Give a formula, or a function "
            "of (X, y, w1, w2) or of (X, y, w)."
        )
    return loaded


def _default_loss(theorem: str, order: Order | Objective | None) -> str:
    takes_any = THEOREMS[one_of(theorem, THEOREMS, "theorem")].any_loss
    return order.loss if order is not None and takes_any else "absolute"


def _decided(
    question: Question, deadline: Deadline, seed: int, minimal: bool, exports: bool, show: Show
) -> Finding:
    # Imported here so that a refusal is quick, and before the fork so that it is done once.
    from proofs.finite.decider import Decider
    from proofs.smt.steps import forget_settings

    def decide(show: Show) -> Finding:
        def work() -> Finding:
            forget_settings()
            return Decider(question, deadline, seed, show).decide(minimal, exports)

        return run_isolated(work, deadline)

    if question.moves or question.identifies:  # They need this process. z3's context is still new.
        return decide(show)
    return in_clean_process(decide, show)
