"""The sentences behind a word, a sketch line or a cell."""

import numpy as np
lazy import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.errors import notes
from dvindex.core.text import Word, normalise
from dvindex.counting.definition import Counting
from dvindex.query.concordance import Concordance
from dvindex.query.examples import Hit, Page, Paging, hits_at, render
from dvindex.store.database import Connection
lazy from dvindex.query.cells import candidates, paths_from


def _page(connection: Connection, concordance: Concordance, paging: Paging, *tokens: Array) -> Page:
    chosen = paging.choose(len(tokens[0]))
    page = render(connection, concordance, hits_at(concordance, *(each[chosen] for each in tokens)))
    page.total = len(tokens[0])
    return page


def word_examples(connection: Connection, concordance: Concordance, words: list[int], paging: Paging) -> Page:
    return _page(connection, concordance, paging, concordance.occurrences(words))


def line_examples(
    connection: Connection,
    concordance: Concordance,
    word: int,
    collocate: str | None,
    relation: str | None,
    paging: Paging,
) -> Page:
    """A bare collocate stands for all of its parts of speech."""
    arcs, lexicon = concordance.arcs(word), concordance.lexicon
    if relation:
        arcs = arcs.select(concordance.under(arcs, relation))
    if collocate is not None:
        typed = Word.parse(collocate)
        kept = np.isin(arcs.other, lexicon.entries(normalise(typed), typed.pos))
        if not kept.any():
            kept = np.isin(arcs.other, lexicon.entries(lexicon.word(lexicon.find(collocate)[0]), typed.pos))
        arcs = arcs.select(kept)
    order = np.argsort(arcs.token << 16 | (arcs.other_token - arcs.token + (1 << 15)))
    return _page(connection, concordance, paging, arcs.token[order], arcs.other_token[order])


def cell_examples(
    connection: Connection,
    concordance: Concordance,
    counting: Counting,
    target: Word,
    basis: str,
    paging: Paging,
) -> Page:
    """Sentences are walked only until the page is full, so the total may stay unknown."""
    enough = paging.offset + paging.n if paging.n is not None and paging.sample is None else np.inf
    tables, complete = [], True
    for table in paths_from(
        connection, concordance, counting, target, candidates(concordance, counting, target, basis), basis
    ):
        tables.append(table.select(["token", "words", "value"]))
        if sum(map(len, tables)) > max(enough, 1_000):
            complete = False
            break
    found = sum(map(len, tables))
    if not found:
        notes.info(
            f"{target.label} has no context {basis!r} in this space. `dvindex contexts` lists those that it has."
        )
    rows = pa.concat_tables(tables).take(paging.choose(found)).to_pylist() if found else []
    page = render(connection, concordance, [Hit(*row.values()) for row in rows])
    page.total = found if complete else None
    return page
