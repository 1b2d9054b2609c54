"""A draft dictionary entry, from the corpus and from one space."""

from collections.abc import Callable, Sequence
from itertools import groupby

from dvindex.core.errors import DvindexError, notes
from dvindex.core.lookup import Entry
from dvindex.core.text import Word
from dvindex.query.corpus import Corpus
from dvindex.query.entry import DraftEntry, Neighbour, corpus_entry
from dvindex.store.usage import as_written
from dvindex.vectors.groups import near_synonyms
from dvindex.vectors.search import Vectors
from dvindex.vectors.words import Lexicon

_NEIGHBOURS = 12
_RELIABLE = 25  # tokens; two rarer words look alike as soon as they share a sentence


def draft_entry(corpus: Corpus, chosen: Entry, n: int, keys: Sequence[str], space: Callable[[], Vectors]) -> DraftEntry:
    entry = corpus_entry(corpus, chosen, n, keys)
    try:
        _add_similarities(entry, chosen.word, space())
    except DvindexError as error:
        notes.info(f"The entry has no neighbours. {error.message}")
    _respell(corpus, entry)
    return entry


def _add_similarities(entry: DraftEntry, word: Word, vectors: Vectors) -> None:
    lexicon = vectors.lexicon
    (row,) = lexicon.find(word, quiet=True)
    rows, scores = vectors.search.nearest(row, _NEIGHBOURS, lexicon.tags == lexicon.tags[row])
    entry["neighbours"] = [
        Neighbour(word=str(other), pos=other.pos, score=score)
        for other, score in zip(map(lexicon.word, rows.tolist()), scores.tolist(), strict=True)
    ]
    if not len(rows):
        return
    if lexicon.tokens[row] < _RELIABLE:
        notes.info(f"The neighbours rest on only {lexicon.tokens[row]} tokens, so they owe much to chance.")
    relations = [list(lines) for _, lines in groupby(entry["collocations"], lambda line: line["relation"])]
    lists = [[_reliable_row(lexicon, line["collocate"], line["pos"]) for line in lines] for lines in relations]
    groups = [
        [line for line, own in zip(lines, leaders, strict=True) if own == leader]
        for lines, leaders in zip(relations, near_synonyms(vectors, lists, scores[-1]), strict=True)
        for leader in dict.fromkeys(leaders)
    ]
    entry["collocations"] = [{**line, "group": number} for number, lines in enumerate(groups) for line in lines]


def _reliable_row(lexicon: Lexicon, word: str, pos: str) -> int | None:
    return next((row for row in lexicon.entries(word, pos) if lexicon.tokens[row] >= _RELIABLE), None)


def _respell(corpus: Corpus, entry: DraftEntry) -> None:
    headword = Word(entry["word"], entry["pos"])
    collocates = [Word(line["collocate"], line["pos"]) for line in entry["collocations"]]
    neighbours = [Word(row["word"], row["pos"] or headword.pos) for row in entry["neighbours"]]
    written = as_written(corpus.vocabulary.connection, [headword, *collocates, *neighbours])
    entry["word"] = written[headword.label]
    for line, word in zip(entry["collocations"], collocates, strict=True):
        line["collocate"] = written[word.label]
    for row, word in zip(entry["neighbours"], neighbours, strict=True):
        row["word"] = written[word.label]
