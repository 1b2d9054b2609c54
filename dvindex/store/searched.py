"""The tables that a search reads, and the labels, tags and features that they hold."""

from typing import Any

from dvindex.store.connections import Connection, one
from dvindex.store.graphs import among
from dvindex.store.hits import few_words


def searched_tables(connection: Connection, canonical: bool) -> dict[str, Any]:
    """The fields of `patterns.scans_sql.Tables`."""
    head, label = ("canonical_head", "canonical") if canonical else ("head", "relation")
    further = f"FROM dv_more_edges JOIN dv_links USING (link_id) WHERE {head} <> 0"
    has_further_edges = one(connection, f"SELECT 1 {further} LIMIT 1") is not None
    return {
        "words": "dv_words",
        "edges": "dv_edges" if has_further_edges else "dv_words",
        "links": "dv_links",
        "head": head,
        "label": label,
        "dictionaries": {"type_id": "dv_types", "link_id": "dv_links"}
        | ({"lemma_id": "dv_lemmas"} if canonical else {}),
        "head_id": "lemma_id" if canonical else "type_id",
        "is_word": "lemma_id <> 0" if canonical else "true",
        "has_further_edges": has_further_edges,
    }


def multiword_parts(connection: Connection, spelling: str) -> int:
    """How many words a multiword token such as *del* has, by one of its occurrences. It is 0 for any other spelling."""
    if not (ids := one(connection, "SELECT list(link_id) FROM dv_links WHERE lower(multiword) = ?", spelling)):
        return 0
    words = f"FROM dv_words WHERE {among('link_id', ids)}"
    sentence_id = one(connection, f"SELECT sentence_id {words} LIMIT 1")
    positions = one(connection, f"SELECT list(position ORDER BY position) {words} AND sentence_id = ?", sentence_id)
    return sum(position == positions[0] + number for number, position in enumerate(positions or ()))


def twin_label(connection: Connection, label: str, canonical: bool) -> str | None:
    """What one graph most often has where the other has this label."""
    own, other = ("canonical", "relation") if canonical else ("relation", "canonical")
    query = f"SELECT {own} FROM dv_links WHERE {other} = ? AND {own} <> '' GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1"
    return one(connection, query, label)


def words_at(connection: Connection, canonical: bool, places: set[tuple[int, int]]) -> dict[tuple[int, int], list[str]]:
    """The form and the lemma at each sentence id and position."""
    sentences = among("sentence_id", sorted({sentence_id for sentence_id, _ in places}))
    packed = among("(sentence_id << 16 | position)", [sentence_id << 16 | position for sentence_id, position in places])
    query = f"""
        SELECT sentence_id, position, t.form, {"l" if canonical else "t"}.lemma
        FROM {few_words(f"{sentences} AND {packed}", len(places))} AS w JOIN dv_types AS t USING (type_id)
        {"JOIN dv_lemmas AS l ON l.lemma_id = w.lemma_id" * canonical}"""
    return {(sentence_id, position): word for sentence_id, position, *word in connection.execute(query).fetchall()}
