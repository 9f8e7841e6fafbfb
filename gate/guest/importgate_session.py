"""Runs a session's cells in one `__main__`, as the supervisor hands them over.

The cells share this interpreter, so they can forge anything that it tells the supervisor.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import fcntl
import sys
from ast import (
    Constant,
    Expr,
    Expression,
    Module,
    PyCF_ALLOW_TOP_LEVEL_AWAIT,
    PyCF_ONLY_AST,
    expr,
    stmt,
)
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from struct import pack
from sys import _current_frames, byteorder
from traceback import TracebackException
from types import CodeType, FrameType, ModuleType

import sitecustomize
from sitecustomize import (
    ANNOTATIONS_FLAG,
    BUILTINS,
    START_UP_FOLDER,
    call_if_loaded,
    own_module,
    real_os,
    real_time,
    snapshot,
)

__builtins__ = BUILTINS

real_signal = snapshot(_signal)
guard = sys.modules.get("importgate_guard")
history = own_module("importgate_history")

HANDSHAKE_FD = 3
INTERRUPT = _signal.SIGUSR2
SIGNALS = _signal.valid_signals() - {INTERRUPT}
# As in `inspect`, which takes milliseconds to import.
CO_COROUTINE = 0x80
ADAPTERS = {
    "IPython.core.getipython": ("importgate_magics", "adapt_get_ipython"),
    "inspect": ("importgate_history", "adapt_inspect"),
    "pandas": ("importgate_libraries", "adapt_pandas"),
    "pytest": ("importgate_libraries", "adapt_pytest"),
}


class HandlerWrapper:
    """Stands in for a cell's signal handler between cells, when an error would end the session."""

    def __init__(self, handler: Callable[[int, FrameType | None], object]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except Exception as error:
            print_error(describe(error))
        # The handler may have installed another handler.
        HandlerWrapper.wrap_all()

    @staticmethod
    def wrap_all() -> None:
        for number in SIGNALS:
            handler = real_signal.getsignal(number)
            # Python's SIGINT handler may hide a library's C handler, which we could not restore.
            is_from_cell = callable(handler) and handler is not real_signal.default_int_handler
            if is_from_cell and not isinstance(handler, HandlerWrapper):
                real_signal.signal(number, HandlerWrapper(handler))

    @staticmethod
    def unwrap_all() -> None:
        for number in SIGNALS:
            if isinstance(wrapper := real_signal.getsignal(number), HandlerWrapper):
                real_signal.signal(number, wrapper.handler)


class Session:
    def __init__(self) -> None:
        # Out of the way of the numbers that cells expect, and of the programs that they start.
        lowest = min(900, real_os.sysconf("SC_OPEN_MAX") - 16)
        self.channel = fcntl.fcntl(HANDSHAKE_FD, fcntl.F_DUPFD_CLOEXEC, lowest)
        real_os.close(HANDSHAKE_FD)
        self.pid = real_os.getpid()
        self.is_running = False
        self.was_interrupted = False
        self.compiler_flags = 0
        self.main = ModuleType("__main__")
        # A global and no built-in, where libraries would take it for all of IPython's shell.
        vars(self.main)["get_ipython"] = get_ipython

    def cell_globals(self) -> dict[str, object]:
        # After `globals().clear()`, `exec` would hand a cell our built-ins, which have no guard.
        vars(self.main).setdefault("__builtins__", builtins)
        return vars(self.main)

    def receive(self, count: int) -> bytes:
        parts = []
        while count > 0:
            parts.append(real_os.read(self.channel, count))
            if not parts[-1]:
                real_os._exit(0)
            count -= len(parts[-1])
        return b"".join(parts)

    def receive_number(self) -> int:
        return int.from_bytes(self.receive(8), byteorder)

    def send(self, data: bytes) -> None:
        while data:
            data = data[real_os.write(self.channel, data) :]

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        if self.is_running:
            self.is_running = False
            self.was_interrupted = True
            raise KeyboardInterrupt

    def serve(self) -> None:
        sys.modules["__main__"] = self.main
        sys.path[0] = real_os.getcwd()
        sys.argv[:] = [""]
        add_notebook_names()
        # gVisor sends SIGHUP when a child is reaped while the session's processes are stopped.
        real_signal.signal(real_signal.SIGHUP, real_signal.SIG_IGN)
        real_signal.signal(INTERRUPT, self.interrupt)
        self.send(b"!")
        while True:
            room = self.receive_number()
            settings = self.receive(self.receive_number())
            name, text = (self.receive(self.receive_number()).decode() for _ in range(2))
            threads = running_threads()
            reopen_closed_streams()
            with given_to_cell(settings, self.cell_globals()):
                exit_code, reached_end, value = self.run(name, text, room - 1)
            for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
                with suppress(Exception):
                    stream.flush()  # type: ignore[union-attr]
            if real_os.getpid() != self.pid:
                real_os._exit(exit_code)
            left = running_threads()
            thread_state = 2 if left - threads else len(left) > 1
            shown = (value or "")[:room].encode(errors="backslashreplace")[:room]
            header = (exit_code, thread_state, value is not None, reached_end, len(shown))
            self.send(pack("=BBBBI", *header) + shown)

    def run(self, name: str, text: str, most_bytes: int) -> tuple[int, bool, str | None]:
        """Gives the exit code, whether the cell ran to its end, and its value."""
        # Files and the gate's answers may both have changed since the last cell.
        with suppress(Exception):
            invalidate_caches()
        if guard is not None:
            guard.refusals.clear()
        number = history.add_source(name, text)
        # It goes by line numbers, so one cell's warning would silence another's.
        self.cell_globals().pop("__warningregistry__", None)
        call_if_loaded("importgate_displays", "begin_cell")
        self.was_interrupted = False
        try:
            try:
                self.is_running = True
                HandlerWrapper.unwrap_all()
                call_if_loaded("importgate_autoreload", "reload_changed", self.cell_globals())
                return 0, True, show(self.evaluate(name, text), number, most_bytes)
            finally:
                try:
                    # Drawing could outlast the moment that a stopped cell has to end.
                    if not self.was_interrupted:
                        call_if_loaded("importgate_figures", "show_what_is_left")
                finally:
                    self.is_running = False
                    # Inline, since a handler that is due can raise on the way into any function.
                    while True:
                        try:
                            real_signal.signal(INTERRUPT, self.interrupt)
                            HandlerWrapper.wrap_all()
                            break
                        except Exception as error:
                            print_error(describe(error))
                    call_if_loaded("importgate_magics", "end_captures")
                    call_if_loaded("importgate_figures", "end_cell", self.was_interrupted)
                    call_if_loaded("importgate_autoreload", "note_new_modules")
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return (request.code or 0) & 0xFF, False, None
            print_error(f"{request.code}\n")
        except BaseException as error:
            print_error(describe(error))
            if type(error) is EOFError and error.args == ("EOF when reading a line",):
                print_error("Nobody can type an answer to input() here: put it in the code.\n")
        return 1, False, None

    def evaluate(self, name: str, text: str) -> object:
        tree = compile(text, name, "exec", PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, Module)
        last = tree.body[-1] if tree.body else None
        shown: expr = Constant(None, lineno=1, col_offset=0)
        # As in a notebook, a semicolon hides the value.
        if isinstance(last, Expr) and not has_semicolon(text, last):
            shown = last.value
            tree.body.pop()
        # Both are compiled first, so that a syntax error leaves everything as it was.
        flags = self.compiler_flags | PyCF_ALLOW_TOP_LEVEL_AWAIT
        statements = compile(tree, name, "exec", flags, dont_inherit=True)
        expression = compile(Expression(shown), name, "eval", flags, dont_inherit=True)
        self.compiler_flags = statements.co_flags & ANNOTATIONS_FLAG
        try:
            if needs_loop(parts := [statements, expression]):
                return own_module("importgate_await").run(parts, self.cell_globals())
            exec(statements, self.cell_globals())
            return eval(expression, self.cell_globals())
        finally:
            call_if_loaded("importgate_magics", "stop_timers")


def get_ipython() -> object:
    return own_module("importgate_magics").shell


def add_notebook_names() -> None:
    history.install()
    vars(builtins)["__magics__"] = lambda: own_module("importgate_magics").magics
    sitecustomize.ADAPTERS.update(ADAPTERS)
    for name, (home, function) in ADAPTERS.items():
        if name in sys.modules:
            getattr(own_module(home), function)(sys.modules[name])


def needs_loop(parts: list[CodeType]) -> bool:
    """Jupyter's loop runs in every cell. Ours must not, or else `asyncio.run` would fail."""
    if any(code.co_flags & CO_COROUTINE for code in parts):
        return True
    names = {name for code in parts for name in code.co_names}
    starts_tasks = names & {"create_task", "ensure_future", "gather", "get_running_loop"}
    has_own_loop = names & {"new_event_loop", "run", "run_forever", "run_until_complete"}
    return bool(starts_tasks) and "asyncio" in names and not has_own_loop


def show(value: object, number: int, most_bytes: int) -> str | None:
    """Makes a cell's value its last display, and gives its text."""
    if value is None:
        return None
    history.add_value(number, value)
    call_if_loaded("importgate_figures", "show_all_but", value)
    displays = own_module("importgate_displays")
    text: str = displays.show_value(value, most_bytes)
    return text if displays.captured is None else None


@contextmanager
def given_to_cell(settings: bytes, names: dict[str, object]) -> Iterator[None]:
    """Arguments, variables and standard input last for one cell."""
    stdin, arguments, variables, functions = sitecustomize.parse_settings(settings)
    if functions:
        own_module("importgate_functions").define(functions, names)
    environ = real_os.environ
    earlier_argv, earlier_values = sys.argv, {name: environ.get(name) for name in variables}
    if arguments:
        sys.argv = ["", *arguments]
    environ.update(variables)
    if stdin:
        open_stdin(stdin)
    if "TZ" in variables:
        real_time.tzset()
    try:
        yield
    finally:
        if stdin:
            open_stdin(real_os.devnull)
        if arguments:
            sys.argv = earlier_argv
        for name, value in earlier_values.items():
            environ.pop(name, None)
            if value is not None:
                environ[name] = value
        if "TZ" in variables:
            real_time.tzset()


def open_stdin(path: str) -> None:
    """With a new stream, since the last one may have read ahead."""
    try:
        sitecustomize.redirect_stdin(path)
        stream = open(0, encoding="utf-8", errors="surrogateescape", newline="\n", closefd=False)  # noqa: SIM115
        vars(sys).update(stdin=stream, __stdin__=stream)
    except OSError as error:
        print_error(f"importgate: standard input could not be set: {error}\n")


def has_semicolon(text: str, statement: stmt) -> bool:
    # Columns count bytes, and bytes split into lines as the parser has them.
    line = text.encode().splitlines()[(statement.end_lineno or 1) - 1]
    return line[statement.end_col_offset :].lstrip().startswith(b";")


def running_threads() -> set[object]:
    """Names each thread by its bottom frame, since the ids of threads are reused."""
    bottoms: set[object] = set()
    for frame in _current_frames().values():
        while frame.f_back is not None:
            frame = frame.f_back
        bottoms.add(frame)
    return bottoms


def reopen_closed_streams() -> None:
    """`exit()` closes stdin, and dropping a wrapper around a stream's buffer closes that stream."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        with suppress(Exception):
            if getattr(sys, name).closed:
                errors = "backslashreplace" if name == "stderr" else None
                stream = open(fd, "w" if fd else "r", 1, "utf-8", errors, closefd=False)  # noqa: SIM115
                setattr(sys, name, stream)


def describe(error: BaseException) -> str:
    """The error's traceback, without our frames."""
    try:
        return format_traceback(error)
    except Exception as failure:
        # The traceback module depends on much that a cell can patch.
        summary = type(error).__name__
        with suppress(Exception):
            summary += f": {error}"
        return f"{summary}\n(The traceback could not be shown: {type(failure).__name__}.)\n"


def format_traceback(error: BaseException) -> str:
    report = TracebackException.from_exception(error)
    is_unparsed = not any(frame.filename.startswith("<cell ") for frame in report.stack)
    if is_unparsed and isinstance(error, SyntaxError):
        report.stack.clear()
    parts = [report]
    for part in parts:
        part.stack[:] = [f for f in part.stack if not f.filename.startswith(START_UP_FOLDER)]
        linked = [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or ())]
        parts += filter(None, linked)
    return "".join(report.format())


def print_error(text: str) -> None:
    # The cell may have closed or replaced the stream.
    with suppress(Exception):
        sys.stderr.write(text)


if __name__ == "__main__":
    # Keeps this module alive once the cells' module has taken the name `__main__`.
    sys.modules["importgate_session"] = sys.modules["__main__"]
    sitecustomize.call_with_own_builtins(Session().serve)
