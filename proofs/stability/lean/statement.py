"""The part of a Lean file that a person reads: the objective, and the definitions that it uses."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from orders.objective import Objective, is_kernel_machine, problem_of
from proofs.export.lean.text import LeanFile, docstring, guarded, in_two_parts, wrapped
from proofs.stability.lean.terms import NotInLean, Printer, Term, call, folded

_CONVENTIONS = """\
`f a b` is f(a, b), and binds more tightly than any operator. `fun j => …` is a function of j.
`P → Q` is "if P then Q". In Lean, x / 0 is 0."""
KERNEL = (
    "This is stated for a kernel with any finite number m of features. The weights w are the "
    "rows' features, added up with the formula's coefficients."
)
_OPENING = "section\nopen Classical\nvariable [Reals]"
ASSUMPTIONS = ("SquareRoots", "LeastUpperBounds", "ExpAndLog")
_DECLARED = re.compile(r"^(?:def|abbrev|structure|class) (\w+)", re.M)
# What else calls for a definition
_SIGNS = {"sum": r"∑ \w+ <", "total": r"∑ \w+ ∈", "ExpAndLog": r"\b(exp|log)\b"}


class Statement:
    """Lean's `objective`, `Feasible`, `Optimum`, `loss` and `lossAt` for one objective.

    It is for a family, so each parameter has one value.
    """

    def __init__(self, objective: Objective) -> None:
        self.objective, self.problem = objective, problem_of(objective)
        if self.problem.parts > 1:
            raise NotInLean("several tasks and groups of features have no definition in Lean")
        printer, written = Printer(), self.problem.written
        self.cost, self.loss = printer.term(written.cost), printer.term(written.loss)
        self.constraints = [printer.constraint(each) for each in written.constraints]

    def candidate(self, mark: str = "") -> str:
        """The weights and any intercept, as arguments."""
        return f"w{mark} intercept{mark}" if self.problem.has_intercept else f"w{mark}"

    def candidate_binders(self) -> str:
        return "(w : Vec m)" + (" (intercept : ℝ)" if self.problem.has_intercept else "")

    def definitions(self) -> list[str]:
        given, own = self.objective, self.candidate()
        data = f"{{m : Nat}} (S : List (Row m)) {self.candidate_binders()}"
        fixed = [f"{k} = {v}" for k, v in given.params.items()]
        notes = f"\nHere {', '.join(fixed)}." if fixed else ""
        notes += f"\n{KERNEL}" if is_kernel_machine(given) else ""
        prediction = "(dot z.x w + intercept)" if self.problem.has_intercept else "(dot z.x w)"
        rival = self.candidate("'")
        least = f"objective S {own} ≤ objective S {rival}"
        found = [self._define(given.formula + notes, "objective", f"{data} : ℝ", self.cost)]
        if self.constraints:
            about = f"Subject to {', '.join(given.subject_to)}"
            feasible = _right_folded("∧", self.constraints[::-1])
            found.append(self._define(about, "Feasible", f"{data} : Prop", feasible))
            optimal = f"Feasible S {own} ∧ ∀ {rival}, Feasible S {rival} → {least}"
        else:
            optimal = f"∀ {rival}, {least}"
        return [
            *found,
            self._define("No candidate does better on S.", "Optimum", f"{data} : Prop", optimal),
            self._define(f"The test loss: {given.loss}", "loss", "(y p : ℝ) : ℝ", self.loss),
            self._define(
                "The test loss at the row z.",
                "lossAt",
                f"{{m : Nat}} (z : Row m) {self.candidate_binders()} : ℝ",
                f"loss z.y {prediction}",
            ),
        ]

    def _define(self, about: str, name: str, signature: str, body: Term | str) -> str:
        head = " ".join(["def", name, signature, ":="])
        return f"{docstring(about)}{wrapped(head)}\n{wrapped(str(body), 2)}"


def _right_folded(connective: str, last_first: list[Term]) -> Term:
    joined = folded(connective, last_first[:1])
    for part in last_first[1:]:
        joined = call(connective, part, joined)
    return joined


class Library(NamedTuple):
    """The text that all files of one kind share.

    `meanings` continues definitions.lean, and `stated` stands among the statements.
    """

    theorems: str
    meanings: str = ""
    stated: str = ""
    assumptions: tuple[str, ...] = ()


def lean_file(
    statements: Sequence[str], shared: Library, used: str, proofs: Sequence[str]
) -> LeanFile:
    """The statements define `Verdict : Prop`, and the proofs end in `theorem verdict : Verdict`.

    `used` is what the proofs need of the library's theorems. Definitions that only the proofs use
    come after the statements.
    """
    blocks = _definitions(shared.meanings)
    stated = _used(blocks, [*statements, *shared.assumptions])
    later = [name for name in _used(blocks, [*stated, used, *proofs]) if name not in stated]
    assumed = "".join(f" [{name}]" for name in ASSUMPTIONS if name in stated)
    with_exp = "section\nvariable [ExpAndLog]" if "ExpAndLog" in stated else "section"
    about = docstring("The verdict holds in every ordered field of which this much is assumed.")
    claim = f"end\nend\n\n{about}def Claim : Prop := ∀ [Reals]{assumed}, Verdict"
    variables = f"variable{assumed}" if assumed else ""
    ending = [*proofs, "end\n\ntheorem proof : Claim := by unfold Claim; intros; exact verdict"]
    text = guarded(
        "check",
        _CONVENTIONS,
        [_OPENING, *(blocks[name] for name in stated), with_exp, *statements, claim],
        [_OPENING, *(blocks[name] for name in later), variables, used, *ending],
    )
    own = [each for each in statements if each != shared.stated]
    rest = [_OPENING, with_exp, *own, claim, _OPENING, variables, *ending]
    return LeanFile(text, *in_two_parts(_whole(shared), rest))


def _whole(shared: Library) -> list[str]:
    assumed = "".join(f" [{name}]" for name in shared.assumptions)
    definitions = [*_definitions(shared.meanings).values(), shared.stated]
    return [_OPENING, *definitions, f"variable{assumed}" if assumed else "", shared.theorems]


def library(name: str) -> str:
    """A Lean file beside this one, or in a folder below."""
    return (Path(__file__).parent / name).read_text("utf-8")


def defined_names(meanings: str = "") -> set[str]:
    return {*_definitions(meanings), "exp", "log"}


@cache
def _definitions(meanings: str) -> dict[str, str]:
    blocks = f"{library('definitions.lean')}\n{meanings}".strip().split("\n\n")
    return {_DECLARED.findall(block)[0]: block for block in blocks}


def _used(blocks: Mapping[str, str], texts: Sequence[str]) -> list[str]:
    """The definitions that the texts need, directly or not, in the order of their file."""
    needed = _mentioned("\n".join(texts))
    for name, block in reversed([*blocks.items()]):
        if name in needed:
            needed |= _mentioned(block)
    return [name for name in blocks if name in needed]


def _mentioned(text: str) -> set[str]:
    code = re.sub(r"/-.*?-/", "", text, flags=re.S)
    signs = {name for name, sign in _SIGNS.items() if re.search(sign, code)}
    return signs.union(re.findall(r"(?<![\w.])\w+", code))
