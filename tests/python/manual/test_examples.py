"""The commands and programs of the README and the guides. tests/dist/quick runs the tutorial's."""

import os
import sys
from pathlib import Path

import pytest
from support.manual import follow
from support.program import PROGRAM, ROOT

PATH = os.pathsep.join([str(PROGRAM.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
GUIDES = sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/guides/*.md"))


@pytest.mark.parametrize(
    "page", ["README.md", "docs/walls.md", "docs/integrations/sandbox-fusion.md", *GUIDES]
)
def test_a_page_does_what_it_shows(page, tmp_path):
    assert follow(page, tmp_path, PATH) > 0


@pytest.mark.parametrize(
    "block", ["```console\n$ echo a\nb\n```", "```sh\nfalse\n```", "```toml\na = 1\n```"]
)
def test_a_page_that_is_wrong_fails(block, tmp_path):
    (tmp_path / "page.md").write_text(block)
    with pytest.raises(AssertionError):
        follow(tmp_path / "page.md", tmp_path, PATH)
