"""The tables that a search reads, and the labels, tags and features that they hold."""

from typing import Any

from dvindex.store.connections import Connection, one
from dvindex.store.graphs import among

SENTENCES = "dv_sentences"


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
        "dictionaries": {"type_id": "dv_types"} | ({"lemma_id": "dv_lemmas"} if canonical else {}),
        "head_id": "lemma_id" if canonical else "type_id",
        "is_word": "lemma_id <> 0" if canonical else "true",
        "has_further_edges": has_further_edges,
    }


def canonical_twins(connection: Connection, label: str) -> list[str]:
    """The files' labels that most often become this canonical one."""
    query = """
        SELECT relation FROM dv_links WHERE canonical = ? AND relation <> '' AND head = canonical_head
        GROUP BY relation ORDER BY count(*) DESC, relation LIMIT 2"""
    return [relation for (relation,) in connection.execute(query, [label]).fetchall()]


def parsed_twins(connection: Connection, label: str) -> list[str]:
    """The canonical labels that this one of the files most often becomes."""
    query = """
        SELECT canonical FROM dv_links WHERE relation = ? AND canonical <> ''
        GROUP BY canonical ORDER BY count(*) DESC, canonical LIMIT 2"""
    return [canonical for (canonical,) in connection.execute(query, [label]).fetchall()]


def words_at(connection: Connection, canonical: bool, places: set[tuple[int, int]]) -> dict[tuple[int, int], list[str]]:
    """The form and the lemma at each sentence id and position."""
    sentences = among("sentence_id", sorted({sentence_id for sentence_id, _ in places}))
    packed = among("(sentence_id << 16 | position)", [sentence_id << 16 | position for sentence_id, position in places])
    query = f"""
        SELECT sentence_id, position, t.form, {"l" if canonical else "t"}.lemma
        FROM (FROM dv_words WHERE {sentences} AND {packed}) AS w JOIN dv_types AS t USING (type_id)
        {"JOIN dv_lemmas AS l ON l.lemma_id = w.lemma_id" * canonical}"""
    return {(sentence_id, position): word for sentence_id, position, *word in connection.execute(query).fetchall()}
