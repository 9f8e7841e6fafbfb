"""Follows a page of the manual as a reader would: from top to bottom, in one shell and folder.

| Block | What is done with it |
|---|---|
| Any whose first line is a comment with a file's name | It is saved as that file |
| `sh`, `python` | It must succeed. A `text` block just after it is its output |
| `console` | Each `$` line must print the lines below it. With none, it must succeed |
| Any after `<!-- run by PATH -->` | That file tests it, since it needs more than this shell has |

In an output, `...` stands for any text.
"""

import os
import re
import shlex
import socket
import subprocess
from contextlib import ExitStack

from support.program import PATIENCE, ROOT

BLOCK = re.compile(r"(?ms)(?:^<!-- run by (\S+) -->\n\n?)?^```(\w*)\n(.*?)^```$")
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")
PORTS = re.compile(r"\b(?:8750|8000)\b")
# A refusal may be what a page shows, but a command that is used wrongly never is.
MISUSE = ("2", "125", "127")
MARK = "@@ status"


def _with_free_ports(text):
    with ExitStack() as held:
        free = {
            port: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for port in set(PORTS.findall(text))
        }
    return PORTS.sub(lambda port: str(free[port[0]]), text), free.values()


def _steps_of(text):
    """Each is a command, and its output if the page shows that."""
    steps = []
    for tested_by, language, body in BLOCK.findall(text):
        if tested_by:
            assert (ROOT / tested_by).is_file(), tested_by
        elif name := FILE_NAME.match(body):
            save = f"printf %s {shlex.quote(body.removeprefix(name[0]))} >{name[1]}"
            steps.append([f'mkdir -p "$(dirname {name[1]})" && {save}', None])
        elif language == "console":
            for command, shown in re.findall(r"(?ms)^\$ (.*?(?<!\\))\n(.*?)(?=^\$ |\Z)", body):
                steps.append([command, shown or None])
        elif language == "sh":
            steps += [[command, None] for command in re.split(r"(?<!\\)\n", body.strip())]
        elif language == "python":
            steps.append([f"python -c {shlex.quote(body)}", None])
        else:
            assert language == "text" and steps[-1][1] is None, f"nothing runs this:\n{body}"
            steps[-1][1] = body
    return steps


def _as_script(command, ports):
    if not command.endswith("&"):
        return f"{command}\necho {MARK} $?\n"
    (port,) = [port for port in ports if str(port) in command]
    return (
        f"{command[:-1]} >>servers.log 2>&1 &\n"
        f"until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null\n"
        "do kill -0 $! || exit; sleep 0.05; done\n"
        f"echo {MARK} 0\n"
    )


def follow(page, folder, path):
    """Gives the number of commands that ran."""
    text, ports = _with_free_ports((ROOT / page).read_text())
    steps = _steps_of(text)
    script = "trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n"
    script += "".join(_as_script(command, ports) for command, _ in steps)
    done = subprocess.run(
        ["timeout", str(10 * PATIENCE), "bash", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        umask=0o022,
    )
    outcomes = re.findall(rf"(?s)(.*?){MARK} (\d+)\n", done.stdout)
    for (command, shown), (output, status) in zip(steps, outcomes, strict=False):
        if shown is None:
            assert status == "0", f"$ {command}\n{output}"
        else:
            assert status not in MISUSE, f"$ {command}\n{output}"
            pattern = re.escape(shown.strip()).replace(re.escape("..."), ".*")
            assert re.fullmatch(pattern, output.strip(), re.DOTALL), f"$ {command}\n{output}"
    assert len(outcomes) == len(steps), done.stdout
    return len(steps)
