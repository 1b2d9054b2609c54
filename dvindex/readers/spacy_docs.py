"""spaCy's Docs as a parse, whether they come from a model, a DocBin file or the user's program."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, follow, marked, offsets, run_starts
from dvindex.core.columns import coded, encode, group, strings, to_numpy
from dvindex.core.errors import DvindexError, InputError, import_extra
from dvindex.core.parse import MAX_SENTENCE_WORDS, Fault, Parse, on_cycles
from dvindex.readers.documents import Document, described, documents_table

CHUNK_WORDS = 300_000
_TYPE = {"form": "ORTH", "lemma": "LEMMA", "tag": "POS", "xpos": "TAG", "features": "MORPH"}
_ATTRIBUTES = [*_TYPE.values(), "DEP", "HEAD", "SENT_START", "SPACY"]
_DEP, _HEAD, _SENT_START, _SPACY = range(len(_TYPE), len(_ATTRIBUTES))


@dataclass
class Chunk:
    """Consecutive Docs as arrays. With no Doc and no Vocab in it, it is cheap to send to a worker."""

    before: int = 0  # how many Docs came in earlier chunks
    arrays: list[Array] = field(default_factory=list)
    spellings: dict[int, str] = field(default_factory=dict)
    documents: list[Document] = field(default_factory=list)
    words: int = 0

    def add(self, doc: Any, context: Any = None, forms: Mapping[int, str] | None = None) -> None:
        """`forms` replace those of the words with these numbers."""
        self.documents.append(_described(doc, context))
        array = doc.to_array(_ATTRIBUTES)
        for number, form in (forms or {}).items():
            array[number, 0] = doc.vocab.strings.add(form)
        new = set(array[:, :_HEAD].ravel().tolist()).difference(self.spellings)
        self.spellings.update(zip(new, map(doc.vocab.strings.__getitem__, new), strict=True))
        self.arrays.append(array)
        self.words += len(array)

    def contents(self) -> Iterator[bytes]:
        """What a digest is made of. spaCy's string ids are hashes, and so the same in every Vocab."""
        for array, document in zip(self.arrays, self.documents, strict=True):
            yield len(array).to_bytes(8) + array.tobytes() + (repr(tuple(document)).encode() if any(document) else b"")

    def _spelt(self, ids: Array) -> tuple[Array, pa.Array]:
        codes, distinct = encode(ids)
        return codes, strings([self.spellings[key] for key in distinct.to_pylist()])

    def _types(self, words: Array) -> tuple[Array, pa.Table]:
        columns = {name: self._spelt(words[:, i]) for i, name in enumerate(_TYPE)}
        type_, example = group([codes for codes, _ in columns.values()])
        table = {
            name: values.take(codes[example])
            if name in ("form", "lemma")
            else coded(codes[example], pc.if_else(pc.equal(values, "_"), "", values))
            for name, (codes, values) in columns.items()
        }
        return type_, pa.table(table)

    def parse(self) -> Parse:
        """Each Doc is a document, and its number stands for a line."""
        words = np.concatenate([np.zeros((0, len(_ATTRIBUTES)), np.uint64), *self.arrays])
        doc = np.repeat(np.arange(len(self.arrays)), [len(array) for array in self.arrays])
        head = np.arange(len(words)) + words[:, _HEAD].astype(np.int64)
        sentence = _sentence_numbers(doc, head, words[:, _SENT_START] == 1)
        form, forms = self._spelt(words[:, 0])
        is_space = to_numpy(pc.utf8_is_space(forms)).astype(bool)[form]
        space_after = (words[:, _SPACY] == 1) | np.append(is_space[1:], True)[: len(words)]
        space_after[run_starts(doc)[1:] - 1] = True

        faults, faulty = self._faults(doc, sentence, head, is_space, labelled=words[:, _DEP] != 0)
        kept = ~(is_space | faulty)
        head = (np.cumsum(kept) - 1)[_past_spaces(head, is_space)[kept]]
        words, doc, starts = words[kept], doc[kept], run_starts(sentence[kept])
        type_, types = self._types(words)
        relation, relations = self._spelt(words[:, _DEP])
        lines = doc[starts] + 1
        opening = run_starts(lines)
        return Parse(
            types,
            type_,
            relations.to_pylist(),
            relation,
            head,
            np.append(starts, len(words)),
            lines,
            len(self.arrays),
            space_after[kept],
            np.ones(len(lines), bool),
            faults,
            documents_table(opening, [self.documents[line - 1] for line in lines[opening]], lines[opening]),
        )

    def _faults(
        self, doc: Array, sentence: Array, head: Array, is_space: Array, labelled: Array
    ) -> tuple[list[Fault], Array]:
        """A fault for each bad sentence, and for each word whether it is in one."""
        sizes = np.bincount(sentence[~is_space], minlength=len(doc))
        unparsed = ~marked(len(self.arrays), doc[labelled])[doc] & ~is_space
        kinds = {
            "is not parsed: it has no dependency labels. Run a pipeline that has a parser": unparsed,
            f"has a sentence over the limit of {MAX_SENTENCE_WORDS:,} words": (sizes[sentence] > MAX_SENTENCE_WORDS),
            "has heads that form a cycle": on_cycles(head),
        }
        causes = {
            number: cause for cause, words in reversed(kinds.items()) for number in np.unique(sentence[words]).tolist()
        }
        numbers = doc[run_starts(sentence)] + 1
        faults = [
            Fault(int(numbers[bad]), f"Doc {self.before + numbers[bad]:,} {cause}")
            for bad, cause in sorted(causes.items())
        ]
        return faults, np.isin(sentence, list(causes))


