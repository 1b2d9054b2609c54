"""Counting patterns, beside treesearch-ud, and finding their first hits."""

import shutil
import statistics
import sys
from pathlib import Path

from bench import DVINDEX, fresh, median, report, run, timed

import dvindex

# Each in our notation and in that of treesearch, with spaCy's labels.
PATTERNS = {
    "*give*, dative, object": (
        "pattern { V [lemma=give]; V -[dative]-> I; V -[dobj]-> O }",
        'MATCH { V [lemma="give"]; I []; O []; V -[dative]-> I; V -[dobj]-> O; }',
    ),
    "verb, subject, object": (
        "pattern { V [upos=VERB]; V -[nsubj]-> S; V -[dobj]-> O }",
        'MATCH { V [upos="VERB"]; S []; O []; V -[nsubj]-> S; V -[dobj]-> O; }',
    ),
    "objects of *eat*": (
        "pattern { V [lemma=eat]; V -[dobj]-> O }",
        'MATCH { V [lemma="eat"]; O []; V -[dobj]-> O; }',
    ),
    "passive without an agent": (
        "pattern { V -[nsubjpass]-> S } without { V -[agent]-> A }",
        "MATCH { V []; S []; V -[nsubjpass]-> S; } EXCEPT { A []; V -[agent]-> A; }",
    ),
    "fronted object": (
        "pattern { V -[dobj]-> O; O << V }",
        "MATCH { V []; O []; V -[dobj]-> O; O << V; }",
    ),
    "*depend on* what": (
        "pattern { V [lemma=depend]; P [lemma=on]; V -[prep]-> P; P -[pobj]-> O }",
        'MATCH { V [lemma="depend"]; P [lemma="on"]; O []; V -[prep]-> P; P -[pobj]-> O; }',
    ),
    "coordinated adjectives": (
        "pattern { A [upos=ADJ]; B [upos=ADJ]; A -[conj]-> B }",
        'MATCH { A [upos="ADJ"]; B [upos="ADJ"]; A -[conj]-> B; }',
    ),
    "noun with two adjectives": (
        "pattern { N [upos=NOUN]; N -[amod]-> A; N -[amod]-> B; A << B }",
        'MATCH { N [upos="NOUN"]; A []; B []; N -[amod]-> A; N -[amod]-> B; A << B; }',
    ),
    "*un…able*": ('[lemma="un.*able"]', "MATCH { X [lemma=/un.*able/]; }"),
    "ADJ ADJ NOUN": (
        '[upos="ADJ"] [upos="ADJ"] [upos="NOUN"]',
        'MATCH { A [upos="ADJ"]; B [upos="ADJ"]; N [upos="NOUN"]; A < B; B < N; }',
    ),
    "verb and *up*": ('[upos="VERB"] "up"', 'MATCH { V [upos="VERB"]; P [form="up"]; V < P; }'),
    "*in order to*": (
        '"in" "order" "to"',
        'MATCH { A [form="in"]; B [form="order"]; C [form="to"]; A < B; B < C; }',
    ),
}
WITH_A_WORD = ["*give*, dative, object", "objects of *eat*", "*depend on* what", "verb and *up*", "*in order to*"]
PEER = Path(__file__).with_name("treesearch_count.py")


def _counting(index, patterns):
    """The seconds to count each pattern from an open `Index`."""
    return [median(lambda pattern=pattern: timed(index.frequency, pattern), 3) for pattern in patterns]


def searches(bench):
    index, counted = dvindex.open(bench.index), bench.work / "count.txt"
    patterns = [pattern for pattern, _ in PATTERNS.values()]
    theirs, as_process = [], []
    for name, (pattern, peer_pattern) in PATTERNS.items():
        theirs.append(run(sys.executable, PEER, bench.plain, peer_pattern, counted).seconds)
        if (hits := index.frequency(pattern).hits) != int(counted.read_text()):
            raise SystemExit(f"{name}: we count {hits}, and treesearch {counted.read_text()}")
        as_process.append(median(lambda pattern=pattern: run(DVINDEX, "frequency", bench.index, pattern).seconds, 3))
        report(f"counting {name} ({hits:,} hits)", as_process[-1], theirs[-1], "treesearch", speed_up=True)
    peer, steady = statistics.mean(theirs), statistics.mean(_counting(index, patterns))
    report("a count as a new process, mean of those", statistics.mean(as_process), peer, "treesearch", speed_up=True)
    report("the same from an open `Index`", steady, peer, "treesearch", speed_up=True)
    with index.snapshot():
        kept_open = statistics.mean(_counting(index, patterns))
    report("the same within `Index.snapshot`", kept_open, peer, "treesearch", speed_up=True)
    pages = [median(lambda name=name: timed(index.search, PATTERNS[name][0])) for name in WITH_A_WORD]
    report("the first page of a pattern that names a word, median", statistics.median(pages))
    with index.snapshot():
        pages = [median(lambda name=name: timed(index.search, PATTERNS[name][0])) for name in WITH_A_WORD]
    report("the same within `Index.snapshot`", statistics.median(pages))

    shutil.copy(bench.index, fresh(bench.work / "job.duckdb"))
    updated, first_counts = dvindex.open(bench.work / "job.duckdb", write=True), []
    for pattern, part in zip(patterns, bench.appends, strict=False):
        updated.ingest(part)
        first_counts.append(timed(updated.frequency, pattern))
    report("a count straight after an update", statistics.mean(first_counts), steady, "at other times")
    if (large := bench.work / "large.duckdb").exists():
        seconds = statistics.mean(_counting(dvindex.open(large), patterns))
        report("a count on 200M words", seconds, steady, "on 20M")
