"""The tables that a search reads, and the labels, tags and features that they hold."""

from collections.abc import Collection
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


def known_tokens(connection: Connection, spellings: Collection[str]) -> dict[str, tuple[int, int]]:
    """For those that the corpus has: the frequency as a word, and the number of parts as a multiword token."""
    wanted = "IN (SELECT unnest(string_split($spellings, ' ')))"  # a list of parameters is bound slowly
    typed = {"spellings": " ".join(spellings) + " " + " ".join(spellings).replace("'", "’")}
    words = f"""
        SELECT replace(spelling, '’', chr(39)), sum(tokens)::BIGINT AS frequency
        FROM (FROM dv_types WHERE spelling {wanted}) JOIN dv_type_sums USING (type_id)
        GROUP BY 1 HAVING frequency > 0"""
    found = {spelling: (frequency, 0) for spelling, frequency in connection.execute(words, typed).fetchall()}
    multiwords = f"""
        SELECT replace(lower(multiword), '’', chr(39)), list(link_id) FROM dv_links
        WHERE multiword <> '' AND lower(multiword) {wanted} GROUP BY 1"""
    for spelling, link_ids in connection.execute(multiwords, typed).fetchall():
        found[spelling] = found.get(spelling, (0, 0))[0], _multiword_parts(connection, link_ids)
    return found


def _multiword_parts(connection: Connection, link_ids: list[int]) -> int:
    """By the first of its occurrences in one sentence."""
    words = f"FROM dv_words JOIN dv_links USING (link_id) WHERE {among('link_id', link_ids)}"
    sentence_id = one(connection, f"SELECT sentence_id {words} LIMIT 1")
    query = f"SELECT position, space_after {words} AND sentence_id = ? ORDER BY position"
    parts = connection.execute(query, [sentence_id]).fetchall()
    for number, (position, space_after) in enumerate(parts, 1):
        if space_after or number == len(parts) or parts[number][0] != position + 1:
            return number
    return 0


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
