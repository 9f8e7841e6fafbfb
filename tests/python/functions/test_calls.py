"""What crosses between a script and its caller's functions, and what does not."""

import datetime
import hashlib
import itertools
import json
import math
import os
import re
import sqlite3
import threading

import numpy
import pytest
from support.daemon import NO_POOLS
from support.ordinary_user import SYSTEM_PYTHON, USERS, as_ordinary_user, open_folder
from support.program import PATIENCE, wait_until

VALUES = (
    "[None, True, -0.0, 2**80, 0.1, 'é\\n\\0😀', b'\\0\\xff', [[], {}], {1: 2, (3, b'4'): None},"
    " {'$bytes': 'text'}, {'$dict': 1, 'b': 2}, float('inf'), float('-inf')]"
)
# Goes around the script's own encoder.
RAW = """
import socket, sys
for call in sys.stdin.buffer.read().split(b"|"):
    channel = socket.socket(socket.AF_UNIX)
    channel.connect("/dev/shm/.importgate-functions")
    channel.sendall(call.replace(b"HUGE", b"a" * (17 << 20)))
    channel.shutdown(socket.SHUT_WR)
    print(channel.makefile().read())
"""


def lines_of(result):
    assert result.status == "completed", (result.refusal, result.stderr, result.fault)
    return result.stdout.splitlines()


def echo(*args, **kwargs):
    return [args, kwargs] if kwargs else args[0]


def fail(name):
    class QuotaError(ValueError):
        pass

    raise {
        "key": KeyError("ACME"),
        "file": FileNotFoundError(2, "No such file", "a.txt"),
        "own": QuotaError("too\nmuch \ud800"),
        "unicode": UnicodeDecodeError("ascii", b"\xff", 0, 1, "bad"),
        "type": TypeError("wrong"),
    }[name]


@pytest.mark.parametrize("tier", ["container", "kernel"])
@pytest.mark.parametrize("start", ["cold", "pooled"])
def test_every_kind_of_sandbox_calls(serve, gate_to, tier, start):
    """Each tier meets both users."""
    flags = ["--min-isolation", tier, *(NO_POOLS * (start == "cold"))]
    with open_folder() as folder:
        if "root" in USERS and (tier == "kernel") == (start == "cold"):
            daemon = serve(*flags, "--python", SYSTEM_PYTHON, **as_ordinary_user(folder))
        else:
            daemon = serve(*flags)
        gate, functions = gate_to(daemon.url), {"pid": os.getpid}

        def run():
            daemon.settle()
            result = gate.run("print(pid())", functions=functions)
            assert lines_of(result) == [str(os.getpid())]
            return (result.record.pool is None) == (start == "cold")

        wait_until(run, f"a {start} sandbox serves")
        assert "NameError" in gate.run("pid()").stderr
        with gate.session(functions=functions) as session:
            assert session.run("pid()").value == str(os.getpid())
        daemon.close()


def test_plain_data_comes_back_as_it_went(each_gate):
    got = []
    code = f"values = {VALUES}\nprint(keep(values) == values, keep(float('nan')))\n"
    code += "print(echo(1, (2,), key='3'), len(echo('x' * 10_000_000)))"
    functions = {"keep": lambda value: got.append(value) or value, "echo": echo}
    assert lines_of(each_gate.run(code, functions=functions)) == [
        "True nan",
        "[[1, [2]], {'key': '3'}] 10000000",
    ]
    assert got[0] == eval(VALUES)
    assert math.isnan(got[1])


def test_numpy_values_cross_as_pythons(gate):
    code = "import numpy\nprint(repr(twice(numpy.arange(3).sum(), numpy.eye(1))))"
    result = gate.run(code, functions={"twice": lambda *args: [numpy.array(a) * 2 for a in args]})
    assert lines_of(result) == ["[6, [[2.0]]]"]


def test_ordinary_tables_and_grids_cross(gate):
    grid = dict.fromkeys(itertools.product(range(-5, 6), repeat=3), 0)
    code = """import pandas
names = pandas.Series(["a", "b", "a"], dtype="string")
print(echo(names.unique()), len(echo(grid())))
echo(names)"""
    result = gate.run(code, functions={"echo": echo, "grid": lambda: grid})
    assert result.stdout == "['a', 'b'] 1331\n"
    assert "a Series is not plain data" in result.stderr and "tolist()" in result.stderr


