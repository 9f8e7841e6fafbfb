"""The same cells give the same output in a session and in a real Jupyter kernel.

docs/reference/jupyter.md lists the differences, and test_jupyter_differences.py holds them.
"""

import json
import random
import re
import venv

import pytest
from jupyter_client.manager import KernelManager
from support.http_session import HttpSession
from support.program import PATIENCE

# A blank line ends a cell. These need nothing installed.
PLAIN_CELLS = r"""
import asyncio, collections, dataclasses, doctest, enum, functools, inspect, os, pickle
import sys, traceback, types, typing, warnings

6 * 7

'a'

_, __, ___, Out[2], _3, In[2]

for _ in range(3): pass

5

_

1;

None

list(range(40))

{'squares': [n * n for n in range(30)], 'name': 'x' * 60, 'empty': [(), {}, set(), (1,)]}

{3, 1, 20, 100}, frozenset('ba'), frozenset()

int, type(None), collections.OrderedDict, len, [].append, max, typing.List[int], list[int]

def f(a, b: int = 1, *c): "Doc."
f, lambda x: x

class Plain:
    def method(self): pass
class Listed(list): pass
class Failure(Exception): pass
Plain, Plain(), object(), Plain().method, Listed([1]), map(str, []), Failure('x', 1), KeyError('k')

class Colour(enum.Enum): RED = 1
@dataclasses.dataclass
class Point:
    x: int
    y: 'typing.ClassVar[int]' = 2
Colour, Colour.RED, Point(1), collections.namedtuple('Pair', 'a b')(1, 2), os.path

collections.Counter('abracadabra' * 3 + 'efghijklmnop'), collections.Counter()

collections.defaultdict(list, {n: [n] * 9 for n in range(3)}), collections.OrderedDict(a=1, b=2)

collections.deque(range(30), 30), collections.deque(), types.MappingProxyType({'a': 1})

types.SimpleNamespace(first='x' * 50, second=list(range(30)))

ring = [1, {}]
ring[1]['ring'] = ring
ring

class Lines:
    def __repr__(self): return 'one\ntwo'
[Lines(), {'k': Lines()}]

class Tree:
    def _repr_pretty_(self, p, cycle):
        with p.group(5, 'Tree(', ')'):
            for n in range(3):
                p.pretty('leaf' * 8)
                p.breakable()
Tree()

class Rich:
    def __repr__(self): return 'rich'
    def _repr_html_(self): return '<b>é</b>'
    def _repr_latex_(self): raise NotImplementedError
    def _repr_markdown_(self): return None
    def _repr_json_(self): return {'a': [1.5]}, {}
print('before')
display(Rich(), 1, 'a', None, Rich)
print('between', end='')
Rich()

class Bundle(Rich):
    def _repr_mimebundle_(self, include, exclude): return {'text/plain': 'own', 'text/csv': 'a,b'}
Bundle()

class Itself:
    def _ipython_display_(self): display('one', 'two')
display(Itself())
display(Rich(), include=['text/html'])
display({'text/plain': 'raw', 'application/x.y+json': [1]}, raw=True)

from IPython.display import HTML, JSON, Code, Image, Latex, Markdown, Math, SVG, Pretty
from IPython.display import clear_output, display, display_html, display_markdown, update_display
display(HTML('<p>'), Markdown('# a'), Latex('$a$'), Math('b'), JSON({'a': 1}), Pretty('text'))
display_html('<i>', raw=True)
display_markdown(Markdown('b'))
Markdown('last')

open('dot.png', 'wb').write(b'\x89PNG\r\n\x1a\n1')
display(Image('dot.png'), Image(filename='dot.png', width=5), Image(b'\xff\xd8\xff1'))
Image(url='https://example.org/a.png')

Image(filename='absent.png')

for n in range(3):
    display(n)
    clear_output(wait=True)

handle = display('first', display_id=True)
display('second')
handle.update('third')

from IPython import get_ipython
get_ipython() is not None

async def double(n):
    await asyncio.sleep(0)
    return 2 * n
await double(2)

queue = asyncio.Queue()
task = asyncio.create_task(queue.get())
loop = asyncio.get_running_loop()

await queue.put(1)
await task, loop is asyncio.get_running_loop()

async def count():
    for n in range(2): yield n
async with asyncio.Lock():
    async for n in count(): print(n)
[n async for n in count()], await asyncio.gather(double(1), double(2))

await double(None)

def fail():
    raise Failure('bad')
print('out')
print('err', file=sys.stderr)
fail()

try: fail()
except Failure: print(traceback.format_exc().splitlines()[-2:])

undefined

return 1

inspect.getsource(fail), inspect.getsource(double), inspect.getsource(Plain.method)

def tested():
    '''
    >>> 1 + 1
    2
    '''
doctest.testmod()

__name__, '__file__' in globals(), pickle.loads(pickle.dumps(Point(2)))

typing.get_type_hints(Point)

warnings.warn('careful')

warnings.warn('careful')

warnings.warn('old', DeprecationWarning)

  indented = 1
  indented

>>> prompted = 2
>>> prompted

%time timed = 1
also = %time timed + 1
%time for n in range(2): print(n)
%time timed, also

%%time
text = '''
%time
!ls'''
text

%timeit -n 2 -r1 print('run')

%%timeit -n1 -r 2 start = 1
for n in range(start):
    print('''a
b''')

%%capture held
print('hidden')
print('also', file=sys.stderr)
display(Markdown('kept'))

print(repr(held.stdout), repr(held.stderr))
held.show()

%%writefile helper.py
def answer(): return '\\ \'one\''

%load_ext autoreload
%autoreload 2
from helper import answer
answer()

%%writefile -a helper.py
def answer(): return 'two'

answer()

%%markdown
# Title
"""

