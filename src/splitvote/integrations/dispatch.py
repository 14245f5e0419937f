"""Sends a public function's call to the cluster when its votes are a Dask frame."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any


def also_on_dask(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(votes: Any, *arguments: Any, **options: Any) -> Any:
        chosen = function
        if hasattr(votes, "__dask_graph__") and hasattr(votes, "columns"):
            chosen = getattr(import_module("splitvote.integrations.dask"), function.__name__)
        return chosen(votes, *arguments, **options)

    call.__module__ = "splitvote"  # Where pickle will look for it.
    return call
