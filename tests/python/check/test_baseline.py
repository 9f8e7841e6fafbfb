"""--write-baseline, --baseline and --fail-on-stale."""

import json
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from support.program import importgate

NAME = "importgate-baseline.txt"
# Never edit it: baselines that teams have committed must go on working.
FROZEN = (Path(__file__).parent / "fixtures/baseline-1.txt").read_bytes()
SCRIPT = "import os\nimport socket\n\ndef f(text):\n    import os\n    return eval(text)\n"


@pytest.fixture
def project(tmp_path):
    """The findings of FROZEN, with no baseline yet."""
    folder = tmp_path / "project"
    (folder / "src").mkdir(parents=True)
    (folder / "importgate.toml").write_text('allow = ["math"]\n')
    (folder / "src/a.py").write_text(SCRIPT)
    (folder / "old.py").write_text("def f(:\n")
    (folder / os.fsdecode("#1 café%".encode() + b"\xff.py")).write_text("import os\n")
    return folder


@pytest.fixture
def adopted(project):
    (project / NAME).write_bytes(FROZEN)
    return project


def check(folder, *arguments, **options):
    return importgate("check", *arguments, cwd=folder, **options)


def report(folder, *arguments):
    return json.loads(check(folder, "--format=json", *arguments).stdout)


def refused(folder, *arguments):
    return [
        (file["path"], finding["line"], finding["name"])
        for file in report(folder, *arguments)["files"]
        for finding in file["findings"]
        if finding["decision"] == "refused"
    ]


def stale_lines(folder, *arguments):
    notices = report(folder, *arguments).get("notices", [])
    assert all((n["path"], n["rule"]) == (NAME, "stale-baseline") for n in notices)
    return [notice["line"] for notice in notices]


def test_writing_gives_version_1_and_the_check_then_passes(project):
    assert check(project).returncode == 1
    before = set(project.iterdir())
    written = check(project, "--write-baseline", NAME, umask=0o022)
    assert written.returncode == 0
    assert f"wrote 6 findings to {NAME}: 6 added, 0 removed" in written.stderr
    assert (project / NAME).read_bytes() == FROZEN
    assert (project / NAME).stat().st_mode & 0o777 == 0o644
    assert set(project.iterdir()) - before == {project / NAME}

    done = check(project, "--fail-on-stale")
    assert done.returncode == 0
    assert "Skipped 6 findings: 6 in the baseline. 1 file passed unscanned" in done.stdout
    (file,) = report(project, "src")["files"]
    assert file["verdict"] == "allowed"
    assert {(f["decision"], f["suppression"]["source"]) for f in file["findings"]} == {
        ("skipped", "baseline")
    }


def test_it_survives_moved_lines_another_checkout_and_another_folder(adopted, tmp_path):
    (adopted / "src/a.py").write_text(
        "\n\nimport socket as s, os\nf = lambda t: eval(\n t\n)\nif f:\n\timport os\n"
    )
    moved = shutil.move(adopted, tmp_path / "moved")
    (tmp_path / "link").symlink_to(moved)
    named = ("--policy=link/importgate.toml", f"--baseline=link/{NAME}")
    for folder, arguments in [(moved / "src", [".."]), (tmp_path, [moved, *named])]:
        done = check(folder, *arguments, "--fail-on-stale")
        assert done.returncode == 0, done.stdout
        assert "6 in the baseline" in done.stdout


def test_paths_start_at_the_baselines_own_folder(project):
    (project / "ci").mkdir()
    assert check(project / "src", "--write-baseline=../ci/old.txt").returncode == 0
    assert "\n../src/a.py exec - 1\n" in (project / "ci/old.txt").read_text()
    assert check(project, "src", "--baseline=ci/old.txt").returncode == 0


def test_new_findings_fail(adopted):
    (adopted / "src/a.py").write_text(SCRIPT + "import socket\nimport ctypes\n")
    (adopted / "src/b.py").write_text("import os\n")
    assert refused(adopted) == [
        ("src/a.py", 2, "socket"),
        ("src/a.py", 7, "socket"),
        ("src/a.py", 8, "ctypes"),
        ("src/b.py", 1, "os"),
    ]
    done = check(adopted)
    assert done.returncode == 1
    assert "(this file has 2, and the baseline 1)" in done.stdout


def test_it_is_found_only_with_the_policy_and_only_by_check(adopted):
    assert refused(adopted, "src") == []
    assert len(refused(adopted, "src", "--no-baseline")) == 4
    assert len(refused(adopted, "src", "--policy=importgate.toml")) == 4
    run = importgate("run", "--min-isolation=container", "--format=json", "src/a.py", cwd=adopted)
    assert json.loads(run.stdout)["refusal"]["reason"] == "policy"
    assert "suppression" not in run.stdout


