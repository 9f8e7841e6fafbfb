"""Cut, stalled and altered answers: each result is truthful, and no run is sent twice."""

import json
import time
from contextlib import closing

import pytest
from support.daemon import NO_POOLS
from support.proxy import altering, faithful

from importgate import GateError

RUNS, DESCRIBE = "/v1/runs", "/v1/describe"
# More than the sockets between two peers hold.
BIG = {"big": bytes(24 << 20)}


def assert_lost(result, why):
    assert (result.ran, result.status) == ("unknown", "lost"), result
    assert why in result.fault
    assert (result.stdout, result.artifacts, result.report, result.record) == ("", (), None, None)
    assert result.to_json()["stdout"] == ""


def cut_before(exchange):
    exchange.forward()
    exchange.hang_up()


def cut_within(exchange):
    body = exchange.forward().body
    exchange.head(200, len(body))
    exchange.client.sendall(body[:-1])
    exchange.hang_up()


def replacing(status, body):
    return lambda exchange: (exchange.forward(), exchange.reply(status, body))


def with_status(status):
    return lambda exchange: exchange.reply(status, exchange.forward().body)


def changing_request(**fields):
    def fault(exchange):
        exchange.body = json.dumps(json.loads(exchange.body) | fields).encode()
        faithful(exchange)

    return fault


def changing_record(**fields):
    return altering(lambda answer: answer["record"].update(fields))


def changing_limits(**fields):
    return altering(lambda answer: answer["record"]["limits"].update(fields))


def changing_http(*, reseal=True, **fields):
    return altering(lambda answer: answer["record"]["http"].update(fields), reseal=reseal)


