"""Reading votes, counts and shares."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from splitvote.core.coding import Coded, factorize
from splitvote.core.columns import find_column
from splitvote.core.predictions import Predictions
from splitvote.core.soft_labels import SoftLabels, build_soft_labels
from splitvote.core.votes import Votes, build_votes, require_votes


def text_columns(path: Path) -> dict[str, Coded]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        names, *rows = csv.reader(file)
    columns = (factorize(list(cells), "A column") for cells in zip(*rows, strict=True))
    return {n: Coded(c.distinct, c.codes, True) for n, c in zip(names, columns, strict=True)}


def numbers_of(columns: dict[str, Coded]) -> np.ndarray:
    return np.column_stack([c.distinct.astype(float)[c.codes] for c in columns.values()])


def read_votes(
    source: Any, *, exclude_annotators: Any = None, **options: Any
) -> Votes | SoftLabels:
    """Read a long table, counts, shares, nested JSON or a peerannot folder."""
    source = source[0] if isinstance(source, list) else source
    if hasattr(source, "columns"):
        return Votes.from_frame(source)
    votes = replace(_read(Path(source), options), source=str(source))
    if exclude_annotators:
        return require_votes(votes, "Leaving out").without_annotators(exclude_annotators)
    return votes


def _read(path: Path, options: dict[str, Any]) -> Votes | SoftLabels:
    labels = {name: options.get(name) for name in ("classes", "level")}
    if path.is_dir():
        n_classes = json.loads((path / "metadata.json").read_text())["n_classes"]
        answers = json.loads((path / "answers.json").read_text())
        rows = [(int(t), int(w), x) for t, row in answers.items() for w, x in row.items()]
        votes = build_votes(*np.array(rows).T, classes=range(n_classes))
        truth = path / "ground_truth.npy"
        if not truth.exists():
            return votes
        known = np.load(truth)
        return replace(votes, hard_labels=Predictions.from_labels(known, items=range(len(known))))
    if path.suffix == ".json":
        by = "annotator" if options.get("format") == "json-by-annotator" else "item"
        return Votes.from_dict(json.loads(path.read_text()), by=by, **labels)
    items = None
    if path.suffix == ".npy":
        values = np.load(path)
    else:
        columns = text_columns(path)
        found = [
            find_column(role, list(columns), options.get(f"{role}_column"), str(path))
            for role in ("item", "annotator", "label")
        ]
        if all(found):
            item, annotator, label = (columns[str(name)] for name in found)
            repeats = options.get("repeats", "last")
            return build_votes(item, annotator, label, repeats=repeats, **labels)
        items = columns.pop(str(found[0]), None)
        values, labels["classes"] = numbers_of(columns), list(columns)
    return build_soft_labels(values, bool((values % 1 == 0).all()), items=items, **labels)
