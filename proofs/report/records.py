"""The JSON of every report and saved file, as typed records that msgspec reads and writes.

A whole report is a `Struct`. A part that Python callers get as plain JSON is a `TypedDict`. A file
of every release must open, so a key that an earlier release did not write has a default, or is not
required. Keys that a record lacks are ignored. What depends on more than a key's type, such as the
size of an array, is checked where the record is replayed.
"""

import sys
from fractions import Fraction
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import UNSET, Meta, Struct, UnsetType

from orders.verdicts import VerdictRecord
from proofs.report.saved import FORMAT

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Numbers = Annotated[tuple[Fraction, ...], Meta(min_length=1)]
# An exact number as its text, or a list of them: one for each feature, task or class
Exact = str | list[Any]


class UnfinishedRecord(Struct):
    """Stands for any report, if time ran out before the algorithm or the data was loaded."""

    status: str
    reason: str


# `check`: stability


class Changes(TypedDict):
    """Bounds in sympy's syntax, for rows that are removed and for rows that are replaced."""

    remove: str | None
    replace: str | None


class Sensitivity(TypedDict):
    """How far the test loss and the weights can move."""

    loss: Changes
    weights: Changes
    assumes: list[str]


class LowerRow(TypedDict):
    x: list[str]
    y: str
    copies: str
    role: str


class LowerBound(TypedDict):
    """βₙ is at least `bound` on these `rows`. `ratio` is the upper bound over it, for large n."""

    bound: str
    assumes: list[str]
    rows: Annotated[list[LowerRow], Meta(min_length=1)]
    ratio: str | None


class ChangesAt(TypedDict):
    remove: float | None
    replace: float | None


class BoundsAt(TypedDict):
    """The bounds as numbers, at the `values` of `--at`.

    `generalisation` bounds the risk's excess over the training loss, with that `confidence`. If it
    is null, `no_generalisation` says why.
    """

    values: dict[str, int | float]
    loss: ChangesAt
    weights: ChangesAt
    in_expectation: NotRequired[bool]
    lower: float | None
    largest_loss: float | None
    confidence: float
    generalisation: float | None
    no_generalisation: str | None


class FamilySample(TypedDict):
    x: list[Exact]
    y: Exact


class FamilyRow(FamilySample):
    """It stands `per_repeat`·k + `once` times."""

    per_repeat: int
    once: int


class Candidate(TypedDict):
    w: list[Exact]
    intercept: Exact | None


class Hint(TypedDict):
    """Where the optima of one side tend as k grows, for the checker."""

    limit: Candidate
    approach: Candidate
    threshold: str


class FamilyRecord(TypedDict):
    """For each k ≥ `from_repeats`, removing one row moves the loss at `test` by `gap` or more.

    `removed` counts from 0. `optima` and `hints` have the sides `with` and `without`. Unless
    `every_solver`, the gap is between two of the optima, and other tie-breaks may avoid it.
    """

    rows: list[FamilyRow]
    removed: int
    test: FamilySample
    from_repeats: int
    gap: str
    every_solver: bool
    params: dict[str, Exact]
    optima: dict[str, Candidate]
    hints: dict[str, Hint]


class Remedy(TypedDict):
    """A stable objective near an unstable one. `estimator` spells it for scikit-learn."""

    formula: str
    params: dict[str, Any]
    bound: str
    assumes: list[str]
    certificate: NotRequired[Any]
    changes: list[str]
    text: str
    cost: str
    estimator: NotRequired[str | None]


class Alternative(TypedDict):
    """The `options` of `check` under which an unstable objective is stable as it is."""

    options: dict[str, Any]
    bound: str
    assumes: list[str]
    text: str
    growth: str | None
    certificate: Any


class MeasuredGaps(TypedDict):
    """For a solver with no objective, the largest gap found at each size.

    It `persists` if it has not halved over the last 16-fold growth in the rows, or has fallen by
    less than 15% over the last 4-fold one.
    """

    sizes: list[int]
    gaps: list[float]
    persists: bool | None


class StabilityRecord(TypedDict, total=False):
    """Whether an objective is uniformly stable. A key is null where it does not apply.

    - `bound`, `steps`: the bound on βₙ for one row, in sympy's syntax, and the main steps of its
      proof.
    - `assumed_rules`: the rules in the proof that Lean has not proved.
    - `no_sensitivity`: why `sensitivity` is null.
    - `growth`, `step_terms`: with `--steps`, how the bound grows with their number, and the terms
      that take the `gradient` and the `proximal` step.
    - `certificate`: what `recheck` checks. `rests_on` names its checkers, which read and validate
      the rest themselves.

    The text report writes `kappa` as κ, `lam` as λ, and so on. If a parameter of yours is called
    `kappa` or `B`, the bound uses `R` or `Y` for ours. A name that sympy would misread, such as
    `E`, gains an underscore. `v_min` and `v_max` are the extremes of a per-feature parameter `v`.
    """

    status: str
    reason: str
    assumes: list[str]
    bound: str | None
    family: FamilyRecord | None
    remedy: Remedy | None
    steps: list[str]
    assumed_rules: list[str]
    sensitivity: Sensitivity | None
    no_sensitivity: str | None
    lower: LowerBound | None
    at: BoundsAt | None
    alternatives: list[Alternative]
    growth: str | None
    step_terms: dict[str, list[str]] | None
    measured: MeasuredGaps | None
    certificate: Any
    cause: str | None


