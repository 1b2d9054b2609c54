"""The experiments that need WordNet, on an invented one that NLTK can read and check."""

import random
from types import SimpleNamespace

import nltk
import numpy as np
import pytest
from corpora import conllu
from pytest import approx

import dvindex
from dvindex import evaluation
from dvindex.evaluation.counts import frequencies
from dvindex.evaluation.wordnet import load_wordnet

pytestmark = pytest.mark.slow

# Each synset's words, and the places of its hypernyms.
SYNSETS = [
    ("entity", []), ("animal", [0]), ("tool", [0]), ("bird", [1]), ("crane", [3]), ("heron", [3]),
    ("machine", [2]), ("crane hoist", [6]), ("mouse", [1]), ("mouse", [6]), ("car auto", [6]),
    ("drone", [3, 2]), ("drone", [1]), ("hammer", [2]), ("egret", [5]),
]  # fmt: skip
WORDS = sorted({word for words, _ in SYNSETS[1:] for word in words.split()})
SEMCOR = {
    ("crane", 4): 1,
    ("crane", 7): 3,
    ("mouse", 8): 2,
    ("mouse", 9): 2,
    ("drone", 11): 2,
    ("car", 10): 5,
}
WIDTH = 100  # of a line, so that a synset's offset is known


def write_data(folder):
    wordnet, semcor = folder / "corpora/wordnet", folder / "corpora/semcor/brown1/tagfiles"
    wordnet.mkdir(parents=True)
    semcor.mkdir(parents=True)
    data, index = ["  1 WordNet 3.0 Copyright"], {}
    for place, (words, parents) in enumerate(SYNSETS):
        lemmas = [f"{word} {place:x}" for word in words.split()]
        links = [f"@ {(each + 1) * WIDTH:08} n 0000" for each in parents]
        offset = f"{(place + 1) * WIDTH:08}"
        data.append(" ".join([offset, f"00 n {len(lemmas):02x}", *lemmas, f"{len(links):03}", *links, "| a gloss"]))
        for word in words.split():
            index.setdefault(word, []).append(offset)
    for name in nltk.corpus.reader.WordNetCorpusReader._FILES:
        (wordnet / name).touch()
    (wordnet / "lexnames").write_text("00 noun.all 1\n")
    (wordnet / "data.noun").write_bytes("".join(line.ljust(WIDTH - 1) + "\n" for line in data).encode())
    lines = (f"{word} n {len(own)} 0 {len(own)} 0 {' '.join(own)}\n" for word, own in sorted(index.items()))
    (wordnet / "index.noun").write_text("".join(lines))
    keys = (f"{word}%1:00:{int(each) // WIDTH - 1:02}:: {each} 1 0\n" for word, own in index.items() for each in own)
    (wordnet / "index.sense").write_text("".join(sorted(keys)))
    tokens = "".join(f'<wf lemma="{word}" lexsn="1:00:{place:02}::"/>' * n for (word, place), n in SEMCOR.items())
    (semcor / "br-a01.xml").write_text(f'<s>{tokens}<wf lemma="crane" lexsn="1:00:04::" pn="person"/></s>')


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("wordnet"), random.Random(2)
    write_data(folder)
    sentences = (f"{rng.choice(WORDS)}/NOUN/2/nsubj v{rng.randrange(15)}/VERB/0/root" for _ in range(400))
    (folder / "corpus.conllu").write_text(conllu(*sentences))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "corpus.conllu")
    index.add_space("far", context="window:1", similarity="l1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [str(folder)])
        yield index


def prevalence(index, word, n):
    """Equations 17 and 18 with NLTK's information content and its Jiang-Conrath."""
    wordnet = load_wordnet().reader
    tokens = [each for each, count in frequencies(index, "NOUN").items() for _ in range(count)]
    ic, senses = wordnet.ic(SimpleNamespace(words=lambda: tokens)), wordnet.synsets(word)
    total = np.zeros(len(senses))
    for neighbour, score in index.space().most_similar(word, n, same_pos=True):
        own = np.array([max(a.jcn_similarity(b, ic) for b in wordnet.synsets(neighbour)) for a in senses])
        total += score * own / own.sum()
    return dict(zip((each.name() for each in senses), total, strict=True))


@pytest.mark.parametrize("word", ["crane", "mouse", "drone"])
def test_sense_ranking_agrees_with_nltk(index, word):
    rows = evaluation.rank_senses(index, word, neighbours=8)
    assert {row["sense"]: row["score"] for row in rows} == approx(prevalence(index, word, 8), abs=1e-8)
    assert rows[0]["rank"] == 1 and rows[0]["score"] > rows[1]["score"]


def test_first_senses_on_semcor(index):
    report = evaluation.senses(index, ["default", "far"], samples=[0.002, 0.5])
    default, _, guess, bound = report
    scores = prevalence(index, "crane", 50)
    right = scores["crane.n.02"] > scores["crane.n.01"]
    assert [default[each] for each in ("words", "covered", "types", "tokens")] == [2, 2, 1, 8]
    assert (default["type_accuracy"], default["token_accuracy"]) == (right, (5 if right else 3) / 8)
    assert (guess["type_accuracy"], guess["token_accuracy"], bound["token_accuracy"]) == (0.5, 0.5, 5 / 8)
    curve = [row for row in report.details["curve"] if row["space"] == "default"]
    assert (curve[0]["covered"], curve[0]["type_accuracy"]) == (0, 0.5)
    assert curve[-1]["token_accuracy"] == default["token_accuracy"]


def test_thesaurus_links_agree_with_nltk(index, write):
    roget = write("roget.csv", "term,pos,section,head\negret,N,1,1\ncar,N,1,1\nauto,N,1,2\nhammer,VB,1,1\n")
    row = evaluation.thesaurus(index, "far", roget=roget, words=["egret"], pos="NOUN", sizes=[50])[0]
    synsets = load_wordnet().reader.synsets
    others = [each for each in WORDS if each != "egret"]
    links = [min(synsets("egret")[0].shortest_path_distance(each) for each in synsets(word)) for word in others]
    for i, name in enumerate(("sa", "d1", "d2", "d3", "d4")):
        assert row[name] == approx(links.count(i) / len(others))
    assert (row["roget_head"], row["roget"]) == approx((1 / len(others), 2 / len(others)))
    assert row["total"] == approx((sum(each <= 4 for each in links) + 2) / len(others))


def test_generated_questions_can_be_saved_and_asked_again(index, cli, write):
    questions = evaluation.wordnet_questions(index, 5)
    assert [{row["question"], row["answer"]} for row in questions] == [{"car", "auto"}]
    saved = write("saved.tsv", cli("eval", "choice", index.path, "--wordnet", 5, "--table", "questions", "--tsv").out)
    assert evaluation.choice(index, saved) == evaluation.choice(index, questions)


@pytest.mark.parametrize("command", ["senses DB crane", "eval senses DB --sample 0.5", "eval thesaurus DB"])
def test_commands_print_and_draw(index, cli, tmp_path, command):
    arguments = [index.path if each == "DB" else each for each in command.split()]
    outcome = cli(*arguments, "--space", "default", "--space", "far", "--plot", tmp_path / "picture.svg")
    assert "far" in outcome.out and " nan" not in outcome.out, outcome.err
    assert "far" in (tmp_path / "picture.svg").read_text()


def test_missing_data_says_how_to_get_it(index, cli, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    outcome = cli("senses", index.path, "crane")
    assert outcome.status == 1 and "python -m nltk.downloader wordnet" in outcome.err
