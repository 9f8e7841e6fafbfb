"""Ordinary clients, unchanged, through the proxy."""

import io
import subprocess
import zipfile
from types import SimpleNamespace

import pytest
from support.origins import zeros
from support.program import PROGRAM, status_numbers

from importgate import Gate

PYTHON = """
import sys, urllib.request
import httpx, pandas, requests

secure, plain, other = sys.argv[1:]
for url in secure, plain, "http://crm.gate.internal":
    print(urllib.request.urlopen(url + "/a").read().decode())
    print(requests.post(url + "/b", json=[1]).text)
    print(httpx.put(url + "/c", content=iter([b"x", b"y"])).text)
print(pandas.read_csv(secure + "/sales.csv")["amount"].sum())
for get in urllib.request.urlopen, requests.get, httpx.get:
    try:
        get(other)
    except Exception as error:
        print("is not granted; granted: api.test:" in str(error))
"""

JAVASCRIPT = """
const [secure, plain, other] = process.argv.slice(2);
const get = (module, url) => new Promise((resolve, reject) => {
  module.get(url, (page) => page.setEncoding("utf8").on("data", resolve)).on("error", reject);
});
(async () => {
  for (const url of [secure, plain, "http://crm.gate.internal"]) {
    console.log(await (await fetch(url + "/a", { method: "POST", body: "x" })).text());
  }
  console.log(await (await fetch(plain + "/d", new Request(plain, { method: "DELETE" }))).text());
  console.log(await get(require("node:https"), secure + "/b"));
  console.log(await get(require("node:http"), plain + "/c"));
  for (const attempt of [() => fetch(other), () => get(require("node:https"), other)]) {
    await attempt().catch((error) => console.log(error.message.includes("granted: api.test:")));
  }
})();
"""

OWN_SERVER = """
import http.server, threading, urllib.request
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self): self.send_response(204); self.end_headers()
    def log_message(self, *_): pass
server = http.server.HTTPServer(("127.0.0.1", 0), Page)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://localhost:{server.server_port}/").status)
"""


def wheel(name, version, source, requires=()):
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as opened:
        for path, text in files.items():
            opened.writestr(path, text)
    return f"{name}-{version}-py3-none-any.whl", archive.getvalue()


def publish(origin, name, *arguments):
    file_name, content = wheel(name, *arguments)
    link = f'<!DOCTYPE html><a href="/{file_name}">{file_name}</a>'.encode()
    origin.pages[f"/simple/{name}/"] = lambda page: page.reply(
        link, **{"Content-Type": "text/html"}
    )
    origin.pages[f"/{file_name}"] = content


def publish_repository(origin, folder):
    (folder / "notes.txt").write_text("from git\n")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in ("init -q -b main", "add .", "commit -q -m first", "update-server-info"):
        subprocess.run(["git", *identity, *command.split()], cwd=folder, check=True)
    origin.pages["/repo/objects/info/http-alternates"] = b""
    for path in filter(lambda path: path.is_file(), (folder / ".git").rglob("*")):
        origin.pages[f"/repo/{path.relative_to(folder / '.git')}"] = path.read_bytes()


@pytest.fixture(scope="module")
def site(world, origin_for, granting, tmp_path_factory):
    plain, tls = origin_for(), origin_for(world.certificate)
    tls.pages |= {"/sales.csv": b"amount\n40\n2\n", "/large": zeros(256 << 20)}
    plain.pages["/large"] = zeros(24 << 20)
    publish(tls, "greeter", "1.0", "import socket\ndef main(): print('hello')\n", ["numpy"])
    publish(tls, "forbidden", "1.0", "")
    publish(tls, "six", "99.0", "__version__ = 'newer'\n")
    publish_repository(tls, tmp_path_factory.mktemp("repository"))
    network = {
        "allow": [f"api.test:{plain.port}", f"api.test:{tls.port}"],
        "private": ["127.0.0.0/8"],
        "routes": {"crm": {"url": f"https://crm.test:{tls.port}"}},
    }
    lists = {"extends": "agent", "allow": ["http.server"], "deny": ["forbidden"]}
    daemon = granting({**lists, "shell": True, "network": network})
    secure, insecure = f"https://api.test:{tls.port}", f"http://api.test:{plain.port}"
    urls = [secure, insecure, f"https://other.test:{tls.port}"]
    return SimpleNamespace(daemon=daemon, tls=tls, secure=secure, plain=insecure, urls=urls)


