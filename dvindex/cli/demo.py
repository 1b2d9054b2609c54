"""A tour of the real commands on the bundled sample."""

import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument

from dvindex.core.errors import DvindexError

TOUR = (
    "ingest DB sample.conllu",
    "similar DB lorry -n 5",
    "compare DB lorry van --why -n 5",
    'sketch DB apple -n 3 --relation "object of"',
    "examples DB apple eat -n 3",
    "space add DB pado-lapata",
    "contexts DB lorry -n 5 --space pado-lapata",
    "export DB matrix.npz --space pado-lapata",
    "sql DB \"SELECT basis, frequency, g2 FROM association WHERE space = 'default' AND target = 'tea' "
    'ORDER BY g2 DESC, basis LIMIT 3"',
)


def demo_with(run: Callable[[list[str]], int]) -> Callable[..., None]:
    """The command, given the function that runs other commands."""

    def demo(
        db: Annotated[
            Path | None, Argument(metavar="DB", help="Keep the index in this new file.", show_default=False)
        ] = None,
    ) -> None:
        """Index the bundled sample, and show each command with its answer.

        \b
        dvindex demo
        """
        if db and db.exists():
            raise DvindexError(f"{db} exists already. Name a new file for the demo.")
        target = str(db.resolve()) if db else "demo.duckdb"
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            Path("sample.conllu").write_bytes((files("dvindex") / "sample" / "sample.conllu").read_bytes())
            for line in TOUR:
                print(f"\n$ dvindex {line.replace('DB', str(db or target), 1)}", flush=True)
                if run([target if word == "DB" else word for word in shlex.split(line)]):
                    raise DvindexError("The demo stopped at that command.")
                sys.stdout.flush()
        print("\nNow with a corpus of your own: dvindex ingest corpus.duckdb FOLDER")

    return demo
