"""Writes records as JSON, and reads saved files back into them."""

import json
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from orders.support.errors import InputError, shorten

FORMAT = 1
NAME_A_REPORT = "Name a report saved from --json, or a folder from --export."

Record = TypeVar("Record")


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


def written(record: object) -> dict[str, Any]:
    """The record as plain JSON values: a tuple becomes a list, and a fraction its text."""
    return json.loads(json.dumps(msgspec.to_builtins(record, enc_hook=_write_number)))


def _read_fraction(_: type, text: object) -> Fraction:
    """A product of two numbers can be too long for `rational`. Python limits `int` itself."""
    numerator, _slash, denominator = str(text).partition("/")
    try:
        return Fraction(int(numerator), int(denominator or 1))
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"Expected a fraction, got {shorten(text)}") from None


def _write_number(number: Any) -> Any:
    """msgspec knows neither fractions nor numpy's numbers."""
    return str(number) if isinstance(number, Fraction) else number.item()
