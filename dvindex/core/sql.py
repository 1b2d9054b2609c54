"""Writing SQL that a person can read and run."""

from collections.abc import Iterable, Mapping
from textwrap import dedent, indent


def quoted(value: object) -> str:
    """A value as an SQL literal. All text that goes into a query other than as a parameter goes through here."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(quoted, value))}]"
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else str(value).lower()
    text = "'" + str(value).replace("'", "''") + "'"
    if text.isprintable():
        return text
    # Control characters are spelt out, so that laying a query out or printing it cannot change a value.
    return "(" + "".join(letter if letter.isprintable() else f"' || chr({ord(letter)}) || '" for letter in text) + ")"


def values(rows: Iterable[Iterable[object]]) -> str:
    return "VALUES\n" + ",\n".join(f"    ({', '.join(map(quoted, row))})" for row in rows)


def chain(steps: Mapping[str, str], result: str) -> str:
    """A query as a chain of named CTEs. One whose text begins with MATERIALIZED is worked out on its own."""

    def step(name: str, body: str) -> str:
        query = dedent(body.removeprefix("MATERIALIZED")).strip()
        return f"{name} AS {'MATERIALIZED ' * body.startswith('MATERIALIZED')}(\n{indent(query, '    ')}\n)"

    return f"WITH RECURSIVE\n{',\n'.join(step(*named) for named in steps.items())}\n{dedent(result).strip()}"


def as_number(text: str) -> str:
    """SQL for the number that a text spells, or NULL. A decimal keeps long numbers apart that a float would not."""
    return f"TRY_CAST({text} AS DECIMAL(38, 10))"
