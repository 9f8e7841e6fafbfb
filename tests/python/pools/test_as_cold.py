"""A script gets from a pool the result that it would get cold."""

import json
import sys

import pytest
from support.pools import one_file, output_of, run_warm
from support.program import importgate, wait_until

FINALIZER = "class A:\n    def __del__(self): print('finalized')\n"
SCRIPTS = {
    "a file left open": "file = open('out.txt', 'w')\nfile.write('kept')",
    "an open gzip file": "import gzip\nf = gzip.GzipFile('out.txt', 'w', mtime=0)\nf.write(b'a')",
    "a finalizer": FINALIZER + "a = A()",
    "a finalizer in a loaded module": FINALIZER + "import json\njson.a = A()",
    "a finalizer after a failure": FINALIZER + "a = A()\n1 / 0",
    "a frozen finalizer": FINALIZER + "import gc\na = A()\ngc.freeze()",
    "a waiting generator": "def f():\n try: yield\n finally: print('closed')\ng = f()\nnext(g)",
    "an exit handler": "import atexit\natexit.register(print, 'last')",
    "a weak finalizer": "import weakref\ns = set()\nweakref.finalize(s, print, 'last')",
    "a thread": "import threading\nthreading.Timer(0.05, print, ['late']).start()",
    "half a line": "import sys\nprint('a', end='')\nprint('b', end='', file=sys.stderr)",
    "output of C": "import ctypes\nctypes.CDLL(None).printf(b'from C')",
    "an exit code": "raise SystemExit(3)",
    "an exception": "def f(): 1 / 0\nf()",
    "a signal": "import os\nos.abort()",
    "a closed output": "import os\nprint('a', end='')\nos.close(1)",
    "a profiler": "import sys\nprint(sys.getprofile(), sys.argv, sys._getframe().f_back)",
    "workers": "import multiprocessing as m\nif __name__ == '__main__':\n"
    " with m.Pool(2) as pool: print(pool.map(abs, [-1]))",
}


def visible_part(result):
    return {key: result[key] for key in ("status", "exit_code", "stdout", "stderr", "artifacts")}


@pytest.mark.parametrize("tier", ["container"], indirect=True)
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_ends_as_it_would_cold(daemon, tier, tmp_path, name):
    (tmp_path / "main.py").write_text(SCRIPTS[name])
    flags = "--policy", "none", "--min-isolation", tier, "--python", sys.executable
    cold = importgate("run", tmp_path / "main.py", *flags, "--artifact=out.txt", "--format=json")
    warm = run_warm(daemon, SCRIPTS[name], artifact_paths=["out.txt"])
    assert visible_part(warm) == visible_part(json.loads(cold.stdout))


def test_a_script_gets_only_the_packages_that_it_imports(serve):
    daemon = serve("--policy", "none")
    run_warm(daemon, "import pandas", packages=["pandas"])
    loaded = "import sys\nprint([name in sys.modules for name in ('numpy', 'pandas')])"
    assert output_of(run_warm(daemon, loaded)) == "[False, False]\n"
    result = run_warm(daemon, f"{loaded}\nimport numpy", packages=["numpy"])
    assert output_of(result) == "[True, False]\n"


@pytest.mark.parametrize("policy", ["none", "denylist"])
def test_a_package_sees_the_variables_that_the_script_sets(serve, packages, policy):
    (packages / "setting.py").write_text("import os\nvalue = os.environ.get('SETTING')\n")
    daemon = serve("--python", packages.parents[2], "--policy", policy, "--allow", "os")
    code = "import setting\nprint(setting.value)"
    result = run_warm(daemon, code, packages=["setting"])
    assert (result["record"]["pool"]["kind"], output_of(result)) == ("forked", "None\n")
    daemon.settle()
    assert output_of(daemon.run("import os\nos.environ['SETTING'] = 'on'\n" + code).json) == "on\n"


def test_a_file_of_the_request_comes_before_a_loaded_module(daemon):
    code = "import statistics\nprint(getattr(statistics, 'own', False))"
    assert output_of(run_warm(daemon, code)) == "False\n"
    daemon.settle()
    result = daemon.run(code, files=one_file("statistics.py", "own = True")).json
    assert (result["record"]["pool"], output_of(result)) == (None, "True\n")


