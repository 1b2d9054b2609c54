"""Small corpora for tests: typed by hand in a short notation, or generated from a seed."""

import random

TAGS = ("NOUN", "VERB", "ADJ", "PROPN", "ADV", "ADP", "DET", "PUNCT")
RELATIONS = ("nsubj", "nsubj:pass", "obj", "amod", "compound", "conj", "nmod", "obl", "case", "advmod")
LORRY = "A/a/DET/2/det lorry/NOUN/4/nsubj might/AUX/4/aux carry/VERB/0/root sweet/ADJ/6/amod apples/apple/NOUN/4/obj"


def conllu(*sentences):
    """Words are form[/lemma]/TAG[+xpos[+features]]/head/relation, and a string that starts with # is a comment."""
    lines = []
    for sentence in sentences:
        if sentence.startswith("#"):
            lines.append(sentence)
            continue
        for number, word in enumerate(sentence.split(), 1):
            *spellings, tags, head, relation = word.split("/")
            tag, xpos, features = [*tags.split("+"), "_", "_"][:3]
            cells = [number, spellings[0], spellings[-1], tag, xpos, features, head, relation, "_", "_"]
            lines.append("\t".join(map(str, cells)))
        lines.append("")
    return "\n".join(lines) + "\n"


def random_sentence(rng, longest=9, vocabulary=12):
    """A forest, as (lemma, tag, head, relation) for each word."""
    size = rng.randint(1, longest)
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:i]) if i and rng.random() < 0.95 else 0 for i, word in enumerate(order)}
    return [
        (
            f"w{int(rng.random() ** 2 * vocabulary)}",
            rng.choices(TAGS, (6, 3, 2, 1, 1, 1, 1, 1))[0],
            heads[word],
            rng.choice(RELATIONS) if heads[word] else "root",
        )
        for word in range(1, size + 1)
    ]


def notation(sentence):
    return " ".join("/".join(map(str, word)) for word in sentence)


def random_corpus(seed, sentences=40, genres=("news", "fiction"), **shape):
    """CoNLL-U with a new document, of a random genre, every few sentences."""
    rng, parts = random.Random(seed), []
    for number in range(sentences):
        if number % 7 == 0:
            parts += [f"# newdoc id = d{seed}-{number}", f"# genre = {rng.choice(genres)}"]
        parts.append(notation(random_sentence(rng, **shape)))
    return conllu(*parts)


def rows(index, query, *parameters):
    return [tuple(row.values()) for row in index.sql(query, parameters or None).to_pylist()]


def cells(index, space="default"):
    query = "SELECT target, target_pos, basis, frequency FROM cooccurrence WHERE space = ?"
    return {row[:3]: row[3] for row in rows(index, query, space)}


_PLACE = "JOIN sentences USING (sentence_id) JOIN documents USING (document_id)"
_VIEWS = {
    "sources": "SELECT * EXCLUDE (source_id) FROM sources",
    "documents": "SELECT source, name, list_sort(map_entries(meta)) FROM documents",
    "sentences": "SELECT source, name, ordinal, text, s.meta FROM sentences s JOIN documents USING (document_id)",
    **{
        view: f"SELECT source, ordinal, v.* EXCLUDE (sentence_id) FROM {view} v {_PLACE}"
        for view in ("tokens", "edges", "canonical_edges")
    },
    **{
        view: f"FROM {view}"
        for view in ("words", "rejects", "spaces", "target_marginals", "basis_marginals", "association")
    },
}


def snapshot(index):
    """Every view without its surrogate ids, in an order of its own."""
    with index.database.reading():
        return {view: sorted(rows(index, query), key=repr) for view, query in _VIEWS.items()}


def is_sound(index):
    return not any(row["differences"] for row in index.check())
