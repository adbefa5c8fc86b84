"""The page that maps the paper to the code names only what exists."""

import re
from pathlib import Path

from orders import catalog
from proofs.paper import THEOREMS

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/paper-map.md").read_text(encoding="utf-8")
PLACE = r"`((?:orders|proofs)/[\w/.]+)(?::(\w+))?`"


def defines(path, name):
    source = (ROOT / path).read_text(encoding="utf-8")
    return re.search(rf"^((def|class) {name}\b|{name} = )", source, re.MULTILINE)


def columns():
    """The heading and the quoted names of each column of each table."""
    for table in re.findall(r"(?:^\|.*\n)+", PAGE, re.MULTILINE):
        rows = [line.split("|")[1:-1] for line in table.splitlines()]
        for heading, *cells in zip(*rows, strict=True):
            yield heading.strip(), re.findall(r"`([^`]+)`", "".join(cells))


def test_every_place_exists():
    places = re.findall(PLACE, PAGE)
    for heading, names in columns():
        places += [(path, name) for path, _ in re.findall(PLACE, heading) for name in names]
        places += [(f"proofs/paper/{name}", "") for name in names if heading == "File"]
    assert len(places) > 50
    assert [path for path, _ in places if not (ROOT / path).exists()] == []
    assert [(path, name) for path, name in places if name and not defines(path, name)] == []


def test_every_name_can_be_run():
    names = {name for heading, names in columns() if heading == "NAME" for name in names}
    assert "theorem1" in names
    assert names <= {*THEOREMS, *catalog.names()}
