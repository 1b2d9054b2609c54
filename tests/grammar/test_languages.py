"""What is counted in each language, and what only looks like a convention."""

import random

import pytest
from corpora import cells, conllu, is_sound, rows

from dvindex import DvindexError
from dvindex.grammar import language

EDGES = "SELECT relation || '(' || head_lemma || ',' || dependent_lemma || ')' FROM canonical_edges"

# Language, sentence, and edges that it has; _ in a word is a space.
SENTENCES = {
    "a prefix is joined once": (
        "de", "er/PRON/2/nsubj hört/aufhören/VERB/0/root auf/ADP/2/compound:prt", "nsubj(aufhören,er)",
    ),
    "a verb that begins like its prefix": (
        "de", "er/PRON/2/nsubj angelt/angeln/VERB/0/root an/ADP/2/compound:prt", "nsubj(anangeln,er)",
    ),
    "afrikaans": ("af", "hy/PRON/2/nsubj staan/VERB/0/root op/ADP/2/compound:prt", "nsubj(opstaan,hy)"),
    "swedish keeps a space": (
        "sv", "vi/PRON/2/nsubj tycker/tycka/VERB/0/root om/ADP/2/compound:prt", "nsubj(tycka om,vi)",
    ),
    "estonian": ("et", "ta/PRON/2/nsubj läks/minema/VERB/0/root ära/ADV/2/compound:prt", "nsubj(ära minema,ta)"),
    "no file joins nothing": ("wo", "a/PRON/2/nsubj b/VERB/0/root c/ADP/2/compound:prt", "nsubj(b,a)|advmod(b,c)"),
    "latin deponent": (
        "la", "rex/NOUN/2/nsubj locutus/loquor/VERB+_+Voice=Pass/0/root est/AUX/2/aux:pass", "nsubj(loquor,rex)",
    ),
    "turkish passive": ("tr", "ev/NOUN/2/nsubj yapıldı/yap/VERB+_+Voice=Pass/0/root", "obj(yap,ev)"),
    "recipient": ("en", "he/PRON/2/nsubj:pass shown/show/VERB/0/root map/NOUN/2/obj", "iobj(show,he)|obj(show,map)"),
    "noun in a preposition": (
        "fr", "vit/VERB/0/root grâce/NOUN/4/case à/ADP/2/fixed art/NOUN/1/obl", "obl:grâce_à(vit,art)",
    ),
    "a possessive is none": ("en", "go/VERB/0/root to/ADP/3/case Al/PROPN/1/obl 's/PART/3/case", "obl:to(go,Al)"),
    "instead of": (
        "en", "eat/VERB/0/ROOT instead/ADV/3/advmod of/ADP/1/prep tea/NOUN/3/pobj", "obl:instead_of(eat,tea)",
    ),
    "under a particle": ("en", "sit/VERB/0/ROOT down/ADP/1/prt on/ADP/2/prep box/NOUN/3/pobj", "obl:on(sit down,box)"),
    "a place": (
        "en", "cat/NOUN/2/nsubj is/be/AUX/0/ROOT in/ADP/2/prep box/NOUN/3/pobj", "nmod:in(cat,box)|nsubj(be,cat)",
    ),
    "a place without a copula": ("ru", "кот/NOUN/3/nsubj в/ADP/3/case саду/сад/NOUN/0/root", "nmod:в(кот,сад)"),
    "a predicate's case": ("ru", "он/PRON/3/nsubj был/AUX/3/cop врач/NOUN+_+Case=Ins/0/root", "nsubj(врач,он)"),
    "korean": ("ko", "집에/집+에/ADV+NNG/2/obl 왔다/오+았+다/VERB/0/root", "obl(오,집)"),
    "light verb": (
        "tr", "o/PRON/2/nsubj karar/NOUN/0/root verdi/ver/VERB/2/compound:lvc", "nsubj(ver,o)|compound(ver,karar)",
    ),
    "both versions of UD": ("de", "a/NOUN/2/obl b/VERB/0/root c/NOUN/2/dobj d/NOUN/2/obj", "obj(b,c)|obj(b,d)"),
}  # fmt: skip

# Language, form, the file's lemma, and the word.
LEMMAS = [
    ("nl", "stadsdelen", "stad_deel", "stadsdeel"), ("fi", "linja-autossa", "linja#auto", "linja-auto"),
    ("fi", "kirjakaupassa", "kirja#kauppa", "kirjakauppa"), ("fi", "C#", "C#", "c#"), ("hu", "C++", "C++", "c++"),
    ("et", "raudteel", "raud_tee", "raudtee"), ("cs", "Praze", "Praha_;G", "praha"), ("sk", "hrady", "hrad-2", "hrad"),
    ("cs", "COVID-19", "COVID-19", "covid-19"), ("la", "est", "sum1", "sum"), ("de", "sich", "er|es|sie", "sich"),
    ("fr", "suis", "être|suivre", "être"), ("en", "Him", "-PRON-", "him"), ("en", "-RSB-", "-rsb-", "]"),
    ("az", "Isti", "Isti", "ısti"), ("en", "Iris", "Iris", "iris"), ("en", "my_file", "my_file", "my_file"),
]  # fmt: skip

