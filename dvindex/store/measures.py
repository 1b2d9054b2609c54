"""Association scores for counts in memory, by the same SQL as the `association` view."""

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.measures import column_of, scores_sql
from dvindex.store.connections import Connection, registered


def associate(connection: Connection, measure: str, cells: dict[str, Array], total: float, scale: int = 1) -> Array:
    """`cells` has k, r and c as in core/measures.py, and the sums within the relation if the measure needs them."""
    if not len(cells["k"]):
        return np.zeros(0)
    defaults = {"r_in_relation": "r", "n_in_relation": "$total"} | {name: name for name in cells}
    columns = ", ".join(f"{value}::DOUBLE AS {name}" for name, value in defaults.items())
    query = f"""
        WITH dv_contingency AS (SELECT {columns}, $total::DOUBLE AS n, {scale} AS scale FROM dv_counted)
        SELECT {column_of(measure)} AS score FROM ({scores_sql("dv_contingency")})"""
    with registered(connection, dv_counted=cells):
        return np.asarray(connection.execute(query, {"total": float(total)}).fetchnumpy()["score"])
