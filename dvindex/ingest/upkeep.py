"""Checking an index against its own sentences, and giving disk space back."""

from functools import partial
from pathlib import Path
from typing import TypedDict

from dvindex.counting.catalogue import read_catalogue, read_countings
from dvindex.counting.counts_sql import recount_sql
from dvindex.store.cache import clear_cache, drop_damaged
from dvindex.store.checks import check_corpus, check_counting
from dvindex.store.connections import Connection, sql_text
from dvindex.store.runs import fold_runs
from dvindex.store.transaction import Transaction


class Check(TypedDict):
    check: str
    differences: int


class Sizes(TypedDict):
    bytes_before: int
    bytes_after: int


def check_index(connection: Connection, path: Path) -> list[Check]:
    drop_damaged(path)
    found = check_corpus(connection)
    spaces = read_catalogue(connection).spaces
    for counts_id, counting in {}.items() if any(found.values()) else read_countings(connection).items():
        names = ", ".join(name for name, space in spaces.items() if counts_id in dict(space.parts))
        differences = check_counting(connection, counts_id, partial(recount_sql, connection, counting))
        found |= {f"{title} of {names}": count for title, count in differences.items()}
    return [Check(check=name, differences=count) for name, count in found.items()]


def compact_index(transaction: Transaction) -> Sizes:
    """DuckDB reuses freed blocks but keeps them and what they hold, so everything is copied to a new file."""
    before = transaction.path.stat().st_size
    fold_runs(transaction.connection, everything=True)
    transaction.connection.execute(sql_text("forget_unused"))
    transaction.rewrite_file()
    clear_cache(transaction.path)
    return Sizes(bytes_before=before, bytes_after=transaction.path.stat().st_size)
