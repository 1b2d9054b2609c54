"""Each statistic against SciPy or statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.proportion import proportions_chisquare
from statsmodels.stats.weightstats import DescrStatsW

from dvindex.evaluation import statistics

RNG = np.random.default_rng(1)
GOLD = RNG.normal(size=120).round(1)
GOOD, POOR = (GOLD + RNG.normal(size=120) * noise for noise in (0.9, 1.3))


def rho(a, b):
    return stats.spearmanr(a, b).statistic


def bootstrap(statistic, *data):
    return stats.bootstrap(data, statistic, paired=True, method="percentile", n_resamples=1000, random_state=3)


def test_correlations_and_their_intervals():
    row, pearson = statistics.correlations([*GOLD, 1], [*GOOD, None]), stats.pearsonr(GOLD, GOOD)
    assert (row["pairs"], row["covered"]) == (121, 120)
    assert (row["pearson"], row["spearman"]) == approx((pearson.statistic, rho(GOLD, GOOD)))
    assert (row["pearson_low"], row["pearson_high"]) == approx(pearson.confidence_interval())
    expected = bootstrap(rho, GOLD, GOOD).confidence_interval
    assert (row["spearman_low"], row["spearman_high"]) == approx(expected, abs=0.02)


@pytest.mark.slow
def test_paired_bootstrap():
    row = statistics.paired_bootstrap((GOLD, GOOD, POOR))
    expected = bootstrap(lambda gold, a, b: rho(gold, a) - rho(gold, b), GOLD, GOOD, POOR)
    assert row["difference"] == approx(rho(GOLD, GOOD) - rho(GOLD, POOR))
    assert (row["low"], row["high"]) == approx(expected.confidence_interval, abs=0.02)
    assert row["p"] == approx(2 * (expected.bootstrap_distribution <= 0).mean(), abs=0.04)
    assert statistics.paired_bootstrap((GOLD, GOOD, GOOD))["p"] == 1
    assert statistics.paired_bootstrap((GOLD, GOOD, POOR), (GOLD, POOR, GOOD))["difference"] == approx(0)


def test_the_t_for_two_correlations_agrees_with_the_bootstrap_error():
    def difference(gold, a, b, axis=-1):
        return stats.pearsonr(gold, a, axis=axis).statistic - stats.pearsonr(gold, b, axis=axis).statistic

    row = statistics.pearson_t(GOLD, GOOD, POOR)
    assert row["difference"] == approx(difference(GOLD, GOOD, POOR))
    assert row["difference"] / row["t"] == approx(bootstrap(difference, GOLD, GOOD, POOR).standard_error, rel=0.1)


def test_paired_t_and_chi_squared():
    row = statistics.paired_t(GOOD, POOR)
    assert (row["t"], row["p"]) == approx(DescrStatsW(GOOD - POOR).ttest_mean()[:2])
    assert tuple(statistics.chi_squared(58, 49, 80).values()) == approx(proportions_chisquare([58, 49], 80)[:2])
    expected = proportions_chisquare(31, 80, value=0.25)[:2]
    assert tuple(statistics.against_chance(31, 20, 80).values()) == approx(expected)


def test_regression():
    rows = statistics.regression(GOLD, {"good": GOOD, "poor": POOR})
    fit = sm.OLS(stats.zscore(GOLD), sm.add_constant(stats.zscore(np.c_[GOOD, POOR]))).fit()
    for name, expected in {"beta": fit.params, "t": fit.tvalues, "p": fit.pvalues}.items():
        np.testing.assert_allclose([row[name] for row in rows], expected[1:])
    model = [rows[0][name] for name in ("multiple_r", "f", "f_p")]
    np.testing.assert_allclose(model, [fit.rsquared**0.5, fit.fvalue, fit.f_pvalue])
    assert statistics.regression(GOLD, {"good": GOOD, "again": 2 * GOOD}) == []


def test_mixed_anova_with_unequal_groups():
    groups, related, unrelated = list("a" * 5 + "b" * 9 + "c" * 16), GOOD[:30] + 1, POOR[:30]
    prime, relation, interaction = statistics.mixed_anova(groups, related, unrelated)
    columns = {"relation": groups * 2, "item": [*range(30)] * 2, "prime": np.repeat([1, 0], 30)}
    long = pd.DataFrame(columns | {"y": [*related, *unrelated]})
    additive, full = (ols(f"y ~ C(item) + prime{each}", long).fit() for each in ("", " + prime:relation"))
    effect = ols("y ~ C(item)", long).fit().ssr - additive.ssr
    assert (prime["df_error"], prime["mse"]) == approx((full.df_resid, full.mse_resid))
    assert (prime["f"], prime["eta_squared"]) == approx((effect / full.mse_resid, effect / full.centered_tss))
    assert (interaction["f"], interaction["p"]) == approx(full.compare_f_test(additive)[:2])
    between = stats.f_oneway(*np.split(related + unrelated, [5, 14]))
    assert (relation["f"], relation["p"]) == approx((between.statistic, between.pvalue))


@pytest.mark.parametrize("scores", [[], [1, None, None], [2, 2, 2]])
def test_what_is_undefined_is_none(scores):
    gold = [1, 2, 3][: len(scores)]
    assert statistics.correlations(gold, scores)["spearman"] is None
    assert statistics.paired_bootstrap((gold, scores, scores))["p"] is None
    assert statistics.pearson_t(gold, scores, scores)["t"] is None
    assert statistics.regression(gold, {"a": scores}) == []
