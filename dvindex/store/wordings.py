"""How the lines of an entry are usually worded, and which of their hits to choose an example from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dvindex.core.sql import chain, values
from dvindex.store.collocations import Node, arcs
from dvindex.store.connections import Connection
from dvindex.store.hit_order import example_scores
from dvindex.store.hits import Hit

_SAMPLE = 150  # of a line's hits
_CANDIDATES = 25  # of those, for its example
_NEAR = 5  # words that are further apart are worded with a gap
_AROUND = 2  # the most words that a wording gains on either side
_SEEN = 3  # words beyond either end, among which a preposition may stand
# For a word's row and its type `t`: the form, without a capital that it has only for opening the sentence.
MID_SENTENCE_FORM = "if(position = 1 AND t.lemma = t.word, spelling, form)"


class Wording(NamedTuple):
    text: str
    times: int  # so many of the hits are worded so, and they come first
    hits: list[Hit]


def collocation_hits(node: Node, lines: Sequence[tuple[str, str, str]]) -> str:
    """A query for the hits of each heading, collocate and tag, with its place among them as `line`."""
    steps = arcs(node)
    steps["lines(line, heading, word, pos)"] = values((number, *line) for number, line in enumerate(lines))
    result = """
        SELECT
            line, sentence_id, document_id, own_position, other_position, implied,
            if(contains(canonical, ':'), position, NULL) AS phrase
        FROM arcs JOIN (FROM lines JOIN dv_lemmas USING (word, pos)) AS l
            ON l.heading = arcs.heading AND l.lemma_id = other"""
    return chain(steps, result)


def particle_hits(node: Node, verbs: Sequence[list[int]], first_line: int) -> str:
    """The same for phrasal verbs, whose lemma ids are `held` with the node. The other end is a separate particle."""
    lines = values((first_line + number, lemma_id) for number, ids in enumerate(verbs) for lemma_id in ids)
    return f"""
        SELECT line, sentence_id, document_id, own_position, arg_min(position, lemma_id), false, NULL::INTEGER
        FROM (
            SELECT *, position + if(lemma_id = 0, canonical_head, 0) AS own_position,
            if(lemma_id = 0, head_lemma_id, lemma_id) AS verb
            FROM {node.edges} JOIN dv_links USING (link_id) WHERE is_word
        ) JOIN ({lines}) AS lines(line, verb) USING (verb)
        GROUP BY line, sentence_id, document_id, own_position"""


def closed_up(text: str) -> str:
    """SQL for a wording without spaces round a hyphen or before 's. Many files do not say where there is none."""
    return rf"trim(regexp_replace({text} || ' ', ' (-) | ([''’]s? )', '\1\2', 'g'))"


def _joined(first: str, last: str) -> str:
    return f"array_to_string(pieces[{first}:{last}], '')"


