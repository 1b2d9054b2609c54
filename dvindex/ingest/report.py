"""What a change did to each file."""

from dvindex.core.errors import DvindexError, InputError
from dvindex.store.ledger import Source

Row = dict[str, object]


def outcome(path: str, status: str, source: Source | None = None, note: str | None = None) -> Row:
    sizes = {name: getattr(source, name, None) for name in ("format", "scheme", "sentences", "tokens")}
    return {"path": path, "status": status, **sizes, "note": note}


class IngestError(DvindexError):
    """Some files were refused. The others are in, and `report` has a row for each file."""

    def __init__(self, errors: list[InputError], report: list[Row]) -> None:
        lines = [str(error) for error in errors[:20]]
        if len(errors) > len(lines):
            lines.append(f"... and {len(errors) - len(lines):,} more; --json lists them all.")
        super().__init__("\n".join(lines))
        self.errors, self.report = errors, report
