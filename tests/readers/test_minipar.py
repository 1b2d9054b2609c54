import itertools
import re

import pytest
from corpora import cells, rows, snapshot
from graph_readers import check_well_formed, damaged, edges, read, triples

from dvindex.counting.presets import context_templates
from dvindex.patterns.templates import parse_templates
from dvindex.readers import stream
from dvindex.readers.minipar import Minipar


def tree(nodes, wrapper=False):
    """Nodes are label/word/root/category/parent[/relation[/antecedent]]; _ is a space."""
    lines = []
    for node in nodes.split():
        label, word, root, category, parent, *rest = node.replace("_", " ").split("/")
        fields = [word or "()", root + ("\t" if wrapper else " ") + category, parent, *(rest[:1] or [""])]
        fields += ["(gov x)"] * (parent != "*") + [f"(antecedent {each})" for each in rest[1:]]
        lines.append(f"{label}\t(" + "\t".join(fields + [""] * wrapper) + ")")
    return "\n".join(["(" if wrapper else "> (", *lines, ")", ""])


LORRY = """E0//fin/C/* 1/A/a/Det/2/det 2/lorry/~/N/4/s 3/might/~/Aux/4/aux 4/carry/~/V/E0/i
    E2//lorry/N/4/subj/2 5/sweet/~/A/6/mod 6/apples/apple/N/4/obj"""
PASSIVE = """E0//fin/C/* 1/Pears/pear/N/4/s 2/were/be/be/4/be 3/soon/~/A/4/amod 4/eaten/eat/V/E0/i
    E1//pear/N/4/obj/1 5/by/~/Prep/4/by-subj 6/wasps/wasp/N/5/pcomp-n"""
RELATIVE = """1/vans/van/N/* E1//fin/C/1/rel 2/that/~/THAT/E1/whn/1 3/left/leave/V/E1/i E2//that/N/3/subj/1
    4/New/~/U/5/lex-mod 5/York/New_York/N/3/obj"""
COPULA = "E0//fin/C/* 1/tea/~/N/2/s 2/is/be/VBE/E0/i 3/hot/~/A/2/pred E1//tea/N/3/subj/1 4/./~/U/*/punc"
COMPLEMENT = """E0//fin/C/* 1/say/~/V/E0/i E1//fin/C/1/fc 2/bus/~/N/3/nn 3/drivers/driver/N/4/s
    4/sing/~/V/E1/i"""
ALL = "".join(map(tree, (LORRY, PASSIVE, RELATIVE, COPULA, COMPLEMENT)))


@pytest.mark.slow
@pytest.mark.parametrize("wrapper", [False, True])
def test_empty_nodes_become_edges_between_words(new_index, write, wrapper):
    index = new_index(write("a.txt", tree(LORRY, wrapper) + tree(RELATIVE, wrapper)))
    assert rows(index, "SELECT format, scheme, sentences, tokens FROM sources") == [("minipar", "minipar", 2, 11)]
    assert edges(index) == triples(
        """det,lorry,a s,carry,lorry subj,carry,lorry aux,carry,might mod,apple,sweet obj,carry,apple
        rel,van,leave whn,leave,that subj,leave,van lex-mod,New_York,New obj,leave,New_York"""
    )


def test_canonical_graph(new_index, write):
    index = new_index(write("a.txt", tree(PASSIVE) + tree(COPULA) + tree(COMPLEMENT)))
    assert edges(index, "canonical_edges") == triples(
        """obj,eat,pear aux,eat,be advmod,eat,soon nsubj,eat,wasp case,wasp,by nsubj,hot,tea cop,hot,be
        ccomp,say,sing nsubj,sing,driver compound,driver,bus"""
    )
    assert rows(index, "SELECT count(*) FROM canonical_edges WHERE passive") == [(2,)]


def test_the_papers_contexts_use_logical_subjects_and_cross_clauses(new_index, write):
    index = new_index(write("a.txt", ALL))
    for name in ("minipar-minimum", "minipar-maximum"):
        index.add_space(name, context=name)
    least, most = (
        {(target, basis) for target, _, basis in cells(index, name)} for name in ("minipar-minimum", "minipar-maximum")
    )
    assert {("lorry", "carry"), ("sweet", "apple"), ("tea", "hot"), ("leave", "van")} <= least
    assert {("say", "bus"), ("bus", "say"), ("new", "van")} <= most - least


