"""Runs the host functions of a script or cell, each call once. See docs/reference/functions.md."""

from __future__ import annotations

import contextvars
import inspect
import keyword
import os
import queue
import re
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from importgate import _plain_data
from importgate._request import expect
from importgate._threads import start_thread

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Future

Functions = Mapping[str, Callable[..., object]]

_NAME = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_]{0,127}")
_MOST_MESSAGE_CHARACTERS = 64 << 10

# The runners whose functions the current code was called from, the outermost first.
_enclosing: contextvars.ContextVar[tuple[Runner, ...]] = contextvars.ContextVar(
    "importgate_enclosing", default=()
)
_own_loops: dict[tuple[int, int], AbstractEventLoop] = {}


@dataclass(frozen=True, slots=True)
class IncomingCall:
    name: str
    arguments: bytes
    answer: Callable[[bytes], None]
    """Sends the answer, and waits until the daemon has it."""


def is_function_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and not keyword.iskeyword(name)


def fixed_functions(functions: Functions | None) -> dict[str, Callable[..., object]]:
    """A checked copy, which later changes to the caller's mapping do not reach."""
    if functions is None:
        return {}
    expect("functions", functions, Mapping)
    for name, function in functions.items():
        expect("a function's name", name, str)
        if not is_function_name(name):
            raise ValueError(
                f"{name!r} cannot name a function: use up to 128 ASCII letters, digits and _, "
                "with no digit or __ first, and no keyword"
            )
        if not callable(function):
            raise TypeError(f"the function {name} must be callable, not {type(function).__name__}")
    return dict(functions)


def is_awaited_by(session_id: str) -> bool:
    """Whether the current code is a function for which a cell of that session waits."""
    return any(each.session_id == session_id and not each.is_over for each in _enclosing.get())


def error_answer(kind: str, message: str) -> bytes:
    if len(message) > _MOST_MESSAGE_CHARACTERS:
        message = message[:_MOST_MESSAGE_CHARACTERS] + " [cut]"
    message = message.encode(errors="backslashreplace").decode()
    return _plain_data.encode({"error": {"type": kind, "message": message}})


class Runner:
    """With no `loop`, async functions run on a loop of ours, which lasts from run to run."""

    def __init__(
        self,
        functions: Functions,
        session_id: str | None,
        loop: AbstractEventLoop | None,
        on_abort: Callable[[BaseException], None],
    ) -> None:
        self.session_id = session_id
        self.is_over = False
        self._functions = functions
        self._loop = loop
        self._on_abort = on_abort
        self._tasks: set[Future[Any]] = set()
        self._queued: queue.SimpleQueue[IncomingCall | None] = queue.SimpleQueue()
        self._idle_threads = threading.Semaphore(0)
        self._context = contextvars.copy_context()
        self._context.run(_enclosing.set, (*_enclosing.get(), self))

    def perform(self, call: IncomingCall, on_return: Callable[[], None]) -> None:
        """On this thread. What is no Exception, such as KeyboardInterrupt, is raised from here."""
        if self.is_over:
            return
        answer = self._context.copy().run(self._answer_to, call)
        on_return()
        if not self.is_over:
            call.answer(answer)

    def start(self, call: IncomingCall) -> None:
        """On a thread of ours: one that an earlier call has left idle, or else a new one."""
        self._queued.put(call)
        if not self._idle_threads.acquire(blocking=False):
            start_thread(self._perform_queued)

    def end(self) -> None:
        """No call starts from now on. Async functions are cancelled, and threads run on."""
        self.is_over = True
        for task in list(self._tasks):
            task.cancel()
        self._queued.put(None)

    def _perform_queued(self) -> None:
        try:
            while call := self._queued.get():
                self.perform(call, on_return=self._idle_threads.release)
        except BaseException as error:
            self._on_abort(error)
        # For the next thread.
        self._queued.put(None)

    def _answer_to(self, call: IncomingCall) -> bytes:
        try:
            arguments = _plain_data.decode(call.arguments)
            args, kwargs = arguments["args"], arguments["kwargs"]
        except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as fault:
            return error_answer("ValueError", f"the arguments of {call.name}() are faulty: {fault}")
        try:
            value = self._functions[call.name](*args, **kwargs)
            if inspect.isawaitable(value):
                value = self._await(value)
        except Exception as error:
            return error_answer(type(error).__name__, str(error))
        try:
            return _plain_data.encode({"value": value})
        except (TypeError, ValueError) as fault:
            kind = "TypeError" if isinstance(fault, TypeError) else "ValueError"
            return error_answer(
                kind, f"{call.name}() ran, but its value cannot be sent, as {fault}"
            )

    def _await(self, awaitable: Awaitable[object]) -> object:
        import asyncio

        async def outcome() -> tuple[object, BaseException | None]:
            try:
                return await awaitable, None
            except (KeyboardInterrupt, SystemExit) as error:
                # From a task, these would stop the whole loop.
                return None, error

        task = asyncio.run_coroutine_threadsafe(outcome(), self._loop or _own_loop())
        self._tasks.add(task)
        try:
            if self.is_over:
                task.cancel()
            value, error = task.result()
        finally:
            task.cancel()
            self._tasks.discard(task)
        if error is not None:
            raise error
        return value


def _own_loop() -> AbstractEventLoop:
    """One for each depth, since a function that blocks on the gate holds up its own loop."""
    import asyncio

    key = os.getpid(), len(_enclosing.get())
    if key not in _own_loops:
        loop = asyncio.new_event_loop()
        if _own_loops.setdefault(key, loop) is loop:
            threading.Thread(target=loop.run_forever, name="importgate-loop", daemon=True).start()
        else:
            loop.close()
    return _own_loops[key]
