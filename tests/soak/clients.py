"""The clients. Each takes the plan's next step, be it a request or a fault."""

import collections
import hashlib
import json
import socket
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial

from .connection import PATIENCE, Connection, NoAnswer, encode
from .evidence import Exchange
from .plan import Fault

# Or a full disk's refusals, which cost nothing, would use up the plan.
BACK_OFF_SECONDS = 1
# Well within the daemon's own patience with an idle connection.
IDLE_SECONDS = 5


def _answer_call(exchange, event):
    if event["event"] != "call":
        return
    exchange.calls.append(event["arguments"]["args"])
    if event["name"] == "owner":
        value = [exchange.request.number, *event["arguments"]["args"]]
        with Connection(exchange.life.port) as connection:
            connection.send("POST", f"/v1/calls/{event['id']}", encode({"value": value}))
            connection.receive()


class Client:
    def __init__(self, daemon, faults, witness, evidence):
        self._daemon, self._faults, self._witness = daemon, faults, witness
        self._evidence = evidence
        self._connection = self._life = None
        self._last_used = 0

    def work(self, steps):
        try:
            while True:
                try:
                    step = steps.popleft()
                except IndexError:
                    return
                if isinstance(step, Fault):
                    self._faults.inflict(step)
                elif step[0].kind == "open":
                    self._hold_session(*step)
                else:
                    self.exchange(step[0], "POST", "/v1/runs")
        finally:
            self.hang_up()

    def _hold_session(self, opening, *calls):
        opened = self.exchange(opening, "POST", "/v1/sessions")
        if opened.http_status != 201 or not calls:
            return
        path = f"/v1/sessions/{opened.answer['session']['id']}"
        *cells, closing = calls
        for cell in cells:
            ran = self.exchange(cell, "POST", f"{path}/cells")
            ran.session_opened_at = opened.sent_at
            if ran.answer is None or ran.answer["status"] != "completed":
                break
        self.exchange(closing, "DELETE", path)

    def hang_up(self):
        if self._connection and (extra := self._connection.finish()):
            self._evidence.extra_bytes.append(extra)
        self._connection = None

    def _drop(self):
        self._connection.socket.close()
        self._connection = None

    def _connect(self):
        is_stale = time.monotonic() > self._last_used + IDLE_SECONDS
        if self._connection and (
            is_stale or self._life.killed_at or not self._connection.is_reusable
        ):
            self.hang_up()
        while not self._connection:
            self._life = self._daemon.life
            try:
                self._connection = Connection(self._life.port)
            except OSError:
                if not self._life.killed_at:
                    raise

    def exchange(self, request, method, path):
        self._witness.expect(request.number)
        self._connect()
        body = encode(request.fields) if method == "POST" else b""
        exchange = Exchange(request, self._life, hashlib.sha256(body).hexdigest(), time.time())
        try:
            keep_back = int(request.conduct == "cut short")
            has_functions = "functions" in request.fields
            self._connection.send(
                method, path, body, request.nonce, keep_back=keep_back, wants_events=has_functions
            )
            if self._stays_for_the_answer(request):
                exchange.http_status, answer = self._connection.receive(
                    partial(_answer_call, exchange) if has_functions else None
                )
                exchange.answer = json.loads(answer)
        except (OSError, NoAnswer) as error:
            exchange.error = repr(error)
        exchange.ended_at = time.time()
        self._last_used = time.monotonic()
        self._evidence.exchanges.append(exchange)
        if exchange.answer is None:
            self._drop()
        elif request.conduct == "stop sending":
            self.hang_up()
        if exchange.http_status == 503:
            time.sleep(BACK_OFF_SECONDS)
        return exchange

    def _stays_for_the_answer(self, request):
        if request.conduct in ("cut short", "leave at once"):
            return False
        if request.conduct is None or not self._await_start(request):
            return True
        if request.conduct == "kill":
            path = self._witness.folder / str(request.number)
            self._faults.kill_reader_of(path, request.number)
        elif request.conduct == "kill the daemon":
            self._faults.inflict(Fault("daemon", 0))
        elif request.conduct == "stop sending":
            self._connection.socket.shutdown(socket.SHUT_WR)
        return request.conduct != "leave"

    def _await_start(self, request):
        """False if the answer comes first."""
        deadline = time.monotonic() + PATIENCE
        while not self._witness.has_started(request.number):
            if self._connection.has_news(0.03) or time.monotonic() > deadline:
                # With events, output comes before the answer.
                return "functions" in request.fields and self._witness.has_started(request.number)
        return True


def perform(steps, clients, report_progress):
    steps = collections.deque(steps)
    with ThreadPoolExecutor(len(clients)) as threads:
        working = [threads.submit(client.work, steps) for client in clients]
        try:
            while working:
                done, working = wait(working, 30, FIRST_EXCEPTION)
                for client in done:
                    client.result()
                report_progress()
        finally:
            steps.clear()
