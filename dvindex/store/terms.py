"""Terms: unbroken runs of words that the canonical graph joins under one common noun.

A run is grown leftwards from its last word, which is the noun (*gene expression*) or a modifier (*taux de chômage*).
"""

from collections.abc import Callable, Sequence

from dvindex.core.sql import chain, quoted
from dvindex.store.connections import Connection, one
from dvindex.store.hits import HitsWithin
from dvindex.store.keyness import Items, frequent_lemmas
from dvindex.store.wordings import MID_SENTENCE_FORM, closed_up

LONGEST = 5  # tokens
_NESTED = 0.75  # a term is a mere part of a longer one that has this share of its occurrences
_PLACE = "(sentence_id << 16 | position)"

# A word's part: 'noun' may head a term, 'content' may begin or end one, and the rest stand only inside.
_PARTS = r"""
    SELECT lemma_id, word, CASE
        WHEN word IN ('-', '‐', '‑') THEN 'hyphen'
        WHEN NOT regexp_matches(word, '\pL') THEN NULL
        WHEN pos = 'NOUN' THEN 'noun'
        WHEN pos IN ('PROPN', 'ADJ', 'VERB') THEN 'content'
        WHEN pos IN ('ADP', 'DET', 'PART') THEN 'function'
    END AS part
    FROM ({lemmas}) WHERE part IS NOT NULL"""
_LINKS = f"""
    SELECT
        link_id, canonical, canonical_head AS distance,
        abs(distance) BETWEEN 1 AND {LONGEST - 1} AS is_near,
        is_near AND split_part(canonical, ':', 1) IN ('amod', 'compound', 'nmod', 'poss') AS modifies,
        is_near AND canonical IN ('case', 'det', 'punct') AS joins
    FROM dv_links"""


def _steps(scope: str, lemmas: str, is_promising: Callable[[str], str]) -> dict[str, str]:
    """They end in `terms`, with the `lemmas` of each occurrence and the places of its `first` and `last` word.

    Only the rows of the query `lemmas` take part. Given a step, `is_promising` is a condition for its runs to go on.
    """
    words = f"(SELECT *, {_PLACE} AS place FROM dv_words WHERE {scope})"
    steps = {
        "parts": _PARTS.format(lemmas=lemmas),
        "term_links": _LINKS,
        "modifiers": f"""
            SELECT sentence_id, document_id, place, distance, canonical, own.word, above.word AS noun
            FROM {words} AS w JOIN term_links USING (link_id) JOIN parts AS own USING (lemma_id)
            JOIN parts AS above ON above.lemma_id = head_lemma_id
            WHERE modifies AND distance <= 2 AND own.part IN ('noun', 'content') AND above.part = 'noun'""",
        # `reach` is the leftmost place that a word of the run hangs from.
        "run_1": """
            SELECT
                sentence_id, document_id, place AS first, place AS last, place + distance AS reach, word AS lemmas,
                false AS has_noun, true AS can_begin
            FROM modifiers WHERE distance < 0
            UNION ALL
            -- A possessor's marker, as in Hodgkin's disease, may stand between a noun and its nearest modifier.
            SELECT DISTINCT sentence_id, document_id, place + 2, place + 2, place + 2, noun, true, true
            FROM modifiers AS possessor WHERE distance = 2 AND canonical = 'poss'
                AND NOT EXISTS (FROM modifiers WHERE distance = 1 AND place = possessor.place + 1)""",
    }
    adjacent = """
            UNION ALL
            SELECT sentence_id, document_id, place, place + 1, place + 1, word || ' ' || noun, true, true
            FROM modifiers WHERE distance = 1"""
    for length in range(2, LONGEST + 1):
        steps[f"grown_{length}"] = f"""
            SELECT
                sentence_id, document_id, place AS first, last,
                if(is_noun, reach, least(reach, place + distance)) AS reach, word || ' ' || lemmas AS lemmas,
                has_noun OR is_noun AS has_noun, part IN ('noun', 'content') AS can_begin
            FROM (
                SELECT run.*, place, distance, word, part, modifies, joins,
                    NOT has_noun AND part = 'noun' AND place = reach
                        AND NOT (modifies AND distance > 0 AND place + distance <= last) AS is_noun
                FROM {words} AS w JOIN run_{length - 1} AS run ON place = first - 1
                JOIN term_links USING (link_id) JOIN parts USING (lemma_id)
            )
            WHERE is_noun OR place + distance <= last AND if(part IN ('noun', 'content'), modifies, joins)
            {adjacent * (length == 2)}"""
        steps[f"run_{length}"] = f"FROM grown_{length} WHERE {is_promising(f'grown_{length}')}"
    runs = " UNION ALL ".join(f"FROM run_{length}" for length in range(2, LONGEST + 1))
    return steps | {"terms": f"FROM ({runs}) WHERE has_noun AND can_begin AND reach >= first"}


