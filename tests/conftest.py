import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.configuration import set_hypothesis_home_dir

from orders.support import isolation
from tests.launcher import Launcher
from tests.records import assert_fits_its_record

# Tests run in parallel processes, so threads inside each would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

set_hypothesis_home_dir(Path(tempfile.gettempdir()) / "nofreelunch-tests")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

COMMAND = str(Path(sys.executable).with_name("nofreelunch"))


@pytest.fixture(autouse=True)
def workers_see_patches(request):
    """Proof work starts from a clean process, which a test's patches would not reach."""
    isolation.set_clean("monkeypatch" in request.fixturenames)


@pytest.fixture(scope="session")
def launcher():
    with Launcher() as started:
        yield started


@pytest.fixture
def run(tmp_path, launcher):
    """Run the command in an empty folder. With --json, `.report` is its output.

    With options for `subprocess.run`, it is the installed script, in a new interpreter.
    """

    def run_command(*arguments, **options):
        words = list(map(str, arguments))
        defaults = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 200}
        if options:
            result = subprocess.run([COMMAND, *words], **{**defaults, **options})
        else:
            result = launcher.run(words, tmp_path)
        assert "Traceback" not in result.stderr, result.stderr
        if "--json" in arguments and result.returncode != 2:
            result.report = json.loads(result.stdout)
            assert_fits_its_record(result.report)
        return result

    return run_command
