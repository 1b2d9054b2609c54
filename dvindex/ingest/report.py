"""What a change did to each file."""

from typing import TypedDict

from dvindex.core.errors import FindingsError, InputError, Worded
from dvindex.store.ledger import Source


class FileReport(TypedDict):
    path: str
    status: str
    format: str | None
    scheme: str | None
    language: str | None
    sentences: int | None
    tokens: int | None
    note: str | None


def outcome(path: str, status: str, source: Source | None = None, note: str | None = None) -> FileReport:
    return FileReport(
        path=path,
        status=status,
        format=source.format if source else None,
        scheme=source.scheme if source else None,
        language=source.language if source else None,
        sentences=source.sentences if source else None,
        tokens=source.tokens if source else None,
        note=Worded(note) if note else None,
    )


class IngestError(FindingsError):
    """Some files were refused. The others are in, and `report` has a row for each file."""

    def __init__(self, errors: list[InputError], report: list[FileReport]) -> None:
        lines = [error.message for error in errors[:20]]
        if len(errors) > len(lines):
            lines.append(f"... and {len(errors) - len(lines):,} more, which the report's notes list.")
        super().__init__("\n".join(lines))
        self.errors, self.report = errors, report
