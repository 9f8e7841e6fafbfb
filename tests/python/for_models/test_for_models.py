"""What every adapter tells a model, seen through LangChain's tool."""

import re
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from support.adapters import PLOT
from support.daemon import NO_POOLS, Daemon
from support.program import PATIENCE, ROOT
from support.proxy import Proxy

from importgate import Gate
from importgate.langchain import GateCodeTool
from importgate.smolagents import GateExecutor


def terms_under(policy):
    with Gate(policy=policy, minimum_isolation="container", pool_memory_bytes=0) as gate:
        return GateCodeTool(gate).description


def python_terms(gate):
    return GateCodeTool(gate).description.rpartition("\nJavaScript")[0]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    flags = "--policy", "calculator", "--allow", "re,absent,matplotlib,numpy", *NO_POOLS
    with closing(Daemon(tmp_path_factory.mktemp("daemon"), *flags)) as daemon:
        yield daemon


@pytest.fixture
def tool(gate_to, daemon):
    return GateCodeTool(gate_to(daemon.url))


def test_an_allowlist_is_given_with_the_allowed_packages_that_are_installed():
    allow = ["math", "os.read", "os.write", "numpy", "numpy.fft", "PIL", "unknown", "torch"]
    text = terms_under({"allow": allow, "deny": ["numpy.f2py"], "deny_effects": ["process"]})
    assert "only: PIL, math, numpy, os.{read,write}, unknown. Not these parts: numpy.f2py." in text
    assert text.count("PIL") == 1
    assert "effects is refused: process." in text
    assert text.endswith("may import nothing.")


