"""The blocking core that Gate and AsyncGate share."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from importgate._address import expect_safe_for, parse_url
from importgate._batch import (
    BatchAnswer,
    Stdins,
    contents_of,
    listed_inputs,
    next_request_size,
    verified_batch,
)
from importgate._call import Call
from importgate._description import Description
from importgate._dial import Dialer
from importgate._endpoint import Endpoint, RemoteDaemon
from importgate._errors import GateError
from importgate._failures import Cancelled, Lost, NotRun
from importgate._fleet import Fleet
from importgate._options import GateOptions, RunOptions
from importgate._policy_source import FixedPolicy, PolicySource, fix_policy, request_policy
from importgate._record import ISOLATIONS, Isolation
from importgate._report import Report
from importgate._request import (
    Request,
    batch_request,
    check_request,
    expect,
    expect_isolation,
    run_request,
)
from importgate._result import Refusal, Result, own_result
from importgate._verify import Scan, verified_result, verified_scan

if TYPE_CHECKING:
    from importgate._private_daemon import PrivateDaemon

T = TypeVar("T")

# These refusals are about one daemon. Any other refusal is about the request, and is final.
_REASONS_TO_MOVE_ON = ("capacity", "environment", "isolation")

_fleets: weakref.WeakSet[Fleet] = weakref.WeakSet()


class Client:
    def __init__(self, options: GateOptions) -> None:
        self.floor = expect_isolation(options.minimum_isolation)
        self.urls: tuple[str, ...] = ()
        self._policy: FixedPolicy | None = None
        self._private: PrivateDaemon | None = None
        self._has_mounts_to_check = bool(options.mounts)
        if options.url is None:
            self._private = _private_daemon(options)
            endpoints = [Endpoint(self._private, None, warns_of_mounts=True)]
        else:
            daemons = _remote_daemons(options.url, options)
            self.urls = tuple(daemon.address.url for daemon in daemons)
            self._policy = None if options.policy is None else request_policy(options.policy)
            endpoints = [Endpoint(daemon, options.token) for daemon in daemons]
        self.fleet = Fleet(endpoints)
        _fleets.add(self.fleet)
        # At garbage collection, or at exit.
        weakref.finalize(self, self.fleet.close)

    def start(self, call: Call) -> None:
        """Waits for a private daemon. Where there is no program, each run is refused instead."""
        if self._private is None or not self._private.is_possible():
            return
        try:
            with self.fleet.admit(call):
                self._private.start(call)
        except OSError as error:
            raise GateError(f"the private daemon did not start: {error}") from None
        except (NotRun, Cancelled) as failure:
            raise gate_error(failure) from None
        if self._has_mounts_to_check:
            self._has_mounts_to_check = False
            # The first description brings any warning.
            self.describe(call)

    def run(self, call: Call, code: str, options: RunOptions) -> Result:
        def ask() -> Result:
            policy = self.policy_with(options.policy)
            request = run_request(code, options, policy, self.floor_with(options.minimum_isolation))
            return self.on_any(call, lambda endpoint: endpoint.ask(request, verified_result, call))

        return result_of(call, ask)

    def run_each(self, call: Call, code: str, stdins: Stdins, options: RunOptions) -> list[Result]:
        given = listed_inputs(stdins)
        try:
            policy = self.policy_with(options.policy)
            run = run_request(code, options, policy, self.floor_with(options.minimum_isolation))
            inputs = contents_of(given)
        except NotRun as failure:
            return [own_result(False, "refused", refusal=failure.refusal)] * len(given)
        results: list[Result] = []
        while count := next_request_size(run, inputs, len(results)):
            request = batch_request(run, inputs[len(results) : len(results) + count])
            try:
                answer = self._ask_for_batch(call, request)
            except OSError as error:
                # One of the caller's files cannot be read. Raising would lose the results so far.
                if not results:
                    raise
                answer = own_result(False, "refused", refusal=Refusal("request", str(error)))
            results += answer.results if isinstance(answer, BatchAnswer) else [answer] * count
        return results

    def _ask_for_batch(self, call: Call, request: Request) -> BatchAnswer | Result:
        call.dispatched = False
        return result_of(
            call, lambda: self.on_any(call, lambda end: end.ask(request, verified_batch, call))
        )

    def check(self, call: Call, code: str, options: RunOptions) -> Report:
        try:
            request = check_request(code, options, self.policy_with(options.policy))
            scan = self.on_any(call, lambda endpoint: endpoint.ask(request, verified_scan, call))
        except (NotRun, Cancelled) as failure:
            raise gate_error(failure) from None
        if isinstance(scan, Scan):
            return scan.report
        message = scan.refusal.message if scan.refusal else "the daemon stopped the scan"
        raise GateError(message, scan.refusal)

    def describe(self, call: Call) -> Description:
        try:
            return self.on_any(call, lambda endpoint: endpoint.describe(call))
        except (NotRun, Cancelled) as failure:
            raise gate_error(failure) from None

    def url(self) -> str | tuple[str, ...]:
        if self._private is None:
            return self.urls if len(self.urls) > 1 else self.urls[0]
        if (url := self._private.url) is None:
            raise GateError("the private daemon is not running")
        return url

    def has_stopped_its_daemon(self) -> bool:
        return self._private is not None and self._private.is_closed

    def floor_with(self, minimum_isolation: Isolation | None) -> Isolation:
        if minimum_isolation is None:
            return self.floor
        return max(self.floor, expect_isolation(minimum_isolation), key=ISOLATIONS.index)

    def policy_with(self, policy: PolicySource | None) -> FixedPolicy | None:
        if policy is None:
            return self._policy
        field = request_policy(policy)
        if self._policy is not None and field != self._policy:
            raise ValueError(
                "a request holds one policy, and this remote gate already sends its own: "
                "give it to the gate or to the call, not to both"
            )
        return field

    def on_any(self, call: Call, ask: Callable[[Endpoint], T]) -> T:
        """Tries each daemon at most once, and the next only if certainly nothing ran."""
        tried: list[Endpoint] = []
        refusals: list[T] = []
        failures: list[Refusal] = []
        with self.fleet.admit(call):
            while len(tried) < self.fleet.size:
                try:
                    with self.fleet.choose(tried) as endpoint:
                        answer = ask(endpoint)
                except NotRun as failure:
                    failures.append(failure.refusal)
                    continue
                if not _allows_moving_on(answer):
                    return answer
                refusals.append(answer)
        # A daemon's refusal tells the caller most, and a failure to connect tells least.
        if refusals:
            return refusals[0]
        clearest = min(failures, key=lambda failure: failure.reason == "environment")
        raise NotRun(clearest.reason, clearest.message)


def _allows_moving_on(answer: object) -> bool:
    refusal = answer.refusal if isinstance(answer, Result) else None
    return refusal is not None and refusal.reason in _REASONS_TO_MOVE_ON


def result_of(call: Call, ask: Callable[[], T]) -> T | Result:
    """The daemon's result, or else a result that the client makes for the failure."""
    try:
        return ask()
    except NotRun as failure:
        return own_result(False, "refused", refusal=failure.refusal)
    except Lost as lost:
        return own_result("unknown", "lost", fault=str(lost))
    except Cancelled:
        return own_result("unknown" if call.dispatched else False, "cancelled")