# A sentence, and all of its implied edges.
IMPLIED = [
    ("a/NOUN/2/nsubj sing/VERB/0/root b/NOUN/4/nsubj hum/VERB/2/conj nod/VERB/2/conj", "nsubj(nod,b)"),
    ("a/NOUN/3/nsubj:pass be/AUX/3/aux:pass cut/VERB+VBN/0/root dry/VERB+VBN/3/conj", "obj(dry,a)"),
    ("buy/VERB/0/root sell/VERB/1/conj tea/NOUN/1/obj", "obj(sell,tea)"),
    ("a/NOUN/2/nsubj promise/VERB/0/root b/NOUN/2/iobj try/VERB/2/xcomp win/VERB/4/xcomp", "nsubj(try,a) nsubj(win,a)"),
    ("song/NOUN/0/root a/NOUN/3/nsubj want/VERB/1/acl:relcl hear/VERB/3/xcomp", "obj(hear,song) nsubj(hear,a)"),
    ("day/NOUN/0/root a/NOUN/3/nsubj leave/VERB/1/acl:relcl", ""),
    ("inn/NOUN/0/root at/ADP/3/case which/PRON/5/obl a/NOUN/5/nsubj eat/VERB/1/acl:relcl", "obl:at(eat,inn)"),
    ("man/NOUN/0/root who/PRON/3/nsubj sit/VERB/1/acl:relcl wait/VERB/3/conj", "nsubj(sit,man) nsubj(wait,man)"),
]


def line(number, form, lemma="_", tag="_", xpos="_", head="_", relation="_", misc="_"):
    return f"{number}\t{form}\t{lemma}\t{tag}\t{xpos}\t_\t{head}\t{relation}\t_\t{misc}\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", SENTENCES)
def test_edges(write, new_index, name):
    code, sentence, expected = SENTENCES[name]
    index = new_index(write("a.conllu", conllu(sentence)), language=code)
    assert {edge for (edge,) in rows(index, EDGES)} >= set(expected.split("|"))


@pytest.mark.slow
@pytest.mark.parametrize(("code", "form", "lemma", "word"), LEMMAS)
def test_words(write, new_index, code, form, lemma, word):
    index = new_index(write("a.conllu", conllu(f"{form}/{lemma}/NOUN/0/root")), language=code)
    assert rows(index, "SELECT lemma FROM words") == [(word,)] and rows(index, "SELECT lemma FROM tokens") == [(lemma,)]


def test_korean_morphemes_by_their_tags(write, new_index):
    text = line(1, "도서관들에서", "도서+관+들+에서", "ADV", "NNG+NNG+XSN+JKB", 2, "advmod")
    text += line(2, "공부했다", "공부+하+였+다", "VERB", "NNG+XSV+EP+EF", 0, "root")
    index = new_index(write("a.conllu", text), language="ko")
    index.add_space("window", context="window:1")
    assert rows(index, EDGES) == [("obl:에서(공부하다,도서관)",)] and index.lookup("도서관")[0]["pos"] == "NOUN"
    assert ("공부하다", "VERB", "도서관") in cells(index, "window") and is_sound(index)


@pytest.mark.slow
def test_implied_arguments(write, new_index):
    index = new_index(write("a.conllu", conllu(*(sentence for sentence, _ in IMPLIED))), language="en")
    for number, (sentence, expected) in enumerate(IMPLIED, 1):
        found = rows(index, f"{EDGES} WHERE implied AND sentence_id = {number}")
        assert sorted(edge for (edge,) in found) == sorted(expected.split()), sentence
    subjects = index.sketch("sit", relation="subjects")
    assert [(row["collocate"], row["implied"]) for row in subjects] == [("man", 1)]
    assert index.examples("sit", "man", relation="subjects")[0]["positions"] == [3, 1]
    for implied in (True, False):
        index.add_space(str(implied), context="near", basis="relation-word", implied=implied)
        assert (("nod", "VERB", ">nsubj:b") in cells(index, str(implied))) == implied
    assert is_sound(index)
    with pytest.raises(DvindexError, match="canonical graph"):
        index.add_space("window", context="window:2", implied=True)


@pytest.mark.slow
@pytest.mark.parametrize("code", ["en", "de", "tr"])
def test_any_tree_stays_a_tree_and_both_counters_agree(write, new_index, code):
    rng = random.Random(1)
    labels = "nsubj nsubjpass dobj attr prep pobj pcomp prt conj relcl xcomp cop case mwe auxpass dative"
    tags = ["NOUN", "VERB", "ADP", "PRON+WDT", "AUX", "NOUN+NN+Case=Loc"]
    sentences = [
        " ".join(
            f"{rng.choice(['be', 'Işık', 'up', 'that'])}/{rng.choice(tags)}/"
            + (f"{rng.randint(1, word)}/{rng.choice(labels.split())}" if word else "0/root")
            for word in range(9)
        )
        for _ in range(1500)
    ]
    index = new_index(write("a.conllu", conllu(*sentences)), language=code, scheme="stanford")
    index.add_space("implied", context="near", implied=True)
    edges = rows(
        index, "SELECT sentence_id, dependent, head FROM canonical_edges WHERE NOT implied AND relation <> 'prep'"
    )
    heads = {(sentence, dependent): head for sentence, dependent, head in edges}
    for sentence, word in heads:
        for _ in range(9):
            word = heads.get((sentence, word))
        assert word is None, sentences[sentence - 1]
    assert len(heads) == len(edges) and is_sound(index)


