"""Correlations and tests over plain lists. None in a list is a missing score; None in a result, undefined."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from scipy import stats

from dvindex.core.arrays import Array
from dvindex.core.errors import check_choice
from dvindex.evaluation.report import Row

Scores = Sequence[float | None]
RESAMPLES = 2_000
_BATCH = 100  # resamples held in memory at once
_ROUNDING = 1e-12


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def mean(values: Sequence[float]) -> float | None:
    return ratio(sum(values), len(values))


def complete(*lists: Scores) -> Array:
    """The lists as rows of an array, without the items that any of them lacks."""
    values = np.array(lists, float)
    return values[:, np.isfinite(values).all(axis=0)]


@contextmanager
def _quietly() -> Iterator[None]:
    """Constant input gives NaN and a warning. We report None."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def _correlate(values: Array, method: str) -> Array:
    """The first row with each other row, along the last axis."""
    if method == "spearman":
        values = stats.rankdata(values, axis=-1)
    with _quietly():
        return np.array([stats.pearsonr(values[0], other, axis=-1).statistic for other in values[1:]])


def _resampled(values: Array, method: str, rng: np.random.Generator) -> Array:
    size = values.shape[1]
    draws = (rng.integers(size, size=(_BATCH, size)) for _ in range(RESAMPLES // _BATCH))
    return np.concatenate([_correlate(values[:, draw], method) for draw in draws], axis=-1)


def _interval(resampled: Array) -> tuple[float | None, float | None]:
    with _quietly():
        low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return finite(low), finite(high)


def correlations(gold: Scores, scores: Scores, *, seed: int = 0) -> Row:
    """Coverage, Pearson's r with Fisher's 95% interval, and Spearman's rho with a bootstrap interval."""
    values = complete(gold, scores)
    names = [method + end for method in ("pearson", "spearman") for end in ("", "_low", "_high")]
    row: Row = {"pairs": len(gold), "covered": values.shape[1]}
    if values.shape[1] < 3 or not np.ptp(values, axis=1).all():
        return row | dict.fromkeys(names)
    with _quietly():
        pearson = stats.pearsonr(*values)
        figures = [finite(figure) for figure in (pearson.statistic, *pearson.confidence_interval())]
    figures.append(finite(_correlate(values, "spearman")[0]))
    figures += _interval(_resampled(values, "spearman", np.random.default_rng(seed)))
    return row | dict(zip(names, figures, strict=True))


def paired_bootstrap(*sets: tuple[Scores, Scores, Scores], method: str = "spearman", seed: int = 0) -> Row:
    """Compare two models on one or more (gold, first, second) sets, on the items that both score.

    `first` and `second` are their mean correlations over the sets. `low`, `high` and the two-sided `p`
    belong to the `difference`, with each set resampled on its own.
    """
    check_choice("method", method, ("pearson", "spearman"))
    arrays, rng = [complete(*lists) for lists in sets], np.random.default_rng(seed)
    row: Row = {"covered": sum(values.shape[1] for values in arrays)}
    if not arrays or any(values.shape[1] < 3 or not np.ptp(values, axis=1).all() for values in arrays):
        return row | dict.fromkeys(("first", "second", "difference", "low", "high", "p"))
    first, second = np.mean([_correlate(values, method) for values in arrays], axis=0).tolist()
    differences = np.subtract(*np.mean([_resampled(values, method, rng) for values in arrays], axis=0))
    differences = differences[np.isfinite(differences)]
    low, high = _interval(differences)
    rarer = int(min((differences <= _ROUNDING).sum(), (differences >= -_ROUNDING).sum()))
    p = min(1.0, 2 * (rarer + 1) / (len(differences) + 1))
    return row | {
        "first": first,
        "second": second,
        "difference": first - second,
        "low": low,
        "high": high,
        "p": p,
    }


def paired_t(first: Scores, second: Scores) -> Row:
    """The mean `difference`, `t` and two-sided `p`."""
    a, b = complete(first, second)
    row: Row = {"difference": mean((a - b).tolist()), "t": None, "p": None}
    if len(a) < 2 or np.ptp(a - b) <= _ROUNDING:
        return row
    with _quietly():
        test = stats.ttest_rel(a, b)
    return row | {"t": finite(test.statistic), "p": finite(test.pvalue)}


def pearson_t(gold: Scores, first: Scores, second: Scores) -> Row:
    """A paired t-test of two Pearson correlations, over each item's influence on r."""
    values = complete(gold, first, second)
    if values.shape[1] < 3 or not np.ptp(values, axis=1).all():
        return paired_t([], [])
    with _quietly():
        z = stats.zscore(values, axis=1)
    r = (z[0] * z[1:]).mean(axis=1, keepdims=True)
    return paired_t(*(r + z[0] * z[1:] - r * (z[0] ** 2 + z[1:] ** 2) / 2))


def chi_squared(first: float, second: float, total: float) -> Row:
    """Whether two numbers of right answers differ, without Yates's correction."""
    if not _ROUNDING < first + second < 2 * total - _ROUNDING:
        return {"chi2": None, "p": None}
    table = np.clip([[first, total - first], [second, total - second]], 0, None)
    test = stats.chi2_contingency(table, correction=False)
    return {"chi2": finite(test.statistic), "p": finite(test.pvalue)}


def against_chance(right: float, expected: float, total: float) -> Row:
    """Chi-squared for the fit of a number of right answers to guessing."""
    if not 0 < expected < total:
        return {"chi2": None, "p": None}
    test = stats.chisquare([right, total - right], [expected, total - expected])
    return {"chi2": finite(test.statistic), "p": finite(test.pvalue)}


def regression(gold: Scores, predictors: Mapping[str, Scores]) -> list[Row]:
    """Least squares with an intercept: a row for each predictor, which repeats the whole model's figures.

    There are no rows if the items are too few or one predictor follows from the others.
    """
    values = complete(gold, *predictors.values())
    count, size = len(predictors), values.shape[1]
    freedom = size - count - 1
    if freedom < 1 or not np.ptp(values, axis=1).all():
        return []
    with _quietly():
        z = stats.zscore(values, axis=1)
        y, x = z[0], z[1:].T
        betas, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-7)
        if rank < count:
            return []
        unexplained = np.square(y - x @ betas).mean()
        t = betas / np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * unexplained * size / freedom)
        f = (1 - unexplained) / count / (unexplained / freedom)
    model = {
        "covered": size,
        "multiple_r": math.sqrt(max(1 - unexplained, 0)),
        "f": finite(f),
        "f_p": finite(stats.f.sf(f, count, freedom)),
    }
    return [
        {"space": name, "beta": float(beta), "t": finite(own), "p": finite(2 * stats.t.sf(abs(own), freedom))} | model
        for name, beta, own in zip(predictors, betas, t, strict=True)
    ]


