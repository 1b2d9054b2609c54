"""Small tables, as people type them and as spreadsheets save them."""

import pytest

from dvindex import InputError
from dvindex.core.userfiles import read_table, read_words
from dvindex.evaluation.gold import read_priming, read_questions, read_ratings, read_roget
from dvindex.readers.pair_lists import read_pairs


@pytest.mark.parametrize(
    "text",
    [
        "word1\tword2\tscore\ncar\tlorry\t3.5\ncafé\tbar\t1\n",
        "car lorry 3.5\ncafé  bar 1\n",
        "car lorry 3,5\ncafé bar 1,0\n",
        "\ufeffsep=;\r\nRatings;;\r\n;;\r\nWord 1;Word 2;Human (mean)\r\ncar;lorry;3,5\r\ncafé;bar;1\r\n",
        '# a comment\n"car","lorry","3,5"\n\n"café","bar","1"\n',
        "left,right,judgement\ncar,lorry,3.5\ncafé,bar,1\n",
        "id,score,word1,word2,sd\n1,3.5,car,lorry,0.2\n2,1,café,bar,0.4\n",
        "1,car,lorry,3.5\n2,café,bar,1\n",
        "```\ncar,lorry,３．５\ncafé,bar,1\n```\n",
    ],
)
def test_ratings_in_any_dress(write, text):
    assert read_ratings(write("gold.txt", text)) == [("car", "lorry", 3.5), ("café", "bar", 1)]


@pytest.mark.parametrize(
    "text", ["run-v walk-v 2\n", "run\twalk\tV\t2\tNONE\n", "word1,word2,POS,SimLex999\nrun,walk,V,2\n"]
)
def test_parts_of_speech_as_test_sets_write_them(write, text):
    ((first, second, score),) = read_ratings(write("gold.txt", text))
    assert (first.label, second.label, score) == ("run/VERB", "walk/VERB", 2)


@pytest.mark.parametrize("spoilt", ["NaN", "n/a", "inf", "#DIV/0!", "about 3.5", ""])
def test_a_spoilt_first_rating_is_not_taken_for_a_header(write, spoilt):
    with pytest.raises(InputError, match="line 1: .* is not a number"):
        read_ratings(write("gold.csv", f"car,lorry,{spoilt}\ncafé,bar,1\ngem,jewel,4\n"))


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_ratings, "", "two words"),
        (read_ratings, "word1,word2,score\n", "no rows"),
        (read_ratings, "car,lorry\ngem,jewel\n", "a rating"),
        (read_ratings, "word2,score,pos\ncar,1,n\n", "two words"),
        (read_ratings, '"car\npark",lot,1\ngem,jewel,4\nsea,sun,1\n', "line 1: a cell holds a line break"),
        (read_ratings, "a,b,1\ncafé,bar,1\n".encode("latin-1"), "line 2: not UTF-8"),
        (read_questions, "car,van,van,sea\ngem,jewel,sun,dog\n", "line 2: the answer 'jewel'"),
        (read_questions, "car,van,van,van\n", "choices that differ"),
        (read_priming, "car,van,sea,synonym\n", "add a header"),
        (read_roget, "term,head\n,3\n", "line 2: the term"),
    ],
)
def test_refusals_name_the_cause(write, reader, content, message):
    with pytest.raises(InputError, match=message):
        reader(write("gold.csv", content))


@pytest.mark.parametrize(
    "text",
    [
        "question,answer,choice1,choice2,choice3\ncar,Van,sea,van,sun\n",
        "question;answer;choice2;choice3;choice1\ncar;2;van;sun;sea\n",
        "car b sea van sun\n",
        "question,answer,distractor1,distractor2\ncar,van,sea,sun\n",
    ],
)
def test_an_answer_is_a_word_a_letter_or_a_number(write, text):
    ((word, choices, answer),) = read_questions(write("questions.csv", text))
    assert (word, sorted(choices), choices[answer]) == ("car", ["sea", "sun", "van"], "van")


def test_priming_items_and_word_lists(write):
    assert read_priming(write("a.csv", "Prime;Target\nvan;car\n")) == [("car", "van", "all", None)]
    assert read_priming(write("b.csv", "car van synonym\n")) == [("car", "van", "synonym", None)]
    assert read_words(write("c.txt", "ice cream\r\n\r\ncar\r\n")) == ["ice cream", "car"]


@pytest.mark.parametrize(
    "text",
    [
        " | Common words\n\nthe  | an article, definite\nof\n |more\nword\n",
        "the 100\nof 50\nword 7\n",
        "  100 the\n   50 of\n    7 word\n",
        "100\tthe\n50\tof\n7\tword\n",
        "the of word\n",
        "the, of, word",
        "lemma,count\nthe,100\nof,50\nword,7\n",
    ],
)
def test_stop_lists_as_they_are_published(write, text):
    assert read_words(write("stop.txt", text)) == ["the", "of", "word"]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_pair_with_the_word_target_is_no_header(write, place):
    pairs = [("sea", "lake"), ("sun", "moon")]
    pairs.insert(place, ("target", "aim"))
    found = read_pairs(write("pairs.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))).pairs
    assert [pair[:2] for pair in found] == pairs


@pytest.mark.parametrize(("separator", "cell"), [(",", "x;y;z"), (";", "x, y"), ("\t", "x;y,z"), (",", "x|y z")])
@pytest.mark.parametrize("size", [1, 40])
def test_other_separators_inside_cells_split_nothing(write, separator, cell, size):
    rows = [[f"part {i}", "1900", cell] for i in range(size)]
    text = "My corpus\n" + "".join(separator.join(row) + "\n" for row in [["file", "year", "topics"], *rows])
    assert [row.cells for row in read_table(write("meta.csv", text), ["file"]).rows] == rows
