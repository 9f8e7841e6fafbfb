"""Every link of the manual leads to a file and a heading, and every page can be reached."""

import re
import subprocess

import pytest
from support.program import ROOT

LISTED = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
FILES = [
    ROOT / name
    for name in subprocess.check_output(LISTED, cwd=ROOT, text=True).split("\0")
    if (ROOT / name).is_file()
    and not name.startswith(("tests/fuzz/corpus", "tests/python/released"))
]
PAGES = [file for file in FILES if file.suffix == ".md" and "fixtures" not in file.parts]


def prose_of(page):
    return re.sub(r"(?ms)^ *(`{3,}).*?^ *\1$", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them."""
    anchors = []
    for heading in re.findall(r"(?m)^#+ (.*)", prose_of(page)):
        plain = re.sub(r"[^\w -]", "", re.sub(r"\]\(.*?\)", "", heading).lower()).replace(" ", "-")
        anchors.append(plain)
    return set(anchors)


def links_of(page):
    text = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "code", prose_of(page))
    for link in re.findall(r'\]\(([^)\s]+)\)|<img src="(.*?)"', text):
        path, _, anchor = "".join(link).partition("#")
        yield "".join(link), (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    """No test may call another host, so the manual links to none."""
    broken = [
        link
        for link, target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {target for _, target, _ in links_of(index)}
    # Released programs name these two.
    signposts = {ROOT / "docs/rules.md", ROOT / "docs/doctor.md"}
    assert {page for page in PAGES if ROOT / "docs" in page.parents} - listed == {index, *signposts}


def test_each_page_that_the_code_names_is_there():
    named = {
        (name, str(file.relative_to(ROOT)))
        for file in FILES
        for name in re.findall(
            r"(?<![\w/])docs/[\w/-]+\.(?:md|yaml)", file.read_text(errors="replace")
        )
    }
    assert len(named) > 50
    assert {each for each in named if not (ROOT / each[0]).is_file()} == set()
