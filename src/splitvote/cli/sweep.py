"""``splitvote sweep``."""

from typing import Any

import click

from splitvote.cli.number_lists import NumberList
from splitvote.cli.options import plot_option, seed_option
from splitvote.cli.output import check_names, json_option, save_plot, save_table, show


@click.command("sweep", context_settings={"show_default": True})
@click.option(
    "--bias",
    type=NumberList(float),
    default="0,0.05,0.1,0.2,0.3",
    help="How far one annotator leans to class 1 on an evenly split item.",
)
@click.option(
    "--ambiguous",
    type=NumberList(float),
    default="0.05,0.1,0.2,0.4,0.8",
    help="The shares of items on which people are split.",
)
@click.option("--items", "n_items", default=10_000, help="The number of items in a study.")
@click.option("--annotators", "n_annotators", default=50, help="The number without a bias.")
@click.option("--draws", default=1, help="Studies in each cell, to tell how often it reverses.")
@click.option("--confidence", default=0.95, help="The level of the intervals and the verdicts.")
@seed_option
@click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Write the cells' table.")
@plot_option
@json_option
def command(output: str | None, plot: str | None, as_json: bool, **options: Any) -> None:
    """Find when one annotator's bias would reverse a verdict.

    Model A has learned the annotator's habit and model B has not. Each simulated study scores
    them against that annotator (hard) and against an unbiased crowd (soft).

    \b
    Example:
      splitvote sweep --bias 0,0.1,0.2 --ambiguous 0.1,0.4 --draws 50 --plot sweep.png
    """
    from splitvote.planning.sweep import sweep

    check_names(output, plot=plot)
    result = sweep(**options)
    save_table(result.cells, output)
    if plot:
        from splitvote.reporting.charts.sweep import plot_sweep

        save_plot(plot_sweep(result), plot)
    show(result, as_json)
