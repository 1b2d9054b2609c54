"""One canonical graph from every scheme's labels."""

import logging

import pytest
from corpora import LORRY, cells, conllu, rows

from dvindex import DvindexError

CONTENT = "('NOUN', 'PROPN', 'VERB', 'ADJ', 'ADV')"
SCHEMES = ("ud2", "ud1", "stanford", "spacy-en", "sud", "malt")

# The words, the content edges as head/relation/dependent, and head:label for each word in each scheme.
CONSTRUCTIONS = {
    "active": (
        "dog/NOUN+NN chase/VERB+VVZ big/ADJ+JJ cat/NOUN+NN often/ADV+RB",
        "chase/nsubj/dog chase/obj/cat cat/amod/big chase/advmod/often",
        "2:nsubj 0:root 4:amod 2:obj 2:advmod", "2:nsubj 0:root 4:amod 2:dobj 2:advmod",
        "2:nsubj 0:root 4:amod 2:dobj 2:advmod", "2:nsubj 0:ROOT 4:amod 2:dobj 2:advmod",
        "2:subj 0:root 4:mod 2:comp:obj 2:mod", "2:SBJ 0:ROOT 4:NMOD 2:OBJ 2:ADV",
    ),
    "passive": (
        "cat/NOUN+NN be/AUX+VBD chase/VERB+VVN by/ADP+IN dog/NOUN+NN",
        "chase/obj*/cat chase/nsubj*/dog",
        "3:nsubj:pass 3:aux:pass 0:root 5:case 3:obl:agent", "3:nsubjpass 3:auxpass 0:root 5:case 3:nmod",
        "3:nsubjpass 3:auxpass 0:root 3:prep 4:pobj", "3:nsubjpass 3:auxpass 0:ROOT 3:agent 4:pobj",
        "2:subj@pass 0:root 2:comp:aux@pass 3:comp:obl@agent 4:comp:obj", "2:SBJ 0:ROOT 2:VC 3:LGS 4:PMOD",
    ),
    "auxiliaries": (
        "dog/NOUN+NN may/AUX+MD have/AUX+VH bark/VERB+VVN",
        "bark/nsubj/dog",
        "4:nsubj 4:aux 4:aux 0:root", "4:nsubj 4:aux 4:aux 0:root", "4:nsubj 4:aux 4:aux 0:root",
        "4:nsubj 4:aux 4:aux 0:ROOT", "2:subj 0:root 2:comp:aux 3:comp:aux@tense", "2:SBJ 0:ROOT 2:VC 3:VC",
    ),
    "copula": (
        "apple/NOUN+NN be/AUX+VBZ very/ADV+RB sweet/ADJ+JJ",
        "sweet/nsubj/apple sweet/advmod/very",
        "4:nsubj 4:cop 4:advmod 0:root", "4:nsubj 4:cop 4:advmod 0:root", "4:nsubj 4:cop 4:advmod 0:root",
        "2:nsubj 0:ROOT 4:advmod 2:acomp", "2:subj 0:root 4:mod 2:comp:pred", "2:SBJ 0:ROOT 4:AMOD 2:PRD",
    ),
    "prepositions": (
        "put/VERB+VV box/NOUN+NN of/ADP+IN apple/NOUN+NN on/ADP+IN table/NOUN+NN",
        "put/obj/box box/nmod:of/apple put/obl:on/table",
        "0:root 1:obj 4:case 2:nmod 6:case 1:obl", "0:root 1:dobj 4:case 2:nmod 6:case 1:nmod",
        "0:root 1:dobj 2:prep 3:pobj 1:prep 5:pobj", "0:ROOT 1:dobj 2:prep 3:pobj 1:prep 5:pobj",
        "0:root 1:comp:obj 2:udep 3:comp:obj 1:comp:obl 5:comp:obj", "0:ROOT 1:OBJ 2:NMOD 3:PMOD 1:ADV 5:PMOD",
    ),
    "coordination": (
        "apple/NOUN+NN pear/NOUN+NN and/CCONJ+CC plum/NOUN+NN",
        "apple/conj/pear apple/conj/plum",
        "0:root 1:conj 4:cc 1:conj", "0:root 1:conj 1:cc 1:conj", "0:root 1:conj 1:cc 1:conj",
        "0:ROOT 1:conj 2:cc 2:conj", "0:root 1:conj:coord 4:cc 2:conj:coord", "0:ROOT 1:COORD 2:COORD 3:CONJ",
    ),
    "compound and name": (
        "Ada/PROPN+NP Byron/PROPN+NP bake/VERB+VVZ apple/NOUN+NN pie/NOUN+NN",
        "Byron/compound/Ada bake/nsubj/Byron bake/obj/pie pie/compound/apple",
        "3:nsubj 1:flat 0:root 5:compound 3:obj", "3:nsubj 1:name 0:root 5:compound 3:dobj",
        "2:nn 3:nsubj 0:root 5:nn 3:dobj", "2:compound 3:nsubj 0:ROOT 5:compound 3:dobj",
        "3:subj 1:flat@name 0:root 5:compound 3:comp:obj", "2:NMOD 3:SBJ 0:ROOT 5:NMOD 3:OBJ",
    ),
    "possessive": (
        "Ada/PROPN+NP 's/PART+POS dog/NOUN+NN",
        "dog/poss/Ada",
        "3:nmod:poss 1:case 0:root", "3:nmod:poss 1:case 0:root", "3:poss 1:possessive 0:root",
        "3:poss 1:case 0:ROOT", "2:comp:obj 3:mod@poss 0:root", "3:NMOD 1:NMOD 0:ROOT",
    ),
    "particle": (
        "carry/VERB+VV out/ADP+RP plan/NOUN+NN",
        "carry_out/obj/plan",
        "0:root 1:compound:prt 1:obj", "0:root 1:compound:prt 1:dobj", "0:root 1:prt 1:dobj",
        "0:ROOT 1:prt 1:dobj", "0:root 1:compound@prt 1:comp:obj", "0:ROOT 1:PRT 1:OBJ",
    ),
    "relative clause": (
        "dog/NOUN+NN that/PRON+WDT have/AUX+VHZ chase/VERB+VVN cat/NOUN+NN",
        "dog/relcl/chase chase/obj/cat",
        "0:root 4:nsubj 4:aux 1:acl:relcl 4:obj", "0:root 4:nsubj 4:aux 1:acl:relcl 4:dobj",
        "0:root 4:nsubj 4:aux 1:rcmod 4:dobj", "0:ROOT 4:nsubj 4:aux 1:relcl 4:dobj",
        "0:root 3:subj 1:mod@relcl 3:comp:aux 4:comp:obj", "0:ROOT 3:SBJ 1:NMOD 3:VC 4:OBJ",
    ),
}  # fmt: skip


