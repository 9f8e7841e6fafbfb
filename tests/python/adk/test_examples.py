import subprocess
import sys

import pytest
from support.program import PATIENCE, ROOT


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("executor", "Refused"),
        ("environment", "error"),
        ("tools", "refused"),
        ("plugin", "refused"),
    ],
)
def test_an_example_is_refused_and_then_answers(name, refusal):
    command = [sys.executable, "-B", ROOT / f"examples/adk_{name}.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert done.returncode == 0, done.stderr
    assert "5040" in done.stdout.partition(refusal)[2]
