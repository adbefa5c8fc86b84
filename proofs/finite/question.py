"""A question about a finite scope, and the limits on its size."""

import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from math import comb, perm
from typing import Any, NamedTuple

from orders.axioms import TITLES, canonical_name
from orders.formula.functions import NAMED_LOSSES
from orders.objective import loss_problem
from orders.samples import Comparison
from orders.support.errors import InputError, shorten, suggestion
from orders.support.rationals import rationals

# What is asked: a theorem, a finite scope and the hypotheses. Checks every input.

Move = Callable[[Comparison], Comparison | Iterable[Comparison | None] | None]
Axioms = Mapping[str, Move | str] | Iterable[Move | str] | Move | str

LOSSES = (*NAMED_LOSSES, "any")
EXTRAS = ("antisymmetric", "total")
BUILT_IN = (*TITLES, "transitive", "reflexive", *EXTRAS)


class Theorem(NamedTuple):
    row_axioms: tuple[str, ...]
    adds_row: bool  # it bounds β at n + 1 samples rather than at n
    any_loss: bool  # its PME is that of Definition 4 rather than Definition 2

    @property
    def hypotheses(self) -> tuple[str, ...]:
        return ("1i", *self.row_axioms, "1iii", "1iv", "irf", "transitive", "reflexive")


THEOREMS = {
    "theorem1": Theorem(("1ii",), adds_row=True, any_loss=False),
    "theorem2": Theorem(("2ii",), adds_row=True, any_loss=True),
    "sharp1": Theorem((), adds_row=False, any_loss=False),
    "sharp2": Theorem((), adds_row=False, any_loss=True),
}


class Shape(NamedTuple):
    rows: int
    width: int


@dataclass(frozen=True)
class Scope:
    """The theorem's m and n, and the values that data and weights may take, in rising order."""

    features: int
    samples: int
    entries: tuple[Fraction, ...]
    labels: tuple[Fraction, ...]
    weights: tuple[Fraction, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            name: value if isinstance(value, int) else [str(number) for number in value]
            for name, value in vars(self).items()
        }


@dataclass(frozen=True)
class Question:
    """Whether `hypotheses` give β ≥ PME in the scope.

    `moves` defines the user's own ones, and `identifies` is their form of Definition 3.
    """

    theorem: str
    scope: Scope
    loss: str
    optimal: str
    hypotheses: tuple[str, ...]
    moves: Mapping[str, Move] = field(default_factory=dict)
    identifies: Callable[..., Any] | None = None

    @property
    def base(self) -> Shape:
        """The data sets that the PME is taken over."""
        return Shape(self.scope.samples, self.scope.features)

    @property
    def larger(self) -> Shape:
        """The data sets that Definition 1 removes a row from."""
        return Shape(self.base.rows + THEOREMS[self.theorem].adds_row, 2 * self.base.width)

    @property
    def smaller(self) -> Shape:
        return Shape(self.larger.rows - 1, self.larger.width)

    @property
    def shapes(self) -> list[Shape]:
        """Every shape of data set in the scope. None is empty."""
        rows, width = self.larger
        return [Shape(n, m) for n in range(1, rows + 1) for m in range(1, width + 1)]


def read_loss(loss: Any) -> str:
    """A name, or else a formula that has none."""
    if not isinstance(loss, str) or re.fullmatch(r"[A-Za-z-]{2,}", loss):
        return one_of(loss, LOSSES, "loss")
    tree = loss_problem(loss).loss
    return next((name for name in NAMED_LOSSES if loss_problem(name).loss is tree), loss)


def read_scope(theorem: str, loss: str, given: Mapping[str, Any]) -> Scope:
    """The scope from the fields that are not None, with the defaults for the rest."""
    kind = THEOREMS[one_of(theorem, THEOREMS, "theorem")]
    classifies = loss in ("hinge", "zero-one")
    if loss != "absolute" and not kind.any_loss:
        raise InputError(
            f"{theorem} is about the absolute loss. For the loss '{loss}', use {theorem[:-1]}2."
        )
    fields: dict[str, Any] = {
        "features": 1,
        "samples": 1 if kind.adds_row else 2,
        "entries": "0,1",
        "labels": "-1,1" if classifies else "0,1",
        "weights": "-1,0,1" if classifies else "0,1,2",
    }
    fields |= {name: given[name] for name in fields if given.get(name) is not None}
    scope = Scope(
        _count(fields["features"], "features"),
        _count(fields["samples"], "samples"),
        *(rationals(fields[name], name) for name in ("entries", "labels", "weights")),
    )
    _check_premises(theorem, scope)
    return scope


