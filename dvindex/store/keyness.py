"""Counting words, terms or collocations in two subcorpora at once, and ranking them by how typical they are of one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dvindex.core.measures import scores_sql
from dvindex.core.sql import chain, quoted
from dvindex.core.text import CONTENT_TAGS
from dvindex.store.connections import Connection, one, records
from dvindex.store.headings import HEADING_STEP
from dvindex.store.tallies import by_ids, by_values
from dvindex.store.vocabulary import word_tokens

KEYNESS = {
    "simple-maths": "(per_million + 1) / (versus_per_million + 1)",
    "g2": "g2",
    "log-ratio": "log2(per_million / (1e6 * greatest(versus_frequency, 0.5) / versus_tokens))",
}


@dataclass(frozen=True)
class Items:
    """What is counted. Ids are grouped much faster than text, so occurrences have only ids."""

    occurrences: str  # a query with `sentence_id`, `document_id` and the ids
    ids: Sequence[str]
    named: str  # a query over `by_ids` that adds the names, and leaves out what is not wanted
    names: Sequence[str]
    # A query over `shown` for the names, how the item is `written`, and whether it `is_cut` off a word.
    wordings: str | None = None
    steps: Mapping[str, str] = field(default_factory=dict)  # that `occurrences` needs
    is_wanted: str = "true"  # a condition on a row of `counted`, which it calls `own`


@dataclass(frozen=True)
class Side:
    scope: str
    tokens: int
    is_rest: bool = False


def listed_words(tags: Collection[str]) -> str:
    """A condition on lemmas. Numbers, punctuation, symbols and broken-off words are listed only under their tag."""
    if tags:
        return f"list_contains({quoted(list(tags))}, pos) AND (pos IN ('NUM', 'PUNCT', 'SYM') OR {_HAS_LETTER})"
    return f"pos NOT IN ('NUM', 'PUNCT', 'SYM', 'SPACE', 'X') AND {_HAS_LETTER} AND NOT ends_with(word, '-')"


_HAS_LETTER = r"regexp_matches(word, '\pL')"


def words(tags: Collection[str]) -> Items:
    return Items(
        word_tokens("true"),
        ["lemma_id"],
        f"FROM by_ids JOIN dv_lemmas USING (lemma_id) WHERE {listed_words(tags)}",
        ["word", "pos"],
    )


def frequent_lemmas(scope: str, least: int) -> str:
    """A query for the lemmas of the words that occur so often, with one `item` for all of a word's cases and tags."""
    return f"""
        SELECT * FROM dv_lemmas JOIN (
            SELECT word, min(lemma_id) AS item
            FROM (SELECT lemma_id, count(*) AS tokens {word_tokens(scope)} GROUP BY ALL) JOIN dv_lemmas USING (lemma_id)
            GROUP BY word HAVING sum(tokens) >= {int(least)}
        ) USING (word)"""


def collocations(tags: Collection[str], focus: str, least: int) -> Items:
    """Sketch lines between content words, each seen from its head, whose tag is among `tags`."""
    edges = """
        SELECT e.*, least(h.item, d.item)::BIGINT << 32 | greatest(h.item, d.item) AS pair
        FROM dv_edges AS e SEMI JOIN lines USING (link_id)
        JOIN content AS h ON h.lemma_id = head_lemma_id JOIN content AS d ON d.lemma_id = e.lemma_id"""
    steps = HEADING_STEP | {
        "lines": """
            SELECT link_id, heading, both_ways
            FROM dv_links JOIN headings USING (canonical, by_case) WHERE in_sketch AND NOT upwards""",
        "content": f"FROM ({frequent_lemmas(focus, 1)}) WHERE {listed_words(CONTENT_TAGS)}",
        # Most pairs of words are too rare in the focus, and dropping them first saves most of the time.
        "frequent_pairs": f"SELECT pair FROM ({edges}) WHERE {focus} GROUP BY pair HAVING count(*) >= {int(least)}",
        "occurrences": f"FROM ({edges}) SEMI JOIN frequent_pairs USING (pair)",
    }
    named = f"""
        SELECT * FROM (
            SELECT
                by_ids.*, heading AS relation,
                -- "Cats and dogs" and "dogs and cats" are one line.
                both_ways AND (d.word, d.pos) < (h.word, h.pos) AS is_turned,
                if(is_turned, d.word, h.word) AS word, if(is_turned, d.pos, h.pos) AS pos,
                if(is_turned, h.word, d.word) AS collocate, if(is_turned, h.pos, d.pos) AS collocate_pos
            FROM by_ids JOIN lines USING (link_id)
            JOIN content AS h ON h.lemma_id = head_lemma_id JOIN content AS d ON d.lemma_id = by_ids.lemma_id
        ) WHERE {f"list_contains({quoted(list(tags))}, pos)" if tags else "true"}"""
    names = ["word", "pos", "relation", "collocate", "collocate_pos"]
    return Items("FROM occurrences", ["head_lemma_id", "lemma_id", "link_id"], named, names, steps=steps)


