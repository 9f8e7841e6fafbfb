"""Session and AsyncSession: a blocking and an asyncio handle on one sandbox.

docs/reference/sessions.md is their manual.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Mapping
from datetime import datetime
from typing import Any, NoReturn, TypeVar

from importgate._call import Call
from importgate._callbacks import Callbacks, with_callbacks, with_callbacks_async
from importgate._functions import Functions, fixed_functions
from importgate._handle import Handle, client_of
from importgate._options import RunOptions
from importgate._record import Isolation
from importgate._result import Result
from importgate._session_client import SessionClient
from importgate._session_protocol import Listing
from importgate._threads import in_thread

Self = TypeVar("Self", bound="_BaseSession")


class _BaseSession(Handle[SessionClient]):
    def __init__(self, client: SessionClient) -> None:
        """Not for callers: a gate's `session` and `attach` make these."""
        self._client = client

    @property
    def id(self) -> str:
        """The argument for a gate's `attach`."""
        return self._client.info.id

    @property
    def isolation(self) -> Isolation:
        return self._client.info.isolation

    @property
    def shell(self) -> bool:
        """Whether the session's policies allow `run_command`."""
        return self._client.info.shell

    @property
    def expires_at(self) -> datetime:
        """The end of the session's lifetime. An idle session ends sooner."""
        return self._client.info.expires_at

    def _with_own(self, functions: Functions | None) -> Functions:
        return {**self._client.functions, **fixed_functions(functions)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}, isolation={self.isolation!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a session cannot be pickled: pass its id, and attach to that")


class Session(_BaseSession):
    """One sandbox whose Python variables and files persist. Safe to share between threads."""

    def run(
        self,
        code: str,
        *,
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Scans a cell, then refuses it or runs it, at most once. Only misuse raises.

        `functions` are for this cell, besides those that the session was opened with.
        """
        callbacks = Callbacks(cancel, on_output, self._with_own(functions), self.id)
        options = RunOptions(
            function_names=tuple(callbacks.functions),
            files=files,
            artifact_paths=artifact_paths,
            stdin=stdin,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
        )
        return with_callbacks(lambda call: self._client.run(call, code, options), callbacks)

    def run_command(
        self,
        command: str,
        *,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Runs `sh -c`, unscanned. It is refused unless the policy has `shell = true`."""
        options = RunOptions(
            artifact_paths=artifact_paths,
            stdin=stdin,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
        )
        return with_callbacks(
            lambda call: self._client.run_command(call, command, cwd, options),
            Callbacks(cancel, on_output),
        )

    def read_file(self, path: str) -> bytes:
        """Raises FileNotFoundError if it is absent, and another OSError if it cannot be read."""
        return self._client.read_file(Call(), path)

    def write_file(self, path: str, content: bytes | str, executable: bool = False) -> None:
        """Makes or replaces a file, and the folders above it. Text is written as UTF-8."""
        self._client.write_file(Call(), path, content, executable)

    def upload(self, source: str | os.PathLike[str], path: str | None = None) -> None:
        """Streams a file or a whole folder of this machine to `path`, by default its own name."""
        self._client.upload(Call(), source, path)

    def download(self, path: str, destination: str | os.PathLike[str]) -> None:
        """Streams a file or a whole folder to this machine. No file is left half written."""
        self._client.download(Call(), path, destination)

    def list_files(self, path: str = ".") -> Listing:
        """The files and folders below a folder, the shallowest first."""
        return self._client.list_files(Call(), path)

    def extend(self, lifetime_seconds: float) -> None:
        """Sets how long it lives from now. Raises ValueError past the daemon's most in all."""
        self._client.extend(Call(), lifetime_seconds)

    def close(self) -> None:
        """Destroys the sandbox. It may be called again, also after a GateError."""
        self._client.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Closes the session, unless it was attached to."""
        self._client.leave()


class AsyncSession(_BaseSession):
    """Session for asyncio. Cancelling a task stops its cell or command."""

    async def run(
        self,
        code: str,
        *,
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """As `Session.run`."""
        callbacks = Callbacks(cancel, on_output, self._with_own(functions), self.id)
        options = RunOptions(
            function_names=tuple(callbacks.functions),
            files=files,
            artifact_paths=artifact_paths,
            stdin=stdin,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
        )
        return await with_callbacks_async(
            lambda call: self._client.run(call, code, options), callbacks
        )

    async def run_command(
        self,
        command: str,
        *,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """As `Session.run_command`."""
        options = RunOptions(
            artifact_paths=artifact_paths,
            stdin=stdin,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
        )
        return await with_callbacks_async(
            lambda call: self._client.run_command(call, command, cwd, options),
            Callbacks(cancel, on_output),
        )

    async def read_file(self, path: str) -> bytes:
        """As `Session.read_file`."""
        return await in_thread(lambda call: self._client.read_file(call, path))

    async def write_file(self, path: str, content: bytes | str, executable: bool = False) -> None:
        """As `Session.write_file`."""
        await in_thread(lambda call: self._client.write_file(call, path, content, executable))

    async def upload(self, source: str | os.PathLike[str], path: str | None = None) -> None:
        """As `Session.upload`."""
        await in_thread(lambda call: self._client.upload(call, source, path))

    async def download(self, path: str, destination: str | os.PathLike[str]) -> None:
        """As `Session.download`."""
        await in_thread(lambda call: self._client.download(call, path, destination))

    async def list_files(self, path: str = ".") -> Listing:
        """As `Session.list_files`."""
        return await in_thread(lambda call: self._client.list_files(call, path))

    async def extend(self, lifetime_seconds: float) -> None:
        """As `Session.extend`."""
        await in_thread(lambda call: self._client.extend(call, lifetime_seconds))

    async def close(self) -> None:
        """As `Session.close`. Closing goes on even if the task is cancelled."""
        await in_thread(lambda _: self._client.close())

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(lambda _: self._client.leave())


class PendingSession(Coroutine[Any, Any, AsyncSession]):
    """A session that is opening. Await it, make a task of it, or enter it with `async with`."""

    def __init__(self, opening: Coroutine[Any, Any, AsyncSession]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, AsyncSession]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._opening.throw(*exception)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> AsyncSession:
        self._session = await self._opening
        return self._session

    def __aexit__(self, *exception: object) -> Awaitable[None]:
        return self._session.__aexit__(*exception)


def as_async_session(session: Session | AsyncSession) -> AsyncSession:
    """For an adapter, which accepts either kind of session. Closing either handle closes both."""
    if not isinstance(session, Session | AsyncSession):
        kind = type(session).__name__
        raise TypeError(f"session must be a Session or an AsyncSession, not {kind}")
    return AsyncSession(client_of(session))
