"""Reading a counting's cells and marginals."""

from collections.abc import Sequence

lazy import pyarrow as pa

from dvindex.store.connections import Connection, one, registered
from dvindex.store.runs import TABLES, summed
from dvindex.store.vocabulary import inflected_forms
lazy from dvindex.store.tables import fetch


def totals(connection: Connection, counts_id: int) -> tuple[int, int]:
    """The sum of all counts, and the tokens of all targets."""
    query = "SELECT coalesce(sum(count), 0), coalesce(sum(tokens), 0) FROM dv_target_sums WHERE counts_id = ?"
    return connection.execute(query, [counts_id]).fetchall()[0]


def term_count(connection: Connection) -> int:
    return one(connection, "SELECT max(term_id) + 1 FROM dv_terms")


def terms_spelt(connection: Connection, words: Sequence[str]) -> list[int]:
    return one(connection, "SELECT list(term_id) FROM dv_terms WHERE word IN (SELECT unnest(?))", words) or []


def targets(connection: Connection, counts_id: int, least_tokens: int) -> pa.Table:
    """`target`, `word`, `pos` and `tokens`, in order of word."""
    query = f"""
        SELECT target, word, pos, tokens FROM ({summed("target_sums", f"counts_id = {counts_id}")})
        JOIN dv_terms ON term_id = target WHERE tokens >= {least_tokens} ORDER BY word, pos"""
    return fetch(connection, query)


def unsummed(
    connection: Connection, table: str, counts_id: int, cells: int, with_relation: bool = True
) -> pa.RecordBatchReader:
    """The rows of all runs of a count table, so many at a time."""
    columns = ", ".join(name for names in TABLES[table] for name in names if with_relation or name != "relation")
    return connection.sql(f"SELECT {columns} FROM dv_{table} WHERE counts_id = {counts_id}").to_arrow_reader(cells)


def labelled(connection: Connection, columns: pa.Table) -> pa.Table:
    """Rows of `relation`, `context` and `count` with their `basis`, the largest first."""
    query = """
        SELECT relation, context, count, concat(r.word, b.word, '/' || nullif(b.pos, '')) AS basis
        FROM dv_chosen JOIN dv_terms AS r ON r.term_id = relation JOIN dv_terms AS b ON b.term_id = context
        ORDER BY count DESC, basis"""
    with registered(connection, dv_chosen=columns):
        return fetch(connection, query)


def forms_of(connection: Connection, words: pa.Array) -> pa.Table:
    """The `inflected_forms` of these normalised lemmas."""
    with registered(connection, dv_chosen=pa.table({"word": words})):
        return fetch(connection, inflected_forms("true", "word IN (SELECT word FROM dv_chosen)"))