def test_a_case_and_a_preposition_of_one_spelling_have_their_own_headings(write, new_index):
    index = new_index(write("fi.conllu", conllu("go/VERB/0/root talo/NOUN+_+Case=Par/1/obl")), language="fi")
    french = [
        "go/VERB/0/root par/ADP/3/case mer/NOUN/1/obl",
        "go/VERB/0/root près/ADV/4/case de/ADP/2/fixed a/NOUN/1/obl",
    ]
    index.ingest(write("fr.conllu", conllu(*french)), language="fr")
    found = {(row["relation"], row["collocate"]) for row in index.sketch("go")}
    assert found == {("partitive", "talo"), ("par ...", "mer"), ("près de ...", "a")}


def test_multiword_tokens_in_text_and_marks(write, new_index):
    text = line("1-2", "Al") + line(1, "A", "a", "ADP", "_", 3, "case") + line(2, "el", "el", "DET", "_", 3, "det")
    text += line(3, "mar", "mar", "NOUN", "_", 4, "obl") + line("4-5", "vete", misc="SpaceAfter=No")
    text += line(4, "ve", "ir", "VERB", "_", 0, "root") + line(5, "te", "tú", "PRON", "_", 4, "obj")
    index = new_index(write("a.conllu", text + line(6, "!", "!", "PUNCT", "_", 4, "punct")), language="es")
    assert index.examples("mar")[0]["text"] == "Al mar vete!"
    assert [index.examples(word)[0]["match"] for word in ("a", "el", "mar", "ir", "tú")] == [
        "Al",
        "Al",
        "mar",
        "ve",
        "te",
    ]


def test_each_file_has_its_own_language(write, new_index):
    texts = {
        "en": "she said that they were at the station",
        "de": "ich habe auch nicht auf ihn gewartet",
        "da": "jeg har ikke set hende siden hun flyttede til byen og fik sit nye arbejde på sygehuset " * 2,
    }
    files = [
        write(f"{code}.conllu", conllu(" ".join(f"{word}/X/0/root" for word in text.split())))
        for code, text in texts.items()
    ]
    index = new_index(*files)
    assert [source["language"] for source in index.info()["sources"]] == sorted(texts)
    assert index.ingest(files[0], language="pt_BR")[0]["language"] == "pt"


def test_a_users_own_language(write, new_index):
    path = write("a.conllu", conllu("hy/PRON/2/nsubj komt/komme/VERB/0/root oan/ADP/2/compound:prt"))
    index = new_index(path, language=write("fy.toml", 'code = "fy"\nparticles = "prefix"'))
    assert rows(index, "SELECT language FROM sources") == [("fy",)] and rows(index, EDGES) == [("nsubj(oankomme,hy)",)]
    for text in (
        "",
        'code = "fy"\nparticles = "yes"',
        'code = "fy"\ncases = 1',
        'code = "fy"\nlemmas = [{pattern = "("}]',
    ):
        with pytest.raises(DvindexError, match="language file is not valid"):
            index.ingest(path, language=write("bad.toml", text))
    with pytest.raises(DvindexError, match="takes a code"):
        index.ingest(path, language="Frisian")


def test_the_built_in_files_are_valid_and_share_no_telltale():
    telltales = []
    for code in set(language.built_in()) - {language.UNDETERMINED}:
        text = (language._FOLDER / f"{code}.toml").read_text("utf-8")
        assert language.load(f'code = "{code}"\n{text}') == language.load(code)
        telltales += language.load(code).telltales.split()
    assert len(telltales) == len(set(telltales))


@pytest.mark.slow
def test_treebanks_need_no_option_and_each_word_has_one_frequency(shared, new_index):
    index = new_index(shared / "corpora/ud-more", shared / "corpora/ud/de_gsd-ud-dev.conllu.gz")
    assert all(code == name[:2] for name, code in rows(index, "SELECT parse_filename(path), language FROM sources"))
    for word, pos in [("sehen", "VERB"), ("aussehen", "VERB"), ("mond", "VERB"), ("학교", "NOUN")]:
        ((tokens,),) = rows(index, "SELECT tokens FROM words WHERE lemma = ? AND pos = ?", word, pos)
        opened = (index.examples(word, pos=pos, space=space).total for space in (None, "default"))
        assert {index.lookup(word, pos=pos)[0]["tokens"], *opened} == {tokens}
