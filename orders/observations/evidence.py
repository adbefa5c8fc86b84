"""A confirmed violation as a verdict, with all that is needed to believe and to reproduce it."""

import platform
import sys
from typing import Any

from orders.fitting.estimator import qualified_name
from orders.observations.diagnosis import cause, symptom
from orders.observations.measuring import Answer, Measurement, Run
from orders.observations.script import reproduction_script
from orders.observations.subject import Subject
from orders.observations.trials import plain
from orders.verdicts import Status, Verdict

_SOLVER_LIBRARIES = ("numpy", "scipy", "sklearn", "statsmodels", "cvxpy", "skglm", "celer", "abess")


def refutation(subject: Subject, name: str, seen: Measurement, cases: int) -> Verdict:
    """`seen` is of the tight copy, where there is one."""
    diagnosis = cause(subject.tight, name, seen)
    reason = "; ".join(filter(None, [symptom(name, seen), diagnosis]))
    if subject.tighter_settings:
        reason += f"; confirmed with {describe_settings(subject.tighter_settings)}"
    counterexample = {
        **seen.trial.to_json(),
        "fits": [_run_json(run) for run in seen.runs],
        "expected": _answer_json(seen.expected),
        "found": _answer_json(seen.found),
        "compared": "objective" if subject.problem else "predictions",
        "gap": seen.gap,
        "diagnosis": diagnosis,
        "tightened": {key: plain(value) for key, value in subject.tighter_settings.items()},
        "versions": _versions(subject),
        "script": reproduction_script(subject.tight, name, seen, reason),
    }
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=counterexample)


def describe_settings(changes: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value:g}" for key, value in changes.items())


def _run_json(run: Run) -> dict[str, Any]:
    return {
        "X": plain(run.X),
        "y": plain(run.y),
        "w": plain(run.fit.weights),
        "intercept": plain(run.fit.intercept),
        "predictions": plain(run.predictions),
        "warnings": list(run.fit.warnings),
    }


def _answer_json(answer: Answer) -> dict[str, Any]:
    keys = ("w", "intercept", "predictions", "objective")
    return dict(zip(keys, map(plain, answer), strict=True))


def _versions(subject: Subject) -> dict[str, str]:
    own = qualified_name(subject.estimator.model).partition(":")[0].partition(".")[0]
    found = {"python": platform.python_version()}
    for library in (*_SOLVER_LIBRARIES, own):
        if version := getattr(sys.modules.get(library), "__version__", None):
            found["scikit-learn" if library == "sklearn" else library] = str(version)
    return found
