"""Generated patterns on generated trees, against matchers that try everything and know nothing of SQL."""

import random
import re
from itertools import permutations
from typing import NamedTuple

import pytest
from corpora import conllu, random_sentence, rows

import dvindex


class Token(NamedTuple):
    position: int
    attributes: dict
    heads: list  # (position, label), and position 0 for a root


class Clause(NamedTuple):
    text: str
    holds: object


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    rng, folder, sentences = random.Random(1), tmp_path_factory.mktemp("trees"), []
    for _ in range(50):
        words = []
        for lemma, tag, head, label in random_sentence(rng, longest=7, vocabulary=4):
            features = rng.choice(["_", "Number=Sing", "Number=Plur", "Case=Nom|Number=Sing"])
            words.append(f"{rng.choice([lemma, lemma.upper()])}/{lemma}/{tag}+_+{features}/{head}/{label}")
        sentences.append(" ".join(words))
    (folder / "trees.conllu").write_text(conllu(*sentences))
    index = dvindex.open(folder / "trees.duckdb", write=True, threads=1)
    index.ingest(folder / "trees.conllu")
    return index


def sentences_of(index, graph="parsed"):
    sentences = {}
    query = "SELECT sentence_id, position, form, lemma, pos, features FROM tokens"
    for sentence, position, form, lemma, pos, features in rows(index, query):
        attributes = dict(feature.split("=") for feature in (features or "").split("|") if feature)
        token = Token(position, attributes | {"form": form, "lemma": lemma, "upos": pos}, [])
        sentences.setdefault(sentence, {})[position] = token
    view = "edges" if graph == "parsed" else "canonical_edges"
    query = f"SELECT * EXCLUDE (relation), relation FROM {view}"
    for edge in index.sql(query).to_pylist():
        tokens = sentences[edge["sentence_id"]]
        tokens[edge["dependent"]].heads.append((edge["head"], edge["relation"]))
        for end in ("head", "dependent"):
            tokens[edge[end]].attributes.update(lemma=edge[f"{end}_lemma"], upos=edge[f"{end}_pos"])
    return sentences


def random_feature(rng):
    key, values = rng.choice(
        [
            ("upos", ["NOUN", "VERB", "ADJ"]),
            ("lemma", ["w0", "w1"]),
            ("form", ["w0", "W0"]),
            ("Number", ["Sing", "Plur"]),
        ]
    )
    values = rng.sample(values, rng.randint(1, 2))
    return rng.choice(
        [
            Clause(f"{key}={'|'.join(values)}", lambda has: has.get(key) in values),
            Clause(f"{key}<>{values[0]}", lambda has: has.get(key, values[0]) != values[0]),
            Clause(f"{key}=/{values[0].lower()}/i", lambda has: has.get(key, "").lower() == values[0].lower()),
            Clause("!Number", lambda has: "Number" not in has),
            Clause("Case", lambda has: "Case" in has),
        ]
    )


def random_word(rng, name):
    choices = [[random_feature(rng) for _ in range(rng.choice([0, 1, 1, 2]))] for _ in range(rng.choice([1, 1, 2]))]
    return Clause(
        f"{name} " + "|".join(f"[{', '.join(feature.text for feature in choice)}]" for choice in choices),
        lambda at, _: any(all(feature.holds(at[name].attributes) for feature in choice) for choice in choices),
    )


def is_above(position, token, tokens, seen=()):
    heads = [head for head, _ in token.heads if head not in seen]
    return position in heads or any(is_above(position, tokens[head], tokens, (*seen, head)) for head in heads)


def random_link(rng, a, b):
    arrow, fits = rng.choice(
        [
            ("->", lambda label: True),
            ("->", lambda label: True),
            ("-[obj|amod|conj]->", lambda label: label in ("obj", "amod", "conj")),
            ("-[^obj|case]->", lambda label: label not in ("obj", "case")),
            ("-[1=nsubj|obl]->", lambda label: label.split(":")[0] in ("nsubj", "obl")),
            ('-[re".*o.*"]->', lambda label: "o" in label),
        ]
    )

    def linked(head, token):
        return any(position == head.position and fits(label) for position, label in token.heads)

    def agree(key, at):
        return {token.attributes.get(key) for token in (at[a], at[b])}

    edge = Clause(f"{a} {arrow} {b}", lambda at, _: linked(at[a], at[b]))
    return rng.choice(
        [
            *[edge] * 6,
            Clause(f"{a} {arrow} *", lambda at, tokens: any(linked(at[a], token) for token in tokens.values())),
            Clause(f"{a} ->> {b}", lambda at, tokens: is_above(at[a].position, at[b], tokens)),
            Clause(f"{a} < {b}", lambda at, _: at[a].position + 1 == at[b].position),
            Clause(f"{a} >> {b}", lambda at, _: at[a].position > at[b].position),
            Clause(f"length({a},{b}) > 1", lambda at, _: abs(at[a].position - at[b].position) > 1),
            Clause(f"delta({a},{b}) <= -2", lambda at, _: at[b].position - at[a].position <= -2),
            Clause(f"{a}.lemma = {b}.lemma", lambda at, _: len(agree("lemma", at)) == 1),
            Clause(f"{a}.Number <> {b}.Number", lambda at, _: len(agree("Number", at) - {None}) == 2),
        ]
    )


