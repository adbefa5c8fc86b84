"""The parts of the JSON of `witness`, `audit` and `tradeoff`, and the file that holds a witness."""

import sys
from typing import Annotated, Any, TypedDict

from msgspec import UNSET, Meta, Struct, UnsetType

from proofs.report.saved import FORMAT

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class DataRecord(TypedDict, total=False):
    """Only `file` is there if the data was not read in time. `groups` counts them, if any."""

    file: str | None
    target: list[str]
    features: list[str]
    n: int
    groups: int


# `witness`


class WitnessRow(TypedDict):
    """One algorithm at one size. `kappa` and `B` are the largest ‖x‖₂ and |y|."""

    algorithm: str
    n: int
    gap: Finite
    scale: float
    kappa: float
    B: float
    construction: str
    converged: bool
    tightened: dict[str, Any]
    notes: list[str]
    file: str | None


class UnmeasuredSize(TypedDict):
    algorithm: str
    n: int
    reason: str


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


class ListedWitness(Struct):
    """What `recheck` needs of a `WitnessRow`. Every release has written these keys."""

    algorithm: str
    n: int
    gap: Finite
    file: str | None = None


class ListedWitnesses(Struct):
    rows: list[ListedWitness]


# `audit` and `tradeoff`


class TrustedTwins(TypedDict):
    columns: list[str]
    support: float


class Trust(TypedDict):
    """`cutoff` is π, `per_half` is q and `candidates` is m. Without a bound there is a `reason`."""

    false_selections: float | None
    per_half: int | None
    candidates: int | None
    cutoff: float
    assumes: list[str]
    groups: list[TrustedTwins]
    reason: str


class Feature(TypedDict):
    """`substitutes` enter when it leaves.

    `kept` is the share of the leave-one-out fits that select it, and `subsampled` that of the
    halves, with no cap.
    """

    name: str
    trusted: bool
    support: float | None
    selected: bool
    weight: float | None
    kept: float | None
    subsampled: float | None
    substitutes: list[str]


class RowEffect(TypedDict):
    """What leaving out one row does. Rows count from 1, dropped ones included."""

    row: int
    id: int | str | None
    group: int | str | None
    gap: float | None
    entered: list[str]
    left: list[str]


class ColumnPair(TypedDict):
    columns: list[str]
    correlation: float


class TwinPair(ColumnPair):
    identical: bool
    differ_only_in_row: int | None


class SettingRow(TypedDict):
    """One setting of `tradeoff`. `series` numbers the algorithms given.

    The figures are named as in an audit, but `selected`, `trusted` and `flips` are counts.
    `is_dominated` is printed as `beaten`. It compares `selected`, `loo_loss`, `gap` and
    `selection_stability`, or `flips` where there is no index, among settings with the same loss. A
    setting whose `reason` says that it was not fully measured is not compared.
    """

    algorithm: str
    params: dict[str, Any]
    varied: dict[str, str]
    series: int
    selected: int | None
    trusted: int | None
    loo_loss: float | None
    gap: float | None
    mean_gap: float | None
    flips: int | None
    selection_stability: float | None
    is_dominated: bool
    loss: str
    method: str | None
    converged: bool
    reason: str
    trust: Trust | None
