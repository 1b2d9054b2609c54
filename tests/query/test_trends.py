"""Trends against SciPy, and dates in every spelling."""

import datetime
import random

import numpy as np
import pytest
from corpora import conllu
from scipy.stats import kendalltau, theilslopes

from dvindex.core.dates import date_parts
from dvindex.core.trend_statistics import mann_kendall, slopes
from dvindex.store.connections import one, scratch

SPELLINGS = ("%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y", "%Y%m%d", "%Y-%m-%dT10:00:00Z", "%m/%d/%Y")
DATES = {
    (2015, 3, 4): (
        "2015-03-04", "2015/3/4", "20150304", "2015年3月4日", "4.3.2015", "04. 03. 2015", "4 March 2015", "4-Mar-2015",
        "Mar. 4th, 2015", "4. März 2015", "4 de marzo de 2015", "4. maaliskuuta 2015", "2015-03-04T10:30:00+01:00",
        "2015-03-04 10:30", "Wed, 04 Mar 2015 10:30:00 GMT", "Wednesday, March 4, 2015", "2015 Mar 4",
    ),
    (2015, 3, 24): ("24/03/2015", "3/24/2015", "24-03-2015"),
    (2015, 3): ("2015-03", "03/2015", "March 2015", "mars 2015"),
    (2015,): ("2015", "3/4/2015", "2015-Q1", "Spring 2015", "c. 2015", "[2015?]", "2015-00-00"),
    None: ("Windows 2000", "GUM_2015_x", "12015", "20151340", "3/4/15", "2015.5", "unknown", ""),
}  # fmt: skip


def test_dates_are_read():
    texts = [text for spellings in DATES.values() for text in spellings]
    read = one(scratch(), f"SELECT list_transform(?, lambda text: {date_parts('text')})", texts)
    expected = {text: date and list(date) for date, spellings in DATES.items() for text in spellings}
    assert dict(zip(texts, read, strict=True)) == expected


@pytest.mark.parametrize("points", [3, 5, 12, 33, 40])
def test_the_statistics_are_scipys(points):
    rng = np.random.default_rng(points)
    times = np.cumsum(rng.integers(1, 4, points)).astype(float)
    series = np.concatenate([rng.random((15, points)) + 0.01 * times, rng.integers(0, 4, (15, points))])
    series = series[series.std(axis=1) > 0]
    assert slopes(times, series) == pytest.approx([theilslopes(row, times).slope for row in series])
    assert mann_kendall(series) == pytest.approx([kendalltau(times, row).pvalue for row in series])


def dated(write, dates):
    """Over the dates, *phone* rises and *wire* falls."""
    rng, parts = random.Random(0), []
    for step, date in enumerate(dates):
        times = {"Phone": 1 + 3 * step, "wire": 2 * (len(dates) - step), "tea": rng.randint(5, 15), "7": step}
        parts += [f"# newdoc id = d{step}", *([f"# dateCreated = {date}"] if date else [])]
        parts += [f"{word}/NOUN/0/root ./PUNCT/1/punct" for word, count in times.items() for _ in range(count)]
    return write("dated.conllu", conllu(*parts))


@pytest.fixture
def index(new_index, write):
    years = (2001, 2002, 2004, 2005, 2009, 2010, 2021)
    dates = [datetime.date(year, 3, 24).strftime(spelling) for year, spelling in zip(years, SPELLINGS, strict=True)]
    return new_index(dated(write, [*dates, "unknown", None]))


@pytest.mark.slow
def test_trends_agree_with_scipy_and_each_period_opens_as_sentences(index, caplog):
    found = index.trends("dateCreated")
    assert {row["written"]: row["slope"] > 0 for row in found} == {"Phone": True, "wire": False}
    assert "'unknown'" in caplog.text
    years = [int(period["period"]) for period in found.periods]
    sizes = np.array([index.frequency("[]", where=f"dateCreated={year}")[0]["frequency"] for year in years])
    for row in found:
        counts = [index.examples(row["word"], n=0, where=period["where"]).total for period in found.periods]
        series = 1e6 * np.array(counts) / sizes
        assert list(row["frequencies"].values()) == counts and (row["frequency"], row["documents"]) == (sum(counts), 7)
        assert row["slope"] == pytest.approx(theilslopes(series, years).slope / series.mean())
        assert row["p"] == pytest.approx(kendalltau(years, series).pvalue)


