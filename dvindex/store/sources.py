"""What belongs to a source besides its place in the ledger: documents, rejects and sentences."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

lazy import pyarrow as pa

from dvindex.store.connections import Connection, one, records, registered
from dvindex.store.runs import insert_run
from dvindex.store.vocabulary import type_sums, word_sums
lazy from dvindex.store.ledger import Source

_OF_SOURCES = "source_id IN (SELECT unnest($ids))"


class Totals(TypedDict):
    sentences: int
    tokens: int
    documents: int
    rejects: int
    schemes: list[str]
    fingerprint: str


def totals(connection: Connection) -> Totals:
    query = """
        SELECT coalesce(sum(sentences), 0) AS sentences, coalesce(sum(tokens), 0) AS tokens,
            (SELECT count(*) FROM dv_documents) AS documents, (SELECT count(*) FROM rejects) AS rejects,
            coalesce(list(DISTINCT scheme ORDER BY scheme), []) AS schemes,
            (SELECT fingerprint FROM dv_index) AS fingerprint
        FROM dv_sources"""
    return records(connection, query)[0]


def has_scheme(connection: Connection, scheme: str) -> bool:
    return bool(one(connection, "SELECT count(*) FROM dv_sources WHERE scheme = ?", scheme))


def sentences_by_content(connection: Connection) -> list[range]:
    """Each source's sentence ids, in an order that does not depend on that of ingestion."""
    query = "SELECT first_sentence, first_sentence + sentences FROM dv_sources ORDER BY digest, options"
    return [range(*bounds) for bounds in connection.execute(query).fetchall()]


def documents_of(connection: Connection, sources: Sequence[Source]) -> dict[int, list[tuple[int, str | None]]]:
    """Each source's documents, as id and name."""
    found = defaultdict(list)
    query = f"SELECT source_id, document_id, name FROM dv_documents WHERE {_OF_SOURCES}"
    for source_id, document_id, name in connection.execute(query, _ids(sources)).fetchall():
        found[source_id].append((document_id, name))
    return found


def store_given(connection: Connection, given: pa.Table) -> None:
    """The user's metadata, as `meta` by document `id`."""
    with registered(connection, dv_new=given):
        connection.execute("UPDATE dv_all_documents SET given = dv_new.meta FROM dv_new WHERE document_id = dv_new.id")


def drop_empty_documents(connection: Connection, sources: Sequence[Source]) -> None:
    unused = "document_id NOT IN (SELECT document_id FROM dv_sentences)"
    connection.execute(f"DELETE FROM dv_all_documents WHERE {_OF_SOURCES} AND {unused}", _ids(sources))


def delete_sources(connection: Connection, sources: Sequence[Source]) -> None:
    """Delete their rows, and take their words out of the sums. The spaces and the ledger are the caller's to change."""
    first, stop = min(source.first_sentence for source in sources), max(source.sentence_ids.stop for source in sources)
    ids = ", ".join(str(source.source_id) for source in sources)
    documents = f"SELECT document_id FROM dv_documents WHERE source_id IN ({ids})"
    theirs = f"sentence_id >= {first} AND sentence_id < {stop} AND document_id IN ({documents})"
    negated = f"SELECT lemma_id, -tokens AS tokens, -edges AS edges FROM ({word_sums(theirs)}) ORDER BY lemma_id"
    insert_run(connection, "word_sums", 0, negated)
    insert_run(connection, "type_sums", 0, f"SELECT type_id, -tokens AS tokens FROM ({type_sums(theirs)}) ORDER BY 1")
    for table in ("dv_all_words", "dv_all_more_edges", "dv_all_sentences"):
        connection.execute(f"DELETE FROM {table} WHERE {theirs}")
    for table in ("dv_all_documents", "dv_rejects"):
        connection.execute(f"DELETE FROM {table} WHERE source_id IN ({ids})")


def _ids(sources: Sequence[Source]) -> dict[str, list[int]]:
    return {"ids": [source.source_id for source in sources]}
