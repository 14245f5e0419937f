"""``splitvote plan``."""

from typing import Any

import click

from splitvote.cli.inputs import Inputs
from splitvote.cli.number_lists import NumberList
from splitvote.cli.options import (
    logits_option,
    plot_option,
    predictions_option,
    seed_option,
    votes_input,
)
from splitvote.cli.output import check_names, json_option, save_plot, save_table, show


@click.command(
    "plan",
    short_help="Find how many items and votes tell two models apart.",
    context_settings={"show_default": True},
)
@votes_input
@predictions_option
@logits_option
@click.option(
    "-m",
    "--measure",
    multiple=True,
    metavar="NAME",
    help="accuracy (the default), a score such as brier, or one such as f1:macro.",
)
@click.option(
    "--items", type=NumberList(int), help="The numbers of items to try.  [default: searched]"
)
@click.option(
    "--votes-per-item",
    type=NumberList(int),
    help="The numbers of votes an item to try.  [default: 1,2,3,5,10,30]",
)
@click.option("--power", default=0.8, help="The wanted chance of a clear, right verdict.")
@click.option("--difference", type=float, help="The smallest difference that matters.")
@click.option("--budget", type=float, help="The most that may be spent.")
@click.option("--vote-cost", default=1.0, help="The cost of a vote.")
@click.option("--item-cost", default=0.0, help="The cost of an item, before its votes.")
@click.option("--confidence", default=0.95, help="The level of the test and of the intervals.")
@seed_option
@click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Write the designs' table.")
@plot_option
@json_option
def command(
    inputs: Inputs,
    predictions: tuple[str, ...],
    logits: bool,
    measure: tuple[str, ...],
    output: str | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find how many items and votes it takes to tell two models apart.

    VOTES is a pilot, on which both models have been run.

    \b
    Example:
      splitvote plan pilot.csv -p a.csv -p b.csv --difference 0.02
      splitvote plan pilot.csv -p a.csv -p b.csv -m brier --vote-cost 0.1 --budget 500
    """
    from splitvote.planning.plan import plan

    if len(measure) > 1:
        raise click.UsageError("A plan is for one measure. Give -m once, and run it for each.")
    votes, models = inputs.votes(), inputs.models(predictions, logits=logits)
    inputs.protect(output, plot)
    check_names(output, plot=plot)
    result = plan(votes, models, measure=measure[0] if measure else "accuracy", **options)
    save_table(result.designs, output)
    if plot:
        from splitvote.reporting.charts.plan import plot_plan

        save_plot(plot_plan(result), plot)
    show(result, as_json)
