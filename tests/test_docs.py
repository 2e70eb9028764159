"""The docs' examples run, and their tables follow the code."""

import re
from pathlib import Path

from dealgraph.graph import schema

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_schema_table_is_current():
    assert schema.as_markdown() in (ROOT / "docs/graph.md").read_text()


def test_every_cypher_example_finds_something_in_the_templates(dg):
    dg.ingest(ROOT / "docs/templates")
    dg.refresh()
    for query in blocks("graph.md", "cypher"):
        assert not dg.cypher(query).empty, query


def test_the_python_example(tmp_path, monkeypatch, capsys):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)
    exec(blocks("commands.md", "python")[0], {})
    assert "Cade" in capsys.readouterr().out
