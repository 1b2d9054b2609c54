"""How the user wants files to be read."""

from dataclasses import asdict, dataclass

from dvindex.core.errors import UsageError, check_choice, parameter
from dvindex.readers.formats import FORMATS
from dvindex.readers.layouts import COLUMNS_ADVICE, roles

RAW_TEXT_ADVICE = f"For raw text, give a parser, as in {parameter('parser', 'en_core_web_sm')}"


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: str | None = None
    sentence_tag: str | None = None
    scheme: str | None = None  # a built-in scheme's name, or the text of the user's own
    language: str | None = None  # a code, or the text of the user's own file
    encoding: str | None = None
    parser: str | None = None
    text_column: str | None = None
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        if self.format:
            check_choice("format", self.format, FORMATS)
        if self.columns is not None and (missing := {"form", "head"}.difference(roles(self.columns))):
            raise UsageError(f"{parameter('columns')} names no {min(missing).upper()} column. {COLUMNS_ADVICE}")
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except LookupError, ValueError:
            raise UsageError(f"Unknown encoding {self.encoding!r}. Try utf-8, latin-1, cp1252 or utf-16.") from None

    def recorded(self) -> dict[str, str]:
        """The options that shape what is stored. Skipping only decides whether anything is."""
        return {name: value for name, value in asdict(self).items() if isinstance(value, str)}
