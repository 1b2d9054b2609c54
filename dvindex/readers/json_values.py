"""The objects and arrays at one depth of a JSON text, found without holding the text or parsing it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import InputError
from dvindex.core.parse import MAX_SENTENCE_BYTES

_CONTEXT_BYTES = 1024
_GAP = re.compile(rb"(?:[\s,\[\]\x1a]|\xef\xbb\xbf)*+")
_STEP = 1 << 18  # stays in the processor's cache


class Value(NamedTuple):
    text: bytes
    line: int
    preamble: bytes | None  # for the first value of an array, the text before that array


def _places(data: bytes) -> tuple[Array, Array, Array]:
    """Where the quotation marks that are not escaped, the brackets and the line feeds are."""
    letters = np.frombuffer(data, np.uint8)
    parts: list[list[Array]] = []
    for start in range(0, len(data) + 1, _STEP):
        part = letters[start : start + _STEP]
        folded = part | 32  # [ and ] become { and }
        kinds = (part == ord('"'), (folded == ord("{")) | (folded == ord("}")), part == ord("\n"), part == ord("\\"))
        parts.append([np.flatnonzero(kind) + start for kind in kinds])
    quotes, brackets, feeds, backslashes = map(np.concatenate, zip(*parts, strict=True))
    if len(backslashes):
        # In a run of backslashes, every other one escapes what follows it.
        run_begins = np.maximum.accumulate(np.where(np.diff(backslashes, prepend=-2) > 1, backslashes, 0))
        escaped = backslashes[(backslashes - run_begins) % 2 == 0] + 1
        escaped = escaped[escaped < len(data)]
        quotes = np.delete(quotes, np.searchsorted(quotes, escaped[letters[escaped] == ord('"')]))
    return quotes, brackets, feeds


def values_at(chunks: Iterable[bytes], depth: int, key: str | None = None) -> Iterator[list[Value]]:
    """A list for each chunk. With a `key`, only the values in arrays of that name, and nothing else is looked at."""
    named = re.compile(rb'"%s"\s*:\s*\Z' % key.encode() if key else b"")
    data, context, level, in_string, line = b"", b"", 0, 0, 1
    is_wanted, preamble = key is None, None
    for chunk in chunks:
        data += chunk
        quotes, brackets, feeds = _places(data)
        brackets = brackets[(np.searchsorted(quotes, brackets) + in_string) % 2 == 0]
        opening = np.frombuffer(data, np.uint8)[brackets] | 32 == ord("{")
        levels = level + np.cumsum(np.where(opening, 1, -1))
        if (levels < 0).any():
            stray = brackets[np.argmax(levels < 0)]
            raise InputError("not valid JSON: a bracket closes nothing", line + int(np.searchsorted(feeds, stray)))
        starts, ends = brackets[opening & (levels == depth)], brackets[~opening & (levels == depth - 1)] + 1
        if len(starts) > len(ends):
            used, level, in_string = int(starts[-1]), depth - 1, 0
        else:
            used = len(data.rstrip(b"\\"))
            level, in_string = int(levels[-1]) if len(levels) else level, (len(quotes) + in_string) % 2
        parents = iter([*brackets[opening & (levels == depth - 1)].tolist(), len(data) + 1])
        lines = line + np.searchsorted(feeds, starts[: len(ends)])
        found, parent, done = [], next(parents), 0
        for start, end, own in [*zip(starts.tolist(), ends.tolist(), lines.tolist(), strict=False), (used, 0, 0)]:
            while parent < start:
                before = data[max(done, parent - _CONTEXT_BYTES) : parent]
                preamble = before if done else (context + before)[-_CONTEXT_BYTES:]
                is_wanted, parent = bool(named.search(preamble)), next(parents)
            if not key and (stop := _GAP.match(data, done, start).end()) < start:  # type: ignore[union-attr]
                raise InputError("not valid JSON, or not a record", line + int(np.searchsorted(feeds, stop)))
            if end and is_wanted:
                found.append(Value(data[start:end], own, preamble))
                preamble = None
            done = end or done
        context = (b"" if done else context) + data[max(done, used - _CONTEXT_BYTES) : used]
        data, context, line = data[used:], context[-_CONTEXT_BYTES:], line + int(np.searchsorted(feeds, used))
        if found:
            yield found
        if len(data) > MAX_SENTENCE_BYTES:
            raise InputError(f"not valid JSON, or a record is over the limit of {MAX_SENTENCE_BYTES >> 20} MB", line)
    if data or level or in_string:
        raise InputError("not valid JSON: a bracket or a string is never closed. Is the file truncated?", line)
