"""Counting words, terms or collocations in two subcorpora at once, and ranking them by how typical they are of one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dvindex.core.measures import scores_sql
from dvindex.core.sql import chain, quoted, values
from dvindex.core.text import CONTENT_TAGS
from dvindex.store.collocations import Heading
from dvindex.store.connections import Connection, one, records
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
    # A query over `shown` and `shown_ids` for the names, how the item is `written`, and whether it `is_cut` off a word.
    wordings: str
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
        wordings="""
            SELECT word, pos, arg_min(lemma, (-frequency, lemma)) AS written, false AS is_cut
            FROM shown_ids GROUP BY ALL""",
    )


def frequent_lemmas(scope: str, least: int) -> str:
    """A query for the lemmas of the words that occur so often, with one `item` for all of a word's cases and tags."""
    return f"""
        SELECT * FROM dv_lemmas JOIN (
            SELECT word, min(lemma_id) AS item
            FROM (SELECT lemma_id, count(*) AS tokens {word_tokens(scope)} GROUP BY ALL) JOIN dv_lemmas USING (lemma_id)
            GROUP BY word HAVING sum(tokens) >= {int(least)}
        ) USING (word)"""


def collocations(headings: Sequence[Heading], tags: Collection[str], focus: str, least: int) -> Items:
    """Sketch lines between content words, each seen from its head, whose tag is among `tags`."""
    downwards = [(row.label, row.by_case, row.heading, row.both_ways) for row in headings if not row.upwards]
    edges = """
        SELECT e.*, least(h.item, d.item)::BIGINT << 32 | greatest(h.item, d.item) AS pair
        FROM dv_edges AS e SEMI JOIN lines USING (link_id)
        JOIN content AS h ON h.lemma_id = head_lemma_id JOIN content AS d ON d.lemma_id = e.lemma_id"""
    steps = {
        "headings(canonical, by_case, heading, both_ways)": values(downwards or [("", False, "", False)]),
        "lines": """
            SELECT link_id, heading, both_ways
            FROM dv_links JOIN headings USING (canonical, by_case) WHERE in_sketch""",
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
                if(is_turned, h.word, d.word) AS collocate, if(is_turned, h.pos, d.pos) AS collocate_pos,
                if(is_turned, [d.lemma, h.lemma], [h.lemma, d.lemma]) AS spelt
            FROM by_ids JOIN lines USING (link_id)
            JOIN content AS h ON h.lemma_id = head_lemma_id JOIN content AS d ON d.lemma_id = by_ids.lemma_id
        ) WHERE {f"list_contains({quoted(list(tags))}, pos)" if tags else "true"}"""
    names = ["word", "pos", "relation", "collocate", "collocate_pos"]
    wordings = f"""
        SELECT * EXCLUDE (best), best[1] AS written, best[2] AS collocate_written, false AS is_cut FROM (
            SELECT {", ".join(names)}, arg_min(spelt, (-times, spelt)) AS best
            FROM (SELECT {", ".join(names)}, spelt, sum(frequency) AS times FROM shown_ids GROUP BY ALL) GROUP BY ALL
        )"""
    return Items("FROM occurrences", ["head_lemma_id", "lemma_id", "link_id"], named, names, wordings, steps)


def most_typical(
    connection: Connection, items: Items, focus: Side, versus: Side, association: str, min_frequency: int, most: int
) -> list[dict[str, Any]]:
    """The best of the items that are more frequent in the focus, with how they are spread over its documents."""
    ids, names = ", ".join(items.ids), ", ".join(items.names)
    order = f"score DESC, frequency DESC, {names}"
    steps = dict(items.steps) | {
        "by_ids": f"""
            SELECT {ids}, count_if({focus.scope}) AS frequency, count_if({versus.scope}) AS versus_frequency
            FROM ({items.occurrences}) GROUP BY {ids}""",
        "named": items.named,
        "counted": f"""
            SELECT {names}, sum(frequency)::BIGINT AS hits, sum(versus_frequency)::BIGINT AS versus_frequency
            FROM named GROUP BY ALL HAVING hits >= {int(min_frequency)}""",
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
        "shown_ids": f"FROM named SEMI JOIN shown USING ({names}) WHERE frequency > 0",
        "by_document": f"""
            SELECT {ids}, document_id, count(*) AS k
            FROM ({items.occurrences}) SEMI JOIN shown_ids USING ({ids}) WHERE {focus.scope} GROUP BY ALL""",
        "spread": f"""
            SELECT {names}, count(*) AS documents, max(k) AS most_in_one
            FROM (SELECT {names}, document_id, sum(k) AS k FROM by_document JOIN shown_ids USING ({ids}) GROUP BY ALL)
            GROUP BY ALL""",
        "wordings": items.wordings,
    }
    result = f"FROM shown JOIN spread USING ({names}) JOIN wordings USING ({names}) ORDER BY {order}"
    return records(connection, chain(steps, result))


def document_count(connection: Connection, scope: str) -> int:
    return one(connection, f"SELECT count(DISTINCT document_id) FROM dv_sentences WHERE {scope}")
