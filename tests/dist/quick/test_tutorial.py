"""The tutorial, from its first command, with the wheel and nothing of the checkout."""

from support.manual import follow


def test_the_tutorial_does_what_it_shows(dist, tmp_path):
    (tmp_path / "dist").symlink_to(dist)
    assert follow("docs/tutorial.md", tmp_path, "/usr/bin:/bin") > 10
