"""What the speed benchmarks share: timing, the corpora that they derive, and the rows of the table."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

DVINDEX = str(Path(sys.executable).with_name("dvindex"))


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    cpu_seconds: float


def run(*command):
    """A new process's wall time, peak memory and CPU time."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return Run(time.perf_counter() - began, usage.ru_maxrss / 1e6, usage.ru_utime + usage.ru_stime)


def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def median(function, times=5):
    return statistics.median(function() for _ in range(times))


def fresh(path):
    shutil.rmtree(f"{path}.cache", ignore_errors=True)
    for file in (path, f"{path}.wal"):
        Path(file).unlink(missing_ok=True)
    return path


def amount(value, unit):
    if unit == "s" and value < 1:
        return f"{value * 1000:.3g} ms"
    return f"{value:.3g} {unit}" if value < 1000 else f"{value:,.0f} {unit}"


def report(job, ours, reference=None, against="", *, speed_up=False, unit="s"):
    """The ratio is our cost over the reference's, or with `speed_up` its inverse."""
    compared = ["", ""]
    if reference:
        ratio = f"{reference / ours:.3g}× as fast" if speed_up else f"{ours / reference:.3g}× of it"
        compared = [f"{against}: {amount(reference, unit)}", ratio]
    print(f"| {' | '.join([job, amount(ours, unit), *compared])} |", flush=True)


@dataclass
class Bench:
    corpus: Path
    wide: Path
    work: Path
    mangoes: Path | None
    gensim: Path | None
    release: Path | None

    def derived(self, name, files):
        """A folder of (name, bytes) pairs, made once."""
        folder = self.work / name
        if not folder.exists():
            draft = self.work / f"{name}.draft"
            draft.mkdir(parents=True, exist_ok=True)
            for file, content in files:
                with (draft / file).open("ab") as out:
                    out.write(content)
            draft.rename(folder)
            os.sync()  # or the job would share the machine with writing these files out
        return folder

    @staticmethod
    def contents(folder):
        for path in sorted(folder.iterdir()):
            with xopen(path, "rb") as file:
                yield path.name.partition(".")[0], file.read()

    @cached_property
    def plain(self):
        return self.derived("plain", self.contents(self.corpus))

    def grown(self, copies):
        """Copies of the corpus in which every name is a new lemma, so that the vocabulary keeps growing."""
        files = (
            (f"{copy}-{name}", text.replace(b"\tPROPN\t", b"~%d\tPROPN\t" % copy))
            for copy in range(copies)
            for name, text in self.contents(self.plain)
        )
        return self.derived(f"grown-{copies}", files)

    def pieces(self, words, count):
        """Runs of whole sentences of about so many words."""
        made = 0
        for _, text in self.contents(self.plain):
            size, start = len(text) * words // text.count(b"\t_\n"), 0
            while made < count and (end := text.find(b"\n\n", start + size)) > 0:
                yield f"{made:05}.conllu", text[start : end + 2]
                start, made = end + 2, made + 1

    def renamed_pieces(self, name, words, count):
        """Files of such runs, in which every name is a new lemma."""
        renamed = ((file, text.replace(b"\tPROPN\t", b"~\tPROPN\t")) for file, text in self.pieces(words, count))
        return sorted(self.derived(name, renamed).iterdir())

    @cached_property
    def appends(self):
        return self.renamed_pieces("appends", 100_000, 25)

    @cached_property
    def start_up(self):
        """The reference for commands, as `report` takes it."""
        return median(lambda: run(sys.executable, "-c", "import duckdb").seconds, 9), "`import duckdb`"

    def main_job(self, folder, preset, name="job", times=1, options=()):
        """The best of some runs of ingest plus export, as two runs. The index stays."""
        path, runs = self.work / f"{name}.duckdb", []
        for _ in range(times):
            ingest = run(DVINDEX, "ingest", fresh(path), folder, "--preset", preset, *options)
            runs.append((ingest, run(DVINDEX, "export", path, self.work / "matrix.npz", *options)))
        return min(runs, key=lambda pair: pair[0].seconds + pair[1].seconds)

    @cached_property
    def paper(self):
        return self.main_job(self.plain, "pado-lapata", "paper", times=3)

    @cached_property
    def default(self):
        return self.main_job(self.plain, "default", "default", times=3)

    @property
    def index(self):
        """The corpus with its default space."""
        assert self.default
        return self.work / "default.duckdb"
