"""The words of the corpus, of a subcorpus or of a counting, asked for a few at a time."""

from dataclasses import dataclass

from dvindex.core.sql import quoted
from dvindex.store.connections import Connection, one
lazy from dvindex.core.arrays import Array

type Entry = tuple[str, str, int]  # word, part of speech, tokens

# `loosen` in SQL, or looser.
_LOOSE = "strip_accents(translate(replace(lower({}), 'ß', 'ss'), 'ıς’#|\u0640\u00ad', 'iσ' || chr(39)))"
_IS_MARKED = "regexp_matches(word, '[^ -~]|[#|A-Z]')"


def inflected_forms(forms: str, lemmas: str = "true") -> str:
    """A query for each `spelling` that differs from its `lemma`, with that one's `pos` and the `share` of it spelt so.

    The conditions select by `spelling`, and by the lemma's `word`.
    """
    return f"""
        WITH chosen AS (
            SELECT spelling, l.word, l.pos, sum(tokens) AS tokens, min(l.lemma) AS lemma
            FROM (SELECT type_id, spelling, lemma_id FROM dv_types WHERE {forms})
            JOIN (FROM dv_lemmas WHERE {lemmas}) AS l USING (lemma_id) JOIN dv_type_sums USING (type_id)
            WHERE spelling <> l.word GROUP BY ALL HAVING sum(tokens) > 0
        )
        SELECT spelling, lemma, pos, tokens / total AS share
        FROM chosen JOIN (
            SELECT word, pos, sum(tokens) AS total
            FROM (FROM dv_lemmas SEMI JOIN chosen USING (word, pos)) JOIN dv_word_sums USING (lemma_id) GROUP BY ALL
        ) USING (word, pos)
        ORDER BY ALL"""


def word_tokens(scope: str) -> str:
    """A query for the rows that count as words. A particle is part of its verb."""
    return f"FROM dv_words WHERE {scope} AND lemma_id <> 0"


def type_sums(scope: str) -> str:
    """A query for what dv_type_sums holds, within the rows that a condition selects."""
    return f"SELECT type_id, count(*) AS tokens {word_tokens(scope)} GROUP BY type_id"


def word_sums(scope: str) -> str:
    """A query for what dv_word_sums holds, within the rows that a condition selects."""
    # Joins on ids, which DuckDB looks up by place, are much quicker here than IN.
    edges = f"JOIN (SELECT link_id, in_sketch FROM dv_links) USING (link_id) WHERE {scope}"
    return f"""
        SELECT lemma_id, sum(tokens)::BIGINT AS tokens, sum(edges)::BIGINT AS edges FROM (
            SELECT lemma_id, count(*) AS tokens, count(*) * in_sketch::INT AS edges
            FROM dv_words {edges} AND lemma_id <> 0 GROUP BY lemma_id, in_sketch
            UNION ALL SELECT lemma_id, 0, count(*) FROM dv_more_edges {edges} AND in_sketch GROUP BY 1
            UNION ALL SELECT head_lemma_id, 0, count(*) FROM dv_edges {edges} AND in_sketch GROUP BY 1
        ) GROUP BY lemma_id"""


def subcorpus_sums(connection: Connection, scope: str) -> dict[str, Array]:
    return connection.execute(word_sums(scope)).fetchnumpy()


