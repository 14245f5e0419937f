"""Writing tables."""

import csv
import io
import json
from pathlib import Path

from splitvote.core.tables import Table
from splitvote.io.atomic import PathLike, replacing


def csv_text(table: Table) -> str:
    """The table as CSV, for standard output."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table.columns)
    writer.writerows([row[name] for name in table.columns] for row in table.to_dicts())
    return text.getvalue()


def write_table(table: Table, path: PathLike) -> None:
    """Write a table in the format that the path's extension names."""
    with replacing(path) as draft:
        if Path(path).suffix == ".parquet":
            table.to_polars().write_parquet(draft)
        elif Path(path).suffix == ".json":
            draft.write_text(json.dumps(table.to_dicts()), encoding="utf-8")
        else:
            draft.write_text(csv_text(table), encoding="utf-8")