def random_item(rng, new, old=""):
    names = old + new
    clauses = [random_word(rng, name) for name in names if name in new or rng.random() < 0.2]
    return new, clauses + [random_link(rng, *rng.sample(names, 2)) for _ in range(rng.randint(1, 2)) if len(names) > 1]


def bindings(item, tokens, bound):
    new, clauses = item
    free = [token for token in tokens.values() if token not in bound.values()]
    for chosen in permutations(free, len(new)):
        at = bound | dict(zip(new, chosen, strict=True))
        if all(clause.holds(at, tokens) for clause in clauses):
            yield at


def hits_of(index, pattern, graph=None):
    try:
        page = index.search(pattern, None, graph=graph)
    except dvindex.PatternError as error:
        assert "The corpus has no" in error.cause, error
        return []
    assert page.total == len(page)
    return [(row["sentence_id"], row["positions"]) for row in page]


@pytest.mark.slow
@pytest.mark.parametrize("graph", ["parsed", "canonical"])
def test_trees(index, graph):
    rng, sentences, found = random.Random(graph), sentences_of(index, graph), 0
    for _ in range(120):
        names = "Aab"[: rng.randint(1, 3)]
        main = random_item(rng, names)
        others = [
            (rng.choice(["with", "without"]), random_item(rng, "XY"[: rng.randint(0, 2)], names))
            for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        items = [("pattern", main), *others]
        pattern = "\n".join(f"{kind} {{ {'; '.join(clause.text for clause in item[1])} }}" for kind, item in items)
        expected = sorted(
            (sentence, [at[name].position for name in names])
            for sentence, tokens in sentences.items()
            for at in bindings(main, tokens, {})
            if all(any(bindings(item, tokens, at)) == (kind == "with") for kind, item in others)
        )
        assert hits_of(index, pattern, graph) == expected, pattern
        found += bool(expected)
    assert found > 40


def random_sequence(rng, depth=0):
    """In CQL, and as an expression over sentences that are spelt with a letter for each word."""
    words = [('[upos="NOUN"]', "[Nn]"), ('[pos!="NOUN"]', "[Oo]"), ('"W0"%c', "[NO]"), ("[]", "."), ("[]", ".")]
    words += [('[!(lemma="w0" | upos="NOUN")]', "o"), ('[lemma="w[0]" & upos="NOUN"]', "N")]
    parts = []
    for _ in range(rng.randint(1, 2 if depth else 4)):
        if depth or rng.random() < 0.85:
            part, repeats = rng.choice(words), ["", "", "", "", "?", "*", "+", "{2}", "{0,2}", "{2,3}", "{2,}"]
        else:
            choices = [random_sequence(rng, 1) for _ in range(rng.randint(1, 2))]
            part, repeats = [f"({'|'.join(texts)})" for texts in zip(*choices, strict=True)], ["", "?", "{1,2}"]
        repeat = rng.choice(repeats)
        parts.append([text + repeat for text in part])
    return " ".join(cql for cql, _ in parts), "".join(expression for _, expression in parts)


@pytest.mark.slow
def test_sequences(index):
    letters = {}
    for sentence, tokens in sentences_of(index).items():
        kinds = [tokens[position].attributes for position in sorted(tokens)]
        letters[sentence] = "".join("onON"[(has["upos"] == "NOUN") + 2 * (has["lemma"] == "w0")] for has in kinds)
    rng, found = random.Random(2), 0
    for _ in range(150):
        pattern, expression = random_sequence(rng)
        if re.fullmatch(expression, ""):
            with pytest.raises(dvindex.PatternError, match="optional"):
                index.search(pattern)
            continue
        expected = []
        for sentence, text in sorted(letters.items()):
            for start in range(len(text)):
                ends = [end for end in range(start, len(text) + 1) if re.fullmatch(expression, text[start:end])]
                expected += [(sentence, list(range(start + 1, end + 1))) for end in ends[:1]]
        assert hits_of(index, pattern) == expected, pattern
        found += bool(expected)
    assert found > 80
