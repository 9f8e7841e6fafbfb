"""Source as repositories and notebook tools really hold it."""

import json

import pytest
from support.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_scripts_are_found_by_their_first_line(project):
    project.write(
        {
            "bin/a": "#!/usr/bin/env python3\nimport os",
            "bin/b": "#!/usr/bin/env -S uv run --script\r\nimport os",
            "bin/c": '#!/usr/bin/env node\nrequire("os");',
            "bin/d": '#!/usr/bin/env -S npx tsx\nlet os: unknown = require("os");',
            "bin/shell": "#!/bin/sh\npython -c 'import os'",
            "bin/e": "#!/usr/bin/env -S uv --quiet run\nimport os",
            "site.wsgi": "import os",
            "LICENSE": b"\xff\0",
            "german.ts": '<?xml version="1.0"?>\n<TS/>',
        }
    )
    refused = project.refused("--policy", "calculator")
    assert refused == {
        name: ["os"] for name in ("bin/a", "bin/b", "bin/c", "bin/d", "bin/e", "site.wsgi")
    }
    assert project.refused("--policy", "calculator", "bin/d") == {"bin/d": ["os"]}


def test_the_summary_counts_source_that_cannot_be_read(project):
    project.write({"a.vue": "", "b/b.vue": "", "c.pyx": "", "d.js": 'import "./a.vue";'})
    done = project.check()
    assert done.returncode == 0
    assert "Left out 3 source files that importgate cannot read." in done.stdout
    assert [(each["path"], each["rule"]) for each in project.report()["notices"]] == [
        ("c.pyx", "unscanned-source"),
        ("a.vue", "unscanned-source"),
    ]
    project.write({"importgate.toml": 'exclude = ["*.vue", "*.pyx"]'})
    assert "Left out" not in project.check().stdout


def test_documents_and_templates_are_counted_only_if_they_hold_source(project):
    counted = {
        "Snakefile": "",
        "setup.py.j2": "",
        "index.html": '<script type="module">\nif (1 < 2) {}\nimport a from "a";</script>',
        "notes.md": "---\r\ntitle: Notes\r\nmarimo-version: 0.9.0\r\n---",
    }
    others = {
        "MANIFEST.in": "",
        "plain.html": '<script src="a.js"></script><p>import a from "a"</p>',
        "README.md": "---\ntitle: Notes\n---\njupyter: a tool",
        "query.sql": "select 1",
    }
    project.write(counted | others)
    report = project.report()
    assert (report["files"], {each["path"] for each in report["notices"]}) == ([], set(counted))


def test_a_link_to_a_folder_outside_is_told(project, tmp_path):
    project.write({"inner/a.py": ""})
    (tmp_path / "outer").mkdir()
    (project.root / "near").symlink_to("inner")
    (project.root / "far").symlink_to(tmp_path / "outer")
    assert [notice["path"] for notice in project.report()["notices"]] == ["far"]


MARIMO = """import marimo

app = marimo.App()


@app.cell(hide_code=True)
async def _(
    os,
    pd: "Module",
):
    os.path.join("a")
    pd.{}("a")
    return


@app.cell
def imports():
    import os
    import pandas as pd
    return os, pd
"""


@pytest.mark.parametrize(("function", "places"), [("read_csv", []), ("read_pickle", [(12, 5)])])
def test_marimo_cells_share_their_names(project, function, places):
    project.write({"a.py": MARIMO.format(function)})
    [file] = project.report("--policy", "data-science", "--allow", "marimo")["files"]
    refused = [each for each in file["findings"] if each["decision"] == "refused"]
    assert [(each["line"], each["column"]) for each in refused] == places


DATABRICKS = """# Databricks notebook source
import os

# COMMAND ----------

# DBTITLE 1,Query
# MAGIC %sql
# MAGIC SELECT 'import pickle' FROM trees

# COMMAND ----------

# MAGIC %md
# MAGIC # Notes
# MAGIC It's prose.

# COMMAND ----------

# MAGIC %python
# MAGIC import pickle
# MAGIC os.system("a")

# COMMAND ----------

# MAGIC %sh ls
"""


def test_a_databricks_file_is_read_as_cells_and_reported_by_its_lines(project):
    project.write({"a.py": DATABRICKS.replace("\n", "\r\n")})
    [file] = project.report()["files"]
    assert [
        (each["line"], each["column"], each["name"] or each["rule"], "cell" in each)
        for each in file["findings"]
        if each["decision"] == "refused"
    ] == [(19, 16, "pickle", False), (20, 9, "os.system", False), (24, 9, "shell", False)]
    assert "19 | # MAGIC import pickle" in project.check().stdout


