"""SQL for the words and edges of either graph, as a space sees them."""

from dataclasses import dataclass

from dvindex.core.sql import quoted
from dvindex.core.text import Word, normalise
from dvindex.store.connections import Connection


@dataclass(frozen=True)
class GraphView:
    canonical: bool
    forms: bool  # words are forms, and not lemmas
    joins_particles: bool
    keep_case: bool
    implied: bool = False

    @property
    def types(self) -> str:
        """Each type's `word`, `pos`, and all `tags` that a template may name it by."""
        exact, lowered = "if(t.base = '', t.lemma, t.base)", "if(t.base = '', t.word, t.base_word)"
        if self.forms:
            exact, lowered = "t.form", "t.spelling"
        if self.joins_particles:
            exact, lowered = "joined.lemma", "joined.word"
        pos = "t.canonical_pos" if self.canonical else "t.pos"
        return f"""
            SELECT
                type_id, {f"nfc_normalize({exact})" if self.keep_case else lowered} AS word, {pos} AS pos,
                -- The canonical graph may correct a universal tag, and then the file's must not match.
                [{pos}, nullif(nullif(t.tag, ''), t.pos), nullif(nullif(t.xpos, ''), t.pos)] AS tags
            FROM dv_types AS t{" JOIN dv_lemmas AS joined USING (lemma_id)" * self.joins_particles}"""

    def _own(self, scope: str) -> str:
        return f"lemma_id <> 0 AND {scope}" if self.joins_particles else scope

    def words(self, scope: str) -> str:
        return f"SELECT sentence_id, document_id, position, type_id FROM dv_words WHERE {self._own(scope)}"

    def edges(self, scope: str) -> str:
        head, relation = ("canonical_head", "canonical") if self.canonical else ("head", "relation")
        return f"""
            SELECT sentence_id, position + l.{head} AS head, position AS dependent, l.{relation} AS relation
            FROM dv_edges JOIN dv_links AS l USING (link_id)
            WHERE l.{head} <> 0 AND {"" if self.implied else "NOT l.implied AND "}{self._own(scope)}"""

    def tokens(self, connection: Connection, words: list[Word], scope: str) -> str:
        """The rows of `words` for these words. One without a part of speech stands for all."""
        wanted = " OR ".join(
            f"word = {quoted(normalise(word, self.keep_case))} AND pos = coalesce({quoted(word.pos)}, pos)"
            for word in words
        )
        ids = connection.execute(f"SELECT type_id FROM ({self.types}) WHERE {wanted}").fetchall()
        return self.words(f"{having_id('type_id', [type_id for (type_id,) in ids])} AND {scope}")


def among(column: str, ids: list[int]) -> str:
    """A short list as constants, which lets DuckDB skip every block that has none of them."""
    listed = ", ".join(map(str, ids)) or "NULL"
    return f"{column} IN ({listed})" if len(ids) <= 50 else f"{column} IN (SELECT unnest('[{listed}]'::BIGINT[]))"


def having_id(column: str, ids: list[int]) -> str:
    """For ids that are spread all over a table, where one is quickest as a constant, and several as a join."""
    if len(ids) == 1:
        return f"{column} = {ids[0]}"
    return f"{column} IN (SELECT unnest({ids}::INTEGER[]))"
