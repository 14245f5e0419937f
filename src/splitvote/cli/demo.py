"""``splitvote demo``."""

import shlex
from pathlib import Path

import click

from splitvote.cli import options, report
from splitvote.cli.output import json_option, tell

TITLE = "A simulated study with one biased annotator"


@click.command("demo", short_help="Write a simulated study, and a report on it.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    show_default=True,
    metavar="DIR",
    help="The folder to write to.",
)
@click.option("--force", is_flag=True, help="Replace files that an earlier demo did not write.")
@options.seed_option
@json_option
@click.pass_context
def command(context: click.Context, output: Path, force: bool, seed: int, as_json: bool) -> None:
    """Simulate a study whose verdict reverses, save it as CSV files, and report on those.

    One annotator with a habit gives the hard labels, and fifty others vote. Model A has learned
    the habit and model B has not. Nothing is downloaded.

    \b
    Example:
      splitvote demo -o demo
    """
    from splitvote.reporting.demo import write_demo

    files = {name: str(path) for name, path in write_demo(output, seed, force).items()}
    arguments = [files["votes"], "--labels", files["labels"]]
    arguments += [
        "-p",
        files["model_a"],
        "-p",
        files["model_b"],
        *["--seed", str(seed)] * bool(seed),
    ]
    arguments += ["--title", TITLE, "-o", str(output / "report.html")]
    with report.command.make_context("report", arguments + ["--json"] * as_json, context) as inner:
        report.command.invoke(inner)
    say = tell if as_json else click.echo
    say("")
    say(f"The votes are simulated. Open {output / 'report.html'}, or repeat the report with:")
    say(f"splitvote report {shlex.join(arguments)}")
