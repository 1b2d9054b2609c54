"""How an ingest scales on a Dask cluster, with workers of one thread on this machine's loopback interface.

python benchmarks/cluster.py PARSED_FOLDER [RAW_TEXT_FOLDER]
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil
from distributed import Client, LocalCluster
from xopen import xopen

import dvindex


class Run(NamedTuple):
    words: int
    seconds: float
    coordinator: float  # this and the next two are seconds of processor time
    scheduler: float
    workers: float


def sentences(folder: Path) -> Iterator[list[str]]:
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with xopen(path, encoding="utf-8", threads=0) as lines:
            for _, group in itertools.groupby(lines, str.isspace):
                rows = (line.split("\t") for line in group)
                if forms := [row[1] for row in rows if row[0].isdigit()]:
                    yield forms


def derive_text(parsed: Path, path: Path, words: int) -> Path:
    """The forms of the first CoNLL-U sentences, five sentences to a paragraph."""
    with path.open("w", encoding="utf-8") as text:
        for number, forms in enumerate(sentences(parsed), 1):
            print(*forms, end=" " if number % 5 else "\n", file=text)
            if (words := words - len(forms)) <= 0:
                break
    return path


def processor_seconds(client: Client) -> tuple[float, float, float]:
    """The scheduler is a thread of this process, so its time is taken out of ours."""
    scheduler = client.run_on_scheduler(lambda: time.thread_time())
    workers = sum(client.run(lambda: time.process_time()).values())
    return time.process_time() - scheduler, scheduler, workers


def ingest(client: Client, source: Path, parser: str | None = None) -> Run:
    with tempfile.TemporaryDirectory() as folder, dvindex.open(f"{folder}/x.duckdb", write=True) as index:
        before, start = processor_seconds(client), time.perf_counter()
        index.ingest(source, cluster=client, parser=parser)
        seconds = time.perf_counter() - start
        spent = (late - early for early, late in zip(before, processor_seconds(client), strict=True))
        return Run(index.info()["tokens"], seconds, *spent)


def report(title: str, run: Run) -> None:
    total = run.coordinator + run.scheduler + run.workers
    print(
        f"{title}: {run.words:,} words in {run.seconds:.1f} s, {run.words / run.seconds:,.0f} a second\n"
        f"  processor time: coordinator {run.coordinator:.1f} s ({run.coordinator / total:.1%}), "
        f"scheduler {run.scheduler:.1f} s, workers {run.workers:.1f} s\n"
        f"  words a processor second: coordinator {run.words / run.coordinator:,.0f}, "
        f"worker {run.words / run.workers:,.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsed", type=Path, help="a folder of CoNLL-U")
    parser.add_argument("raw", type=Path, nargs="?", help="a folder of raw text; by default, the files' forms")
    parser.add_argument("--words", type=int, default=300_000, help="how much raw text to derive")
    parser.add_argument("--model", default="en_core_web_sm")
    arguments = parser.parse_args()
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=loopback,
        ) as cluster,
        Client(cluster) as client,
    ):
        print(f"{psutil.cpu_count()} cores. Workers have loaded the model before they are timed.")
        raw = arguments.raw or derive_text(arguments.parsed, Path(folder, "raw.txt"), arguments.words)
        opening = Path(folder, "opening.txt")
        opening.write_text("This loads the model.")
        runs = []
        for count in (1, 2):
            cluster.scale(count)
            client.wait_for_workers(count)
            ingest(client, opening, arguments.model)
            runs.append(ingest(client, raw, arguments.model))
            report(f"Raw text, workers: {count}", runs[-1])
        print(f"Two workers are {runs[0].seconds / runs[1].seconds:.2f} times as fast as one.")
        report("Parsed files, workers: 2", ingest(client, arguments.parsed))


if __name__ == "__main__":
    main()
