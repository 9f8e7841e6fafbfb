"""scikit-build-core, but for pre-commit, whose hook needs only the program that checks."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import obtain_program
from scikit_build_core import build as usual
from scikit_build_core.build import *  # noqa: F403

Settings = dict[str, list[str] | str]


def _is_for_pre_commit() -> bool:
    # pre-commit makes the hook's venv inside its clone, and passes pip no setting.
    venv = Path(os.environ.get("VIRTUAL_ENV", "")).resolve()
    return venv.name.startswith("py_env-") and venv.parent == obtain_program.ROOT


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    requirements: list[str] = usual.get_requires_for_build_wheel(config_settings)
    return [*requirements, "wheel"] if _is_for_pre_commit() else requirements


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not _is_for_pre_commit():
        return str(usual.build_wheel(wheel_directory, config_settings, metadata_directory))
    name = str(usual.build_wheel(wheel_directory, {"wheel.cmake": "false"}))
    tool = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*tool, "unpack", f"-d{folder}", f"{wheel_directory}/{name}"], check=True)
        (tree,) = Path(folder).iterdir()
        scripts = tree / f"{tree.name}.data/scripts"
        if not obtain_program.download(scripts):
            obtain_program.build(scripts)
        subprocess.run([*tool, "pack", f"-d{wheel_directory}", str(tree)], check=True)
    return name
