"""A weighted matrix laid out for finding neighbours."""

import numpy as np

from dvindex.arrays import Array, offsets
from dvindex.spaces.definition import Weighting
from dvindex.vectors.similarity import MEASURES


def with_embedding(matrix: dict[str, Array], weighting: Weighting, threads: int) -> dict[str, Array]:
    if not weighting.svd:
        return matrix
    from dvindex.vectors.svd import embed

    return matrix | {"dense": embed(matrix, weighting, threads)}


def searchable(matrix: dict[str, Array], weighting: Weighting) -> dict[str, Array]:
    """Add the measure's own values, by row and by column. A query then reads only its own columns."""
    if weighting.svd:
        return matrix | {
            "norms": np.sqrt(np.einsum("ij,ij->i", matrix["dense"], matrix["dense"], dtype=np.float64))
        }
    rows, columns = len(matrix["indptr"]) - 1, len(matrix["marginals"])
    measure = MEASURES[weighting.similarity](columns)
    row = np.repeat(np.arange(rows), np.diff(matrix["indptr"]))
    own = measure.prepare(matrix["values"], row, rows)
    as_x, as_y = measure.sizes(own, row, rows)
    cells = np.flatnonzero(own)
    column = matrix["indices"].take(cells)
    order = column.astype(np.int64) << 32
    order |= cells
    order.sort()
    order &= 0xFFFFFFFF
    by_column = {
        "column_indptr": offsets(np.bincount(column, minlength=columns)),
        "column_rows": row.take(order).astype(np.int32),
        "column_values": own.take(order),
    }
    return (
        matrix
        | by_column
        | {"own": own, "as_x": as_x, "as_y": as_y, "filled": np.bincount(row.take(cells), minlength=rows) > 0}
    )