def sentence(words, parse, universal=True):
    pairs = zip(words.split(), parse.split(), strict=True)
    tagged = [(word if universal else f"{word.split('/')[0]}/_+{word.split('+')[1]}", arc) for word, arc in pairs]
    return " ".join(f"{word}/{arc.replace(':', '/', 1)}" for word, arc in tagged)


def content_edges(index):
    query = f"""
        SELECT source, ordinal, head_lemma || '/' || relation || if(passive, '*', '') || '/' || dependent_lemma
        FROM canonical_edges JOIN sentences USING (sentence_id) JOIN documents USING (document_id)
        WHERE head_pos IN {CONTENT} AND dependent_pos IN {CONTENT} AND NOT implied"""
    found = {}
    for source, ordinal, edge in rows(index, query):
        found.setdefault((source, ordinal), set()).add(edge.replace(" ", "_"))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("column", range(len(SCHEMES)), ids=SCHEMES)
def test_each_scheme_gives_the_same_content_edges(write, new_index, column):
    """Both in one file, and with each sentence as a file of its own, where few labels tell the scheme."""
    texts = [sentence(words, parses[column], SCHEMES[column] != "malt") for words, _, *parses in CONSTRUCTIONS.values()]
    whole = write("all.conllu", conllu(*texts))
    alone = [write(f"{i}.conllu", conllu(text)) for i, text in enumerate(texts)]
    index = new_index(whole, *alone)
    assert rows(index, "SELECT scheme FROM sources WHERE path = ?", str(whole)) == [(SCHEMES[column],)]
    found = content_edges(index)
    for i, (name, (_, edges, *_)) in enumerate(CONSTRUCTIONS.items()):
        assert found[str(whole), i + 1] == found[str(alone[i]), 1] == set(edges.split()), name


