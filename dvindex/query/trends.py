"""Words that rise or fall over a date or a number in the metadata."""

import datetime
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypedDict

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, UsageError, check_count, notes, parameter, some
from dvindex.core.text import Word
from dvindex.core.trend_statistics import mann_kendall, slopes
from dvindex.query.corpus import Corpus, scope_of
from dvindex.query.matches import metadata_of
from dvindex.query.session import Session
from dvindex.store.periods import Timeline, Value
from dvindex.store.tokens import lemma_ids
from dvindex.store.usage import as_written

MOST_PERIODS = 500
_DATE_PARTS = {"year": 1, "month": 2, "day": 3}
_YEARS = {"decade": Decimal(10), "century": Decimal(100)}


class TrendRow(TypedDict):
    word: str
    pos: str
    slope: float
    p: float
    frequency: int
    per_million: float
    documents: int
    written: str  # the word in its usual letter case
    frequencies: dict[str, int]  # these two by period
    series: dict[str, float]  # per million


class PeriodRow(TypedDict):
    period: str
    time: float  # slopes are for a step of 1 in this
    tokens: int
    where: list[str]  # the conditions that select it


class Trends(list[TrendRow]):
    periods: Sequence[PeriodRow] = ()


class _Period(NamedTuple):
    time: float
    label: str
    conditions: tuple[str, ...]  # each lacks the key


@dataclass(frozen=True)
class Choice:
    n: int | None
    words: Sequence[str]
    tags: Sequence[str]
    period: str | float | None
    direction: str | None
    min_frequency: int | None
    max_p: float | None

    def __post_init__(self) -> None:
        check_count(self.n)
        if self.direction not in (None, "rising", "falling"):
            raise UsageError(f"{parameter('direction')} is rising or falling, not {self.direction!r}.")
        if self.max_p is not None and not 0 <= self.max_p <= 1:
            raise UsageError(f"{parameter('max_p')} is from 0 to 1, not {self.max_p}.")
        if self.period is not None and self.period not in _DATE_PARTS:
            _width(self.period)


def _width(period: str | float) -> Decimal:
    try:
        width = _YEARS.get(str(period)) or Decimal(str(period))
        if 1e-9 <= width <= 1e15:
            return width
    except ArithmeticError:
        pass
    raise UsageError(
        f"{parameter('period')} is day, month, year, decade, century or a width such as 5, not {period!r}."
    )


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _period_of(value: Value, period: str | float | None, is_date: bool) -> _Period:
    if period in ("month", "day"):
        if not value.date or len(value.date) < _DATE_PARTS[str(period)]:
            raise DvindexError(f"{value.text!r} does not say for certain which {period} it is. Write it as 2015-03-04.")
        year, month, day = [*value.date, 1][:3]
        label = f"{year}-{month:02}" + f"-{day:02}" * (period == "day")
        time = 12 * year + month if period == "month" else datetime.date(year, month, 1).toordinal() + day
        return _Period(time, label, (f"={label}",))
    number = Decimal(str(value.date[0] if is_date and value.date else value.number))
    if period in (None, "year"):
        return _Period(float(number), _plain(number), (f"={_plain(number)}",))
    width = _width(period or 1)
    step = math.floor(number / width)
    return _Period(step, _plain(step * width), (f">={_plain(step * width)}", f"<{_plain((step + 1) * width)}"))


def _periods(key: str, values: Sequence[Value], period: str | float | None) -> dict[str, _Period]:
    """The period of each value that has one. Without `period`, dates go by the longest unit that makes three."""
    known = [value for value in values if value.date or value.number is not None]
    if not known:
        texts = some([repr(value.text) for value in values if value.text], 5)
        raise DvindexError(f"{key} is neither a number nor a date with a year of four digits. Its values: {texts}.")
    # 20150304 is a date among dates, and a number among other numbers.
    is_date = all(value.date for value in known) or any(value.number is None for value in known)
    if unknown := [value for value in values if not value.date and value.number is None]:
        texts = some([repr(value.text) if value.text else "none" for value in unknown], 5)
        tokens = sum(value.tokens for value in unknown)
        notes.warning(
            f"Left out: {tokens:,} tokens whose {key} is no number, and no date with a year of four digits ({texts})."
        )
    finer = [unit for unit in ("month", "day") if all(len(value.date or ()) >= _DATE_PARTS[unit] for value in known)]
    for unit in [period] if period else [None, *finer]:
        periods = {str(value.text): _period_of(value, unit, is_date) for value in known}
        if (count := len(set(periods.values()))) >= 3:
            break
    if count < 3:
        raise DvindexError(f"A trend needs three periods, and {key} gives {count}. To compare two, use `keywords`.")
    if count > MOST_PERIODS:
        raise DvindexError(
            f"{key} gives {count:,} periods, and the limit is {MOST_PERIODS}. Give a longer {parameter('period')}."
        )
    return periods


