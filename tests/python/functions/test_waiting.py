"""Time, turns and endings, while a script waits for a function."""

import asyncio
import contextvars
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.daemon import NO_POOLS, create_token
from support.program import PATIENCE, wait_until

from importgate import AsyncGate, GateError


class Stop(BaseException):
    pass


def stop():
    raise Stop


def test_the_clock_stands_still_while_a_function_runs(each_gate):
    """Past the timeout, and past the gate's own grace of three seconds."""
    functions = {"wait": lambda: time.sleep(6.5)}
    with each_gate.session(functions=functions) as session, ThreadPoolExecutor() as pool:
        session.run("1")
        cell = pool.submit(session.run, "wait()", timeout_seconds=2)
        run = each_gate.run("wait()", functions=functions, timeout_seconds=2)
        assert (run.status, cell.result().status) == ("completed", "completed")


def test_the_clock_runs_again_after_a_call_and_the_cpu_limit_never_stops(gate):
    released = threading.Event()
    functions = {"quick": int, "hold": lambda: released.wait(PATIENCE)}
    after = gate.run(
        "import time; quick(); time.sleep(600)", functions=functions, timeout_seconds=1
    )
    assert (after.status, after.record.limit_reached) == ("timed_out", "timeout")

    code = "import threading\nthreading.Thread(target=hold).start()\nwhile True: pass"

    async def spin():
        # With a Gate, `run` would wait for the function on its own thread.
        return await AsyncGate(gate.url, minimum_isolation="container").run(
            code, functions=functions, cpu_seconds=0.5
        )

    assert asyncio.run(spin()).record.limit_reached == "cpu"
    released.set()


def test_a_call_that_the_script_itself_holds_up_stops_no_clock(gate):
    code = """import socket, time
stalled, behind = (socket.socket(socket.AF_UNIX) for _ in range(2))
for channel in stalled, behind:
    channel.connect("/dev/shm/.importgate-functions")
    channel.sendall(bytes(100_000))
    time.sleep(0.2)
behind.shutdown(socket.SHUT_WR)
time.sleep(20)"""
    assert gate.run(code, functions={"f": int}, timeout_seconds=1).status == "timed_out"


def test_the_wait_has_a_cap_and_an_async_function_is_then_cancelled(gate_to):
    cancelled = threading.Event()

    async def for_ever():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    gate = gate_to(max_call_wait_seconds=0.5, max_calls=1, pool_memory_bytes=0)
    result = gate.run("for_ever()", functions={"for_ever": for_ever}, timeout_seconds=2)
    assert (result.status, result.record.limit_reached) == ("timed_out", "timeout")
    assert [(c.outcome, c.answer_sha256) for c in result.record.calls] == [("unanswered", None)]
    assert cancelled.wait(PATIENCE)
    assert "may make 1 calls" in gate.run("f(); f()", functions={"f": int}).stderr


def test_functions_use_the_gate_though_it_has_one_turn(gate_to):
    gate = gate_to(concurrency=1, queue_wait_seconds=PATIENCE)

    def countdown(n):
        code = f"print(countdown({n - 1}) + 1)" if n else "print(0)"
        return int(gate.run(code, functions={"countdown": countdown}).stdout)

    async def in_a_session():
        with gate.session(functions={"countdown": countdown, "inner": inner}) as session:
            return session.run("countdown(1) + inner()").value

    async def inner():
        return 1

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(countdown, [2] * 4)) == [2] * 4
    assert gate.run("print(outer())", functions={"outer": in_a_session}).stdout == "2\n"


def test_past_the_room_for_waiting_a_nested_run_is_refused_and_nothing_hangs(gate_to):
    gate = gate_to(concurrency=1, max_sessions=1, queue_wait_seconds=2, pool_memory_bytes=0)
    reasons = []

    def deeper():
        if refusal := gate.run("deeper()", functions={"deeper": deeper}).refusal:
            reasons.append(refusal.reason)

    deeper()
    assert reasons == ["capacity"]


