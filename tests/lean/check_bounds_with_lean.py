"""Lean proves the table's rules, accepts the files for `stable`, and rejects what is false.

The library is compiled once, into a cache that all tests share.
"""

import fcntl
import random
import re
from functools import cache

import pytest

from orders import Objective, catalog
from orders.support.isolation import Deadline
from proofs import check
from proofs.commands.check.lean import verdict_file
from proofs.export.lean import program
from proofs.export.lean.program import CachedLibrary
from proofs.export.lean.text import LIBRARY, LeanFile, in_two_parts
from proofs.stability.checker.bounds.table import Rule, rules
from proofs.stability.lean.bounds.library import pruned, whole_library
from proofs.stability.lean.bounds.notation import rule_statement
from tests.lean.check_families_with_lean import written
from tests.lean.check_with_lean import assert_accepted

ABSOLUTE = Objective("mean(abs(X@w - y)) + lam*sum_squares(w)", params=["lam>0"])
LASSO = "sum_squares(X@w - y)/n + norm1(w)"
SOFTMAX = "mean(logsumexp(X@W, axis=1) - sum(y*(X@W), axis=1)) + lam*sum_squares(W)/2"
SAMPLES = {
    "steps": (LASSO, {"steps": "T", "step_size": "eta"}),
    "projected steps": (
        Objective("mean(logistic(-y*(X@w)))", labels=[-1, 1], subject_to=["w >= 0"]),
        {"steps": "T", "step_size": "eta"},
    ),
    "floor": (LASSO, {"min_eigenvalue": "sigma"}),
    "suboptimality": ("svm", {"suboptimality": "1/n**2"}),
    "gradient norm": ("svm", {"gradient_norm": "1/n"}),
    "sgd": ("logistic", {"steps": 10, "step_size": "eta", "method": "sgd"}),
    "3 classes": (Objective(SOFTMAX, params=["lam>0"], classes=3), {"rows": 2}),
    "10 classes": (Objective(SOFTMAX, params=["lam>0"], classes=10), {}),
}
OPENING = "open Classical Lean.Grind\nvariable [Reals] [SquareRoots] [LeastUpperBounds] [ExpAndLog]"
NO_LIMIT = Deadline(None)


def file_of(algorithm, **options):
    report = check(algorithm, only="stability", **options)
    assert report.stability.status == "stable"
    return verdict_file(report.objective, report.stability, report.stability.scope)


@cache
def absolute():
    return file_of(ABSOLUTE)


