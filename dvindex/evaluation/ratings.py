"""Correlation with similarity ratings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from dvindex.api.space import Space
from dvindex.core.errors import notes, some
from dvindex.core.files import StrPath
from dvindex.core.lookup import checked_pos
from dvindex.core.text import Word
from dvindex.evaluation import statistics
from dvindex.evaluation.gold import Rating, read_ratings
from dvindex.evaluation.models import Spaces, closeness, named_spaces, rows_of
from dvindex.evaluation.report import Report, Row
lazy from dvindex.api.index import Index

# A file, several, or each file with the part of speech of its bare words.
Gold = StrPath | Iterable[StrPath] | Mapping[StrPath, str | None]


def rating_sets(gold: Gold, pos: str | None) -> dict[str, list[Rating]]:
    """Each file's ratings under its name, or its path where two have one name."""
    if not isinstance(gold, Mapping):
        gold = dict.fromkeys([gold] if isinstance(gold, str | os.PathLike) else gold)
    names = [Path(path).name for path in gold]
    sets = {}
    for name, (path, own) in zip(names, gold.items(), strict=True):
        tag = checked_pos(own or pos)
        sets[name if names.count(name) == 1 else str(path)] = [
            Rating(Word(first, first.pos or tag), Word(second, second.pos or tag), score)
            for first, second, score in read_ratings(path)
        ]
    return sets


def scores_of(space: Space, ratings: Sequence[Rating]) -> list[float | None]:
    vectors = space.vectors()
    return [closeness(vectors, first, second) for first, second, _ in ratings]


def similarity(
    index: Index, gold: Gold, spaces: Spaces = None, *,
    pos: str | None = None, common: bool = False, seed: int = 0, **weighting: Any,
) -> Report:  # fmt: skip
    """A row for each gold file and space. The details are `tests`, `regression` and `pairs`.

    With `common`, only the pairs that every space covers count.
    """
    sets, named = rating_sets(gold, pos), named_spaces(index, spaces, weighting)
    report = Report([], tests=[], regression=[], pairs=[])
    for title, ratings in sets.items():
        human = [rating.score for rating in ratings]
        scores = {name: scores_of(space, ratings) for name, space in named.items()}
        if common:
            shared = [None not in pair_scores for pair_scores in zip(*scores.values(), strict=True)]
            scores = {
                name: [score if kept else None for score, kept in zip(own, shared, strict=True)]
                for name, own in scores.items()
            }
        for name, space in named.items():
            labels: Row = {"gold": title, "space": name}
            scored = list(zip(ratings, scores[name], strict=True))
            iaf = [space.shared_contexts(*rating[:2]) for rating, score in scored if score is not None]
            figures = statistics.correlations(human, scores[name], seed=seed)
            report.append(labels | figures | {"iaf": statistics.mean(iaf)})
            report.details["pairs"] += [
                labels | {"word1": str(first), "word2": str(second), "rating": rating, "score": score}
                for (first, second, rating), score in scored
            ]
            _explain_gaps(space, report[-1], [rating for rating, score in scored if score is None])
        report.details["tests"] += [
            {"gold": title, "first": a, "second": b} | _difference(human, scores[a], scores[b], seed)
            for a, b in combinations(scores, 2)
        ]
        if len(scores) > 1:
            fitted = statistics.regression(human, scores)
            report.details["regression"] += [{"gold": title} | row for row in fitted]
            if not fitted:
                notes.info(f"{title}: no regression, since the pairs are too few or the spaces too alike.")
    return report


def _explain_gaps(space: Space, row: Row, missed: Sequence[Rating]) -> None:
    vectors, place = space.vectors(), f"{row['gold']}, {row['space']}"
    words = dict.fromkeys(word.label for rating in missed for word in rating[:2] if not rows_of(vectors, word))
    if words:
        notes.info(f"{place}: unknown, too rare or with no context: {some(words, 6)}.")
    if row["pearson"] is None:
        notes.warning(f"{place}: a correlation needs three covered pairs whose ratings and scores vary.")


def _difference(gold: statistics.Scores, first: statistics.Scores, second: statistics.Scores, seed: int) -> Row:
    pearson = statistics.pearson_t(gold, first, second)
    spearman = statistics.paired_bootstrap((gold, first, second), seed=seed)
    return {
        "covered": spearman["covered"],
        "pearson_difference": pearson["difference"],
        "t": pearson["t"],
        "pearson_p": pearson["p"],
        "spearman_difference": spearman["difference"],
        "low": spearman["low"],
        "high": spearman["high"],
        "spearman_p": spearman["p"],
    }
