"""A measure and a similarity, added to a copy of the source as docs/architecture.md says, on an existing index."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from corpora import random_corpus
from scipy.spatial import distance

import dvindex

CHECKOUT = Path(__file__).resolve().parents[2]
MEASURE = """
    "z-score": Measure("(frequency - expected) / sqrt(expected)", "the z-score", signed=True),
"""
SIMILARITY = """

@register
class Dice(Similarity):
    name, description = "dice", "Dice's coefficient"
    needs_non_negative = True

    def term(self, x: Array, y: Array) -> Array:
        return np.minimum(x, y)

    def finish(self, shared: Array, x_size: Array, y_size: Array) -> Array:
        return _ratio(2 * shared, x_size + y_size)
"""


@pytest.fixture
def extended(tmp_path):
    """Runs Python with the changed copy."""
    package = shutil.copytree(CHECKOUT / "dvindex", tmp_path / "copy" / "dvindex")
    for folder in ("sql", "migrations"):
        shutil.copytree(CHECKOUT / folder, package / folder)
    measures, similarities = package / "core" / "measures.py", package / "core" / "similarities.py"
    measures.write_text(measures.read_text().replace("\n}\n", MEASURE + "}\n"))
    similarities.write_text(similarities.read_text() + SIMILARITY)

    def python(*arguments):
        command, environment = [sys.executable, *map(str, arguments)], os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return python


@pytest.mark.slow
def test_one_entry_adds_a_measure_and_one_class_a_similarity(write, new_index, extended):
    def command(*arguments):
        return extended("-m", "dvindex", *arguments)

    def ask(*arguments):
        done = command(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    source = write("a.conllu", random_corpus(3, sentences=300, vocabulary=20))
    index = new_index(source)
    cells = "FROM association WHERE space = 'default' AND target = 'w1' AND target_pos = 'NOUN'"
    wanted = {
        row["basis"]: (row["frequency"] - row["expected"]) / row["expected"] ** 0.5
        for row in index.sql(cells).to_pylist()
    }
    rows = ask("contexts", index.path, "w1/NOUN", "--association", "z-score", "-n", 999)
    assert wanted and {row["basis"]: row["score"] for row in rows} == pytest.approx(wanted)

    line = ask("sketch", index.path, "w1/NOUN", "--association", "z-score")[0]
    pmi = next(
        row["score"]
        for row in index.sketch("w1/NOUN", 999, association="pmi", min_frequency=1)
        if all(row[key] == line[key] for key in ("relation", "collocate", "pos"))
    )
    expected = line["frequency"] / np.exp(pmi)
    assert line["score"] == pytest.approx((line["frequency"] - expected) / expected**0.5)

    vectors = index.space(association="ppmi").matrix(["w1/NOUN", "w2/NOUN"]).values.toarray()
    ask("space", "add", index.path, "new", "--association", "ppmi", "--similarity", "dice")
    (row,) = ask("compare", index.path, "w1/NOUN", "w2/NOUN", "--space", "new")
    assert row["score"] == pytest.approx(1 - distance.braycurtis(*vectors))
    assert "compared by Dice's coefficient" in ask("space", "show", index.path, "new")[0]["methods"]
    assert "weighted by the z-score" in ask("space", "show", index.path, "--association", "z-score")[0]["methods"]
    refused = command("similar", index.path, "w1", "--space", "new", "--association", "z-score")
    assert refused.returncode == 2 and "never negative" in refused.stderr

    help_text = "".join(command("similar", "--help").stdout.split())
    assert "orz-score." in help_text and "ordice." in help_text
    ask("ingest", "new.duckdb", source)
    assert {row["basis"]: row["z_score"] for row in ask("sql", "new.duckdb", cells)} == pytest.approx(wanted)
    page = "import dvindex, dvindex.web.words as words; print(words.MENU_MEASURES)"
    assert "z-score" in extended("-c", page).stdout


def test_only_the_command_line_spells_an_option():
    package = Path(dvindex.__file__).parent
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        texts = [node.value for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Constant)]
        assert not [text for text in texts if isinstance(text, str) and re.search(r"(^|[ `(])--[a-z]{2}", text)], path