def _check_premises(theorem: str, scope: Scope) -> None:
    """Outside the theorem's own premises, a countermodel would refute nothing."""
    kind = THEOREMS[theorem]
    if 0 not in scope.entries:
        raise InputError("The theorems need 0 among the entries. Add it, as in --entries 0,1.")
    if 0 not in scope.labels and not kind.any_loss:
        raise InputError(f"{theorem} needs 0 among the labels. Add it, or use {theorem[:-1]}2.")
    if scope.samples < 2 and not kind.adds_row:
        raise InputError(f"{theorem} removes a row, so it needs at least 2 samples, not 1.")


def ask(
    theorem: str,
    scope: Scope,
    loss: str,
    optimal: str,
    without: Iterable[str] = (),
    adding: Iterable[str] = (),
    axioms: Axioms = (),
    irf: Callable[..., Any] | str | None = None,
) -> Question:
    """The theorem's own hypotheses, less `without`, plus `adding` and the user's axioms."""
    own = THEOREMS[theorem].hypotheses
    removed = _names(without, own, f"{theorem} has no such hypothesis to leave out")
    added = _names(adding, EXTRAS, "That property cannot be added")
    moves = _named_moves(axioms)
    hypotheses = (
        *(name for name in own if name not in removed),
        *(name for name in EXTRAS if name in added),
        *moves,
    )
    optimal = one_of(optimal, ("greatest", "maximal"), "reading of 'optimal'")
    identifies = None if irf is None else _loaded(irf)
    if identifies is not None and (not callable(identifies) or "irf" in removed):
        raise InputError("Give your form of IRF as a function identifies(X, w), and keep IRF in.")
    return Question(theorem, scope, loss, optimal, hypotheses, moves, identifies)


def one_of(name: object, known: Iterable[str], what: str) -> str:
    if not isinstance(name, str) or name not in known:
        hint = suggestion(name[:100], known) if isinstance(name, str) else ""
        raise InputError(f"Unknown {what}: {shorten(name)}.{hint} Use one of: {', '.join(known)}.")
    return name


def _count(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"The number of {what} must be a whole number from 1 up.")
    return int(value)


def _names(given: Iterable[str], known: tuple[str, ...], problem: str) -> set[str]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    try:
        return {canonical_name(name, known) for name in (given if is_many else [str(given)])}
    except InputError as error:
        raise InputError(f"{problem}: {error}") from None


def _name_of(move: Move | str) -> str:
    return move.rpartition(":")[2] if isinstance(move, str) else getattr(move, "__name__", "axiom")


def _loaded(move: Any) -> Any:
    """Text names a function, as file.py:name or module:name."""
    if not isinstance(move, str):
        return move
    from orders.fitting.loader import load_reference

    location, _, name = move.rpartition(":")
    if not location or not name:
        raise InputError(
            f"{shorten(move)} names no function. Write file.py:move: axioms are functions of one "
            "Comparison."
        )
    found = load_reference(location, name)
    if not callable(found):
        raise InputError(f"{move} is not a function. A move is a function of one Comparison.")
    return found


def _named_moves(axioms: Axioms) -> dict[str, Move]:
    if isinstance(axioms, Mapping):
        named = [(name, _loaded(move)) for name, move in axioms.items()]
    else:
        moves = axioms if isinstance(axioms, Iterable) and not isinstance(axioms, str) else [axioms]
        named = [(_name_of(move), _loaded(move)) for move in moves]
    taken = set(BUILT_IN)
    for name, move in named:
        if not callable(move) or not isinstance(name, str):
            raise InputError(
                "Give axioms as functions of one Comparison, or as {'name': function}."
            )
        if name in taken:
            raise InputError(
                f"There is already a hypothesis called {shorten(name)}. "
                "Give each axiom its own name: axioms={'name': function}."
            )
        taken.add(name)
    return dict(named)


