"""The pages about words: sketches, neighbours, contexts, and two words side by side."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby

from dvindex.core.errors import DvindexError, UnknownWordError
from dvindex.core.lookup import Entry, matching_pair, noise_floor
from dvindex.core.measures import MEASURES, sketch_measures
from dvindex.core.text import Word
from dvindex.query.sketch import SketchRow, main_headings
from dvindex.web.messages import collected_notes, in_words
from dvindex.web.neighbour_map import neighbour_map
from dvindex.web.visit import MOST_ROWS, Row, Rows, Visit

_MAIN_HEADINGS = 12
_MAPPED = 20
MENU_MEASURES = list(dict.fromkeys(["log-dice", *(name for name in sketch_measures() if MEASURES[name].in_menu)]))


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
    """The corpus word that was typed, then whatever else its spelling may stand for."""
    typed = visit.word(parameter)
    if typed not in visit.found_words:
        rows = visit.index.lookup(typed, where=visit.where)
        if (word := Word.parse(typed)).pos:
            with collected_notes(), suppress(UnknownWordError):
                meant, *others = visit.index.lookup(str(word), where=visit.where)
                # *saw* may be the verb *see*, but not the noun.
                rows += [meant, *(row for row in others if row["word"] != meant["word"])]
        distinct = {(row["word"], row["pos"]): {**row, "word": Word(row["word"], row["pos"])} for row in rows}
        visit.found_words[typed] = list(distinct.values())
    return visit.found_words[typed]


def _pair(visit: Visit) -> list[Rows]:
    """As `entries`, with a shared part of speech first for words that were typed without one."""
    both = {parameter: entries(visit, parameter) for parameter in ("word", "versus")}
    candidates = (
        [Entry(row["word"], row["tokens"]) for row in rows if row["word"] == rows[0]["word"]][
            : 1 if Word.parse(visit.word(parameter)).pos else None
        ]
        for parameter, rows in both.items()
    )
    return [
        sorted(rows, key=lambda row: row["word"].label != chosen.word.label)
        for rows, chosen in zip(both.values(), matching_pair(*candidates), strict=True)
    ]


def _corpus_words(visit: Visit) -> list[Word]:
    return [own[0]["word"] for own in (_pair(visit) if visit.text("versus") else [entries(visit)])]


def _space_words(visit: Visit) -> list[Word]:
    """The space's rows for the words shown. A space of forms has rows that are no lemmas."""
    space = visit.space
    if any(row["space"] == space.name and row["targets"] == "form" for row in visit.site.info["spaces"]):
        return space.lookup(*(visit.word(name) for name in ("word", "versus") if visit.text(name)))
    return space.lookup(*_corpus_words(visit))


@contextmanager
def _if_the_space_can(page: Row) -> Iterator[None]:
    """A word that is too rare for the space still has its sketch."""
    try:
        yield
    except DvindexError as error:
        page["space_problem"] = in_words(error.cause if isinstance(error, UnknownWordError) else error)


def _floor(visit: Visit, tokens: int) -> int:
    """A collocate leaves few of the word's tokens, so that even a pair seen twice tells something."""
    return visit.number("min_frequency", 1 if visit.text("with") else noise_floor(tokens))


def sketch_rows(visit: Visit, n: int, floor: int = 1) -> list[SketchRow]:
    word, *versus = _corpus_words(visit)
    return visit.index.sketch(
        word,
        n,
        versus=versus[0] if versus else None,
        where=visit.where,
        versus_where=visit.texts("versus_where"),
        with_=visit.text("with"),
        relation=visit.text("relation"),
        association=visit.text("association") or "log-dice",
        min_frequency=visit.number("min_frequency", floor),
        min_documents=visit.number("min_documents", 1),
        content_first=not visit.text("relation") and n <= MOST_ROWS,  # in a summary
    )


def neighbour_rows(visit: Visit, n: int) -> Rows:
    nearest = visit.space.most_similar(_space_words(visit)[0], n)
    return [{"word": word, "pos": word.pos, "score": score} for word, score in nearest]


def context_rows(visit: Visit, n: int | None) -> Rows:
    return visit.space.contexts(_space_words(visit)[0], n)


def why_rows(visit: Visit, n: int | None) -> Rows:
    visit.word("versus")
    return visit.space.compare(*_space_words(visit), why=True, n=n)


def _recurring_contexts(visit: Visit, n: int, floor: int) -> Rows:
    """The best n that reach the floor and are no numbers. For a common word, few of the very best do."""
    if floor <= 1:
        return context_rows(visit, n)
    for most in (50 * n, None):
        contexts = context_rows(visit, most)
        kept = [row for row in contexts if row["frequency"] >= floor and any(map(str.isalpha, row["basis"]))]
        if len(kept) >= n or len(contexts) != most:
            break
    return kept[:n]


def _vector(visit: Visit, n: int, floor: int) -> Row:
    page: Row = {"floor": floor, "n": n}
    with _if_the_space_can(page):
        target = _space_words(visit)[0]
        neighbours, contexts = neighbour_rows(visit, n + 1), _recurring_contexts(visit, n + 1, floor)
        page |= {
            "target": target,
            "neighbours": neighbours[:n],
            "contexts": contexts[:n],
            "has_more": max(len(neighbours), len(contexts)) > n,
            "is_distance": visit.space.is_distance,
            "map": neighbour_map(visit.space, [target, *(row["word"] for row in neighbours[:_MAPPED])]),
        }
    return page


def word_page(visit: Visit) -> Row:
    own = entries(visit)
    floor = _floor(visit, own[0]["tokens"])
    sketch = _headings(sketch_rows(visit, 10, floor), _MAIN_HEADINGS)
    return {"entries": own} | sketch | _vector(visit, _MAPPED, floor)


def sketch_page(visit: Visit) -> Row:
    is_one = bool(visit.text("relation"))
    n = visit.rows(100 if is_one else 10)
    rows = sketch_rows(visit, MOST_ROWS + 1 if is_one else n)  # so that one relation can say how long it is
    return {"entries": entries(visit), "n": n, "measures": MENU_MEASURES} | _headings(rows)


def vector_page(visit: Visit) -> Row:
    own = entries(visit)
    return {"entries": own} | _vector(visit, visit.rows(100), _floor(visit, own[0]["tokens"]))


def _difference_lines(visit: Visit) -> int:
    return 50 if visit.text("relation") else 6


def contrast_page(visit: Visit) -> Row:
    page: Row = {"entries": entries(visit), "best": _difference_lines(visit)}
    if other := visit.texts("versus_where"):
        own = page["entries"][0]
        with collected_notes():
            versus = page["versus"] = visit.index.lookup(own["word"], where=other)[0]
        page["floor"] = _floor(visit, min(own["tokens"], versus["tokens"]))
        page |= _headings(sketch_rows(visit, page["best"], page["floor"]), _MAIN_HEADINGS)
    return page


def compare_page(visit: Visit) -> Row:
    first, second = _pair(visit)
    page: Row = {"first": first, "second": second, "best": _difference_lines(visit)}
    floor = page["floor"] = _floor(visit, min(first[0]["tokens"], second[0]["tokens"]))
    n = visit.rows(15)
    page |= _headings(sketch_rows(visit, page["best"], floor), _MAIN_HEADINGS)
    with _if_the_space_can(page):
        targets = _space_words(visit)
        page |= {
            "targets": targets,
            "score": visit.space.similarity(*targets),
            "is_distance": visit.space.is_distance,
        }
        why = why_rows(visit, n + 1)
        page |= {"why": why[:n], "has_more": len(why) > n}
    return page
