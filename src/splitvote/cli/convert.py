"""``splitvote convert``: the same votes in another layout."""

import json

import click

from splitvote.cli.inputs import Inputs
from splitvote.cli.options import votes_input
from splitvote.cli.output import json_option, print_csv, tell, tell_notes


@click.command("convert")
@votes_input
@click.option(
    "--to",
    type=click.Choice(["long", "wide", "counts", "shares", "peerannot"]),
    default="long",
    show_default=True,
    help="The layout to write.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A .csv, .tsv, .json, .jsonl, .parquet or .xlsx file, or peerannot's folder. "
    "By default, CSV on standard output.",
)
@click.option("--force", is_flag=True, help="Replace the votes in a peerannot folder.")
@json_option
def command(inputs: Inputs, to: str, output: str | None, force: bool, as_json: bool) -> None:
    """Write votes in another layout, keeping their ids.

    \b
    Example:
      splitvote convert batch_results.csv -o votes.csv
      splitvote convert votes.csv --to peerannot -o crowd/
    """
    from splitvote.core.results import SCHEMA, make_settings
    from splitvote.core.tables import json_ready
    from splitvote.io.convert import layout_table, losses, write_votes

    output = None if output == "-" else output
    if output is None and (to == "peerannot" or as_json):
        raise click.UsageError("Say where to write the votes, with -o.")
    votes = inputs.votes()
    inputs.protect(output)
    if output is None:
        print_csv(layout_table(votes, to))
    else:
        write_votes(votes, output, to=to, force=force)
        tell(f"Wrote {output} in the {to} layout, which --format {to} names.")
    notes = votes.notes + losses(votes, to)
    if as_json:
        parts = {
            "schema": SCHEMA,
            "settings": make_settings(),
            "input": votes.describe(),
            "notes": notes,
        }
        click.echo(json.dumps(json_ready(parts), indent=2))
    tell_notes(notes)
