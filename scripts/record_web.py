"""record_web.py [FILE]: records what the teaching page shows of the real gate and adapters.

Run it with .venv/bin/python. FILE is web/recordings/recordings.json by default.
The models are scripted, and a relay drops the answer that is lost. The only host that a
script reaches is a listener on loopback.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from web_recording.grants import record_grants
from web_recording.scenarios import Json

from importgate import Gate

ROOT = Path(__file__).resolve().parents[1]
VENVS = {"adk": ".venv", "crewai": ".venv-crewai"}
# CrewAI must call no one.
OFFLINE = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
}


def record_examples() -> tuple[Json, str]:
    """With no policy, so that only the sandbox stands in their way. Also says what they ran on."""
    examples = {}
    with Gate(policy="none") as gate:
        release = gate.describe().importgate
        for file in sorted(ROOT.glob("web/examples/*.py")):
            code = file.read_bytes().decode()
            result = gate.run(code)
            if result.ran is not True:
                sys.exit(f"{file.name} did not run: {result.refusal or result.fault}")
            fields = result.to_json()
            examples[file.stem] = {"code": code} | {
                name: fields[name] for name in ("stdout", "stderr", "status")
            }
    if not examples:
        sys.exit("web/examples has no scripts")
    record = fields["record"]
    python = record["runtime"]["version"]
    return examples, f"importgate {release}, Python {python} in {record['backend']}"


def record_in_venv(framework: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "part.json")
        python = ROOT / VENVS[framework] / "bin/python"
        done = subprocess.run(
            [python, "-B", "-m", f"web_recording.through_{framework}", file],
            cwd=ROOT / "scripts",
            env=os.environ | OFFLINE | {"CREWAI_STORAGE_DIR": folder, "XDG_DATA_HOME": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(f"{done.stdout}\nCould not record {framework}.")
        part: Json = json.loads(file.read_text("utf-8"))
        return part


def record_all() -> Json:
    with ThreadPoolExecutor() as pool:
        jobs = {name: pool.submit(record_in_venv, name) for name in VENVS}
        examples, gate = record_examples()
        grants = record_grants()
        parts = {name: job.result() for name, job in jobs.items()}
    return {
        "version": 2,
        "recorded_with": ", ".join([gate, *(part["with"] for part in parts.values())]),
        "examples": examples,
        "grants": grants,
        "scenarios": {name: part["scenarios"] for name, part in parts.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", nargs="?", type=Path, default=ROOT / "web/recordings/recordings.json"
    )
    arguments = parser.parse_args()
    text = json.dumps(record_all(), indent=2, ensure_ascii=False) + "\n"
    # A traceback names the interpreter's library, wherever that is installed.
    for folder in (ROOT, Path.home()):
        if folder.name and f'"{folder}/' in text:
            sys.exit(f"The recording names {folder}: use a Python that is installed elsewhere.")
    arguments.file.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
