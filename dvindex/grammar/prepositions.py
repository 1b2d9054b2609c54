"""The labels of obliques and noun attributes: a preposition with all its words, or the case that does its work."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, renumber, run_starts
from dvindex.core.columns import encode, flat, join, normalised, strings, to_numpy
from dvindex.grammar.rules import LABEL, POS, among
from dvindex.grammar.scheme import LABELS
from dvindex.grammar.tree import Tree


class Labels(NamedTuple):
    """Every word's canonical label, as a code into `names`."""

    code: Array
    names: pa.Array
    by_case: Array  # for each name


def full_labels(tree: Tree) -> Labels:
    labeller, type_ = tree.labeller, tree.parse.type
    bare = tree.labelled("obl nmod")
    bare = bare.compress(~marked(tree.size, tree.phrases).take(bare))
    kinds = [(tree.phrases, *_prepositions(tree), False)]
    if labeller.postpositions is not None:
        attached = bare[to_numpy(pc.not_equal(labeller.postpositions, ""))[type_[bare]]]
        kinds.append((attached, *encode(labeller.postpositions.take(type_[attached])), False))
    case, cases = labeller.feature("Case")
    wanted = np.array([name in tree.language.cases.split() for name in cases])
    inflected = bare[wanted[case[type_[bare]]]]
    kinds.append((inflected, case[type_[inflected]], pc.utf8_lower(strings(cases)), True))
    code, names, by_case = tree.label.astype(np.int32), [strings(LABELS)], [False] * len(LABELS)
    for words, which, texts, is_case in kinds:
        code[words] = len(by_case) + which + len(texts) * (tree.label[words] == LABEL["nmod"])
        names += [join("obl:", texts), join("nmod:", texts)]
        by_case += [is_case] * 2 * len(texts)
    return Labels(code, pa.concat_arrays(names), np.array(by_case))


def _prepositions(tree: Tree) -> tuple[Array, pa.Array]:
    """Each phrase's preposition, as a code into their texts."""
    style, type_ = tree.language.spelt_prepositions, tree.parse.type
    further, fixed = (
        tree.markers.compress(~marked(tree.size, tree.prepositions).take(tree.markers)),
        tree.labelled("fixed"),
    )
    fixed = fixed[marked(tree.size, tree.markers)[tree.head[fixed]] & (tree.pos[fixed] != POS["PUNCT"])]
    words, phrases = np.concatenate([further, fixed]), tree.head[np.concatenate([further, tree.head[fixed]])]
    places = np.flatnonzero(marked(tree.size, phrases).take(tree.phrases))
    places = places[np.argsort(tree.phrases[places])]
    belongs = np.isin(phrases, tree.phrases[places])
    words = np.concatenate([words[belongs], tree.prepositions[places]])
    phrases = np.concatenate([phrases[belongs], tree.phrases[places]])
    order = np.lexsort((words, phrases))
    parts = _spellings(tree, type_[words[order]], always_spelt=style != "none")
    bounds = np.append(run_starts(phrases[order]), len(order)).astype(np.int32)
    compounds = pc.binary_join(pa.ListArray.from_arrays(bounds, parts), "_")
    used, which = renumber(type_.take(tree.prepositions), len(tree.parse.types))
    which[places] = len(used) + np.arange(len(places))
    texts = pa.concat_arrays([_spellings(tree, used, always_spelt=style == "all"), compounds])
    codes, texts = encode(pc.replace_substring(texts, " ", "_"))
    return codes[which], texts


def _spellings(tree: Tree, types: Array, always_spelt: bool) -> pa.Array:
    """A participle or a noun stands as it is spelled, or "according to" would be "accord to"."""
    labeller = tree.labeller
    spelt = always_spelt | among(POS, "VERB AUX NOUN PROPN ADJ")[labeller.type_pos[types]]
    spelt |= labeller.types_with("tag", "VB* VV*")[types]
    words = pc.if_else(spelt, flat(tree.parse.types["form"]).take(types), labeller.bases.take(types))
    return normalised(words, dotless=labeller.dotless[types])
