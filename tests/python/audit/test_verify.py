"""`importgate verify`, on logs that the tests write from the format's definition."""

import json
import os

import pytest
from support.audit import chain_of, entry_digest, line_of, openssl, verify
from support.program import importgate

RECORDS = [{"count": n, "text": 'é\u2028😀\x7f\x1b\x00\n"\\/'} for n in range(1, 6)]


@pytest.fixture(scope="module")
def lines(key):
    return chain_of(RECORDS, key)


def test_a_whole_log_gives_its_count_and_last_digest(log, lines, key):
    log.write_bytes(b"".join(lines))
    said = verify(log, "--public-key", key.public)
    assert "5 entries" in said
    assert json.loads(lines[-1])["sha256"] in said
    assert "every entry is signed" in said
    assert "no signatures were checked" in verify(log)
    assert "5 entries" in verify("-", input=log.read_text().replace("\n", "\r\n"))


def rehashed(line, **changes):
    entry = json.loads(line) | changes
    return line_of(entry | {"sha256": entry_digest(entry)})


def respelled(line):
    """Base64 leaves four bits of the signature's last character unused."""
    signature = json.loads(line)["signature"]
    return line.replace(
        signature.encode(), f"{signature[:-3]}{chr(ord(signature[-3]) + 1)}==".encode()
    )


ALTERATIONS = {
    "value": lambda line: line.replace(b'"count":3', b'"count":4'),
    "repeated key": lambda line: line.replace(b'"count":3', b'"count":9,"count":3'),
    "fraction": lambda line: line.replace(b'"count":3', b'"count":3.0'),
    "white space": lambda line: line.replace(b'"count":3', b'"count": 3'),
    "new field": lambda line: rehashed(line, note="x"),
    "text after it": lambda line: line[:-1] + b"{}\n",
    "half of it": lambda line: line[:90] + b"\n",
    "empty": lambda line: b"\n",
    "not UTF-8": lambda line: line.replace(b"text", b"t\xffxt"),
    "deep": lambda line: b"[" * 100_000 + b"\n",
    "long": lambda line: b"x" * (17 << 20) + b"\n",
    "new digest": lambda line: rehashed(line, record={}),
    "no signature": lambda line: line_of(json.loads(line) | {"signature": None}),
}


@pytest.mark.parametrize("how", ALTERATIONS)
def test_an_altered_entry_is_named(log, lines, key, how):
    log.write_bytes(b"".join([*lines[:2], ALTERATIONS[how](lines[2]), *lines[3:]]))
    assert f"{log}:3: entry 3 is altered" in verify(log, "--public-key", key.public, status=1)
    assert "entry 3 is altered" in verify(log, status=1)


def test_no_byte_of_a_signed_entry_can_change(log, key):
    (line,) = chain_of([{"a": 1}], key)
    changed = [line[:i] + bytes([line[i] ^ 1]) + line[i + 1 :] for i in range(len(line))]
    for text in [*changed, respelled(line)]:
        log.write_bytes(text)
        assert "entry" in verify(log, "--public-key", key.public, status=1)


@pytest.mark.parametrize(
    ("order", "fault"),
    [
        ([2, 3, 4, 5], ":1: entry 1 is missing"),
        ([1, 2, 5], ":3: entry 3 is missing"),
        ([1, 3, 2, 4], ":2: entry 2 is out of order: it is at line 3"),
        ([1, 2, 2, 3], ":3: entry 2 is repeated"),
        ([1, 2, 1, 2], ":3: entry 1 is repeated, or starts another chain"),
    ],
)
def test_the_first_entry_out_of_place_is_named(log, lines, order, fault):
    log.write_bytes(b"".join(lines[n - 1] for n in order))
    assert fault in verify(log, status=1)


def test_a_torn_entry_is_named(log, lines):
    log.write_bytes(b"".join(lines)[:-20])
    assert ":5: entry 5 is torn" in verify(log, status=1)


def test_only_the_key_shows_a_chain_rewritten_whole(log, key, other_key):
    for forger, fault in [(None, "is not signed"), (other_key, "is signed with another key")]:
        log.write_bytes(b"".join(chain_of(RECORDS[1:], forger)))
        assert "no signatures were checked" in verify(log)
        assert f":1: entry 1 {fault}" in verify(log, "--public-key", key.public, status=1)


def test_a_log_can_start_after_a_known_entry(log, lines):
    first, second = (json.loads(line)["sha256"] for line in lines[:2])
    log.write_bytes(b"".join(lines[2:]))
    assert "3 entries" in verify(log, "--after", second)
    assert "entry 3 does not follow" in verify(log, "--after", first, status=1)


def test_what_cannot_be_checked_is_not_called_altered(log, lines, key, tmp_path):
    log.write_bytes(lines[0] + rehashed(lines[1], version=2))
    os.mkfifo(tmp_path / "pipe")
    openssl("genpkey", "-algorithm", "ed448", "-out", tmp_path / "ed448")
    openssl("pkey", "-in", tmp_path / "ed448", "-pubout", "-out", tmp_path / "ed448.pub")
    (tmp_path / "list.json").write_text("[]")
    for arguments, cause in [
        ([], "name an audit log"),
        ([log], ":2: cannot check this entry: it claims version 2"),
        ([tmp_path / "absent"], "No such file"),
        ([tmp_path], "not a regular file"),
        ([tmp_path / "pipe"], "not a regular file"),
        ([log, "--after", "7"], "--after"),
        ([log, "--public-key", key.private], "-pubout"),
        ([log, "--public-key", log], "not a public key"),
        ([log, "--public-key", tmp_path / "ed448.pub"], "not an Ed25519 key"),
        (["--result", key.public], "not valid JSON"),
        (["--result", tmp_path / "list.json"], "no `record`"),
        (["--result", log, "--public-key", key.public], "requires LOG"),
    ]:
        assert cause in verify(*arguments, status=2)


def test_the_result_of_run_is_checked_without_a_log(tmp_path):
    saved = tmp_path / "result.json"
    text = importgate("run", "-", "--format", "json", input="import socket  # é").stdout
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        saved.write_text(json.dumps(json.loads(text), indent=2), encoding)
        assert "the record itself was not checked" in verify("--result", saved)
    saved.write_text(text.replace('"ran":false', '"ran":true'))
    assert "`result_sha256`" in verify("--result", saved, status=1)
    saved.write_text(text.replace('"ran":false', '"ran":true,"ran":false'))
    assert "comes twice" in verify("--result", saved, status=1)
