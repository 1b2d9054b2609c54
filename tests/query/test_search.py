"""Searches and frequency tables, as users meet them."""

import csv
import math
import random
import re
import signal
import subprocess
import sys
from collections import Counter

import duckdb
import pytest
from corpora import conllu, random_corpus, rows
from scipy.stats import chi2_contingency

import dvindex
from dvindex.store import hits

OBJECTS = "pattern { e: V -[obj|nsubj]-> O }"
STORY = conllu(
    "# newdoc id = one",
    "# genre = news",
    "She/she/PRON/2/nsubj gave/give/VERB+VBD+Tense=Past/0/ROOT it/PRON/2/dobj up/ADP/2/prt ./PUNCT/2/punct",
    "It/it/PRON/2/nsubj Took/take/VERB+VBD+Tense=Past/0/ROOT place/NOUN/2/dobj ?/PUNCT/2/punct",
    "# newdoc id = two",
    "# genre = verse",
    "O'Neil/PROPN+NNP+Number[psor]=Sing/0/ROOT café/NOUN/1/appos",
)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    def made(*texts):
        folder = tmp_path_factory.mktemp("search")
        index = dvindex.open(folder / "index.duckdb", write=True, threads=1)
        for number, text in reversed(list(enumerate(texts))):
            (folder / f"{number}.conllu").write_text(text, "utf-8")
            index.ingest(folder / f"{number}.conllu")
        return index

    return made


@pytest.fixture(scope="module")
def index(made):
    return made(random_corpus(1, 100, vocabulary=4), random_corpus(2, 100, vocabulary=4))


@pytest.fixture(scope="module")
def story(made):
    return made(STORY)


@pytest.mark.slow
def test_the_counts_on_gum(shared, new_index):
    index = new_index(shared / "corpora" / "gum")
    with (shared / "cases" / "patterns.tsv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            assert index.search(case["pattern"]).total == int(case["hits"]), case


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("TAKE place", ["Took place"]),
        ("took Place", ["Took place"]),
        ("o'neil cafe\u0301", ["O'Neil café"]),
        ('"gave"', ["gave"]),
        ('"gave" []* "up" "."?', ["gave it up"]),
        ('[word=="?"] | "."%l', [".", "?"]),
        ('[Number[psor]="Sing"]', ["O'Neil"]),
        ("pattern { X [Number__psor=*] }", ["O'Neil"]),
        ("% verbs\npattern {\n  * -[root]-> V % any\n  V [upos=VERB,\n Tense]\n}\nwithout { V -[prt]-> * }", ["Took"]),
        (r'pattern { V [lemma=re"\(give\|take\)"] }', ["gave", "Took"]),
        ('pattern { V [lemma=re"give|take"] }', ["gave", "Took"]),
        ("pattern { X -> Y } pattern { meta.genre <> news }", ["O'Neil"]),
        ("pattern { e: V -> X; e.label = prt }", ["gave"]),
        ("pattern { e: V -[dobj]-> X } without { f: V -> Y; e.label <> f.label; Y [upos=ADP] }", ["Took"]),
        ('pattern { X [form="\'); DROP TABLE x; --"] }', []),
    ],
)
def test_notations(story, pattern, matches):
    assert [row["match"] for row in story.search(pattern)] == matches


