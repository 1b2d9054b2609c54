"""McCarthy and others' ranking of a word's senses by its neighbours."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dvindex.api.space import Space
from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, notes
from dvindex.core.text import Word, normalise
from dvindex.evaluation.counts import frequencies
from dvindex.evaluation.models import Spaces, named_spaces, nearest
from dvindex.evaluation.report import Report
from dvindex.evaluation.taxonomy import Taxonomy
from dvindex.evaluation.wordnet import load_wordnet, wordnet_pos
lazy from dvindex.api.index import Index

DIGITS = 9  # scores that agree this far are ties
_EVIDENCE = 3


def votes(space: Space, taxonomy: Taxonomy, words: Iterable[str], n: int) -> Iterator[tuple[str, list[str], Array]]:
    """Equation 17 before its sum: each word, its neighbours, and what each (columns) gives each sense."""
    is_distance = space.is_distance
    for word, found in nearest(space, words, taxonomy.counts, taxonomy.pos, n).items():
        neighbours, scores = [other for other, _ in found], np.array([score for _, score in found])
        weights = 1 / (1 + scores.clip(0)) if is_distance else scores.clip(0)
        semantic = taxonomy.similarities(word, neighbours)
        yield word, neighbours, weights * semantic / semantic.sum(axis=0)


def rank_senses(
    index: Index, word: str, spaces: Spaces = None, *,
    pos: str = "NOUN", neighbours: int = 50, n: int | None = None, **weighting: Any,
) -> Report:  # fmt: skip
    """For each space the word's senses, the most prevalent first, with the neighbours that favour each."""
    pos = wordnet_pos(Word.parse(word).pos or pos)
    named = named_spaces(index, spaces, weighting)
    lemmas = {name: normalise(space.lookup(word, pos=pos, quiet=False)[0]) for name, space in named.items()}
    taxonomy = Taxonomy(load_wordnet(), frequencies(index, pos), pos)
    report = Report([])
    for name, lemma in lemmas.items():
        if lemma not in taxonomy.senses:
            raise DvindexError(f"{lemma!r} is not a {pos.lower()} in both WordNet and the corpus.")
        found = next(votes(named[name], taxonomy, [lemma], neighbours), None)
        if found is None or not found[2].any():
            raise DvindexError(f"In the space {name!r}, {lemma!r} has no neighbours that WordNet knows.")
        _, voters, cast = found
        notes.info(f"{name}: {len(voters)} neighbours of {lemma}/{pos} that WordNet knows have voted.")
        scores, favour = cast.sum(axis=1).round(DIGITS), (cast - cast.mean(axis=0)).round(DIGITS)
        for i in np.argsort(-scores, kind="stable")[:n].tolist():
            sense = taxonomy.senses[lemma][i]
            keenest = np.argsort(-favour[i], kind="stable")
            keenest = keenest[(cast.argmax(axis=0) == i)[keenest]]
            report.append(
                {
                    "space": name,
                    "word": lemma,
                    "rank": int((scores > scores[i]).sum()) + 1,
                    "sense": sense.name(),
                    "number": i + 1,
                    "score": float(scores[i]),
                    "share": float(scores[i] / cast.sum()),
                    "neighbours": len(voters),
                    "evidence": ", ".join(voters[voter] for voter in keenest[:_EVIDENCE]),
                    "definition": sense.definition(),
                }
            )
    return report