GERMAN = [
    (
        "Gans/NOUN+NN werden/AUX+VAFIN von/ADP+APPR Bauer/NOUN+NN füttern/VERB+VVPP",
        "füttern/obj*/Gans füttern/nsubj*/Bauer",
        "2:sb 0:ROOT 5:sbp 3:nk 2:oc", "5:nsubj:pass 5:aux:pass 4:case 5:obl:agent 0:root",
    ),
    (
        "Fest/NOUN+NN finden/VERB+VVFIN in/ADP+APPR alt/ADJ+ADJA Halle/NOUN+NN statt/ADP+PTKVZ",
        "stattfinden/nsubj/Fest stattfinden/obl:in/Halle Halle/amod/alt",
        "2:sb 0:ROOT 2:mo 5:nk 3:nk 2:svp", "2:nsubj 0:root 5:case 5:amod 2:obl 2:compound:prt",
    ),
    (
        "Apfel/NOUN+NN Birne/NOUN+NN und/CCONJ+KON Nuss/NOUN+NN sein/AUX+VAFIN süß/ADJ+ADJD",
        "süß/nsubj/Apfel Apfel/conj/Birne Apfel/conj/Nuss",
        "5:sb 1:cj 2:cd 3:cj 0:ROOT 5:pd", "6:nsubj 1:conj 4:cc 1:conj 6:cop 0:root",
    ),
    (
        "Hund/NOUN+NN Bauer/NOUN+NN+Case=Gen der/PRON+PRELS bellen/VERB+VVINF können/AUX+VMFIN",
        "Hund/poss/Bauer Hund/relcl/bellen",
        "0:ROOT 1:ag 5:sb 5:oc 1:rc", "0:root 1:nmod 4:nsubj 1:acl:relcl 4:aux",
    ),
]  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("column", "scheme"), [(0, "spacy-de"), (1, "ud2")])
def test_german(write, new_index, column, scheme):
    path = write("de.conllu", conllu(*(sentence(words, parses[column]) for words, _, *parses in GERMAN)))
    index = new_index(path)
    assert index.info()["schemes"] == [scheme]
    assert content_edges(index) == {(str(path), i): set(case[1].split()) for i, case in enumerate(GERMAN, 1)}


def test_older_malt_labels(write, new_index):
    path = write(
        "a.tab",
        "There\tEX\t2\tSUB\nis\tVBZ\t0\tROOT\ntea\tNN\t2\tPRD\n\ndogs\tNNS\t2\tSUB\nbark\tVBP\t0\tROOT\n",
    )
    assert content_edges(new_index(path)) == {
        (str(path), 1): {"is/nsubj/tea"},
        (str(path), 2): {"bark/nsubj/dogs"},
    }


def test_a_passive_that_only_the_features_mark(write, new_index):
    index = new_index(write("tr.conllu", conllu("kapı/NOUN/2/nsubj aç/VERB+_+Tense=Past|Voice=Pass/0/root")))
    assert rows(index, "SELECT relation, passive FROM canonical_edges") == [("obj", True)]
    assert rows(index, "SELECT relation FROM edges") == [("nsubj",)]


