"""The similarity measures. Each is a sum over the columns that two rows share, and one number or two for each row."""

import numpy as np

from dvindex.core.arrays import Array

SKEW_ALPHA = 0.99
KL_SMOOTHING = 0.01


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)


class Measure:
    """x is the word that was asked about, and y a candidate."""

    is_distance = False
    is_sum = True  # the score is the shared columns' terms over one divisor
    is_product = False  # the term is x × y

    def __init__(self, dimensions: int) -> None:
        self.dimensions = max(dimensions, 1)

    def prepare(self, values: Array, row: Array, rows: int) -> Array:
        """The values as the terms need them. A zero is no cell."""
        return values

    def sizes(self, values: Array, row: Array, rows: int) -> tuple[Array, Array]:
        """Each row's number as x, and as y."""
        sums = np.bincount(row, self.term(values, values), rows)
        return sums, sums

    def term(self, x: Array, y: Array) -> Array:
        return x * y

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        raise NotImplementedError


class Cosine(Measure):
    is_product = True

    def prepare(self, values: Array, row: Array, rows: int) -> Array:
        return values * _ratio(np.ones(rows), np.sqrt(np.bincount(row, values * values, rows))).take(row)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return shared


class Lin(Measure):
    def prepare(self, values: Array, row: Array, rows: int) -> Array:
        return np.maximum(values, 0)

    def term(self, x: Array, y: Array) -> Array:
        return x + y

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return _ratio(shared, (x_size + y_size) / 2)


class WeightedJaccard(Measure):
    def term(self, x: Array, y: Array) -> Array:
        return np.minimum(x, y)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return _ratio(shared, x_size + y_size - shared)


class Jaccard(WeightedJaccard):
    is_product = True  # on ones and zeros, the minimum is the product

    def prepare(self, values: Array, row: Array, rows: int) -> Array:
        return (values != 0).astype(np.float64)


class Distance(Measure):
    is_distance = True
    is_sum = False


class Euclidean(Distance):
    is_product = True

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.sqrt(np.maximum(x_size + y_size - 2 * shared, 0))


class L1(Distance):
    def term(self, x: Array, y: Array) -> Array:
        return (np.abs(x) + np.abs(y) - np.abs(x - y)) / 2

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.maximum(x_size + y_size - 2 * shared, 0)


class Divergence(Distance):
    def prepare(self, values: Array, row: Array, rows: int) -> Array:
        return values * _ratio(np.ones(rows), np.bincount(row, values, rows)).take(row)


class Skew(Divergence):
    """D(x ‖ αy + (1 - α)x)."""

    def term(self, x: Array, y: Array) -> Array:
        return x * np.log1p(_ratio(SKEW_ALPHA * y, (1 - SKEW_ALPHA) * x))

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.maximum(-np.log(1 - SKEW_ALPHA) - shared, 0)


class KullbackLeibler(Divergence):
    """D(x ‖ y), after a hundredth of each row has been spread evenly over all columns."""

    def _lift(self, values: Array) -> Array:
        """A smoothed cell's logarithm, over that of an empty one."""
        return np.log1p((1 - KL_SMOOTHING) * values * self.dimensions / KL_SMOOTHING)

    def sizes(self, values: Array, row: Array, rows: int) -> tuple[Array, Array]:
        as_y = np.bincount(row, self._lift(values), rows) * KL_SMOOTHING / self.dimensions
        return as_y + np.bincount(row, self.term(values, values), rows), as_y

    def term(self, x: Array, y: Array) -> Array:
        return (1 - KL_SMOOTHING) * x * self._lift(y)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.maximum(x_size - y_size - shared, 0)


MEASURES: dict[str, type[Measure]] = {
    "cosine": Cosine, "lin": Lin, "jaccard": Jaccard, "weighted-jaccard": WeightedJaccard,
    "euclidean": Euclidean, "l1": L1, "kl": KullbackLeibler, "skew": Skew,
}  # fmt: skip
