import pytest
from support.policies import answer
from support.program import importgate

POLICY = """extends = "standard"
allow = ["@stdlib"]
deny = ["os", "random.seed"]
[reasons]
os = "use pathlib"
[[overrides]]
paths = ["tools/**"]
allow = ["os"]
"""


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("os.system", 1, ["deny `os` (importgate.toml:3)", "a plain name beats", "use pathlib"]),
        ("os.system", 1, ["The override at importgate.toml:6 allows it"]),
        ("os", 0, ["partly allowed", "`os.PathLike`"]),
        ("os.path.join", 0, ["(standard:", "that it extends", "the longer match wins"]),
        ("nt.startfile", 1, ["as a twin of `os.startfile`", "deny beats allow"]),
        ("random._os.getcwd", 1, ["judged as `os.getcwd`"]),
        ("random", 0, ["parts are denied: `random.seed`"]),
        ("os.system --path tools/new.py", 0, ["override at importgate.toml:6", "later layer"]),
        ("os.system --path tools/new.py --deny os", 1, ["deny `os` (--deny), in the flags"]),
        ("numpy", 1, ["No entry covers it", "`allowlist` (the default)", "project's own"]),
        ("Pillow", 1, ["its module is `PIL`"]),
        ("__future__.annotations calculator", 0, ["always allowed"]),
        ("os --policy none", 0, ["The lists are off"]),
        ("node:fs/promises --language javascript", 1, ["`fs/promises` is refused"]),
        ("node:path --language javascript", 0, ["allow `path` (standard:"]),
        ("fs/promises", 2, ["--language javascript"]),
        ("scikit-learn", 2, ["`sklearn`"]),
        ("os;print(1)", 2, ["one name"]),
        ("@stdlib", 2, ["one name"]),
    ],
)
def test_explain(write, arguments, status, said):
    write("importgate.toml", POLICY)
    done = importgate("policy", "explain", *arguments.split())
    assert done.returncode == status, done.stdout + done.stderr
    for words in said:
        assert words in done.stdout + done.stderr


def test_a_path_is_taken_from_the_working_folder(write):
    write("importgate.toml", POLICY)
    write("tools/a.py", "")
    status, result = answer("explain", "os.system", "--path", "a.py", cwd="tools")
    assert (status, result["entries"][0]["layer"], result["entries"][0]["line"]) == (
        0,
        "override",
        8,
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "needs a command"), (["lnt"], "did you mean `lint`?"), (["lint", "a.toml"], "a.toml")],
)
def test_usage_errors(write, arguments, said):
    done = importgate("policy", *arguments)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