FAULTS = {
    "cut before": (cut_before, "closed"),
    "cut within": (cut_within, "cut short"),
    "502": (replacing(502, b"<h1>Bad gateway</h1>"), "HTTP 502"),
    "other JSON": (replacing(200, b"[]"), "not a daemon's"),
    "deep JSON": (replacing(200, b"[" * 200_000), "not a daemon's"),
    "HTTP status": (with_status(503), "HTTP 503"),
    "output": (altering(lambda answer: answer.update(stdout="2\n")), "result_sha256"),
    "code": (changing_request(code="print(2)"), "body_sha256"),
    "no body digest": (changing_http(body_sha256=None), "body_sha256"),
    "route": (changing_http(path="/v1/check"), "route"),
    "request digest": (changing_http(nonce="a", reseal=False), "request_sha256"),
    "script digest": (changing_record(script_sha256=None), "script_sha256"),
    "policy digest": (changing_record(policy_sha256="0" * 64), "policy_sha256"),
    "no tier": (changing_record(isolation=None), "isolation"),
    "timeout": (changing_limits(timeout_ms=1), "timeout_ms"),
    "memory": (changing_limits(memory_bytes=1), "memory_bytes"),
    "CPU": (changing_limits(cpu_ms=1), "cpu_ms"),
    "disk": (changing_limits(disk_bytes=1), "disk_bytes"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_spoilt_answer_is_lost_and_tried_nowhere_else(gate_to, proxy, proxy_to, daemon, name):
    spare = proxy_to(daemon)
    proxy.faults[RUNS], why = FAULTS[name]
    gate = gate_to([proxy.url, spare.url])
    limits = {
        "timeout_seconds": 20,
        "cpu_seconds": 9,
        "memory_bytes": 1 << 28,
        "disk_bytes": 1 << 24,
    }
    assert_lost(gate.run("print(1)", **limits), why)
    assert (proxy.runs, spare.runs) == (1, 0)


def test_a_lowered_tier_is_caught(proxied, proxy):
    proxy.faults[RUNS] = changing_record(isolation="container")
    assert_lost(proxied.run("print(1)", minimum_isolation="kernel"), "below 'kernel'")
    proxy.faults[RUNS] = changing_request(minimum_isolation="container")
    assert_lost(proxied.run("print(1)", minimum_isolation="kernel"), "body_sha256")


@pytest.mark.parametrize("code", ["print(1)", "import socket"])
def test_a_replayed_answer_is_caught(proxied, proxy, code):
    first = proxied.run(code)
    status = 200 if first.ran else 422
    proxy.faults[RUNS] = replacing(status, json.dumps(first.to_json()).encode())
    assert_lost(proxied.run(code), "nonce")


def test_an_altered_report_is_no_verdict(proxied, proxy):
    proxy.faults["/v1/check"] = altering(lambda answer: answer["report"].update(verdict="allowed"))
    with pytest.raises(GateError, match="result_sha256"):
        proxied.check("import socket")


def test_a_redirect_is_not_followed(proxied, proxy, proxy_to, daemon):
    elsewhere = proxy_to(daemon)
    proxy.faults[RUNS] = lambda each: each.reply(307, b"", f"Location: {elsewhere.url}{RUNS}\r\n")
    assert_lost(proxied.run(""), "HTTP 307")
    assert elsewhere.connections == []


def stall(exchange):
    exchange.await_hang_up()


def drip(exchange):
    exchange.head(200, 1 << 20)
    while True:
        exchange.client.sendall(b" ")
        time.sleep(0.01)


@pytest.mark.parametrize("fault", [stall, drip])
def test_the_wait_is_bounded(proxied, proxy, clock, fault):
    def after_five_minutes(exchange):
        clock.skip(300)
        fault(exchange)

    proxy.faults[RUNS] = after_five_minutes
    assert_lost(proxied.run("", timeout_seconds=1), "timed out")


@pytest.mark.parametrize("form", ["json", "x-ndjson"])
def test_the_answers_size_is_bounded(proxied, proxy, form):
    def flood(exchange):
        exchange.head(200, 1 << 29, f"Content-Type: application/{form}\r\n")
        for _ in range(1 << 9):
            exchange.client.sendall(bytes(1 << 20))

    proxy.faults[RUNS] = flood
    assert_lost(proxied.run("", on_output=print), "larger than")


def test_later_fields_are_tolerated(proxied, proxy):
    def extend(answer):
        for part in (answer, answer["record"], answer["record"]["limits"], answer["report"]):
            part["later"] = [1]

    proxy.faults[DESCRIBE] = altering(lambda answer: answer["maximums"].update(later="x"))
    proxy.faults[RUNS] = altering(extend, reseal=True)
    result = proxied.run("print(1)")
    assert (result.stdout, result.to_json()["later"]) == ("1\n", [1])


def test_nothing_listening_means_nothing_ran(gate_to, dead_url):
    result = gate_to(dead_url).run("")
    assert (result.ran, result.refusal.reason, result.record) == (False, "environment", None)
    assert dead_url in result.refusal.message
    with pytest.raises(GateError, match="refused"):
        gate_to(dead_url).describe()


@pytest.mark.parametrize("fault", [cut_before, cut_within, replacing(502, b"no")])
def test_a_spoilt_description_means_nothing_ran(proxied, proxy, fault):
    proxy.faults[DESCRIBE] = fault
    assert proxied.run("").ran is False
    assert proxy.runs == 0


@pytest.mark.parametrize("fault", [lambda each: each.hang_up(), lambda each: each.reply(413, b"")])
def test_a_request_that_never_left_whole_did_not_run(proxied, proxy, fault):
    proxy.early_faults[RUNS] = fault
    result = proxied.run("", files=BIG)
    assert (result.ran, result.refusal.reason) == (False, "environment")


def test_a_connection_is_kept_and_replaced_once_closed(proxied, proxy):
    assert [proxied.run("").ran for _ in range(2)] == [True, True]
    assert (len(proxy.connections), proxy.forwarded.count(DESCRIBE)) == (1, 1)
    proxy.drop_connections()
    assert proxied.run("").ran is True
    assert (len(proxy.connections), proxy.runs) == (2, 3)


def test_a_connection_that_the_daemon_found_idle_loses_no_run(serve, gate_to):
    daemon = serve("--idle-timeout", "1", *NO_POOLS)
    gate = gate_to(daemon.url)
    assert gate.run("").ran is True
    # This connection falls idle after the gate's, and so is closed after it.
    with closing(daemon.connect()) as later:
        later.request("GET", "/healthz")
        later.getresponse().read()
        assert later.sock.recv(1) == b""
    assert gate.run("").ran is True


def test_an_early_refusal_of_a_big_body_is_read(serve, gate_to, tmp_path):
    """The daemon is replaced by a stricter one, so the cached description lets the body go."""
    url = f"unix:{tmp_path}/s"
    first, gate = serve("--listen", url, *NO_POOLS), gate_to(url)
    gate.describe()
    first.kill()
    serve("--listen", url, "--max-body", "1M", *NO_POOLS)
    result = gate.run("", files=BIG)
    assert (result.ran, result.refusal.reason) == (False, "request")
    assert result.record.http.body_sha256 is None
    assert gate.run("", files=BIG).record is None


def test_a_changed_policy_is_described_again(serve, proxied, proxy):
    before = proxied.run("").record.policy_sha256
    proxy.daemon = serve("--policy", "calculator", *NO_POOLS)
    assert proxied.run("").record.policy_sha256 != before
    assert proxy.forwarded == [DESCRIBE, RUNS, RUNS, DESCRIBE]


@pytest.mark.parametrize(
    ("change", "arguments", "reason"),
    [
        ({"protocol": 2}, {}, "unsupported"),
        ({"languages": []}, {}, "unsupported"),
        ({"tiers": []}, {}, "isolation"),
        ({"limits": None}, {}, "environment"),
        ({}, {"language": "ruby"}, "unsupported"),
        ({}, {"minimum_isolation": "vm"}, "isolation"),
        ({}, {"timeout_seconds": 1e308}, "request"),
        ({}, {"memory_bytes": 1 << 70}, "request"),
        ({}, {"disk_bytes": 1 << 70}, "request"),
        ({}, {"cpu_seconds": 1e6}, "request"),
        ({}, {"code": "#" * (32 << 20)}, "request"),
    ],
)
def test_a_shortfall_is_refused_before_sending(proxied, proxy, change, arguments, reason):
    proxy.faults[DESCRIBE] = altering(lambda answer: answer.update(change))
    result = proxied.run(**{"code": "", **arguments})
    assert (result.ran, result.refusal.reason, result.record) == (False, reason, None)
    assert proxy.forwarded == [DESCRIBE]
    proxy.faults.clear()
    assert proxied.run("").ran is True
