"""Which rows of the table of words a word of the canonical graph stands for."""

from dataclasses import dataclass

from dvindex.core.sql import quoted
from dvindex.core.text import JOINER
from dvindex.store.connections import Connection, one
from dvindex.store.graphs import among, having_id


@dataclass(frozen=True)
class Tokens:
    """The tokens of some lemmas, or only those of them that a further query lists by `sentence_id` and `position`."""

    lemma_ids: list[int]
    only: str | None = None

    def test(self, position: str = "position") -> str:
        return f"(sentence_id, {position}) IN ({self.only})" if self.only else "true"

    def query(self, scope: str) -> str:
        return f"FROM dv_words WHERE {having_id('lemma_id', self.lemma_ids)} AND {scope} AND {self.test()}"

    def count(self, connection: Connection, scope: str) -> int:
        return one(connection, f"SELECT count(*) FROM ({self.query(scope)})")


def lemma_ids(connection: Connection, word: str, pos: str | None) -> list[int]:
    """A word's ids, one for each letter case in which files give its lemma."""
    query = f"SELECT list(lemma_id) FROM dv_lemmas WHERE word = {quoted(word)} AND pos = coalesce({quoted(pos)}, pos)"
    return one(connection, query) or []


def tokens_of(connection: Connection, word: str, pos: str | None) -> Tokens:
    """A verb with a preposition has the tokens that govern it, and those that have it as their particle."""
    verb, joiner, preposition = word.partition(JOINER)
    if not joiner or pos != "VERB":
        return Tokens(lemma_ids(connection, word, pos))
    parts = preposition.split()
    whole = every = lemma_ids(connection, f"{verb} {preposition}", "VERB")
    tests = []
    for joined in range(len(parts)):  # run + out of is also run out + of
        heads, rest = lemma_ids(connection, " ".join([verb, *parts[:joined]]), "VERB"), parts[joined:]
        label, stranded = quoted("obl:" + "_".join(rest)), lemma_ids(connection, " ".join(rest), "ADP")
        tests.append(f"{among('head_lemma_id', heads)} AND (canonical = {label} OR {among('lemma_id', stranded)})")
        every = every + heads
    only = f"""
        SELECT sentence_id, position + canonical_head FROM dv_words JOIN dv_links USING (link_id)
        WHERE {having_id("head_lemma_id", every)} AND ({" OR ".join(tests)})
        UNION ALL SELECT sentence_id, position FROM dv_words WHERE {having_id("lemma_id", whole)}"""
    return Tokens(every, only)
