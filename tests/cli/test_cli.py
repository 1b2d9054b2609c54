"""What the command line adds: formats, exit statuses, standard input and signals."""

import csv
import io
import signal
import subprocess
import sys
import time

import pytest
from corpora import LORRY, conllu, random_corpus, rows

import dvindex

PROGRAM = [sys.executable, "-m", "dvindex"]


@pytest.fixture
def db(write, new_index):
    odd = conllu(
        "=1+1/NOUN/2/obj carry/VERB/0/root",
        "\x1b[2J/NOUN/2/obj carry/VERB/0/root",
        "o'clock/NOUN/2/obj carry/VERB/0/root",
    )
    return new_index(write("a.conllu", conllu(LORRY) + odd + random_corpus(1))).path


@pytest.mark.slow
def test_the_four_output_formats(cli, db):
    command = ("contexts", db, "carry", "--association", "t-score")
    found = cli(*command, "--json").json
    assert {row["basis"] for row in found} == {"lorry", "might", "apple", "=1+1", "\x1b[2j", "o'clock"}
    assert cli(*command, "--tsv").out.splitlines()[1:] == [
        f"{r['basis']}\t{r['frequency']}\t{r['score']}" for r in found
    ]
    cells = [cell for row in csv.reader(io.StringIO(cli(*command, "--csv").out)) for cell in row]
    assert "'=1+1" in cells and "=1+1" not in cells
    assert "\x1b" not in cli(*command).out and "lorry" in cli(*command).out