def test_named_words_are_columns_and_marks_in_either_graph(story):
    hit, _ = story.search("pattern { V -[dobj]-> v }")
    assert (hit["V.form"], hit["V.lemma"], hit["v.form"], hit["marks"]) == ("gave", "give", "it", [[4, 8], [9, 11]])
    hit, _ = story.search("pattern { V -[obj]-> O }", graph="canonical")
    assert re.fullmatch("give.up", hit["V.lemma"]) and len(hit["marks"]) == 3
    found = story.search('[upos="VERB"] P:[upos="PRON"]? N:[upos="ADP|NOUN"]')
    assert [(row["P.form"], row["N.lemma"]) for row in found] == [("it", "up"), (None, "place")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "line", "column", "cause"),
    [
        ("pattern {\n  V [upos=VERB;\n}", 2, 15, "Expected `,`, `]` or `|`"),
        ("pattern { V -> O", 1, 17, "but the pattern ends"),
        ("pattern { V -> O extra }", 1, 18, "found 'extra'"),
        ("pattern { V -> O; o << V }", 1, 19, "No word is called o"),
        ("pattern { V -> O } global { is_projective }", 1, 20, "`global` is not supported"),
        ("pattern { V -> O$ }", 1, 17, "non-injective"),
        ("pattern { e: A -> B; f: C -> D; e >< f }", 1, 35, "crossing edges"),
        ("pattern { e: A -> B; f: C -> D; e << f }", 1, 33, "positions of edges"),
        ("pattern { A -[enhanced=yes]-> B }", 1, 24, "`enhanced` is not supported"),
        ("without { A -> B }", 1, 1, "There must be a `pattern`"),
        ('[lemma="go"] within <s/>', 1, 14, "`within` is not supported"),
        ("[lemma=go]", 1, 8, "a value in double quotes"),
        ('[lemma="go]', 1, 8, "never closed"),
        ('[] "?"', 1, 4, "no regular expression"),
        ("[]{3,1}", 1, 3, "from a smaller number"),
        ("V -[obj]-> O", 1, 9, "no phrase"),
        (" ", 1, 1, "Expected a phrase"),
        ("(" * 30 + "[]" + ")" * 30, 1, 21, "nested 20 deep"),
        ("[]{21}", 1, 1, "20 words"),
        ('"a"? ' * 7 + '"b"', 1, 1, "64 ways"),
        ("pattern {" + "A -> B;" * 100 + "}", 1, 1, "100 items"),
        ("x" * 20_001, 1, 20_001, "20,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_has_its_place(story, pattern, line, column, cause):
    with pytest.raises(dvindex.UsageError) as raised:
        story.search(pattern)
    assert (raised.value.line, raised.value.column) == (line, column) and cause in raised.value.cause


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "status", "said"),
    [
        ("pattern { V -[obj]-> O }", 1, "-[obj]-> O }\n" + " " * 16 + "^\nThe corpus has no label 'obj'"),
        ("pattern { V -[obj]-> O }", 1, "--graph canonical"),
        ("pattern { V [] } without { V -[obj]-> O }", 0, "Did you mean: dobj"),
        ("pattern { V [upos=verb] }", 1, "Did you mean: VERB"),
        ("pattern { V [tense=Past] }", 1, "Did you mean: Tense"),
        ("pattern { V [pos=VERB] }", 1, "Did you mean: upos"),
        ("pattern { V -[ROOT]-> X }", 1, "* -[root]-> X"),
        ("pattern { V []; meta.genre = nwes }", 1, "Did you mean: news"),
        ('[Tense="past"]', 1, "Did you mean: Past"),
        ('[tag="JJ.*"]', 1, "It has: NNP, VBD"),
        ('[lemma="Give"]', 0, "Did you mean: give"),
        ("take plaec", 0, "Did you mean: place"),
        ("[upos=VERB]", 2, "line 1, column 7"),
    ],
)
def test_no_silent_zero(story, cli, pattern, status, said):
    for command in ("search", "frequency"):
        outcome = cli(command, story.path, pattern)
        assert outcome.status == status and said in outcome.err


@pytest.mark.slow
def test_damaged_patterns_are_answered_or_refused_with_a_place(story):
    seeds = [
        'pattern { e: V -[^a|re"b"]-> O; V [upos=VERB, !X]|[form=/a/i]; V ->> P; length(V,O) > 1 } with { O -> * }',
        "pattern { A -[1=nsubj]-> B; * -> A; A.lemma <> B.lemma; meta.genre = news } without { e: A -> C; C << B }",
        '[upos="VERB" & !(lemma!="be|have")] []{0,3} N:[tag="NN.*"]? ("up"%c | "it" []){1,2} []',
    ]
    rng, outcomes = random.Random(0), Counter()
    pieces = [re.findall(r"\w+|\S", seed) for seed in seeds]
    spare = [*(piece for own in pieces for piece in own), "\n", "\0", "\\", "'", "語", "٣", "9" * 30, "label"]
    for _ in range(400):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 2)):
            start, end = rng.choice([found.span() for found in re.finditer(r"\w+|\S", text)])
            text = text[:start] + rng.choice(["", rng.choice(spare)]) + text[rng.choice([start, end]) :]
        try:
            outcomes["answered"] += story.frequency(text).hits >= 0
        except dvindex.PatternError as error:
            assert error.column <= len(text.split("\n")[error.line - 1]) + 1, text
            outcomes["refused"] += 1
    assert min(outcomes["answered"], outcomes["refused"]) > 10


