"""Gets the program for the action and the pre-commit hook: a release's, or else a small build.

Only a release's commit has release.json. So whoever pins that commit pins the checksums too.
"""

from __future__ import annotations

import argparse
import hashlib
import http.client
import io
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME = "importgate.exe" if sys.platform == "win32" else "importgate"
_MOST_BYTES = 100 << 20
_PLATFORMS = {
    ("Linux", "x86_64"): "linux-x86_64",
    ("Linux", "aarch64"): "linux-aarch64",
    ("Windows", "AMD64"): "windows-x86_64",
    ("Darwin", "arm64"): "macos-arm64",
}


def download(folder: Path) -> bool:
    """False if this commit has no program that runs here. A wrong checksum ends the process."""
    release = ROOT / "release.json"
    programs = json.loads(release.read_bytes())["programs"] if release.exists() else {}
    if (entry := programs.get(_PLATFORMS.get((platform.system(), platform.machine())))) is None:
        return False
    try:
        with urllib.request.urlopen(entry["url"], timeout=60) as response:
            archive = response.read(_MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"importgate: cannot download {entry['url']}: {error}")
    if hashlib.sha256(archive).hexdigest() != entry["sha256"]:
        sys.exit(f"importgate: {entry['url']} does not have the checksum in release.json")
    program = Path(zipfile.ZipFile(io.BytesIO(archive)).extract(NAME, folder))
    program.chmod(0o755)
    try:
        subprocess.run([program, "--version"], check=True, stdout=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"importgate: the release's program does not run here: {error}", file=sys.stderr)
        program.unlink()
    return program.exists()


def build(folder: Path) -> None:
    """Only `check` and `policy`."""
    work = ROOT / "build-check"
    configure = ["cmake", "-S", str(ROOT), "-B", str(work), "-GNinja", "--log-level=WARNING"]
    configure += ["-DIMPORTGATE_GATE=OFF", "-DIMPORTGATE_PROGRAM=ON"]
    configure += shlex.split(os.environ.get("CMAKE_FLAGS", ""))
    for command in (configure, ["cmake", "--build", str(work), "--target", "importgate"]):
        if subprocess.call(command) != 0:
            sys.exit("importgate: this commit has no released program, and the build failed")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(work / "bin" / NAME, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=["download", "build"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    if options.way == "download":
        print(f"found={json.dumps(download(options.folder))}")
    else:
        build(options.folder)
