"""Starts commands in units. Only for the emulated machines of tests/cgroup2."""

import os
import subprocess

# Root, and the machine's ordinary user.
USERS = {"root": 0, "tester": 1000}


def output(*command, stdout=subprocess.PIPE, **options):
    done = subprocess.run(list(map(str, command)), stdout=stdout, text=True, **options)
    assert done.returncode == 0, (done.returncode, done.stdout)
    return done.stdout


def in_unit(kind, *command, delegate, **options):
    """The output of a command that must succeed, in a new unit of that kind."""
    flags = {
        "root-service": ["--pipe"],
        "root-scope": ["--scope"],
        "tester-service": ["--pipe", "--property=User=tester"],
        "user-manager-service": ["--user", "--pipe"],
        "user-manager-scope": ["--user", "--scope"],
    }[kind]
    if delegate:
        flags.append("--property=Delegate=yes")
    if "--user" in flags:
        uid = USERS["tester"]
        output("systemctl", "start", f"user@{uid}")
        environment = os.environ | {"XDG_RUNTIME_DIR": f"/run/user/{uid}"}
        options |= {"user": uid, "group": uid, "env": environment}
    return output("systemd-run", "--quiet", "--collect", *flags, *command, **options)
