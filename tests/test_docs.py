"""Runs the manual's commands and Python, and follows its links."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if line.startswith("nofreelunch ")]


def pages_with(find):
    return pytest.mark.parametrize("page", list(filter(find, PAGES)), ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")


@pages_with(commands)
def test_commands(page, run):
    printed = []
    for line in commands(page):
        status = re.search(r"# exit (\d)$", line)
        result = run(*shlex.split(line, comments=True)[1:])
        assert result.returncode == (int(status[1]) if status else 0), result.stdout + result.stderr
        printed += result.stdout.splitlines()
    if page.name == "README.md":
        shown = blocks(page, "text")[0].splitlines()
        assert set(shown) - set(printed) == {"..."}


@pages_with(lambda page: blocks(page, "python"))
def test_python(page, tmp_path):
    source = "\n".join(blocks(page, "python"))
    (tmp_path / "test_page.py").write_text(source, "utf-8")
    runner = ["-m", "pytest", "-q"] if "def test_" in source else []
    result = subprocess.run(
        [sys.executable, *runner, "test_page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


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
