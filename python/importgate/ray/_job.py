"""A script on its way to a result, between the caller's thread and the dispatcher's."""

from __future__ import annotations

import threading

from importgate._result import Result
from importgate.ray._script import Batch, Script


class Job:
    def __init__(self, script: Script | Batch) -> None:
        self.script: Script | Batch | None = script
        """None once the job has its result."""
        self.result: Result | list[Result] | None = None
        self._batch_size = len(tuple(script.stdins)) if isinstance(script, Batch) else None
        self.refusals: dict[str, Result] = {}
        """By the ids of the nodes that refused the script."""
        # Not a Future: a KeyboardInterrupt can leave its lock held, and so stop the dispatcher.
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def finish(self, result: Result | list[Result]) -> None:
        """For a batch, one result stands for every input."""
        if self._batch_size is not None and isinstance(result, Result):
            result = [result] * self._batch_size
        self.script, self.result = None, result
        self._unfinished.release()

    def wait(self, seconds: float | None) -> None:
        if self.result is None:
            self._unfinished.acquire(timeout=-1 if seconds is None else seconds)
