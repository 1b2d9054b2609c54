"""Correlation with ratings over a grid of options, in spaces that are never stored."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from dvindex.api.space import Space
from dvindex.core.errors import DvindexError, UsageError, notes
from dvindex.counting.definition import Counting, Definition, Weighting
from dvindex.counting.presets import define
from dvindex.evaluation.models import named_spaces
from dvindex.evaluation.ratings import Gold, rating_sets, scores_of
from dvindex.evaluation.report import Report, Row
from dvindex.evaluation.statistics import correlations
lazy from dvindex.api.index import Index

PADO_LAPATA = {
    "context": ("minimum", "medium", "maximum"),
    "value": ("plain", "length", "gram-rel"),
    "similarity": ("cosine", "lin-pmi"),
}
_DEFAULTS = asdict(Counting()) | asdict(Weighting()) | {"min_count": 0}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def grid(
    index: Index, gold: Gold, vary: Mapping[str, Sequence[Any]] | None = None, *,
    preset: str | None = "pado-lapata", spaces: Sequence[str] = (), pos: str | None = None, seed: int = 0,
    **fixed: Any,
) -> Report:  # fmt: skip
    """A row for each gold file and combination of `add_space` options, then for each stored space named.

    The default is Padó & Lapata's Tables 2 and 3. The detail `matrix` has Pearson's r in their layout.
    """
    sets = rating_sets(gold, pos)
    weighting = {name: value for name, value in fixed.items() if name in asdict(Weighting())}
    stored = named_spaces(index, spaces, weighting) if spaces else {}
    axes = {}
    for option, values in (vary or {k: v for k, v in PADO_LAPATA.items() if k not in fixed}).items():
        name = option.lstrip("-").replace("-", "_")
        axes[name] = [_typed(name, value) for value in values]
    cells = _definitions(axes, {"preset": preset} | fixed)

    def scored(name: str, space: Space, options: Row) -> list[Row]:
        return [
            {"gold": title, "space": name}
            | options
            | correlations([rating.score for rating in ratings], scores_of(space, ratings), seed=seed)
            for title, ratings in sets.items()
        ]

    rows: list[Row] = []
    for number, space in enumerate(index.temporary_spaces([definition for _, definition in cells])):
        options = cells[number][0]
        notes.info(f"{number + 1} of {len(cells)}: {_label(options)}")
        rows += scored(_label(options), space, options)
    matrix = _matrix(rows, list(axes))
    for name, space in stored.items():
        rows += scored(name, space, dict.fromkeys(axes))
    return Report(sorted(rows, key=lambda row: list(sets).index(row["gold"])), matrix=matrix)


def _label(options: Row) -> str:
    return " ".join(f"{name}={value}" for name, value in options.items())


def _typed(name: str, value: Any) -> Any:
    """The command line gives every value as text."""
    kind = type(_DEFAULTS.get(name))
    if not isinstance(value, str) or kind not in (bool, int, float):
        return value
    try:
        return _TRUTH[value.lower()] if kind is bool else kind(value)
    except KeyError, ValueError:
        wanted = {bool: "true or false", int: "whole numbers", float: "numbers"}[kind]
        raise UsageError(f"{name} takes {wanted}, not {value!r}.") from None


def _definitions(axes: Mapping[str, list[Any]], fixed: Row) -> list[tuple[Row, Definition]]:
    """A senseless combination is skipped, but a value that fits none is a mistake."""
    cells, refused = [], []
    for values in product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        try:
            cells.append((options, define(**fixed | options)))
        except DvindexError as error:
            refused.append((options, error))
    for options, reason in refused:
        if not cells or any(all(own[name] != options[name] for own, _ in cells) for name in options):
            raise reason
    for options, reason in refused:
        notes.warning(f"Skipped {_label(options)}: {reason.message}")
    return cells


def _matrix(rows: list[Row], axes: list[str]) -> list[Row]:
    """The second option runs across, the first down, and the others make blocks."""
    if len(axes) < 2:
        return []
    down, across, *others = axes
    blocks: dict[str, dict[str, Row]] = {}
    for row in rows:
        block = {name: row[name] for name in ("gold", *others)}
        line = blocks.setdefault(_label(block), {}).setdefault(str(row[down]), block | {down: row[down]})
        line[f"{across}={row[across]}"] = row["pearson"]
    return [line for block in blocks.values() for line in block.values()]
