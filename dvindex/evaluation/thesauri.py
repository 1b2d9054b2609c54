"""Yang & Powers' thesaurus test: how many of a word's neighbours do WordNet and Roget relate to it?"""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from dvindex.api.space import Space
from dvindex.core.errors import DvindexError, notes, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.text import Word, normalise
from dvindex.core.userfiles import read_words
from dvindex.evaluation.counts import corpus_size, frequencies
from dvindex.evaluation.gold import RogetPlaces, read_roget
from dvindex.evaluation.models import Spaces, named_spaces, nearest
from dvindex.evaluation.report import Report, Row
from dvindex.evaluation.statistics import mean, paired_t
from dvindex.evaluation.wordnet import WITH_TAXONOMY, Synset, WordNet, load_wordnet, wordnet_pos
lazy from dvindex.api.index import Index

_SIZES = (20, 30, 40, 50)
_MOST_LINKS = {"NOUN": 4, "VERB": 2}
_PER_MILLION = 100  # their 10,000 tokens in the British National Corpus
_LEVELS = ("sa", "d1", "d2", "d3", "d4")
_FIGURES = (*_LEVELS, "wordnet", "roget_head", "roget", "total", "iaf")
Judged = dict[str, list[Row]]  # for each target, a verdict on each neighbour, the nearest first


class _Judge:
    def __init__(self, wordnet: WordNet, roget: Mapping[tuple[str, str | None], RogetPlaces], pos: str) -> None:
        self.wordnet, self.roget, self.pos = wordnet, roget, pos
        self._above: dict[str, dict[Synset, int]] = {}

    def _ancestors(self, word: str) -> dict[Synset, int]:
        if word not in self._above:
            self._above[word] = {}
            fewest = self._above[word]
            for sense in self.wordnet.senses(word, self.pos):
                for ancestor, links in self.wordnet.ancestors(sense).items():
                    fewest[ancestor] = min(links, fewest.get(ancestor, links))
        return self._above[word]

    def verdicts(self, word: str, neighbours: Iterable[str]) -> list[Row]:
        antonyms, own, most = self.wordnet.antonyms(word, self.pos), self._ancestors(word), _MOST_LINKS[self.pos]
        rows = []
        for neighbour in neighbours:
            theirs = self._ancestors(neighbour)
            links = min((own[sense] + theirs[sense] for sense in own.keys() & theirs.keys()), default=math.inf)
            links = 0 if neighbour in antonyms else links
            row: Row = {name: links == i for i, name in enumerate(_LEVELS[: most + 1])}
            row["wordnet"] = links <= most
            if self.roget:
                a, b = (self.roget.get((term, self.pos)) or self.roget.get((term, None)) for term in (word, neighbour))
                row["roget_head"] = bool(a and b and a.heads & b.heads)
                row["roget"] = row["roget_head"] or bool(a and b and a.sections & b.sections)
            rows.append(row | {"total": row["wordnet"] or row.get("roget", False)})
        return rows


def thesaurus(
    index: Index, spaces: Spaces = None, *,
    roget: StrPath | None = None, pos: str | None = None, words: StrPath | Iterable[str] | None = None,
    targets: int = 100, sizes: Sequence[int] | None = None, seed: int = 0, **weighting: Any,
) -> Report:  # fmt: skip
    """A row of hit rates for each part of speech, number of neighbours and space, and for random neighbours.

    The details are `tests` and `words`.
    """
    tags, sizes = [wordnet_pos(pos)] if pos else WITH_TAXONOMY, sorted(set(sizes or _SIZES))
    places = read_roget(roget) if roget else {}
    listed = None if words is None else [Word.parse(word) for word in read_words(words)]
    named, wordnet = named_spaces(index, spaces, weighting), load_wordnet()
    if not places:
        notes.info(f"Only WordNet is asked. Give {parameter('roget', 'FILE')} to ask Roget's Thesaurus too.")
    report = Report([], tests=[], words=[])
    for tag in tags:
        counts = wordnet.known(frequencies(index, tag), tag)
        chosen = (
            _of_like_frequency(counts, corpus_size(index), targets) if listed is None else _among(listed, counts, tag)
        )
        if not chosen:
            continue
        judge, rng = _Judge(wordnet, places, tag), random.Random(seed)
        models = [(name, _judged(space, judge, chosen, counts, sizes[-1])) for name, space in named.items()]
        # Chance is judged on the words that could have been neighbours.
        lexicons = [space.vectors().lexicon for space in named.values()]
        pool = [word for word in counts if any(lexicon.entries(word, tag) for lexicon in lexicons)]
        most = min(len(pool), sizes[-1] + 1)
        drawn = {word: [other for other in rng.sample(pool, most) if other != word] for word in chosen}
        models.append(("random", {word: judge.verdicts(word, own) for word, own in drawn.items() if own}))
        for size in sizes:
            _summarise(report, {"pos": tag, "neighbours": size}, chosen, models)
    if not report:
        raise DvindexError("No target word is in both WordNet and the corpus. This test needs English text.")
    return report


def _of_like_frequency(counts: Mapping[str, int], tokens: int, n: int) -> list[str]:
    # In a small corpus that rate is a handful of tokens, which make no vector.
    wanted = max(_PER_MILLION * tokens / 1e6, 100)
    return sorted(counts, key=lambda word: abs(math.log(counts[word] / wanted)))[:n]


def _among(listed: Sequence[Word], counts: Mapping[str, int], pos: str) -> list[str]:
    words = dict.fromkeys(normalise(word) for word in listed if word.pos in (None, pos))
    if missing := [word for word in words if word not in counts]:
        notes.warning(f"Left out, as not a {pos.lower()} in both WordNet and the corpus: {some(missing, 10)}.")
    return [word for word in words if word in counts]


def _judged(space: Space, judge: _Judge, words: Sequence[str], among: Iterable[str], n: int) -> Judged:
    judged = {}
    for word, found in nearest(space, words, among, judge.pos, n).items():
        neighbours = [other for other, _ in found]
        judged[word] = [
            verdict | {"iaf": space.shared_contexts(Word(word, judge.pos), Word(neighbour, judge.pos))}
            for neighbour, verdict in zip(neighbours, judge.verdicts(word, neighbours), strict=True)
        ]
    return judged


def _rates(verdicts: Sequence[Row]) -> Row:
    return {name: mean([verdict[name] for verdict in verdicts if name in verdict]) for name in _FIGURES}


def _summarise(report: Report, labels: Row, words: Sequence[str], models: Sequence[tuple[str, Judged]]) -> None:
    by_word: list[tuple[str, list[Row]]] = []
    for name, judged in models:
        kept = {word: judged.get(word, [])[: labels["neighbours"]] for word in words}
        pooled = [verdict for own in kept.values() for verdict in own]
        coverage = {"space": name, "words": len(words), "covered": len(judged), "pairs": len(pooled)}
        report.append(labels | coverage | _rates(pooled))
        by_word.append((name, [labels | {"space": name, "word": word} | _rates(own) for word, own in kept.items()]))
    report.details["words"] += [row for _, rows in by_word[:-1] for row in rows]
    for (first, a), (second, b) in combinations(by_word[:-1], 2):
        row = labels | {"first": first, "second": second}
        for figure in ("wordnet", "total"):
            test = paired_t([rates[figure] for rates in a], [rates[figure] for rates in b])
            row |= {f"{figure}_{name}": value for name, value in test.items()}
        report.details["tests"].append(row)