# `check`


class ConclusionRecord(Struct, kw_only=True):
    """Which of the paper's theorems apply. `status` is "proved", "conditional" or "none".

    `bound` has data that force a lower bound, with `beta` and `beta_for_large_n`. Unless
    `is_optimum`, its `w` is only near an optimum.
    """

    theorems: list[str]
    assumes: list[str] = []
    status: str
    text: str = ""
    bound: dict[str, Any] | None = None


class Expectation(Struct):
    expected: str
    outcome: str


class CheckRecord(Struct, kw_only=True):
    """The report of `check`. The keys from `seed` to `confidence` are its options.

    - `objective`, `estimator`, `order`: the arguments of `Objective`, and a description of the
      solver or the order.
    - `schedule`, `unit_rows`: present if t counts the steps, and if a pipeline normalises the rows.
    - `readings`, `warnings`: sentences on how the formula's names were read, and on why there are
      no useful numbers or no export.
    - `stability`: null where it was not asked for, or the objective is not known.
    - `lean`, `verified`, `lean_reason`: the file that `--lean` wrote, whether Lean accepted the
      verdict under `--verify`, and why not.
    """

    objective: dict[str, Any] | None = None
    estimator: dict[str, Any] | None = None
    order: dict[str, Any] | None = None
    seed: int = 0
    examples: int | None = None
    budget: int | float = 1
    timeout: float | None = None
    rows: int = 1
    min_eigenvalue: str | float | None = None
    steps: str | float | None = None
    step_size: str | float | None = None
    method: str | None = None
    suboptimality: str | float | None = None
    gradient_norm: str | float | None = None
    schedule: bool | UnsetType = UNSET
    unit_rows: bool | UnsetType = UNSET
    at: dict[str, str | float] | None = None
    confidence: str | float | None = None
    readings: list[str] = []
    warnings: list[str] = []
    stability: StabilityRecord | None = None
    conditions: dict[str, VerdictRecord]
    observations: dict[str, VerdictRecord] = {}
    conclusion: ConclusionRecord | None = None
    lean: str | None = None
    verified: bool | None = None
    lean_reason: str = ""
    expectations: dict[str, Expectation] = {}


# `prove`


class ProofStep(Struct):
    lemma: str
    goal: str


class Failure(Struct):
    """`assignment` makes the step's premises true and its goal false.

    `opaque` has terms whose definition z3 was not given, so that their values may be impossible.
    """

    lemma: str
    file: str
    line: int
    reason: str
    goal: str = ""
    assignment: dict[str, str] = {}
    opaque: list[str] = []

    def __str__(self) -> str:
        lines = [
            f"In {self.lemma}, at {self.file}:{self.line}",
            self.reason[:1].upper() + self.reason[1:],
        ]
        if self.goal:
            lines.append(f"Goal: {self.goal}")
        if self.assignment:
            lines.append("The premises hold and the goal is false when:")
            lines += [
                f"  {name} {'is' if value in ('true', 'false') else '='} {value}"
                for name, value in self.assignment.items()
            ]
        if self.opaque:
            lines.append(
                "z3 was not told what these opaque terms mean, and may have given them impossible "
                "values. Add unfold(...) for any that the step needs:"
            )
            lines += [f"  {each}" for each in self.opaque]
        return "\n".join(lines)


class ResultRecord(Struct):
    """One theorem. `assumes` spells out your own hypotheses, and `steps` needs `--steps`."""

    name: str
    status: str
    hypotheses: list[str]
    obligations: int
    reason: str
    description: str
    statement: str
    assumes: list[str]
    definitions: list[str]
    failure: Failure | None
    steps: list[ProofStep] | UnsetType = UNSET


class ProveRecord(Struct):
    """The report of `prove`. Where a file was asked for and not written, its reason says why."""

    targets: list[str]
    seed: int
    timeout: float | None
    export: str | None
    export_reason: str
    lean: str | None
    lean_reason: str
    results: list[ResultRecord]


# `bounds`


