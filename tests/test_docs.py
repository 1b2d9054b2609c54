"""The manual's examples run, and it names every command, view, preset and public method."""

import re
import shlex
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest
from corpora import rows

import dvindex
from dvindex.cli.main import COMMANDS, GROUPS
from dvindex.core.measures import MEASURES
from dvindex.core.similarities import SIMILARITIES
from dvindex.counting.presets import presets
from dvindex.grammar.scheme import load
from dvindex.readers.formats import FORMATS

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
SAMPLE = files("dvindex") / "sample" / "sample.conllu"


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


def squeezed(lines):
    """The width of a table's columns depends on the folder in which it was made."""
    return [re.sub("--+", "--", line).split() for line in lines]


@pytest.mark.slow
@pytest.mark.parametrize("name", [path.stem for path in PAGES if "```console" in path.read_text("utf-8")])
def test_a_page_prints_what_it_shows(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name != "tutorial":
        cli("demo", "corpus.duckdb")
    for step in re.split(r"(?m)^\$ ", "".join(blocks(name, "console")))[1:]:
        command, *shown = step.splitlines()
        if command.startswith("dvindex"):
            own, redirected, _ = command.partition(" > ")
            outcome = cli(*shlex.split(own)[1:])
            assert outcome.status == 0, outcome.err
            printed = "" if redirected else outcome.out
        else:
            printed = subprocess.check_output(command, shell=True, text=True)
        assert squeezed(printed.replace(str(tmp_path), "/data").splitlines()) == squeezed(shown), command
    for code in blocks(name, "python") if "```python" in page(name) else ():
        exec(code, {})


@pytest.mark.slow
def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "parsed").mkdir()
    shutil.copy(SAMPLE, tmp_path / "parsed")
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("python", "python")), {})
    assert "object of" in capsys.readouterr().out


def test_the_cookbook_answers_and_every_view_is_documented(new_index):
    index = new_index(SAMPLE)
    queries = blocks("views", "sql")[0].strip().split("\n\n")
    assert len(queries) == 10
    for query in queries:
        assert rows(index, query), query
    views = rows(index, "SELECT view_name FROM duckdb_views() WHERE NOT internal AND NOT starts_with(view_name, 'dv_')")
    assert views and not [view for (view,) in views if f"| `{view}` |" not in page("views")]


def test_the_example_scheme_loads():
    assert load(blocks("schemes", "toml")[0]).known("pp-object")


def test_every_command_is_documented_and_shows_an_example(cli):
    grouped = [f"{group} {name}" for group, (_, members) in GROUPS.items() for name in members]
    for name in [*COMMANDS, *grouped]:
        assert f"dvindex {name}" in page("commands") + page("evaluation"), name
        assert cli(*name.split(), "--help").out.count(f"dvindex {name}") >= 2, name
    assert cli("--version").out.split() == ["dvindex", dvindex.__version__]


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("spaces", [*presets(), *MEASURES, *SIMILARITIES]),
        ("formats", FORMATS),
        (
            "python",
            [
                each
                for kind in (dvindex.Index, dvindex.Space)
                for each in dir(kind)
                if each[0] != "_" and each not in ("close", "vectors")
            ],
        ),
    ],
)
def test_every_name_is_documented(name, terms):
    assert not [term for term in terms if not re.search(rf"`{term}[`(]", page(name))]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for path in [ROOT / "README.md", *PAGES]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            target = path.parent / name if name else path
            assert target.exists(), (path, name)
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], (
                path,
                anchor,
            )
    assert not [path for path in PAGES if f"docs/{path.name}" not in (ROOT / "README.md").read_text("utf-8")]
