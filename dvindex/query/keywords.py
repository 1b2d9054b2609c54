"""What is typical of one subcorpus against another: words, terms or collocations."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice, product
from typing import Any, NotRequired, TypedDict, cast
lazy import tomllib

from dvindex.core.errors import DvindexError, UnknownWordError, UsageError, check_choice, check_count, notes, parameter
from dvindex.core.lookup import checked_pos
from dvindex.core.text import Word, normalise
from dvindex.query.corpus import Corpus, scope_of
from dvindex.query.session import Session
from dvindex.store import keyness
from dvindex.store.connections import Connection
from dvindex.store.hits import HitsWithin
from dvindex.store.keyness import KEYNESS, Items, Side, document_count, most_typical
from dvindex.store.terms import LONGEST, commonest_term, term_hits, terms
from dvindex.store.usage import as_written
from dvindex.store.vocabulary import corpus_tokens

KINDS = ("words", "terms", "collocations")
_MOST_IN_ONE = 0.8  # an item with more of its occurrences in one document belongs to that document


class KeywordRow(TypedDict):
    word: str
    pos: str
    relation: NotRequired[str]  # these three of a collocation
    collocate: NotRequired[str]
    collocate_pos: NotRequired[str]
    frequency: int
    per_million: float
    versus_frequency: int
    versus_per_million: float
    documents: int
    score: float
    written: NotRequired[str]  # the word in its usual letter case
    collocate_written: NotRequired[str]
    lemmas: NotRequired[str]  # of a term, which is how `examples` knows it


@dataclass(frozen=True)
class Selection:
    of: str
    association: str
    n: int | None
    tags: Sequence[str]
    min_frequency: int | None
    min_documents: int | None

    def __post_init__(self) -> None:
        check_count(self.n)
        check_choice("kind of keyword", self.of, KINDS)
        check_choice("association for keywords", self.association, KEYNESS)
        if self.of == "terms" and set(self.tags) - {"NOUN"}:
            raise UsageError(f"Terms are noun phrases, so they take no {parameter('pos')}.")


def listed_tags(pos: str | Iterable[str] | None) -> list[str]:
    """Universal tags, from a list or from a text such as "noun,verb"."""
    texts = [pos] if isinstance(pos, str) else pos or ()
    return [str(checked_pos(tag.strip())) for text in texts for tag in text.split(",")]


def keywords(
    session: Session, where: tuple[str, ...], versus: tuple[str, ...], selection: Selection
) -> list[KeywordRow]:
    """Without `versus`, against the rest of the corpus."""
    if not where:
        raise UsageError(f"Name the subcorpus whose keywords you want, as in {parameter('where', 'genre=news')}.")
    connection, scope = session.connection, scope_of(session, where)
    focus = Side(f"({scope})", corpus_tokens(connection, scope))
    other = Side(f"(NOT ({scope}))", corpus_tokens(connection) - focus.tokens, is_rest=True)
    if versus:
        other = Side(f"({scope_of(session, versus)})", corpus_tokens(connection, scope_of(session, versus)))
    if not other.tokens:
        raise DvindexError(f"{' and '.join(where)} is the whole corpus, so there is no rest to compare it with.")
    documents = document_count(connection, scope)
    min_documents, most_in_one = selection.min_documents, 1.0
    if min_documents is None:
        min_documents = 1 + (documents >= 2) + (documents >= 30) + 2 * (documents >= 200)
        most_in_one = _MOST_IN_ONE if documents >= 3 else 1.0
    min_frequency = selection.min_frequency
    if min_frequency is None:
        min_frequency = max(focus.tokens // 1_000_000, 1 + (focus.tokens >= 5_000))
    least, n = max(min_frequency, min_documents, 1), 2**40 if selection.n is None else min(selection.n, 2**40)
    items = _items(session, selection, focus, other, least)
    # Counting the documents of every item takes much longer than trying again when too few of the best are left.
    shortlist = 4 * n + 200
    while True:
        found = most_typical(connection, items, focus, other, selection.association, least, shortlist)
        kept = [
            row
            for row in found
            if row["documents"] >= min_documents
            and row["most_in_one"] <= most_in_one * row["frequency"]
            and not row.get("is_cut")
        ]
        if len(kept) >= n or len(found) < shortlist:
            break
        shortlist *= max(10, 4 * n // (len(kept) + 1))
    if selection.min_documents is None and min_documents > 1:
        notes.info(
            f"Left out: what is in fewer than {min_documents} of the {documents:,} documents"
            f"{', or nearly all in one' * (most_in_one < 1)}. {parameter('min_documents', 1)} keeps it."
        )
    return _rows(connection, kept[:n])


def _items(session: Session, selection: Selection, focus: Side, other: Side, least: int) -> Items:
    if selection.of == "terms":
        vague = tomllib.loads((files("dvindex.query") / "vague_modifiers.toml").read_text("utf-8"))
        languages = session.connection.execute("SELECT DISTINCT language FROM sources").fetchall()
        both = "true" if other.is_rest else f"({focus.scope} OR {other.scope})"
        return terms(focus.scope, both, least, [word for (code,) in languages for word in vague.get(code, "").split()])
    if selection.of == "collocations":
        return keyness.collocations(selection.tags, focus.scope, least)
    return keyness.words(selection.tags)


def _rows(connection: Connection, found: list[dict[str, Any]]) -> list[KeywordRow]:
    ends = {"written": ("word", "pos"), "collocate_written": ("collocate", "collocate_pos")}
    words = [{name: Word(row[word], row[pos]) for name, (word, pos) in ends.items() if word in row} for row in found]
    written = as_written(connection, [word for own in words for word in own.values()])
    for row, own in zip(found, words, strict=True):
        row |= {name: written[word.label] for name, word in own.items()}
        if "lemmas" in row:
            row |= {"word": row.pop("written"), "pos": "NOUN"}
    return [cast(KeywordRow, {name: row[name] for name in KeywordRow.__annotations__ if name in row}) for row in found]


def hits_of_term(corpus: Corpus, typed: str) -> HitsWithin:
    """The term with these lemmas, or else the commonest one that can be worded so."""
    connection, lemmas = corpus.vocabulary.connection, " ".join(normalise(typed).split())
    if not (meant := commonest_term(connection, [lemmas], corpus.scope)):
        forms = re.sub(r"(-|['’]s\b)", r" \1 ", lemmas).split()
        readings = [
            dict.fromkeys([form, *(normalise(lemma) for lemma, _ in corpus.lemmas_of(form))])
            for form in forms[: LONGEST + 1]
        ]
        meant = commonest_term(connection, list(map(" ".join, islice(product(*readings), 200))), corpus.scope)
    if not meant:
        raise UnknownWordError(f"{typed!r} is not a term here.", "Give the `lemmas` of a row of `keywords`.")
    return term_hits(meant)
