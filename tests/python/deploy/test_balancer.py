"""deploy/haproxy.cfg, with only its addresses, paths and user changed, before two real replicas."""

import http.client
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import threading

import pytest
from support.adapters import LONG_SECONDS, SLEEP
from support.audit import openssl
from support.program import PATIENCE, ROOT, importgate, wait_until

from importgate import Gate

HAPROXY = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")


class Site:
    def __init__(self, folder, serve):
        self.folder = folder
        self.certificate, key = folder / "cert.pem", folder / "key.pem"
        names = "subjectAltName=IP:127.0.0.1,DNS:one.internal,DNS:two.internal"
        request = ("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test")
        openssl(*request, "-addext", names, "-out", self.certificate, "-keyout", key)
        (folder / "gate.pem").write_text(self.certificate.read_text() + key.read_text())
        tokens = folder / "tokens.toml"
        self.token = importgate("token", "create", "agent", "--tokens", tokens).stdout.strip()
        flags = ("--tokens", tokens, "--tls-cert", self.certificate, "--tls-key", key)
        self.replicas = [serve(*flags, "--policy", "none", "--drain-timeout", 300) for _ in "12"]

        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        one, two = (replica.url.removeprefix("https://") for replica in self.replicas)
        text = (ROOT / "deploy/haproxy.cfg").read_text()
        for theirs, ours in {
            "    user haproxy\n    unix-bind user haproxy mode 600\n": "",
            ":443": f"fd@{self._listener.fileno()}",
            "10.0.0.1:8750": one,
            "10.0.0.2:8750": two,
            "/etc/haproxy/replicas-ca.pem": self.certificate,
            "/etc/haproxy/": f"{folder}/",
            "/run/haproxy/": f"{folder}/",
        }.items():
            assert text.count(theirs) == 1
            text = text.replace(theirs, str(ours))
        (folder / "haproxy.cfg").write_text(text)
        with (folder / "haproxy.log").open("wb") as log:
            self._balancer = subprocess.Popen(
                [HAPROXY, "-db", "-f", folder / "haproxy.cfg"],
                stderr=log,
                pass_fds=[self._listener.fileno()],
            )
        self.gate = Gate(
            f"https://127.0.0.1:{self.port}",
            token=self.token,
            ca_file=self.certificate,
            minimum_isolation="container",
        )

    def log(self):
        return (self.folder / "haproxy.log").read_text()

    def connect(self, port):
        context = ssl.create_default_context(cafile=self.certificate)
        return http.client.HTTPSConnection("127.0.0.1", port, context=context, timeout=PATIENCE)

    def ask(self, connection, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def gauge(self, replica, name):
        connection = self.connect(int(replica.url.rpartition(":")[2]))
        lines = self.ask(connection, "/metrics")[1].splitlines()
        connection.close()
        return next(
            float(line.split()[1]) for line in lines if line.startswith(f"importgate_{name} ")
        )

    def busy_and_idle(self):
        def sorted_replicas():
            loads = [self.gauge(replica, "requests_active") for replica in self.replicas]
            return {(1, 0): self.replicas, (0, 1): self.replicas[::-1]}.get(tuple(loads))

        return wait_until(sorted_replicas, "one replica has the run")

    def close(self):
        self.gate.close()
        self._balancer.kill()
        self._balancer.wait()
        self._listener.close()


@pytest.fixture
def site(serve, tmp_path_factory):
    assert HAPROXY, "haproxy is not installed: run scripts/setup.sh test"
    site = Site(tmp_path_factory.mktemp("site"), serve)
    yield site
    site.close()


def test_a_functions_answer_goes_straight_to_its_replica(site):
    result = site.gate.run(
        "print(sum(map(double, range(6))))", functions={"double": lambda n: 2 * n}
    )
    assert result.stdout == "30\n"
    statuses = [e["http_status"] for replica in site.replicas for e in replica.events("request")]
    assert 421 not in statuses


def test_sessions_keep_their_replica_and_a_hang_up_cancels(site, in_background):
    sessions = [site.gate.session() for _ in range(3)]
    assert all(site.gauge(replica, "sessions_open") for replica in site.replicas)
    large = os.urandom(4 << 20)
    for number, session in enumerate(sessions):
        session.run(f"x = {number}")
    sessions[0].write_file("large", large)
    assert sessions[0].read_file("large") == large
    assert [session.run("x").value for session in sessions for _ in "12"] == list("001122")

    cancel = threading.Event()
    run = in_background(site.gate.run, SLEEP, timeout_seconds=LONG_SECONDS, cancel=cancel)
    busy, _ = site.busy_and_idle()
    cancel.set()
    assert run.result(PATIENCE).status == "cancelled"
    wait_until(lambda: site.gauge(busy, "requests_active") == 0, "the run is stopped")


def test_a_killed_replicas_run_is_not_sent_again(site, in_background):
    sessions = [site.gate.session() for _ in range(2)]
    # Some clients send a request again if a kept connection closes with no answer.
    kept = site.connect(site.port)
    assert site.ask(kept, "/healthz")[0] == 200
    run = in_background(site.ask, kept, "/v1/runs", {"code": SLEEP, "timeout_seconds": 290})
    busy, idle = site.busy_and_idle()
    busy.kill()
    assert run.result(PATIENCE)[0] == 502
    kept.close()

    assert [site.gate.run(f"print({n})").stdout for n in range(3)] == ["0\n", "1\n", "2\n"]
    wait_until(lambda: site.gauge(idle, "requests_active") == 0, "the other replica has no run")
    assert {session.run("1").status for session in sessions} == {"completed", "lost"}

    run = in_background(site.gate.run, SLEEP, timeout_seconds=LONG_SECONDS)
    wait_until(lambda: site.gauge(idle, "requests_active"), "the last replica has the run")
    idle.kill()
    assert (run.result(PATIENCE).ran, run.result().status) == ("unknown", "lost")


def test_a_draining_replica_keeps_its_run_and_gets_no_more(site, in_background):
    sessions = [site.gate.session() for _ in range(2)]
    run = in_background(site.gate.run, SLEEP, timeout_seconds=LONG_SECONDS)
    busy, idle = site.busy_and_idle()
    # Loaded as much as the draining one, so that the balancer does not just prefer it.
    in_background(site.gate.run, SLEEP, timeout_seconds=LONG_SECONDS)
    wait_until(lambda: site.gauge(idle, "requests_active"), "both have a run")
    busy.process.terminate()
    wait_until(lambda: busy.events("draining"), "it drains")
    assert [site.gate.run(f"print({n})").stdout for n in range(4)] == ["0\n", "1\n", "2\n", "3\n"]
    wait_until(lambda: "is DOWN" in site.log(), "the health check fails")
    # The other replica would call the session ended.
    cells = [session.run("1") for session in sessions]
    assert {(cell.ran, cell.session_ended) for cell in cells} == {(True, False), (False, False)}

    assert not run.done()
    busy.process.send_signal(signal.SIGTERM)
    result = run.result(PATIENCE)
    assert (result.status, result.record.token) == ("cancelled", "agent")
