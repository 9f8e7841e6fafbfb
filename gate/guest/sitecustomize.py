"""Readies each Python process in a sandbox.

The interpreter imports this module before it opens the script, so no frame of ours lies under the
script's, and none shows in its tracebacks.

Our hooks run later, when the script may have patched `os`, `builtins` or `sys.path`, as tests do.
So each of our modules takes its built-in names from `BUILTINS`, and makes its system calls through
the snapshots here.
"""

import atexit
import builtins
import io
import os
import sys
import time
from _frozen_importlib_external import FileFinder, PathFinder, SourceFileLoader

# Importing typing would cost every run several milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

BUILTINS: "Any" = dict(vars(builtins))
__builtins__ = BUILTINS


def snapshot(module: object) -> "Any":
    """A module's names as they are now. Only its C functions are beyond later patches."""
    # Not a module object, which tools such as pyfakefs would find and replace.
    return type(sys.implementation)(**vars(module))


real_atexit, real_io, real_os, real_time = map(snapshot, (atexit, io, os, time))
find_on_path = PathFinder.find_spec
# What tests patch most, each with its snapshot.
PATCHABLE = [(module, snapshot(module)) for module in (builtins, io, os, os.path)]

START_UP_FOLDER = os.path.dirname(__file__)
SCANS_MODULES = bool(os.environ.get("IMPORTGATE_SCAN_MODULES"))
MOST_LINKS = 40
# The compiler's flag for `from __future__ import annotations`.
ANNOTATIONS_FLAG = 0x1000000
# Where a script's own files can be.
SCRATCH = ("/workspace/", "/tmp/", "/dev/shm/")

MOUNTS = "/data/"
KEPT_BYTECODE = "/importgate/bytecode"

# Those of our modules that were loaded when they were first needed.
own_modules: "dict[str, Any]" = {}
# The script's first process, which may be a child of a template or of a batch's server.
FIRST_PID = os.getpid()
# Gives a forked copy new seeds. None if the packages that are loaded are not safe to fork.
renew_after_fork: "Callable[[], None] | None" = type(None)
# For a library's module, the module and function of ours that adapt it once it has been loaded.
ADAPTERS = {
    "IPython.core.display": ("importgate_libraries", "adapt_ipython_display"),
    "IPython.core.display_functions": ("importgate_libraries", "adapt_ipython_display"),
    "PIL.Image": ("importgate_libraries", "adapt_pillow_image"),
    "PIL.ImageShow": ("importgate_libraries", "adapt_show"),
    "matplotlib.figure": ("importgate_figures", "adapt_figure"),
    "matplotlib.pyplot": ("importgate_figures", "adapt_pyplot"),
    "plotly.basedatatypes": ("importgate_libraries", "adapt_plotly_figure"),
    "plotly.io._renderers": ("importgate_libraries", "adapt_plotly_renderers"),
    "plotly.offline.offline": ("importgate_libraries", "adapt_plotly_offline"),
}


def call_with_own_builtins(function: "Any") -> None:
    """In Python 3.9 a function takes its built-ins from its caller, if both are in one module."""
    function()


def real_path(path: str) -> str:
    """As `os.path.realpath`, which calls several functions that a script may have patched."""
    resolved: str = "" if path.startswith("/") else real_os.getcwd().rstrip("/")
    parts = path.split("/")
    links = 0
    while parts:
        part = parts.pop(0)
        if part == "..":
            resolved = resolved.rpartition("/")[0]
        elif part not in ("", "."):
            try:
                target = real_os.readlink(f"{resolved}/{part}") if links < MOST_LINKS else None
            except OSError:
                target = None
            if target is None:
                resolved += f"/{part}"
            else:
                links += 1
                parts[:0] = target.split("/")
                resolved = "" if target.startswith("/") else resolved
    return resolved or "/"


def require_scan(module: str, path: str) -> None:
    """A session's files can change at any time, so the gate scans each file as it is imported."""
    if not SCANS_MODULES:
        return
    package = module if path.endswith("/__init__.py") else module.rpartition(".")[0]
    if reason := importgate_guard.ask(f"#{real_path(path)}\0{package}"):
        raise ImportError(reason, name=module)


