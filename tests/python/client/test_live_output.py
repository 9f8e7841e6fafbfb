"""`on_output`."""

import asyncio
import signal
import threading
import time

import pytest
from support.daemon import NO_POOLS
from support.program import wait_until

from importgate import AsyncGate

CANCELLED = 'importgate_runs_total{status="cancelled"}'
# It outlasts every wait here, so its line can only be heard while it runs.
ENDLESS = {"code": "import time; print('first'); time.sleep(280)", "timeout_seconds": 290}
TALK = """
import time
print("é" * 100_000)
time.sleep(0.05)
open(2, "wb", closefd=False).write(b"\\xff.")
print("end", end="")
"""


class Heard(dict):
    def __call__(self, stream, text):
        self[stream] = self.get(stream, "") + text
        self.thread = threading.current_thread()


def test_the_output_adds_up_and_comes_on_the_callers_thread(gate, daemon):
    blocking, plain, awaited = Heard(), Heard(), Heard()

    async def listen(stream, text):
        await asyncio.sleep(0.01)
        awaited(stream, text)

    async def main():
        async with AsyncGate(daemon.url, minimum_isolation="container") as gate:
            return [await gate.run(TALK, on_output=each) for each in (plain, listen)]

    results = gate.run(TALK, on_output=blocking), *asyncio.run(main())
    for heard, result in zip((blocking, plain, awaited), results, strict=True):
        assert heard == {"stdout": "é" * 100_000 + "\nend", "stderr": "\ufffd."}
        assert heard == {"stdout": result.stdout, "stderr": result.stderr}
        assert heard.thread is threading.current_thread()
    assert gate.run("import socket", on_output=pytest.fail).refusal.reason == "policy"


def test_a_callback_that_raises_or_cancels_stops_the_run(gate, daemon):
    before, cancel = daemon.metric(CANCELLED), threading.Event()

    def fail(stream, text):
        raise BrokenPipeError(text)

    with pytest.raises(BrokenPipeError, match="first"):
        gate.run(**ENDLESS, on_output=fail)
    result = gate.run(**ENDLESS, on_output=lambda *_: cancel.set(), cancel=cancel)
    assert (result.ran, result.status) == ("unknown", "cancelled")

    interrupt = threading.Timer(0.05, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            gate.run(**ENDLESS, on_output=lambda _, text: "f" in text and interrupt.start())
    finally:
        signal.signal(signal.SIGINT, usual)

    async def main():
        async with AsyncGate(daemon.url, minimum_isolation="container") as gate:
            with pytest.raises(BrokenPipeError):
                await gate.run(**ENDLESS, on_output=fail)
            task = asyncio.create_task(gate.run(**ENDLESS, on_output=lambda *_: task.cancel()))
            with pytest.raises(asyncio.CancelledError):
                await task
            # Before the gate closes, which would cancel them too.
            wait_until(lambda: daemon.metric(CANCELLED) == before + 5, "all are cancelled")

    asyncio.run(main())


def test_a_slow_callback_holds_nothing_up_and_gets_the_rest_at_once(serve, gate_to, monkeypatch):
    daemon = serve("--max-output", "8M", *NO_POOLS)
    real_clock, texts = time.monotonic, []

    def dawdle(stream, text):
        if not texts:
            wait_until(lambda: threading.active_count() <= threads, "the whole answer is read")
            monkeypatch.setattr(time, "monotonic", lambda: real_clock() + 3600)
        texts.append(text)

    threads = threading.active_count()
    result = gate_to(daemon.url).run("for _ in range(8000): print('x' * 999)", on_output=dawdle)
    assert (result.status, len(result.stdout)) == ("completed", 8_000_000)
    assert "".join(texts) == result.stdout
    assert len(texts) <= 2