def test_pages_and_samples(index, monkeypatch):
    everything = index.search(OBJECTS, None)
    places = [(row["source"], row["ordinal"], row["positions"]) for row in everything]
    assert places == sorted(places) and everything.total == len(places) > 100
    assert index.search(OBJECTS, 7, offset=60) == everything[60:67]
    drawn = index.search(OBJECTS, sample=9, seed=1)
    assert drawn == [row for row in everything if row in drawn] and len(drawn) == 9
    monkeypatch.setattr(hits, "_CROWDED", 3)
    assert index.search(OBJECTS, sample=9, seed=1) == drawn


def test_the_printed_queries_run_in_a_plain_client(index, cli):
    options = (index.path, OBJECTS, "--where", "genre=news")
    listing, counting = cli("search", *options, "--sql").out, cli("frequency", *options, "--by", "O.upos", "--sql").out
    found, table = cli("search", *options, "--all", "--json").json, cli("frequency", *options, "--by=O.upos", "--json")
    with duckdb.connect(index.path, read_only=True) as connection:
        listed = [list(row[:3]) for row in connection.execute(listing).fetchall()]
        assert listed == sorted([row["sentence_id"], *row["positions"]] for row in found)
        assert connection.execute(counting).fetchall() == [tuple(row.values()) for row in table.json]


def test_a_table_agrees_with_the_views(index):
    place = "JOIN sentences USING (sentence_id) JOIN documents AS d USING (document_id)"
    sizes = dict(rows(index, f"SELECT d.meta['genre'], count(*) FROM tokens {place} GROUP BY 1"))
    query = f"""SELECT head_lemma, relation, d.meta['genre'], count(*), count(DISTINCT document_id) FROM edges {place}
        WHERE relation IN ('obj', 'nsubj') GROUP BY ALL ORDER BY 4 DESC, 1, 2, 3"""
    expected = [(*row[:4], 1e6 * row[3] / sizes[row[2]], row[4], sizes[row[2]]) for row in rows(index, query)]
    assert [tuple(row.values()) for row in index.frequency(OBJECTS, "V.lemma,e.label,genre")] == expected
    table = index.frequency(OBJECTS, ["V.lemma", "e.label", "genre"], 2)
    assert (len(table), table.total, table.hits) == (2, len(expected), sum(row[3] for row in expected))
    words = [(row["word"], row["pos"], row["frequency"], row["documents"]) for row in index.frequency()]
    assert sorted(words) == sorted(rows(index, "SELECT lemma, pos, tokens, documents FROM words"))
    sentences = [text.split() for (text,) in rows(index, "SELECT text FROM sentences")]
    trigrams = Counter(" ".join(words[i : i + 3]) for words in sentences for i in range(len(words) - 2))
    assert {row["match"]: row["frequency"] for row in index.frequency("[] [] []", "match")} == trigrams


def test_groups_without_a_hit_are_listed(story):
    table = story.frequency("give", "genre")
    assert [(row["genre"], row["frequency"], row["tokens"]) for row in table] == [("news", 1, 9), ("verse", 0, 2)]
    assert story.frequency("unicorn") == [{"frequency": 0, "per_million": 0, "documents": 0}]


@pytest.mark.slow
@pytest.mark.parametrize("graph", ["parsed", "canonical"])
@pytest.mark.parametrize(
    ("pattern", "by"),
    [
        (OBJECTS, "V.form,e.label,genre"),
        ('A:[upos="ADJ"]? []{0,1} [upos="VERB"]', "A.lemma,match"),
        ("w0 w1", "match,document"),
        (None, None),
    ],
)
def test_each_row_opens_as_its_hits(index, pattern, by, graph):
    table = index.frequency(pattern, by, graph=graph, where="genre=news")
    for row in [*table[:3], table[-1]]:
        assert index.search(pattern, 0, graph=graph, where="genre=news", having=row).total == row["frequency"]


