import contextlib
import http.client
import json
import signal
import socket
import ssl
import stat
from urllib.parse import urlsplit

import pytest
from support.certificates import make_certificate
from support.daemon import NO_POOLS, Daemon
from support.program import PATIENCE, importgate, wait_until
from support.raw_http import head, message, read_answer, writing


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    daemon = Daemon(
        tmp_path_factory.mktemp("daemon"), "--client-timeout", 1000, "--max-body", "1M", *NO_POOLS
    )
    yield daemon
    daemon.close()


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    limits = ["--client-timeout", 0.3, "--idle-timeout", 0.3]
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), *limits, *NO_POOLS)
    yield daemon
    daemon.close()


def connect_and_send(daemon, sent):
    with daemon.stopped():
        connection = daemon.socket()
        connection.sendall(sent)
    return connection


def test_one_connection_carries_many_requests(daemon):
    with daemon.socket() as connection:
        for code, stdout in ("print(1)", "1\n"), ("import ssl", ""), ("print(3)", "3\n"):
            connection.sendall(message(code))
            assert read_answer(connection).json["stdout"] == stdout


def test_pipelined_requests_are_answered_in_order(daemon):
    with daemon.socket() as connection:
        connection.sendall(message("print(1)") + message("print(2)", "Connection: close"))
        answers = connection.makefile("rb").read()
    assert 0 < answers.index(rb'"stdout":"1\n"') < answers.index(rb'"stdout":"2\n"')


def test_a_body_may_come_in_chunks_after_a_continue(daemon):
    with daemon.socket() as connection:
        connection.sendall(head(None, "Transfer-Encoding: chunked", "Expect: 100-continue"))
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b'8\r\n{"code":\r\nb\r\n"print(1)"}\r\n0\r\n\r\n')
        assert read_answer(connection).json["stdout"] == "1\n"


def test_head_has_no_body(daemon):
    with daemon.socket() as connection:
        connection.sendall(b"HEAD /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.0 200")
    assert answer.endswith(b"\r\n\r\n")