@pytest.mark.parametrize(("name", "mark"), [("a.sql", "--"), ("a.scala", "//"), ("a.r", "#")])
def test_python_cells_of_another_languages_databricks_file_are_scanned(project, name, mark):
    lines = [
        "Databricks notebook source",
        "COMMAND ----------",
        "MAGIC %python",
        "MAGIC import pickle",
    ]
    first, *rest = (f"{mark} {line}\n" for line in lines)
    project.write({name: first + "not Python at all\n" + "".join(rest)})
    assert project.refused() == project.refused(name) == {name: ["pickle"]}
    assert f"5 | {mark} MAGIC import pickle" in project.check().stdout


def test_a_fabric_file_is_read_as_cells(project):
    cells = [
        "%run setup",
        "# MAGIC %%sql\n# MAGIC SELECT a FROM b",
        "# MAGIC %%pyspark\n# MAGIC import pickle",
    ]
    text = "".join(f"\n# CELL ********************\n\n{cell}\n" for cell in cells)
    project.write({"a.py": "# Fabric notebook source\n" + text})
    assert project.refused("--policy", "lint", "--deny", "pickle") == {"a.py": ["pickle"]}


def notebook_of(source, metadata, language="python"):
    cell = {"cell_type": "code", "metadata": metadata, "source": source}
    return json.dumps({"cells": [cell], "metadata": {"language_info": {"name": language}}})


@pytest.mark.parametrize(
    "metadata",
    [
        {"vscode": {"languageId": "sql"}},
        {"language": "sql"},
        {"deepnote_cell_type": "sql"},
        {"datalore": {"type": "SQL"}},
        {"microsoft": {"language": "sparksql"}},
        {"polyglot_notebook": {"kernelName": "sql"}, "vscode": {"languageId": "polyglot-notebook"}},
    ],
)
def test_a_cell_marked_as_another_language_is_scanned_only_if_it_is_python(project, metadata):
    project.write(
        {
            "query.ipynb": notebook_of("SELECT a FROM b", metadata),
            "disguised.ipynb": notebook_of("import pickle", metadata),
            "unmarked.ipynb": notebook_of("SELECT a FROM b", {}),
        }
    )
    assert project.refused() == {"disguised.ipynb": ["pickle"], "unmarked.ipynb": [None]}


@pytest.mark.parametrize(
    "source", ["%SQL\nSELECT a", "%sql SELECT a\nFROM b", "%skip\nnot yet Python"]
)
def test_databricks_marks_hide_what_is_not_python(project, source):
    project.write({"a.ipynb": notebook_of(source, {})})
    assert project.refused() == {}


def test_a_databricks_notebook_can_have_sql_as_its_default(project):
    document = json.loads(notebook_of("SELECT a FROM b", {}))
    document["metadata"]["application/vnd.databricks.v1+notebook"] = {"language": "sql"}
    project.write({"a.ipynb": json.dumps(document)})
    assert project.refused() == {}


def test_python_under_an_unknown_cell_magic_is_scanned(project):
    allowed = "%%memit\nimport pickle  # importgate: allow pickle -- old files"
    project.write(
        {"a.ipynb": notebook_of("%%memit\nimport pickle", {}), "b.ipynb": notebook_of(allowed, {})}
    )
    assert project.refused("--policy", "lint", "--deny", "pickle") == {"a.ipynb": ["pickle"]}


def test_a_cell_of_another_programming_language_is_an_unscanned_magic(project):
    project.write({"a.ipynb": notebook_of("%scala\nval a = 1", {})})
    [finding] = project.report()["files"][0]["findings"]
    assert (finding["rule"], finding["decision"]) == ("unscanned-magic", "refused")
    assert project.refused("--policy", "lint") == {}


def test_python_cells_of_another_languages_notebook_are_scanned(project):
    project.write(
        {
            "a.ipynb": notebook_of("%python\nimport pickle", {}, "sql"),
            "b.ipynb": notebook_of("import pickle", {"language": "python"}, "scala"),
        }
    )
    assert project.refused() == {"a.ipynb": ["pickle"], "b.ipynb": ["pickle"]}
    assert (
        "Read only the Python cells of 2 notebooks in another language." in project.check().stdout
    )


@pytest.mark.parametrize("mark", ["%py", "%python3", "%%pyspark"])
def test_each_spelling_of_the_python_mark_is_scanned_in_another_languages_notebook(project, mark):
    project.write({"a.ipynb": notebook_of(f"{mark}\nimport pickle", {}, "sql")})
    assert project.refused("--policy", "lint", "--deny", "pickle") == {"a.ipynb": ["pickle"]}


def test_a_shared_namespace_is_local_only_where_it_has_code(project):
    project.write(
        {
            "importgate.toml": "",
            "src/acme/api/__init__.py": "",
            "a.py": "import acme.api, acme.other\nfrom acme.api import x\nacme.api.y()",
        }
    )
    assert project.refused() == {"a.py": ["acme.other"]}
