"""Jiang and Conrath's similarity between WordNet senses, many at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from dvindex.core.arrays import Array, offsets
from dvindex.evaluation.wordnet import WordNet

_LEAST_DISTANCE = 1e-12  # a sense is infinitely similar to itself, and shares must stay finite


class Taxonomy:
    """The senses of a corpus's nouns or verbs, with information content counted from that corpus.

    As in NLTK, a word's count is divided among its senses and passed up, and then each sense gets 1 more.
    """

    def __init__(self, wordnet: WordNet, counts: Mapping[str, int], pos: str) -> None:
        self.pos, self.counts = pos, wordnet.known(counts, pos)
        self.senses = {word: wordnet.senses(word, pos) for word in self.counts}
        listed = dict.fromkeys(sense for own in self.senses.values() for sense in own)
        number = {sense: i for i, sense in enumerate(listed)}
        self._numbers = {word: np.array([number[sense] for sense in own]) for word, own in self.senses.items()}
        chains = [[number.setdefault(above, len(number)) for above in wordnet.ancestors(sense)] for sense in listed]
        # Rows are padded with the last number, a root above everything, which has no information.
        self._ancestors = np.full((len(chains), max(map(len, chains), default=0) + 1), len(number), np.int32)
        for row, chain in zip(self._ancestors, chains, strict=True):
            row[: len(chain)] = chain
        own = np.zeros(len(chains))
        for word, numbers in self._numbers.items():
            own[numbers] += self.counts[word] / len(numbers)
        below = np.bincount(self._ancestors.ravel(), own.repeat(self._ancestors.shape[1]), len(number) + 1)
        self._information = np.append(-np.log((below[:-1] + 1) / (own.sum() + 1)), 0)

    def similarities(self, word: str, others: Sequence[str]) -> Array:
        """Equations 18 to 20: each sense of the word (rows) with the closest sense of each other word."""
        groups = [self._numbers[other] for other in others]
        theirs, information = np.concatenate(groups), self._information
        above, rows = self._ancestors[theirs], []
        for sense in self._numbers[word]:
            shared = np.zeros(len(information))
            shared[self._ancestors[sense]] = information[self._ancestors[sense]]
            rows.append(information[sense] + information[theirs] - 2 * shared.take(above).max(axis=1))
        starts = offsets(np.array([len(group) for group in groups]))[:-1]
        return 1 / np.maximum(np.minimum.reduceat(np.array(rows), starts, axis=1), _LEAST_DISTANCE)