def test_a_description_is_short_and_keeps_what_matters(serve, gate_to, tmp_path):
    venv, sales = tmp_path / "venv", tmp_path / "sales"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    for name in ("pandas", "scikit-learn", *(f"a-dependency-{n}" for n in range(400))):
        (info := packages / f"{name.replace('-', '_')}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    sales.mkdir()
    for number in range(80):
        (sales / f"orders-{number:02}.csv").write_bytes(bytes(1500))
    mounts = "--mount", sales, "--mount", f"prices.csv={sales / 'orders-00.csv'}"
    url = serve("--policy", "none", "--python", venv, *mounts, *NO_POOLS).url
    files = {f"notes/{number}.txt": "" for number in range(100)}
    for policy in (path.stem for path in (ROOT / "policies").glob("*.toml")):
        gate = gate_to(url, policy=policy)
        tool, executor = GateCodeTool(gate, files=files), GateExecutor(gate, files=files)
        for text in tool.description, executor.instructions:
            assert len(text) < 1024, text
            for told in (
                "'/data/sales' (a folder)",
                "'/data/prices.csv' (1.5 kB)",
                "'notes/0.txt'",
            ):
                assert told in text
            has_packages = policy not in ("calculator", "standard", "lint") or "Installed" in text
            assert (text.count("pandas"), text.count("sklearn")) == (has_packages, has_packages)
            assert "numpy" not in text
            assert policy != "agent" or "subprocess" in text
            assert policy != "standard" or re.search(r"json.* more; parts of .*os", text)


def test_a_missing_package_is_answered_with_those_that_are_installed_and_allowed(gate_to, daemon):
    policy = {"allow": ["numpy", "torch", "absent"]}
    tool = GateCodeTool(gate_to(daemon.url, policy=policy))
    assert "installed and allowed: numpy.\n" in tool.invoke({"code": "import absent"})
    assert "installed" not in tool.invoke({"code": "1 / 0"})


def test_displays_stand_once_among_the_output(tool):
    code = f"""print("één")
{PLOT}; plt.show(); print("two")
display({{"a": 1}})
plt.plot([1, 2]); plt.show(); print("three")
"""
    assert tool.invoke({"code": code}).endswith(
        "stdout:\néén\n[image: figure-1.png]\ntwo\n{'a': 1}\n[image: figure-2.png]\nthree"
    )


def test_the_model_hears_of_a_file_that_it_wrote_and_gets_it_as_told(tool):
    code = f"{PLOT}; plt.savefig('a.png', dpi=50); plt."
    told = tool.invoke({"code": code + "close()", "files": [{"path": "input", "content": ""}]})
    assert re.search(r"Files written: 'a.png' \([\d.]+ kB\)\n.*artifact_paths", told)
    told = tool.invoke({"code": code + "show()", "artifact_paths": ["a.png"]})
    assert re.fullmatch(r".*\nFiles returned: 'a.png' \([\d.]+ kB\)", told)


def test_the_applications_files_may_be_paths_and_its_output_is_live(gate_to, daemon, tmp_path):
    (tmp_path / "in.txt").write_text("42")
    gate, live = gate_to(daemon.url), []
    files = {"folder": tmp_path, "one.txt": tmp_path / "in.txt"}
    code = "print(open('folder/in.txt').read(), open('one.txt').read())"
    tool = GateCodeTool(gate, files=files, on_output=lambda _, text: live.append(text))
    executor = GateExecutor(gate, files=files, on_output=lambda _, text: live.append(text))
    assert tool.invoke(code).endswith("42 42")
    step = executor(f"{code}; open('out', 'w').close(); display(6); 7")
    executor.cleanup()
    assert step.logs.startswith("42 42\n6\n[Files written: 'out' (0 bytes)]") and step.output == "7"
    assert "".join(live) == "42 42\n" * 2

    (tmp_path / "in.txt").unlink()
    assert "nothing ran" in tool.invoke(code)
    with pytest.raises(FileNotFoundError):
        GateExecutor(gate, files=files)


def test_grants_are_named_and_so_is_why_a_request_failed(gate_to, tool):
    # Bound, so that it is no one else's, and not listening.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        routes = {"crm": {"url": f"http://{host}/", "methods": ["GET"]}}
        policy = {
            "extends": "agent",
            "shell": True,
            "network": {"allow": ["a.invalid"], "routes": routes},
        }
        gate = gate_to(policy=policy, pool_memory_bytes=0)
        granted = GateCodeTool(gate)
        told = granted.invoke("""import urllib.request
for url in "http://b.invalid/", "http://crm.gate.internal/":
    try: urllib.request.urlopen(min([url]))
    except OSError: pass""")
    grants = "a.invalid, http://crm.gate.internal/ (GET)."
    assert "b.invalid:80 was refused (b.invalid:80 is not granted)" in told
    assert "crm.gate.internal:80 failed (" in told and told.endswith(f"Granted: {grants}")
    for text in granted.description, GateExecutor(gate).instructions:
        assert f"HTTP(S) reaches only: {grants} Nothing can be installed. Limits" in text
    assert "\nNo network, and nothing can be installed. Limits" in tool.description


def test_many_grants_are_counted_and_a_gates_own_policy_narrows_them(serve, gate_to, tmp_path):
    hosts = [f"host-{number:03}.invalid" for number in range(200)]
    (policy := tmp_path / "policy.toml").write_text(
        f'extends = "agent"\n[network]\nallow = {hosts}'
    )
    url = serve("--policy", policy, *NO_POOLS).url
    text = GateCodeTool(gate_to(url), tools=[re.escape]).description
    assert len(text) < 1024 and re.search(r"only: host-000.invalid.* and \d+ more\. Nothing", text)
    narrow = {"extends": "agent", "network": {"allow": [hosts[7], "other.invalid"]}}
    assert f"only: {hosts[7]}. Nothing" in GateCodeTool(gate_to(url, policy=narrow)).description
    assert "No network" in GateCodeTool(gate_to(url, policy="agent")).description


def test_a_denylist_is_given_as_one():
    text = terms_under({"mode": "denylist", "deny": ["socket", "pandas"]})
    assert "anything but: pandas, socket." in text
    assert "numpy" in text
    assert text.count("pandas") == 1


def test_a_remote_gates_own_policy_is_given_and_the_lists_of_none_are_not(serve):
    daemon = serve("--policy", "none", *NO_POOLS)
    with Gate(daemon.url, minimum_isolation="container", policy="calculator") as gate:
        text = python_terms(gate)
    assert text.endswith("may import only: json, math, statistics.")


def test_a_remote_gates_policy_is_given_with_what_it_extends_beside_the_daemons(daemon):
    policy = {"extends": "calculator", "deny": ["math.pow"], "deny_effects": ["file-write"]}
    with Gate(daemon.url, minimum_isolation="container", policy=policy) as gate:
        daemons, own = python_terms(gate).split("By a second policy")
    assert "only: absent, json, math, matplotlib, numpy, re, statistics." in daemons
    assert "effects is refused: file-write." in daemons
    assert own.endswith("only: json, math, statistics. Not these parts: math.pow.")


def test_long_output_keeps_both_ends_and_is_marked(tool):
    text = tool.invoke({"code": "print('first', 'x' * 100_000, 'last')"})
    assert "stdout (truncated):\nfirst" in text
    assert text.endswith("last")
    assert len(text) < 16_200


def test_artifacts_are_named_and_their_content_is_left_out(tool):
    code = "open('a.txt', 'w').write('abc')"
    text = tool.invoke({"code": code, "artifact_paths": ["a.txt", "b.txt"]})
    assert text.endswith("'a.txt' (3 bytes)\nFiles not returned: 'b.txt' (not_found)")
    assert "abc" not in text


def test_the_text_says_whether_the_code_ran(tool, gate_to, daemon):
    assert tool.invoke({"code": "import socket"}).startswith("Refused (policy); nothing ran.\n")
    assert tool.invoke({"code": "raise SystemExit(3)"}).endswith("failed with exit code 3.")
    with closing(Proxy(daemon)) as proxy:
        proxy.faults["/v1/runs"] = lambda exchange: exchange.hang_up()
        text = GateCodeTool(gate_to(proxy.url)).invoke({"code": ""})
    assert "unknown whether the code ran" in text


def test_a_missing_framework_is_answered_with_its_extra():
    # CrewAI is in a venv of its own, and so really absent here.
    command = [sys.executable, "-c", "import importgate.crewai"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert "pip install '.[crewai]'" in done.stderr
