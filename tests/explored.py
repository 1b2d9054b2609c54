"""The corpus that the browser tests explore, and a view of each kind in it."""

from corpora import conllu

import dvindex

PAGES = [
    "?where=genre=fiction",
    "metadata?key=genre",
    "word?word=carriage",
    "word?word=carriage&where=genre=other",
    "sketch?word=draw&relation=objects",
    "vector?word=carriage",
    "compare?word=carriage&versus=cart",
    "examples?word=carriage",
    "sentence?id=1&path=2,1",
    "shift",
    "sql?query=FROM+sentences",
    "sql?query=SELECT+nothing_of_such_a_very_long_name_as_this_one+FROM+words+WHERE+pos+=+'NOUN'",
    "search",
    "search?pattern=draw+carriage",
    "search?pattern=[upos=",
    "frequency?pattern=carriage&by=genre&chart=1",
    "frequency",
    "keywords",
    "entry?word=draw",
    "contrast?word=carriage&where=genre=fiction&versus_where=genre=science",
    "examples?word=carriage&meta=genre,year&around=1",
    "keywords?where=genre=fiction&of=collocations",
    "trends?by=year&word=carriage",
]


def clause(subject, verb, thing):
    return f"{subject}/NOUN/2/nsubj {verb}/VERB/0/root {thing}/NOUN/2/obj"


def document(genre, year, *sentences):
    return conllu(f"# newdoc id = {genre}{year}", f"# genre = {genre}", f"# year = {year}", *sentences)


def build_index(folder):
    fillers = " ".join(["interminably/ADV/1/advmod"] * 30)
    other = [
        *[clause("man", "saw/see", "bank")] * 30,
        clause("man", "banked/bank", "saw"),
        clause("man", "banked/bank", "see"),
        *["man/NOUN/2/nsubj went/go/VERB/0/root"] * 30,
        "man/NOUN/2/nsubj went/AUX/0/root",
        *[clause("man", "invest", "money")] * 70,
        clause("man", "buy", "invest"),
        clause("man", "buy", "café"),
        "man/NOUN/2/nsubj carried/carry/VERB/0/root out/ADP/2/compound:prt plans/plan/NOUN/2/obj",
        f"bring/VERB/0/root {fillers} luck/NOUN/1/obj",
        "man/NOUN/2/nsubj buy/VERB/0/root café/PROPN/2/obj",
        *(clause("child", "draw", f"shape{number}") for number in range(130)),
        clause("man", "buy", "carriage"),
    ]
    arabic = conllu(
        "# newdoc id = arabic", "# text = الولد سيكون في البيت",
        "الولد/NOUN/3/nsubj س/AUX/3/aux يكون/كَان/VERB/0/root في/ADP/5/case البيت/NOUN/3/obl",
    )  # fmt: skip
    years = [
        document("fiction", year, *[clause("horse", "draw", thing) for thing in ("carriage", "cart")] * (year - 1900))
        for year in range(1901, 1909)
    ]
    science = document("science", 1909, *[clause("study", "measure", thing) for thing in ("carriage", "cart")] * 9)
    (folder / "a.conllu").write_text("".join([*years, science, document("other", 1910, *other)]), encoding="utf-8")
    (folder / "b.conllu").write_text(arabic, encoding="utf-8")
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu", folder / "b.conllu")
    index.add_space("novels", where="genre=fiction")
    index.add_space("papers", where="genre=science")
    return folder / "index.duckdb"
