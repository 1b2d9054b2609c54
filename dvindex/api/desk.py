"""The linguist's queries: sketches, examples, lists of pairs, and shifts between subcorpora."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any
lazy from dataclasses import replace

from dvindex.core.errors import DvindexError, check_choice, check_count, notes
from dvindex.core.files import StrPath
from dvindex.core.measures import sketch_measures
from dvindex.core.text import Word
from dvindex.counting.catalogue import read_catalogue
from dvindex.counting.definition import Counting
from dvindex.store.database import Connection, Database, one
from dvindex.store.subcorpus import conditions
lazy from dvindex.api.derived import Derived
lazy from dvindex.api.space import Space
lazy from dvindex.counting.presets import weighting_options
lazy from dvindex.query.evidence import cell_examples, line_examples, word_examples
lazy from dvindex.query.examples import Page, Paging, sentence_graph
lazy from dvindex.query.sketch import SketchOptions, noise_floor, sketch, sketch_difference
lazy from dvindex.vectors.pair_scores import listed_pairs, score_pairs
lazy from dvindex.vectors.shift import shifted_words

Row = dict[str, Any]
Where = str | Iterable[str] | None


class Desk:
    """The half of `Index` that only asks."""

    database: Database

    @cached_property
    def _derived(self) -> Derived:
        return Derived(self.database)

    def space(self, name: str = "default", **weighting: Any) -> Space:
        """A space, with any options that shape its vectors overridden: association, svd and so on."""
        if any(value is not None for value in weighting.values()):
            return Space(self._derived, name, weighting_options(weighting), stop_words=weighting.get("stop_words"))
        return Space(self._derived, name, {})

    def lookup(self, word: str, *, pos: str | None = None, where: Where = None) -> list[Row]:
        """The corpus word that a typed one stands for, then its other parts of speech, with their frequencies."""
        lexicon = self._derived.concordance(Counting(where=conditions(where))).lexicon
        (number,) = lexicon.find(word, pos=pos)
        others = sorted(
            lexicon.entries(lexicon.spellings[number]),
            key=lambda each: (each != number, -lexicon.tokens[each]),
        )
        return _word_rows(lexicon, others)

    def complete(self, prefix: str, n: int = 10, *, where: Where = None) -> list[Row]:
        """The most frequent words that begin so, as `lookup` gives them."""
        lexicon = self._derived.concordance(Counting(where=conditions(where))).lexicon
        return _word_rows(lexicon, lexicon.starting_with(prefix, n))

    def sketch(
        self,
        word: str,
        n: int = 10,
        *,
        versus: str | None = None,
        pos: str | None = None,
        where: Where = None,
        relation: str | None = None,
        association: str = "log-dice",
        min_frequency: int | None = 1,
        min_documents: int = 1,
    ) -> list[Row]:
        """The best n collocates under each relation, or with `versus` those of two words side by side.

        With `min_frequency=None`, a frequent word's one-off collocates, which are mostly parser errors, are left out.
        """
        check_count(n)
        check_choice("association for a sketch", association, sketch_measures())
        with self.database.reading() as connection:
            concordance = self._derived.concordance(Counting(where=conditions(where)))
            words = concordance.lexicon.find(word, *([] if versus is None else [versus]), pos=pos)
            if min_frequency is None:
                min_frequency = noise_floor(int(concordance.lexicon.tokens[words].min()))
                if min_frequency > 1:
                    notes.info(f"Pairs seen fewer than {min_frequency} times are left out: see --min-frequency.")
            options = SketchOptions(n, association, min_frequency, min_documents, relation)
            if versus is None:
                rows = sketch(connection, concordance, words[0], options)
            else:
                rows = sketch_difference(connection, concordance, words, options)
            if one(connection, "SELECT count(*) FROM dv_sources WHERE scheme = 'unknown'"):
                notes.warning("Sources with an unknown label scheme have no part in sketches. See `dvindex info`.")
            return rows

    def examples(
        self,
        word: str,
        context: str | None = None,
        n: int | None = 20,
        *,
        relation: str | None = None,
        space: str | None = None,
        pos: str | None = None,
        where: Where = None,
        offset: int = 0,
        sample: int | None = None,
        seed: int = 0,
    ) -> Page:
        """The sentences behind a word, a sketch line (`context`, `relation`) or a cell (`context`, `space`)."""
        if space and relation:
            raise DvindexError("--relation names a sketch line and --space a cell. Give one of them.")
        if min(offset, seed, n or 0, sample or 0) < 0:
            raise DvindexError("n, offset, sample and seed cannot be negative.")
        paging = Paging(n if sample is None else None, offset, sample, seed)
        with self.database.reading() as connection:
            counting, counts_id = Counting(), None
            if space:
                definition, parts = read_catalogue(connection).space(space)
                prefixes = [definition.prefix(i) for i in range(len(parts))]
                part = next((i for i, prefix in enumerate(prefixes) if (context or "").startswith(prefix)), 0)
                counting, counts_id = definition.parts[part], parts[part].counts_id
                context = context and context.removeprefix(prefixes[part])
            counting = replace(counting, where=conditions([*counting.where, *conditions(where)]))
            concordance = self._derived.concordance(counting)
            lexicon, tagged = concordance.lexicon, counting.targets == "lemma-pos"
            if counts_id and tagged and context is not None and not pos:
                pos = _tag_with_paths(connection, counts_id, lexicon.ranked(word))
            (number,) = lexicon.find(word, pos=pos, quiet=not tagged)
            target = lexicon.word(number) if tagged else Word(lexicon.word(number))
            if space and context is not None:
                return cell_examples(connection, concordance, counting, target, context, paging)
            if context is None and relation is None:
                return word_examples(connection, concordance, lexicon.entries(target, target.pos), paging)
            return line_examples(connection, concordance, number, context, relation, paging)

    def sentence(self, sentence_id: int) -> Row:
        """A sentence's `text`, `source` and `meta`, with its `tokens`, `edges` and `canonical_edges`."""
        with self.database.reading() as connection:
            return sentence_graph(connection, sentence_id)

    def compare_pairs(
        self,
        pairs: StrPath | Iterable[Sequence[str]],
        spaces: Sequence[str] = ("default",),
        *,
        pos: str | None = None,
        columns: Sequence[str] | None = None,
        **weighting: Any,
    ) -> list[Row]:
        """Each pair's row, in order, with its `score` or a column for each of several spaces.

        An unknown word gives None. `columns` names the two columns of a file that hold the words.
        """
        spaces = [spaces] if isinstance(spaces, str) else spaces
        titles = dict(zip(spaces if len(spaces) > 1 else ["score"], spaces, strict=True))
        listed, rows = listed_pairs(pairs, columns, titles)
        vectors = {title: self.space(name, **weighting).vectors() for title, name in titles.items()}
        return score_pairs(listed, rows, vectors, pos)

    def shift(
        self, first: str, second: str, n: int = 20, *, pos: str | None = None, min_count: int | None = None
    ) -> list[Row]:
        """The words whose contexts differ most between two spaces, with what they gain and lose in the second."""
        with self.database.reading():
            before, after = (self.space(name, min_count=min_count).vectors() for name in (first, second))
            return shifted_words(before, after, n, pos)


def _tag_with_paths(connection: Connection, counts_id: int, readings: list[Word]) -> str | None:
    """The commonest reading of a word such as *be* may have no row in a space. None keeps the usual choice."""
    if len(readings) < 2:
        return None
    query = """
        SELECT pos FROM dv_target_sums JOIN dv_terms ON term_id = target
        WHERE counts_id = ? AND word = ? GROUP BY pos HAVING sum(count) > 0"""
    counted = {pos for (pos,) in connection.execute(query, [counts_id, str(readings[0])]).fetchall()}
    return None if readings[0].pos in counted else next((each.pos for each in readings if each.pos in counted), None)


def _word_rows(lexicon: Any, numbers: Iterable[int]) -> list[Row]:
    total = lexicon.tokens.sum()
    found = ((lexicon.word(number), int(lexicon.tokens[number])) for number in numbers)
    return [
        {"word": str(word), "pos": word.pos, "tokens": tokens, "per_million": float(1e6 * tokens / total)}
        for word, tokens in found
        if tokens
    ]
