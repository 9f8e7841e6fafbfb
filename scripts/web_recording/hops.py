"""Plays each scenario, and tells from what was seen how far its request came."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from unittest import mock

from importgate import Gate
from web_recording.relay import Exchange, Relay, daemon
from web_recording.scenarios import SCENARIOS, Json, Scenario, Turn

Framework = Callable[[Gate, Scenario], Turn]


@contextlib.contextmanager
def watching(owner: type, name: str) -> Iterator[mock.Mock]:
    """The method works as ever, and `called` says whether it was."""
    with mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name)) as method:
        yield method


def record_scenarios(framework: Framework, package: str, file: str) -> None:
    with daemon() as address:
        scenarios = {name: _record(framework, each, address) for name, each in SCENARIOS.items()}
    part = {"with": f"{package} {metadata.version(package)}", "scenarios": scenarios}
    Path(file).write_text(json.dumps(part), "utf-8")


def _record(framework: Framework, scenario: Scenario, daemon_address: str) -> Json:
    with (
        Relay(daemon_address, scenario.loses_answer) as relay,
        Gate(relay.url, minimum_isolation=scenario.floor) as gate,
        watching(Gate, "run") as run,
        watching(Gate, "session") as session,
    ):
        turn = framework(gate, scenario)
    if len(relay.exchanges) > 1:
        raise RuntimeError(f"{scenario.title}: the request was sent more than once")
    exchange = relay.exchanges[0] if relay.exchanges else None

    # A hop is passed once the next has been seen to take over.
    passed = {
        "model": bool(turn.request),
        "framework": turn.adapter_called,
        "adapter": run.called or session.called,
        "client": exchange is not None,
        **_inside_daemon(exchange),
    }
    return {
        "title": scenario.title,
        "request": turn.request,
        "answer": turn.answer,
        "hops_passed": [hop for hop, was_passed in passed.items() if was_passed],
        "stopped_at": next((hop for hop, was_passed in passed.items() if not was_passed), None),
        "ran": _ran(turn, exchange),
    }


def _inside_daemon(exchange: Exchange | None) -> dict[str, bool]:
    if exchange is None:
        return {}
    answer = exchange.answer
    # The daemon runs the scan, and may refuse a request before it does.
    if answer.get("report") is None:
        return {"daemon": False}
    return {
        "daemon": True,
        "scan": answer["report"]["verdict"] == "allowed",
        "sandbox": answer["status"] in ("completed", "failed"),
    }


def _ran(turn: Turn, exchange: Exchange | None) -> object:
    """What the caller was told, which must not contradict the daemon."""
    happened = exchange.answer.get("ran", False) if exchange else False
    told = turn.answer.get("ran", False) if isinstance(turn.answer, dict) else False
    expected = "unknown" if exchange and not exchange.delivered else happened
    if told != expected:
        raise RuntimeError(f"`ran` should be {expected!r}, but the answer is {turn.answer!r}")
    return told