class BoundRecord(VerdictRecord, total=False):
    """The verdict on one bound. `closest` is the largest gap over bound that the `search` met.

    A counterexample holds `params`, `X`, `y`, `removed`, `test`, `loss_with`, `loss_without`,
    `gap`, `bound` and the exact interval `gap_between`.
    """

    bound: str
    latex: str
    closest: float | None
    search: str
    falls_as_one_over_n: bool


class IrfRecord(VerdictRecord, total=False):
    """The verdict on IRF, for the objective in `algorithm`."""

    algorithm: dict[str, Any]


class ExampleRecord(Struct, kw_only=True):
    """One example, with its other readings in `variants`.

    *Frozen* means that the penalty keeps its factor λn when a row is removed.
    """

    example: int | str = ""
    title: str = ""
    reading: str = ""
    summary: str = ""
    printed: BoundRecord | UnsetType | None = UNSET
    frozen: BoundRecord | UnsetType | None = UNSET
    corrected: BoundRecord | UnsetType | None = UNSET
    corrected_frozen: BoundRecord | UnsetType | None = UNSET
    irf: IrfRecord | None = None
    variants: dict[str, "ExampleRecord"] = {}


class BoundsRecord(Struct, kw_only=True):
    """The report of `bounds`."""

    seed: int = 0
    cases: int = 0
    timeout: float | None = None
    export_reason: str = ""
    examples: list[ExampleRecord]


# `finite`. `proofs/finite/models.py` says how vectors and data sets are numbered.


class SampleRecord(Struct):
    x: Numbers
    y: Fraction


class DataSetRecord(Struct):
    role: str
    X: Annotated[tuple[Numbers, ...], Meta(min_length=1)]
    y: Numbers
    optimal: list[Numbers]


class Attained(Struct):
    """The data sets that attain the PME and β, and the vector and test sample of the PME."""

    w: Numbers | None
    test: SampleRecord | None
    data_sets: list[DataSetRecord]


class LossEntry(Struct):
    y: Fraction
    products: tuple[Fraction, ...]
    loss: Fraction


class OrdersRecord(Struct):
    """The order on every data set of one shape."""

    rows: int
    features: int
    relations: list[list[str]]
    relation_of: list[int] | None


class ModelRecord(Struct):
    """A whole order with PME > 0. `w` and `test` attain the PME."""

    beta: Fraction
    pme: Fraction
    w: Numbers
    test: SampleRecord
    data_sets: list[DataSetRecord]
    loss_table: list[LossEntry] | None
    order: list[OrdersRecord]


class FiniteRecord(Struct, kw_only=True):
    """The report of `finite`. The keys up to `own_irf` are the question.

    With `--order`, it describes that `order`, and has its `conditions`, `beta`, `pme` and
    `attained`. A condition is `unknown` if it fails only on ties that rounding may have decided.
    The order may be asked at most 2 million times.
    """

    theorem: str
    scope: dict[str, Any]
    loss: str
    optimal: str
    hypotheses: list[str]
    own_axioms: list[str]
    own_irf: str | None = None
    order: dict[str, Any] | None = None
    conditions: dict[str, VerdictRecord] = {}
    beta: Fraction | None = None
    pme: Fraction | None = None
    attained: Attained | None = None
    seed: int = 0
    status: str
    reason: str = ""
    notes: list[str] = []
    encoding: dict[str, Any] | None = None
    minimal: list[list[str]] | UnsetType | None = UNSET
    countermodel: ModelRecord | None = None
    example: ModelRecord | None = None


# `recheck`, `--export` and `list`


class Rechecked(Struct):
    """One obligation, counterexample, countermodel or witness."""

    name: str
    status: str
    detail: str


class RecheckRecord(Struct):
    """The report of `recheck`. `unchecked` lists what the saved report says without evidence."""

    path: str
    kind: str
    subject: list[str]
    status: str
    reason: str
    results: list[Rechecked]
    unchecked: list[str]


class ManifestEntry(Struct):
    """One obligation."""

    name: str
    file: str
    sha256: str


class Manifest(Struct, kw_only=True):
    """The index of a folder from `--export`."""

    format: int
    command: str = ""
    versions: dict[str, str] = {}
    count: int
    obligations: list[ManifestEntry]


class TheoremEntry(Struct):
    name: str
    hypotheses: list[str]


class ListRecord(Struct):
    """The report of `list`. An entry of `catalog` has an objective's arguments and its `source`."""

    theorems: list[TheoremEntry]
    catalog: list[dict[str, Any]]


class LemmaEntry(Struct):
    module: str
    name: str
    kind: str
    parameters: list[str]
    description: str
    statement: str


class LemmasRecord(Struct):
    """The report of `list --lemmas`."""

    lemmas: list[LemmaEntry]


# The commands that measure. Their reports are dataclasses, and these are their parts.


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
