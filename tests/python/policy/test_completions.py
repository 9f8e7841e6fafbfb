import re
import subprocess

import pytest
from support.program import PATIENCE, PROGRAM, importgate

COMPLETE = """
source <("$0" completions bash)
COMP_WORDS=(importgate "$@") COMP_CWORD=$#
$(complete -p importgate | cut -d' ' -f3)
printf '%s\\n' "${COMPREPLY[@]}"
"""


def offers(*words):
    command = ["bash", "-c", COMPLETE, PROGRAM, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert done.stderr == ""
    return set(done.stdout.splitlines()) - {""}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["po"], {"policy"}),
        (["policy", ""], {"lint", "show", "explain", "test", "diff", "init"}),
        (["policy", "show", "--format", ""], {"toml", "json"}),
        (["policy", "show", "--format", "=", "t"], {"toml"}),
        (["policy", "lint", "d"], {"data-science", "denylist", "d $(x).toml"}),
        (["check", "--policy", "c"], {"calculator"}),
        (["run", "--policy", "a"], {"agent"}),
        (["check", "--language", ""], {"python", "javascript", "typescript"}),
        (["check", "--allow", ""], set()),
        (["check", "policy", ""], {"d $(x).toml"}),
        (["completions", ""], {"bash", "zsh", "fish"}),
    ],
)
def test_bash_completes(write, words, expected):
    write("d $(x).toml", "")
    assert offers(*words) == expected


@pytest.mark.parametrize("command", [["check"], ["run"], ["policy", "init"]])
def test_bash_offers_the_options_in_the_help(command):
    listed = re.findall(r"^  (?:-\w,)?(--[\w-]+)", importgate(*command, "--help").stdout, re.M)
    assert offers(*command, "--") == set(listed) != set()
