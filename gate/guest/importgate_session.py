"""Runs a session's cells in one `__main__`, as the supervisor hands them over.

The cells share this interpreter, so all that it says is their word.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ast
import builtins
import contextlib
import fcntl
import importlib
import linecache
import os
import struct
import sys
import traceback
from types import FrameType, ModuleType

OURS = os.path.dirname(__file__)
HANDSHAKE_FD = 3


class Session:
    def __init__(self) -> None:
        # Out of the way of the numbers that cells expect, and of the programs that they start.
        self.channel = fcntl.fcntl(HANDSHAKE_FD, fcntl.F_DUPFD_CLOEXEC, 900)
        os.close(HANDSHAKE_FD)
        self.pid = os.getpid()
        self.is_running = False
        self.main = ModuleType("__main__")
        vars(self.main)["__builtins__"] = builtins

    def receive(self, count: int) -> bytes:
        parts = []
        while count > 0:
            parts.append(os.read(self.channel, count))
            if not parts[-1]:
                os._exit(0)
            count -= len(parts[-1])
        return b"".join(parts)

    def receive_number(self) -> int:
        return int.from_bytes(self.receive(8), sys.byteorder)

    def send(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.channel, data) :]

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        if self.is_running:
            self.is_running = False
            raise KeyboardInterrupt

    def serve(self) -> None:
        sys.modules["__main__"] = self.main
        sys.path[0] = os.getcwd()
        sys.argv[:] = [""]
        # gVisor sends it when a child is reaped while the session's processes are stopped.
        _signal.signal(_signal.SIGHUP, _signal.SIG_IGN)
        self.send(b"!")
        while True:
            room = self.receive_number()
            name, text = (self.receive(self.receive_number()).decode() for _ in range(2))
            threads = set(sys._current_frames())
            exit_code, reached_end, value = self.run(name, text)
            for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
                with contextlib.suppress(Exception):
                    stream.flush()  # type: ignore[union-attr]
            if os.getpid() != self.pid:
                os._exit(exit_code)
            has_new_threads = bool(set(sys._current_frames()) - threads)
            shown = (value or "")[:room].encode(errors="backslashreplace")[:room]
            header = (exit_code, has_new_threads, value is not None, reached_end, len(shown))
            self.send(struct.pack("=BBBBI", *header) + shown)

    def run(self, name: str, text: str) -> tuple[int, bool, str | None]:
        """Gives the exit code, whether the cell ran to its end, and its value."""
        # Files and the gate's answers may both have changed since the last cell.
        importlib.invalidate_caches()
        if guard := sys.modules.get("importgate_guard"):
            guard.refusals.clear()
        linecache.cache[name] = (len(text), None, [f"{line}\n" for line in text.split("\n")], name)
        _signal.signal(_signal.SIGUSR2, self.interrupt)
        try:
            try:
                self.is_running = True
                return 0, True, self.evaluate(name, text)
            finally:
                try:
                    if figures := sys.modules.get("importgate_figures"):
                        figures.save_what_is_left()
                finally:
                    self.is_running = False
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return (request.code or 0) & 0xFF, False, None
            complain(f"{request.code}\n")
        except BaseException as error:
            complain(describe(error))
        return 1, False, None

    def evaluate(self, name: str, text: str) -> str | None:
        tree = ast.parse(text, name)
        last = tree.body[-1] if tree.body else None
        # As in a notebook, a semicolon hides the value.
        if not isinstance(last, ast.Expr) or text.rstrip().endswith(";"):
            exec(compile(tree, name, "exec", dont_inherit=True), vars(self.main))
            return None
        # Both are compiled first, so that a syntax error leaves everything as it was.
        tree.body.pop()
        statements = compile(tree, name, "exec", dont_inherit=True)
        expression = compile(ast.Expression(last.value), name, "eval", dont_inherit=True)
        exec(statements, vars(self.main))
        value = eval(expression, vars(self.main))
        return None if value is None else repr(value)


def describe(error: BaseException) -> str:
    """Its traceback, without our frames."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith(OURS)]
    is_unparsed = not any(frame.filename.startswith("<cell ") for frame in frames)
    report.stack[:] = [] if is_unparsed and isinstance(error, SyntaxError) else frames
    return "".join(report.format())


def complain(text: str) -> None:
    # The cell may have closed or replaced the stream.
    with contextlib.suppress(Exception):
        sys.stderr.write(text)


if __name__ == "__main__":
    # Keeps this module alive once the cells' has taken its name.
    sys.modules["importgate_session"] = sys.modules["__main__"]
    Session().serve()
