"""Queries, through each interface."""

import random
import shutil
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
from bench import DVINDEX, fresh, median, report, run, timed

import dvindex


def commands(bench):
    report("`--help`", median(lambda: run(DVINDEX, "--help").seconds), *bench.start_up)
    run(DVINDEX, "ingest", fresh(bench.work / "tiny.duckdb"), bench.derived("tiny", bench.pieces(25_000, 1)))
    sizes = {"20M": bench.index, "25,000": bench.work / "tiny.duckdb", "200M": bench.work / "large.duckdb"}
    for size, path in sizes.items():
        times = {}
        shutil.rmtree(f"{path}.cache", ignore_errors=True)
        for name in ("similar", "contexts", "sketch", "examples", "info") if path.exists() else ():
            command = [DVINDEX, name, path, *(["house"] if name != "info" else [])]
            first = run(*command).seconds
            times[name] = median(lambda command=command: run(*command).seconds)
            if size == "20M":
                report(f"`{name}` as a new process", times[name], *bench.start_up)
            if size != "25,000" and name == "similar":
                report(f"the first `{name}` on {size} words, which builds its cache", first)
        if times and size != "20M":
            worst = max(times, key=times.get)
            report(f"the slowest of those five on {size} words (`{worst}`)", times[worst], *bench.start_up)


def one_word_from_the_view(path):
    """The query's time, and that of opening the file."""

    def once():
        connections = []
        opening = timed(lambda: connections.append(duckdb.connect(path, read_only=True)))
        with connections[0] as connection:
            query = "FROM association WHERE space = 'default' AND target = 'lorry'"
            return timed(lambda: connection.execute(query).fetchall()), opening

    return [statistics.median(times) for times in zip(*(once() for _ in range(9)), strict=True)]


def views(bench):
    report("one word's rows from `association`", *one_word_from_the_view(bench.index), "opening the file")


def in_process(bench):
    space = dvindex.open(bench.index).space()
    labels = space.matrix().rows
    drawn = random.Random(0).sample(labels, 500)
    for job, words in (("random words", drawn), ("the 20 commonest", labels[:20])):
        ours = min(timed(list, map(space.most_similar, words)) for _ in range(3)) / len(words)
        peer = [bench.gensim, Path(__file__).with_name("gensim_queries.py"), str(len(labels)), str(len(words))]
        theirs = float(subprocess.check_output(peer)) if bench.gensim else None
        report(f"`most_similar`, {job}", ours, theirs, "gensim", speed_up=True)


def blocked_product(matrix):
    from sklearn.preprocessing import normalize

    matrix = normalize(matrix)
    transposed = matrix.T.tocsr()

    def block(start):
        return np.argpartition(-(matrix[start : start + 256] @ transposed).toarray(), 21, axis=1)[:, :21].copy()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(block, range(0, matrix.shape[0], 256)))


def bulk(bench):
    from sklearn.decomposition import TruncatedSVD

    index = dvindex.open(bench.index)
    matrix = index.space().matrix().values
    for similarity in ("cosine", "lin"):  # so that each side starts from a weighted matrix
        index.space(similarity=similarity).vectors()
    cosine, lin = (
        run(DVINDEX, "thesaurus", bench.index, bench.work / "t.tsv", "--similarity", name).seconds
        for name in ("cosine", "lin")
    )
    report("`thesaurus`, 20 neighbours, cosine", cosine, timed(blocked_product, matrix), "blocked SciPy", speed_up=True)
    report("the same with Lin's measure", lin, cosine, "cosine")

    from dvindex.vectors.svd import left_singular_vectors

    matrix, peer, found = matrix.astype(np.float32), TruncatedSVD(300, random_state=0), []
    ours = timed(lambda: found.extend(left_singular_vectors(matrix, 300, index.database.threads, 4)))
    report("`--svd 300`, the factorisation", ours, timed(peer.fit_transform, matrix), "`TruncatedSVD`", speed_up=True)
    captured = np.square(matrix.T @ np.linalg.qr(found[0])[0], dtype=np.float64).sum()
    whole = np.square(matrix.data, dtype=np.float64).sum() / 100
    theirs = np.square(peer.singular_values_, dtype=np.float64).sum()
    report("the variance that it captures", captured / whole, theirs / whole, "`TruncatedSVD`", unit="%")