@pytest.mark.parametrize(
    ("source", "status", "stdout"),
    [
        ("print('hello')", "completed", "first\nhello\n['main.py']\n"),
        ("open('made', 'w')", "completed", "first\n['made', 'main.py']\n"),
        ("raise ValueError", "failed", "first\n"),
    ],
)
def test_a_package_that_does_more_than_load_is_not_preloaded(
    serve, packages, source, status, stdout
):
    (packages / "busy.py").write_text(source)
    daemon = serve("--python", packages.parents[2], "--policy", "none")
    code = "print('first')\nimport busy, glob\nprint(sorted(glob.glob('*')))"
    daemon.run(code)
    wait_until(lambda: daemon.events("pool_not_filled"), "it gives up")
    result = daemon.run(code).json
    assert (result["status"], result["stdout"]) == (status, stdout)


def test_installing_a_package_renews_the_pools(serve, packages):
    (packages / "versioned.py").write_text("version = 1")
    daemon = serve("--python", packages.parents[2], "--policy", "none")
    code = "import versioned\nprint(versioned.version)"
    assert output_of(run_warm(daemon, code, packages=["versioned"])) == "1\n"
    daemon.settle()
    (packages / "new").write_text("version = 2")
    (packages / "new").replace(packages / "versioned.py")
    assert output_of(daemon.run(code).json) == "2\n"
    assert output_of(run_warm(daemon, code, packages=["versioned"])) == "2\n"


@pytest.mark.parametrize(
    ("code", "stdout"),
    [
        ("import zeta, alpha", "zeta alpha"),
        ("import alpha; from zeta import log", "alpha zeta"),
        ("try:\n    import zeta\nexcept ImportError:\n    import alpha", "zeta"),
        ("import zeta\nif not zeta: import alpha\ndef f():\n    import alpha", "zeta"),
        ("import own\nimport alpha", "zeta alpha"),
        ("from kit import (\n    tool,\n    part,\n)\ntool()", "kit.part run"),
    ],
)
def test_packages_load_only_if_and_as_the_script_loads_them(serve, packages, code, stdout):
    (packages / "log.py").write_text("names = []")
    (packages / "kit").mkdir()
    for name in "alpha", "zeta", "kit/tool", "kit/part":
        (packages / f"{name}.py").write_text("import log\nlog.names.append(__name__)")
    (packages / "kit/__init__.py").write_text("import log\ntool = lambda: log.names.append('run')")
    daemon = serve("--python", packages.parents[2], "--policy", "none")
    files = one_file("own.py", "import zeta") + one_file("unused.py", "import kit.tool")
    result = run_warm(
        daemon, f"{code}\nimport log\nprint(*log.names)", packages=["log"], files=files
    )
    assert output_of(result) == stdout + "\n"


def test_workers_that_are_first_to_use_numpys_random_draw_their_own_numbers(serve):
    code = """
import multiprocessing, numpy
queue = multiprocessing.Queue()
for _ in range(3):
    multiprocessing.Process(target=lambda: queue.put(numpy.random.rand())).start()
print(len({queue.get() for _ in range(3)}))
"""
    assert output_of(run_warm(serve("--policy", "none"), code, packages=["numpy"])) == "3\n"


def test_a_file_in_a_folder_that_the_script_searches_comes_first_too(daemon):
    code = "import sys\nsys.path.insert(0, 'lib')\nimport statistics\nprint(statistics.__file__)"
    run_warm(daemon, code)
    daemon.settle()
    result = daemon.run(code, files=one_file("lib/statistics.py", "")).json
    assert output_of(result) == "/workspace/lib/statistics.py\n"


def test_matplotlib_has_the_folder_that_it_made(serve):
    code = "import matplotlib.pyplot, os.path\nprint(os.path.isdir(matplotlib.get_cachedir()))"
    assert output_of(run_warm(serve("--policy", "none"), code, packages=["matplotlib"])) == "True\n"
