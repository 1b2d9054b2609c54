"""Where a word occurs and which edges it has, in the whole corpus or a subcorpus."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dvindex.core.arrays import Array, marked
from dvindex.core.errors import DvindexError, some
from dvindex.core.lexicon import Lexicon, Strings

_SCAN = 1 << 20


class Arcs(NamedTuple):
    """A word's canonical edges in both directions."""

    token: Array
    other_token: Array
    other: Array  # the collocate's number in the lexicon
    heading: Array
    label: Array
    upwards: Array

    def select(self, kept: Array) -> Arcs:
        return Arcs(*(column[kept] for column in self))


def subcorpus_arrays(tokens: dict[str, Array], sentence_ids: Array | None) -> dict[str, Array]:
    """Which sentences belong, and each word's tokens and edges within them."""
    starts, size = tokens["starts"], len(tokens["word_tag"])
    inside = np.ones(len(starts) - 1, bool) if sentence_ids is None else np.isin(tokens["sentence_id"], sentence_ids)
    counts, edges = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for first in range(0, len(inside), 1 << 16):
        bounds = starts[first : first + (1 << 16) + 1]
        kept = np.repeat(inside[first : first + len(bounds) - 1], np.diff(bounds))
        words = tokens["word"][bounds[0] : bounds[-1]]
        counts += np.bincount(words[kept], minlength=size)
        if "head_word" in tokens:
            heads = tokens["head_word"][bounds[0] : bounds[-1]]
            kept &= heads >= 0
            edges += np.bincount(words[kept], minlength=size) + np.bincount(heads[kept], minlength=size)
    return {"inside": inside, "word_tokens": counts, "word_edges": edges}


@dataclass
class Concordance:
    arrays: dict[str, Array]  # those of `build_tokens` and `subcorpus_arrays`
    lexicon: Lexicon
    is_subcorpus: bool

    @cached_property
    def headings(self) -> Strings:
        return Strings(self.arrays, "heading")

    def sentence_of(self, tokens: Array) -> Array:
        return np.searchsorted(self.arrays["starts"], tokens, "right") - 1

    def _scan(self, column: str, words: list[int]) -> Array:
        values, found = self.arrays[column], [np.zeros(0, np.int64)]
        for start in range(0, len(values) if words else 0, _SCAN):
            part = values[start : start + _SCAN]
            found.append(
                start + np.flatnonzero(part == words[0] if len(words) == 1 else np.isin(part, words, kind="sort"))
            )
        tokens = np.concatenate(found)
        return tokens[self.arrays["inside"][self.sentence_of(tokens)]] if self.is_subcorpus else tokens

    def occurrences(self, words: list[int]) -> Array:
        return self._scan("word", words)

    def arcs(self, word: int) -> Arcs:
        arrays = self.arrays
        below, own = self._scan("head_word", [word]), self.occurrences([word])
        own = own[arrays["head_word"].take(own) >= 0]
        dependents = np.concatenate([below, own])
        heads, label = dependents + arrays["head"].take(dependents), arrays["label"].take(dependents)
        upwards = np.arange(len(dependents)) >= len(below)
        token, other_token = np.where(upwards, dependents, heads), np.where(upwards, heads, dependents)
        heading = arrays["heading_of"].ravel().take((label >> 1).astype(np.int64) * 2 + upwards)
        return Arcs(token, other_token, arrays["word"].take(other_token), heading, label, upwards)

    def under(self, arcs: Arcs, relation: str) -> Array:
        """Which arcs have a sketch's heading, or a canonical label with or without its < or >."""
        wanted = relation.strip().lower().replace("…", "...")
        headings = [self.headings[i] for i in range(len(self.headings))]
        if wanted in headings:
            return arcs.heading == headings.index(wanted)
        relations = Strings(self.arrays, "relation")
        labels = [i for i in range(len(relations)) if relations[i] == wanted.lstrip("<>")]
        if not labels:
            own = [headings[i] for i in np.argsort(-np.bincount(arcs.heading))[: len(np.unique(arcs.heading))]]
            raise DvindexError(f"Unknown relation {relation!r}. This word has: {some(own)}.")
        fitting = marked(len(relations), np.array(labels))[arcs.label >> 1]
        return fitting & (arcs.upwards == (wanted[0] == "<")) if wanted[0] in "<>" else fitting
