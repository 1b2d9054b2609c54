"""Multiple-choice synonym questions, in the manner of the TOEFL."""

import random
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations, islice
from typing import Any, NamedTuple

from dvindex.core.errors import DvindexError, notes
from dvindex.core.files import StrPath
from dvindex.core.text import Word
from dvindex.counting.definition import Weighting
from dvindex.evaluation.counts import SearchEngine, corpus_size, frequencies
from dvindex.evaluation.gold import Question, read_questions
from dvindex.evaluation.models import Spaces, closeness, named_spaces
from dvindex.evaluation.report import Report, Row
from dvindex.evaluation.statistics import against_chance, chi_squared, mean, paired_t
from dvindex.evaluation.wordnet import LETTERS, load_wordnet, wordnet_pos
lazy from dvindex.api.index import Index

_LEAST_PER_MILLION = 2
_LIKE_FREQUENCY = 50  # distractors come from this many places above and below the answer, by frequency
_DISTRACTORS = 3


class _Answer(NamedTuple):
    credit: float
    covered: bool
    tied: bool = False


def _answer(question: Question, score: Callable[[Word, Word], float | None]) -> _Answer:
    """An unknown distractor would be one rival fewer, so any unknown word makes the question a guess."""
    scores = [own for option in question.choices if (own := score(question.word, option)) is not None]
    if len(scores) < len(question.choices):
        return _Answer(1 / len(question.choices), False)
    best = scores.count(max(scores))
    return _Answer(1 / best if scores[question.answer] == max(scores) else 0.0, True, best > 1)


def choice(
    index: Index, questions: StrPath | Iterable[Mapping[str, Any]], spaces: Spaces = None, *,
    pos: str | None = None, hits: str = "documents", **weighting: Any,
) -> Report:  # fmt: skip
    """A row for each space, then for PMI-IR, LC-IR and random. The details are `tests` and `questions`."""
    asked, named = read_questions(questions), named_spaces(index, spaces, weighting)
    engine = SearchEngine(index, (word for question in asked for word in (question.word, *question.choices)), hits)
    models: list[tuple[str, Callable[[Word, Word], float | None]]] = [
        (name, partial(closeness, space.vectors(), pos=pos)) for name, space in named.items()
    ]
    models += [("PMI-IR", engine.pmi_ir), ("LC-IR", engine.lc_ir), ("random", lambda *_: 0.0)]
    answers = [(name, [_answer(question, score) for question in asked]) for name, score in models]
    credits = [(name, [answer.credit for answer in own]) for name, own in answers]
    chance = sum(credits[-1][1])
    rows = [
        {
            "space": name,
            "questions": len(asked),
            "covered": sum(answer.covered for answer in own),
            "ties": sum(answer.tied for answer in own),
            "correct": sum(credit),
            "accuracy": mean(credit),
            "accuracy_covered": mean([answer.credit for answer in own if answer.covered]),
        }
        | against_chance(sum(credit), chance, len(asked))
        for (name, own), (_, credit) in zip(answers, credits, strict=True)
    ]
    rows[-1] |= {"chi2": None, "p": None}
    tests = [
        {"first": first, "second": second, "difference": (sum(a) - sum(b)) / len(asked)}
        | chi_squared(sum(a), sum(b), len(asked))
        | {"paired_p": paired_t(a, b)["p"]}
        for (first, a), (second, b) in combinations(credits[:-1], 2)
    ]
    listed = [
        _as_row(question) | {f"credit:{name}": own[i] for name, own in credits[:-1]} for i, question in enumerate(asked)
    ]
    return Report(rows, tests=tests, questions=listed)


def _as_row(question: Question) -> Row:
    word, choices, answer = question
    row = {"question": str(word), "answer": str(choices[answer])}
    return row | {f"choice{i}": str(option) for i, option in enumerate(choices, 1)} | {"pos": word.pos}


def wordnet_questions(index: Index, n: int = 80, *, pos: str | None = None, seed: int = 0) -> list[Row]:
    """Questions for `choice`, drawn without asking any space.

    A word and its answer share their first sense. The distractors are about as frequent as the answer,
    and share no sense with either.
    """
    wordnet, rng = load_wordnet(), random.Random(seed)
    size = corpus_size(index)
    least = max(_LEAST_PER_MILLION * size / 1e6, Weighting().threshold(size))
    ranked: dict[str, list[str]] = {}
    for tag in [wordnet_pos(pos, LETTERS)] if pos else LETTERS:
        counts = wordnet.known(frequencies(index, tag), tag)
        words = (word for word, count in counts.items() if count >= least and word.isalpha() and len(word) > 2)
        ranked[tag] = sorted(words, key=counts.__getitem__)
    places = {Word(word, tag).label: i for tag, words in ranked.items() for i, word in enumerate(words)}
    used: set[Any] = set()

    def question(word: Word) -> Question | None:
        tag = str(word.pos)
        senses = wordnet.senses(word, tag)
        synonyms = [
            name
            for name in senses[0].lemma_names()
            # Like beginnings are mostly spelling variants and derivations, which are too easy.
            if f"{name}/{tag}" in places and name[:4] != word[:4] and wordnet.senses(name, tag)[0] == senses[0]
        ]
        if not synonyms or senses[0] in used:
            return None
        answer = rng.choice(synonyms)
        place, taken = places[f"{answer}/{tag}"], {*senses, *wordnet.senses(answer, tag)}
        alike = ranked[tag][max(place - _LIKE_FREQUENCY, 0) : place + _LIKE_FREQUENCY + 1]
        unrelated = (other for other in rng.sample(alike, len(alike)) if taken.isdisjoint(wordnet.senses(other, tag)))
        choices = [answer, *islice(unrelated, _DISTRACTORS)]
        if len(choices) <= _DISTRACTORS:
            return None
        used.add(senses[0])
        rng.shuffle(choices)
        return Question(word, [Word(option, tag) for option in choices], choices.index(answer))

    tried = (question(Word.parse(label)) for label in rng.sample(list(places), len(places)))
    made = list(islice(filter(None, tried), n))
    if not made:
        raise DvindexError("No question can be made: the corpus has too few of WordNet's English synonyms.")
    if len(made) < n:
        notes.warning(f"The corpus's words make only {len(made):,} questions.")
    return list(map(_as_row, made))