def test_a_joined_particles_dependents_belong_to_the_verb(write, new_index):
    text = conllu("dogs/NOUN/2/nsubj ran/VERB/0/root right/ADV/4/advmod away/ADV/2/compound:prt")
    found = cells(new_index(write("a.conllu", text)))
    assert set(found) == {
        ("dogs", "NOUN", "ran away"), ("ran away", "VERB", "dogs"),
        ("right", "ADV", "ran away"), ("ran away", "VERB", "right"),
    }  # fmt: skip


@pytest.mark.slow
def test_particles_can_be_kept_apart(write, new_index):
    index = new_index(write("a.conllu", conllu("carry/VERB/0/root out/ADP/1/compound:prt plan/NOUN/1/obj")))
    index.add_space("joined", context="minimum")
    index.add_space("apart", context="minimum", split_particles=True)
    assert {key[0] for key in cells(index, "joined")} == {"carry out", "plan"}
    assert {key[::2] for key in cells(index, "apart")} >= {("carry", "out"), ("carry", "plan")}


@pytest.mark.slow
def test_an_unknown_scheme_is_said_and_a_users_own_is_taken(write, new_index, caplog):
    path = write("own.conllu", conllu("koira/Subst/2/tekijä jahtaa/Verbi/0/pää kissa/Subst/2/kohde"))
    with caplog.at_level(logging.WARNING):
        index = new_index(path)
    assert "scheme is unknown" in caplog.text and index.info()["schemes"] == ["unknown"]
    with pytest.raises(DvindexError, match="scheme is unknown"):
        index.space().most_similar("koira")
    scheme = 'name = "mine"\n[labels]\nnsubj = "tekijä"\nobj = "kohde"\n[tags]\nNOUN = "Subst"\nVERB = "Verbi"\n'
    assert index.ingest(path, scheme=write("mine.toml", scheme))[0]["status"] == "replaced"
    assert index.info()["schemes"] == ["mine"]
    assert content_edges(index)[str(path), 1] == {"jahtaa/nsubj/koira", "jahtaa/obj/kissa"}
    path.write_text(path.read_text() * 2)
    assert index.ingest(path)[0]["scheme"] == "mine"
    with pytest.raises(DvindexError, match="Unknown canonical label 'subject'"):
        index.ingest(path, scheme=write("bad.toml", '[labels]\nsubject = "tekijä"\n'))


def test_schemes_share_an_index_and_their_counts_add(write, new_index):
    spacy = "lorry/NOUN/2/nsubj carry/VERB/0/ROOT box/NOUN/2/dobj of/ADP/3/prep apple/NOUN/4/pobj"
    paths = [write("ud.conllu", conllu(LORRY)), write("spacy.conllu", conllu(spacy))]
    first, second, both = (cells(new_index(*each, preset="pado-lapata")) for each in ([paths[0]], [paths[1]], paths))
    assert both == {key: first.get(key, 0) + second.get(key, 0) for key in first | second}
    assert both["lorry", "NOUN", "carry"] == 2


def test_french_in_ud_and_sud_agrees(shared, new_index):
    query = f"""
        SELECT meta['sent_id'], head, dependent, relation FROM canonical_edges JOIN sentences USING (sentence_id)
        WHERE head_pos IN {CONTENT} AND dependent_pos IN {CONTENT}"""
    ud, sud = (
        set(rows(new_index(shared / f"corpora/ud/fr_gsd-{each}-dev.conllu.gz"), query)) for each in ("ud", "sud")
    )
    assert len(ud & sud) / len(ud | sud) >= 0.9


@pytest.mark.parametrize("text", ["", "# nothing yet\n", 'name = "mine"\n'])
def test_an_empty_scheme_file_is_refused(write, new_index, text):
    with pytest.raises(DvindexError, match="it is empty"):
        new_index(write("a.conllu", conllu("go/VERB/0/root")), scheme=write("mine.toml", text))
