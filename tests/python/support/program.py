import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("IMPORTGATE_TEST_PROGRAM", ROOT / "build/bin/importgate"))
GVISOR = PROGRAM.parents[1] / "libexec/importgate"
# Bounds every wait, so that a hang fails. Nothing is asserted about speed.
PATIENCE = 60


def importgate(*arguments, **options):
    return subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE, **options
    )


def program_without_gvisor(folder):
    """A copy, which finds only the runsc that is on PATH."""
    (folder / "bin").mkdir(exist_ok=True)
    return shutil.copy(PROGRAM, folder / "bin")


def digest(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return value


def read_proc(pid, name):
    """Empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def status_numbers(pid, key):
    line = read_proc(pid, "status").partition(f"\n{key}:")[2].partition("\n")[0]
    return [int(word) for word in line.split() if word.isdigit()]


def _state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[:2]
    except (OSError, ValueError):
        return b"X", 0
    return state, int(parent)


def is_alive(pid):
    # The first thread is a zombie while the others still hold the descriptors.
    return _state_and_parent(pid)[0] not in b"XZ" or status_numbers(pid, "Threads") > [1]


def descendants(pid):
    parents = {int(n): _state_and_parent(n)[1] for n in os.listdir("/proc") if n.isdigit()}
    found = [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def scripts_below(pid):
    """On the container tier. An interpreter that waits in a pool has no script yet."""

    def is_script(pid):
        try:
            command = Path(f"/proc/{pid}/cmdline").read_bytes()
            has_script = Path(f"/proc/{pid}/root/workspace/main.py").exists()
        except OSError:
            return False
        return has_script and command.endswith(b"/workspace/main.py\0")

    return list(filter(is_script, descendants(pid)))
