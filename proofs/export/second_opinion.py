"""cvc5's answer on one exported obligation. Callers run inside `orders.support.isolation`."""

from typing import Any

from orders.support.errors import require
from orders.support.isolation import Deadline

# An obligation only declares and asserts. Other commands could set options or write files.
_ALLOWED = {
    "set-logic",
    "set-info",
    "declare-sort",
    "declare-fun",
    "declare-const",
    "define-sort",
    "define-fun",
    "assert",
}
# Each is complete or quick on different nonlinear problems, so each gets a short turn first.
_STRATEGIES: tuple[dict[str, str], ...] = (
    {},
    {"nl-cov": "true", "nl-ext": "none"},
    {"nl-ext": "full", "nl-ext-tplanes": "true"},
)
_TURNS = (2.0, 20.0, 200.0)


class _Malformed(Exception):
    pass


def load_cvc5() -> Any:
    return require("cvc5", "recheck")


def confirm(script: str, deadline: Deadline) -> tuple[bool | None, str]:
    """Whether cvc5 finds the script unsatisfiable (None is undecided), and what it said."""
    is_nonlinear = "(* " in script or "(/ " in script
    turns = [(options, seconds) for seconds in _TURNS for options in _STRATEGIES]
    reason = "out of time"
    for options, seconds in turns if is_nonlinear else [({}, 2_000_000.0)]:
        if deadline.expired:
            return None, "out of time"
        try:
            result = _check(script, options, min(seconds, deadline.remaining))
        except _Malformed as error:
            return False, f"cannot be parsed: {str(error).splitlines()[0][:200]}"
        except RuntimeError as error:  # this build of cvc5 may lack the strategy
            reason = f"cvc5 gave up: {str(error)[:200]}"
            continue
        if result.isUnsat():
            return True, "unsat"
        if result.isSat():
            return False, "cvc5 finds it satisfiable, so the step is false"
        reason = f"cvc5 gave up: {result}"
    return None, reason


def _check(script: str, options: dict[str, str], seconds: float) -> Any:
    cvc5 = load_cvc5()
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    limit = str(max(1, int(seconds * 1000)))
    fixed = {"incremental": "false", "filesystem-access": "false", "verbosity": "-1"}
    for name, value in {**fixed, "tlimit-per": limit, **options}.items():
        solver.setOption(name, value)
    try:
        _read(cvc5, solver, script)
    except (RuntimeError, ValueError) as error:
        raise _Malformed(str(error) or "cvc5 refuses it") from error
    return solver.checkSat()


def _read(cvc5: Any, solver: Any, script: str) -> None:
    if "\0" in script:
        raise ValueError("it is not text")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        name = command.getCommandName()
        if name == "check-sat":
            if not parser.nextCommand().isNull():
                raise ValueError("something follows (check-sat)")
            return
        if name not in _ALLOWED:
            raise ValueError(f"an obligation may not use {name}")
        said = command.invoke(solver, parser.getSymbolManager())
        if "(error" in said:
            raise ValueError(said)
    raise ValueError("it does not end in (check-sat)")
