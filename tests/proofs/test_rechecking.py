import json
import sys

import pytest

from orders.support.errors import InputError
from proofs.commands.recheck import recheck
from proofs.export.folder import check_export_folder, write_export
from proofs.smt.obligations import Obligation

START = "(set-logic ALL)(declare-fun x () Real)"
TRUE = Obligation("../a square", f"{START}(assert (< (* x x) 0.0))(check-sat)")


@pytest.fixture
def folder(tmp_path):
    write_export(tmp_path / "out", [TRUE, TRUE], "prove")
    return tmp_path / "out"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_an_export_is_confirmed(folder, run):
    result = run("recheck", folder, "--json")
    assert (result.returncode, result.report["status"]) == (0, "confirmed")
    assert [each["name"] for each in result.report["results"]] == [
        "0001-a-square.smt2",
        "0002-a-square.smt2",
    ]


FIRST = "0001-a-square.smt2"
DAMAGE = {
    "has changed": lambda folder: (folder / FIRST).write_text("(assert false)(check-sat)"),
    "is missing": lambda folder: (folder / FIRST).unlink(),
    "not in the manifest": lambda folder: (folder / "extra.smt2").write_text(""),
    "manifest.json: failed": lambda folder: (folder / "manifest.json").unlink(),
    "cannot be read": lambda folder: (folder / "manifest.json").write_text("{"),
    "removed": lambda folder: edit_manifest(folder, lambda m: m["obligations"].pop()),
    "does not list": lambda folder: edit_manifest(folder, lambda m: m.update(obligations=[1])),
    "own folder": lambda folder: edit_manifest(
        folder, lambda m: m["obligations"][0].update(file="../x.smt2")
    ),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_fails(folder, message):
    DAMAGE[message](folder)
    report = recheck(folder)
    assert report.exit_status == 1
    assert message in " ".join(repr(report).split())


@pytest.mark.parametrize(
    "script",
    [
        f"{START}(assert (> x 0.0))(check-sat)",
        f"{START}(assert false)(assert (> y 0.0))(check-sat)",
        f"{START}(assert false)",
        f"{START}(assert false)(check-sat",
        f"{START}(assert false)(check-sat)\0(",
        f"{START}(assert false)(check-sat)(reset)(check-sat)",
        f'{START}(echo "unsat")(check-sat)',
        f'(set-option :regular-output-channel "written"){START}(assert false)(check-sat)',
        f'{START}(include "../false.txt")(check-sat)',
        "",
    ],
)
def test_a_false_or_malformed_obligation_fails_despite_its_checksum(tmp_path, monkeypatch, script):
    (tmp_path / "false.txt").write_text("(assert false)")
    write_export(tmp_path / "out", [Obligation("bad", script), TRUE], "prove")
    monkeypatch.chdir(tmp_path / "out")
    assert [each.status for each in recheck(".").results] == ["failed", "confirmed"]
    assert not (tmp_path / "out" / "written").exists()


def test_no_time_and_no_obligations_are_undecided(folder):
    assert recheck(folder, timeout=1e-9).exit_status == 3
    (folder / FIRST).unlink()
    assert recheck(folder, timeout=1e-9).exit_status == 1
    write_export(folder / "empty", [], "prove")
    assert recheck(folder / "empty").exit_status == 3


def test_without_cvc5_it_says_how_to_install_it(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvc5", None)
    with pytest.raises(InputError, match=r"pip install .*\[recheck\]"):
        recheck(folder)


def test_exporting_again_replaces_only_the_export(folder):
    (folder / "notes.txt").write_text("mine")
    write_export(folder, [TRUE], "prove")
    assert sorted(each.name for each in folder.iterdir()) == [FIRST, "manifest.json", "notes.txt"]


@pytest.mark.parametrize("name", ["manifest.json", "mine.smt2"])
def test_a_users_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for place in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        with pytest.raises(InputError, match="Choose another folder"):
            check_export_folder(place)
    assert (tmp_path / name).read_text() == "{}"


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\x00\xfe", b"[]", b"{}", b"[" * 100_000, b'{"format": 2, "command": "check"}',
     b'{"format": 1, "command": "prove"}', b'{"format": 1, "command": ["os"]}',
     b'{"format": 1, "command": "finite"}'],
    ids=range(9),
)  # fmt: skip
def test_what_is_no_report_is_bad_input(tmp_path, content):
    (tmp_path / "report.json").write_bytes(content)
    with pytest.raises(InputError):
        recheck(tmp_path / "report.json")


def test_a_wrong_path_is_bad_input(tmp_path):
    for path in (tmp_path, tmp_path / "absent", ""):
        with pytest.raises(InputError):
            recheck(path)


def test_a_saved_countermodel_is_replayed(run, tmp_path):
    saved = run("finite", "theorem1", "--without", "irf", "--json").report
    path = tmp_path / "report.json"
    path.write_text(json.dumps(saved), encoding="utf-16")  # as PowerShell saves it
    assert recheck(path).status == "confirmed"
    saved["hypotheses"].append("irf")
    path.write_text(json.dumps(saved))
    assert recheck(path).exit_status == 1