def import_only_source() -> None:
    """Keeps bytecode, extensions and zip files, which no scan reads, from being imported."""

    class SourceOnlyLoader(SourceFileLoader):
        def path_stats(self, path: str) -> "dict[str, object]":
            # With no time stamp to compare, the import system leaves __pycache__ alone.
            raise OSError

        def get_code(self, fullname: str):  # type: ignore[no-untyped-def]
            if real_path(self.path).startswith(MOUNTS):
                reason = f"{self.path} is in a mount, whose code is not scanned"
                raise ImportError(f"importgate refused this import: {reason}", name=fullname)
            require_scan(fullname, self.path)
            return super().get_code(fullname)

    usual_hooks = list(sys.path_hooks)
    source_hook = FileFinder.path_hook((SourceOnlyLoader, [".py"]))

    def find_importer(path: str):  # type: ignore[no-untyped-def]
        is_users = (real_path(real_os.fspath(path)) + "/").startswith((*SCRATCH, MOUNTS))
        for hook in [source_hook] if is_users else usual_hooks:
            try:
                return hook(path)
            except ImportError:
                continue
        raise ImportError(f"no importer for {path}")

    sys.path_hooks[:] = [find_importer]


def use_kept_bytecode() -> None:
    """For modules that have none of their own. Python still compares it with its source."""
    get_data, open_code = SourceFileLoader.get_data, real_io.open_code

    def get_data_or_kept(loader: SourceFileLoader, path: str) -> bytes:
        try:
            return get_data(loader, path)
        except FileNotFoundError:
            if not str(path).endswith(".pyc"):
                raise
        with open_code(f"{KEPT_BYTECODE}/{str(path).replace('/', ':')}") as file:
            content: bytes = file.read()
            return content

    SourceFileLoader.get_data = get_data_or_kept  # type: ignore[assignment, method-assign]


def adapt_to_sandbox() -> None:
    # As on a terminal. Unbuffered, a print is several system calls, each slow under gVisor.
    if sys.stdout is not None:
        sys.stdout.reconfigure(write_through=False, line_buffering=True)  # type: ignore[union-attr]
    # On a big host, a pool with a worker for each core would pass the process limit. From 3.13 the
    # interpreter reads this variable itself.
    cores = os.environ.get("PYTHON_CPU_COUNT", "")
    if cores.isdigit() and sys.version_info < (3, 13):
        os.cpu_count = lambda: int(cores)


def own_module(name: str) -> "Any":
    """Loads it by its path, once. `sys.path` and `builtins` are the script's by now."""
    if name not in own_modules:
        module = type(sys)(name)
        path = f"{START_UP_FOLDER}/{name}.py"
        vars(module).update(__file__=path, __builtins__=BUILTINS)
        with open(path, "rb") as file:
            # That statement would load a module too, by way of what the script may have patched.
            source = file.read().replace(b"from __future__ import annotations", b"")
        exec(compile(source, path, "exec", ANNOTATIONS_FLAG, dont_inherit=True), vars(module))
        own_modules.setdefault(name, module)
    return own_modules[name]


def call_if_loaded(module: str, function: str, *arguments: object) -> None:
    if module in own_modules:
        getattr(own_modules[module], function)(*arguments)


def display(*objects: object, **options: object) -> object:
    """Shows each object in the richest forms that it has, as in Jupyter."""
    return own_module("importgate_displays").display(*objects, **options)


class LibraryWatcher:
    """Adapts libraries as they are loaded, at no cost to a script that uses none of them."""

    def __init__(self, collects_displays: bool) -> None:
        self.collects_displays = collects_displays

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None):  # type: ignore[no-untyped-def]
        if name == "matplotlib.font_manager":
            own_module("importgate_fonts").supply()
        if self.collects_displays and name in ADAPTERS:
            return own_module("importgate_libraries").find_and_adapt(name, path)
        if self.collects_displays and name == "IPython":
            return own_module("importgate_libraries").find_ipython()
        return None


