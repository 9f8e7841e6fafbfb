"""Gate and AsyncGate: blocking and asyncio handles on one client. See docs/reference/python.md."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NoReturn, TypeVar

from importgate._call import Call
from importgate._callbacks import Callbacks, with_callbacks, with_callbacks_async
from importgate._client import Client
from importgate._description import Description
from importgate._functions import fixed_functions
from importgate._handle import Handle, client_of, handle_on
from importgate._options import GateOptions, RunOptions, SessionOptions
from importgate._policy_source import PolicySource
from importgate._record import Isolation
from importgate._report import Report
from importgate._result import Result
from importgate._session import AsyncSession, PendingSession, Session
from importgate._session_client import SessionClient, attach_session, list_sessions, open_session
from importgate._session_protocol import SessionInfo
from importgate._threads import in_thread, in_thread_or_undone

Self = TypeVar("Self", bound="_BaseGate")


class _BaseGate(Handle[Client]):
    _starts_at_once: bool

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        policy: PolicySource | None = None,
        minimum_isolation: Isolation = "kernel",
        python: str | os.PathLike[str] | None = None,
        node_modules: str | os.PathLike[str] | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        pool_memory_bytes: int | None = None,
        mounts: Mapping[str, str | os.PathLike[str]] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        processes: int | None = None,
        max_output_bytes: int | None = None,
        max_timeout_seconds: float | None = None,
        max_memory_bytes: int | None = None,
        max_disk_bytes: int | None = None,
        background_cpu_seconds: float | None = None,
        max_calls: int | None = None,
        max_call_wait_seconds: float | None = None,
        max_network_connections: int | None = None,
        max_network_requests: int | None = None,
        max_network_traffic_bytes: int | None = None,
        concurrency: int | None = None,
        queue: int | None = None,
        queue_wait_seconds: float | None = None,
        max_sessions: int | None = None,
        max_session_lifetime_seconds: float | None = None,
        max_body_bytes: int | None = None,
        client_timeout_seconds: float | None = None,
        idle_timeout_seconds: float | None = None,
    ) -> None:
        """Uses the daemons at `url`, or with none, a private daemon.

        `policy` is a built-in's name, a path or a mapping. A private daemon takes it as its policy.
        A remote daemon gets it with each request, and applies its own policy too. `python` is the
        interpreter or venv that a private daemon gives to scripts, by default the caller's.
        `node_modules` is the folder of the packages that it gives to JavaScript and TypeScript.
        `ca_file` replaces the system's certificate authorities. `pool_memory_bytes` bounds the
        sandboxes that a private daemon keeps ready: 1 GiB by default, and none with 0.

        `mounts` shows files and folders to a private daemon's scripts, read-only at /data/NAME.
        Each later argument sets that daemon's limit of the same name: see `importgate serve -h`.
        """
        options = GateOptions(
            url=url,
            token=token,
            policy=policy,
            minimum_isolation=minimum_isolation,
            python=python,
            node_modules=node_modules,
            ca_file=ca_file,
            pool_memory_bytes=pool_memory_bytes,
            mounts=mounts,
            limits={
                "timeout_seconds": timeout_seconds,
                "cpu_seconds": cpu_seconds,
                "memory_bytes": memory_bytes,
                "disk_bytes": disk_bytes,
                "processes": processes,
                "max_output_bytes": max_output_bytes,
                "max_timeout_seconds": max_timeout_seconds,
                "max_memory_bytes": max_memory_bytes,
                "max_disk_bytes": max_disk_bytes,
                "background_cpu_seconds": background_cpu_seconds,
                "max_calls": max_calls,
                "max_call_wait_seconds": max_call_wait_seconds,
                "max_network_connections": max_network_connections,
                "max_network_requests": max_network_requests,
                "max_network_traffic_bytes": max_network_traffic_bytes,
                "concurrency": concurrency,
                "queue": queue,
                "queue_wait_seconds": queue_wait_seconds,
                "max_sessions": max_sessions,
                "max_session_lifetime_seconds": max_session_lifetime_seconds,
                "max_body_bytes": max_body_bytes,
                "client_timeout_seconds": client_timeout_seconds,
                "idle_timeout_seconds": idle_timeout_seconds,
            },
        )
        self._client = Client(options)
        if self._starts_at_once:
            self._client.start(Call())

    @classmethod
    def from_env(
        cls: type[Self],
        *,
        policy: PolicySource | None = None,
        minimum_isolation: Isolation = "kernel",
        ca_file: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Uses the daemon at IMPORTGATE_URL, with IMPORTGATE_TOKEN if that is set.

        Commas separate several URLs. With none it raises ValueError, and starts no private daemon.
        """
        urls = os.environ.get("IMPORTGATE_URL", "").strip()
        if not urls:
            raise ValueError(
                "IMPORTGATE_URL is not set: set it, or use Gate() for a private daemon"
            )
        return cls(
            [url.strip() for url in urls.split(",")],
            token=os.environ.get("IMPORTGATE_TOKEN", "").strip() or None,
            policy=policy,
            minimum_isolation=minimum_isolation,
            ca_file=ca_file,
        )

    @property
    def url(self) -> str | tuple[str, ...]:
        """The `url` with which another gate reaches the same daemons, private or remote."""
        if self._starts_at_once:
            self._client.start(Call())
        return self._client.url()

    def __repr__(self) -> str:
        where = ", ".join(self._client.urls) or "private"
        return f"<{type(self).__name__} {where}, minimum_isolation={self._client.floor!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a gate cannot be pickled, as it holds a token or a daemon: "
            "make one in each process, or let a forked child inherit it"
        )


