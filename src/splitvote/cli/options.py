"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from splitvote.cli.inputs import Inputs

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _all_of(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def split_commas(_context: Any, _option: Any, text: str | None) -> list[str] | None:
    """Read ``a,b,c``. Quote a name that holds a comma, as in a CSV."""
    import csv

    if text is None:
        return None
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


_READING: dict[str, dict[str, Any]] = {
    "format": {"metavar": "NAME", "help": "The votes' layout or tool. Detected by default."},
    "item_column": {"metavar": "NAME", "help": "The column of item ids."},
    "annotator_column": {"metavar": "NAME", "help": "The column of annotator ids."},
    "label_column": {"metavar": "NAME", "help": "The column, or the question, with the labels."},
    "label_separator": {"metavar": "TEXT", "help": "What parts several labels in one cell."},
    "sheet": {"metavar": "NAME", "help": "A spreadsheet's sheet, by name or number."},
    "item_order": {
        "type": click.Path(),
        "metavar": "FILE",
        "help": "The item ids, one a line, of rows that have none.",
    },
    "classes": {"metavar": "A,B,C", "callback": split_commas, "help": "The classes, in order."},
    "level": {
        "type": click.Choice(["nominal", "ordinal", "interval", "ratio", "set"]),
        "help": "The kind of label.  [default: nominal]",
    },
    "repeats": {
        "type": click.Choice(["last", "keep", "distinct", "error"]),
        "default": "last",
        "show_default": True,
        "help": "What to do when an annotator votes on an item again.",
    },
    "exact_labels": {"is_flag": True, "help": "Keep apart labels that differ in case or spacing."},
    "exclude_annotators": {
        "metavar": "A,B",
        "callback": split_commas,
        "help": "Leave out these annotators' votes.",
    },
}


def votes_input(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add VOTES and the reading options, which reach the command as one ``inputs``."""

    @wraps(function)
    def command(votes: tuple[str, ...], **options: Any) -> Any:
        reading = {name: options.pop(name) for name in _READING}
        return function(inputs=Inputs(votes, reading), **options)

    flags = [click.option(f"--{name.replace('_', '-')}", **how) for name, how in _READING.items()]
    # Click lists options in the reverse of the order in which they are attached.
    own = command.__dict__.pop("__click_params__", [])
    _all_of(click.argument("votes", nargs=-1, required=True, type=click.Path()), *flags)(command)
    command.__dict__["__click_params__"] += own
    return command


predictions_option = click.option(
    "-p",
    "--predictions",
    multiple=True,
    type=click.Path(),
    metavar="[NAME=]FILE",
    help="A model's labels or probabilities. Repeat a NAME, or give it a quoted glob, for runs.",
)
logits_option = click.option("--logits", is_flag=True, help="The predictions are logits.")
labels_option = click.option(
    "--labels",
    type=click.Path(),
    metavar="FILE",
    help="A hard reference, only ever scored against.",
)
gold_option = click.option(
    "--gold",
    type=click.Path(),
    metavar="FILE",
    help="Trusted labels of some items, which may be learned from.",
)
item_data_option = click.option(
    "--item-data",
    type=click.Path(),
    metavar="FILE",
    help="Columns about the items, for --by and --group.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Fixes every result."
)
bootstrap_options = _all_of(
    click.option(
        "--resamples",
        type=click.IntRange(min=0),
        default=1000,
        show_default=True,
        help="Bootstrap resamples; 0 gives no intervals.",
    ),
    click.option(
        "--confidence", default=0.95, show_default=True, help="The level of the intervals."
    ),
    seed_option,
)
plot_option = click.option(
    "--plot", type=click.Path(), metavar="FILE", help="Draw a chart: .png, .svg or .pdf."
)
