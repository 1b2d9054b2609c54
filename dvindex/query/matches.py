"""A pattern's hits in one index, as SQL. Searches and frequency tables both start from here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from dvindex.core.dates import PERIODS, period_name
from dvindex.core.errors import DvindexError, PatternError, UsageError, check_choice, notes, some
from dvindex.core.sql import chain, quoted
from dvindex.patterns.conditions_sql import word_value
from dvindex.patterns.description import ALIASES, WORD_ATTRIBUTES, Field, Pattern, leaves
from dvindex.patterns.matches_sql import Matcher, Metadata
from dvindex.patterns.notations import EVERY_WORD, read_pattern
from dvindex.patterns.phrases import Token
from dvindex.patterns.scans_sql import FIRST, Tables
from dvindex.query.corpus import scope_of
from dvindex.query.doubts import Doubts
from dvindex.query.session import Session
from dvindex.store.connections import one
from dvindex.store.searched import known_tokens, searched_tables
from dvindex.store.subcorpus import metadata_values, subcorpus_filter
from dvindex.store.vocabulary import corpus_tokens

GRAPHS = ("parsed", "canonical")
COUNTS = ("frequency", "per_million", "documents", "tokens", "expected", "score")  # a table's columns beside its keys
MOST_COMBINATIONS = 1_000_000_000  # of loosely tied words; a large corpus may have 50 for each of its tokens


@dataclass(frozen=True)
class Key:
    """What hits are grouped by: a field, a metadata key, or with neither the words of a sequence."""

    title: str
    field: Field | None = None
    metadata: Metadata | None = None


@dataclass(frozen=True)
class Matches:
    session: Session
    pattern: Pattern
    canonical: bool
    scope: str = "true"  # the SQL condition that selects the subcorpus
    having: Mapping[str, object] = field(default_factory=dict)  # only the hits with these values of keys

    @classmethod
    def of(
        cls,
        session: Session,
        pattern: str | None,
        graph: str | None = None,
        where: tuple[str, ...] = (),
        having: Mapping[str, object] | None = None,
        by: Sequence[str] = (),
        is_printed: bool = False,
    ) -> Matches:
        """Without a pattern each word is a hit. The word list, like sketches, has the canonical graph's words."""
        is_word_list = pattern is None and "word" in (*by, *(having or ()))
        graph = graph or ("canonical" if is_word_list else "parsed")
        check_choice("graph", graph, GRAPHS)
        described = EVERY_WORD if pattern is None else read_pattern(pattern, partial(_tokens, session))
        scope = subcorpus_filter(session.connection, where) if is_printed else scope_of(session, where)
        having = {title: value for title, value in (having or {}).items() if title not in COUNTS}
        matches = cls(session, described, graph == "canonical", scope, having)
        matches.doubts.check_expressions()
        return matches

    @cached_property
    def tables(self) -> Tables:
        find = partial(searched_tables, self.session.connection, self.canonical)
        return Tables(**self.session.memory.get(("searched", self.canonical), find))

    @cached_property
    def doubts(self) -> Doubts:
        metadata = {}
        for leaf in (leaf for block in self.pattern.blocks for test in block.metadata for leaf in leaves(test)):
            try:
                metadata[leaf.attribute] = metadata_of(self.session, leaf.attribute)
            except DvindexError as error:
                raise PatternError(error.message, self.pattern.text, leaf.place) from None
        return Doubts(self.session, self.pattern, self.tables, metadata, self.canonical)

    def key(self, title: str) -> Key:
        pattern, (name, _, attribute) = self.pattern, title.partition(".")
        if title == "match":
            if not pattern.is_sequence:
                raise UsageError(f"`match` is for sequences. Name a word of the tree, as in {pattern.names[0]}.form.")
            return Key(title)
        if title in (*WORD_ATTRIBUTES, *ALIASES):
            first = FIRST if pattern.is_sequence else pattern.names[0]
            return Key(title, Field(first, "lemma_lc" if title == "word" else ALIASES.get(title, title)))
        if name in pattern.edge_names:
            check_choice("attribute of an edge", attribute, ["label"])
            return Key(title, Field(name, attribute))
        if name in pattern.names and attribute:
            attribute = ALIASES.get(attribute, attribute)
            if cause := self.doubts.missing_attribute(attribute):
                raise DvindexError(cause)
            return Key(title, Field(name, attribute))
        try:
            return Key(title, metadata=_by_period_or_whole(self.session, title.removeprefix("meta.")))
        except DvindexError as error:
            named = some([f"{name}.lemma" for name in pattern.names] or ["match", "lemma"])
            raise DvindexError(f"{error.message} Keys for the pattern's words look like: {named}.") from None

    def matcher(self, keys: Sequence[Key] = (), within: str = "true") -> Matcher:
        """Its steps end in `hits`, which is `matches` less those that lack the values in `having`."""
        having = {self.key(title): value for title, value in self.having.items()}
        wanted = [field for key in (*keys, *having) for field in self._fields(key)]
        scope = " AND ".join(test for test in (within, self.scope) if test != "true") or "true"
        matcher = Matcher(self.pattern, self.tables, self.doubts.metadata, wanted, scope)
        source = "matches"
        if not self.pattern.is_rigid and any(key.title == "match" for key in (*keys, *having)):
            source = "spelt"
            matcher.steps[source] = f"""
                SELECT m.*, string_agg(form, ' ' ORDER BY position) AS wording
                FROM matches AS m
                JOIN (FROM {self.tables.words} WHERE {scope}) AS w
                    ON w.sentence_id = m.sentence_id AND position BETWEEN first_word AND last_word
                JOIN {self.tables.dictionaries["type_id"]} USING (type_id)
                GROUP BY ALL"""
        values, joins = self.values(matcher, list(having))
        tests = [
            f"{value} IS NULL" if wanted in (None, "") else f"{value} = {quoted(str(wanted))}"
            for value, wanted in zip(values, having.values(), strict=True)
        ]
        matcher.steps["hits"] = f"SELECT h.* FROM {source} AS h{joins}" + f"\nWHERE {' AND '.join(tests)}" * bool(tests)
        return matcher

    def _fields(self, key: Key) -> list[Field]:
        if key.title == "match" and self.pattern.is_rigid:
            return [Field(name, "form") for name in self.pattern.variants[0].words]
        return [key.field] if key.field else []

    def columns(self, matcher: Matcher, key: Key) -> list[str]:
        """The columns of `hits` on which a key's value depends."""
        if key.metadata:
            return [key.metadata.id]
        return [matcher.column(field.name, field.attribute) for field in self._fields(key)] or ["wording"]

    def values(self, matcher: Matcher, keys: Sequence[Key]) -> tuple[list[str], str]:
        """Each key's value for a row `h` that has its columns, and the joins that they need."""
        values, joins = [], list[str]()

        def looked_up(query: str, id: str, column: str) -> str:
            alias = f"key_{len(joins) + 1}"
            joins.append(f"\nLEFT JOIN ({query}) AS {alias} ON {alias}.{id} = h.{column}")
            return f"{alias}.value"

        for key in keys:
            parts = []
            for wanted in self._fields(key):
                column, id = matcher.column(wanted.name, wanted.attribute), self.tables.id_of(wanted.attribute)
                query = f"SELECT {id}, {word_value(wanted.attribute)} AS value FROM {self.tables.dictionaries[id]}"
                parts.append(f"h.{column}" if wanted.name in self.pattern.edge_names else looked_up(query, id, column))
            if key.metadata:
                parts.append(looked_up(key.metadata.query, key.metadata.id, key.metadata.id))
            values.append(f"nullif({" || ' ' || ".join(parts) or 'h.wording'}, '')")
        return values, "".join(joins)

    def refuse_explosion(self) -> None:
        """Counts, without making them, the combinations of words that the pattern leaves free."""
        matcher = self.matcher()
        for crossing in matcher.crossings:
            steps, shared = crossing.steps, ", ".join(crossing.columns)
            counts = " UNION ALL ".join(f"SELECT {shared}, count(*) AS n FROM {step} GROUP BY ALL" for step in steps)
            products = f"SELECT product(n) AS n FROM ({counts}) GROUP BY {shared} HAVING count(*) = {len(steps)}"
            size = one(self.session.connection, chain(matcher.steps, f"SELECT sum(n) FROM ({products})")) or 0
            if size > (most := max(MOST_COMBINATIONS, 50 * corpus_tokens(self.session.connection))):
                raise DvindexError(
                    f"This pattern's words can combine in {size:,.0f} ways, and the limit is {most:,}. "
                    "Tie them together with edges or short distances, or say more about each."
                )

    def explain(self, total: int | None) -> None:
        """Say what the pattern names and the corpus lacks. If that may be why there are no hits, it is an error."""
        doubts = self.doubts.about_grammar()
        if doubts and total == 0:
            raise doubts[0]
        for doubt in doubts:
            notes.warning(doubt.cause)
        for cause in self.doubts.about_words() if total == 0 else ():
            notes.warning(cause)


def _tokens(session: Session, spellings: Collection[str]) -> dict[str, Token]:
    return {spelling: Token(*row) for spelling, row in known_tokens(session.connection, spellings).items()}


def metadata_of(session: Session, key: str) -> Metadata:
    return Metadata(*session.memory.get(("metadata", key), partial(metadata_values, session.connection, key)))


def _by_period_or_whole(session: Session, title: str) -> Metadata:
    """`date.year` is the year of the key `date`, unless the files have a key of that very name."""
    try:
        return metadata_of(session, title)
    except DvindexError:
        key, _, unit = title.rpartition(".")
        if not key or unit not in PERIODS:
            raise
    dates = metadata_of(session, key)
    return Metadata(dates.id, f"SELECT {dates.id}, {period_name('value', unit)} AS value FROM ({dates.query})")
