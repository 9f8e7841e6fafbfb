"""Calls over plain HTTP, and a client that meets a faulty daemon."""

import json
from contextlib import closing

import pytest
from support.daemon import NO_POOLS, create_token
from support.openapi import validator
from support.proxy import Proxy, altering

EVENTS = {"Accept": "application/x-ndjson", "Content-Type": "application/json"}


def test_a_call_is_an_event_and_takes_one_answer_from_its_own_token(serve, daemon, tmp_path):
    ours, theirs = (create_token(tmp_path / "tokens.toml", name) for name in ("ours", "theirs"))
    own = serve("--tokens", tmp_path / "tokens.toml", *NO_POOLS)
    with closing(own.connect()) as connection:
        body = json.dumps({"code": "print(add(1, b=2.5)); add()", "functions": ["add"]})
        connection.request("POST", "/v1/runs", body, EVENTS | {"Authorization": f"Bearer {ours}"})
        response = connection.getresponse()
        events = (e for e in map(json.loads, response) if e["event"] in ("call", "result"))
        call = next(events)
        validator("#/components/schemas/Event").validate(call)
        assert call["arguments"] == {"args": [1], "kwargs": {"b": 2.5}}
        assert call["id"] == response.headers["Importgate-Calls"] + "-1"

        def answer(body, token=ours, to=own, call_id=call["id"]):
            return to.request("POST", f"/v1/calls/{call_id}", body, token=token).status

        assert answer({"value": 0}, token=None) == 401
        assert answer({"value": 0}, token=theirs) == 410
        assert answer({"value": 0}, to=daemon) == 421
        assert answer({"value": 0}, call_id=call["id"] + "0") == 410
        for bad in b"", b"3.5", {}, {"error": "text"}, {"value": 1, "error": {}}, b'{"value":1}x':
            assert answer(bad) == 400
        assert answer({"value": "x" * (16 << 20)}) == 413
        assert [answer({"value": 3.5}), answer({"value": 0})] == [200, 410]
        error = {"error": {"type": "TypeError", "message": "too few"}}
        assert answer(error, call_id=next(events)["id"]) == 200
        result = next(events)["result"]
    validator("#/components/schemas/Result").validate(result)
    assert (result["stdout"], result["stderr"].splitlines()[-1]) == ("3.5\n", "TypeError: too few")


@pytest.mark.parametrize(
    ("functions", "headers", "message"),
    [
        (["f"], {}, "needs the header Accept: application/x-ndjson"),
        (['f"'], EVENTS, "cannot name a function"),
        (["__import__"], EVENTS, "cannot name a function"),
        ([f"f{n}" for n in range(1025)], EVENTS, "the most is 1024"),
        ({"f": 1}, EVENTS, "`functions`"),
    ],
)
def test_a_bad_request_is_refused(daemon, functions, headers, message):
    body = {"code": "1", "functions": functions}
    answer = daemon.request("POST", "/v1/runs", body, headers=headers)
    assert (answer.status, message in answer.json["refusal"]["message"]) == (400, True)


def event_of(name, number=1):
    arguments = {"args": [], "kwargs": {}}
    event = {"event": "call", "id": f"{'0' * 40}-{number}", "name": name, "arguments": arguments}
    return json.dumps(event, separators=(",", ":")).encode() + b"\n"


@pytest.fixture
def proxy(daemon):
    with closing(Proxy(daemon)) as proxy:
        yield proxy


@pytest.mark.parametrize(
    ("events", "status", "fault"),
    [
        (event_of("f") * 2, 200, "a call came twice"),
        (event_of("g"), 200, "was not given"),
        (event_of("f"), 200, "its record lacks a call that was made"),
        (event_of("f"), 401, "the answer of f() was not taken: HTTP 401"),
    ],
)
def test_the_client_repeats_no_call_and_checks_the_record(proxy, gate_to, events, status, fault):
    def with_events(exchange):
        body = events + exchange.forward().body
        exchange.head(200, len(body), "Content-Type: application/x-ndjson\r\n")
        exchange.client.sendall(body if status == 200 else events)
        exchange.await_hang_up()

    proxy.faults["/v1/runs"] = with_events
    proxy.faults[f"/v1/calls/{'0' * 40}-1"] = lambda exchange: exchange.reply(status, b"{}")
    made = []
    result = gate_to(proxy.url).run("1", functions={"f": lambda: made.append(1)})
    assert (result.status, result.ran, fault in result.fault) == ("lost", "unknown", True)
    assert len(made) <= (b'"f"' in events)


def test_an_answer_is_sent_again_until_it_finds_its_daemon(proxy, gate_to):
    statuses, made = [421, 503, 401], []

    def stream(exchange):
        exchange.head(200, 1000, "Content-Type: application/x-ndjson\r\n")
        exchange.client.sendall(event_of("f"))
        exchange.await_hang_up()

    proxy.faults["/v1/runs"] = stream
    proxy.faults[f"/v1/calls/{'0' * 40}-1"] = lambda e: e.reply(statuses.pop(0), b"{}")
    gate_to(proxy.url).run("1", functions={"f": lambda: made.append(1)})
    assert (statuses, made) == ([], [1])


def test_an_older_daemon_is_not_sent_functions(proxy, gate_to):
    proxy.faults["/v1/describe"] = altering(lambda value: value["maximums"].pop("call_bytes"))
    result = gate_to(proxy.url).run("f()", functions={"f": int})
    assert (result.refusal.reason, proxy.runs) == ("unsupported", 0)
