"""The files that `recheck` reads, as typed records that msgspec validates.

A record lists the fields that are replayed, and any other is ignored. A file of every release must
open, so a field that an earlier release did not write has a default here. What depends on more than
a field's type, such as the size of an array, is checked where the record is replayed.
"""

import json
import sys
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from orders.support.errors import InputError, shorten
from proofs.report.base import FORMAT

Record = TypeVar("Record", bound=Struct)
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Numbers = Annotated[tuple[Fraction, ...], Meta(min_length=1)]

NAME_A_REPORT = "Name a report saved from --json, or a folder from --export."


def open_report(path: Path) -> tuple[str, dict[str, Any]]:
    """The command that saved the file, and its JSON. A witness file names no command."""
    try:
        report = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {NAME_A_REPORT}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. {NAME_A_REPORT}") from error
    if not isinstance(report, dict) or type(report.get("format")) is not int:
        raise InputError(f"{path} is not a report of nofreelunch. {NAME_A_REPORT}")
    if report["format"] != FORMAT:
        found = shorten(report["format"])
        raise InputError(f"{path} has format {found}, not {FORMAT}. Upgrade nofreelunch.")
    return str(report.get("command", "witness" if is_witness_file(report) else None)), report


def is_witness_file(saved: dict[str, Any]) -> bool:
    return "removed" in saved


def read(saved: object, kind: type[Record], command: str) -> Record:
    """The record in some JSON that `command` saved, or an InputError that names the bad field."""
    try:
        return msgspec.convert(saved, kind, dec_hook=_read_fraction)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise malformed(command, str(error)) from None


def malformed(command: str, cause: str) -> InputError:
    return InputError(
        f"This file from `{command}` is malformed: {cause.rstrip('.')}. "
        f"Run {command} again, and save its result."
    )


def written(record: Struct) -> dict[str, Any]:
    """The record as plain JSON values: a tuple becomes a list, and a fraction its text."""
    return json.loads(json.dumps(msgspec.to_builtins(record, enc_hook=_write_number)))


def _read_fraction(_: type, text: object) -> Fraction:
    """A product of two numbers can be too long for `rational`. Python limits `int` itself."""
    numerator, _slash, denominator = str(text).partition("/")
    try:
        return Fraction(int(numerator), int(denominator or 1))
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"Expected a fraction, got {shorten(text)}") from None


def _write_number(number: Fraction | float) -> str | float:
    """msgspec knows neither fractions nor numpy's floats."""
    return str(number) if isinstance(number, Fraction) else float(number)


# `check` and `bounds`


class SavedVerdict(Struct):
    status: str = ""
    counterexample: dict[str, Any] | None = None

    @property
    def claims_counterexample(self) -> bool:
        return self.status == "refuted" or self.counterexample is not None


class SavedConclusion(Struct):
    status: str
    theorems: list[str]
    bound: dict[str, Any] | None = None
    assumes: list[str] = []

    @property
    def is_drawn(self) -> bool:
        return self.status != "none" or bool(self.theorems or self.bound)


class SavedCheck(Struct):
    """All but `stability`, which `proofs.stability` reads with its certificates."""

    conditions: dict[str, SavedVerdict]
    observations: dict[str, SavedVerdict] = {}
    conclusion: SavedConclusion | None = None
    objective: dict[str, Any] | None = None
    estimator: dict[str, Any] | None = None
    order: dict[str, Any] | None = None
    seed: int = 0
    budget: int | float = 1


class SavedBound(SavedVerdict):
    bound: str | None = None


class SavedBounds(Struct, kw_only=True):
    """The verdicts on one example, or on one variant of it."""

    printed: SavedBound | None = None
    frozen: SavedBound | None = None
    corrected: SavedBound | None = None
    corrected_frozen: SavedBound | None = None
    irf: SavedVerdict | None = None
    variants: dict[str, "SavedBounds"] = {}


class SavedExample(SavedBounds):
    example: int | str


class SavedExamples(Struct):
    examples: list[SavedExample]


# `finite`. `proofs/finite/models.py` says how vectors and data sets are numbered.


class SavedSample(Struct):
    x: Numbers
    y: Fraction


class SavedDataSet(Struct):
    role: str
    X: Annotated[tuple[Numbers, ...], Meta(min_length=1)]
    y: Numbers
    optimal: list[Numbers]


class Attained(Struct):
    """The data sets that attain the PME and β, and the vector and test sample of the PME."""

    w: Numbers | None
    test: SavedSample | None
    data_sets: list[SavedDataSet]


class SavedLoss(Struct):
    y: Fraction
    products: tuple[Fraction, ...]
    loss: Fraction


class SavedOrders(Struct):
    """The order on every data set of one shape."""

    rows: int
    features: int
    relations: list[list[str]]
    relation_of: list[int] | None


class SavedModel(Struct):
    """A whole order with PME > 0."""

    beta: Fraction
    pme: Fraction
    w: Numbers
    test: SavedSample
    data_sets: list[SavedDataSet]
    loss_table: list[SavedLoss] | None
    order: list[SavedOrders]


class SavedScope(Struct):
    theorem: str
    scope: dict[str, Any]
    loss: str
    optimal: str
    hypotheses: list[str]
    own_axioms: list[str]
    status: str
    countermodel: SavedModel | None = None
    example: SavedModel | None = None
    # Release 0.1 had neither a user's form of IRF nor a user's order.
    own_irf: str | None = None
    order: dict[str, Any] | None = None


# `witness`


class WitnessPoint(Struct):
    x: list[Finite]
    y: Finite | list[Finite]


class WitnessFile(Struct, kw_only=True):
    """One witness, as `witness --save` writes it.

    `X` and `y` hold all the rows, `removed` is the one to leave out, counted from 0, and `test` has
    `x` and `y`. The solver is described by `algorithm`, `params`, and either an `objective` in full
    or the name of an estimator's `model`, and the loss is described by `loss` and `loss_params`.
    For a classifier, the prediction is its decision function, or else 2·probability − 1. The
    results are `gap`, `scale`, `construction` and `converged`.
    """

    format: int = FORMAT
    algorithm: str = ""
    params: dict[str, Any] = {}
    objective: dict[str, Any] | UnsetType = UNSET
    model: str | UnsetType = UNSET
    loss: str | UnsetType = UNSET
    loss_params: dict[str, Any] = {}
    seed: int = 0  # Release 0.1 did not save it.
    construction: str = ""
    gap: Finite
    scale: float = 0.0
    converged: bool = True
    removed: int
    test: WitnessPoint
    X: list[list[Finite]]
    y: list[Finite | list[Finite]]


class WitnessRow(Struct):
    algorithm: str
    n: int
    gap: Finite
    file: str | None = None


class SavedWitnesses(Struct):
    rows: list[WitnessRow]


# `--export`


class ManifestEntry(Struct):
    """One obligation."""

    name: str
    file: str
    sha256: str


class Manifest(Struct, kw_only=True):
    format: int
    command: str = ""
    versions: dict[str, str] = {}
    count: int
    obligations: list[ManifestEntry]
