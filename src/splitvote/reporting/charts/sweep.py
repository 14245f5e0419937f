"""Charts of the biased-annotator study over a grid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from splitvote.core.errors import InputError, listed
from splitvote.planning.sweep import SHOWN_DRIFT, Sweep
from splitvote.reporting.charts.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    new_figure,
    prepare,
)


def _shares(result: Sweep) -> list[float]:
    return list(dict.fromkeys(result.cells.column("ambiguous")))


def plot_sweep_differences(
    result: Sweep, *, ambiguous: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the hard and soft differences by bias, at one ambiguous share (by default the largest).

    A ring marks each cell whose verdict reverses.
    """
    share = _shares(result)[-1] if ambiguous is None else ambiguous
    cells = result.cells.where(ambiguous=share)
    if not cells:
        raise InputError(f"The sweep has no share {share}. Choose from {listed(_shares(result))}.")
    ax, bias = prepare(ax, grid="y"), cells.column("bias")
    ax.axhline(0, color=GREY, linewidth=1)
    for name, colour, marker in (("hard", ORANGE, "s"), ("soft", BLUE, "o")):
        value, low, high = (np.array(cells.column(name + end)) for end in ("", "_low", "_high"))
        ax.fill_between(bias, low, high, color=colour, alpha=0.2, linewidth=0)
        ax.vlines(bias, low, high, color=colour, linewidth=1)
        ax.plot(bias, value, color=colour, marker=marker, markersize=4, label=name)
    reversing = cells.where(outcome="reverses")
    where = reversing.column("bias"), reversing.column("soft")
    ax.scatter(*where, s=90, facecolor="none", edgecolor=INK, label="reverses", zorder=3)
    ax.set(xlabel="Bias", ylabel="Accuracy, A − B")
    ax.margins(0.08, 0.1)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.set_title(f"{100 * share:g}% ambiguous", fontsize=10, color=INK)
    ax.legend(frameon=False, fontsize=9)
    return ax


def plot_sweep_drift(result: Sweep, *, ax: Axes | None = None) -> Axes:
    """Draw how far each t-norm's tp + fn strays from the votes for class 1, for model B."""
    ax = prepare(ax, grid="y")
    rows = result.tnorm_drift.where(bias=result.cells[0].bias, **SHOWN_DRIFT)
    names = dict.fromkeys(rows.column("tnorm"))
    for name, colour, marker in zip(names, COLOURS[2:], MARKERS[2:], strict=False):
        line = rows.where(tnorm=name)
        points = line.column("ambiguous"), line.column("percent")
        ax.plot(*points, color=colour, marker=marker, markersize=4, label=name)
    ax.set(xlabel="Ambiguous items", ylabel="Drift of tp + fn")
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.yaxis.set_major_formatter(PercentFormatter())
    ax.set_title("T-norms", fontsize=10, color=INK)
    ax.legend(frameon=False, fontsize=9)
    return ax


def plot_sweep(result: Sweep) -> Figure:
    """Draw the differences at each ambiguous share, and the t-norms' drift."""
    shares = _shares(result)
    rows = len(shares) // 2 + 1
    figure = new_figure(2.2 * rows + 0.7)
    panels: list[Axes] = []
    for place, share in enumerate(shares, 1):
        ax = figure.add_subplot(rows, 2, place)
        panels.append(plot_sweep_differences(result, ambiguous=share, ax=ax))
    panels.append(plot_sweep_drift(result, ax=figure.add_subplot(rows, 2, len(shares) + 1)))
    for ax in panels:
        ax.legend().remove()
    look: dict[str, Any] = {"ncols": 3, "frameon": False}
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", **look)
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", **look)
    return figure