@dataclass(frozen=True)
class Vocabulary:
    connection: Connection
    sums: str  # a table with `tokens`, to be summed
    names: str  # a join that adds `word` and `pos`

    @classmethod
    def of_corpus(cls, connection: Connection, sums: dict[str, Array] | None = None) -> Vocabulary:
        """With `subcorpus_sums`, that of the subcorpus."""
        table = "dv_word_sums" if sums is None else f"dv_sums_{id(sums)}"
        if sums is not None:
            connection.register(table, sums)
        return cls(connection, table, "JOIN dv_lemmas USING (lemma_id)")

    @classmethod
    def of_counting(cls, connection: Connection, counts_id: int) -> Vocabulary:
        sums = f"(FROM dv_target_sums WHERE counts_id = {counts_id})"
        return cls(connection, sums, "JOIN dv_terms ON term_id = target")

    def _entries(self, condition: str, most: int | None = None, having: str = "sum(tokens) > 0") -> list[Entry]:
        query = f"""
            SELECT word, pos, sum(tokens) FROM {self.sums} {self.names} WHERE {condition}
            GROUP BY ALL HAVING {having} ORDER BY sum(tokens) DESC, word, pos LIMIT {quoted(most)}"""
        return self.connection.execute(query).fetchall()

    def spelt(self, word: str) -> list[Entry]:
        return self._entries(f"word = {quoted(word)}")

    def commonest(self, n: int, prefix: str = "") -> list[Entry]:
        return self._entries(f"starts_with(word, {quoted(prefix)})", min(n, 2**31))

    def completions(self, n: int, prefix: str) -> list[tuple[str, str, int, str | None]]:
        """The words that begin so, whatever their marks, and those with a form that does, each with that form."""
        typed, loose = quoted(prefix), _LOOSE.format(quoted(prefix))
        begins = f"""starts_with(word, {typed}) OR starts_with(word, {loose})
            OR CASE WHEN {_IS_MARKED} THEN starts_with({_LOOSE.format("word")}, {loose}) ELSE false END"""
        # Nobody who has typed *a* is looking for *be*, as in *are*.
        is_form = f"spelling = {typed}" if len(prefix) < 3 else f"starts_with(spelling, {typed})"
        query = f"""
            WITH forms AS (
                SELECT lower(lemma) AS word, pos, arg_max(spelling, share) AS form, sum(share) AS share
                FROM ({inflected_forms(f"{is_form} AND NOT ({begins})", "NOT contains(word, ' ')")}) GROUP BY ALL
            ), words AS (
                SELECT word, pos, sum(tokens) AS tokens FROM {self.sums} {self.names}
                WHERE {begins} OR word IN (SELECT word FROM forms) GROUP BY ALL HAVING sum(tokens) > 0
            )
            SELECT word, pos, tokens, form FROM words LEFT JOIN forms USING (word, pos) WHERE {begins} OR share > 0
            ORDER BY {typed} <> {loose} AND starts_with(coalesce(form, word), {typed}) DESC,
                tokens * coalesce(share, 1) DESC, word, pos
            LIMIT {min(n, 2**31)}"""
        return self.connection.execute(query).fetchall()

    def alike(self, word: str) -> list[Entry]:
        """At least the words with marks or capitals that `loosen` makes equal to this one."""
        return self._entries(f"{_IS_MARKED} AND {_LOOSE.format('word')} = {_LOOSE.format(quoted(word))}")

    def with_paths(self, word: str) -> list[Entry]:
        """For a counting: the word in those parts of speech in which it has a row."""
        return self._entries(f"word = {quoted(word)}", having="sum(count) > 0")

    def lemmas_of(self, spelling: str) -> list[tuple[str, str, float]]:
        is_form = f"spelling = {quoted(spelling)}"
        if not one(self.connection, f"SELECT 1 FROM dv_types WHERE {is_form} AND spelling <> word LIMIT 1"):
            return []  # which is usual, and much quicker to find out
        return [row[1:] for row in self.connection.execute(inflected_forms(is_form)).fetchall()]


def corpus_tokens(connection: Connection, scope: str = "true") -> int:
    """Punctuation and particles included."""
    table = "dv_sources" if scope == "true" else "dv_sentences"
    return one(connection, f"SELECT coalesce(sum(tokens), 0) FROM {table} WHERE {scope}")


def labels_and_tags(connection: Connection, canonical: bool) -> tuple[list[str], list[str]]:
    """A graph's relations, and the universal tags followed by the files' own."""
    labels = "SELECT relation AS label FROM dv_links WHERE head <> 0"
    if canonical:
        labels = """SELECT regexp_replace(canonical, ':.*', ':*') AS label FROM dv_links
            WHERE canonical_head <> 0 AND canonical <> 'prt'"""
    relations = one(connection, f"SELECT list(DISTINCT label ORDER BY label) FROM ({labels})") or []
    tags = one(connection, "SELECT list_sort(list(DISTINCT pos)) || list_sort(list(DISTINCT xpos)) FROM dv_types")
    return list(filter(None, relations)), list(dict.fromkeys(filter(None, tags or [])))
