"""Terms: unbroken runs of words that the canonical graph joins under one common noun.

A run is grown leftwards from its last word, which is the noun (*gene expression*) or a modifier (*taux de chômage*).
"""

from dvindex.core.sql import chain, quoted
from dvindex.store.hits import HitsWithin
from dvindex.store.keyness import Items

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
    FROM dv_lemmas WHERE part IS NOT NULL"""
_LINKS = f"""
    SELECT
        link_id, canonical, canonical_head AS distance,
        abs(distance) BETWEEN 1 AND {LONGEST - 1} AS is_near,
        is_near AND split_part(canonical, ':', 1) IN ('amod', 'compound', 'nmod', 'poss') AS modifies,
        is_near AND canonical IN ('case', 'det', 'punct') AS joins
    FROM dv_links"""


def _steps(scope: str) -> dict[str, str]:
    """They end in `terms`, with the `lemmas` of each occurrence and the places of its `first` and `last` word."""
    words = f"(SELECT *, {_PLACE} AS place FROM dv_words WHERE {scope})"
    steps = {
        "parts": _PARTS,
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
            -- Only a possessor's marker, as in Hodgkin's disease, may stand between a noun and its nearest modifier.
            SELECT DISTINCT sentence_id, document_id, place + 2, place + 2, place + 2, noun, true, true
            FROM modifiers WHERE distance = 2 AND canonical = 'poss'
                AND place + 1 NOT IN (SELECT place FROM modifiers WHERE distance = 1)""",
    }
    for length in range(2, LONGEST + 1):
        steps[f"run_{length}"] = f"""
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
            WHERE is_noun OR place + distance <= last AND if(part IN ('noun', 'content'), modifies, joins)"""
    steps["run_2"] += """
            UNION ALL
            SELECT sentence_id, document_id, place, place + 1, place + 1, word || ' ' || noun, true, true
            FROM modifiers WHERE distance = 1"""
    runs = " UNION ALL ".join(f"FROM run_{length}" for length in range(2, LONGEST + 1))
    return steps | {"terms": f"FROM ({runs}) WHERE has_noun AND can_begin AND reach >= first"}


def terms(focus: str, versus: str) -> Items:
    nested = """
        SELECT array_to_string(words[first:last], ' ') AS lemmas, max(hits) AS hits
        FROM (SELECT string_split(lemmas, ' ') AS words, hits FROM counted WHERE len(words) > 2),
            unnest(range(1, len(words))) AS firsts(first), unnest(range(2, len(words) + 1)) AS lasts(last)
        WHERE last - first BETWEEN 1 AND len(words) - 2 GROUP BY ALL"""
    wordings = f"""
        WITH spelt AS (
            SELECT
                lemmas,
                trim(string_agg(form || if(form = '-', '', ' '), '' ORDER BY place) FILTER (place >= first)) AS wording,
                bool_or(place < first AND form = '-') AS is_cut
            FROM (
                SELECT lemmas, first, last, unnest(range(first - 1, last + 1)) AS place
                FROM terms SEMI JOIN shown USING (lemmas) WHERE {focus}
            )
            JOIN (SELECT {_PLACE} AS place, type_id, link_id FROM dv_words WHERE {focus}) USING (place)
            JOIN dv_types USING (type_id)
            GROUP BY lemmas, first
        )
        SELECT lemmas, arg_min(wording, (-times, wording)) AS written, 2 * sum(cut) > sum(times) AS is_cut
        FROM (SELECT lemmas, wording, count(*) AS times, count_if(is_cut) AS cut FROM spelt GROUP BY ALL)
        GROUP BY ALL"""
    return Items(
        "FROM terms",
        ["lemmas"],
        "FROM by_ids",
        ["lemmas"],
        _steps(f"({focus} OR {versus})"),
        f"NOT EXISTS (FROM ({nested}) AS l WHERE l.lemmas = own.lemmas AND l.hits >= {_NESTED} * own.hits)",
        wordings,
    )


def term_hits(lemmas: str) -> HitsWithin:
    positions = "range(first & 65535, (last & 65535) + 1)"
    result = f"SELECT sentence_id, document_id, {positions} AS positions FROM terms WHERE lemmas = {quoted(lemmas)}"
    return lambda scope: chain(_steps(scope), result)
