"""The stored tables against each other, and against a recount. Each check gives a number of differences."""

from collections import Counter
from collections.abc import Callable, Iterator

from dvindex.store.connections import Connection, one, sql_text
from dvindex.store.runs import TABLES
from dvindex.store.vocabulary import type_sums, word_sums

CHECKED_SENTENCES = 25_000  # at a time, since a recursive query cannot spill to disk


def _batches(connection: Connection) -> Iterator[tuple[int, int]]:
    query = f"SELECT DISTINCT sentence_id // {CHECKED_SENTENCES} * {CHECKED_SENTENCES} FROM dv_sentences ORDER BY 1"
    return ((first, first + CHECKED_SENTENCES - 1) for (first,) in connection.execute(query).fetchall())


def _differences(connection: Connection, table: str, counts_id: int, expected: str) -> int:
    """`expected` has the table's keys and some of its values."""
    keys, values = TABLES[table]
    names = [name for name in values if name in connection.sql(expected).columns]
    stored = f"SELECT {', '.join([*keys, *(f'-{name} AS {name}' for name in names)])} FROM dv_{table}"
    rows = f"{stored} WHERE counts_id = {counts_id} UNION ALL BY NAME ({expected})"
    return _residues(connection, rows, ", ".join(keys), names)


def _residues(connection: Connection, rows: str, keys: str, values: list[str]) -> int:
    residue = " OR ".join(f"sum({name}) <> 0" for name in values)
    return one(connection, f"SELECT count(*) FROM (SELECT 1 FROM ({rows}) GROUP BY {keys} HAVING {residue})")


def check_corpus(connection: Connection) -> dict[str, int]:
    found = Counter(dict(connection.execute(sql_text("check")).fetchall()))
    for first, last in _batches(connection):
        found.update(dict(connection.execute(sql_text("check_words"), {"first": first, "last": last}).fetchall()))
    for table, query in (("word_sums", word_sums("true")), ("type_sums", type_sums("true"))):
        found["frequencies of words"] += _differences(connection, table, 0, query)
    return dict(found)


def check_counting(connection: Connection, counts_id: int, recount: Callable[[str], str]) -> dict[str, int]:
    """`recount` makes a query for the sentences that a condition selects. Its rows are a `target` and `target_pos`
    with a `basis` and its `count`, or with no basis and the target's tokens.
    """
    own = f"counts_id = {counts_id}"
    word, basis = "t.word, nullif(t.pos, '')", "concat(r.word, b.word, '/' || nullif(b.pos, ''))"
    # Keys are hashed, since the words of many millions of cells would take ten times the memory.
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE dv_residues AS
        SELECT true AS is_cell, hash({word}, {basis}) AS key, -count AS count FROM dv_cells
        LEFT JOIN dv_terms AS t ON t.term_id = target
        LEFT JOIN dv_terms AS r ON r.term_id = relation
        LEFT JOIN dv_terms AS b ON b.term_id = context WHERE {own}
        UNION ALL
        SELECT false, hash({word}, NULL::VARCHAR), -tokens FROM dv_target_sums
        LEFT JOIN dv_terms AS t ON t.term_id = target WHERE {own}""")
    for first, last in _batches(connection):
        rows = recount(f"sentence_id BETWEEN {first} AND {last}")
        connection.execute(
            f"INSERT INTO dv_residues SELECT basis IS NOT NULL, hash(target, target_pos, basis), count FROM ({rows})"
        )
    cells, tokens = (
        _residues(connection, f"FROM dv_residues WHERE {kind} is_cell", "key", ["count"]) for kind in ("", "NOT")
    )
    connection.execute("DROP TABLE dv_residues")
    marginals = {
        title: _differences(
            connection, table, counts_id, f"SELECT {', '.join(TABLES[table][0])}, count FROM dv_cells WHERE {own}"
        )
        for title, table in (
            ("target marginals", "target_sums"),
            ("basis marginals", "basis_sums"),
            ("totals", "relation_sums"),
        )
    }
    return {"cells": cells, "tokens": tokens} | marginals
