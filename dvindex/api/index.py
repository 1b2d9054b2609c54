"""The index, as the Python API shows it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

lazy import pyarrow as pa

from dvindex.api.sessions import Sessions
from dvindex.core.errors import DvindexError, UsageError, check_choice, check_count, notes, parameter
from dvindex.core.files import StrPath
from dvindex.core.measures import sketch_measures
from dvindex.store.connections import records
from dvindex.store.database import Database
from dvindex.store.sizes import Size, subcorpus_sizes
from dvindex.store.sources import Totals, has_scheme, totals
from dvindex.store.subcorpus import conditions, metadata_keys
from dvindex.store.transaction import Transaction
lazy from dvindex.api.entries import draft_entry
lazy from dvindex.api.space import Space
lazy from dvindex.core.parallel import result_of
lazy from dvindex.counting.counts_sql import space_sql
lazy from dvindex.counting.definition import Definition
lazy from dvindex.counting.describe import describe
lazy from dvindex.counting.manage import add_space, drop_space
lazy from dvindex.counting.presets import define, presets, weighting_options
lazy from dvindex.counting.temporary import TemporaryCounts
lazy from dvindex.ingest.merge import merge_indexes
lazy from dvindex.ingest.plan import Progress
lazy from dvindex.ingest.remove import remove_paths
lazy from dvindex.ingest.report import FileReport
lazy from dvindex.ingest.start import ingest, make_request
lazy from dvindex.ingest.update import Update
lazy from dvindex.ingest.upgrade import upgrade_index
lazy from dvindex.ingest.upkeep import Check, Sizes, check_index, compact_index
lazy from dvindex.query.concordance import Page, SentenceGraph, sentence_graph
lazy from dvindex.query.corpus import Corpus, WordRow
lazy from dvindex.query.entry import DraftEntry
lazy from dvindex.query.examples import corpus_examples, feature_examples, space_examples, term_examples
lazy from dvindex.query.frequency import Table, frequency, frequency_sql, table_keys
lazy from dvindex.query.keywords import KeywordRow, Selection, keywords, listed_tags
lazy from dvindex.query.matches import Matches
lazy from dvindex.query.paging import Paging, listed_keys
lazy from dvindex.query.search import search, search_sql
lazy from dvindex.query.sketch import SketchRow, word_sketch
lazy from dvindex.query.trends import Choice, Trends, trends
lazy from dvindex.store.collocations import Ranking
lazy from dvindex.store.user_sql import run_query
lazy from dvindex.vectors.build import prepared_rows
lazy from dvindex.vectors.pair_scores import column_tags, listed_pairs, score_pairs
lazy from dvindex.vectors.search import Vectors
lazy from dvindex.vectors.shift import ShiftRow, shifted_words, subcorpus_definitions

type Where = str | Iterable[str] | None
type Keys = str | Iterable[str] | None
type Having = Mapping[str, object] | None
type Row = dict[str, Any]  # one whose columns are those of a view, or of the user's own table


class Info(Totals):
    path: str
    bytes: int
    sources: list[Row]
    metadata: list[Row]
    spaces: list[Row]


def _upgrade(transaction: Transaction) -> None:
    """Naming this loads neither NumPy nor Arrow; calling it does."""
    upgrade_index(transaction)


class Index:
    """One DuckDB file. It is open only during a call, and each call sees the latest update.

    `wait` is the most seconds to wait for a turn at the file, and `memory_limit` DuckDB's, such as "2GB".
    """

    def __init__(
        self,
        path: StrPath,
        write: bool = False,
        *,
        wait: float | None = None,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> None:
        if memory_limit and not re.fullmatch(r"\d+(\.\d+)?\s*[KMGT]i?B", memory_limit, re.IGNORECASE):
            raise UsageError(f"Write the memory limit like 500MB or 2GB, not {memory_limit!r}.")
        if threads is not None and not 1 <= threads <= 1024:
            raise UsageError(f"The number of threads is from 1 to 1,024, not {threads}.")
        if wait is not None and not wait >= 0:
            raise UsageError(f"{parameter('wait')} is a number of seconds, not {wait}.")
        self.path, self.writable = Path(os.path.realpath(os.path.expanduser(path))), write
        self.database = Database(self.path, _upgrade, wait, threads or os.process_cpu_count() or 1, memory_limit)
        self._sessions = Sessions(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<dvindex.Index {self.path}>"

    def close(self) -> None:
        """Free the matrices held in memory. There is no connection to close."""
        self._sessions.forget()

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """Keep the file open for a run of queries. They see one state of it, and are faster. Updates wait meanwhile."""
        with self.database.reading():
            yield self

    def _writable(self) -> Database:
        if not self.writable:
            raise DvindexError("This index was opened to read. Open it with write=True to change it.")
        return self.database

    # The corpus

    def ingest(
        self,
        *paths: StrPath | Iterable[Any],
        preset: str | None = None,
        meta: Mapping[str, object] | None = None,
        meta_file: StrPath | None = None,
        prune: bool = False,
        name: str | None = None,
        cluster: Any = None,
        progress: Progress | None = None,
        **read_options: Any,
    ) -> list[FileReport]:
        """Add or update files, folders, archives, `-`, a data frame or spaCy Docs, and return a row for each file.

        The read options are format, columns, sentence_tag, scheme, language, encoding, parser, text_column and
        skip_invalid.
        If a file is refused the others still go in, and an IngestError is raised at the end.
        """
        request = make_request(self._writable(), paths, read_options, meta, meta_file, prune)
        request.stream_name, request.cluster, request.progress = name, cluster, progress
        return ingest(self.database, request, preset)

    def remove(self, *paths: StrPath | Iterable[StrPath]) -> list[FileReport]:
        """Take files or folders out, whether or not they are still on disk."""
        return self._writable().write(lambda transaction: remove_paths(Update(transaction), paths))

    def merge(self, *others: StrPath) -> list[FileReport]:
        """Add the sources and spaces of other indexes, without reading their files again."""
        return merge_indexes(self._writable(), [Index(other, wait=self.database.wait).database for other in others])

    def check(self) -> list[Check]:
        """Recount every space from the stored sentences. Each row is a check and the number of `differences` found."""
        self.close()  # what is in memory may have come from a damaged cache
        with self.database.reading() as connection:
            return check_index(connection, self.path)

    def compact(self) -> Sizes:
        """Give free space back, and erase the last traces of removed files."""
        return self._writable().write(compact_index)

    def info(self) -> Info:
        """Totals, and lists of the `sources`, `metadata` keys and `spaces`."""
        with self.database.reading() as connection:
            sources = records(connection, "SELECT * EXCLUDE (digest, source_id) FROM sources ORDER BY path")
            return {
                "path": str(self.path), "bytes": self.path.stat().st_size, **totals(connection),
                "sources": sources, "metadata": metadata_keys(connection), "spaces": self.spaces(),
            }  # fmt: skip

    def sizes(self, by: str | None = None, *, where: Where = None) -> list[Size]:
        """The `documents`, `sentences` and `tokens` of a subcorpus, or of each `value` of a metadata key in it."""
        with self.database.reading() as connection:
            return subcorpus_sizes(connection, conditions(where), by)

    def sql(self, query: str, parameters: Sequence[object] | Mapping[str, object] | None = None) -> pa.Table:
        """A read-only query."""
        with self.database.reading() as connection:
            return run_query(connection, query, parameters)

    # Spaces

    def space(self, name: str = "default", **weighting: Any) -> Space:
        """A space, with any options that shape its vectors overridden: association, svd and so on."""
        options = weighting_options(weighting) if weighting else {}
        return Space(self._sessions, name, options, stop_words=weighting.get("stop_words"))

    def spaces(self) -> list[Row]:
        with self.database.reading() as connection:
            return records(connection, "SELECT * EXCLUDE (definition) FROM spaces ORDER BY space")

    def add_space(self, name: str, preset: str | None = None, *, replace: bool = False, **options: Any) -> Space:
        """Count a new space from the stored sentences. The options are those of `space add`, with _ for -."""
        has_context = any(options.get(option) is not None for option in ("context", "templates"))
        definition = define(preset or (name if name in presets() and not has_context else None), **options)
        self._writable().write(
            lambda transaction: add_space(transaction, name, definition, replacing=replace), create=True
        )
        return self.space(name)

    def drop_space(self, name: str) -> None:
        self._writable().write(lambda transaction: drop_space(transaction, name))

    def temporary_spaces(
        self, choices: Sequence[Mapping[str, Any] | Definition], *, sample: float = 1.0, seed: int = 0
    ) -> Iterator[Space]:
        """A space in memory for each definition or set of `add_space` options, in order.

        Equal countings are made once, and nothing is stored. `sample` is the share of the sentences to count.
        """
        definitions = [define(**choice) if isinstance(choice, Mapping) else choice for choice in choices]
        counts = TemporaryCounts(sample, seed, self.database.threads)
        for number in range(len(definitions)):
            with self._sessions.open() as session:
                space = counts.first_of(definitions[number:], session.connection, session.catalogue.revision)
                rows = prepared_rows(counts.connection, session.connection, space, self.database.threads)
            yield Space(self._sessions, "temporary", {}, Vectors(space.definition, session.catalogue.fingerprint, rows))

    def describe_space(self, name: str = "default", **weighting: Any) -> Row:
        """A space's full definition, and under `methods` a paragraph that states its settings."""
        with self.database.reading() as connection:
            return describe(connection, name, self.space(name, **weighting).definition)

    def space_sql(self, name: str = "default") -> str:
        """The recursive query that the space compiles to. It returns the space's rows of the view `cooccurrence`."""
        with self._sessions.open() as session:
            return space_sql(session.connection, session.catalogue.space(name).definition)

    def compare_pairs(
        self,
        pairs: StrPath | Iterable[Sequence[str]],
        spaces: Sequence[str] = ("default",),
        *,
        pos: str | Sequence[str | None] | None = None,
        columns: Sequence[str] | None = None,
        **weighting: Any,
    ) -> list[Row]:
        """Each pair's row, in order, with its `score` or a column for each of several spaces.

        An unknown word gives None. `columns` names the two columns of a file that hold the words, and `pos`
        may have a tag for each of them.
        """
        spaces = [spaces] if isinstance(spaces, str) else spaces
        titles = dict(zip(spaces if len(spaces) > 1 else ["score"], spaces, strict=True))
        listed, rows = listed_pairs(pairs, columns, titles)
        with self.database.reading():
            vectors = {title: self.space(name, **weighting).vectors() for title, name in titles.items()}
        return score_pairs(listed, rows, vectors, column_tags(pos))

    def shift(
        self,
        first: str | None = None,
        second: str | None = None,
        n: int = 20,
        *,
        where: Where = None,
        versus_where: Where = None,
        pos: str | None = None,
        min_count: int | None = None,
    ) -> list[ShiftRow]:
        """The words whose contexts differ most between two spaces, with what they gain and lose in the second.

        Given two subcorpora instead, it counts each in memory, as the default space or `first` is defined.
        """
        check_count(n)
        with self._sessions.open() as session:
            if first and second and not (where or versus_where):
                spaces = [self.space(name, min_count=min_count) for name in (first, second)]
            else:
                halves = subcorpus_definitions(session.catalogue, (first, second), where, versus_where, min_count)
                spaces = list(self.temporary_spaces(halves))
            before, after = (space.vectors() for space in spaces)
        return shifted_words(before, after, n, pos)

    # Words and sentences

    def lookup(self, word: str, *, pos: str | None = None, where: Where = None) -> list[WordRow]:
        """The corpus word that a typed one stands for, then its other readings, with their frequencies."""
        with self._sessions.open() as session:
            corpus = Corpus.of(session, conditions(where))
            (meant,) = corpus.choose(word, pos=pos)
            others = [*corpus.spelt(meant.word), *corpus.readings(word, pos).besides(meant)]
            return corpus.rows(dict.fromkeys([meant, *others]))

    def complete(self, prefix: str, n: int = 10, *, where: Where = None) -> list[WordRow]:
        """The most frequent words that begin so, whatever their marks, or that have a `form` which does."""
        check_count(n)
        with self._sessions.open() as session:
            return Corpus.of(session, conditions(where)).completions(n, prefix)

    def sketch(
        self,
        word: str,
        n: int = 10,
        *,
        versus: str | None = None,
        versus_where: Where = None,
        with_: str | None = None,
        pos: str | None = None,
        where: Where = None,
        relation: str | None = None,
        association: str = "log-dice",
        min_frequency: int | None = 1,
        min_documents: int = 1,
        content_first: bool = False,
    ) -> list[SketchRow]:
        """The best n collocates under each relation, or those of two words or two subcorpora side by side.

        `with_` keeps to the tokens that have that collocate, and `content_first` ranks function words last.
        With `min_frequency=None`, a frequent word's one-off collocates, which are mostly parser errors, are left out.
        """
        check_count(n)
        check_choice("association for a sketch", association, sketch_measures())
        floor = 0 if min_frequency is None else max(min_frequency, 1)
        ranking = Ranking(association, n, floor, min_documents, content_first)
        with self._sessions.open() as session:
            corpora = [Corpus.of(session, conditions(where))]
            corpora += [Corpus.of(session, conditions(versus_where))] if versus_where else []
            if has_scheme(session.connection, "unknown"):
                notes.warning("Sources with an unknown label scheme have no part in sketches. See `dvindex info`.")
            return word_sketch(corpora, [word] if versus is None else [word, versus], pos, with_, relation, ranking)

    def entry(
        self,
        word: str,
        n: int = 8,
        *,
        by: Keys = None,
        space: str | None = None,
        pos: str | None = None,
        where: Where = None,
    ) -> DraftEntry:
        """A draft dictionary entry, with up to n collocations under each relation and the spread over the keys `by`."""
        check_count(n)
        with self._sessions.open() as session:
            if space is not None:
                session.catalogue.space(space)  # only the default space may be missing
            corpus = Corpus.of(session, conditions(where))
            (chosen,) = corpus.choose(word, pos=pos)
            # After an update the space is weighted anew, which takes as long as the rest of the entry.
            with self.database.meanwhile(self.space(space or "default").vectors) as vectors:
                return draft_entry(corpus, chosen, n, listed_keys(by), partial(result_of, vectors))

    def examples(
        self,
        word: str,
        context: str | None = None,
        n: int | None = 20,
        *,
        relation: str | None = None,
        with_: str | None = None,
        term: bool = False,
        feature: str | None = None,
        space: str | None = None,
        pos: str | None = None,
        where: Where = None,
        offset: int = 0,
        sample: int | None = None,
        seed: int = 0,
        sort: str | None = None,
        meta: Keys = None,
        context_sentences: int = 0,
        one_per: str | None = None,
    ) -> Page:
        """The sentences of a word, a `term`, a sketch line (`context`, `relation`) or a cell (`context`, `space`).

        `feature` keeps to the tokens behind a row of an entry's grammar, such as "passive".
        """
        if feature and (context or relation or with_ or space or term):
            raise UsageError(f"{parameter('feature')} takes the word alone.")
        if term and (context or relation or with_ or space):
            raise UsageError(f"{parameter('term')} takes the term alone, with its words in one argument.")
        if space and (relation or with_):
            given = parameter("relation" if relation else "with_")
            raise UsageError(f"{given} names a sketch line and {parameter('space')} a cell. Give one of them.")
        paging = Paging(n, offset, sample, seed, sort, meta, context_sentences, one_per)
        with self._sessions.open() as session:
            if space:
                return space_examples(session, space, word, pos, context, conditions(where), paging)
            corpus = Corpus.of(session, conditions(where))
            if term:
                return term_examples(corpus, word, paging)
            meant = corpus.choose(word, pos=pos)[0].word
            if feature:
                return feature_examples(corpus, meant, feature, paging)
            return corpus_examples(corpus, meant, context, relation, paging, with_)

    def search(
        self,
        pattern: str | None = None,
        n: int | None = 20,
        *,
        graph: str | None = None,
        where: Where = None,
        having: Having = None,
        offset: int = 0,
        sample: int | None = None,
        seed: int = 0,
        sort: str | None = None,
        meta: Keys = None,
        context: int = 0,
        one_per: str | None = None,
    ) -> Page:
        """The hits of a tree, a sequence or a phrase. `having` takes a row of `frequency`, or some keys of one."""
        paging = Paging(n, offset, sample, seed, sort, meta, context, one_per)
        with self._sessions.open() as session:
            return search(Matches.of(session, pattern, graph, conditions(where), having), paging)

    def search_sql(
        self, pattern: str | None = None, *, graph: str | None = None, where: Where = None, having: Having = None
    ) -> str:
        """The query that a search compiles to."""
        with self._sessions.open() as session:
            return search_sql(Matches.of(session, pattern, graph, conditions(where), having, is_printed=True))

    def frequency(
        self,
        pattern: str | None = None,
        by: Keys = None,
        n: int | None = None,
        *,
        association: str | None = None,
        min_frequency: int = 0,
        graph: str | None = None,
        where: Where = None,
        having: Having = None,
    ) -> Table:
        """A pattern's hits, grouped by keys such as "V.lemma,genre". Without a pattern or keys, the word list."""
        check_count(n)
        keys = table_keys(pattern, by)
        with self._sessions.open() as session:
            matches = Matches.of(session, pattern, graph, conditions(where), having, keys)
            return frequency(matches, keys, n, association, min_frequency)

    def frequency_sql(
        self,
        pattern: str | None = None,
        by: Keys = None,
        *,
        association: str | None = None,
        graph: str | None = None,
        where: Where = None,
        having: Having = None,
    ) -> str:
        """The query for a whole frequency table."""
        keys = table_keys(pattern, by)
        with self._sessions.open() as session:
            matches = Matches.of(session, pattern, graph, conditions(where), having, keys, is_printed=True)
            return frequency_sql(matches, keys, association)

    def keywords(
        self,
        where: Where,
        versus: Where = None,
        n: int | None = 20,
        *,
        of: str = "words",
        association: str = "simple-maths",
        pos: Keys = None,
        min_frequency: int | None = None,
        min_documents: int | None = None,
    ) -> list[KeywordRow]:
        """The words, terms or collocations most typical of one subcorpus, against another or against the rest."""
        selection = Selection(of, association, n, listed_tags(pos), min_frequency, min_documents)
        with self._sessions.open() as session:
            return keywords(session, conditions(where), conditions(versus), selection)

    def trends(
        self,
        by: str,
        n: int | None = 20,
        *,
        words: Keys = None,
        where: Where = None,
        pos: Keys = None,
        period: str | float | None = None,
        direction: str | None = None,
        min_frequency: int | None = None,
        max_p: float | None = None,
    ) -> Trends:
        """The words that rise or fall most steeply over a date or a number. The list also has its `periods`."""
        asked = [words] if isinstance(words, str) else list(words or ())
        choice = Choice(n, asked, listed_tags(pos), period, direction, min_frequency, max_p)
        with self._sessions.open() as session:
            return trends(session, by, conditions(where), choice)

    def sentence(self, sentence_id: int) -> SentenceGraph:
        """A sentence's `text`, `source` and `meta`, with its `tokens`, `edges` and `canonical_edges`."""
        with self.database.reading() as connection:
            return sentence_graph(connection, sentence_id)
