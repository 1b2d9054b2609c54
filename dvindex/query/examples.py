"""The sentences behind a word, a sketch line or a cell."""

import math
from functools import partial

lazy import pyarrow as pa

from dvindex.core.errors import UsageError, notes, parameter
from dvindex.core.text import Word, normalise
from dvindex.query.concordance import Page
from dvindex.query.corpus import Corpus
from dvindex.query.paging import Paging
from dvindex.query.session import Session
from dvindex.query.sketch import node_of, wanted_headings
from dvindex.store.collocations import line_hits, word_hits
from dvindex.store.connections import Connection, registered
from dvindex.store.hits import Hit, HitsWithin, token_hits
from dvindex.store.subcorpus import decided_filter
from dvindex.store.vocabulary import Vocabulary
lazy from dvindex.query.cells import paths_from
lazy from dvindex.query.keywords import hits_of_term
lazy from dvindex.query.word_grammar import feature_hits
lazy from dvindex.store.hit_order import with_documents

_FEW_PATHS = 1_000  # up to here a cell's total is worth finding


def _page(connection: Connection, hits_within: HitsWithin, scope: str, paging: Paging) -> Page:
    hits, total = paging.hits(connection, lambda within: hits_within(f"{within} AND {scope}"))
    return paging.page(connection, hits, total)


def corpus_examples(
    corpus: Corpus, word: Word, collocate: str | None, relation: str | None, paging: Paging, partner: str | None = None
) -> Page:
    """Those of a word, or of its sketch lines. A bare collocate stands for all of its parts of speech."""
    connection, (node, _) = corpus.vocabulary.connection, node_of(corpus, word, partner)
    if collocate is None and relation is None:
        return _page(connection, word_hits(node), corpus.scope, paging)
    wanted = wanted_headings(node, relation)

    def lines_with(other: Word | None) -> Page:
        return _page(connection, line_hits(node, wanted, other), corpus.scope, paging)

    if collocate is None:
        return lines_with(None)
    typed = Word.parse(collocate)
    if (page := lines_with(Word(normalise(typed), typed.pos))).total:
        return page
    meant = corpus.choose(collocate)[0].word
    return page if meant == normalise(typed) else lines_with(Word(meant, typed.pos))


def term_examples(corpus: Corpus, typed: str, paging: Paging) -> Page:
    return _page(corpus.vocabulary.connection, hits_of_term(corpus, typed), corpus.scope, paging)


def feature_examples(corpus: Corpus, word: Word, feature: str, paging: Paging) -> Page:
    node, _ = node_of(corpus, word)
    return _page(corpus.vocabulary.connection, feature_hits(node, str(word.pos), feature), corpus.scope, paging)


def space_examples(
    session: Session, space: str, typed: str, pos: str | None, basis: str | None, where: tuple[str, ...], paging: Paging
) -> Page:
    """Those of a word as a space counts it, or of one of its cells."""
    connection, stored = session.connection, session.catalogue.space(space)
    prefixes = [stored.definition.prefix(number) for number in range(len(stored.parts))]
    part = next((number for number, prefix in enumerate(prefixes) if (basis or "").startswith(prefix)), 0)
    counting, vocabulary = (
        stored.definition.parts[part],
        Vocabulary.of_counting(connection, stored.parts[part].counts_id),
    )
    targets = Corpus(vocabulary, decided_filter(connection, where, counting.where), counting.keep_case, has_edges=False)
    if basis is not None and not pos and targets.has(typed):
        # The commonest reading of a word such as *be* may have no row.
        readings = [entry.word for entry in targets.readings(typed).candidates]
        with_paths = {tag for _, tag, _ in vocabulary.with_paths(readings[0])}
        if readings[0].pos not in with_paths:
            pos = next((reading.pos for reading in readings if reading.pos in with_paths), None)
    target = targets.choose(typed, pos=pos)[0].word
    if basis is None:
        tokens = partial(counting.view.tokens, connection, [target])
        return _page(connection, lambda scope: token_hits(tokens(scope)), targets.scope, paging)
    if paging.one_per:
        raise UsageError(f"A cell's paths are listed in full. {parameter('one_per')} is for words and sketch lines.")
    basis = basis.removeprefix(prefixes[part])
    # Sentences are walked only until the page is full, so the total may stay unknown.
    needs_all = paging.sample is not None or paging.sort is not None
    enough = math.inf if paging.n is None or needs_all else max(paging.offset + paging.n, _FEW_PATHS)
    tables, found = [], 0
    for table in paths_from(connection, counting, targets.scope, target, basis):
        tables.append(table.select(Hit._fields))
        if (found := found + len(table)) > enough:
            break
    if not found:
        notes.info(
            f"{target.label} has no context {basis!r} in this space. `dvindex contexts` lists those that it has."
        )
    if found and paging.sort is not None:
        with registered(connection, cell_hits=pa.concat_tables(tables)):
            hits = paging.ordered(connection, with_documents("cell_hits"), found)
        return paging.page(connection, hits, found)
    rows = pa.concat_tables(tables).take(pa.array(paging.choose(found), pa.int64())).to_pylist() if found else []
    return paging.page(connection, [Hit(**row) for row in rows], found if found <= enough else None)
