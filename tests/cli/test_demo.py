from importlib.resources import files

import pytest
from corpora import rows

import dvindex
from dvindex.cli.main import run

pytestmark = pytest.mark.slow

SAMPLE = files("dvindex") / "sample" / "sample.conllu"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.duckdb"
    assert run(["demo", str(path)]) == 0
    return path


@pytest.mark.parametrize("space", ["default", "pado-lapata"])
@pytest.mark.parametrize(("word", "nearest"), [("lorry", "truck"), ("apple", "pear"), ("tea", "coffee")])
def test_the_sample_gives_sensible_neighbours(cli, database, space, word, nearest):
    assert cli("similar", database, word, "-n", 1, "--space", space, "--json").json[0]["word"] == nearest


def test_the_sample_has_several_documents_of_each_genre(database):
    query = "SELECT meta['genre'] FROM documents GROUP BY 1 HAVING count(*) > 2 ORDER BY 1"
    assert rows(dvindex.open(database), query) == [("fiction",), ("guide",), ("news",)]


def test_the_sample_says_where_it_comes_from():
    first, rest = SAMPLE.read_text("utf-8").split("\n", 1)
    assert "model-written" in first and "en_core_web_sm" in first
    assert "# text = A lorry might carry sweet apples.\n" in rest


def test_the_demo_shows_answers_and_leaves_nothing_behind(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("demo")
    assert outcome.status == 0
    assert "$ dvindex similar demo.duckdb lorry" in outcome.out and "truck" in outcome.out
    assert not list(tmp_path.iterdir())


def test_the_demo_does_not_touch_an_existing_file(cli, write):
    path = write("mine.duckdb", "precious")
    outcome = cli("demo", path)
    assert outcome.status and "exists already" in outcome.err
    assert path.read_text() == "precious"
