"""Which packages a template holds, and that its sandboxes share no seed or secret through them."""

import pytest
from support.pools import KIND_ON, output_of, run_warm
from support.program import wait_until

IMPORTS = """
import seaborn, sympy
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression
"""
DRAW = """
import multiprocessing, numpy, random, ssl
from sklearn.model_selection import train_test_split
from sympy.core.random import random as sympy_random
print(random.random(), numpy.random.rand(), stats.norm.rvs(), sympy_random())
print(*train_test_split(range(10**6), test_size=1)[1], ssl.RAND_bytes(8).hex())
from sklearn.ensemble._hist_gradient_boosting.grower import TreeGrower
print(*[d.random() for d in TreeGrower.__init__.__defaults__ if hasattr(d, "bit_generator")])
print(bytes(multiprocessing.current_process().authkey).hex())
assert round(LinearRegression().fit([[0], [1]], [1, 3]).predict([[2]])[0]) == 5
assert sympy.solve(sympy.Symbol("x") - 2) == [2]
"""


def test_a_template_holds_what_models_import_and_each_run_draws_its_own(daemon, tier):
    packages = ["scipy", "seaborn", "sklearn", "sympy"]
    results = [run_warm(daemon, IMPORTS + DRAW, packages=packages) for _ in range(3)]
    assert {result["record"]["pool"]["kind"] for result in results} == {KIND_ON[tier]}
    draws = [output_of(result).split() for result in results]
    assert [len(set(column)) for column in zip(*draws, strict=True)] == [3] * 8


def three_values(serve, packages, source, tier="container"):
    (packages / "lot.py").write_text(source)
    daemon = serve("--python", packages.parents[2], "--policy", "none", "--min-isolation", tier)
    results = [
        run_warm(daemon, "import lot; print(lot.draw())", packages=["lot"]) for _ in range(3)
    ]
    [kind] = {result["record"]["pool"]["kind"] for result in results}
    return daemon, kind, len({output_of(result) for result in results})


@pytest.mark.parametrize(
    ("source", "different_values"),
    [
        ("import random; draw = random.Random().random", 3),
        ("import os\nclass K: rand = os.urandom\ndraw = lambda: K().rand(8)", 3),
        ("from os import urandom; draw = lambda: (urandom(8), urandom.__self__)[0]", 3),
        ("import ssl; ssl.create_default_context(); draw = lambda: ssl.RAND_bytes(8)", 3),
    ],
)
def test_a_generator_is_seeded_as_in_a_cold_start(serve, packages, tier, source, different_values):
    assert three_values(serve, packages, source, tier)[1:] == (KIND_ON[tier], different_values)


@pytest.mark.parametrize(
    ("source", "different_values"),
    [
        ("import secrets; draw = secrets.token_hex().lower", 3),
        ("import os; draw = os.getrandom(8).hex", 3),
        ("import ssl; draw = ssl.RAND_bytes(8).hex", 3),
        ("draw = open('/dev/urandom', 'rb').read(8).hex", 3),
        ("import random, time; draw = random.Random(time.time_ns()).random", 3),
        ("import uuid; draw = uuid.uuid4().__str__", 3),
        ("import random; draw = random.random().hex; import wave", 3),
        ("import random; draw = random.Random().random().hex", 3),
        ("import random; random.seed(7); draw = random.random", 1),
    ],
)
def test_a_package_that_keeps_what_it_drew_is_started_whole(
    serve, packages, source, different_values
):
    daemon, *found = three_values(serve, packages, source)
    assert found == ["prestarted", different_values]
    assert "lot draws random numbers" in daemon.events("pool_not_filled")[0]["message"]


def test_a_package_with_unknown_native_code_is_started_whole(daemon):
    result = run_warm(daemon, "import msgpack", packages=["msgpack"])
    assert result["record"]["pool"]["kind"] == "prestarted"
    assert "msgpack has native code" in str(daemon.events("pool_not_filled"))


@pytest.mark.parametrize(
    "source",
    [
        "import ctypes; draw = ctypes.CDLL('libc.so.6').getuid",
        "import os, pathlib; os.mkdir('/tmp/.config'); file = pathlib.Path('/tmp/.config/lot')\n"
        "file.write_text('kept'); draw = file.read_text",
    ],
)
def test_a_package_that_loads_a_library_or_keeps_a_file_is_not_forked(serve, packages, source):
    assert three_values(serve, packages, source)[1:] == ("prestarted", 1)


def test_a_thread_is_restored_but_never_forked(serve, packages, tier):
    source = """
import queue, threading
asked, told = queue.Queue(), queue.Queue()
threading.Thread(target=lambda: told.put(asked.get()), daemon=True).start()
draw = lambda: asked.put(1) or told.get()
"""
    kind = {"container": "prestarted", "kernel": "restored"}[tier]
    daemon, *found = three_values(serve, packages, source, tier)
    assert found == [kind, 1]
    daemon.settle()
    batch = {"code": "import lot; print(lot.draw())", "stdins": ["", ""]}
    results = daemon.request("POST", "/v1/batches", batch).json["results"]
    assert [(each["record"]["pool"]["kind"], each["stdout"]) for each in results] == [
        (kind, "1\n")
    ] * 2


def test_a_session_moves_with_its_files_to_a_template_of_its_first_cell(daemon, tier, gate_to):
    gate = gate_to(daemon.url)
    table = "a\n" + "1\n" * 700_000

    def first_cell_is_warm():
        daemon.settle()
        with gate.session() as session:
            session.write_file("data/table.csv", table)
            session.write_file("empty.txt", "")
            first = session.run(
                "%matplotlib inline\nimport pandas\ntable = pandas.read_csv('data/table.csv')"
            )
            second = session.run("import os\nint(table.a.sum()), sorted(os.listdir())")
        assert (first.changed_files, second.value) == ((), "(700000, ['data', 'empty.txt'])")
        assert first.record.pool == second.record.pool
        return first.record.pool and "pandas" in first.record.pool.preloaded and first.record.pool

    assert wait_until(first_cell_is_warm, "a session gets pandas").kind == KIND_ON[tier]
    with gate.session() as session:
        assert session.run("%time pass\nimport pandas").record.pool.preloaded == ()
    with gate.session() as session:
        session.run("kept = 1")
        assert session.run("import pandas\nkept").value == "1"
    with gate.session() as session:
        session.write_file("numpy.py", "raise SystemExit(7)")
        assert session.run("import pandas").exit_code == 7
