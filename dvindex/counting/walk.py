"""Finding a batch's paths: by the templates' automaton, or within a window."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, marked, renumber, slices
from dvindex.core.columns import is_in, to_numpy
from dvindex.core.errors import DvindexError, InputError, StoredSentenceError
from dvindex.counting.definition import Counting
from dvindex.counting.graph import Graph
from dvindex.patterns.automaton import Automaton, Symbol, automaton_for, compile_templates
from dvindex.patterns.templates import DOWN, UP
from dvindex.patterns.values import path_value
from dvindex.patterns.walk_sql import walk_query
from dvindex.store.connections import registered, scratch
from dvindex.store.tables import fetch

MAX_PATHS_PER_SENTENCE = 25_000_000
# A tree of n words has under n² paths, and DuckDB's recursion cannot spill, so walks are cut by that bound.
_WALK_BUDGET = 40_000_000
_LONG_SENTENCE = 1_000
_LONG_SENTENCE_BUDGET = 2_000_000


@dataclass
class Paths:
    start: Array
    end: Array
    state: Array  # decides the value: the automaton's state, or a window's offset
    arcs: list[Array] = field(default_factory=list)  # if asked for: last step first, then -1


class WindowWalker:
    """State s is the offset s - window, and a word's distance is its path's length."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.width = graph, graph.counting.window
        self.values = self.values_under(graph.counting)

    def values_under(self, counting: Counting) -> Array:
        distances, scale = np.abs(np.arange(-self.width, self.width + 1)).tolist(), counting.scale
        return np.array([int(path_value(counting.value, each) * scale) if each else 0 for each in distances])

    def paths(self, with_arcs: bool = False) -> Iterator[Paths]:
        graph, batch = self.graph, self.graph.batch
        kept = ~is_in(graph.pos, ["PUNCT", "SPACE"]).take(batch.type) & graph.is_word
        words = np.flatnonzero(kept)
        sentence = np.repeat(np.arange(len(batch.lengths), dtype=np.int32), batch.lengths)[words]
        countable = graph.countable.take(batch.type[words])
        for distance in range(1, min(self.width + 1, len(words))):
            left = np.flatnonzero(
                (sentence[distance:] == sentence[:-distance]) & countable[distance:] & countable[:-distance]
            )
            before, after = words.take(left), words[distance:].take(left)
            yield Paths(before, after, np.full(len(left), self.width + distance))
            yield Paths(after, before, np.full(len(left), self.width - distance))


