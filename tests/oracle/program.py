"""Calls the importgate program, as a user would."""

import json
import subprocess
import tempfile
from pathlib import Path


def check_folder(program, folder, policy):
    """The report on each Python file under the folder, by path."""
    with tempfile.TemporaryDirectory() as scratch:
        policy_file = Path(scratch, "policy.json")
        policy_file.write_text(json.dumps(policy))
        command = [
            program,
            "check",
            "--no-cache",
            folder,
            "--policy",
            policy_file,
            "--format",
            "json",
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        raise subprocess.CalledProcessError(done.returncode, command)
    files = json.loads(done.stdout)["files"]
    return {Path(file["path"]): file for file in files if file["language"] == "python"}
