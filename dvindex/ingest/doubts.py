"""Signs that a file was not understood, though it could be read."""

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.batch import Batch
from dvindex.core.columns import is_in
from dvindex.core.errors import parameter
from dvindex.core.parse import Parse
from dvindex.grammar.scheme import UNKNOWN, Scheme
from dvindex.store.ledger import Source


def count_doubts(parse: Parse, batch: Batch, scheme: Scheme, bounds: Array) -> list[dict[str, int]]:
    """For each file, given the sentences at which they begin and end."""
    strange = [label.lower() not in ("root", "_", "") and not scheme.known(label) for label in parse.relations]
    untagged = is_in(batch.types["pos"], ["X"]) & ~is_in(batch.types["tag"], ["X"])
    words = parse.starts[bounds]
    found = {
        "labels": (np.flatnonzero(np.take(strange, parse.relation) if any(strange) else []), words),
        "tags": (np.flatnonzero(untagged.take(batch.type) if untagged.any() else []), words),
        "heads": (np.flatnonzero(~parse.attached), bounds),
    }
    counts = {name: np.diff(np.searchsorted(at, ends)).tolist() for name, (at, ends) in found.items() if len(at)}
    return [{name: by_file[i] for name, by_file in counts.items()} for i in range(len(bounds) - 1)]


def voice_doubts(source: Source, doubts: dict[str, int]) -> list[str]:
    labels, tags, heads = (doubts.get(name, 0) for name in ("labels", "tags", "heads"))
    remarks = []
    if not source.tokens:
        remarks.append("it holds no sentences")
    if source.scheme != UNKNOWN and labels > 0.05 * source.tokens:
        remarks.append(f"{labels:,} words have labels that {source.scheme} lacks, as if it mixed two schemes")
    if tags > 0.3 * source.tokens:
        remarks.append(
            f"{tags:,} words have no known part of speech, so built-in contexts miss them "
            f"until a {parameter('scheme')} file maps their tags"
        )
    if heads > 0.05 * source.sentences:
        remarks.append(f"{heads:,} sentences have no parse")
    return remarks
