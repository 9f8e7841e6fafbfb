"""A gate's session behind the SDK's BaseSandboxSession."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from agents.sandbox.errors import (
    ExecTimeoutError,
    WorkspaceArchiveReadError,
    WorkspaceArchiveWriteError,
    WorkspaceReadNotFoundError,
)
from agents.sandbox.session import BaseSandboxSession, SandboxSessionState
from agents.sandbox.session.workspace_payloads import coerce_write_payload
from agents.sandbox.types import ExecResult, User

from importgate._call import Call
from importgate._errors import GateError, SessionEndedError
from importgate._gate import Gate, as_async
from importgate._options import SessionOptions
from importgate._shell import WORKSPACE, Shell, exit_code, program_line
from importgate._threads import in_thread, in_thread_or_undone
from importgate.openai_agents._faults import faults_kept_whole

T = TypeVar("T")


class GateSessionState(SandboxSessionState):
    type: Literal["importgate"] = "importgate"
    gate_session_id: str | None = None


class GateSandboxSession(BaseSandboxSession):
    state: GateSessionState

    def __init__(self, gate: Gate, options: SessionOptions, state: GateSessionState) -> None:
        self.state = state
        self._gate, self._options = gate, options
        self._shell: Shell | None = None

    async def reattach(self) -> None:
        """Takes up the session that the state names, if it is still open."""
        if (session_id := self.state.gate_session_id) is not None:
            with suppress(SessionEndedError), faults_kept_whole():
                self._shell = await in_thread(lambda _: Shell(self._gate.attach(session_id)))
        self._set_start_state_preserved(self._shell is not None)

    async def running(self) -> bool:
        if self._shell is None:
            return False
        try:
            with faults_kept_whole():
                await as_async(self._gate).attach(self._shell.id)
        except SessionEndedError:
            return False
        return True

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        target = await self._checked(path, user, for_write=False)
        try:
            return io.BytesIO(await self._in_session(lambda shell, call: shell.read(call, target)))
        except FileNotFoundError as error:
            raise WorkspaceReadNotFoundError(path=path, cause=error) from error
        except OSError as error:
            raise WorkspaceArchiveReadError(path=path, cause=error) from error

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        await self._write(await self._checked(path, user, for_write=True), data)

    async def persist_workspace(self) -> io.IOBase:
        archive = _archive_path()
        skipped = [
            f"--exclude=./{each.as_posix()}" for each in self._persist_workspace_skip_relpaths()
        ]
        try:
            packed = await self._tar("-cf", archive, "--anchored", "--no-wildcards", *skipped, ".")
            # 1 says that a background job changed a file meanwhile.
            if packed.exit_code > 1:
                raise OSError(packed.stderr.decode(errors="replace"))
            return io.BytesIO(await self._in_session(lambda shell, call: shell.read(call, archive)))
        except OSError as error:
            raise WorkspaceArchiveReadError(path=Path(WORKSPACE), cause=error) from error
        finally:
            await self._remove(archive)

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        """The sandbox unpacks the archive, so no member can reach more than a command could."""
        archive = _archive_path()
        try:
            await self._write(archive, data)
            unpacked = await self._tar("-xpf", archive)
        finally:
            await self._remove(archive)
        if not unpacked.ok():
            context = {"stderr": unpacked.stderr.decode(errors="replace")}
            raise WorkspaceArchiveWriteError(path=Path(WORKSPACE), context=context)

    async def _ensure_backend_started(self) -> None:
        """A session that ends during a run is not replaced, as the model would not be told."""
        if self._shell is not None:
            return
        with faults_kept_whole():
            self._shell = await in_thread_or_undone(self._open, Shell.close)
        self.state.gate_session_id = self._shell.id
        self._set_start_state_preserved(False)

    def _open(self) -> Shell:
        return Shell(self._gate.session(**vars(self._options)))

    async def _after_start_failed(self) -> None:
        # A failed `async with` never reaches its exit.
        if not self._workspace_state_preserved_on_start():
            with suppress(GateError):
                await self._shutdown_backend()

    async def _shutdown_backend(self) -> None:
        if self._shell is not None:
            shell = self._shell
            await in_thread(lambda _: shell.close())
            self._shell = self.state.gate_session_id = None

    async def _exec_internal(
        self, *command: str | Path, timeout: float | None = None
    ) -> ExecResult:
        env = await self.state.manifest.environment.resolve()

        def run(shell: Shell, call: Call) -> ExecResult:
            result = shell.run(call, program_line(*command), timeout, env)
            if result.status == "timed_out":
                raise ExecTimeoutError(command=command, timeout_s=timeout)
            notes = shell.notes(result)
            if result.stdout_truncated or result.stderr_truncated:
                notes += f"Output past {shell.output_bytes} bytes was dropped.\n"
            stderr = notes.encode() + result.stderr_bytes
            return ExecResult(
                stdout=result.stdout_bytes, stderr=stderr, exit_code=exit_code(result)
            )

        return await self._in_session(run)

    async def _validate_path_access(self, path: Path | str, *, for_write: bool = False) -> Path:
        # Links are resolved in the sandbox, and not on this machine.
        return await self._validate_remote_path_access(path, for_write=for_write)

    async def _checked(self, path: Path, user: str | User | None, *, for_write: bool) -> str:
        if user is not None:
            raise ValueError("a sandbox has one user, so `user` cannot be given")
        return (await self._validate_path_access(path, for_write=for_write)).as_posix()

    async def _write(self, path: str, data: io.IOBase) -> None:
        stream = coerce_write_payload(path=Path(path), data=data).stream
        try:
            await self._in_session(lambda shell, call: shell.write(call, path, stream.read()))
        except OSError as error:
            raise WorkspaceArchiveWriteError(path=Path(path), cause=error) from error

    async def _tar(self, *arguments: str) -> ExecResult:
        return await self._exec_internal("tar", "-C", WORKSPACE, *arguments)

    async def _remove(self, path: str) -> None:
        with suppress(GateError):
            await self._exec_internal("rm", "-f", path)

    async def _in_session(self, work: Callable[[Shell, Call], T]) -> T:
        shell = self._shell
        if shell is None:
            raise GateError("the sandbox is not running: start it, or enter it with `async with`")
        with faults_kept_whole():
            return await in_thread(lambda call: work(shell, call))


def _archive_path() -> str:
    return f"/tmp/workspace-{os.urandom(8).hex()}.tar"