@pytest.mark.slow
def test_exit_statuses(cli, db, tmp_path):
    for arguments, status, message in [
        (("similar", db, "lorrie"), 1, "Did you mean: lorry"),
        (("similar", db, "lorry", "--space", "x"), 1, "spaces are: default"),
        (("similar", tmp_path / "none", "lorry"), 1, "no index"),
        (("space", "add", tmp_path / "none", "x"), 1, "no index"),
        (("ingest", tmp_path / "none", tmp_path / "missing"), 1, "no such file"),
        (("ingest", db, tmp_path / "a.conllu", "--preset", "lin"), 1, "space add"),
        (("sql", db, "DELETE FROM dv_cells"), 1, "read-only"),
        (("sql", db, f"COPY (SELECT 1) TO '{tmp_path / 'none'}'"), 1, "read-only"),
        (("similar", db), 2, "WORD"),
        (("compare", db, "lorry"), 2, "two words"),
        (("similar", db, "lorry", "--json", "--csv"), 2, "only one"),
    ]:
        outcome = cli(*arguments)
        assert (outcome.status, message in outcome.err) == (status, True), outcome
    assert not (tmp_path / "none").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("similar DB w0 --association tfidf", "Choose from"),
        ("similar DB w0 --smoothing 3", "--smoothing must be between"),
        ("similar DB w0 --svd-skip 2", "--svd-skip needs --svd N."),
        ("similar DB w0 --svd 5 --similarity lin", "Use --similarity cosine."),
        ("compare DB w0 w1 --columns a,b", "belongs to --pairs"),
        ("export DB out.doc", "Choose from"),
        ("export DB out.npz --words list --occurrences w0", "--words or --occurrences"),
        ("export DB out.bin --occurrences w0", "no room for sentences"),
        ("space add DB x --context window:0", "window:N"),
        ("space add DB x --context=", "Choose from"),
        ("space add DB x --context medium --graph parsed", "--graph canonical"),
        ("space add DB x --context direct --templates t.txt", "--context or --templates"),
        ("eval senses DB --sample 2", "at most 1"),
        ("eval grid DB gold.tsv --vary svd=many", "whole numbers"),
        ("eval grid DB gold.tsv --vary colour=red", "Choose from"),
        ("eval similarity DB gold.tsv --plot x.gif", "Choose from"),
    ],
)
def test_a_wrong_option_value_exits_with_2(cli, db, write, monkeypatch, command, message):
    monkeypatch.chdir(write("gold.tsv", "w0\tw1\t1\n").parent)
    outcome = cli(*command.replace("DB", db.name).split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome


def test_help_loads_neither_duckdb_nor_numpy():
    code = "import sys; from dvindex.cli.main import run; run(['--help']); run(['similar', '--help'])"
    code += "; print(sys.modules.keys() & {'duckdb', 'numpy'})"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "local-cosine" in printed and printed.endswith("set()\n")


@pytest.mark.slow
def test_every_query_answers_in_json_and_as_a_table(cli, db):
    for genre in ("news", "fiction"):
        assert cli("space", "add", db, genre, "--where", f"genre={genre}").status == 0
    for arguments, columns in [
        (("similar", db, "w0"), "word pos score"),
        (("compare", db, "w0", "w1"), "score"),
        (("compare", db, "w0", "w1", "--why", "--association", "log"), "basis share"),
        (("sketch", db, "w0"), "relation collocate frequency documents score"),
        (("sketch", db, "w0", "--versus", "w1"), "relation collocate versus_score"),
        (("examples", db, "carry", "o'clock", "--relation", "objects"), "text source sentence_id"),
        (("shift", db, "news", "fiction"), "word score contexts_gained"),
        (("info", db), "sources spaces metadata"),
        (("space", "list", db), "space context"),
        (("space", "show", db, "news"), "where methods"),
        (
            ("sql", db, "SELECT sum(tokens) AS n, 'nan'::DOUBLE AS x, any_value(meta) AS m FROM sentences"),
            "n x m",
        ),
    ]:
        assert cli(*arguments, "--json").json[0].keys() >= set(columns.split()), arguments
        assert cli(*arguments).out.count("\n") >= 3


@pytest.mark.slow
def test_pairs_keep_their_order_their_columns_and_their_unknown_rows(cli, db, write):
    assert cli("space", "add", db, "window").status == 0
    pairs = write("pairs.csv", "word1;word2;rating\r\nw1;w0;3,5\r\nw0;unheard;1\r\nLorry;apples;2\r\n")
    found = cli("compare", db, "--pairs", pairs, "--space", "default", "--space", "window", "--json").json
    assert [(row["word1"], row["rating"], row["unknown"]) for row in found] == [
        ("w1", "3,5", None),
        ("w0", "1", "unheard"),
        ("Lorry", "2", None),
    ]
    assert found[0]["window"] == cli("compare", db, "w1", "w0", "--space", "window", "--json").json[0]["score"]
    assert found[1]["default"] is None and found[2]["used2"] == "apple/NOUN"
    odd = write("odd.csv", "Item,Condition,Left,Right\n1,filler,lorry,apple\n2,test,lorry,\n")
    assert "--columns" in cli("compare", db, "--pairs", odd).err
    found = cli("compare", db, "--pairs", odd, "--columns", "Left,Right", "--json").json
    assert list(found[0])[:5] == ["Item", "Condition", "Left", "Right", "score"] and found[1]["score"] is None


@pytest.mark.slow
def test_standard_input_gets_a_name_by_which_it_is_removed(cli, db):
    for options in ([], [], ["--name", "piped"]):
        subprocess.run(
            [*PROGRAM, "ingest", db, "-", *options],
            input=random_corpus(8).encode(),
            check=True,
            capture_output=True,
        )
    (names,) = [row["paths"] for row in cli("info", db, "--json").json[0]["sources"] if row["path"] == "piped"]
    assert len(names) == 2 and names[1].startswith("stdin:")
    assert cli("remove", db, *names).status == 0
    assert len(cli("info", db, "--json").json[0]["sources"]) == 1


@pytest.mark.slow
def test_an_interrupted_ingest_keeps_the_files_that_it_finished(write, tmp_path):
    db = tmp_path / "new.duckdb"
    command = [*PROGRAM, "ingest", db, write("a.conllu", random_corpus(1)), "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # The log appears with the first commit, and grows with the one that holds the file.
        log, deadline = tmp_path / "new.duckdb.wal", time.monotonic() + 60
        while not (log.exists() and log.stat().st_size > 8000) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and b"Traceback" not in process.stderr.read()
    assert rows(dvindex.open(db), "SELECT sentences FROM sources") == [(40,)]


@pytest.mark.slow
def test_a_cached_query_loads_neither_arrow_nor_scipy(cli, db):
    """Each takes longer to import than the query takes."""
    code = "import sys; from dvindex.cli.main import run; run(sys.argv[1:])"
    code += "; print('pyarrow' in sys.modules or 'scipy' in sys.modules)"
    for arguments in (("similar", db, "w0"), ("sketch", db, "w0"), ("examples", db, "w0"), ("info", db)):
        assert cli(*arguments).status == 0
        assert subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True).stdout.endswith(b"False\n")
