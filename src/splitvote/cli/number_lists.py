"""Options that take several numbers, such as ``--items 200,500``."""

from typing import Any

import click


class NumberList(click.ParamType):
    """Numbers of one type, separated by commas."""

    def __init__(self, kind: type[int] | type[float]) -> None:
        self.kind = kind
        self.name = "N,N" if kind is int else "X,X"

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        try:
            return [self.kind(each) for each in value.split(",")]
        except ValueError:
            what = "whole numbers" if self.kind is int else "numbers"
            self.fail(f"{value!r} is not a list of {what} with commas between them.", param, ctx)
