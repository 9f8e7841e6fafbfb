import json

import pytest
from support.program import importgate

POLICY = {"allow": ["math", "os.path", "time"]}

# A cell, and the text that each refusal points at. The syntax cases were run in IPython 9, to see
# whether each imports `wave`, runs a command, or does not parse.
CELLS = [
    ("pwd -P", []),
    ("cd data\n", []),
    ("time = 3", []),
    ("cd data\nx = 1", ["syntax"]),
    ("pip install x", ["shell: pip install x"]),
    ("ls -l", ["shell: ls -l"]),
    ("time import wave", ["wave"]),
    ("%time import wave", ["wave"]),
    ("%time %time import wave", ["wave"]),
    ("%time for i in [1]: import wave", ["wave"]),
    ("%timeit -n 1 -r1 -q import wave", ["wave"]),
    ("x = %timeit -o -n1 -r 1 import wave", ["wave"]),
    ("%prun -q -l 3 import wave", ["wave"]),
    ("é = %time __import__('wave')", ["wave: __import__('wave')"]),
    ("if 1: x = %time __import__('wave')\nelse: pass", ["wave: __import__('wave')"]),
    ("%time x = 1; \\\n  import wave", ["wave"]),
    ("\n\n%%time\nimport wave", ["wave"]),
    ("%%timeit -n1 -r1 import wave\npass", ["wave"]),
    ("%%capture out\n%%time\n!echo hi\nimport wave", ["shell: !echo hi", "wave"]),
    ("x = 1\n%%time\nimport math", ["unscanned-magic: %%time"]),
    ("for i in [1]:\n    !echo it's (\n    import wave", ["shell: !echo it's (", "wave"]),
    ("x = !echo a \\\n  import wave", ["shell: !echo a \\"]),
    ("!!echo", ["shell: !!echo"]),
    ("%sx echo", ["shell: %sx echo"]),
    ("%%bash\nimport wave", ["shell: %%bash"]),
    ("!awk '{print $1}'", ["shell: !awk '{print $1}'"]),
    ("%pwd {__import__('wave')}", ["wave: __import__('wave')"]),
    ("%pwd {{__import__('wave')}}", []),
    ("?len\nlen??\nstr.*find*?\n%time?\nimport wave", ["wave"]),
    ("%%time?", []),
    ("x = (1\n% 2\n!= 3)\ny = '''\n!echo\n%run a\n'''\nz = 1 \\\n % 2  # why?", []),
    ("    import math\n    import wave", ["wave"]),
    (">>> if 1:\n...     import wave", ["wave"]),
    ("In [1]: if 1:\n   ...:     import wave", ["wave"]),
    ("def f():\n    '''\n    >>> import wave\n    '''\n    ...", []),
    ("async def f(): pass\nawait f()\nimport wave", ["wave"]),
    ("/__import__ 'wave'", ["wave: __import__ 'wave'"]),
    ("%load_ext autoreload\n%autoreload 2", []),
    ("%load_ext wave", ["wave"]),
    ("%run -m wave", ["wave"]),
    ("%run other.py", ["unscanned-magic: %run other.py"]),
    ("%matplotlib inline", ["matplotlib: %matplotlib"]),
    ("%%python\nimport wave", ["wave"]),
    ("%%cython\nimport wave", ["unscanned-magic: %%cython"]),
    ("%%sql\nselect 1", ["unscanned-magic: %%sql"]),
    ("%%writefile a.txt\nimport wave", []),
    ("%%markdown\n!import wave", []),
    ("get_ipython().system('echo')", ["shell: get_ipython().system"]),
    ("ip = get_ipython()\nip.getoutput('echo')", ["shell: ip.getoutput"]),
    ("get_ipython().run_line_magic('pwd', '')", []),
    ("get_ipython().run_cell_magic('time', '', 'x = 1\\nimport wave')", ["wave: g"]),
    ("n = 'pwd'; get_ipython().magic(n)", ["unscanned-magic: get_ipython().magic"]),
    ("%time " * 20 + "1", ["unscanned-magic: " + "%time " * 12 + "1"]),
]


def notebook(*cells, **metadata):
    cells = [
        {"cell_type": "code", "source": cell.splitlines(True), "outputs": []}
        if isinstance(cell, str)
        else cell
        for cell in cells
    ]
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=1)


@pytest.fixture
def check(tmp_path):
    def run(content, **policy):
        (tmp_path / "policy.json").write_text(json.dumps(POLICY | policy))
        (tmp_path / "a.ipynb").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        done = importgate("check", "a.ipynb", "--policy=policy.json", "--format=json", cwd=tmp_path)
        report = json.loads(done.stdout)
        assert done.returncode == (report["verdict"] != "allowed")
        [file] = report["files"]
        return file | {"notices": file.get("notices", []) + report.get("notices", [])}

    return run


def refusals(file):
    return [finding for finding in file["findings"] if finding["decision"] == "refused"]


def places(file):
    return [(f["cell"], f["line"], f["name"] or f["rule"]) for f in refusals(file)]


