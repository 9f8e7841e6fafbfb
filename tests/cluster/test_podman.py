"""The image, with the flags of docs/reference/containers.md."""

import re
import shlex

import pytest
from support.installing import attempt, output
from support.kubernetes import cluster_folder
from support.program import ROOT

PODMAN = ("podman", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none")
GUIDE = (ROOT / "docs/reference/containers.md").read_text().replace("\\\n", "")
COMMAND = shlex.split(re.search(r"podman run .*", GUIDE)[0])
OPTIONS = [word for word in COMMAND if word.startswith("--security-opt=")]


@pytest.fixture(scope="module")
def doctor():
    output(*PODMAN, "load", "--input", cluster_folder() / "gate.tar", cwd=ROOT)
    closed = ("--rm", "--network=none", "--cap-drop=ALL", "--read-only")
    # podman's own defaults are above what some machines let it set.
    limits = ("--ulimit=nofile=4096", "--ulimit=nproc=4096")
    return lambda options: attempt(
        *PODMAN, "run", *closed, *limits, *options, "localhost/gate:1", "doctor", cwd=ROOT
    )


def test_both_tiers_work(doctor):
    done = doctor(OPTIONS)
    assert done.returncode == 0 and "Tier kernel" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("needed", ["seccomp", "unmask"])
def test_without_an_option_doctor_names_the_remedy(doctor, needed):
    done = doctor([option for option in OPTIONS if f"={needed}=" not in option])
    assert done.returncode == 1, done.stdout + done.stderr
    assert "docs/reference/containers.md" in done.stdout