class Gate(_BaseGate):
    """Scans scripts and runs them in fresh sandboxes. Safe to share between threads."""

    _starts_at_once = True

    def run(
        self,
        code: str,
        *,
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Scans the code, then refuses it or runs it, at most once.

        A refusal or a failure of the gate is a result; only misuse raises. `minimum_isolation` and
        `policy` can only tighten. Setting `cancel` ends the call and stops the sandbox.

        In `files` and `stdin`, a `str` is text, and a `Path` names a file of this machine.
        `on_output` is called with "stdout" or "stderr" and the text, as it is written.
        Each of `functions` is a global of the script, and runs in this process when it is called.
        """
        callbacks = Callbacks(cancel, on_output, fixed_functions(functions))
        options = RunOptions(
            language=language,
            files=files,
            artifact_paths=artifact_paths,
            stdin=stdin,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
            function_names=tuple(callbacks.functions),
        )
        return with_callbacks(lambda call: self._client.run(call, code, options), callbacks)

    def run_each(
        self,
        code: str,
        *,
        stdins: Iterable[bytes | str | os.PathLike[str]],
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        cancel: threading.Event | None = None,
    ) -> list[Result]:
        """Runs the code once for each of `stdins`, and gives their results in the same order.

        One scan and one sandbox serve them all. Each input gets a new process, a clean workspace
        with `files`, and limits of its own. The other arguments are those of `run`.
        """
        options = RunOptions(
            language=language,
            files=files,
            artifact_paths=artifact_paths,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
        )
        return with_callbacks(
            lambda call: self._client.run_each(call, code, stdins, options), Callbacks(cancel, None)
        )

    def check(
        self,
        code: str,
        *,
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        policy: PolicySource | None = None,
    ) -> Report:
        """The daemon's scan, as a run would get it. Raises GateError if no daemon scans."""
        options = RunOptions(language=language, files=files, policy=policy)
        return self._client.check(Call(), code, options)

    def describe(self) -> Description:
        """Asks a daemon what can be run there. Raises GateError if no daemon answers."""
        return self._client.describe(Call())

    def session(
        self,
        *,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
    ) -> Session:
        """Opens a sandbox whose Python variables and files persist. Raises GateError if it cannot.

        `minimum_isolation` and `policy` can only tighten. Every cell gets `functions`.
        """
        options = SessionOptions(
            lifetime_seconds=lifetime_seconds,
            idle_seconds=idle_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
            functions=fixed_functions(functions),
        )
        return Session(open_session(self._client, Call(), options))

    def attach(self, session_id: str) -> Session:
        """An open session, with the settings that it was opened with. Leaving `with` keeps it open.

        Raises GateError unless the session meets this gate's minimum isolation, and has its policy.
        """
        return Session(attach_session(self._client, Call(), session_id))

    def sessions(self) -> tuple[SessionInfo, ...]:
        """This caller's open sessions. Raises GateError unless every daemon answers."""
        return list_sessions(self._client, Call())

    def close(self) -> None:
        """Cancels the calls in flight, and stops a private daemon. It may be called twice.

        Sessions on a remote daemon stay open, for others to attach to.
        """
        self._client.fleet.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncGate(_BaseGate):
    """Gate for asyncio. Safe to share between tasks and event loops, none of which it blocks.

    A private daemon starts at `async with`, or else at the first call.
    """

    _starts_at_once = False

    async def run(
        self,
        code: str,
        *,
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        stdin: bytes | str | os.PathLike[str] | None = None,
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        on_output: Callable[[str, str], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """As `Gate.run`. `on_output` may be async, and cancelling the task stops the sandbox."""
        callbacks = Callbacks(cancel, on_output, fixed_functions(functions))
        options = RunOptions(
            language=language,
            files=files,
            artifact_paths=artifact_paths,
            stdin=stdin,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
            function_names=tuple(callbacks.functions),
        )
        return await with_callbacks_async(
            lambda call: self._client.run(call, code, options), callbacks
        )

    async def run_each(
        self,
        code: str,
        *,
        stdins: Iterable[bytes | str | os.PathLike[str]],
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        artifact_paths: Iterable[str] = (),
        args: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        cancel: threading.Event | None = None,
    ) -> list[Result]:
        """As `Gate.run_each`."""
        options = RunOptions(
            language=language,
            files=files,
            artifact_paths=artifact_paths,
            args=args,
            env=env,
            timeout_seconds=timeout_seconds,
            cpu_seconds=cpu_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
        )
        return await with_callbacks_async(
            lambda call: self._client.run_each(call, code, stdins, options), Callbacks(cancel, None)
        )

    async def check(
        self,
        code: str,
        *,
        language: str = "python",
        files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        policy: PolicySource | None = None,
    ) -> Report:
        """As `Gate.check`."""
        options = RunOptions(language=language, files=files, policy=policy)
        return await in_thread(lambda call: self._client.check(call, code, options))

    async def describe(self) -> Description:
        """As `Gate.describe`."""
        return await in_thread(self._client.describe)

    def session(
        self,
        *,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
        minimum_isolation: Isolation | None = None,
        policy: PolicySource | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
    ) -> PendingSession:
        """As `Gate.session`. Await it, or enter it with `async with`."""
        options = SessionOptions(
            lifetime_seconds=lifetime_seconds,
            idle_seconds=idle_seconds,
            memory_bytes=memory_bytes,
            disk_bytes=disk_bytes,
            minimum_isolation=minimum_isolation,
            policy=policy,
            functions=fixed_functions(functions),
        )

        async def opening() -> AsyncSession:
            # Hanging up instead could lose the id of a session that is open already.
            client = await in_thread_or_undone(
                lambda: open_session(self._client, Call(), options), SessionClient.close
            )
            return AsyncSession(client)

        return PendingSession(opening())

    def attach(self, session_id: str) -> PendingSession:
        """As `Gate.attach`. Await it, or enter it with `async with`."""

        async def attaching() -> AsyncSession:
            client = await in_thread(lambda call: attach_session(self._client, call, session_id))
            return AsyncSession(client)

        return PendingSession(attaching())

    async def sessions(self) -> tuple[SessionInfo, ...]:
        """As `Gate.sessions`."""
        return await in_thread(lambda call: list_sessions(self._client, call))

    async def close(self) -> None:
        """As `Gate.close`."""
        self._client.fleet.cancel_all()
        await in_thread(lambda _: self._client.fleet.close())

    async def __aenter__(self: Self) -> Self:
        await in_thread(self._client.start)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def as_sync(gate: Gate | AsyncGate) -> Gate:
    """For an adapter, which accepts either kind of gate. Closing either handle closes both."""
    return handle_on(client_of_gate(gate), Gate)


def as_async(gate: Gate | AsyncGate) -> AsyncGate:
    return handle_on(client_of_gate(gate), AsyncGate)


def client_of_gate(gate: Gate | AsyncGate) -> Client:
    if not isinstance(gate, Gate | AsyncGate):
        raise TypeError(f"gate must be a Gate or an AsyncGate, not {type(gate).__name__}")
    return client_of(gate)


def gate_of(session: Session | AsyncSession) -> AsyncGate:
    """The gate through which the session was opened or attached to."""
    return handle_on(client_of(session).client, AsyncGate)
