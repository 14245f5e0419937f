"""Outputs that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from splitvote.core.errors import InputError

PathLike = str | os.PathLike[str]


def refuse_replacing(target: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output path that is one of the inputs, under any of its names."""
    for source in inputs:
        if source and Path(target).exists() and Path(source).exists():  # noqa: SIM102
            if Path(target).samefile(source):
                raise InputError(f"{target} is also an input. Choose another output path.")


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield a path beside ``target`` to write to, and rename it once the block succeeds."""
    path = Path(os.path.realpath(target))
    if path.is_dir():
        raise InputError(f"{target} is a folder. Give the path of a file.")
    if path.exists() and not path.is_file():  # A device or a pipe cannot be renamed over.
        yield path
        return
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Nothing was changed. "
            "Free some space, or choose another path."
        ) from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()
