"""Readies an interpreter that waits in a pool: loads modules before there is a script."""

import gc
import os
import sys

import importgate_exit
import sitecustomize

HANDSHAKE_FD = 3


def module_namespaces() -> "list[dict[str, object]]":
    # Asking a module for an attribute could run code of its own.
    modules = [m for m in list(sys.modules.values()) if issubclass(type(m), type(sys))]
    return [object.__getattribute__(module, "__dict__") for module in modules]


def report_loaded_folders() -> None:
    """The gate watches them, and renews its pools when a file there is edited."""
    files = [names.get("__file__") for names in module_namespaces()]
    folders = {file.rpartition("/")[0] for file in files if isinstance(file, str)}
    with open(HANDSHAKE_FD, "wb", closefd=False) as supervisor:
        supervisor.writelines(os.fsencode(f) + b"\0" for f in folders if f.startswith("/"))


def load(modules: "list[str]") -> None:
    for name in modules:
        module, _, member = name.partition(":")
        __import__(module, fromlist=[member] if member else [])


def warm_up() -> importgate_exit.QuickExit:
    standard, packages = map(str.split, os.environ.pop("IMPORTGATE_PRELOAD").split(";"))
    role = os.environ.pop("IMPORTGATE_TEMPLATE", None)
    exits_quickly = os.environ.pop("IMPORTGATE_QUICK_EXIT", None) is not None
    quick_exit = importgate_exit.QuickExit()
    load(standard)
    if role:
        import importgate_template

        template = importgate_template.Template(role)
        if packages:
            names = {name.replace(":", ".").partition(".")[0] for name in packages}
            template.load(lambda: load(packages), names)
    elif packages:
        load(packages)
        sitecustomize.renew_after_fork = None
    if os.listdir():
        raise RuntimeError("a module wrote to the workspace")
    report_loaded_folders()
    if exits_quickly:
        quick_exit.arm({name.partition(".")[0] for name in standard + packages})
    if role:
        template.serve()
    else:
        gc.freeze()
    return quick_exit
