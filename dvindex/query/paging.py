"""Which of a query's hits to show, in what order, and with what beside them. It serves examples and searches alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

lazy import numpy as np

from dvindex.core.errors import DvindexError, UsageError, check_choice, parameter
from dvindex.query.concordance import Example, Page, concordance
from dvindex.store.connections import Connection
from dvindex.store.hits import Hit, HitsWithin, first_hits, metadata_by_sentence, page_of_hits, sentences_around
lazy from dvindex.store.hit_order import sorted_hits

ORDERS = ("good", "left", "right")
MOST_HITS = 2_000_000  # each takes over a kilobyte of memory
MOST_CONTEXT = 100


def listed_keys(keys: str | Iterable[str] | None) -> list[str]:
    """Keys may be given as a list, with commas between them, or both."""
    texts = [keys] if isinstance(keys, str) else keys or ()
    return list(dict.fromkeys(key.strip() for text in texts for key in text.split(",") if key.strip()))


def meta_columns(meta: str | Iterable[str] | None) -> dict[str, str]:
    """The column for each metadata key. It never replaces one that a hit has anyway."""
    taken = {*Example.__annotations__, "before", "after"} - {"document", "sent_id"}
    return {key: f"meta.{key}" if key in taken else key for key in listed_keys(meta)}


@dataclass(frozen=True)
class Paging:
    n: int | None
    offset: int = 0
    sample: int | None = None
    seed: int = 0
    sort: str | None = None  # one of ORDERS, or a key
    meta: str | Iterable[str] | None = None
    context: int = 0  # sentences on either side
    one_per: str | None = None  # only the first hit of each document or sentence

    def __post_init__(self) -> None:
        if min(self.offset, self.seed, self.n or 0, self.sample or 0) < 0:
            raise UsageError("n, offset, sample and seed cannot be negative.")
        if self.one_per is not None:
            check_choice("unit for one hit each", self.one_per, ("document", "sentence"))
        if self.sort == "":
            raise UsageError(f"{parameter('sort')} takes {', '.join(ORDERS)} or a key.")
        if not 0 <= self.context <= MOST_CONTEXT:
            raise UsageError(f"The context is from 0 to {MOST_CONTEXT} sentences, not {self.context}.")

    def _places(self, total: int) -> range:
        """Among all hits or those of the sample. A sample is shown whole, whatever `n` is."""
        shown = range(total)[self.offset : self.sample][: self.n if self.sample is None else None]
        if len(shown) > MOST_HITS:
            raise DvindexError(
                f"These are {len(shown):,} hits, and the limit for one answer is {MOST_HITS:,}. "
                f"Take them in parts, with {parameter('n')} and {parameter('offset')}."
            )
        return shown

    def _drawn(self, total: int) -> list[int] | None:
        if self.sample is None:
            return None
        return sorted(np.random.default_rng(self.seed).choice(total, min(self.sample, total), replace=False).tolist())

    def choose(self, total: int) -> Sequence[int]:
        """Places in corpus order."""
        places, drawn = self._places(total), self._drawn(total)
        return places if drawn is None else drawn[self.offset :]

    def ordered(self, connection: Connection, hits: str, total: int, last: int = 1) -> list[Hit]:
        """The page in the order of `sort`, from a query for all hits and their `value`."""
        places = self._places(total)
        return sorted_hits(connection, hits, str(self.sort), self._drawn(total), places, last)

    def hits(self, connection: Connection, hits_within: HitsWithin, last: int = 1) -> tuple[list[Hit], int]:
        """The page, and the number of all hits. `last` says which of a hit's positions ends its match."""
        if self.one_per:
            hits_within = first_hits(hits_within, f"{self.one_per}_id")
        if self.sort is None:
            return page_of_hits(connection, hits_within, self.choose)
        _, total = page_of_hits(connection, hits_within, lambda _: ())
        hits = f"SELECT *, 1::DOUBLE AS value FROM ({hits_within('true')})"
        return self.ordered(connection, hits, total, last), total

    def page(self, connection: Connection, hits: Sequence[Hit], total: int | None, with_particles: bool = True) -> Page:
        """Hits as sentences, with the metadata and the context that were asked for."""
        page, ids = concordance(connection, hits, total, with_particles), {hit.sentence_id for hit in hits}
        rows = cast(list[dict[str, Any]], page)
        for key, column in meta_columns(self.meta).items():
            values = metadata_by_sentence(connection, key, ids)
            for row in rows:
                row.setdefault(column, values[row["sentence_id"]])
        if self.context:
            around = sentences_around(connection, ids, self.context)
            for row in rows:
                row["before"], row["after"] = around[row["sentence_id"]]
        return page
