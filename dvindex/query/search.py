"""A pattern's hits as sentences."""

from dataclasses import replace
from typing import Any, cast

from dvindex.core.sql import chain
from dvindex.patterns.scans_sql import FIRST, LAST
from dvindex.query.concordance import Page
from dvindex.query.matches import Key, Matches
from dvindex.query.paging import ORDERS, Paging
from dvindex.store.hit_order import OWN_VALUE
from dvindex.store.hits import Hit
from dvindex.store.searched import words_at


def _marked(matches: Matches) -> tuple[str, ...]:
    return (FIRST, LAST, *matches.pattern.names) if matches.pattern.is_sequence else matches.pattern.names


def hits_sql(matches: Matches, within: str, sort_by: Key | None = None) -> str:
    """For `page_of_hits`. A sequence's `positions` are its first and last, and then those of its names or NULL."""
    keys = [sort_by] if sort_by else []
    matcher = matches.matcher(keys, within)
    values, joins = matches.values(matcher, keys)
    positions = ", ".join(map(matcher.column, _marked(matches)))
    columns = ["h.sentence_id", "h.document_id", f"[{positions}] AS positions"]
    columns += [f"{value} AS sort_value" for value in values]
    return chain(matcher.steps, f"SELECT {', '.join(columns)} FROM hits AS h{joins}")


def search_sql(matches: Matches) -> str:
    """A query for people to read and run: a row for each hit, with each named word's position, form and lemma."""
    pattern = matches.pattern
    titles = [f"{name}.{attribute}" for name in pattern.names for attribute in ("form", "lemma")]
    keys = [matches.key(title) for title in (*titles, *(f"{name}.label" for name in pattern.edge_names))]
    matcher = matches.matcher(keys)
    values, joins = matches.values(matcher, keys)
    columns = ["h.sentence_id", *(["first_word", "last_word"] * pattern.is_sequence)]
    columns += [f'{matcher.column(name)} AS "{name}.position"' for name in pattern.names]
    columns += [f'{value} AS "{key.title}"' for key, value in zip(keys, values, strict=True)]
    matches.explain(None)
    return chain(matcher.steps, f"SELECT\n    {',\n    '.join(columns)}\nFROM hits AS h{joins}\nORDER BY ALL")


def search(matches: Matches, paging: Paging) -> Page:
    connection, pattern = matches.session.connection, matches.pattern
    matches.refuse_explosion()
    sort_by = None if paging.sort is None or paging.sort in ORDERS else matches.key(paging.sort)
    paging = replace(paging, sort=OWN_VALUE) if sort_by else paging
    last = 2 if pattern.is_sequence else 1
    found, total = paging.hits(connection, lambda within: hits_sql(matches, within, sort_by), last)
    matches.explain(total)
    named = [dict(zip(_marked(matches), hit.positions, strict=True)) for hit in found]
    if pattern.is_sequence:
        found = [Hit(hit.sentence_id, list(range(hit.positions[0], hit.positions[1] + 1))) for hit in found]
    page = paging.page(connection, found, total, with_particles=matches.canonical and not pattern.is_sequence)
    places = {
        (hit.sentence_id, position)
        for hit, positions in zip(found, named, strict=True)
        for name in pattern.names
        if (position := positions[name])
    }
    words = words_at(connection, matches.canonical, places) if places else {}
    for row, positions in zip(page, named, strict=True):
        if pattern.is_sequence:
            text, start, end = row["text"], len(row["left"]), row["marks"][-1][1]
            row["match"], row["right"] = text[start:end], text[end:]
        for name in pattern.names:
            form, lemma = words.get((row["sentence_id"], positions[name]), (None, None))
            cast(dict[str, Any], row).update({f"{name}.form": form, f"{name}.lemma": lemma})
    return page
