"""The rewrite of any scheme's parse into the one canonical graph."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array
from dvindex.core.batch import Batch
from dvindex.core.columns import coded, flat, group, is_in, normalised, strings
from dvindex.core.parse import Parse
from dvindex.core.text import UNIVERSAL_TAGS
from dvindex.grammar.implied import Arguments, implied_arguments
from dvindex.grammar.language import Language
from dvindex.grammar.lemmas import phrasal_verbs
from dvindex.grammar.prepositions import Labels, full_labels
from dvindex.grammar.scheme import UNKNOWN, Scheme
from dvindex.grammar.tree import Tree

# A link's yes-or-no columns, as the bits of one number.
_PASSIVE, _SPACE_AFTER, _IMPLIED, _REPLACED = 1, 2, 4, 8


def canonical_batch(parse: Parse, scheme: Scheme, language: Language) -> Batch:
    tree = Tree(parse, scheme, language)
    if scheme.name != UNKNOWN:
        tree.rewrite()
    labels = full_labels(tree)
    implied, pronouns = implied_arguments(tree, labels.code)
    links, link = _links(tree, labels, pronouns)
    more, more_link, more_words = _more_links(tree, labels, implied)
    return Batch(
        *_types(tree),
        pa.concat_tables([links, more]).unify_dictionaries().combine_chunks(),
        link,
        parse.starts,
        parse.sentences(),
        more_words,
        more_link + len(links),
    )


def _types(tree: Tree) -> tuple[pa.Table, Array]:
    """The file's types, and a new one for each that has another tag or a particle in this graph."""
    labeller, given = tree.labeller, tree.parse.type
    count = len(labeller.lemmas)
    differs = tree.pos != tree.given_pos
    differs[tree.phrasal_verbs] = True
    changed = np.flatnonzero(differs)
    particle = np.full(len(changed), count)
    particle[np.searchsorted(changed, tree.phrasal_verbs)] = given[tree.particles]
    codes, chosen = group([given[changed], particle, tree.pos[changed]])
    example, particle = changed[chosen], particle[chosen]
    type_ = given.astype(np.int32)
    type_[changed] = count + codes
    origin = np.concatenate([np.arange(count), given[example]])
    tags, none = strings(UNIVERSAL_TAGS), strings([""])
    joined = np.flatnonzero(particle < count)
    phrasal = np.zeros(len(origin), np.int32)
    phrasal[count + joined] = 1 + np.arange(len(joined))
    is_cleaned = pc.not_equal(labeller.bases, labeller.lemmas).to_numpy(zero_copy_only=False)
    columns = {
        "pos": coded(labeller.type_pos[origin], tags),
        "canonical_pos": coded(np.concatenate([labeller.type_pos, tree.pos[example]]), tags),
        "base": coded(
            (is_cleaned.cumsum() * is_cleaned)[origin], pa.concat_arrays([none, labeller.bases.filter(is_cleaned)])
        ),
        "phrasal": coded(phrasal, pa.concat_arrays([none, _phrasal(tree, given[example[joined]], particle[joined])])),
        "dotless": pa.array(labeller.dotless[origin]),
    }
    table = tree.parse.types.set_column(1, "lemma", labeller.lemmas).take(origin)
    for name, column in columns.items():
        table = table.append_column(name, column)
    return table, type_


def _phrasal(tree: Tree, verb_types: Array, particle_types: Array) -> pa.Array:
    labeller, forms = tree.labeller, flat(tree.parse.types["form"])
    particles = normalised(labeller.bases.take(particle_types))
    styles = np.where(labeller.prefixes[particle_types], "prefix", tree.language.particles).tolist()
    return phrasal_verbs(labeller.bases.take(verb_types), forms.take(verb_types), particles, styles)


def _links(tree: Tree, labels: Labels, pronouns: Array) -> tuple[pa.Table, Array]:
    """The distinct links, and each word's place among them."""
    parse = tree.parse
    head, canonical_head = (
        np.subtract(heads, tree.number, dtype=np.int16, casting="unsafe") for heads in (parse.head, tree.head)
    )
    flags = tree.passive.view(np.int8) * _PASSIVE + parse.space_after.view(np.int8) * _SPACE_AFTER
    flags[pronouns] |= _REPLACED
    relation = coded(parse.relation, strings(parse.relations))
    return _distinct_links(relation, head, labels, canonical_head, flags, parse.multiword)


def _more_links(tree: Tree, labels: Labels, implied: Arguments) -> tuple[pa.Table, Array, Array]:
    """The same for edges beyond one head a word, and their dependents: `prep`, implied, then the parse's own."""
    more, prepositions = tree.parse.more_edges, tree.prepositions
    dependents = np.concatenate([prepositions, implied.dependent, more.dependent])
    sizes = len(prepositions), len(implied.head), len(more.head)
    before, prep = (sizes[0] + sizes[1], 0), len(labels.names)
    relation = coded(np.pad(more.relation + 1, before), strings(["", *tree.parse.relations]))
    head = np.pad(more.head - more.dependent, before).astype(np.int16)
    canonical_head = np.concatenate([tree.head[tree.phrases], implied.head, more.dependent]) - dependents
    labels = Labels(
        np.concatenate([np.full(sizes[0], prep), implied.label, np.full(sizes[2], prep + 1)]),
        pa.concat_arrays([labels.names, strings(["prep", ""])]),
        np.pad(labels.by_case, (0, 2)),
    )
    flags = np.pad(implied.passive * _PASSIVE + _IMPLIED, sizes[::2]) + _SPACE_AFTER
    return *_distinct_links(relation, head, labels, canonical_head.astype(np.int16), flags, None), dependents


def _distinct_links(
    relation: pa.Array, head: Array, labels: Labels, canonical_head: Array, flags: Array, multiword: pa.Array | None
) -> tuple[pa.Table, Array]:
    columns = [labels.code, relation.indices, flags, head, canonical_head]
    link, example = group(columns if multiword is None else [*columns, multiword])
    code, flags, canonical_head = labels.code[example], flags[example], canonical_head[example]
    is_collocation = ~is_in(labels.names, ["punct", "prt", "prep"])[code]
    table = {
        "relation": relation.take(example),
        "head": head[example],
        "canonical": coded(code, labels.names),
        "canonical_head": canonical_head,
        "by_case": labels.by_case[code],
        "passive": flags & _PASSIVE > 0,
        "implied": flags & _IMPLIED > 0,
        "in_sketch": (canonical_head != 0) & is_collocation & (flags & _REPLACED == 0),
        "space_after": flags & _SPACE_AFTER > 0,
        "multiword": coded(np.zeros(len(example)), strings([""])) if multiword is None else multiword.take(example),
    }
    return pa.table(table), link
