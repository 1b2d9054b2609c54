"""`dvindex serve` keeps what it has read between requests, and must still let writers in and see what they did."""

from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import duckdb
import pytest
from corpora import LORRY, conllu

pytestmark = pytest.mark.slow


def test_an_idle_server_locks_nobody_out_and_sees_every_change(new_index, write, serving):
    files = [write(f"{count}.conllu", conllu(*[LORRY] * count)) for count in (1, 2, 4)]
    index = new_index(files[0])
    with serving(index.path) as address:

        def hits(_=None):
            page = build_opener(ProxyHandler({})).open(f"{address}examples?word=lorry").read().decode()
            return page.count("<b>lorry</b>")

        assert hits() == 1
        duckdb.connect(index.path).close()
        index.ingest(files[1])
        assert hits() == 3
        index.remove(files[0])
        index.compact()  # another file takes the index's place
        assert hits() == 2
        with ThreadPoolExecutor(3) as readers:
            seen = readers.map(hits, range(30))
            index.ingest(files[2])
            assert set(seen) <= {2, 6}
        assert hits() == 6
