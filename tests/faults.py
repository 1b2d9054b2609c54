"""Kills, a full disk and rivals, against real processes. For a long run: python tests/faults.py 100"""

import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpora import random_corpus, rows

import dvindex

# Small blocks and many commits, so that a kill can fall anywhere. It prints a line once its imports are done.
PROGRAM = """
import duckdb, itertools, os, re, signal, sys
from dvindex.cli.main import run
from dvindex.readers import stream
from dvindex.ingest import add, merge, remove, upkeep, writer
stream.HEAD_BYTES = stream.BLOCK_BYTES = 100_000
writer.FLUSH_WORDS = 4_000
# A step is a statement that changes a file. The program can be told to die at one, and it prints how many it took.
steps, execute = itertools.count(1), duckdb.DuckDBPyConnection.execute
def step(connection, statement, *parameters):
    result = execute(connection, statement, *parameters)
    if re.match("INSERT|DELETE|UPDATE|COPY|CHECKPOINT", str(statement)) and str(next(steps)) == os.getenv("DIE_AT"):
        os.kill(os.getpid(), signal.SIGKILL)
    return result
duckdb.DuckDBPyConnection.execute = step
print(flush=True)
status = run(sys.argv[1:])
print(next(steps) - 1)
sys.exit(status)
"""
COUNTS = "SELECT count(*), sum(hash(space, target, target_pos, basis, frequency)::HUGEINT) FROM cooccurrence"


def start(arguments, **settings):
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)
    process.stdout.readline()
    return process


def finish(arguments, **settings):
    process = start(arguments, **settings)
    errors = process.communicate()[1]
    return process.returncode, errors


class Scene:
    """An index, and five commands, each with what the index holds after it."""

    def __init__(self, folder):
        self.folder, self.base, self.db = folder, folder / "base.duckdb", folder / "work.duckdb"
        for seed, name in enumerate(["old/a", "old/b", "changing/c", "new/d", "new/e", "new/f", "far/g", "far/h"]):
            self.write(name, seed)
        base = dvindex.open(self.base, write=True)
        base.ingest(folder / "old", folder / "changing")
        base.add_space("news", preset="pado-lapata", where="genre=news")
        dvindex.open(folder / "far.duckdb", write=True).ingest(folder / "far")
        self.write("changing/c", 99)
        self.commands = {
            "ingest": ["ingest", self.db, folder / "new"],
            "replace": ["ingest", self.db, folder / "changing"],
            "remove": ["remove", self.db, folder / "old"],
            "merge": ["merge", self.db, folder / "far.duckdb"],
            "compact": ["compact", self.db],
        }
        self.reset()
        self.before, self.after, self.seconds, self.steps = self.state(), {}, {}, {}
        for name, arguments in self.commands.items():
            self.reset()
            process, began = start(arguments), time.monotonic()
            self.steps[name] = int(process.communicate()[0].split()[-1])
            assert process.returncode == 0
            self.seconds[name], self.after[name] = time.monotonic() - began, self.state()

    def write(self, name, seed):
        path = self.folder / f"{name}.conllu"
        path.parent.mkdir(exist_ok=True)
        path.write_text(random_corpus(seed, sentences=1000, vocabulary=2000))

    def reset(self):
        Path(f"{self.db}.wal").unlink(missing_ok=True)
        shutil.copy(self.base, self.db)

    def state(self):
        index = dvindex.open(self.db)
        assert not any(row["differences"] for row in index.check())
        return set(rows(index, "SELECT path, digest, tokens FROM sources")), rows(index, COUNTS)

    def recovers(self, name):
        """No source is half in, and the same command finishes the job."""
        sources = self.state()[0]
        assert self.before[0] & self.after[name][0] <= sources <= self.before[0] | self.after[name][0]
        if name != "remove" or sources != self.after[name][0]:
            assert finish(self.commands[name])[0] == 0
        assert self.state() == self.after[name]

    def kill(self, name, rng):
        """Returns whether the command was still running."""
        self.reset()
        process = start(self.commands[name])
        time.sleep(rng.random() * self.seconds[name])
        process.kill()
        process.communicate()
        self.recovers(name)
        return process.returncode != 0

    def kill_at(self, name, step):
        self.reset()
        status, _ = finish(self.commands[name], env=os.environ | {"DIE_AT": str(step)})
        self.recovers(name)
        return status

    def fill_the_disk(self, name, room):
        self.reset()
        status, errors = finish(
            self.commands[name], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        )
        assert status == 0 or (status == 1 and "disk is full" in errors and "Traceback" not in errors), errors
        self.recovers(name)
        return status

    def compete(self):
        """All five commands and some readers at once give what they give one after another."""
        self.reset()
        for arguments in self.commands.values():
            assert finish(arguments)[0] == 0
        expected = self.state()
        self.reset()
        readers = [["similar", self.db, "w0"], ["sketch", self.db, "w0"], ["check", self.db]]
        with ThreadPoolExecutor(8) as pool:
            outcomes = list(pool.map(finish, [[*each, "--wait", 120] for each in (*self.commands.values(), *readers)]))
        assert not any(status for status, _ in outcomes), outcomes
        assert self.state() == expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        scene, chance, killed = Scene(Path(temporary).resolve()), random.Random(0), 0
        while killed < int(sys.argv[1]):
            killed += scene.kill(list(scene.commands)[killed % 5], chance)
        refused = sum(
            scene.fill_the_disk(name, room) for name in scene.commands for room in (50_000, 500_000, 3_000_000)
        )
        for _ in range(3):
            scene.compete()
        print(f"Recovered from {killed} kills and {refused} full disks; 3 rounds of 5 writers and 3 readers agreed.")
