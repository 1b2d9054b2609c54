"""`sql` reads whatever it likes, and writes nothing."""

import pytest
from corpora import LORRY, conllu, rows

from dvindex import DvindexError


@pytest.fixture
def index(write, new_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine.csv", "word\napple\n")
    return new_index(write("a.conllu", conllu(LORRY)))


def test_no_statement_writes_a_file(index, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    copies = [f"COPY (SELECT 1) TO '{name}'" for name in ("mine.csv", "new.csv", index.path, f"{index.path}.wal")]
    wrappers = [
        "{}", "EXPLAIN ANALYZE {}", "explain /* é */ (analyze, format json) {}", "SELECT 1; {}",
        "WITH x AS ({}) SELECT 1;", "EXPLAIN ANALYSE WITH x AS ({}) SELECT 1 -- why",
        "WITH x AS ({}) PIVOT tokens ON pos", "WITH x AS MATERIALIZED /**/ (({})) FROM nowhere",
    ]  # fmt: skip
    others = [
        "COPY (PIVOT tokens ON pos) TO 'new.csv'", "EXPLAIN ANALYZE COPY (PIVOT tokens ON pos) TO 'new.csv'",
        "ATTACH 'new.db'", "EXPORT DATABASE 'new'", "INSTALL fts", "SET profile_output = 'mine.csv'", "CHECKPOINT",
        "FROM enable_logging(storage = 'file', storage_path = 'new.csv')", "CREATE TEMP TABLE t AS SELECT 1",
        "FROM \"Enable_Profiling\" /* x */ (save_location = 'mine.csv'); SELECT 1", "FROM query('FROM checkpoint()')",
    ]  # fmt: skip
    for query in [*(wrapper.format(copy) for wrapper in wrappers for copy in copies), *others]:
        with pytest.raises(DvindexError):
            index.sql(query)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_extension_installs_itself(index):
    assert rows(index, "SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


def test_queries_of_every_kind_run(index):
    assert rows(index, "SELECT form AS copy FROM tokens JOIN 'mine.csv' ON word = lemma;") == [("apples",)]
    assert rows(index, "SELECT count(*) FROM read_csv(?) WHERE word = ?", "mine.csv", "apple") == [(1,)]
    assert index.sql("PIVOT tokens ON pos USING count(*) GROUP BY sentence_id").to_pylist()[0]["NOUN"] == 2
    for query in (
        "EXPLAIN ANALYZE FROM words",
        "EXPLAIN (FROM words)",
        "DESCRIBE tokens",
        "SHOW TABLES",
        "SUMMARIZE words",
    ):
        assert rows(index, query)
    with pytest.raises(DvindexError, match="nowhere does not exist"):
        index.sql("FROM nowhere")