@pytest.fixture(params=["container", "kernel"])
def gate(request, site):
    with Gate(site.daemon.url, minimum_isolation=request.param) as gate:
        yield gate


def lines_of(result):
    assert result.status == "completed", (result.refusal, result.stdout, result.stderr)
    return result.stdout.splitlines()


def test_python(gate, site):
    result = gate.run(PYTHON, args=site.urls, timeout_seconds=120)
    assert lines_of(result) == [*["GET /a", "POST /b", "PUT /c"] * 3, "42", *["True"] * 3]


def test_javascript(gate, site):
    result = gate.run(JAVASCRIPT, language="javascript", args=site.urls)
    assert lines_of(result) == [*["POST /a"] * 3, "DELETE /d", "GET /b", "GET /c", "true", "true"]


def test_a_scripts_own_server_needs_no_grant(gate):
    result = gate.run(OWN_SERVER)
    assert (lines_of(result), result.record.network) == (["204"], ())


def test_a_literal_url_outside_the_grant_is_refused_before_anything_runs(site, gate_to):
    code = f"import requests\nrequests.get('{site.secure}/first')\nrequests.get('{site.urls[2]}')"
    result = gate_to(site.daemon.url).run(code)
    assert (result.ran, result.refusal.reason) == (False, "policy")
    assert "granted: api.test:" in result.refusal.message
    assert "/first" not in site.tls.paths()


def test_curl_and_git(gate, site):
    with gate.session() as session:
        fetched = session.run_command(
            f"curl -fsS -w '\\n' {site.secure}/a {site.plain}/b http://crm.gate.internal/c && "
            f"git clone -q {site.secure}/repo && cat repo/notes.txt"
        )
        assert lines_of(fetched) == ["GET /a", "GET /b", "GET /c", "from git"]
        refused = session.run_command(f"curl -fsS {site.urls[2]}")
        assert refused.status == "failed"
        assert [(use.host, use.decision) for use in refused.record.network] == [
            ("other.test", "refused")
        ]


def test_pip_installs_for_one_session_and_the_lists_still_apply(gate, site):
    with gate.session() as session:
        assert "ModuleNotFoundError" in session.run("import greeter").stderr
        assert "as a shell command" in session.run("%pip install greeter").refusal.message
        installed = session.run_command(
            f"pip install -q -i {site.secure}/simple greeter forbidden six==99.0 && greeter",
            timeout_seconds=200,
        )
        assert lines_of(installed)[-1] == "hello"
        assert "/simple/numpy/" not in site.tls.paths()
        # A package's own imports are not the script's.
        cell = session.run("import greeter, six; greeter.main(); print(six.__version__)")
        assert lines_of(cell) == ["hello", "newer"]
        assert session.run("import forbidden").refusal.reason == "policy"
        computed = session.run("__import__(input())", stdin="forbidden")
        assert "importgate refused this import" in computed.stderr
    with gate.session() as another:
        assert "ModuleNotFoundError" in another.run("import greeter").stderr


def test_a_response_can_be_read_over_several_cells(gate, site):
    with gate.session() as session:
        opened = session.run(f"import urllib.request as r; page = r.urlopen('{site.plain}/large')")
        session.write_file("between", "the cells")
        rest = session.run("len(page.read())", timeout_seconds=120)
    assert rest.value == str(24 << 20)
    [first], [second] = opened.record.network, rest.record.network
    assert (first.requests, second.requests) == (1, 0)
    assert 0 < first.bytes_received + second.bytes_received - (24 << 20) < 500


def test_a_tunnel_takes_little_of_the_daemons_memory(site, gate_to):
    code = f"""import time, urllib.request
page = urllib.request.urlopen("{site.secure}/large")
time.sleep(0.5)
print(sum(map(len, iter(lambda: page.read(1 << 20), b""))))"""
    pid = site.daemon.process.pid
    [before] = status_numbers(pid, "VmHWM")
    assert lines_of(gate_to(site.daemon.url).run(code, timeout_seconds=200)) == [str(256 << 20)]
    # A sanitizer keeps what has been freed.
    if "sanitize" not in str(PROGRAM):
        assert status_numbers(pid, "VmHWM")[0] - before < 64 << 10
