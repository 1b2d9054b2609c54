"""The errors that users see, and the channel for notes that are not errors."""

import importlib
import logging
import os
import re
import shlex
import sys
from collections.abc import Callable, Collection, Sequence
from types import ModuleType
from typing import Self
from unicodedata import combining, east_asian_width

# Unicode keeps these three code points out of all text, for marks such as ours.
_MARKED = re.compile("\ufdd0(\\w+)(?:\ufdd1(.*?))?\ufdd2", re.DOTALL)
type Spelling = Callable[[str, object | None], str]


def parameter(name: str, value: object | None = None) -> str:
    """A parameter for a message, by its Python name and perhaps with a value. Each interface spells it its own way."""
    return f"\ufdd0{name}\ufdd2" if value is None else f"\ufdd0{name}\ufdd1{value}\ufdd2"


def as_keyword(name: str, value: object | None) -> str:
    if value is None:
        return f"`{name}`"
    return f"{name}={value}" if re.fullmatch(r"True|[\d.]+|[A-Z]+", str(value)) else f"{name}={value!r}"


def worded(message: object, spell: Spelling = as_keyword) -> str:
    """An error, a note or a text, with its parameters spelt out."""
    if isinstance(message, logging.LogRecord):
        message = getattr(message, "marked", None) or message.getMessage()
    text = message.message if isinstance(message, DvindexError | Worded) else str(message)
    return _MARKED.sub(lambda found: spell(found[1], found[2]), text)


class Worded(str):
    """A text for a result's row. It names parameters as Python does, and `worded` can still spell them another way."""

    message: str

    def __new__(cls, message: str) -> Worded:
        text = super().__new__(cls, worded(message))
        text.message = message
        return text


def _word_note(record: logging.LogRecord) -> bool:
    record.marked = record.getMessage()
    record.msg, record.args = worded(record), None
    return True


notes = logging.getLogger("dvindex")
notes.addFilter(_word_note)


class DvindexError(Exception):
    """A refusal or failure whose message says what, where and what to do."""

    wrong = ""
    choices: Sequence[str] = ()

    def offering(self, wrong: object, choices: Collection[str]) -> Self:
        """Record the values that the message lists in place of a wrong one, so that a page can link to them."""
        self.wrong, self.choices = str(wrong), list(choices)
        return self

    @property
    def message(self) -> str:
        """With its parameters still marked. Use this to quote one error in another."""
        return " ".join(map(str, self.args))

    def __str__(self) -> str:
        return worded(self)


class UsageError(DvindexError):
    """A parameter has a value that is wrong for any index, or two parameters do not go together."""


class FindingsError(DvindexError):
    """The work ran to its end, and its result lists faults."""


class PatternError(DvindexError):
    """A fault at one place in a search pattern. `line` and `column` count from 1."""

    def __init__(self, cause: str, pattern: str, offset: int) -> None:
        super().__init__(cause, pattern, offset)
        self.cause, self.pattern = cause, pattern
        self.line, self.column = pattern.count("\n", 0, offset) + 1, offset - pattern.rfind("\n", 0, offset)

    @property
    def message(self) -> str:
        start = max(self.column - 1 - 80, 0)
        shown = re.sub(r"\s", " ", self.pattern.split("\n")[self.line - 1])[start : start + 110]
        before = shown[: self.column - 1 - start]
        indent = sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in before)
        return f"In the pattern, line {self.line}, column {self.column}:\n  {shown}\n  {' ' * indent}^\n{self.cause}"


class PatternSyntaxError(PatternError, UsageError):
    """The pattern is wrong for any index."""


class InputError(DvindexError):
    """A fault in a user's file. Readers give the line; whoever knows the file adds its name."""

    def __init__(self, cause: str, line: int | None = None, path: str | None = None) -> None:
        super().__init__(cause, line, path)
        self.cause, self.line, self.path = cause, line, path

    @property
    def message(self) -> str:
        place = [self.path, f"line {self.line}" if self.line else None]
        return ": ".join(filter(None, [", ".join(filter(None, place)), self.cause]))


class NotCorpusError(InputError):
    """Nothing in the file looks like a parse."""


class StoredSentenceError(DvindexError):
    """A fault in a sentence that was loaded from the index. The ledger can say which file it is from."""

    def __init__(self, cause: str, sentence_id: int) -> None:
        super().__init__(cause)
        self.sentence_id = sentence_id


class BusyError(DvindexError):
    """Another process held the index for longer than we were to wait."""


class UnknownWordError(DvindexError, KeyError):
    """The word is absent or too rare. It is a KeyError too, as in gensim."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice

    @property
    def spellings(self) -> Sequence[str]:
        """The words that may have been meant."""
        return ()

    @property
    def message(self) -> str:
        advice = f"Did you mean: {', '.join(self.spellings)}?" if self.spellings else self.advice
        return f"{self.cause} {advice}".rstrip()


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.").offering(value, choices)


def check_count(n: int | None) -> None:
    if n is not None and n < 0:
        raise UsageError(f"n cannot be negative, as {n} is.")


def some(items: Collection[str], most: int = 30) -> str:
    """A list for a message, cut to a readable length."""
    shown = ", ".join(list(items)[:most]) or "none"
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def python_command() -> str:
    """This environment's Python as a shell needs it, since a bare `python` or `pip` may be another one."""
    if os.name != "nt":
        return shlex.quote(sys.executable)
    return f'& "{sys.executable}"' if " " in sys.executable else sys.executable  # for PowerShell


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DvindexError(
            f"This needs {module}, from the '{extra}' extra ({error}). "
            f'Install it with: {python_command()} -m pip install "dvindex[{extra}]"'
        ) from error
