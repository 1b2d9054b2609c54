"""Association scores for counts in memory, by the same SQL as the `association` view."""

import numpy as np

from dvindex.core.arrays import Array
from dvindex.store.database import Connection, registered
from dvindex.store.schema import sql_text


def associate(connection: Connection, measure: str, cells: dict[str, Array], total: float, scale: int = 1) -> Array:
    """`cells` has k, r and c as in measures.sql, and for lin-mi r_in_relation and n_in_relation."""
    if not len(cells["k"]):
        return np.zeros(0)
    defaults = {"r_in_relation": "r", "n_in_relation": "$total"} | {name: name for name in cells}
    columns = ", ".join(f"{value}::DOUBLE AS {name}" for name, value in defaults.items())
    query = f"""
        WITH dv_contingency AS (SELECT {columns}, $total::DOUBLE AS n, {scale} AS scale FROM dv_counted)
        SELECT "{measure.replace("-", "_")}" AS score FROM ({sql_text("measures")})"""
    with registered(connection, dv_counted=cells):
        return np.asarray(connection.execute(query, {"total": float(total)}).fetchnumpy()["score"])
