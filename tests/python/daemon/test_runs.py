import base64
import hashlib
import json
import sys
import venv
from importlib.metadata import version

import pytest
from support.openapi import SPEC, validator
from support.program import digest


def file(path, content):
    return {"path": path, "content_base64": base64.b64encode(content).decode()}


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_a_script_gets_its_files_and_gives_back_artifacts(daemon, tier):
    code = "import helper\nopen('out.bin', 'wb').write(open('in/a', 'rb').read()[::-1])\nprint('é')"
    files = [file("in/a", bytes(range(256))), file("helper.py", b"print(1)")]
    answer = daemon.run(code, files=files, artifact_paths=["out.bin"], minimum_isolation=tier)
    result = answer.json
    assert (answer.status, result["ran"], result["stdout"]) == (200, True, "1\né\n")
    assert base64.b64decode(result["artifacts"][0]["content_base64"]) == bytes(range(256))[::-1]
    assert result["record"]["isolation"] == tier
    assert result["record"]["script_sha256"] == hashlib.sha256(code.encode()).hexdigest()


def test_javascript_runs(daemon):
    assert daemon.run("console.log(6 * 7)", language="javascript").json["stdout"] == "42\n"


@pytest.mark.parametrize("first_line", ["# coding: latin-1", "# coding: gbk", "\ufeff# text"])
def test_code_is_text_whatever_its_coding_line_says(daemon, first_line):
    assert daemon.run(f"{first_line}\nprint(len('é中'))").json["stdout"] == "2\n"


def test_a_coding_line_cannot_make_code_of_a_comment(daemon):
    assert daemon.run("# coding: utf-7\n#+AAo-print(1)\nprint(2)").json["stdout"] == "2\n"


@pytest.mark.parametrize(
    ("code", "fields", "status"),
    [
        ("1 / 0", {}, "failed"),
        ("while True: pass", {"timeout_seconds": 0.2}, "timed_out"),
        ("held = b'x' * (400 << 20)", {"memory_bytes": 64 << 20}, "out_of_memory"),
    ],
)
def test_whatever_ran_has_status_200(daemon, code, fields, status):
    answer = daemon.run(code, **fields)
    assert (answer.status, answer.json["ran"], answer.json["status"]) == (200, True, status)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"code": "import socket"}, "policy"),
        ({"code": "print("}, "invalid"),
        ({"code": "1", "files": [file("m.py", b"import socket")]}, "policy"),
        ({"code": "1", "minimum_isolation": "vm"}, "isolation"),
        ({"code": "1", "language": "ruby"}, "unsupported"),
    ],
)
def test_a_refusal_is_a_result(daemon, fields, reason):
    answer = daemon.request("POST", "/v1/runs", fields)
    assert (answer.status, answer.json["refusal"]["reason"]) == (422, reason)
    assert answer.json["record"]["http"]["body_sha256"]


@pytest.mark.parametrize(
    ("code", "verdict"), [("import math", "allowed"), ("import ssl", "refused")]
)
def test_check_scans_and_runs_nothing(daemon, code, verdict):
    answer = daemon.request("POST", "/v1/check", {"code": code})
    assert (answer.status, answer.json["report"]["verdict"]) == (200, verdict)
    assert answer.json["record"]["isolation"] is None


@pytest.mark.parametrize(
    "policy", ["calculator", {"allow": ["math"]}, 'allow = ["math"]', '{"allow": ["math"]}']
)
def test_a_requests_policy_tightens(daemon, policy):
    assert daemon.run("import math", policy=policy).json["status"] == "completed"
    assert daemon.run("import re", policy=policy).json["refusal"]["reason"] == "policy"


@pytest.mark.parametrize("policy", ["none", {"allow": ["socket"]}, {"mode": "none"}])
def test_a_requests_policy_cannot_loosen(daemon, policy):
    assert daemon.run("import socket", policy=policy).json["refusal"]["reason"] == "policy"


def test_the_guard_applies_both_policies(serve, tmp_path):
    lax = {"allow": ["math", "json"], "computed": "ignore"}
    (tmp_path / "lax.json").write_text(json.dumps(lax))
    daemon = serve("--policy", tmp_path / "lax.json")
    code = "__import__(open('name').read())"

    def run(name, policy):
        return daemon.run(code, files=[file("name", name)], policy=policy).json

    assert run(b"json", lax)["status"] == "completed"
    assert "refused this import" in run(b"json", lax | {"allow": ["math"]})["stderr"]
    assert "refused this import" in run(b"re", {"mode": "none", "guard": False})["stderr"]


