"""The wheel on a Debian 13 that has only Python, as an ordinary user."""

import re
import shutil
import sys

from support.installing import output
from support.program import PROGRAM, ROOT

# A chroot may make no user namespace, so the folder becomes the root of a mount namespace.
ENTER = """
mount --bind "$0" "$0" && cd "$0"
for name in dev proc sys; do mount --rbind "/$name" "$name"; done
pivot_root . mnt
exec setpriv --reuid=1000 --regid=1000 --clear-groups env -i -C /home/user \
  HOME=/home/user PATH=/home/user/gate/bin:/usr/bin sh -ec "$1"
"""


def test_the_readmes_first_examples_run_on_the_default_tier(built, tmp_path):
    output("tar", "-xf", PROGRAM.parents[1] / "debian/amd64.tar", cwd=tmp_path)
    home = tmp_path / "home/user"
    home.mkdir()
    shutil.copy(built("abi3-manylinux_2_34_x86_64.whl"), home)
    output(sys.executable, "-m", "pip", "download", "h11", cwd=home)
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    (home / "example.py").write_text(example)
    shutil.copy(ROOT / "examples/allowed.py", home / "script.py")
    output("chown", "-R", "1000:1000", home, cwd=tmp_path)

    def as_user(commands):
        return output("unshare", "--mount", "sh", "-ec", ENTER, tmp_path, commands, cwd="/")

    assert as_user("for name in cc bwrap runsc; do command -v $name || true; done") == ""
    as_user("python3 -m venv gate; gate/bin/pip install --no-index ./*.whl")
    assert as_user("python example.py").strip() == "6.0"
    assert as_user("importgate run script.py") == "6.0\n"
    assert '"isolation":"kernel"' in as_user("importgate run --format json script.py").replace(
        " ", ""
    )
    assert "FAILED" not in as_user("importgate doctor")
