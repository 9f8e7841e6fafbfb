"""POST /run_code, under the real clients of verl and SandboxFusion."""

import asyncio
import base64
import contextlib
import importlib.util
import json
import signal
import sys

import pytest
import sandbox_fusion as fusion
from support.daemon import Daemon, create_token
from support.program import ROOT, importgate
from support.raw_http import SLEEP, await_load, bearer, head, read_answer, send

SUM = "print(sum(map(int, input().split())))"
CASES = {"inputs": ["1 2", "30 40"], "outputs": ["3", "70"]}


def load_verls_client():
    """verl's own top-level package would import PyTorch."""
    path = ROOT / ".venv/verl/verl/utils/reward_score/sandbox_fusion/__init__.py"
    spec = importlib.util.spec_from_file_location("verl_reward", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


verl = load_verls_client()
pytestmark = pytest.mark.filterwarnings("ignore:The `dict` method is deprecated")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """On the default policy and tier."""
    folder = tmp_path_factory.mktemp("daemon")
    shared = Daemon(folder, "--sandbox-fusion", "--min-isolation", "kernel")
    yield shared
    shared.close()


def score(url, solution, cases, timeout=100):
    completion = f"Here it is.\n```python\n{solution}\n```"
    return verl.compute_score(f"{url}/run_code", None, 1024, completion, cases, timeout=timeout)


def run_code(daemon, code, token=None, **fields):
    body = {"code": code, "language": "python", "run_timeout": 100, **fields}
    return daemon.request("POST", "/run_code", body, token=token)


def send_code(daemon, code, *headers):
    body = json.dumps({"code": code, "language": "python", "run_timeout": 250}).encode()
    connection = daemon.socket()
    connection.sendall(head(len(body), *headers, path="/run_code") + body)
    return connection


@pytest.mark.parametrize(
    ("solution", "expected", "status"),
    [
        (SUM, 1, "success"),
        ("print(3)", 0.5, "wrong_answer"),
        ("print(1 / 0)", 0, "runtime_error"),
        ("print(", 0, "runtime_error"),
        ("import subprocess", 0, "runtime_error"),
        pytest.param("#" * (2 << 20), 0, "runtime_error", id="too much code"),
    ],
)
def test_verl_scores_a_solution(daemon, solution, expected, status):
    got, cases = score(daemon.url, solution, CASES)
    assert (got, cases[-1]["status"]) == (expected, status), cases


@pytest.mark.parametrize(
    "solution",
    [
        "class Solution:\n    def twoSum(self, a: List[int], b: int):\n        return a + [b]",
        "def twoSum(a, b):\n    return list(deque(a + [b]))",
    ],
)
def test_verls_wrapper_with_its_star_imports_passes_the_default_policy(daemon, solution):
    cases = {"fn_name": "twoSum", "inputs": ["[1]\n2"], "outputs": ["[1, 2]"]}
    got, (case,) = score(daemon.url, solution, cases)
    assert got == 1, case["stderr"]


def test_a_timeout_has_its_own_status(daemon):
    result = run_code(daemon, "print(1, flush=True)\nwhile True: pass", run_timeout=0.2).json
    assert result["status"] == "Failed"
    assert result["run_result"]["status"] == "TimeLimitExceeded"
    assert result["record"]["limits"]["timeout_ms"] == 200


def test_a_refusal_tells_the_model_what_to_change(daemon):
    result = run_code(daemon, "import subprocess").json
    assert (result["status"], result["ran"]) == ("Failed", False)
    assert "`subprocess`" in result["run_result"]["stderr"]
    assert result["message"] == result["run_result"]["stderr"]


def test_sandbox_fusions_client_passes_files_in_and_out(daemon):
    content = base64.b64encode(bytes(range(256)) * 20_000).decode()
    request = fusion.RunCodeRequest(
        code="open('a/~b/c', 'wb').write(open('a/~b/in', 'rb').read())\nprint(input())",
        language="python",
        run_timeout=100,
        stdin="é",
        files={"none": None, "a/~b/in": content},
        fetch_files=["./a/~b/c", "absent"],
    )
    answer = fusion.run_code(request, daemon.url, max_attempts=1)
    assert (answer.status, answer.run_result.stdout) == ("Success", "é\n")
    assert answer.files == {"./a/~b/c": content}
    assert answer.message == "'absent' was not fetched: not_found"
    assert 0 < answer.run_result.execution_time < 100


@pytest.mark.parametrize(
    ("language", "code"),
    [("nodejs", "console.log(6 * 7)"), ("typescript", "const n: number = 42; console.log(n)")],
)
def test_it_runs_javascript_and_typescript(daemon, language, code):
    assert run_code(daemon, code, language=language).json["run_result"]["stdout"] == "42\n"


def test_another_language_gets_a_clear_error(daemon):
    request = fusion.RunCodeRequest(code="int main() {}", language="cpp")
    with pytest.raises(Exception, match=r"cannot run `cpp`.*python, nodejs or typescript"):
        fusion.run_code(request, daemon.url, max_attempts=1)


def test_limits_apply_and_are_reported(daemon):
    hungry = run_code(daemon, "x = b'x' * (1 << 30)", memory_limit_MB=256).json
    assert hungry["record"]["limits"]["memory_bytes"] == 256 << 20
    assert hungry["status"] == "Failed"
    assert hungry["run_result"]["return_code"] != 0
    loud = run_code(daemon, "print('x' * (17 << 20))", memory_limit_MB=-1).json
    assert loud["message"] == "its output was cut at 16 MiB"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"run_timeout": 301}, "`run_timeout` is above"),
        ({"memory_limit_MB": 1 << 50}, "`memory_limit_MB` is above"),
        ({"memory_limit_MB": -2}, "`memory_limit_MB` must be"),
        ({"files": {"a": "not base64"}}, "`a` is not"),
        ({"files": {"a": {"content_base64": ""}}}, "`a` is not"),
        ({"files": ["YQ=="]}, "must be an object"),
        ({"fetch_files": ["../a"]}, "leaves the workspace"),
        ({"language": None}, "`language` is needed"),
        ({"timeout": 1}, "`timeout` is not a field"),
    ],
)
def test_a_wrong_request_names_its_fault(daemon, fields, cause):
    answer = run_code(daemon, "print('longer than a string holds in place')", **fields)
    assert answer.status == 400
    assert cause in answer.json["refusal"]["message"]
    assert run_code(daemon, "1").json["status"] == "Success"