def test_a_requests_policy_reads_no_file(daemon, tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('allow = ["math"]')
    for policy in str(path), {"extends": str(path)}:
        answer = daemon.run("import math", policy=policy)
        assert answer.status == 400
        assert "built-in" in answer.json["refusal"]["message"]


def test_a_request_cannot_lower_the_floor(serve):
    daemon = serve("--min-isolation", "kernel")
    assert daemon.run("1", minimum_isolation="container").json["record"]["isolation"] == "kernel"


def test_limits_above_the_operators_are_refused(serve):
    daemon = serve(
        "--timeout", "5", "--memory", "128M", "--max-memory", "256M", "--max-output", "3"
    )
    result = daemon.run("print('abcdef')").json
    assert (result["stdout"], result["stdout_truncated"]) == ("abc", True)
    assert result["record"]["limits"] == daemon.request("GET", "/v1/describe").json["limits"]
    limits = daemon.run("1", timeout_seconds=5, memory_bytes=256 << 20).json["record"]["limits"]
    assert (limits["timeout_ms"], limits["memory_bytes"]) == (5000, 256 << 20)
    assert "5 s" in daemon.run("1", timeout_seconds=5.001).json["refusal"]["message"]
    assert "256 MiB" in daemon.run("1", memory_bytes=(256 << 20) + 1).json["refusal"]["message"]


BAD_BODIES = {
    "empty": (b"", "not JSON"),
    "cut": (b'{"code": "1"', "not JSON"),
    "trailing": (b'{"code": "1"} x', "not JSON"),
    "latin-1": (b'{"code": "\xe9"}', "UTF-8"),
    "utf-16": ('{"code": "1"}'.encode("utf-16"), "UTF-16"),
    "surrogate": (rb'{"code": "\ud800"}', "not JSON"),
    "deep": (b'{"code": "1", "policy": ' + b"[" * 100_000, "nested"),
    "wide": (b'{"code": "1", "files": [' + b"0," * 100_000 + b"0]}", "JSON values"),
    "twice": (b'{"code": "1", "code": "2"}', "twice"),
    "list": ([], "must be a JSON object"),
    "no code": ({}, "`code` is needed"),
    "number": ({"code": 1}, "`code` must be a string"),
    "typo": ({"code": "1", "timeout_second": 1}, "did you mean `timeout_seconds`"),
    "zero": ({"code": "1", "timeout_seconds": 0}, "above 0"),
    "text": ({"code": "1", "timeout_seconds": "1"}, "above 0"),
    "huge": ({"code": "1", "timeout_seconds": 1e300}, "above this daemon's most"),
    "negative": ({"code": "1", "memory_bytes": -1}, "whole number"),
    "tiny": ({"code": "1", "memory_bytes": 1}, "memory limit"),
    "tier": ({"code": "1", "minimum_isolation": "kernal"}, "did you mean `kernel`"),
    "paths": ({"code": "1", "artifact_paths": "a"}, "must be a list"),
    "climb": ({"code": "1", "files": [file("../a", b"")]}, "leaves the workspace"),
    "content": ({"code": "1", "files": [{"path": "a"}]}, "`files[0].content_base64` is needed"),
    "policy": ({"code": "1", "policy": {"alow": []}}, "did you mean `allow`"),
    "pattern": ({"code": "1", "policy": {"allow": ["re:("]}}, "not an RE2 pattern"),
    "costly": ({"code": "1", "policy": {"allow": [r"re:\pL{300}"]}}, "too large"),
    "patterns": ({"code": "1", "policy": {"deny": [f"re:a{n}" for n in range(17)]}}, "16"),
    "reason": ({"code": "1", "policy": {"reasons": {"a": "r" * 2000}}}, "longer than"),
    "very long": ({"code": "#" * (5 << 20)}, "the most is 1 MiB"),
    "long": ({"code": "1", "files": [file("a.py", b"#" * (1 << 20))]}, "the most is 1 MiB"),
}


@pytest.mark.parametrize(("body", "cause"), BAD_BODIES.values(), ids=BAD_BODIES)
@pytest.mark.parametrize("path", ["/v1/runs", "/v1/check"])
def test_a_bad_body_is_refused_with_its_cause(daemon, path, body, cause):
    answer = daemon.request("POST", path, body)
    assert answer.status == 400
    assert cause in answer.json["refusal"]["message"]


@pytest.mark.parametrize("text", ["Q", "QQ=", "QQ=Q", "=QQQ", "Q===", "QQ==QQ==", " QQ=", "QQ_-"])
def test_only_base64_passes_for_base64(daemon, text):
    answer = daemon.run("1", files=[{"path": "a", "content_base64": text}])
    assert "is not base64" in answer.json["refusal"]["message"]


def test_bodies_as_tools_write_them_are_understood(daemon):
    files = [{"path": "a", "content_base64": base64.encodebytes(b"x" * 100).decode()}]
    nulls = dict.fromkeys(SPEC["components"]["schemas"]["Request"]["properties"])
    fields = nulls | {"code": "print(len(open('a').read()), '\\\\\",:')", "files": files}
    validator("#/components/schemas/Request").validate(fields)
    body = json.dumps(fields, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert daemon.request("POST", "/v1/runs", body, headers=headers).json["stdout"] == '100 \\",:\n'


def test_the_record_holds_the_nonce(daemon):
    def send(nonce):
        return daemon.request(
            "POST", "/v1/runs", {"code": "1"}, headers={"Importgate-Nonce": nonce}
        )

    assert send("a-1_B").json["record"]["http"]["nonce"] == "a-1_B"
    assert send("a b").status == 400


def test_describe_tells_what_runs_will_meet(daemon):
    description = daemon.request("GET", "/v1/describe").json
    python, javascript = description["languages"]
    assert python["version"] == ".".join(map(str, sys.version_info[:3]))
    assert {"name": "pandas", "version": version("pandas")} in python["packages"]
    assert javascript["name"] == "javascript"
    assert [(tier["isolation"], tier["proved"]) for tier in description["tiers"]] == [
        ("container", True),
        ("kernel", True),
    ]
    policy = description["policy"]
    assert "math" in policy["lists"]["python"]["allow"]
    assert policy["sha256"] == digest(policy["rules"])
    assert policy["sha256"] == daemon.run("1").json["record"]["policy_sha256"]


def test_every_route_of_the_openapi_file_exists(daemon):
    for path, operations in SPEC["paths"].items():
        for method in operations.keys() - {"parameters"}:
            an_id = "0" * 40 + "-1" if path.startswith("/v1/calls/") else "0" * 32
            answer = daemon.request(method.upper(), path.format(id=an_id, path="a"))
            assert answer.status != 405
            assert b"no such route" not in answer.body
    assert daemon.request("GET", "/v2/runs").status == 404
    assert daemon.request("GET", "/v1/runs").headers["Allow"] == "POST"


def test_an_answer_stays_short_however_much_is_found(daemon):
    answer = daemon.run("import math\n" * 2000 + "import ssl\n" * 5000)
    [report] = answer.json["report"]["files"]
    assert (len(report["findings"]), report["omitted_findings"]) == (1001, 5999)
    assert "main.py:2001" in answer.json["refusal"]["message"]
    assert daemon.run("import ssl\n" * 25).json["refusal"]["message"].endswith("and 5 more")
    assert daemon.run("import math\n" * 2000 + "import os\nprint(os.sep)").json["stdout"] == "/\n"


def test_describe_leaves_out_what_is_installed_as_editable(serve, tmp_path):
    venv.create(tmp_path)
    for name, editable in ("plain", False), ("linked", True):
        folder = next(tmp_path.glob("lib/*/site-packages")) / f"{name}-1.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (folder / "direct_url.json").write_text(json.dumps({"dir_info": {"editable": editable}}))
    python = serve("--python", tmp_path).request("GET", "/v1/describe").json["languages"][0]
    assert python["packages"] == [{"name": "plain", "version": "1"}]


def test_long_strings_are_the_same_wherever_they_are_cut(daemon):
    """Requests are parsed, and answers are written, a piece at a time."""
    content = bytes(range(251)) * 5000
    files = [
        {"path": "wrapped", "content_base64": base64.encodebytes(content).decode()},
        file("short", b"1"),
    ]
    # Its length is odd, so a cut falls at each of its places.
    unit = 'é€𠀀"\\\0\n'.encode() + b"\x80" * 5 + b"\xff"
    code = (
        f"import sys\nsys.stdout.buffer.write({unit} * 20_000)\nsys.stderr.write('a€𠀀€' * 20_000)"
    )
    result = daemon.run(code, files=files, artifact_paths=["wrapped", "short"]).json
    assert result["stdout"] == unit.decode(errors="replace") * 20_000
    assert base64.b64decode(result["stdout_base64"]) == unit * 20_000
    assert (result["stderr"], "stderr_base64" in result) == ("a€𠀀€" * 20_000, False)
    artifacts = [base64.b64decode(each["content_base64"]) for each in result["artifacts"]]
    assert artifacts == [content, b"1"]


def test_padding_ends_a_file_even_at_the_end_of_a_piece(daemon):
    # The parser gives the text before an escape as one piece.
    body = rb'{"code": "1", "files": [{"path": "a", "content_base64": "QQ==\nQQ=="}]}'
    assert "is not base64" in daemon.request("POST", "/v1/runs", body).json["refusal"]["message"]