def trends(session: Session, key: str, where: tuple[str, ...], choice: Choice) -> Trends:
    """The steepest first, whether they rise or fall. Words that are asked for are listed whatever their trend."""
    key = key.strip().removeprefix("meta.")
    metadata = metadata_of(session, key)
    timeline = Timeline(session.connection, metadata.id, metadata.query, scope_of(session, where))
    values = timeline.values()
    period_of = _periods(key, values, choice.period)
    periods = {period: place for place, period in enumerate(sorted(set(period_of.values())))}
    places = [periods[period_of[value.text]] if value.text in period_of else None for value in values]
    sizes = Counter[int]()
    for value, place in zip(values, places, strict=True):
        if place is not None:
            sizes[place] += value.tokens
    tokens, times = np.array([sizes[place] for place in periods.values()]), np.array([at.time for at in periods])

    # A word that is too rare to show in the small periods would seem to rise towards the large ones.
    visible = max(10, 2 * len(periods), math.ceil(sizes.total() / np.quantile(tokens, 0.25, method="higher")))
    least = visible if choice.min_frequency is None else choice.min_frequency
    asked = _asked(session, where, choice)
    cells = timeline.counts(places, choice.tags, 1 if asked else least, asked)
    items, rows = np.unique(cells["item"].to_numpy(), return_inverse=True)
    counts = np.zeros((len(items), len(periods)), np.int64)
    counts[rows, cells["period"].to_numpy()] = cells["frequency"].to_numpy()
    if not asked:
        if choice.min_frequency is None:
            notes.info(f"Words seen under {least:,} times are too rare for these periods: see {parameter('period')}.")
        # With more than half of all pairs of periods empty, the median slope is 0.
        empty = (counts == 0).sum(axis=1)
        possible = (counts.sum(axis=1) >= least) & (2 * empty * (empty - 1) <= len(periods) * (len(periods) - 1))
        items, counts = items[possible], counts[possible]
        if choice.min_frequency is None and len(lone := items[(counts > 0).sum(axis=1) == 1]):
            documents_of = {item: row[-1] for item, row in timeline.described(places, lone.tolist()).items()}
            spread = ~np.isin(items, [item for item, documents in documents_of.items() if documents == 1])
            items, counts = items[spread], counts[spread]  # one text's word is no trend
    series = 1e6 * counts / tokens
    p = mann_kendall(series)
    chosen = np.arange(len(items)) if asked else _unlikely(p, len(periods), choice.max_p)
    slope = np.zeros(len(items))
    slope[chosen] = slopes(times, series[chosen]) / series[chosen].mean(axis=1)
    if not asked:
        signs = {"rising": [1], "falling": [-1], None: [1, -1]}[choice.direction]
        chosen = chosen[np.isin(np.sign(slope[chosen]), signs)]
    steepness = np.abs(slope).round(12)
    if choice.n is not None and len(chosen) > choice.n and not asked:
        chosen = chosen[steepness[chosen] >= np.sort(steepness[chosen])[-max(choice.n, 1)]]
    described, labels = timeline.described(places, items[chosen].tolist()), [period.label for period in periods]
    found = Trends()
    written = as_written(session.connection, [Word(word, pos) for word, pos, _ in described.values()])
    for row in sorted(chosen, key=lambda row: (-steepness[row], p[row], described[int(items[row])])):
        word, pos, documents = described[int(items[row])]
        frequency = int(counts[row].sum())
        found.append({
            "word": word, "pos": pos, "slope": float(slope[row]), "p": float(p[row]), "frequency": frequency,
            "per_million": 1e6 * frequency / sizes.total(), "documents": documents,
            "written": written[Word(word, pos).label],
            "frequencies": dict(zip(labels, counts[row].tolist(), strict=True)),
            "series": dict(zip(labels, series[row].tolist(), strict=True)),
        })  # fmt: skip
    if choice.n is not None and not asked:
        del found[choice.n :]
    found.periods = [
        PeriodRow(period=at.label, time=at.time, tokens=sizes[place], where=[key + test for test in at.conditions])
        for at, place in periods.items()
    ]
    return found


def _asked(session: Session, where: tuple[str, ...], choice: Choice) -> list[int] | None:
    if not choice.words:
        return None
    corpus, pos = Corpus.of(session, where), choice.tags[0] if len(choice.tags) == 1 else None
    words = [corpus.choose(typed, pos=pos)[0].word for typed in choice.words]
    ids = {word: lemma_ids(session.connection, word, word.pos) for word in words}
    if phrases := [word for word in words if not ids[word]]:
        raise DvindexError(f"Trends are of single words. Count {phrases[0]!r} by period with `frequency`.")
    return [lemma_id for word in words for lemma_id in lemma_ids(session.connection, word, word.pos)]


def _unlikely(p: Array, periods: int, max_p: float | None) -> Array:
    """The rows whose trend passes the test. Under five periods it has no power, so by default all pass."""
    if max_p is None and periods < 5:
        notes.info(f"With {periods} periods, chance cannot be ruled out for any word.")
        return np.arange(len(p))
    max_p = 0.05 if max_p is None else max_p
    chosen = np.flatnonzero(p <= max_p)
    if max_p < 1:
        notes.info(
            f"{len(chosen):,} of {len(p):,} words have p ≤ {max_p:g} over {periods} periods. "
            f"By chance, up to about {max_p * len(p):,.0f} would."
        )
    return chosen
