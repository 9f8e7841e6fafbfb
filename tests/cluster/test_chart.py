"""The chart with two replicas, used only through its Service."""

import collections
import http.server
import itertools
import json
import os
import signal
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support.certificates import make_certificate
from support.daemon import create_token
from support.installing import attempt
from support.kubernetes import NODE, get, kubectl
from support.program import ROOT, descendants, read_proc, wait_until

from importgate import Gate

DAEMONS = "--selector=app.kubernetes.io/name=importgate"
POLICY = f"""extends = "none"
[network.routes.crm]
url = "https://{NODE}:8443/"
methods = ["GET"]
headers = {{ Authorization = "Bearer ${{CRM_TOKEN}}" }}
"""


def helm(folder, *arguments):
    command = ("helm", "upgrade", "--install", "importgate", ROOT / "deploy/chart")
    done = attempt(*command, "--values=values.json", "--wait", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr + kubectl("describe", "pods") + logs()


def logs(*pods):
    return attempt("kubectl", "logs", "--tail=-1", *(pods or [DAEMONS]), cwd="/").stdout


def pods():
    return {pod["metadata"]["name"]: pod for pod in get("pods", DAEMONS)["items"]}


@pytest.fixture(scope="module")
def folder(cluster, tmp_path_factory):
    """Installs the chart, with what the folder holds."""
    folder = tmp_path_factory.mktemp("release")
    (folder / "token").write_text(create_token(folder / "tokens.toml", "agent", "--mount=sales"))
    certificate, _ = make_certificate(folder, f"IP:{NODE}")
    kubectl("create", "secret", "generic", "tokens", f"--from-file={folder}/tokens.toml")
    kubectl("create", "secret", "generic", "routes", "--from-literal=CRM_TOKEN=s3cret")
    kubectl("create", "configmap", "sales", "--from-literal=q1.csv=1,2")
    kubectl("create", "configmap", "authority", f"--from-file={certificate}")
    values = {
        "image": {"repository": "localhost/gate", "tag": "1", "pullPolicy": "Never"},
        "tokensSecret": "tokens",
        "routeSecrets": ["routes"],
        "policy": "own.toml",
        "policies": {"own.toml": POLICY},
        "minimumIsolation": "container",
        "mounts": {name: {"configMap": {"name": name}} for name in ("sales", "authority")},
        "extraEnv": [{"name": "SSL_CERT_FILE", "value": "/mnt/authority/cert.pem"}],
        "resources": {"requests": {"cpu": "100m", "memory": "2Gi"}, "limits": {"memory": "2Gi"}},
    }
    (folder / "values.json").write_text(json.dumps(values))
    helm(folder)
    return folder


@pytest.fixture(scope="module")
def connect(folder):
    """Each gate has connections of its own, and so may reach either replica."""
    url = f"http+insecure://{get('service', 'importgate')['spec']['clusterIP']}:8750"

    def connect(tier="container"):
        return Gate(url, token=(folder / "token").read_text(), minimum_isolation=tier)

    wait_until(lambda: connect().run("1").ran is True, "the Service has its rules")
    return connect


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_a_script_runs_with_the_images_packages(connect, tier):
    seen = []
    code = "import tabulate\nprint(sum(map(twice, range(10))))"
    result = connect(tier).run(
        code, functions={"twice": lambda n: 2 * n}, on_output=lambda _, text: seen.append(text)
    )
    assert (result.stdout, "".join(seen)) == ("90\n", "90\n"), result
    assert result.record.isolation == tier


def test_the_pods_have_no_privilege(folder):
    assert len(pods()) == 2
    for name in pods():
        status = kubectl("exec", name, "--", "cat", "/proc/1/status")
        for line in ("Uid:\t1000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"):
            assert line in status


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_a_session_goes_on_whichever_replica_is_reached(connect, tier):
    before = logs().count("forwarded_to")
    with connect(tier).session() as session:
        session.run("count = 0")
        for _ in range(30):
            with connect(tier) as gate:
                gate.attach(session.id).run("count += 1")
        assert session.run("print(count)").stdout == "30\n"
    assert logs().count("forwarded_to") > before
    assert "pool_not_filled" not in logs()


def test_a_token_gets_its_mount_and_a_route_its_secret(connect, folder):
    class Echo(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Bearer s3cret" else 401)
            self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    with http.server.HTTPServer((NODE, 8443), Echo) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        result = connect().run(
            "import urllib.request\n"
            "print(urllib.request.urlopen('http://crm.gate.internal/').status)\n"
            "print(open('/data/sales/q1.csv').read())"
        )
    assert result.stdout == "200\n1,2\n", result


def restarts():
    return [pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods().values()]


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_a_greedy_script_is_stopped_before_the_kernel_has_to_kill(connect, tier):
    assert "--pool-memory 512 MiB" in logs()
    greedy = "held = []\nfor _ in range(60):\n    held.append(b'x' * (50 << 20))"
    with connect().session() as bystander, ThreadPoolExecutor() as pool:
        bystander.run("kept = b'x' * (100 << 20)")
        runs = [pool.submit(connect(tier).run, greedy, memory_bytes=4 << 30) for _ in range(4)]
        outcomes = {run.result().status for run in runs}
        assert "out_of_memory" in outcomes and outcomes <= {"out_of_memory", "refused"}
        assert any("container" in (run.result().record.fault or "") for run in runs)
        assert bystander.run("print(len(kept) >> 20)").stdout == "100\n"
    for name in pods():
        files = "/sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control"
        assert "oom_kill 0\n" in kubectl("exec", name, "--", "sh", "-c", f"cat {files} || true")
    assert restarts() == [0, 0]


class Load:
    """Callers whose scripts each report, through a host function, that they have started."""

    CODE = "import sys, time\nstarted(sys.argv[1])\ntime.sleep(0.3)\nprint(sys.argv[1])"

    def __init__(self):
        self.starts = []
        self.results = {}
        self.is_over = False
        self._numbers = itertools.count()

    def call(self, gate):
        while not self.is_over:
            name = str(next(self._numbers))
            result = gate.run(self.CODE, args=[name], functions={"started": self.starts.append})
            self.results[name] = result
            if result.ran is not True:
                time.sleep(0.2)

    def await_more(self, count):
        goal = len(self.results) + count
        wait_until(lambda: len(self.results) >= goal, "more scripts have run")

    def outcomes(self):
        assert len(self.starts) == len(set(self.starts)), "a script ran twice"
        for name, result in self.results.items():
            assert result.ran is not False or name not in self.starts
            assert result.status != "completed" or result.stdout == f"{name}\n"
        return collections.Counter((each.ran, each.status) for each in self.results.values())


@contextmanager
def under_load(connect):
    load = Load()
    with ThreadPoolExecutor() as pool:
        callers = [
            pool.submit(load.call, connect(tier)) for tier in ("container", "container", "kernel")
        ]
        try:
            load.await_more(6)
            yield load
            load.await_more(12)
        finally:
            load.is_over = True
    for caller in callers:
        caller.result()


def test_a_rolling_upgrade_loses_no_run_and_no_session(connect, folder):
    old = pods().keys()
    with under_load(connect) as load:
        with connect().session() as session:
            session.run("kept = 1")
            helm(folder, "--set-string=podAnnotations.revision=2")
            assert connect().attach(session.id).run("print(kept)").stdout == "1\n"
        kubectl("wait", "--for=delete", "--timeout=300s", *(f"pod/{name}" for name in old))
    assert load.outcomes().keys() == {(True, "completed")}
    print(load.outcomes())


def test_only_a_killed_pods_runs_are_unknown(connect):
    (victim, pod), (survivor, _) = pods().items()
    advertised = f"--advertise={pod['status']['podIP']}:8750\0"
    (daemon,) = [pid for pid in descendants(1) if advertised in read_proc(pid, "cmdline")]
    holders, has_started = {}, threading.Semaphore(0)

    def hold(number):
        """Its script outlasts the kill. Only the victim's scripts lie below the victim."""
        code = f"import time\nopen('/tmp/held-{number}', 'w')\nstarted()\ntime.sleep(15)"
        return connect().run(code, functions={"started": has_started.release})

    def is_on_victim(number):
        return any(
            os.path.exists(f"/proc/{pid}/root/tmp/held-{number}") for pid in descendants(daemon)
        )

    with ThreadPoolExecutor(8) as pool, under_load(connect) as load:
        while not any(holders.values()):
            run = pool.submit(hold, len(holders))
            assert has_started.acquire(timeout=60)
            holders[run] = is_on_victim(len(holders))
        os.kill(daemon, signal.SIGKILL)
        for run, was_on_victim in holders.items():
            assert run.result().ran == ("unknown" if was_on_victim else True)
        kubectl("wait", "--for=condition=Ready", "--timeout=300s", f"pod/{victim}")

    outcomes = load.outcomes()
    print(outcomes)
    assert outcomes.keys() <= {(True, "completed"), ("unknown", "lost"), (False, "refused")}
    # A run that the survivor lost would be in its log, as cancelled.
    answers = [json.loads(line) for line in logs(survivor).splitlines()]
    assert {each["status"] for each in answers if each.get("path") == "/v1/runs"} == {"completed"}
    assert outcomes["unknown", "lost"] <= 3 and sorted(restarts()) == [0, 1]
