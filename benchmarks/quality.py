"""Print the tables of docs/results.md: both papers' experiments, and `best` against word2vec."""

import argparse
import subprocess
from pathlib import Path

import duckdb
import numpy as np
from bench import DVINDEX, fresh, run

import dvindex
from dvindex import evaluation
from dvindex.cli.output import Output

TESTS = {"rg65.tsv": "NOUN", "yp130.tsv": "VERB", "simlex999.tsv": None}
DEVELOPMENT = {"men-dev.tsv": None, "simverb-dev.tsv": None}
PAPER = ["pado-lapata", "pado-lapata-pmi", "window", "default", "best"]
NOUNS = ["yp-noun-modifiers", "yp-noun-heads", "yp-noun-objects", "yp-noun-subjects", "yp-nouns"]
VERBS = ["yp-verb-modifiers", "yp-verb-objects", "yp-verb-subjects", "yp-verbs"]
LEMMAS = """
    COPY (
        SELECT string_agg(lower(lemma), ' ' ORDER BY position) FROM tokens
        WHERE pos NOT IN ('PUNCT', 'SPACE') GROUP BY sentence_id ORDER BY sentence_id
    ) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t')"""


def show(title, rows, *details):
    print(f"\n## {title}\n")
    for table in (rows, *(rows.details[name] for name in details)):
        Output("table").rows(table)
        print(flush=True)


def skip_gram(index, work, gensim):
    """Each lemma's unit vector, and the CPU seconds of training."""
    lemmas, trained = work / "lemmas.txt", work / "skip-gram.npz"
    with duckdb.connect(index.path, read_only=True) as connection:
        connection.execute("SET enable_progress_bar = false").execute(LEMMAS, {"path": str(lemmas)})
    seconds = float(subprocess.check_output([gensim, Path(__file__).with_name("word2vec.py"), lemmas, trained]))
    with np.load(trained) as saved:
        return dict(zip(saved["keys"].item().split("\n"), saved["vectors"], strict=True)), seconds


def against_word2vec(index, gold, work, corpus, gensim):
    path = fresh(work / "best.duckdb")
    ours = (
        run(DVINDEX, "ingest", path, corpus, "--preset", "best").cpu_seconds
        + run(DVINDEX, "similar", path, "car").cpu_seconds
    )
    vectors, theirs = skip_gram(index, work, gensim)
    space = dvindex.open(path).space()
    rows, sets = [], []
    for name, pos in (TESTS | DEVELOPMENT).items():
        scored = []
        for first, second, rating in evaluation.read_ratings(gold / name):
            first, second = (dvindex.Word(word, word.pos or pos) for word in (first, second))
            if first in space and second in space:
                lemmas = [str(word) for word in space.lookup(first, second)]
                if all(lemma in vectors for lemma in lemmas):
                    cosine = float(vectors[lemmas[0]] @ vectors[lemmas[1]])
                    scored.append((rating, space.similarity(first, second), cosine))
        sets.append(tuple(zip(*scored, strict=True)))
        rows.append({"gold": name, "pairs": len(scored)} | evaluation.paired_bootstrap(sets[-1]))
    tests = sets[: len(TESTS)]
    rows.append(
        {"gold": "mean of the three tests", "pairs": sum(len(ratings) for ratings, _, _ in tests)}
        | evaluation.paired_bootstrap(*tests)
    )
    show("Spearman of `best` (first) and skip-gram (second), on the pairs that both cover", rows)
    print(f"CPU seconds: {ours:.0f} from CoNLL-U, against {theirs:.0f} for training alone ({ours / theirs:.2f}).")


def papers(index, gold):
    for name in (*PAPER, *NOUNS, *VERBS, "mccarthy"):
        index.add_space(name)
    sets = {gold / name: pos for name, pos in (TESTS | DEVELOPMENT).items()}
    show("Similarity ratings", evaluation.similarity(index, sets, PAPER))
    show("Yang & Powers' nouns", evaluation.similarity(index, gold / "rg65.tsv", NOUNS, pos="NOUN"))
    show("Yang & Powers' verbs", evaluation.similarity(index, gold / "yp130.tsv", VERBS, pos="VERB"))
    show("Padó & Lapata's Tables 2 and 3", evaluation.grid(index, gold / "rg65.tsv", pos="NOUN"))
    show("The same with PMI", evaluation.grid(index, gold / "rg65.tsv", preset="pado-lapata-pmi", pos="NOUN"))
    show(
        "Synonym questions from WordNet",
        evaluation.choice(index, evaluation.wordnet_questions(index, 400), PAPER),
    )
    show("Priming", evaluation.priming(index, gold / "spp-priming.tsv", PAPER))
    show("First senses", evaluation.senses(index, [*PAPER, "mccarthy"]))
    for pos, spaces in (("NOUN", NOUNS), ("VERB", VERBS)):
        found = evaluation.thesaurus(index, [*spaces, "best"], roget=gold / "roget1911.tsv", pos=pos, sizes=[20])
        show(f"Thesaurus hits: {pos}", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of parsed English")
    parser.add_argument(
        "gold",
        type=Path,
        help=f"a folder with {', '.join(TESTS | DEVELOPMENT)}, spp-priming.tsv and roget1911.tsv",
    )
    parser.add_argument("work", type=Path, help="a folder for the indexes")
    parser.add_argument("--only", choices=["papers", "word2vec"])
    parser.add_argument("--gensim", type=Path, help="the Python of an environment that has gensim")
    arguments = parser.parse_args()
    if arguments.only != "papers" and not arguments.gensim:
        parser.error("give --gensim PYTHON, or --only papers")
    arguments.work.mkdir(exist_ok=True)
    with dvindex.open(arguments.work / "quality.duckdb", write=True) as main:
        main.ingest(arguments.corpus)
        if arguments.only != "word2vec":
            papers(main, arguments.gold)
        if arguments.only != "papers":
            against_word2vec(main, arguments.gold, arguments.work, arguments.corpus, arguments.gensim)
