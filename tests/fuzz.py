"""A long run of damaged input through the tabular readers and the template parser: python tests/fuzz.py 6000"""

import faulthandler
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from counting import test_paths
from readers import test_formats
from readers.test_formats import LAYOUTS, in_layout, mutated

from dvindex.counting.presets import define
from dvindex.ingest.blocks import CountedBatch, Failed, Settings
from dvindex.ingest.reading import FileGroup
from dvindex.readers import stream
from dvindex.readers.discover import SourceFile
from dvindex.readers.options import ReadOptions

TEMPLATE = 'NOUN|PROPN:>amod*:ADJ,ADJ:"advmod":* weight=1/2 group=x # why\n$C = A|B\n$C:<r:$C'
TASK = Settings(ReadOptions(skip_invalid=True), {1: define("pado-lapata").counting})


def read(path, block_bytes):
    """The words with their heads, and the rejected lines; or None for a refusal."""
    stream.HEAD_BYTES, stream.BLOCK_BYTES = 500, block_bytes
    words, rejects, lines = [], [], 0
    for event in FileGroup(TASK, [SourceFile(str(path), path.stat().st_size)], set(), set()).run():
        if isinstance(event, Failed):
            return None
        if isinstance(event, CountedBatch):
            batch, (span,) = event.batch, event.spans
            forms, heads = batch.types["form"].take(batch.type), batch.links["head"].take(batch.link)
            words += zip(forms.to_pylist(), heads.to_pylist(), strict=True)
            rejects += [lines + line for line, _ in span.rejects]
            lines += span.lines
    return words, rejects


if __name__ == "__main__":
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "corpus")
        for seed in range(int(sys.argv[1])):
            faulthandler.dump_traceback_later(30, exit=True)
            rng = random.Random(seed)
            try:
                test_formats.test_a_damaged_file_is_refused_or_read_as_written.hypothesis.inner_test(seed)
                test_paths.test_any_text_is_parsed_or_refused.hypothesis.inner_test(mutated(rng, TEMPLATE))
                file.write_bytes(mutated(rng, in_layout(*rng.choice(list(LAYOUTS.values())), times=14)).encode())
                whole = read(file, 1 << 20)
                assert read(file, rng.randint(400, 900)) == whole
            except Exception as error:
                raise SystemExit(f"seed {seed}: {error!r}") from error
            outcomes["refused" if whole is None else "partly skipped" if whole[1] else "read"] += 1
    print(f"No crash, hang or misread. Files in the other layouts: {dict(outcomes)}")