def test_the_route_needs_its_flag(daemon, serve):
    plain = serve()
    answer = run_code(plain, "1")
    assert answer.status == 404
    assert "--sandbox-fusion" in answer.json["refusal"]["message"]
    assert "sandbox_fusion" not in plain.request("GET", "/v1/describe").json
    assert daemon.request("GET", "/v1/describe").json["sandbox_fusion"] is True


def test_a_token_in_the_url_brings_its_policy_and_is_never_logged(serve, tokens, tmp_path):
    token = create_token(tokens, "trainer", "--policy", "calculator")
    audit = tmp_path / "audit.jsonl"
    daemon = serve("--sandbox-fusion", "--tokens", tokens, "--audit-log", audit)
    url = daemon.url.replace("//", f"//verl:{token}@")
    assert score(url, SUM, CASES)[0] == 1
    request = fusion.RunCodeRequest(code="import pathlib", language="python")
    assert asyncio.run(fusion.run_code_async(request, url, max_attempts=1)).status == "Failed"

    assert "https://NAME:TOKEN@HOST" in run_code(daemon, "1").json["refusal"]["message"]
    assert "401" in score(url.replace(token, "wrong"), SUM, CASES)[1][0]["api_request_error"]
    basic = {"Authorization": "Basic " + base64.b64encode(f"a:{token}".encode()).decode()}
    assert daemon.request("POST", "/v1/runs", {"code": "1"}, headers=basic).status == 401

    first = daemon.events("request")[0]
    assert (first["path"], first["token"], first["status"]) == ("/run_code", "trainer", "completed")
    assert token not in daemon.log_path.read_text() + audit.read_text()
    assert importgate("verify", audit).returncode == 0


def test_requests_wait_past_the_queue_and_a_tokens_concurrency(serve, tokens):
    token = create_token(tokens, "trainer", "--concurrency", 1)
    other = create_token(tokens, "other")
    queue = ("--concurrency", 2, "--queue", 1, "--queue-wait", 0.001, "--client-timeout", 1000)
    daemon = serve("--sandbox-fusion", "--tokens", tokens, *queue)
    with contextlib.ExitStack() as stack:
        blocker = stack.enter_context(send_code(daemon, SLEEP, bearer(token)))
        await_load(daemon, 1, token=token)
        crowd = [
            stack.enter_context(send_code(daemon, f"print({n})", bearer(token))) for n in range(80)
        ]
        await_load(daemon, 1, 80, token=token)
        assert daemon.run("print(1)", token=other).json["stdout"] == "1\n"
        crowd.pop().close()
        await_load(daemon, 1, 79, token=token)
        blocker.close()
        answers = [read_answer(connection, "/run_code").json for connection in crowd]
    assert [each["run_result"]["stdout"] for each in answers] == [f"{n}\n" for n in range(79)]


def test_they_leave_the_usual_queue_free_and_a_drain_asks_them_to_try_again(serve):
    waits = ("--queue-wait", 1000, "--client-timeout", 1000, "--timeout", 250)
    daemon = serve("--sandbox-fusion", "--concurrency", 1, "--queue", 1, *waits)
    with contextlib.ExitStack() as stack:
        stack.enter_context(send(daemon, SLEEP))
        await_load(daemon, 1)
        waiting = [stack.enter_context(send_code(daemon, "1")) for _ in range(3)]
        await_load(daemon, 1, 3)
        stack.enter_context(send(daemon, "1"))
        await_load(daemon, 1, 4)
        assert daemon.run("1").status == 503
        daemon.process.send_signal(signal.SIGTERM)
        assert [read_answer(each, "/run_code").status for each in waiting] == [504] * 3
