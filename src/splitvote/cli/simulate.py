"""``splitvote simulate``."""

from pathlib import Path
from typing import Any

import click

from splitvote.cli.number_lists import NumberList
from splitvote.cli.options import plot_option, seed_option
from splitvote.cli.output import json_option, show, tell


@click.command("simulate", context_settings={"show_default": True})
@click.option(
    "-s",
    "--strategy",
    default="hammer-spammer",
    metavar="NAME",
    help="hammer-spammer, independent-confusion, student-teacher or discrete-difficulty.",
)
@click.option("--items", "--n-task", "n_items", default=20, help="The number of items.")
@click.option(
    "--annotators", "--n-worker", "n_annotators", default=1, help="The number of annotators."
)
@click.option("-K", "--n-classes", default=2, help="The number of classes.")
@click.option(
    "-o", "--folder", type=click.Path(), default="./simulation", help="The folder to write."
)
@click.option(
    "-r", "--ratio", default=0.1, help="The share of spammers, of students or of good annotators."
)
@click.option("--ratio-diff", default=1.0, help="Easy items for each hard one.")
@click.option("--random", default=0.0, help="The share of items that everyone answers at random.")
@click.option(
    "--matrix-file",
    type=click.Path(),
    metavar="FILE",
    help="Confusion matrices to use: an .npy of annotators × K × K.",
)
@click.option("-wl", "--workerload", type=int, help="The most items an annotator.")
@click.option("-fb", "--feedback", type=int, help="The votes an item. As many as can be, if unset.")
@click.option("--imbalance-votes", is_flag=True, help="Give an item from 1 vote to its most.")
@click.option(
    "--activity",
    type=click.Choice(["even", "heavy-tailed"]),
    default="even",
    help="How the votes are spread over the annotators.",
)
@click.option("--class-prior", type=NumberList(float), help="Each class's chance. Equal, if unset.")
@click.option(
    "--concentration", default=1.0, help="The Dirichlet of independent annotators and teachers."
)
@click.option("--good-concentration", default=0.2, help="The Dirichlet of good annotators.")
@click.option("--bad-concentration", default=1.0, help="The Dirichlet of bad annotators.")
@click.option(
    "--model-accuracy",
    type=float,
    multiple=True,
    help="Add a simulated classifier with this accuracy. Repeat it for more.",
)
@seed_option
@click.option("--force", is_flag=True, help="Replace votes in the folder that were not simulated.")
@click.option("--verbose", is_flag=True, help="Also list the settings.")
@plot_option
@json_option
def command(
    folder: str, force: bool, verbose: bool, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Simulate a crowd's votes on items with a known truth.

    The result is a peerannot folder, which every command reads as VOTES.

    \b
    Example:
      splitvote simulate -s discrete-difficulty --items 1000 --annotators 30 -K 3 \\
          -r 0.7 -fb 5 --model-accuracy 0.8 --model-accuracy 0.85 --folder crowd
    """
    from splitvote.io.folder_writer import ANSWERS, METADATA, check_folder
    from splitvote.simulation.crowd import simulate_crowd

    check_folder(folder, [ANSWERS, METADATA], force=force)
    if plot:
        from splitvote.reporting.charts.simulation import plot_crowd
        from splitvote.reporting.charts.style import chart_format, save_chart

        chart_format(plot)
    crowd = simulate_crowd(**options)
    crowd.save(folder, force=force)
    if plot:
        save_chart(plot_crowd(crowd), plot)
    show(crowd, as_json)
    if verbose:
        given = (f"{name}={value}" for name, value in crowd.settings.items() if value is not None)
        tell(f"Settings: {', '.join(given)}")
    tell(f"Wrote {folder}. Next: {_next_command(folder, list(crowd.models))}")


def _next_command(folder: str, models: list[str]) -> str:
    import shlex

    from splitvote.simulation.result import model_file

    flags = [word for name in models for word in ("-p", str(Path(folder, model_file(name))))]
    return shlex.join(["splitvote", "report", str(Path(folder)), *flags, "-o", "report.html"])
