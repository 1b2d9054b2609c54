"""The command that drafts a dictionary entry, and the entry as Markdown."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any

from typer import Option

from dvindex.cli.options import OpenIndex, Pos, Where, WordArgument
from dvindex.cli.output import Output, printable
from dvindex.core.text import JOINER
lazy from dvindex.query.entry import DraftEntry, Illustration

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#]")
_CLASSES = {"NOUN": "noun", "PROPN": "name", "VERB": "verb", "ADJ": "adjective", "ADV": "adverb"}
_SECTIONS = ("forms", "spread", "grammar", "phrasal_verbs", "collocations", "neighbours")
_LEAST_SHARE = 0.002  # a rarer form is a misprint or the lemmatiser's mistake
_MOST_FORMS = 20


def entry(
    index: OpenIndex,
    word: WordArgument,
    output: Output,
    n: Annotated[int, Option("-n", min=0, metavar="N", help="The most collocations under each relation.")] = 8,
    by: Annotated[
        list[str] | None, Option(metavar="KEY,KEY", help="The metadata for the spread. [default: genre or the like]")
    ] = None,
    space: Annotated[
        str | None, Option(metavar="NAME", help="The space for neighbours and near-synonyms. [default: default]")
    ] = None,
    where: Where = None,
    pos: Pos = None,
) -> None:
    """Draft a dictionary entry, as Markdown or as one JSON object.

    \b
    dvindex entry corpus.duckdb decision --output decision.md
    """
    draft = index.entry(word, n, by=by, space=space, pos=pos, where=where)
    if output.is_table:
        print("\n\n".join(_blocks(draft)))
    elif output.format == "json":
        print(json.dumps(draft, ensure_ascii=False, indent=1))
    else:
        parts: dict[str, Any] = dict(draft)
        output.rows([{"section": section, **row} for section in _SECTIONS for row in parts[section]])


def _plain(text: str) -> str:
    """A corpus's text must stay text when it is pasted."""
    return _MARKUP.sub(r"\\\g<0>", printable(re.sub(r"\s+", " ", text)))


def _percent(share: float | None) -> str:
    return "" if share is None else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _line(word: str, frequency: int, shown: Illustration, depth: int = 0) -> str:
    text, parts, place = shown["example"], [], 0
    spans: list[list[int]] = []
    for start, end in shown["marks"]:
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1][1] = end
        else:
            spans.append([start, end])
    for start, end in spans:
        parts += [_plain(text[place:start]), f"**{_plain(text[start:end])}**"]
        place = end
    example = "".join([*parts, _plain(text[place:])]).strip()
    return f"{'  ' * depth}- **{_plain(word)}** ({frequency:,}): *{_plain(shown['wording'])}* — {example}"


def _blocks(draft: DraftEntry) -> Iterator[str]:
    kind = _CLASSES.get(draft["pos"], draft["pos"])
    yield f"# {_plain(draft['word'].replace(JOINER, ' '))}"
    yield f"*{kind}*, frequency {draft['frequency']:,} ({draft['per_million']:,.1f} per million)"
    forms = [row for row in draft["forms"] if row["share"] >= _LEAST_SHARE][:_MOST_FORMS]
    rarer = len(draft["forms"]) - len(forms)
    yield "## Forms"
    listed = [f"*{_plain(row['form'])}* {_percent(row['share'])}" for row in forms]
    yield ", ".join([*listed, *([f"and {rarer:,} rarer"] if rarer else [])])
    if draft["spread"]:
        yield "## Spread"
    for key, rows in groupby(draft["spread"], lambda row: row["key"]):
        yield _table(
            (_plain(key), "frequency", "per million", "against the whole"),
            (
                (_plain(row["value"]), f"{row['frequency']:,}", f"{row['per_million']:,.1f}", f"×{row['relative']:.1f}")
                for row in rows
            ),
        )
    if draft["grammar"]:
        yield "## Grammar"
        yield _table(
            ("use", "frequency", "share", f"other {kind}s" if draft["pos"] in _CLASSES else "its class"),
            (
                (_plain(row["feature"]), f"{row['frequency']:,}", _percent(row["share"]), _percent(row["class_share"]))
                for row in draft["grammar"]
            ),
        )
    if draft["phrasal_verbs"]:
        yield "## Phrasal verbs"
        yield "\n".join(_line(row["word"], row["frequency"], row) for row in draft["phrasal_verbs"])
    if draft["collocations"]:
        yield "## Collocations"
    for (relation, size), lines in groupby(
        draft["collocations"], lambda line: (line["relation"], line["relation_frequency"])
    ):
        yield f"### {_plain(relation)} ({size:,})"
        yield "\n".join(
            _line(line["collocate"], line["frequency"], line, depth=min(place, 1))
            for _, group in groupby(lines, lambda line: line["group"])
            for place, line in enumerate(group)
        )
    if draft["neighbours"]:
        yield "## Neighbours"
        yield ", ".join(_plain(row["word"]) for row in draft["neighbours"])
