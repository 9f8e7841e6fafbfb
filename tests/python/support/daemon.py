import http.client
import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from support.openapi import check_answer
from support.program import PATIENCE, PROGRAM, importgate, wait_until

# For a test that takes every process below the daemon for its own run's.
NO_POOLS = ("--pool-memory", "0")


def create_token(tokens, name, *arguments):
    created = importgate("token", "create", name, "--tokens", tokens, *arguments)
    assert created.returncode == 0, created.stderr
    return created.stdout.strip()


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def events(self):
        return [json.loads(line) for line in self.body.split(b"\n")[:-1]]

    @property
    def json(self):
        """The fields that come with the record, wherever this kind of answer has them."""
        if self.headers.get_content_type() == "application/x-ndjson":
            return self.events[-1]["result"]
        return json.loads(self.headers.get("Importgate-Answer") or self.body)


class Daemon:
    """A real `importgate serve`. By default on a free loopback port, and the container tier."""

    def __init__(self, folder, *arguments, program=PROGRAM, launcher=(), **popen_options):
        arguments = [str(argument) for argument in arguments]
        usual = {
            "--listen": "127.0.0.1:0",
            "--min-isolation": "container",
            "--python": sys.executable,
        }
        for flag, value in usual.items():
            if flag not in arguments:
                arguments += [flag, value]
        self.log_path = folder / "daemon.log"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*launcher, program, "serve", *arguments], stderr=log, **popen_options
            )
        try:
            self.urls = wait_until(self._ready_urls, "the daemon is ready")
        except BaseException:
            self.kill()
            raise
        self.url = self.urls[0]

    def _ready_urls(self):
        assert self.process.poll() is None, self.log_path.read_text()
        return next((event["urls"] for event in self.events("ready")), None)

    def events(self, name=None):
        lines = self.log_path.read_text().split("\n")[:-1]
        events = [json.loads(line) for line in lines if line.startswith("{")]
        return [event for event in events if name in (None, event["event"])]

    def socket(self):
        """A plain connection to the first listener."""
        if self.url.startswith("unix:"):
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(PATIENCE)
            connection.connect(self.url.removeprefix("unix:"))
            return connection
        address = urlsplit(self.url)
        return socket.create_connection((address.hostname, address.port), PATIENCE)

    def connect(self):
        connection = http.client.HTTPConnection("localhost")
        connection.sock = self.socket()
        return connection

    def request(self, method, path, body=None, *, token=None, headers=None):
        """Every answer is held to the OpenAPI file, and its record's digests are checked."""
        sent = {"Content-Type": "application/json"} if body is not None else {}
        if token is not None:
            sent["Authorization"] = f"Bearer {token}"
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = self.connect()
        try:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        finally:
            connection.close()
        check_answer(method, path, body, answer)
        return answer

    def run(self, code, *, token=None, **fields):
        return self.request("POST", "/v1/runs", {"code": code, **fields}, token=token)

    def metric(self, series, *, token=None):
        """The value of one series, such as `importgate_requests_active`; 0 if it is absent."""
        for line in self.request("GET", "/metrics", token=token).body.decode().splitlines():
            if line.startswith(series + " "):
                return float(line.rpartition(" ")[2])
        return 0

    def settle(self, *, token=None):
        """Waits until its pools start and destroy nothing."""
        wait_until(lambda: not self.metric("importgate_pool_tasks", token=token), "it has settled")

    @contextmanager
    def stopped(self):
        """What a client does meanwhile is never late, however busy the machine is."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def close(self):
        """Ends the daemon in good order, since only a process that exits is checked for leaks."""
        try:
            # The second signal cancels what the first would wait for.
            for number in (signal.SIGTERM, signal.SIGINT):
                self.process.send_signal(number)
            self.process.wait(PATIENCE)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
