"""The files beside an export: its record and its labels. A later export never leaves an earlier one mislabelled."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from dvindex.core.errors import DvindexError, notes

LABELS = (".rows.tsv", ".columns.tsv")
Record = dict[str, Any]


def _owner(place: Path) -> Path | None:
    """The export that a record describes, if it is one of ours."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(place.read_bytes())
        if "fingerprint" in record:
            return place.with_name(record["file"])
    return None


def set_labels_aside(matrix: Path) -> None:
    """OUT.npz and OUT.mtx share the names of their labels, so the earlier one's move to its full name."""
    for label in LABELS:
        short, full = matrix.with_suffix(label), Path(f"{matrix}{label}")
        if matrix.exists() and short.exists() and not full.exists():
            shutil.copy(short, full)
            notes.info(f"The {label.split('.')[1]} of {matrix.name} are now named in {full.name}.")


def drop_what_was_set_aside(path: Path, written: list[Path]) -> None:
    """It describes the file that has just been replaced."""
    if (record := Path(f"{path}.json")) not in written and _owner(record) == path:
        record.unlink()
    for label in LABELS:
        Path(f"{path}{label}").unlink(missing_ok=True)


def record_path(path: Path) -> Path:
    """OUT.json, unless a file of the user's has that name. Another export's record moves to that export's full name."""
    short, full = path.with_suffix(".json"), path.with_name(f"{path.name}.json")
    for place in (short, full):
        if not place.exists():
            return place
        if owner := _owner(place):
            if owner != path and owner.exists():
                shutil.copy(place, f"{owner}.json")
            return place
    raise DvindexError(f"The record of {path} would overwrite {short} or {full}. Choose another name.")


def write_record(path: Path, record: Record) -> None:
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", "utf-8")
