"""Templates, and how they write numbers and text."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

from dvindex.core.text import Word, normalise
from dvindex.web.visit import MOST_ROWS, Visit


def direction(text: str) -> str:
    """That of most of the letters. The browser goes by the first, which in Arabic may start a Latin name."""
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def text_width(text: str, size: float) -> float:
    """A generous guess in pixels, as the server does not know the browser's fonts."""
    return size * (0.56 * cell_len(text) + 0.15 * sum(map(str.isupper, text)))


def _count(value: float) -> str:
    """A weighted path counts as a fraction."""
    return f"{value:,.2f}".rstrip("0").removesuffix(".")


def _repeated(spellings: Iterable[str]) -> set[str]:
    return {spelling for spelling, times in Counter(spellings).items() if times > 1}


_environment = Environment(
    loader=PackageLoader("dvindex.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals |= {"Word": Word, "MOST_ROWS": MOST_ROWS}
_environment.filters |= {
    "number": _count,
    "fixed": lambda value, digits: "" if value is None else f"{value:,.{digits}f}",
    "direction": direction,
    "file_name": lambda path: PurePath(path).name,
    "normalised": normalise,
    "repeated": _repeated,
    "heading": lambda relation: relation.replace("...", "…"),
}


def render(template: str, visit: Visit, **content: Any) -> str:
    return _environment.get_template(template).render(visit=visit, info=visit.site.info, **content)