@pytest.mark.slow
def test_conditions_select_by_date(index):
    for condition, documents in {
        "=2004": 1, "=2009,2021": 2, "!=2009": 8, "=2005-03": 1, "=2021-03-24": 1,
        ">=2005": 4, "<2005": 3, ">2009-03": 2, "<=2009-03-24": 5, ">=24.3.2010": 2, "=March 24, 2002": 1,
    }.items():  # fmt: skip
        assert index.frequency("tea", where=f"dateCreated{condition}")[0]["documents"] == documents, condition


@pytest.mark.slow
def test_options(index, cli, tmp_path):
    assert [row["word"] for row in index.trends("dateCreated", direction="falling")] == ["wire"]
    assert index.trends("dateCreated", 0) == [] == index.trends("dateCreated", min_frequency=1000)
    decades = index.trends("dateCreated", words="tea", period="decade")
    assert list(decades[0]["frequencies"]) == ["2000", "2010", "2020"]
    assert index.examples("tea", where=decades.periods[0]["where"]).total == decades[0]["frequencies"]["2000"]
    outcome = cli("trends", index.path, "--by", "dateCreated", "--plot", tmp_path / "trends.svg")
    assert "2001 to 2021" in outcome.out and "Phone/NOUN" in (tmp_path / "trends.svg").read_text()
    for wrong in (("--period", "0"), ("--period", "nan"), ("--direction", "up"), ("--max-p", "2")):
        assert cli("trends", index.path, "--by", "dateCreated", *wrong).status == 2
    assert "neither a number nor a date" in cli("trends", index.path, "--by", "document").err
    assert "three periods" in cli("trends", index.path, "--by", "dateCreated", "--period", "century").err


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["2020-11-30", "1 Dec 2020", "2021-02-14"], ["2020-11", "2020-12", "2021-02"]),
        (["2020-02-27", "2020-02-28", "2020-03-01"], ["2020-02-27", "2020-02-28", "2020-03-01"]),
        (["-50", "8.5", "1200"], ["-50", "8.5", "1200"]),
    ],
)
def test_the_periods_fit_the_values(new_index, write, values, labels):
    found = new_index(dated(write, values)).trends("dateCreated")
    assert [period["period"] for period in found.periods] == labels
    assert found[0]["word"] == "phone"


def test_a_rare_word_does_not_rise_because_the_corpus_grows(new_index, write):
    parts = []
    for year in range(2000, 2012):
        words = ["tea"] * 5 if year < 2006 else ["tea"] * 500 + ["rare"] * (4 + year % 2)
        parts += [f"# newdoc id = {year}", f"# year = {year}", *(f"{word}/NOUN/0/root" for word in words)]
    index = new_index(write("growing.conllu", conllu(*parts)))
    assert "rare" in [row["word"] for row in index.trends("year", min_frequency=1)]
    assert "rare" not in [row["word"] for row in index.trends("year")]


def test_a_word_of_one_text_is_no_trend(write, new_index):
    def text(name, year, word):
        return f"# newdoc id = {name}", f"# year = {year}", *[f"{word}/NOUN/0/root"] * 30

    texts = [("a", 2001, "athens"), ("b", 2001, "cat"), ("c", 2002, "cat"), ("d", 2003, "blog"), ("e", 2003, "blog")]
    index = new_index(write("a.conllu", conllu(*(line for own in texts for line in text(*own)))))
    assert {row["word"] for row in index.trends("year")} == {"blog", "cat"}
