"""Compares `importgate check` with CPython's own parser, over this interpreter's whole library."""

import argparse
import ast
import platform
import sys
import sysconfig
import warnings
from importlib.machinery import PathFinder
from pathlib import Path

from program import check_folder

LIBRARY = Path(sysconfig.get_path("stdlib"))
# Imports in exec text are left out, since `ast` does not see them.
POLICY = {"mode": "denylist", "exec": "ignore"}
# The smallest whole library, without CPython's own tests, has over 600 files and 3,000 imports.
FEWEST_FILES = 500
FEWEST_IMPORTS = 2500


def library_files():
    return {
        path
        for path in LIBRARY.rglob("*.py")
        if path.relative_to(LIBRARY).parts[0] != "site-packages"
    }


def modules_left_out(files):
    """The modules that the interpreter calls standard, and loads from a file not among these."""
    specs = (PathFinder.find_spec(name) for name in sorted(sys.stdlib_module_names))
    origins = ((spec.name, spec.origin or "") for spec in specs if spec)
    return [name for name, path in origins if path.endswith(".py") and Path(path) not in files]


def parse(path):
    """The file's tree, or None if CPython rejects it."""
    try:
        tree = ast.parse(path.read_bytes())
        # Some errors, such as `from __future__ import *`, are found only after parsing.
        compile(tree, str(path), "exec")
    except (SyntaxError, ValueError):
        return None
    return tree


def package_of(path):
    parts = []
    for folder in path.parents:
        if not (folder / "__init__.py").exists():
            break
        parts.insert(0, folder.name)
    return parts


def imports_in(tree, package):
    """Yields (line, dotted name, the module after `from` or None, whether it is relative)."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.lineno, alias.name, None, False
        elif isinstance(node, ast.ImportFrom):
            # A relative import that leaves every package names a sibling of the outermost.
            base = package[: max(len(package) + 1 - node.level, 0)] if node.level else []
            module = [*base, node.module] if node.module else base
            for alias in node.names:
                name = module if alias.name == "*" else [*module, alias.name]
                yield alias.lineno, ".".join(name), ".".join(module), node.level > 0


def exposed_among(names, owner):
    """Those of the names that end as something does which the owner's own source imports."""
    stem = LIBRARY.joinpath(*owner.split("."))
    imported = set()
    for path in filter(Path.exists, (stem.with_suffix(".py"), stem / "__init__.py")):
        for _, name, module, _ in imports_in(parse(path), package_of(path)):
            imported |= {name.rpartition(".")[2], (module or name).rpartition(".")[2]}
    return {name for name in names if name.rpartition(".")[2] in imported}


def differences(path, imports, report):
    """Yields each way in which the report on a valid file departs from its imports."""
    if report["verdict"] == "invalid":
        fault = report["findings"][0]
        yield f"{path}:{fault['line']}: valid, but called invalid: {fault['message']}"
        return
    found = {(f["line"], f["name"]) for f in report["findings"] if f["kind"] == "import"}
    unknown = {f["line"] for f in report["findings"] if f["rule"] == "computed-import"}
    source = path.read_bytes()
    may_rename_package = b"__package__" in source or b"__spec__" in source
    accounted = set()
    for line, name, module, is_relative in imports:
        if (line, name) in found:
            accounted.add((line, name))
        elif is_relative and line in unknown and may_rename_package:
            pass  # The scan cannot know the package, and refuses the import.
        elif (line, module) in found and (
            exposed := exposed_among({n for at, n in found if at == line} - {module}, module)
        ):
            # `from turtle import TK` is reported as turtle and tkinter.
            accounted |= {(line, other) for other in (module, *exposed)}
        else:
            yield f"{path}:{line}: missed {name}"
    for line, name in sorted(found - accounted):
        yield f"{path}:{line}: invented {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the importgate program")
    program = parser.parse_args().program
    if sys.version_info < (3, 10):
        parser.error("this needs Python 3.10 or later, whose trees give each imported name a line")
    warnings.simplefilter("ignore")

    files = library_files()
    reports = check_folder(program, LIBRARY, POLICY)
    faults = [f"{name} is not under {LIBRARY}" for name in modules_left_out(files)]
    faults += [f"{path}: not checked" for path in sorted(files - reports.keys())]
    file_count = import_count = 0
    for path in sorted(files & reports.keys()):
        if tree := parse(path):
            imports = list(imports_in(tree, package_of(path)))
            faults += differences(path, imports, reports[path])
            file_count += 1
            import_count += len(imports)
    if file_count < FEWEST_FILES or import_count < FEWEST_IMPORTS:
        faults.append(f"{LIBRARY} is too small to be a whole standard library")

    for fault in faults:
        print(fault)
    print(
        f"Python {platform.python_version()}: {file_count} valid files of {len(files)}, "
        f"{import_count} imports, {len(faults)} faults"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
