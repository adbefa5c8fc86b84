"""From a question to a verdict. No order is believed until solver-free code has checked it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from orders.axioms import TITLES
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Status
from proofs.finite.encoding import Clauses, Encoding, Goal
from proofs.finite.grounding import Grounding
from proofs.finite.measuring import describe, first_fault, measure
from proofs.finite.models import Model, Orders
from proofs.finite.question import MOST_GIGABYTES, Level, Question, count_clauses, fits
from proofs.finite.report import Finding
from proofs.smt.steps import solve_script

_QUICK_CLAUSES = 30_000  # below this, weakening the encoding saves nothing


class Impossible(NamedTuple):
    """z3 found these clauses unsatisfiable."""

    level: Level
    clauses: Clauses


class Decider:
    """Raises `Stopped` where it has no answer."""

    def __init__(
        self, question: Question, deadline: Deadline, seed: int, progress: Callable[[str], None]
    ) -> None:
        self._question, self._deadline, self._seed = question, deadline, seed
        self._progress = progress
        self._context = question.theorem
        self._show("listing the scope")
        self._grounding = Grounding(question)

    def _show(self, step: str) -> None:
        self._deadline.check()
        self._progress(f"{self._context}: {step}")

    def decide(self, minimal: bool, exports: bool) -> Finding:
        question = self._question
        outcome = self.search(question, Goal.BETA_BELOW_PME)
        if isinstance(outcome, Model):
            reason = "an order meets every hypothesis in this scope and has β < PME"
            finding = Finding(Status.REFUTED, reason, describe(question, self._grounding, outcome))
            finding.minimal = [] if minimal else None
        else:
            finding = self._unless_vacuous(outcome)
        if isinstance(outcome, Impossible) and finding.status == Status.HOLDS_IN_SCOPE:
            proofs = {question.hypotheses: outcome}
            if minimal:
                smallest = self._minimal_sets(outcome)
                finding.minimal = [list(names) for names in smallest]
                proofs |= smallest
            for names, proof in proofs.items() if exports else ():
                self._show("writing SMT-LIB")
                title = f"{question.theorem} in scope, from {', '.join(names)}"
                finding.scripts.append((title, proof.clauses.smtlib()))
        for name in filter(self._is_unused, question.moves):
            finding.notes.append(f"The axiom {name!r} has no instance in this scope.")
        return finding

    def search(self, question: Question, goal: Goal) -> Model | Impossible:
        """A verified order that reaches the goal, or the clauses which show that none does."""
        for level in _levels(question):
            self._show(f"building the {level} encoding")
            encoding = Encoding(question, self._grounding, level, goal)
            clauses = encoding.clauses
            self._show(f"z3 is solving {len(clauses):,} clauses")
            script = clauses.smtlib() if question.loss == "any" else clauses.dimacs()
            answer = solve_script(script, self._deadline.remaining, seed=self._seed)
            if answer.outcome == "unknown":
                raise Stopped(answer.reason)
            if answer.outcome == "unsat" and level != Level.UNIFORM:
                return Impossible(level, clauses)
            if answer.outcome == "sat" and level != Level.WEAKENED:
                return self._verified(question, goal, encoding.model(*answer.model))
            del encoding, clauses, script, answer  # two encodings may not fit in memory at once
        raise Stopped(
            "the smaller encodings gave no answer, and the whole one would need more than "
            f"{MOST_GIGABYTES} GB; try a smaller scope"
        )

    def _verified(self, question: Question, goal: Goal, model: Model) -> Model:
        self._show("checking z3's order against every instance")
        fault = first_fault(question, self._grounding, model)
        measures = measure(question, self._grounding, model)
        floor = measures.beta if goal == Goal.BETA_BELOW_PME else 0
        if not fault and goal != Goal.ANY_ORDER and measures.pme <= floor:
            fault = f"it has β = {measures.beta} and PME = {measures.pme}"
        if fault:
            raise Stopped(f"z3's order did not pass its check ({fault}); please report this bug")
        return model

    def _unless_vacuous(self, proof: Impossible) -> Finding:
        question, grounding = self._question, self._grounding
        example = self._simple_example() or self.search(question, Goal.POSITIVE_PME)
        if isinstance(example, Impossible):
            return Finding(Status.VACUOUS, self._why_vacuous())
        measures = measure(question, grounding, example)
        if measures.beta < measures.pme:
            raise Stopped("z3 ruled out an order that exists; please report this bug")
        return Finding(
            Status.HOLDS_IN_SCOPE,
            "no order in this scope meets the hypotheses and has β < PME",
            example=describe(question, grounding, example),
            encoding={"kind": proof.level.value, "clauses": len(proof.clauses)},
        )

    def _why_vacuous(self) -> str:
        try:
            if isinstance(self.search(self._question, Goal.ANY_ORDER), Impossible):
                return "no order in this scope meets the hypotheses"
        except Stopped:
            return "no order in this scope meets the hypotheses and has PME > 0"
        return "in this scope the hypotheses force PME = 0"

    def _simple_example(self) -> Model | None:
        """A verified order with PME > 0 that needs no search, with β as near the PME as can be."""
        self._show("checking an order with PME > 0 against every instance")
        question, grounding = self._question, self._grounding
        measured = [(measure(question, grounding, each), each) for each in self._simple_orders()]
        for measures, model in sorted(measured, key=lambda pair: pair[0].beta - pair[0].pme):
            if measures.pme > 0 and not first_fault(question, grounding, model):
                return model
        return None

    def _simple_orders(self) -> Iterator[Model]:
        """For each weight: the best vectors are 0 and those with that weight once; others tie."""
        grounding, space = self._grounding, self._grounding.space
        loss = grounding.loss or grounding.terms.evaluate("absolute")
        for weight in filter(None, space.weights):
            orders = {}
            for shape in self._question.shapes:
                used = ([*filter(None, w)] for w in space.vectors(shape.width))
                best = np.array([weights in ([], [weight]) for weights in used])
                relation = ~best[:, None] | best[None, :]
                orders[shape] = Orders.of(relation[None], space.count_data_sets(shape))
            yield Model(orders, loss)

    def _minimal_sets(self, proof: Impossible) -> dict[tuple[str, ...], Impossible]:
        """Every minimal set. None is vacuous, since the example meets all the hypotheses."""
        names = self._question.hypotheses
        known: dict[tuple[str, ...], Impossible | None] = {names: proof}

        def proof_from(kept: set[str]) -> Impossible | None:
            subset = tuple(name for name in names if name in kept)
            if subset not in known:
                known[subset] = self._proof_from(subset)
            return known[subset]

        # Fewer hypotheses never give more, so one that all the rest cannot spare is in every set.
        optional = [name for name in names if proof_from(set(names) - {name})]
        found: dict[tuple[str, ...], Impossible] = {}
        for size in range(len(optional) + 1):
            for chosen in combinations(optional, size):
                kept = set(names).difference(optional).union(chosen)
                if not any(map(kept.issuperset, found)) and (result := proof_from(kept)):
                    found[tuple(name for name in names if name in kept)] = result
        return found

    def _proof_from(self, subset: tuple[str, ...]) -> Impossible | None:
        left_out = (name for name in self._question.hypotheses if name not in subset)
        self._context = f"without {', '.join(TITLES.get(name, name) for name in left_out)}"
        try:
            outcome = self.search(replace(self._question, hypotheses=subset), Goal.BETA_BELOW_PME)
        except Stopped as stopped:
            reason = f"the bound holds in this scope, but is undecided {self._context}: {stopped}"
            raise Stopped(reason) from None
        return outcome if isinstance(outcome, Impossible) else None

    def _is_unused(self, name: str) -> bool:
        rules = (self._grounding.rules(name, shape, None) for shape in self._question.shapes)
        return not any(any(each) for each in rules)


def _levels(question: Question) -> list[Level]:
    """Cheapest first. An order that ignores the data is also the easiest to read."""
    levels = [Level.UNIFORM]
    if count_clauses(question, Level.WHOLE) > _QUICK_CLAUSES:
        levels.append(Level.WEAKENED)
    levels.sort(key=lambda level: count_clauses(question, level))
    return [level for level in (*levels, Level.WHOLE) if fits(question, level)]
