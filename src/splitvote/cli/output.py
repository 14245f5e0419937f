"""Printing: results go to standard output, and notes to standard error."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from splitvote.core.notes import Note
    from splitvote.core.results import Result

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def tell(message: str) -> None:
    """Say something that is no part of the result."""
    from splitvote.core.text import printable

    click.echo(printable(message), err=True)


def tell_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        tell(f"Note: {note}")


def show(result: Result, as_json: bool) -> None:
    """Print a result as tables or as JSON, and then its notes."""
    click.echo(
        json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result._text()
    )
    tell_notes(result.notes)
