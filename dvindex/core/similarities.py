"""The similarities. On sparse rows, each is a sum over the shared columns and one or two numbers for each row."""

lazy import numpy as np

lazy from dvindex.core.arrays import Array

SKEW_ALPHA = 0.99
KL_SMOOTHING = 0.01


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)


class Similarity:
    """x is the word that was asked about, and y a candidate."""

    name: str
    description: str  # it ends the sentence "Words were compared by"
    sparse = True  # it compares rows of the matrix, through `term` and `finish`
    dense = False  # it compares vectors after SVD, through `of_dense`
    needs_non_negative = False
    is_distance = False
    is_sum = True  # the score is the shared columns' terms over one divisor
    is_product = False  # the term is x × y

    def __init__(self, dimensions: int) -> None:
        self.dimensions = max(dimensions, 1)

    def reweighted(self, values: Array, indices: Array, indptr: Array) -> Array | None:
        """Other weights for the cells of the whole matrix, if it is to compare those instead."""
        return None

    def prepare(self, values: Array) -> Array:
        """The values as the terms need them, cell by cell. A zero is no cell."""
        return values

    def factors(self, values: Array, row: Array, rows: int) -> Array:
        """What each row's prepared values are multiplied by."""
        return np.ones(rows)

    def sizes(self, values: Array, row: Array, rows: int) -> tuple[Array, Array]:
        """Each row's number as x, and as y."""
        sums = np.bincount(row, self.term(values, values), rows)
        return sums, sums

    def term(self, x: Array, y: Array) -> Array:
        return x * y

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        """The score, from the sum of the shared columns' terms."""
        raise NotImplementedError

    def of_dense(self, x: Array, y: Array) -> Array:
        """The scores of vectors, row by row. The cosines do without it, as they are one matrix product."""
        raise NotImplementedError


SIMILARITIES: dict[str, type[Similarity]] = {}


def register[Kind: type[Similarity]](kind: Kind) -> Kind:
    SIMILARITIES[kind.name] = kind
    return kind


@register
class Cosine(Similarity):
    name, description = "cosine", "the cosine"
    dense = True
    is_product = True

    def factors(self, values: Array, row: Array, rows: int) -> Array:
        return _ratio(np.ones(rows), np.sqrt(np.bincount(row, values * values, rows)))

    def sizes(self, values: Array, row: Array, rows: int) -> tuple[Array, Array]:
        return np.ones(rows), np.ones(rows)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return shared


@register
class LocalCosine(Cosine):
    """The cosine, divided by how crowded the two words' regions are."""

    name, description = "local-cosine", "the locally scaled cosine"
    sparse = False


@register
class Lin(Similarity):
    name, description = "lin", "Lin's (1998) measure"

    def prepare(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def term(self, x: Array, y: Array) -> Array:
        return x + y

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return _ratio(shared, (x_size + y_size) / 2)


@register
class LinPmi(Lin):
    """Lin's measure takes information as its weights, so here that is worked out from whatever the matrix holds."""

    name, description = "lin-pmi", "Lin's (1998) measure, over the positive PMI of the weighted matrix's own cells"

    def reweighted(self, values: Array, indices: Array, indptr: Array) -> Array:
        values, row = np.maximum(values, 0), np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
        expected = np.bincount(row, values).take(row) * np.bincount(indices, values).take(indices)
        return np.log(np.maximum(_ratio(values * values.sum(), expected), 1))


@register
class WeightedJaccard(Similarity):
    name, description = "weighted-jaccard", "the weighted Jaccard coefficient"
    needs_non_negative = True

    def term(self, x: Array, y: Array) -> Array:
        return np.minimum(x, y)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return _ratio(shared, x_size + y_size - shared)


@register
class Jaccard(WeightedJaccard):
    name, description = "jaccard", "Jaccard's coefficient"
    needs_non_negative = False
    is_product = True  # on ones and zeros, the minimum is the product

    def prepare(self, values: Array) -> Array:
        return (values != 0).astype(np.float64)


class Distance(Similarity):
    is_distance = True
    is_sum = False


@register
class Euclidean(Distance):
    name, description = "euclidean", "Euclidean distance"
    dense = True
    is_product = True

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.sqrt(np.maximum(x_size + y_size - 2 * shared, 0))

    def of_dense(self, x: Array, y: Array) -> Array:
        return np.linalg.norm(y - x, axis=1)


@register
class L1(Distance):
    name, description = "l1", "L1 distance"
    dense = True

    def term(self, x: Array, y: Array) -> Array:
        return (np.abs(x) + np.abs(y) - np.abs(x - y)) / 2

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.maximum(x_size + y_size - 2 * shared, 0)

    def of_dense(self, x: Array, y: Array) -> Array:
        return np.abs(y - x).sum(axis=1)


class Divergence(Distance):
    needs_non_negative = True

    def factors(self, values: Array, row: Array, rows: int) -> Array:
        return _ratio(np.ones(rows), np.bincount(row, values, rows))


@register
class Skew(Divergence):
    """D(x ‖ αy + (1 - α)x)."""

    name, description = "skew", f"skew divergence (α = {SKEW_ALPHA})"

    def term(self, x: Array, y: Array) -> Array:
        return x * np.log1p(_ratio(SKEW_ALPHA * y, (1 - SKEW_ALPHA) * x))

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return np.maximum(-np.log(1 - SKEW_ALPHA) - shared, 0)


@register
class KullbackLeibler(Divergence):
    """D(x ‖ y), after a hundredth of each row has been spread evenly over all columns."""

    name, description = "kl", f"Kullback-Leibler divergence (smoothed by {KL_SMOOTHING})"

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
