"""Two real daemons, of which either may get any request."""

import http.client
import http.server
import itertools
import json
import os
import selectors
import signal
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from support.adapters import LONG_SECONDS, SLEEP
from support.certificates import make_certificate
from support.daemon import NO_POOLS, create_token
from support.program import importgate, wait_until

from importgate import GateError, SessionEndedError


class Service(socketserver.ThreadingTCPServer):
    """As a Kubernetes Service: gives each connection to the next replica, and reads nothing."""

    daemon_threads = True

    def __init__(self, replicas):
        super().__init__(("127.0.0.1", 0), None)
        self.turns = itertools.cycle(replicas)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, client_address):
        with next(self.turns).socket() as replica, selectors.PollSelector() as selector:
            selector.register(request, selectors.EVENT_READ, replica)
            selector.register(replica, selectors.EVENT_READ, request)
            with suppress(OSError):
                while data := (ready := selector.select()[0][0]).fileobj.recv(1 << 16):
                    ready.data.sendall(data)


@pytest.fixture
def replica(serve, tmp_path):
    (tmp_path / "key").write_text(os.urandom(16).hex())
    # Each port stays bound, so that no other test takes it before or after its daemon.
    reservations = []

    def start(*flags, host="127.0.0.1", key=tmp_path / "key"):
        reservations.append(socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET))
        reservations[-1].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservations[-1].bind((host.strip("[]"), 0))
        address = f"{host}:{reservations[-1].getsockname()[1]}"
        place = ("--listen", address, "--advertise", address, "--replica-key", key)
        return serve(*place, "--policy", "none", *NO_POOLS, *flags)

    yield start
    for reservation in reservations:
        reservation.close()


def forwarded(daemon):
    return [event for event in daemon.events("request") if "forwarded_to" in event]


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_a_session_works_through_the_other_replica(replica, gate_to, tmp_path, host):
    owner, other = replica(host=host), replica(host=host)
    opened = gate_to(owner.url).session()
    opened.run("total = 40")
    session = gate_to(other.url).attach(opened.id)

    seen = []
    result = session.run("print(total + 2)", on_output=lambda _, text: seen.append(text))
    assert result.stdout == "".join(seen) == "42\n"
    (tmp_path / "sent").write_bytes(os.urandom(3 << 20))
    session.upload(tmp_path / "sent", "a b.bin")
    session.download("a b.bin", tmp_path / "received")
    assert (tmp_path / "received").read_bytes() == (tmp_path / "sent").read_bytes()
    assert {event["forwarded_to"] for event in forwarded(other)} == {urlsplit(owner.url).netloc}

    described = other.request("GET", f"/v1/sessions/{opened.id}")
    assert described.json["session"]["id"] == opened.id
    assert other.request("DELETE", f"/v1/sessions/{opened.id}").status == 200
    assert owner.metric("importgate_sessions_open") == 0


def test_every_answer_of_a_function_finds_its_script_at_the_first_try(replica, gate_to):
    replicas = [replica(), replica()]
    with Service(replicas) as service:
        gate = gate_to(f"http://127.0.0.1:{service.server_address[1]}")
        result = gate.run("print(sum(map(twice, range(5))))", functions={"twice": lambda n: 2 * n})
        service.shutdown()
    assert result.stdout == "20\n"
    statuses = [event["http_status"] for each in replicas for event in each.events("request")]
    assert set(statuses) == {200}
    assert any(map(forwarded, replicas))


def test_tokens_and_tls_hold_between_replicas(replica, gate_to, tmp_path):
    certificate, key = make_certificate(tmp_path, "DNS:gate.internal,IP:127.0.0.1")
    ours, theirs = (create_token(tmp_path / "tokens.toml", name) for name in ("ours", "theirs"))
    flags = ("--tokens", tmp_path / "tokens.toml", "--tls-cert", certificate, "--tls-key", key)
    owner, other = replica(*flags), replica(*flags)
    opened = gate_to(owner.url, token=ours, ca_file=certificate).session()
    session = gate_to(other.url, token=ours, ca_file=certificate).attach(opened.id)
    assert session.run("print(1)").record.token == "ours"
    with pytest.raises(GateError):
        gate_to(other.url, token=theirs, ca_file=certificate).attach(opened.id)

    (tmp_path / "elsewhere").mkdir()
    unknown, its_key = make_certificate(tmp_path / "elsewhere", "DNS:gate.internal,IP:127.0.0.1")
    stranger = replica(*flags[:2], "--tls-cert", unknown, "--tls-key", its_key)
    with pytest.raises(GateError, match="cannot be reached"):
        gate_to(stranger.url, token=ours, ca_file=unknown).attach(opened.id)
    assert "not trusted" in stranger.events("replica_not_trusted")[0]["message"]
    renewed = replica(
        *flags[:2], "--tls-cert", unknown, "--tls-key", its_key, "--replica-ca", certificate
    )
    assert gate_to(renewed.url, token=ours, ca_file=unknown).attach(opened.id).run("1").ran is True


