"""Basis mappings: from a path to the relation and the context that make its column."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, renumber
from dvindex.core.columns import encode, group, join, strings
from dvindex.counting.graph import Graph
from dvindex.counting.walk import Paths, TemplateWalker, WindowWalker
from dvindex.patterns.templates import DOWN, UP


def word_terms(graph: Graph) -> tuple[pa.Table, Array, Array]:
    """A table of terms, and each type's row in it as a target and as a context."""
    counting = graph.counting
    codes, words = encode(graph.spellings)
    tag_codes, tags = encode(graph.pos)
    # A term is a word and a tag, either of which may be the empty one at the end.
    words, tags = (pa.concat_arrays([each, strings([""])]) for each in (words, tags))
    bare = codes.astype(np.int64) * len(tags) + len(tags) - 1
    tagged = bare - (len(tags) - 1) + tag_codes
    target = tagged if counting.targets == "lemma-pos" else bare
    if counting.basis in ("pos", "relation"):
        context = np.full(len(codes), len(words) * len(tags) - 1)
        if counting.basis == "pos":
            context = (len(words) + tag_codes.astype(np.int64)) * len(tags) + len(tags) - 1
            words = pa.concat_arrays([words, tags])
    else:
        context = tagged if counting.basis == "word-pos" else bare
    used, places = renumber(np.concatenate([target, context]), len(words) * len(tags))
    terms = pa.table({"word": words.take(used // len(tags)), "pos": tags.take(used % len(tags))})
    return terms, places[: len(codes)], places[len(codes) :]


def relation_terms(walker: WindowWalker | TemplateWalker, paths: Paths) -> tuple[Array, pa.Array]:
    """Each path's relation, as a code into texts such as `<nsubj,>obj:`."""
    basis = walker.graph.counting.basis
    end = "" if basis == "relation" else ":"
    if isinstance(walker, WindowWalker):
        offsets = range(-walker.width, walker.width + 1)
        return paths.state, strings([f"{UP if each < 0 else DOWN}{abs(each)}{end}" for each in offsets])
    graph, edges = walker.graph, walker.edges
    # Tables with a last entry for -1, which is no arc.
    label = np.concatenate([edges.relation, edges.relation + len(graph.relations), [2 * len(graph.relations)]])
    labels = [direction + relation for direction in (DOWN, UP) for relation in graph.relations]
    steps = [label.take(arcs) for arcs in paths.arcs[::-1]]
    tags = []
    if basis == "path-word":
        tag, tag_names = encode(graph.pos)
        ends = np.concatenate([edges.dependent, edges.head])
        reached = np.append(tag.take(graph.batch.type.take(ends)), [len(tag_names)])
        tags = [reached.take(arcs) for arcs in paths.arcs[::-1]]
    groups = [winner.group if winner and basis != "path-word" else None for winner in walker.automaton.winners]
    group_code, group_names = encode(strings(groups))
    codes, example = group([*steps, *tags, group_code.take(paths.state)])

    text = pa.repeat("", len(example))
    for index, step in enumerate(steps):
        text = join(text, strings([f",{each}" for each in labels] + [""]).take(step[example]))
        if tags:
            text = join(text, pa.concat_arrays([join(":", tag_names), strings([""])]).take(tags[index][example]))
    text = pc.utf8_slice_codeunits(text, 1)
    grouped = join(pc.utf8_slice_codeunits(text, 0, 1), group_names.take(group_code[paths.state[example]]))
    return codes, join(pc.coalesce(grouped, text), end)
