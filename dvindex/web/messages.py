"""The library's notes and errors, in the explorer's words, with links where they name what to try."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dvindex.core.errors import DvindexError, UnknownWordError, notes, worded
from dvindex.core.text import Word
from dvindex.web.visit import Visit

# A parameter goes by the label of its box.
_LABELS = {
    "where": "the subcorpus",
    "versus": "“Against”",
    "versus_where": "“Against”",
    "association": "“Rank by”",
    "by": "“Count by”",
    "n": "“Rows”",
    "min_count": "“Fewest tokens”",
    "min_frequency": "“Least frequency”",
    "min_documents": "“Fewest documents”",
    "with_": "“With the collocate”",
    "sort": "“Sort by”",
    "why": "An explanation",
    "svd": "SVD",
}
_LISTS = ("where", "versus", "versus_where", "by", "meta", "having")  # parameters of which a part may be wrong
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def _as_label(name: str, value: object | None) -> str:
    label = _LABELS.get(name, f"“{name.replace('_', ' ')}”")
    if value is None:
        return label
    return f"{label} set to {value}" if str(value).isdecimal() else f"{label} “{value}”"


def in_words(message: object) -> str:
    return worded(message, _as_label)


def _divert(record: logging.LogRecord) -> bool:
    collected = _collected.get()
    if collected is not None:
        collected.append(in_words(record))
    return collected is None


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Send this thread's notes to a list, and not to the terminal."""
    notes.addFilter(_divert)
    if not notes.isEnabledFor(logging.INFO):
        notes.setLevel(logging.INFO)
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def _word_links(visit: Visit, error: UnknownWordError) -> dict[str, str]:
    missed = (
        name
        for name in ("versus", "with", "collocate")
        if repr(Word.parse(visit.text(name) or "").label) in error.cause
    )
    parameter = next(missed, "word")
    return {spelling: visit.again(None, **{parameter: spelling}) for spelling in error.spellings}


def _choice_links(visit: Visit, error: DvindexError) -> dict[str, str]:
    """For each valid value, this page with it in place of the wrong one."""
    whole = re.escape(error.wrong)
    places = [(name, rf"^\s*{whole}\s*$") for name in reversed(list(visit.parameters)) if name != "word"]
    places += [(name, rf"(?<![^\s,=!<>]){whole}(?![^\s,=!<>])") for name in _LISTS]
    for name, place in places:
        texts = visit.texts(name)
        for number, text in enumerate(texts):
            if found := re.search(place, text, re.IGNORECASE):
                before, after = text[: found.start()], text[found.end() :]
                return {
                    choice: visit.again(
                        None, **{name: [*texts[:number], before + choice + after, *texts[number + 1 :]]}
                    )
                    for choice in error.choices
                }
    return {}


def explained(visit: Visit, error: DvindexError) -> list[tuple[str, str | None]]:
    """An error's text in pieces, each with the URL that it leads to, if any."""
    if isinstance(error, UnknownWordError):
        text, links = in_words(error if error.spellings else error.cause), _word_links(visit, error)
    else:
        text, links = in_words(error), _choice_links(visit, error)
    if not links:
        return [(text, None)]
    listed = "|".join(map(re.escape, sorted(links, key=len, reverse=True)))
    pieces = re.split(rf"(?<=[:,;] )({listed})(?=[,;] |[.?](?: |$)| and \d)", text)
    return [(piece, links[piece] if number % 2 else None) for number, piece in enumerate(pieces)]
