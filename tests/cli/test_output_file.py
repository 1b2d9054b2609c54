"""`--output`, and what can be simulated of Windows."""

import json
import mimetypes
import os
import sys

import duckdb
import pyarrow.parquet as pq
import pytest
from corpora import LORRY, conllu, random_corpus
from starlette.testclient import TestClient

import dvindex
from dvindex.core.errors import BusyError, DvindexError, import_extra
from dvindex.store.database import Database
from dvindex.web.app import create_app


@pytest.fixture
def db(write, new_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return new_index(write("a.txt", conllu(LORRY.replace("lorry", "łódź")) + random_corpus(1))).path


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["json", "tsv", "csv", "txt"])
def test_the_file_holds_what_would_be_printed(cli, db, tmp_path, suffix):
    printed = cli("examples", db, "łódź", *([] if suffix == "txt" else [f"--{suffix}"])).out
    assert cli("examples", db, "łódź", "--output", f"out.{suffix}").out == ""
    assert "łódź" in printed and (tmp_path / f"out.{suffix}").read_bytes() == printed.encode()


def test_parquet_keeps_numbers(cli, db):
    cli("sql", db, "SELECT 1 AS n, 0.5 AS x, 'é' AS word, NULL AS nothing", "--output", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [{"n": 1, "x": 0.5, "word": "é", "nothing": None}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("info DB --output a.txt", 1, "a file of the corpus"),
        ("info DB --json --output DB", 1, "the index"),
        ("compare DB --pairs list.csv --output list.csv", 1, "an input"),
        ("contexts DB w0 --stop-words list.csv --output list.csv", 1, "an input"),
        ("ingest DB . --output list.csv", 1, "a folder that this command reads"),
        ("ingest DB l*.csv --output list.csv", 1, "an input"),
        ("similar DB absent --output list.csv", 1, "absent"),
        ("info DB --output list.xlsx", 2, "suffix"),
        ("info DB --json --output list.csv", 2, "another format"),
        ("ingest DB a.txt --encoding nonsense", 2, "encoding"),
        ("ingest DB a.txt --columns id,form", 2, "no HEAD"),
        ("ingest DB a.txt --name notes", 2, "standard input"),
    ],
)
def test_a_refused_command_changes_no_file(cli, db, write, tmp_path, command, status, cause):
    write("list.csv", "w0,w1\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    outcome = cli(*(db if word == "DB" else word for word in command.split()))
    assert outcome.status == status and cause in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


@pytest.mark.slow
def test_wildcards_and_a_report_with_a_refusal(cli, db, write, tmp_path):
    write("[new]/b.conllu", conllu(LORRY))
    write("[new]/c.conllu", conllu("a/X/9/dep"))
    assert cli("ingest", "new.duckdb", "[new]/*.conllu", "--output", "report.json").status == 1
    assert [row["status"] for row in json.loads((tmp_path / "report.json").read_text())] == ["added", "refused"]
    assert cli("remove", "new.duckdb", "*/b.*", "--json").json[0]["status"] == "removed"


@pytest.mark.slow
@pytest.mark.parametrize("held", ["out.npz", "out.rows.tsv"])
def test_an_export_over_a_file_that_is_held_open_changes_nothing(cli, db, tmp_path, monkeypatch, held):
    def replace(source, target, replace=os.replace):
        if held in (os.path.basename(source), os.path.basename(target)):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    assert cli("export", db, "out.npz").status == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("*out*")}
    monkeypatch.setattr(os, "replace", replace)
    assert "Excel" in cli("export", db, "out.npz", "--dimensions", 2).err
    assert {path: path.read_bytes() for path in tmp_path.glob("*out*")} == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "holder"),
    [
        (
            "Zugriff nicht möglich.\r\n\nFile is already open in \nC:\\R.exe (PID 12)",
            r"R.exe \(PID 12\)",
        ),
        ("The process cannot access the file because it is being used by another process.\r\n", "another process"),
    ],
)
def test_windows_lock_messages(db, monkeypatch, said, holder):
    def refuse(_):
        raise duckdb.IOException(f'IO Error: Cannot open file "{db}": {said}')

    monkeypatch.setattr(Database, "_connect_to_read", refuse)
    with pytest.raises(BusyError, match=holder):
        dvindex.open(db, wait=0).info()


def test_advice_names_this_python(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my env/bin/python")
    with pytest.raises(DvindexError, match=r"""'/my env/bin/python' -m pip install "dvindex\[web\]"$"""):
        import_extra("no_such_module", "web")


def test_the_script_is_served_as_one_whatever_the_registry_says(new_index, write):
    mimetypes.add_type("text/plain", ".js")
    with TestClient(create_app(new_index(write("a.conllu", conllu(LORRY)))), "http://127.0.0.1") as client:
        assert client.get("/static/explorer.js").headers["content-type"].startswith("text/javascript")