def test_javascript(each_gate):
    code = """(async () => {
      const sent = [null, 1.5, NaN, "é", Buffer.from("ab"), new Map([[1, 2]]), { $float: 1 }];
      console.log(require("node:util").isDeepStrictEqual(await echo(sent), sent));
      console.log(await types(2n ** 70n, new Uint8Array(1), { a: undefined }, undefined));
      const many = await Promise.all(Array.from({ length: 60 }, (_, n) => echo(n)));
      console.log(many.every((value, n) => value === n));
      for (const call of [() => fail("key"), () => fail("type"), () => echo(new Date())]) {
        await call().catch((e) => console.log(e.name, e instanceof TypeError, e.message));
      }
    })();"""
    functions = {"echo": echo, "fail": fail, "types": lambda *args: repr(args)}
    assert lines_of(each_gate.run(code, language="javascript", functions=functions)) == [
        "true",
        repr((2**70, b"\0", {}, None)),
        "true",
        "KeyError false 'ACME'",
        "TypeError true wrong",
        "TypeError true an argument of echo() cannot be sent, as a Date is not plain data",
    ]


def test_an_exception_crosses_as_its_name_and_message(gate):
    code = """
for name, kind in ("key", KeyError), ("file", OSError), ("own", Exception), ("unicode", ValueError):
    try: fail(name)
    except kind as error: print(type(error).__name__, ascii(str(error)))
fail("type")"""
    result = gate.run(code, functions={"fail": fail})
    assert result.stdout.splitlines() == [
        "KeyError \"'ACME'\"",
        "FileNotFoundError \"[Errno 2] No such file: 'a.txt'\"",
        "QuotaError 'too\\nmuch \\\\ud800'",
        "UnicodeDecodeError \"'ascii' codec can't decode byte 0xff in position 0: bad\"",
    ]
    # Python 3.13 underlines the call.
    frames = re.sub(r" +[~^]+\n", "", result.stderr)
    assert frames.endswith('line 5, in <module>\n    fail("type")\nTypeError: wrong\n')
    assert [call.outcome for call in result.record.calls] == ["raised"] * 5


def test_what_is_not_plain_or_is_past_a_bound_raises_in_the_script(gate):
    code = """
def nested(depth): return [nested(depth - 1)] if depth else 0
loop, wide = [], ["x" * 1000]
loop.append(loop)
for _ in range(60): wide = [wide, wide]
for value in {1}, loop, nested(65), "x" * (16 << 20), wide, "\\ud800":
    try: echo(value)
    except (TypeError, ValueError) as error: print(error)
print(echo(nested(64)) == nested(64))
for function in today, huge:
    try: function()
    except (TypeError, ValueError) as error: print(error)"""
    functions = {"echo": echo, "today": datetime.date.today, "huge": lambda: b"x" * (13 << 20)}
    result = gate.run(code, functions=functions)
    causes = ["a set is not plain data", *["nested more than 64 deep"] * 2]
    causes += [*["larger than 16 MiB"] * 2, "surrogates", "True"]
    causes += ["today() ran, but its value cannot be sent, as a date is", "larger than 16 MiB"]
    for line, cause in zip(lines_of(result), causes, strict=True):
        assert cause in line
    assert [call.name for call in result.record.calls] == ["echo", "today", "huge"]


def test_a_script_that_speaks_for_itself_reaches_only_the_named_functions(each_gate):
    def call(args, name="echo"):
        return f'{name}\n{{"args":[{args}],"kwargs":{{}}}}'

    colliding = ",".join(f"[{n * (2**61 - 1)},0]" for n in range(1000))
    cases = {
        call("1", "fail"): "no such function",
        call("1", "echo.__globals__"): "no such function",
        call("1", 'echo","name":"fail'): "no such function",
        "": "no such function",
        call("1") + '}\n{"event":"result"': "not JSON",
        call("\n1"): "not one line",
        'echo\n{"args":{},"kwargs":[]}': "not one line",
        call("1")[:-1] + ',"args":2}': "not one line",
        call("[" * 300 + "]" * 300): "too deep",
        call('"HUGE"'): "larger than 16 MiB",
        call("9" * 5000): "are faulty",
        call('{"$bytes":1}'): "are faulty",
        call('{"$dict":[[{},1]]}'): "are faulty",
        call(f'{{"$dict":[{colliding}]}}'): "the same hash",
    }
    made = []
    result = each_gate.run(RAW, stdin="|".join(cases), functions={"echo": made.append})
    for line, cause in zip(lines_of(result), cases.values(), strict=True):
        assert cause in json.loads(line)["error"]["message"]
    assert made == []