def test_stale_entries_are_those_of_checked_or_missing_files(adopted):
    (adopted / "src/a.py").write_text("import os\nimport socket\n")
    assert stale_lines(adopted) == [6, 7]
    assert stale_lines(adopted, "old.py") == []
    assert check(adopted).returncode == 0
    assert check(adopted, "--fail-on-stale").returncode == 1
    (adopted / "old.py").unlink()
    assert stale_lines(adopted, "src/a.py") == [5, 6, 7]

    assert "0 added, 3 removed" in check(adopted, "--write-baseline", NAME).stderr
    assert check(adopted, "--fail-on-stale").returncode == 0


def test_writing_from_a_partial_check_keeps_the_other_files(adopted):
    (adopted / "old.py").write_text("import os\n")
    done = check(adopted, "old.py", "--write-baseline", NAME)
    assert "1 added, 1 removed, 5 kept" in done.stderr
    assert (adopted / NAME).read_bytes() == FROZEN.replace(b"syntax -", b"not-allowlisted os")


def test_a_file_that_breaks_fails_and_its_entries_are_not_stale(adopted):
    (adopted / "src/a.py").write_text("def f(:\n")
    assert refused(adopted) == [("src/a.py", 1, None)]
    assert stale_lines(adopted) == []


def test_an_unreadable_file_is_never_accepted_and_keeps_its_entries(adopted):
    (adopted / "src/a.py").unlink()
    os.mkfifo(adopted / "src/a.py")
    assert check(adopted, "--write-baseline", NAME).returncode == 1
    assert (adopted / NAME).read_bytes() == FROZEN
    (adopted / NAME).write_bytes(FROZEN + b"src/a.py unreadable - 1\n")
    assert check(adopted).returncode == 1


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + FROZEN.replace(b"\n", b"\r\n"),
        b"\n" + FROZEN.replace(b" ", b" \t").rstrip(),
    ],
    ids=["windows", "blanks"],
)
def test_an_editors_habits_change_nothing(project, saved):
    (project / NAME).write_bytes(saved)
    assert check(project, "--fail-on-stale").returncode == 0


BAD = {
    ":1: this is UTF-16": FROZEN.decode().encode("utf-16"),
    ":1: this is not UTF-8": FROZEN.decode().encode("utf-16-le"),
    ":4: this is not UTF-8": FROZEN.decode().encode("latin-1"),
    ":9: a merge conflict": FROZEN + b"<<<<<<< HEAD\n=======\n>>>>>>> other\n",
    "version 1, not 2": FROZEN.replace(b"baseline 1", b"baseline 2"),
    ":1: this is not a baseline": b"import os\n",
    "all comments": b"# notes\n",
    ":9: an entry is": FROZEN + b"a.py exec\n",
    ":9: the count": FROZEN + b"a.py exec - -1\n",
    ":9: `%` must": FROZEN + b"a.py%4 exec - 1\n",
    "also on line 5": FROZEN + b"old.py syntax - 2\n",
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_baseline_is_explained_and_never_overwritten(project, cause):
    (project / NAME).write_bytes(BAD[cause])
    for arguments in [(), ("--write-baseline", NAME)]:
        done = check(project, *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert NAME in done.stderr and cause in done.stderr
    assert (project / NAME).read_bytes() == BAD[cause]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--baseline=missing"], "cannot read missing"),
        (["--write-baseline=missing/b"], "cannot write missing/b"),
        (["--write-baseline=src"], "not a regular file"),
        (["--write-baseline=-"], "needs a file's name"),
        (["--write-baseline=b", "-"], "standard input"),
        (["--write-baseline=b", "--baseline=b"], "excludes"),
    ],
)
def test_misuse_is_an_error(project, arguments, cause):
    done = check(project, *arguments, input="")
    assert done.returncode == 2 and cause in done.stderr


def test_a_failed_write_leaves_things_as_they_were(adopted):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    before = set(adopted.iterdir())
    for name in (NAME, "new.txt"):
        done = check(adopted, "--write-baseline", name, preexec_fn=limit_file_size)
        assert done.returncode == 2 and f"cannot write {name}" in done.stderr
    assert (adopted / NAME).read_bytes() == FROZEN
    assert set(adopted.iterdir()) == before


def test_writing_says_when_the_next_check_would_not_find_it(project):
    assert "--baseline" not in check(project / "src", "--write-baseline", f"../{NAME}").stderr
    said = check(project / "src", "--write-baseline", NAME).stderr
    assert f"needs --baseline {NAME}, as it looks only for ../{NAME}" in said
    said = check(project, "--policy=importgate.toml", "--write-baseline", NAME).stderr
    assert f"needs --baseline {NAME}" in said