# The size of a scope and of each encoding, computed before anything is built.

MOST_GIGABYTES = 4
_BYTES_PER_CLAUSE = 1000  # in z3, with the arrays and text that it is loaded from
_BYTES_PER_OBJECT = 200
_MOST_CELLS = 64  # past this, counting alone could take too long


class Level(StrEnum):
    """The three encodings. `encoding` and `atoms` say what each keeps."""

    WEAKENED = "weakened"  # every order that meets the hypotheses solves it: UNSAT is an answer
    UNIFORM = "uniform"  # only orders that ignore the data solve it: SAT is an answer
    WHOLE = "whole"


def data_sets(question: Question, shape: Shape) -> int:
    scope = question.scope
    return int((len(scope.labels) * len(scope.entries) ** shape.width) ** shape.rows)


def count_clauses(question: Question, level: Level) -> int:
    """About how many clauses the encoding has, erring on the high side."""
    return sum(_clauses_of_shape(question, level, shape) for shape in question.shapes)


def fits(question: Question, level: Level) -> bool:
    needed = _table_bytes(question) + _BYTES_PER_CLAUSE * count_clauses(question, level)
    if level == Level.WHOLE:
        needed += 8 * _comparisons(question)
    return needed <= MOST_GIGABYTES * 2**30


def check_size(question: Question) -> None:
    """Refuse a scope that is too large with all the hypotheses, or in every encoding."""
    complete = replace(question, hypotheses=THEOREMS[question.theorem].hypotheses)
    if (
        question.larger.rows * question.larger.width > _MOST_CELLS
        or not fits(complete, Level.WEAKENED)
        or not any(fits(question, level) for level in Level)
    ):
        raise InputError(
            f"This scope would need more than the limit of {MOST_GIGABYTES} GB of memory. "
            "Use fewer features, samples, entries, labels or weights; "
            "`nofreelunch prove` covers every size."
        )


def _clauses_of_shape(question: Question, level: Level, shape: Shape) -> int:
    scope = question.scope
    vectors = len(scope.weights) ** shape.width
    rows = 0 if level == Level.UNIFORM else shape.rows
    columns = len(scope.entries) ** rows
    kinds = columns * len(scope.weights)  # of (column, weight)
    symmetric = "1iv" in question.hypotheses
    anchors = comb(kinds + shape.width - 1, shape.width) if symmetric else kinds**shape.width
    if level == Level.WEAKENED and shape.rows != scope.samples:
        anchors -= vectors * (comb if symmetric else perm)(columns, shape.width)  # no equal columns
        each = shape.rows + 1 + (vectors if shape == question.smaller else 0)
    elif level == Level.WEAKENED:
        each = 5 * vectors
    elif level == Level.UNIFORM and shape.rows > 1:
        each = vectors
    else:
        each = 5 * vectors + ("transitive" in question.hypotheses) * vectors**2
        if level == Level.WHOLE and shape.rows < question.larger.rows:
            each += vectors * data_sets(question, Shape(1, shape.width))
    return int(len(scope.labels) ** rows * anchors * each)


def _comparisons(question: Question) -> int:
    weights = len(question.scope.weights)
    return sum(
        data_sets(question, shape) * weights ** (2 * shape.width) for shape in question.shapes
    )


def _table_bytes(question: Question) -> int:
    """The arrays of data sets, losses and pairs of vectors, and the instances of users' axioms."""
    rows, width = question.larger
    vectors = len(question.scope.weights) ** width
    losses = vectors * data_sets(question, Shape(1, width))
    loss_pairs = 32 * losses * vectors if question.loss == "any" else 0
    return int(
        data_sets(question, question.larger) * (12 * rows * (width + 1) + 100)
        + _BYTES_PER_OBJECT * (losses + vectors**2 + len(question.moves) * _comparisons(question))
        + loss_pairs
        + (
            _BYTES_PER_OBJECT * data_sets(question, question.larger) * vectors
            if question.identifies
            else 0
        )
    )
