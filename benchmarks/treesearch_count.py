"""Count a pattern's hits in a folder with treesearch-ud, and write the number to a file."""

import sys
from pathlib import Path

import treesearch

folder, pattern, out = sys.argv[1:]
treebank = treesearch.Treebank.from_files(sorted(Path(folder).iterdir()))
Path(out).write_text(str(sum(1 for _ in treebank.search(pattern, ordered=False))))
