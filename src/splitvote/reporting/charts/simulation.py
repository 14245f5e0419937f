"""Charts of a simulated crowd."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from splitvote.core.errors import InputError, check_whole
from splitvote.reporting.charts.style import BLUE, GREEN, INK, ORANGE, RED, new_figure, prepare
from splitvote.simulation.result import SimulatedCrowd
from splitvote.simulation.strategies import DIFFICULTIES

_MOST_BARS = 40
_LONG_TAIL = 10  # Times the median. On a linear scale such a tail cannot be seen.
_MOST_LABELLED_CLASSES = 5


def _whole_ticks(most: int = 4) -> MaxNLocator:
    return MaxNLocator(most, integer=True, min_n_ticks=1)


def _histogram(counts: np.ndarray, ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = prepare(ax, grid="y")
    least, most = int(counts.min()), int(counts.max())
    step = (most - least) // _MOST_BARS + 1
    edges = np.arange(least, most + step + 1, step) - 0.5
    ax.hist(counts, edges.tolist(), color=BLUE, rwidth=0.85)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(edges[0] - step, edges[-1] + step))
    ax.xaxis.set_major_locator(_whole_ticks())
    if most > _LONG_TAIL * max(float(np.median(counts)), 1):
        ax.set(yscale="log", ylim=(0.5, None))
    else:
        ax.yaxis.set_major_locator(_whole_ticks())
    return ax


def plot_votes_per_item(result: SimulatedCrowd, *, ax: Axes | None = None) -> Axes:
    """Draw how many items have each number of votes."""
    return _histogram(result.votes.votes_per_item, ax, "Votes an item", "Items")


def plot_difficulties(result: SimulatedCrowd, *, ax: Axes | None = None) -> Axes:
    """Draw how many items are easy, hard and random."""
    if result.item_groups is None:
        raise InputError(
            f"The items of {result.settings.strategy} have no difficulty. Use discrete-difficulty."
        )
    ax = prepare(ax, grid="y")
    found = {row.difficulty: row["items"] for row in result.item_groups}
    counts = [found.get(name, 0) for name in DIFFICULTIES]
    bars = ax.bar(DIFFICULTIES, counts, color=[GREEN, ORANGE, RED])
    ax.bar_label(bars, [f"{count:,}" for count in counts], color=INK, fontsize=9)
    ax.set(xlabel="Difficulty", ylabel="Items", ylim=(0, 1.15 * max(counts)))
    ax.yaxis.set_major_locator(_whole_ticks())
    return ax


def plot_annotator_matrix(
    result: SimulatedCrowd, *, annotator: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw the confusion matrix that one annotator's votes were drawn from."""
    if check_whole("annotator", annotator) >= len(result.matrices):
        raise InputError(
            f"There is no annotator {annotator}. Give 0 to {len(result.matrices) - 1}."
        )
    ax, matrix = prepare(ax, grid=None), result.matrices[annotator]
    ax.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
    labelled = len(matrix) <= _MOST_LABELLED_CLASSES
    for (row, column), chance in np.ndenumerate(matrix) if labelled else ():
        colour = "white" if chance > 0.6 else INK
        ax.text(column, row, f"{chance:.2f}", ha="center", va="center", color=colour, fontsize=8)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(_whole_ticks(_MOST_LABELLED_CLASSES))
    groups = result.annotator_groups
    group = groups[int(np.searchsorted(np.cumsum(groups.column("annotators")), annotator, "right"))]
    ax.set(xlabel="Label", ylabel="True class")
    ax.set_title(f"Annotator {annotator} ({group.group})", fontsize=10, color=INK)
    return ax


def _good_and_bad(result: SimulatedCrowd) -> list[int]:
    """A typical annotator of each kind, or else the best and the worst of all."""
    skill = np.trace(result.matrices, axis1=1, axis2=2)
    groups = result.annotator_groups
    if groups[0].group not in ("good", "hammer") or len(groups) == 1:
        return list(dict.fromkeys([int(skill.argmax()), int(skill.argmin())]))
    parts = np.split(np.arange(len(skill)), [groups[0].annotators])
    return [int(ids[np.argsort(skill[ids], kind="stable")[len(ids) // 2]]) for ids in parts]


def plot_crowd(result: SimulatedCrowd) -> Figure:
    """Draw the votes an item, the difficulties, and a good and a bad annotator's matrices.

    Where items have no difficulty, the annotators' loads take that place.
    """
    figure = new_figure(5.4)
    plot_votes_per_item(result, ax=figure.add_subplot(2, 2, 1))
    second = figure.add_subplot(2, 2, 2)
    if result.item_groups is None:
        _histogram(result.votes.votes_per_annotator, second, "Items an annotator", "Annotators")
    else:
        plot_difficulties(result, ax=second)
    for place, annotator in enumerate(_good_and_bad(result), 3):
        plot_annotator_matrix(result, annotator=annotator, ax=figure.add_subplot(2, 2, place))
    return figure
