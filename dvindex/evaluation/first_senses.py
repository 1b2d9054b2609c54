"""The top-ranked sense of each polysemous noun, scored on SemCor."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from dvindex.api.space import Space
from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, UsageError, notes, parameter
from dvindex.evaluation.counts import frequencies
from dvindex.evaluation.models import Spaces, named_spaces
from dvindex.evaluation.prevalence import DIGITS, votes
from dvindex.evaluation.report import Report, Row
from dvindex.evaluation.statistics import against_chance, chi_squared, ratio
from dvindex.evaluation.taxonomy import Taxonomy
from dvindex.evaluation.wordnet import load_wordnet, semcor_nouns
lazy from dvindex.api.index import Index

CURVE = (0.05, 0.1, 0.25, 0.5)
_BANDS = {
    "<50": (0, 50), "50-199": (50, 200), "200-999": (200, 1000), "1000-4999": (1000, 5000), "5000+": (5000, np.inf),
}  # fmt: skip
_LEAST_IN_SEMCOR = 3


class _Marks(NamedTuple):
    """For each noun: whether it was ranked, its credit as a type, its right tokens, and the sense chosen."""

    covered: Array
    types: Array
    tokens: Array
    chosen: list[str | None]


class _Test:
    """The nouns, and how often SemCor has each of their senses."""

    def __init__(self, index: Index, min_frequency: int) -> None:
        semcor = semcor_nouns()
        self.taxonomy = taxonomy = Taxonomy(load_wordnet(), frequencies(index, "NOUN"), "NOUN")
        self.gold = {
            word: np.array([semcor[word][sense] for sense in own])
            for word, own in taxonomy.senses.items()
            if len(own) > 1 and word in semcor and semcor[word].total() >= _LEAST_IN_SEMCOR
            if taxonomy.counts[word] >= min_frequency
        }
        if not self.gold:
            raise DvindexError(
                f"No polysemous noun of SemCor has {min_frequency:,} tokens in the corpus. "
                f"This test needs English text; for a small corpus, lower {parameter('min_frequency')}."
            )
        self.frequency = np.array([taxonomy.counts[word] for word in self.gold])
        self.ambiguity = np.array([len(counts) for counts in self.gold.values()])
        self.tokens = np.array([counts.sum() for counts in self.gold.values()])
        self.has_first = np.array([(counts == counts.max()).sum() == 1 for counts in self.gold.values()])

    def mark(self, scores: dict[str, Array]) -> _Marks:
        """Tied senses share the credit: WordNet's order comes from SemCor, so it must not break ties."""
        types, tokens, chosen = [], [], []
        for word, gold in self.gold.items():
            own = scores.get(word, np.zeros(len(gold)))
            best = own == own.max()
            types.append(best[gold.argmax()] / best.sum())
            tokens.append(gold[best].mean())
            chosen.append(self.taxonomy.senses[word][best.argmax()].name() if best.sum() == 1 else None)
        covered = np.array([word in scores for word in self.gold])
        return _Marks(covered, np.where(self.has_first, types, 0), np.array(tokens), chosen)

    def run(self, space: Space, neighbours: int) -> _Marks:
        cast = votes(space, self.taxonomy, self.gold, neighbours)
        return self.mark({word: given.sum(axis=1).round(DIGITS) for word, _, given in cast})

    def accuracy(self, marks: _Marks, kept: Array | slice = slice(None)) -> Row:
        """Equations 21 and 23, which for a guess are 22 and 24."""
        return {
            "words": len(self.tokens[kept]),
            "covered": int(marks.covered[kept].sum()),
            "types": int(self.has_first[kept].sum()),
            "tokens": int(self.tokens[kept].sum()),
            "type_accuracy": ratio(marks.types[kept].sum(), self.has_first[kept].sum()),
            "token_accuracy": ratio(marks.tokens[kept].sum(), self.tokens[kept].sum()),
        }

    def significance(self, test: Any, first: _Marks, second: _Marks) -> Row:
        by_type = test(first.types.sum(), second.types.sum(), self.has_first.sum())
        by_token = test(first.tokens.sum(), second.tokens.sum(), self.tokens.sum())
        return {f"type_{k}": v for k, v in by_type.items()} | {f"token_{k}": v for k, v in by_token.items()}


def senses(
    index: Index, spaces: Spaces = None, *,
    neighbours: int = 50, min_frequency: int = 10, samples: Sequence[float] = (), seed: int = 0,
    **weighting: Any,
) -> Report:  # fmt: skip
    """A row for each space, then for random and the upper bound.

    The details are `tests`, `bands`, `words`, and `curve` for `samples` of the sentences such as CURVE.
    """
    if not all(0 < share <= 1 for share in samples):
        raise UsageError("A sample is a share of the sentences: above 0 and at most 1.")
    named, test = named_spaces(index, spaces, weighting), _Test(index, min_frequency)
    marks = {name: test.run(space, neighbours) for name, space in named.items()}
    guess = test.mark({word: np.zeros(len(gold)) for word, gold in test.gold.items()})
    bound = test.mark(test.gold)
    rows = [
        {"space": name} | test.accuracy(own) | test.significance(against_chance, own, guess)
        for name, own in marks.items()
    ]
    for name, own in (("random", guess), ("upper bound", bound)):
        rows.append(dict.fromkeys(rows[0]) | {"space": name} | test.accuracy(own))
    tests = [
        {"first": a, "second": b}
        | test.significance(chi_squared, marks[a], marks[b])
        | {"overlap": ratio(int(((marks[a].types == 1) & (marks[b].types == 1)).sum()), test.has_first.sum())}
        for a, b in combinations(marks, 2)
    ]
    words = [
        {"space": name, "word": word, "frequency": int(test.frequency[i]), "senses": int(test.ambiguity[i])}
        | {"tokens": int(test.tokens[i]), "semcor": bound.chosen[i], "chosen": own.chosen[i]}
        for name, own in marks.items()
        for i, word in enumerate(test.gold)
    ]
    curve = []
    for share in sorted({*samples, 1.0}) if samples else ():
        points = list(marks.values())
        if share < 1:
            notes.info(f"Counting {share * 100:g}% of the sentences.")
            definitions = [space.definition for space in named.values()]
            points = [
                test.run(space, neighbours) for space in index.temporary_spaces(definitions, sample=share, seed=seed)
            ]
        curve += [
            {"sample": share, "space": name} | test.accuracy(own) for name, own in zip(named, points, strict=True)
        ]
    return Report(rows, tests=tests, bands=_bands(test, marks), curve=curve, words=words)


def _bands(test: _Test, marks: dict[str, _Marks]) -> list[Row]:
    rows = []
    for band, (low, high) in _BANDS.items():
        kept = (low <= test.frequency) & (test.frequency < high)
        rows += [
            {"band": band, "space": name, "ambiguity": float(test.ambiguity[kept].mean())} | test.accuracy(own, kept)
            for name, own in marks.items()
            if kept.any()
        ]
    return rows