def test_a_run_may_make_256_calls_and_each_is_made_once(gate):
    made = []
    result = gate.run("for n in range(300): note(n)", functions={"note": made.append})
    assert made == list(range(256))
    assert "RuntimeError: importgate: a script or cell may make 256 calls" in result.stderr
    assert len(result.record.calls) == 256


def test_the_record_has_digests_and_no_data(gate):
    result = gate.run("echo('private', key=1)", functions={"echo": echo})
    [call] = result.record.calls
    assert (call.name, call.outcome) == ("echo", "returned")
    texts = b'{"args":["private"],"kwargs":{"key":1}}', b'{"value":[["private"],{"key":1}]}'
    assert [call.arguments_sha256, call.answer_sha256] == [
        hashlib.sha256(text).hexdigest() for text in texts
    ]


def test_calls_from_threads_and_tasks_overlap(each_gate):
    meeting = threading.Barrier(4, timeout=PATIENCE)
    code = """
import asyncio
from concurrent.futures import ThreadPoolExecutor
print(list(ThreadPoolExecutor(4).map(meet, range(8))))
async def main(): print(await asyncio.gather(*(asyncio.to_thread(meet, n) for n in range(4))))
asyncio.run(main())"""
    result = each_gate.run(code, functions={"meet": lambda n: [meeting.wait(), n][1]})
    assert lines_of(result) == [str(list(range(8))), str(list(range(4)))]


def test_a_function_runs_on_the_callers_thread(gate):
    database = sqlite3.connect(":memory:")
    functions = {"query": lambda text: database.execute(text).fetchall()}
    result = gate.run("for n in range(50): print(query(f'select {n}'))", functions=functions)
    assert lines_of(result) == [f"[[{n}]]" for n in range(50)]
    database.close()


def test_a_script_that_patches_json_or_has_its_own_still_calls(gate):
    with gate.session() as session:
        session.write_file("binascii.py", "")
        assert session.run("echo(b'a')", functions={"echo": echo}).value == "b'a'"
    code = "import json\njson.dumps = json.loads = json.JSONEncoder = None\nprint(echo([1]))"
    assert lines_of(gate.run(code, functions={"echo": echo})) == ["[1]"]


def test_a_sessions_functions_are_for_the_cells_that_get_them(each_gate):
    with each_gate.session(functions={"echo": echo}) as session:
        first = session.run("def both(): return echo(extra())\nboth()", functions={"extra": int})
        assert (first.value, [call.name for call in first.record.calls]) == ("0", ["extra", "echo"])
        assert "no such function" in session.run("both()").stderr
        assert "got no answer" in each_gate.attach(session.id).run("echo(1)").stderr

        session.run("import shutil; shutil.rmtree('/dev/shm', ignore_errors=True)")
        assert session.run("kept, echo = echo, 5; kept(1)").value == "1"
        assert session.run("echo").value == "5"
        session.run("del echo")
        assert session.run("echo(3)").value == "3"
        assert session.run("import os; os._exit(0)").variables_lost
        assert session.run("echo(2)").value == "2"


@pytest.mark.parametrize(
    ("functions", "error"),
    [
        ([len], TypeError),
        ({1: len}, TypeError),
        ({"a": 1}, TypeError),
        *(({name: len}, ValueError) for name in ("", "a-b", "1a", "__import__", "for", "a\n", "é")),
    ],
)
def test_a_wrong_argument_raises(gate, functions, error):
    for call in lambda **given: gate.run("1", **given), gate.session:
        with pytest.raises(error):
            call(functions=functions)
