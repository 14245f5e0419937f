"""The ``splitvote`` command."""

from importlib import import_module
from typing import Any

import click

from splitvote._version import __version__
from splitvote.core.errors import InputError

# Each is the `command` of the module of that name, in the order that --help lists them.
COMMANDS = (
    "demo",
    "report",
    "evaluate",
    "judge",
    "aggregate",
    "agreement",
    "audit",
    "plan",
    "simulate",
    "sweep",
    "convert",
    "datasets",
    "peerannot",
)


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Loads a command when it is asked for, and turns bad input into exit status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"splitvote.cli.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from splitvote.core.text import printable

            raise BadInput("\n".join(map(printable, str(error).split("\n")))) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="splitvote")
def main() -> None:
    """Measure disagreement between annotators, and judge models in its light.

    \b
    Example:
      splitvote demo
      splitvote report votes.csv -p model_a.csv -p model_b.csv -o report.html
    """
