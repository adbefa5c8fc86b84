"""Runs the manual's commands and Python, and follows its links."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from orders.formula.libraries import UNPREFIXED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if line.startswith("nofreelunch ")]


def outputs(page, language):
    """Every `text` block shows what the nearest command or Python above it prints."""
    last = None
    for kind, body in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        last = kind if kind in ("sh", "python") else last
        if kind == "text" and (last or "sh") == language:
            yield body


def assert_printed(shown, printed):
    """Spaces and line breaks are free, and `...` stands for anything."""
    printed = " ".join(printed.split())
    for block in shown:
        for piece in re.split(r"\.\.\.|\n", block):
            assert " ".join(piece.split()) in printed, printed


def without_a_step(folder):
    """The failure that the page on proof scripts has its reader cause."""
    lines = (folder / "docs/examples/never_stable.py").read_text("utf-8").splitlines(keepends=True)
    (folder / "never_stable.py").write_text(
        "".join(s for s in lines if " equal(" not in s), "utf-8"
    )
    return "never_stable.py"


def pages_with(find):
    pages = [
        pytest.param(page, id=page.name, marks=() if page == PAGES[0] else pytest.mark.sweep)
        for page in filter(find, PAGES)
    ]
    return pytest.mark.parametrize("page", pages)


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")


@pages_with(lambda page: commands(page) or list(outputs(page, "sh")))
def test_commands(page, run, tmp_path):
    printed = ""
    for line in commands(page):
        status = re.search(r"# exit (\d)$", line)
        result = run(*shlex.split(line, comments=True)[1:])
        assert result.returncode == (int(status[1]) if status else 0), result.stdout + result.stderr
        printed += result.stdout
    if page.name == "proof-scripts.md":
        printed += run("prove", without_a_step(tmp_path)).stdout
    assert_printed(outputs(page, "sh"), printed)


@pytest.mark.sweep
@pages_with(lambda page: blocks(page, "python"))
def test_python(page, tmp_path):
    source = "\n".join(blocks(page, "python"))
    (tmp_path / "test_page.py").write_text(source, "utf-8")
    runner = ["-m", "pytest", "-qs"] if "def test_" in source else []
    result = subprocess.run(
        [sys.executable, *runner, "test_page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert_printed(outputs(page, "python"), result.stdout)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    for page in PAGES:
        for link in re.findall(r"\]\(([\w./#-]+)\)", page.read_text("utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}"


def test_every_function_is_in_the_manual():
    spans = re.findall(r"`([^`\n]+)`", (ROOT / "docs/formulas.md").read_text("utf-8"))
    assert set(UNPREFIXED) - set(re.findall(r"\w+", " ".join(spans))) == set()
