"""Print the table of docs/performance.md. Each ratio compares two measurements of this run."""

import argparse
from pathlib import Path

import asking
import browsing
import building
import entries
import lexicography
import releases
import searching
import updating
from bench import Bench

SECTIONS = {
    "main": building.main_job,
    "shapes": building.shapes,
    "formats": building.formats,
    "large": building.large,
    "presets": building.all_presets,
    "updates": updating.updates,
    "ageing": updating.ageing,
    "main-release": releases.main_job,
    "storage": releases.storage,
    "large-storage": releases.large_storage,
    "commands": asking.commands,
    "entries": entries.entries,
    "lexicography": lexicography.commands,
    "views": asking.views,
    "python": asking.in_process,
    "search": searching.searches,
    "bulk": asking.bulk,
    "web": browsing.pages,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of English CoNLL-U, about 20M words")
    parser.add_argument("wide", type=Path, help="a folder of CoNLL-U with full FEATS and MISC, such as GUM")
    parser.add_argument("work", type=Path, help="a folder for 15 GB of derived files")
    parser.add_argument("--mangoes", type=Path, help="the Python of an environment that has Mangoes")
    parser.add_argument("--gensim", type=Path, help="the Python of an environment that has gensim")
    parser.add_argument("--release", type=Path, help="the dvindex program of an environment that has release 0.1.0")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()
    peers = arguments.mangoes, arguments.gensim, arguments.release
    bench = Bench(arguments.corpus, arguments.wide, arguments.work.resolve(), *peers)
    print("| job | dvindex | against | ratio |\n|---|---|---|---|")
    for section in arguments.only:
        SECTIONS[section](bench)
