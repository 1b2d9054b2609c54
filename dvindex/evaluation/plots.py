"""A picture of each experiment's report, and of trends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure

from dvindex.core.errors import DvindexError, check_choice, import_extra
from dvindex.core.files import Needed, check_outputs, replacing
from dvindex.evaluation.report import Report, Row
lazy from dvindex.query.trends import Trends

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
_MOST_RELATIONS = 12
_MOST_TRENDS = 20


def check_target(path: Path, needed: Needed) -> None:
    check_choice("picture format", path.suffix.lower(), _SUFFIXES)
    check_outputs(path, needed=needed)
    import_extra("matplotlib", "plot")


def draw(experiment: str, report: Report, path: Path, needed: Needed) -> None:
    """`experiment` is the name of the function that made the report."""
    check_choice("experiment", experiment, _PICTURES)
    with _figure(path, needed) as figure:
        _PICTURES[experiment](figure, report)


def draw_trends(trends: Trends, key: str, path: Path, needed: Needed) -> None:
    """A panel for each of the first words, with its Theil-Sen line. A larger period has a larger dot."""
    if not (rows := trends[:_MOST_TRENDS]):
        raise DvindexError("There are no trends to draw.")
    times, tokens = (np.array([period[name] for period in trends.periods], float) for name in ("time", "tokens"))
    even = np.linspace(float(times[0]), float(times[-1]), 4)
    distances = np.abs(times[:, None] - even)
    ticks = np.unique(distances.argmin(axis=0))
    with _figure(path, needed) as figure:
        across = min(len(rows), 4)
        panels = _panels(figure, across, -(-len(rows) // across), (3.3, 2.3))
        for axes, row in zip(panels, rows, strict=False):
            series = np.array(list(row["series"].values()))
            line = row["slope"] * series.mean() * times
            axes.scatter(times, series, s=6 + 30 * tokens / tokens.max(), linewidths=0, clip_on=False)
            axes.plot(times, line + np.median(series - line), color="C1")
            axes.set_title(f"{row['written']}/{row['pos']}: {row['slope']:+.1%}, p = {row['p']:.2g}", fontsize="medium")
            axes.set_xticks(times[ticks], [trends.periods[tick]["period"] for tick in ticks], fontsize="small")
            axes.set_ylim(bottom=0)
        for axes in panels[len(rows) :]:
            axes.remove()
        figure.supxlabel(key)
        figure.supylabel("per million")


@contextmanager
def _figure(path: Path, needed: Needed) -> Iterator[Any]:
    check_target(path, needed)
    with rc_context(_STYLE), replacing(path, needed=needed) as (draft,):
        figure = Figure(layout="constrained")
        yield figure
        figure.savefig(draft, dpi=130)


def _by(rows: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def _column(rows: Sequence[Row], key: str) -> Any:
    return np.array([row[key] for row in rows], float)


def _panels(figure: Any, across: int, down: int = 1, size: tuple[float, float] = (4.6, 3.6), **shared: Any) -> Any:
    figure.set_size_inches(size[0] * across, size[1] * down)
    return figure.subplots(down, across, squeeze=False, **shared).ravel()


def _bars(figure: Any, rows: Sequence[Row], category: str, value: str, label: str) -> None:
    """Horizontal bars, with a colour for each space."""
    names, spaces = list(_by(rows, category)), _by(rows, "space")
    (axes,) = _panels(figure, 1, size=(8, 1.5 + len(names) * (0.15 + 0.15 * len(spaces))))
    height = 0.8 / len(spaces)
    for i, (space, own) in enumerate(spaces.items()):
        places = [names.index(row[category]) - 0.4 + (i + 0.5) * height for row in own]
        axes.barh(places, _column(own, value), height, label=space)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_xlabel(label)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)


def _lines(axes: Any, rows: Sequence[Row], x: str, y: str) -> None:
    for space, own in _by(rows, "space").items():
        style = {"color": "grey", "linestyle": ":"} if space == "random" else {"marker": "o"}
        axes.plot([row[x] for row in own], _column(own, y), label=space, **style)


def _rank_senses(figure: Any, report: Report) -> None:
    rows = [row | {"sense": f"{row['sense']}: {shorten(row['definition'], 36, placeholder='…')}"} for row in report]
    if not rows:
        raise DvindexError("There are no senses to draw.")
    _bars(figure, rows, "sense", "share", "share of the prevalence score")


def _similarity(figure: Any, report: Report) -> None:
    panels = _panels(figure, len(_by(report, "space")), len(_by(report, "gold")), (4, 3.4))
    for axes, row in zip(panels, report, strict=True):
        pairs = _by(_by(report.details["pairs"], "gold")[row["gold"]], "space")[row["space"]]
        axes.scatter(_column(pairs, "rating"), _column(pairs, "score"), s=12, alpha=0.45, linewidths=0)
        figures = "" if row["pearson"] is None else f"r = {row['pearson']:.2f}, ρ = {row['spearman']:.2f}, "
        title = f"{row['space']} on {row['gold']}\n{figures}{row['covered']} of {row['pairs']} pairs"
        axes.set_title(title, fontsize="medium")
        axes.set(xlabel="rating", ylabel="score")


def _choice(figure: Any, report: Report) -> None:
    (axes,) = _panels(figure, 1, size=(6.5, 1 + 0.45 * len(report)))
    colours = ["grey" if row["space"] in ("PMI-IR", "LC-IR", "random") else "C0" for row in report]
    bars = axes.barh(range(len(report)), _column(report, "accuracy"), color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.set_yticks(range(len(report)), [row["space"] for row in report])
    axes.invert_yaxis()
    axes.set(xlim=(0, 1.1), xlabel=f"accuracy on {report[0]['questions']} questions")


def _priming(figure: Any, report: Report) -> None:
    relations = list(_by(report.details["relations"], "relation").values())[:_MOST_RELATIONS]
    # Raw effects would only show which space's scores are larger.
    rows = [
        row | {"d": None if row["t"] is None else row["t"] / row["covered"] ** 0.5} for own in relations for row in own
    ]
    _bars(figure, rows, "relation", "d", "priming effect, in standard deviations of the items' effects")


def _senses(figure: Any, report: Report) -> None:
    curve = report.details["curve"]
    panels = _panels(figure, 2, 2 if curve else 1, sharey=True)
    for i, unit in enumerate(("type", "token")):
        _lines(panels[i], report.details["bands"], "band", f"{unit}_accuracy")
        panels[i].set(xlabel="corpus frequency", ylabel=f"accuracy by {unit}")
        if curve:
            _lines(panels[2 + i], curve, "sample", f"{unit}_accuracy")
            panels[2 + i].axhline(report[-2][f"{unit}_accuracy"] or 0, color="grey", linestyle=":", label="random")
            panels[2 + i].set(xlabel="share of the sentences", ylabel=f"accuracy by {unit}")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)


def _thesaurus(figure: Any, report: Report) -> None:
    tags = _by(report, "pos")
    figures = {"wordnet": "WordNet"} | ({} if report[-1]["roget"] is None else {"total": "WordNet or Roget"})
    panels = iter(_panels(figure, len(tags), len(figures), sharey=True))
    for name, source in figures.items():
        for (tag, rows), axes in zip(tags.items(), panels, strict=False):
            _lines(axes, rows, "neighbours", name)
            axes.set(title=tag, xlabel="neighbours", ylabel=f"related in {source}", ylim=(0, 1))
            axes.set_xticks(list(_by(rows, "neighbours")))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)


def _grid(figure: Any, report: Report) -> None:
    golds = _by(report, "gold")
    size = (4 + 4 / len(golds), 1.3 + 0.27 * len(report) / len(golds))
    panels = _panels(figure, len(golds), size=size, sharey=True)
    for axes, (gold, rows) in zip(panels, golds.items(), strict=True):
        axes.hlines(range(len(rows)), _column(rows, "pearson_low"), _column(rows, "pearson_high"))
        axes.plot(_column(rows, "pearson"), range(len(rows)), "o")
        axes.set_yticks(range(len(rows)), [row["space"] for row in rows])
        axes.grid(axis="y", alpha=0.3)
        axes.set(title=gold, xlabel="Pearson's r, with its 95% interval", ylim=(len(rows) - 0.5, -0.5))


_PICTURES: dict[str, Callable[[Any, Report], None]] = {
    "rank_senses": _rank_senses,
    "similarity": _similarity,
    "choice": _choice,
    "priming": _priming,
    "senses": _senses,
    "thesaurus": _thesaurus,
    "grid": _grid,
}
