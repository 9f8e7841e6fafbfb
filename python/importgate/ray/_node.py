"""The driver's end of one node's gate."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from importgate._result import Refusal, Result, own_result
from importgate.ray._actor import NodeGate
from importgate.ray._job import Job

Post = Callable[[Callable[[], None]], None]

# For Ray's worker and its runtime environment, and then the daemon.
_START_SECONDS = 300.0
_RESTART_SECONDS = 60.0
# These refusals are about one node. Any other refusal is about the script, and is final.
_REASONS_TO_MOVE_ON = ("capacity", "environment", "isolation", "unsupported")

# Without retries, Ray does not rebuild a lost result by running its task again either.
_ACTOR = ray.remote(num_cpus=0, max_restarts=0, max_task_retries=0, max_concurrency=10_000)(
    NodeGate
)

_log = logging.getLogger("importgate.ray")


class Node:
    """One actor, until it fails. Only the dispatcher's thread uses it: callbacks use `post`."""

    def __init__(
        self, entry: dict[str, Any], most_runs: int, post: Post, requeue: Callable[[Job], None]
    ) -> None:
        self.id: str = entry["NodeID"]
        self.slots = 0
        """How many scripts the node runs at once: 0 while it starts, or after it has failed."""
        self.failure: Refusal | None = None
        self.in_flight: dict[Job, Any] = {}
        self.has_just_answered = False
        self._name = f"node {self.id[:8]} ({entry['NodeManagerAddress']})"
        self._most_runs = most_runs
        self._post = post
        self._requeue = requeue
        self._actor: Any = None
        self._started_at = time.monotonic()
        self._is_pinged = False
        self._restart_at = math.inf

    @property
    def is_starting(self) -> bool:
        return self.failure is None and self.slots == 0

    @property
    def has_room(self) -> bool:
        return len(self.in_flight) < self.slots

    @property
    def is_due_to_restart(self) -> bool:
        return time.monotonic() >= self._restart_at

    def start(self, options: dict[str, Any]) -> None:
        try:
            here = NodeAffinitySchedulingStrategy(self.id, soft=False)
            self._actor = _ACTOR.options(scheduling_strategy=here).remote()
            self._watch(self._actor.open.remote(options), self._opened)
        except Exception as error:
            self.fail(_cause(error))

    def check_start(self) -> None:
        if self.is_starting and time.monotonic() - self._started_at > _START_SECONDS:
            self.fail(f"its gate did not start within {_START_SECONDS:.0f} s")

    def ping(self) -> None:
        if self._is_pinged:
            return
        self._is_pinged = True
        try:
            self._watch(self._actor.ping.remote(), self._pinged)
        except Exception as error:
            self.fail(_cause(error))

    def send(self, job: Job) -> None:
        try:
            self.in_flight[job] = task = self._actor.run.remote(job.script)
        except Exception as error:
            # There is no task: the script could not be pickled, or stored.
            refusal = Refusal("environment", f"Ray did not take the script: {_cause(error)}")
            job.finish(own_result(False, "refused", refusal=refusal))
            return
        self._watch(task, partial(self._answered, job))

    def cancel(self, job: Job) -> None:
        """The job's slot stays taken until the node has answered."""
        job.finish(own_result("unknown", "cancelled"))
        with suppress(Exception):
            ray.cancel(self.in_flight[job])

    def fail(self, why: str, reason: str = "environment") -> None:
        if self.failure is not None:
            return
        self.failure = Refusal(reason, f"{self._name}: {why}")
        _log.warning("importgate cannot use %s", self.failure.message)
        self._restart_at = time.monotonic() + (0 if self.slots else _RESTART_SECONDS)
        self.end(own_result("unknown", "lost", fault=self.failure.message))

    def end(self, result: Result) -> None:
        """Kills the actor, whose daemon and sandboxes follow it. Its runs get this result."""
        self.slots = 0
        actor, self._actor = self._actor, None
        # Ray would start a cluster of its own for a call that came after its shutdown.
        if actor is not None and ray.is_initialized():
            with suppress(Exception):
                ray.kill(actor)
        for job in self.in_flight:
            if job.result is None:
                job.finish(result)
        self.in_flight.clear()

    def ask_to_close(self) -> Future[None] | None:
        with suppress(Exception):
            if self.slots and ray.is_initialized():
                closed: Future[None] = self._actor.close.remote().future()
                return closed
        return None

    def _watch(self, task: Any, then: Callable[[Future[Any]], None]) -> None:
        task.future().add_done_callback(
            lambda done: self._post(partial(self._on_answer, done, then))
        )

    def _on_answer(self, answer: Future[Any], then: Callable[[Future[Any]], None]) -> None:
        if self._actor is None:
            return
        error = answer.exception()
        if isinstance(error, RayActorError):
            self.fail(_cause(error))
            return
        if error is None:
            self.has_just_answered = True
        then(answer)

    def _opened(self, answer: Future[int | Refusal]) -> None:
        if error := answer.exception():
            self.fail(_cause(error))
        elif isinstance(outcome := answer.result(), Refusal):
            self.fail(outcome.message, outcome.reason)
        else:
            self.slots = min(self._most_runs, outcome)

    def _pinged(self, answer: Future[None]) -> None:
        self._is_pinged = False
        if error := answer.exception():
            self.fail(_cause(error))

    def _answered(self, job: Job, answer: Future[Result | list[Result]]) -> None:
        del self.in_flight[job]
        if job.result is not None:
            return
        if error := answer.exception():
            job.finish(own_result("unknown", "lost", fault=f"{self._name}: {_cause(error)}"))
            return
        result = answer.result()
        if isinstance(result, Result) and _allows_moving_on(result):
            job.refusals[self.id] = result
            self._requeue(job)
        else:
            job.finish(result)


def _allows_moving_on(result: Result) -> bool:
    refusal = result.refusal
    return result.ran is False and refusal is not None and refusal.reason in _REASONS_TO_MOVE_ON


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
