import json

import pytest

import splitvote as sv


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or JSON to a file, and return its path."""

    def save(content, name="votes.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            lines = content if name.endswith(".jsonl") else [content]
            content = "\n".join(map(json.dumps, lines))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def seen():
    """Votes as a set of (item, annotator, label), and counts or shares as {item: {class: n}}."""

    def seen(votes):
        if isinstance(votes, sv.Votes):
            return {(row["item"], row["annotator"], row["label"]) for row in votes.to_table()}
        rows = zip(votes.items.tolist(), votes.sparse_matrix.toarray().tolist(), strict=True)
        return {
            item: {name: round(n, 9) for name, n in zip(votes.classes, row, strict=True) if n}
            for item, row in rows
        }

    return seen
