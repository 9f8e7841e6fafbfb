"""The pre-commit hooks, the GitHub Action, and the examples of docs/reference/ci.md."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support.program import PATIENCE, PROGRAM, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GUIDE = (ROOT / "docs/reference/ci.md").read_text()
EXAMPLES = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL))


def attempt(*command, cwd, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    path = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | path | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )


def succeed(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def commit(folder, **variables):
    succeed("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return attempt("git", *author, "commit", "--no-gpg-sign", "-mChange", cwd=folder, **variables)


@pytest.fixture
def project(tmp_path):
    """An old repository, after the guide's first steps."""
    folder = tmp_path / "project"
    (folder / "src").mkdir(parents=True)
    (folder / "src/old.py").write_text("import socket\n")
    succeed("git", "init", cwd=folder)
    succeed("sh", "-c", re.search(r"```sh\n(.*?)```", GUIDE, re.DOTALL)[1], cwd=folder)
    return folder


def run_action(folder, **inputs):
    """Runs the action's last step as the runner would, with a program given."""
    values = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
    values |= {"program": str(PROGRAM)} | {k.replace("_", "-"): v for k, v in inputs.items()}
    step = ACTION["runs"]["steps"][-1]
    variables = {
        name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", expression)[1]]
        for name, expression in step["env"].items()
    }
    shell = ("bash", "-eo", "pipefail", "-c", step["run"])
    return attempt(*shell, cwd=folder, GITHUB_ACTION_PATH=str(ROOT), **variables)


def test_the_hook_stops_only_a_commit_with_something_new(project, tmp_path):
    hooks = tmp_path / "hooks"
    succeed("git", "init", hooks, cwd=tmp_path)
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    assert commit(hooks).returncode == 0
    config = yaml.safe_load(EXAMPLES[".pre-commit-config.yaml"])
    revision = succeed("git", "rev-parse", "HEAD", cwd=hooks).strip()
    config["repos"][0].update(repo=str(hooks), rev=revision, hooks=[{"id": "importgate-system"}])
    (project / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    succeed(sys.executable, "-m", "pre_commit", "install", cwd=project, **home)

    (project / "importgate.toml").write_text('extends = "standard"\nexclude = ["vendor"]\n')
    (project / "vendor").mkdir()
    for name in ("vendor/theirs.py", "notes.txt"):
        (project / name).write_text("import ctypes\n")
    done = commit(project, **home)
    assert done.returncode == 0 and "Passed" in done.stdout, done.stdout

    # With only an excluded file staged, the hook must not fall back to the whole folder.
    (project / "vendor/theirs.py").write_text("import socket\n")
    (project / "-new.py").write_text("import ctypes\n")
    only_theirs = ("-m", "pre_commit", "run", "--files", "vendor/theirs.py")
    assert "Passed" in succeed(sys.executable, *only_theirs, cwd=project, **home)

    done = commit(project, **home)
    assert done.returncode == 1 and "-new.py:1:8: not-allowlisted" in done.stdout, done.stdout


def test_the_two_hooks_differ_only_in_where_the_program_comes_from():
    built, system = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert {key for key in built | system if built[key] != system[key]} == {
        "id",
        "description",
        "language",
    }


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ("github-actions", (ROOT / "action.yml").read_text()),
        ("github-workflows", EXAMPLES[".github/workflows/imports.yml"]),
        ("gitlab-ci", EXAMPLES[".gitlab-ci.yml"]),
    ],
    ids=["action", "workflow", "gitlab"],
)
def test_it_fits_the_schema(tmp_path, schema, text):
    (tmp_path / "file.yml").write_text(text)
    checker = (sys.executable, "-m", "check_jsonschema")
    succeed(*checker, f"--builtin-schema=vendor.{schema}", "file.yml", cwd=tmp_path)


def test_no_expression_is_part_of_a_shell_script():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_the_action_annotates_and_writes_sarif(project):
    assert run_action(project).returncode == 0
    (project / "src/new.py").write_text("import ctypes\n")
    (project / "src/json.py").write_text("raise SystemExit(9)\n")
    done = run_action(project, working_directory="src", sarif_file="out/a.sarif")
    assert done.returncode == 1
    assert done.stdout.startswith("::error title=importgate (not-allowlisted),file=src/new.py,")
    (result,) = json.loads((project / "out/a.sarif").read_text())["runs"][0]["results"]
    assert "ctypes" in result["message"]["text"]


def test_the_actions_inputs_are_passed_on_as_text(project):
    names = ["$(touch made) *.py", "--policy=none"]
    for name in names:
        (project / name).write_text("import ctypes\n")
    done = run_action(project, paths="\r\n".join(["", *names, " src "]))
    assert done.returncode == 1 and "1 allowed, 2 refused" in done.stdout
    assert not (project / "made").exists()

    assert run_action(project, policy="calculator").returncode == 1
    named = {"policy": "calculator", "baseline": "importgate-baseline.txt"}
    assert run_action(project, paths="src", **named).returncode == 0
    (project / "src/old.py").unlink()
    assert run_action(project, paths="src", fail_on_stale="true").returncode == 1


@pytest.mark.parametrize("name", ["policy", "fail_on_stale"])
def test_the_actions_errors_are_not_commands(project, name):
    done = run_action(project, sarif_file="a.sarif", **{name: "x\n::error::##[error]"})
    assert done.returncode == 2
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*error.*\n::\1::\n", done.stdout, re.DOTALL)
    assert not (project / "a.sarif").exists()


def test_the_gitlab_job_fails_with_a_report_and_a_log(project):
    job = yaml.safe_load(EXAMPLES[".gitlab-ci.yml"])["imports"]
    script = ("sh", "-ec", "\n".join(job["script"]))
    succeed(*script, cwd=project)
    (project / "new.py").write_text("import ctypes\n")
    done = attempt(*script, cwd=project)
    assert done.returncode == 1 and "new.py:1:8" in done.stdout
    assert "<failure" in (project / job["artifacts"]["reports"]["junit"]).read_text()
