#!/usr/bin/env python3
"""Write the tables behind `@stdlib` by asking real interpreters.

usage: list_standard_modules.py --python PYTHON... --node NODE...

Name one interpreter for each supported version: a table is the union of their answers.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "analyzer" / "policy"

# `sys.stdlib_module_names` covers every platform, but 3.9 lacks it, so its folders are listed.
# CPython's own test modules are left out of that, as they are out of the newer list.
ASK_PYTHON = """
import json, pkgutil, sys
names = getattr(sys, "stdlib_module_names", None)
if names is None:
    found = {module.name for module in pkgutil.iter_modules()} | set(sys.builtin_module_names)
    internal = ("test", "_test", "xx", "_xx", "_ctypes_test", "_sysconfigdata", "__phello")
    names = [name for name in found if not name.startswith(internal)]
print(json.dumps(["%d.%d" % sys.version_info[:2], list(names)]))
"""

ASK_NODE = """
const names = require("module").builtinModules.map(n => n.replace("node:", "").split("/")[0]);
console.log(JSON.stringify([process.versions.node.split(".")[0], names]));
"""


def write_table(file_name: str, runtime: str, commands: list[list[str]]) -> None:
    answers = [json.loads(subprocess.check_output(command)) for command in commands]
    versions = ", ".join(version for version, _ in answers)
    names = sorted({name for _, listed in answers for name in listed})
    heading = f"// Written by scripts/list_standard_modules.py from\n// {runtime} {versions}.\n"
    (TABLES / file_name).write_text(heading + "".join(f'"{name}",\n' for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", nargs="+", required=True)
    parser.add_argument("--node", nargs="+", required=True)
    arguments = parser.parse_args()
    pythons = [[python, "-I", "-S", "-c", ASK_PYTHON] for python in arguments.python]
    write_table("python_modules.inc", "CPython", pythons)
    write_table("node_modules.inc", "Node", [[node, "-e", ASK_NODE] for node in arguments.node])


if __name__ == "__main__":
    main()
