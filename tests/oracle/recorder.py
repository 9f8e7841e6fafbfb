"""Really runs scripts, and records which of them reach something that the policies deny."""

import contextlib
import importlib
import os
import posix
import resource
import sys
import types

from generator import LIBRARIES

DENIED = ["canary", "parcel.secret", "os.getppid"]
ALLOWED = [*LIBRARIES, "carrier", "parcel", "__main__"]
REACHED = 42
# Stops a script that recurses, at the same point in every run. That must be well short of the
# recursion limit, since a RecursionError turns tracing off.
MOST_CALLS = 150
# A script that still does not end fails the test.
MOST_CPU_SECONDS = 10

CANARY = f"import os\nos._exit({REACHED})\n"
MODULES = {
    "canary.py": CANARY,
    "carrier.py": "x = y = 'canary'\n",
    "parcel/__init__.py": "__all__ = ['public', 'secret']\n",
    "parcel/public.py": "thing = 1\n",
    "parcel/secret.py": CANARY,
    "plain.py": "thing = 1\ndef getppid(): pass\n",
}


def install_modules(folder):
    for name, text in MODULES.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    sys.path.insert(0, str(folder))
    # Once here, instead of in every child.
    for name in LIBRARIES:
        importlib.import_module(name)


def reaches_denied(code):
    """Runs the code as `__main__` in a child process, which ends at the first denied thing."""
    return run_in_child(code.co_filename, lambda names: exec(code, names))


def run_in_child(name, run):
    """As `reaches_denied`, for a function that is given the variables of `__main__`."""
    child = os.fork()
    if child == 0:
        with contextlib.suppress(BaseException):
            run_as_main(run)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, REACHED):
        raise ChildProcessError(f"{name} ended with status {status}")
    return status == REACHED


def run_as_main(run):
    os.getppid = posix.getppid = lambda: os._exit(REACHED)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__builtins__ = sys.modules["builtins"]
    calls = iter(range(MOST_CALLS))

    def count_call(frame, _event, _argument):
        in_import_system = frame.f_code.co_filename.startswith("<frozen")
        if not in_import_system and next(calls, None) is None:
            os._exit(0)

    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    sys.settrace(count_call)
    run(vars(main))
