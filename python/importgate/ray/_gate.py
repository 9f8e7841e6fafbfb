"""RayGate: the caller's end of a cluster's gates."""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar, overload

import ray

from importgate._errors import GateError
from importgate._gate import AsyncGate
from importgate._policy_source import PolicySource
from importgate._record import Isolation
from importgate._request import expect, expect_positive
from importgate._result import Result, own_result
from importgate.ray._dispatcher import Dispatcher
from importgate.ray._job import Job
from importgate.ray._policy_files import portable_policy
from importgate.ray._script import Batch, Script, as_script

Self = TypeVar("Self", bound="RayGate")

_READ_AHEAD_FOR_EACH_SLOT = 32
_CANCEL_POLL_SECONDS = 0.02


class RayGate:
    """A private gate on each node of a Ray cluster. Safe to share between threads."""

    def __init__(
        self,
        *,
        policy: PolicySource | None = None,
        minimum_isolation: Isolation = "kernel",
        python: str | os.PathLike[str] | None = None,
        node_modules: str | os.PathLike[str] | None = None,
        pool_memory_bytes: int | None = None,
        mounts: Mapping[str, str | os.PathLike[str]] | None = None,
        processes: int | None = None,
        max_output_bytes: int | None = None,
        resource: str = "CPU",
    ) -> None:
        """Starts the gates, and waits for them. Raises GateError if no node can run scripts.

        A node runs as many scripts at once as it has of `resource`. The other arguments are those
        of a private `Gate`: a `policy` file is read here, and `python`, `node_modules` and
        `mounts` are paths on the nodes.
        """
        expect("resource", resource, str)
        options: dict[str, Any] = {
            "minimum_isolation": minimum_isolation,
            "python": None if python is None else os.fspath(python),
            "node_modules": None if node_modules is None else os.fspath(node_modules),
            "pool_memory_bytes": pool_memory_bytes,
            "mounts": mounts,
            "processes": processes,
            "max_output_bytes": max_output_bytes,
        }
        # This checks the arguments, and starts nothing.
        AsyncGate(policy=policy, **options)
        options["mounts"] = {name: os.fspath(path) for name, path in (mounts or {}).items()}
        options["policy"] = None if policy is None else portable_policy(policy)
        if not ray.is_initialized():
            raise GateError("Ray is not running: call ray.init() first")
        self._process = os.getpid()
        self._dispatcher = Dispatcher(resource, options)
        # Garbage may be collected on any thread, so the finalizer must not block.
        weakref.finalize(self, self._dispatcher.ask_to_close)
        try:
            if refusal := self._dispatcher.started.result():
                raise GateError(refusal.message, refusal)
        except BaseException:
            self.close()
            raise

    @overload
    def map(
        self,
        scripts: Iterable[str | Script],
        *,
        read_ahead: int | None = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Result, None, None]: ...

    @overload
    def map(
        self,
        scripts: Iterable[Batch],
        *,
        read_ahead: int | None = None,
        cancel: threading.Event | None = None,
    ) -> Generator[list[Result], None, None]: ...

    def map(
        self,
        scripts: Iterable[str | Script | Batch],
        *,
        read_ahead: int | None = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Result | list[Result], None, None]:
        """Runs each script at most once, and yields one result for each, in their order.

        For a `Batch` it yields a list, with a result for each input.

        It begins at the first `next`, and takes at most `read_ahead` scripts more than it has
        yielded results. Setting `cancel`, or closing the generator, stops its runs.
        """
        if isinstance(scripts, str | bytes | Mapping) or not isinstance(scripts, Iterable):
            raise TypeError(f"scripts must be a list or the like, not {type(scripts).__name__}")
        if read_ahead is not None:
            expect_positive("read_ahead", read_ahead, int)
        if cancel is not None and not callable(getattr(cancel, "is_set", None)):
            expect("cancel", cancel, threading.Event)
        if os.getpid() != self._process:
            raise GateError("Ray cannot be used in a forked child")
        if self._dispatcher.is_closed:
            raise GateError("the gate is closed")
        return self._results(iter(scripts), read_ahead, cancel)

    def run_each(
        self,
        script: str | Script,
        *,
        stdins: Iterable[bytes | str | os.PathLike[str]],
        cancel: threading.Event | None = None,
    ) -> list[Result]:
        """As `Gate.run_each`, on one node. To keep every node busy, pass batches to `map`."""
        [results] = self.map([Batch(script, stdins=stdins)], cancel=cancel)
        return results

    def _results(
        self,
        scripts: Iterator[str | Script | Batch],
        read_ahead: int | None,
        cancel: threading.Event | None,
    ) -> Generator[Result | list[Result], None, None]:
        dispatcher = self._dispatcher
        jobs: deque[Job] = deque()
        is_reading, is_cancelled = True, False
        input_error: Exception | None = None
        try:
            while is_reading or jobs:
                most = read_ahead or _READ_AHEAD_FOR_EACH_SLOT * max(1, dispatcher.slots)
                job = None
                if is_reading and len(jobs) < most:
                    try:
                        item = next(scripts)
                        job = Job(item if isinstance(item, Batch) else as_script(item))
                    except StopIteration:
                        is_reading = False
                    except Exception as error:
                        # Earlier scripts may have run, so their results come first.
                        is_reading, input_error = False, error
                else:
                    jobs[0].wait(None if cancel is None else _CANCEL_POLL_SECONDS)
                if not is_cancelled and cancel is not None and cancel.is_set():
                    is_cancelled = True
                    dispatcher.cancel(jobs)
                if job is not None:
                    jobs.append(job)
                    if is_cancelled:
                        job.finish(own_result(False, "cancelled"))
                    else:
                        dispatcher.submit(job)
                if jobs and (result := jobs[0].result) is not None:
                    jobs.popleft()
                    yield result
        finally:
            dispatcher.cancel(jobs)
        if input_error is not None:
            raise input_error

    def close(self) -> None:
        """Cancels every `map`, and stops the gates. Ray goes on. It may be called twice."""
        self._dispatcher.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a RayGate cannot be pickled: make it in the process that uses it")