CHUNKED = head(None, "Transfer-Encoding: chunked")
BAD_MESSAGES = {
    "not http": (b"\x16\x03\x01 hello\r\n\r\n", 400),
    "two lengths": (head(2, "Content-Length: 3") + b"{}", 400),
    "length and chunks": (head(2, "Transfer-Encoding: chunked") + b"0\r\n\r\n", 400),
    "other encoding": (head(None, "Transfer-Encoding: gzip"), 400),
    "two hosts": (head(2, "Host: example.test") + b"{}", 400),
    "bad chunk": (CHUNKED + b"zz\r\n", 400),
    "compressed": (head(2, "Content-Encoding: gzip") + b"{}", 415),
    "long head": (head(2, "X: " + "a" * 20_000) + b"{}", 431),
    "long trailer": (CHUNKED + b"0\r\nX: " + b"a" * 200_000, 431),
    "announced too large": (head(10**15), 413),
    "sent too large": (head(8 << 20) + b" " * (8 << 20), 413),
    "chunks too large": (CHUNKED + (b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 17, 413),
}


@pytest.mark.parametrize(("sent", "status"), BAD_MESSAGES.values(), ids=BAD_MESSAGES)
def test_a_bad_message_is_refused_and_its_connection_closed(strict, sent, status):
    with strict.socket() as connection:
        connection.sendall(sent)
        answer = read_answer(connection)
        assert (answer.status, answer.headers["Connection"]) == (status, "close")
        assert connection.recv(1) == b""


@pytest.mark.parametrize("start", [head(2)[:30], head(100) + b"{"], ids=["head", "body"])
def test_a_client_that_stalls_is_refused_and_its_connection_closed(impatient, start):
    with connect_and_send(impatient, start) as connection:
        answer = read_answer(connection)
        assert (answer.status, answer.headers["Connection"]) == (408, "close")
        assert connection.recv(1) == b""


@pytest.mark.parametrize(
    "start", [b"POST /v1/runs HTTP/1.1\r\nX: ", head(10_000)], ids=["head", "body"]
)
def test_a_client_that_drips_is_cut_off(impatient, start):
    with connect_and_send(impatient, start) as connection:
        connection.settimeout(0.05)
        answer = b""
        for _ in range(PATIENCE * 20):
            with contextlib.suppress(TimeoutError):
                answer = connection.recv(100)
                break
            connection.sendall(b" ")
    assert answer.startswith(b"HTTP/1.1 408")


def test_silent_and_idle_connections_are_closed(impatient):
    with impatient.socket() as silent, connect_and_send(impatient, message("import ssl")) as idle:
        read_answer(idle)
        assert (silent.recv(1), idle.recv(1)) == (b"", b"")


def test_a_client_that_takes_no_answer_does_not_hold_up_the_end(serve):
    daemon = serve("--client-timeout", "0.3", "--drain-timeout", "1000", *NO_POOLS)
    with connect_and_send(daemon, message(writing(8 << 20), artifact_paths=["big"])):
        wait_until(lambda: daemon.events("request"), "the answer is made")
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 0


def test_idle_connections_cannot_shut_a_client_out(serve):
    daemon = serve("--concurrency", "1", "--queue", "0", "--client-timeout", "1000")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(daemon.socket()) for _ in range(600)]
        assert daemon.run("print(1)").json["stdout"] == "1\n"
        assert idle[0].recv(1) == b""


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8750"}, 200),
        ({"Host": "127.0.0.2"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "rebound.example.test"}, 403),
        ({"Host": "localhost.example.test"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Host": "0.0.0.0"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "https://example.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ],
)
def test_a_web_page_cannot_drive_a_tokenless_daemon(daemon, headers, status):
    answer = daemon.request("POST", "/v1/runs", {"code": "1"}, headers=headers)
    assert (answer.status, answer.json["ran"]) == (status, status == 200)
    assert "Access-Control-Allow-Origin" not in answer.headers


def test_a_unix_socket_is_its_owners_and_goes_with_the_daemon(serve, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "gate"
    daemon = serve("--listen", f"unix:{path}", "--listen", "127.0.0.1:0")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert daemon.request("GET", "/healthz", headers={"Host": "anything"}).status == 200
    assert "already in use" in importgate("serve", "--listen", f"unix:{path}").stderr
    assert daemon.run("print(1)").json["stdout"] == "1\n"
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0
    assert not path.exists()


def test_a_file_in_the_sockets_place_is_kept(tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "gate"
    path.write_text("mine")
    assert importgate("serve", "--listen", f"unix:{path}").returncode == 2
    assert path.read_text() == "mine"


def test_tls_serves_and_takes_a_new_certificate(serve, tmp_path):
    certificate, key = make_certificate(tmp_path)
    daemon = serve("--tls-cert", certificate, "--tls-key", key, "--max-output", "4M")
    address = urlsplit(daemon.url)
    assert address.scheme == "https"

    def run(code):
        context = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection(address.netloc, context=context, timeout=PATIENCE)
        with contextlib.closing(connection):
            body = json.dumps({"code": code})
            connection.request("POST", "/v1/runs", body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["stdout"]

    assert run(f"print('{'x' * 500_000}' * 6)") == "x" * 3_000_000 + "\n"
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        daemon.run("1")
    assert (
        "https://"
        in wait_until(lambda: daemon.events("connection_failed"), "it says why")[0]["message"]
    )
    make_certificate(tmp_path)
    wait_until(lambda: daemon.events("tls_renewed"), "it has noticed the new files")
    assert run("print(1)") == "1\n"
    make_certificate(tmp_path)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.events("reloaded"), "it has reloaded")
    assert run("print(1)") == "1\n"


def test_a_key_of_another_certificate_is_refused(tmp_path_factory):
    certificate, _ = make_certificate(tmp_path_factory.mktemp("a"))
    _, key = make_certificate(tmp_path_factory.mktemp("b"))
    ended = importgate("serve", "--tls-cert", certificate, "--tls-key", key)
    assert (ended.returncode, "as the TLS key" in ended.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--listen 0.0.0.0:0", "needs --tokens"),
        ("--listen [::]:0", "needs --tokens"),
        ("--listen 8750", "HOST:PORT"),
        ("--listen http://127.0.0.1:1", "HOST:PORT"),
        ("--listen 127.0.0.1:70000", "HOST:PORT"),
        (f"--listen unix:/{'a' * 200}", "bytes"),
        ("--tls-cert a.pem", "--tls-key"),
        ("--tls-cert a.pem --tls-key b.pem", "No such file"),
        ("--audit-key a.pem", "--audit-log"),
        ("--listen 127.0.0.1:0 --tokens absent.toml", "absent.toml"),
        ("--listen 127.0.0.1:0 --python /absent", "/absent"),
        ("--concurrency 0", "--concurrency"),
        ("--timeout 10 --max-timeout 5", "--max-timeout"),
        ("--max-timeout 301", "300 s"),
        ("--policy standrad", "standard"),
    ],
)
def test_a_bad_setting_stops_the_start(arguments, cause):
    ended = importgate("serve", *arguments.split())
    assert ended.returncode == 2
    assert cause in ended.stderr


def test_a_port_in_use_stops_the_start():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = importgate("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert (ended.returncode, "already in use" in ended.stderr) == (2, True)
