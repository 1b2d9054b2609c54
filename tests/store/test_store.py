"""The file itself: other clients, locks, upgrades, and files that are not ours."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import duckdb
import pytest
from corpora import LORRY, cells, conllu, random_corpus

import dvindex
from dvindex import BusyError, DvindexError

VIEWS = "SELECT view_name FROM duckdb_views() WHERE database_name = 'other' AND NOT internal"


@pytest.fixture
def index(write, new_index):
    return new_index(write("a.conllu", random_corpus(1) + "1\tbroken\n"), skip_invalid=True)


def change(index, statement):
    with duckdb.connect(index.path) as connection:
        connection.execute(statement)


@contextmanager
def held_by_another_process(index, read_only):
    code = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code, index.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        yield holder
        holder.communicate(b"\n")


def test_a_plain_client_reads_every_view_after_attach(index):
    index.add_space("lin")
    index.compact()
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{index.path}' AS other (READ_ONLY); CREATE TABLE dv_cells AS SELECT 1")
        views = connection.execute(VIEWS).fetchall()
        assert len(views) >= 13 and all(connection.execute(f"FROM other.{view}").fetchall() for (view,) in views)
        tags = connection.execute("SELECT tags FROM duckdb_databases() WHERE database_name = 'other'").fetchall()
    assert tags[0][0]["storage_version"].startswith("v1.4")


def test_a_busy_index_names_its_holder(index, write):
    impatient = dvindex.open(index.path, write=True, wait=0.1)
    with held_by_another_process(index, read_only=True) as holder:
        assert impatient.spaces()
        with pytest.raises(BusyError, match=rf"PID {holder.pid}.*Waited 0.1 s"):
            impatient.ingest(write("b.conllu", conllu(LORRY)))


@pytest.mark.slow
def test_an_idle_reader_holds_no_lock_and_sees_updates(index, write):
    space = dvindex.open(index.path).space()
    assert "lorry" not in space
    command = [
        sys.executable,
        "-m",
        "dvindex",
        "ingest",
        index.path,
        write("b.conllu", conllu(LORRY)),
        "--wait",
        "0",
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert space.most_similar("lorry")[0][0] == "apple"
    with pytest.raises(DvindexError, match="write=True"):
        dvindex.open(index.path).remove("b.conllu")


def test_files_that_are_not_ours_are_refused_untouched(index, write, tmp_path):
    change(index, "UPDATE dv_index SET format_version = 999")
    with duckdb.connect(tmp_path / "other.duckdb") as connection:
        connection.execute("CREATE TABLE mine AS SELECT 1")
    with closing(sqlite3.connect(tmp_path / "lite.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    corpus = write("b.conllu", conllu(LORRY))
    refusals = {index.path: "newer", tmp_path / "other.duckdb": "not a dvindex index"}
    refusals |= dict.fromkeys([tmp_path / "lite.db", corpus, write("table.csv", "a,b\n1,2\n")], "Cannot open")
    for path, message in refusals.items():
        before = path.read_bytes()
        with pytest.raises(DvindexError, match=message):
            dvindex.Index(path, write=True).ingest(write("c.conllu", conllu(LORRY)))
        assert path.read_bytes() == before


def test_check_finds_a_wrong_count_and_a_new_counting_version_recounts(index, write, new_index, cli):
    change(index, "UPDATE dv_all_cells SET count = count + 1 WHERE rowid = 3")
    outcome = cli("check", index.path)
    assert outcome.status == 1 and "cells of default" in outcome.err
    change(index, "UPDATE dv_countings SET version = 0")
    index.ingest(write("b.conllu", conllu(LORRY)))
    assert cli("check", index.path).status == 0


def test_a_changed_preset_does_not_alter_a_stored_space(index, write, monkeypatch):
    from dvindex.counting import presets

    before = index.describe_space()["templates"]
    monkeypatch.setattr(presets, "context_templates", lambda _: "*:det:*")
    index.ingest(write("b.conllu", conllu(LORRY)))
    assert index.describe_space()["templates"] == before and ("lorry", "NOUN", "carry") in cells(index)
