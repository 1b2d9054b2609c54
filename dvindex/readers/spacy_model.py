"""A spaCy pipeline in the process that parses with it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dvindex.core.errors import DvindexError, import_extra, python_command
from dvindex.grammar import scheme as schemes
from dvindex.readers.spacy_docs import Chunk

_UNNEEDED = [
    "ner",
    "entity_ruler",
    "entity_linker",
    "span_finder",
    "spancat",
    "textcat",
    "textcat_multilabel",
]
# A pipeline remembers every word that it has met, so past this many we load a fresh one.
_MOST_STRINGS = 300_000
_BATCH_PASSAGES = 64
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")  # models tag and lemmatise only the straight one well
_idle: dict[str, list[Any]] = defaultdict(list)


@dataclass(frozen=True)
class Model:
    name: str  # a package or a folder
    version: str
    scheme: str


def _load(name: str) -> Any:
    spacy = import_extra("spacy", "spacy")
    try:
        return spacy.load(name, exclude=_UNNEEDED)
    except Exception as error:  # loading runs the model's own code
        if os.path.exists(name) or spacy.util.is_package(name):
            raise DvindexError(f"Cannot load {name} as a spaCy model: {error}") from error
        if not name.isidentifier():
            raise DvindexError(f"There is no spaCy model at {name}.") from error
        raise DvindexError(
            f"The spaCy model {name} is not installed. Install it with: {python_command()} -m spacy download {name}"
        ) from error


@contextmanager
def _pipeline(name: str) -> Iterator[Any]:
    """A pipeline that no other thread is using."""
    try:
        nlp = _idle[name].pop()
    except IndexError:
        nlp = _load(name)
    yield nlp
    if len(nlp.vocab.strings) < _MOST_STRINGS:
        _idle[name].append(nlp)


def inspect_model(name: str) -> Model:
    with _pipeline(name) as nlp:
        parsers = [pipe for title, pipe in nlp.pipeline if "token.dep" in nlp.get_pipe_meta(title).assigns]
        if not parsers:
            raise DvindexError(f"The spaCy model {name} has no dependency parser. Choose one that has.")
        return Model(name, nlp.meta["version"], _scheme_of(list(getattr(parsers[-1], "labels", ()))))


def _scheme_of(labels: list[str]) -> str:
    """Recognised as if from a file that uses each label once, so that a short text cannot mislead."""
    if not labels:
        return schemes.UNKNOWN
    codes = np.arange(len(labels))
    inventory = replace(Chunk().parse(), relations=labels, relation=codes, head=np.roll(codes, 1))
    return schemes.recognise(inventory, np.array([0, len(labels)]))[0]


def parse_texts(model: Model, texts: Iterable[str]) -> Chunk:
    chunk = Chunk()
    with _pipeline(model.name) as nlp:
        straightened = ((_CURLY_APOSTROPHE.sub("'", text), text) for text in texts)
        for doc, text in nlp.pipe(straightened, batch_size=_BATCH_PASSAGES, as_tuples=True):
            chunk.add(doc, forms=_curly_forms(doc, text))
    return chunk


def _curly_forms(doc: Any, text: str) -> dict[int, str]:
    """The words that were straightened, as the text has them."""
    spans = (doc.char_span(*found.span(), alignment_mode="expand") for found in _CURLY_APOSTROPHE.finditer(text))
    return {span.start: text[span.start_char : span.end_char] for span in spans}