def test_a_row_opens_from_the_command_line(index, cli):
    row = cli("frequency", index.path, OBJECTS, "--by", "V.lemma,genre", "--json").json[0]
    having = ("--having", f"V.lemma={row['V.lemma']}", "--having", f"genre={row['genre']}")
    found = cli("search", index.path, OBJECTS, *having, "--meta", "genre", "--all", "--json").json
    assert [(hit["V.lemma"], hit["genre"]) for hit in found] == [(row["V.lemma"], row["genre"])] * row["frequency"]


def test_association_agrees_with_scipy(index):
    counts = {(row["V.lemma"], row["O.lemma"]): row["frequency"] for row in index.frequency(OBJECTS, "V.lemma,O.lemma")}
    table = index.frequency(OBJECTS, "V.lemma,O.lemma", association="g2", min_frequency=5)
    assert 1 < len(table) < len(counts) and table == sorted(table, key=lambda row: -row["score"])
    for row in table:
        cells = [[0, 0], [0, 0]]
        for (verb, noun), count in counts.items():
            cells[verb != row["V.lemma"]][noun != row["O.lemma"]] += count
        test = chi2_contingency(cells, correction=False, lambda_="log-likelihood")
        assert math.isclose(row["score"], test.statistic, abs_tol=1e-9)
        assert math.isclose(row["expected"], test.expected_freq[0][0])


@pytest.fixture(scope="module")
def bush(made):
    return made(conllu(" ".join(["a/NOUN/0/root", *["b/NOUN/1/conj"] * 900])))


@pytest.mark.parametrize(
    "pattern", ["pattern { A; B; C; D; E }", "pattern { X -> A; X -> B; X -> C; X -> D }", "[] []* [] []* [] []* []"]
)
def test_explosions_are_refused(bush, pattern):
    for ask in (bush.search, bush.frequency):
        with pytest.raises(dvindex.DvindexError, match="can combine in"):
            ask(pattern)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_search_that_would_take_hours(bush):
    pattern = "pattern { X -> A; X -> B; X -> C; X -> D; X -> E }"
    program = (
        "import sys, dvindex.query.matches as m, dvindex.cli.main as cli;"
        "m.Matches.refuse_explosion = lambda _: print(flush=True); cli.main()"
    )
    command = [sys.executable, "-c", program, "frequency", bush.path, pattern]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
        finally:
            process.kill()


def tokens(text):
    first, *others = text.split()
    return " ".join([f"{first}/X/0/root", *(f"{word}/X/1/dep" for word in others)])


@pytest.mark.parametrize(
    ("phrase", "count"),
    [
        ("don't", 3), ("I don’t know", 2), ("do n't", 3), ("can't", 1), ("city's", 1), ("boys' toys", 1),
        ("l'homme", 1), ("well-known", 2), ("well-known cities", 1), ("know, sir.", 1), ("U.S., sir", 1), (":)", 1),
        ("don't go", 0), ("est-il", 1), ("sir.”", 1), ("go...", 1), ("another", 0),
    ],
)  # fmt: skip
def test_a_phrase_is_found_however_the_corpus_cut_its_words(made, phrase, count, caplog):
    texts = (
        "I do n't know , sir .", "I do n’t know", "don't :)", "ca n't go", "city 's boys ' toys", "l’ homme",
        "well-known U.S. , sir", "well - known cities", "est -il an other", "sir . ” go ...",
    )  # fmt: skip
    index = made(conllu(*map(tokens, texts), "did/do/AUX/0/root n't/not/PART/1/advmod"))
    assert index.search(phrase).total == index.frequency(phrase, "match").hits == count
    assert "no word" not in caplog.text


