"""`dvindex serve` among other programs and other users of its computer."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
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


@pytest.mark.parametrize(("options", "status"), [((), 403), (("--all-users",), 200)])
def test_another_user_of_the_computer_is_refused_unless_invited(new_index, write, serving, options, status):
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root on Linux can act as another user")
    with serving(new_index(write("a.conllu", conllu(LORRY))).path, *options) as address:
        code = """
import encodings.idna, http.client, os, sys
os.setuid(65534)
connection = http.client.HTTPConnection(sys.argv[1])
connection.request("GET", "/word?word=lorry")
print(connection.getresponse().status)"""
        assert int(subprocess.check_output([sys.executable, "-c", code, urlsplit(address).netloc])) == status
