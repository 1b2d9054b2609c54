"""The association measures. The `association` view, matrices and sketches all score with this SQL.

An expression may use the measures before it, with _ for -, and these:

    k, r, c, n                      the cell, its target's sum, its basis element's sum and the total
    r_in_relation, n_in_relation    r and n within the basis element's relation, given `needs_relation`
    scale                           those are all whole numbers, which are the counts times this
    expected                        the cell's frequency by chance
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    sql: str
    description: str  # it ends the sentence "Cells were weighted by"
    signed: bool = False  # a score can be negative
    needs_relation: bool = False
    takes_smoothing: bool = False  # and a shift
    in_menu: bool = True  # the explorer offers it for sketches


# Observed × ln(observed / expected) over the four cells. Products of whole numbers are 0 or at least 1, so `greatest`
# only touches an empty cell, whose term stays 0. A cell that is exactly as expected scores exactly 0.
_G2 = """greatest(0, 2 * (
    k * ln(k * n / (r * c))
    + (r - k) * ln(greatest((r - k) * n, 1) / greatest(r * (n - c), 1))
    + (c - k) * ln(greatest((c - k) * n, 1) / greatest((n - r) * c, 1))
    + (n - r - c + k) * ln(greatest((n - r - c + k) * n, 1) / greatest((n - r) * (n - c), 1))
) / scale)"""

MEASURES = {
    "frequency": Measure("k / scale", "raw frequency"),
    "g2": Measure(_G2, "the log-likelihood ratio G² (Dunning 1993)", in_menu=False),
    "pmi": Measure("ln(k * n / (r * c))", "pointwise mutual information", signed=True, takes_smoothing=True),
    "binary": Measure("(k > 0)::DOUBLE", "presence or absence", in_menu=False),
    "log": Measure("ln(1 + frequency)", "ln(1 + frequency)", in_menu=False),
    "positive-g2": Measure("g2 * (k * n > r * c)::DOUBLE", "G² where a pair exceeds its expected frequency"),
    "log-g2": Measure("ln(1 + positive_g2)", "ln(1 + G²) where a pair exceeds its expected frequency", in_menu=False),
    "ppmi": Measure("greatest(pmi, 0)", "positive pointwise mutual information", takes_smoothing=True, in_menu=False),
    "lin-mi": Measure(
        "ln(k * n_in_relation / (r_in_relation * c))",
        "mutual information given the relation (Lin 1998)",
        signed=True,
        needs_relation=True,
    ),
    "lmi": Measure("frequency * pmi", "local mutual information", signed=True),
    "t-score": Measure("(k * n - r * c) / (n * sqrt(k * scale))", "the t-score", signed=True),
    "log-dice": Measure("14 + log2(2 * k / (r + c))", "logDice", signed=True),
}


def sketch_measures() -> list[str]:
    return [name for name, measure in MEASURES.items() if not measure.needs_relation]


def column_of(measure: str) -> str:
    return '"' + measure.replace("-", "_") + '"'


def scores_sql(counts: str) -> str:
    """A query over the table `counts`, with every measure in place of k, r and the other sums."""
    frequency, *others = (f"{measure.sql} AS {column_of(name)}" for name, measure in MEASURES.items())
    columns = ",\n".join([frequency, "r * c / n / scale AS expected", *others])
    return f"SELECT * EXCLUDE (k, r, c, n, scale, r_in_relation, n_in_relation),\n{columns}\nFROM {counts}"