def _described(doc: Any, context: Any) -> Document:
    """spaCy keeps `doc._.name` in the user data too, under a key that has no place in the text."""
    own = {
        key[1] if isinstance(key, tuple) and key[::2] == ("._.", None) else key: value
        for key, value in doc.user_data.items()
    }
    return described(
        own | (dict(context) if isinstance(context, Mapping) else {} if context is None else {"id": context})
    )


def _sentence_numbers(doc: Array, head: Array, begins: Array) -> Array:
    """Each word's sentence. spaCy lets an edge cross a sentence's start, and then the two are one for us."""
    number = np.arange(len(head))
    opened, closed = (np.bincount(end(number, head), minlength=len(head)) for end in (np.minimum, np.maximum))
    crossed = offsets(opened - closed)[:-1] > 0
    return np.cumsum((begins & ~crossed) | marked(len(head), run_starts(doc))) - 1


def _past_spaces(head: Array, is_space: Array) -> Array:
    """Each word's nearest ancestor that is not whitespace, or else the word itself."""
    number = np.arange(len(head))
    above = follow(np.where(is_space, head, number))[head]
    return np.where(is_space[above], number, above)


def chunks(docs: Iterable[Any]) -> Iterator[Chunk]:
    """At least one chunk. A Doc may be paired with its metadata or its name."""
    doc_class = import_extra("spacy.tokens", "spacy").Doc
    chunk = Chunk()
    for number, item in enumerate(docs):
        doc, context = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
        if not isinstance(doc, doc_class):
            hint = " Its as_doc() is one." if hasattr(doc, "as_doc") else ""
            raise InputError(f"item {number + 1:,} is a {type(doc).__name__}, not a spaCy Doc.{hint}")
        if chunk.words >= CHUNK_WORDS:
            yield chunk
            chunk = Chunk(number)
        chunk.add(doc, context)
    yield chunk


def is_docbin(path: str, head: bytes) -> bool:
    """A DocBin is a MessagePack map under zlib, whose first key is `version`."""
    if path.lower().endswith(".spacy"):
        return True
    try:
        return head[:1] == b"x" and zlib.decompressobj().decompress(head[:1024], 9)[1:] == b"\xa7version"
    except zlib.error:
        return False


def read_docbin(data: bytes) -> Iterator[Any]:
    try:
        spacy = import_extra("spacy", "spacy")
    except DvindexError as error:
        raise InputError(f"it is a spaCy DocBin. {error}") from error
    try:
        yield from spacy.tokens.DocBin().from_bytes(data).get_docs(spacy.Vocab())
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError("not a spaCy DocBin, or truncated or damaged") from error
