"""The pages about words: sketches, neighbours, contexts, and two words side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, product

from dvindex.core.errors import DvindexError, UnknownWordError
from dvindex.core.measures import MEASURES, sketch_measures
from dvindex.core.text import Word
from dvindex.query.sketch import SketchRow, main_headings, noise_floor
from dvindex.web.neighbour_map import neighbour_map
from dvindex.web.visit import Row, Rows, Visit

MOST_ROWS = 5_000
_MAIN_HEADINGS = 12
_MAPPED = 20
_MEASURES = list(dict.fromkeys(["log-dice", *(name for name in sketch_measures() if MEASURES[name].in_menu)]))


@dataclass
class Heading:
    relation: str
    lines: list[SketchRow]

    @property
    def size(self) -> int:
        return self.lines[0]["relation_frequency"]


def _headings(rows: list[SketchRow], most: int | None = None) -> Row:
    """The main `headings` in the sketch's own order, and the `others`, largest first."""
    headings = [Heading(name, list(lines)) for name, lines in groupby(rows, lambda row: row["relation"])]
    main = main_headings(rows, most)
    return {
        "headings": [heading for heading in headings if heading.relation in main],
        "others": sorted(
            (heading for heading in headings if heading.relation not in main), key=lambda heading: -heading.size
        ),
    }


def entries(visit: Visit, parameter: str = "word") -> Rows:
    """The corpus word that was typed, then its other parts of speech."""
    rows = visit.index.lookup(visit.word(parameter), where=visit.where)
    return [{**row, "word": Word(row["word"], row["pos"])} for row in rows]


def _pair(visit: Visit) -> tuple[Rows, Rows]:
    """As `entries`, with a shared part of speech first for words that were typed without one."""
    first, second = entries(visit), entries(visit, "versus")
    choices = [
        own[:1] if Word.parse(visit.word(parameter)).pos else own
        for parameter, own in (("word", first), ("versus", second))
    ]
    a, b = max(
        ((a, b) for a, b in product(*choices) if a["pos"] == b["pos"]),
        key=lambda pair: (pair[0]["pos"] != "PROPN", pair[0]["tokens"] * pair[1]["tokens"]),
        default=(first[0], second[0]),
    )
    return sorted(first, key=lambda row: row is not a), sorted(second, key=lambda row: row is not b)


def _corpus_words(visit: Visit) -> list[Word]:
    return [own[0]["word"] for own in (_pair(visit) if visit.text("versus") else [entries(visit)])]


def _space_words(visit: Visit) -> list[Word]:
    """The space's rows for the words shown. A space of forms has rows that are no lemmas."""
    space = visit.space
    if any(row["space"] == space.name and row["targets"] == "form" for row in visit.site.info()["spaces"]):
        return space.lookup(*(visit.word(name) for name in ("word", "versus") if visit.text(name)))
    return space.lookup(*_corpus_words(visit))


@contextmanager
def _if_the_space_can(page: Row) -> Iterator[None]:
    """A word that is too rare for the space still has its sketch."""
    try:
        yield
    except DvindexError as error:
        page["space_problem"] = error.cause if isinstance(error, UnknownWordError) else str(error)


def _floor(visit: Visit, tokens: int) -> int:
    return visit.number("min_frequency", noise_floor(tokens))


def sketch_rows(visit: Visit, n: int, floor: int = 1) -> list[SketchRow]:
    word, *versus = _corpus_words(visit)
    return visit.index.sketch(
        word,
        n,
        versus=versus[0] if versus else None,
        where=visit.where,
        relation=visit.text("relation"),
        association=visit.text("association") or "log-dice",
        min_frequency=visit.number("min_frequency", floor),
        min_documents=visit.number("min_documents", 1),
    )


def neighbour_rows(visit: Visit, n: int) -> Rows:
    nearest = visit.space.most_similar(_space_words(visit)[0], n)
    return [{"word": word, "pos": word.pos, "score": score} for word, score in nearest]


def context_rows(visit: Visit, n: int | None) -> Rows:
    return visit.space.contexts(_space_words(visit)[0], n)


def why_rows(visit: Visit, n: int | None) -> Rows:
    visit.word("versus")
    return visit.space.compare(*_space_words(visit), why=True, n=n)


def _vector(visit: Visit, n: int, floor: int = 1) -> Row:
    page: Row = {"space": visit.space.name}
    with _if_the_space_can(page):
        target, neighbours = _space_words(visit)[0], neighbour_rows(visit, n)
        contexts = context_rows(visit, n if floor <= 1 else 50 * n)
        recurring = [row for row in contexts if floor <= 1 or row["frequency"] >= floor]
        page |= {
            "target": target,
            "neighbours": neighbours,
            "contexts": (recurring or contexts)[:n],
            "is_distance": visit.space.is_distance,
            "map": neighbour_map(visit.space, [target, *(row["word"] for row in neighbours[:_MAPPED])]),
        }
    return page


def word_page(visit: Visit) -> Row:
    own = entries(visit)
    floor = _floor(visit, own[0]["tokens"])
    sketch = _headings(sketch_rows(visit, 10, floor), _MAIN_HEADINGS)
    return {"entries": own, "floor": floor} | sketch | _vector(visit, _MAPPED, floor)


def sketch_page(visit: Visit) -> Row:
    n = visit.number("n", 100 if visit.text("relation") else 10, MOST_ROWS)
    return {"entries": entries(visit), "n": n, "measures": _MEASURES} | _headings(sketch_rows(visit, n))


def vector_page(visit: Visit) -> Row:
    n = visit.number("n", 100, MOST_ROWS)
    return {"entries": entries(visit), "n": n} | _vector(visit, n)


def compare_page(visit: Visit) -> Row:
    first, second = _pair(visit)
    n = visit.number("n", 25, MOST_ROWS)
    page: Row = {"first": first, "second": second, "space": visit.space.name, "n": n}
    floor = page["floor"] = _floor(visit, min(first[0]["tokens"], second[0]["tokens"]))
    page |= _headings(sketch_rows(visit, 50 if visit.text("relation") else 6, floor), _MAIN_HEADINGS)
    with _if_the_space_can(page):
        targets = _space_words(visit)
        page |= {
            "targets": targets,
            "score": visit.space.similarity(*targets),
            "is_distance": visit.space.is_distance,
        }
        page["why"] = why_rows(visit, n)
    return page
