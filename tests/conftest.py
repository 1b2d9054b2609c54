import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import dvindex
from dvindex.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party corpora and test sets that may stand beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def new_index(tmp_path):
    """Each call gives another writable index, with these paths ingested."""
    numbers = itertools.count()

    def new_index(*paths, **options):
        index = dvindex.open(tmp_path / f"index{next(numbers)}.duckdb", write=True)
        if paths:
            index.ingest(*paths, **options)
        return index

    return new_index


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def cli(*arguments):
        capsys.readouterr()
        return Outcome(run([str(each) for each in arguments]), *capsys.readouterr())

    return cli
