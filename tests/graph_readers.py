"""What the tests of the MINIPAR and Link Grammar readers share."""

import random

import numpy as np
from corpora import rows

from dvindex.core.parse import on_cycles
from dvindex.grammar import language, scheme
from dvindex.grammar.canonical import canonical_batch


def read(reader, text):
    return reader.read(text.encode() + b"\n", np.ones(1))


def edges(index, view="edges"):
    return sorted(rows(index, f"SELECT relation, head_lemma, dependent_lemma FROM {view}"))


def triples(text):
    """Edges typed as relation,head,dependent; _ is a space."""
    return sorted(tuple(each.replace("_", " ").split(",")) for each in text.split())


def damaged(text, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        source = rng.randrange(len(text) + 1)
        new = rng.choice(["", rng.choice("()[]\t\n\r *E0123456789é\0"), text[source : source + 40]])
        text = text[:at] + new + text[at + rng.choice([0, 1, 1, 1, 30]) :]
    return text


def check_well_formed(reader, text):
    """Any input gives a forest with its edges inside sentences, and faults on real lines."""
    parse = read(reader, text)
    batch = canonical_batch(parse, scheme.load(reader.scheme), language.load("en"))
    assert np.array_equal(batch.sentence_of(parse.head), batch.sentence_of(np.arange(len(batch))))
    assert not len(on_cycles(parse.head))
    assert np.array_equal(*map(batch.sentence_of, parse.more_edges[:2]))
    assert all(1 <= fault.line <= text.count("\n") + 1 for fault in parse.faults)
    return parse
