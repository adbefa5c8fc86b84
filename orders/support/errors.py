"""The one exception for bad input, and what words its message."""

import difflib
import importlib
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from types import ModuleType

# What changes how input is read and messages are worded. Every worker is given the same.

is_command_line = ContextVar("is_command_line", default=False)
# A saved report must still open, though its formula would be refused today.
is_saved = ContextVar("is_saved", default=False)
CARRIED = (is_command_line, is_saved)


# The one exception for bad input, and helpers that word its message.

_SPELLINGS = {
    **{"β": "beta", "κ": "kappa", "λ": "lambda", "μ": "mu", "ρ": "rho", "Σ": "sum", "ₙ": "_n"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "⪯": "=<", "⟹": "==>", "→": "->", "∈": "in", "≈": "~"},
    **{"∧": "and", "∨": "or", "¬": "not ", "−": "-", "·": "*", "×": "x", "‖": "||", "∞": "inf"},
    **{"²": "^2", "₂": "_2", "√": "sqrt", "′": "'", "ℤ": "Z", "ℝ": "R"},
}


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


class UnknownParameter(InputError):
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


def option(flag: str, argument: str) -> str:
    """For a hint: the flag on the command line, and otherwise the argument in Python."""
    return flag if is_command_line.get() else argument


def named(argument: str, value: object = None) -> str:
    """An option as its user writes it: --drop-missing or drop_missing=True, --id or id=."""
    flag = "--" + argument.replace("_", "-")
    if value is None or value is True:
        return option(flag, f"{argument}={value or ''}")
    word = f'"{value}"' if " " in str(value) else value
    return option(f"{flag} {word}", f"{argument}={value!r}")


def give_objective() -> str:
    return f"Give one with {option('--objective', 'Estimator(model, objective=...)')}."


def give_value(name: str) -> str:
    return option(f"--param {name}=1", f'params={{"{name}": 1}}')


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known name, or nothing."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def shorten(text: object, width: int = 60) -> str:
    """Quote a user's value for a message, cut to a readable length."""
    quoted = repr(text)
    return quoted if len(quoted) <= width else quoted[: width - 3] + "..."


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module.partition('.')[0]}, from the '{extra}' extra. "
            f'Run pip install ".[{extra}]" in a clone of nofreelunch, or put the path of its wheel '
            "in place of the dot."
        ) from error


def encodable(text: str) -> str:
    """The text as standard output can print it: signs that it lacks are spelled in ASCII."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {sign for sign in set(text) if not sign.encode(encoding, "ignore")}
    spelled = text.translate({ord(sign): _SPELLINGS.get(sign, sign) for sign in lacking})
    return spelled.encode(encoding, "backslashreplace").decode(encoding)
