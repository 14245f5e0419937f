"""The chart of a study's plan."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from splitvote.core.notes import counted
from splitvote.core.tables import Table
from splitvote.planning.result import Plan
from splitvote.reporting.charts.style import COLOURS, GREY, INK, MARKERS, label_text, prepare


def _draw_curve(ax: Axes, designs: Table, colour: str, marker: str, level: float) -> None:
    cost, power, wrong = (np.array(designs.column(name)) for name in ("cost", "power", "wrong"))
    label = counted(designs[0].votes_per_item, "vote")
    if np.isnan(power).all():
        return
    ax.plot(cost, power, color=colour, marker=marker, markersize=4, label=label)
    if (wrong > level).any():
        ax.plot(cost, wrong, color=colour, marker="x", markersize=4, linestyle=":")


def _draw_choices(ax: Axes, result: Plan) -> None:
    ax.axhline(result.settings.power, color=GREY, linestyle="--", linewidth=1)
    if result.settings.budget is not None:
        ax.axvline(result.settings.budget, color=GREY, linestyle="-.", linewidth=1, label="budget")
    for name, row, marker in (
        ("cheapest", result.cheapest, "o"),
        ("best", result.within_budget, "s"),
    ):
        if row is not None:
            ring = {"facecolor": "none", "edgecolor": INK, "zorder": 3, "label": name}
            ax.scatter(row.cost, row.power, s=110, marker=marker, **ring)  # type: ignore[arg-type]


def plot_plan(result: Plan, *, ax: Axes | None = None) -> Axes:
    """Draw the power against the cost, with a line for each number of votes an item.

    The band is the interval of the line that the advice follows. Dotted lines are the chance of
    a clear, wrong verdict, where that is above the test's level.
    """
    ax, level = prepare(ax, 4.0, grid="y"), 1 - result.settings.confidence
    advised = (result.cheapest or result.within_budget or result.designs[0]).votes_per_item
    numbers = np.unique(result.designs.column("votes_per_item")).tolist()
    for at, (votes, colour) in enumerate(zip(numbers, cycle(COLOURS))):
        designs = result.designs.where(votes_per_item=votes)
        _draw_curve(ax, designs, colour, MARKERS[(at + at // len(COLOURS)) % len(MARKERS)], level)
        if votes == advised:
            band = [designs.column(name) for name in ("cost", "low", "high")]
            ax.fill_between(band[0], band[1], band[2], color=colour, alpha=0.12, linewidth=0)
            ax.vlines(band[0], band[1], band[2], color=colour, alpha=0.25, linewidth=1)
    if (np.asarray(result.designs.column("wrong")) > level).any():
        ax.plot([], [], color=GREY, marker="x", markersize=4, linestyle=":", label="wrong")
    _draw_choices(ax, result)
    costs = [*result.designs.column("cost"), *filter(None, [result.settings.budget])]
    ax.set(xlim=(min(costs) / 1.5, max(costs) * 1.5), ylim=(-0.03, 1.05))
    ax.set(xscale="log", xlabel="Cost", ylabel="Chance of a clear, right verdict")
    narrow = max(costs) < 30 * min(costs)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=7))
    ax.xaxis.set_major_formatter(EngFormatter(sep="") if min(costs) >= 2 else "{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    a, b, measure = (label_text(result.pilot[name], 20) for name in ("a", "b", "measure"))
    ax.set_title(f"{a} against {b}: {measure}", fontsize=10, color=INK)
    if ax.get_legend_handles_labels()[0]:
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.45, -0.18)}
        ax.legend(ncols=4, frameon=False, fontsize=9, columnspacing=1.2, **below)
    else:
        ax.text(0.5, 0.5, "The power is unknown", ha="center", transform=ax.transAxes, color=INK)
    return ax
