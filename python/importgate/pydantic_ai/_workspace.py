"""GateWorkspace and GateWorkspaceBackend: a session as a run's workspace."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.workspaces import (
    CommandResult,
    FileEntry,
    Workspace,
    WorkspaceBackend,
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)

from importgate._answers import outcome_text
from importgate._call import Call
from importgate._errors import SessionEndedError
from importgate._gate import AsyncGate, Gate, as_sync
from importgate._gate_faults import GateRunError, running_no_code
from importgate._options import SessionOptions
from importgate._session import Session
from importgate._session_protocol import expect_valid
from importgate._shell import WORKSPACE, Shell, exit_code, expect_shell, no_shell, program_line
from importgate._threads import in_thread

T = TypeVar("T")

_PROVIDER = "importgate"
_INSTEAD = "GateToolset"


class GateWorkspaceBackend:
    """Runs commands and file operations in one session. No scan judges them.

    Its first operation opens the session, or attaches to the one that `ref` names.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        ref: WorkspaceRef | None = None,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
    ) -> None:
        """The limits are those of `Gate.session`, and apply to a new session."""
        if ref is not None and ref.provider != _PROVIDER:
            raise ValueError(f"ref names a workspace of {ref.provider!r}, not of importgate")
        self._gate, self._ref = as_sync(gate), ref
        self._options = expect_valid(
            SessionOptions(
                lifetime_seconds=lifetime_seconds,
                idle_seconds=idle_seconds,
                memory_bytes=memory_bytes,
                disk_bytes=disk_bytes,
            )
        )
        self._shell: Shell | None = None
        # Not a loop's lock: a thread finishes opening the session even if its task is cancelled.
        self._opening = threading.Lock()
        # Pydantic AI makes file operations from commands, for a backend that has only those.
        commands = SimpleNamespace(ref=None, run=self.run, working_dir=self.working_dir)
        self._by_commands = Workspace(cast(WorkspaceBackend, commands))

    @property
    def ref(self) -> WorkspaceRef | None:
        """Its `id` is the session's."""
        return self._ref

    async def working_dir(self) -> str:
        return await self._in_session(lambda _shell, _call: WORKSPACE)

    async def run(
        self,
        command: str | Sequence[str],
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        """The daemon's maximum applies if `timeout` is None, or is above that maximum."""
        if isinstance(command, str) != shell:
            raise TypeError("give a string with shell=True, or a list of arguments without it")
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError(f"timeout cannot be {timeout}")
        line = command if isinstance(command, str) else program_line(*command)
        return await self._in_session(functools.partial(_run, line, env, timeout))

    async def read_bytes(self, path: str) -> bytes:
        return await self._in_session(lambda shell, call: shell.read(call, path))

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self._in_session(lambda shell, call: shell.write(call, path, data))

    async def stat(self, path: str) -> FileEntry:
        return await self._by_commands.stat(path)

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        return await self._by_commands.list_dir(path)

    async def make_dir(self, path: str) -> None:
        await self._by_commands.make_dir(path)

    async def remove(self, path: str) -> None:
        await self._by_commands.remove(path)

    async def exists(self, path: str) -> bool:
        return await self._by_commands.exists(path)

    async def realpath(self, path: str) -> str:
        return await self._by_commands.realpath(path)

    async def close(self) -> None:
        """Destroys the session, which the end of a run never does. Twice is fine."""
        if self._ref is not None:
            with suppress(WorkspaceUnavailableError):
                await self._in_session(lambda shell, _: shell.close())

    async def _in_session(self, work: Callable[[Shell, Call], T]) -> T:
        try:
            return await in_thread(lambda call: work(self._opened(), call))
        except SessionEndedError as error:
            raise WorkspaceUnavailableError(f"Nothing ran: {error}") from error
        except GateRunError as error:
            if error.result.session_ended:
                raise WorkspaceUnavailableError(outcome_text(error.result)) from error
            raise

    def _opened(self) -> Shell:
        with self._opening, running_no_code():
            if self._shell is None:
                self._shell = Shell(self._open() if self._ref is None else self._attach(self._ref))
            return self._shell

    def _open(self) -> Session:
        expect_shell(self._gate, type(self).__name__, _INSTEAD)
        session = self._gate.session(**vars(self._options))
        self._ref = WorkspaceRef(provider=_PROVIDER, id=session.id)
        return session

    def _attach(self, ref: WorkspaceRef) -> Session:
        try:
            session = self._gate.attach(ref.id)
        except ValueError as error:
            raise WorkspaceUnavailableError(f"{ref.id!r} names no session") from error
        if not session.shell:
            raise no_shell(type(self).__name__, _INSTEAD)
        return session


class GateWorkspace(AbstractCapability[Any]):
    """Gives each conversation a GateWorkspaceBackend. No scan judges its commands."""

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
    ) -> None:
        """Waits for the gate's description, and raises ValueError if its policy has no shell."""
        self._backend = functools.partial(
            GateWorkspaceBackend,
            gate,
            lifetime_seconds=lifetime_seconds,
            idle_seconds=idle_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
        )
        # A wrong limit raises now, and not in the first run.
        self._backend()
        expect_shell(gate, "GateWorkspace", _INSTEAD)

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec cannot hold a gate."""

    def get_workspace(
        self, ctx: RunContext[Any], *, ref: WorkspaceRef | None
    ) -> GateWorkspaceBackend | None:
        return self._backend(ref=ref) if ref is None or ref.provider == _PROVIDER else None


def _run(
    line: str, env: Mapping[str, str] | None, timeout: float | None, shell: Shell, call: Call
) -> CommandResult:
    result = shell.run(call, line, timeout, env)
    stdout, stderr = result.stdout, shell.notes(result) + result.stderr
    if result.status == "timed_out":
        raise WorkspaceTimeoutError("the command ran out of time", stdout=stdout, stderr=stderr)
    if result.stdout_truncated or result.stderr_truncated:
        limit = shell.output_bytes
        message = f"the command wrote more than {limit} bytes"
        raise WorkspaceOutputLimitError(message, limit=limit, stdout=stdout, stderr=stderr)
    return CommandResult(exit_code=exit_code(result), stdout=stdout, stderr=stderr)