def test_dates_sort_and_group_by_time_in_any_spelling(made, caplog):
    dates = ["05.08.2008", "2011", "4 March 1999", "2008-08-30T10:00", "07-Sep-16", "2008-01-02"]
    documents = [(f"# newdoc id = d{number}", f"# date = {date}", "a/X/0/root") for number, date in enumerate(dates)]
    index = made(conllu(*(line for lines in documents for line in lines)))
    assert [row["document"] for row in index.search("a", sort="date")] == ["d2", "d5", "d0", "d3", "d1", "d4"]

    def grouped(key):
        return {row[key]: row["frequency"] for row in index.frequency("a", key)}

    assert grouped("date.year") == {"2008": 3, "1999": 1, "2011": 1, None: 1}
    assert grouped("date.month") == {"2008-08": 2, "2008-01": 1, "1999-03": 1, None: 2}
    assert grouped("date.decade") == {"2000": 3, "1990": 1, "2010": 1, None: 1}
    assert index.search("a", having={"date.month": "2008-08"}).total == 2
    assert "cannot be read" not in caplog.text
    assert index.search("a", where="date>=2000").total == 4
    assert "In 1 of the documents, date cannot be read as a date, so no date matches it: '07-Sep-16'" in caplog.text


def test_a_document_without_a_name_goes_by_its_file(made):
    index = made(conllu("a/X/0/root"), conllu("a/X/0/root a/X/1/dep"), conllu("# newdoc id = own", "a/X/0/root"))
    rows = index.frequency("a", "document")
    assert {row["document"]: row["frequency"] for row in rows} == {"0.conllu": 1, "1.conllu": 2, "own": 1}
    assert index.search("a", where="document=1.conllu").total == 2
    assert index.sql(index.search_sql("a", where="document!=1.conllu")).num_rows == 2
    with pytest.raises(dvindex.DvindexError, match="A space cannot go by a file's name"):
        index.add_space("one", where="document=1.conllu")


@pytest.mark.parametrize("graph", ["parsed", "canonical"])
def test_a_phrase_finds_multiword_tokens_once_each(made, graph):
    def sentence(*spellings):
        lines, number = [], 1
        for whole, _, parts in (spelling.partition("=") for spelling in spellings):
            words = parts.split() or [whole]
            lines += [f"{number}-{number + len(words) - 1}\t{whole}" + "\t_" * 8] * bool(parts)
            for word in words:
                lines.append(
                    f"{number}\t{word}\t{word}\tX\t_\t_\t{min(number - 1, 1)}\t{'dep' if number > 1 else 'root'}\t_\t_"
                )
                number += 1
        return "\n".join(lines) + "\n\n"

    sentences = [("Del=De el", "año", "del=de el", "mar"), ("de", "el", "año"), ("dámelo=da me lo", "don't=do n't")]
    sentences += [("au=à le", "au=à le"), ("jusqu'", "au=à le", ".")]
    index = made("".join(sentence(*own) for own in sentences))
    counts = {"del": 2, "del año": 1, "de el año": 2, "dámelo": 1, "don't": 1, "dámelo don't": 1, "del don't": 0}
    counts |= {"au": 3, "jusqu'au": 1, "au.": 1}
    assert {phrase: index.frequency(phrase, graph=graph).hits for phrase in counts} == counts
    assert [row["match"] for row in index.search("del mar", graph=graph)] == ["del mar"]


def test_a_phrase_finds_clitics_unpointed_lemmas_and_turkish_capitals(write, new_index):
    def row(number, form, lemma=None, misc="_"):
        edge = "0\troot" if number == 1 else "1\tnmod"
        return f"{number}\t{form}\t{lemma or form}\tNOUN\t_\t_\t{edge}\t_\t{misc}\n"

    joined, apart = row(1, "و", misc="SpaceAfter=No") + row(2, "قد"), row(1, "و") + row(2, "قد")
    index = new_index(write("ar.conllu", "\n".join([joined, apart, row(1, "الدول", "دَوْلَة"), ""])), language="ar")
    index.ingest(write("tr.conllu", row(1, "Irak") + "\n"), language="tr")
    counts = {"وقد": 1, "و قد": 2, "دولة": 1, "Irak": 1, "IRAK": 1}
    assert {phrase: index.frequency(phrase).hits for phrase in counts} == counts


def test_a_letter_in_a_regular_expression_is_of_any_script(made):
    words = ["été", "дом", "किताब", "a-b", "?", "\\w"]
    index = made(conllu(tokens(" ".join(words))))
    expected = {r"\w+": words[:3], r"[\w-]+": words[:4], r"\W": ["?"], r"[^\w]": ["?"], r"\\w": words[-1:]}
    assert {own: [row["match"] for row in index.search(f'"{own}"')] for own in expected} == expected