def terms(focus: str, both: str, least: int, vague: Sequence[str]) -> Items:
    """Those that occur at least so often in the focus. Each of their endings does too, so rarer runs stop growing.

    `both` selects the two subcorpora, and no term has one of the `vague` lemmas.
    """

    def is_frequent(step: str) -> str:
        return f"lemmas IN (SELECT lemmas FROM {step} WHERE {focus} GROUP BY lemmas HAVING count(*) >= {int(least)})"

    parts_of_longer = """
        SELECT array_to_string(words[first:last], ' ') AS lemmas, max(hits) AS hits
        FROM (SELECT string_split(lemmas, ' ') AS words, hits FROM counted WHERE len(words) > 2),
            unnest(range(1, len(words))) AS firsts(first), unnest(range(2, len(words) + 1)) AS lasts(last)
        WHERE last - first BETWEEN 1 AND len(words) - 2 GROUP BY ALL"""
    wordings = f"""
        WITH pieces AS (
            SELECT
                lemmas, first, place, form, space_after,
                -- The words of one token, such as de and le in du, are spelt once.
                CASE WHEN multiword = '' THEN {MID_SENTENCE_FORM}
                    WHEN multiword = lead(multiword) OVER (PARTITION BY lemmas, first ORDER BY place) THEN NULL
                    ELSE multiword END AS piece
            FROM (
                SELECT lemmas, first, unnest(range(first - 1, last + 1)) AS place
                FROM terms SEMI JOIN shown USING (lemmas) WHERE {focus}
            )
            JOIN (SELECT {_PLACE} AS place, position, type_id, link_id FROM dv_words WHERE {focus}) USING (place)
            JOIN dv_types AS t USING (type_id) JOIN dv_links USING (link_id)
        ), spelt AS (
            SELECT
                lemmas, bool_or(place < first AND form = '-') AS is_cut,
                string_agg(piece || if(space_after, ' ', ''), '' ORDER BY place) FILTER (place >= first) AS spaced,
                {closed_up("spaced")} AS wording
            FROM pieces GROUP BY lemmas, first
        )
        SELECT lemmas, arg_min(wording, (-times, wording)) AS written, 2 * sum(cut) > sum(times) AS is_cut
        FROM (SELECT lemmas, wording, count(*) AS times, count_if(is_cut) AS cut FROM spelt GROUP BY ALL)
        GROUP BY ALL"""
    steps = _steps(both, frequent_lemmas(focus, least), is_frequent)
    is_wanted = f"""
        NOT list_has_any(string_split(lemmas, ' '), {quoted(list(vague))})
        AND NOT EXISTS (FROM ({parts_of_longer}) WHERE lemmas = own.lemmas AND hits >= {_NESTED} * own.hits)"""
    return Items("FROM terms", ["lemmas"], "FROM by_ids", ["lemmas"], wordings, steps, is_wanted)


def _occurrences(candidates: Sequence[str], scope: str, columns: str, ending: str = "") -> str:
    listed = f"(SELECT unnest({quoted(list(candidates))}) AS term)"
    steps = _steps(
        scope,
        f"FROM dv_lemmas WHERE contains({quoted(' '.join(candidates))}, word)",
        lambda _: f"contains({quoted(' '.join(candidates))}, lemmas)",
    )
    return chain(steps, f"SELECT {columns} FROM terms WHERE lemmas IN {listed} {ending}")


def commonest_term(connection: Connection, candidates: Sequence[str], scope: str) -> str | None:
    """Which of these runs of lemmas is a term most often."""
    return one(connection, _occurrences(candidates, scope, "lemmas", "GROUP BY ALL ORDER BY count(*) DESC, lemmas"))


def term_hits(lemmas: str) -> HitsWithin:
    columns = "sentence_id, document_id, range(first & 65535, (last & 65535) + 1) AS positions"
    return lambda scope: _occurrences([lemmas], scope, columns)
