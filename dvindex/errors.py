"""The errors that users see, and the channel for notes that are not errors."""

import importlib
import logging
from collections.abc import Collection, Sequence
from types import ModuleType

notes = logging.getLogger("dvindex")


class DvindexError(Exception):
    """A refusal or failure whose message says what, where and what to do."""


class InputError(DvindexError):
    """A fault in a user's file. Readers give the line; whoever knows the file adds its name."""

    def __init__(self, cause: str, line: int | None = None, path: str | None = None) -> None:
        super().__init__(cause, line, path)
        self.cause, self.line, self.path = cause, line, path

    def __str__(self) -> str:
        place = [self.path, f"line {self.line}" if self.line else None]
        return ": ".join(filter(None, [", ".join(filter(None, place)), self.cause]))


class NotCorpusError(InputError):
    """Nothing in the file looks like a parse."""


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

    def __str__(self) -> str:
        advice = f"Did you mean: {', '.join(self.spellings)}?" if self.spellings else self.advice
        return f"{self.cause} {advice}".rstrip()


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise DvindexError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.")


def check_count(n: int | None) -> None:
    if n is not None and n < 0:
        raise DvindexError(f"n cannot be negative, as {n} is.")


def some(items: Collection[str], most: int = 30) -> str:
    """A list for a message, cut to a readable length."""
    shown = ", ".join(list(items)[:most]) or "none"
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DvindexError(
            f"This needs {module}, from the '{extra}' extra ({error}). "
            f'In the dvindex checkout, run: pip install ".[{extra}]" (or put the wheel\'s name for the dot)'
        ) from error