def expanded(context):
    """Each template with no alternatives. A word has one category in the two steps that share it."""
    found = set()
    for template in parse_templates(context_templates(context)):
        steps = template.steps
        parts = [steps[0].before, *(part for step in steps for part in (step.relation, step.after))]
        found |= set(itertools.product(*(part.split("|") for part in parts)))
    return {path for path in found if "VBE" not in path}


@pytest.mark.parametrize(("level", "size"), [("minimum", 27), ("medium", 59), ("maximum", 101)])
def test_contexts_have_the_printed_size_and_are_closed_under_reversal(level, size):
    paths = expanded(f"minipar-{level}")
    assert len(paths) == size
    assert paths == {path[::-1] for path in paths}


def test_contexts_are_those_of_the_appendix(shared):
    table = (shared / "papers" / "appendix-a-templates.tsv").read_text().splitlines()[1:]
    printed = set()
    for level, lines in itertools.groupby((line.split("\t") for line in table), lambda line: line[0]):
        for *_, template in lines:
            path = re.sub(r",[^:]+", "", template).replace("(null)", "*")
            printed.add(tuple(re.sub("C:i:V|V:i:C|C", "V", path).split(":")))
        assert expanded(f"minipar-{level}") == printed


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (tree("1/a/~/N/* 2/b/~/N/7/nn"), 3, "parent is out of range"),
        (tree("1/a/~/N/* E1//a/N/1/subj/9"), 3, "antecedent is out of range"),
        (tree("1/a/~/N/2/nn 2/b/~/N/1/nn"), 2, "cycle"),
        (tree("1/a/~/N/1/nn"), 2, "cycle"),
        (tree("1/a/~/V/* E1//a/N/1/s/E2 E2//a/N/1/s/E1"), 3, "antecedents form a cycle"),
        (tree("1/a/~/N/* 1/b/~/N/*"), 3, "same label"),
        ("(\n1\t(a\t~ N\n)\n", 2, "not a MINIPAR node"),
        (tree(LORRY)[:-2], 1, "no closing line"),
        (tree(LORRY)[4:], 1, "opening line"),
        (tree(f"1/{'a' * (1 << 20)}/~/N/*"), 2, "bytes"),
        (tree(" ".join(f"{n}/a/~/N/*" for n in range(1, 10_002))), 1, "10,000 words"),
    ],
    ids=range(11),
)
def test_a_fault_costs_one_sentence(text, line, cause):
    parse = read(Minipar(), tree(COPULA) + text + tree(LORRY))
    assert [(fault.line - 8, cause in fault.cause) for fault in parse.faults] == [(line, True)]
    assert parse.starts.tolist() == [0, 4, 10]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (tree(COPULA) + tree("1/a/~/N/5/nn"), [], "a.txt, line 10: the parent"),
        ("carry\tV:obj:N\tapple\napple\tN:mod:A\tsweet\n", [], "no word positions"),
        ("Just some words.\n", ["--format", "minipar"], "not MINIPAR's tree output"),
    ],
)
def test_refusals(cli, write, tmp_path, text, options, message):
    outcome = cli("ingest", tmp_path / "i.duckdb", write("a.txt", text), *options)
    assert outcome.status and message in outcome.err


@pytest.mark.slow
def test_blocks_and_line_ends_change_nothing(new_index, write, monkeypatch):
    path = write("a.txt", "\ufeff" + ((ALL + tree("1/a/~/N/5/nn")) * 2).replace("\n", "\r\n"))
    whole = snapshot(new_index(path, skip_invalid=True))
    assert (len(whole["sentences"]), len(whole["rejects"])) == (10, 2)
    monkeypatch.setattr(stream, "HEAD_BYTES", 100)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 330)
    assert snapshot(new_index(path, skip_invalid=True)) == whole


@pytest.mark.slow
def test_damaged_input_gives_faults_or_a_sound_parse():
    assert sum(bool(check_well_formed(Minipar(), damaged(ALL, seed)).faults) for seed in range(100)) > 50


def test_it_shares_an_ingest_with_another_format(new_index, write):
    index = new_index(write("a.txt", ALL), write("b.conllu", "1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n"))
    assert [row["format"] for row in index.info()["sources"]] == ["minipar", "conllu"]