def most_typical(
    connection: Connection, items: Items, focus: Side, versus: Side, association: str, min_frequency: int, most: int
) -> list[dict[str, Any]]:
    """The best of the items that are more frequent in the focus, with how they are spread over its documents."""
    ids, names = ", ".join(items.ids), ", ".join(items.names)
    order, keys = f"score DESC, frequency DESC, {names}", {name: name for name in items.names}
    steps = dict(items.steps) | {
        "by_ids": " UNION ALL ".join(
            by_ids(f"({items.occurrences}) WHERE {side.scope}", [*items.ids, f"{side is focus} AS is_focus"])
            for side in (focus, versus)
        ),
        "named": items.named,
        "by_values": by_values("named", keys | {"is_focus": "is_focus"}, with_documents=False),
        "counted": f"""
            SELECT {names}, own.frequency AS hits, coalesce(other.frequency, 0) AS versus_frequency
            FROM (FROM by_values WHERE is_focus AND frequency >= {int(min_frequency)}) AS own
            LEFT JOIN (FROM by_values WHERE NOT is_focus) AS other USING ({names})""",
        "contingency": f"""
            SELECT
                *, {versus.tokens} AS versus_tokens,
                1e6::DOUBLE * hits / {focus.tokens} AS per_million,
                1e6::DOUBLE * versus_frequency / versus_tokens AS versus_per_million,
                hits::DOUBLE AS k, k + versus_frequency AS r, {focus.tokens}::DOUBLE AS c, c + versus_tokens AS n,
                1 AS scale, NULL::DOUBLE AS r_in_relation, NULL::DOUBLE AS n_in_relation
            FROM counted AS own WHERE per_million > versus_per_million AND {items.is_wanted}""",
        "shown": f"""
            SELECT
                {names}, hits AS frequency, per_million, versus_frequency, versus_per_million,
                {KEYNESS[association]} AS score
            FROM ({scores_sql("contingency")}) ORDER BY {order} LIMIT {most}""",
        "shown_ids": f"SELECT * EXCLUDE (hits) FROM named SEMI JOIN shown USING ({names}) WHERE is_focus",
        "by_document": by_ids(
            f"({items.occurrences}) SEMI JOIN shown_ids USING ({ids}) WHERE {focus.scope}", [*items.ids, "document_id"]
        ),
        "in_document": by_values(
            "by_document", keys | {"document_id": "document_id"}, f" JOIN shown_ids USING ({ids})"
        ),
        "spread": f"SELECT {names}, count(*) AS documents, max(frequency) AS most_in_one FROM in_document GROUP BY ALL",
    }
    worded = f"JOIN ({items.wordings}) USING ({names})" if items.wordings else ""
    result = f"FROM shown JOIN spread USING ({names}) {worded} ORDER BY {order}"
    return records(connection, chain(steps, result))


def document_count(connection: Connection, scope: str) -> int:
    return one(connection, f"SELECT count(DISTINCT document_id) FROM dv_sentences WHERE {scope}")