LIBRARY_CELLS = r"""
%matplotlib inline
%config InlineBackend.figure_format = 'png'
import matplotlib.pyplot as plt, numpy as np, pandas as pd, PIL.Image

table = pd.DataFrame(np.arange(30).reshape(2, 15), columns=[f'column {n}' for n in range(15)])
print(table)
table

table.iloc[0], np.float64(1), {'a': np.eye(2)}

PIL.Image.new('RGB', (2, 2))

plt.plot([1, 2])
print('before')
plt.show()
print('after')
plt.bar(['a'], [1]);
"""


def nested_value(chance, depth):
    if depth == 0 or chance.random() < 0.25:
        return chance.choice([1, 2.5, None, "x" * chance.randrange(40)])
    items = [nested_value(chance, depth - 1) for _ in range(chance.randrange(5))]
    return chance.choice([items, tuple(items), {"k" * n: item for n, item in enumerate(items)}])


def cells_of(text):
    return text.strip("\n").split("\n\n")


SHAPES = [nested_value(random.Random(seed), 4) for seed in range(200)]
PLAIN = [*cells_of(PLAIN_CELLS), f"display(*{SHAPES!r})"]
ALL = PLAIN + cells_of(LIBRARY_CELLS)


def steady(text):
    """Without addresses, times and the names of cells."""
    text = re.sub(r"0x[0-9a-f]+", "0x", text)
    text = re.sub(r"(The slowest run took|Compiler *(time)?:|Parser *:).*\n", "", text)
    text = re.sub(r"[\d.]+(e\+\d+)? [mμn]?s\b", "TIME", text)
    return re.sub(r"<cell \d+>|\S*ipykernel_\d+/\d+\.py", "CELL", text)


def comparable(display):
    """Jupyter encodes and crops pictures in its own way, and may give two forms of one."""
    forms = {}
    for kind, content in display.items():
        if kind in ("image/png", "image/jpeg"):
            forms["image"] = True
        else:
            forms[kind] = steady(content if isinstance(content, str) else json.dumps(content))
    return forms


def outcome(stdout, stderr, displays, value, error):
    return {
        "stdout": steady(stdout),
        "stderr": steady(stderr),
        "displays": [(len(steady(stdout[:at])), comparable(each)) for at, each in displays],
        "value": value and steady(value),
        "error": error,
    }


def in_kernel(client, code):
    """What a front end would be left showing."""
    streams, displays, ids, ending = {"stdout": "", "stderr": ""}, [], {}, {}

    def take(message):
        kind, content = message["msg_type"], message["content"]
        if kind == "stream":
            streams[content["name"]] += content["text"]
        elif kind == "clear_output":
            ending["clear"] = True
        elif kind == "update_display_data":
            ids[content["transient"]["display_id"]][1] = content["data"]
        elif kind in ("display_data", "execute_result"):
            if ending.pop("clear", False):
                displays.clear()
            displays.append([len(streams["stdout"]), content["data"]])
            ids[content.get("transient", {}).get("display_id")] = displays[-1]
            if kind == "execute_result":
                ending["value"] = content["data"]["text/plain"]
        elif kind == "error":
            ending["error"] = content["ename"]

    client.execute_interactive(code, output_hook=take, allow_stdin=False, timeout=PATIENCE)
    return outcome(*streams.values(), displays, ending.get("value"), ending.get("error"))


def in_session(session, code):
    result = session.cell(code, timeout_seconds=PATIENCE)
    assert result["status"] in ("completed", "failed"), (code, result["refusal"])
    stderr, error = result["stderr"], None
    if result["status"] == "failed":
        error = stderr.splitlines()[-1].partition(":")[0]
        stderr = re.split(r'Traceback \(most|  File "<cell', stderr)[0]
    value = result["value"] and result["displays"][-1].get("text/plain")
    displays = zip(result["display_offsets"], result["displays"], strict=True)
    return outcome(result["stdout"], stderr, displays, value, error)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        for name in "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR":
            patch.setenv(name, str(folder))
        patch.delenv("MPLBACKEND", raising=False)
        kernel = KernelManager(transport="ipc", ip=str(folder / "k"))
        kernel.start_kernel(cwd=folder)
    client = kernel.client()
    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        return [in_kernel(client, code) for code in ALL]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def assert_same(daemon, cells, expected):
    with HttpSession(daemon) as session:
        got = [in_session(session, code) for code in cells]
    differences = [
        f"{code[:300]}\n  {key} here:       {ours[key]!r}\n  {key} in Jupyter: {theirs[key]!r}"
        for code, ours, theirs in zip(cells, got, expected, strict=False)
        for key in ours
        if ours[key] != theirs[key]
    ]
    assert not differences, "\n".join(differences)


def test_with_ipython_and_libraries_installed(daemon, expected):
    assert_same(daemon, ALL, expected)


def test_with_nothing_installed(serve, expected, tmp_path):
    venv.create(tmp_path, symlinks=True)
    assert_same(serve("--policy", "none", "--python", tmp_path / "bin/python"), PLAIN, expected)
