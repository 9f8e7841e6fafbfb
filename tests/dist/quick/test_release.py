"""The release's workflow, and how the hook and the action get its program."""

import functools
import http.server
import shutil
import sys
import threading

import pytest
import yaml
from support.installing import attempt, commit_all, copy_working_tree, output, warning_flag
from support.program import PROGRAM, ROOT


@pytest.fixture
def published(dist, built, tmp_path):
    """A folder with a release's program, and the release.json that names it."""
    folder = tmp_path / "published"
    folder.mkdir()
    shutil.copy(built("linux-x86_64.zip"), folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        pin = (sys.executable, ROOT / "scripts/pin_release.py", dist / "SHA256SUMS", url)
        yield folder, output(*pin, cwd=folder)
        server.shutdown()


def run_hook(hooks, tmp_path, **variables):
    """Gives what the hook printed for a refused file, and pre-commit's clone."""
    project = tmp_path / "project"
    project.mkdir()
    config = {"repo": str(hooks), "rev": commit_all(hooks), "hooks": [{"id": "importgate"}]}
    (project / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [config]}))
    (project / "new.py").write_text("import ctypes\n")
    commit_all(project)
    command = (sys.executable, "-m", "pre_commit", "run", "--all-files")
    done = attempt(*command, cwd=project, PRE_COMMIT_HOME=str(tmp_path / "home"), **variables)
    return done.stdout, next(tmp_path.glob("home/repo*"))


def test_the_checksums_cover_every_file(dist):
    checked = output("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    assert checked.count(": OK") == len(list(dist.iterdir())) - 1


def test_the_workflow_passes_actionlint():
    linter = PROGRAM.parents[1] / "deploy-tools/bin/actionlint"
    assert output(linter, ".github/workflows/release.yml", cwd=ROOT) == ""


def test_a_releases_hook_needs_no_compiler(published, tmp_path):
    hooks = copy_working_tree(tmp_path / "hooks")
    (hooks / "release.json").write_text(published[1])
    printed, _ = run_hook(hooks, tmp_path, CC="false", CXX="false")
    assert "new.py:1:8: not-allowlisted" in printed


def test_another_commits_hook_builds_only_what_check_needs(tmp_path):
    hooks = copy_working_tree(tmp_path / "hooks")
    printed, clone = run_hook(hooks, tmp_path, CMAKE_FLAGS=f"-D{warning_flag()}")
    assert "new.py:1:8: not-allowlisted" in printed
    (program,) = clone.glob("py_env-*/bin/importgate")
    done = attempt(program, "run", "--policy", "none", "a.py", cwd=tmp_path)
    assert done.returncode == 125 and "needs the whole program" in done.stderr


def test_the_action_takes_only_the_program_that_its_commit_names(published, tmp_path):
    folder, release = published
    action = tmp_path / "action"
    (action / "scripts").mkdir(parents=True)
    shutil.copy(ROOT / "scripts/obtain_program.py", action / "scripts")
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]
    outputs, program = tmp_path / "outputs", tmp_path / "importgate/importgate"
    runner = {"GITHUB_ACTION_PATH": action, "RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": outputs}
    download = functools.partial(attempt, "bash", "-ec", step["run"], cwd=tmp_path, **runner)

    download()
    (action / "release.json").write_text(release)
    download()
    assert outputs.read_text() == "found=false\nfound=true\n"
    assert output(program, "--version", cwd=tmp_path).startswith("importgate ")

    program.unlink()
    with next(folder.iterdir()).open("ab") as archive:
        archive.write(b"\0")
    done = download()
    assert done.returncode == 1 and "does not have the checksum" in done.stderr
    assert not program.exists()
