"""Makes each platform's wheels, by adding compiled files to the wheel that is only Python."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dist.compiled import ROOT, Compiled
from dist.notices import notices_of


def build_client(output: Path, *, with_sdist: bool) -> Path:
    """The wheel for any platform."""
    command = [sys.executable, "-m", "build", f"--outdir={output}", str(ROOT)]
    command += ["--wheel", "-Cwheel.cmake=false", *(["--sdist"] if with_sdist else [])]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (wheel,) = output.glob("*-py3-none-any.whl")
    return wheel


def build_platform(client: Path, compiled: Compiled, pythons: Iterable[str]) -> None:
    """Leaves the wheels, and an archive of the program alone, beside `client`."""
    target, version = compiled.target, client.name.split("-")[1]
    with tempfile.TemporaryDirectory() as folder:
        _wheel_tool("unpack", f"--dest={folder}", str(client))
        tree = Path(folder, f"importgate-{version}")
        package, metadata = tree / "importgate", tree / f"importgate-{version}.dist-info"

        # One copy is the command, which starts with no interpreter. The other is the package's own.
        program = compiled.program()
        _copy(program, tree / f"importgate-{version}.data/scripts")
        _copy(program, package / "_bin")
        gvisor = compiled.gvisor() if target.debian_architecture else None
        if gvisor is not None:
            helpers = package / "libexec/importgate"
            shutil.copytree(gvisor, helpers, ignore=shutil.ignore_patterns("LICENSE"))
            _copy(compiled.bubblewrap(), helpers)
            _copy(ROOT / "scripts/apparmor.sh", helpers)
        for name, text in notices_of(compiled, version, gvisor).items():
            path = metadata / "licenses/third-party" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)

        description = (metadata / "WHEEL").read_text().replace("Purelib: true", "Purelib: false")
        for python in pythons:
            module = package / target.module_name(python)
            shutil.copy(compiled.binding(python), module)
            tag = f"Tag: {target.python_tags(python)}-{target.wheel_tag}"
            (metadata / "WHEEL").write_text(re.sub(r"Tag: .*", tag, description))
            _wheel_tool("pack", f"--dest-dir={client.parent}", str(tree))
            module.unlink()

        alone = Path(folder, "alone")
        _copy(program, alone)
        shutil.copytree(metadata / "licenses", alone / "licenses")
        shutil.make_archive(f"{client.parent}/importgate-{version}-{target.name}", "zip", alone)


def _copy(file: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, folder)


def _wheel_tool(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "wheel", *arguments], check=True)
