"""How the user wants files to be read."""

import codecs
from dataclasses import asdict, dataclass

from dvindex.core.errors import DvindexError, check_choice

FORMAT_NAMES = (
    "conllu", "conllx", "conllu-plus", "conll2008", "conll2009", "corenlp", "malt-tab",
    "wacky", "sketch-engine", "parlamint", "korp", "minipar", "link-grammar",
)  # fmt: skip


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: str | None = None
    sentence_tag: str | None = None
    scheme: str | None = None  # a built-in scheme's name, or the text of the user's own
    encoding: str | None = None
    parser: str | None = None
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        if self.format:
            check_choice("format", self.format, FORMAT_NAMES)
        try:
            if self.encoding and not codecs.lookup(self.encoding)._is_text_encoding:
                raise LookupError
        except LookupError:
            raise DvindexError(f"Unknown encoding {self.encoding!r}. Try utf-8, latin-1, cp1252 or utf-16.") from None

    def recorded(self) -> dict[str, str]:
        """The options that shape what is stored. Skipping only decides whether anything is."""
        return {name: value for name, value in asdict(self).items() if isinstance(value, str)}
