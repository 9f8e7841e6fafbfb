"""A session's answers from a faulty daemon."""

import pytest
from support.proxy import altering
from support.sessions import leaving_no_session, value_of

from importgate import GateError


def losing(exchange):
    exchange.forward()
    exchange.hang_up()


def in_record(**fields):
    return altering(lambda answer: answer["record"].update(fields))


def in_session(**fields):
    return altering(lambda answer: answer["session"].update(fields), reseal=True)


FAULTS = {
    "lost": losing,
    "altered": altering(lambda answer: answer.update(value="0")),
    "another session's": in_record(session="0" * 32),
    "no session's": in_record(session=None),
    "another script's": in_record(script_sha256="0" * 64),
    "another policy's": in_record(policy_sha256="0" * 64),
}


def test_a_faulty_answer_is_never_believed_nor_the_call_repeated(proxied, proxy):
    with proxied.session(minimum_isolation="kernel") as session:
        session.run("n = 0")
        path = f"/v1/sessions/{session.id}"
        faults = [*FAULTS.values(), in_record(isolation="container")]
        for fault in faults:
            proxy.faults = {f"{path}/cells": fault, f"{path}/commands": fault}
            for result in session.run("n += 1; n"), session.run_command("echo >> lines"):
                assert (result.ran, result.status, result.value) == ("unknown", "lost", None)
        proxy.faults = {}
        assert value_of(session, "n") == str(len(faults))
        assert session.read_file("lines") == b"\n" * len(faults)

        calls = {"files/lines": ["lines"], "list": [], "files/a": ["a", bytes(2 << 20)]}
        methods = session.read_file, session.list_files, session.write_file
        for (route, arguments), method in zip(calls.items(), methods, strict=True):
            proxy.forwarded.clear()
            for fault in FAULTS.values():
                proxy.faults = {f"{path}/{route}": fault}
                with pytest.raises(GateError) as raised:
                    method(*arguments)
                assert raised.value.refusal is None
            assert proxy.forwarded.count(f"{path}/{route}") == len(FAULTS)


@pytest.mark.parametrize("fault", [FAULTS["altered"], in_session(isolation="container")])
def test_an_open_that_fails_verification_leaves_no_sandbox(proxied, proxy, daemon, fault):
    proxy.faults["/v1/sessions"] = fault
    with leaving_no_session(daemon), pytest.raises(GateError, match="verification") as raised:
        proxied.session(minimum_isolation="kernel")
    assert (raised.value.refusal, proxy.forwarded.count("/v1/sessions")) == (None, 1)


def test_a_replayed_open_neither_gives_nor_closes_the_earlier_session(proxied, proxy):
    answers = []

    def replay(exchange):
        answers[:] = answers or [exchange.forward()]
        exchange.reply(201, answers[0].body)

    proxy.faults["/v1/sessions"] = replay
    with proxied.session() as session:
        with pytest.raises(GateError, match="nonce"):
            proxied.session()
        assert value_of(session, "1") == "1"


def test_a_close_that_failed_can_be_called_again(proxied, proxy, daemon):
    with leaving_no_session(daemon):
        session = proxied.session()
        proxy.faults[f"/v1/sessions/{session.id}"] = lambda exchange: exchange.hang_up()
        with pytest.raises(GateError):
            session.close()
        assert value_of(session, "1") == "1"
        proxy.faults.clear()
        session.close()