@pytest.fixture(autouse=True, scope="module")
def shared_cache(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    folder = base if worker_id == "master" else base.parent
    with pytest.MonkeyPatch.context() as patch, (folder / "compiling").open("w") as lock:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached(absolute().library).read():
            assert program.why_not_verified(absolute(), NO_LIMIT) == ""
        assert cached(absolute().library).read(), "The whole library does not compile."
        fcntl.flock(lock, fcntl.LOCK_UN)
        yield


def cached(library):
    return CachedLibrary(library, program._run(["--version"], NO_LIMIT)[1])


def on_the_library(folder, text):
    """What Lean prints."""
    (folder / f"{LIBRARY}.olean").write_bytes(cached(absolute().library).read())
    whole = f"import {LIBRARY}\nset_option autoImplicit false\nnamespace NoFreeLunch\n{text}"
    return program._run(["--stdin"], NO_LIMIT, whole, str(folder))[1]


def test_every_rule_is_proved_or_marked_as_assumed(tmp_path):
    names = [name for name, rule in rules().items() if not rule.assumed]
    printed = on_the_library(tmp_path, "\n".join(f"#print axioms Rule.{each}" for each in names))
    assert re.findall(r"^'NoFreeLunch\.Rule\.(\w+)'", printed, re.M) == names, printed[-3000:]
    axioms = {each for listed in re.findall(r"\[(.*?)\]", printed, re.S) for each in listed.split()}
    assert {each.strip(",") for each in axioms} == {"propext", "Classical.choice", "Quot.sound"}


USES = """open Lean in
run_meta for (name, info) in (← getEnv).constants.toList do
  if (`NoFreeLunch).isPrefixOf name then
    IO.println (" ".intercalate ((name :: info.getUsedConstantsAsSet.toList).map toString))"""


def test_pruning_keeps_all_that_a_theorem_uses(tmp_path):
    def theorems(text):
        return set(re.findall(r"^theorem ([\w.']+)", text, re.M))

    printed = re.sub(r"NoFreeLunch\.(Derivation\.)?", "", on_the_library(tmp_path, USES))
    known = theorems(whole_library())
    uses = {name: known & {*used} for name, *used in map(str.split, printed.splitlines())}
    assert known <= uses.keys()
    for name in known:
        assert uses[name] <= theorems(pruned(whole_library(), name)), name


def mutated(rule, generator):
    """Without one of its premises, or with another number in its conclusion."""
    record, numbers = dict(rule.record), list(re.finditer(r"(?<!\*\*)\b\d+", rule.record["then"]))
    if numbers and generator.random() < 0.5:
        start, end = (found := generator.choice(numbers)).span()
        record["then"] = f"{record['then'][:start]}{int(found[0]) + 1}{record['then'][end:]}"
    else:
        place = generator.randrange(len(record["if"]))
        record["if"] = ["True" if k == place else each for k, each in enumerate(record["if"])]
    return Rule(rule.name, rule.subject, record)


def test_a_changed_rule_is_not_proved(tmp_path):
    generator, proofs = random.Random(0), whole_library()
    candidates = [each for each in rules().values() if each.premises and not each.assumed]
    chosen = generator.sample(candidates, 8)

    def is_proved(versions):
        blocks = [f"set_option linter.all false\n{OPENING}"]
        for version in versions:
            statement = rule_statement(rules()[version.name])
            proof = re.search(rf"{re.escape(statement)}( :=.*\n(?: .*\n)*)", proofs)[1]
            head = rule_statement(version).replace(version.name, f"{version.name}_again", 1)
            blocks.append(f"{head}{proof}#print axioms Rule.{version.name}_again")
        printed = on_the_library(tmp_path, "\n".join(blocks))
        found = dict(re.findall(r"^'\S*\.(\w+)_again' (?:does not|.*?\[([^]]*))", printed, re.M))
        return ["sorryAx" not in found.get(each.name, "sorryAx") for each in versions]

    assert all(is_proved(chosen))
    assert not any(is_proved([mutated(each, generator) for each in chosen]))


@cache
def stable_in_the_catalog():
    reports = (check(name, only="stability") for name in catalog.names())
    return [each for each in reports if each.stability.status == "stable"]


@pytest.mark.parametrize("half", [0, 1])
def test_the_catalog_is_accepted(half):
    for report in stable_in_the_catalog()[half::2]:
        file = verdict_file(report.objective, report.stability)
        assert program.why_not_verified(file, NO_LIMIT) == "", report.objective


@pytest.mark.parametrize("name", SAMPLES)
def test_a_bound_is_accepted(name):
    algorithm, options = SAMPLES[name]
    report = check(algorithm, only="stability", verify=True, **options)
    assert report.stability.status == "stable"
    assert (report.verified, report.lean_reason, report.exit_status) == (True, "", 0)


def test_the_file_stands_alone(tmp_path):
    assert_accepted(tmp_path, written(tmp_path, ABSOLUTE))


CHANGES = {
    "half the bound": (r"(def bound .*\n +)", r"\g<1>1 / 2 * "),
    "a weaker penalty": (r"(def objective .*\n.*) \+ lam \*", r"\1 + lam / 2 *"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_statement_is_rejected(change):
    changed, count = re.subn(*CHANGES[change], absolute().on_library, count=1)
    reason = program.why_not_verified(absolute()._replace(on_library=changed), NO_LIMIT)
    assert count == 1 and "mismatch" in reason


def small(claim):
    """A file whose library compiles at once."""
    library = [f"def Claim : Prop := {claim}"]
    return LeanFile("", *in_two_parts(library, ["theorem proof : Claim := by unfold Claim; rfl"]))


def test_a_damaged_cache_is_built_again():
    file = small("1 = 1")
    assert program.why_not_verified(file, NO_LIMIT) == ""
    entry = cached(file.library)
    entry.path.write_bytes(entry.path.read_bytes()[:-100])
    assert entry.read() is None
    assert program.why_not_verified(file, NO_LIMIT) == "" and entry.read()


def test_a_stale_cache_verifies_nothing():
    true, false = small("2 = 2"), small("2 = 3")
    assert program.why_not_verified(true, NO_LIMIT) == ""
    cached(true.library).path.rename(cached(false.library).path)
    assert "did not accept" in program.why_not_verified(false, NO_LIMIT)
    assert cached(false.library).read()
