import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_alone(tmp_path):
    """Runs a script in a new process, in an empty folder, and returns what it printed."""

    def run(script, *, launcher=(), **variables):
        path = tmp_path / "script.py"
        path.write_text("import millpond, pytest\n" + textwrap.dedent(script))
        process = subprocess.run(
            [sys.executable, *launcher, path],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert process.returncode == 0, process.stdout + process.stderr
        assert "Exception ignored" not in process.stderr
        return process.stdout

    return run