def parse_settings(settings: bytes) -> "tuple[str, list[str], dict[str, str], list[str]]":
    """The path of any standard input, the arguments, the variables and the functions' names."""
    parts: dict[str, list[str]] = {"i": [], "a": [], "v": [], "f": [], "b": []}
    for part in settings.decode(errors="surrogateescape").split("\0")[:-1]:
        parts[part[0]].append(part[1:])
    variables = dict(entry.split("=", 1) for entry in parts["v"]) if parts["v"] else {}
    return "".join(parts["i"]), parts["a"], variables, parts["f"]


def redirect_stdin(path: str) -> None:
    """Puts the file on descriptor 0, and removes its name."""
    if fd := real_os.open(path, real_os.O_RDONLY):
        real_os.dup2(fd, 0)
        real_os.close(fd)
    if path != real_os.devnull:
        real_os.unlink(path)


def buffer_output() -> None:
    """As Python does for a pipe. A system call for each line would count towards a time limit."""
    old = sys.stdout
    new = open(1, "w", encoding=old.encoding, errors=old.errors, closefd=False)  # noqa: SIM115
    new.buffer.raw.name = "<stdout>"  # type: ignore[attr-defined]
    sys.stdout = sys.__stdout__ = new  # type: ignore[misc]


def await_script(handshake: int) -> None:
    """Tells the supervisor that Python is up, and waits until the script has been written."""
    os.write(handshake, b"!")
    if (answer := os.read(handshake, 1)) == b"*":
        buffer_output()
        own_module("importgate_batch").serve()
        os.write(handshake, b"!")
        answer = os.read(handshake, 1)
    if not answer:
        os._exit(1)
    if answer == b"+":
        settings = b""
        while part := os.read(handshake, 1 << 16):
            settings += part
        stdin, arguments, variables, functions = parse_settings(settings)
        if functions:
            import __main__

            own_module("importgate_functions").define(functions, vars(__main__))
        if stdin:
            redirect_stdin(stdin)
        if sys.stdout.line_buffering and b"\0b\0" in b"\0" + settings:
            buffer_output()
        if arguments:
            sys.argv += arguments
            getattr(sys, "orig_argv", []).extend(arguments)
        if variables:
            os.environ.update(variables)
    os.close(handshake)


def exit_for(error: BaseException) -> None:
    """The interpreter would print the error and carry on."""
    os.write(2, f"importgate: {error!r}\n".encode())
    os._exit(1)


def before_script(path: str) -> None:
    """An import hook, which Python asks whether the script is a folder or a zip file.

    That is its last step before it opens the script. So a template or a waiting sandbox that stops
    here leaves the least for each run to do.
    """
    global FIRST_PID
    if path != sys.argv[0]:
        raise ImportError
    sys.path_hooks.remove(before_script)  # type: ignore[arg-type]
    try:
        handshake, quick_exit = os.environ.pop("IMPORTGATE_HANDSHAKE_FD", None), None
        if "IMPORTGATE_PRELOAD" in os.environ:
            import importgate_warm

            quick_exit = importgate_warm.warm_up()
        if handshake:
            await_script(int(handshake))
        FIRST_PID = os.getpid()
        if quick_exit:
            quick_exit.watch()
    except BaseException as error:
        exit_for(error)


try:
    adapt_to_sandbox()
    if os.access(KEPT_BYTECODE, os.F_OK):
        use_kept_bytecode()
    if package_folder := os.environ.get("IMPORTGATE_PACKAGES"):
        own_module("importgate_packages").install_into(package_folder)
    if os.environ.get("IMPORTGATE_SOURCE_ONLY"):
        import_only_source()
    if SCANS_MODULES or os.environ.get("IMPORTGATE_GUARD"):
        import importgate_guard

        own_modules["importgate_guard"] = importgate_guard
    if os.environ.get("IMPORTGATE_GUARD"):
        importgate_guard.install()
    # Displays are not collected from other interpreters that a script or a shell command starts.
    collects_displays = bool(os.environ.pop("IMPORTGATE_DISPLAYS", None))
    sys.meta_path.insert(0, LibraryWatcher(collects_displays))
    if collects_displays:
        vars(builtins)["display"] = display
    if "IMPORTGATE_HANDSHAKE_FD" in os.environ or "IMPORTGATE_PRELOAD" in os.environ:
        sys.path_hooks.insert(0, before_script)  # type: ignore[arg-type]
except BaseException as error:
    exit_for(error)