def wordings(connection: Connection, hits: Sequence[str]) -> dict[int, Wording]:
    """The commonest run of words from one end of a line to the other, with what most such runs have round them."""
    if not hits:
        return {}
    every = " UNION ALL ".join(f"FROM ({query})" for query in hits)
    # The draw depends on the files' contents alone, so any index of them gives the same entry.
    drawn = f"""
        SELECT
            line, sentence_id, document_id, own_position, other_position, phrase,
            least(own_position, other_position) AS first,
            greatest(own_position, other_position) AS last, last - first > {_NEAR} OR implied AS is_loose,
            row_number() OVER (
                PARTITION BY line
                ORDER BY is_loose, hash(digest, sentence_id - first_sentence), own_position, other_position
            ) AS draw
        FROM ({every}) AS hits(line, sentence_id, document_id, own_position, other_position, implied, phrase)
        JOIN dv_documents USING (document_id) JOIN dv_sources USING (source_id)
        QUALIFY draw <= {_SAMPLE}"""
    # In one query, DuckDB would look up the type of every word in the corpus before it picked these out.
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE dv_drawn AS {drawn};
        CREATE OR REPLACE TEMP TABLE dv_drawn_words AS
        SELECT line, draw, phrase, position, type_id, link_id FROM dv_words JOIN dv_drawn USING (sentence_id)
        WHERE position BETWEEN first - {_SEEN} AND last + {_SEEN}""")
    steps = {
        "pieces": f"""
            SELECT
                line, draw, position, canonical_pos, t.word,
                if(canonical = 'case' AND position + canonical_head = phrase, position, NULL) AS preposition,
                CASE
                    WHEN multiword = '' THEN {MID_SENTENCE_FORM}
                    WHEN space_after OR multiword IS DISTINCT FROM lead(multiword) OVER run THEN multiword
                    ELSE ''
                END || if(space_after, ' ', '') AS piece
            FROM dv_drawn_words JOIN dv_types AS t USING (type_id) JOIN dv_links USING (link_id)
            WINDOW run AS (PARTITION BY line, draw ORDER BY position)""",
        # The wording runs from piece a to piece b. If it has a gap, that lies between x and y.
        "runs": f"""
            SELECT
                *, least(first, opening) - start + 1 AS a, greatest(last, closing) - start + 1 AS b,
                if(phrase = first, greatest(first, closing), first) - start + 1 AS x,
                if(phrase = last, least(last, opening), last) - start + 1 AS y,
                last - first > {_NEAR} AND y > x + 1 AS has_gap,
                rtrim({_joined("a", "if(has_gap, x, b)")}) || if(has_gap, ' … ' || rtrim({_joined("y", "b")}), '')
                AS core,
                if(has_gap, [core], lemmas[a:b]) AS frame
            FROM dv_drawn JOIN (
                SELECT
                    line, draw, min(position) AS start, min(preposition) AS opening, max(preposition) AS closing,
                    list(piece ORDER BY position) AS pieces, list(canonical_pos ORDER BY position) AS tags,
                    list(word ORDER BY position) AS lemmas
                FROM pieces GROUP BY line, draw
            ) USING (line, draw)""",
        # "Make a decision", "made a decision" and "making a decision" are one frame, and vote together.
        "cores": """
            SELECT line, core, count(*) AS times
            FROM (SELECT *, count(*) OVER (PARTITION BY line, frame) AS alike FROM runs) GROUP BY line, core
            QUALIFY row_number() OVER (
                PARTITION BY line ORDER BY
                    min(has_gap), max(alike) DESC, times DESC,
                    min(is_loose OR list_has_any(tags[a:b], ['PUNCT', 'NUM', 'PROPN'])),
                    min(b - a), length(core), core DESC
            ) = 1""",
        "longer": f"""
            SELECT line, rtrim({_joined("a - before", "b + after")}) AS text, min(before + after) AS gain
            FROM runs JOIN cores USING (line, core), range({_AROUND + 1}) AS l(before), range({_AROUND + 1}) AS r(after)
            WHERE NOT has_gap AND a > before AND b + after <= len(tags)
                AND NOT list_has_any(tags[a - before:a - 1] || tags[b + 1:b + after], ['PUNCT', 'SPACE'])
                AND (before = 0 OR tags[a - before] NOT IN ('CCONJ', 'SCONJ', 'PART', 'PRON', 'AUX'))
                AND (after = 0 OR tags[b + after] NOT IN ('CCONJ', 'DET', 'AUX'))
            GROUP BY line, text HAVING 2 * count(*) > min(times)
                -- A noun often follows a preposition by chance.
                AND count(DISTINCT document_id) >= if(bool_or(before > 0 AND tags[a - before] = 'ADP'), 6, 3)""",
    }
    result = f"""
        SELECT line, {closed_up("coalesce(text, core)")}, times, candidates FROM cores
        LEFT JOIN (SELECT line, arg_max(text, (gain, text)) AS text FROM longer GROUP BY line) USING (line)
        JOIN (
            SELECT line, arg_min(
                (sentence_id, [own_position, other_position]), (runs.core <> cores.core, draw), {_CANDIDATES}
            ) AS candidates
            FROM runs JOIN cores USING (line) GROUP BY line
        ) USING (line)"""
    rows = connection.execute(chain(steps, result)).fetchall()
    connection.execute("DROP TABLE dv_drawn; DROP TABLE dv_drawn_words")
    return {line: Wording(text, times, [Hit(*hit) for hit in found]) for line, text, times, found in rows}


def sentence_scores(connection: Connection, ids: Collection[int]) -> dict[int, float]:
    listed = f"SELECT unnest('{sorted(ids)}'::BIGINT[]) AS sentence_id"
    return dict(connection.execute(example_scores(listed)).fetchall()) if ids else {}