@pytest.mark.parametrize(("cell", "expected"), CELLS)
def test_a_cell_is_read_as_ipython_reads_it(check, cell, expected):
    found = []
    for finding in refusals(check(notebook(cell))):
        end = finding["end_column"] - 1 if finding["end_line"] == finding["line"] else None
        text = cell.split("\n")[finding["line"] - 1][finding["column"] - 1 : end]
        name = finding["name"] or finding["rule"]
        found.append(name if name in (text, "syntax") else f"{name}: {text}")
    assert found == expected


def test_cells_share_their_names_and_survive_a_syntax_error(check):
    prose = {"cell_type": "markdown", "source": "import wave"}
    file = check(notebook("%time import os as o", prose, "def f(:", "\n%time o.getpid()"))
    assert file["verdict"] == "invalid"
    assert places(file) == [(3, 1, "syntax"), (4, 2, "os.getpid")]


def test_a_refused_import_is_not_repeated_at_its_uses(check):
    assert places(check(notebook("import wave", "wave.open('a')"))) == [(1, 1, "wave")]


def test_pylab_binds_its_names(check):
    content = notebook("%pylab inline", "np.load('a')")
    assert places(check(content, allow=["numpy", "matplotlib"], deny=["numpy.load"])) == [
        (2, 1, "numpy.load")
    ]


def test_a_variable_hides_a_magic(check):
    assert places(check(notebook("ls", "ls = [1]", "ls"))) == [(1, 1, "shell")]


def test_only_the_shell_key_lets_commands_pass(check):
    content = notebook("!echo", "%unheard_of")
    assert places(check(content, mode="none", allow=[])) == [(1, 1, "shell")]
    assert places(check(content, shell=True)) == [(2, 1, "unscanned-magic")]
    assert check(content, shell=True, exec="ignore")["verdict"] == "allowed"


def test_magics_have_effects(check):
    content = notebook("%%writefile a\nb", "!echo")
    file = check(content, shell=True, deny_effects=["file-write", "process"])
    assert places(file) == [(1, 1, "denied-effect"), (2, 1, "denied-effect")]


def test_comments_suppress_in_cells(check):
    file = check(
        notebook(
            "import os, wave  # importgate: allow os, wave -- a",
            "os.getpid(), wave.open",
            "!echo '#'  # importgate: allow shell -- b",
            "# importgate: allow unscanned-magic -- c\n%run a.py",
            "%%bash\n# importgate: allow shell -- d\necho",
            "%%time\nimport ssl  # importgate: allow ssl -- e",
            "!echo ' # importgate: allow shell -- in quotes'",
            "x = 1\n# importgate: allow ssl -- in another cell",
            "import ssl",
        )
    )
    assert places(file) == [(7, 1, "shell"), (9, 1, "ssl")]
    assert [(n["cell"], n["line"], n["rule"]) for n in file["notices"]] == [
        (8, 2, "stale-suppression")
    ]


CLEAN = notebook("import math\nimport wave")
OLD_CELL = {"cell_type": "code", "input": "import math\r\nimport wave"}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        json.dumps({"nbformat": 3, "worksheets": [{"cells": [OLD_CELL]}]}),
        CLEAN.replace('"outputs": []', r'"outputs": [NaN, -Infinity, "\ud800", "\ud83d\ude00"]'),
        CLEAN.replace('"outputs": []', f'"outputs": [{{"source": "{"x" * (9 << 20)}"}}]'),
    ],
    ids=["windows", "nbformat-3", "python-json", "large-output"],
)
def test_other_forms_give_the_same_result(check, content):
    assert places(check(content)) == [(1, 2, "wave")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (CLEAN[:-9], "cut short"),
        (CLEAN.replace('\n   "outputs"', '\n<<<<<<< HEAD\n   "outputs"'), "merge conflict"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.replace("math", "é").encode("latin-1"), "UTF-8"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("[" * 1000, "nested"),
        ("{}", "no list of `cells`"),
        (notebook({"cell_type": "code", "source": [1]}), "cell 1 has a source that is not text"),
        (notebook({"source": "import wave"}), "cell 1 has no `cell_type`"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_broken_notebook_is_invalid_and_says_why(check, content, cause):
    file = check(content)
    assert file["verdict"] == "invalid"
    assert cause in file["findings"][0]["message"]


def test_another_language_gets_a_notice(check):
    file = check(notebook("x <- c(1)$a", kernelspec={"language": "R"}))
    assert file["findings"] == []
    assert [notice["rule"] for notice in file["notices"]] == ["unscanned-notebook"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"kernelspec": {"name": "python3"}, "language_info": {"name": "plaintext"}},
        {"kernelspec": {"name": "python3", "language": "R"}},
        {"language_info": {"name": "pyspark"}},
    ],
)
def test_what_runs_as_python_is_scanned_whatever_its_label(check, metadata):
    assert check(notebook("import wave", **metadata))["verdict"] == "refused"
