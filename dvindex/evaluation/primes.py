"""Semantic priming: is a target closer to its related prime than to unrelated ones?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dvindex.core.errors import DvindexError, notes, parameter
from dvindex.core.files import StrPath
from dvindex.core.text import Word
from dvindex.evaluation.gold import PrimingItem, read_priming
from dvindex.evaluation.models import Spaces, named_spaces, orientation, rows_of
from dvindex.evaluation.report import Report, Row
from dvindex.evaluation.statistics import mean, mixed_anova, paired_t
from dvindex.vectors.search import Vectors
lazy from dvindex.api.index import Index

_ANOVA = ("df", "df_error", "mse", "f", "p", "eta_squared")


def priming(
    index: Index, items: StrPath, spaces: Spaces = None, *,
    pos: str | None = None, min_frequency: int = 100, **weighting: Any,
) -> Report:  # fmt: skip
    """A row for each space, with the Prime effect. The details are `anova`, `relations` and `items`."""
    listed = read_priming(items)
    report = Report([], anova=[], relations=[], items=[])
    for name, space in named_spaces(index, spaces, weighting).items():
        vectors, label = space.vectors(), {"space": name}
        scored, sign = _scored(vectors, listed, pos, min_frequency), orientation(vectors)
        kept = [row for row in scored if row["related"] is not None]
        columns = ([row[key] for row in kept] for key in ("relation", "related", "unrelated"))
        anova = mixed_anova(*columns) if kept else []
        prime = {key: anova[0][key] if anova else None for key in _ANOVA}
        report.append(label | _means(scored, sign) | prime)
        report.details["anova"] += [label | row for row in anova if row["df"]]
        report.details["items"] += [label | row for row in scored]
        for relation in dict.fromkeys(row["relation"] for row in scored):
            own = [row for row in scored if row["relation"] == relation]
            test = paired_t([row["related"] for row in own], [row["unrelated"] for row in own])
            figures = _means(own, sign) | {"t": None if test["t"] is None else sign * test["t"], "p": test["p"]}
            report.details["relations"].append({"relation": relation} | label | figures)
    if not any(row["covered"] for row in report):
        raise DvindexError(
            f"None of the {len(listed):,} items can be scored. Its words must be in the space, with "
            f"{min_frequency:,} tokens each (see {parameter('min_frequency')}), and it needs an unrelated prime or "
            "another item of its relation."
        )
    if any(row["covered"] < row["items"] for row in report):
        notes.info(
            f"An item is left out if a word is unknown or too rare ({parameter('min_frequency', min_frequency)}), "
            "if its two words are one lemma, or if it has no prime to compare with."
        )
    report.details["relations"].sort(key=lambda row: (-row["items"], row["relation"]))
    return report


def _means(scored: Sequence[Row], sign: int) -> Row:
    """The means are in the space's own measure. The effect is positive if related primes are closer."""
    kept = [row for row in scored if row["related"] is not None]
    return (
        {"items": len(scored), "covered": len(kept)}
        | {key: mean([row[key] for row in kept]) for key in ("related", "unrelated")}
        | {"effect": mean([sign * (row["related"] - row["unrelated"]) for row in kept])}
    )


def _scored(vectors: Vectors, items: Sequence[PrimingItem], pos: str | None, least: int) -> list[Row]:
    def row_of(word: Word) -> int | None:
        # Each word is looked up alone, so that a target has one vector in both conditions.
        rows = rows_of(vectors, word, pos=pos)
        return rows[0] if rows and vectors.lexicon.tokens[rows[0]] >= least else None

    pairs = [(row_of(item.target), row_of(item.prime)) for item in items]
    # "Gone" and "going" are one lemma, whose perfect score with itself would swamp the variance.
    pairs = [(target, None if prime == target else prime) for target, prime in pairs]
    primes: dict[str, set[int]] = {item.relation: set() for item in items}
    for item, (target, prime) in zip(items, pairs, strict=True):
        if target is not None and prime is not None:
            primes[item.relation].add(prime)

    def unrelated(item: PrimingItem, target: int, prime: int) -> float | None:
        search = vectors.search
        if item.unrelated:
            given = row_of(item.unrelated)
            return None if given is None else search.score(target, given)
        others = np.array(sorted(primes[item.relation] - {target, prime}))
        if not len(others):
            return None
        return float(search.exact(np.array([target]), others, search.scores(target)[others]).mean())

    rows = []
    for item, (target, prime) in zip(items, pairs, strict=True):
        row: Row = {"target": str(item.target), "prime": str(item.prime), "relation": item.relation}
        row |= {"related": None, "unrelated": None}
        if target is not None and prime is not None and (other := unrelated(item, target, prime)) is not None:
            row |= {"related": vectors.search.score(target, prime), "unrelated": other}
        rows.append(row)
    return rows
