"""The teaching page's recordings are still what the gate and the adapters do."""

import json
import re
import subprocess
import sys

from support.program import PATIENCE, ROOT

RECORDINGS = ROOT / "web/recordings/recordings.json"


def lasting(value):
    """Without what changes from run to run, or with the version of Python."""
    if isinstance(value, dict):
        return {key: lasting(each) for key, each in value.items() if key != "recorded_with"}
    if not isinstance(value, str):
        return value
    value = re.sub(r"(?m)(?<=^Traceback \(most recent call last\):\n)(?: .*\n)+", "", value)
    return re.sub(r"\b[0-9a-f]{32,}\b|(?<=127\.0\.0\.[12]:)\d+", "*", value)


def test_recording_again_gives_the_same(tmp_path):
    fresh = tmp_path / "recordings.json"
    command = [sys.executable, "-B", ROOT / "scripts/record_web.py", fresh]
    subprocess.run(command, check=True, timeout=5 * PATIENCE)
    committed = json.loads(RECORDINGS.read_bytes())
    assert lasting(json.loads(fresh.read_bytes())) == lasting(committed), (
        "If the change is meant, run .venv/bin/python scripts/record_web.py"
    )