def gate_error(failure: NotRun | Lost | Cancelled) -> GateError:
    if isinstance(failure, Cancelled):
        return GateError("the gate is closed")
    return GateError(str(failure), failure.refusal if isinstance(failure, NotRun) else None)


def _remote_daemons(url: str | Sequence[str], options: GateOptions) -> list[RemoteDaemon]:
    private = {
        "python": options.python,
        "node_modules": options.node_modules,
        "pool_memory_bytes": options.pool_memory_bytes,
        "mounts": options.mounts or None,
        **options.limits,
    }
    for name, value in private.items():
        if value is not None:
            raise ValueError(f"{name} is for a private daemon: a remote one has its own")
    token, ca_file = options.token, options.ca_file
    expect("url", url, str, Sequence)
    addresses = [parse_url(each) for each in ([url] if isinstance(url, str) else url)]
    if not addresses:
        raise ValueError("url is an empty list")
    if token is not None:
        for address in addresses:
            expect_safe_for(token, address)
    if ca_file is not None and not any(address.tls for address in addresses):
        raise ValueError("ca_file needs an https:// url")
    dialer = Dialer(ca_file)
    return [RemoteDaemon(address, dialer) for address in dict.fromkeys(addresses)]


def _private_daemon(options: GateOptions) -> PrivateDaemon:
    if options.token is not None or options.ca_file is not None:
        raise ValueError("token and ca_file need a url")
    # A remote client loads neither the binding nor what starts processes.
    from importgate._core import require_secrets
    from importgate._policy_cache import load_policy
    from importgate._private_daemon import PrivateDaemon

    fixed = None if options.policy is None else fix_policy(options.policy)
    if fixed is not None:
        # The daemon reads the policy with the same code, but could not raise PolicyError.
        require_secrets(load_policy(fixed, "python", (), ()))
    return PrivateDaemon(fixed, options)


def _after_fork() -> None:
    for fleet in _fleets:
        fleet.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
