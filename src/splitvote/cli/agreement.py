"""``splitvote agreement``."""

from typing import Any

import click

from splitvote.cli.cluster import on_cluster, scheduler_option
from splitvote.cli.inputs import Inputs
from splitvote.cli.options import bootstrap_options, plot_option, votes_input
from splitvote.cli.output import check_names, json_option, save_plot, save_table, show


@click.command("agreement")
@votes_input
@click.option(
    "-c",
    "--coefficient",
    "coefficients",
    multiple=True,
    metavar="NAME",
    help="observed_agreement, krippendorff_alpha, fleiss_kappa, cohen_kappa, conger_kappa, "
    "gwet_ac1, gwet_ac2 or brennan_prediger. Repeat for more.  [default: all that suit]",
)
@click.option(
    "--weights",
    type=click.Choice(["linear", "quadratic"]),
    help="Partial credit for near classes. Alpha follows --level instead.",
)
@click.option(
    "--distance",
    type=click.Choice(["masi", "jaccard", "exact"]),
    help="The distance between sets of labels.  [default: masi]",
)
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["class", "item", "pair"]),
    help="Add agreement on each class, item or pair of annotators. Repeat for more.",
)
@bootstrap_options
@scheduler_option
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    metavar="FILE",
    help="Write the table, or that of --by: .csv, .parquet, .json or .xlsx.",
)
@plot_option
@json_option
def command(
    inputs: Inputs,
    coefficients: tuple[str, ...],
    by: tuple[str, ...],
    scheduler: str | None,
    output: str | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how much the annotators agree.

    \b
    Example:
      splitvote agreement votes.csv
      splitvote agreement ratings.csv --level ordinal --weights quadratic
      splitvote agreement votes.csv --by pair -o pairs.csv --plot pairs.png
    """
    from splitvote.agreement.measure import measure_agreement
    from splitvote.core.errors import InputError

    if output and len(set(by)) > 1:
        raise InputError("-o holds one table. Give one --by, or use --json for several.")
    check_names(output, plot=plot)
    inputs.protect(output, plot)
    options |= {"coefficients": coefficients or None, "by": by}
    if scheduler:
        result = on_cluster("measure_agreement", inputs, scheduler=scheduler, **options)
    else:
        result = measure_agreement(inputs.votes(), **options)
    save_table(result._main_table(), output)
    if plot:
        from splitvote.reporting.charts import agreement as charts

        drawers = {"class": charts.plot_agreement_by_class, "pair": charts.plot_agreement_by_pair}
        draw = next((drawers[name] for name in by if name in drawers), charts.plot_agreement)
        save_plot(draw(result), plot)
    show(result, as_json)
