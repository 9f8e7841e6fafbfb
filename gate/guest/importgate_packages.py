"""Makes a writable folder this interpreter's environment, so that pip can install into it.

The operator's packages stay in sight behind it. To pip they are outside the environment, so it
counts them as installed, and never tries to remove one.
"""

from __future__ import annotations

import os
import site
import sys

from sitecustomize import BUILTINS, find_on_path

__builtins__ = BUILTINS

VERSION = "python{}.{}".format(*sys.version_info)
# Debian keeps the wheel apart from `ensurepip`.
WHEEL_FOLDERS = (f"{os.path.dirname(os.__file__)}/ensurepip/_bundled", "/usr/share/python-wheels")


def bundled_pip() -> list[str]:
    """A venv that uv made has no pip, but a wheel can be imported as it is."""
    return [
        f"{folder}/{name}"
        for folder in filter(os.path.isdir, WHEEL_FOLDERS)
        for name in os.listdir(folder)
        if name.startswith("pip-") and name.endswith(".whl")
    ][:1]


def install_into(prefix: str) -> None:
    # A venv that the session made has its own packages.
    if not sys.executable.startswith("/importgate/venv/"):
        return
    folder = f"{prefix}/lib/{VERSION}/site-packages"
    os.makedirs(folder, exist_ok=True)
    if not os.path.exists(f"{prefix}/pyvenv.cfg"):
        with open(f"{prefix}/pyvenv.cfg", "w") as settings:
            settings.write("include-system-site-packages = false\n")
    sys.prefix = sys.exec_prefix = prefix
    places = (i for i, path in enumerate(sys.path) if path.endswith("-packages"))
    sys.path.insert(next(places, len(sys.path)), folder)
    site.addsitedir(folder)
    if find_on_path("pip") is None:
        sys.path += bundled_pip()
