"""The JSON of Stanza, Trankit and CoreNLP."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.json as arrow_json

from dvindex.core.arrays import Array, offsets, run_starts
from dvindex.core.columns import flat, strings, to_numpy
from dvindex.core.errors import InputError
from dvindex.readers.json_values import Value, values_at
from dvindex.readers.transcript import Origins, Transcript, comment, located, spacing, transcribe

_TEXT, _NUMBER = pa.string(), pa.int64()
_ROLES = {"form": "text", "lemma": "lemma", "tag": "upos", "xpos": "xpos", "features": "feats", "relation": "deprel"}
_CORENLP_WORD = {"index": _NUMBER, "word": _TEXT, "lemma": _TEXT, "pos": _TEXT}
_CORENLP = {
    "tokens": pa.list_(pa.struct(_CORENLP_WORD | {"characterOffsetBegin": _NUMBER, "characterOffsetEnd": _NUMBER})),
    "basicDependencies": pa.list_(pa.struct({"dep": _TEXT, "governor": _NUMBER, "dependent": _NUMBER})),
}
_RANGE = re.compile(rb'"id"\s*:\s*\[')
_DOCUMENT_KEYS = {"docId": "newdoc id", "docDate": "meta::date"}


class Shape(NamedTuple):
    """Whose JSON it is, and where the sentences are in it."""

    name: str
    depth: int
    key: str | None = None
    has_text_ids: bool = False  # as early releases of Stanza write them


def opening_arrays(text: bytes) -> int:
    return re.match(rb"[\s\[]*", text)[0].count(b"[")  # type: ignore[index]


def has_dependencies(text: bytes) -> bool:
    return bool(re.search(rb'"(deprel|basicDependencies)"\s*:', text))


def shape_of(text: bytes, is_whole: bool, named: str | None) -> Shape | None:
    arrays = opening_arrays(text)
    if re.search(rb'"sentences"\s*:\s*\[', text):
        is_corenlp = re.search(rb'"(basicDependencies|characterOffsetBegin)"\s*:', text[: 1 << 18])
        return Shape("corenlp-json" if is_corenlp else "trankit", arrays + 3, "sentences")
    if re.search(rb'"tokens"\s*:\s*\[', text) and has_dependencies(text):
        return Shape("trankit", arrays + 1)
    if arrays > 1 or (arrays and has_dependencies(text)):
        return Shape("stanza", arrays, has_text_ids=bool(re.search(rb'"id"\s*:\s*"', text[:4096])))
    # Trankit begins with the whole text.
    if not is_whole and (
        named == "trankit" or re.fullmatch(rb'(?s)[\s\[]*\{\s*"text"\s*:\s*"(?:[^"\\]++|\\.)*+\\?', text)
    ):
        return Shape("trankit", arrays + 3, "sentences")
    return None


def transcripts(shape: Shape, chunks: Iterable[bytes]) -> Iterator[Transcript]:
    done = 0
    for values in values_at(chunks, shape.depth, shape.key):
        table = _table(shape, values, done)
        words, sentence = (_corenlp_words if shape.name == "corenlp-json" else _words)(table)
        if len(sentence):
            starts = run_starts(sentence)
            if words["begin"].null_count < len(sentence):
                words["misc"] = spacing(words["id"], words["begin"], words["end"], starts)
            comments = [_document_comments(shape, values, sentence[starts])]
            if "text" in table.column_names:
                comments.append(comment("text", flat(table["text"]).take(sentence[starts])))
            yield transcribe(words, starts, comments, Origins(done + 1 + sentence, "sentence"))
        done += len(values)


def _schema(shape: Shape) -> pa.Schema:
    if shape.name == "corenlp-json":
        return pa.schema(_CORENLP)
    word = dict.fromkeys([*_ROLES.values(), "misc"], _TEXT) | {"id": _TEXT if shape.has_text_ids else _NUMBER}
    word |= dict.fromkeys(["head", "start_char", "end_char"], _NUMBER) | dict.fromkeys(
        ["ids", "span"], pa.list_(_NUMBER)
    )
    return pa.schema({"text": _TEXT, "tokens": pa.list_(pa.struct(word | {"expanded": pa.list_(pa.struct(word))}))})


def _table(shape: Shape, values: list[Value], done: int) -> pa.Table:
    """A row for each sentence."""
    before, after = (b'{"tokens":', b"}\n") if shape.name == "stanza" else (b"", b"\n")
    text = b"".join([before, (after + before).join([value.text for value in values]), after])
    if shape.name != "corenlp-json":
        text = _RANGE.sub(b'"ids":[', text)  # a column has one type
    try:
        table = arrow_json.read_json(
            pa.BufferReader(text),
            arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            arrow_json.ParseOptions(_schema(shape), newlines_in_values=True, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid as error:
        if len(values) > 1:  # halve until the sentence is found
            half = len(values) // 2
            _table(shape, values[:half], done)
            _table(shape, values[half:], done + half)
        cause = re.sub(r"^JSON parse error: | in row \d+$", "", str(error))
        raise InputError(f"sentence {done + 1:,} is not valid JSON of {shape.name}: {cause}", values[0].line) from error
    if table["tokens"].null_count:
        raise located('it has no "tokens"', done + 1 + int(to_numpy(table["tokens"].is_null()).argmax()), "sentence")
    return table


def _flattened(lists: pa.Array) -> tuple[pa.Array, Array]:
    """The elements, and the list that each is in."""
    lists = flat(lists)
    return lists.flatten(), np.repeat(np.arange(len(lists)), to_numpy(pc.fill_null(pc.list_value_length(lists), 0)))


def _spelt(numbers: pa.Array) -> pa.Array:
    return pc.cast(numbers, _TEXT)


def _words(table: pa.Table) -> tuple[dict[str, pa.Array], Array]:
    """Stanza's and Trankit's. Trankit keeps the words of a token inside it."""
    tokens, sentence = _flattened(table["tokens"])
    parts, token = _flattened(pc.struct_field(tokens, "expanded"))
    fields = {field.name: pc.struct_field(tokens, field.name) for field in parts.type}
    if len(parts):
        owners = np.append(np.arange(len(tokens)), token)
        order = np.argsort(owners, kind="stable")
        fields = {
            name: pa.concat_arrays([own, pc.struct_field(parts, name)]).take(order) for name, own in fields.items()
        }
        sentence = sentence[owners[order]]
    words = {role: fields[name] for role, name in _ROLES.items()} | {"misc": fields["misc"]}
    words["id"] = pc.coalesce(_spelt(fields["id"]), pc.binary_join(pc.cast(fields["ids"], pa.list_(_TEXT)), "-"))
    words["head"] = _spelt(fields["head"])
    span = pc.list_slice(fields["span"], 0, 2, return_fixed_size_list=True)
    for place, (role, name) in enumerate({"begin": "start_char", "end": "end_char"}.items()):
        words[role] = fields[name] if span.null_count == len(span) else pc.list_element(span, place)
    return words, sentence


def _corenlp_words(table: pa.Table) -> tuple[dict[str, pa.Array], Array]:
    tokens, sentence = _flattened(table["tokens"])
    edges, owner = _flattened(table["basicDependencies"])
    lengths = np.bincount(sentence, minlength=len(table))
    dependent = to_numpy(pc.fill_null(pc.struct_field(edges, "dependent"), 0))
    inside = (dependent >= 1) & (dependent <= lengths[owner])
    edge = np.full(len(tokens), -1)
    edge[(offsets(lengths)[owner] + dependent - 1)[inside]] = np.flatnonzero(inside)
    edges = edges.take(pa.array(edge, mask=edge < 0))
    names = {
        "form": "word",
        "lemma": "lemma",
        "xpos": "pos",
        "begin": "characterOffsetBegin",
        "end": "characterOffsetEnd",
    }
    words = {role: pc.struct_field(tokens, name) for role, name in names.items()}
    words["id"], words["head"] = _spelt(pc.struct_field(tokens, "index")), _spelt(pc.struct_field(edges, "governor"))
    words["relation"] = pc.struct_field(edges, "dep")
    return words, sentence


def _document_comments(shape: Shape, values: list[Value], filled: Array) -> pa.Array:
    """For each sentence that has words, the comments of the document that it opens."""
    comments: list[str | None] = [None] * (len(filled) + 1)
    for number, value in enumerate(values):
        if value.preamble is not None:
            lines = "# newdoc\n"
            for key, title in _DOCUMENT_KEYS.items() if shape.name == "corenlp-json" else ():
                for given in re.findall(rb'"%s"\s*:\s*("(?:[^"\\]|\\.)*")' % key.encode(), value.preamble)[-1:]:
                    with suppress(ValueError):
                        lines += f"# {title} = {' '.join(json.loads(given).split())}\n"
            comments[np.searchsorted(filled, number)] = lines.encode(errors="replace").decode()
    return strings(comments[:-1])
