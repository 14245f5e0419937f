"""What the benchmarks share."""

import os
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path


def data_folder() -> Path:
    """The public data sets, which are not part of the project."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPLITVOTE_DATA", default))
    if not folder.is_dir():
        sys.exit("This benchmark needs the real data sets. Set SPLITVOTE_DATA to their folder.")
    return folder


def print_table(header: list[str], rows: Iterable[list[object]]) -> None:
    """Print a table in Markdown, as the docs hold it, each row as soon as it is known."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
