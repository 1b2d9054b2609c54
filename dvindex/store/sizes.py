"""How large a subcorpus is, as a whole or by the values of a metadata key."""

from typing import TypedDict

from dvindex.store.connections import Connection, records
from dvindex.store.subcorpus import decided_filter, metadata_values


class Size(TypedDict):
    value: str | None
    documents: int
    sentences: int
    tokens: int


def subcorpus_sizes(connection: Connection, where: tuple[str, ...], key: str | None) -> list[Size]:
    """The largest first. Sentences that lack the key have no row."""
    sentences = f"(FROM dv_sentences WHERE {decided_filter(connection, where)})"
    counts = "count(DISTINCT document_id) AS documents, count(*) AS sentences, coalesce(sum(tokens), 0) AS tokens"
    if key is None:
        return records(connection, f"SELECT NULL AS value, {counts} FROM {sentences}")
    column, values = metadata_values(connection, key)
    query = f"""
        SELECT value, {counts} FROM {sentences} JOIN ({values}) USING ({column})
        WHERE value IS NOT NULL GROUP BY value ORDER BY tokens DESC, value"""
    return records(connection, query)
