"""What the client makes of sessions: its asyncio classes, and several daemons."""

import asyncio
import copy
import pickle
import threading

import pytest
from support.daemon import NO_POOLS
from support.program import PATIENCE
from support.sessions import leaving_no_session, value_of

from importgate import AsyncGate, GateError, SessionEndedError


def test_a_session_outlives_a_remote_gate_and_can_still_be_closed(gate, gate_to, daemon):
    opener = gate_to(daemon.url)
    with leaving_no_session(daemon), opener.session() as session:
        opener.close()
        with pytest.raises(GateError, match="closed"):
            session.run("1")
        assert value_of(gate.attach(session.id), "1") == "1"


def test_attach_holds_a_session_to_the_gates_floor(gate, gate_to, daemon):
    with gate.session() as session, pytest.raises(GateError) as raised:
        gate_to(daemon.url, minimum_isolation="kernel").attach(session.id)
    assert raised.value.refusal.reason == "isolation"
    with pytest.raises(ValueError, match="hexadecimal"):
        gate.attach("../runs")


def test_with_several_urls_a_session_stays_with_its_daemon(gate_to, proxy, strict_daemon):
    gate = gate_to([proxy.url, strict_daemon.url])
    with gate.session() as first, gate.session() as second:
        assert (first.shell, second.shell) == (True, False)
        for session in first, second:
            session.run(f"name = '{session.id}'")
            attached = gate_to(gate.url).attach(session.id)
            assert value_of(session, "name") == value_of(attached, "name") == repr(session.id)
        with pytest.raises(SessionEndedError):
            gate.attach("0" * 32)
        # A daemon that does not answer may still have it.
        proxy.faults[f"/v1/sessions/{first.id}"] = lambda exchange: exchange.hang_up()
        with pytest.raises(GateError) as raised:
            gate.attach(first.id)
        assert not isinstance(raised.value, SessionEndedError)
        proxy.faults.clear()


def test_sessions_are_listed_and_extended(serve, gate_to, strict_daemon):
    gate = gate_to([serve(*NO_POOLS).url, strict_daemon.url])
    before = {each.id for each in gate.sessions()}
    with gate.session(lifetime_seconds=100) as first, gate.session(lifetime_seconds=200) as second:
        first.extend(3000)
        assert first.expires_at > second.expires_at
        listed = [(each.id, each.expires_at) for each in gate.sessions() if each.id not in before]
        assert listed == [(each.id, each.expires_at) for each in (second, first)]
        for seconds in 3600, 3601:
            with pytest.raises(ValueError, match="3600"):
                first.extend(seconds)
    assert {each.id for each in gate.sessions()} == before
    with pytest.raises(SessionEndedError):
        first.extend(1)


def test_a_cell_takes_inputs_and_is_heard_until_its_session_is_closed(session):
    code = "import os, sys, time; print(input(), sys.argv[1:], os.environ['A']); time.sleep(280)"
    given = {"stdin": "in", "args": ["x"], "env": {"A": "a"}, "timeout_seconds": 290}
    heard = []

    def listen(stream, text):
        heard.append(text)
        if text.endswith("\n"):
            session.close()

    result = session.run(code, **given, cpu_seconds=30, on_output=listen)
    assert result.stdout == "".join(heard) == "in ['x'] a\n"
    assert (result.status, result.record.limits.cpu_ms) == ("cancelled", 30_000)


def test_the_async_classes(gate, daemon):
    blocking = gate

    async def main(gate):
        async with gate.session() as session:
            await session.write_file("a", "1")
            async with gate.attach(session.id) as attached:
                assert (await attached.run_command("cp a b")).status == "completed"
            assert await session.read_file("b") == b"1"
            assert len((await session.list_files()).entries) == 2
            await session.extend(1000)
            assert session.id in [each.id for each in await gate.sessions()]
            assert value_of(blocking.attach(session.id), "2") == "2"
            assert copy.deepcopy(session) is session
            with pytest.raises(TypeError, match="attach"):
                pickle.dumps(session)
        assert (await attached.run("1")).session_ended
        await (await gate.session()).close()
        await gate.close()

    with leaving_no_session(daemon):
        asyncio.run(main(AsyncGate(daemon.url, minimum_isolation="container")))


def test_a_cancelled_open_leaves_no_sandbox(proxy, daemon):
    gate = AsyncGate(proxy.url, minimum_isolation="container")
    opened, cancelled = threading.Event(), threading.Event()

    def hold_the_answer(exchange):
        answer = exchange.forward()
        opened.set()
        cancelled.wait(PATIENCE)
        exchange.reply(answer.status, answer.body)

    async def main():
        task = asyncio.create_task(gate.session())
        assert await asyncio.to_thread(opened.wait, PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    proxy.faults["/v1/sessions"] = hold_the_answer
    with leaving_no_session(daemon):
        asyncio.run(main())
        cancelled.set()
