"""Word sketches: a word's collocates by relation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dvindex.core.arrays import Array, run_starts
from dvindex.query.concordance import Concordance
from dvindex.query.headings import place_of
from dvindex.store.database import Connection
from dvindex.store.measures import associate


@dataclass(frozen=True)
class SketchOptions:
    n: int
    association: str
    min_frequency: int
    min_documents: int
    relation: str | None


def noise_floor(tokens: int) -> int:
    """The least frequency for a summary. At the top of a common word's lists, a pair seen once is noise."""
    return 1 + (tokens >= 300) + (tokens >= 3_000)


def _lines(connection: Connection, concordance: Concordance, word: int, options: SketchOptions) -> dict[str, Array]:
    """All of a word's lines, in order of `key`, which holds the heading and the collocate."""
    arcs, arrays = concordance.arcs(word), concordance.arrays
    in_heading = np.bincount(arcs.heading)
    if options.relation:
        arcs = arcs.select(concordance.under(arcs, options.relation))
    key = arcs.heading.astype(np.int64) << 32 | arcs.other
    firsts = arrays["starts"][run_starts(arrays["document"])]
    document = np.searchsorted(firsts, arcs.token, "right")
    keys, line = np.unique(key, return_inverse=True)
    pairs = np.sort(line << 32 | document)
    lines: dict[str, Array] = {
        "key": keys,
        "frequency": np.bincount(line),
        "documents": np.bincount(pairs[run_starts(pairs)] >> 32),
        "in_heading": in_heading[keys >> 32],
    }
    lines["passive"] = np.bincount(line, arcs.label & 1) / lines["frequency"]
    cells = {"k": lines["frequency"], "r": lines["in_heading"], "c": arrays["word_edges"][keys & 0xFFFFFFFF]}
    lines["score"] = associate(connection, options.association, cells, arrays["word_edges"].sum())
    return lines


def _best(lines: dict[str, Array], options: SketchOptions) -> Array:
    """The best n lines under each heading."""
    kept = np.flatnonzero((lines["frequency"] >= options.min_frequency) & (lines["documents"] >= options.min_documents))
    heading = lines["key"][kept] >> 32
    order = np.lexsort((-lines["score"][kept], heading))
    rank = np.arange(len(kept)) - np.searchsorted(heading, heading[order])
    return kept[order[rank < options.n]]


def _named(concordance: Concordance, key: int) -> dict[str, Any]:
    collocate = concordance.lexicon.word(key & 0xFFFFFFFF)
    return {"relation": concordance.headings[key >> 32], "collocate": str(collocate), "pos": collocate.pos}


def _figures(lines: dict[str, Array], index: int | None, prefix: str = "") -> dict[str, Any]:
    absent = {"frequency": 0, "documents": 0, "score": None, "passive": None}
    return {prefix + name: value if index is None else lines[name][index].item() for name, value in absent.items()}


def _in_reading_order(rows: list[dict[str, Any]], sizes: dict[str, int]) -> list[dict[str, Any]]:
    return sorted(rows, key=lambda row: (place_of(row["relation"]), -sizes[row["relation"]], row["relation"]))


def sketch(connection: Connection, concordance: Concordance, word: int, options: SketchOptions) -> list[dict[str, Any]]:
    lines = _lines(connection, concordance, word, options)
    rows: list[dict[str, Any]] = [
        _named(concordance, int(lines["key"][i]))
        | _figures(lines, i)
        | {"relation_frequency": int(lines["in_heading"][i])}
        for i in _best(lines, options)
    ]
    return _in_reading_order(rows, {row["relation"]: row["relation_frequency"] for row in rows})


def sketch_difference(
    connection: Connection, concordance: Concordance, words: list[int], options: SketchOptions
) -> list[dict[str, Any]]:
    """The best lines of either word, from those most typical of the first to those most typical of the second."""
    first, second = (_lines(connection, concordance, word, options) for word in words)
    rows = []
    sizes: dict[str, int] = {}
    for key in np.union1d(*(lines["key"][_best(lines, options)] for lines in (first, second))).tolist():
        row, size = _named(concordance, key), 0
        for lines, prefix in ((first, ""), (second, "versus_")):
            index = int(np.searchsorted(lines["key"], key))
            present = index < len(lines["key"]) and lines["key"][index] == key
            row |= _figures(lines, index if present else None, prefix)
            size += int(lines["in_heading"][index]) if present else 0
        sizes[row["relation"]] = max(size, sizes.get(row["relation"], 0))
        rows.append(row | {"difference": (row["score"] or 0) - (row["versus_score"] or 0)})
    return _in_reading_order(sorted(rows, key=lambda row: -row["difference"]), sizes)
