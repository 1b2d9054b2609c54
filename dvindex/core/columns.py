"""Whole-column steps on Arrow strings that stand in for loops over words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, offsets, renumber
from dvindex.core.text import BRACKETS, normalise

META = pa.map_(pa.string(), pa.string())


def flat(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    return flat(column).to_numpy(zero_copy_only=False)


def strings(values: Sequence[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def coded(codes: Array, values: pa.Array) -> pa.Array:
    """A column of few distinct strings, kept as codes so that later steps need not hash it again."""
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), values, safe=False)


def is_in(column: pa.Array, values: Sequence[str]) -> Array:
    column = flat(column)
    if isinstance(column, pa.DictionaryArray):
        return is_in(column.dictionary, values).take(column.indices.to_numpy())
    return to_numpy(pc.is_in(column, strings(values)))


def matches(column: pa.Array, pattern: str) -> Array:
    return to_numpy(pc.fill_null(pc.match_substring_regex(column, pattern), False))


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def encode(column: pa.Array | Array) -> tuple[Array, pa.Array]:
    """Each element's code, and the distinct values that the codes stand for."""
    values = pa.array(column) if isinstance(column, np.ndarray) else flat(column)
    if isinstance(values, pa.DictionaryArray):
        codes, distinct = encode(values.dictionary)
        return codes.take(values.indices.to_numpy()), distinct
    encoded = values.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), encoded.dictionary


def group(columns: Sequence[pa.Array | Array]) -> tuple[Array, Array]:
    """Each row's code, and for each code one row that has it."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        codes, count = _small_codes(column)
        if size * count >= 1 << 62:
            dense, distinct = encode(key)
            key, size = dense.astype(np.int64), len(distinct)
        key *= count
        key += codes
        size *= count
    if size <= 4 * len(key):
        used, codes = renumber(key, size)
    else:
        codes, used = encode(key)
    example = np.empty(len(used), np.int64)
    example[codes] = np.arange(len(codes))
    return codes, example


def _small_codes(column: pa.Array | Array) -> tuple[Array, int]:
    """Codes from 0, and a bound on them. Integers are their own codes."""
    if not isinstance(column, np.ndarray) and not pa.types.is_primitive(column.type):
        codes, values = encode(column)
        return codes, len(values)
    numbers = column if isinstance(column, np.ndarray) else to_numpy(column)
    lowest, highest = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    return np.subtract(numbers, lowest, dtype=np.int32) if lowest else numbers, highest - lowest + 1


def encode_rows(table: pa.Table) -> tuple[Array, pa.Table]:
    codes, example = group(table.columns)
    return codes, table.take(example)


def normalised(words: pa.Array, keep_case: bool = False, dotless: Array | None = None) -> pa.Array:
    """`normalise` for a column of word types. On ASCII that function only lower-cases.

    `dotless` marks the words of languages in which I is the capital of ı.
    """
    words = flat(words)
    if dotless is not None and dotless.any() and not keep_case:
        words = pc.if_else(dotless, pc.replace_substring(pc.utf8_normalize(words, "NFC"), "I", "ı"), words)
    result = words if keep_case else pc.ascii_lower(words)
    special = pc.fill_null(pc.invert(pc.string_is_ascii(words)), False)
    spellings = [normalise(word, keep_case) for word in words.filter(special).to_pylist()]
    return pc.replace_with_mask(result, special, strings(spellings)) if spellings else result


def unbracketed(words: pa.Array) -> pa.Array:
    """Brackets in place of their names."""
    is_dashed = pc.starts_with(words, "-")
    dashed = words.filter(is_dashed)
    brackets = strings(list(BRACKETS.values())).take(pc.index_in(pc.ascii_upper(dashed), strings(list(BRACKETS))))
    if brackets.null_count == len(brackets):
        return words
    return pc.replace_with_mask(words, is_dashed, pc.coalesce(brackets, dashed))


def overridden(words: pa.Array, others: pa.Array) -> pa.Array:
    """The others, where they are not empty."""
    is_given = ~is_in(others, [""])
    if not is_given.any():
        return flat(words)
    return pc.replace_with_mask(flat(words), is_given, pc.cast(flat(others).filter(is_given), pa.string()))


def maps(size: int, owner: Array, keys: pa.Array, values: pa.Array) -> pa.Array:
    """One map for each of `size` owners. Where an owner has a key twice, the later value wins."""
    codes, distinct = encode(keys)
    _, last = np.unique((owner.astype(np.int64) * len(distinct) + codes)[::-1], return_index=True)
    kept = np.sort(len(owner) - 1 - last)
    kept = kept[np.argsort(owner[kept], kind="stable")]
    bounds = offsets(np.bincount(owner[kept], minlength=size)).astype(np.int32)
    return pa.MapArray.from_arrays(bounds, flat(keys).take(kept), flat(values).take(kept))