class TemplateWalker:
    """Arc i is edge i downwards, and arc i + len(edges) is the same edge upwards."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.program = program = compile_templates(graph.counting.templates, graph.counting.value)
        kinds = [(program.steps(DOWN, each), program.steps(UP, each), program.rank(each)) for each in graph.relations]
        relation_class, relation_kinds = _classes(kinds)
        type_tags, tags = graph.tags
        kinds_of_tags = [(program.steps("before", *each), program.steps("after", *each)) for each in tags]
        tag_class, tag_kinds = _classes([(0, 0), *kinds_of_tags])
        type_class = tag_class[1:][type_tags] * ~is_in(graph.pos, ["SPACE"])
        word_class = type_class.take(graph.batch.type)

        self.edges = edges = graph.edges(np.array([bool(down or up) for down, up, _ in kinds]))
        shape = (len(relation_kinds), len(tag_kinds), len(tag_kinds))
        key = (relation_class.take(edges.relation) * shape[1] + word_class.take(edges.head)) * shape[2]
        used, self.edge_class = renumber(key + word_class.take(edges.dependent), int(np.prod(shape)))
        downwards, upwards = [], []
        for relation, head, dependent in zip(*np.unravel_index(used, shape), strict=True):
            down, up, rank = relation_kinds[relation]
            downwards.append(Symbol(tag_kinds[head][0] & down & tag_kinds[dependent][1], rank))
            upwards.append(Symbol(tag_kinds[dependent][0] & up & tag_kinds[head][1], rank))
        symbols = tuple(sorted({*downwards, *upwards}))
        number = {symbol: index for index, symbol in enumerate(symbols)}
        self.class_symbols = [np.array([number[each] for each in side], np.int32) for side in (downwards, upwards)]
        self.automaton: Automaton = automaton_for(program, symbols)
        self.values = self.automaton.values

    def values_under(self, counting: Counting) -> Array:
        if counting.value == self.program.value:
            return self.values
        return self.automaton.values_under(compile_templates(counting.templates, counting.value))

    def _arcs(self, wanted: Array, touching: Array | None = None, end: str = "source") -> dict[str, Array]:
        """The arcs with a wanted symbol, and if asked only those with one end at a marked word."""
        edges, found = self.edges, []
        for upwards, symbols in enumerate(self.class_symbols):
            source, target = (edges.dependent, edges.head) if upwards else (edges.head, edges.dependent)
            chosen = wanted[symbols].take(self.edge_class)
            if touching is not None:
                chosen &= touching.take(source if end == "source" else target)
            edge = np.flatnonzero(chosen)
            found.append(
                (
                    edge + upwards * len(source),
                    source.take(edge),
                    target.take(edge),
                    symbols.take(self.edge_class.take(edge)),
                )
            )
        return dict(
            zip(
                ("arc", "source", "target", "symbol"),
                map(np.concatenate, zip(*found, strict=True)),
                strict=True,
            )
        )

    def paths(self, with_arcs: bool = False) -> Iterator[Paths]:
        if not len(self.edge_class):
            return
        for paths in self._all_paths(with_arcs):
            if self.graph.counting.content_words:
                countable = self.graph.countable.take(self.graph.batch.type)
                kept = countable[paths.start] & countable[paths.end]
                paths = Paths(
                    paths.start[kept], paths.end[kept], paths.state[kept], [each[kept] for each in paths.arcs]
                )
            yield paths

    def _all_paths(self, with_arcs: bool) -> Iterator[Paths]:
        first_state = self.automaton.next[0]
        single = self._arcs((first_state > 0) & (self.values[first_state] > 0))
        yield Paths(
            single["source"],
            single["target"],
            first_state.take(single["symbol"]),
            [single["arc"]] * with_arcs,
        )
        if max(self.automaton.lengths) > 1:
            yield from self._longer_paths(with_arcs)

    def _useful_arcs(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """Leave out arcs that begin no second step, and those that no walk reaches: DuckDB's time goes by rows."""
        automaton, size = self.automaton, len(self.graph.batch)
        first_state, follows = automaton.next[0], automaton.next >= 0
        beginning = np.flatnonzero((first_state > 0) & automaton.goes_on[first_state])
        # Beginnings that allow the same second steps are pruned together.
        allowed = follows.take(first_state.take(beginning), axis=0)
        second_steps, which = np.unique(allowed, axis=0, return_inverse=True)
        if len(second_steps) > 8:
            second_steps, which = np.array([second_steps.any(axis=0)]), which * 0
        later = self._arcs(np.asarray(follows[1:].any(axis=0)))
        firsts = []
        for index, second in enumerate(second_steps):
            sources = marked(size, later["source"].compress(second.take(later["symbol"])))
            firsts.append(self._arcs(marked(len(first_state), beginning[which == index]), sources, "target"))
        first = {name: np.concatenate([each[name] for each in firsts]) for name in later}
        first["state"] = first_state.take(first.pop("symbol"))
        lengths, reached = np.array(automaton.lengths), marked(size, first["target"])
        useful = np.zeros(len(later["arc"]), bool)
        for length in range(1, lengths.max()):
            taken = follows[lengths == length].any(axis=0).take(later["symbol"]) & reached.take(later["source"])
            useful |= taken
            reached = marked(size, later["target"].compress(taken))
        return first, {name: column.compress(useful) for name, column in later.items()}

    def _longer_paths(self, with_arcs: bool) -> Iterator[Paths]:
        first, later = self._useful_arcs()
        query, batch = walk_query(self.automaton, with_arcs), self.graph.batch
        lengths = batch.lengths
        with scratch() as connection:
            for part in slices(np.where(lengths > _LONG_SENTENCE, _WALK_BUDGET + 1, lengths**2), _WALK_BUDGET):
                begin, end = batch.starts[part.start], batch.starts[part.stop]
                alone = lengths[part.start] > _LONG_SENTENCE
                step = _LONG_SENTENCE_BUDGET // (end - begin) if alone else end - begin
                arcs, count = _from_words(later, begin, end), 0
                for start in range(begin, end, step):
                    with registered(
                        connection, first_arcs=_from_words(first, start, min(start + step, end)), arcs=arcs
                    ):
                        columns = [to_numpy(column) for column in fetch(connection, query).columns]
                    count += len(columns[0])
                    if alone and count > MAX_PATHS_PER_SENTENCE:
                        raise self._too_many_paths(part.start)
                    yield Paths(columns[0], columns[1], columns[2], columns[3:])

    def _too_many_paths(self, sentence: int) -> DvindexError:
        batch, words = self.graph.batch, self.graph.batch.lengths[sentence]
        opening = " ".join(batch.types["form"].take(batch.type[batch.starts[sentence] :][: min(words, 8)]).to_pylist())
        row = batch.sentences.slice(sentence, 1).to_pylist()[0]
        cause = (
            f"the sentence that begins {opening!r} has {words:,} words, "
            f"and is over the limit of {MAX_PATHS_PER_SENTENCE:,} paths a sentence"
        )
        return (
            StoredSentenceError(cause, row["sentence_id"])
            if "sentence_id" in row
            else InputError(cause, row.get("line"))
        )


def walker_for(graph: Graph) -> WindowWalker | TemplateWalker:
    return WindowWalker(graph) if graph.counting.window else TemplateWalker(graph)


def _from_words(arcs: dict[str, Array], begin: int, end: int) -> pa.Table:
    kept = (arcs["source"] >= begin) & (arcs["source"] < end)
    return pa.table({name: column.compress(kept).astype(np.int32) for name, column in arcs.items()})


def _classes(kinds: list) -> tuple[Array, list]:
    """Number the distinct values in order of appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(kind, len(numbers)) for kind in kinds], np.int32), list(numbers)
