"""Every format that can be named or recognised. This loads no reader until one is needed."""

from collections.abc import Callable
from dataclasses import dataclass

lazy from dvindex.core.parse import SignedReader
lazy from dvindex.readers import link_grammar, minipar


@dataclass(frozen=True)
class Format:
    """Either `columns`, for a word a line, or a `reader`, or `is_structured`."""

    columns: str = ""  # as users name them, with _ for one that is not read
    widths: tuple[int, ...] = ()  # a file with so many columns is recognised as this, if its IDs and heads fit
    open_ended: bool = False  # any number of further columns may follow
    reader: Callable[[], SignedReader] | None = None
    is_structured: bool = False  # a table or JSON, which is read by way of a transcript


FORMATS = {
    "conllu": Format("id form lemma tag xpos features head relation _ misc"),
    "conllx": Format("id form lemma tag xpos features head relation _ _"),
    "conllu-plus": Format(),  # the file names its columns
    "conll2008": Format("id _ _ _ _ form lemma xpos head relation _", open_ended=True),
    "conll2009": Format("id form lemma _ xpos _ features _ head _ relation _ _ _", open_ended=True),
    "corenlp": Format("id form lemma xpos _ head relation", widths=(7,)),
    "malt-tab": Format("form xpos head relation", widths=(3, 4)),
    "wacky": Format("form lemma xpos id head relation", widths=(6,)),
    "sketch-engine": Format("id form lempos xpos head relation", widths=(6,)),
    "parlamint": Format("form _ lemma tag features id relation _ _ _ head", widths=(11,)),
    "korp": Format("form lemma tag features head relation id _ _", widths=(9,)),
    "table": Format(is_structured=True),
    "stanza": Format(is_structured=True),
    "trankit": Format(is_structured=True),
    "corenlp-json": Format(is_structured=True),
    "minipar": Format(reader=lambda: minipar.Minipar()),
    "link-grammar": Format(reader=lambda: link_grammar.LinkGrammar()),
}
