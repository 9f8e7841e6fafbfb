"""guarded_run.py PROGRAM: tries the guard in a real sandbox, on the interpreter that runs this.

The guard leans on how each version of CPython imports, and the sandbox tests use only one.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

POLICY = """
computed = "ignore"
exec = "ignore"
allow = ["concurrent.futures.ThreadPoolExecutor", "datetime", "importlib", "json"]
"""

SCRIPT = """
import concurrent.futures, datetime, importlib
print(datetime.datetime.strptime("2024", "%Y").year, concurrent.futures.ThreadPoolExecutor.__name__)
for way in WAYS:
    for name in "os", "json":
        try:
            exec(way.replace("NAME", name), globals())
            print("imported")
        except ImportError as error:
            print("refused" if "importgate" in str(error) else error)
"""

WAYS = [
    "import NAME",
    "__import__('NAME', globals(), globals(), [], 0)",
    "importlib.import_module('NAME')",
    "importlib.__import__('NAME')",
]
if sys.version_info >= (3, 15):
    WAYS += ["lazy import NAME as module\nmodule.__name__", "lazy from NAME import __name__ as n"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "policy.toml")
        policy.write_text(POLICY)
        done = subprocess.run(
            [sys.argv[1], "run", "-", "--policy", policy, "--python", sys.executable],
            input=SCRIPT.replace("WAYS", repr(WAYS)),
            capture_output=True,
            text=True,
        )
    if done.stdout != "2024 ThreadPoolExecutor\n" + "refused\nimported\n" * len(WAYS):
        sys.exit(f"the guard went wrong:\n{done.stdout}{done.stderr}")
    print(f"The guard judged {len(WAYS)} ways of importing on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main()
