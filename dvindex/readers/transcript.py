"""Words from a table or from JSON, written out as CoNLL-U, so that one reader checks and interprets them all."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, spread
from dvindex.core.columns import join, strings, to_numpy
from dvindex.core.errors import InputError
from dvindex.core.parse import Fault

type Columns = Mapping[str, pa.Array]
_FIELDS = ("id", "form", "lemma", "tag", "xpos", "features", "head", "relation", "deps", "misc")


@dataclass(frozen=True)
class Origins:
    """For each line of a transcript, the line, row or sentence of the user's file that it stands for."""

    numbers: Array
    unit: str = "line"
    causes: Mapping[int, str] = field(default_factory=dict)  # faults that the transcript cannot show, by number

    def fault(self, fault: Fault) -> Fault:
        number = int(self.numbers[min(fault.line, len(self.numbers)) - 1])
        return Fault(number, self.causes.get(number, fault.cause))

    def error(self, error: InputError) -> InputError:
        if not error.line:
            return error
        return located(error.cause, self.fault(Fault(error.line, "")).line, self.unit)


def located(cause: str, number: int, unit: str) -> InputError:
    return InputError(cause, number) if unit == "line" else InputError(f"{unit} {number:,}: {cause}")


@dataclass(frozen=True)
class Transcript:
    text: bytes
    origins: Origins


def _letters(column: pa.Array) -> pa.Buffer:
    """The strings' bytes, end to end."""
    _, bounds, letters = column.buffers()
    first, last = np.frombuffer(bounds, np.int32)[[column.offset, column.offset + len(column)]].tolist()
    return letters[first:last] if letters else pa.py_buffer(b"")


def has_controls(column: pa.Array) -> bool:
    """Whether there may be a tab or a line break, at a fraction of the cost of a search."""
    return bool(np.frombuffer(_letters(column), np.uint8).min(initial=32) <= ord("\r"))


def _on_one_line(column: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(column, r"\r\n|[\t\r\n]", " ") if has_controls(column) else column


def comment(key: str, values: pa.Array) -> pa.Array:
    """A line for each value, and null for each null."""
    return join(f"# {' '.join(key.replace('=', ' ').split())} = ", _on_one_line(values), "\n")


def only(wanted: Array, values: pa.Array) -> pa.Array:
    return pc.if_else(wanted, values, pa.scalar(None, values.type))


def spacing(ids: pa.Array, begins: pa.Array, ends: pa.Array, starts: Array) -> pa.Array:
    """The MISC column, from where each token begins and ends in the text. The parts of a token have no say."""
    ranges = np.flatnonzero(to_numpy(pc.fill_null(pc.match_substring(ids, "-"), False)))
    found = pc.extract_regex(ids.take(ranges), r"^(?P<first>\d{1,5})-(?P<last>\d{1,5})$")
    ranges, found = ranges[to_numpy(found.is_valid())], found.drop_null()
    first, last = (to_numpy(pc.cast(found.field(name), pa.int64())) for name in ("first", "last"))
    parts = spread(ranges + 1, np.clip(last - first + 1, 0, 20))
    tokens = np.flatnonzero(~marked(len(ids), parts[parts < len(ids)]))
    touching = to_numpy(pc.fill_null(pc.equal(ends.take(tokens[:-1]), begins.take(tokens[1:])), False))
    glued = tokens[:-1][touching & ~marked(len(ids), starts)[tokens[1:]]]
    return pc.if_else(marked(len(ids), glued), "SpaceAfter=No", "_")


def transcribe(words: Columns, starts: Array, comments: Iterable[pa.Array], origins: Origins) -> Transcript:
    """`words` are strings by role, and `origins` has a number for each. Sentences begin at `starts`."""
    size, nothing = len(words["id"]), pa.repeat("", len(starts))
    above = pc.binary_join_element_wise("\n", *comments, nothing, "", null_handling="replace")
    opening = np.full(size, len(starts))
    opening[starts] = np.arange(len(starts))
    fields = {role: _on_one_line(words[role]) if role in words else "_" for role in _FIELDS}
    fields["id"] = join(pa.concat_arrays([above, strings([""])]).take(opening), pc.fill_null(fields["id"], ""))
    fields["form"] = pc.fill_null(fields["form"], "")
    fields["misc"] = join(pc.fill_null(fields["misc"], "_"), "\n") if "misc" in words else "_\n"
    lines = pc.binary_join_element_wise(*fields.values(), "\t", null_handling="replace", null_replacement="_")
    heights = np.ones(size, np.int64)
    heights[starts] += to_numpy(pc.count_substring(above, "\n"))
    return Transcript(
        _letters(lines).to_pybytes(), Origins(np.repeat(origins.numbers, heights), origins.unit, origins.causes)
    )


def in_blocks(transcripts: Iterable[Transcript], size: int) -> Iterator[Transcript]:
    """Joined until they have that many bytes. Only the last is smaller."""
    held: list[Transcript] = []
    for transcript in transcripts:
        held.append(transcript)
        if sum(len(part.text) for part in held) >= size:
            block, held = _joined(held), []
            yield block
    if held:
        yield _joined(held)


def _joined(parts: list[Transcript]) -> Transcript:
    numbers = np.concatenate([part.origins.numbers for part in parts])
    causes = {number: cause for part in parts for number, cause in part.origins.causes.items()}
    return Transcript(b"".join(part.text for part in parts), Origins(numbers, parts[0].origins.unit, causes))