def test_a_function_cannot_use_the_session_that_waits_for_it(gate):
    with gate.session() as session:

        def nested():
            with pytest.raises(GateError, match="whose cell waits for it"):
                session.read_file("a")
            return session.run("1").refusal.message

        assert (
            "whose cell waits for it" in session.run("nested()", functions={"nested": nested}).value
        )
        assert session.run("1").value == "1"


def test_an_async_gate_runs_async_functions_on_the_callers_loop(daemon):
    user = contextvars.ContextVar("user")

    async def main():
        loop, meeting, output = asyncio.get_running_loop(), asyncio.Queue(), []
        user.set("ada")

        async def take():
            return await meeting.get(), asyncio.get_running_loop() is loop, user.get()

        def blocking():
            return threading.current_thread() is threading.main_thread(), user.get()

        functions = {"take": take, "give": meeting.put, "blocking": blocking}
        code = """from concurrent.futures import ThreadPoolExecutor
taken = ThreadPoolExecutor().submit(take)
give(7)
print(taken.result(), blocking())"""
        async with AsyncGate(daemon.url, minimum_isolation="container") as gate:
            run = await gate.run(code, functions=functions, on_output=lambda _, t: output.append(t))
            async with gate.session(functions=functions) as session:
                cell = await session.run(code)
            with pytest.raises(Stop):
                await gate.run("stop()", functions={"stop": stop})
        return run.stdout, cell.stdout, "".join(output)

    assert asyncio.run(main()) == ("[7, True, 'ada'] [False, 'ada']\n",) * 3


def test_a_gate_keeps_one_loop_for_async_functions(gate):
    loops = set()

    async def note():
        loops.add(asyncio.get_running_loop())

    for _ in range(2):
        assert gate.run("note()", functions={"note": note}).status == "completed"
    assert len(loops) == 1


def test_what_is_no_exception_stops_the_run_and_is_raised(gate, daemon):
    async def interrupt():
        raise KeyboardInterrupt

    made = []
    code = "try: f()\nexcept BaseException: pass\nnote(1)"
    for function, error in (stop, Stop), (interrupt, KeyboardInterrupt):
        with pytest.raises(error):
            gate.run(code, functions={"f": function, "note": made.append})
    assert made == []


def test_a_caller_that_goes_away_stops_the_run(serve, gate_to):
    daemon = serve(*NO_POOLS)
    cancel = threading.Event()

    def leave():
        cancel.set()
        wait_until(
            lambda: any("status" in e for e in daemon.events("request")), "the run has ended"
        )

    result = gate_to(daemon.url).run("leave()", functions={"leave": leave}, cancel=cancel)
    assert result.status == "cancelled"
    assert next(e["status"] for e in daemon.events("request") if "status" in e) == "cancelled"
    wait_until(lambda: daemon.metric("importgate_requests_active") == 0, "its turn is free")


def test_a_cell_that_ends_first_leaves_its_call_an_error(gate):
    called, released = threading.Event(), threading.Event()

    async def hold():
        called.set()
        await asyncio.to_thread(released.wait, PATIENCE)

    functions = {"hold": hold, "await_call": lambda: called.wait(PATIENCE)}
    with gate.session(functions=functions) as session:
        first = session.run(
            "from concurrent.futures import ThreadPoolExecutor\n"
            "held = ThreadPoolExecutor().submit(hold); await_call()"
        )
        released.set()
        assert {c.name: c.outcome for c in first.record.calls}["hold"] == "unanswered"
        assert "ended before the function did" in session.run("str(held.exception())").value


def test_a_draining_daemon_and_a_busy_token_still_take_answers(serve, gate_to, tmp_path):
    token = create_token(tmp_path / "tokens.toml", "one", "--concurrency", 1)
    daemon = serve("--tokens", tmp_path / "tokens.toml", "--drain-timeout", 300, *NO_POOLS)

    def drain():
        daemon.process.send_signal(signal.SIGTERM)
        return bool(wait_until(lambda: daemon.events("draining"), "it drains"))

    result = gate_to(daemon.url, token=token).run(
        "print(drain(), more())", functions={"drain": drain, "more": int}
    )
    assert result.stdout == "True 0\n"
    assert daemon.process.wait(PATIENCE) == 0
