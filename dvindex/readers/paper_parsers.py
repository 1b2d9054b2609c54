"""Whether a file is the output of MINIPAR or Link Grammar, and in a form that can be read."""

import re

from dvindex.core.errors import InputError
from dvindex.core.parse import Reader
from dvindex.readers import link_grammar, minipar
from dvindex.readers.options import ReadOptions

_SAMPLE_BYTES = 1 << 18
_TRIPLE = r"[^\t\n]+\t[A-Za-z_]+:[\w-]+:[A-Za-z_]+\t[^\t\n]+"
_READERS: dict[str, tuple[Reader, str, str]] = {
    "minipar": (
        minipar.Minipar(),
        rf"(?m)^ *{minipar.OPENING}\s*\n *{minipar.NODE_START}|^E\d+\t\(\(\)\t",
        "not MINIPAR's tree output: no line ( is followed by a node",
    ),
    "link-grammar": (
        link_grammar.LinkGrammar(),
        rf"(?m)^ *(\[\(LEFT-WALL\)|\[{link_grammar.LINK})",
        "not Link Grammar's bracketed output. Run link-parser with -postscript=1",
    ),
}
_UNREADABLE = {
    rf"\A[>\s]*{_TRIPLE}(\n[>\s]*{_TRIPLE}|\s*\Z)": (
        "MINIPAR triples have no word positions, so paths cannot be followed where a word repeats. "
        "Give the tree output: run pdemo without -t"
    ),
    r"(?m)^ *(LEFT-WALL [^\t\n]*$|\+-+>?W[a-zV]+-*>?-*\+)": (
        "Link Grammar's diagrams and link tables cannot be read. Run link-parser with -postscript=1"
    ),
}


def paper_parser(head: bytes, options: ReadOptions) -> Reader | None:
    """The reader, or None for a file of another kind."""
    if options.columns or (options.format and options.format not in _READERS):
        return None
    text = head[:_SAMPLE_BYTES].decode(errors="ignore")
    for name, (reader, pattern, _) in _READERS.items():
        if options.format in (None, name) and re.search(pattern, text):
            return reader
    for pattern, cause in _UNREADABLE.items():
        if found := re.search(pattern, text):
            raise InputError(cause, text.count("\n", 0, found.start()) + 1)
    if not options.format:
        return None
    reader, _, cause = _READERS[options.format]
    if text.strip():
        raise InputError(cause, 1)
    return reader
