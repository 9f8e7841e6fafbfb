"""Calls over plain HTTP."""

import json
from contextlib import closing

import pytest
from support.daemon import NO_POOLS, create_token
from support.openapi import validator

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
