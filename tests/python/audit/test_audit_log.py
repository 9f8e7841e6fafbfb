"""The audit log, as the real daemon writes it."""

import json
import os
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest
from support.audit import chain_of, entries_of, line_of, openssl, record_of, verify
from support.program import importgate, wait_until


def refused(daemon):
    """An answer with a record, for which no sandbox starts."""
    return daemon.run("import socket").json


def sequence_of(answer):
    return answer["record"]["audit"]["sequence"]


def saved(folder, *answers):
    arguments = []
    for number, answer in enumerate(answers):
        path = folder / f"answer-{number}.json"
        path.write_text(json.dumps(answer))
        arguments += ["--result", path]
    return arguments


def failure_to_start(*arguments):
    usual = ["--listen", "127.0.0.1:0", "--min-isolation", "container", "--python", sys.executable]
    done = importgate("serve", *usual, *arguments)
    assert done.returncode != 0
    return done.stderr


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_the_log_is_byte_for_byte_what_the_format_defines(serve, log, key):
    daemon = serve("--audit-log", log, "--audit-key", key.private, "--allow", "é𠀀")
    answers = [
        daemon.run("print('a secret')").json,
        daemon.run("import é𠀀").json,
        refused(daemon),
        daemon.request("POST", "/v1/runs", b"{").json,
    ]
    assert [answer["status"] for answer in answers] == ["completed", "failed", "refused", "refused"]
    assert log.read_bytes() == b"".join(chain_of(map(record_of, answers), key))
    assert [answer["record"]["audit"] for answer in answers] == [
        {"sequence": entry["sequence"], "sha256": entry["sha256"]} for entry in entries_of(log)
    ]
    assert b"\\u00e9\\ud840\\udc00" in log.read_bytes()
    assert b"a secret" not in log.read_bytes()
    assert log.stat().st_mode & 0o777 == 0o600
    assert "another process is writing it" in failure_to_start("--audit-log", log)


def test_a_saved_answer_shows_a_cut_tail_and_its_own_changes(serve, log, tmp_path):
    daemon = serve("--audit-log", log)
    first, last = refused(daemon), refused(daemon)
    assert "its record is entry 2" in verify(log, *saved(tmp_path, first, last))
    record = last["record"]
    for change, fault in [
        ({"stdout": "x"}, "`result_sha256`"),
        ({"record": record | {"http": record["http"] | {"nonce": "x"}}}, "`request_sha256`"),
        ({"record": record | {"isolation": "vm"}}, "does not match entry 2"),
        ({"record": record | {"audit": first["record"]["audit"]}}, "does not match entry 1"),
        ({"record": record | {"audit": {"sequence": "2"}}}, "`audit` is malformed"),
        ({"record": record | {"audit": None, "id": "0"}}, "not in the log"),
    ]:
        assert fault in verify(log, *saved(tmp_path, first, last | change), status=1)
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    verify(log, *saved(tmp_path, first))
    assert "entry 2 is missing" in verify(log, *saved(tmp_path, last), status=1)


@pytest.mark.parametrize("field", ["sequence", "sha256", "previous", "key_sha256", "signature"])
def test_a_malformed_field_is_named(log, field):
    [line] = chain_of([{"id": "1"}])
    log.write_bytes(line_of(json.loads(line) | {field: []}))
    assert f"`{field}` is missing or malformed" in verify(log, status=1)


def test_no_receipt_is_lost_among_many_callers_or_to_a_kill(serve, log, key, tmp_path):
    arguments = ["--audit-log", log, "--audit-key", key.private]
    daemon = serve(*arguments)
    answers = []

    def call_until_killed():
        with pytest.raises((OSError, HTTPException)):
            for _ in range(5000):
                answers.append(refused(daemon))

    with ThreadPoolExecutor(8) as pool:
        callers = [pool.submit(call_until_killed) for _ in range(8)]
        wait_until(lambda: len(answers) >= 200, "many are answered")
        daemon.kill()
    for caller in callers:
        caller.result()
    answers.append(refused(serve(*arguments)))
    assert len(set(map(sequence_of, answers))) == len(answers)
    verify(log, "--public-key", key.public, *saved(tmp_path, *answers))


@pytest.mark.parametrize(
    ("whole", "tear"),
    [(2, lambda line: line[:-30]), (2, lambda line: b"\0" * 70_000), (0, lambda line: line[:5])],
    ids=["cut", "zeros", "first"],
)
def test_a_torn_line_is_set_aside(serve, log, whole, tear):
    lines = chain_of([{"long": "x" * 70_000}] * 3)
    before, torn = b"".join(lines[:whole]), tear(lines[whole])
    log.write_bytes(before + torn)
    daemon = serve("--audit-log", log)
    assert sequence_of(refused(daemon)) == whole + 1
    assert log.read_bytes().startswith(before)
    assert log.with_suffix(".jsonl.torn").read_bytes() == torn + b"\n"
    assert f"entry {whole + 1} of {log} was torn" in daemon.log_path.read_text()
    verify(log)


