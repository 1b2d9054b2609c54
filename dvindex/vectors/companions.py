"""The files beside an export: its record and its labels. They replace only what a record proves to be ours."""

import glob
import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from dvindex.core.errors import DvindexError

Record = dict[str, Any]
_OPENING = b'{\n  "space": '
_FIELDS_IN_0_1 = {"space", "definition", "fingerprint", "version", "file", "rows", "columns", "cells", "occurrences"}
_FIELDS_IN_0_1 |= {"neighbours", "pos", "same_pos"}


def companions(path: Path, record: Record, labels: dict[str, bytes]) -> dict[Path, bytes]:
    """What to write beside `path`, the record first. `labels` has the text for "rows" and "columns", or is empty."""
    places = path.parent.glob(f"{glob.escape(path.stem)}.*json")
    ours = {place: found for place in places if (found := _our_record(place, path.stem))}
    record = record | {side + "_sha256": sha256(text).hexdigest() for side, text in labels.items()}
    sealed = _text(record | {"record_sha256": sha256(_text(record)).hexdigest()})
    short, full = path.with_suffix(".json"), path.with_name(f"{path.name}.json")
    free = [place for place in (short, full) if place in ours or not os.path.lexists(place)]
    if not free:
        raise DvindexError(f"The record of {path} would overwrite {short} or {full}. Choose another name.")
    files = {free[0]: sealed}
    for side, text in labels.items():
        files[label := path.with_suffix(f".{side}.tsv")] = text
        if os.path.lexists(label) and not (label.is_file() and label.read_bytes() == text):
            owners = [found["file"] for place, found in ours.items() if _wrote(place, found, label, side)]
            if not owners:
                raise DvindexError(f"{label} is not a file as dvindex wrote it. Move it, or choose another name.")
            if others := [name for name in owners if name != path.name and path.with_name(name).exists()]:
                raise DvindexError(f"{label} labels {others[0]}. Remove that matrix, or choose another name.")
    if full in ours:
        files[full] = sealed
    if short in ours and (earlier := path.with_name(ours[short]["file"])) != path and earlier.exists():
        aside = path.with_name(f"{earlier.name}.json")
        if os.path.lexists(aside) and aside not in ours:
            raise DvindexError(f"The record of {earlier} would overwrite {aside}. Choose another name.")
        files[aside] = short.read_bytes()
    return files


def _text(record: Record) -> bytes:
    return json.dumps(record, indent=2, ensure_ascii=False).encode() + b"\n"


def _our_record(place: Path, stem: str) -> Record | None:
    """The unedited record of an export with this stem, under one of its two names."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if place.is_file():
            with place.open("rb") as file:
                record = json.loads(_OPENING + file.read()) if file.read(len(_OPENING)) == _OPENING else {}
            export, seal = Path(record["file"]), record.pop("record_sha256", None)
            intact = seal == sha256(_text(record)).hexdigest() if seal else record.keys() <= _FIELDS_IN_0_1
            if intact and record["fingerprint"] and export.stem == stem and place.stem in (stem, export.name):
                return record
    return None


def _wrote(place: Path, record: Record, label: Path, side: str) -> bool:
    if not label.is_file():
        return False
    text = label.read_bytes()
    if digest := record.get(f"{side}_sha256"):
        return digest == sha256(text).hexdigest()
    # Version 0.1 kept no digests. It wrote a header and a line for each label, and then the record.
    fits = text.startswith((b"word\tpos\t", b"basis\t", b"basis\n")) and text.count(b"\n") - 1 == record.get(side)
    return fits and record["file"].lower().endswith((".npz", ".mtx")) and label.stat().st_mtime <= place.stat().st_mtime