def test_only_an_id_made_with_the_key_is_followed(replica, gate_to, tmp_path):
    (tmp_path / "another").write_text("x" * 32)
    owner, other, stranger = replica(), replica(), replica(key=tmp_path / "another")
    session_id = gate_to(owner.url).session().id
    assert stranger.request("GET", f"/v1/sessions/{session_id}").status == 410
    for place in (0, 12, 31):
        digit = "1" if session_id[place] == "0" else "0"
        altered = session_id[:place] + digit + session_id[place + 1 :]
        assert other.request("GET", f"/v1/sessions/{altered}").status == 410
    for daemon in (other, stranger):
        assert forwarded(daemon) == daemon.events("replica_gone") == []


def test_the_owners_early_refusal_reaches_the_client(replica, gate_to):
    owner, other = replica("--max-body", "1K"), replica()
    path = f"/v1/sessions/{gate_to(owner.url).session().id}/cells"
    assert other.request("POST", path, {"code": "#" * 5000}).status == 413


def test_a_hang_up_cancels_and_a_killed_owner_gives_unknown(replica, gate_to, in_background):
    owner, other = replica(), replica()
    session = gate_to(other.url).attach(gate_to(owner.url).session().id)

    def start_sleeping(**options):
        cell = in_background(session.run, SLEEP, timeout_seconds=LONG_SECONDS, **options)
        wait_until(lambda: owner.metric("importgate_requests_active"), "the cell runs")
        return cell

    cell = start_sleeping(cancel=(cancel := threading.Event()))
    cancel.set()
    assert cell.result().status == "cancelled"
    wait_until(lambda: not owner.metric("importgate_requests_active"), "the cell has stopped")

    cell = start_sleeping()
    owner.kill()
    assert (cell.result().ran, cell.result().status) == ("unknown", "lost")
    with pytest.raises(SessionEndedError):
        session.read_file("anything")


def test_an_answer_that_the_owner_cuts_short_is_not_ended_for_it(replica, gate_to):
    owner, other = replica(), replica()
    path = f"/v1/sessions/{gate_to(owner.url).session().id}/cells"
    connection = other.connect()
    body = json.dumps({"code": f"print(1, flush=True)\n{SLEEP}", "timeout_seconds": LONG_SECONDS})
    headers = {"Content-Type": "application/json", "Accept": "application/x-ndjson"}
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    assert json.loads(response.readline())["event"] == "stdout"
    owner.kill()
    with pytest.raises(http.client.IncompleteRead):
        response.read()
    connection.close()


def test_a_silent_owner_is_not_taken_for_gone(replica, gate_to):
    owner, other = replica(), replica()
    path = f"/v1/sessions/{gate_to(owner.url).session().id}"
    with owner.stopped():
        answer = other.request("DELETE", path)
    assert (answer.status, answer.json["refusal"]["reason"]) == (503, "environment")
    assert other.request("GET", path).status == 200


def test_whoever_takes_a_dead_replicas_address_gets_no_token(replica, gate_to, tmp_path):
    token = create_token(tmp_path / "tokens.toml", "agent")
    owner, other = (replica("--tokens", tmp_path / "tokens.toml") for _ in "12")
    path = f"/v1/sessions/{gate_to(owner.url, token=token).session().id}"
    owner.kill()
    heard = []

    class Successor(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("Importgate-Replica", self.headers["Importgate-Nonce"])
            self.end_headers()

        do_HEAD = do_GET

    with http.server.HTTPServer(("127.0.0.1", urlsplit(owner.url).port), Successor) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert other.request("GET", path, token=token).status == 410
        server.shutdown()
    assert heard and token not in "".join(heard)


def test_a_leaving_replica_serves_until_its_sessions_end(replica, gate_to):
    owner, other = replica("--drain-delay", 0.01, "--drain-timeout", 300), replica()
    session = gate_to(other.url).attach(gate_to(owner.url).session().id)
    session.run("kept = 1")
    owner.process.send_signal(signal.SIGTERM)
    wait_until(lambda: owner.events("leaving"), "it is leaving")

    assert owner.request("GET", "/healthz").json == {"status": "draining"}
    answer = owner.run("print(2)")
    assert (answer.json["stdout"], answer.headers["Connection"]) == ("2\n", "close")
    assert session.run("print(kept)").stdout == "1\n"
    session.close()
    wait_until(lambda: owner.process.poll() is not None, "it has stopped")
    assert (owner.process.returncode, owner.events("stopped")[0]["cancelled"]) == (0, 0)


def test_a_list_of_sessions_says_that_it_is_one_replicas(replica, gate_to):
    daemon = replica()
    assert daemon.request("GET", "/v1/sessions").json["only_this_replica"] is True
    with pytest.warns(RuntimeWarning, match="only its own sessions"):
        gate_to(daemon.url).sessions()


@pytest.mark.parametrize(
    ("address", "key", "cause"),
    [
        ("gate.internal:8750", "k" * 32, "IP address and port"),
        ("0.0.0.0:8750", "k" * 32, "IP address and port"),
        ("127.0.0.1", "k" * 32, "IP address and port"),
        ("127.0.0.1:8750", "short\n", "32 or more"),
    ],
)
def test_a_bad_option_stops_the_start(tmp_path, address, key, cause):
    (tmp_path / "key").write_text(key)
    flags = ("--listen", "127.0.0.1:0", "--advertise", address, "--replica-key", tmp_path / "key")
    done = importgate("serve", *flags)
    assert done.returncode == 2 and cause in done.stderr
