#!/usr/bin/env python3
"""Write analyzer/python/module_table.txt by inspecting real interpreters.

Usage: generate_module_table.py PYTHON...

Name one interpreter for each supported version, oldest first, and one that has NumPy, pandas,
SciPy, scikit-learn and matplotlib. Where two disagree, the later one wins.

The table has one sorted line for each module: its name, then any of
    os          the attribute `os` is the module of that name
    _os=os      the attribute `_os` is the module, or the watched object, `os`
    *compile    `from module import *` hides the built-in `compile`
A line for `module.*` lists the names that `from module import *` binds in any of the interpreters,
and one for `package.+` the submodules that it loads, for the standard library only.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import pkgutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

TABLE = Path(__file__).resolve().parent.parent / "analyzer" / "python" / "module_table.txt"
PACKAGES = ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "mpl_toolkits", "pylab")

# Importing these opens a browser or a window, prints, or runs a program or a test suite.
SKIPPED_ROOTS = {"antigravity", "this", "idlelib", "turtledemo", "sitecustomize"}
SKIPPED_PREFIXES = ("_test", "_xx", "xx", "_sysconfig", "_ctypes_test", "__hello", "__phello")
SKIPPED_PARTS = {"__main__", "test", "tests", "conftest", "setup", "_precompute", "_pyinstaller"}

# Objects that lead to other modules or programs, under whatever name a module re-exports them.
WATCHED = (
    "builtins.__import__",
    "builtins.compile",
    "builtins.eval",
    "builtins.exec",
    "builtins.getattr",
    "importlib.import_module",
    "operator.attrgetter",
    "operator.methodcaller",
    "os.environ",
    "os.popen",
    "os.system",
    "pkgutil.resolve_name",
    "subprocess.Popen",
    "subprocess.check_output",
    "subprocess.run",
    "sys.modules",
)
HIDDEN_BUILTINS = ("compile", "eval", "exec", "open")

# Modules that policies often allow in part.
STARRED = (
    "asyncio",
    "gc",
    "io",
    "os",
    "os.path",
    "pathlib",
    "resource",
    "shutil",
    "sys",
    "time",
    "timeit",
    "traceback",
    "types",
    "unittest",
)

# module -> attribute -> what the attribute is
Table = dict[str, dict[str, str]]


def is_skipped(name: str) -> bool:
    parts = name.split(".")
    return (
        parts[0] in SKIPPED_ROOTS
        or name.startswith(SKIPPED_PREFIXES)
        or not SKIPPED_PARTS.isdisjoint(parts)
        or not all(part.isidentifier() for part in parts)
    )


def root_names() -> list[str]:
    library = sysconfig.get_path("stdlib")
    folders = [library, os.path.join(library, "lib-dynload")]
    names = {*sys.builtin_module_names, *(found.name for found in pkgutil.iter_modules(folders))}
    return sorted(names) + [name for name in PACKAGES if importlib.util.find_spec(name)]


def import_all(roots: list[str]) -> None:
    pending = list(roots)
    while pending:
        name = pending.pop()
        if is_skipped(name):
            continue
        # Modules for other platforms, or with optional dependencies, do not import.
        with contextlib.suppress(Exception, SystemExit):
            folders = getattr(importlib.import_module(name), "__path__", [])
            pending += [f"{name}.{found.name}" for found in pkgutil.iter_modules(folders)]


def attributes(module: ModuleType) -> Iterator[tuple[str, object]]:
    for name in sorted({*dir(module), *vars(module)}):
        if name.isidentifier() and name.isascii() and name != "__builtins__":
            # getattr, unlike vars, completes a lazy import.
            with contextlib.suppress(Exception):
                yield name, getattr(module, name)


def describe(name: str, module: ModuleType, watched: dict[int, str]) -> dict[str, str]:
    entries = {}
    exported = getattr(module, "__all__", None)
    for attribute, value in attributes(module):
        own_name = f"{name}.{attribute}"
        if isinstance(value, ModuleType):
            if sys.modules.get(own_name) is not value:
                is_os_path = value is os.path and attribute != value.__name__
                entries[attribute] = "os.path" if is_os_path else value.__name__
        elif watched.get(id(value), own_name) != own_name:
            entries[attribute] = watched[id(value)]
        elif attribute in HIDDEN_BUILTINS and (exported is None or attribute in exported):
            entries[f"*{attribute}"] = f"*{attribute}"
    return entries


def starred_names(module: ModuleType) -> list[str]:
    public = [name for name in vars(module) if not name.startswith("_")]
    return list(getattr(module, "__all__", public))


def inspect_this_interpreter() -> Table:
    roots = root_names()
    import_all(roots)
    watched = {id(pkgutil.resolve_name(name)): name for name in WATCHED}
    table = {
        name: describe(name, module, watched)
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and name.split(".")[0] in roots and not is_skipped(name)
    }
    for name in list(table):
        module = sys.modules[name]
        if name.split(".")[0] not in PACKAGES and "__path__" in vars(module):
            listed = vars(module).get("__all__", [])
            if loaded := [member for member in listed if f"{name}.{member}" in sys.modules]:
                table[f"{name}.+"] = {member: member for member in loaded}
    for name in STARRED:
        table[f"{name}.*"] = {member: member for member in starred_names(sys.modules[name])}
    return table


def inspect_interpreter(python: str) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "table.json")
        subprocess.run(
            [python, "-I", "-B", "-W", "ignore", os.path.abspath(__file__), "--inspect", answer],
            cwd=folder,
            env={"HOME": folder, "MPLBACKEND": "agg", "SETUPTOOLS_USE_DISTUTILS": "stdlib"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        table: Table = json.loads(answer.read_text())
        return table


def render(table: Table) -> str:
    lines = []
    for module, entries in sorted(table.items()):
        words = [key if key == value else f"{key}={value}" for key, value in entries.items()]
        lines.append(" ".join([module, *sorted(words)]) + "\n")
    return "".join(lines)


def main(arguments: list[str]) -> None:
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "--inspect":
        Path(arguments[1]).write_text(json.dumps(inspect_this_interpreter()))
        return
    merged: Table = {}
    for python in arguments:
        for module, entries in inspect_interpreter(python).items():
            merged.setdefault(module, {}).update(entries)
    TABLE.write_text(render(merged))


if __name__ == "__main__":
    main(sys.argv[1:])