def mixed_anova(groups: Sequence[str], related: Sequence[float], unrelated: Sequence[float]) -> list[Row]:
    """Prime, repeated within items, by Relation, between them. Groups weigh by their size."""
    values = np.array([related, unrelated])
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    freedom, total = len(group) - len(sizes), np.square(values - values.mean()).sum()

    def split(contrast: Array) -> tuple[float, float]:
        """The sums of squares between and within the groups."""
        fitted = (np.bincount(group, contrast) / sizes)[group]
        return np.square(fitted - contrast.mean()).sum() / 2, np.square(contrast - fitted).sum() / 2

    def effect(name: str, squares: float, df: int, error: float) -> Row:
        mse = ratio(error, freedom)
        f = float(squares / df / mse) if df and mse and error > _ROUNDING * total else None
        p = None if f is None else finite(stats.f.sf(f, df, freedom))
        figures = {"df": df, "df_error": freedom, "mse": mse, "f": f, "p": p}
        return {"factor": name} | figures | {"eta_squared": ratio(squares, total)}

    differences = values[0] - values[1]
    relation, between_error = split(values.sum(axis=0))
    interaction, within_error = split(differences)
    return [
        effect("prime", len(group) * differences.mean() ** 2 / 2, 1, within_error),
        effect("relation", relation, len(sizes) - 1, between_error),
        effect("prime x relation", interaction, len(sizes) - 1, within_error),
    ]
