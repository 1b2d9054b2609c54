"""A format is one entry in FORMATS."""

import pytest
from corpora import LORRY, cells, conllu

from dvindex.readers.formats import FORMATS, Format
from dvindex.readers.layouts import roles
from dvindex.readers.tabular import Tabular


@pytest.mark.parametrize("named", [None, "five"])
def test_a_format_with_a_word_a_line(write, new_index, monkeypatch, named):
    monkeypatch.setitem(FORMATS, "five", Format("head deprel form lemma upos", widths=(5,)))
    words = [line.split("\t") for line in conllu(LORRY).strip().split("\n")]
    text = "".join("\t".join(word[i] for i in (6, 7, 1, 2, 3)) + "\n" for word in words)
    index = new_index()
    assert index.ingest(write("a.five", text), format=named)[0]["format"] == "five"
    assert cells(index) == cells(new_index(write("a.conllu", conllu(LORRY)))) != {}


class Barred(Tabular):
    """CoNLL-U with bars for tabs."""

    signature = r"(?m)^1\|"
    expected = "no line begins with 1|"

    def read(self, block, firsts):
        return super().read(block.replace(b"|", b"\t"), firsts)


def test_a_format_with_a_reader_of_its_own(write, new_index, monkeypatch):
    reader = Barred("barred", roles(FORMATS["conllu"].columns))
    monkeypatch.setitem(FORMATS, "barred", Format(reader=lambda: reader))
    index = new_index()
    assert index.ingest(write("a.bars", conllu(LORRY).replace("\t", "|")))[0]["format"] == "barred"
    assert cells(index) == cells(new_index(write("a.conllu", conllu(LORRY)))) != {}