def test_an_entry_that_lacks_only_its_line_end_is_kept(serve, log):
    log.write_bytes(b"".join(chain_of([{}, {}]))[:-1])
    assert sequence_of(refused(serve("--audit-log", log))) == 3
    assert "3 entries" in verify(log)


def test_a_file_that_is_not_this_log_is_left_alone(log, key, other_key):
    (signed,), (unsigned,) = chain_of([{}], key), chain_of([{}])
    forged = line_of(json.loads(signed) | {"signature": key.sign("")})
    for text, given, cause in [
        (b"notes\n", None, "not an audit log"),
        (b"notes", None, "not an audit log"),
        (unsigned.replace(b"{}", b'{"a":1}'), None, "last line is damaged"),
        (line_of({"version": 2, "sequence": 1}), None, "upgrade importgate"),
        (signed + b'{"key', None, "now no key is given"),
        (signed + b'{"key', other_key, "signed with another key"),
        (unsigned, key, "it is not signed"),
        (forged, key, "signature of its last entry is false"),
    ]:
        log.write_bytes(text)
        flags = ["--audit-key", given.private] if given else []
        assert cause in failure_to_start("--audit-log", log, *flags)
        assert log.read_bytes() == text
        assert os.listdir(log.parent) == [log.name]
    assert "not a regular file" in failure_to_start("--audit-log", "/dev/null")


def test_a_key_that_cannot_sign_is_explained(log, key, tmp_path):
    encrypted, ed448, empty = tmp_path / "encrypted", tmp_path / "ed448", tmp_path / "empty"
    openssl("pkey", "-in", key.private, "-aes256", "-passout", "pass:example", "-out", encrypted)
    openssl("genpkey", "-algorithm", "ed448", "-out", ed448)
    empty.touch()
    for path, cause in [
        (encrypted, "is encrypted"),
        (ed448, "not an Ed25519 key"),
        (key.public, "is a public key"),
        (empty, "not a private key"),
        (tmp_path / "absent", "No such file"),
    ]:
        assert cause in failure_to_start("--audit-log", log, "--audit-key", path)
    assert not log.exists()


def test_a_full_disk_stops_new_runs_and_loses_no_record(serve, log, tmp_path):
    # Larger than any other file that the daemon writes, since the limit is on them all.
    log.write_bytes(b"".join(chain_of([{"filler": "x" * (8 << 20)}])))
    daemon = serve("--audit-log", log)
    before = log.read_bytes()
    limit_files(daemon, len(before) + 100)
    in_flight = daemon.run("print(6 * 7)").json
    assert (in_flight["stdout"], in_flight["record"]["audit"]) == ("42\n", None)
    turned_away = daemon.run("print(1)")
    assert (turned_away.status, turned_away.json["refusal"]["reason"]) == (503, "environment")
    assert daemon.request("GET", "/healthz").json["status"] == "audit_log_failing"
    assert log.read_bytes() == before

    limit_files(daemon, resource.RLIM_INFINITY)
    wait_until(lambda: daemon.run("print(1)").json["ran"], "runs are admitted again")
    assert daemon.request("GET", "/healthz").json["status"] == "ok"
    assert "its record is entry 2" in verify(log, *saved(tmp_path, in_flight))


def test_the_chain_goes_on_across_rotations(serve, log, tmp_path):
    daemon = serve("--audit-log", log)
    moved, copied, spoiled = (tmp_path / name for name in ["moved", "copied", "spoiled"])
    answers = [refused(daemon)]
    log.rename(moved)
    answers.append(refused(daemon))
    copied.write_bytes(log.read_bytes())
    os.truncate(log, 0)
    answers.append(refused(daemon))
    assert "3 entries" in verify(moved, copied, log, *saved(tmp_path, *answers))
    assert "entry 2 is missing" in verify(moved, log, status=1)

    log.write_text("another program's\n")
    assert refused(daemon)["record"]["audit"] is None
    assert log.read_text() == "another program's\n"
    log.rename(spoiled)
    assert sequence_of(refused(daemon)) >= 4
    verify(log, "--after", answers[-1]["record"]["audit"]["sha256"])


@pytest.mark.parametrize("second_name", ["audit.jsonl", "link"])
def test_a_rotated_log_still_has_one_writer(serve, log, tmp_path, second_name):
    (tmp_path / "link").symlink_to(log.name)
    daemon = serve("--audit-log", log)
    refused(daemon)
    log.rename(tmp_path / "old")
    failure = failure_to_start("--audit-log", tmp_path / second_name)
    assert "another process is writing it" in failure
    assert sequence_of(refused(daemon)) == 2
    assert sequence_of(refused(serve("--audit-log", tmp_path / "neighbour"))) == 1
